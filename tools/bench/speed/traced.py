"""Times a traced `minimize` beside the same search in Evo, and beside the untraced function.

Run it with `tools/dev bench traced`. Each figure is the least of several runs, once compiled.
"""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyevoc

TIMES = np.linspace(0, 4, 200)
OBSERVED = np.exp(-TIMES) * np.cos(3 * TIMES)


def rosenbrock(x: Any) -> Any:
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def rastrigin(x: Any) -> Any:
    return np.sum(x**2 - 10 * np.cos(2 * np.pi * x) + 10)


def fit(x: Any) -> Any:
    return np.sum((x[0] * np.exp(-x[1] * TIMES) * np.cos(x[2] * TIMES + x[3]) - OBSERVED) ** 2)


class Case(NamedTuple):
    f: Callable[[Any], Any]
    in_evo: str
    algorithm: str
    variables: int
    size: int
    generations: int


ROSENBROCK = "sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)"
RASTRIGIN = "sum(x ** 2 - 10 * cos(2 * pi * x) + 10)"
FIT = "sum((x[0] * exp(-x[1] * data.t) * cos(x[2] * data.t + x[3]) - data.y) ** 2)"
CASES = [
    Case(rosenbrock, ROSENBROCK, "cmaes", 10, 10, 1000),
    Case(rosenbrock, ROSENBROCK, "cmaes", 30, 14, 3000),
    Case(rastrigin, RASTRIGIN, "de", 30, 100, 3000),
    Case(fit, FIT, "de", 4, 100, 1000),
]


def seconds(call: Callable[[], object]) -> float:
    began = time.thread_time()
    call()
    return time.thread_time() - began


def measure(case: Case) -> str:
    program = pyevoc.compile(
        f"""import {case.algorithm}
        input data: record
        objective f(x: [d]) = {case.in_evo}
        state s = {case.algorithm}.start(f, fill([{case.variables}], -5), 5, size = {case.size})
        generation {{ s = {case.algorithm}.step(s) }}""",
        inputs={"data": {"t": TIMES, "y": OBSERVED}},
        precision="f64",
        target="cpu",
    )
    budget, traced = case.size * case.generations, pyevoc.trace(case.f)

    def minimize(f: Callable[[Any], Any]) -> object:
        bounds = [(-5, 5)] * case.variables
        return pyevoc.minimize(
            f, bounds, case.algorithm, size=case.size, evaluations=budget, tol=None, threads=1
        )

    calls = (lambda: program.run(evaluations=budget, threads=1), lambda: minimize(traced))
    in_evo, compiled = np.min([[seconds(call) for call in calls] for _ in range(9)], axis=0)
    in_python = seconds(lambda: minimize(case.f))
    return (
        f"| `{case.algorithm}`, {case.f.__name__}, {case.size} x {case.variables}, "
        f"{case.generations:,} generations | {1000 * in_evo:.1f} | {1000 * compiled:.1f} "
        f"| {compiled / in_evo:.2f} | {1000 * in_python:,.0f} |"
    )


if __name__ == "__main__":
    print("| Search | Evo, ms | Traced, ms | Ratio | Untraced, ms |\n|---|---|---|---|---|")
    for each in CASES:
        print(measure(each), flush=True)
