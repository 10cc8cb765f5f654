#!/usr/bin/env python3
"""Runs quality diversity beside pyribs for the QD score, and beside it and QDax for the speed.

All run in f32 on one core, and take turns for each seed. Speeds are in processor time.
"""

import argparse
import os
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from evoc_timing import Program, Timed
from measuring import BIN, HERE, markdown_table, spread
from repertoire_peers import BATCH, PROBLEMS, Outcome, Problem, qdax_timer, run_pyribs

# With the numbers that programs/repertoire.evo gives them.
METHODS = {"cvt_map_elites": 0, "cma_mae": 1, "cma_me": 2}
DEFAULT_WORST = 3
QDAX_GENERATIONS = 10
HEADING = [
    "Method",
    "Problem",
    "QD score, evoc / pyribs",
    "Coverage, evoc / pyribs",
    "evoc, generations/s",
    "pyribs",
    "QDax",
    "Ratio to the faster",
]


def compiled(method: int, problem: str, options: argparse.Namespace, scratch: Path) -> Timed:
    defines = {"METHOD": method, "ARM": int(problem == "arm")}
    program = Program(HERE / "programs" / "repertoire.evo", options.generations, defines)
    return Timed(program, options.bin, scratch, processor_time=True)


def checked_centroids(timed: Timed, problem: Problem, scratch: Path) -> np.ndarray:
    """The cells, which the peers take too, once their objective agrees on evoc's own points."""
    timed.run("-g", "3", "--save", str(scratch / "early.npz"))
    with np.load(scratch / "early.npz") as saved:
        values, behaviours = problem.evaluate(np, saved["s.x"].astype(float))
        np.testing.assert_allclose(1 - saved["s.fitness"], values, atol=1e-5)
        np.testing.assert_allclose(saved["s.behaviour"], behaviours, atol=1e-5)
        return np.array(saved["s.archive.centroids"])


def run_evoc(timed: Timed, seed: int) -> Outcome:
    generations = timed.program.generations
    seconds = timed.seconds_of("-g", str(generations), "--seed", str(seed)) / generations
    assert timed.result["evaluations"] == BATCH * (generations + 1)
    return Outcome(timed.result["tracks"]["qd_score"], timed.result["tracks"]["coverage"], seconds)


def quality_cells(*sides: list[Outcome]) -> list[str]:
    scores = [spread([run.qd_score for run in side], 0) for side in sides]
    covered = [f"{statistics.median(run.coverage for run in side):.1%}" for side in sides]
    return [" / ".join(scores), " / ".join(covered)]


def row(
    method: str,
    name: str,
    options: argparse.Namespace,
    scratch: Path,
    timers: dict[tuple[bool, str], Callable[[], float]],
) -> list[str]:
    problem, timed = PROBLEMS[name], compiled(METHODS[method], name, options, scratch)
    centroids = checked_centroids(timed, problem, scratch)
    # Lets Numba compile.
    run_pyribs(method, problem, centroids, 0, 2)
    work = (method == "cvt_map_elites", name)
    if work not in timers:
        timers[work] = qdax_timer(method, problem, centroids, QDAX_GENERATIONS)
    ours, theirs, qdax = [], [], []
    for seed in range(options.seeds):
        ours.append(run_evoc(timed, seed))
        theirs.append(run_pyribs(method, problem, centroids, seed, options.generations))
        qdax.append(timers[work]())
    times = [[run.seconds for run in ours], [run.seconds for run in theirs], qdax]
    speeds = [f"{1 / statistics.median(side):.1f}" for side in times]
    ratios = [min(peers) / own for own, *peers in zip(*times, strict=True)]
    return [f"`{method}`", name, *quality_cells(ours, theirs), *speeds, spread(ratios, 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--generations", type=int, default=1000, help=f"of {BATCH} evaluations")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--bin", type=Path, default=BIN, help="the folder with evoc and evo-run")
    options = parser.parse_args()
    if min(options.generations, options.seeds) < 1:
        parser.error("--generations and --seeds must be at least 1")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    timers: dict[tuple[bool, str], Callable[[], float]] = {}
    print(markdown_table(HEADING, []))
    with tempfile.TemporaryDirectory() as folder:
        for method in options.methods:
            for name in options.problems:
                cells = row(method, name, options, Path(folder), timers)
                print(f"| {' | '.join(cells)} |", flush=True)
        for name in options.problems if "cma_mae" in options.methods else []:
            timed = compiled(DEFAULT_WORST, name, options, Path(folder))
            score, covered = quality_cells([run_evoc(timed, seed) for seed in range(options.seeds)])
            print(f"\n`cma_mae` on the {name} with no `worst`: {score}, covering {covered}")


if __name__ == "__main__":
    main()
