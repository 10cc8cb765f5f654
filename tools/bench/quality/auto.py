"""Runs the library's `auto` beside its peers, with defaults on both sides and equal evaluations.

Each run's result is kept, so the same command goes on where it ended, and prints all that is known.
"""

import argparse
import csv
import functools
import math
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import auto_coco
import constrained
import minionpy
import numpy as np
import pyevoc
from auto_results import BUILD, OURS, Results, print_table, program
from ordinary_problems import FIRST, SECOND
from scipy.stats import mannwhitneyu
from threadpoolctl import threadpool_limits

SOLVED, SIGNIFICANCE = 1e-8, 0.05
CEC_BUDGETS = {10: 200_000, 20: 1_000_000}
CEC_DATA = Path(minionpy.__file__).parent / "cec_input_data" / "input_data_2022"
CEC = """const F = 1
input shift: real[rows, 100]
input rotation: real[stacked, d]
input shuffle: int[d]
objective f(x: [d]) = problems.cec2022(x, F, shift, rotation, shuffle)"""
VESSEL = "concat(variables.stepped(0.0625, 6.1875, 0.0625, count = 2), variables.real(10, 200, 2))"
VESSEL_LEAST, VESSEL_BUDGET = 6059.714335, 40_000


@functools.cache
def compiled(source: str, **inputs: Path) -> pyevoc.Program:
    return pyevoc.compile(source, inputs=inputs, precision="f64", target="cpu")


def measuring(declarations: str, arguments: str, error: str, margin: float) -> str:
    """The program tracks its `error`, as far as the budget, and ends within the margin."""
    counting = f"s = auto.step(s)\nif s.evaluations <= s.budget {{ counted = {error} }}\n"
    source = program(declarations, arguments, "track error = counted")
    source = source.replace("generation {", "state counted = inf\ngeneration {")
    return source.replace("s = auto.step(s) ", counting) + f"stop when counted <= {margin}\n"


def error_and_seconds(search: pyevoc.Program, budget: int, seed: int) -> list[float]:
    began = time.process_time()
    run = search.run(evaluations=budget, seed=seed, threads=1, history=False)
    return [float(run.states["counted"]), time.process_time() - began]


def cec_run(suite: str, variables: int, function: int, seed: int) -> list[float]:
    error = "s.best_fitness - problems.cec2022_least[F - 1]"
    declarations = CEC.replace("F = 1", f"F = {function}")
    # The other functions take no notice of a shuffle.
    shuffled = function if function in (6, 7, 8) else 6
    search = compiled(
        measuring(declarations, "fill([d], -100), 100", error, SOLVED),
        shift=CEC_DATA / f"shift_data_{function}.txt",
        rotation=CEC_DATA / f"M_{function}_D{variables}.txt",
        shuffle=CEC_DATA / f"shuffle_data_{shuffled}_D{variables}.txt",
    )
    return error_and_seconds(search, CEC_BUDGETS[variables], seed)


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


def compare_on_cec(results: Results, options: argparse.Namespace) -> None:
    rivals = read_rivals(options.rivals)

    def rows(variables: int) -> Iterator[list[object]]:
        verdicts: dict[str, list[str]] = {name: [] for name in rivals}
        for function in range(1, 13):
            runs = [
                results.get(OURS, cec_run, "cec", variables, function, k) for k in options.seeds
            ]
            if not (ours := rounded([run[0] for run in runs if run])).size:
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


def constrained_run(solver: str, suite: str, number: int, seed: int) -> bool:
    if solver != OURS:
        return constrained.is_solved(solver, number, seed, 10_000)
    error = "where(s.best_violation == 0, s.best_fitness - g.best_known, inf)"
    declarations = f"const g = problems.cec2006({number})\nconst f = g.f"
    search = compiled(measuring(declarations, "g.lower, g.upper", error, constrained.TOLERANCE))
    variables = constrained.compiled(constrained.FACTS, number).start().states["lower"].size
    return error_and_seconds(search, 10_000 * variables, seed)[0] <= constrained.TOLERANCE


def vessel_run(suite: str, seed: int) -> bool:
    error = f"where(s.best_violation == 0, s.best_fitness - {VESSEL_LEAST}, inf)"
    declarations = "objective f(x: [4]) = problems.pressure_vessel(x, discrete = false)"
    search = compiled(measuring(declarations, f"space = {VESSEL}", error, 1e-3))
    return error_and_seconds(search, VESSEL_BUDGET, seed)[0] <= 1e-3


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

    def rows() -> Iterator[list[object]]:
        every: dict[str, list[Any]] = {solver: [] for solver in solvers}
        # No feasible point of G20 is known.
        for number in sorted({*range(1, 25)} - {20}):
            row: list[object] = [f"G{number}"]
            for solver in solvers:
                run = functools.partial(constrained_run, solver)
                runs = [results.get(solver, run, "g", number, seed) for seed in options.seeds]
                every[solver] += runs
                row.append(solved(runs))
            yield row
        yield ["All", *map(solved, every.values())]

    print_table(["Problem", *solvers], rows())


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
    "cec": compare_on_cec,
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
    add("--budgets", nargs="+", type=int, default=[100, 1000, 10_000], help="for each variable")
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
