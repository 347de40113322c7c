"""A shader as it is given."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from glisten import _native
from glisten._diagnostics import usage_error


@dataclass(frozen=True)
class Source:
    """A shader that is no file: text, or the bytes of a file.

    Messages call it `name`, and its includes are looked for beside that path. As with a file, an ending such as `.frag`
    gives the stage, and `.hlsl` or `.slang` the language.
    """

    code: str | bytes
    name: str = "<shader>"


Shader: TypeAlias = str | os.PathLike[str] | Source | bytes
"""A path, a `Source`, or SPIR-V as `compile` gives it."""

Pipeline: TypeAlias = Sequence[Shader]


def load(shader: Shader, stage: str | None = None) -> _native.Source:
    if isinstance(shader, bytes):
        shader = Source(shader)
    elif isinstance(shader, str) and ("\n" in shader or shader.rstrip().endswith("}")):
        raise usage_error("a str is the path of a shader; give its text as glisten.Source(text)")
    elif not isinstance(shader, Source):
        shader = Source(Path(shader).read_bytes(), os.fspath(shader))
    code = shader.code.encode() if isinstance(shader.code, str) else shader.code
    return _native.Source(shader.name, code, stage)


def load_all(shaders: Shader | Pipeline, stage: str | None) -> _native.Source | list[_native.Source]:
    if isinstance(shaders, str | os.PathLike | Source | bytes):
        return load(shaders, stage)
    if not shaders:
        raise usage_error("a pipeline needs at least one stage")
    if stage is not None:
        raise usage_error("`stage` is for one shader; those of a pipeline tell theirs by their names")
    return [load(shader) for shader in shaders]
