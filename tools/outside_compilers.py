"""Runs the outside compilers that judge glisten's source output. `.ci/install-compilers` installs them.

Verdicts and modules are cached by the text that was compiled, so that a rerun costs only what changed.
"""

import hashlib
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

PEERS = Path(os.environ.get("GLISTEN_PEERS", "~/.cache/glisten-peers")).expanduser().resolve()
COMPILERS = PEERS.with_name(PEERS.name + "-compilers")
CACHE = COMPILERS / "cache"
METAL_HEADER = Path(__file__).resolve().parent / "metal/metal_stdlib"
STAGES = {"vert": "vertex", "frag": "fragment", "comp": "compute"}
CLANG = ["clang++", "-std=c++20", "-fdeclspec", "-w"]

# From the tables of attributes in the Metal Shading Language Specification. clang ignores them all.
METAL_ATTRIBUTES = """attribute buffer texture sampler stage_in function_constant user color index position invariant
    point_size clip_distance render_target_array_index viewport_array_index vertex_id instance_id base_vertex
    base_instance front_facing point_coord sample_id sample_mask primitive_id barycentric_coord depth stencil flat
    center_no_perspective centroid_perspective centroid_no_perspective sample_perspective sample_no_perspective
    early_fragment_tests thread_position_in_grid thread_position_in_threadgroup thread_index_in_threadgroup
    threadgroup_position_in_grid threadgroups_per_grid threads_per_simdgroup thread_index_in_simdgroup
    simdgroup_index_in_threadgroup simdgroups_per_threadgroup"""


@dataclass(frozen=True)
class Verdict:
    """`error` is empty if `compiler` accepted the text. `module` is its SPIR-V, where it makes any."""

    compiler: str
    error: str
    module: Path


def call(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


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


def hlsl_by_glslang(text: str, stage: str) -> Verdict:
    flags = ["-D", "-V", "-e", "main", "--target-env", "vulkan1.2", "--hlsl-enable-16bit-types", "--quiet"]
    return cached("glslang", [str(PEERS / "bin/glslang"), *flags, "{in}", "-o", "{out}"], stage, text)


def hlsl_by_slang(text: str, stage: str) -> Verdict:
    shifts = [word for kind in "btsu" for word in (f"-fvk-{kind}-shift", "0", "all")]
    flags = ["-entry", "main", "-stage", STAGES[stage], "-target", "spirv", "-O0", "-fvk-use-dx-layout", *shifts]
    return cached("slangc", [str(COMPILERS / "slangtorch/bin/slangc"), "{in}", *flags, "-o", "{out}"], "hlsl", text)


def hlsl(text: str, stage: str) -> Verdict:
    """glslang's HLSL ends near shader model 6.0, so Slang judges what it refuses."""
    first = hlsl_by_glslang(text, stage)
    return hlsl_by_slang(text, stage) if first.error else first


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
    text = text.replace("#include <metal_stdlib>", "")
    return cached("clang", [*CLANG, "-fsyntax-only", "-include-pch", str(metal_header()), "{in}"], "cpp", text)
