#!/usr/bin/env python3
"""Runs the shaders of crates/emit/tests/ported as WGSL on Dawn, and as HLSL and GLSL through DXC and glslang.

Each starts from zeros at binding 0, and states the words that it leaves there in a comment `// words: ...`.
A language that lacks what a shader uses is passed over, up to a stated count.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import outside_compilers as outside
from peers import call

SHADERS = Path(__file__).resolve().parent.parent / "crates/emit/tests/ported"
PROFILES = ["glsl", "sm_6_0", "wgsl+wgsl_subgroups"]


def on_dawn(shared: Path, text: str, temp: Path) -> list[int] | str:
    (temp / "a.wgsl").write_text(text)
    command = ["node", str(shared / "tools/tint.mjs"), "run", str(temp / "a.wgsl")]
    done = subprocess.run(command, env=os.environ | outside.LAVAPIPE, capture_output=True, text=True, check=True)
    verdict = json.loads(done.stdout)
    return str(verdict["error"]) if "error" in verdict else list(verdict["words"])


def on_executor(glisten: Path, verdicts: list[outside.Verdict], temp: Path) -> list[int] | str:
    """Runs the last module, if all were accepted."""
    if errors := [verdict.error for verdict in verdicts if verdict.error]:
        return errors[0]
    done = call(glisten, "run", verdicts[-1].module, "--bind", "0.0=zeros:4096", "--save", f"0.0={temp / 'words'}")
    return done.stderr if done.returncode else [int(word) for word in np.fromfile(temp / "words", "u4")]


def run(options: argparse.Namespace, profile: str, text: str) -> list[int] | str:
    with tempfile.TemporaryDirectory() as folder:
        if profile.startswith("wgsl"):
            return on_dawn(options.shared, text, Path(folder))
        judges = [outside.glsl] if profile == "glsl" else [outside.dxil, outside.hlsl]
        return on_executor(options.glisten, [judge(text, "comp") for judge in judges], Path(folder))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds tools/tint.mjs")
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--lacking", type=int, default=0, help="how many translations may be refused")
    options = parser.parse_args()
    right = wrong = lacking = 0
    for shader in sorted(SHADERS.glob("*.comp")):
        want = [int(word) for word in re.findall(r"// words: (.*)", shader.read_text())[0].split()]
        for flags in (["--profile", profile, *level] for profile in PROFILES for level in ([], ["-O"])):
            done = call(options.glisten, "compile", "--target-env=vulkan1.2", *flags, shader, "-o", "-")
            if done.returncode == 1 and "is not available" in done.stderr:
                lacking += 1
                continue
            got = done.stderr if done.returncode else run(options, flags[1], done.stdout)
            if got[: len(want)] == want:
                right += 1
            else:
                wrong += 1
                print(f"{shader.name} {' '.join(flags)}: {got if isinstance(got, str) else got[: len(want)]}")
    print(f"ported: {right} right, {wrong} wrong, {lacking} lacking")
    return int(bool(wrong) or not right or lacking > options.lacking)


if __name__ == "__main__":
    sys.exit(main())
