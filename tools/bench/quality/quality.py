"""Runs each algorithm of the library beside an independent one, and prints a table of results."""

import argparse
import csv
import importlib
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from harness import EVALUATIONS, LOWER, OPTIMUM, PROBLEMS, UPPER, Entry, Objective, Problem
from scipy.stats import mannwhitneyu

HERE = Path(__file__).resolve().parent
EVOC = Path(os.environ.get("EVOC_BUILD", HERE.parents[2] / "build")) / "bin" / "evoc"
# Less counts as solved: below it the peers' f64 would only be beating f32.
SOLVED = 1e-8
# Low, because the table makes about a hundred comparisons.
SIGNIFICANCE = 0.01


def write_program(path: Path, entry: Entry, problem: Problem) -> None:
    modules = dict.fromkeys([entry.module, "problems", *entry.imports])
    start = [f"f, lower = fill([{len(OPTIMUM)}], {LOWER}), upper = {UPPER}", entry.start]
    path.write_text(
        f"""import {", ".join(modules)}
objective f(x: [d]) {{
  let z = x - {OPTIMUM.tolist()}
  return {problem.in_evo}
}}
state s = {entry.module}.start({", ".join(filter(None, start))})
generation {{ s = {entry.module}.step({", ".join(filter(None, ["s", entry.step]))}) }}
track best = s.best_fitness
track spent = evaluations
"""
    )


def run_ours(program: Path, seed: int) -> float:
    """The best after the last generation that keeps within the budget."""
    trace = program.with_suffix(".csv")
    options = ["--target", "cpu", "--threads", "1", "--evaluations", str(EVALUATIONS)]
    command = [str(EVOC), "run", str(program), *options, "--seed", str(seed), "--trace", str(trace)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    with trace.open() as file:
        rows = [row for row in csv.DictReader(file) if int(row["spent"]) <= EVALUATIONS]
    return float(rows[-1]["best"])


def run_peer(entry: Entry, problem: Problem, seed: int) -> float:
    objective = Objective(problem)
    entry.run_peer(objective, seed)
    return objective.best


def compare(entry: Entry, problem: Problem, seeds: range) -> str:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program.evo"
        write_program(program, entry, problem)
        ours = [run_ours(program, seed) for seed in seeds]
    return cell_of(ours, [run_peer(entry, problem, seed) for seed in seeds])


def cell_of(our_bests: list[float], their_bests: list[float]) -> str:
    ours, theirs = np.maximum(our_bests, SOLVED), np.maximum(their_bests, SOLVED)
    medians = [np.median(values) for values in (ours, theirs)]
    cell = " / ".join("0" if median <= SOLVED else f"{median:.3g}" for median in medians)
    test = mannwhitneyu(ours, theirs)
    if not test.pvalue < SIGNIFICANCE:
        return cell
    return cell + (" better" if test.statistic < len(ours) ** 2 / 2 else " **worse**")


def main() -> None:
    families = sorted(path.stem for path in (HERE / "families").glob("*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", help="only these algorithms")
    parser.add_argument("--family", choices=families, help="only this family")
    parser.add_argument("--seeds", type=int, default=15)
    options = parser.parse_args()
    entries: list[Entry] = [
        entry
        for family in ([options.family] if options.family else families)
        for entry in importlib.import_module(f"families.{family}").ENTRIES
    ]
    if unknown := set(options.modules) - {entry.module for entry in entries}:
        parser.error(f"there is no entry for {', '.join(sorted(unknown))}")

    print("| Algorithm | Peer |", " | ".join(problem.name for problem in PROBLEMS), "|")
    print("|---" * (2 + len(PROBLEMS)) + "|")
    for entry in entries:
        if entry.module in (options.modules or [entry.module]):
            cells = [compare(entry, problem, range(options.seeds)) for problem in PROBLEMS]
            name = f"`{entry.module}` {entry.variant}".strip()
            print(f"| {name} | {entry.peer} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
