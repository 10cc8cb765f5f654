"""Reads the constraints of `minimize`, in SciPy's forms and in Evo's."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ._arguments import whole_number
from ._arrays import Array, to_numpy, widened
from ._errors import InputError
from ._named_calls import taking_rows
from ._names import Names
from ._setup import count_variables
from ._tracing.traced import Traced


class Constraint(NamedTuple):
    """`lower <= function(x) <= upper`."""

    function: Callable[[Array], Any]
    lower: Any
    upper: Any
    is_vectorized: bool
    # The same function of one point, if it may be traced.
    traceable: Callable[[Any], Any] | None = None
    # If it is linear: its matrix, for that number of variables.
    matrix: Callable[[int], Array] | None = None
    # The number of variables that it is made for, if that is known.
    columns: int | None = None

    @property
    def has_equality(self) -> bool:
        return bool(np.any(self._is_equality))

    @property
    def _is_equality(self) -> Array:
        return np.asarray(np.equal(self.lower, self.upper) & np.isfinite(self.lower))

    def equalities(self, count: int) -> tuple[Array, Array]:
        """Which of the function's `count` values are held to one number, and those numbers."""
        self.check_count(count)
        rows = np.flatnonzero(np.broadcast_to(self._is_equality, count))
        return rows, np.broadcast_to(self.lower, count)[rows]

    def without_equalities(self) -> "Constraint":
        return self._replace(
            lower=np.where(self._is_equality, -np.inf, self.lower),
            upper=np.where(self._is_equality, np.inf, self.upper),
        )

    def check_count(self, count: int) -> None:
        if self._is_equality.size not in (1, count):
            raise InputError(
                f"a constraint gives {count} values, but has {self._is_equality.size} ranges"
            )

    def violations(self, rows: Array) -> Array:
        """For each row, the sum of the distances to the range."""
        return np.asarray(self.distances(self.values(rows)).sum(axis=1))

    def values(self, rows: Array) -> Array:
        given = widened(rows.copy())
        function = self.function
        results = function(given) if self.is_vectorized else [_kept(function(x)) for x in given]
        values = to_numpy(results, "the values of a constraint")
        if values.dtype == bool:
            raise InputError("a constraint gives numbers, not bools: for `a <= b`, give `a - b`")
        if values.shape[:1] != (len(rows),):
            raise InputError(
                f"a constraint must give a row for each of the {len(rows)} points, "
                f"not the shape {values.shape}"
            )
        return values.reshape(len(rows), -1)

    def distances(self, values: Any) -> Any:
        # As in SciPy, a single value may be held to several ranges.
        if values.shape[-1] > 1:
            self.check_count(values.shape[-1])
        with np.errstate(invalid="ignore"):
            below = np.where(values >= self.lower, 0, self.lower - values)
            above = np.where(values <= self.upper, 0, values - self.upper)
        return below + above


def _kept(values: Any) -> Any:
    """A function may fill the same array for each point."""
    return values.copy() if isinstance(values, np.ndarray | list) else values


def read_constraints(given: Any, vectorized: bool, names: Names | None = None) -> list[Constraint]:
    items = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return [_read(item, vectorized, names) for item in items]


def check_columns(constraints: list[Constraint], arguments: Mapping[str, Any]) -> None:
    for each in constraints:
        if each.columns is not None and each.columns != (d := _length(arguments)):
            raise InputError(f"a linear constraint has {each.columns} columns, for {d} variables")


def _length(arguments: Mapping[str, Any]) -> int:
    return whole_number("length", arguments.get("length", count_variables(arguments)), 1)


def allow_for_rounding(
    constraints: list[Constraint], arguments: Mapping[str, Any], epsilon: float
) -> list[Constraint]:
    """Widens the ranges of linear constraints whose variables all have steps."""
    if not any(each.matrix for each in constraints):
        return constraints
    d = _length(arguments)
    if "space" in arguments:
        steps = arguments["space"]["step"]
    elif arguments.get("genes", "real") != "real":
        steps = np.ones(d)
    else:
        return constraints
    lower, upper = (to_numpy(arguments.get(side, d), "the bounds") for side in ("lower", "upper"))
    if any(side.size not in (1, d) for side in (lower, upper)):
        return constraints
    sizes = np.where(steps > 0, np.maximum(abs(lower), abs(upper)), 0)
    return [_forgiving(each, steps, epsilon * sizes) for each in constraints]


def _forgiving(constraint: Constraint, steps: Array, roundings: Array) -> Constraint:
    """Rounding alone would break 0.1 + 0.2 <= 0.3, and steps leave no other point nearby."""
    if not constraint.matrix:
        return constraint
    weights = abs(constraint.matrix(steps.size))
    constraint.check_count(len(weights))
    # It is 0 for a row with a real variable.
    finest = np.where(weights > 0, weights * steps, np.inf).min(axis=1)
    slack = np.fmin(4 * weights @ roundings, finest / 100)
    return constraint._replace(lower=constraint.lower - slack, upper=constraint.upper + slack)


def _read(item: Any, vectorized: bool, names: Names | None) -> Constraint:
    def of(function: Any, args: Any, lower: Any, upper: Any) -> Constraint:
        function = taking_rows(function, names)
        if isinstance(function, Traced):
            traced = function.with_args(tuple(args))
            return Constraint(traced, lower, upper, False, traced)
        return Constraint(lambda x: function(x, *args), lower, upper, vectorized)

    if callable(item):
        return of(item, (), -np.inf, 0.0)
    if isinstance(item, Mapping) and item.get("type") in ("eq", "ineq") and "fun" in item:
        return of(item["fun"], item.get("args", ()), 0.0, 0.0 if item["type"] == "eq" else np.inf)
    if hasattr(item, "lb") and hasattr(item, "ub"):
        limits = np.asarray(item.lb, float), np.asarray(item.ub, float)
        if hasattr(item, "fun"):
            return of(item.fun, (), *limits)
        if hasattr(item, "A"):
            dense = item.A.toarray if hasattr(item.A, "toarray") else lambda: item.A
            return Constraint(
                lambda x: (item.A @ x.T).T,
                *limits,
                True,
                lambda x: dense() @ x,
                lambda d: np.atleast_2d(np.asarray(dense(), float)),
                np.shape(item.A)[-1],
            )
        return Constraint(lambda x: x, *limits, True, lambda x: x, np.eye)
    raise InputError(f"a constraint must be a function or one of SciPy's, not {item!r}")
