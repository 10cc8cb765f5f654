"""Serves evosax's algorithms."""

from typing import Any

import jax
import optax
import timed_problems as problems
from evosax import algorithms
from evosax.core.fitness_shaping import identity_fitness_shaping_fn
from scanning import GENERATORS, Scan, choose_platform
from serving import Work, serve

jnp = jax.numpy
MEANS = {"openes": problems.OPENES_CENTER, "cmaes": problems.CMAES_MEAN}


def make_algorithm(work: Work) -> tuple[Any, dict[str, Any]]:
    """With the changes to its default parameters."""
    sizes = work.size, jnp.zeros(work.genes)
    if work.algorithm == "ga":
        sigma = optax.constant_schedule(problems.MUTATION_SIGMA)
        return algorithms.SimpleGA(*sizes, sigma), {"crossover_rate": 0.5}
    if work.algorithm == "de":
        return algorithms.DifferentialEvolution(*sizes), {
            "elitism": False,
            "crossover_rate": problems.DE_CROSSOVER_RATE,
            "differential_weight": problems.DE_WEIGHT,
        }
    if work.algorithm == "pso":
        pull = problems.PSO_CONSTRICTION * problems.PSO_ATTRACTION
        return algorithms.PSO(*sizes), {
            "inertia_coeff": problems.PSO_CONSTRICTION,
            "cognitive_coeff": pull,
            "social_coeff": pull,
        }
    if work.algorithm == "openes":
        return algorithms.Open_ES(
            *sizes,
            optimizer=optax.sgd(problems.OPENES_LEARNING_RATE),
            std_schedule=optax.constant_schedule(problems.OPENES_SIGMA),
            fitness_shaping_fn=identity_fitness_shaping_fn,
        ), {}
    return algorithms.CMA_ES(*sizes), {"std_init": jnp.asarray(problems.CMAES_SIGMA)}


def make_variants(work: Work) -> dict[str, Scan]:
    choose_platform(work)
    problem = problems.PROBLEMS[work.algorithm]
    algorithm, changes = make_algorithm(work)
    parameters = algorithm.default_params.replace(**changes)

    def start(keys: Any) -> Any:
        if work.algorithm in MEANS:
            return algorithm.init(keys[0], jnp.full(work.genes, MEANS[work.algorithm]), parameters)
        shape = work.size, work.genes
        x = jax.random.uniform(keys[1], shape, minval=problem.lower, maxval=problem.upper)
        return algorithm.init(keys[0], x, problem.objective(jnp, x), parameters)

    def step(keys: Any, state: Any, _: Any) -> Any:
        x, state = algorithm.ask(keys[0], state, parameters)
        if work.algorithm not in MEANS:
            x = jnp.clip(x, problem.lower, problem.upper)
        state = algorithm.tell(keys[1], x, problem.objective(jnp, x), state, parameters)[0]
        if work.algorithm == "openes":
            return state, problem.objective(jnp, state.mean)[None]
        return state, state.best_fitness[None]

    return {generator: Scan(work, generator, start, step) for generator in GENERATORS}


if __name__ == "__main__":
    serve(make_variants)
