"""Serves pymoo's algorithms, with a whole population to each call of the objective."""

from typing import Any

import numpy as np
import timed_problems as problems
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.gauss import GaussianMutation
from pymoo.operators.sampling.rnd import FloatRandomSampling
from pymoo.operators.selection.rnd import RandomSelection
from serving import Work, serve


class Objective(Problem):  # type: ignore[misc]
    def __init__(self, work: Work) -> None:
        problem = problems.PROBLEMS[work.algorithm]
        super().__init__(n_var=work.genes, xl=problem.lower, xu=problem.upper)
        self.objective = problem.objective

    def _evaluate(self, x: Any, out: dict[str, Any], *_: Any, **__: Any) -> None:
        out["F"] = self.objective(np, x.astype(np.float32))


def make_algorithm(work: Work) -> Any:
    if work.algorithm == "ga":
        problem = problems.PROBLEMS["ga"]
        share_of_width = problems.MUTATION_SIGMA / (problem.upper - problem.lower)
        return GA(
            work.size,
            selection=RandomSelection(),
            crossover=UniformCrossover(prob=1.0),
            mutation=GaussianMutation(share_of_width, prob=1.0, prob_var=0.5),
            eliminate_duplicates=False,
        )
    if work.algorithm == "de":
        rates = {"F": problems.DE_WEIGHT, "CR": problems.DE_CROSSOVER_RATE}
        return DE(work.size, variant="DE/rand/1/bin", prob_mut=0.0, **rates)
    pull = problems.PSO_CONSTRICTION * problems.PSO_ATTRACTION
    return PSO(
        work.size,
        sampling=FloatRandomSampling(),
        w=problems.PSO_CONSTRICTION,
        c1=pull,
        c2=pull,
        adaptive=False,
        initial_velocity="zero",
        pertube_best=False,
    )


class PymooSearch:
    def __init__(self, work: Work) -> None:
        self.work = work

    def start(self) -> None:
        self.algorithm = make_algorithm(self.work)
        self.algorithm.setup(Objective(self.work), seed=0, termination=NoTermination())
        self.algorithm.next()

    def advance(self, generations: int) -> None:
        for _ in range(generations):
            self.algorithm.next()

    def reached(self) -> float:
        return float(self.algorithm.opt.get("F").min())


if __name__ == "__main__":
    serve(lambda work: {"": PymooSearch(work)})
