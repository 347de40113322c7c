#!/usr/bin/env python3
"""Translates the shaders of a code base, alone and as pipelines, and has the real compilers judge the result.

    tools/check_pipelines.py FOLDER... [-I FOLDER] [--only CHECK] [--min CHECK=COUNT]

| Check | Subject | Judge |
| glsl | Each shader, as Vulkan GLSL | glslang |
| hlsl | Each shader; a tessellation stage with its partner | DXC, which must not warn |
| essl_300, glsl_330 | Each vertex and fragment shader of one name | Mesa's linker |
| wgsl | The same | Dawn, which makes a render pipeline |
| signatures | The same | DXC's signatures of the two stages |
| optimize | glslc's unoptimized module of each shader | spirv-val, and the size of spirv-opt's |

A shader that neither glisten nor glslc compiles to SPIR-V is left out.
It is a failure if a judge rejects an output, or if fewer pass than `--min` asks.
"""

import argparse
import ctypes
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import outside_compilers as outside
from peers import DXC, PEERS, call

SUFFIXES = [
    "vert",
    "tesc",
    "tese",
    "geom",
    "task",
    "mesh",
    "frag",
    "comp",
    "rgen",
    "rint",
    "rahit",
    "rchit",
    "rmiss",
    "rcall",
]
T = TypeVar("T")
TARGET = "--target-env=vulkan1.2"
MOST_SHOWN = 40


@dataclass(frozen=True)
class Result:
    """At most one of the two is set: why there is nothing to judge, or a judge's reason to reject."""

    subject: str
    refusal: str = ""
    rejection: str = ""


class Refused(Exception):
    pass


class Crashed(Exception):
    pass


@dataclass(frozen=True)
class Corpus:
    glisten: str
    flags: list[str]
    shaders: list[Path]

    def pairs(self) -> list[list[Path]]:
        known = set(self.shaders)
        both = ([path, path.with_suffix(".frag")] for path in self.shaders if path.suffix == ".vert")
        return [pair for pair in both if pair[1] in known]

    def translate(self, stages: Sequence[Path], *flags: str) -> list[str]:
        """The texts of the stages and, last, their reflection."""
        with tempfile.TemporaryDirectory() as folder:
            reflection = Path(folder, "reflection.json")
            mode = ["--pipeline", "-o", folder] if len(stages) > 1 else ["-o", f"{folder}/{stages[0].name}.out"]
            done = call(self.glisten, "compile", *self.flags, *flags, *mode, "--reflect", reflection, *stages)
            if done.returncode not in (0, 1):
                raise Crashed(done.stderr.strip())
            if done.returncode:
                raise Refused(re.findall(r"error: (.*)", done.stderr)[0])
            outputs = [next(Path(folder).glob(f"{stage.name}.*")) for stage in stages]
            return [path.read_text() for path in [*outputs, reflection]]

    def with_partner(self, shader: Path) -> list[Path]:
        """The shader, and for a tessellation stage the other one: that of its name, or else any beside it."""
        other = {".tesc": ".tese", ".tese": ".tesc"}.get(shader.suffix)
        beside = [path for path in self.shaders if path.parent == shader.parent and path.suffix == other]
        return [shader, *sorted(beside, key=lambda path: path.stem != shader.stem)[:1]]


def judged(subject: Path, judge: Callable[[], str]) -> Result:
    try:
        return Result(str(subject), rejection=judge())
    except Refused as refusal:
        return Result(str(subject), refusal=str(refusal))
    except Crashed as crash:
        return Result(str(subject), rejection=str(crash))


def each(items: Sequence[T], check: Callable[[T], Result]) -> list[Result]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(check, items))


def check_glsl(corpus: Corpus) -> list[Result]:
    def judge(shader: Path) -> str:
        return outside.glsl(corpus.translate([shader], "--emit", "glsl")[0], shader.suffix[1:]).error

    return each(corpus.shaders, lambda shader: judged(shader, lambda: judge(shader)))


def check_hlsl(corpus: Corpus) -> list[Result]:
    def judge(shader: Path) -> str:
        return outside.dxc(corpus.translate(corpus.with_partner(shader), "--emit", "hlsl")[0], "-WX").error

    return each(corpus.shaders, lambda shader: judged(shader, lambda: judge(shader)))


