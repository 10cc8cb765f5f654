"""Counts the right and the falsely successful runs of `minimize` and of SciPy, with defaults."""

import argparse
import os
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from ordinary_problems import FIRST, SECOND, Problem
from scipy import optimize

BUILD = Path(os.environ.get("EVOC_BUILD", Path(__file__).resolve().parents[3] / "build"))
sys.path.insert(0, str(BUILD / "python"))

import pyevoc  # noqa: E402

SETS = {"first": FIRST, "second": SECOND}


def solve(solver: str, problem: Problem, seed: int) -> Any:
    if solver != "scipy":
        return pyevoc.minimize(problem.f, problem.bounds, solver, seed, x0=problem.x0, threads=1)
    if problem.bounds is None:
        return optimize.minimize(problem.f, problem.x0, method="Nelder-Mead")
    return optimize.differential_evolution(problem.f, problem.bounds, x0=problem.x0, rng=seed)


def tally(solver: str, problem: Problem, seeds: int) -> list[tuple[bool, bool, bool, int]]:
    """For each run: whether it is right, falsely successful or falsely failed, and its cost."""
    results = [solve(solver, problem, seed) for seed in range(seeds)]
    judged = [(problem.is_solved_by(each.fun), each.success, each.nfev) for each in results]
    return [(right, won and not right, right and not won, cost) for right, won, cost in judged]


def row(name: str, tallies: list[Any]) -> str:
    cells = [
        f"{' / '.join(map(str, np.sum(runs, axis=0)[:3]))} | {np.median(runs, axis=0)[3]:,.0f}"
        for runs in tallies
    ]
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solvers", nargs="*", default=["auto", "scipy"], help="or such as cmaes")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()

    print("Each cell: right / falsely successful / right but not successful.\n")
    print(f"| Problem | {' | '.join(f'{solver} | Evaluations' for solver in options.solvers)} |")
    print("|---" * (2 * len(options.solvers) + 1) + "|")
    for title in options.sets:
        rows = []
        for name, problem in SETS[title].items():
            rows.append([tally(solver, problem, options.seeds) for solver in options.solvers])
            print(row(name, rows[-1]), flush=True)
        print(row(f"**The {title} set**", list(np.concatenate(rows, axis=1))), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)
    main()
