"""Serves row_sort.evo and knn.evo in NumPy, which works in place and so allocates nothing."""

import numpy as np
from agreement import largest_difference, saved_values
from serving import Work, serve

NEIGHBOURS = 15


class Rows:
    def __init__(self, work: Work) -> None:
        self.saved, self.sorts = saved_values(work), work.algorithm == "row_sort"
        self.rows = np.empty_like(self.saved["A"])

    def start(self) -> None:
        self.generation = 0

    def advance(self, generations: int) -> None:
        for _ in range(generations):
            self.generation += 1
            np.add(self.saved["A"], self.generation, out=self.rows)
            if self.sorts:
                self.rows.sort(axis=1)
            else:
                self.rows.partition(NEIGHBOURS - 1, axis=1)

    def reached(self) -> float:
        return float(self.rows[0, NEIGHBOURS - 1])

    def difference(self) -> float:
        self.start()
        self.advance(1)
        if self.sorts:
            return largest_difference(self.rows, self.saved["B"])
        return largest_difference(self.rows[:, NEIGHBOURS - 1], self.saved["B"] + 1)


if __name__ == "__main__":
    serve(lambda work: {"": Rows(work)})
