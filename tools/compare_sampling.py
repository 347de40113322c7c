#!/usr/bin/env python3
"""Compares glisten's texture sampling with lavapipe's, over seeded random images, samplers and coordinates.

A seed picks a kind of image, a format, a size, a sampler and the texels. One shader then applies every
function that the kind has to 256 random points, on lavapipe and on both of glisten's back ends. Vulkan lets
a driver keep few bits of a filter's weights and approximate the LOD of gradients, so values are compared
within a tolerance, and a few may fall on the other side of a step. It needs bench/build.
"""

import argparse
import json
import math
import random
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from peers import PEERS

POINTS, SLOTS = 256, 8
# The distance that two values may have, and the share of the points that may be further apart.
EXACT_LOD, GRADIENT_LOD = (0.004, 0.01), (0.06, 0.06)

# In the order of Vulkan's enums.
KINDS = ["1D", "2D", "3D", "Cube", "1DArray", "2DArray", "CubeArray"]
FILTERS = ["nearest", "linear"]
WRAPS = ["repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border", "mirrored_clamp_to_edge"]
BORDERS = ["transparent_black", "opaque_black", "opaque_white"]
COMPARISONS = ["never", "less", "equal", "less_or_equal", "greater", "not_equal", "greater_or_equal", "always"]
FORMATS = [
    "R8_UNORM",
    "R8G8_SNORM",
    "R8G8B8A8_UNORM",
    "R8G8B8A8_SRGB",
    "B8G8R8A8_UNORM",
    "R5G6B5_UNORM_PACK16",
    "A1R5G5B5_UNORM_PACK16",
    "B4G4R4A4_UNORM_PACK16",
    "A2B10G10R10_UNORM_PACK32",
    "R16G16_UNORM",
    "R16G16B16A16_SFLOAT",
    "R32_SFLOAT",
    "R32G32B32A32_SFLOAT",
    "B10G11R11_UFLOAT_PACK32",
    "E5B9G9R9_UFLOAT_PACK32",
    "R8G8B8A8_UINT",
    "R16G16_SINT",
    "R32_UINT",
]
DEPTH_FORMATS = ["D16_UNORM", "D32_SFLOAT"]


@dataclass
class Case:
    kind: str
    format: str
    extent: list[int]
    layers: int
    levels: int
    filters: list[int]
    wraps: list[int]
    border: int
    comparison: int
    lods: list[float]
    """The bias, the least LOD and the greatest."""

    @property
    def is_depth(self) -> bool:
        return self.format in DEPTH_FORMATS

    @property
    def prefix(self) -> str:
        return {"UINT": "u", "SINT": "i"}.get(self.format.rsplit("_", 1)[1], "")

    @property
    def texel_bytes(self) -> int:
        return sum(map(int, re.findall(r"\d+", self.format.split("_")[0]))) // 8

    def level_start(self, level: int) -> int:
        texels = sum(math.prod(max(1, length >> earlier) for length in self.extent) for earlier in range(level))
        return texels * self.layers * self.texel_bytes


def pick(rng: random.Random) -> Case:
    kind = rng.choice(KINDS)
    format_ = rng.choice(DEPTH_FORMATS if kind != "3D" and rng.random() < 0.2 else FORMATS)
    axes, faces = (2, 6) if "Cube" in kind else (int(kind[0]), 1)
    extent = [rng.choice([1, 2, 3, 5, 8, 13, 16]) if axis < axes else 1 for axis in range(3)]
    extent[1] = extent[0] if faces == 6 else extent[1]
    least = rng.choice([0, 0, 0, 0.7])
    return Case(
        kind,
        format_,
        extent,
        layers=faces * (rng.randint(1, 3) if "Array" in kind else 1),
        levels=rng.randint(1, max(extent).bit_length()),
        filters=[0 if "INT" in format_ else rng.randrange(2) for _ in range(3)],
        wraps=[rng.randrange(len(WRAPS)) for _ in range(3)],
        border=rng.randrange(len(BORDERS)),
        comparison=rng.choice([1, 1, 3, 4, 4, 6, 0, 2, 5, 7]),
        lods=[rng.choice([0, 0, -0.6, 1.2]), least, rng.choice([16, 16, least + 1.1])],
    )


