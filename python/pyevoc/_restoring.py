"""A search whose population takes on the points that have been moved onto the equalities."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arrays import Array
from ._library import Algorithm
from ._optimizer import Optimizer
from ._search import Search
from ._setup import count_variables


class RestoringOptimizer(Optimizer):
    """The rows that `ask` gives may be changed in place. They are told after their violation."""

    def __init__(self, algorithm: str, *, options: Mapping[str, Any], **others: Any) -> None:
        others["constraints"] = 1 + count_variables(options)
        super().__init__(algorithm, options=options, **others)

    def ask(self) -> Array:
        self._asked = np.asarray(super().ask())
        return self._asked

    def tell(
        self, fitness: Any, constraints: Any = None, descriptors: Any = None, *, rows: Any = None
    ) -> None:
        super().tell(fitness, np.column_stack([constraints, self._asked]), descriptors, rows=rows)

    def _write_search(self, algorithm: Algorithm, arguments: Mapping[str, Any]) -> Search:
        search, m = super()._write_search(algorithm, arguments), self._columns["objectives"]
        fitness = f"y[:{m}]" if m > 1 else "y[0]"
        objective = [
            f"extern objective evaluate(x: [d]) -> real[{sum(self._columns.values())}]",
            "objective f(x: [d]) {",
            "  let y = evaluate(x)",
            f"  return {{fitness: {fitness}, constraints: y[{m}], repaired: y[{m + 1}:]}}",
            "}",
        ]
        search.source = search.write(objective) + search.tracks
        return search
