"""The objective under its budget, which one call of `minimize` spends on searches and probes."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import Array
from ._convergence import CALM_BATCHES, Point, Summary, Watch
from ._evaluator import Batch, Evaluator
from ._names import Names
from ._optimizer import Optimizer
from ._tracing.search import CompiledSearch

Searcher = Optimizer | CompiledSearch


class Account:
    """Spends the budget. Once the time is up, none of that is `left`."""

    def __init__(self, evaluator: Evaluator, budget: int) -> None:
        self._evaluator = evaluator
        self._users_errors: dict[str, Any] = dict(np.geterr())
        self.left, self.spent = budget, 0
        self.generation = -1
        self.names: Names | None = None
        self.is_called_off = self.is_out_of_time = False

    @property
    def is_over(self) -> bool:
        return self.is_called_off or not self.left

    def evaluate(self, rows: Array) -> tuple[Array, Array]:
        """The scores, and the violations as weighed. Rows past the budget count as failed."""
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
        return batch.scores, batch.weighed

    def _charge(self, count: int) -> None:
        """For the evaluations that a compiled search has made."""
        self.left -= count
        self.spent += count
        if self._evaluator.on_scored:
            self._evaluator.on_scored(count, False)
        if self._evaluator.seconds_left() == 0 and self.left:
            self.left, self.is_out_of_time = 0, True

    def _keep(self, batch: Batch) -> None:
        """Notes what a batch has found, even one that an exception has cut short."""
        raise NotImplementedError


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
        # Numbers of evaluations, the largest first. `advance` returns before fewer are left.
        self.reserves: list[int] = []
        self._best: Point | None = None
        self._best_rank = (math.inf, math.inf)
        # Of the last batch, if all of it was scored.
        self._latest: Summary | None = None
        # The last search to take a step, and the rows that it asks for next.
        self._asked: tuple[Optimizer | None, Array | None] = None, None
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

    def advance(self, search: Searcher, watch: Watch) -> bool:
        """Runs a generation, or some if the search is compiled. Gives whether the trial goes on."""
        if self.is_over:
            return False
        if isinstance(search, CompiledSearch):
            self._leap(search, watch)
        else:
            self._step(search, watch)
        if self._calls_off:
            convergence = watch.convergence
            with np.errstate(**self._users_errors):
                self.is_called_off = self._calls_off(self, convergence)
        return not self.is_over

    def _step(self, optimizer: Optimizer, watch: Watch) -> None:
        before, has_ended = self.spent, False
        is_constrained = bool(self._evaluator.objective.constraints)
        rows = self._asked[1] if self._asked[0] is optimizer else None
        while not has_ended:
            rows, self._latest = optimizer.ask() if rows is None else rows, None
            scores, violations = self.evaluate(rows)
            watch.add(self._latest or Summary.of(rows, scores, violations))
            rows, has_ended = optimizer._tell_and_ask(
                scores, violations if is_constrained else None
            )
        self._asked = optimizer, rows
        self.generation += 1
        self.generation_size = self.spent - before
        self.recent_bests.append(self.best)

    def _leap(self, search: CompiledSearch, watch: Watch) -> None:
        """What the search has found in a generation that passes the budget is not used."""
        generation, made = search.generation, search.evaluations
        earlier, rank = self._best, self._best_rank
        try:
            if generation < 0:
                watch.can_collapse = not search.has_fixed_mutation
                search.start(closing=0 if self._calls_off else self.left - max([0, *self.reserves]))
            else:
                kept = [each + self.generation_size - 1 for each in self.reserves]
                room = self.left - max([search.most_in_a_generation, *kept])
                search.advance(0 if self._calls_off else room, self._evaluator.seconds_left())
        finally:
            if search.generation > generation and search.evaluations - made <= self.left:
                self.generation += search.generation - generation
                self.generation_size = (search.evaluations - made) // (
                    search.generation - generation
                )
                self._charge(search.evaluations - made)
                best = search.best
                self._offer(best, lambda: search.in_own_units(best.x, best.violation))
            elif search.generation > generation:
                if generation < 0:
                    self.evaluate(search.states["x"])
                self.left = 0
        if summaries := search.new_summaries():
            for summary, _ in summaries:
                watch.add(summary)
            self.recent_bests.extend(
                earlier if earlier and rank <= best.rank else best for _, best in summaries
            )

    def _keep(self, batch: Batch) -> None:
        if not batch.count:
            return
        rows, scores, weighed, own = batch.rows, batch.scores, batch.weighed, batch.violations
        if batch.count < len(rows):
            rows, scores, weighed, own = (a[batch.is_scored] for a in (rows, scores, weighed, own))
        summary = Summary.of(rows, scores, weighed)
        self._latest = summary if rows is batch.rows else None
        best = summary.best
        self._offer(best, lambda: float(own[(rows == best.x).all(axis=1).argmax()]))

    def _offer(self, found: Point, own_violation: Callable[[], float]) -> None:
        """It ranks by the violation as weighed, and is kept with that in the constraints' units."""
        if (rank := found.rank) < self._best_rank or self._best is None:
            if found.violation > 0:
                found = found._replace(violation=own_violation())
            self._best, self._best_rank = found, rank
            self.gains.append((self.spent, found.score, found.violation))
