"""The methods that follow an estimated gradient, beside those of evosax.

The rates and the noise of each peer are converted to the same steps as ours.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import with_evosax
from harness import VARIABLES, Entry, Objective

SIZE = 100
PAIRS = SIZE // 2
SIGMA = 0.2


def entry(
    module: str,
    name: str,
    rule: str,
    rate: float,
    shaping: str = "identity",
    *,
    peer_rate: float | None = None,
    peer_sigma: float | None = SIGMA,
    settings: dict[str, Any] | None = None,
    **parameters: Any,
) -> Entry:
    """`settings` are for the peer's constructor, and `parameters` replace its defaults."""

    @cache
    def algorithm() -> Any:
        import optax
        from evosax.core import fitness_shaping

        given: dict[str, Callable[..., Any]] = {
            "optimizer": getattr(optax, rule)(peer_rate or rate),
            "fitness_shaping_fn": getattr(fitness_shaping, f"{shaping}_fitness_shaping_fn"),
        }
        if peer_sigma:
            given["std_schedule"] = optax.constant_schedule(peer_sigma)
        return with_evosax.build(name, SIZE, **given, **(settings or {}))

    def run(objective: Objective, seed: int) -> None:
        with_evosax.run(algorithm(), objective, seed, **parameters)

    ours = {"identity": "raw", "standardize": "z_scores", "centered_rank": "centred_ranks"}[shaping]
    return Entry(
        module,
        f"evosax {name}",
        run,
        start=f"size = {SIZE}, sigma = {SIGMA}, optimizer = descent.{rule}()",
        step=f"learning_rate = {rate}" + ("" if module == "ars" else f", shaping = descent.{ours}"),
        imports=("descent",),
    )


# evosax spreads the variance of these two over the variables, and ours has it in each.
WHOLE_SIGMA = SIGMA * VARIABLES**0.5

ENTRIES = [
    entry("openes", "Open_ES", "adam", 0.1, "centered_rank"),
    entry("pgpe", "PGPE", "sgd", 1.0, "standardize", peer_sigma=None, std_init=SIGMA),
    entry("ars", "ARS", "sgd", 0.05),
    entry(
        "asebo",
        "ASEBO",
        "adam",
        0.1,
        "standardize",
        peer_sigma=WHOLE_SIGMA,
        settings={"subspace_dims": VARIABLES},
    ),
    # evosax sums over the pairs. It gets no surrogate, and then stretches its noise along one axis.
    entry(
        "guided_es",
        "GuidedES",
        "sgd",
        0.1,
        "standardize",
        peer_rate=0.1 / PAIRS,
        peer_sigma=WHOLE_SIGMA,
        beta=2.0,
    ),
    entry("esmc", "ESMC", "adam", 0.1),
    # The problems are not unrolled, so an episode is one truncation.
    entry("persistent_es", "PersistentES", "adam", 0.1, T=1, K=1),
    entry("noise_reuse_es", "NoiseReuseES", "adam", 0.1, T=1, K=1),
    # evosax has no low-rank method. This shows what rank 1 costs beside full-rank noise.
    entry("lora_es", "Open_ES", "adam", 0.1, "centered_rank"),
]
