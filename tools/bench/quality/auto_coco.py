"""The part of auto.py that runs COCO's suites bbob and bbob-mixint."""

import argparse
import functools
import tempfile
import warnings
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


class Finished(Exception):
    pass


class Trial:
    """A problem that ends the search at the budget or the last target, whoever calls it."""

    def __init__(self, problem: Any, budget: int) -> None:
        self.problem, self.budget = problem, budget
        self.lower, self.upper = problem.lower_bounds, problem.upper_bounds
        self.bounds = list(zip(self.lower, self.upper, strict=True))
        self.is_integer = np.arange(problem.dimension) < problem.number_of_integer_variables

    @property
    def is_over(self) -> bool:
        return bool(self.problem.evaluations >= self.budget or self.problem.final_target_hit)

    def __call__(self, x: Any) -> float:
        if self.is_over:
            raise Finished
        return float(self.problem(x))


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
        return [np.inf if trial.is_over else trial(x) for x in rows]

    left = trial.budget - trial.problem.evaluations
    minionpy.Minimizer(scores, trial.bounds, algo="ARRDE", maxevals=left, seed=seed).optimize()


SOLVERS: dict[str, Callable[[Trial, int], None]] = {
    OURS: with_auto,
    "pycma": with_pycma,
    "scipy": with_scipy,
    "arrde": with_arrde,
}


def share_reached(
    solver: str, suite: str, variables: int, per_variable: int, function: int, instance: int
) -> float:
    """A solver that ends early is started again with another seed."""
    problems = cocoex.Suite(suite, f"instances: {instance}", f"dimensions: {variables}")
    with problems.get_problem(function - 1) as problem, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        trial, seeds = (
            Trial(problem, per_variable * variables),
            count(1000 * (100 * instance + function)),
        )
        with suppress(Finished):
            while not trial.is_over:
                SOLVERS[solver](trial, next(seeds))
        best = problem.best_observed_fvalue1
        return float(np.mean(best - least_value(problem) <= TARGETS))


def least_value(problem: Any) -> float:
    """COCO tells the optimum of bbob-mixint only through a file in the current folder."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        problem._best_parameter("print")
        return float(problem(np.loadtxt("._bbob_problem_best_parameter.txt")))


def compare(suite: str, results: Results, options: argparse.Namespace) -> None:
    solvers = [name for name in SOLVERS if suite == "bbob" or name != "arrde"]

    def shares(solver: str, *cell: int) -> Any:
        """For each instance of which all functions are known, the mean share."""
        run = functools.partial(share_reached, solver)
        found = {
            instance: [results.get(solver, run, suite, *cell, f, instance) for f in FUNCTIONS]
            for instance in options.seeds
        }
        return {instance: np.mean(each) for instance, each in found.items() if None not in each}

    def rows() -> Iterator[list[object]]:
        for variables, per_variable in product(options.variables or (5, 10, 20), options.budgets):
            ours, *peers = (shares(solver, variables, per_variable) for solver in solvers)
            alone = f"{np.mean(list(ours.values())):.1%} ({len(ours)})" if ours else "not run"
            yield [variables, f"{per_variable:,}", alone, *(paired(ours, peer) for peer in peers)]

    print("Targets reached, `auto` / peer, on the instances (so many) that both have run.\n")
    print_table(["Variables", "Evaluations for each", *solvers], rows())


def paired(ours: dict[int, float], theirs: dict[int, float]) -> str:
    shared = ours.keys() & theirs.keys()
    if not shared:
        return "not run"
    a, b = (np.mean([side[instance] for instance in shared]) for side in (ours, theirs))
    return f"{a:.1%} / {b:.1%} ({len(shared)}){' **worse**' if a < b else ''}"
