"""Calling one function of a shader over arrays."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from glisten import _dtypes, _native
from glisten._bindings import Array, Bindings
from glisten._diagnostics import usage_error
from glisten._options import RunOptions, for_run
from glisten._source import Shader, load


class Column(NamedTuple):
    """A parameter or the result, and the buffer that has an element of it for each call."""

    name: str
    buffer: str
    is_read: bool
    is_written: bool
    dtype: _dtypes.DType


class Function:
    """A function of some GLSL, which needs no entry point, as a numpy function.

    Of several with one name, `name` chooses by the types of the parameters, as in `"luma(vec3)"`.
    """

    def __init__(self, shader: Shader, name: str, /, **options: Unpack[RunOptions]) -> None:
        self._name = name
        self._kernel = _native.Kernel(load(shader, options.get("stage")), name, *for_run(options))
        self._columns = [Column(*column) for column in self._kernel.columns()]

    def __call__(self, *arguments: object, **named: object) -> Any:
        """Calls it for each element of the arguments, which are broadcast together but for their own axes.

        There is an argument for each `in` and `inout` parameter. Other names are those of the shader's uniforms and
        resources. It gives the function's value and then each `out` and `inout` parameter, in a tuple if they are several.
        """
        inputs = self._inputs(arguments, named)
        shape = _dtypes.broadcast(
            {column.name: _dtypes.outer_shape(value, column.dtype) for column, value in inputs.items()}
        )
        count = math.prod(shape)
        if count >= 2**32:
            raise usage_error(f"{count} calls are too many for one dispatch")
        buffers = {column: _buffer(column, inputs.get(column), shape) for column in self._columns}
        if count:
            given = Bindings(named, {self._kernel.COUNT: count.to_bytes(4, "little")})
            given.arrays += [Array(column.buffer, buffer, is_raw=True) for column, buffer in buffers.items()]
            groups = -(-count // self._kernel.workgroup_size[0])
            given.finish(self._kernel.dispatch((groups, 1, 1), given))
        results = tuple(
            buffer.astype(_dtypes.shown(column.dtype).base, copy=False)[()]
            for column, buffer in buffers.items()
            if column.is_written
        )
        return results[0] if len(results) == 1 else results or None

    def _inputs(self, arguments: tuple[object, ...], named: dict[str, object]) -> Mapping[Column, NDArray[Any]]:
        """Takes the parameters out of `named`."""
        columns = [column for column in self._columns if column.is_read]
        values = [*arguments, *(named.pop(column.name) for column in columns[len(arguments) :] if column.name in named)]
        if len(values) != len(columns):
            names = ", ".join(column.name for column in columns)
            raise TypeError(f"`{self._name}` takes {len(columns)} arguments ({names}), not {len(values)}")
        return {
            column: _dtypes.convert(column.name, value, column.dtype)
            for column, value in zip(columns, values, strict=True)
        }

    def __repr__(self) -> str:
        return f"<glisten.Function {self._name}>"


def _buffer(column: Column, value: NDArray[Any] | None, shape: tuple[int, ...]) -> NDArray[Any]:
    """An argument that is only read stands for itself, if it has an element for each call."""
    whole = shape + column.dtype.shape
    if value is not None and value.shape == whole and not column.is_written:
        return value
    buffer = np.zeros(whole, column.dtype.base)
    if value is not None:
        buffer[...] = value
    return buffer
