#!/usr/bin/env python3
"""Draws each pipeline of crates/emit/tests/drawn in Mesa's OpenGL, from its source and from its translations.

The sources are GLSL that both Vulkan and OpenGL take. HLSL comes back through DXC's SPIR-V.
"""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import outside_compilers as outside
from peers import call

PIPELINES = Path(__file__).resolve().parent.parent / "crates/emit/tests/drawn"
KEYWORDS = {
    "vert": "vertex_shader",
    "tesc": "tess_control_shader",
    "tese": "tess_evaluation_shader",
    "geom": "geometry_shader",
    "frag": "fragment_shader",
}
CORNERS = np.array([-0.9, -0.8, 0.9, -0.6, -0.2, 0.9], "f4")
SIZE = (64, 64)
moderngl: Any = importlib.import_module("moderngl")


def draw(context: Any, texts: dict[str, str]) -> list[int]:
    program = context.program(**{KEYWORDS[stage]: text for stage, text in texts.items()})
    (attribute,) = (name for name in program if isinstance(program[name], moderngl.Attribute))
    target = context.simple_framebuffer(SIZE)
    target.use()
    target.clear()
    context.patch_vertices = 3
    vertices = context.vertex_array(program, [(context.buffer(CORNERS), "2f", attribute)])
    vertices.render(moderngl.PATCHES if "tesc" in texts else moderngl.TRIANGLES)
    return list(target.read(components=4))


def translate(glisten: str, stages: dict[str, bytes], ending: str, *flags: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        inputs = [Path(folder, f"{stage}.{stage}{ending}") for stage in stages]
        for path, contents in zip(inputs, stages.values(), strict=True):
            path.write_bytes(contents)
        done = call(glisten, "compile", "-w", "--pipeline", *flags, *inputs, "-o", f"{folder}/out")
        if done.returncode:
            sys.exit(done.stderr)
        return {stage: next(Path(folder, "out").glob(f"{stage}.*")).read_text() for stage in stages}


def through_hlsl(glisten: str, sources: dict[str, bytes], *flags: str) -> dict[str, str]:
    modules = {}
    for stage, text in translate(glisten, sources, "", "--emit", "hlsl", *flags).items():
        verdict = outside.dxc(text, "-spirv")
        if verdict.error:
            sys.exit(verdict.error)
        modules[stage] = verdict.module.read_bytes()
    return translate(glisten, modules, ".spv", "--profile", "glsl_450")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--glisten", default="target/release/glisten")
    glisten = parser.parse_args().glisten
    outside.opengl()
    context = moderngl.get_context()
    verdicts = []
    for folder in sorted(PIPELINES.iterdir()):
        sources = {path.suffix[1:]: path.read_bytes() for path in folder.iterdir()}
        wanted = draw(context, {stage: text.decode() for stage, text in sources.items()})
        translations = {
            "GLSL": translate(glisten, sources, "", "--profile", "glsl_330"),
            "GLSL with -O": translate(glisten, sources, "", "--profile", "glsl_450", "-O"),
            "HLSL": through_hlsl(glisten, sources),
            "HLSL with -O": through_hlsl(glisten, sources, "-O"),
        }
        for name, texts in translations.items():
            distance = max(abs(a - b) for a, b in zip(wanted, draw(context, texts), strict=True))
            verdicts.append(any(wanted) and distance <= 1)
            print(f"{folder.name} as {name}: {'the same' if verdicts[-1] else f'DIFFERS by {distance}'}")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
