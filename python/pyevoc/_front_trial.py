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
        # The least of any point that has not failed.
        self.violation = math.inf

    @property
    def front(self) -> Front:
        return find_front(*map(np.concatenate, zip(*self._candidates, strict=True)))

    def run(self, search: Searcher) -> None:
        if isinstance(search, CompiledSearch):
            self._run_compiled(search)
        else:
            self._run_in_steps(search)

    def _run_compiled(self, search: CompiledSearch) -> None:
        """No algorithm of several objectives evaluates more than its rows in a generation."""
        while not self.is_over and (search.generation < 0 or self.left >= search.rows):
            made = search.evaluations
            if search.generation < 0:
                search.start()
            else:
                room = 0 if self._calls_off else self.left - search.rows + 1
                search.advance(room, self._evaluator.seconds_left())
            x, scores, violations = read_population(search.states)
            if search.evaluations - made > self.left:
                self.evaluate(x)
                return
            self._candidates = []
            self._note(x, scores, violations)
            self.generation = search.generation
            self._charge(search.evaluations - made)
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
            self._tell(optimizer, scores, violations)
            if not optimizer.asking:
                self._candidates = [read_population(optimizer.states)]
                self.generation += 1
                self._report()

    def _keep(self, batch: Batch) -> None:
        self._note(batch.rows, batch.scores, batch.violations)

    def _note(self, rows: Array, scores: Array, violations: Array) -> None:
        self._candidates.append((rows, scores, violations))
        is_sound = ~(np.isnan(scores).any(axis=1) | np.isnan(violations))
        self.violation = float(violations[is_sound].min(initial=self.violation))
