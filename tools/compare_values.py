#!/usr/bin/env python3
"""Runs glisten's and glslc's SPIR-V for each compute shader in a folder, and compares what they compute.

Both modules run on the interpreter, on seeded small integers and on seeded floats. A shader counts as
skipped if glslc refuses it, or if glslc's module is unsupported or does not end on either input. Words
that differ must be close as floats, since the two modules need not fuse the same multiply-adds.
"""

import argparse
import json
import math
import os
import random
import re
import struct
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from peers import PEERS, call

WORDS = 8192
# How many lengths an image of each kind has, before its layers. Each is six, as a cube's faces are.
RANKS = {"1D": 1, "Buffer": 1, "2D": 2, "Rect": 2, "3D": 3, "Cube": 3}
TEXELS = {"float": "f4", "int": "i4", "uint": "u4", "int64_t": "i8", "uint64_t": "u8"}
FLAGS = ("-fauto-bind-uniforms", "--target-env=vulkan1.1")


def slots(module: Path) -> list[str]:
    """Each slot but those of samplers, once for every element of its array."""
    text = call(PEERS / "bin/spirv-dis", "--raw-id", module).stdout
    sets = dict(re.findall(r"OpDecorate (%\d+) DescriptorSet (\d+)", text))
    defined = {result: words.split() for result, words in re.findall(r"(%\d+) = (.*)", text)}
    counts: Counter[str] = Counter()
    for target, at in re.findall(r"OpDecorate (%\d+) Binding (\d+)", text):
        pointee = defined.get(defined[defined[target][1]][-1], [""])
        length = defined[pointee[-1]][-1] if pointee[0] == "OpTypeArray" else ""
        if "OpTypeSampler" in (pointee[0], defined.get(pointee[1], [""])[0] if pointee[1:] else ""):
            continue
        slot = f"{sets.get(target, 0)}.{at}"
        counts[slot] = max(counts[slot], int(length) if length.isdigit() else 1)
    return sorted(counts.elements())


def seeded(seed: str, kind: str) -> bytes:
    rng = random.Random(seed)
    if kind == "integers":
        return struct.pack(f"<{WORDS}I", *(rng.randrange(1, 8) for _ in range(WORDS)))
    return struct.pack(f"<{WORDS}f", *(rng.uniform(-4, 4) for _ in range(WORDS)))


def channels(image_format: str) -> int:
    """Of a format as SPIR-V spells it, such as `Rg16f` or `R11fG11fB10f`."""
    if image_format == "Unknown":
        return 4
    return sum(letter in "rgba" for letter in image_format.lower().removesuffix("snorm"))


def write_images(glisten: Path, module: Path, folder: Path, kind: str) -> None:
    """Writes a seeded .npy file for each slot that holds an image."""
    for resource in json.loads(call(glisten, "reflect", module).stdout or "{}").get("resources", []):
        if image := resource.get("image"):
            slot, texel = f"{resource['set']}.{resource['binding']}", TEXELS.get(image["texel"], "f4")
            rank = min(RANKS[image["dimension"]] + image["arrayed"], 3)
            words = np.frombuffer(seeded(slot, kind), "<f4" if kind == "floats" and texel == "f4" else "<u4")
            if "a2ui" in str(image.get("format")).lower():
                words = words % 4  # Its alpha has two bits.
            np.save(folder / f"{slot}.npy", np.resize(words, [6] * rank + [channels(image["format"])]).astype(texel))


def run(glisten: Path, module: Path, bound: list[str], folder: Path, seconds: int) -> bytes | str:
    """The buffers and images afterwards, or why there are none."""
    images = {path.stem: path for path in folder.glob("*.npy")}
    flags = [f"--bind={slot}={images.get(slot, folder / slot)}" for slot in bound]
    flags += [f"--save={slot}={folder / slot}.out" for slot in sorted(set(bound))]
    flags += ["--backend=interpreter", f"--timeout={seconds}", f"--push={folder / 'push'}"]
    done = call(glisten, "run", module, *flags)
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
        bound = slots(theirs)
        for kind in "integers", "floats":
            for slot in *set(bound), "push":
                (folder / slot).write_bytes(seeded(slot, kind))
            write_images(glisten, theirs, folder, kind)
            if isinstance(want := run(glisten, theirs, bound, folder, 1), bytes):
                got = run(glisten, ours, bound, folder, 30)
                if problem := got if isinstance(got, str) else difference(got, want):
                    return f"on {kind}: {problem}"
                result = "same"
        return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--min", type=int, default=1, metavar="COUNT", help="the fewest shaders that must agree")
    options = parser.parse_args()
    shaders = sorted(options.folder.rglob("*.comp"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(partial(verdict, options.glisten.resolve()), shaders))
    failures = [f"{s}: {v.strip()[:200]}" for s, v in zip(shaders, verdicts, strict=True) if v not in ("same", "skipped")]
    counts = Counter(verdicts)
    print(*failures, f"{counts['same']} the same, {len(failures)} different, {counts['skipped']} skipped", sep="\n")
    return int(bool(failures) or counts["same"] < options.min)


if __name__ == "__main__":
    sys.exit(main())
