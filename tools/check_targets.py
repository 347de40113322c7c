#!/usr/bin/env python3
"""Emits the vertex, fragment and compute shaders of a suite as source, and has outside compilers judge it.

Each shader must either get a capability error, on which `check` must agree, or be accepted. A target is a
language, a profile, or `opengl`, `essl` or `subgroups` (WGSL's), whose versions rise as each shader needs.
`naga` as a target counts what naga itself makes of glslc's SPIR-V, for comparison.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import outside_compilers as outside
from peers import PEERS, call

PROFILES = {"glsl": "glsl", "hlsl": "hlsl", "msl": "metal", "wgsl": "wgsl"}
OLDEST = {"opengl": "glsl_330", "essl": "essl_300", "subgroups": "wgsl+wgsl_subgroups"}
JUDGES = {"hlsl": outside.dxil, "sm": outside.dxil, "msl": outside.msl, "metal": outside.msl}


def judge(options: argparse.Namespace, target: str, texts: list[str], stages: list[str]) -> list[outside.Verdict]:
    family = re.split(r"[_+]", target)[0]
    if family in ("wgsl", "subgroups"):
        return outside.tint(options.suite.resolve().parent.parent / "tools/tint.mjs", texts)
    if family not in JUDGES and target != "glsl" and "+vulkan" not in target:
        return list(map(outside.mesa, texts, stages))
    with ThreadPoolExecutor(options.j) as pool:
        return list(pool.map(JUDGES.get(family, outside.glsl), texts, stages))


def by_naga(shader: Path, flags: list[str]) -> tuple[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        module, source = Path(folder, "in.spv"), Path(folder, "out.wgsl")
        steps: list[list[str | Path]] = [[PEERS / "bin/glslc", *flags, shader, "-o", module], [outside.COMPILERS / "bin/naga", module, source]]
        if any(call(*step).returncode for step in steps) or outside.wgsl(source.read_text(), "").error:
            return "refused", ""
        return "emitted", "naga"


def outcome(options: argparse.Namespace, target: str, case: dict[str, Any]) -> tuple[str, str]:
    """`written` and the text; or `refused`, `invalid` if glisten does not take the shader at all, or `FAILED`, and why."""
    shader = options.suite / "files" / case["files"][0]
    newer = any("1.4" in word or "1.3" in word for word in case["args"])
    flags = ["-fauto-bind-uniforms", f"--target-env=vulkan1.{3 if newer else 1}"]
    if target == "naga":
        return by_naga(shader, flags)
    with tempfile.TemporaryDirectory() as folder:
        source, module = shader, Path(folder, "in.spv")
        if call(options.glisten, "compile", *flags, *(["-O"] if options.optimized else []), shader, "-o", module).returncode:
            return "invalid", ""
        if options.optimized:
            source = module
        choice = ["--emit", target] if target in PROFILES else ["--profile", OLDEST.get(target, target)]
        is_strict = target not in PROFILES | OLDEST
        choice += ["--strict-profile"] * is_strict
        done = call(options.glisten, "compile", "-w", *flags, *choice, source, "-o", "-")
        if done.returncode not in (0, 1) or (done.returncode == 0 and done.stderr):
            return "FAILED", done.stderr
        # Without a profile the version is raised, which `check` never does.
        if is_strict or done.returncode:
            checked = call(options.glisten, "check", *flags, "--profile", (PROFILES | OLDEST).get(target, target), source)
            if checked.returncode != done.returncode:
                return "FAILED", f"check exits with {checked.returncode}: {checked.stderr}{done.stderr}"
    if done.returncode:
        return "refused" if "profile" in done.stderr else "FAILED", done.stderr
    return "written", done.stdout


def outcomes(options: argparse.Namespace, target: str, cases: list[dict[str, Any]]) -> list[tuple[str, str]]:
    """As `outcome`, with each text judged: `emitted` and by whom, or `FAILED`."""
    with ThreadPoolExecutor(options.j) as pool:
        results = list(pool.map(partial(outcome, options, target), cases))
    written = [index for index, (kind, _) in enumerate(results) if kind == "written"]
    texts = [results[index][1] for index in written]
    stages = [Path(cases[index]["files"][0]).suffix[1:] for index in written]
    for index, verdict in zip(written, judge(options, target, texts, stages), strict=True):
        results[index] = ("FAILED", f"{verdict.compiler}: {verdict.error}") if verdict.error else ("emitted", verdict.compiler)
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("targets", nargs="+", metavar="TARGET[=MIN]", help="MIN: the fewest of group core to emit")
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--optimized", action="store_true", help="start from optimized SPIR-V, not from GLSL")
    parser.add_argument("--only", default="", help="only the ids that hold this")
    parser.add_argument("--group")
    parser.add_argument("-j", type=int, default=os.cpu_count())
    parser.add_argument("-v", action="store_true", help="list the refusals too")
    options = parser.parse_args()
    rows = map(json.loads, (options.suite / "cases.jsonl").read_text().splitlines())
    cases = [
        case
        for case in rows
        if case["files"][0].rsplit(".", 1)[-1] in outside.STAGES
        and case["group"] != "glslc"
        and options.only in case["id"]
        and options.group in (None, case["group"])
    ]
    is_good = bool(cases)
    outside.metal_header()
    for target, _, floor in (word.partition("=") for word in options.targets):
        results = outcomes(options, target, cases)
        for case, (kind, why) in zip(cases, results, strict=True):
            if kind == "FAILED" or (options.v and kind == "refused"):
                print(f"{target} {kind} {case['id']}: {' '.join(why.replace(str(options.suite / 'files'), '').split())[:400]}")
        counts = Counter(kind for kind, _ in results)
        core = [kind for case, (kind, _) in zip(cases, results, strict=True) if case["group"] == "core"]
        judges = dict(Counter(why for kind, why in results if kind == "emitted"))
        print(f"{target}: {core.count('emitted')} of {len(core)} in core; of all, {dict(counts)}, accepted by {judges}")
        is_good &= not counts["FAILED"] and core.count("emitted") >= int(floor or 0)
    return int(not is_good)


if __name__ == "__main__":
    sys.exit(main())
