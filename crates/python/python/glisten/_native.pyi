from typing import Any, ClassVar, Self, TypeAlias, final

import numpy as np

from glisten._bindings import Bindings
from glisten._diagnostics import Diagnostic
from glisten._render import Scene

__all__ = ["VERSION", "Kernel", "Source", "check", "compile", "draw", "encode_png", "reflect", "translate"]

_Shaders: TypeAlias = Source | list[Source]
_Options: TypeAlias = dict[str, object]
_Constants: TypeAlias = list[tuple[str, str]]
_Outcome: TypeAlias = tuple[str, list[Diagnostic], list[bytes | None]]

VERSION: str

@final
class Source:
    def __new__(cls, name: str, code: bytes, stage: str | None) -> Self: ...

@final
class Kernel:
    COUNT: ClassVar[str]
    def __new__(cls, source: Source, function: str | None, constants: _Constants, options: _Options) -> Self: ...
    @property
    def workgroup_size(self) -> list[int]: ...
    def columns(self) -> list[tuple[str, str, bool, bool, np.dtype[Any]]]: ...
    def dispatch(self, groups: tuple[int, int, int], bindings: Bindings) -> _Outcome: ...

def compile(shaders: _Shaders, options: _Options) -> tuple[list[bytes], list[Diagnostic]]: ...
def translate(shaders: _Shaders, language: str, options: _Options) -> tuple[list[str], list[Diagnostic]]: ...
def check(shaders: _Shaders, profile: str, options: _Options) -> list[Diagnostic]: ...
def reflect(shaders: _Shaders, options: _Options) -> tuple[str, list[Diagnostic]]: ...
def draw(
    source: Source, scene: Scene, bindings: Bindings, constants: _Constants, options: _Options
) -> tuple[bytearray, _Outcome]: ...
def encode_png(pixels: bytes, shape: tuple[int, int, int]) -> bytes: ...
