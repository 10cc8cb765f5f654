"""Gets the scores of `minimize`'s points: from its checkpoint, or from `f` while there is time."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from ._arrays import Array, to_numpy, to_scores, widened
from ._constraints import Constraint
from ._equalities import Equalities
from ._errors import InputError
from ._journal import Journal
from ._workers import Map, Workers

_BATCH_HINT = "f gets one point at a time; if it takes a batch of rows, give vectorized=True"


class Weighing(Protocol):
    @property
    def are_known(self) -> bool: ...

    def violations(self, rows: Array) -> tuple[Array, Array]:
        """For each row, in the constraints' own units and weighed."""


class Objective(NamedTuple):
    f: Callable[..., Any]
    args: tuple[Any, ...]
    is_vectorized: bool
    constraints: list[Constraint]
    # Of one point's score.
    shape: tuple[int, ...] = ()
    # Each point is moved onto these before it is scored.
    equalities: Equalities | None = None
    # If the search is to get weighed violations.
    weights: Weighing | None = None


class Batch:
    """What is known of some rows. The rest is NaN."""

    def __init__(self, rows: Array, shape: tuple[int, ...]) -> None:
        self.rows = rows
        self.scores, self.violations = np.empty((len(rows), *shape)), np.empty(len(rows))
        self.scores.fill(np.nan)
        self.violations.fill(np.nan)
        # What the search goes by.
        self.weighed = self.violations
        self.is_scored = np.zeros(len(rows), bool)
        self.count = 0


class Evaluator:
    """The functions keep the handling of NumPy's errors under which this was made.

    The `seconds` count from the first point that is not in the `journal`. That one is always
    evaluated, so every call of `minimize` gets further.
    """

    def __init__(
        self, objective: Objective, workers: int | Map = 1, seconds: float | None = None
    ) -> None:
        self.objective = objective
        self.journal: Journal | None = None
        # Is told the number of points that have been scored, and whether they were recalled.
        self.on_scored: Callable[[int, bool], None] | None = None
        self.is_out_of_time = False
        self._users_errors: dict[str, Any] = dict(np.geterr())
        self._seconds = seconds
        self._deadline: float | None = None
        self._call = _Call(objective.f, objective.args, objective.is_vectorized, objective.shape)
        self._is_serial = isinstance(workers, int) and workers == 1
        self._workers = Workers(
            workers, self._call if self._is_serial else _Handling(self._call, self._users_errors)
        )

    def fill(self, batch: Batch, first: int, count: int) -> None:
        """Evaluates `count` rows, numbered from `first`. After an exception, some may be known.

        With equalities, it first moves the rows in place.
        """
        equalities = self.objective.equalities
        misses = equalities.restore(batch.rows[:count]) if equalities else None
        if not self.objective.constraints:
            batch.violations[:count] = 0
        with np.errstate(**self._users_errors):
            try:
                self._score(batch, first, count)
            except (IndexError, ValueError) as error:
                is_first = first + batch.count == 0 and not self.objective.is_vectorized
                if is_first and hasattr(error, "add_note") and _is_about_axes(error):
                    error.add_note(f"hint: {_BATCH_HINT}")
                raise
            finally:
                if not self.objective.constraints and batch.count < count:
                    batch.violations[~batch.is_scored] = np.nan
            if self.objective.weights:
                self._weigh(batch, first, count, self.objective.weights)
            elif self.objective.constraints:
                self._constrain(batch, first, count)
        if misses is not None:
            batch.violations[:count] += misses
            if self.objective.weights:
                batch.weighed[:count] += misses

    def seconds_left(self) -> float | None:
        """For a search that evaluates its own points."""
        if self._seconds is None:
            return None
        self._deadline = self._deadline or time.monotonic() + self._seconds
        return max(self._deadline - time.monotonic(), 0.0)

    def close(self) -> None:
        self._workers.close()
        if self.journal:
            self.journal.close()

    def _score(self, batch: Batch, first: int, count: int) -> None:
        is_watched = self.journal or self.on_scored or self._seconds is not None
        if self._is_serial and not is_watched:
            self._score_plainly(batch, count)
            return
        if self.journal:
            known = self.journal.recall("fun", first, batch.rows[:count], batch.scores)
            batch.is_scored[:count], batch.count = known, int(known.sum())
            if self.on_scored and batch.count:
                self.on_scored(batch.count, True)
        wanted = np.flatnonzero(~batch.is_scored[:count])
        if not wanted.size:
            return
        if self._deadline is None and self._seconds is not None:
            self._deadline = time.monotonic() + self._seconds
        is_vectorized = self.objective.is_vectorized
        parts = self._workers.split(wanted) if is_vectorized else wanted[:, None]

        def take(position: int, scores: Any) -> bool:
            part = parts[position]
            batch.scores[part], batch.is_scored[part] = scores, True
            batch.count += len(part)
            if self.journal:
                self.journal.add_scores(first + part, batch.rows[part], batch.scores[part])
            if self.on_scored:
                self.on_scored(len(part), False)
            self.is_out_of_time = self._deadline is not None and time.monotonic() >= self._deadline
            return not self.is_out_of_time

        items = [batch.rows[part] for part in parts] if is_vectorized else batch.rows[wanted]
        self._workers.call(items, take)

    def _score_plainly(self, batch: Batch, count: int) -> None:
        """For a cheap function, beside which the keeping of accounts would show."""
        rows, scores, call, done = batch.rows[:count].copy(), batch.scores, self._call, 0
        try:
            if self.objective.is_vectorized:
                scores[:count], done = call(rows), count
            else:
                for row in rows:
                    scores[done] = call(row)
                    done += 1
        finally:
            batch.is_scored[:done], batch.count = True, done

    def _constrain(self, batch: Batch, first: int, count: int) -> None:
        is_wanted = batch.is_scored[:count].copy()
        if self.journal:
            is_wanted &= ~self.journal.recall(
                "violation", first, batch.rows[:count], batch.violations
            )
        wanted = np.flatnonzero(is_wanted)
        if wanted.size:
            rows, total = batch.rows[wanted], np.zeros(wanted.size)
            for constraint in self.objective.constraints:
                total += constraint.violations(rows)
            batch.violations[wanted] = total
            if self.journal:
                self.journal.add_violations(first + wanted, total, total)

    def _weigh(self, batch: Batch, first: int, count: int, weights: Weighing) -> None:
        """The rows that tell the weights are evaluated again, even if the journal has them."""
        batch.weighed = batch.violations.copy()
        is_new = batch.is_scored[:count].copy()
        if self.journal:
            is_new &= ~self.journal.recall("violation", first, batch.rows[:count], batch.violations)
            batch.weighed[:] = batch.violations
            self.journal.recall("weighed", first, batch.rows[:count], batch.weighed)
        is_wanted = is_new if weights.are_known or count == 1 else batch.is_scored[:count]
        if (wanted := np.flatnonzero(is_wanted)).size:
            batch.violations[wanted], batch.weighed[wanted] = weights.violations(batch.rows[wanted])
        if self.journal and (new := np.flatnonzero(is_new)).size:
            self.journal.add_violations(first + new, batch.violations[new], batch.weighed[new])


