"""The objective under its budget, which one call of `minimize` spends on searches and probes."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Array, to_numpy, to_scores
from ._constraints import Constraint
from ._convergence import CALM_BATCHES, Point, Watch, best_of
from ._errors import InputError
from ._optimizer import Optimizer

_BATCH_HINT = "f gets one point at a time; if it takes a batch of rows, give vectorized=True"


class Objective(NamedTuple):
    f: Callable[..., Any]
    args: tuple[Any, ...]
    is_vectorized: bool
    constraints: list[Constraint]


class Trial:
    """`calls_off` is asked after each generation.

    It and the objective keep the handling of NumPy's errors under which the trial was made.
    """

    def __init__(
        self, objective: Objective, budget: int, calls_off: Callable[["Trial", float], bool] | None
    ) -> None:
        self._objective, self._calls_off = objective, calls_off
        self._users_errors: dict[str, Any] = dict(np.geterr())
        self.left, self.spent = budget, 0
        self.generation, self.generation_size = -1, 0
        self.is_called_off = False
        self._best: Point | None = None
        self.recent_bests: deque[Point] = deque(maxlen=CALM_BATCHES)

    @property
    def best(self) -> Point:
        assert self._best is not None
        return self._best

    @property
    def is_over(self) -> bool:
        return self.is_called_off or not self.left

    def evaluate(self, rows: Array) -> tuple[Array, Array]:
        """The scores and the violations. Rows past the budget count as failed."""
        scores, violations = np.full((2, len(rows)), np.nan)
        if count := min(len(rows), self.left):
            with np.errstate(**self._users_errors):
                scores[:count] = self._scores(rows[:count].copy())
                violations[:count] = 0
                for constraint in self._objective.constraints:
                    violations[:count] += constraint.violations(rows[:count])
            self.left -= count
            self.spent += count
            found = best_of(rows, scores, violations)
            if self._best is None or found.rank < self._best.rank:
                self._best = found
        return scores, violations

    def advance(self, optimizer: Optimizer, watch: Watch) -> bool:
        """Runs a generation of a search, and gives whether the trial goes on."""
        if self.is_over:
            return False
        before, is_under_way = self.spent, True
        while is_under_way:
            rows = optimizer.ask()
            scores, violations = self.evaluate(rows)
            watch.add(rows, scores, violations)
            optimizer.tell(scores, violations if self._objective.constraints else None)
            is_under_way = optimizer.asking
        self.generation += 1
        self.generation_size = self.spent - before
        self.recent_bests.append(self.best)
        if self._calls_off:
            convergence = watch.convergence
            with np.errstate(**self._users_errors):
                self.is_called_off = self._calls_off(self, convergence)
        return not self.is_over

    def _scores(self, rows: Array) -> Array:
        f, args = self._objective.f, self._objective.args
        if self._objective.is_vectorized:
            return to_scores(f(rows, *args), (len(rows),), "the scores of f")
        scores = np.empty(len(rows))
        for i, row in enumerate(rows):
            try:
                score = f(row, *args)
            except (IndexError, ValueError) as error:
                if self.spent + i == 0 and hasattr(error, "add_note") and _is_about_axes(error):
                    error.add_note(f"hint: {_BATCH_HINT}")
                raise
            if not isinstance(score, float):
                array = to_numpy(score, "the score of f")
                if array.size != 1:
                    raise InputError(
                        f"f must give one number, not the shape {array.shape}. {_BATCH_HINT}. "
                        "For several objectives, use Optimizer"
                    )
                score = array.item()
            scores[i] = score
        return scores


def _is_about_axes(error: Exception) -> bool:
    return any(word in str(error).lower() for word in ("axis", "dimension", "indices", "unpack"))
