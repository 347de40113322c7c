"""Drawing a picture."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import DTypeLike

from glisten import _native
from glisten._bindings import Bindings
from glisten._diagnostics import usage_error
from glisten._options import RunOptions, for_run
from glisten._source import Shader, load

_FORMATS = {"uint8": "R8G8B8A8_UNORM", "float16": "R16G16B16A16_SFLOAT", "float32": "R32G32B32A32_SFLOAT"}


class Picture(np.ndarray[Any, np.dtype[Any]]):
    """An array of the shape `(height, width, channels)`, with the top row first, that shows in a notebook."""

    def to_png(self) -> bytes:
        """A PNG file in 8 bits. Floats are clamped to 0 to 1."""
        if not self._is_picture():
            raise usage_error(f"an array of {self.dtype} with the shape {self.shape} is no picture")
        pixels = np.atleast_3d(np.asarray(self))
        if pixels.dtype.kind == "f":
            pixels = np.rint(np.nan_to_num(pixels.astype(np.float32)).clip(0, 1) * 255).astype(np.uint8)
        height, width, channels = pixels.shape
        return _native.encode_png(pixels.tobytes(), (height, width, channels))

    def _is_picture(self) -> bool:
        has_pixels = self.ndim >= 2 and self.shape[2:] in [(), (1,), (3,), (4,)] and self.size > 0
        return has_pixels and (self.dtype == np.uint8 or self.dtype.kind == "f")

    def _repr_png_(self) -> bytes | None:
        # With two axes it may as well be one row of pixels.
        return self.to_png() if self.ndim == 3 and self._is_picture() else None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        # numpy would make a picture of a sum.
        return array[()] if return_scalar else super().__array_wrap__(array, context, return_scalar)


@dataclass(kw_only=True)
class Scene:
    """What the native module draws on. `None` stands for its default."""

    size: tuple[int, int]
    samples: int
    time: float
    format: str
    vertex_shader: _native.Source | None
    mesh: bytes | None
    vertices: int | None
    eye: Sequence[float] | None
    background: Sequence[float] | None
    mouse: Sequence[float] | None


def render(
    shader: Shader,
    bindings: Mapping[str, object] | None = None,
    /,
    *,
    width: int = 800,
    height: int = 450,
    dtype: DTypeLike = np.uint8,
    srgb: bool = False,
    samples: int = 1,
    time: float = 0.0,
    mouse: Sequence[float] | None = None,
    background: Sequence[float] | None = None,
    vertex_shader: Shader | None = None,
    vertices: int | None = None,
    mesh: str | os.PathLike[str] | None = None,
    eye: Sequence[float] | None = None,
    **options: Unpack[RunOptions],
) -> Picture:
    """Draws with a fragment shader, as `glisten render` does. `bindings` has its textures, buffers and uniforms.

    With a `dtype` of floats, the colours are not clamped.
    """
    dtype = np.dtype(dtype)
    if dtype.name not in _FORMATS or not dtype.isnative:
        raise usage_error(f"a picture holds {', '.join(_FORMATS)}, not {dtype}")
    if srgb and dtype != np.uint8:
        raise usage_error("`srgb` is for a picture of uint8")
    if min(width, height, samples) < 1:
        raise usage_error("`width`, `height` and `samples` are at least 1")
    scene = Scene(
        size=(width, height),
        samples=samples,
        time=time,
        format="R8G8B8A8_SRGB" if srgb else _FORMATS[dtype.name],
        vertex_shader=None if vertex_shader is None else load(vertex_shader),
        mesh=None if mesh is None else Path(mesh).read_bytes(),
        vertices=vertices,
        eye=eye,
        background=background,
        mouse=mouse,
    )
    given = Bindings(bindings)
    texels, outcome = _native.draw(load(shader), scene, given, *for_run(options))
    given.finish(outcome)
    return np.frombuffer(texels, dtype).reshape(height, width, 4).view(Picture)
