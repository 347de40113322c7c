#!/usr/bin/env python3
"""Compares the values of generated HLSL under glisten and under DXC.

Each program is a list of random statements over scalars, vectors, matrices and structs of mixed types, with implicit
conversions everywhere. Both modules run on glisten's interpreter with the same inputs. A statement that DXC rejects is
dropped; one that only glisten rejects, or whose type or value differs, is printed.
"""

import argparse
import math
import random
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from peers import DXC

BASES = ["bool", "int", "uint", "float", "int64_t", "uint64_t", "double", "half", "int16_t", "uint16_t"]
SHAPES = {"": 1, "2": 2, "3": 3, "4": 4, "2x2": 4, "2x3": 6, "3x2": 6}
LITERALS = ["1", "2", "7", "-3", "0x10", "3u", "0.5", "-1.25", "2.0f", "1.5h", "true", "5l"]
OPERATORS = ["+", "-", "*", "+", "*", "/", "%", "<", ">=", "==", "!=", "&", "|", "^", "<<", ">>"]
# Left out are those that DXC computes otherwise than Direct3D, such as `abs` of a `uint`.
UNARY = ["-", "!", "~", "floor", "frac", "saturate", "any", "all", "trunc", "ceil", "round", "transpose", "length"]
BINARY = ["min", "max", "dot", "mul", "step", "and", "or", "pick"]
TERNARY = ["lerp", "mad", "select"]
STATEMENTS = 40
SLOTS = 4

PRELUDE = """\
RWStructuredBuffer<float> results : register(u0);
StructuredBuffer<int> numbers : register(t1);
struct Base { int a; float2 b; };
struct Derived : Base { uint c[2]; float sum() { return a + b.y + c[1]; } };
float pick(int a, int b) { return 1; }
float pick(float a, float b) { return 2; }
float pick(uint a, uint b) { return 3; }
float pick(float3 a, float3 b) { return 4; }
void bump(inout float2 a, out int b) { b = a.x; a += 1.5; }
template<typename T> void put(uint at, T value) {
    results[at] = sizeof(T) + 100 * (float)(T)0.5 + 1000 * ((float)(T)-1.0f < 0);
    results[at + 1] = (float)value;
    results[at + 2] = (float)((float2x2)(float4)(float)value)._22 + all(value);
    results[at + 3] = any(value);
}
"""


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.bases = BASES if seed % 2 else BASES[:4]

    def type(self) -> str:
        return self.random.choice(self.bases) + self.random.choice([*SHAPES, "", "", "3", "4"])

    def leaf(self, name: str | None = None) -> str:
        name = name or self.type()
        base = next(base for base in sorted(BASES, key=len, reverse=True) if name.startswith(base))
        # Halves keep fractions; an unsigned type gets none, since a negative float has no defined conversion.
        scale = " * 0.5f" if base in ("float", "double", "half") else ""
        # DXC does not extend the sign of an `int` that becomes a `uint64_t`.
        scale = " & 15" if base == "uint64_t" else scale
        parts = (f"numbers[{self.random.randrange(16)}]{scale}" for _ in range(SHAPES[name.removeprefix(base)]))
        return f"{name}({', '.join(parts)})"

    def expression(self, depth: int) -> str:
        choice = self.random.choice
        if depth == 0:
            return self.leaf() if self.random.random() < 0.75 else f"({choice(LITERALS)})"
        a, b, c = (self.expression(self.random.randrange(depth)) for _ in range(3))
        return choice([
            f"({a} {choice(OPERATORS)} {b})",
            f"({a} {choice(OPERATORS)} {b})",
            f"({a} {choice(OPERATORS)} {b})",
            f"{choice(UNARY)}({a})",
            f"{choice(BINARY)}({a}, {b})",
            f"{choice(TERNARY)}({a}, {b}, {c})",
            f"(({self.type()}){a})",
            f"(any({a}) ? {b} : {c})",
            f"({a}).{choice(['x', 'yx', 'zzy', 'xxxx', '_m10', '_12_21'])}",
            f"({a})[1]",
        ])  # fmt: skip

    def statement(self, at: int) -> str:
        name = self.type()
        start = f"{name} v = {self.leaf(name)};"
        value = self.expression(2)
        part = self.random.choice(["", "", ".yx", ".x", "[1]", "._m01_m10"])
        operator = self.random.choice(["", "+", "-", "*", "&", "<<"])
        last = self.random.choice(["", "", "[1]"])
        body = self.random.choice([
            f"put({at}, ({value}){last});",
            f"put({at}, ({value}){last});",
            f"put({at}, ({value}){last});",
            f"{start} v{part} {operator}= {value}; put({at}, v{last});",
            f"{start} put({at}, (v{part}++ + v){last});",
            f"{start} int i; bump(v{part}, i); put({at}, v{last} + i);",
            f"Derived d = {{ {self.leaf('float2')}, {self.leaf('int3')} }}; put({at}, d.sum() + ({name})d{last});",
        ])  # fmt: skip
        return f"{{ {body} }}"


