#!/usr/bin/env python3
"""Checks that ggml's mul_mat_vec (q4_0), soft_max and rms_norm, compiled by glisten, give lavapipe's results.

Each shader is set up as ggml sets it up, and then checked like a benchmark kernel (see check_kernels.py).
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import check_kernels

ROWS, COLUMNS = 48, 1056
FLOATS = "FLOAT_TYPE=float FLOAT_TYPEV2=vec2 B_TYPE=float D_TYPE=float"
Q4_0 = f"{FLOATS} DATA_A_Q4_0=1 B_TYPEV2=vec2 B_TYPEV4=vec4"


def random(dtype: str, count: int, seed: int) -> dict[str, Any]:
    return {"gen": "random", "type": dtype, "count": count, "range": [-2, 2], "seed": seed}


def kernel(groups: int, push: list[float], spec: dict[str, Any], inputs: list[Any], slot: int) -> dict[str, Any]:
    """The result goes to binding `slot`, and `inputs` to the others in order."""
    buffers = [*inputs[:slot], {"gen": "zeros", "bytes": 4 * ROWS * COLUMNS}, *inputs[slot:]]
    return {
        "groups": [groups],
        "push": push,
        "spec": spec,
        "buffers": {f"0.{binding}": recipe for binding, recipe in enumerate(buffers)},
        "outputs": {f"0.{slot}": {"type": "float32", "rtol": 1e-4, "atol": 1e-3 if len(inputs) == 4 else 1e-8}},
    }


def variants() -> list[tuple[str, str, dict[str, Any]]]:
    """Each file with its macros and its kernel."""
    matrix, row = random("float32", ROWS * COLUMNS, 1), random("float32", COLUMNS, 2)
    # A block of q4_0 is a scale and 32 nibbles, which is as large as nine halves.
    blocks = random("float16", ROWS * COLUMNS // 32 * 9, 3)
    sizes = [COLUMNS, COLUMNS, COLUMNS, ROWS, ROWS * COLUMNS, COLUMNS, ROWS, 1, 0, 1, 1, 1, 1]
    product = kernel(ROWS // 2, [*sizes], {"0": 32, "1": 2, "2": 1}, [blocks, row, row, row], 2)
    masked = [COLUMNS, ROWS, COLUMNS, ROWS, 1, 1, 1, COLUMNS, ROWS * COLUMNS, ROWS * COLUMNS]
    soft_max = kernel(ROWS, [*masked, 0.5, 0.0, 1.0, 1.0, 1, ROWS, 0], {"0": 128}, [matrix, matrix, row], 3)
    tensor = [COLUMNS, ROWS, 1, 1, 1, COLUMNS, ROWS * COLUMNS, ROWS * COLUMNS]
    weights = [COLUMNS, 1, 1, 1, 1, COLUMNS, COLUMNS, COLUMNS]
    shapes = [ROWS * COLUMNS, *tensor, *weights, *tensor, 0, 1e-6, 0.0, 0]
    return [
        ("mul_mat_vec", Q4_0, product),
        ("mul_mat_vec", f"{Q4_0} USE_SUBGROUP_ADD=1", product),
        ("soft_max", f"{FLOATS} A_TYPE=float", soft_max),
        ("rms_norm", f"{FLOATS} A_TYPE=float", kernel(ROWS, shapes, {"1": False}, [matrix, row], 2)),
        ("rms_norm", f"{FLOATS} A_TYPE=float", kernel(ROWS, shapes, {"1": True}, [matrix, row], 2)),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ggml", type=Path, help="a checkout of ggml")
    parser.add_argument("--glisten", required=True, type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp:
        folder = Path(shutil.copytree(options.ggml / "src/ggml-vulkan/vulkan-shaders", f"{temp}/shaders"))
        kernels = {}
        for index, (stem, macros, description) in enumerate(variants()):
            version, rest = (folder / f"{stem}.comp").read_text().split("\n", 1)
            defines = "".join(f"#define {macro.replace('=', ' ')}\n" for macro in macros.split())
            (folder / f"{stem}-{index}.comp").write_text(f"{version}\n{defines}{rest}")
            kernels[f"{stem}-{index}"] = description
        (folder / "kernels.json").write_text(json.dumps(kernels))
        return check_kernels.check(folder, options.glisten.resolve(), sanitize=True)


if __name__ == "__main__":
    sys.exit(main())
