"""Serves pycma's CMA-ES, with a whole population to each call of the objective."""

import cma
import numpy as np
import timed_problems as problems
from serving import Work, serve


class PycmaSearch:
    def __init__(self, work: Work) -> None:
        self.work = work

    def start(self) -> None:
        options = {"popsize": self.work.size, "seed": 1, "verbose": -9}
        mean = np.full(self.work.genes, problems.CMAES_MEAN)
        self.strategy = cma.CMAEvolutionStrategy(mean, problems.CMAES_SIGMA, options)

    def advance(self, generations: int) -> None:
        objective = problems.PROBLEMS["cmaes"].objective
        for _ in range(generations):
            samples = self.strategy.ask()
            self.strategy.tell(samples, objective(np, np.array(samples)).tolist())

    def reached(self) -> float:
        return float(self.strategy.best.f)


if __name__ == "__main__":
    serve(lambda work: {"": PycmaSearch(work)})