class _Call:
    """`f` on a point or a batch. It gives plain numbers, which a worker can always send back."""

    def __init__(
        self,
        f: Callable[..., Any],
        args: tuple[Any, ...],
        is_vectorized: bool,
        shape: tuple[int, ...],
    ) -> None:
        self._f, self._args, self._is_vectorized, self._shape = f, args, is_vectorized, shape

    def __call__(self, x: Array) -> Any:
        score = self._f(widened(x), *self._args)
        if self._is_vectorized:
            if self._shape and isinstance(score, tuple):
                score = _join_columns(score, len(x))
            return to_scores(score, (len(x), *self._shape), "the scores of f")
        if self._shape:
            return _read_several(score, self._shape[0])
        if isinstance(score, float):
            return score
        array = to_numpy(score, "the score of f")
        if array.size != 1:
            raise InputError(
                f"f must give one number, not the shape {array.shape}. {_BATCH_HINT}. "
                "For several objectives, give their number as `objectives`"
            )
        return array.item()


def _join_columns(columns: tuple[Any, ...], rows: int) -> Array:
    """As rows, a tuple would be read without complaint whenever it is square."""
    what = "each objective in the tuple that f gives"
    return np.array([to_scores(each, (rows,), what) for each in columns]).T


def _read_several(score: Any, objectives: int) -> Array:
    if isinstance(score, list | tuple) and not all(isinstance(each, float) for each in score):
        # Some may be numbers and others arrays of one, as a model's prediction is.
        scores = np.concatenate([to_numpy(each, "the score of f").ravel() for each in score])
    else:
        scores = to_numpy(score, "the score of f").ravel()
    if scores.size == 1 and not scores[0] < np.inf:
        return np.full(objectives, scores[0], float)
    if scores.size != objectives:
        raise InputError(
            f"f must give {objectives} numbers, as `objectives` says, not {scores.size}"
        )
    return scores.astype(float)


class _Handling:
    """Takes the handling of NumPy's errors along to another thread or process."""

    def __init__(self, call: _Call, errors: dict[str, Any]) -> None:
        self._call, self._errors = call, errors

    def __call__(self, x: Array) -> Any:
        with np.errstate(**self._errors):
            return self._call(x)


def _is_about_axes(error: Exception) -> bool:
    return any(word in str(error).lower() for word in ("axis", "dimension", "indices", "unpack"))
