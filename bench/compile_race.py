#!/usr/bin/env python3
"""Races `glisten compile` against glslc and a warm libshaderc, on one thread, with and without -O.

Each SOURCE is a folder, whose shaders are compiled for Vulkan 1.3, or a list with the glslc arguments of one
compile on each line (no -o; paths relative to the list). Only compiles that libshaderc accepts count.
Needs cc, GNU time, and a prefix (env GLISTEN_PEERS, default ~/.cache/glisten-peers) with glslc and libshaderc.
"""

import argparse
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from chart import bar_chart

PEERS = Path(os.environ.get("GLISTEN_PEERS", "~/.cache/glisten-peers")).expanduser().resolve()
DOCS = Path(__file__).resolve().parent.parent / "docs"
STAGES = re.compile(r"\.(vert|frag|comp|geom|tesc|tese|task|mesh|rgen|rint|rahit|rchit|rmiss|rcall)")
ROUNDS = 2  # In a race each side's fastest round counts, and so libshaderc's start-up does not.
PROCESS_SAMPLES = 12
Job = list[str]


@dataclass
class Corpus:
    name: str
    folder: Path
    jobs: list[Job]


@dataclass
class Pair:
    """One measure of both sides."""

    theirs: float
    ours: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def read_corpus(source: Path, most: int) -> Corpus:
    if source.is_file():
        folder, jobs = source.parent, [shlex.split(line) for line in source.read_text().splitlines() if line]
    else:
        shaders = sorted(path for path in source.rglob("*") if STAGES.fullmatch(path.suffix))
        folder, jobs = source, [["--target-env=vulkan1.3", "-I.", str(path.relative_to(source))] for path in shaders]
    return Corpus(source.stem, folder, [[word for word in job if word != "-O"] for job in spread(jobs, most)])


def spread(jobs: list[Job], most: int) -> list[Job]:
    return jobs[:: -(-len(jobs) // most)]


def warm_shaderc_ms(jobs: list[Job], folder: Path) -> list[float]:
    """Each job's fastest time, negative where it fails."""
    source, program = Path(__file__).with_name("shaderc_batch.c"), PEERS / "bin/shaderc_batch"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        paths = [f"-I{PEERS}/include", f"-L{PEERS}/lib", f"-Wl,-rpath,{PEERS}/lib"]
        subprocess.run(["cc", "-O2", source, "-o", program, *paths, "-lshaderc"], check=True)
    lines = "".join("\t".join(job) + "\n" for job in jobs) * ROUNDS
    done = subprocess.run([program], input=lines, cwd=folder, capture_output=True, text=True, check=True)
    times = [float(word) for word in done.stdout.split()]
    return [min(times[index :: len(jobs)]) for index in range(len(jobs))]


def wall_ms(command: list[str], folder: Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{shlex.join(command)} failed:\n{done.stderr}")
    return (time.perf_counter() - start) * 1e3


def peak_mb(command: list[str], folder: Path) -> float:
    # A child of this script would count Python's pages as its own.
    done = subprocess.run(["time", "-f", "%M", *command], cwd=folder, capture_output=True, text=True, check=True)
    return int(done.stderr.split()[-1]) / 1024


def race(corpus: Corpus, glisten: Path, flags: list[str]) -> dict[str, Pair]:
    """Times are in milliseconds a shader."""
    jobs, folder, ours = [job + flags for job in corpus.jobs], corpus.folder, [str(glisten), "compile"]
    with tempfile.TemporaryDirectory() as name:
        out = Path(name)
        peer_ms = warm_shaderc_ms([[*job, "-o", f"{out}/{i}.peer"] for i, job in enumerate(jobs)], folder)
        if not (kept := [i for i, ms in enumerate(peer_ms) if ms >= 0]):
            sys.exit(f"libshaderc accepts nothing of {corpus.name}")
        (out / "list").write_text("".join(shlex.join([*jobs[i], "-o", f"{out}/{i}.spv"]) + "\n" for i in kept))
        batch_ms = min(wall_ms([*ours, "--batch", f"{out}/list", "-j", "1"], folder) for _ in range(ROUNDS))
        results = {
            "batch": Pair(sum(peer_ms[i] for i in kept) / len(kept), batch_ms / len(kept)),
            "size": Pair(*(sum((out / f"{i}.{end}").stat().st_size for i in kept) for end in ("peer", "spv"))),
        }
        if not flags:
            sample = [[*job, "-o", f"{out}/one"] for job in spread([jobs[i] for i in kept], PROCESS_SAMPLES)]
            sides = [str(PEERS / "bin/glslc")], ours
            results["process"] = median([Pair(*(wall_ms(side + job, folder) for side in sides)) for job in sample])
            results["memory"] = Pair(*(peak_mb(side + sample[0], folder) for side in sides))
        return results


def median(pairs: list[Pair]) -> Pair:
    middle = statistics.median_low(pair.ratio for pair in pairs)
    return next(pair for pair in pairs if pair.ratio == middle)


def times(pair: Pair) -> str:
    return f"**{pair.ratio:.1f}x** ({pair.theirs:.2f} / {pair.ours:.2f} ms)"


# The title, the flags, the measure, and its form.
ROWS: list[tuple[str, str, str, Callable[[Pair], str]]] = [
    ("Batch", "", "batch", times),
    ("Batch with `-O`", "-O", "batch", times),
    ("One process a shader", "", "process", times),
    ("Its peak memory", "", "memory", lambda pair: f"{pair.theirs:.0f} / {pair.ours:.1f} MB"),
    ("Size with `-O`, ours over theirs", "-O", "size", lambda pair: f"{1 / pair.ratio:.2f}"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="+", metavar="SOURCE", type=Path)
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--races", type=int, default=3, metavar="N", help="the median of N races counts (default: 3)")
    parser.add_argument("--most", type=int, default=600, metavar="N", help="thin a source to N compiles (default: 600)")
    parser.add_argument("--write-docs", action="store_true", help="put the table and a chart in docs/performance.md")
    options = parser.parse_args()
    corpora = [read_corpus(source.resolve(), options.most) for source in options.sources]
    races = {
        (corpus.name, flag): [race(corpus, options.glisten.resolve(), flag.split()) for _ in range(options.races)]
        for corpus in corpora
        for flag in ("", "-O")
    }
    cells = {
        title: {corpus.name: median([one[measure] for one in races[corpus.name, flag]]) for corpus in corpora}
        for title, flag, measure, _ in ROWS
    }
    rows = [["Peer / glisten", *(corpus.name for corpus in corpora)], ["---"] + ["--:"] * len(corpora)]
    rows += [[title, *map(form, cells[title].values())] for title, _, _, form in ROWS]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    print(table, end="")
    if options.write_docs:
        timed = [title for title, _, _, form in ROWS if form is times]
        bars = {title.replace("`", ""): {name: pair.ratio for name, pair in cells[title].items()} for title in timed}
        (DOCS / "compiling.svg").write_text(bar_chart("Times as fast as libshaderc or glslc", bars))
        page = DOCS / "performance.md"
        page.write_text(re.sub(r"^\| Peer / glisten .*\n(\|.*\n)+", table, page.read_text(), flags=re.MULTILINE))


if __name__ == "__main__":
    main()
