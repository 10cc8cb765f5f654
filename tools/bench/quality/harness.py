"""The problems on which an algorithm meets its peer, and how both are held to one budget."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

VARIABLES = 10
EVALUATIONS = 20_000
LOWER, UPPER = -5.0, 5.0
# Away from the middle of the box, which some methods favour.
OPTIMUM = np.linspace(-2.0, 3.0, VARIABLES)


@dataclass(frozen=True)
class Problem:
    name: str
    # Both are of z, the distance from the optimum; the NumPy one of a row for each candidate.
    in_evo: str
    in_numpy: Callable[[Array], Array]


def rosenbrock(z: Array) -> Array:
    x = z + 1
    return np.asarray(np.sum(100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + z[:, :-1] ** 2, axis=1))


PROBLEMS = [
    Problem("sphere", "problems.sphere(z)", lambda z: np.sum(z * z, axis=1)),
    Problem("Rosenbrock", "problems.rosenbrock(z + 1)", rosenbrock),
    Problem(
        "Rastrigin",
        "problems.rastrigin(z)",
        lambda z: np.sum(z * z + 10 - 10 * np.cos(2 * np.pi * z), axis=1),
    ),
]


class Objective:
    """What a peer minimises. It keeps the best value among the first EVALUATIONS candidates."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.left = EVALUATIONS
        self.best = np.inf

    def __call__(self, candidates: ArrayLike) -> Array:
        """A candidate outside the box scores as the nearest point inside it."""
        rows = np.clip(np.atleast_2d(np.asarray(candidates, dtype=np.float64)), LOWER, UPPER)
        scores = self.problem.in_numpy(rows - OPTIMUM)
        self.best = float(np.fmin.reduce(scores[: max(self.left, 0)], initial=self.best))
        self.left -= len(scores)
        return scores


@dataclass(frozen=True)
class Entry:
    """An algorithm of the library, and an independent implementation with the same settings."""

    module: str
    # Such as "pygmo de".
    peer: str
    # Runs with that seed until the objective has no evaluations left, or the peer stops.
    run_peer: Callable[[Objective, int], None]
    # Named arguments of `start`, after the bounds, and of `step`; in Evo.
    start: str = ""
    step: str = ""
    # The other modules that those name.
    imports: tuple[str, ...] = ()
    # Tells apart several entries of one module.
    variant: str = ""
