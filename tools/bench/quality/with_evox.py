"""Runs an algorithm of EvoX on the harness's objective."""

from collections.abc import Callable

from harness import LOWER, UPPER, VARIABLES, Objective


def evox_peer(name: str, **settings: object) -> Callable[[Objective, int], None]:
    """The `run_peer` of `evox.algorithms.<name>`. `settings` are its arguments but the bounds."""

    def run(objective: Objective, seed: int) -> None:
        import torch
        from evox import algorithms
        from evox.core import Problem
        from evox.workflows import StdWorkflow

        class Harnessed(Problem):  # type: ignore[misc]
            def evaluate(self, candidates: torch.Tensor) -> torch.Tensor:
                return torch.from_numpy(objective(candidates.detach().numpy())).to(candidates.dtype)

        torch.set_num_threads(1)
        torch.manual_seed(seed)
        lower, upper = (torch.full((VARIABLES,), bound) for bound in (LOWER, UPPER))
        algorithm = getattr(algorithms, name)(lb=lower, ub=upper, **settings)
        workflow = StdWorkflow(algorithm, Harnessed())
        with torch.no_grad():
            workflow.init_step()
            while objective.left > 0:
                workflow.step()

    return run
