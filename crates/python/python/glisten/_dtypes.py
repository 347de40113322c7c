"""The types of a function's parameters as numpy's, and the conversions to and from them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from glisten._diagnostics import usage_error

DType: TypeAlias = np.dtype[Any]

# A buffer holds a `bool` in four bytes.
_BOOL = np.dtype(np.uint32, metadata={"is_bool": True})


def scalar(name: str) -> DType:
    return _BOOL if name == "bool" else np.dtype(name)


def array(element: DType, length: int) -> DType:
    return np.dtype((element.base, (length, *element.shape)))


def record(fields: list[tuple[str, DType, int]], size: int) -> DType:
    names, formats, offsets = map(list, zip(*fields, strict=True))
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})


def shown(stored: DType) -> DType:
    """The type that a caller gets: with numpy's own `bool`, and without gaps."""
    base = stored.base
    if base.names:
        base = np.dtype([(name, shown(base[name])) for name in base.names])
    elif base.metadata:
        base = np.dtype(np.bool)
    return np.dtype((base, stored.shape))


def convert(name: str, value: Any, stored: DType) -> NDArray[Any]:
    """An array of the base of `stored`, whose last axes are the shape of `stored`."""
    converted = _to_records(name, value, stored.base) if stored.base.names else _to_scalars(name, value, stored.base)
    if converted.shape[converted.ndim - stored.ndim :] != stored.shape:
        wanted = ", ".join(["...", *map(str, stored.shape)])
        raise usage_error(f"`{name}` takes the shape ({wanted}), not {converted.shape}")
    return converted


def outer_shape(converted: NDArray[Any], stored: DType) -> tuple[int, ...]:
    """The axes that count elements."""
    return converted.shape[: converted.ndim - stored.ndim]


def broadcast(shapes: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        counts = ", ".join(f"{shape} of `{name}`" for name, shape in shapes.items())
        raise usage_error(f"these cannot be broadcast together: {counts}") from None


def _to_scalars(name: str, value: Any, stored: DType) -> NDArray[Any]:
    given = np.asarray(value)
    wanted = shown(stored)
    if given.dtype.kind not in {"b": "b", "i": "biu", "u": "biu", "f": "biuf"}[wanted.kind]:
        raise usage_error(f"`{name}` takes {wanted}, not {given.dtype}; convert it with .astype('{wanted}')")
    if wanted.kind in "iu" and given.size and not np.can_cast(given.dtype, wanted):
        limits = np.iinfo(wanted)
        for extreme in int(given.min()), int(given.max()):
            if not limits.min <= extreme <= limits.max:
                raise usage_error(f"`{name}` takes {wanted}, which cannot hold {extreme}")
    return given.astype(stored, copy=False)


def _to_records(name: str, value: Any, stored: DType) -> NDArray[Any]:
    members = stored.names or ()
    given = value.keys() if isinstance(value, dict) else np.asarray(value).dtype.names or ()
    if set(given) != set(members):
        raise usage_error(f"`{name}` takes a structured array or a dict with just these fields: {', '.join(members)}")
    fields = {member: convert(f"{name}.{member}", value[member], stored[member]) for member in members}
    shape = broadcast({f"{name}.{member}": outer_shape(fields[member], stored[member]) for member in members})
    records = np.zeros(shape, stored)
    for member, field in fields.items():
        records[member] = field
    return records
