"""Runs an algorithm of JAX as a jitted scan, so that the host has no part in a generation."""

from collections.abc import Callable
from typing import Any

import jax
from by_hand import MAX_DRAWS
from serving import Work

GENERATORS = ("threefry2x32", "rbg")


class Scan:
    """`start` and `step` take MAX_DRAWS keys, and are otherwise those of by_hand.Algorithm."""

    def __init__(
        self, work: Work, generator: str, start: Callable[..., Any], step: Callable[..., Any]
    ) -> None:
        def begin(key: Any) -> Any:
            keys = jax.random.split(key, MAX_DRAWS + 1)
            return keys[0], 1, start(keys[1:])

        def advance(carried: Any, count: int) -> Any:
            key, number, state = carried
            key, rest = jax.random.split(key)
            # Split ahead, so that no generation spends a kernel on it.
            each = jax.random.split(rest, (count, MAX_DRAWS)), number + jax.numpy.arange(count)
            unroll = 4 if work.on_gpu else 1
            state, tracks = jax.lax.scan(
                lambda s, e: step(e[0], s, e[1]), state, each, unroll=unroll
            )
            return (key, number + count, state), tracks

        def begin_all(key: Any) -> Any:
            keys, _, states = jax.vmap(begin)(jax.random.split(key, work.runs))
            return keys, 1, states

        def advance_all(carried: Any, count: int) -> Any:
            """The runs share the generation's number. Gives the mean of their tracks."""
            axes = (0, None, 0)
            each = jax.vmap(lambda one: advance(one, count), in_axes=(axes,), out_axes=(axes, 0))
            carried, tracks = each(carried)
            return carried, tracks.mean(axis=0)

        alone = work.runs == 1
        self.generator = generator
        self.jitted_begin = jax.jit(begin if alone else begin_all)
        self.jitted_advance = jax.jit(
            advance if alone else advance_all, static_argnums=1, donate_argnums=0
        )

    def start(self) -> None:
        key = jax.random.key(0, impl=self.generator)
        self.carried = jax.block_until_ready(self.jitted_begin(key))

    def advance(self, generations: int) -> None:
        self.carried, tracks = self.jitted_advance(self.carried, generations)
        self.tracks = jax.device_get(tracks)

    def reached(self) -> float:
        return float(self.tracks[-1, 0])


def choose_platform(work: Work) -> None:
    """Makes a missing GPU an error, where JAX would take the CPU."""
    jax.config.update("jax_default_device", jax.devices("gpu" if work.on_gpu else "cpu")[0])
