"""Where the outside programs are that the tools compare glisten with, and how to run one."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

PEERS = Path(os.environ.get("GLISTEN_PEERS", "~/.cache/glisten-peers")).expanduser().resolve()
DXC = PEERS.with_name(PEERS.name + "-hlsl") / "bin/dxc"


def call(*command: str | Path, env: Mapping[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, env=env, capture_output=True, text=True, errors="replace", check=False)
