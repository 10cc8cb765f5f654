"""Serves the objective of lv_cmaes.evo in JAX. A generation evaluates, and does nothing else."""

from typing import Any

import jax
import jax.numpy as jnp
from agreement import largest_difference, saved_values
from scanning import Scan, choose_platform
from serving import Work, serve

STEP = 0.02


def misfits(p: Any, observed: Any, unroll: int) -> Any:
    """Individuals lie along the last axis of `p`, and the error is added up on the way."""

    def slope(y: Any) -> Any:
        prey, hunters = y
        return p[0] * prey - p[1] * prey * hunters, p[3] * prey * hunters - p[2] * hunters

    def moved(y: Any, length: float, k: Any) -> Any:
        return y[0] + length * k[0], y[1] + length * k[1]

    def step(state: Any, seen: Any) -> Any:
        y, total = state
        k1 = slope(y)
        k2 = slope(moved(y, STEP / 2, k1))
        k3 = slope(moved(y, STEP / 2, k2))
        k4 = slope(moved(y, STEP, k3))
        y = moved(y, STEP / 6, [k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i] for i in range(2)])
        return (y, total + (y[0] - seen[0]) ** 2 + (y[1] - seen[1]) ** 2), None

    ones = jnp.ones_like(p[0])
    (_, total), _ = jax.lax.scan(step, ((ones, ones), 0 * ones), observed, unroll=unroll)
    return total / observed.size


class Evaluations(Scan):  # type: ignore[misc, unused-ignore]
    def __init__(self, work: Work, unroll: int) -> None:
        self.saved = saved = saved_values(work)
        self.evaluate = jax.jit(lambda p: misfits(p, saved["seen_observed"], unroll))

        def step(_: Any, p: Any, number: Any) -> Any:
            # Another population in each generation, or XLA could evaluate just once.
            return p, self.evaluate(p + 1e-6 * number)

        super().__init__(work, "threefry2x32", lambda _: jnp.asarray(saved["s.x"].T), step)

    def difference(self) -> float:
        return largest_difference(self.evaluate(self.saved["s.x"].T), self.saved["s.fitness"])


def make_variants(work: Work) -> dict[str, Evaluations]:
    choose_platform(work)
    return {f"{count} steps to a pass": Evaluations(work, count) for count in (1, 2, 4)}


if __name__ == "__main__":
    serve(make_variants)
