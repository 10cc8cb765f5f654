"""Runs the strategies for thousands of variables beside evosax's, and prints a table of results."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from quality import EVOC, cell_of

PEERS = {"lm_ma_es": "LM_MA_ES", "cr_fm_nes": "CR_FM_NES"}
SIGMA = 3.0
# Each in Evo, and with the array module `xp` for one row. The valley lies along the diagonal.
PROBLEMS: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "sphere": ("sum(x * x)", lambda xp, x: xp.sum(x * x)),
    "ellipsoid": (
        "sum(10 ** linspace(0, 6, d) * x * x)",
        lambda xp, x: xp.sum(10 ** xp.linspace(0, 6, x.size) * x * x),
    ),
    "valley": (
        "d * mean(x) ** 2 + 1e4 * sum((x - mean(x)) ** 2)",
        lambda xp, x: x.size * x.mean() ** 2 + 1e4 * xp.sum((x - x.mean()) ** 2),
    ),
    "Rosenbrock": (
        "problems.rosenbrock(x)",
        lambda xp, x: xp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (x[:-1] - 1) ** 2),
    ),
}


def size_for(variables: int) -> int:
    """The papers' size, made even."""
    return (5 + int(3 * np.log(variables))) // 2 * 2


def run_ours(module: str, problem: str, options: argparse.Namespace) -> list[float]:
    start = f"mean = uniform([{options.variables}], -5, 5), sigma = {SIGMA}"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program.evo"
        program.write_text(
            f"""import {module}, problems
objective f(x: [d]) = {PROBLEMS[problem][0]}
state s = {module}.start(f, {start}, size = {size_for(options.variables)})
generation {{ s = {module}.step(s) }}
track best = s.best_fitness
stop when best < 1e-8
"""
        )
        command = [str(EVOC), "run", str(program), "--target=cpu", "--threads=1", "--json"]
        command.append(f"--evaluations={options.evaluations}")
        results = (
            json.loads(subprocess.check_output([*command, f"--seed={seed}"]))
            for seed in range(options.seeds)
        )
        return [float(result["tracks"]["best"]) for result in results]


def run_peer(module: str, problem: str, options: argparse.Namespace) -> list[float]:
    import jax
    from evosax import algorithms

    size = size_for(options.variables)
    algorithm = getattr(algorithms, PEERS[module])(size, jax.numpy.zeros(options.variables))
    parameters = algorithm.default_params.replace(std_init=SIGMA)
    objective = jax.vmap(lambda x: PROBLEMS[problem][1](jax.numpy, x))

    def step(carried: Any, key: Any) -> Any:
        state, best = carried
        x, state = algorithm.ask(key, state, parameters)
        scores = objective(x)
        state, _ = algorithm.tell(key, x, scores, state, parameters)
        return (state, jax.numpy.fmin(best, jax.numpy.nanmin(scores))), None

    def search(seed: Any) -> Any:
        keys = jax.random.split(jax.random.key(seed), 2 + options.evaluations // size)
        mean = jax.random.uniform(keys[0], [options.variables], minval=-5, maxval=5)
        first = algorithm.init(keys[1], mean, parameters), jax.numpy.inf
        return jax.lax.scan(step, first, keys[2:])[0][1]

    compiled = jax.jit(search)
    return [float(compiled(seed)) for seed in range(options.seeds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variables", type=int, default=1000)
    parser.add_argument("--evaluations", type=int, default=200_000)
    parser.add_argument("--seeds", type=int, default=15)
    options = parser.parse_args()
    print("| Algorithm | Peer |", " | ".join(PROBLEMS), "|")
    print("|---" * (2 + len(PROBLEMS)) + "|")
    for module, peer in PEERS.items():
        cells = [
            cell_of(run_ours(module, problem, options), run_peer(module, problem, options))
            for problem in PROBLEMS
        ]
        print(f"| `{module}` | evosax {peer} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
