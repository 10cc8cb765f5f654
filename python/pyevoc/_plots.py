"""Draws fronts and histories with matplotlib."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._arrays import Array
from ._errors import InputError
from ._extras import import_extra

# Positive values that span more than this factor get a logarithmic axis.
_WIDE_RANGE = 1e3


def plot_front(scores: Array, ax: Any, style: Mapping[str, Any]) -> Any:
    """Points for two objectives, or three on axes in space; otherwise a line for each point."""
    names = [f"f{number + 1}" for number in range(scores.shape[1])]
    ax = ax or new_axes("3d" if len(names) == 3 else None)
    if len(names) == (3 if ax.name == "3d" else 2):
        ax.scatter(*scores.T, **style)
        ax.set(**dict(zip(("xlabel", "ylabel", "zlabel"), names, strict=False)))
    elif ax.name == "3d":
        raise InputError(f"axes in space need three objectives, not {len(names)}")
    else:
        ax.plot(names, scores.T, **{"color": "C0", "alpha": 0.4, **_in_full(style)})
    return ax


def plot_curves(
    curves: Sequence[tuple[str, Array, Array]], along: str, ax: Any, style: Mapping[str, Any]
) -> Any:
    """Each has a name, its places and its values. Those of one name share a colour."""
    ax = ax or new_axes(None)
    colours: dict[str, Any] = {}
    style = {"drawstyle": "steps-post", **_in_full(style)}
    label = style.pop("label", None)
    for name, places, values in curves:
        own = {"color": colours[name]} if name in colours else {"label": label or name}
        (line,) = ax.plot(places, values, **{**own, **style})
        colours.setdefault(name, line.get_color())
    ax.set_xlabel(along)
    if len(colours) == 1:
        ax.set_ylabel(curves[0][0])
    else:
        ax.legend()
    drawn = np.concatenate([values.astype(float) for _, _, values in curves])
    drawn = drawn[np.isfinite(drawn)]
    if drawn.any() and drawn.min() >= 0 and drawn.max() / _WIDE_RANGE > drawn[drawn > 0].min():
        ax.set_yscale("log")
    return ax


def _in_full(style: Mapping[str, Any]) -> Any:
    """Without short names, such as `c`, which matplotlib refuses beside the long ones."""
    lines, cookbook = (import_extra(f"matplotlib.{name}", "plot") for name in ("lines", "cbook"))
    return cookbook.normalize_kwargs(dict(style), lines.Line2D)


def new_axes(projection: str | None) -> Any:
    return import_extra("matplotlib.pyplot", "plot").figure().add_subplot(projection=projection)
