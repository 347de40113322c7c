#!/usr/bin/env python3
"""Races glisten, through a link named spirv-opt, against SPIRV-Tools' `spirv-opt -O`: one process a module.

Each SOURCE is as for compile_race.py. The modules are those that glslc makes of it without -O.
"""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

from compile_race import PEERS, Corpus, Pair, median, read_corpus, wall_ms, warm_shaderc_ms

THEIRS = [str(PEERS / "bin/spirv-opt"), "--scalar-block-layout"]


def plain_modules(corpus: Corpus, folder: Path) -> list[Path]:
    """Those that both glslc and spirv-opt take."""
    modules = [folder / f"{index}.spv" for index in range(len(corpus.jobs))]
    jobs = [[*job, "-o", str(module)] for job, module in zip(corpus.jobs, modules, strict=True)]
    warm_shaderc_ms(jobs, corpus.folder)

    def is_taken(module: Path) -> bool:
        command = [*THEIRS, str(module), "-o", str(folder / "copy")]
        return not subprocess.run(command, capture_output=True, check=False).returncode

    return [module for module in modules if module.exists() and is_taken(module)]


def race(module: Path, link: Path, races: int) -> tuple[Pair, Pair]:
    """The times and the sizes."""
    outputs = [module.with_suffix(".theirs"), module.with_suffix(".ours")]

    def time_of(program: list[str], output: Path) -> float:
        output.unlink(missing_ok=True)
        return wall_ms([*program, "-O", str(module), "-o", str(output)], module.parent)

    times = [Pair(time_of(THEIRS, outputs[0]), time_of([str(link)], outputs[1])) for _ in range(races)]
    return median(times), Pair(*(output.stat().st_size for output in outputs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="+", metavar="SOURCE", type=Path)
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--races", type=int, default=3, metavar="N", help="the median of N races counts (default: 3)")
    parser.add_argument("--most", type=int, default=400, metavar="N", help="thin a source to N modules (default: 400)")
    options = parser.parse_args()
    print("| Modules | Times as fast: in all | Geometric mean | Worst | Size, ours over theirs: in all | Worst |")
    print("| --- | --: | --: | --: | --: | --: |")
    for source in options.sources:
        corpus = read_corpus(source.resolve(), options.most)
        with tempfile.TemporaryDirectory() as name:
            link = Path(name, "spirv-opt")
            link.symlink_to(options.glisten.resolve())
            results = [race(module, link, options.races) for module in plain_modules(corpus, Path(name))]
        times, sizes = zip(*results, strict=True)
        speed, size = (sum(pair.theirs for pair in pairs) / sum(pair.ours for pair in pairs) for pairs in (times, sizes))
        ratios = [pair.ratio for pair in times]
        speeds = f"{speed:.1f} | {statistics.geometric_mean(ratios):.1f} | {min(ratios):.1f}"
        largest = max(1 / pair.ratio for pair in sizes)
        print(f"| {corpus.name} ({len(results)}) | {speeds} | {1 / size:.3f} | {largest:.2f} |")


if __name__ == "__main__":
    main()
