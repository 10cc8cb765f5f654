"""The particle swarms, against pygmo and EvoX."""

import numpy as np
from harness import EVALUATIONS, LOWER, UPPER, VARIABLES, Array, Entry, Objective
from with_evox import evox_peer

INERTIA, PULL = 0.7298, 1.49618


def pygmo_pso(objective: Objective, seed: int) -> None:
    import pygmo

    # pygmo copies its problem, but not what a method refers to.
    class Harnessed:
        def fitness(self, x: Array) -> Array:
            return objective(x)

        def get_bounds(self) -> tuple[list[float], list[float]]:
            return [LOWER] * VARIABLES, [UPPER] * VARIABLES

    swarm = pygmo.pso_gen(
        gen=EVALUATIONS // 40,
        omega=INERTIA,
        eta1=PULL,
        eta2=PULL,
        max_vel=0.5,
        variant=1,
        neighb_type=1,
        seed=seed,
    )
    pygmo.algorithm(swarm).evolve(pygmo.population(Harnessed(), 40, seed=seed))


def sequential_clpso(objective: Objective, seed: int) -> None:
    """One particle at a time, and none evaluated outside the box, as in the paper.

    EvoX's CLPSO is another method, with one exemplar for a whole particle.
    """
    random = np.random.default_rng(seed)
    size, gap, limit = 40, 7, 0.2 * (UPPER - LOWER)
    x = random.uniform(LOWER, UPPER, (size, VARIABLES))
    velocity = random.uniform(-limit, limit, x.shape)
    best_x, best = x.copy(), objective(x)
    rates = 0.05 + 0.45 * np.expm1(np.linspace(0, 10, size)) / np.expm1(10)
    exemplars, stalled = np.zeros(x.shape, int), np.full(size, gap)
    while objective.left > 0:
        inertia = 0.4 + 0.5 * objective.left / EVALUATIONS
        for i in range(size):
            if stalled[i] >= gap:
                a, b = (i + random.integers(1, size, (2, VARIABLES))) % size
                learns = random.random(VARIABLES) < rates[i]
                learns[random.integers(VARIABLES)] |= not learns.any()
                exemplars[i] = np.where(learns, np.where(best[a] < best[b], a, b), i)
                stalled[i] = 0
            guide = best_x[exemplars[i], np.arange(VARIABLES)]
            pull = 1.49445 * random.random(VARIABLES) * (guide - x[i])
            velocity[i] = np.clip(inertia * velocity[i] + pull, -limit, limit)
            x[i] += velocity[i]
            if x[i].min() >= LOWER and x[i].max() <= UPPER:
                stalled[i] += 1
                if (score := objective(x[i])[0]) < best[i]:
                    best_x[i], best[i], stalled[i] = x[i], score, 0


def social_learning(module: str, name: str) -> Entry:
    peer = evox_peer(
        name, pop_size=101, social_influence_factor=0.001, demonstrator_choice_factor=0.7
    )
    return Entry(module, f"EvoX {name}", peer)


ENTRIES: list[Entry] = [
    Entry("pso", "pygmo pso_gen", pygmo_pso),
    # EvoX has one inertia and one learning probability: these are the means of ours.
    Entry(
        "clpso",
        "EvoX CLPSO",
        evox_peer(
            "CLPSO",
            pop_size=40,
            inertia_weight=0.65,
            const_coefficient=1.49445,
            learning_probability=0.1,
        ),
        start=f"budget = {EVALUATIONS}",
    ),
    Entry("clpso", "NumPy, sequential", sequential_clpso, start=f"budget = {EVALUATIONS}"),
    Entry("cso", "EvoX CSO", evox_peer("CSO", pop_size=100, phi=0.0)),
    Entry(
        "dms_pso_el",
        "EvoX DMSPSOEL",
        evox_peer(
            "DMSPSOEL",
            dynamic_sub_swarm_size=10,
            dynamic_sub_swarms_num=5,
            following_sub_swarm_size=10,
            regrouped_iteration_num=50,
            max_iteration=EVALUATIONS // 60,
            inertia_weight=INERTIA,
            pbest_coefficient=PULL,
            lbest_coefficient=PULL,
            rbest_coefficient=PULL,
            gbest_coefficient=PULL,
        ),
        start=f"budget = {EVALUATIONS}",
    ),
    Entry(
        "fspso",
        "EvoX FSPSO",
        evox_peer(
            "FSPSO",
            pop_size=40,
            inertia_weight=INERTIA,
            cognitive_coefficient=PULL,
            social_coefficient=PULL,
            mutate_rate=0.01,
        ),
    ),
    social_learning("slpso_gs", "SLPSOGS"),
    social_learning("slpso_us", "SLPSOUS"),
]
