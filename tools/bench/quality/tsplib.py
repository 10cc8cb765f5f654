"""Runs `aco`, and `ga` with local search, to the known optima of TSPLIB, and prints a table."""

import argparse
import json
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

from quality import EVOC

# Each has the distances EUC_2D. Its published optimum, and by what share a tour may be longer.
GOALS = {"berlin52": (7542, 0), "kroA100": (21282, 0), "pcb442": (50778, 0.01)}
# The arguments of `start` after the objective, and of `step` after the state.
SOLVERS = {
    "aco": ("legs", ""),
    "ga": ('genes = "permutation", length = n', ", mutation = fn(x) = tours.improve(x, near)"),
}


def source(solver: str) -> str:
    start, step = SOLVERS[solver]
    return f"""import {solver}, problems, tours
input cities: real[n, 2]
param goal = 0
let legs = tours.distances(cities, rounded = true)
let near = tours.neighbourhood(legs)
state s = {solver}.start(fn(tour) = problems.tsp_matrix(tour, legs), {start})
generation {{ s = {solver}.step(s{step}) }}
track best = s.best_fitness
stop when best <= goal
"""


def solve(program: Path, cities: Path, *options: str) -> tuple[float, float]:
    """The length, and the processor time of the whole command."""
    command = [str(EVOC), "run", str(program), f"--input=cities={cities}", "--json", *options]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = json.loads(subprocess.check_output([*command, "--target=cpu", "--threads=1"]))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return float(result["tracks"]["best"]), used


def row(solver: str, program: Path, name: str, options: argparse.Namespace) -> str:
    optimum, slack = GOALS[name]
    goal, cities = int(optimum * (1 + slack)), options.folder / f"{name}.tsp"
    _, compiling = solve(program, cities, "--no-cache", "-g", "0")
    solve(program, cities, "-g", "0")
    budget = f"--evaluations={options.evaluations}", f"--set=goal={goal}"
    runs = [solve(program, cities, *budget, f"--seed={seed}") for seed in range(options.seeds)]
    reached = sum(length <= goal for length, _ in runs)
    seconds = [used for _, used in runs]
    cells = [name, f"`{solver}`", f"{goal:,}", f"{reached} of {options.seeds}"]
    cells += [f"{statistics.median(seconds):.2f} s", f"{max(seconds):.2f} s", f"{compiling:.1f} s"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=f"holds the .tsp files of {', '.join(GOALS)}")
    parser.add_argument("--evaluations", type=int, default=10_000)
    parser.add_argument("--seeds", type=int, default=15)
    options = parser.parse_args()
    if missing := [name for name in GOALS if not (options.folder / f"{name}.tsp").is_file()]:
        parser.error(f"there is no {missing[0]}.tsp in {options.folder}")
    print("| Cities | Solver | Goal | Runs that reach it | Median time | Longest | Compiling |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name in GOALS:
            for solver in SOLVERS:
                program = Path(folder) / f"{solver}.evo"
                program.write_text(source(solver))
                print(row(solver, program, name, options), flush=True)


if __name__ == "__main__":
    main()
