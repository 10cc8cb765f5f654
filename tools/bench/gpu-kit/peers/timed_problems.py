"""The objectives and settings of the timed Evo programs. `xp` is numpy, jax.numpy or torch."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

MUTATION_SIGMA = 0.1
DE_WEIGHT, DE_CROSSOVER_RATE = 0.5, 0.9
PSO_CONSTRICTION, PSO_ATTRACTION = 0.7298, 2.05
OPENES_CENTER, OPENES_SIGMA, OPENES_LEARNING_RATE = 3.0, 0.1, 0.05
CMAES_MEAN, CMAES_SIGMA = 0.0, 0.5


def sphere(xp: Any, x: Any) -> Any:
    return xp.sum(x * x, axis=-1)


def rastrigin(xp: Any, x: Any) -> Any:
    return 10 * x.shape[-1] + xp.sum(x * x - 10 * xp.cos(2 * math.pi * x), axis=-1)


def ackley(xp: Any, x: Any) -> Any:
    spread = xp.sqrt(xp.mean(x * x, axis=-1))
    ripple = xp.mean(xp.cos(2 * math.pi * x), axis=-1)
    return 20 * (1 - xp.exp(-0.2 * spread)) + (math.e - xp.exp(ripple))


def rosenbrock(xp: Any, x: Any) -> Any:
    head, tail = x[..., :-1], x[..., 1:]
    return xp.sum(100 * (tail - head**2) ** 2 + (1 - head) ** 2, axis=-1)


@dataclass(frozen=True)
class Problem:
    objective: Callable[[Any, Any], Any]
    lower: float = -math.inf
    upper: float = math.inf


# By the algorithm that is timed on each.
PROBLEMS = {
    "ga": Problem(rastrigin, -5.12, 5.12),
    "de": Problem(ackley, -15, 30),
    "pso": Problem(ackley, -15, 30),
    "openes": Problem(sphere),
    "cmaes": Problem(rosenbrock),
}
