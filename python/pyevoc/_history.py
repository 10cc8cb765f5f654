"""Values over the course of a run."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ._arguments import check_known
from ._arrays import Array
from ._errors import InputError
from ._extras import import_extra
from ._plots import plot_curves

_COUNTS = ("generation", "evaluations")


class History(dict[str, Array]):
    """A dictionary of arrays, which have the same number of rows."""

    def to_pandas(self) -> Any:
        """A `DataFrame`. As in `--trace`, an array has the columns `m[0][0]`, `m[0][1]`, …."""
        return import_extra("pandas", "to_pandas").DataFrame(dict(columns_of(self)))

    def plot(self, *names: str, along: str = "evaluations", ax: Any = None, **style: Any) -> Any:
        """Draws those tracks, or all that are one number, with matplotlib. Gives the `Axes`."""
        return plot_curves(curves_of(self, names, along), along, ax, style)


def columns_of(arrays: Mapping[str, Array]) -> Iterator[tuple[str, Array]]:
    for name, array in arrays.items():
        for index in np.ndindex(array.shape[1:]):
            yield name + "".join(f"[{i}]" for i in index), array[(slice(None), *index)]


def curves_of(history: History, names: Sequence[str], along: str) -> list[tuple[str, Array, Array]]:
    numbers = [name for name, array in history.items() if array.ndim == 1]
    places = history[check_known("column of single numbers", along, numbers)]
    names = names or [name for name in numbers if name not in (*_COUNTS, along)]
    if not names:
        raise InputError("there is no track of single numbers; name the track to plot")
    chosen = {check_known("track", name, history): history[name] for name in names}
    return [(name, places, values) for name, values in columns_of(chosen)]
