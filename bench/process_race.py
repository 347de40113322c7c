#!/usr/bin/env python3
"""Races glisten against DXC or slangc with one process a shader, and for HLSL with a batch on one thread too.

Each line of a LIST is a command of `dxc` or `slangc` without its output; paths are relative to the list. Only compiles
that both sides accept count. Needs GNU time, and the peers in the prefix GLISTEN_PEERS with `-hlsl` after it.
"""

import argparse
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path

from compile_race import PEERS, ROUNDS, Job, Pair, peak_mb, spread, times, wall_ms

OUTPUT_FLAGS = {"dxc": "-Fo", "slangc": "-o"}
# What the first letter of DXC's profile says. A library's entry point tells its stage itself.
STAGES = {"v": "vert", "p": "frag", "c": "comp", "g": "geom", "h": "tesc", "d": "tese", "m": "mesh", "a": "task"}


def batch_line(job: Job, output: Path) -> str:
    """The same compile in the flags of `glisten compile`."""
    words = ["-O", "-x", "hlsl", "-o", str(output)]
    flags = iter(job[1:])
    for flag in flags:
        if flag == "-T":
            stage = STAGES.get(next(flags)[0])
            words += [f"-fshader-stage={stage}"] if stage else []
        elif flag == "-E":
            words.append(f"-fentry-point={next(flags)}")
        elif flag == "-HV":
            words.append(f"-fhlsl-version={next(flags)}")
        elif flag.startswith("-fspv-target-env="):
            words.append(flag.replace("-fspv", "-"))
        elif not flag.startswith(("-spirv", "-fspv")):
            words.append(flag)
    return shlex.join(words) + "\n"


def race(source: Path, glisten: Path, most: int, scratch: Path) -> None:
    folder = source.parent
    jobs, processes, memory = [], [], []

    def time_of(command: list[str]) -> float:
        # Replacing a file would wait for the disk.
        (scratch / "out.spv").unlink(missing_ok=True)
        return wall_ms(command, folder)

    for job in spread([shlex.split(line) for line in source.read_text().splitlines() if line], most):
        whole = [*job, OUTPUT_FLAGS[job[0]], str(scratch / "out.spv")]
        sides = [f"{PEERS}-hlsl/bin/{job[0]}", *whole[1:]], [str(glisten), *whole]
        try:
            memory.append(Pair(*(peak_mb(side, folder) for side in sides)))
        except subprocess.CalledProcessError:
            continue
        processes.append(Pair(*(min(time_of(side) for _ in range(ROUNDS)) for side in sides)))
        jobs.append(job)
    mean = Pair(statistics.mean(one.theirs for one in processes), statistics.mean(one.ours for one in processes))
    print(f"{source.name}, {len(jobs)} compiles")
    print(f"  One process a shader: {times(mean)}; at worst {min(one.ratio for one in processes):.1f}x")
    print(f"  Greatest peak memory: {max(one.theirs for one in memory):.0f} / {max(one.ours for one in memory):.1f} MB")
    if jobs[0][0] == "dxc":
        (scratch / "list").write_text("".join(batch_line(job, scratch / f"{i}.spv") for i, job in enumerate(jobs)))
        batch = [str(glisten), "compile", "--batch", str(scratch / "list"), "-j", "1"]
        print(f"  Batch: {times(Pair(mean.theirs, min(wall_ms(batch, folder) for _ in range(ROUNDS)) / len(jobs)))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("lists", nargs="+", metavar="LIST", type=Path)
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--most", type=int, default=600, metavar="N", help="thin a list to N compiles (default: 600)")
    options = parser.parse_args()
    for source in options.lists:
        with tempfile.TemporaryDirectory() as scratch:
            race(source.resolve(), options.glisten.resolve(), options.most, Path(scratch))


if __name__ == "__main__":
    main()
