"""Serves OpenES on the networks of mlp_pendulum.evo, gru_pendulum.evo and conv_es.evo, in JAX.

Each variant is a way of writing the products, and a number of individuals that go at a time.
They are the best of those tried. A plain `vmap` over everyone is slower, since the weights then
leave the cache in every step.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from agreement import relative_differences, saved_values
from scanning import Scan, choose_platform
from serving import Work, serve

STEPS = 200
LEARNING_RATE, MOMENTUM, SQUARE_DECAY = 0.01, 0.9, 0.999
# From one individual's genes, and the pendulum's first angle and speed, to its cost.
Cost = Callable[[Any, Any], Any]
# From a matrix to the function that multiplies a vector by it.
Product = Callable[[Any], Callable[[Any], Any]]


def by_dot(matrix: Any) -> Callable[[Any], Any]:
    return lambda x: matrix @ x


def by_transposed_dot(matrix: Any) -> Callable[[Any], Any]:
    columns = jax.lax.optimization_barrier(matrix.T)
    return lambda x: x @ columns


def by_transposed_sum(matrix: Any) -> Callable[[Any], Any]:
    columns = jax.lax.optimization_barrier(matrix.T)
    return lambda x: (columns * x[:, None]).sum(axis=0)


def split(genes: Any, *shapes: tuple[int, ...]) -> list[Any]:
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    parts = jnp.split(genes, ends[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def swing(policy: Callable[..., Any], memory: Any, first: Any) -> Any:
    def tick(_: Any, state: Any) -> Any:
        memory, angle, speed, total = state
        memory, output = policy(memory, jnp.cos(angle), jnp.sin(angle), speed)
        torque = 2 * jnp.tanh(output)
        tilt = (angle + jnp.pi) % (2 * jnp.pi) - jnp.pi
        total += tilt * tilt + 0.1 * speed * speed + 0.001 * torque * torque
        speed = jnp.clip(speed + (15 * jnp.sin(angle) + 3 * torque) * 0.05, -8, 8)
        return memory, angle + speed * 0.05, speed, total

    return jax.lax.fori_loop(0, STEPS, tick, (memory, first[0], first[1], 0.0))[-1]


def mlp(product: Product, genes: Any, first: Any) -> Any:
    h = 96
    w1, b1, w2, b2, w3, b3 = split(genes, (h, 3), (h,), (h, h), (h,), (h,), (1,))
    inputs, hidden = w1.T, product(w2)

    def policy(_: Any, cos: Any, sin: Any, speed: Any) -> Any:
        x = jnp.tanh(inputs[0] * cos + inputs[1] * sin + inputs[2] * speed + b1)
        return (), (w3 * jnp.tanh(hidden(x) + b2)).sum() + b3[0]

    return swing(policy, (), first)


def gru(product: Product, genes: Any, first: Any) -> Any:
    h = 32
    wi, wh, bias, wo = split(genes, (3 * h, 2), (3 * h, h), (3 * h,), (h,))
    inputs, recurrent = wi.T, product(wh)

    def policy(memory: Any, cos: Any, sin: Any, _: Any) -> Any:
        seen, recalled = inputs[0] * cos + inputs[1] * sin + bias, recurrent(memory)
        reset, update = jnp.split(jax.nn.sigmoid(seen[: 2 * h] + recalled[: 2 * h]), 2)
        fresh = jnp.tanh(seen[2 * h :] + reset * recalled[2 * h :])
        memory = (1 - update) * fresh + update * memory
        return memory, (wo * memory).sum()

    return swing(policy, jnp.zeros(h), first)


def by_convolution(frames: Any, kernel: Any) -> Any:
    layout = ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(frames, kernel, (1, 1), "VALID", dimension_numbers=layout)


def by_patches(frames: Any, kernel: Any) -> Any:
    windows = [frames[:, i : i + 8, j : j + 8] for i in range(3) for j in range(3)]
    return np.concatenate(windows, axis=-1) @ kernel.reshape(-1, kernel.shape[-1])


def classifier(convolve: Callable[..., Any], saved: dict[str, Any], genes: Any, _: Any) -> Any:
    frames, labels = saved["seen_frames"], saved["seen_labels"]
    kernel, head = split(genes, (3, 3, 4, 16), (64 * 16, 3))
    logits = jax.nn.relu(convolve(frames, kernel)).reshape(len(frames), -1) @ head
    return -jax.nn.log_softmax(logits)[np.arange(len(labels)), labels].mean()


class OpenEs(Scan):  # type: ignore[misc, unused-ignore]
    """Mirrored pairs, centred ranks and Adam, from where evoc's first generation left off."""

    def __init__(self, work: Work, saved: dict[str, Any], cost: Cost, at_a_time: int) -> None:
        size, genes = saved["s.x"].shape
        sigma, pairs = saved["s.sigma"], size // 2

        def evaluate(x: Any, first: Any) -> Any:
            if at_a_time >= size:
                return jax.vmap(cost, (0, None))(x, first)
            batch = None if at_a_time == 1 else at_a_time
            return jax.lax.map(lambda row: cost(row, first), x, batch_size=batch)

        def step(keys: Any, state: Any, number: Any) -> Any:
            mean, velocity, squares = state
            noise = jax.random.normal(keys[0], (pairs, genes))
            first = jax.random.uniform(keys[1], (2,), minval=-1) * jnp.array([jnp.pi, 1])
            fitness = evaluate(mean + sigma * jnp.concatenate([noise, -noise]), first)
            ranks = jnp.argsort(jnp.argsort(fitness)) / (size - 1)
            slope = (ranks[:pairs] - ranks[pairs:]) / size @ noise
            velocity = MOMENTUM * velocity + (1 - MOMENTUM) * slope
            squares = SQUARE_DECAY * squares + (1 - SQUARE_DECAY) * slope**2
            rate = LEARNING_RATE * jnp.sqrt(1 - SQUARE_DECAY**number) / (1 - MOMENTUM**number)
            mean -= rate * velocity / (jnp.sqrt(squares) + 1e-8)
            return (mean, velocity, squares), fitness.mean()[None]

        def start(_: Any) -> Any:
            return jnp.asarray(saved["s.mean"]), jnp.zeros(genes), jnp.zeros(genes)

        super().__init__(work, "threefry2x32", start, step)
        self.saved, self.evaluate = saved, jax.jit(evaluate)

    def difference(self) -> float:
        """The median, since a pendulum that nearly balances magnifies rounding without bound."""
        fitness = self.evaluate(self.saved["s.x"], self.saved.get("seen_first"))
        return float(np.median(relative_differences(fitness, self.saved["s.fitness"])))


def make_variants(work: Work) -> dict[str, OpenEs]:
    choose_platform(work)
    saved = saved_values(work)
    ways: list[tuple[Any, int]]
    if work.algorithm == "conv_es":
        ways = [(by_patches, 1), (by_patches, 64), (by_convolution, 8)]
        costs = [partial(classifier, way, saved) for way, _ in ways]
    else:
        ways = [(by_dot, 1), (by_transposed_dot, 1), (by_transposed_sum, 1), (by_dot, 32)]
        costs = [partial(mlp if work.algorithm == "mlp_pendulum" else gru, way) for way, _ in ways]
    return {
        f"{way.__name__.replace('_', ' ')}, {count} at a time": OpenEs(work, saved, cost, count)
        for (way, count), cost in zip(ways, costs, strict=True)
    }


if __name__ == "__main__":
    serve(make_variants)
