"""The timed Evo programs as array code, which in_jax.py and in_torch.py run.

Each does what its Evo program does, and keeps the same tracks in each generation.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import timed_problems as problems
from timed_problems import PROBLEMS

State = tuple[Any, ...]
Shape = tuple[int, ...]


class Arrays(Protocol):
    """What the frameworks spell differently. The rest is in `xp`."""

    xp: Any

    def constant(self, values: Any) -> Any: ...

    def uniform(self, shape: Shape) -> Any: ...

    def normal(self, shape: Shape) -> Any: ...

    def indices(self, values: Any) -> Any:
        """Rounds down."""

    def best(self, scores: Any, count: int) -> Any:
        """The indices of the lowest scores, in order."""

    def cholesky(self, matrix: Any) -> Any: ...

    def fused(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Marks what is compiled as one piece, where the whole run is not."""

    def repeat(self, count: int, body: Callable[[State], State], state: State) -> State: ...

    def every(self, period: int, number: Any, then: Callable[[], Any], otherwise: Any) -> Any:
        """Calls `then` if `period` divides the generation's number."""


@dataclass(frozen=True)
class Algorithm:
    start: Callable[[], State]
    # From a state and the number of the generation to make, to the next state and its tracks.
    # The first track is the one that is reported.
    step: Callable[[State, Any], tuple[State, Any]]


def steady(a: Arrays, start: Callable[[], State], generation: Callable[..., Any]) -> Algorithm:
    """An algorithm whose generations are all alike, and each one piece."""
    fused = a.fused(generation)
    return Algorithm(start, lambda state, _: fused(*state))


def scattered(a: Arrays, problem: problems.Problem, shape: Shape) -> State:
    x = problem.lower + (problem.upper - problem.lower) * a.uniform(shape)
    return x, problem.objective(a.xp, x)


def ga(a: Arrays, n: int, d: int) -> Algorithm:
    xp, problem = a.xp, PROBLEMS["ga"]

    def generation(x: Any, fitness: Any) -> tuple[State, Any]:
        mates = x[a.indices(n * a.uniform((n,)))]
        mutants = x + problems.MUTATION_SIGMA * a.normal((n, d))
        mixed = xp.where(a.uniform((n, d)) < 0.5, mutants, mates)
        children = xp.clip(mixed, problem.lower, problem.upper)
        scores = xp.concatenate([fitness, problem.objective(xp, children)])
        keep = a.best(scores, n)
        fitness = scores[keep]
        tracks = xp.stack([fitness.min(), fitness.mean()])
        return (xp.concatenate([x, children])[keep], fitness), tracks

    return steady(a, lambda: scattered(a, problem, (n, d)), generation)


def de(a: Arrays, n: int, d: int) -> Algorithm:
    xp, problem = a.xp, PROBLEMS["de"]
    rows, genes = (a.indices(a.constant(np.arange(count))) for count in (n, d))
    choices = a.constant([[n - 1], [n - 2], [n - 3], [d]])

    def past(picks: Any, taken: Any) -> Any:
        return picks + (picks >= taken)

    def generation(x: Any, fitness: Any) -> tuple[State, Any]:
        picks = a.indices(choices * a.uniform((4, n)))
        second = past(picks[1], picks[0])
        third = past(past(picks[2], picks[1]), picks[0])
        difference = x[past(second, rows)] - x[past(third, rows)]
        mutants = x[past(picks[0], rows)] + problems.DE_WEIGHT * difference
        crosses = (a.uniform((n, d)) < problems.DE_CROSSOVER_RATE) | (genes == picks[3][:, None])
        trials = xp.clip(xp.where(crosses, mutants, x), problem.lower, problem.upper)
        scores = problem.objective(xp, trials)
        stays = fitness < scores
        fitness = xp.where(stays, fitness, scores)
        return (xp.where(stays[:, None], x, trials), fitness), fitness.min()[None]

    return steady(a, lambda: scattered(a, problem, (n, d)), generation)


def pso(a: Arrays, n: int, d: int) -> Algorithm:
    xp, problem = a.xp, PROBLEMS["pso"]

    def start() -> State:
        x, fitness = scattered(a, problem, (n, d))
        return x, xp.zeros_like(x), x + 0, fitness

    def generation(x: Any, velocity: Any, own_best: Any, own_fitness: Any) -> tuple[State, Any]:
        # With a scalar index, PyTorch would wait for the GPU.
        leader = own_best[xp.argmin(own_fitness)[None]]
        pull = a.uniform((n, d)) * (own_best - x) + a.uniform((n, d)) * (leader - x)
        velocity = problems.PSO_CONSTRICTION * (velocity + problems.PSO_ATTRACTION * pull)
        x = xp.clip(x + velocity, problem.lower, problem.upper)
        fitness = problem.objective(xp, x)
        better = fitness < own_fitness
        own_best = xp.where(better[:, None], x, own_best)
        own_fitness = xp.where(better, fitness, own_fitness)
        return (x, velocity, own_best, own_fitness), own_fitness.min()[None]

    return steady(a, start, generation)


