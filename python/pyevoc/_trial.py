"""The objective under its budget, which one call of `minimize` spends on searches and probes."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import Array
from ._convergence import CALM_BATCHES, Point, Watch, best_of
from ._evaluator import Batch, Evaluator
from ._optimizer import Optimizer


class Account:
    """Spends the budget. Once the time is up, none of that is `left`."""

    def __init__(self, evaluator: Evaluator, budget: int) -> None:
        self._evaluator = evaluator
        self._users_errors: dict[str, Any] = dict(np.geterr())
        self.left, self.spent = budget, 0
        self.generation = -1
        self.is_called_off = self.is_out_of_time = False

    @property
    def is_over(self) -> bool:
        return self.is_called_off or not self.left

    def evaluate(self, rows: Array) -> tuple[Array, Array]:
        """The scores and the violations. Rows past the budget count as failed."""
        batch = Batch(rows, self._evaluator.objective.shape)
        if count := min(len(rows), self.left):
            try:
                self._evaluator.fill(batch, self.spent, count)
            finally:
                self.left -= batch.count
                self.spent += batch.count
                self._keep(batch)
            if self._evaluator.is_out_of_time and self.left:
                self.left, self.is_out_of_time = 0, True
        return batch.scores, batch.violations

    def _keep(self, batch: Batch) -> None:
        """Notes what a batch has found, even one that an exception has cut short."""
        raise NotImplementedError

    def _tell(self, optimizer: Optimizer, scores: Array, violations: Array) -> None:
        optimizer.tell(scores, violations if self._evaluator.objective.constraints else None)


class Trial(Account):
    """With a single objective. `calls_off` is asked after each generation.

    It keeps the handling of NumPy's errors under which the trial was made.
    """

    def __init__(
        self, evaluator: Evaluator, budget: int, calls_off: Callable[["Trial", float], bool] | None
    ) -> None:
        super().__init__(evaluator, budget)
        self._calls_off = calls_off
        self.generation_size = 0
        self._best: Point | None = None
        self.recent_bests: deque[Point] = deque(maxlen=CALM_BATCHES)
        # The evaluations, the score and the violation, each time that the best point has changed.
        self.gains: list[tuple[int, float, float]] = []

    @property
    def has_best(self) -> bool:
        return self._best is not None

    @property
    def best(self) -> Point:
        assert self._best is not None
        return self._best

    def advance(self, optimizer: Optimizer, watch: Watch) -> bool:
        """Runs a generation of a search, and gives whether the trial goes on."""
        if self.is_over:
            return False
        before, is_under_way = self.spent, True
        while is_under_way:
            rows = optimizer.ask()
            scores, violations = self.evaluate(rows)
            watch.add(rows, scores, violations)
            self._tell(optimizer, scores, violations)
            is_under_way = optimizer.asking
        self.generation += 1
        self.generation_size = self.spent - before
        self.recent_bests.append(self.best)
        if self._calls_off:
            convergence = watch.convergence
            with np.errstate(**self._users_errors):
                self.is_called_off = self._calls_off(self, convergence)
        return not self.is_over

    def _keep(self, batch: Batch) -> None:
        if not batch.count:
            return
        rows, scores, violations = batch.rows, batch.scores, batch.violations
        if batch.count < len(rows):
            rows, scores, violations = (a[batch.is_scored] for a in (rows, scores, violations))
        found = best_of(rows, scores, violations)
        if self._best is None or found.rank < self._best.rank:
            self._best = found
            self.gains.append((self.spent, found.score, found.violation))
