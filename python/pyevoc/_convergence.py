"""Tells from its recent batches whether one search has come to rest."""

import math
from collections import deque
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ._arrays import Array
from ._space import NEAR, Space

CALM_BATCHES = 10
# The rounding errors of a whole computation stay below this share of its result.
_NOISE = 1e-10
# The box round a batch is seldom needed, so a small one keeps its points instead.
_MOST_KEPT_ELEMENTS = 2**16


class Point(NamedTuple):
    x: Array
    score: float
    violation: float

    @property
    def rank(self) -> tuple[float, float]:
        """As in the library: feasible points first, and failed ones last."""
        if math.isnan(self.score) or math.isnan(self.violation):
            return math.inf, math.inf
        return self.violation, self.score

    @property
    def is_valid(self) -> bool:
        return self.violation == 0 and self.score < math.inf


class Summary:
    """What the stopping rules need of some scored points."""

    def __init__(self, best: Point, median: float, points: Array) -> None:
        """`points` may be any that have the same box round them."""
        self.best = best
        # Of the valid scores; NaN if there are none.
        self.median = median
        self._points = points if points.size <= _MOST_KEPT_ELEMENTS else _corners(points)

    @classmethod
    def of(cls, rows: Array, scores: Array, violations: Array) -> "Summary":
        order = scores.argsort(kind="stable")
        if scores.item(order.item(-1)) < math.inf and not np.count_nonzero(violations):
            best, median = order.item(0), scores.item(order.item(len(order) // 2))
        else:
            best = np.lexsort((scores, np.where(np.isnan(scores), np.nan, violations))).item(0)
            valid = np.sort(scores[(scores < np.inf) & (violations == 0)])
            median = float(valid[valid.size // 2]) if valid.size else math.nan
        point = Point(rows[best].copy(), scores.item(best), violations.item(best))
        return cls(point, median, rows)

    @cached_property
    def corners(self) -> Array:
        return _corners(self._points)

    def first_variables(self) -> tuple[float, float]:
        """Of two of its points, the lesser first."""
        first, last = self._points.item(0, 0), self._points.item(-1, 0)
        return (first, last) if first < last else (last, first)


def _corners(points: Array) -> Array:
    return np.array([points.min(axis=0), points.max(axis=0)])


class Watch:
    """Points are compared by each variable's own size, and scores by their rounding.

    So the width of the bounds, and the units and offset of the scores, end no search.
    """

    def __init__(self, space: Space, tolerance: float) -> None:
        self._space, self._tolerance = space, max(tolerance, 2 * space.rounding)
        self._batches: deque[Summary] = deque(maxlen=CALM_BATCHES)
        self._ranks: deque[tuple[float, float]] = deque(maxlen=CALM_BATCHES)
        self._medians: deque[float] = deque(maxlen=CALM_BATCHES)
        self._record = (math.inf, math.inf)
        self._idle_batches = 0
        self._widest_gap = 0.0
        # Not if its batches are survivors, from whose copies mutation still makes other points.
        self.can_collapse = True
        # The best point of the recent batches, and how far their usual scores lie above it.
        self.leader = Point(np.zeros(space.variables), math.nan, math.nan)
        self.scatter = math.inf

    def add(self, batch: Summary) -> None:
        self._batches.append(self._without_hops(batch) if self._space.is_mixed else batch)
        self._ranks.append(rank := batch.best.rank)
        self._medians.append(-math.inf if math.isnan(batch.median) else batch.median)
        if rank < self._record:
            self._idle_batches, self._record, self.leader = 0, rank, batch.best
        else:
            self._idle_batches += 1
            # The record holds the lead for as long as it is recent.
            if self._idle_batches >= min(CALM_BATCHES, len(self._batches)):
                self.leader = self._batches[self._ranks.index(min(self._ranks))].best
        self.scatter = math.inf
        if len(self._batches) == CALM_BATCHES and self.leader.is_valid:
            highest = max(self._medians)
            self.scatter = 0.0 if highest == self.leader.score else highest - self.leader.score

    def _without_hops(self, batch: Summary) -> Summary:
        """A search that has come to rest still tries other values of its discrete variables."""
        gap = batch.median - batch.best.score
        self._widest_gap = max(self._widest_gap, gap)
        if not gap <= _NOISE * self._widest_gap:
            return batch
        corners = np.where(self._space.is_discrete, batch.best.x, batch.corners)
        return Summary(batch.best, batch.median, corners)

    @property
    def is_tied(self) -> bool:
        """Whether the better half of the scores are the same but for rounding."""
        return self.scatter == 0 or self._scores_agree(self._space.rounding)

    @property
    def is_gathered(self) -> bool:
        """Whether the points are at one place."""
        if len(self._batches) < CALM_BATCHES:
            return False
        return self._space.is_near(*self.corners(), max(NEAR, self._tolerance))

    @property
    def has_collapsed(self) -> bool:
        """Whether the points have gathered, and the search has nothing more to gain."""
        if not self.can_collapse:
            return False
        if self.is_tied or (self._idle_batches >= CALM_BATCHES and self._scores_agree(_NOISE)):
            return self.is_gathered
        # One batch is quicker to look at, and usually decides. So does a variable of two points.
        last = self._batches[-1]
        low, high = last.first_variables()
        if len(self._batches) < CALM_BATCHES or high - low > 2 * self._tolerance * max(abs(low), 1):
            return False
        return self._closeness(*last.corners) >= 1 and self.convergence >= 1

    @property
    def convergence(self) -> float:
        """The tolerance over the points' relative spread."""
        return self._closeness(*self.corners())

    def is_at(self, point: Point) -> bool:
        """Whether the search is at that point, or as good as it can tell."""
        if self._space.is_near(self.leader.x, point.x, max(NEAR, self._tolerance)):
            return True
        return point.is_valid and self.leader.score - point.score <= self.scatter < math.inf

    def _scores_agree(self, share: float) -> bool:
        return self.scatter <= share * abs(self.leader.score) < math.inf

    def corners(self) -> tuple[Array, Array]:
        """Of the box round the recent batches."""
        low, high = _corners(np.concatenate([each.corners for each in self._batches]))
        return low, high

    def _closeness(self, low: Array, high: Array) -> float:
        if self._space.genes != "real":
            return float(np.array_equal(low, high))
        low = low.astype(float)
        allowed = np.maximum(
            self._tolerance * self._space.size(low), self._space.rounding * abs(low)
        )
        return float(np.where(high > low, allowed / (high - low), np.inf).min())
