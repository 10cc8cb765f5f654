"""What a trace has noted: operations in order, in the blocks of loops and branches."""

import linecache
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any, Literal, NamedTuple

from .._arrays import Array
from .._errors import TraceError
from .ways_out import for_module

# NumPy's letters for floats, integers and bools. Every float is Evo's `real`.
Kind = Literal["f", "i", "b"]
Shape = tuple[int, ...]
EVO_TYPES: dict[Kind, str] = {"f": "real", "i": "i64", "b": "bool"}

# How tightly an expression binds, in Evo's grammar.
OR, AND, NOT, COMPARISON, SUM, PRODUCT, NEGATION, POWER, ATOM = range(9)

# Beyond this, compiling takes minutes, and soon meets Evo's own limit.
MOST_OPERATIONS = 20_000

_OURS = str(Path(__file__).parents[1])
_INSTALLED = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    "<frozen",
)


class Place(NamedTuple):
    file: str
    line: int


@dataclass(eq=False)
class Block:
    steps: list["Node | Loop | Branch"] = field(default_factory=list)
    is_open: bool = True


@dataclass(eq=False)
class Node:
    """A value that depends on the individual. One with no `form` is a parameter or a variable."""

    shape: Shape
    kind: Kind
    block: Block
    # Evo with `{}` for each operand, and how tightly each operand must bind.
    form: str = ""
    operands: tuple["Value", ...] = ()
    needs: tuple[int, ...] = ()
    binds: int = ATOM
    # Whether it is its first operand with a part replaced. `form` then follows the variable's name.
    is_assignment: bool = False
    # What the Python calls it.
    name: str = ""


Value = Node | Array


@dataclass(eq=False)
class Loop:
    counter: Node
    count: int
    variables: list[Node]
    first: list[Value]
    body: Block
    next: list[Value]
    # The variable that ends the loop early, if there is one.
    done: Node | None = None


@dataclass(eq=False)
class Branch:
    condition: Node
    variables: list[Node]
    arms: list[tuple[Block, list[Value]]]


class Graph:
    """Code of `package` counts as the user's, even if it is installed."""

    def __init__(self, package: str = "") -> None:
        self.block = self.root = Block()
        # What the Python calls its arrays, by `identity_of`. Holding them keeps that unique.
        self.array_names: dict[object, tuple[str, object]] = {}
        # NumPy, or the function itself, may catch a refusal and fail in another way.
        self.refusal: TraceError | None = None
        self._package = package
        self._operations = 0

    def add(self, step: Node | Loop | Branch) -> None:
        self._operations += 1
        if self._operations > MOST_OPERATIONS:
            raise refuse(
                f"the function makes more than {MOST_OPERATIONS:,} operations, "
                "since Python's loops are unrolled",
                "write the long loop with pyevoc.loop, or as operations on whole arrays",
            )
        self.block.steps.append(step)

    @contextmanager
    def inner_block(self) -> Iterator[Block]:
        outer, inner = self.block, Block()
        self.block = inner
        try:
            yield inner
        finally:
            self.block, inner.is_open = outer, False

    def is_users(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        if file.startswith(_OURS) or file.endswith(".pyx"):
            return False
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        return package == self._package or not file.startswith(_INSTALLED)

    def users_frame(self) -> FrameType | None:
        frame: FrameType | None = sys._getframe()
        while frame and not self.is_users(frame):
            frame = frame.f_back
        return frame


# The trace that this thread is making.
ACTIVE: ContextVar[Graph | None] = ContextVar("pyevoc's trace", default=None)


def active() -> Graph:
    if graph := ACTIVE.get():
        return graph
    raise TraceError("a traced value is used after its trace has ended, or on another thread")


def error_at(place: Place | None, reason: str, hint: str) -> TraceError:
    if place is None:
        return TraceError(f"{reason}\nhint: {hint}")
    source = linecache.getline(*place).strip()
    lines = [f"{place.file}:{place.line}: {reason}", *[f"  {source}"] * bool(source)]
    return TraceError("\n".join([*lines, f"hint: {hint}"]), *place)


def refuse(reason: str, hint: str) -> TraceError:
    """The error for what the user's present line does."""
    graph = active()
    frame = graph.users_frame()
    place = Place(frame.f_code.co_filename, frame.f_lineno) if frame else None
    graph.refusal = error_at(place, reason, hint)
    return graph.refusal


def refuse_or_blame_library(reason: str, hint: str) -> TraceError:
    """If the user's line has called a library, what that does inside is of no help to know."""
    caller = active().users_frame()
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_back is not caller:
        frame = frame.f_back
    module = str(frame.f_globals.get("__name__")) if frame and caller else ""
    if way_out := for_module(module):
        return refuse(f"this call of {module.partition('._')[0]} cannot be traced", way_out)
    return refuse(reason, hint)


def identity_of(array: Array) -> object:
    """The same for all views of the same elements."""
    return array.__array_interface__["data"][0], array.shape, array.strides


def kind_of(value: Any) -> Kind:
    if isinstance(value, Node):
        return value.kind
    if value.dtype.kind not in "fiub":
        raise refuse(
            f"values of the type {value.dtype} cannot be traced", "use real numbers or bools"
        )
    return "b" if value.dtype.kind == "b" else "f" if value.dtype.kind == "f" else "i"