def link_in_mesa(texts: Sequence[str]) -> str:
    gl = outside.opengl()
    program = gl.glCreateProgram()
    log = ctypes.create_string_buffer(4096)
    messages = ""
    for kind, text in zip((0x8B31, 0x8B30), texts, strict=True):
        shader = gl.glCreateShader(kind)
        gl.glShaderSource(shader, 1, ctypes.byref(ctypes.c_char_p(text.encode())), None)
        gl.glCompileShader(shader)
        gl.glGetShaderInfoLog(shader, len(log), None, log)
        messages += log.value.decode()
        gl.glAttachShader(program, shader)
        gl.glDeleteShader(shader)
    gl.glLinkProgram(program)
    link_status, status = 0x8B82, ctypes.c_int()
    gl.glGetProgramiv(program, link_status, ctypes.byref(status))
    gl.glGetProgramInfoLog(program, len(log), None, log)
    gl.glDeleteProgram(program)
    if lacking := re.findall(r"extension `(\w+)' unsupported", messages):
        raise Refused(f"Mesa lacks {lacking[0]}")
    return "" if status.value else messages + log.value.decode()


def check_opengl(corpus: Corpus, profile: str) -> list[Result]:
    """The context belongs to one thread."""

    def judge(pair: list[Path]) -> Result:
        return judged(pair[0], lambda: link_in_mesa(corpus.translate(pair, "--profile", profile)[:2]))

    return [judge(pair) for pair in corpus.pairs()]


def pipeline_state(vertex: str, fragment: str) -> dict[str, Any]:
    """The vertex attributes and the attachments that fit the shaders' declarations."""

    def located(text: str, struct: str) -> dict[int, str]:
        body = "".join(re.findall(rf"struct {struct} \{{(.*?)\}}", text, re.DOTALL))
        return {int(location): kind for location, kind in re.findall(r"@location\((\d+)\).*: (?:vec\d)?([fiu])", body)}

    formats = {"f": "float32", "i": "sint32", "u": "uint32"}
    attributes = [
        {"shaderLocation": at, "offset": 0, "format": formats[kind]}
        for at, kind in located(vertex, "VertexInput").items()
    ]
    outputs = located(fragment, "FragmentOutput")
    targets: list[dict[str, str] | None] = [None] * (max(outputs, default=-1) + 1)
    for location, kind in outputs.items():
        targets[location] = {"format": {"f": "r8unorm", "i": "r8sint", "u": "r8uint"}[kind]}
    return {"vertex": vertex, "fragment": fragment, "attributes": attributes, "targets": targets}


def check_wgsl(corpus: Corpus) -> list[Result]:
    states: dict[str, dict[str, Any]] = {}

    def translate(pair: list[Path]) -> str:
        states[str(pair[0])] = pipeline_state(*corpus.translate(pair, "--emit", "wgsl")[:2])
        return ""

    results = each(corpus.pairs(), lambda pair: judged(pair[0], lambda: translate(pair)))
    command = ["node", str(Path(__file__).with_name("link_wgsl.mjs")), f"{PEERS}-web"]
    request = json.dumps(list(states.values()))
    done = subprocess.run(
        command, input=request, env=os.environ | outside.LAVAPIPE, capture_output=True, text=True, check=True
    )
    errors = dict(zip(states, map(json.loads, done.stdout.splitlines()), strict=True))
    return [Result(result.subject, result.refusal, errors.get(result.subject, result.rejection)) for result in results]


def listing_of(text: str) -> str:
    """DXC's assembly, or its errors."""
    with tempfile.NamedTemporaryFile("w", suffix=".hlsl") as source:
        source.write(text)
        source.flush()
        done = call(DXC, *outside.dxc_flags(text), "-Vd", source.name)
        return done.stderr if done.returncode else done.stdout


def signature(listing: str, direction: str) -> dict[tuple[str, str], tuple[str, str, set[str]]]:
    """For each semantic and index that goes between stages: its register, its format and its components."""
    table = listing.split(f"; {direction} signature:")[1].split("\n;\n")[1]
    rows = re.findall(r"; (\w+) +(\d+) +([xyzw ]{4}) +(\d+) +(\w+) +(\w+)", table)
    passed = (row for row in rows if row[4] in ("NONE", "POS", "CLIPDST", "CULLDST"))
    return {(name, index): (register, kind, set(mask.strip())) for name, index, mask, register, _, kind in passed}