def compile_lines(compiler: list[str], lines: list[str], folder: Path) -> set[int] | None:
    """Writes out.spv. Gives the indices of the lines with errors, or None if there is an error on no line."""
    head = PRELUDE + "[numthreads(1, 1, 1)] void main() {\n"
    (folder / "a.hlsl").write_text(head + "\n".join(lines) + "\n}\n")
    flags = ["-spirv", "-T", "cs_6_6", "-O0", "-enable-16bit-types", "-no-warnings", "a.hlsl", "-Fo", "out.spv"]
    done = subprocess.run([*compiler, *flags], cwd=folder, capture_output=True, text=True, check=False)
    places = re.findall(r"a\.hlsl:(\d+):\d+: (?:error|note: in )", done.stderr)
    blamed = {int(line) - 1 - head.count("\n") for line in places} & set(range(len(lines)))
    return None if done.returncode and not blamed else blamed


def run(glisten: str, folder: Path) -> tuple[float, ...] | None:
    command = [glisten, "run", "out.spv", "--backend", "interpreter", "--bind", "0.1=numbers"]
    command += ["--bind", f"0.0=zeros:{4 * SLOTS * STATEMENTS}", "--save", "0.0=results"]
    if subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode:
        return None
    return struct.unpack(f"{SLOTS * STATEMENTS}f", (folder / "results").read_bytes())


def accepted_by_dxc(lines: list[str], folder: Path) -> list[str]:
    """Blanks the lines that DXC rejects. Where it blames no line, as when its own output is invalid, halves are tried."""
    while blamed := compile_lines([str(DXC)], lines, folder):
        lines = ["" if index in blamed else line for index, line in enumerate(lines)]
    if blamed is not None:
        return lines
    if len(lines) == 1:
        return [""]
    middle = len(lines) // 2
    return accepted_by_dxc(lines[:middle], folder) + accepted_by_dxc(lines[middle:], folder)


def agree(a: float, b: float) -> bool:
    return a == b or (math.isnan(a) and math.isnan(b)) or math.isclose(a, b, rel_tol=2e-3, abs_tol=1e-4)


def compare(glisten: str, seed: int, folder: Path) -> tuple[int, list[str]]:
    """How many statements were compared, and what is wrong."""
    generator = Generator(seed)
    numbers = [generator.random.choice([1, 2, 3, 5, 6, 9, -1, -4, -7]) for _ in range(16)]
    (folder / "numbers").write_bytes(struct.pack("16i", *numbers))
    lines = accepted_by_dxc([generator.statement(SLOTS * index) for index in range(STATEMENTS)], folder)
    wanted = run(glisten, folder) if compile_lines([str(DXC)], lines, folder) == set() else None
    if wanted is None:
        return 0, []
    rejected = compile_lines([glisten, "dxc"], lines, folder) or set()
    faults = [f"rejected: {lines[index]}" for index in sorted(rejected)]
    lines = ["" if index in rejected else line for index, line in enumerate(lines)]
    got = run(glisten, folder) if compile_lines([glisten, "dxc"], lines, folder) == set() else None
    if got is None:
        return 0, [f"the program of seed {seed} does not compile or run"]
    for index, line in enumerate(lines):
        own, theirs = (values[SLOTS * index : SLOTS * (index + 1)] for values in (got, wanted))
        if line and not all(map(agree, own, theirs)):
            faults.append(f"{own} but DXC has {theirs}: {line}")
    shown = [re.sub(r"numbers\[(\d+)\]", lambda found: str(numbers[int(found[1])]), fault) for fault in faults]
    return sum(map(bool, lines)) + len(rejected), shown


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, default=[0, 50], metavar=("FIRST", "END"))
    parser.add_argument("--most", type=int, default=0, help="how many statements may differ")
    options = parser.parse_args()
    total = 0
    differing = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(*options.seeds):
            count, faults = compare(str(options.glisten.resolve()), seed, Path(folder))
            total += count
            differing += len(faults)
            for fault in faults:
                print(f"{seed}: {fault}", flush=True)
    print(f"{differing} of {total} statements differ")
    return int(differing > options.most or total == 0)


if __name__ == "__main__":
    sys.exit(main())
