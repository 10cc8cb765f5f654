"""The genetic algorithm and the evolution strategy beside pymoo's; MAP-Elites beside pyribs's."""

from importlib import import_module
from typing import Any

import numpy as np
from harness import LOWER, UPPER, VARIABLES, Entry, Objective


def run_pymoo(algorithm: Any, objective: Objective, seed: int) -> None:
    from pymoo.core.problem import Problem

    problem = Problem(n_var=VARIABLES, n_obj=1, xl=LOWER, xu=UPPER)
    algorithm.setup(problem, seed=seed, termination=("n_gen", objective.left))
    while objective.left > 0:
        candidates = algorithm.ask()
        candidates.set("F", objective(candidates.get("X"))[:, None])
        algorithm.tell(infills=candidates)


def pymoo_ga(objective: Objective, seed: int) -> None:
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.operators.crossover.sbx import SBX
    from pymoo.operators.mutation.pm import PM

    algorithm = GA(
        pop_size=100,
        crossover=SBX(prob=0.9, eta=20),
        mutation=PM(prob=1.0, prob_var=1 / VARIABLES, eta=20),
        eliminate_duplicates=False,
    )
    run_pymoo(algorithm, objective, seed)


def pymoo_es(objective: Objective, seed: int) -> None:
    from pymoo.algorithms.soo.nonconvex.es import ES

    run_pymoo(ES(n_offsprings=105, pop_size=15, gamma=None), objective, seed)


def pyribs_map_elites(objective: Objective, seed: int) -> None:
    ribs = import_module("ribs")
    archive = ribs.archives.GridArchive(
        solution_dim=VARIABLES, dims=[10, 10], ranges=[(LOWER, UPPER)] * 2, seed=seed
    )
    emitter = ribs.emitters.IsoLineEmitter(
        archive,
        iso_sigma=0.01 * (UPPER - LOWER),
        line_sigma=0.2,
        initial_solutions=np.random.default_rng([seed, 1]).uniform(LOWER, UPPER, (100, VARIABLES)),
        bounds=[(LOWER, UPPER)] * VARIABLES,
        batch_size=100,
        seed=seed,
    )
    scheduler = ribs.schedulers.Scheduler(archive, [emitter])
    while objective.left > 0:
        candidates = scheduler.ask()
        scheduler.tell(-objective(candidates), candidates[:, :2])


ENTRIES = [
    Entry("ga", "pymoo GA", pymoo_ga),
    # pymoo recombines only the step sizes, and starts them at the width over the root of d.
    Entry(
        "es",
        "pymoo ES",
        pymoo_es,
        start=f"sigma = {(UPPER - LOWER) / VARIABLES**0.5}",
        step="crossover = fn(a, b) = a",
    ),
    Entry("map_elites", "pyribs MAP-Elites", pyribs_map_elites),
]
