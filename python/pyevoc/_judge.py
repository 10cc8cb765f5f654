"""Decides when the best point is probed, and so whether the search has settled there."""

import math

from ._convergence import CALM_BATCHES, Watch
from ._probes import Finding, Ground, is_creased, probe, usual_cost
from ._space import NEAR, Space
from ._trial import Trial


class Judge:
    def __init__(self, trial: Trial, space: Space, tolerance: float) -> None:
        self._trial, self._space, self._share = trial, space, min(max(NEAR, tolerance), 0.1)
        self._finding: Finding | None = None
        # For probes of level ground, and of a smooth minimum.
        trial.reserves = [usual_cost(space) + 100 * space.variables, usual_cost(space)]

    @property
    def finding(self) -> Finding | None:
        """The last one, unless the best point has since left that ground."""
        if found := self._finding:
            best = self._trial.best
            if best.score >= found.point.score - found.slack:
                return found
            if found.ground is Ground.MINIMUM and found.is_near(best.x, self._share):
                return found
        return None

    @property
    def ground(self) -> Ground | None:
        return self.finding.ground if self.finding else None

    def examine(self, watch: Watch) -> None:
        """For a search that has come to rest at the best point."""
        if self._trial.best.is_valid and not self._trial.is_over:
            noise = watch.scatter if watch.has_collapsed and watch.scatter < math.inf else 0.0
            self._finding = probe(self._trial, self._space, self._share, noise)

    def examine_if_last_chance(self, watch: Watch) -> None:
        """Call it after each generation. A best point that still moves is not worth probing."""
        trial, reserves = self._trial, self._trial.reserves
        room = trial.left - trial.generation_size
        if not reserves or room >= reserves[0]:
            return
        trial.reserves = [each for each in reserves if room >= each]
        if self.finding or len(trial.recent_bests) < CALM_BATCHES:
            return
        if self._space.is_near(trial.best.x, trial.recent_bests[0].x, 100 * NEAR):
            self.examine(watch)
            found = None if watch.is_gathered else self._finding
            if found and (found.is_at_edge or is_creased(trial, self._space, found, self._share)):
                self._finding = None
