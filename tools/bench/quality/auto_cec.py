"""The part of auto.py that runs CEC 2022: the errors at the end, and the time to a target."""

import argparse
import csv
import math
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import minionpy
import numpy as np
from auto_results import OURS, Results, compiled, measuring, print_table
from scipy.stats import gmean, mannwhitneyu

SOLVED, SIGNIFICANCE = 1e-8, 0.05
CEC_BUDGETS = {10: 200_000, 20: 1_000_000}
CEC_DATA = Path(minionpy.__file__).parent / "cec_input_data" / "input_data_2022"
CEC = """const F = 1
input shift: real[rows, 100]
input rotation: real[stacked, d]
input shuffle: int[d]
objective f(x: [d]) = problems.cec2022(x, F, shift, rotation, shuffle)"""
FUNCTIONS = range(1, 13)
# Errors that agree to five digits are of one minimum.
SLACK = 1 + 1e-5

# The processor's seconds and the least error, at each gain and at the end.
Course = list[tuple[float, float]]


def with_auto(suite: str, variables: int, function: int, seed: int) -> Course:
    """The clock is read whenever the evaluations have grown by a twentieth."""
    error = "s.best_fitness - problems.cec2022_least[F - 1]"
    declarations = CEC.replace("F = 1", f"F = {function}")
    budget = CEC_BUDGETS[variables]
    # The other functions take no notice of a shuffle.
    shuffled = function if function in (6, 7, 8) else 6
    search = compiled(
        measuring(declarations, f"fill([d], -100), 100, budget = {budget}", error, SOLVED),
        shift=CEC_DATA / f"shift_data_{function}.txt",
        rotation=CEC_DATA / f"M_{function}_D{variables}.txt",
        shuffle=CEC_DATA / f"shuffle_data_{shuffled}_D{variables}.txt",
    )
    began, course = time.process_time(), []
    run = search.start(seed=seed, threads=1, history=False)
    while run.stopped_by != "stop":
        run.advance(evaluations=max(run.evaluations // 20, 200))
        course.append((time.process_time() - began, float(run.tracks["error"])))
    return course


def with_arrde(suite: str, variables: int, function: int, seed: int) -> Course:
    """Its batches pass through Python on their way to its own C++ function."""
    problem = minionpy.CEC2022Functions(function, variables)
    least, course = problem.f_opt, [(0.0, math.inf)]

    def scores(rows: Any) -> Any:
        found = problem(rows)
        if (error := min(found) - least) < course[-1][1]:
            course.append((time.process_time() - began, error))
        return found

    bounds, budget, began = [(-100, 100)] * variables, CEC_BUDGETS[variables], time.process_time()
    minionpy.Minimizer(scores, bounds, algo="ARRDE", maxevals=budget, seed=seed).optimize()
    return [*course[1:], (time.process_time() - began, course[-1][1])]


def seconds_without_python(suite: str, variables: int) -> float:
    """Of one run on each function, in minionpy's C++ driver."""
    began, budget = time.process_time(), CEC_BUDGETS[variables]
    minionpy.benchmark(
        "cec", 1, variables, "ARRDE", year=2022, max_evals=budget, dump_results=False
    )
    return time.process_time() - began


def known_runs(
    results: Results, solver: str, variables: int, function: int, seeds: Iterable[int]
) -> dict[int, Course]:
    run = with_auto if solver == OURS else with_arrde
    runs = {seed: results.get(solver, run, "cec", variables, function, seed) for seed in seeds}
    return {seed: course for seed, course in runs.items() if course}


def read_rivals(path: Path | None) -> dict[str, dict[tuple[int, int], Any]]:
    rivals: dict[str, dict[tuple[int, int], Any]] = {}
    rows = list(csv.reader(path.read_text().splitlines()))[1:] if path else []
    for name, variables, function, *errors in rows:
        rivals.setdefault(name, {})[int(variables), int(function)] = np.array(errors, float)
    return rivals


def rounded(errors: Any) -> Any:
    """To the six digits that the contest's tables have."""
    return np.array([0 if error <= SOLVED else float(f"{error:.6g}") for error in errors])


def verdict(ours: Any, theirs: Any) -> str:
    test = mannwhitneyu(ours, theirs)
    if not test.pvalue < SIGNIFICANCE:
        return ""
    return " better" if test.statistic < len(ours) * len(theirs) / 2 else " **worse**"


def compare_errors(results: Results, options: argparse.Namespace) -> None:
    rivals = read_rivals(options.rivals)

    def rows(variables: int) -> Iterator[list[object]]:
        verdicts: dict[str, list[str]] = {name: [] for name in rivals}
        for function in FUNCTIONS:
            runs = known_runs(results, OURS, variables, function, options.seeds)
            if not (ours := rounded([run[-1][1] for run in runs.values()])).size:
                continue
            row: list[object] = [f"F{function}", ours.size, f"{np.median(ours):.4g}"]
            for name, errors in rivals.items():
                theirs = rounded(errors[variables, function])
                verdicts[name].append(verdict(ours, theirs))
                row.append(f"{np.median(theirs):.4g}{verdicts[name][-1]}")
            yield row
        counts = (f"{v.count(' better')} : {v.count(' **worse**')}" for v in verdicts.values())
        yield ["Wins : losses", "", "", *counts]

    for variables in options.variables or CEC_BUDGETS:
        print(f"Median errors with {variables} variables. The marks are those of `auto`.\n")
        print_table(["Function", "Seeds", OURS, *rivals], rows(variables))


def expected_seconds(runs: Iterable[Course], target: float) -> float:
    """The time of all the runs until each has reached the target or ended, for each that has."""
    ends = [next((at for at in course if at[1] <= target), course[-1]) for course in runs]
    return sum(seconds for seconds, _ in ends) / sum(error <= target for _, error in ends)


def compare_times(results: Results, options: argparse.Namespace) -> None:
    """The target is the worse of the two median errors, so half of each side's runs reach it."""

    def rows(variables: int) -> Iterator[list[object]]:
        ours, theirs = (
            [known_runs(results, solver, variables, f, options.seeds) for f in FUNCTIONS]
            for solver in (OURS, "arrde")
        )
        driver = results.get("arrde", seconds_without_python, "cec-driver", variables)
        if not (driver and all(ours) and all(theirs)):
            return
        whole = sum(np.mean([course[-1][0] for course in runs.values()]) for runs in theirs)
        share, times = min(driver / whole, 1), []
        for function, *sides in zip(FUNCTIONS, ours, theirs, strict=True):
            medians = (np.median([course[-1][1] for course in runs.values()]) for runs in sides)
            target = max(SLACK * max(medians), SOLVED)
            a, b = (1000 * expected_seconds(runs.values(), target) for runs in sides)
            times.append((a, share * b))
            seeds = " / ".join(str(len(runs)) for runs in sides)
            yield [f"F{function}", seeds, f"{target:.4g}", *spelt(*times[-1])]
        yield ["Geometric mean", "", "", *spelt(*gmean(times))]
        yield ["Sum", "", "", *spelt(*np.sum(times, axis=0))]
        yield ["ARRDE's time is scaled by", "", "", "", f"{share:.2f}", ""]

    def spelt(a: float, b: float) -> list[str]:
        return [f"{a:,.1f}", f"{b:,.1f}", f"{b / a:.3g}"]

    for variables in options.variables or CEC_BUDGETS:
        # First, since the driver prints its progress.
        table = list(rows(variables))
        print(f"Expected milliseconds to the target with {variables} variables.\n")
        print_table(["Function", "Seeds", "Target", OURS, "arrde", "Times sooner"], table)
