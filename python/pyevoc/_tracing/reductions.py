"""NumPy's functions that reduce, scan or sort along an axis."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .control import loop
from .graph import Kind, kind_of, refuse
from .tracer import HOOKS, Tracer, cast, emit, is_traced, lift, rule


def _reduce(name: str, a: Any, axis: Any, keepdims: bool, kind: Kind) -> Any:
    axes = range(a.ndim) if axis is None else sorted(range(a.ndim)[i] for i in np.ravel(axis))
    kept = [i for i in range(a.ndim) if i not in axes]
    shape = tuple(a.shape[i] for i in kept)
    whole = [1 if i in axes else size for i, size in enumerate(a.shape)]
    if not kept:
        result = emit(f"{name}({{}})", [a if a.ndim else a.reshape(1)], (), kind)
    elif len(axes) == 1:
        result = emit(f"{name}({{}}, axis = {axes[0]})", [a], shape, kind)
    else:
        lines = a.transpose([*kept, *axes]).reshape(*shape, -1)
        result = emit(f"{name}({{}}, axis = {len(kept)})", [lines], shape, kind)
    return result.reshape(whole) if keepdims else result


def _counted(a: Any, dtype: Any) -> Any:
    """Bools are added as integers."""
    a = lift(a) if dtype is None else lift(a).astype(dtype)
    return a if kind_of(a) == "f" else cast(a, "i")


@rule(np.sum)
def _sum(
    a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, where: Any = None
) -> Any:
    a = _counted(a if where is None else np.where(where, a, 0), dtype)
    return _reduce("sum", a, axis, keepdims, kind_of(a))


@rule(np.prod)
def _prod(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    a = _counted(a, dtype)
    return _reduce("prod", a, axis, keepdims, kind_of(a))


@rule(np.mean)
def _mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    return _reduce("mean", cast(a, "f"), axis, keepdims, "f")


@rule(np.var)
def _var(
    a: Any, axis: Any = None, dtype: Any = None, *, ddof: int = 0, keepdims: bool = False
) -> Any:
    total = _sum((a - _mean(a, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    return total / (a.size // total.size - ddof)


@rule(np.nanvar)
def _nanvar(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    squares, counts = (a - np.nanmean(a, axis, keepdims=True)) ** 2, ~np.isnan(a)
    freedom = _sum(counts, axis, keepdims=keepdims) - ddof
    total = _sum(squares, axis, keepdims=keepdims, where=counts)
    return np.where(freedom > 0, total / freedom, np.nan)


@rule(np.average)
def _average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    if weights is None:
        return _mean(a, axis, keepdims=keepdims)
    a, weights = lift(a), lift(weights)
    if weights.shape != a.shape:
        weights = weights.reshape([-1 if i == axis % a.ndim else 1 for i in range(a.ndim)])
    return np.sum(a * weights, axis, keepdims=keepdims) / np.sum(weights, axis, keepdims=keepdims)


def _by_order(name: str, *functions: Callable[..., Any]) -> None:
    @rule(*functions)
    def reduce(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        values = cast(a, "f") if name == "median" else _counted(a, None)
        kind: Kind = "i" if name.startswith("arg") else kind_of(values)
        result = _reduce(name + "_or_nan" * (kind_of(a) == "f"), values, axis, keepdims, kind)
        return cast(result, kind_of(a)) if name in ("min", "max") else result


def _on_truth(name: str) -> None:
    @rule(getattr(np, name))
    def reduce(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        return _reduce(name, cast(a, "b"), axis, keepdims, "b")


def _without_nan(name: str) -> None:
    @rule(getattr(np, f"nan{name}"))
    def reduce(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        return _reduce(name, a, axis, keepdims, kind_of(a))


_by_order("min", np.min, np.amin)
_by_order("max", np.max, np.amax)
for _name in ("median", "argmin", "argmax"):
    _by_order(_name, getattr(np, _name))
for _name in ("any", "all"):
    _on_truth(_name)
for _name in ("min", "max"):
    _without_nan(_name)

rule(np.std)(lambda *args, **keywords: np.sqrt(_var(*args, **keywords)))
rule(np.nanstd)(lambda *args, **keywords: np.sqrt(_nanvar(*args, **keywords)))
rule(np.ptp)(lambda *args, **keywords: np.max(*args, **keywords) - np.min(*args, **keywords))
rule(np.count_nonzero)(lambda a, *args, **keywords: _sum(cast(a, "b"), *args, **keywords))
rule(np.nansum)(lambda a, *args, **keywords: _sum(a, *args, **keywords, where=~np.isnan(a)))
rule(np.nanmean)(lambda a, *r, **k: np.nansum(a, *r, **k) / _sum(~np.isnan(a), *r, **k))
rule(np.allclose)(lambda *args, **keywords: np.all(np.isclose(*args, **keywords)))


def _along(name: str, a: Any, axis: int | None, kind: Kind) -> Any:
    a = a.reshape(-1) if axis is None else a
    where = f", axis = {range(a.ndim)[axis or 0]}" * (a.ndim > 1)
    return emit(f"{name}({{}}{where})", [a], a.shape, kind)


@rule(np.cumsum)
def _cumsum(a: Any, axis: int | None = None, dtype: Any = None) -> Any:
    a = _counted(a, dtype)
    return _along("cumsum", a, axis, kind_of(a))


@rule(np.cumprod)
def _cumprod(a: Any, axis: int | None = None, dtype: Any = None) -> Any:
    a = _counted(a, dtype)
    return _accumulate(np.multiply, a.reshape(-1) if axis is None else a, axis or 0)


def _accumulate(ufunc: np.ufunc, a: Any, axis: int = 0) -> Any:
    rows = np.moveaxis(a, axis, 0)
    if len(rows) == 1:
        return a.copy()
    later = loop(ufunc, rows[0], rows[1:], history=True)
    return np.moveaxis(np.concatenate([rows[:1], later]), 0, axis)


@rule(np.sort)
def _sort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Any:
    return cast(_along("sort", (values := _counted(a, None)), axis, kind_of(values)), kind_of(a))


@rule(np.argsort)
def _argsort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Any:
    return _along("argsort", _counted(a, None), axis, "i")


rule(np.partition)(lambda a, kth, axis=-1: _sort(a, axis))
rule(np.argpartition)(lambda a, kth, axis=-1: _argsort(a, axis))


@rule(np.quantile)
def _quantile(a: Any, q: Any, axis: int | None = None) -> Any:
    if is_traced(q):
        raise refuse("the share of a quantile cannot be traced", "index np.sort(a) instead")
    ordered = np.moveaxis(_sort(cast(a, "f"), axis), axis or 0, 0)
    places = np.asarray(q) * (len(ordered) - 1)
    low, high = np.floor(places).astype(int), np.ceil(places).astype(int)
    share = (places - low).reshape(places.shape + (1,) * (ordered.ndim - 1))
    result = ordered[low] + share * (ordered[high] - ordered[low])
    return np.where(np.isnan(ordered[-1]), np.nan, result)


rule(np.percentile)(lambda a, q, axis=None: _quantile(a, lift(q) / 100, axis))


@rule(np.searchsorted)
def _searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    form = 'searchsorted({}, {}, side = "right")' if side == "right" else "searchsorted({}, {})"
    return emit(form, [cast(a, "f"), cast(v, "f")], lift(v).shape, "i")


@rule(np.digitize)
def _digitize(x: Any, bins: Any, right: bool = False) -> Any:
    bins, side = lift(bins), "left" if right else "right"
    falling = len(bins) - _searchsorted(bins[::-1], x, side)
    rising = _searchsorted(bins, x, side)
    if is_traced(bins):
        return np.where(bins[0] > bins[-1], falling, rising)
    return falling if bins[0] > bins[-1] else rising


@rule(np.bincount)
def _bincount(x: Any, weights: Any = None, minlength: int = 0) -> Any:
    if is_traced(x):
        raise refuse(
            "the length of what np.bincount gives would depend on the values",
            "write counts = np.zeros(n), and then np.add.at(counts, x, 1)",
        )
    totals = Tracer(np.zeros(max(int(np.max(x)) + 1, minlength)))
    np.add.at(totals, x, weights)
    return totals


HOOKS["accumulate"] = _accumulate
