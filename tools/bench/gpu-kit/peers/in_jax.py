"""Serves the algorithms of by_hand.py in JAX."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import jax
from by_hand import ALGORITHMS, Shape, State, selections
from scanning import GENERATORS, Scan, choose_platform
from serving import Work, serve


class JaxArrays:
    xp: Any = jax.numpy

    def __init__(self, selection: str) -> None:
        self.selection = selection
        self.keys: Iterator[Any] = iter(())

    def drawing(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """`function` with a first argument more: the keys that its draws take in turn."""

        def with_keys(keys: Any, *arguments: Any) -> Any:
            self.keys = iter(keys)
            return function(*arguments)

        return with_keys

    def constant(self, values: Any) -> Any:
        return self.xp.asarray(values, dtype="float32")

    def uniform(self, shape: Shape) -> Any:
        return jax.random.uniform(next(self.keys), shape)

    def normal(self, shape: Shape) -> Any:
        return jax.random.normal(next(self.keys), shape)

    def indices(self, values: Any) -> Any:
        return values.astype("int32")

    def best(self, scores: Any, count: int) -> Any:
        if self.selection != "top-k":
            return self.xp.argsort(scores)[:count]
        return jax.lax.top_k(-scores, count)[1]

    def cholesky(self, matrix: Any) -> Any:
        return jax.lax.linalg.cholesky(matrix, symmetrize_input=False)

    def fused(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function

    def repeat(self, count: int, body: Callable[[State], State], state: State) -> State:
        return tuple(jax.lax.fori_loop(0, count, lambda _, state: body(state), state))

    def every(self, period: int, number: Any, then: Callable[[], Any], otherwise: Any) -> Any:
        if period == 1:
            return then()
        return jax.lax.cond(number % period == 0, then, lambda: otherwise)


def make_variants(work: Work) -> dict[str, Scan]:
    choose_platform(work)
    # A GPU would otherwise multiply with the 10 bits of TensorFloat-32.
    jax.config.update("jax_default_matmul_precision", "float32")
    variants = {}
    for selection, generator in product(selections(work.algorithm), GENERATORS):
        arrays = JaxArrays(selection)
        algorithm = ALGORITHMS[work.algorithm](arrays, work.size, work.genes)
        start, step = arrays.drawing(algorithm.start), arrays.drawing(algorithm.step)
        variants[f"{selection} {generator}".strip()] = Scan(work, generator, start, step)
    return variants


if __name__ == "__main__":
    serve(make_variants)
