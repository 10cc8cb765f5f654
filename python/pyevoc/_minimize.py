"""Minimises a Python function, in the manner of SciPy."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._arguments import non_negative, whole_number
from ._arrays import Array
from ._auto import Portfolio
from ._callbacks import read_callback
from ._constraints import read_constraints
from ._convergence import Watch
from ._errors import InputError
from ._judge import Judge
from ._optimizer import Optimizer
from ._probes import Ground
from ._program import Precision, Target
from ._setup import AUTO, add_first_steps, read_setup
from ._space import Space
from ._trial import Objective, Trial

_EVALUATIONS_PER_VARIABLE = 10_000
_TOLERANCE = 1e-14

_CONVERGED, _SPENT, _CALLED_OFF, _INFEASIBLE, _FAILED, _STALLED, _ON_PLATEAU = range(7)
_MESSAGES = {
    _CONVERGED: "The search has converged.",
    _SPENT: "The budget of evaluations was spent before the search had settled.",
    _CALLED_OFF: "The callback stopped the search.",
    _INFEASIBLE: "No point met the constraints.",
    _FAILED: "No point had a score below infinity.",
    _STALLED: "The search has stalled, but not at a minimum, or not at its best point.",
    _ON_PLATEAU: "The best point lies on a plateau, and there may be lower ground elsewhere.",
}
_SETTLED_AND_SPENT = "The search has settled at the best point, and the budget is spent."


class Result(dict[str, Any]):
    """What `minimize` gives. As in SciPy's `OptimizeResult`, its keys are also attributes."""

    x: Array
    fun: float
    violation: float
    nfev: int
    nit: int
    success: bool
    status: int
    message: str

    def __init__(self, *items: Any, **fields: Any) -> None:
        super().__init__(*items, **fields)
        self.__dict__ = self

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, (dict(self),)

    def __repr__(self) -> str:
        lines = (f"{key:>9}: {value}".replace("\n", "\n" + " " * 11) for key, value in self.items())
        return "\n".join(lines)


def minimize(
    f: Callable[..., Any],
    bounds: Any = None,
    algorithm: str = AUTO,
    seed: int = 0,
    *,
    x0: Any = None,
    args: tuple[Any, ...] = (),
    vectorized: bool = False,
    constraints: Any = (),
    evaluations: int | None = None,
    tol: float | None = _TOLERANCE,
    callback: Callable[..., object] | None = None,
    size: int | None = None,
    options: Mapping[str, Any] | None = None,
    precision: Precision = "f64",
    target: Target = "cpu",
    threads: int | None = None,
) -> Result:
    """Searches for the least `f(x, *args)`.

    "auto" runs several of the library's algorithms, and may do so differently in a later release.
    `success` tells whether the search has settled at the `x` that it gives.

    `x` is one point, or if `vectorized` a batch with a point in each row. A constraint is one of
    SciPy's, or a function whose values must be at most 0. `f` never gets more than `evaluations`
    points, by default 10,000 for each variable. A search ends once its points agree to the relative
    tolerance `tol`, or its scores but for rounding; None spends the whole budget. `callback` is
    called after each generation, in any of SciPy's forms, and ends the search by giving True or
    raising StopIteration. The other arguments are those of `Optimizer`.
    """
    if not callable(f):
        raise InputError(f"`f` must be a function, not {f!r}")
    args = args if isinstance(args, tuple) else (args,)
    objective = Objective(f, args, vectorized, read_constraints(constraints, vectorized))
    tolerance = _TOLERANCE if tol is None else non_negative("tol", tol)
    report = None if callback is None else read_callback(callback)
    found, arguments = read_setup(algorithm, bounds, x0, size, options)
    add_first_steps(found, arguments)
    if evaluations is not None:
        evaluations = whole_number("evaluations", evaluations, 1, 2**63 - 1)
        # Without one, such an algorithm plans for the same default as here.
        if "budget" in found.start:
            arguments.setdefault("budget", evaluations)

    def make(name: str, seed: int, options: dict[str, Any]) -> Optimizer:
        return Optimizer(
            name,
            seed=seed,
            options=options,
            constraints=int(bool(objective.constraints)),
            precision=precision,
            target=target,
            threads=threads,
        )

    optimizer = make(found.name, seed, arguments)
    row = optimizer.ask()[0]
    trial = Trial(
        objective,
        evaluations or _EVALUATIONS_PER_VARIABLE * row.size,
        (lambda trial, convergence: report(_progress(trial), convergence)) if report else None,
    )
    stops = tol is not None and "restarts" not in optimizer.states
    # Infinite bounds and scores are usual here.
    with np.errstate(all="ignore"):
        space = Space(arguments, row)
        judge = Judge(trial, space, tolerance)
        # A method that keeps a distribution evaluates only samples round its mean.
        if space.start is not None:
            trial.evaluate(space.start[None])
        if algorithm == AUTO:
            portfolio = Portfolio(trial, space, judge, make, int(seed), tolerance)
            status = _CONVERGED if portfolio.run(optimizer, stops) else _SPENT
        else:
            status = _search(optimizer, trial, Watch(space, tolerance), judge, stops)
        return _result(trial, judge.ground, status)


def _search(optimizer: Optimizer, trial: Trial, watch: Watch, judge: Judge, stops: bool) -> int:
    """Runs one algorithm. So long as its points are apart, it may yet leave a plateau."""
    next_look = 0
    while trial.advance(optimizer, watch):
        if stops and watch.has_collapsed:
            if not watch.is_at(trial.best):
                return _STALLED
            judge.examine(watch)
            if judge.ground is Ground.MINIMUM:
                return _CONVERGED
            return _SPENT if trial.is_over else _STALLED
        if stops and watch.is_tied and trial.spent >= next_look and watch.is_at(trial.best):
            judge.examine(watch)
            # Among few possible values, a population of copies still finds better ones by mutation.
            if judge.ground is Ground.MINIMUM and trial.best.x.dtype.kind == "f":
                return _CONVERGED
            next_look = 2 * trial.spent
        judge.examine_if_last_chance(watch)
    return _SPENT


def _result(trial: Trial, ground: Ground | None, status: int) -> Result:
    if trial.is_called_off:
        status = _CALLED_OFF
    elif not trial.best.score < np.inf:
        status = _FAILED
    elif trial.best.violation != 0:
        status = _INFEASIBLE
    elif ground is Ground.PLATEAU:
        status = _ON_PLATEAU
    success = status in (_CONVERGED, _SPENT) and ground is Ground.MINIMUM
    message = _SETTLED_AND_SPENT if success and status == _SPENT else _MESSAGES[status]
    return Result(message=message, success=success, status=status, **_progress(trial))


def _progress(trial: Trial) -> Result:
    return Result(
        fun=trial.best.score,
        x=trial.best.x.copy(),
        violation=trial.best.violation,
        nit=max(trial.generation, 0),
        nfev=trial.spent,
    )
