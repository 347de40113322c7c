"""Sorts what a shader is given into arrays and values, and brings back what it wrote."""

import io
import sys
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glisten._diagnostics import Diagnostic, usage_error, warn
from glisten._options import spell

Filter: TypeAlias = Literal["nearest", "linear"]
AddressMode: TypeAlias = Literal[
    "repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border", "mirrored_clamp_to_edge"
]


@dataclass(frozen=True, kw_only=True)
class Sampler:
    """How an image is sampled. `mag`, `min` and `mip` take the place of `filter`, and `u`, `v` and `w` that of `wrap`."""

    filter: Filter = "linear"
    wrap: AddressMode = "repeat"
    mag: Filter | None = None
    min: Filter | None = None
    mip: Filter | None = None
    u: AddressMode | None = None
    v: AddressMode | None = None
    w: AddressMode | None = None
    border: str | None = None
    compare: str | None = None
    bias: float | None = None
    min_lod: float | None = None
    max_lod: float | None = None
    unnormalized: bool = False


@dataclass(frozen=True, eq=False)
class Image:
    """An array as an image, where the defaults do not serve. A format is like `R8G8B8A8_SRGB` or `rgba16f`."""

    texels: ArrayLike
    sampler: Sampler | None = None
    format: str | None = None
    levels: int | Literal["all"] | None = None


class Array:
    """An array as the native module takes it: contiguous bytes, and the header that a `.npy` file would have."""

    def __init__(self, name: str, given: NDArray[Any], is_raw: bool = False) -> None:
        if given.dtype.hasobject:
            raise usage_error(f"`{name}` takes numbers or an array of them, not Python objects")
        self.name = name
        self.given = given
        self.dense = np.asarray(given, _stored_dtype(given.dtype), order="C")
        self.header = None if is_raw else _header(self.dense)
        self.data = self.dense.reshape(-1).view(np.uint8).data
        if self.dense is not given:
            # Writes to a copy must come back as a change.
            self.data = self.data.toreadonly()

    def update(self, data: bytes) -> None:
        if not self.given.flags.writeable:
            raise usage_error(f"the shader wrote to `{self.name}`, whose array is read-only")
        self.given[...] = np.frombuffer(data, self.dense.dtype).reshape(self.dense.shape)


class Bindings:
    """What one run is given. The pairs are names and text, as the command's flags take it."""

    def __init__(self, *given: Mapping[str, object] | None) -> None:
        self.arrays: list[Array] = []
        self.values: list[tuple[str, str]] = []
        self.images: list[tuple[str, str]] = []
        self.samplers: list[tuple[str, str]] = []
        for mapping in given:
            for name, value in (mapping or {}).items():
                self.add(name, value)

    def add(self, name: str, value: object) -> None:
        if isinstance(value, Sampler):
            settings = asdict(value)
            flags = ",unnormalized" if settings.pop("unnormalized") else ""
            self.samplers.append((name, _words(settings) + flags))
        elif isinstance(value, Image):
            self.images.append((name, _words({"format": value.format, "levels": value.levels})))
            if value.sampler:
                self.add(name, value.sampler)
            self.arrays.append(Array(name, np.asarray(value.texels)))
        elif isinstance(value, bytes | bytearray | memoryview):
            self.arrays.append(Array(name, np.frombuffer(value, np.uint8), is_raw=True))
        elif isinstance(value, list) and value and not any(map(_is_value, value)):
            for index, element in enumerate(value):
                self.add(f"{name}[{index}]", element)
        elif _is_value(value):
            self.values.append((name, ",".join(_scalars(value))))
        elif hasattr(value, "__array__"):
            self.arrays.append(Array(name, np.asarray(value)))
        else:
            raise usage_error(f"`{name}` takes an array, numbers, an Image or a Sampler, not {type(value).__name__}")

    def finish(self, outcome: tuple[str, list[Diagnostic], list[bytes | None]]) -> None:
        printed, warnings, changes = outcome
        if printed:
            sys.stdout.write(printed)
        for array, data in zip(self.arrays, changes, strict=True):
            if data is not None:
                array.update(data)
        warn(warnings, depth=2)


def _stored_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """A block holds a `bool` as a `uint`. The fields of a record are placed one by one, whatever they are."""
    if dtype.kind == "b":
        return np.dtype(np.uint32)
    if not dtype.fields:
        return dtype if dtype.isnative else dtype.newbyteorder("=")
    # A header cannot describe fields that are out of order, as those of `array[["b", "a"]]`.
    offsets = [field[1] for field in dtype.fields.values()]
    return dtype if offsets == sorted(offsets) else np.dtype([(name, dtype[name]) for name in dtype.names or ()])


def _header(array: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array_header_2_0(file, np.lib.format.header_data_from_array_1_0(array))
    return file.getvalue()


def _words(settings: Mapping[str, object]) -> str:
    return ",".join(f"{key}={value}" for key, value in settings.items() if value is not None)


def _is_value(value: object) -> bool:
    return isinstance(value, int | float | np.number | np.bool | tuple | list)


def _scalars(value: object) -> Iterator[str]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, tuple | list):
        for part in value:
            yield from _scalars(part)
    else:
        yield spell(value)
