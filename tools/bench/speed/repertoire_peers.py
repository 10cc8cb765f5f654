"""The work of programs/repertoire.evo in pyribs and in QDax, which both maximise 1 - score."""

import functools
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

VARIABLES, STRATEGIES, SAMPLES, SIDE = 100, 15, 36, 100
BATCH = STRATEGIES * SAMPLES
LINE_SIGMA, LEARNING_RATE = 0.2, 0.01


class Problem(NamedTuple):
    # From NumPy or jax.numpy and the points, to their values and their behaviours.
    evaluate: Callable[[Any, Any], tuple[Any, Any]]
    reach: float
    line_spread: float
    sigma: float


class Outcome(NamedTuple):
    qd_score: float
    coverage: float
    # Of processor time, for each generation after the first.
    seconds: float


def arm(xp: Any, angles: Any) -> tuple[Any, Any]:
    headings = xp.cumsum(angles, axis=1)
    ends = [xp.cos(headings).mean(axis=1), xp.sin(headings).mean(axis=1)]
    return 1 - angles.var(axis=1), xp.stack(ends, axis=1)


def sphere_projection(xp: Any, x: Any) -> tuple[Any, Any]:
    clipped = xp.where(abs(x) <= 5.12, x, 5.12 / xp.where(x == 0, 1, x))
    return 1 - ((x - 2.048) ** 2).mean(axis=1) / 7.168**2, clipped.reshape(len(x), 2, -1).mean(2)


PROBLEMS = {
    "arm": Problem(arm, reach=1, line_spread=0.1, sigma=0.2),
    "sphere": Problem(sphere_projection, reach=5.12, line_spread=0.5, sigma=0.5),
}


def pyribs_scheduler(method: str, problem: Problem, centroids: Any, seed: int) -> Any:
    ribs = import_module("ribs")
    ranges = [(-problem.reach, problem.reach)] * 2
    common = {"solution_dim": VARIABLES, "ranges": ranges, "seed": seed, "dtype": np.float32}
    origin = np.zeros(VARIABLES)
    seeds = np.random.SeedSequence(seed).spawn(STRATEGIES)
    if method == "cvt_map_elites":
        archive = ribs.archives.CVTArchive(centroids=centroids, **common)
        emitter = ribs.emitters.IsoLineEmitter(
            archive,
            iso_sigma=problem.line_spread,
            line_sigma=LINE_SIGMA,
            x0=origin,
            batch_size=BATCH,
            seed=seeds[0],
        )
        return ribs.schedulers.Scheduler(archive, [emitter])
    grid = functools.partial(ribs.archives.GridArchive, dims=[SIDE, SIDE], **common)
    if method == "cma_me":
        archive, results = grid(), None
        rules = {"ranker": "2imp", "selection_rule": "filter", "restart_rule": "no_improvement"}
    else:
        archive, results = grid(learning_rate=LEARNING_RATE, threshold_min=0), grid()
        rules = {"ranker": "imp", "selection_rule": "mu", "restart_rule": "basic"}
    emitters = [
        ribs.emitters.EvolutionStrategyEmitter(
            archive, x0=origin, sigma0=problem.sigma, batch_size=SAMPLES, seed=own, **rules
        )
        for own in seeds
    ]
    return ribs.schedulers.Scheduler(archive, emitters, result_archive=results)


def run_pyribs(
    method: str, problem: Problem, centroids: Any, seed: int, generations: int
) -> Outcome:
    scheduler = pyribs_scheduler(method, problem, centroids, seed)

    def generation() -> None:
        scheduler.tell(*problem.evaluate(np, scheduler.ask()))

    generation()
    before = time.process_time()
    for _ in range(generations):
        generation()
    seconds = (time.process_time() - before) / generations
    values = scheduler.result_archive.data("objective")
    return Outcome(float(np.maximum(values, 0).sum()), len(values) / SIDE**2, seconds)


def qdax_emitter(method: str, problem: Problem, centroids: Any) -> tuple[Any, int]:
    """And its updates for each generation. QDax has no CMA-MAE, so CMA-ME stands for that too."""

    def part(name: str) -> Any:
        return import_module(f"qdax.core.emitters.{name}")

    if method == "cvt_map_elites":
        variation = functools.partial(
            part("mutation_operators").isoline_variation,
            iso_sigma=problem.line_spread,
            line_sigma=LINE_SIGMA,
        )
        return part("standard_emitters").MixingEmitter(None, variation, 1.0, BATCH), 1
    one = part("cma_improvement_emitter").CMAImprovementEmitter(
        SAMPLES, VARIABLES, centroids, problem.sigma
    )
    return part("cma_pool_emitter").CMAPoolEmitter(STRATEGIES, one), STRATEGIES


def qdax_timer(
    method: str, problem: Problem, centroids: Any, generations: int
) -> Callable[[], float]:
    """Compiles a run, and gives a function for its processor seconds a generation."""
    jax = import_module("jax")
    emitter, updates = qdax_emitter(method, problem, jax.numpy.asarray(centroids))
    search = import_module("qdax.core.map_elites").MAPElites(
        lambda x, key: (*problem.evaluate(jax.numpy, x), {}), emitter, lambda repertoire: {}
    )
    key = jax.random.key(0)
    first = problem.line_spread * jax.random.normal(key, (emitter.batch_size, VARIABLES))
    start = (*jax.jit(search.init)(first, centroids, key)[:2], key)
    scan = functools.partial(jax.lax.scan, search.scan_update, length=generations * updates)
    run = jax.jit(scan).lower(start).compile()

    def seconds() -> float:
        before = time.process_time()
        jax.block_until_ready(run(start))
        return (time.process_time() - before) / generations

    return seconds
