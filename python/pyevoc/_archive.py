"""The elites that quality diversity has found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import Array
from ._errors import InputError
from ._extras import import_extra
from ._heat_maps import plot_cells, plot_points


@dataclass(frozen=True, eq=False, repr=False)
class Archive:
    """A row for each cell. `fitness` is NaN where there is no feasible elite.

    What the archive does not keep is `None`: novelty search has no `centroids`, `lower` or `upper`,
    and `map_elites` no `behaviour`.
    """

    x: Array | None
    fitness: Array
    behaviour: Array | None
    centroids: Array | None
    lower: Array | None
    upper: Array | None

    @classmethod
    def of(
        cls, states: Mapping[str, Array], name: str | None = None, *, cells: Any = None
    ) -> "Archive":
        """The archive `name`, or the only one, in a run's states or in a file from `--save`.

        `map_elites` keeps no centroids, so to draw its archive give the `cells` that it was given.
        """
        name = _only_archive(states) if name is None else name
        if f"{name}.fitness" not in states or states[f"{name}.fitness"].ndim != 1:
            raise InputError(f"there is no state {name!r} with a vector `fitness`")
        fields = ("x", "fitness", "behaviour", "centroids", "lower", "upper")
        found: dict[str, Any] = {field: states.get(f"{name}.{field}") for field in fields}
        is_feasible = states.get(f"{name}.violation", np.zeros(1)) == 0
        found["fitness"] = np.where(is_feasible, found["fitness"], np.nan)
        if cells is not None:
            grid = name.removesuffix("archive") + "grid"
            if f"{grid}.lower" not in states:
                raise InputError("`cells` is only for the archive of map_elites")
            found |= {side: states[f"{grid}.{side}"] for side in ("lower", "upper")}
            count = len(found["fitness"])
            found["centroids"] = _centres(found["lower"], found["upper"], cells, count)
        return cls(**found)

    @property
    def filled(self) -> Array:
        """Whether each cell has a feasible elite."""
        return np.asarray(~np.isnan(self.fitness))

    @property
    def coverage(self) -> float:
        """The share of the cells that are filled."""
        return float(self.filled.mean())

    def qd_score(self, worst: float) -> float:
        """The sum of how far each elite is below the score `worst`. One above it adds nothing."""
        return float(np.nansum(np.maximum(worst - self.fitness.astype(float), 0)))

    def to_pandas(self) -> Any:
        """A `DataFrame` of the filled cells, by number: `fitness`, `b1`, `b2`, … and `x1`, …."""
        columns = {"fitness": self.fitness}
        for letter, rows in (("b", self.behaviour), ("x", self.x)):
            if rows is not None:
                columns |= {f"{letter}{i}": column for i, column in enumerate(rows.T, 1)}
        table = import_extra("pandas", "to_pandas").DataFrame(columns)
        return table[self.filled].rename_axis("cell")

    def plot(
        self,
        ax: Any = None,
        *,
        elements: Sequence[int] | None = None,
        negate: bool = False,
        **style: Any,
    ) -> Any:
        """Draws a heat map with matplotlib, and gives the `Axes`.

        `elements` are the two of the behaviour that it shows, by default the first. `negate` shows
        the scores with the other sign, for a search that maximises.
        """
        places = self.behaviour if self.centroids is None else self.centroids
        if places is None:
            raise InputError(
                "this archive has neither `centroids` nor `behaviour`; "
                "for that of map_elites, use Archive.of(states, cells=...)"
            )
        shown = _shown(elements, places.shape[1])
        if self.centroids is None or not (places.shape[1] <= 2 or _is_grid(places)):
            return plot_points(places, self.fitness, shown, negate, ax, style)
        span = None if self.lower is None or self.upper is None else (self.lower, self.upper)
        return plot_cells(places, span, self.fitness, shown, negate, ax, style)

    def __repr__(self) -> str:
        return f"<Archive with {self.filled.sum()} of {len(self.fitness)} cells filled>"


def _only_archive(states: Mapping[str, Array]) -> str:
    names = [key.removesuffix(".fitness") for key in states if key.endswith(".fitness")]
    names = [n for n in names if n.split(".")[-1] == "archive" or f"{n}.members" in states]
    if not names:
        raise InputError("there is no archive: only quality diversity has one")
    if len(names) > 1:
        raise InputError(f"choose one of {', '.join(names)} with Archive.of(states, name)")
    return names[0]


def _centres(lower: Array, upper: Array, cells: Any, count: int) -> Array:
    sides = np.ravel(cells).astype(int)
    sides = np.repeat(sides, len(lower)) if len(sides) == 1 else sides
    if len(sides) != len(lower) or sides.min() < 1 or sides.prod() != count:
        raise InputError(f"`cells` does not fit a grid of {count} cells with {len(lower)} axes")
    shares = (np.column_stack(np.unravel_index(np.arange(count), sides)) + 0.5) / sides
    return np.asarray(lower + shares * (upper - lower))


def _is_grid(centroids: Array) -> bool:
    return bool(np.prod([float(len(np.unique(each))) for each in centroids.T]) <= len(centroids))


def _shown(elements: Sequence[int] | None, length: int) -> list[int]:
    if elements is None:
        return list(range(min(length, 2)))
    shown = np.ravel(elements).tolist()
    if len(shown) != 2 or shown[0] == shown[1] or not all(i in range(length) for i in shown):
        raise InputError(f"`elements` must be two different numbers from 0 to {length - 1}")
    return [int(i) for i in shown]
