"""A function that has been traced for one type of individual: its Evo, and its compiled code."""

import functools
import re
import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from .._arrays import Array
from .._errors import InputError, TraceError
from .._program import Precision
from . import algebra, curves, linear, reductions, shapes  # noqa: F401 (They register their rules.)
from .batches import Batches
from .graph import ACTIVE, EVO_TYPES, Graph, Node, Place, Shape, error_at, kind_of
from .printer import Printer
from .stand_ins import standing_in
from .tracer import Tracer, value_of


class Model:
    """`function` is called once on `point` and once on a tracer. `origin` is the user's own.

    The first call only finds the user's modules, so the `scopes` of an earlier model save it.
    """

    def __init__(
        self,
        function: Callable[[Any], Any],
        origin: Any,
        point: Array,
        scopes: list[dict[str, Any]] | None = None,
    ) -> None:
        self.shape: Shape = point.shape
        self.kind = kind_of(point)
        graph = Graph(package=str(getattr(origin, "__module__", "")).partition(".")[0])
        if scopes is None:
            scopes = _modules_run_by(lambda: function(point.copy()), graph)
        self.scopes = scopes
        x = Node(self.shape, self.kind, graph.root)
        token = ACTIVE.set(graph)
        try:
            with standing_in(scopes, function), np.errstate(all="ignore"):
                result = value_of(function(Tracer(x)))
        except Exception as error:
            raise _explain(error, graph) from (None if graph.refusal else error)
        finally:
            ACTIVE.reset(token)
            graph.root.is_open = False
        if graph.refusal:
            raise graph.refusal
        self.result_shape: Shape = result.shape
        if 0 in result.shape:
            raise TraceError("the traced function gives an empty array")
        name = re.sub(r"[^\w.]", "", str(getattr(origin, "__name__", type(origin).__name__)))
        printer = Printer(graph, x, result, f"# Traced from {name}.")
        self.source, self.data = printer.source, printer.data

    def is_like(self, other: "Model") -> bool:
        return self.source == other.source and all(
            np.array_equal(array, other.data[name], equal_nan=True)
            for name, array in self.data.items()
        )

    def text(self, prefix: str) -> tuple[str, str, str]:
        """For a program that holds the source itself, with its names after that prefix.

        Gives the declaration of the input, the definitions, and a call on `x`.
        """
        names = "|".join(re.findall(r"^fn (\w+)", self.source, re.MULTILINE))
        source = re.sub(rf"(?<![\w.])({names})\(", rf"{prefix}\1(", self.source)
        source = source.replace("import nn", f"import nn as {prefix}nn")
        source = re.sub(r"(?<![\w.])nn\.", f"{prefix}nn.", source)
        x = f"{EVO_TYPES[self.kind]}(x)"
        if not self.data:
            return "", source, f"{prefix}f({x})"
        return f"input {prefix}data: record", source, f"{prefix}f({x}, {prefix}data)"

    def inputs(self, prefix: str) -> dict[str, Any]:
        return {f"{prefix}data": self.data} if self.data else {}

    def evaluate(self, rows: Array, precision: Precision = "f64") -> Array:
        """The compiled function's results, which have the bits that they have in a search."""
        return self.batches.evaluate(rows, precision)

    @functools.cached_property
    def batches(self) -> Batches:
        return Batches(self.text("traced_"), self.inputs("traced_"), self.shape, self.kind)


def _modules_run_by(call: Callable[[], object], graph: Graph) -> list[dict[str, Any]]:
    """The globals of the user's modules that take part."""
    scopes: dict[int, dict[str, Any]] = {}

    def note(frame: FrameType, event: str, argument: object) -> None:
        if id(frame.f_globals) not in scopes and graph.is_users(frame):
            scopes[id(frame.f_globals)] = frame.f_globals

    earlier = sys.gettrace()
    sys.settrace(note)
    try:
        with np.errstate(all="ignore"):
            call()
    finally:
        sys.settrace(earlier)
    return list(scopes.values())


def _explain(error: Exception, graph: Graph) -> InputError:
    """The function has worked on numbers, so what has failed is the trace."""
    if graph.refusal or isinstance(error, InputError):
        return graph.refusal or error  # type: ignore[return-value]
    frames = [each for each in traceback.walk_tb(error.__traceback__) if graph.is_users(each[0])]
    place = Place(frames[-1][0].f_code.co_filename, frames[-1][1]) if frames else None
    reason = re.sub(r"^[\w.<>]+\(\) ", "the traced form ", str(error))
    return error_at(
        place,
        f"this cannot be traced ({type(error).__name__}: {reason})",
        "write it with plainer calls of NumPy, or give the function without pyevoc.trace",
    )
