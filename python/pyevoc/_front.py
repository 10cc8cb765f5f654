"""The feasible points that no other one dominates."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Array
from ._errors import InputError
from ._extras import import_extra
from ._plots import plot_front


class Front(NamedTuple):
    """Points and their scores, a row for each, sorted by the first objective.

    If the variables have names, `x` is a dictionary with a column for each.
    """

    x: Any
    fun: Array

    def to_pandas(self) -> Any:
        """A `DataFrame` with the columns of `--front`: `f1`, `f2`, … and `x1`, `x2`, …."""
        columns = _numbered("f", self.fun)
        variables = self.x if isinstance(self.x, dict) else _numbered("x", self.x)
        if not columns.keys().isdisjoint(variables):
            raise InputError("a variable has the name of a column of scores, such as 'f1'")
        # A single point may have a choice that is itself a list.
        is_point = isinstance(self.x, dict) and len(self.fun) == 1
        for name, values in variables.items():
            columns[name] = [values] if is_point and not isinstance(values, np.ndarray) else values
        return import_extra("pandas", "to_pandas").DataFrame(columns)

    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draws the scores with matplotlib, and gives the `Axes`."""
        return plot_front(self.fun, ax, style)


def _numbered(letter: str, rows: Array) -> dict[str, Any]:
    return {f"{letter}{number}": column for number, column in enumerate(rows.T, 1)}


def find_front(x: Array, scores: Array, violations: Array) -> Front:
    """Equal points each keep their row."""
    valid = np.flatnonzero((violations == 0) & ~np.isnan(scores).any(axis=1))
    # In this order, a point can only be dominated by an earlier one.
    left = valid[np.lexsort(scores[valid].T[::-1])]
    columns, kept = np.ascontiguousarray(scores[left].T), []
    while left.size:
        first = columns[:, :1]
        kept.append(left[(columns == first).all(axis=0)])
        is_open = (columns < first).any(axis=0)
        left, columns = left[is_open], columns[:, is_open]
    rows = np.concatenate([left, *kept])
    return Front(x[rows].reshape(len(rows), int(np.prod(x.shape[1:]))), scores[rows])


def read_population(fields: Mapping[str, Array]) -> tuple[Array, Array, Array]:
    """The points, scores and violations of an algorithm's state."""
    scores = fields["fitness"]
    if scores.ndim != 2:
        raise InputError("a single objective has no front; see `best_x` and `best_fitness`")
    return (
        fields["x"] if "x" in fields else np.empty((len(scores), 0)),
        scores.astype(float),
        fields["violation"] if "violation" in fields else np.zeros(len(scores)),
    )
