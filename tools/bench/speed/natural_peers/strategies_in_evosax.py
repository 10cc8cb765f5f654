"""Serves evosax's LM-MA-ES and CR-FM-NES on Rosenbrock's function."""

from typing import Any

import jax
from agreement import largest_difference, saved_values
from evosax import algorithms
from scanning import GENERATORS, Scan, choose_platform
from serving import Work, serve


def rosenbrock(x: Any) -> Any:
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (x[:, :-1] - 1) ** 2).sum(axis=1)


class Strategy(Scan):
    def __init__(self, work: Work, generator: str) -> None:
        self.saved = saved_values(work)
        size, genes = self.saved["s.x"].shape
        mean = jax.numpy.zeros(genes)
        algorithm = getattr(algorithms, work.algorithm.upper())(size, mean)
        parameters = algorithm.default_params

        def step(keys: Any, state: Any, _: Any) -> Any:
            x, state = algorithm.ask(keys[0], state, parameters)
            state = algorithm.tell(keys[1], x, rosenbrock(x), state, parameters)[0]
            return state, state.best_fitness[None]

        super().__init__(work, generator, lambda k: algorithm.init(k[0], mean, parameters), step)

    def difference(self) -> float:
        return largest_difference(rosenbrock(self.saved["s.x"]), self.saved["s.fitness"])


def make_variants(work: Work) -> dict[str, Strategy]:
    choose_platform(work)
    return {generator: Strategy(work, generator) for generator in GENERATORS}


if __name__ == "__main__":
    serve(make_variants)
