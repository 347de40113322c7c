#!/usr/bin/env python3
"""Compares glisten with DXC or slangc on a list of real shaders: validity, the interface, and values.

Each line of LIST is a command of `dxc` or `slangc` without its output; paths are relative to the list. The interface is
compared as the suites do. Both modules then run on the interpreter with the same seeded inputs, whatever their stage.
"""

import argparse
import hashlib
import importlib
import re
import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import accumulate
from pathlib import Path
from subprocess import run as run_process
from typing import Any

from as_compute import RESULT_WORDS, RESULTS, Rewriter
from compare_values import difference, run, seeded, slots, write_images
from peers import PEERS, call

OUTPUT_FLAGS = {"dxc": "-Fo", "slangc": "-o"}
ENVIRONMENT = "vulkan1.3"
GOOD = ("the same values", "the same interface, but the reference does not run", "refused by the reference")


def without_groups(text: str, start: str, replace: Callable[[str], str]) -> str:
    """Replaces each group in parentheses that follows a start, the innermost first."""
    for found in reversed(list(re.finditer(start, text))):
        opening = text.index("(", found.start())
        depths = accumulate({"(": 1, ")": -1}.get(letter, 0) for letter in text[opening:])
        closing = opening + next(index for index, depth in enumerate(depths) if depth == 0)
        text = text[: found.start()] + replace(text[found.start() : closing + 1]) + text[closing + 1 :]
    return text


def respelled(text: str) -> str:
    """Drops what slangc adds to a variable that is the same to Vulkan: a struct around each array in a block and
    around a varying's columns, the type behind a pointer, and a payload's location. The members' decorations are
    sorted, since some of them stood on such a struct."""
    text = without_groups(text, r"Pointer\(PhysicalStorageBuffer", lambda _: "Pointer")
    if re.search("RayPayload|CallableData", text):
        text = re.sub(r"Location=\d+ ", "", text)
    if re.search(r"\b(In|Out)put\b", text):
        text = re.sub(r"Struct\((?:\w+=\d+ )*Array(\(Vector\(Float\(\d+\), \d\), \d\))\)", r"Matrix\1", text)
    around_array = r"Struct\((?=(\w+(=\d+)? )*ArrayStride=\d+ Array\()"

    def unwrapped(group: str) -> str:
        inner = group.removeprefix("Struct(").removesuffix(")")
        is_alone = without_groups(inner, r"Array\(", lambda _: "").count(",") == 0
        return inner.replace("Offset=0 ", "", 1) if is_alone else group

    # A block that holds nothing but an array looks like such a struct, once the real one is gone.
    text = without_groups(without_groups(text, around_array, unwrapped), around_array, unwrapped)
    return re.sub(r"(\w+(=\d+)? ){2,}", lambda words: " ".join(sorted(words[0].split())) + " ", text)


def summary_to_compare(summary: Any) -> Any:
    summary = importlib.import_module("hlsl_suite").plain_summary(summary)
    for field in "declared", "used", "needed":
        setattr(summary, field, set(map(respelled, getattr(summary, field))))
    summary.indexed = {respelled(key): marks for key, marks in summary.indexed.items()}
    # slangc gives a domain shader this spacing whatever the hull shader states.
    if any("TessellationEvaluation" in item for item in summary.header):
        summary.header.discard("mode SpacingEqual")
    return summary


def interface_fault(ours: Path, theirs: Path) -> str | None:
    conform = importlib.import_module("conform")
    if message := conform.invalid(ours.read_bytes(), ENVIRONMENT):
        return f"spirv-val: {message}"
    wanted = summary_to_compare(conform.summarise_reference(theirs.read_bytes(), ENVIRONMENT))
    got = summary_to_compare(conform.Module(ours.read_bytes()).summary())
    return next(conform.differences(got, wanted), None)


def runnable(module: Path, copy: Path) -> Path:
    text = call(PEERS / "bin/spirv-dis", "--raw-id", module).stdout
    if "OpEntryPoint GLCompute" in text:
        return module
    assembler: list[str | Path] = [PEERS / "bin/spirv-as", "--target-env", "spv1.4", "-", "-o", copy]
    run_process(assembler, input=Rewriter(text).module(), text=True, check=True)
    return copy


def value_verdict(glisten: Path, ours: Path, theirs: Path, folder: Path) -> str:
    ours = runnable(ours, folder / "our.compute.spv")
    theirs = runnable(theirs, folder / "their.compute.spv")
    bound = sorted((Counter(slots(ours)) | Counter(slots(theirs))).elements())
    verdict = GOOD[1]
    for kind in "integers", "floats":
        for slot in *set(bound), "push":
            (folder / slot).write_bytes(bytes(4 * RESULT_WORDS) if slot == RESULTS else seeded(slot, kind))
        write_images(glisten, theirs, folder, kind)
        if isinstance(wanted := run(glisten, theirs, bound, folder, 3), bytes):
            got = run(glisten, ours, bound, folder, 30)
            if problem := got if isinstance(got, str) else difference(got, wanted):
                return f"on {kind}: {problem}"
            verdict = GOOD[0]
    return verdict


def verdict(options: argparse.Namespace, line: str) -> str:
    compiler, *flags = shlex.split(line)

    def compile_with(command: list[str | Path], module: Path) -> str | None:
        command = [*command, *flags, OUTPUT_FLAGS[compiler], module]
        done = run_process(command, cwd=options.list.parent, capture_output=True, text=True, check=False)
        errors = (text for text in done.stderr.splitlines() if "error" in text)
        return next(errors, "failed") if done.returncode else None

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours = folder / "ours.spv"
        theirs = (options.keep or folder).resolve() / f"{hashlib.sha1(line.encode()).hexdigest()}.spv"
        if not theirs.exists() and compile_with([f"{PEERS}-hlsl/bin/{compiler}"], theirs):
            theirs.write_bytes(b"")
        if not theirs.stat().st_size:
            return GOOD[2]
        problem = compile_with([options.glisten, compiler], ours) or interface_fault(ours, theirs)
        return problem or value_verdict(options.glisten, ours, theirs, folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds tools/hlsl_suite.py")
    parser.add_argument("list", type=Path)
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keeps the reference's modules for the next run")
    parser.add_argument("-v", action="store_true", help="also names the shaders whose values are not compared")
    options = parser.parse_args()
    options.glisten = options.glisten.resolve()
    sys.path.append(str(options.shared / "tools"))
    lines = [line for line in options.list.read_text().splitlines() if line]
    counts: Counter[str] = Counter()
    with ProcessPoolExecutor() as pool:
        for line, found in zip(lines, pool.map(partial(verdict, options), lines), strict=True):
            counts[found if found in GOOD else "faulty"] += 1
            if found not in GOOD[: 1 if options.v else None]:
                print(f"{line}\n    {found.strip()[:400]}", flush=True)
    print(", ".join(f"{count} {name}" for name, count in counts.most_common()))
    return int(counts["faulty"] > 0)


if __name__ == "__main__":
    sys.exit(main())
