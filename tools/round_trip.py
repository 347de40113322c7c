#!/usr/bin/env python3
"""Emits shaders as source, compiles that back to SPIR-V with outside compilers, and runs the result.

kernels: the benchmark kernels must give what glslc's module gives, both on lavapipe.
cts-glsl, cts: those Amber scripts must meet their expectations on glisten's executor. Those of cts draw too, and
         most of their shaders are SPIR-V assembly.
suite:   the compute shaders of the spirv-cross suite, and those of our own tests, must compute what glisten's
         SPIR-V does from seeded buffers. This tries layouts above all.

A shader counts as lacking if the language has no way to express it, and as skipped if it cannot be run.
"""

import argparse
import importlib
import json
import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import compare_values
import outside_compilers as outside
from peers import PEERS, call

Compiler = Callable[[str, str], outside.Verdict]
COMPILERS: dict[str, Compiler] = {"glsl": outside.glsl, "hlsl": outside.hlsl, "wgsl": outside.wgsl}
OWN_SHADERS = Path(__file__).resolve().parent.parent / "crates/cli/tests/emit/computed"
# These have no defined result. One indexes a vector by a seeded word; the other gives `smoothstep` equal edges,
# which only HLSL computes by a formula of its own.
UNDEFINED = {"shaders/comp/defer-parens.comp": list(COMPILERS), "shaders/desktop-only/comp/fp64.desktop.comp": ["hlsl"]}
AMBER_SHADER = re.compile(
    r"^SHADER (?P<stage>compute|vertex|fragment) (?P<name>\S+) (?P<form>GLSL|SPIRV-ASM)[^\n]*\n(?P<text>.*?)^END",
    re.MULTILINE | re.DOTALL,
)


class Stop(Exception):
    """Ends a case with `lacking`, `skipped`, or the reason that it failed."""


def round_trip(options: argparse.Namespace, language: str, shader: Path, compiler: Compiler, *flags: str) -> Path:
    done = call(options.glisten, "compile", *flags, "--emit", language, shader, "-o", "-")
    if done.returncode:
        raise Stop("lacking" if done.returncode == 1 and "profile" in done.stderr else done.stderr)
    verdict = compiler(done.stdout, "comp")
    if verdict.error:
        raise Stop(f"{verdict.compiler}: {verdict.error}")
    return verdict.module


def read_back(glisten: Path, scratch: Path, text: str, _stage: str) -> outside.Verdict:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / "a.hlsl").write_text(text)
    asked = re.findall(r"\b[a-z]s_\d_\d\b|-enable-16bit-types", re.findall(r"// Compile as .*", text)[0])
    flags = ["-spirv", "-fspv-target-env=vulkan1.2", "-fvk-use-dx-layout", "-T", *asked]
    done = call(glisten, "dxc", *flags, folder / "a.hlsl", "-Fo", folder / "a.spv")
    return outside.Verdict("glisten", done.stderr if done.returncode else "", folder / "a.spv")


def kernel(options: argparse.Namespace, language: str, name: str, temp: Path) -> None:
    race, folder = importlib.import_module("kernel_race"), options.shared / "bench/kernels"
    recipe = json.loads((folder / "kernels.json").read_text())[name]
    def specialized(text: str, stage: str) -> outside.Verdict:
        """Only GLSL has constants that can still be set when the outside compiler has run."""
        for constant, value in recipe.get("spec", {}).items():
            text = f"#define SPEC_CONSTANT_{constant} {value}\n{text}" if language == "hlsl" else text
            text = re.sub(rf"(@id\({constant}\) override .* = ).*;", rf"\g<1>{value};", text)
        return COMPILERS[language](text, stage)

    module = round_trip(options, language, folder / f"{name}.comp", specialized, "--target-env=vulkan1.3")
    lavapipe = race.find_peers(PEERS, options.glisten)[0]
    reference, *flags = race.prepare(name, recipe, folder, PEERS, temp)
    flags += ["--groups", ",".join(map(str, recipe["groups"])), "--time"]
    want = race.run_once(lavapipe, [reference, *flags], list(recipe["outputs"]), temp)[1]
    while language != "glsl" and "--spec" in flags:
        del flags[flags.index("--spec") : flags.index("--spec") + 2]
    got = race.run_once(lavapipe, [str(module), *flags], list(recipe["outputs"]), temp)[1]
    for slot, rule in recipe["outputs"].items():
        if problem := race.mismatch(got[slot], want[slot], rule):
            raise Stop(f"buffer {slot}: {problem}")


