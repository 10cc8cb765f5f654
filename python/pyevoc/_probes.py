"""Evaluates points round the best one, to tell a minimum from a slope or a plateau."""

import enum
import math
from typing import NamedTuple

import numpy as np

from ._arrays import Array
from ._convergence import Point
from ._space import NEAR, Space
from ._trial import Trial

# Newton's step needs the square of this many evaluations.
_MOST_CURVED_VARIABLES = 50
_BISECTIONS = 40
_POWERS_OF_2 = np.outer([-1, 1], 2.0 ** np.arange(31)).ravel()
_BATCH_ELEMENTS = 2**20
# Scores of one point that differ by more than this share are random.
_REPEATABLE = 1e-6


class Ground(enum.Enum):
    MINIMUM = enum.auto()
    PLATEAU = enum.auto()
    # Also noise, and what the budget left untried.
    SLOPE = enum.auto()


class Finding(NamedTuple):
    ground: Ground
    point: Point
    # Of each variable, as the probes took it.
    size: Array | float = 0.0
    # The least that a first step added to the score. Scores closer than that are of one minimum.
    slack: float = 0.0
    # Whether a first step was infeasible or failed, so that there may be a way down along an edge.
    is_at_edge: bool = False

    def is_near(self, x: Array, share: float) -> bool:
        return bool(np.all(abs(x - self.point.x.astype(float)) <= share * self.size))


def usual_cost(space: Space) -> int:
    """The evaluations that confirm a smooth minimum."""
    d = space.variables
    hops = _hops(space, space.lower)[0].size if space.is_mixed else 0
    return 20 + 4 * d + 2 * hops + d * d * (d <= _MOST_CURVED_VARIABLES and space.genes == "real")


def probe(trial: Trial, space: Space, share: float, noise: float) -> Finding:
    """The first steps are that `share` of each variable's size. Gains within `noise` are ties."""
    if trial.best.score == -math.inf:
        return Finding(Ground.MINIMUM, trial.best)
    probes = _Probes(trial, space, noise)
    ground = Ground.SLOPE
    if probes.is_repeatable():
        if space.is_discrete.any():
            ground = probes.hop_and_walk(share)
        else:
            ground = probes.walk(share) if space.genes == "real" else probes.visit_neighbours()
    if ground is Ground.SLOPE or not trial.left:
        return Finding(Ground.SLOPE, probes.centre)
    return Finding(ground, trial.best, probes.size, probes.slack, probes.is_at_edge)


def is_creased(trial: Trial, space: Space, finding: Finding, share: float) -> bool:
    """Whether the score rises as |x| does, and not as x², so that no probe follows a valley."""
    if finding.ground is not Ground.MINIMUM or np.count_nonzero(finding.size) < 2:
        return False
    return _Probes(trial, space, 0.0).rises_linearly(share * finding.size)


def _hops(space: Space, x: Array) -> tuple[Array, Array]:
    """The axes and offsets to each other choice, and by each power of 2 of a variable's steps."""
    axes, offsets = [np.zeros(0, int)], [np.zeros(0)]
    for axis in np.flatnonzero(space.is_discrete):
        step, choices = space.kinds["step"][axis], space.kinds["choices"][axis]
        moves = np.arange(choices) - x[axis] if choices else step * _POWERS_OF_2
        room = space.lower[axis] - x[axis] - step / 2, space.upper[axis] - x[axis] + step / 2
        offsets.append(moves[(moves != 0) & (moves > room[0]) & (moves < room[1])])
        axes.append(np.full(offsets[-1].size, axis))
    return np.concatenate(axes), np.concatenate(offsets)


