"""Serves fcmaes's differential evolution in C++. Only the time inside `ask` and `tell` counts."""

import numpy as np
from agreement import largest_difference, saved_values
from fcmaes.decpp import DE_C
from scipy.optimize import Bounds
from serving import Work, serve
from timed_problems import rastrigin


class AskAndTell:
    def __init__(self, work: Work) -> None:
        self.saved, self.now, self.own_seconds = saved_values(work), work.clock, 0.0

    def clock(self) -> float:
        return self.own_seconds

    def start(self) -> None:
        size, genes = self.saved["s.x"].shape
        bounds = Bounds(self.saved["s.lower"], self.saved["s.upper"])
        self.search = DE_C(genes, bounds, popsize=size, rg=np.random.default_rng(0))
        self.advance(1)

    def advance(self, generations: int) -> None:
        for _ in range(generations):
            began = self.now()
            x = self.search.ask()
            asked = self.now()
            fitness = rastrigin(np, x)
            evaluated = self.now()
            self.search.tell(fitness)
            self.own_seconds += (asked - began) + (self.now() - evaluated)

    def reached(self) -> float:
        return float(self.search.result().fun)

    def difference(self) -> float:
        return largest_difference(rastrigin(np, self.saved["s.x"]), self.saved["s.fitness"])


if __name__ == "__main__":
    serve(lambda work: {"": AskAndTell(work)})
