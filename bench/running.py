#!/usr/bin/env python3
"""Races every kernel against lavapipe and SwiftShader, and prints the table of docs/performance.md.

glisten runs three ways: as it does by default, on one thread, and on the portable back end. Each time is the
median of several races, and every result is checked against lavapipe's.
"""

import argparse
import json
import re
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import kernel_race as race
from chart import bar_chart

BENCH = Path(__file__).resolve().parent
WAYS = {race.PRODUCT: [], "one thread": ["--threads", "1"], "portable": ["--backend", "portable"]}

Times = dict[str, float]
"""By runner, for one metric."""


def over_peers(times: Times, way: str) -> float:
    return min(time for name, time in times.items() if name not in WAYS) / times[way]


# Each takes a kernel's dispatch times and its compile times.
MILLISECONDS: dict[str, Callable[[Times, Times], float]] = {
    "lavapipe": lambda dispatch, _: dispatch[race.REFERENCE],
    "glisten": lambda dispatch, _: dispatch[race.PRODUCT],
    "glisten's JIT": lambda _, jit: jit[race.PRODUCT],
}
RATIOS: dict[str, Callable[[Times, Times], float]] = {
    "Dispatch": lambda dispatch, _: over_peers(dispatch, race.PRODUCT),
    "JIT": lambda _, jit: over_peers(jit, race.PRODUCT),
    "All threads / one": lambda dispatch, _: dispatch["one thread"] / dispatch[race.PRODUCT],
    "Portable": lambda dispatch, _: over_peers(dispatch, "portable"),
}


def measure(name: str, kernel: race.Json, folder: Path, runners: list[race.Runner], races: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as temp:
        args = race.prepare(name, kernel, folder, race.PEERS, Path(temp))
        able = [runner for runner in runners if runner.name not in kernel.get("without", [])]
        rows = [race.race(kernel, args, able, Path(temp)) for _ in range(races)]
    for runner, result in (entry for row in rows for entry in row.items() if entry[1].status != "ok"):
        # A peer's time counts even if its result is off, as that of SwiftShader's coarse sine is.
        if runner in WAYS or result.status != "wrong":
            raise SystemExit(f"{name} on {runner}: {result.status}: {result.detail}")
    dispatch, jit = (
        {runner: statistics.median(getattr(row[runner], metric) for row in rows) for runner in rows[0]}
        for metric in race.METRICS
    )
    return {title: column(dispatch, jit) for title, column in (MILLISECONDS | RATIOS).items()}


def line(label: str, cells: dict[str, float]) -> str:
    text = f"| {label} |" + "".join(f" {value:.2f}{'x' * (title in RATIOS)} |" for title, value in cells.items())
    print(text, flush=True)
    return text + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--races", type=int, default=3)
    parser.add_argument("--write-docs", action="store_true", help="also rewrite the table and the chart in docs/")
    options = parser.parse_args()
    ours = [race.Runner(name, [str(options.glisten.resolve()), "run", *flags]) for name, flags in WAYS.items()]
    runners = race.find_peers(race.PEERS, options.glisten) + ours
    titles = [*MILLISECONDS, *RATIOS]
    if not any(runner.name == "swiftshader" for runner in runners):
        raise SystemExit("SwiftShader is missing: run install_peers.sh --swiftshader")
    table, bars = f"| Kernel | {' | '.join(titles)} |\n| --- |{' --: |' * len(titles)}\n", {}
    print(table, end="")
    for folder in BENCH / "kernels", BENCH / "irregular", BENCH / "widths":
        rows = {}
        for name, kernel in json.loads((folder / "kernels.json").read_text()).items():
            rows[name] = measure(name, kernel, folder, runners, options.races)
            table += line(name, rows[name])
        means = {title: statistics.geometric_mean(row[title] for row in rows.values()) for title in titles}
        table += line(f"**Geometric mean of `{folder.name}`**", means)
        bars[f"bench/{folder.name}"] = {name: row["Dispatch"] for name, row in rows.items()}
    if options.write_docs:
        docs = BENCH.parent / "docs"
        (docs / "running.svg").write_text(bar_chart("Times as fast as the faster of lavapipe and SwiftShader", bars))
        page = docs / "performance.md"
        page.write_text(re.sub(r"^\| Kernel \| lavapipe .*\n(\|.*\n)+", table, page.read_text(), flags=re.MULTILINE))


if __name__ == "__main__":
    main()
