#!/usr/bin/env python3
"""Checks that work and memory grow linearly with a shader, in each way to compile it.

Each shape is compiled at one size and at ten times that, and the cost must grow less than fifteenfold. Work is
counted in instructions, by valgrind, since time also depends on the machine's caches and load.
With --shader, the shapes are 1, 10 and 100 copies of that compute shader's functions, all called from `main`.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

MODES = {
    "SPIR-V": ["compile", "-o", "out"],
    "-O": ["compile", "-O", "-o", "out"],
    **{language: ["compile", "--emit", language, "-o", "out"] for language in ("glsl", "hlsl", "msl", "wgsl")},
    "JIT": ["run", "--groups", "0"],
}
# A `rep` instruction would be counted once for each byte, so the C library is told to copy and fill with vectors.
VECTORS = "GLIBC_TUNABLES=" + ":".join(f"glibc.cpu.x86_rep_{op}_threshold={1 << 40}" for op in ("movsb", "stosb"))
COUNTED = ["env", VECTORS, "valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts"]
LANES = "layout(local_size_x = 64) in;"
# What stands before `main`, and in it. Text between « and » is repeated, with @ as its number and $ as the one before.
# A shape is GLSL unless its name has another language's ending.
SHAPES = {
    "sum": ("", "x = x« + x * w[@]»;"),
    "variables": ("", "«uint v@ = w[@];»«x ^= v@;»"),
    "branches": ("", "«{ uint t = w[@]; if (t < x) t += x; x ^= t * t; }»"),
    "divergence": (LANES, "x += gl_LocalInvocationIndex; «if (x < @u) x += w[x];»"),
    "loops": ("", "«for (uint i = 0; i < w[@]; i++) x += w[i];»"),
    "long loop": ("", "for (;;) { «x += w[@]; if (x == @u) break;» }"),
    "switch": ("", "switch (x) { «case @u: x = w[@]; break;» }"),
    "divergent switch": (LANES, "switch (x + gl_LocalInvocationIndex) { «case @u: x = w[@]; break;» }"),
    "else if": (LANES, "x += gl_LocalInvocationIndex; «if (x < @u) x *= @u; else» x = 0;"),
    "live values": (LANES, "x += gl_LocalInvocationIndex; «uint v@ = w[x + @];»«if (x < v@) w[x] = x++;»«x += v@;»"),
    "breaks": (LANES, "«uint v@ = 0;» for (x = gl_LocalInvocationIndex;;) { «v@ += x++; if (x > @u) break;» }«x += v@;»"),
    "functions": ("«uint f@(uint x) { if (x < @u) return w[x]; return x * 3u; }»", "«x = f@(x);»"),
    "call chain": ("uint f0(uint x) { return x; } «uint f@(uint x) { return f$(x) * 3u; }»", "x = f@(x);"),
    "structs": ("«struct S@ { uint a; };»", "«S@ s@ = S@(x); x += s@.a;»"),
    "barriers": ("layout(local_size_x = 8) in; shared uint s[8];", "«s[x] = x; barrier(); x += s[@ % 8];»"),
    "methods.hlsl": ("struct S { uint a; «uint f@() { return a + @; }» };", "S s = { x }; «x ^= s.f@();»"),
    "templates.hlsl": (
        "template<uint N> struct S { uint a; uint f() { return a * N; } };",
        "«S<@> s@ = { x }; x = s@.f();»",
    ),
    "specializations.hlsl": (
        "template<uint N> struct S; «template<> struct S<@> { static const uint a = @; };»",
        "«x += x * S<@>::a;»",
    ),
    "generics.slang": ("uint f<let N : uint>(uint x) { return x * N; }", "«x = f<@>(x);»"),
    "conformances.slang": (
        "interface I { int f(); } int g<T : I>(T t) { return t.f(); } «struct S@ : I { int f() { return @; } }»",
        "«x += x * g(S@());»",
    ),
}


def generated(shape: str, size: int) -> str:
    def repeat(match: re.Match[str]) -> str:
        return "\n".join(match[1].replace("@", str(at + 1)).replace("$", str(at)) for at in range(size))

    before, body = SHAPES[shape]
    if Path(shape).suffix:
        head, before = "RWStructuredBuffer<uint> w;", before + "\n[numthreads(1, 1, 1)]"
    else:
        head = "#version 450\nlayout(binding = 0) buffer B { uint w[]; };"
    text = f"{head}\n{before}\nvoid main() {{ uint x = w[1];\n{body}\nw[0] = x; }}\n"
    return re.sub(r"«(.*?)»", repeat, text).replace("@", str(size))


def functions(text: str) -> Iterator[tuple[str, str]]:
    """The name and the text of each function that preprocessed GLSL defines."""
    for head in re.finditer(r"(?m)^\s*[\w\[\]]+\s+(\w+)\s*\([^(){};]*\)\s*\{", text):
        depth = 0
        for brace in re.compile("[{}]").finditer(text, head.start()):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0 and head[1] != "if":
                yield head[1], text[head.start() : brace.end()]
            if depth == 0:
                break


def copied(text: str, copies: int) -> str:
    defined = list(functions(text))
    names, code = re.compile(rf"\b({'|'.join(name for name, _ in defined)})(?=\s*\()"), ""
    for _, function in defined:
        text, code = text.replace(function, ""), code + function
    calls = "".join(f"main_{at}();" for at in range(copies))
    return text + "".join(names.sub(rf"\1_{at}", code) for at in range(copies)) + f"\nvoid main() {{ {calls} }}\n"


def costs(glisten: Path, shape: str, text: str, flags: list[str]) -> dict[str, tuple[float, float]]:
    """Millions of instructions and MiB of peak memory, for each mode that can take the shader."""
    file = "a.comp" + Path(shape).suffix
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, file).write_text(text)
        reflected = json.loads(subprocess.check_output([glisten, "reflect", file, *flags], cwd=folder))
        slots = {f"{each['set']}.{each['binding']}" for each in reflected["resources"] if each["used"]}
        Path(folder, "push").write_bytes(bytes(256))
        bindings = [f"--bind={slot}=zeros:4096" for slot in slots] + ["--push=push"] * ("push_constant" in text)
        found = {}
        for mode, words in MODES.items():
            command = [str(glisten), *words, file, *flags, *bindings * (mode == "JIT")]
            # A child of this script would inherit its peak memory, so a small program starts the compile.
            timed = ["/usr/bin/time", "-f", "%M", *command]
            done = subprocess.run(timed, cwd=folder, capture_output=True, text=True, check=False)
            if done.returncode == 0:
                subprocess.run([*COUNTED, *command], cwd=folder, capture_output=True, check=True)
                count = Path(folder, "counts").read_text().split()[-1]
                found[mode] = int(count) / 1e6, int(done.stderr.split()[-1]) / 1024
        return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"of {', '.join(SHAPES)}; by default all")
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--size", type=int, default=1000)
    parser.add_argument("--shader", type=shlex.split, help="a file with its flags")
    options = parser.parse_args()
    glisten, flags, faults = options.glisten.resolve(), ["--target-env=vulkan1.3"], 0
    series = {
        name: [generated(name, size) for size in (options.size, 10 * options.size)]
        for name in options.shapes or SHAPES
    }
    if options.shader:
        text = subprocess.check_output([glisten, "compile", "-E", *options.shader], text=True)
        series = {"copies": [copied(text, copies) for copies in (1, 10, 100)]}
    pool = ThreadPoolExecutor(os.cpu_count())
    pending = {name: pool.map(partial(costs, glisten, name, flags=flags), texts) for name, texts in series.items()}
    for name, texts in series.items():
        measured = list(pending[name])
        print(f"{name}: {', '.join(f'{len(text) >> 10} KiB' for text in texts)}")
        for mode in measured[0] if options.shader else MODES:
            steps = [each.get(mode, (float("nan"),) * 2) for each in measured]
            is_linear = all(large < 15 * small for small, large in zip(steps[-2], steps[-1], strict=True))
            cells = "".join(f"{work:8.0f} M instructions {peak:5.0f} MiB" for work, peak in steps)
            print(f"  {mode:7}{cells}{'' if is_linear else '  FAILED'}", flush=True)
            faults += not is_linear
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
