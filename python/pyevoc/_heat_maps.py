"""Draws an archive's scores over one or two elements of the behaviour, with matplotlib."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arrays import Array
from ._extras import import_extra
from ._plots import new_axes


def plot_points(
    places: Array, scores: Array, shown: list[int], negate: bool, ax: Any, style: Mapping[str, Any]
) -> Any:
    """A point for each elite, with the better ones on top."""
    ax = ax or new_axes(None)
    rows = np.argsort(scores)[: np.count_nonzero(~np.isnan(scores))][::-1]
    colours = _colours(scores[rows], negate)
    drawn = ax.scatter(*_plane(places, shown, 0.5)[rows].T, c=colours, **_usual(negate) | {**style})
    return _labelled(ax, drawn, shown, negate)


def plot_cells(
    centroids: Array,
    span: tuple[Array, Array] | None,
    scores: Array,
    shown: list[int],
    negate: bool,
    ax: Any,
    style: Mapping[str, Any],
) -> Any:
    """Rectangles for a grid, and else Voronoi cells. Of cells behind each other, the best shows."""
    ax = ax or new_axes(None)
    sites, site_of = np.unique(_plane(centroids, shown, 0.5), axis=0, return_inverse=True)
    best = np.full(len(sites), np.nan)
    np.fmin.at(best, site_of.ravel(), scores)
    colours, style = _colours(best, negate), _usual(negate) | {**style}
    ticks = [np.unique(column) for column in sites.T]
    if span is None:
        lower, upper = np.transpose([_beyond(each) for each in ticks])
    else:
        lower, upper = (_plane(side[None], shown, end)[0] for end, side in enumerate(span))
    lower, upper = lower - (lower == upper) / 2, upper + (lower == upper) / 2
    if len(ticks[0]) * len(ticks[1]) == len(sites):
        edges = [
            np.concatenate([[low], (each[1:] + each[:-1]) / 2, [high]])
            for each, low, high in zip(ticks, lower, upper, strict=True)
        ]
        drawn = ax.pcolormesh(*edges, colours.reshape(len(ticks[0]), -1).T, **style)
    else:
        # The archive measures distances in shares of its range.
        cells = _voronoi_cells((sites - lower) / (upper - lower))
        limits = style.pop("vmin", None), style.pop("vmax", None)
        drawn = import_extra("matplotlib.collections", "plot").PolyCollection(
            [lower + corners * (upper - lower) for corners in cells],
            array=colours,
            **{"antialiased": False, "linewidth": 0, **style},
        )
        drawn.set_clim(*limits)
        ax.add_collection(drawn)
    ax.set(xlim=(lower[0], upper[0]), ylim=(lower[1], upper[1]))
    return _labelled(ax, drawn, shown, negate)


def _plane(rows: Array, shown: list[int], height: float) -> Array:
    """A behaviour of one element is drawn as a strip."""
    return np.column_stack([rows[:, shown], np.full(len(rows), height)])[:, :2].astype(float)


def _beyond(ticks: Array) -> tuple[float, float]:
    """The ends of a range that has equal cells round the `ticks`."""
    half = np.ptp(ticks) / max(len(ticks) - 1, 1) / 2
    return ticks[0] - half, ticks[-1] + half


def _voronoi_cells(sites: Array) -> list[Array]:
    """Their corners are the circumcentres of the Delaunay triangles. Four far sites close them."""
    far = 4 * (1 + abs(sites).max()) * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    points = np.concatenate([sites, far])
    triangles = import_extra("matplotlib.tri", "plot").Triangulation(*points.T).triangles
    sides = points[triangles[:, 1:]] - points[triangles[:, :1]]
    offsets = np.linalg.pinv(sides) @ (sides**2).sum(axis=2, keepdims=True) / 2
    corners = np.repeat(points[triangles[:, 0]] + offsets[:, :, 0], 3, axis=0)
    owners = triangles.ravel()
    rays = corners - points[owners]
    order = np.lexsort((np.arctan2(rays[:, 1], rays[:, 0]), owners))
    ends = np.cumsum(np.bincount(owners, minlength=len(points)))
    return np.split(corners[order], ends)[: len(sites)]


def _colours(scores: Array, negate: bool) -> Any:
    """An infinite score has the colour of the nearest finite one, and an empty cell has none."""
    finite = scores[np.isfinite(scores)]
    clipped = np.clip(scores, *((finite.min(), finite.max()) if finite.size else (0, 0)))
    return np.ma.masked_invalid(-clipped if negate else clipped)


def _usual(negate: bool) -> dict[str, Any]:
    """The better scores are the brighter."""
    return {"cmap": "viridis" if negate else "viridis_r"}


def _labelled(ax: Any, drawn: Any, shown: list[int], negate: bool) -> Any:
    ax.figure.colorbar(drawn, ax=ax, label="-fitness" if negate else "fitness")
    ax.set_xlabel(f"b{shown[0] + 1}")
    if len(shown) == 2:
        ax.set_ylabel(f"b{shown[1] + 1}")
    else:
        ax.set_yticks([])
    return ax
