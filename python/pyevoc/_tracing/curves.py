"""NumPy's polynomials, and its differences, integrals and filters of sampled curves."""

from typing import Any

import numpy as np

from .graph import kind_of, refuse
from .tracer import cast, is_traced, known, lift, rule, traced


@rule(np.polyval)
def _polyval(p: Any, x: Any) -> Any:
    x = lift(x)
    # As in NumPy, so that an infinite x gives NaN.
    total = np.zeros((), x.dtype) if len(p) else np.zeros_like(x)
    for coefficient in lift(p):
        total = total * x + coefficient
    return total


@rule(np.vander)
def _vander(x: Any, N: int | None = None, increasing: bool = False) -> Any:
    x = cast(x, "f" if kind_of(x) == "f" else "i")
    columns = [np.ones_like(x)]
    while len(columns) < (len(x) if N is None else N):
        columns.append(columns[-1] * x)
    return np.stack(columns if increasing else columns[::-1], axis=1)[:, :N]


@rule(np.polyfit)
def _polyfit(x: Any, y: Any, deg: int) -> Any:
    if is_traced(x):
        raise refuse(
            "np.polyfit can be traced only if its first argument is known",
            "with a = np.vander(x, deg + 1), write np.linalg.solve(a.T @ a, a.T @ y)",
        )
    powers = np.vander(known(lift(x)).astype(float), deg + 1)
    scale = np.linalg.norm(powers, axis=0)
    inverse = np.linalg.pinv(powers / scale, len(powers) * np.finfo(float).eps)
    return (inverse / scale[:, None]) @ lift(y)


def _neighbours(a: Any, axis: int) -> tuple[Any, Any]:
    before = [slice(None)] * range(a.ndim)[axis]
    return a[(*before, slice(-1))], a[(*before, slice(1, None))]


@rule(np.diff)
def _diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    a = lift(a)
    if n and (prepend is not None or append is not None):
        end = [1 if i == axis % a.ndim else size for i, size in enumerate(a.shape)]
        parts = [lift(each) for each in (prepend, a, append) if each is not None]
        a = np.concatenate([p if p.ndim else np.broadcast_to(p, end) for p in parts], axis)
    for _ in range(n):
        earlier, later = _neighbours(a, axis)
        a = later != earlier if a.dtype == bool else later - earlier
    return a


@rule(np.gradient)
def _gradient(f: Any, *spacings: Any, axis: Any = None) -> Any:
    f = cast(f, "f")
    axes = list(range(f.ndim)) if axis is None else np.ravel(axis).tolist()
    spacings = spacings if len(spacings) == len(axes) else (spacings or (1.0,)) * len(axes)
    slopes = []
    for along, spacing in zip(axes, map(lift, spacings), strict=True):
        y = np.moveaxis(f, along, -1)
        steps = np.diff(spacing) if spacing.ndim else spacing
        sides = np.diff(y) / steps
        left, right = _neighbours(steps, 0) if spacing.ndim else (1, 1)
        inner = (right * sides[..., :-1] + left * sides[..., 1:]) / (left + right)
        whole = np.concatenate([sides[..., :1], inner, sides[..., -1:]], axis=-1)
        slopes.append(np.moveaxis(whole, -1, along))
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


@rule(*(vars(np)[name] for name in ("trapezoid", "trapz") if name in vars(np)))
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    y = lift(y)
    if x is not None and (x := lift(x)).ndim == 1:
        dx = np.diff(x).reshape(len(x) - 1, *[1] * (y.ndim - 1 - axis % y.ndim))
    elif x is not None:
        dx = np.diff(x, axis=axis)
    earlier, later = _neighbours(y, axis)
    return np.sum(dx * (later + earlier) / 2, axis=axis)


@rule(np.interp)
def _interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
) -> Any:
    x, xp, fp = (traced(cast(each, "f")) for each in (x, xp, fp))
    if period is not None:
        period, left, right = abs(period), None, None
        x, xp = x % period, xp % period
        order = np.argsort(xp)
        xp, fp = xp[order], fp[order]
        xp = np.concatenate([xp[-1:] - period, xp, xp[:1] + period])
        fp = np.concatenate([fp[-1:], fp, fp[:1]])
    inside = fp[0]
    if len(xp) > 1:
        after = np.clip(np.searchsorted(xp, x, side="right"), 1, len(xp) - 1)
        (x0, y0), (x1, y1) = ((xp[i], fp[i]) for i in (after - 1, after))
        slope = (y1 - y0) / (x1 - x0)
        inside = y0 + slope * (x - x0)
        if is_traced(fp) or not np.isfinite(known(fp)).all():
            # NumPy keeps infinite samples from making NaN.
            from_the_right = np.where((y0 == y1) & ~np.isnan(x), y0, y1 + slope * (x - x1))
            inside = np.where(x == x0, y0, np.where(np.isnan(inside), from_the_right, inside))
        inside = np.where(x == xp[-1], fp[-1], inside)
    below, above = fp[0] if left is None else left, fp[-1] if right is None else right
    return np.where(x < xp[0], below, np.where(x > xp[-1], above, inside))


@rule(np.convolve)
def _convolve(a: Any, v: Any, mode: str = "full") -> Any:
    long, short = sorted((traced(each).reshape(-1) for each in (a, v)), key=len, reverse=True)
    reach = len(short) - 1
    widths = {"full": (reach, reach), "same": (len(short) // 2, reach // 2), "valid": (0, 0)}[mode]
    is_sample = np.pad(np.ones(len(long), bool), widths)
    places = np.add.outer(np.arange(len(is_sample) - reach), np.arange(len(short)))
    windows = np.pad(long, widths)[places]
    if kind_of(short) != "f" or not (is_traced(short) or not np.isfinite(known(short)).all()):
        return windows @ short[::-1]
    # An infinite weight must not meet the padding.
    return np.sum(windows * short[::-1], axis=1, where=is_sample[places])


@rule(np.correlate)
def _correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    a, v = lift(a), lift(v)
    return _convolve(a, v[::-1], mode) if len(a) >= len(v) else _convolve(v, a[::-1], mode)[::-1]
