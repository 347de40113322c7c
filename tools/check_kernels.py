#!/usr/bin/env python3
"""Checks glisten's SPIR-V for a folder of kernels against glslc's, which runs on lavapipe.

Each kernel, with and without -O, must pass spirv-val and give the right results on lavapipe. It must
also give them on glisten's executor, straight from source. Nothing is timed.
"""

import argparse
import importlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from peers import PEERS

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench"))
race: Any = importlib.import_module("kernel_race")


def faults(glisten: Path, source: Path, kernel: dict[str, Any], temp: Path, sanitize: bool) -> Iterator[str]:
    lavapipe = race.find_peers(PEERS, glisten)[0]
    reference, *flags = race.prepare(source.stem, kernel, source.parent, PEERS, temp)
    flags += ["--groups", ",".join(map(str, kernel["groups"])), "--time"]
    rules, runs = kernel["outputs"], {}
    for label, flag in [("from source", "--backend=auto"), *[("sanitized", "--sanitize")] * sanitize]:
        runs[label] = (race.Runner("glisten", [str(glisten), "run", flag]), source)
    for level in "-O0", "-O":
        module = temp / f"ours{level}.spv"
        subprocess.run([glisten, "compile", "--target-env=vulkan1.3", level, source, "-o", module], check=True)
        subprocess.run([PEERS / "bin/spirv-val", "--target-env", "vulkan1.3", module], check=True)
        runs[f"{level} on lavapipe"] = (lavapipe, module)
    want = race.run_once(lavapipe, [reference, *flags], list(rules), temp)[1]
    if not any(any(data) for data in want.values()):
        yield "the reference wrote only zeros"
    for label, (runner, shader) in runs.items():
        try:
            got = race.run_once(runner, [str(shader), *flags], list(rules), temp)[1]
        except race.RunError as error:
            yield f"{label}: {error}"
            continue
        for slot, rule in rules.items():
            if problem := race.mismatch(got[slot], want[slot], rule):
                yield f"{label}: buffer {slot}: {problem}"


def check(folder: Path, glisten: Path, sanitize: bool) -> int:
    kernels, failed = json.loads((folder / "kernels.json").read_text()), 0
    for name, kernel in kernels.items():
        with tempfile.TemporaryDirectory() as temp:
            found = list(faults(glisten, folder / f"{name}.comp", kernel, Path(temp), sanitize))
        sys.stdout.writelines(f"{name}: {fault}\n" for fault in found)
        failed += bool(found)
    print(f"{len(kernels) - failed} passed, {failed} failed")
    return int(failed > 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder such as bench/kernels")
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--sanitize", action="store_true", help="also run each under the sanitizer, without a report")
    options = parser.parse_args()
    race.TIMEOUT_S = 600
    return check(options.folder, options.glisten.resolve(), options.sanitize)


if __name__ == "__main__":
    sys.exit(main())
