"""Compiling, translating, checking and reflecting. Each takes one shader, or the stages of a pipeline as a list."""

import json
from typing import Any, Literal, TypeAlias, Unpack, overload

from glisten import _native
from glisten._diagnostics import Diagnostic, usage_error, warn
from glisten._options import Options, for_native
from glisten._source import Pipeline, Shader, load_all

Language: TypeAlias = Literal["glsl", "hlsl", "msl", "wgsl"]


# A `str` is a sequence of paths too, but it never stands for a pipeline.
@overload
def compile(shader: Shader, /, **options: Unpack[Options]) -> bytes: ...  # type: ignore[overload-overlap]
@overload
def compile(shader: Pipeline, /, **options: Unpack[Options]) -> list[bytes]: ...
def compile(shader: Shader | Pipeline, /, **options: Unpack[Options]) -> bytes | list[bytes]:
    """Compiles GLSL, HLSL or Slang to SPIR-V."""
    sources = load_all(shader, options.get("stage"))
    modules, warnings = _native.compile(sources, for_native(options))
    warn(warnings)
    return modules if isinstance(sources, list) else modules[0]


@overload
def translate(shader: Shader, language: Language, /, **options: Unpack[Options]) -> str: ...  # type: ignore[overload-overlap]
@overload
def translate(shader: Pipeline, language: Language, /, **options: Unpack[Options]) -> list[str]: ...
def translate(shader: Shader | Pipeline, language: Language, /, **options: Unpack[Options]) -> str | list[str]:
    """Translates to another language, whose version the option `profile` chooses."""
    sources = load_all(shader, options.get("stage"))
    texts, warnings = _native.translate(sources, language, for_native(options))
    warn(warnings)
    return texts if isinstance(sources, list) else texts[0]


def check(shader: Shader | Pipeline, /, **options: Unpack[Options]) -> list[Diagnostic]:
    """Raises `ShaderError` unless the shader will run on the option `profile`. Gives the warnings of the lints."""
    native = for_native(options)
    profile = native.pop("profile", None)
    if profile is None:
        raise usage_error("`check` needs a profile, as in profile='vulkan1.1'")
    return _native.check(load_all(shader, options.get("stage")), str(profile), native)


def reflect(shader: Shader | Pipeline, /, **options: Unpack[Options]) -> dict[str, Any]:
    """Describes the interface, with the keys of `glisten reflect`."""
    text, warnings = _native.reflect(load_all(shader, options.get("stage")), for_native(options))
    warn(warnings)
    description: dict[str, Any] = json.loads(text)
    return description
