#!/usr/bin/env python3
"""Runs glisten's and glslc's SPIR-V for each compute shader in a folder, and compares what they compute.

Both modules run on the interpreter, on seeded small integers and on seeded floats. A shader counts as
skipped if glslc refuses it, or if glslc's module is unsupported or does not end on either input. Words
that differ must be close as floats, since the two modules need not fuse the same multiply-adds.
"""

import argparse
import math
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

PEERS = Path(os.environ.get("GLISTEN_PEERS", "~/.cache/glisten-peers")).expanduser()
WORDS = 8192
FLAGS = ("-fauto-bind-uniforms", "--target-env=vulkan1.1")


def call(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


def slots(module: Path) -> set[str]:
    text = call(PEERS / "bin/spirv-dis", "--raw-id", module).stdout
    sets = dict(re.findall(r"OpDecorate (%\d+) DescriptorSet (\d+)", text))
    return {f"{sets.get(target, 0)}.{at}" for target, at in re.findall(r"OpDecorate (%\d+) Binding (\d+)", text)}


def seeded(seed: str, kind: str) -> bytes:
    rng = random.Random(seed)
    if kind == "integers":
        return struct.pack(f"<{WORDS}I", *(rng.randrange(1, 8) for _ in range(WORDS)))
    return struct.pack(f"<{WORDS}f", *(rng.uniform(-4, 4) for _ in range(WORDS)))


def run(glisten: Path, module: Path, bound: list[str], folder: Path) -> bytes | str:
    """The buffers afterwards, or why there are none."""
    flags = [f"--bind={slot}={folder / slot}" for slot in bound]
    flags += [f"--save={slot}={folder / slot}.out" for slot in bound]
    done = call(glisten, "run", module, "--backend=interpreter", "--timeout=1", "--push", folder / "push", *flags)
    return done.stderr if done.returncode else b"".join((folder / f"{slot}.out").read_bytes() for slot in bound)


def difference(ours: bytes, theirs: bytes) -> str | None:
    for at in range(0, len(ours) if ours != theirs else 0, 4):
        if ours[at : at + 4] != theirs[at : at + 4]:
            a, b = (struct.unpack_from("<f", data, at)[0] for data in (ours, theirs))
            is_float = min(abs(a), abs(b)) > 1e-30
            if not (math.isnan(a) and math.isnan(b)) and not (is_float and math.isclose(a, b, rel_tol=1e-4)):
                return f"byte {at}: {ours[at : at + 4].hex()} ({a}), glslc {theirs[at : at + 4].hex()} ({b})"
    return None


def verdict(glisten: Path, shader: Path) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours, theirs, result = folder / "ours.spv", folder / "theirs.spv", "skipped"
        if call(PEERS / "bin/glslc", *FLAGS, shader, "-o", theirs).returncode:
            return result
        if (done := call(glisten, "compile", *FLAGS, shader, "-o", ours)).returncode:
            return done.stderr
        bound = sorted(slots(theirs))
        for kind in "integers", "floats":
            for slot in *bound, "push":
                (folder / slot).write_bytes(seeded(slot, kind))
            if isinstance(want := run(glisten, theirs, bound, folder), bytes):
                got = run(glisten, ours, bound, folder)
                if problem := got if isinstance(got, str) else difference(got, want):
                    return f"on {kind}: {problem}"
                result = "same"
        return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--min", type=int, default=1, metavar="COUNT", help="exit 1 if fewer shaders agree")
    options = parser.parse_args()
    shaders = sorted(options.folder.rglob("*.comp"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(partial(verdict, options.glisten.resolve()), shaders))
    failures = [f"{s}: {v.strip()[:200]}" for s, v in zip(shaders, verdicts, strict=True) if v not in ("same", "skipped")]
    counts = Counter(verdicts)
    print(*failures, f"{counts['same']} the same, {len(failures)} different, {counts['skipped']} skipped", sep="\n")
    return int(counts["same"] < options.min)


if __name__ == "__main__":
    sys.exit(main())