def texels(case: Case, rng: np.random.Generator) -> bytes:
    size = case.level_start(case.levels)
    if "SFLOAT" in case.format:
        width = 2 if "16" in case.format else 4
        return rng.random(size // width).astype(f"f{width}").tobytes()
    if "UFLOAT" in case.format:
        # Without the top bit of each exponent, every value is finite and below 2.
        mask = 0x7FFFFFFF if case.format.startswith("E5") else 0x7FDFFBFF
        return (rng.integers(0, 1 << 32, size // 4) & mask).astype("u4").tobytes()
    return rng.bytes(size)


def expressions(case: Case) -> list[str]:
    """Each uses the point `p`, the direction `d`, the gradients `dx` and `dy`, and `lod`, `layer` and `ref`."""
    is_cube, is_array = "Cube" in case.kind, "Array" in case.kind
    axes = 3 if is_cube else int(case.kind[0])
    swizzle = "xyz"[:axes]

    def vector(*parts: str, length: int) -> str:
        return f"{'float' if length == 1 else f'vec{length}'}({', '.join(parts)})"

    parts, length = [f"{'d' if is_cube else 'p'}.{swizzle}", *["layer"] * is_array], axes + is_array
    plain, gradients, offset = vector(*parts, length=length), f"dx.{swizzle}, dy.{swizzle}", f"ivec3(-3, 2, 1).{swizzle}"
    found = []
    if case.is_depth:
        padding = ["0"] * (length == 1)
        at = f"{plain}, ref" if length == 4 else vector(*parts, *padding, "ref", length=max(length + 1, 3))
        found += [f"textureLod(t, {at}, lod)"]
        found += [f"textureLodOffset(t, {at}, lod, {offset})"] * (not is_cube)
        found += ["textureProjLod(t, vec4(p.xy, ref, 1) * 1.7, lod)"] * (not is_cube and not is_array)
        return found + [f"textureGather(t, {plain}, ref)"] * (axes == 2 or is_cube)
    found += [f"textureLod(t, {plain}, lod)", f"textureGrad(t, {plain}, {gradients})"]
    if not is_cube:
        size = "textureSize(t, level)"
        whole = f"{'int' if length == 1 else f'ivec{length}'}(fract(p.{'xyz'[:length]}) * {size})"
        found += [f"textureLodOffset(t, {plain}, lod, {offset})", f"texelFetch(t, {whole}, level)"]
        found += [f"textureProjLod(t, {vector(*parts, '1', length=axes + 1)} * 1.7, lod)"] * (not is_array)
    # Vulkan lets a driver choose the integer that stands for the missing texel at a cube's corner.
    if axes == 2 or (is_cube and not case.prefix):
        found += [f"textureGather(t, {plain}, {case.levels % 4})"]
    if axes == 2:
        found += [f"textureGatherOffset(t, {plain}, ivec2(d.xy * 7))"]
        found += [f"textureGatherOffsets(t, {plain}, ivec2[](ivec2(0), ivec2(-2, 1), ivec2(3), ivec2(1, -4)))"]
    return found


def shader(case: Case) -> str:
    stores = "".join(f"results[at + {slot}] = vec4({text});\n" for slot, text in enumerate(expressions(case)))
    return f"""#version 460
#extension GL_EXT_texture_shadow_lod : enable
layout(local_size_x = 64) in;
layout(binding = 0) uniform {case.prefix}sampler{case.kind}{"Shadow" * case.is_depth} t;
layout(binding = 1) buffer In {{ vec4 given[]; }};
layout(binding = 2) buffer Out {{ vec4 results[]; }};
void main() {{
uint at = gl_GlobalInvocationID.x * {SLOTS};
vec3 p = given[at].xyz * 4 - 1.5, d = given[at + 1].xyz * 2 - 1;
float lod = given[at].w * 6 - 1, layer = given[at + 1].w * 5 - 1, ref = given[at + 2].w;
vec3 dx = (given[at + 2].xyz - 0.5) * given[at + 3].w, dy = (given[at + 3].xyz - 0.5) * given[at + 3].w;
int level = int(ref * textureQueryLevels(t));
{stores}}}
"""


def vkrun_texture(case: Case, header: str) -> str:
    found = re.search(rf"VK_FORMAT_{case.format} = (\d+)", header)
    assert found
    texture = {
        "view_type": KINDS.index(case.kind),
        "format": int(found[1]),
        "extent": case.extent,
        "layers": case.layers,
        "level_starts": [case.level_start(level) for level in range(case.levels)],
        "filters": case.filters,
        "address_modes": case.wraps,
        "border_color": 2 * case.border + bool(case.prefix),
        "compare_op": case.comparison if case.is_depth else None,
        "lods": case.lods,
    }
    return json.dumps(texture)


def glisten_flags(case: Case) -> list[str]:
    axes = 2 if "Cube" in case.kind else int(case.kind[0])
    size = "x".join(map(str, case.extent[:axes]))
    words = [
        *(f"{key}={FILTERS[at]}" for key, at in zip(("mag", "min", "mip"), case.filters, strict=True)),
        *(f"{key}={WRAPS[at]}" for key, at in zip("uvw", case.wraps, strict=True)),
        *(f"{key}={value}" for key, value in zip(("bias", "min_lod", "max_lod"), case.lods, strict=True)),
        f"border={'int' if case.prefix else 'float'}_{BORDERS[case.border]}",
        f"compare={COMPARISONS[case.comparison]}",
    ]
    return [f"--image=t={size},{case.format},layers={case.layers},levels={case.levels}", f"--sampler=t={','.join(words)}"]


def faults(seed: int, glisten: Path, temp: Path, header: str) -> tuple[int, list[str]]:
    """The number of functions compared, and what is wrong."""
    case, rng = pick(random.Random(seed)), np.random.default_rng(seed)
    (temp / "a.comp").write_text(shader(case))
    (temp / "texels").write_bytes(texels(case, rng))
    (temp / "in").write_bytes(rng.random((POINTS, SLOTS, 4), np.float32).tobytes())
    subprocess.run([glisten, "compile", "--target-env=vulkan1.3", "a.comp", "-o", "a.spv"], cwd=temp, check=True)
    driver = next((PEERS / "share/vulkan/icd.d").glob("lvp_icd*.json"))
    # Without these, lavapipe filters bytes with 8-bit weights, and guesses at the length of a gradient.
    exact = "no_aos_sampling,no_rho_approx,no_quad_lod,nopt"
    env = {"VK_DRIVER_FILES": str(driver), "LD_LIBRARY_PATH": str(PEERS / "lib"), "GALLIVM_PERF": exact}
    texture = ["--bind=0.0=texels", f"--sample=0.0={vkrun_texture(case, header)}"]
    buffers = ["--bind=0.1=in", "--bind=0.2=in", "--save=0.2=want"]
    vkrun = glisten.with_name("vkrun")
    subprocess.run([vkrun, "a.spv", f"--groups={POINTS // 64}", *texture, *buffers], cwd=temp, env=env, check=True)
    flags = [f"--groups={POINTS // 64}", "--bind=t=texels", "--bind=In=in", "--bind=Out=in", *glisten_flags(case)]
    for backend in "auto", "interpreter":
        command = [str(glisten), "run", "a.spv", f"--backend={backend}", f"--save=Out={backend}", *flags]
        subprocess.run(command, cwd=temp, check=True)
    want, got, plain = (np.fromfile(temp / name, "f4").reshape(POINTS, SLOTS, 4) for name in ("want", "auto", "interpreter"))
    found = ["the JIT and the interpreter differ"] * (not np.array_equal(got, plain))
    for slot, text in enumerate(expressions(case)):
        tolerance, outliers = GRADIENT_LOD if "Grad" in text else EXACT_LOD
        wrong = np.flatnonzero(~np.isclose(got[:, slot], want[:, slot], rtol=1e-5, atol=tolerance).all(axis=1))
        if len(wrong) > outliers * POINTS:
            found.append(f"{text}: {len(wrong)} differ, as {got[wrong[0], slot]} from {want[wrong[0], slot]}")
    return len(expressions(case)), [f"seed {seed}: {fault}\n    {case}" for fault in found]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--seeds", nargs=2, type=int, default=[0, 100], metavar=("FIRST", "END"))
    options = parser.parse_args()
    header, compared, failed = (PEERS / "include/vulkan/vulkan_core.h").read_text(), 0, 0
    with tempfile.TemporaryDirectory() as temp:
        for seed in range(*options.seeds):
            count, found = faults(seed, options.glisten.resolve(), Path(temp), header)
            sys.stdout.writelines(f"{fault}\n" for fault in found)
            compared, failed = compared + count, failed + len(found)
    print(f"{compared} functions on {len(range(*options.seeds))} images, {failed} faults")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