def amber(options: argparse.Namespace, language: str, name: str, temp: Path) -> None:
    def replace(found: re.Match[str]) -> str:
        stage = next(ending for ending, word in outside.STAGES.items() if word == found["stage"])
        shader = temp / f"shader.{stage if found['form'] == 'GLSL' else 'spvasm'}"
        shader.write_text(found["text"])

        def compiler(text: str, _: str) -> outside.Verdict:
            # The script binds by the shader's slots, and sets constants that only GLSL keeps.
            if language != "glsl" and re.search(r"[sS]ampler|_0: |SPEC_CONSTANT|override|Host", text):
                raise Stop("skipped")
            return COMPILERS[language](text, stage)

        module = round_trip(options, language, shader, compiler, "--target-env=vulkan1.1")
        return f"SHADER {found['stage']} {found['name']} SPIRV-HEX\n{module.read_bytes().hex(' ')}\nEND"

    source = options.shared / "suites/amber" / name
    script, count = AMBER_SHADER.subn(replace, source.read_text())
    (temp / "case.amber").write_text(re.sub(r"\bFILE ((?:TEXT|BINARY|PNG) )?", rf"\g<0>{source.parent}/", script))
    done = call(options.glisten, "test", "-t", "spv1.5", temp / "case.amber")
    if not count or (done.returncode and call(options.glisten, "test", "-t", "spv1.5", source).returncode):
        raise Stop("skipped")
    if done.returncode:
        raise Stop(done.stdout + done.stderr)


def suite(options: argparse.Namespace, language: str, name: str, temp: Path) -> None:
    shader, ours = options.shared / "suites/spirv-cross/files" / name, temp / "ours.spv"
    kind = "integers" if shader.parent == OWN_SHADERS and shader.stem != "layouts" else "floats"
    if language in UNDEFINED.get(name, []) or call(options.glisten, "compile", *compare_values.FLAGS, shader, "-o", ours).returncode:
        raise Stop("skipped")
    module = round_trip(options, language, shader, COMPILERS[language], *compare_values.FLAGS)
    bound = compare_values.slots(ours)
    # Arrays of resources and aliases get slots of their own, and HLSL may ask the host for one more.
    if len(set(bound)) < len(bound) or (language == "hlsl" and "gl_NumWorkGroups" in shader.read_text()):
        raise Stop("skipped")
    if not set(compare_values.slots(module)) <= set(bound):
        raise Stop("skipped")
    for slot in *bound, "push":
        (temp / slot).write_bytes(compare_values.seeded(slot, kind))
    if isinstance(want := compare_values.run(options.glisten, ours, bound, temp, 1), str):
        raise Stop("skipped")
    got = compare_values.run(options.glisten, module, bound, temp, 30)
    if problem := got if isinstance(got, str) else compare_values.difference(got, want):
        raise Stop(problem)


def cases(shared: Path, kind: str) -> list[str]:
    if kind == "kernels":
        return list(json.loads((shared / "bench/kernels/kernels.json").read_text()))
    listing = shared / ("suites/spirv-cross" if kind == "suite" else f"suites/amber/{kind}") / "cases.jsonl"
    rows = [json.loads(line) for line in listing.read_text().splitlines()]
    if kind != "suite":
        return [f"{kind}/{r['file']}" for r in rows if r["expect"] == "pass" and r["group"] in ("compute", "graphics")]
    names = [row["files"][0] for row in rows if row["group"] == "core" and row["files"][0].endswith(".comp")]
    return names + sorted(map(str, OWN_SHADERS.glob("*.comp")))


def outcome(options: argparse.Namespace, language: str, name: str) -> str:
    with tempfile.TemporaryDirectory() as temp:
        try:
            {"kernels": kernel, "suite": suite}.get(options.kind, amber)(options, language, name, Path(temp))
        except Stop as stop:
            return str(stop)
    return "right"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder that holds bench, suites and tools")
    parser.add_argument("kind", choices=["kernels", "cts-glsl", "cts", "suite"])
    parser.add_argument("languages", nargs="+", metavar="LANGUAGE[=MIN]", help="MIN: the fewest that must be right")
    parser.add_argument("--glisten", required=True, type=lambda path: Path(path).resolve())
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth case")
    parser.add_argument("--read-back", action="store_true", help="glisten itself compiles the HLSL, in place of DXC")
    parser.add_argument("--only", default="", help="only the cases whose names hold this")
    parser.add_argument("-j", type=int, default=os.cpu_count())
    options = parser.parse_args()
    scratch = tempfile.TemporaryDirectory()
    if options.read_back:
        COMPILERS["hlsl"] = partial(read_back, options.glisten, Path(scratch.name))
    sys.path[:0] = [str(Path(__file__).resolve().parents[1] / "bench"), str(options.shared / "tools")]
    names, is_good = [name for name in cases(options.shared, options.kind) if options.only in name][:: options.every], True
    for language, _, floor in (word.partition("=") for word in options.languages):
        with ThreadPoolExecutor(options.j) as pool:
            results = list(pool.map(partial(outcome, options, language), names))
        wrong = [(n, why) for n, why in zip(names, results, strict=True) if why not in ("right", "lacking", "skipped")]
        sys.stdout.writelines(f"{language} {name}: {' '.join(why.split())[:300]}\n" for name, why in wrong)
        counts = Counter(results)
        print(f"{language}: {counts['right']} right, {len(wrong)} wrong, {counts['lacking']} lacking, {counts['skipped']} skipped", flush=True)
        is_good &= not wrong and counts["right"] >= int(floor or 1)
    return int(not is_good)


if __name__ == "__main__":
    sys.exit(main())
