"""Serves minionpy's L-SHADE on CEC 2022. Its own driver runs the suite in C++, with no callback.

One generation, as serving.py counts, is a whole run on each of the 12 functions.
"""

import minionpy
import numpy as np
from agreement import largest_difference, saved_values
from serving import Work, serve


class Suite:
    def __init__(self, work: Work) -> None:
        self.saved = [saved_values(work, place) for place in range(len(work.saved))]
        self.size, self.genes = self.saved[0]["s.x"].shape
        self.functions = [minionpy.CEC2022Functions(n, self.genes) for n in range(1, 13)]

    def start(self) -> None:
        """Each run makes its own start."""

    def advance(self, generations: int) -> None:
        for _ in range(generations):
            self.best = minionpy.benchmark(
                "cec",
                year=2022,
                algo="LSHADE",
                dimension=self.genes,
                popsize=self.size,
                max_evals=int(self.saved[0]["s.budget"]),
                dump_results=False,
            ).results[0]

    def reached(self) -> float:
        return float(np.mean(np.subtract(self.best, [f.f_opt for f in self.functions])))

    def difference(self) -> float:
        return max(
            largest_difference(f(saved["s.x"].tolist()), saved["s.fitness"])
            for f, saved in zip(self.functions, self.saved, strict=True)
        )


if __name__ == "__main__":
    serve(lambda work: {"": Suite(work)})
