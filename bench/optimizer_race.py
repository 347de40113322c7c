#!/usr/bin/env python3
"""Runs each kernel on lavapipe, once as `glslc -O` compiles it and once as `glisten compile -O` does.

Needs what kernel_race.py needs. Prints each side's fastest dispatch; a ratio above 1 favours glisten's module.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import kernel_race as race


def fastest_ms(glisten: Path, source: Path, kernel: race.Json, rounds: int, temp: Path) -> list[float]:
    """glslc's time, then glisten's."""
    lavapipe = race.find_peers(race.PEERS, glisten)[0]
    theirs, *flags = race.prepare(source.stem, kernel, source.parent, race.PEERS, temp)
    flags += ["--groups", ",".join(map(str, kernel["groups"])), "--time", "--repeat", "3"]
    ours, rules = str(temp / "ours.spv"), kernel["outputs"]
    subprocess.run([glisten, "compile", "--target-env=vulkan1.3", "-O", source, "-o", ours], check=True)
    runs = [race.run_once(lavapipe, [module, *flags], list(rules), temp) for module in [theirs, ours] * rounds]
    for slot, rule in rules.items():
        if problem := race.mismatch(runs[1][1][slot], runs[0][1][slot], rule):
            sys.exit(f"{source.stem}: buffer {slot}: {problem}")
    return [min(timings["dispatch_ms"] for timings, _ in runs[side::2]) for side in (0, 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).with_name("kernels"))
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="processes for each side (default: 3)")
    options = parser.parse_args()
    ratios = []
    for name, kernel in json.loads((options.folder / "kernels.json").read_text()).items():
        with tempfile.TemporaryDirectory() as temp:
            source = options.folder / f"{name}.comp"
            theirs, ours = fastest_ms(options.glisten.resolve(), source, kernel, options.rounds, Path(temp))
        ratios.append(theirs / ours)
        print(f"{name:14}{theirs:9.2f}{ours:9.2f} ms{ratios[-1]:7.2f}x", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x")


if __name__ == "__main__":
    main()