class _Probes:
    def __init__(self, trial: Trial, space: Space, noise: float) -> None:
        self._trial, self._space, self.centre = trial, space, trial.best
        self._x = self.centre.x.astype(float)
        self._tie = max(noise, space.rounding * abs(self.centre.score))
        self.size = np.zeros(space.variables)
        self.slack, self.is_at_edge = 0.0, False
        # Whether `walk` found a variable that has an effect.
        self._has_walls = False
        self._has_met_an_edge = False

    def is_repeatable(self) -> bool:
        """With random scores, the best is only the luckiest draw."""
        return bool(abs(self._changes(self._x[None])[0]) <= _REPEATABLE * abs(self.centre.score))

    def visit_neighbours(self) -> Ground:
        """Integers move by each power of 2, bits flip, and a permutation swaps adjacent places."""
        x, space = self._x, self._space
        if space.genes == "permutation":
            swaps = ([*x[:i], x[i + 1], x[i], *x[i + 2 :]] for i in range(x.size - 1))
            changes = np.array([self._changes(np.array([swapped]))[0] for swapped in swaps])
        elif space.genes == "binary":
            changes = self._along(np.arange(x.size), 1 - 2 * x)
        else:
            steps = _POWERS_OF_2[:, None]
            which, axes = np.nonzero((x + steps >= space.lower) & (x + steps <= space.upper))
            changes = self._along(axes, steps[which, 0])
        if np.any(changes < 0):
            return Ground.SLOPE
        return Ground.MINIMUM if changes.any() or not changes.size else Ground.PLATEAU

    def hop_and_walk(self, share: float) -> Ground:
        """Either kind of variable may have no effect, so long as the other has."""
        changes = self._along(*_hops(self._space, self._x))
        if np.any(changes < 0):
            return Ground.SLOPE
        ground = self.walk(share)
        if ground is Ground.SLOPE or self._has_walls or not changes.size:
            return ground
        return Ground.MINIMUM if changes.any() else Ground.PLATEAU

    def walk(self, share: float) -> Ground:
        """Goes both ways along each axis, with growing steps, until the score changes."""
        x, space = self._x, self._space
        self.size = size = np.where(space.is_discrete, 0, self._sizes())
        axes = np.repeat(np.flatnonzero((space.width > 0) & ~space.is_discrete), 2)
        signs = np.resize([-1.0, 1.0], axes.size)
        room = np.where(signs < 0, (x - space.lower)[axes], (space.upper - x)[axes])
        room = np.where(np.isfinite(room), room, 1000 * np.maximum(size, 1)[axes])
        step = share * size[axes]
        on_bound = room < step
        # A variable that is exactly 0, as on a bound, may belong far below its unit.
        zero = (x[axes] == 0) & ~on_bound
        if np.any(self._along(axes[zero], (1e-6 * signs * step)[zero]) < 0):
            return Ground.SLOPE

        reach, level = np.minimum(step, room), np.zeros(axes.size)
        first = np.zeros(axes.size)
        first[room > 0] = self._along(axes[room > 0], (signs * reach)[room > 0])
        first[on_bound] = 0
        changes = first.copy()
        while not np.any(changes < 0) and (going := (changes == 0) & (reach < room)).any():
            level[going], reach[going] = reach[going], np.minimum(4 * reach, room)[going]
            changes[going] = self._along(axes[going], (signs * reach)[going])
        # A long step off level ground may have leapt over a dip at its rim.
        far = (changes > 0) & (level > size[axes] / 100)
        if np.any(changes < 0) or self._dips(axes[far], (signs * level)[far], (signs * reach)[far]):
            return Ground.SLOPE
        if self._has_valley(axes[::2], step[::2], first.reshape(-1, 2)):
            return Ground.SLOPE

        rises = first[(first > 0) & (first < np.inf)]
        self.slack = max(float(rises.min()) if rises.size else 0.0, self._tie)
        self.is_at_edge = self._has_met_an_edge and bool(np.any(first == np.inf))
        matters = (changes > 0).reshape(-1, 2).any(axis=1)
        self._has_walls = bool(matters.any())
        is_walled = ((changes > 0) | on_bound).reshape(-1, 2)
        # A variable may have no effect, so long as the others lie in a true basin.
        is_basin = matters.all() or (matters.any() and is_walled[matters].all())
        return Ground.MINIMUM if is_basin else Ground.PLATEAU

    def rises_linearly(self, steps: Array | float) -> bool:
        """A quarter of a step gives a quarter of the rise at a crease, and else a sixteenth."""
        x, space = self._x, self._space
        move = steps * np.cos(np.arange(x.size))
        move = np.where((x - abs(move) >= space.lower) & (x + abs(move) <= space.upper), move, 0)
        changes = self._changes(x + np.outer([1, -1, 0.25, -0.25], move))
        return bool(changes[2:].sum() > changes[:2].sum() / 8)

    def _sizes(self) -> Array:
        """Small variables are on their way to 0 if that is no worse, and then have their unit."""
        size, unit = self._space.size(self._x), self._space.unit
        small = (abs(self._x) < NEAR * unit) & ~self._space.is_discrete
        if small.any() and self._changes(np.where(small, 0, self._x)[None])[0] <= 0:
            return np.where(small, unit, size)
        return size

    def _dips(self, axes: Array, level: Array, risen: Array) -> bool:
        """Bisects between offsets whose scores tie with the centre's, and ones that are higher."""
        for _ in range(_BISECTIONS if axes.size else 0):
            middle = level / 2 + risen / 2
            changes = self._along(axes, middle)
            if np.any(changes < 0):
                return True
            level, risen = np.where(changes > 0, [level, middle], [middle, risen])
        return False

    def _has_valley(self, axes: Array, steps: Array, rises: Array) -> bool:
        """Every axis leads up the walls of a narrow valley, but Newton's step follows its floor."""
        curved = np.all((rises > 0) & (rises < np.inf), axis=1)
        count = int(curved.sum())
        if not 2 <= count <= _MOST_CURVED_VARIABLES:
            return False
        moves = np.zeros((count, self._x.size))
        moves[np.arange(count), axes[curved]] = steps[curved]
        down, up = rises[curved].T
        i, j = np.triu_indices(count, 1)
        both = sum(self._changes(self._x + sign * (moves[i] + moves[j])) for sign in (-1, 1))
        hessian = np.diag(down + up)
        hessian[i, j] = hessian[j, i] = (both - hessian[i, i] - hessian[j, j]) / 2
        if not np.isfinite(hessian).all():
            return False
        curvatures, directions = np.linalg.eigh(hessian)
        newton = directions @ ((down - up) / 2 @ directions / abs(curvatures))
        # In first steps. A minimum less than one away is the centre's own.
        length = abs(newton).max()
        if not 1 < length < np.inf:
            return False
        lengths = np.minimum(length, 1 / NEAR) / 4.0 ** np.arange(8)
        tries = np.outer(lengths[lengths > 1] / length, newton @ moves)
        return bool(np.any(self._changes(self._x + tries) < 0))

    def _along(self, axes: Array, offsets: Array) -> Array:
        """The changes when each of these variables alone moves."""
        changes = np.empty(axes.size)
        count = max(_BATCH_ELEMENTS // self._x.size, 1)
        for first in range(0, axes.size, count):
            part = slice(first, first + count)
            points = np.tile(self._x, (len(axes[part]), 1))
            points[np.arange(len(points)), axes[part]] += offsets[part]
            changes[part] = self._changes(points)
        return changes

    def _changes(self, points: Array) -> Array:
        """Each score less the centre's: 0 for a tie, and +inf for an infeasible or failed point."""
        rows = self._space.to_rows(points)
        asked = abs(rows - self._x).max(axis=1)
        scores, violations = self._trial.evaluate(rows)
        changes = scores - self.centre.score
        changes[abs(changes) <= self._tie] = 0
        changes = np.where((violations == 0) & ~np.isnan(scores), changes, np.inf)
        self._has_met_an_edge |= bool(np.any(changes == np.inf))
        # A step that the equalities have taken back has met a wall, and not level ground.
        is_undone = abs(rows - self._x).max(axis=1) < asked / 1000
        return np.where(is_undone & (changes == 0), np.inf, changes)
