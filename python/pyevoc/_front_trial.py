"""One call of `minimize` with several objectives."""

import math
from collections.abc import Callable

import numpy as np

from ._arrays import Array
from ._evaluator import Batch, Evaluator
from ._front import Front, find_front, read_population
from ._optimizer import Optimizer
from ._trial import Account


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

    def run(self, optimizer: Optimizer) -> None:
        while not self.is_over:
            rows, before = optimizer.ask(), self.spent
            scores, violations = self.evaluate(rows)
            if self.spent - before < len(rows):
                break
            self._tell(optimizer, scores, violations)
            if not optimizer.asking:
                self._candidates = [read_population(optimizer.states)]
                self.generation += 1
                if self._calls_off:
                    with np.errstate(**self._users_errors):
                        self.is_called_off = self._calls_off(self)

    def _keep(self, batch: Batch) -> None:
        self._candidates.append((batch.rows, batch.scores, batch.violations))
        is_sound = ~(np.isnan(batch.scores).any(axis=1) | np.isnan(batch.violations))
        self.violation = float(batch.violations[is_sound].min(initial=self.violation))
