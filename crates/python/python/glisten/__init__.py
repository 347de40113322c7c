"""Compiles, checks and translates shaders, and runs them on numpy arrays without a GPU.

`compile`, `translate`, `check` and `reflect` work on a shader. A `Kernel` dispatches one, a `Function` calls one of its
functions over arrays, and `render` draws. `vulkan_environment` points other libraries at glisten's Vulkan driver.
"""

from glisten._bindings import Image, Sampler
from glisten._compile import check, compile, reflect, translate
from glisten._diagnostics import Diagnostic, Error, Location, ShaderError, ShaderWarning, UnsupportedError, UsageError
from glisten._function import Function
from glisten._installed import program, vulkan_environment
from glisten._kernel import Kernel
from glisten._native import VERSION
from glisten._options import Options, RunOptions
from glisten._render import Picture, render
from glisten._source import Source

__version__ = VERSION

__all__ = [
    "Diagnostic",
    "Error",
    "Function",
    "Image",
    "Kernel",
    "Location",
    "Options",
    "Picture",
    "RunOptions",
    "Sampler",
    "ShaderError",
    "ShaderWarning",
    "Source",
    "UnsupportedError",
    "UsageError",
    "check",
    "compile",
    "program",
    "reflect",
    "render",
    "translate",
    "vulkan_environment",
]

# Tracebacks and `help` show a class under the name that users know.
for _name in __all__:
    globals()[_name].__module__ = __name__