def openes(a: Arrays, n: int, d: int) -> Algorithm:
    xp, f, sigma = a.xp, PROBLEMS["openes"].objective, problems.OPENES_SIGMA

    def generation(center: Any) -> tuple[State, Any]:
        noise = a.normal((n // 2, d))
        slope = f(xp, center + sigma * noise) - f(xp, center - sigma * noise)
        center = center - problems.OPENES_LEARNING_RATE / (n * sigma) * (slope @ noise)
        return (center,), f(xp, center)[None]

    return steady(a, lambda: (a.constant(np.full(d, problems.OPENES_CENTER)),), generation)


def cmaes(a: Arrays, n: int, d: int) -> Algorithm:
    """With negative weights, and a Cholesky factor that is renewed as often as in `cmaes`."""
    xp, f = a.xp, PROBLEMS["cmaes"].objective
    raw = np.log((n + 1) / 2 / np.arange(1, n + 1))
    gains, losses = (part / abs(part.sum()) for part in (raw.clip(min=0), raw.clip(max=0)))
    mu, mu_negative = (float(1 / (part @ part)) for part in (gains, losses))
    c_sigma = (mu + 2) / (d + mu + 5)
    damping = 1 + 2 * max(math.sqrt((mu - 1) / (d + 1)) - 1, 0) + c_sigma
    c_c = (4 + mu / d) / (d + 4 + 2 * mu / d)
    c_1 = 2 / ((d + 1.3) ** 2 + mu)
    c_mu = min(2 * (mu - 2 + 1 / mu) / ((d + 2) ** 2 + mu), 1 - c_1)
    total = min(1 + c_1 / c_mu, 1 + 2 * mu_negative / (mu + 2), (1 - c_1 - c_mu) / (d * c_mu))
    expected = math.sqrt(d) * (1 - 1 / (4 * d) + 1 / (21 * d * d))
    period = max(int(0.5 / (d * (c_1 + c_mu))), 1)
    positive, negative = a.constant(gains), a.constant(total * d * losses)

    def start() -> State:
        mean, origin = np.full(d, problems.CMAES_MEAN), np.zeros(d)
        values = np.eye(d), np.eye(d), mean, problems.CMAES_SIGMA, origin, origin, 1, math.inf
        return tuple(map(a.constant, values))

    def cumulate(path: Any, rate: float, step: Any) -> Any:
        return (1 - rate) * path + math.sqrt(rate * (2 - rate) * mu) * step

    @a.fused
    def learn(state: State) -> State:
        factor, covariance, mean, sigma, sigma_path, path, fading, best = state
        noise = a.normal((n, d))
        steps = noise @ factor.T
        fitness = f(xp, mean + sigma * steps)
        order = xp.argsort(fitness)
        y, z = steps[order], noise[order]
        moved = positive @ y

        sigma_path = cumulate(sigma_path, c_sigma, positive @ z)
        length = xp.sqrt(xp.sum(sigma_path**2)) / expected
        fading = xp.clip(fading * (1 - c_sigma) ** 2, 1e-20, 1)
        rushes = length >= (1.4 + 2 / (d + 1)) * xp.sqrt(1 - fading)
        path = cumulate(path, c_c, xp.where(rushes, 0, moved))
        weights = c_mu * (positive + negative / xp.sum(z * z, axis=1))
        kept = 1 - c_1 * (1 - rushes * c_c * (2 - c_c)) - c_mu * (1 - total)
        covariance = kept * covariance + y.T @ (weights[:, None] * y) + c_1 * xp.outer(path, path)
        mean = mean + sigma * moved
        sigma = sigma * xp.exp(c_sigma / damping * (length - 1))
        return covariance, mean, sigma, sigma_path, path, fading, xp.minimum(best, fitness.min())

    def step(state: State, number: Any) -> tuple[State, Any]:
        learnt = learn(state)
        factor = a.every(period, number, lambda: a.cholesky(learnt[0]), state[0])
        return (factor, *learnt), learnt[-1][None]

    return Algorithm(start, step)


def cartpole(a: Arrays, n: int, _: int) -> Algorithm:
    """Individuals lie along the last axis, so that the simulation is vectorised across them."""
    xp, hidden, steps = a.xp, 8, 200

    @a.fused
    def tick(genes: Any, state: State) -> State:
        position, speed, angle, spin, survived = state
        layer = genes.reshape(5, hidden, n)
        inputs = layer[0] * position + layer[1] * speed + layer[2] * angle + layer[3] * spin
        push = 10 * xp.tanh(xp.sum(layer[4] * xp.tanh(inputs), axis=0))
        sin, cos = xp.sin(angle), xp.cos(angle)
        drive = (push + 0.05 * spin**2 * sin) / 1.1
        turn = (9.8 * sin - cos * drive) / (2 / 3 - 0.05 * cos**2 / 1.1)
        stands = (xp.abs(position) < 2.4) & (xp.abs(angle) < 0.21)
        dt = 0.02 * stands
        push_back = 0.05 * turn * cos / 1.1
        moved = position + dt * speed, speed + dt * (drive - push_back)
        return *moved, angle + dt * spin, spin + dt * turn, survived + stands

    def scored(genes: Any) -> State:
        first = a.uniform((4, n))
        state = (*(0.1 * row - 0.05 for row in first), xp.zeros_like(first[0]))
        return genes, steps - a.repeat(steps, lambda state: tick(genes, state), state)[-1]

    def step(state: State, _: Any) -> tuple[State, Any]:
        genes, fitness = state
        parents = a.best(fitness, n // 8)[a.indices(n // 8 * a.uniform((n,)))]
        state = scored(genes[:, parents] + problems.MUTATION_SIGMA * a.normal((5 * hidden, n)))
        return state, steps - state[1].mean()[None]

    return Algorithm(lambda: scored(a.normal((5 * hidden, n))), step)


ALGORITHMS = {make.__name__: make for make in (ga, de, pso, openes, cmaes, cartpole)}
# The most draws in a generation of any of them.
MAX_DRAWS = 3


def selections(algorithm: str) -> list[str]:
    """The ways of doing `Arrays.best` that are worth a trial. Unnamed, it sorts."""
    return ["argsort", "top-k"] if algorithm == "ga" else [""]
