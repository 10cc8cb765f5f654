"""Serves pygmo's algorithms on its own C++ objectives, so that no Python runs in a generation."""

from typing import Any

import pygmo
import timed_problems as problems
from serving import Work, serve


def make_algorithm(name: str, generations: int, width: float) -> Any:
    common = {"gen": generations, "seed": 0}
    endless = {"ftol": 0, "xtol": 0}
    if name == "ga":
        operators = {"crossover": "binomial", "mutation": "gaussian", "selection": "tournament"}
        sigma = problems.MUTATION_SIGMA / width
        return pygmo.sga(cr=0.5, m=0.5, param_m=sigma, param_s=1, **operators, **common)
    if name == "de":
        rand_1_bin = 7
        rates = {"F": problems.DE_WEIGHT, "CR": problems.DE_CROSSOVER_RATE}
        return pygmo.de(variant=rand_1_bin, **rates, **endless, **common)
    if name == "pso":
        constricted, global_best = 5, 1
        return pygmo.pso(
            omega=problems.PSO_CONSTRICTION,
            eta1=problems.PSO_ATTRACTION,
            eta2=problems.PSO_ATTRACTION,
            variant=constricted,
            neighb_type=global_best,
            memory=True,
            **common,
        )
    return pygmo.cmaes(sigma0=problems.CMAES_SIGMA / width, memory=True, **endless, **common)


class PygmoSearch:
    def __init__(self, work: Work) -> None:
        self.work = work
        name = problems.PROBLEMS[work.algorithm].objective.__name__
        self.problem = pygmo.problem(getattr(pygmo, name)(work.genes))

    def start(self) -> None:
        self.algorithm: Any = None
        self.population = pygmo.population(self.problem, self.work.size, seed=0)
        if self.work.algorithm == "cmaes":
            # It starts from the best individual.
            self.population.set_x(0, [problems.CMAES_MEAN] * self.work.genes)

    def advance(self, generations: int) -> None:
        """An algorithm has its number of generations built in, so it stays the same in a run."""
        if self.algorithm is None:
            lower, upper = self.problem.get_bounds()
            made = make_algorithm(self.work.algorithm, generations, upper[0] - lower[0])
            self.algorithm = pygmo.algorithm(made)
        self.population = self.algorithm.evolve(self.population)

    def reached(self) -> float:
        # Under CMA-ES the champion would long be the starting point, which nobody else evaluates.
        return float(self.population.get_f().min())


if __name__ == "__main__":
    serve(lambda work: {"": PygmoSearch(work)})
