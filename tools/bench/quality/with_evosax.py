"""Runs an algorithm of evosax on an objective of the harness."""

from typing import Any

import numpy as np
from harness import LOWER, UPPER, VARIABLES, Objective


def build(name: str, size: int, **settings: Any) -> Any:
    """The algorithm of that name in `evosax.algorithms`, with arguments for its constructor.

    JAX compiles each instance anew, so keep one for all the seeds, as with `functools.cache`.
    """
    from evosax import algorithms

    solution = np.zeros(VARIABLES, dtype=np.float32)
    return getattr(algorithms, name)(population_size=size, solution=solution, **settings)


def run(algorithm: Any, objective: Objective, seed: int, **changes: Any) -> None:
    """Starts from a uniform mean or population, with those changes to the default parameters."""
    import jax
    from evosax.algorithms.distribution_based.base import DistributionBasedAlgorithm

    parameters = algorithm.default_params.replace(**changes)
    random = np.random.default_rng(seed)
    points = random.uniform(LOWER, UPPER, (algorithm.population_size, VARIABLES)).astype(np.float32)

    def key() -> Any:
        return random.integers(2**32, size=2, dtype=np.uint32)

    def score(candidates: Any) -> Any:
        return objective(jax.device_get(candidates)).astype(np.float32)

    if isinstance(algorithm, DistributionBasedAlgorithm):
        state = algorithm.init(key(), points[0], parameters)
    else:
        state = algorithm.init(key(), points, score(points), parameters)
    while objective.left > 0:
        candidates, state = algorithm.ask(key(), state, parameters)
        state, _ = algorithm.tell(key(), candidates, score(candidates), state, parameters)
