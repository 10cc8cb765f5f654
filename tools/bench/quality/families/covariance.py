"""The strategies that adapt a covariance, or its diagonal."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import with_evosax
from harness import EVALUATIONS, LOWER, UPPER, VARIABLES, Entry, Objective

# The library's defaults for the harness's problems.
SIZE = 10
SHARE = 0.3
SIGMA = SHARE * (UPPER - LOWER)


def pycma(objective: Objective, seed: int, max_size: int | None = None, **options: Any) -> None:
    import cma

    random = np.random.default_rng(seed)
    size = SIZE
    while objective.left > 0:
        strategy = cma.CMAEvolutionStrategy(
            random.uniform(LOWER, UPPER, VARIABLES),
            SIGMA,
            {
                "bounds": [LOWER, UPPER],
                "popsize": size,
                "seed": int(random.integers(1, 2**31)),
                "verbose": -9,
                **options,
            },
        )
        while objective.left > 0 and not strategy.stop():
            candidates = strategy.ask()
            strategy.tell(candidates, objective(candidates).tolist())
        if max_size is None:
            return
        size = min(2 * size, max_size)


def pygmo_xnes(objective: Objective, seed: int) -> None:
    import pygmo

    class Problem:
        def fitness(self, x: Any) -> Any:
            return objective(x)

        def get_bounds(self) -> tuple[list[float], list[float]]:
            return [LOWER] * VARIABLES, [UPPER] * VARIABLES

        # pygmo copies its problem, and a copy of the objective would keep the best to itself.
        def __deepcopy__(self, memo: object) -> "Problem":
            return self

    method = pygmo.xnes(gen=EVALUATIONS // SIZE, sigma0=SHARE, ftol=0, xtol=0, seed=seed)
    pygmo.algorithm(method).evolve(pygmo.population(Problem(), SIZE, seed=seed))


def evosax(name: str, size: int) -> Callable[[Objective, int], None]:
    build = cache(partial(with_evosax.build, name, size))
    return lambda objective, seed: with_evosax.run(build(), objective, seed, std_init=SIGMA)


ENTRIES: list[Entry] = [
    Entry("cmaes", "pycma", pycma),
    Entry("cmaes", "pycma", partial(pycma, max_size=160), start="max_size = 160", variant="IPOP"),
    Entry("sep_cmaes", "pycma diagonal", partial(pycma, CMA_diagonal=True, CMA_active=False)),
    Entry("xnes", "pygmo xnes", pygmo_xnes),
    Entry("snes", "evosax SNES", evosax("SNES", SIZE)),
    Entry("separable_nes", "evosax SNES", evosax("SNES", SIZE)),
    Entry("des", "evosax DiscoveredES", evosax("DiscoveredES", 16)),
    Entry("lm_ma_es", "evosax LM_MA_ES", evosax("LM_MA_ES", SIZE)),
    Entry("cr_fm_nes", "evosax CR_FM_NES", evosax("CR_FM_NES", SIZE)),
]
