#!/usr/bin/env python3
"""Drives `glisten lsp` from headless Neovim, whose `init.lua` is the set-up in docs/editors.md."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

TOOLS = Path(__file__).resolve().parent

PROJECT = {
    "include/light.glsl": "struct Light {\n    vec3 color;\n    REAL range;\n};\n",
    "shade.frag": """\
#version 450
#include <light.glsl>
layout(binding = 0) uniform Scene { Light sun; };
layout(location = 0) out vec4 color;
#ifdef NIGHT
const float dim = 0.1;
#endif
void main() { color = vec4(sun.color, sun.range); }
""",
    "cull.comp": """\
#version 450
#include <light.glsl>
layout(binding = 0) buffer Lights { Light lights[]; };
void main() { lights[0].range = 0.0; }
""",
    "shaders.list": "-Iinclude -DREAL=float shade.frag -o shade.spv\n-Iinclude -DREAL=float cull.comp -o cull.spv\n",
    "blur.hlsl": """\
RWTexture2D<float4> image;
[numthreads(SIZE, SIZE, 1)]
void blur(uint3 id : SV_DispatchThreadID) { image[id.xy] = imaeg[id.xy + 1]; }
""",
    "shapes.slang": "module shapes;\npublic interface IShape { float area(); }\n",
    "disc.slang": """\
import shapes;
struct Disc : IShape { float radius; float area() { return PI * radius * radius; } }
""",
}
COMMANDS = ["dxc -spirv -T cs_6_0 -E blur -DSIZE=8 ../blur.hlsl", "slangc ../disc.slang -DPI=3.14 -target spirv"]


def documented_setup() -> str:
    page = (TOOLS.parent / "docs/editors.md").read_text()
    return page.split("```lua\n")[1].split("```")[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--nvim", default="nvim")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="é ") as scratch:
        home = Path(scratch).resolve()
        project = home / "project"
        database = [{"directory": str(project / "build"), "command": command} for command in COMMANDS]
        files = {**PROJECT, "build/compile_commands.json": json.dumps(database), ".git/HEAD": ""}
        for name, text in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        (home / "init.lua").write_text(documented_setup())
        (home / "glisten").symlink_to(args.glisten.resolve())
        folders = {f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
        environment = {**os.environ, **folders, "PATH": f"{home}{os.pathsep}{os.environ['PATH']}"}
        command = [args.nvim, "--headless", "-n", "-u", str(home / "init.lua"), "-l", str(TOOLS / "check_neovim.lua")]
        return subprocess.run(command, cwd=project, env=environment, timeout=120, check=False).returncode


if __name__ == "__main__":
    raise SystemExit(main())
