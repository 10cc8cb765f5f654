"""NumPy's functions that make, join and rearrange arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .graph import kind_of, refuse
from .tracer import (
    FUNCTIONS,
    Tracer,
    cast,
    dummy,
    emit,
    is_traced,
    known,
    leaves,
    lift,
    rule,
    traced,
)
from .ufuncs import common_kind


def _reshaped(a: Any, shape: tuple[int, ...]) -> Any:
    if not is_traced(a):
        return known(lift(a)).reshape(shape)
    return a if shape == a.shape else emit(f"reshape({{}}, {list(shape)})", [a], shape, kind_of(a))


def _transposed(a: Any, axes: list[int]) -> Any:
    if not is_traced(a):
        return known(lift(a)).transpose(axes)
    if axes == sorted(axes):
        return a
    return emit(f"transpose({{}}, {axes})", [a], dummy(a).transpose(axes).shape, kind_of(a))


@rule(np.reshape, keeps_identity=True)
def _reshape(a: Tracer, shape: Any, order: str = "C") -> Any:
    wanted = np.empty(a.shape, []).reshape(known(shape)).shape
    if order not in ("C", "F"):
        raise refuse(f"the order {order!r} cannot be traced", 'give "C" or "F"')
    if order == "F":
        return a.T.reshape(wanted[::-1]).T
    return a.viewed(
        lambda base: _reshaped(base, wanted),
        lambda base, new: _reshaped(new, a.shape),
        a.layout.reshape(wanted),
    )


@rule(np.ravel, keeps_identity=True)
def _ravel(a: Tracer, order: str = "C") -> Any:
    is_in_order = a.layout.flags.c_contiguous if order == "C" else a.layout.flags.f_contiguous
    return (a if is_in_order else a.copy()).reshape(-1, order=order)


@rule(np.transpose, keeps_identity=True)
def _transpose(a: Tracer, axes: Any = None) -> Any:
    order = [int(i) % a.ndim for i in (range(a.ndim)[::-1] if axes is None else axes)]
    back = [order.index(i) for i in range(a.ndim)]
    return a.viewed(
        lambda base: _transposed(base, order),
        lambda base, new: _transposed(new, back),
        a.layout.transpose(order),
    )


def _as_reshape(function: Callable[..., Any]) -> None:
    @rule(function, keeps_identity=True)
    def reshape(a: Any, *args: Any, **keywords: Any) -> Any:
        if function.__name__.startswith("atleast") and args:
            return tuple(function(each) for each in (a, *args))
        return a.reshape(function(dummy(a), *args, **keywords).shape)


def _as_transpose(function: Callable[..., Any]) -> None:
    @rule(function, keeps_identity=True)
    def transpose(a: Any, *args: Any, **keywords: Any) -> Any:
        numbered = np.broadcast_to(0, range(1, a.ndim + 1))
        return a.transpose([size - 1 for size in function(numbered, *args, **keywords).shape])


def _as_gather(function: Callable[..., Any]) -> None:
    """NumPy rearranges the numbers of the places, from 1, and leaves 0 where it puts a zero."""

    @rule(function)
    def gather(a: Any, *args: Any, **keywords: Any) -> Any:
        a = lift(a)
        if is_traced((args, keywords)):
            raise refuse(
                f"only the first argument of numpy.{function.__name__} may be traced",
                "index with np.arange, as x[(np.arange(n) - shift) % n] does for a roll",
            )
        numbered = np.arange(1, a.size + 1).reshape(a.shape)
        places = function(numbered, *known(args), **known(keywords))
        taken = a.reshape(-1)[np.maximum(places - 1, 0)]
        return taken if places.all() else np.where(places > 0, taken, np.zeros((), a.dtype))


def _as_views(function: Callable[..., Any], default_axis: Callable[[int], int]) -> None:
    @rule(function, keeps_identity=True)
    def split(a: Any, sections: Any, axis: int | None = None) -> list[Any]:
        axis = default_axis(a.ndim) if axis is None else axis % a.ndim
        how = np.array_split if function is np.array_split else np.split
        parts = how(np.arange(a.shape[axis]), known(sections))
        slices = (slice(part[0], part[-1] + 1) if part.size else slice(0) for part in parts)
        return [a[(*[slice(None)] * axis, each)] for each in slices]


_function: Callable[..., Any]
for _function in (np.squeeze, np.expand_dims, np.atleast_1d, np.atleast_2d, np.atleast_3d):
    _as_reshape(_function)
for _function in (np.swapaxes, np.moveaxis):
    _as_transpose(_function)
for _name in ["tile", "repeat", "diag", "diagonal", "diagflat", "triu", "tril", "delete", "rot90"]:
    _as_gather(getattr(np, _name))
_as_gather(np.lib.stride_tricks.sliding_window_view)
_as_gather(np.roll)
_gathered_roll = FUNCTIONS[np.roll]
for _function in (np.split, np.array_split, np.vsplit):
    _as_views(_function, lambda ndim: 0)
_as_views(np.hsplit, lambda ndim: int(ndim > 1))

rule(np.copy)(lambda a: a.copy())
rule(np.shape)(lambda a: a.shape)
rule(np.ndim)(lambda a: a.ndim)
rule(np.size)(lambda a, axis=None: np.size(dummy(a), axis))
rule(np.flipud, keeps_identity=True)(lambda m: m[::-1])
rule(np.fliplr, keeps_identity=True)(lambda m: m[:, ::-1])
rule(np.zeros_like, np.empty_like)(lambda a, *r, **k: Tracer(np.zeros_like(dummy(a), *r, **k)))
rule(np.ones_like)(lambda a, *r, **k: Tracer(np.ones_like(dummy(a), *r, **k)))
if hasattr(np, "astype"):
    rule(np.astype)(lambda x, dtype, copy=True: x.astype(dtype, copy))


@rule(np.full_like)
def _full_like(a: Any, fill_value: Any, dtype: Any = None) -> Any:
    return np.broadcast_to(traced(fill_value).astype(dtype or a.dtype), a.shape).copy()


@rule(np.flip, keeps_identity=True)
def _flip(m: Any, axis: Any = None) -> Any:
    axes = range(m.ndim) if axis is None else np.ravel(axis) % m.ndim
    return m[tuple(slice(None, None, -1 if i in axes else 1) for i in range(m.ndim))]


@rule(np.roll)
def _roll(a: Any, shift: Any, axis: Any = None) -> Any:
    axis = 0 if axis is None and a.ndim == 1 else axis
    if isinstance(shift, int) and isinstance(axis, int):
        return emit(f"roll({{}}, {shift}, {axis % a.ndim})", [a], a.shape, kind_of(a))
    return _gathered_roll(a, shift, axis)


@rule(np.broadcast_to)
def _broadcast_to(array: Any, shape: Any) -> Any:
    shape = np.broadcast_to(dummy(array), known(shape)).shape
    if shape == array.shape:
        return array
    return emit(f"fill({list(shape)}, {{}})", [array], shape, kind_of(array))


@rule(np.broadcast_arrays)
def _broadcast_arrays(*arrays: Any) -> Any:
    shape = np.broadcast_shapes(*(lift(each).shape for each in arrays))
    return tuple(np.broadcast_to(lift(each), shape) for each in arrays)


@rule(np.meshgrid)
def _meshgrid(*vectors: Any, indexing: str = "xy") -> Any:
    arrays = [np.ravel(lift(each)) for each in vectors]
    places = np.meshgrid(*(np.arange(each.size) for each in arrays), indexing=indexing)  # type: ignore[call-overload]
    return tuple(traced(array)[each] for array, each in zip(arrays, places, strict=True))


def _join(join: Callable[..., Any], name: str, given: Any, axis: int) -> Any:
    arrays = [lift(each) for each in given]
    shape = join([np.empty(each.shape, []) for each in arrays], axis).shape
    kind = common_kind(*arrays)
    parts = [cast(each, kind) for each in arrays if each.size]
    axis %= len(shape)
    blanks = ", ".join(["{}"] * len(parts))
    if name == "stack" and not axis:
        return emit(f"[{blanks}]", parts, shape, kind)
    return emit(f"{name}({blanks}{f', axis = {axis}' * (axis > 0)})", parts, shape, kind)


@rule(np.stack)
def _stack(arrays: Any, axis: int = 0) -> Any:
    return _join(np.stack, "stack", arrays, axis)


@rule(np.concatenate)
def _concatenate(arrays: Any, axis: int | None = 0) -> Any:
    if axis is None:
        arrays, axis = [np.ravel(lift(each)) for each in arrays], 0
    return _join(np.concatenate, "concat", arrays, axis)


@rule(np.hstack)
def _hstack(tup: Any) -> Any:
    arrays = [np.atleast_1d(lift(each)) for each in tup]
    return _concatenate(arrays, int(arrays[0].ndim > 1))


rule(np.vstack)(lambda tup: _concatenate([np.atleast_2d(lift(each)) for each in tup]))
rule(np.dstack)(lambda tup: _concatenate([np.atleast_3d(lift(each)) for each in tup], 2))
rule(np.column_stack)(lambda tup: _concatenate([lift(a).reshape(len(a), -1) for a in tup], 1))
rule(np.append)(lambda arr, values, axis=None: _concatenate([arr, values], axis))


@rule(np.block)
def _block(arrays: Any) -> Any:
    def depth(nest: Any) -> int:
        return 1 + depth(nest[0]) if isinstance(nest, list) else 0

    ndim = max(depth(arrays), *(np.ndim(each) for each in leaves(arrays)))

    def join(nest: Any) -> Any:
        if isinstance(nest, list):
            return _concatenate([join(each) for each in nest], -depth(nest))
        return lift(nest).reshape((1,) * (ndim - lift(nest).ndim) + lift(nest).shape)

    return join(arrays).copy()


@rule(np.insert)
def _insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Any:
    arr, values = lift(arr), lift(values)
    added = arr.size + np.arange(values.size).reshape(values.shape)
    places = np.insert(np.arange(arr.size).reshape(arr.shape), known(obj), added, axis)
    return _concatenate([arr, cast(values, kind_of(arr))], None)[places]


@rule(np.pad)
def _pad(array: Any, pad_width: Any, mode: Any = "constant", constant_values: Any = 0) -> Any:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        raise refuse(f"np.pad cannot be traced in the mode {mode!r}", "use np.concatenate")
    if mode != "constant":
        places = np.arange(array.size).reshape(array.shape)
        return array.reshape(-1)[np.pad(places, known(pad_width), mode)]
    widths = np.broadcast_to(known(pad_width), (array.ndim, 2))
    values = np.broadcast_to(cast(constant_values, kind_of(array)), (array.ndim, 2))
    for axis in np.flatnonzero(widths.any(axis=1)):
        before, after = (
            np.broadcast_to(values[axis, i], (*array.shape[:axis], width, *array.shape[axis + 1 :]))
            for i, width in enumerate(widths[axis])
        )
        array = _concatenate([before, array, after], int(axis))
    return array.copy()


@rule(np.linspace)
def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    shares = np.linspace(0, 1, num, endpoint)
    return start + np.multiply.outer(shares, lift(stop) - start)


@rule(np.logspace)
def _logspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: float = 10) -> Any:
    return float(base) ** _linspace(start, stop, num, endpoint)


@rule(np.apply_along_axis)
def _apply_along_axis(func1d: Any, axis: int, arr: Any, *args: Any, **keywords: Any) -> Any:
    axis %= arr.ndim
    lines = np.moveaxis(arr, axis, -1)
    results = _stack(
        [func1d(line, *args, **keywords) for line in lines.reshape(-1, lines.shape[-1])]
    )
    own = list(range(results.ndim - 1))
    results = (
        results.reshape(*lines.shape[:-1], *results.shape[1:]) if lines.ndim > 1 else results[0]
    )
    return np.moveaxis(results, [arr.ndim - 1 + i for i in own], [axis + i for i in own])
