"""Runs each multi-objective algorithm beside an independent one, and prints a table of IGD."""

import argparse
import importlib
import itertools
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import Array
from quality import EVOC, SIGNIFICANCE
from scipy.spatial.distance import cdist
from scipy.stats import mannwhitneyu

EVALUATIONS = 10_000
HYPE_SAMPLES = 1000
# But for those samples, the size and the length of the run, both sides keep their defaults.
PEERS = {
    "nsga2": "pymoo NSGA2",
    "nsga3": "pymoo NSGA3",
    "moead": "pymoo MOEAD",
    "rvea": "pymoo RVEA",
    "rveaa": "EvoX RVEAa",
    "hype": "EvoX HypE",
    "sms_emoa": "pymoo SMSEMOA",
    "spea2": "pymoo SPEA2",
}
# Further arguments of `start`, in Evo.
START = {
    "rvea": f", budget = {EVALUATIONS}",
    "rveaa": f", budget = {EVALUATIONS}",
    "hype": f", samples = {HYPE_SAMPLES}",
}


@dataclass(frozen=True)
class Problem:
    name: str
    variables: int
    objectives: int
    # Of the Das-Dennis directions, which are as many as `size`.
    divisions: int
    size: int

    @property
    def generations(self) -> int:
        """Those that fit the budget, after the first population."""
        return EVALUATIONS // self.size - 1


# The numbers of variables are those of the papers.
ZDT = {1: 30, 2: 30, 3: 30, 4: 10, 6: 10}
DTLZ = {1: 7, 2: 12, 3: 12, 4: 12, 5: 12, 6: 12, 7: 22}
PROBLEMS = [
    *(Problem(f"zdt{number}", variables, 2, 99, 100) for number, variables in ZDT.items()),
    *(Problem(f"dtlz{number}", variables, 3, 12, 91) for number, variables in DTLZ.items()),
]


def in_pymoo(problem: Problem):  # type: ignore[no-untyped-def]
    from pymoo.problems import get_problem

    return get_problem(problem.name, n_var=problem.variables)


def directions(problem: Problem, divisions: int) -> Array:
    from pymoo.util.ref_dirs import get_reference_directions

    rows = get_reference_directions("das-dennis", problem.objectives, n_partitions=divisions)
    return np.asarray(rows)


def scored_optima(problem: Problem) -> Array:
    """For the fronts that pymoo would download: the non-dominated of a grid of optimal points."""
    if problem.name == "dtlz7":
        positions = np.array(list(itertools.product(np.linspace(0, 1, 66), repeat=2)))
    else:
        positions = np.linspace([0, 0], [1, 0], 1000)
    distances = np.full((len(positions), problem.variables - 2), 0.5 * (problem.name == "dtlz5"))
    scores = np.asarray(in_pymoo(problem).evaluate(np.hstack([positions, distances])))
    return scores[[np.all(scores <= row, axis=1).sum() == 1 for row in scores]]


def true_front(problem: Problem) -> Array:
    """About 1,000 points, so that a method gains little by sharing their directions."""
    if problem.name in ("dtlz5", "dtlz6", "dtlz7"):
        return scored_optima(problem)
    points = 1000 if problem.objectives == 2 else directions(problem, 43)
    return np.asarray(in_pymoo(problem).pareto_front(points))


def igd(fitness: Array, front: Array) -> float:
    """Of the whole final population. A row of NaN is an empty place, and all may be empty."""
    distances = cdist(front, fitness[~np.isnan(fitness).any(axis=1)])
    return float(distances.min(axis=1, initial=np.inf).mean())


def run_pymoo(name: str, problem: Problem, seed: int) -> Array:
    from pymoo.optimize import minimize

    module = name.lower().removesuffix("emoa")
    method = getattr(importlib.import_module(f"pymoo.algorithms.moo.{module}"), name)
    takes_size = name in ("NSGA2", "SMSEMOA", "SPEA2")
    algorithm = method(problem.size if takes_size else directions(problem, problem.divisions))
    result = minimize(in_pymoo(problem), algorithm, ("n_gen", problem.generations + 1), seed=seed)
    return np.asarray(result.pop.get("F"))


