"""Weighs inequalities by their usual sizes, so that their units do not decide where "auto" goes."""

from typing import Any

import numpy as np

from ._arrays import Array
from ._constraints import Constraint


class Weights:
    """The sizes are those at the first rows that it is given, if there are at least two."""

    def __init__(self, constraints: list[Constraint]) -> None:
        self._constraints = constraints
        self._factors: list[Array] = []

    @property
    def are_known(self) -> bool:
        return bool(self._factors)

    def violations(self, rows: Array) -> tuple[Array, Array]:
        """For each row, in the constraints' own units and weighed."""
        values = [each.values(rows) for each in self._constraints]
        distances = [c.distances(v) for c, v in zip(self._constraints, values, strict=True)]
        own = sum((each.sum(axis=1) for each in distances), np.zeros(len(rows)))
        with np.errstate(all="ignore"):
            if len(rows) > 1 and not self._factors:
                self._factors = list(map(_factors, self._constraints, values))
            if not self._factors or sum(each.size for each in self._factors) == 1:
                return own, own
            return own, self.weighed(distances, own)

    def weighed(self, distances: list[Any], own: Any) -> Any:
        """From each constraint's distances, at a point or rows. It is 0 only where `own` is."""
        pairs = zip(distances, self._factors, strict=True)
        total = sum(np.sum(each * factors, axis=-1) for each, factors in pairs)
        return np.where(own > 0, np.maximum(total, 1e-30), own)


def _factors(constraint: Constraint, values: Array) -> Array:
    """One over each value's median distance from the nearer end of its range."""
    gaps = np.fmin(abs(values - constraint.lower), abs(values - constraint.upper))
    counted = [column[np.isfinite(column) & np.isfinite(1 / column)] for column in gaps.T]
    return np.array([1 / np.median(column) if column.size else 1.0 for column in counted])
