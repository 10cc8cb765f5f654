"""Moves the points of `minimize` onto its equalities, as the library's module `equality` does.

That module serves a compiled search. This one serves functions that only Python can call, so it
takes each of Newton's steps for a whole batch.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arrays import Array, to_numpy
from ._constraints import Constraint, allow_for_rounding, check_columns
from ._errors import InputError
from ._setup import count_variables
from ._variables import Kinds

_MOST_STEPS, _MOST_SETBACKS = 50, 3
_BATCH_ELEMENTS = 2**22


class Equalities:
    """`matrix @ x == target`, and the rows of the `curved` constraints whose range is one value."""

    def __init__(self, constraints: list[Constraint], arguments: Mapping[str, Any]) -> None:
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
        self._kinds: Kinds = arguments.get("space") or Kinds.real(d)
        # Variables with steps are not moved.
        self.step = self._kinds["step"]
        self.curved = [each for each in constraints if each.has_equality and not each.matrix]
        self.matrix, self.target = np.empty((0, d)), np.empty(0)
        for each in constraints:
            if each.has_equality and each.matrix:
                matrix = each.matrix(d)
                rows, target = each.equalities(len(matrix))
                self.matrix = np.vstack([self.matrix, matrix[rows]])
                self.target = np.append(self.target, target)
        self._users_errors: dict[str, Any] = dict(np.geterr())

    def restore(self, rows: Array) -> Array:
        """Moves the rows in place. Gives for each its miss, which is 0 if it meets them all."""
        misses = np.empty(len(rows))
        count = max(_BATCH_ELEMENTS // rows.shape[1] // (rows.shape[1] if self.curved else 64), 1)
        with np.errstate(all="ignore"):
            box = _Box(self, rows.dtype)
            for first in range(0, len(rows), count):
                part = slice(first, first + count)
                x, misses[part] = self._newton(rows[part], box, bool(self.curved))
                if self.curved and self.target.size and (missed := misses[part] != 0).any():
                    x[missed] = self._newton(x[missed], box, False)[0]
                rows[part] = x
        return misses

    def are_met_at(self, x: Array) -> bool:
        """With twice the tolerance, since another program's rounding may have judged the point."""
        box, rows = _Box(self, x.dtype), x[None]
        values = self._values(rows, bool(self.curved))
        slopes = self._or_by_steps(rows, values, self._slopes(rows, values, box))
        return bool(box.holds(rows, values, slopes, 2 * box.tolerance).all())

    def _curved_values(self, x: Array) -> Array:
        columns = []
        with np.errstate(**self._users_errors):
            found = [each.values(x) for each in self.curved]
        for each, values in zip(self.curved, found, strict=True):
            rows, target = each.equalities(values.shape[1])
            columns.append(values[:, rows] - target)
        return np.hstack(columns)

    def _values(self, x: Array, is_curved: bool) -> Array:
        flat = np.einsum("nd,md->nm", x, self.matrix) - self.target
        return np.hstack([flat, self._curved_values(x)]) if is_curved else flat

    def _slopes(self, x: Array, values: Array, box: "_Box") -> Array:
        flat = np.tile(self.matrix, (len(x), 1, 1))
        curved = values[:, self.target.size :]
        if not curved.size:
            return flat
        reach = box.reach(x)
        beside = box.clip(np.where(x + reach <= box.upper, x + reach, x - reach))
        return np.hstack([flat, self._secants(x, curved, beside, np.flatnonzero(box.unit))])

    def _or_by_steps(self, x: Array, values: Array, slopes: Array) -> Array:
        """An equality that no real variable changes has only its slopes to the next steps."""
        first, slopes = self.target.size, slopes.copy()
        is_flat = ~slopes[:, first:].any(axis=2) & (values[:, first:] != 0)
        if self.step.any() and (i := np.flatnonzero(is_flat.any(axis=1))).size:
            beside = x[i] + np.where(x[i] - self.step / 2 > self.lower, -self.step, self.step)
            beside = self._kinds.nearest(beside, self.lower, self.upper).astype(x.dtype)
            found = self._secants(x[i], values[i, first:], beside, np.flatnonzero(self.step))
            slopes[i, first:] = np.where(is_flat[i, :, None], found, slopes[i, first:])
        return slopes

    def _secants(self, x: Array, curved: Array, beside: Array, axes: Array) -> Array:
        """The slopes when each of the `axes` alone goes to its value in `beside`; otherwise 0."""
        n, d = x.shape
        slopes = np.zeros((*curved.shape, d))
        if axes.size:
            points = np.where(np.arange(d) == axes[:, None], beside[:, None], x[:, None])
            found = self._curved_values(points.reshape(-1, d)).reshape(n, axes.size, -1)
            rises = found.transpose(0, 2, 1) - curved[:, :, None]
            slopes[:, :, axes] = rises / (beside - x)[:, None, axes]
        return np.where(np.isfinite(slopes), slopes, 0)

    def _newton(self, start: Array, box: "_Box", is_curved: bool) -> tuple[Array, Array]:
        x = box.clip(start)
        values = self._values(x, is_curved)
        slopes = self._slopes(x, values, box)
        steepness = (abs(slopes) * box.unit).sum(axis=2)
        weights = np.where(steepness > 0, 1 / steepness, 0)
        distance = (abs(values) * weights).max(axis=1)
        best_x, best_values, best_slopes = x.copy(), values.copy(), slopes.copy()
        least, setbacks = distance.copy(), np.zeros(len(x), int)
        is_exact = np.asarray(box.holds(x, values, slopes, 2 * box.epsilon).all(axis=1))
        for _ in range(_MOST_STEPS):
            i = np.flatnonzero(~is_exact & (setbacks < _MOST_SETBACKS) & np.isfinite(distance))
            if not i.size:
                break
            before, earlier = distance[i], x[i]
            x[i] = _shifted(x[i], slopes[i], -values[i], box)
            values[i] = self._values(x[i], is_curved)
            distance[i] = (abs(values[i]) * weights[i]).max(axis=1)
            is_met = box.holds(x[i], values[i], slopes[i], box.tolerance).all(axis=1)
            # Slopes are costly, and serve for as long as they are near and bring a quick gain.
            is_far = (abs(x[i] - earlier) > box.sizes(x[i]) / 2).any(axis=1)
            if (j := i[is_far | (~is_met & (distance[i] > before / 30))]).size:
                slopes[j] = self._slopes(x[j], values[j], box)
            setbacks[i] += ~(distance[i] < 0.9 * least[i]) * np.where(is_met, _MOST_SETBACKS, 1)
            j = i[distance[i] < least[i]]
            best_x[j], best_values[j], best_slopes[j] = x[j], values[j], slopes[j]
            least[j] = distance[j]
            is_exact[j] = box.holds(x[j], values[j], slopes[j], 2 * box.epsilon).all(axis=1)
        best_slopes = self._or_by_steps(best_x, best_values, best_slopes)
        off, span = abs(best_values), (abs(best_slopes) * box.widths).sum(axis=2)
        shares = off / (off + np.where(span > 0, span, 1))
        is_met = box.holds(best_x, best_values, best_slopes, box.tolerance)
        return best_x, np.where(is_met, 0, shares).sum(axis=1)


