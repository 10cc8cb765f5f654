"""One call of `minimize` with several objectives."""

import math
from collections.abc import Callable

import numpy as np

from ._arrays import Array
from ._evaluator import Batch, Evaluator
from ._front import Front, find_front, read_population
from ._optimizer import Optimizer
from ._tracing.search import CompiledSearch
from ._trial import Account, Searcher


class FrontTrial(Account):
    """`calls_off` is asked after each whole generation."""

    def __init__(
        self, evaluator: Evaluator, budget: int, calls_off: Callable[["FrontTrial"], bool] | None
    ) -> None:
        super().__init__(evaluator, budget)
        self._calls_off = calls_off
        # The last whole generation's population, and the rows that have been scored since.
        self._candidates: list[tuple[Array, Array, Array]] = []
        # The least of any point that has not failed. The search's own may be weighed.
        self.violation = math.inf

    @property
    def front(self) -> Front:
        """Each point once, and none that has failed."""
        x, scores, violations = map(np.concatenate, zip(*self._candidates, strict=True))
        front = find_front(x, scores, np.where(_is_sound(scores, violations), violations, np.nan))
        rows = np.sort(np.unique(np.hstack(front), axis=0, return_index=True)[1])
        return Front(front.x[rows], front.fun[rows])

    def run(self, search: Searcher) -> None:
        if isinstance(search, CompiledSearch):
            self._run_compiled(search)
        else:
            self._run_in_steps(search)

    def _run_compiled(self, search: CompiledSearch) -> None:
        """No algorithm of several objectives evaluates more than its rows in a generation."""
        while not self.is_over and (search.generation < 0 or self.left >= search.rows):
            generation, made = search.generation, search.evaluations
            try:
                if generation < 0:
                    search.start()
                else:
                    room = 0 if self._calls_off else self.left - search.rows + 1
                    search.advance(room, self._evaluator.seconds_left())
            finally:
                # Also after Ctrl-C, since most of a long search lies after its last look.
                if search.generation > generation and search.evaluations - made <= self.left:
                    rows, scores, violations = read_population(search.states)
                    self._renew(rows, scores, violations)
                    sound = np.where(_is_sound(scores, violations), violations, np.inf)
                    if (least := sound.min()) < np.inf:
                        least = search.in_own_units(rows[sound.argmin()], float(least))
                    self.violation = min(self.violation, least)
                    self.generation = search.generation
                    self._charge(search.evaluations - made)
            if self.generation < 0:
                self.evaluate(search.states["x"])
                return
            self._report()

    def _report(self) -> None:
        if self._calls_off:
            with np.errstate(**self._users_errors):
                self.is_called_off = self._calls_off(self)

    def _run_in_steps(self, optimizer: Optimizer) -> None:
        while not self.is_over:
            rows, before = optimizer.ask(), self.spent
            scores, violations = self.evaluate(rows)
            if self.spent - before < len(rows):
                break
            optimizer.tell(scores, violations if self._evaluator.objective.constraints else None)
            if not optimizer.asking:
                self._renew(*read_population(optimizer.states))
                self.generation += 1
                self._report()

    def _keep(self, batch: Batch) -> None:
        self._candidates.append((batch.rows, batch.scores, batch.violations))
        sound = batch.violations[_is_sound(batch.scores, batch.violations)]
        self.violation = float(sound.min(initial=self.violation))

    def _renew(self, rows: Array, scores: Array, violations: Array) -> None:
        """Infinite scores may crowd out the others, so a population may have lost its front."""
        if self.violation > 0 or (_is_sound(scores, violations) & (violations == 0)).any():
            self._candidates = []
        else:
            front = self.front
            self._candidates = [(*front, np.zeros(len(front.x)))]
        self._candidates.append((rows, scores, violations))


def _is_sound(scores: Array, violations: Array) -> Array:
    """NaN and +inf both mark a failure."""
    return np.asarray((scores < np.inf).all(axis=1) & ~np.isnan(violations))
