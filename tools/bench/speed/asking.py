"""Times ask and tell, and `minimize`, beside the same NumPy function bound as an extern.

Run it with `tools/dev bench asking`. Each figure is the least of several runs, once compiled.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyevoc

GENERATIONS = 1000
# The algorithm, the size of its population, and the variables.
CASES = [("cmaes", 10, 10), ("cmaes", 14, 30), ("de", 100, 30), ("cmaes", 64, 100)]


def rosenbrock(x: Any) -> Any:
    return np.sum(100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2, axis=1)


def seconds(call: Callable[[], object]) -> float:
    """Of all the process's threads."""
    began = time.process_time()
    call()
    return time.process_time() - began


def measure(algorithm: str, size: int, variables: int) -> str:
    program = pyevoc.compile(
        f"""import {algorithm}
        extern objective f(x: [d]) -> real
        state s = {algorithm}.start(f, fill([{variables}], -5), 5, size = {size})
        generation {{ s = {algorithm}.step(s) }}""",
        precision="f64",
        target="cpu",
    )
    bounds, budget = [(-5, 5)] * variables, size * GENERATIONS

    def bound() -> None:
        program.run(evaluations=budget, externs={"f": rosenbrock}, threads=1)

    def ask_and_tell() -> None:
        optimizer = pyevoc.Optimizer(algorithm, bounds, size=size, threads=1)
        for _ in range(GENERATIONS):
            optimizer.tell(rosenbrock(optimizer.ask()))

    def minimize() -> None:
        settings: dict[str, Any] = {"evaluations": budget, "tol": None, "vectorized": True}
        pyevoc.minimize(rosenbrock, bounds, algorithm, size=size, threads=1, **settings)

    calls = (bound, ask_and_tell, minimize)
    first, *others = np.min([[seconds(call) for call in calls] for _ in range(9)], axis=0)
    cells = " | ".join(f"{1000 * each:.1f} ({each / first:.2f})" for each in others)
    return f"| `{algorithm}`, {size} x {variables} | {1000 * first:.1f} | {cells} |"


if __name__ == "__main__":
    print(f"| {GENERATIONS:,} generations | Bound, ms | Ask and tell | `minimize` |")
    print("|---|---|---|---|")
    for case in CASES:
        print(measure(*case), flush=True)
