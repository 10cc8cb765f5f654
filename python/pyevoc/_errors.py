"""What pyevoc raises and warns of."""

import inspect
import re
import warnings

# The first line of a message that has a place, and the line of source below it.
LOCATED = re.compile(
    r"(?P<file>.*?):(?P<line>\d+):(?P<column>\d+): error: (?P<reason>.*)\n?(?P<source>.*)"
)


class Error(Exception):
    """The base of pyevoc's errors. An objective's own exceptions are never wrapped in one."""

    __module__ = "pyevoc"


class InputError(Error, ValueError):
    """A bad argument, file or order of calls."""

    __module__ = "pyevoc"


class RunError(Error, RuntimeError):
    """A failure while running, such as an index out of range or a full disk."""

    __module__ = "pyevoc"


class CompileError(InputError):
    """A fault in Evo source. Its text is the compiler's whole message."""

    __module__ = "pyevoc"

    def __init__(self, message: str) -> None:
        super().__init__(message)
        place = LOCATED.match(message)
        self.file: str = place["file"] if place else ""
        self.line: int = int(place["line"]) if place else 0
        self.column: int = int(place["column"]) if place else 0
        self.source_line: str = place["source"] if place else ""


class TraceError(InputError):
    """What `trace` cannot turn into Evo. `file` and `line` are the Python's, if known."""

    __module__ = "pyevoc"

    def __init__(self, message: str, file: str = "", line: int = 0) -> None:
        super().__init__(message)
        self.file, self.line = file, line


class EvocWarning(UserWarning):
    """A warning of the compiler, or of a command that is bound to an extern."""

    __module__ = "pyevoc"


def warn(message: str) -> None:
    """Blames the first caller outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, EvocWarning, stacklevel=level)
