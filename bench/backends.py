#!/usr/bin/env python3
"""Times folders of kernels on glisten's back ends and thread counts, and checks that all give one result.

It needs no peers: glisten compiles the kernels too. With --vulkan, the same modules also run through
vkrun on the machine's own driver, which then gives the reference.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

import kernel_race as race

REPEAT = 9


def measure(name: str, kernel: race.Json, folder: Path, runners: list[race.Runner], glisten: Path) -> list[float]:
    """The fastest dispatch of each runner, in milliseconds."""
    with tempfile.TemporaryDirectory() as directory:
        temp, rules = Path(directory), kernel["outputs"]
        (temp / "bin").mkdir()
        (temp / "bin/glslc").symlink_to(glisten)
        args = race.prepare(name, kernel, folder, temp, temp)
        args += ["--groups", ",".join(map(str, kernel["groups"])), "--repeat", str(REPEAT), "--time"]
        runs = [race.run_once(runner, args, list(rules), temp) for runner in runners]
    for runner, (_, got) in zip(runners, runs, strict=True):
        for slot, rule in rules.items():
            if problem := race.mismatch(got[slot], runs[0][1][slot], rule):
                raise race.RunError(f"{name} on {runner.name}: buffer {slot}: {problem}")
    return [timings["dispatch_ms"] for timings, _ in runs]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--on", nargs="+", default=["auto:1", "portable:1"], metavar="BACKEND:THREADS")
    parser.add_argument("--vulkan", action="store_true", help="also run on the machine's own driver")
    options = parser.parse_args()
    glisten = options.glisten.resolve()
    runners = [race.Runner("vulkan", [str(glisten.with_name("vkrun"))])] if options.vulkan else []
    for word in options.on:
        backend, threads = word.split(":")
        runners.append(race.Runner(word, [str(glisten), "run", "--backend", backend, "--threads", threads]))

    def show(label: str, times: list[float]) -> None:
        print(f"{label:<14}" + "".join(f"{time:>12.2f}" for time in times), flush=True)

    print(" " * 14 + "".join(f"{runner.name:>12}" for runner in runners))
    failed = False
    for folder in options.folders:
        rows = []
        for name, kernel in json.loads((folder / "kernels.json").read_text()).items():
            try:
                rows.append(measure(name, kernel, folder, runners, glisten))
                show(name, rows[-1])
            except race.RunError as error:
                print(error)
                failed = True
        show("geomean", [statistics.geometric_mean(column) for column in zip(*rows, strict=True)])
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
