"""Runs the library's `auto` beside its peers, with defaults on both sides and equal evaluations.

Each run's result is kept, so the same command goes on where it ended, and prints all that is known.
"""

import argparse
import functools
import itertools
import math
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import auto_cec
import auto_coco
import constrained
import numpy as np
import pyevoc
from auto_results import BUILD, OURS, Results, compiled, measuring, print_table, program
from ordinary_problems import FIRST, SECOND
from threadpoolctl import threadpool_limits

VESSEL = "concat(variables.stepped(0.0625, 6.1875, 0.0625, count = 2), variables.real(10, 200, 2))"
VESSEL_LEAST, VESSEL_BUDGET = 6059.714335, 40_000


def final_error(search: pyevoc.Program, budget: int, seed: int) -> float:
    run = search.run(evaluations=budget, seed=seed, threads=1, history=False)
    return float(run.states["counted"])


def constrained_run(solver: str, suite: str, number: int, seed: int) -> bool:
    if solver != OURS:
        return constrained.is_solved(solver, number, seed, 10_000)
    error = "where(s.best_violation == 0, s.best_fitness - g.best_known, inf)"
    declarations = f"const g = problems.cec2006({number})\nconst f = g.f"
    search = compiled(measuring(declarations, "g.lower, g.upper", error, constrained.TOLERANCE))
    budget = constrained.Counted(number, 10_000).budget
    return final_error(search, budget, seed) <= constrained.TOLERANCE


def vessel_run(suite: str, seed: int) -> bool:
    error = f"where(s.best_violation == 0, s.best_fitness - {VESSEL_LEAST}, inf)"
    declarations = "objective f(x: [4]) = problems.pressure_vessel(x, discrete = false)"
    search = compiled(measuring(declarations, f"space = {VESSEL}", error, 1e-3))
    return final_error(search, VESSEL_BUDGET, seed) <= 1e-3


def ordinary_run(suite: str, name: str, seed: int) -> list[bool]:
    """Whether it is right, and whether its searches have agreed."""
    problem = (FIRST | SECOND)[name]
    d = len(problem.bounds or problem.x0)
    lower, upper = np.transpose(problem.bounds or [(-np.inf, np.inf)] * d)
    given = {"lower": lower, "upper": upper} | ({"population": problem.x0} if problem.x0 else {})
    # As params, so that problems of one size share a program.
    params = {f"{each}{i}": float(given[each][i]) for each in given for i in range(d)}
    declarations = "".join(f"param {each} = 0.0\n" for each in params)
    vectors = (f"{each} = [{', '.join(f'{each}{i}' for i in range(d))}]" for each in given)
    search = compiled(
        program(f"{declarations}extern objective f(x: [d]) -> real", ", ".join(vectors))
    )
    externs = {"f": lambda rows: np.array([problem.f(x) for x in rows], float)}
    s = search.run(
        evaluations=10_000 * d, seed=seed, params=params, externs=externs, threads=1
    ).states
    return [problem.is_solved_by(float(s["s.best_fitness"])), bool(s["s.agreed"])]


def solved(runs: list[Any]) -> str:
    known = [run for run in runs if run is not None]
    return f"{sum(known)} of {len(known)}"


def compare_on_constrained(results: Results, options: argparse.Namespace) -> None:
    solvers = (OURS, "isres", "scipy")
    # No feasible point of G20 is known.
    numbers = sorted({*range(1, 25)} - {20})
    # Of the seeds with which a solver has run all the problems.
    runs: dict[str, list[list[bool]]] = {solver: [] for solver in solvers}
    for seed, solver in itertools.product(options.seeds, solvers):
        run = functools.partial(constrained_run, solver)
        found = [results.get(solver, run, "g", number, seed) for number in numbers]
        if None not in found:
            runs[solver].append(found)
    rows = [
        [f"G{number}", *(solved([found[i] for found in runs[solver]]) for solver in solvers)]
        for i, number in enumerate(numbers)
    ]
    rows.append(["All", *(solved([*itertools.chain(*runs[solver])]) for solver in solvers)])
    print_table(["Problem", *solvers], rows)


def compare_on_vessel(results: Results, options: argparse.Namespace) -> None:
    runs = [results.get(OURS, vessel_run, "vessel", seed) for seed in options.seeds]
    print(f"Within 0.001 of {VESSEL_LEAST} in {VESSEL_BUDGET:,} evaluations: {solved(runs)}.\n")


def compare_on_ordinary(results: Results, options: argparse.Namespace) -> None:
    def row(name: str, runs: list[Any]) -> list[object]:
        agreed = [right for right, has_agreed in runs if has_agreed]
        return [name, solved([right for right, _ in runs]), solved(agreed)]

    def rows() -> Iterator[list[object]]:
        for title, problems in (("first", FIRST), ("second", SECOND)):
            every = []
            for name in problems:
                runs = [results.get(OURS, ordinary_run, "ordinary", name, k) for k in options.seeds]
                every += (known := [run for run in runs if run])
                yield row(name, known)
            yield row(f"**The {title} set**", every)

    print_table(["Problem", "Right", "Right where the searches agreed"], rows())


SUITES: dict[str, Callable[[Results, argparse.Namespace], None]] = {
    "ordinary": compare_on_ordinary,
    "cec": auto_cec.compare_errors,
    "cec-time": auto_cec.compare_times,
    "g": compare_on_constrained,
    "vessel": compare_on_vessel,
    "bbob": functools.partial(auto_coco.compare, "bbob"),
    "bbob-mixint": functools.partial(auto_coco.compare, "bbob-mixint"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    add("--solvers", nargs="*", choices=[*auto_coco.SOLVERS, "isres"], help="run only these")
    add("--seeds", type=int, default=15, help="which are also COCO's instances")
    add("--first-seed", type=int, default=1, help="the settings were tuned from 101 on")
    add("--variables", nargs="+", type=int, help="of COCO's suites and CEC 2022")
    add("--budgets", nargs="+", type=int, help="of COCO's suites, for each variable")
    add("--rivals", type=Path, help="a CSV of algorithm, variables, function and CEC's errors")
    add("--seconds", type=float, default=math.inf, help="start no run after so long")
    add("--results", type=Path, default=BUILD / "quality" / "auto.jsonl")
    options = parser.parse_args()
    options.seeds = range(options.first_seed, options.first_seed + options.seeds)
    results = Results(options.results, options.solvers, options.seconds)
    for suite in options.suites:
        print(f"## {suite}\n")
        SUITES[suite](results, options)


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)
    with threadpool_limits(1):
        main()
