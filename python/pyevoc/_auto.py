"""`algorithm="auto"`: one search after another, until enough of them agree on the best point."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import Array
from ._convergence import Watch
from ._judge import Judge
from ._probes import Ground
from ._setup import gaussian_method, gaussian_size
from ._space import Space
from ._trial import Searcher, Trial

# So many searches must end at the best point. They would probably have met a basin of a tenth.
_AGREEING = 20
# Each search of a genetic algorithm covers the whole space.
_AGREEING_GENETIC = 5
_REFINEMENTS = 3
# A search is given up when it lies this many times its own scatter above the best.
_HOPELESS = 1e4
# A search within this share of each variable's size of a known minimum would only find it again.
_BASIN = 1e-2

# Makes a search from an algorithm's name, a seed and options.
Maker = Callable[[str, int, dict[str, Any]], Searcher]


class Portfolio:
    def __init__(
        self, trial: Trial, space: Space, judge: Judge, make: Maker, seed: int, tolerance: float
    ) -> None:
        self._trial, self._space, self._judge, self._make = trial, space, judge, make
        self._tolerance = tolerance
        self._random = np.random.default_rng(seed)

    def run(self, first: Searcher, stops: bool) -> bool:
        """Gives whether it has stopped because the searches agreed."""
        trial, judge = self._trial, self._judge
        spent = dict.fromkeys([self._evolution, self._broad_search, self._local_search], 0)
        needed = _AGREEING if self._space.genes == "real" else _AGREEING_GENETIC
        watch, agreeing = self._follow(first), 0
        for searches in itertools.count(1):
            if searches == 2 and self._space.genes == "real":
                self._survey()
            if not judge.finding:
                self._settle(watch)
                agreeing = int(judge.ground is Ground.MINIMUM)
            elif judge.ground is Ground.MINIMUM:
                agreeing += self._has_arrived(watch)
            if trial.is_over or (stops and agreeing >= needed):
                break
            if self._space.genes != "real":
                watch = self._genetic_search()
            elif agreeing == searches:
                # With no sign of a second minimum, the cheapest kind will do.
                watch = self._local_search()
            else:
                search, before = min(spent, key=spent.__getitem__), trial.spent
                watch = search()
                spent[search] += trial.spent - before
        return not trial.is_over

    def _survey(self) -> None:
        """Uniform points, which in few dimensions find a well that is deep but narrow."""
        d = self._space.variables
        if not self._trial.is_over:
            count = min(500 * min(d, 4), self._trial.left // 10, 2**20 // d)
            self._trial.evaluate(self._space.to_rows(self._anywhere(count)))

    def _evolution(self) -> Watch:
        """L-SHADE, which finds the best of many minima by combining the variables of its points."""
        d = self._space.variables
        size = min(max(18 * d, 50), 180)
        budget = max(min(self._trial.left // 2, 10_000 * d), size)
        options = {"size": size, "population": self._anywhere(size), "budget": budget}
        return self._follow(self._start("lshade", options), budget)

    def _broad_search(self) -> Watch:
        """CMA-ES with a large population, which sees the trend beneath ripples."""
        lower, upper = self._region()
        size = 10 * gaussian_size(self._space.variables)
        return self._gaussian(self._anywhere(1)[0], 0.3 * upper - 0.3 * lower, size=size)

    def _local_search(self) -> Watch:
        """CMA-ES with a short first step, which ends in the basin where it starts."""
        lower, upper = self._region()
        kinds = self._space.kinds
        mean, reach = kinds.scaled(self._anywhere(1)[0]), upper / 2 - lower / 2
        if self._random.random() < 1 / 3:
            # Bounds are often generous by orders of magnitude, which uniform points never span.
            origin = np.clip(0, lower, upper)
            decades = 4 * self._random.random() + self._random.random(mean.size)
            shrinking = np.where(kinds["is_log"] | (kinds["choices"] > 0), 1, 10**-decades)
            mean, reach = origin + shrinking * (mean - origin), shrinking * reach
        return self._gaussian(self._point_at(mean), 10 ** self._random.uniform(-2, -0.5) * reach)

    def _genetic_search(self) -> Watch:
        options = {"genes": self._space.genes, "length": self._space.variables, "size": 20}
        return self._follow(self._start("ga", options))

    def _settle(self, watch: Watch) -> None:
        """Searches close to a new best point, until it is at the bottom of its basin."""
        trial, judge, space = self._trial, self._judge, self._space
        if trial.is_over:
            return
        if space.genes != "real":
            while trial.best.is_valid and not (judge.finding or trial.is_over):
                judge.examine(watch)
            return
        share = 1e-3
        for refinements in itertools.count():
            if watch.is_at(trial.best) and (watch.is_tied or watch.has_collapsed or refinements):
                judge.examine(watch)
            elif refinements:
                share /= 100
            if judge.finding or trial.is_over or refinements == _REFINEMENTS:
                break
            if not trial.best.score < math.inf:
                break
            x = trial.best.x.astype(float)
            size = np.where(x == 0, space.unit, space.size(x))
            watch = self._gaussian(x, share * np.where(space.kinds["is_log"], 1, size))

    def _follow(self, optimizer: Searcher, budget: int | None = None) -> Watch:
        """Runs one search to its end. One with no budget of its own ends when it stops gaining."""
        trial, space = self._trial, self._space
        watch, began = Watch(space, self._tolerance), trial.spent
        earlier = latest = (math.inf, math.inf)
        next_look = None
        while trial.advance(optimizer, watch):
            self._judge.examine_if_last_chance(watch)
            if self._has_arrived(watch) or (space.genes == "real" and self._is_spent(watch)):
                break
            latest = min(latest, watch.leader.rank)
            next_look = next_look or began + (budget or self._patience())
            if trial.spent >= next_look:
                if budget or not latest < earlier:
                    break
                earlier, latest = latest, (math.inf, math.inf)
                next_look += self._patience()
        return watch

    def _patience(self) -> int:
        """The evaluations in which a search must do better than in as many before."""
        usual = 100 * self._trial.generation_size if self._space.genes == "real" else 2000
        return usual + 30 * self._space.variables

    def _is_spent(self, watch: Watch) -> bool:
        behind = watch.leader.score - self._trial.best.score
        return watch.is_tied or watch.has_collapsed or behind > _HOPELESS * watch.scatter

    def _has_arrived(self, watch: Watch) -> bool:
        """Whether the search has come down to the ground that was last probed."""
        found = self._judge.finding
        if not found or found.ground is Ground.SLOPE or not watch.leader.is_valid:
            return False
        is_discrete = self._space.genes != "real" or self._space.is_discrete.all()
        if is_discrete or found.point.score == -math.inf:
            return watch.leader.score == found.point.score
        if watch.leader.score + watch.scatter <= found.point.score + found.slack:
            return True
        if not found.is_near(watch.leader.x, _BASIN):
            return False
        return all(found.is_near(corner, _BASIN) for corner in watch.corners(points=50))

    def _gaussian(self, mean: Array, sigma: Array, **options: int) -> Watch:
        sigma = np.maximum(sigma, np.finfo(self._space.dtype).tiny)
        name = gaussian_method(self._space.variables)
        return self._follow(self._start(name, {"mean": mean, "sigma": sigma, **options}))

    def _start(self, name: str, options: dict[str, Any]) -> Searcher:
        if self._space.genes in ("real", "integer"):
            options |= self._space.bounds
        return self._make(name, int(self._random.integers(2**63)), options)

    def _region(self) -> tuple[Array, Array]:
        """The coordinates' bounds. A missing one lies some times the size from the best point."""
        space = self._space
        largest = float(np.finfo(space.dtype).max) / 100
        x = np.clip(self._trial.best.x.astype(float), -largest, largest)
        start = x if space.start is None else space.start
        reach = 3 * np.clip(np.maximum(abs(x), abs(start)), space.unit, largest)
        lower = np.where(np.isfinite(space.lower), space.lower, x - reach)
        return space.kinds.edges(lower, np.where(np.isfinite(space.upper), space.upper, x + reach))

    def _anywhere(self, count: int) -> Array:
        lower, upper = self._region()
        shares = self._random.random((count, lower.size))
        return self._point_at((1 - shares) * lower + shares * upper)

    def _point_at(self, coordinates: Array) -> Array:
        space = self._space
        return space.to_rows(space.kinds.unscaled(coordinates)) if space.is_mixed else coordinates
