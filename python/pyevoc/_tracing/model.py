"""A function that has been traced for one type of individual: its Evo, and its compiled code."""

import re
import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from .._arrays import Array
from .._errors import InputError, TraceError
from .._program import Precision, Program
from .._program_cache import compile_for
from .._run import Run
from . import algebra, indexing, reductions, shapes  # noqa: F401 (They register their rules.)
from .graph import ACTIVE, EVO_TYPES, Graph, Node, Place, Shape, error_at, kind_of
from .printer import Printer
from .stand_ins import standing_in
from .tracer import Tracer, value_of

# The rows of one call of the compiled code, unless they would hold more than so many numbers.
_BATCH_ROWS, _BATCH_ELEMENTS = 128, 2**20


class Model:
    """`function` is called once on `point` and once on a tracer. `origin` is the user's own."""

    def __init__(self, function: Callable[[Any], Any], origin: Any, point: Array) -> None:
        self.shape: Shape = point.shape
        self.kind = kind_of(point)
        graph = Graph(package=str(getattr(origin, "__module__", "")).partition(".")[0])
        scopes = _modules_run_by(lambda: function(point.copy()), graph)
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
        self._rows = min(_BATCH_ROWS, max(_BATCH_ELEMENTS // point.size, 1))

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
        # A thread takes longer to start than a few rows do.
        with self.open(precision, threads=1 if len(rows) <= 64 else None) as run:
            return self.evaluate_on(run, rows)

    def open(self, precision: Precision, threads: int | None) -> Run:
        program = self._program(precision)
        run = Run(program._bundle, program._target, threads, history=False)
        run._prepare(None, self.inputs("traced_"))
        return run

    def evaluate_on(self, run: Run, rows: Array) -> Array:
        results = np.empty((len(rows), *self.result_shape))
        batch = np.zeros((self._rows, *self.shape), rows.dtype)
        for first in range(0, len(rows), self._rows):
            count = min(self._rows, len(rows) - first)
            batch[:count] = rows[first : first + count]
            run._prepare({"count": count}, {"rows": batch})
            run._start(0)
            results[first : first + count] = run.states["results"][:count]
        return results

    def _program(self, precision: Precision) -> Program:
        declaration, definitions, call = self.text("traced_")
        lines = [
            declaration,
            definitions,
            f"objective f(x: {list(self.shape)}) = {call}",
            f"input rows: {EVO_TYPES[self.kind]}{[self._rows, *self.shape]}",
            "param count: int = 0",
            f"state results = f(rows, active = arange({self._rows}) < count)",
        ]
        inputs = {"rows": np.zeros((self._rows, *self.shape), bool), **self.inputs("traced_")}
        return compile_for("\n".join(lines), inputs, precision, "cpu")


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
