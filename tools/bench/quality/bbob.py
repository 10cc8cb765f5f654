"""Drives COCO's bbob suite through pyevoc, and prints the targets reached beside two peers."""

import argparse
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count, product
from pathlib import Path
from typing import Any

import cma
import cocoex
import numpy as np
from scipy.optimize import differential_evolution
from threadpoolctl import threadpool_limits

BUILD = Path(os.environ.get("EVOC_BUILD", Path(__file__).resolve().parents[3] / "build"))
sys.path.insert(0, str(BUILD / "python"))

import pyevoc  # noqa: E402

# COCO's own: five to a decade, above the optimum.
TARGETS = np.logspace(2, -8, 51)
GROUPS = {
    "Separable": range(1, 6),
    "Moderate": range(6, 10),
    "Ill-conditioned": range(10, 15),
    "Multimodal": range(15, 20),
    "Weakly structured": range(20, 25),
    "All": range(1, 25),
}
LOWER, UPPER = -5.0, 5.0
CMA_SIGMA = 2.0
DE_SIZE_PER_VARIABLE, DE_WEIGHT, DE_CROSSOVER_RATE = 10, 0.5, 0.9


class Finished(Exception):
    pass


class Trial:
    """A problem that ends the search at the budget or the last target, whoever calls it."""

    def __init__(self, problem: Any, budget: int) -> None:
        self.problem, self.budget = problem, budget
        self.bounds = [(LOWER, UPPER)] * problem.dimension

    def __call__(self, x: Any) -> float:
        if self.problem.evaluations >= self.budget or self.problem.final_target_hit:
            raise Finished
        return float(self.problem(x))

    def start(self, seed: int) -> Any:
        return np.random.default_rng(seed).uniform(-4, 4, self.problem.dimension)


def our_cmaes(trial: Trial, seed: int) -> None:
    options = {"sigma": CMA_SIGMA}
    pyevoc.minimize(
        trial, trial.bounds, "cmaes", seed, x0=trial.start(seed), options=options, tol=1e-13
    )


def pycma(trial: Trial, seed: int) -> None:
    options = {"bounds": [LOWER, UPPER], "seed": seed, "verbose": -9}
    strategy = cma.CMAEvolutionStrategy(trial.start(seed), CMA_SIGMA, options)
    while not strategy.stop():
        points = strategy.ask()
        strategy.tell(points, [trial(x) for x in points])


def our_de(trial: Trial, seed: int) -> None:
    size = DE_SIZE_PER_VARIABLE * len(trial.bounds)
    options = {
        "weight": DE_WEIGHT,
        "crossover_rate": DE_CROSSOVER_RATE,
        "repair": "bounds.resample",
    }
    pyevoc.minimize(trial, trial.bounds, "de", seed, size=size, options=options, tol=1e-13)


def scipy_de(trial: Trial, seed: int) -> None:
    differential_evolution(
        trial,
        trial.bounds,
        strategy="rand1bin",
        popsize=DE_SIZE_PER_VARIABLE,
        mutation=DE_WEIGHT,
        recombination=DE_CROSSOVER_RATE,
        init="random",
        updating="deferred",
        tol=1e-13,
        maxiter=trial.budget,
        polish=False,
        rng=seed,
    )


Solver = Callable[[Trial, int], None]
SOLVERS: dict[str, Solver] = {
    "`cmaes`": our_cmaes,
    "pycma": pycma,
    "`de`": our_de,
    "SciPy DE": scipy_de,
}


def share_reached(solver: Solver, function: int, variables: int, instance: int, budget: int) -> Any:
    """A search that ends early is started again with another seed."""
    suite = cocoex.Suite("bbob", f"instances: {instance}", f"dimensions: {variables}")
    with suite.get_problem(function - 1) as problem, suppress(Finished):
        try:
            for seed in count(1000 * (100 * function + instance)):
                solver(Trial(problem, budget), seed)
        finally:
            best = problem.best_observed_fvalue1
    optimum = cocoex.BareProblem("bbob", function, variables, instance).best_value()
    return np.mean(best - optimum <= TARGETS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dimensions", type=int, nargs="+", default=[5, 10])
    parser.add_argument("--instances", type=int, default=5)
    parser.add_argument("--budget", type=int, default=1000, help="evaluations for each variable")
    options = parser.parse_args()
    instances = range(1, options.instances + 1)

    print(f"| Variables | Solver | {' | '.join(GROUPS)} | Seconds |")
    print("|---" * (len(GROUPS) + 3) + "|")
    for variables, (name, solver) in product(options.dimensions, SOLVERS.items()):
        budget, began = options.budget * variables, time.process_time()
        shares = {
            function: [share_reached(solver, function, variables, i, budget) for i in instances]
            for function in GROUPS["All"]
        }
        cells = [f"{np.mean([shares[f] for f in group]):.0%}" for group in GROUPS.values()]
        seconds = time.process_time() - began
        print(f"| {variables} | {name} | {' | '.join(cells)} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
