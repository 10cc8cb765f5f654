"""Times a traced `minimize` beside the same search in Evo, and beside the untraced function.

Run it with `tools/dev bench traced`. Each figure is the least of several runs, once compiled.
Arguments choose searches by their numbers, from 0.
"""

import sys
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


def grow(p: Any, prey: Any, predators: Any) -> tuple[Any, Any]:
    return prey * (p[0] - p[1] * predators), predators * (p[2] * prey - p[3])


def populations(p: Any) -> Any:
    """Lotka and Volterra's equations, by the midpoint method."""

    def step(state: Any, _: Any) -> Any:
        prey, predators = state
        a, b = grow(p, prey, predators)
        a, b = grow(p, prey + 0.01 * a, predators + 0.01 * b)
        return prey + 0.02 * a, predators + 0.02 * b

    return pyevoc.loop(step, (1.0, 0.5), len(TIMES), history=True)[0]


PREY = populations([1.1, 0.4, 0.1, 0.4]) + 0.01 * np.cos(40 * TIMES)


def ode(x: Any) -> Any:
    return np.sum((populations(x) - PREY) ** 2)


class Case(NamedTuple):
    f: Callable[[Any], Any]
    in_evo: str
    algorithm: str
    variables: int
    size: int
    generations: int
    bounds: tuple[int, int] = (-5, 5)


ROSENBROCK = "sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)"
RASTRIGIN = "sum(x ** 2 - 10 * cos(2 * pi * x) + 10)"
FIT = "sum((x[0] * exp(-x[1] * data.t) * cos(x[2] * data.t + x[3]) - data.y) ** 2)"
ODE = "sum((populations(x) - data.prey) ** 2)"
POPULATIONS = """
fn grow(p, prey, predators) {
  return {a: prey * (p[0] - p[1] * predators), b: predators * (p[2] * prey - p[3])}
}
fn populations(p) {
  var prey = 1.0
  var predators = 0.5
  var path = zeros([200])
  for i in 0..200 {
    let first = grow(p, prey, predators)
    let second = grow(p, prey + 0.01 * first.a, predators + 0.01 * first.b)
    prey = prey + 0.02 * second.a
    predators = predators + 0.02 * second.b
    path[i] = prey
  }
  return path
}"""
# The time of the untraced function is scaled up from so many.
UNTRACED_EVALUATIONS = 20_000
CASES = [
    Case(rosenbrock, ROSENBROCK, "cmaes", 10, 10, 1000),
    Case(rosenbrock, ROSENBROCK, "cmaes", 30, 14, 3000),
    Case(rastrigin, RASTRIGIN, "de", 30, 100, 3000),
    Case(fit, FIT, "de", 4, 100, 1000),
    Case(rosenbrock, ROSENBROCK, "cmaes", 100, 17, 10_000),
    Case(rastrigin, RASTRIGIN, "de", 100, 200, 10_000),
    Case(fit, FIT, "de", 4, 1000, 1000),
    Case(ode, ODE, "de", 4, 1000, 1000, (0, 2)),
]


def seconds(call: Callable[[], object]) -> float:
    began = time.thread_time()
    call()
    return time.thread_time() - began


def compare(in_evo: Callable[[], object], traced: Callable[[], object]) -> str:
    evo, ours = np.min([[seconds(call) for call in (in_evo, traced)] for _ in range(15)], axis=0)
    return f"{1000 * evo:.1f} | {1000 * ours:.1f} | {ours / evo:.2f}"


def measure(case: Case) -> tuple[str, str]:
    """With the whole budget, and with the default `tol`."""
    low, high = case.bounds
    program = pyevoc.compile(
        f"""import {case.algorithm}
        input data: record
        {POPULATIONS}
        objective f(x: [d]) = {case.in_evo}
        const lower = fill([{case.variables}], {low})
        state s = {case.algorithm}.start(f, lower, {high}, size = {case.size})
        generation {{ s = {case.algorithm}.step(s) }}""",
        inputs={"data": {"t": TIMES, "y": OBSERVED, "prey": PREY}},
        precision="f64",
        target="cpu",
    )
    budget, traced = case.size * case.generations, pyevoc.trace(case.f)

    def minimize(f: Callable[[Any], Any], budget: int, **more: Any) -> pyevoc.Result:
        bounds = [case.bounds] * case.variables
        return pyevoc.minimize(
            f, bounds, case.algorithm, size=case.size, evaluations=budget, threads=1, **more
        )

    whole = compare(
        lambda: program.run(evaluations=budget, threads=1),
        lambda: minimize(traced, budget, tol=None),
    )
    # The program in Evo has no rule to stop by, so it is told where `minimize` has stopped.
    made = minimize(traced, budget).nit
    stopping = compare(lambda: program.run(made, threads=1), lambda: minimize(traced, budget))
    part = min(budget, UNTRACED_EVALUATIONS)
    untraced = seconds(lambda: minimize(case.f, part, tol=None)) * budget / part
    search = f"`{case.algorithm}`, {case.f.__name__}, {case.size:,} x {case.variables}"
    return (
        f"| {search} | {case.generations:,} | {whole} | {1000 * untraced:,.0f} |",
        f"| {search} | {made:,} | {stopping} |",
    )


if __name__ == "__main__":
    head = "| Search | Generations | Evo, ms | Traced, ms | Ratio |"
    rows = [measure(CASES[int(number)]) for number in sys.argv[1:] or range(len(CASES))]
    print(f"{head} Untraced, ms |\n|{'---|' * 6}", *(whole for whole, _ in rows), sep="\n")
    print(f"\n{head}\n|{'---|' * 5}", *(stopping for _, stopping in rows), sep="\n")