class _Box:
    """The bounds and the measures of points of one type."""

    def __init__(self, of: Equalities, dtype: Any) -> None:
        self.lower, self.upper, self._dtype = of.lower.astype(dtype), of.upper.astype(dtype), dtype
        width = self.upper.astype(float) - self.lower
        self.widths = np.where(np.isfinite(width), width, 1)
        # What a move of each variable is measured in; 0 if it cannot move.
        self._is_held = of.step > 0
        self.unit = np.where(self._is_held, 0, self.widths)
        self.epsilon = float(np.finfo(dtype).eps)
        self.tolerance = 1e-5 if dtype == np.float32 else 1e-10
        # What stands for the size of a variable that is near 0.
        self._small = np.where((of.lower <= 0) & (of.upper >= 0), np.minimum(self.unit, 1), 0)

    def clip(self, x: Array) -> Array:
        return np.asarray(np.fmin(np.fmax(x, self.lower), self.upper), self._dtype)

    def sizes(self, x: Array) -> Array:
        return np.asarray(np.maximum(abs(x), self.epsilon**0.25 * self._small))

    def reach(self, x: Array) -> Array:
        """How far from `x` a slope is measured."""
        usual = np.sqrt(self.epsilon) * np.maximum(abs(x), self.epsilon**0.25 * self.unit)
        return np.asarray(np.minimum(usual, np.maximum(abs(x), self._small) / 100))

    def holds(self, x: Array, values: Array, slopes: Array, share: float) -> Array:
        """A variable with steps is exact but for rounding."""
        shares = np.where(self._is_held, min(share, 4 * self.epsilon), share)
        return np.asarray(abs(values) <= _times(abs(slopes), shares * self.sizes(x)))


