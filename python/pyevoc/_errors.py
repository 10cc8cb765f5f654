"""What pyevoc raises and warns of."""

import inspect
import json
import warnings
from collections.abc import Sequence
from typing import NamedTuple


class Diagnostic(NamedTuple):
    """What an error or a warning says of one place. Lines and columns count from 1; 0 is none."""

    severity: str
    message: str
    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    hint: str
    source_line: str
    text: str


class Error(Exception):
    """The base of pyevoc's errors. An objective's own exceptions are never wrapped in one."""

    __module__ = "pyevoc"

    # Those that have a place in a program.
    diagnostics: tuple[Diagnostic, ...] = ()

    @classmethod
    def _of(cls, diagnostics: Sequence[Diagnostic]) -> "Error":
        error = cls("\n".join(each.text for each in diagnostics))
        error.diagnostics = tuple(each for each in diagnostics if each.line)
        return error


class InputError(Error, ValueError):
    """A bad argument, file or order of calls."""

    __module__ = "pyevoc"


class RunError(Error, RuntimeError):
    """A failure while running, such as an index out of range or a full disk."""

    __module__ = "pyevoc"


class CompileError(InputError):
    """A fault in Evo source. Its text is the compiler's whole message."""

    __module__ = "pyevoc"

    @property
    def file(self) -> str:
        """This and the next three are of the first of its `diagnostics`."""
        return self.diagnostics[0].file if self.diagnostics else ""

    @property
    def line(self) -> int:
        return self.diagnostics[0].line if self.diagnostics else 0

    @property
    def column(self) -> int:
        return self.diagnostics[0].column if self.diagnostics else 0

    @property
    def source_line(self) -> str:
        return self.diagnostics[0].source_line if self.diagnostics else ""


class TraceError(InputError):
    """What `trace` cannot turn into Evo. `file` and `line` are the Python's, if known."""

    __module__ = "pyevoc"

    def __init__(self, message: str, file: str = "", line: int = 0) -> None:
        super().__init__(message)
        self.file, self.line = file, line


class EvocWarning(UserWarning):
    """A warning of the compiler, or of a command that is bound to an extern."""

    __module__ = "pyevoc"


def from_runtime(is_bad_input: bool, diagnostics: str) -> Error:
    """From the runtime's array of JSON."""
    found = [Diagnostic(**fields) for fields in json.loads(diagnostics)]
    return (InputError if is_bad_input else RunError)._of(found)


def warn(message: str) -> None:
    """Blames the first caller outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, EvocWarning, stacklevel=level)
