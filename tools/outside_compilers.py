"""Runs the outside compilers that judge glisten's source output. `.ci/install-compilers` installs them.

Verdicts and modules are cached by the text that was compiled, so that a rerun costs only what changed.
"""

import ctypes
import hashlib
import importlib
import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from peers import DXC, PEERS, call

COMPILERS = PEERS.with_name(PEERS.name + "-compilers")
LAVAPIPE = {"VK_DRIVER_FILES": str(PEERS / "share/vulkan/icd.d/lvp_icd.x86_64.json"), "LD_LIBRARY_PATH": str(PEERS / "lib")}
CACHE = COMPILERS / "cache"
METAL_HEADER = Path(__file__).resolve().parent / "metal/metal_stdlib"
STAGES = {"vert": "vertex", "frag": "fragment", "comp": "compute"}
CLANG = ["clang++", "-std=c++20", "-fdeclspec", "-w"]

# From the tables of attributes in the Metal Shading Language Specification. clang ignores them all.
METAL_ATTRIBUTES = """attribute id buffer texture sampler stage_in function_constant user color index position invariant
    point_size clip_distance render_target_array_index viewport_array_index vertex_id instance_id base_vertex
    base_instance front_facing point_coord sample_id sample_mask primitive_id barycentric_coord depth stencil flat
    center_no_perspective centroid_perspective centroid_no_perspective sample_perspective sample_no_perspective
    early_fragment_tests thread_position_in_grid thread_position_in_threadgroup thread_index_in_threadgroup
    threadgroup_position_in_grid threadgroups_per_grid threads_per_simdgroup thread_index_in_simdgroup
    simdgroup_index_in_threadgroup simdgroups_per_threadgroup object mesh payload primitive_culled"""


@dataclass(frozen=True)
class Verdict:
    """`error` is empty if `compiler` accepted the text. `module` is its SPIR-V, where it makes any."""

    compiler: str
    error: str
    module: Path


def cached(compiler: str, command: list[str], suffix: str, text: str) -> Verdict:
    """Runs a command, in which {in} and {out} stand for the source and the module."""
    key = hashlib.sha256("\0".join([*command, suffix, text]).encode()).hexdigest()
    verdict, module = CACHE / f"{key}.txt", CACHE / f"{key}.spv"
    if not verdict.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            source, out, log = (Path(folder, name) for name in (f"shader.{suffix}", "out.spv", "log"))
            source.write_text(text)
            done = call(*(word.replace("{in}", str(source)).replace("{out}", str(out)) for word in command))
            message = (done.stdout + done.stderr).replace(f"{folder}/", "").strip() or f"exit {done.returncode}"
            log.write_text(message if done.returncode else "")
            if out.exists():
                out.replace(module)
            log.replace(verdict)
    return Verdict(compiler, verdict.read_text(), module)


def glsl(text: str, stage: str, is_vulkan: bool = True) -> Verdict:
    flags = ["-V", "--target-env", "vulkan1.2", "-o", "{out}"] if is_vulkan else []
    return cached("glslang", [str(PEERS / "bin/glslang"), "--quiet", *flags, "{in}"], stage, text)


@cache
def opengl() -> ctypes.CDLL:
    """The functions of Mesa's software OpenGL, with a context that belongs to the calling thread."""
    os.environ |= {"LIBGL_ALWAYS_SOFTWARE": "1", "MESA_SHADER_CACHE_DISABLE": "1", "MESA_GLSL_VERSION_OVERRIDE": "460"}
    moderngl: Any = importlib.import_module("moderngl")
    moderngl.create_context(standalone=True, backend="egl", require=450).gc_mode = None
    return ctypes.CDLL("libGL.so.1")


def mesa(text: str, stage: str) -> Verdict:
    """glslang stands in where the text asks for an extension that Mesa lacks."""
    compile_status, gl = 0x8B81, opengl()
    shader = gl.glCreateShader({"vert": 0x8B31, "frag": 0x8B30, "comp": 0x91B9}[stage])
    gl.glShaderSource(shader, 1, ctypes.byref(ctypes.c_char_p(text.encode())), None)
    gl.glCompileShader(shader)
    status, log = ctypes.c_int(), ctypes.create_string_buffer(4096)
    gl.glGetShaderiv(shader, compile_status, ctypes.byref(status))
    gl.glGetShaderInfoLog(shader, len(log), None, log)
    gl.glDeleteShader(shader)
    error = "" if status.value else log.value.decode()
    if re.search(r"error: extension `\w+' unsupported", error):
        return glsl(text, stage, is_vulkan=False)
    return Verdict("Mesa", error, Path())


