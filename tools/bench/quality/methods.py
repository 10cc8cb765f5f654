"""Compares jso and lsrtde with minionpy's on CEC 2022, and the thrifty methods with peers on bbob.

Both suites come with minionpy, so this runs with the packages of ../speed/requirements.txt.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import cma
import minionpy
import numpy as np
from auto_results import print_table
from quality import cell_of
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

BUILD = Path(os.environ.get("EVOC_BUILD", Path(__file__).resolve().parents[3] / "build"))
sys.path.insert(0, str(BUILD / "python"))

import pyevoc  # noqa: E402

VARIABLES = 10
CEC_BUDGET = 200_000
CEC_DATA = Path(minionpy.__file__).parent / "cec_input_data" / "input_data_2022"
CEC_PEERS = {"jso": "jSO", "lsrtde": "LSRTDE"}
CEC_PROGRAM = Path(__file__).resolve().parents[1] / "speed" / "programs" / "lshade.evo"
TARGETS = np.logspace(2, -8, 51)
BUDGETS = (100, 300, 1000)
UNIMODAL = (1, 2, *range(5, 15))
SIGMA = 2.0


def our_cec_errors(name: str, function: int, seeds: int) -> list[float]:
    # The other functions take no notice of a shuffle.
    shuffled = function if function in (6, 7, 8) else 6
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program.evo"
        program.write_text(CEC_PROGRAM.read_text().replace("lshade", name))
        command = [
            *(str(BUILD / "bin" / "evoc"), "run", str(program), f"-DF={function}", "--json"),
            *("--precision=f64", "--threads=1", f"--runs={seeds}", "-g", str(CEC_BUDGET)),
            f"--input=shift={CEC_DATA}/shift_data_{function}.txt",
            f"--input=rotation={CEC_DATA}/M_{function}_D10.txt",
            f"--input=shuffle={CEC_DATA}/shuffle_data_{shuffled}_D10.txt",
        ]
        report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return [run["tracks"]["error"] for run in report["runs"]]


def compare_on_cec(seeds: int) -> None:
    rows = [[f"F{function}"] for function in range(1, 13)]
    for name, peer in CEC_PEERS.items():
        settings = {"algo": peer, "year": 2022, "max_evals": CEC_BUDGET, "dump_results": False}
        theirs = np.array(minionpy.benchmark("cec", seeds, VARIABLES, **settings).results)
        for function, row in enumerate(rows, 1):
            least = minionpy.CEC2022Functions(function, VARIABLES).f_opt
            errors = our_cec_errors(name, function, seeds), theirs[:, function - 1] - least
            row.append(cell_of(*(np.round(each, 8).tolist() for each in errors)))
    print_table(["Function", *(f"`{name}` / minionpy" for name in CEC_PEERS)], rows)


class Finished(Exception):
    pass


class Trial:
    """A function of bbob that keeps each error, and ends the search at the budget or the target."""

    def __init__(self, function: int) -> None:
        self.problem = minionpy.BBOB2009Functions(function, VARIABLES)
        self.bounds = [(-5.0, 5.0)] * VARIABLES
        self.errors: list[float] = []

    def __call__(self, x: Any) -> float:
        score = float(self.problem([list(x)])[0])
        self.errors.append(score - self.problem.f_opt)
        if len(self.errors) == BUDGETS[-1] or self.errors[-1] <= TARGETS[-1]:
            raise Finished
        return score


Solver = Callable[[Trial, Any, int], object]


def ours(name: str) -> Solver:
    def solve(trial: Trial, start: Any, seed: int) -> None:
        options = {"x0": start, "seed": seed, "options": {"sigma": SIGMA}, "threads": 1}
        optimizer = pyevoc.Optimizer(name, trial.bounds, **options)
        while True:
            optimizer.tell([trial(x) for x in optimizer.ask()])
            if name == "bfgs" and not optimizer.asking and optimizer.states["settled"]:
                return

    return solve


def pycma_lq(trial: Trial, start: Any, seed: int) -> None:
    options = {"bounds": [-5, 5], "seed": seed, "verbose": -9, "verb_log": 0}
    cma.fmin_lq_surr2(trial, start, SIGMA, options)


def scipy_bfgs(trial: Trial, start: Any, seed: int) -> None:
    minimize(trial, start, method="L-BFGS-B", bounds=trial.bounds, tol=0)


SOLVERS: dict[str, Solver] = {
    "`cmaes`": ours("cmaes"),
    "`lq_cmaes`": ours("lq_cmaes"),
    "pycma lq-CMA-ES": pycma_lq,
    "`bfgs`": ours("bfgs"),
    "SciPy L-BFGS-B": scipy_bfgs,
}


def targets_reached(solve: Solver, function: int, seed: int) -> list[float]:
    """The share at each budget. A search that ends early starts again."""
    trial = Trial(function)
    with suppress(Finished):
        for attempt in count(1000 * seed + 1):
            solve(trial, np.random.default_rng(attempt).uniform(-4, 4, VARIABLES), attempt)
    return [float(np.mean(min(trial.errors[:budget]) <= TARGETS)) for budget in BUDGETS]


def compare_on_bbob(seeds: int) -> None:
    rows = []
    is_unimodal = np.isin(np.arange(1, 25), UNIMODAL)
    for name, solve in SOLVERS.items():
        runs = [[targets_reached(solve, f, seed) for seed in range(seeds)] for f in range(1, 25)]
        shares = np.mean(runs, axis=1)
        means = [*shares[is_unimodal].mean(axis=0), *shares[~is_unimodal].mean(axis=0)]
        rows.append([name, *(f"{share:.0%}" for share in means)])
    groups = ("Unimodal", "Multimodal")
    print_table(["Solver", *(f"{group}, {budget}" for group in groups for budget in BUDGETS)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["cec", "bbob"])
    parser.add_argument("--seeds", type=int, default=15)
    options = parser.parse_args()
    with threadpool_limits(1):
        (compare_on_cec if options.suite == "cec" else compare_on_bbob)(options.seeds)


if __name__ == "__main__":
    main()
