#!/usr/bin/env python3
"""Checks glisten's SPIR-V for the benchmark kernels against glslc's, which runs on lavapipe.

Each kernel, with and without -O, must pass spirv-val and give the right results on lavapipe. It must
also give them on glisten's executor, straight from source. Nothing is timed.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PEERS = Path(os.environ.get("GLISTEN_PEERS", "~/.cache/glisten-peers")).expanduser().resolve()


def faults(race: Any, glisten: Path, folder: Path, name: str, kernel: dict[str, Any], temp: Path) -> Iterator[str]:
    lavapipe = next(runner for runner in race.find_peers(PEERS) if runner.name == race.REFERENCE)
    reference, *flags = race.prepare(name, kernel, folder, PEERS, temp)
    flags += ["--groups", ",".join(map(str, kernel["groups"])), "--time"]
    source, rules = folder / f"{name}.comp", kernel["outputs"]
    runs = {"from source": (race.Runner("glisten", [str(glisten), "run"]), source)}
    for level in "-O0", "-O":
        module = temp / f"ours{level}.spv"
        subprocess.run([glisten, "compile", "--target-env=vulkan1.3", level, source, "-o", module], check=True)
        subprocess.run([PEERS / "bin/spirv-val", "--target-env", "vulkan1.3", module], check=True)
        runs[f"{level} on lavapipe"] = (lavapipe, module)
    want = race.run_once(lavapipe, [reference, *flags], list(rules), temp)[1]
    for label, (runner, shader) in runs.items():
        got = race.run_once(runner, [str(shader), *flags], list(rules), temp)[1]
        for slot, rule in rules.items():
            if problem := race.mismatch(got[slot], want[slot], rule):
                yield f"{name} {label}: buffer {slot}: {problem}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds bench/kernels and tools/kernel_race.py")
    parser.add_argument("--glisten", required=True, type=Path)
    options = parser.parse_args()
    sys.path.insert(0, str(options.shared / "tools"))
    race, folder = importlib.import_module("kernel_race"), options.shared / "bench/kernels"
    kernels, failed = json.loads((folder / "kernels.json").read_text()), 0
    for name, kernel in kernels.items():
        with tempfile.TemporaryDirectory() as temp:
            found = list(faults(race, options.glisten.resolve(), folder, name, kernel, Path(temp)))
        sys.stdout.writelines(f"{fault}\n" for fault in found)
        failed += bool(found)
    print(f"{len(kernels) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