def _times(matrices: Array, vectors: Array) -> Array:
    return np.asarray(np.einsum("nmd,nd->nm", matrices, vectors))


def _shifted(x: Array, slopes: Array, change: Array, box: _Box) -> Array:
    """For each row, the nearest point of the box that makes the change, by the dual problem."""
    m = change.shape[1]
    low, high = (
        np.where(box.unit > 0, (side - x.astype(float)) / box.unit, 0)
        for side in (box.lower, box.upper)
    )
    scaled = slopes * box.unit
    steepest = abs(scaled).max(axis=2)
    scaled = np.where(steepest[:, :, None] > 0, scaled / steepest[:, :, None], 0)
    wanted = np.where(steepest > 0, change / steepest, 0)
    enough = 1e-6 * abs(wanted).max(axis=1)
    free, inside, left = np.zeros(x.shape), np.zeros(x.shape), wanted
    going = enough > 0
    for _ in range(20 + 2 * m):
        if not going.any():
            break
        gram = np.einsum("nid,njd->nij", scaled * (free == inside)[:, None], scaled)
        p = np.linalg.solve(gram + 1e-10 * np.eye(m), left[:, :, None])[:, :, 0]
        p[~going] = 0
        way = np.einsum("nm,nmd->nd", p, scaled)
        free = free + _length(free, way, (p * left).sum(axis=1), low, high)[:, None] * way
        earlier, inside = inside, np.minimum(np.maximum(free, low), high)
        left = wanted - _times(scaled, inside)
        most = abs(left).max(axis=1)
        going &= (most > enough) & (abs(inside - earlier).max(axis=1) > 1e-4 * most)
    point = np.where(free <= low, box.lower, np.where(free >= high, box.upper, x + box.unit * free))
    moves = np.isfinite(point).all(axis=1, keepdims=True) & (box.unit > 0)
    return np.where(moves, box.clip(point), x)


def _length(free: Array, way: Array, slope: Array, low: Array, high: Array) -> Array:
    """The best, up to 1. The dual's slope falls linearly between those that pass a bound."""
    inside = np.minimum(np.maximum(free, low), high)

    def slope_at(t: Array) -> Array:
        moved = np.minimum(np.maximum(free + t[:, None] * way, low), high)
        return np.asarray(slope - (way * (moved - inside)).sum(axis=1))

    whole = np.ones(len(free))
    is_too_far = slope_at(whole) < 0
    if not is_too_far.any():
        return whole
    passes = np.column_stack([0 * whole, (low - free) / way, (high - free) / way, whole])
    knots, rows = np.sort(np.where(passes < 1, np.maximum(passes, 0), 1)), np.arange(len(free))
    first, last = np.zeros(len(free), int), np.full(len(free), knots.shape[1] - 1)
    while (last - first > 1).any():
        middle = (first + last) // 2
        first, last = np.where(slope_at(knots[rows, middle]) < 0, [first, middle], [middle, last])
    a, b = knots[rows, first], knots[rows, last]
    rising = slope_at(a)
    return np.where(is_too_far, a + (b - a) * rising / (rising - slope_at(b)), 1)


def find_equalities(
    constraints: list[Constraint], arguments: Mapping[str, Any], precision: str
) -> tuple[list[Constraint], Equalities | None]:
    """The constraints that are left to judge, and the equalities that are kept.

    Genes that are not real cannot be moved a little, so they must meet an equality exactly.
    """
    check_columns(constraints, arguments)
    equalities = None
    if arguments.get("genes", "real") == "real" and any(c.has_equality for c in constraints):
        equalities = Equalities(constraints, arguments)
        constraints = [each.without_equalities() for each in constraints]
    epsilon = 2.0**-23 if precision == "f32" else 2.0**-52
    return allow_for_rounding(constraints, arguments, epsilon), equalities
