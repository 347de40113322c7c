#!/usr/bin/env python3
"""Compares what `glisten render` draws for the shaders in tools/webgl with what WebGL draws in Chromium.

The page there is a small host of its own: it keeps two textures for each pass, as Shadertoy does, and leaves
the rest to the browser. A few pixels may differ, where an edge or a filter's weight is rounded the other way.
"""

import argparse
import base64
import html
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

SHADERS = Path(__file__).resolve().parent / "webgl"
WIDTH, HEIGHT, TIME = 64, 48, 1.0
# In steps of 8 bits, and as a share of the pixels.
TOLERANCE, OUTLIERS = 3, 0.01
PICTURES = {"flat.png": "32x32", "cube.png": "32x192"}

OLD_VERTEX = """attribute vec2 position; varying vec2 v_texcoord;
void main() { v_texcoord = 0.5 + 0.5 * position; gl_Position = vec4(position, 0, 1); }"""
NEW_VERTEX = "#version 300 es\nin vec2 position; void main() { gl_Position = vec4(position, 0, 1); }"
INPUTS = """#version 300 es
precision highp float;
uniform vec3 iResolution, iChannelResolution[4];
uniform float iTime, iTimeDelta;
uniform int iFrame, face;
out vec4 result;
"""
BUFFER_MAIN = "void main() { mainImage(result, gl_FragCoord.xy); }"
MAINS = {
    "picture": "void main() { mainImage(result, gl_FragCoord.xy); result.a = 1.0; }",
    # Each face's axis, and those of its columns and rows, from the table of cube maps in OpenGL's specification.
    "Cube": """void main() {
        vec3 x = vec3(1, 0, 0), y = vec3(0, 1, 0), z = vec3(0, 0, 1);
        mat3 axes[6] = mat3[](mat3(x, -z, -y), mat3(-x, z, -y), mat3(y, x, z), mat3(-y, x, -z), mat3(z, x, -y),
            mat3(-z, -x, -y));
        vec3 ray = axes[face] * vec3(1, gl_FragCoord.xy / 512.0 - 1.0);
        mainCubemap(result, gl_FragCoord.xy, vec3(0), normalize(ray));
    }""",
}


@dataclass
class Pass:
    name: str
    file: str
    # For each sampler, a pass or a picture.
    reads: dict[str, str] = field(default_factory=dict)


@dataclass
class Scene:
    # What glisten is told, beside the picture's shader.
    flags: str
    passes: list[Pass]
    frames: int = 1
    vertex: str | None = None


SCENES = [
    Scene("--bind texture=flat.png", [Pass("picture", "old.frag", {"texture": "flat.png"})]),
    Scene("", [Pass("picture", "trails.frag", {"backbuffer": "picture"})], frames=6),
    Scene("--vertices 6 --background 0,0,0,0", [Pass("picture", "clipped.frag")], vertex="clipped.vert"),
    Scene(
        "--common common.glsl --buffer B=waves_b.glsl --buffer A=waves_a.glsl",
        [
            Pass("A", "waves_a.glsl", {"iChannel0": "A", "iChannel1": "B"}),
            Pass("B", "waves_b.glsl", {"iChannel0": "A", "iChannel1": "B"}),
            Pass("picture", "waves.glsl", {"iChannel0": "A", "iChannel1": "B"}),
        ],
        frames=15,
    ),
    Scene(
        "--cube sky_cube.glsl --bind iChannel1=cube.png",
        [
            Pass("Cube", "sky_cube.glsl", {"iChannel0": "Cube"}),
            Pass("picture", "sky.glsl", {"iChannel0": "Cube", "iChannel1": "cube.png"}),
        ],
        frames=2,
    ),
]


def fragment_source(each: Pass) -> str:
    text = (SHADERS / each.file).read_text()
    if not each.file.endswith(".glsl"):
        return text
    samplers = "".join(
        f"uniform {'samplerCube' if 'cube' in source.lower() else 'sampler2D'} {name};\n"
        for name, source in each.reads.items()
    )
    return INPUTS + samplers + (SHADERS / "common.glsl").read_text() + text + MAINS.get(each.name, BUFFER_MAIN)


def for_page(scene: Scene, folder: Path) -> dict[str, object]:
    passes = [{"name": each.name, "fragment": fragment_source(each), "reads": each.reads} for each in scene.passes]
    is_new = fragment_source(scene.passes[-1]).startswith("#version 300 es")
    usual_vertex = NEW_VERTEX if is_new else OLD_VERTEX
    return {
        "context": "webgl2" if is_new else "webgl",
        "vertex": (SHADERS / scene.vertex).read_text() if scene.vertex else usual_vertex,
        "vertices": 6 if scene.vertex else 3,
        "passes": passes,
        "pictures": {
            name: "data:image/png;base64," + base64.b64encode((folder / name).read_bytes()).decode()
            for name in PICTURES
            if name in scene.flags
        },
        "size": [WIDTH, HEIGHT],
        "frames": scene.frames,
        "time": TIME,
    }


def draw_in_browser(chromium: str, folder: Path) -> list[list[int] | str]:
    """For each scene, its bytes from the bottom row up, or an error."""
    scenes = json.dumps([for_page(scene, folder) for scene in SCENES])
    page = folder / "scenes.html"
    page.write_text((SHADERS / "page.html").read_text().replace("@SCENES.", f"{scenes}."))
    flags = [
        "--headless",
        "--no-sandbox",
        "--use-angle=swiftshader",
        "--enable-unsafe-swiftshader",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={folder / 'profile'}",
        "--virtual-time-budget=60000",
        "--dump-dom",
    ]
    done = subprocess.run([chromium, *flags, page.as_uri()], capture_output=True, text=True, check=True, timeout=300)
    body = re.search(r"<body>(\[.*\])", done.stdout, re.DOTALL)
    if body is None:
        sys.exit(f"the page drew nothing:\n{done.stderr}")
    results: list[list[int] | str] = json.loads(html.unescape(body[1]))
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--glisten", default="target/release/glisten")
    parser.add_argument("--chromium", default="chromium")
    args = parser.parse_args()
    glisten = Path(args.glisten).resolve()
    failures = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for shader in SHADERS.iterdir():
            (folder / shader.name).symlink_to(shader)

        def render(words: str) -> None:
            subprocess.run([glisten, "render", *words.split()], cwd=folder, check=True)

        for picture, size in PICTURES.items():
            render(f"pattern.frag --size {size} -o {picture}")
        for scene, theirs in zip(SCENES, draw_in_browser(args.chromium, folder), strict=True):
            file = scene.passes[-1].file
            if isinstance(theirs, str):
                sys.exit(f"{file}: {theirs}")
            vertex = f"--vertex {scene.vertex}" if scene.vertex else ""
            timing = f"--time {TIME} --skip {scene.frames - 1}"
            render(f"{file} {vertex} {scene.flags} {timing} --size {WIDTH}x{HEIGHT} -o ours.npy")
            ours = 255 * np.load(folder / "ours.npy").clip(0, 1)
            expected = np.array(theirs).reshape(HEIGHT, WIDTH, 4)[::-1]
            distance = np.abs(ours - expected).max(axis=2)
            outliers = float((~(distance <= TOLERANCE)).mean())
            print(f"{file}: {outliers:.1%} of the pixels differ; the greatest distance is {distance.max():.1f}")
            failures += outliers > OUTLIERS
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
