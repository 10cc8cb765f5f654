"""Differential evolution and its adaptive kin."""

from collections.abc import Callable

from harness import EVALUATIONS, LOWER, UPPER, VARIABLES, Entry, Objective
from with_evox import evox_peer


def pygmo_de(variant: int, weight: float) -> Callable[[Objective, int], None]:
    def run(objective: Objective, seed: int) -> None:
        import pygmo

        # pygmo copies its problem, so the objective must not be a member.
        class Problem:
            def fitness(self, x: list[float]) -> list[float]:
                return [float(objective(x)[0])]

            def get_bounds(self) -> tuple[list[float], list[float]]:
                return [LOWER] * VARIABLES, [UPPER] * VARIABLES

        method = pygmo.de(EVALUATIONS // 100, weight, 0.9, variant, ftol=0, xtol=0, seed=seed)
        pygmo.algorithm(method).evolve(pygmo.population(Problem(), 100, seed=seed))

    return run


def like_pygmo(name: str, variant: int, strategy: str, crossover: str, weight: float) -> Entry:
    operators = f'strategy = "{strategy}", crossover = cross.{crossover}, repair = bounds.resample'
    step = f"weight = {weight}, {operators}"
    peer = pygmo_de(variant, weight)
    return Entry("de", "pygmo de", peer, step=step, imports=("bounds", "cross"), variant=name)


ENTRIES: list[Entry] = [
    like_pygmo("rand/1/bin", 7, "rand1", "binomial", 0.5),
    like_pygmo("best/1/exp", 1, "best1", "exponential", 0.8),
    Entry("ode", "EvoX ODE", evox_peer("ODE", pop_size=100), step="jumping_rate = 1"),
    Entry("jade", "EvoX JaDE", evox_peer("JaDE", pop_size=100), start="archive_size = 0"),
    Entry("sade", "EvoX SaDE", evox_peer("SaDE", pop_size=50)),
    Entry("code", "EvoX CoDE", evox_peer("CoDE", pop_size=30)),
    Entry("shade", "EvoX SHADE", evox_peer("SHADE", pop_size=100)),
    # None of the peers has L-SHADE.
    Entry("lshade", "EvoX SHADE", evox_peer("SHADE", pop_size=100), f"budget = {EVALUATIONS}"),
]
