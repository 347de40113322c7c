"""Problems, as data, exceptions and warnings."""

import warnings
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Location:
    """A place in a source. Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True)
class Diagnostic:
    """One message. `code` stays the same from release to release, and `glisten explain CODE` says more of it."""

    severity: Literal["error", "warning", "note"]
    code: str
    message: str
    location: Location | None = None
    notes: list["Diagnostic"] = field(default_factory=list, hash=False)

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return "\n".join([f"{place}{self.severity}: {self.message}", *map(str, self.notes)])


class Error(Exception):
    """`diagnostics` has at least one error, and any warnings. `printed` is what the shader had printed by then."""

    def __init__(self, diagnostics: list[Diagnostic], printed: str = "") -> None:
        super().__init__(diagnostics, printed)
        self.diagnostics = diagnostics
        self.printed = printed
        if printed:
            self.add_note(f"The shader printed:\n{printed.rstrip()}")

    @property
    def code(self) -> str:
        """That of the first error."""
        return self._first_error().code

    @property
    def location(self) -> Location | None:
        """That of the first error."""
        return self._first_error().location

    def _first_error(self) -> Diagnostic:
        return next(diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error")

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class ShaderError(Error):
    """The shader is wrong, needs more than its profile has, ran out of time, or was caught by the sanitizer."""


class UnsupportedError(Error):
    """The shader may be right, but it uses something that glisten lacks."""


class UsageError(Error, ValueError):
    """An option, an argument or a binding is wrong or missing."""

    def __str__(self) -> str:
        return "\n".join(diagnostic.message for diagnostic in self.diagnostics)


class ShaderWarning(UserWarning):
    """A warning of the compiler's or of a lint."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


def usage_error(message: str) -> UsageError:
    return UsageError([Diagnostic("error", "usage", message)])


def warn(diagnostics: list[Diagnostic], depth: int = 1) -> None:
    """`depth` counts the package's own calls between the user's line and this one."""
    for diagnostic in diagnostics:
        warnings.warn(ShaderWarning(diagnostic), stacklevel=depth + 2)
