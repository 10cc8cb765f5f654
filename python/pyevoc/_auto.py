"""`algorithm="auto"`: runs the library's `auto`, and probes each point at which it has settled.

Arguments that the module does not take belong to a first search, which comes before it. Genes that
are not real have only such searches.
"""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._convergence import Watch
from ._judge import Judge
from ._probes import Ground
from ._setup import AUTO, gaussian_method
from ._space import Space
from ._trial import Searcher, Trial

# So many searches of a genetic algorithm must end at the best point. Each covers the whole space.
_AGREEING = 5
_REFINEMENTS = 3

# Makes a search from an algorithm's name, a seed and options.
Maker = Callable[[str, int, dict[str, Any]], Searcher]


class Supervisor:
    def __init__(
        self, trial: Trial, space: Space, judge: Judge, make: Maker, seed: int, tolerance: float
    ) -> None:
        self._trial, self._space, self._judge, self._make = trial, space, judge, make
        self._tolerance = tolerance
        self._random = np.random.default_rng(seed)

    def run(self, algorithm: str, first: Searcher, stops: bool) -> bool:
        """Gives whether it has stopped because the searches agreed."""
        if self._space.genes != "real":
            return self._repeat(first, stops)
        if algorithm == AUTO:
            return self._oversee(first, stops)
        self._settle(self._follow(first))
        if self._trial.is_over:
            return False
        best, start = self._trial.best, self._space.start
        point = best.x if best.is_valid or start is None else start
        options = {"population": point, "budget": self._trial.left, "tolerance": self._tolerance}
        return self._oversee(self._start(AUTO, options), stops)

    def _oversee(self, search: Searcher, stops: bool) -> bool:
        trial, judge, watch = self._trial, self._judge, self._new_watch()
        settled = None
        while trial.advance(search, watch):
            is_polished, has_agreed = search._standing()
            if is_polished and trial.best is not settled and not judge.finding:
                judge.examine(watch)
                self._settle(None)
                settled = trial.best
            judge.examine_if_last_chance(watch)
            if stops and has_agreed and judge.ground is Ground.MINIMUM:
                return not trial.is_over
        return False

    def _repeat(self, first: Searcher, stops: bool) -> bool:
        trial, judge, space = self._trial, self._judge, self._space
        watch, agreeing = self._follow(first), 0
        while True:
            if not judge.finding:
                while trial.best.is_valid and not (judge.finding or trial.is_over):
                    judge.examine(watch)
                agreeing = int(judge.ground is Ground.MINIMUM)
            elif judge.ground is Ground.MINIMUM:
                agreeing += self._has_arrived(watch)
            if trial.is_over or (stops and agreeing >= _AGREEING):
                return not trial.is_over
            options = {"genes": space.genes, "length": space.variables, "size": 20}
            watch = self._follow(self._start("ga", options))

    def _settle(self, watch: Watch | None) -> None:
        """Searches close to the best point, until the probes find no way down from it."""
        trial, judge, space = self._trial, self._judge, self._space
        share = 1e-3
        for refinements in itertools.count():
            if trial.is_over:
                break
            if watch and watch.is_at(trial.best) and (self._is_at_rest(watch) or refinements):
                judge.examine(watch)
            elif refinements:
                share /= 100
            if judge.finding or trial.is_over or refinements == _REFINEMENTS:
                break
            if not trial.best.score < math.inf:
                break
            x = trial.best.x.astype(float)
            size = np.where(space.kinds["is_log"], 1, np.where(x == 0, space.unit, space.size(x)))
            options = {"mean": x, "sigma": np.maximum(share * size, np.finfo(space.dtype).tiny)}
            watch = self._follow(self._start(gaussian_method(space.variables), options))

    def _follow(self, search: Searcher) -> Watch:
        """Runs one search until it comes to rest, or stops gaining."""
        trial, watch = self._trial, self._new_watch()
        earlier = latest = (math.inf, math.inf)
        looked = trial.spent
        while trial.advance(search, watch):
            self._judge.examine_if_last_chance(watch)
            if self._is_at_rest(watch) if self._space.genes == "real" else self._has_arrived(watch):
                break
            latest = min(latest, watch.leader.rank)
            if trial.spent >= looked + self._patience():
                if not latest < earlier:
                    break
                earlier, latest, looked = latest, (math.inf, math.inf), looked + self._patience()
        return watch

    def _patience(self) -> int:
        """The evaluations in which a search must do better than in as many before."""
        usual = 100 * self._trial.generation_size if self._space.genes == "real" else 2000
        return usual + 30 * self._space.variables

    @staticmethod
    def _is_at_rest(watch: Watch) -> bool:
        return watch.is_tied or watch.has_collapsed

    def _has_arrived(self, watch: Watch) -> bool:
        """Whether the search has the score of the point that was last probed."""
        found = self._judge.finding
        if not found or found.ground is Ground.SLOPE:
            return False
        return watch.leader.is_valid and watch.leader.score == found.point.score

    def _new_watch(self) -> Watch:
        return Watch(self._space, self._tolerance)

    def _start(self, name: str, options: dict[str, Any]) -> Searcher:
        if self._space.genes in ("real", "integer"):
            options |= self._space.bounds
        return self._make(name, int(self._random.integers(2**63)), options)
