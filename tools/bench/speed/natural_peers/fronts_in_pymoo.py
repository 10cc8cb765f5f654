"""Serves pymoo's SPEA2 and SMS-EMOA on DTLZ2.

Like evoc's, they do not look for duplicates. Beside the plain spea2.evo, SPEA2 does not normalise.
"""

from agreement import largest_difference, saved_values
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.algorithms.moo.spea2 import SPEA2, SPEA2Survival
from pymoo.core.termination import NoTermination
from pymoo.indicators.igd import IGD
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions
from serving import Work, serve


class Method:
    def __init__(self, work: Work) -> None:
        self.program = work.algorithm
        self.saved = saved_values(work)
        self.size, genes = self.saved["s.x"].shape
        self.problem = get_problem("dtlz2", n_var=genes, n_obj=3)
        directions = get_reference_directions("das-dennis", 3, n_partitions=12)
        self.igd = IGD(self.problem.pareto_front(directions))

    def start(self) -> None:
        if self.program == "sms_emoa":
            self.algorithm = SMSEMOA(self.size, eliminate_duplicates=False)
        else:
            survival = SPEA2Survival(normalize=self.program != "spea2")
            self.algorithm = SPEA2(self.size, survival=survival, eliminate_duplicates=False)
        self.algorithm.setup(self.problem, seed=0, termination=NoTermination())
        self.algorithm.next()

    def advance(self, generations: int) -> None:
        for _ in range(generations):
            self.algorithm.next()

    def reached(self) -> float:
        return float(self.igd(self.algorithm.pop.get("F")))

    def difference(self) -> float:
        """Of the sums of the objectives, since one alone may be 0 but for rounding."""
        fitness = self.problem.evaluate(self.saved["s.x"].astype(float))
        return largest_difference(fitness.sum(axis=1), self.saved["s.fitness"].sum(axis=1))


if __name__ == "__main__":
    serve(lambda work: {"": Method(work)})