def check_signatures(corpus: Corpus) -> list[Result]:
    def judge(pair: list[Path]) -> str:
        vertex, fragment, _ = corpus.translate(pair, "--emit", "hlsl")
        if "-spirv" in vertex.partition("\n")[0] + fragment.partition("\n")[0]:
            raise Refused("it is for DXC's SPIR-V, which has no signatures")
        vertex, fragment = listing_of(vertex), listing_of(fragment)
        if errors := [listing for listing in (vertex, fragment) if "; Input signature:" not in listing]:
            return errors[0]
        outputs = signature(vertex, "Output")
        for key, (register, kind, mask) in signature(fragment, "Input").items():
            if key not in outputs or outputs[key][:2] != (register, kind) or not mask <= outputs[key][2]:
                return f"the input {key} is {register, kind, mask}, and the output {outputs.get(key)}"
        return ""

    return each(corpus.pairs(), lambda pair: judged(pair[0], lambda: judge(pair)))


def check_optimize(corpus: Corpus) -> list[Result]:
    sizes: list[tuple[int, int]] = []

    def judge(shader: Path) -> str:
        with tempfile.TemporaryDirectory() as folder:
            plain, ours, theirs, link = (
                Path(folder, name) for name in ("plain.spv", "ours.spv", "theirs.spv", "spirv-opt")
            )
            link.symlink_to(Path(corpus.glisten).resolve())
            call(PEERS / "bin/glslc", *corpus.flags, shader, "-o", plain)
            if (done := call(link, "-O", plain, "-o", ours)).returncode:
                return done.stderr
            if not call(
                PEERS / "bin/spirv-opt", "--scalar-block-layout", "-O", plain, "-o", theirs
            ).returncode:
                sizes.append((ours.stat().st_size, theirs.stat().st_size))
            return call(
                PEERS / "bin/spirv-val", "--target-env", "vulkan1.2", "--scalar-block-layout", ours
            ).stderr

    results = each(corpus.shaders, lambda shader: judged(shader, lambda: judge(shader)))
    total = sum(ours for ours, _ in sizes) / sum(theirs for _, theirs in sizes)
    larger = sum(ours > 1.05 * theirs for ours, theirs in sizes)
    print(f"optimize: {total:.3f} times the size of spirv-opt's in all; {larger} of {len(sizes)} are over 1.05 times")
    return results


CHECKS: dict[str, Callable[[Corpus], list[Result]]] = {
    "glsl": check_glsl,
    "hlsl": check_hlsl,
    "essl_300": lambda corpus: check_opengl(corpus, "essl_300"),
    "glsl_330": lambda corpus: check_opengl(corpus, "glsl_330"),
    "wgsl": check_wgsl,
    "signatures": check_signatures,
    "optimize": check_optimize,
}


def report(name: str, results: list[Result], floor: int) -> bool:
    rejected = [result for result in results if result.rejection]
    refused = [result for result in results if result.refusal]
    passed = len(results) - len(rejected) - len(refused)
    print(f"{name}: {passed} of {len(results)} pass, {len(refused)} are refused, {len(rejected)} are rejected")
    examples = {result.refusal: result.subject for result in refused}
    for reason, count in Counter(result.refusal for result in refused).most_common():
        print(f"    refused {count}: {reason[:200]} ({examples[reason]})")
    for result in rejected[:MOST_SHOWN]:
        print(f"    REJECTED {result.subject}: {result.rejection[:300]}")
    return not rejected and passed >= floor


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("-I", dest="includes", action="append", default=[])
    parser.add_argument("--only", action="append", choices=CHECKS)
    parser.add_argument("--min", action="append", default=[], metavar="CHECK=COUNT")
    parser.add_argument("--glisten", default="target/release/glisten")
    args = parser.parse_args()
    flags = [TARGET, *(f"-I{folder}" for folder in args.includes)]
    found = [path for folder in args.folders for path in sorted(folder.rglob("*")) if path.suffix[1:] in SUFFIXES]

    def is_valid(path: Path) -> bool:
        compilers = ([args.glisten, "compile"], [str(PEERS / "bin/glslc")])
        return any(not call(*compiler, *flags, path, "-o", os.devnull).returncode for compiler in compilers)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(is_valid, found))
    corpus = Corpus(args.glisten, flags, [path for path, verdict in zip(found, verdicts, strict=True) if verdict])
    print(f"{len(corpus.shaders)} of {len(found)} shaders compile to SPIR-V")
    floors = {name: int(count) for name, count in (floor.split("=") for floor in args.min)}
    outcomes = [report(name, CHECKS[name](corpus), floors.get(name, 0)) for name in args.only or CHECKS]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
