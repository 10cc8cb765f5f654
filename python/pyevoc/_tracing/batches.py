"""Runs a trace's compiled code on given rows, outside any search."""

import math
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._arrays import Array
from .._program import Precision
from .._program_cache import compile_for
from .._run import Run
from .graph import EVO_TYPES, Kind, Shape

# The rows of one call of the compiled code, unless they would hold more than so many numbers.
_BATCH_ROWS, _BATCH_ELEMENTS = 128, 2**20
# Further threads would save less of such work than they take to start.
_BRIEF_SECONDS = 2e-3


class Batches:
    """`text` and `inputs` are those of a `Model`.

    To open a run takes longer than a few cheap rows do. So one that has been brief is kept for the
    next call. It has no threads of its own, and cannot have used much memory.
    """

    def __init__(
        self, text: tuple[str, str, str], inputs: Mapping[str, Any], shape: Shape, kind: Kind
    ) -> None:
        declaration, definitions, call = text
        rows = min(_BATCH_ROWS, max(_BATCH_ELEMENTS // math.prod(shape), 1))
        self._shape, self._inputs = (rows, *shape), inputs
        self._lines = [
            declaration,
            definitions,
            f"objective f(x: {list(shape)}) = {call}",
            f"input rows: {EVO_TYPES[kind]}{list(self._shape)}",
            "param count: int = 0",
            f"state results = f(rows, active = arange({rows}) < count)",
        ]
        # A caller takes a run out, so that no other thread meets it.
        self._kept: dict[Precision, Run] = {}
        self._seconds_per_row = math.inf

    def are_brief(self, rows: int) -> bool:
        return rows * self._seconds_per_row < _BRIEF_SECONDS

    def evaluate(self, rows: Array, precision: Precision) -> Array:
        if len(rows) > 64 and not self.are_brief(len(rows)):
            with self.open(precision, threads=None) as run:
                return self.evaluate_on(run, rows)
        kept = self._kept.pop(precision, None)
        # A fork may have closed it.
        run = kept if kept and kept._alone.session else self.open(precision, threads=1)
        results, seconds = self._timed(run, rows)
        # The time of a few rows is mostly the call's own. A long one shows that rows cost more now.
        if seconds > _BRIEF_SECONDS or seconds / len(rows) < self._seconds_per_row:
            self._seconds_per_row = seconds / len(rows)
        if self.are_brief(1):
            self._kept[precision] = run
        return results

    def open(self, precision: Precision, threads: int | None) -> Run:
        inputs = {"rows": np.zeros(self._shape, bool), **self._inputs}
        program = compile_for("\n".join(self._lines), inputs, precision, "cpu")
        run = Run(program._bundle, program._target, threads, history=False)
        run._prepare(None, self._inputs)
        return run

    def evaluate_on(self, run: Run, rows: Array) -> Array:
        return self._timed(run, rows)[0]

    def _timed(self, run: Run, rows: Array) -> tuple[Array, float]:
        batch, parts, seconds = np.zeros(self._shape, rows.dtype), [], 0.0
        for first in range(0, len(rows), len(batch)):
            count = min(len(batch), len(rows) - first)
            batch[:count] = rows[first : first + count]
            run._prepare({"count": count}, {"rows": batch})
            began = time.thread_time()
            run._start(0)
            seconds += time.thread_time() - began
            parts.append(run.states["results"][:count])
        return np.concatenate(parts, dtype=float), seconds
