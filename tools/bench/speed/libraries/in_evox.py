"""Serves EvoX's algorithms."""

from typing import Any

import timed_problems as problems
import torch
from evox import algorithms, core, workflows
from serving import Work, serve


def make_algorithm(work: Work) -> Any:
    problem = problems.PROBLEMS[work.algorithm]

    def vector(value: float) -> Any:
        return torch.full((work.genes,), float(value))

    box = work.size, vector(problem.lower), vector(problem.upper)
    if work.algorithm == "de":
        rates = problems.DE_WEIGHT, problems.DE_CROSSOVER_RATE
        return algorithms.DE(*box, "rand", 1, *rates)
    if work.algorithm == "pso":
        pull = problems.PSO_CONSTRICTION * problems.PSO_ATTRACTION
        return algorithms.PSO(*box, problems.PSO_CONSTRICTION, pull, pull)
    if work.algorithm == "openes":
        rates = problems.OPENES_LEARNING_RATE, problems.OPENES_SIGMA
        return algorithms.OpenES(work.size, vector(problems.OPENES_CENTER), *rates)
    return algorithms.CMAES(vector(problems.CMAES_MEAN), problems.CMAES_SIGMA, work.size)


class Objective(core.Problem):  # type: ignore[misc]
    def __init__(self, work: Work) -> None:
        super().__init__()
        self.objective = problems.PROBLEMS[work.algorithm].objective
        self.best = core.Mutable(torch.tensor(torch.inf))

    def evaluate(self, x: Any) -> Any:
        fitness = self.objective(torch, x)
        self.best = torch.minimum(self.best, fitness.min())
        return fitness


class EvoxSearch:
    def __init__(self, work: Work) -> None:
        self.work = work
        torch.manual_seed(0)
        self.workflow = workflows.StdWorkflow(make_algorithm(work), Objective(work))
        # For the evolution strategies it would be a generation more.
        if work.algorithm in ("de", "pso"):
            self.workflow.init_step()
        # A new workflow would be compiled anew, so each run starts from a copy of this one's state.
        self.first = [
            (module, name, value.clone())
            for module in self.workflow.modules()
            for name, value in [
                *vars(module).items(),
                *module.named_buffers(recurse=False, remove_duplicate=False),
            ]
            if isinstance(value, torch.Tensor)
        ]
        self.step = torch.compile(self.workflow.step) if work.compiled else self.workflow.step

    def start(self) -> None:
        torch.manual_seed(1)
        for module, name, value in self.first:
            setattr(module, name, value.clone())

    def advance(self, generations: int) -> None:
        for _ in range(generations):
            self.step()

    def reached(self) -> float:
        problem = self.workflow.problem
        if self.work.algorithm == "openes":
            return float(problem.objective(torch, self.workflow.algorithm.center))
        return float(problem.best)


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    serve(lambda work: {"": EvoxSearch(work)})
