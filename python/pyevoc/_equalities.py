"""Moves the points of `minimize` onto its equalities, with the library's module `equality`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arrays import Array, to_numpy
from ._constraints import Constraint, allow_for_rounding, check_columns
from ._errors import InputError
from ._program import Precision
from ._program_cache import compile_for
from ._run import Run
from ._setup import count_variables
from ._variables import Kinds

# The rows that are moved at once, unless their slopes would take more than so many numbers.
_BATCH_ROWS, _BATCH_ELEMENTS = 32, 2**22
# A point that has met the equalities is moved again by less than this share of its scale.
_SLIGHT = {"f32": 1e-3, "f64": 1e-8}


class Equalities:
    """`matrix @ x == target`, and the rows of the `curved` constraints whose range is one value."""

    def __init__(
        self, constraints: list[Constraint], arguments: Mapping[str, Any], precision: Precision
    ) -> None:
        d = count_variables(arguments)
        try:
            self.lower, self.upper = (
                np.broadcast_to(to_numpy(arguments.get(name, absent), "the bounds"), d) * 1.0
                for name, absent in (("lower", -np.inf), ("upper", np.inf))
            )
        except ValueError:
            raise InputError(
                "the bounds and the start must have a number for each variable"
            ) from None
        # Variables with steps are not moved.
        self.step = (arguments.get("space") or Kinds.real(d))["step"]
        self.curved = [each for each in constraints if each.has_equality and not each.matrix]
        self.matrix, self.target = np.empty((0, d)), np.empty(0)
        for each in constraints:
            if each.has_equality and each.matrix:
                matrix = each.matrix(d)
                rows, target = each.equalities(len(matrix))
                self.matrix = np.vstack([self.matrix, matrix[rows]])
                self.target = np.append(self.target, target)
        self._users_errors: dict[str, Any] = dict(np.geterr())
        self._precision = precision
        self._batch = np.zeros((min(_BATCH_ROWS, max(_BATCH_ELEMENTS // d**2, 1)), d))
        self._run: Run | None = None

    @property
    def inputs(self) -> dict[str, Array]:
        """Arguments of `equality.restore` and `equality.kept`, with `kept_` before their names."""
        arrays = {"lower": self.lower, "upper": self.upper}
        arrays |= {"step": self.step} if self.step.any() else {}
        arrays |= {"A": self.matrix, "b": self.target} if self.target.size else {}
        return {f"kept_{name}": array for name, array in arrays.items()}

    def spelt(self) -> tuple[list[str], list[str]]:
        """In Evo: the declarations of the `inputs`, and the arguments that pass them."""
        return (
            [f"input {name}: real{list(array.shape)}" for name, array in self.inputs.items()],
            [f"{name.removeprefix('kept_')} = {name}" for name in self.inputs],
        )

    def restore(self, rows: Array) -> Array:
        """Moves the rows in place. Gives for each its miss, which is 0 if it meets them all."""
        run = self._run = self._run or self._open(rows[0])
        externs = {"curved": self._residuals} if self.curved else {}
        misses, batch = np.empty(len(rows)), self._batch
        for first in range(0, len(rows), len(batch)):
            count = min(len(batch), len(rows) - first)
            part = slice(first, first + count)
            batch[:count] = rows[part]
            run._prepare({"count": count}, {"rows": batch}, externs)
            run._start(0)
            states = run.states
            rows[part], misses[part] = states["found.x"][:count], states["found.miss"][:count]
        return misses

    def are_met_at(self, x: Array) -> bool:
        """Nearly, since another program's rounding may have judged the point."""
        moved, width = x[None].copy(), self.upper - self.lower
        scale = np.maximum(abs(x), np.where(np.isfinite(width), width, 1))
        is_met = self.restore(moved)[0] == 0
        return bool(is_met and np.all(abs(moved - x) <= _SLIGHT[self._precision] * scale))

    def _open(self, point: Array) -> Run:
        """The nonlinear equalities are counted at the `point`."""
        lines, arguments = self.spelt()
        if self.curved:
            count = self._residuals(np.clip(point, self.lower, self.upper)[None]).shape[1]
            lines.append(f"extern objective curved(x: [d]) -> real[{count}]")
            arguments.append("h = curved")
        lines += [
            f"objective moved(x: [d]) = equality.restore(x, {', '.join(arguments)})",
            f"input rows: real{list(self._batch.shape)}",
            "param count: int = 0",
            f"state found = moved(rows, active = arange({len(self._batch)}) < count)",
        ]
        source, inputs = "\n".join(["import equality", *lines]), self.inputs | {"rows": self._batch}
        program = compile_for(source, inputs, self._precision, "cpu")
        run = Run(program._bundle, program._target, threads=1, history=False)
        run._prepare(None, inputs)
        return run

    def _residuals(self, x: Array) -> Array:
        columns = []
        with np.errstate(**self._users_errors):
            found = [each.values(x) for each in self.curved]
        for each, values in zip(self.curved, found, strict=True):
            rows, target = each.equalities(values.shape[1])
            columns.append(values[:, rows] - target)
        return np.hstack(columns)


def find_equalities(
    constraints: list[Constraint], arguments: Mapping[str, Any], precision: Precision
) -> tuple[list[Constraint], Equalities | None]:
    """The constraints that are left to judge, and the equalities that are kept.

    Genes that are not real cannot be moved a little, so they must meet an equality exactly.
    """
    check_columns(constraints, arguments)
    equalities = None
    if arguments.get("genes", "real") == "real" and any(c.has_equality for c in constraints):
        equalities = Equalities(constraints, arguments, precision)
        constraints = [each.without_equalities() for each in constraints]
    epsilon = 2.0**-23 if precision == "f32" else 2.0**-52
    return allow_for_rounding(constraints, arguments, epsilon), equalities