def run_evox(name: str, problem: Problem, seed: int) -> Array:
    import torch
    from evox import algorithms, core
    from evox.workflows import StdWorkflow

    objective = in_pymoo(problem)

    class Harnessed(core.Problem):  # type: ignore[misc]
        def evaluate(self, candidates: torch.Tensor) -> torch.Tensor:
            return torch.from_numpy(objective.evaluate(candidates.numpy())).to(candidates.dtype)

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    box = [torch.tensor(side, dtype=torch.float32) for side in objective.bounds()]
    settings = {"max_gen": problem.generations} if name == "RVEAa" else {"n_sample": HYPE_SAMPLES}
    algorithm = getattr(algorithms, name)(problem.size, problem.objectives, *box, **settings)
    workflow = StdWorkflow(algorithm, Harnessed())
    with torch.no_grad():
        workflow.init_step()
        for _ in range(problem.generations):
            workflow.step()
    return np.asarray(workflow.algorithm.fit.numpy(), dtype=np.float64)


def run_peer(module: str, problem: Problem, seed: int, folder: Path) -> Array:
    saved = folder / f"{module}-{problem.name}-{seed}.npy"
    if not saved.exists():
        library, name = PEERS[module].split()
        np.save(saved, (run_pymoo if library == "pymoo" else run_evox)(name, problem, seed))
    return np.asarray(np.load(saved))


def write_program(path: Path, module: str, problem: Problem) -> None:
    start = START.get(module, "")
    lower, upper = (side.tolist() for side in in_pymoo(problem).bounds())
    path.write_text(
        f"""import {module}, problems
state s = {module}.start(problems.{problem.name}, {lower}, {upper}, {problem.size}{start})
generation {{ s = {module}.step(s) }}
"""
    )


def run_ours(module: str, problem: Problem, seed: int, folder: Path) -> Array:
    program, saved = folder / "program.evo", folder / "final.npz"
    write_program(program, module, problem)
    options = ["--target", "cpu", "--threads", "1", "-g", str(problem.generations)]
    command = [str(EVOC), "run", str(program), *options, "--seed", str(seed), "--save", str(saved)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    with np.load(saved) as state:
        if state["s.evaluations"] > EVALUATIONS:
            raise RuntimeError(f"{module} went over the budget on {problem.name}")
        return np.asarray(state["s.fitness"], dtype=np.float64)


def compare(module: str, problem: Problem, seeds: range, peers: Path | None) -> str:
    front = true_front(problem)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours = [igd(run_ours(module, problem, seed, folder), front) for seed in seeds]
        theirs = [igd(run_peer(module, problem, seed, peers or folder), front) for seed in seeds]
    cell = f"{np.median(ours):.3g} / {np.median(theirs):.3g}"
    test = mannwhitneyu(ours, theirs)
    if not test.pvalue < SIGNIFICANCE:
        return cell
    return cell + (" better" if test.statistic < len(seeds) ** 2 / 2 else " **worse**")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", help="only these algorithms")
    parser.add_argument("--seeds", type=int, default=15)
    parser.add_argument("--peers", type=Path, help="keep the peers' results in this folder")
    options = parser.parse_args()
    if unknown := set(options.modules) - set(PEERS):
        parser.error(f"there is no entry for {', '.join(sorted(unknown))}")
    if options.peers:
        options.peers.mkdir(parents=True, exist_ok=True)

    modules = options.modules or list(PEERS)
    print("| Problem |", " | ".join(f"`{module}` / {PEERS[module]}" for module in modules), "|")
    print("|---" * (1 + len(modules)) + "|")
    seeds = range(options.seeds)
    for problem in PROBLEMS:
        cells = [compare(module, problem, seeds, options.peers) for module in modules]
        print(f"| {problem.name.upper()} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
