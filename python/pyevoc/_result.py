"""What `minimize` gives."""

from typing import Any

import numpy as np

from ._errors import InputError
from ._front import Front
from ._history import History


class Result(dict[str, Any]):
    """What `minimize` gives. As in SciPy's `OptimizeResult`, its keys are also attributes.

    With several objectives, `x` and `fun` have a row for each point of the front. If the
    variables have names, `x` is a dictionary of their values, or of a column for each.
    """

    x: Any
    fun: Any
    violation: float
    nfev: int
    nit: int
    success: bool
    status: int
    message: str
    history: History

    def __init__(self, *items: Any, **fields: Any) -> None:
        super().__init__(*items, **fields)
        self.__dict__ = self

    def to_pandas(self) -> Any:
        """A `DataFrame` of the front or the best point, with the columns `f1`, … and `x1`, …."""
        x = self.x if isinstance(self.x, dict) else np.atleast_2d(self.x)
        return Front(x, np.atleast_2d(self.fun)).to_pandas()

    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draws the front, or the best score over the evaluations, and gives the `Axes`."""
        if np.ndim(self.fun):
            return Front(self.x, self.fun).plot(ax, **style)
        if "history" not in self:
            raise InputError("the result that a callback gets has no history to plot")
        return self.history.plot("fun", ax=ax, **style)

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, (dict(self),)

    def __repr__(self) -> str:
        shown = ((key, value) for key, value in self.items() if key != "history")
        return "\n".join(
            f"{key:>9}: {value}".replace("\n", "\n" + " " * 11) for key, value in shown
        )
