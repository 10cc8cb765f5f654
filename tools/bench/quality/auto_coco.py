"""The part of auto.py that runs COCO's suites bbob and bbob-mixint."""

import argparse
import functools
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from itertools import count, product
from typing import Any

import cma
import cocoex
import minionpy
import numpy as np
import pyevoc
from auto_results import OURS, Results, print_table, program
from scipy.optimize import differential_evolution

TARGETS = np.logspace(2, -8, 51)
FUNCTIONS = range(1, 25)
# Evaluations for each variable.
BUDGETS = {"bbob": (100, 1000, 10_000), "bbob-mixint": (100, 1000)}


class Finished(Exception):
    pass


class Trial:
    """A problem that ends the search at the budget or the last target, whoever calls it.

    `reached` has the evaluations that each target took, from the easiest on.
    """

    def __init__(self, problem: Any, budget: int) -> None:
        self.problem, self.budget = problem, budget
        self.lower, self.upper = problem.lower_bounds, problem.upper_bounds
        self.bounds = list(zip(self.lower, self.upper, strict=True))
        self.is_integer = np.arange(problem.dimension) < problem.number_of_integer_variables
        self.evaluations, self.is_over = 0, False
        self.reached: list[int] = []
        self._least, self._targets = least_value(problem), TARGETS[::-1].tolist()

    def __call__(self, x: Any) -> float:
        if self.is_over:
            raise Finished
        score = float(self.problem(x))
        self.evaluations += 1
        while self._targets and score - self._least <= self._targets[-1]:
            self._targets.pop()
            self.reached.append(self.evaluations)
        self.is_over = self.evaluations == self.budget or not self._targets
        return score


@functools.cache
def compiled(lower: tuple[float], upper: tuple[float], integers: int) -> pyevoc.Program:
    low, high = np.array([lower, upper]).tolist()
    arguments = f"{low}, {high}"
    if integers:
        whole = f"variables.integer({low[:integers]}, {high[:integers]})"
        arguments = f"space = concat({whole}, variables.real({low[integers:]}, {high[integers:]}))"
    source = program("extern objective f(x: [d]) -> real", arguments)
    return pyevoc.compile(source, precision="f64", target="cpu")


def with_auto(trial: Trial, seed: int) -> None:
    search = compiled(tuple(trial.lower), tuple(trial.upper), int(trial.is_integer.sum()))
    externs = {"f": lambda rows: np.array([trial(x) for x in rows])}
    search.run(evaluations=trial.budget, seed=seed, externs=externs, threads=1, history=False)


def with_pycma(trial: Trial, seed: int) -> None:
    """It starts in the middle, as `auto` does, and restarts anywhere."""
    random, width = np.random.default_rng(seed), trial.upper - trial.lower
    shares = (random.uniform(0.1, 0.9, width.size) if k else 0.5 for k in count())
    options = {"bounds": [trial.lower, trial.upper], "seed": seed, "verbose": -9, "verb_log": 0}
    if trial.is_integer.any():
        options["integer_variables"] = np.flatnonzero(trial.is_integer).tolist()
    options["CMA_stds"] = width / 10
    cma.fmin2(trial, lambda: trial.lower + next(shares) * width, 2, options, restarts=9, bipop=True)


def with_scipy(trial: Trial, seed: int) -> None:
    differential_evolution(trial, trial.bounds, integrality=trial.is_integer, rng=seed)


def with_arrde(trial: Trial, seed: int) -> None:
    def scores(rows: Any) -> list[float]:
        return [trial(x) for x in rows]

    left = trial.budget - trial.evaluations
    try:
        minionpy.Minimizer(scores, trial.bounds, algo="ARRDE", maxevals=left, seed=seed).optimize()
    except RuntimeError:
        # That is what its C++ makes of `Finished`.
        if not trial.is_over:
            raise


SOLVERS: dict[str, Callable[[Trial, int], None]] = {
    OURS: with_auto,
    "pycma": with_pycma,
    "scipy": with_scipy,
    "arrde": with_arrde,
}
# These are not told the budget, so a longer run begins with each shorter one.
UNPLANNED = ("pycma", "scipy")


def one_run(
    solver: str, budget: int, suite: str, variables: int, function: int, instance: int
) -> dict[str, Any]:
    """A solver that ends early is started again with another seed."""
    problems = cocoex.Suite(suite, f"instances: {instance}", f"dimensions: {variables}")
    with problems.get_problem(function - 1) as problem, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        trial, seeds = Trial(problem, budget), count(1000 * (100 * instance + function))
        with suppress(Finished):
            while not trial.is_over:
                SOLVERS[solver](trial, next(seeds))
        return {"budget": budget, "reached": trial.reached}


def share_reached(results: Results, solver: str, budget: int, *problem: Any) -> float | None:
    def is_enough(run: dict[str, Any]) -> bool:
        return run["budget"] >= budget or len(run["reached"]) == TARGETS.size

    cell = problem if solver in UNPLANNED else (*problem, budget)
    run = results.get(
        solver, lambda *_: one_run(solver, budget, *problem), *cell, is_enough=is_enough
    )
    return run and sum(each <= budget for each in run["reached"]) / TARGETS.size


def least_value(problem: Any) -> float:
    """COCO tells the optimum of bbob-mixint only through a file in the current folder."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        problem._best_parameter("print")
        return float(problem(np.loadtxt("._bbob_problem_best_parameter.txt")))


def compare(suite: str, results: Results, options: argparse.Namespace) -> None:
    solvers = [name for name in SOLVERS if suite == "bbob" or name != "arrde"]
    budgets = sorted(options.budgets or BUDGETS[suite])
    cells = list(product(options.variables or (5, 10, 20), budgets))
    # By solver and cell, the mean share of each instance of which all the functions are known.
    shares: dict[tuple[str, int, int], dict[int, float]] = defaultdict(dict)
    for instance, (d, per_variable), solver in product(options.seeds, cells[::-1], solvers):
        found = [
            share_reached(results, solver, d * per_variable, suite, d, function, instance)
            for function in FUNCTIONS
        ]
        if None not in found:
            shares[solver, d, per_variable][instance] = float(np.mean(np.array(found)))

    def rows() -> Iterator[list[object]]:
        for d, per_variable in cells:
            ours, *peers = (shares[solver, d, per_variable] for solver in solvers)
            alone = f"{np.mean(list(ours.values())):.1%} ({len(ours)})" if ours else "not run"
            yield [d, f"{per_variable:,}", alone, *(paired(ours, peer) for peer in peers)]

    print("Targets reached, `auto` / peer, on the instances (so many) that both have run.\n")
    print_table(["Variables", "Evaluations for each", *solvers], rows())


def paired(ours: dict[int, float], theirs: dict[int, float]) -> str:
    shared = ours.keys() & theirs.keys()
    if not shared:
        return "not run"
    a, b = (np.mean([side[instance] for instance in shared]) for side in (ours, theirs))
    return f"{a:.1%} / {b:.1%} ({len(shared)}){' **worse**' if a < b else ''}"