def dxc_flags(text: str, *flags: str) -> list[str]:
    """What the first line asks for, and then `flags`. DXC's oldest shader model is 6.0."""
    request = re.findall(r"// Compile as .*", text)[0]
    asked = re.findall(r"\b(?:[a-z]s|lib)_\d_\d\b|-enable-16bit-types|-spirv", re.sub(r"_5_\d", "_6_0", request))
    if "-spirv" in asked and "-spirv" not in flags:
        asked += ["-fspv-target-env=vulkan1.2", "-fvk-use-dx-layout"]
    return ["-T", *asked, "-E", "main", *flags]


def dxc(text: str, *flags: str) -> Verdict:
    return cached("DXC", [str(DXC), *dxc_flags(text, *flags), "{in}", "-Fo", "{out}"], "hlsl", text)


def dxil(text: str, _stage: str) -> Verdict:
    return dxc(text)


def hlsl(text: str, stage: str) -> Verdict:
    """To SPIR-V, with Direct3D's packing. Slang stands in where DXC's own SPIR-V is at fault."""
    verdict = dxc(text, "-spirv", "-fspv-target-env=vulkan1.2", "-fvk-use-dx-layout")
    # DXC declares this extension for any wave arithmetic, and lavapipe lacks it.
    asks_too_much = not verdict.error and b"SPV_NV_shader_subgroup_partitioned" in verdict.module.read_bytes()
    if not asks_too_much and "generated SPIR-V is invalid" not in verdict.error:
        return verdict
    shifts = [word for kind in "btsu" for word in (f"-fvk-{kind}-shift", "0", "all")]
    flags = ["-entry", "main", "-stage", STAGES[stage], "-target", "spirv", "-O0", "-fvk-use-dx-layout", *shifts]
    by_slang = cached("slangc", [str(DXC.with_name("slangc")), "{in}", *flags, "-o", "{out}"], "hlsl", text)
    return for_direct3d if (for_direct3d := dxc(text)).error else by_slang


def tint(script: Path, texts: list[str]) -> list[Verdict]:
    """`script` is tint.mjs. Dawn takes long to start, so one process judges all."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{index}.wgsl") for index in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text)
        done = subprocess.run(["node", script, "check", *files], env=os.environ | LAVAPIPE, capture_output=True, text=True, check=True)
    return [Verdict("Tint", json.loads(line).get("error", ""), Path()) for line in done.stdout.splitlines()]


def wgsl(text: str, _stage: str) -> Verdict:
    return cached("naga", [str(COMPILERS / "bin/naga"), "--keep-coordinate-space", "{in}", "{out}"], "wgsl", text)


@cache
def metal_header() -> Path:
    """Precompiled, under a name that changes with its text."""
    text = METAL_HEADER.read_text().replace("#pragma once", "")
    source = CACHE / f"{hashlib.sha256(text.encode()).hexdigest()}.h"
    compiled = source.with_suffix(".pch")
    if not compiled.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        source.write_text(text)
        subprocess.run([*CLANG, "-x", "c++-header", source, "-o", compiled], check=True)
    return compiled


def msl(text: str, _stage: str) -> Verdict:
    used = {name.strip() for group in re.findall(r"\[\[(.*?)\]\]", text) for name in re.sub(r"\(.*?\)", "", group).split(",")}
    if unknown := used - set(METAL_ATTRIBUTES.split()):
        return Verdict("clang", f"attributes that Metal lacks: {sorted(unknown)}", Path())
    text = re.sub(r"^(?=constant .*\[\[function_constant)", "extern ", text, flags=re.MULTILINE)
    text = re.sub(r"#include <metal_(stdlib|raytracing)>", "", text)
    return cached("clang", [*CLANG, "-fsyntax-only", "-include-pch", str(metal_header()), "{in}"], "cpp", text)
