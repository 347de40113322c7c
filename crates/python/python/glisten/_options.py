"""The keyword arguments that functions share."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np


class Options(TypedDict, total=False):
    """How a shader is compiled."""

    stage: str
    entry_point: str
    defines: Mapping[str, str | float]
    include_folders: Sequence[str | os.PathLike[str]]
    environment: Literal["vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3", "vulkan1.4", "opengl"]
    profile: str | os.PathLike[str]
    strict_profile: bool
    optimize: bool
    debug: bool
    auto_numbering: bool
    auto_nonuniform: bool
    webgl: bool
    slots: Mapping[str, Any]
    patch_size: int
    lints: bool
    warnings_are_errors: bool


class RunOptions(Options, total=False):
    """How a shader is compiled and run."""

    constants: Mapping[Any, float]
    sanitize: bool
    subgroup_size: int
    timeout: float


def for_native(options: Mapping[str, Any]) -> dict[str, object]:
    """Leaves out the stage, which belongs to the source, and whatever is `None`."""
    native = {name: value for name, value in options.items() if value is not None and name != "stage"}
    if "defines" in native:
        native["defines"] = as_text(native["defines"])
    if "profile" in native:
        native["profile"] = os.fspath(native["profile"])
    if "slots" in native:
        native["slots"] = json.dumps(native["slots"])
    return native


def for_run(options: RunOptions) -> tuple[list[tuple[str, str]], dict[str, object]]:
    """The specialization constants, and the other options."""
    others = {name: value for name, value in options.items() if name != "constants"}
    return as_text(options.get("constants") or {}), for_native(others)


def as_text(values: Mapping[Any, object]) -> list[tuple[str, str]]:
    return [(str(name), spell(value)) for name, value in values.items()]


def spell(value: object) -> str:
    """A truth value is 1 or 0, which suits `#if`, a `bool` and an integer alike."""
    plain = value.item() if isinstance(value, np.generic) else value
    return str(int(plain) if isinstance(plain, bool) else plain)
