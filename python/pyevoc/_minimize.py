"""Minimises a Python function, in the manner of SciPy."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from ._arguments import non_negative, whole_number
from ._auto import Supervisor
from ._callbacks import Callback, read_callback
from ._compiler import FilePath
from ._constraints import read_constraints
from ._convergence import Watch
from ._equalities import find_equalities
from ._errors import InputError
from ._evaluator import Evaluator, Objective
from ._fingerprint import describe, describe_code
from ._front_trial import FrontTrial
from ._journal import Journal
from ._judge import Judge
from ._named_calls import taking_rows
from ._names import read_names
from ._optimizer import Optimizer
from ._outcome import (
    CONVERGED,
    SPENT,
    STALLED,
    KeepingTheBest,
    best_result,
    front_result,
    result_so_far,
    summarise,
)
from ._probes import Ground
from ._program import Precision, Target
from ._progress import Bar
from ._restoring import RestoringOptimizer
from ._result import Result
from ._setup import AUTO, add_first_steps, count_variables, read_setup
from ._space import Space
from ._tracing.objective import CompiledObjective
from ._tracing.search import CompiledSearch
from ._tracing.traced import Traced
from ._trial import Searcher, Trial
from ._weights import Weights
from ._workers import Map

_EVALUATIONS_PER_VARIABLE = 10_000
_TOLERANCE = 1e-14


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
    objectives: int = 1,
    integrality: Any = None,
    workers: int | Map = 1,
    seconds: float | None = None,
    checkpoint: FilePath | None = None,
    progress: bool = False,
) -> Result:
    """Searches for the least `f(x, *args)`.

    "auto" is the library's default solver, and may search differently in a later release.
    `success` tells whether the search has settled at the `x` that it gives.

    `bounds` may map names to `Real`, `Integer` and `Categorical` variables. Each point is then a
    dictionary. `integrality` is SciPy's: whether each variable of a list is an integer.

    What `trace` gives is compiled into the search.

    `x` is one point, or if `vectorized` a batch with a point in each row. A constraint is one of
    SciPy's, or a function whose values must be at most 0. Each point is first moved onto any
    equalities, which takes further calls of those. `f` never gets more than `evaluations` points,
    by default 10,000 for each variable. A search ends once its points agree to the relative
    tolerance `tol`, or its scores but for rounding; None spends the whole budget. `callback` is
    called after each generation, in any of SciPy's forms, and ends the search by giving True or
    raising StopIteration.

    With several `objectives`, the result holds the feasible front. `workers` is a number of
    processes, -1 for all the cores, or a function like `map`. `seconds` limits the time, and
    `progress` shows a bar. Each evaluation is added to the file `checkpoint`, and the same call
    goes on from there. An exception, Ctrl-C too, gets the best so far as its `partial_result`.
    The other arguments are those of `Optimizer`.
    """
    if not callable(f):
        raise InputError(f"`f` must be a function, not {f!r}")
    args = args if isinstance(args, tuple) else (args,)
    objectives = whole_number("objectives", objectives, 1)
    shape = (objectives,) if objectives > 1 else ()
    names = read_names(bounds)
    code, f = f.function if isinstance(f, Traced) else f, taking_rows(f, names)
    limits = read_constraints(constraints, vectorized, names)
    seconds = None if seconds is None else non_negative("seconds", seconds)
    tolerance = _TOLERANCE if tol is None else non_negative("tol", tol)
    report = None if callback is None else read_callback(callback)
    found, arguments = read_setup(algorithm, bounds, x0, size, options, objectives, 0, integrality)
    add_first_steps(found, arguments)
    judged, equalities = find_equalities(limits, arguments, precision)
    weights = Weights(judged) if judged and algorithm == AUTO else None
    objective = Objective(f, args, vectorized, judged, shape, equalities, weights)
    if evaluations is not None:
        evaluations = whole_number("evaluations", evaluations, 1, 2**63 - 1)
        # Without one, such an algorithm plans for the same default as here.
        if "budget" in found.start:
            arguments.setdefault("budget", evaluations)
    if found.name == AUTO:
        # Always, so that one compiled program serves every call.
        arguments.setdefault("budget", _EVALUATIONS_PER_VARIABLE * count_variables(arguments))
        arguments.setdefault("tolerance", float(tolerance))

    traced, compiled = None, None
    if isinstance(f, Traced):
        traced = CompiledObjective(objective, arguments, precision, threads)
        objective, workers = traced.objective, 1
        # A checkpoint holds every score, and the stopping rule needs the whole population.
        if traced.is_whole and checkpoint is None and arguments.get("keep_x", True):
            compiled = traced

    def make(name: str, seed: int, options: dict[str, Any]) -> Searcher:
        has_many_methods = name == AUTO and objectives == 1 and target == "cpu"
        if compiled and not (has_many_methods and compiled.is_long):
            is_fixed = (objectives > 1 or (tol is None and algorithm != AUTO)) and not progress
            return CompiledSearch(
                name, seed, options, compiled, precision, target, threads, is_fixed
            )
        return (RestoringOptimizer if equalities else Optimizer)(
            name,
            seed=seed,
            options=options,
            objectives=objectives,
            constraints=int(bool(objective.constraints)),
            precision=precision,
            target=target,
            threads=threads,
        )

    with ExitStack() as stack:
        # First, so that workers fork before the search has threads.
        evaluator = stack.enter_context(closing(Evaluator(objective, workers, seconds)))
        optimizer = make(found.name, seed, arguments)
        row = optimizer.row if isinstance(optimizer, CompiledSearch) else optimizer.ask()[0]
        budget = evaluations or _EVALUATIONS_PER_VARIABLE * row.size
        trial = _make_trial(evaluator, budget, report)
        trial.names = names
        if checkpoint is not None:
            settings = {
                "algorithm": algorithm,
                "seed": int(seed),
                "evaluations": budget,
                "tol": tol,
                "precision": precision,
                "objectives": objectives,
                "constraints": [[each.lower, each.upper] for each in limits],
                "args": dict(enumerate(args)),
            }
            settings |= {f"options.{name}": value for name, value in arguments.items()}
            settings |= names.settings if names else {}
            evaluator.journal = Journal(
                checkpoint,
                describe(settings),
                describe_code(code),
                shape,
            )
        if progress:
            bar = stack.enter_context(closing(Bar(budget, lambda: summarise(trial))))
            evaluator.on_scored = bar.add
        stack.enter_context(KeepingTheBest(trial))
        # Infinite bounds and scores are usual here.
        stack.enter_context(np.errstate(all="ignore"))
        if isinstance(trial, FrontTrial):
            trial.run(optimizer)
            if traced and len(points := trial.front.x):
                for place in {0, len(points) // 2, len(points) - 1}:
                    traced.check_at(points[place])
            return front_result(trial)
        stops = tol is not None and "restarts" not in optimizer.states
        space = Space(arguments, row)
        judge = Judge(trial, space, tolerance)
        # A method that keeps a distribution evaluates only samples round its mean.
        if space.start is not None and "mean" in arguments:
            trial.evaluate(space.start[None])
        if algorithm == AUTO:
            supervisor = Supervisor(trial, space, judge, make, int(seed), tolerance)
            status = CONVERGED if supervisor.run(found.name, optimizer, stops) else SPENT
        else:
            status = _search(optimizer, trial, Watch(space, tolerance), judge, stops)
        if traced and trial.best.is_valid:
            traced.check_at(trial.best.x)
        return best_result(trial, judge.ground, status)


def _make_trial(evaluator: Evaluator, budget: int, report: Callback | None) -> Trial | FrontTrial:
    def calls_off(trial: Trial | FrontTrial, convergence: float = 0.0) -> bool:
        return report is not None and report(result_so_far(trial), convergence)

    kind = FrontTrial if evaluator.objective.shape else Trial
    return kind(evaluator, budget, calls_off if report else None)


def _search(optimizer: Searcher, trial: Trial, watch: Watch, judge: Judge, stops: bool) -> int:
    """Runs one algorithm. So long as its points are apart, it may yet leave a plateau."""
    next_look = 0
    while trial.advance(optimizer, watch):
        if stops and watch.has_collapsed:
            if not watch.is_at(trial.best):
                return STALLED
            judge.examine(watch)
            if judge.ground is Ground.MINIMUM:
                return CONVERGED
            return SPENT if trial.is_over else STALLED
        if stops and watch.is_tied and trial.spent >= next_look and watch.is_at(trial.best):
            judge.examine(watch)
            # Among few possible values, a population of copies still finds better ones by mutation.
            if judge.ground is Ground.MINIMUM and trial.best.x.dtype.kind == "f":
                return CONVERGED
            next_look = 2 * trial.spent
        judge.examine_if_last_chance(watch)
    return SPENT
