"""Dispatching a compute shader."""

import operator
from collections.abc import Mapping, Sequence
from typing import SupportsIndex, TypeAlias, Unpack

import numpy as np

from glisten import _native
from glisten._bindings import Bindings
from glisten._diagnostics import usage_error
from glisten._options import RunOptions, for_run
from glisten._source import Shader, load

Counts: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
"""Along x, or along x, y and z. Those that are left out are 1."""


class Kernel:
    """A compute shader that runs on the CPU, any number of times and from any thread."""

    def __init__(self, shader: Shader, /, **options: Unpack[RunOptions]) -> None:
        self._kernel = _native.Kernel(load(shader, options.get("stage")), None, *for_run(options))

    @property
    def workgroup_size(self) -> tuple[int, int, int]:
        x, y, z = self._kernel.workgroup_size
        return x, y, z

    def groups_for(self, invocations: Counts) -> tuple[int, int, int]:
        """The fewest workgroups that have so many invocations."""
        x, y, z = (-(-count // size) for count, size in zip(_along_xyz(invocations), self.workgroup_size, strict=True))
        return x, y, z

    def dispatch(self, groups: Counts, bindings: Mapping[str, object] | None = None, /, **named: object) -> None:
        """Runs so many workgroups. The arrays get what the shader writes.

        A name is that of a block, a variable or a member. `bindings` is for those that are no identifiers, as `"0.1"`.
        """
        given = Bindings(bindings, named)
        given.finish(self._kernel.dispatch(_along_xyz(groups), given))


def _along_xyz(counts: Counts) -> tuple[int, int, int]:
    given = list(map(operator.index, counts if isinstance(counts, Sequence) else np.asarray(counts).flat))
    if not 1 <= len(given) <= 3 or not all(0 <= count < 2**32 for count in given):
        raise usage_error(f"expected one to three counts from 0 to {2**32 - 1}, not {counts}")
    x, y, z = [*given, 1, 1][:3]
    return x, y, z
