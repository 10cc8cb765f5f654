"""Reads and assigns parts of an array."""

import operator
from typing import Any

import numpy as np

from .graph import ATOM, kind_of, refuse
from .selection import Selection, refuse_size
from .tracer import HOOKS, Tracer, cast, dummy, emit, is_traced, known, lift, rule, traced


def _read(array: Tracer, key: Any) -> Any:
    items = _items(key)
    if _is_whole_mask(array, items):
        return Selection(array.copy(), items[0])
    if not any(map(_is_array, items)):
        layout = array.layout[tuple(0 if isinstance(each, Tracer) else each for each in items)]
        return array.viewed(
            lambda base: _part(base, items),
            lambda base, new: _write(base, tuple(items), new),
            layout,
        )
    return _part(array, items)


def _part(array: Tracer, items: list[Any]) -> Any:
    if not is_traced((array, items)):
        part = known(array)[tuple(known(items))]
        return Tracer(part) if part.ndim else part
    subscript, operands, shape = _subscript(array, items)
    if shape == array.shape and set(subscript) <= set(":, "):
        return array.copy()
    if not array.ndim:
        return array.reshape(shape)
    return emit(f"{{}}[{subscript}]", [array, *operands], shape, kind_of(array), needs=[ATOM])


def _write(array: Tracer, key: Any, new: Any) -> Any:
    """Gives the array with that part replaced."""
    items = _items(key)
    if isinstance(new, Selection) and _is_whole_mask(array, items):
        return np.where(items[0], cast(new.whole_under(items[0]), kind_of(array)), array)
    new = lift(new)
    if not is_traced((array, items, new)):
        changed = known(array).copy()
        changed[tuple(known(items))] = known(new)
        return changed
    new = cast(new, kind_of(array))
    if len(items) == 1 and _is_traced_mask(items[0]) and new.size == 1:
        mask = items[0].reshape(items[0].shape + (1,) * (array.ndim - items[0].ndim))
        return np.where(mask, new.reshape(()), array)
    subscript, operands, shape = _subscript(array, items)
    if new.ndim > len(shape):
        new = new.reshape(new.shape[new.ndim - len(shape) :])
    np.broadcast_to(dummy(new), shape)
    if 0 in shape or set(subscript) <= set(":, "):
        return array if 0 in shape else new
    operands = [array, *operands, new]
    return emit(f"[{subscript}] = {{}}", operands, array.shape, kind_of(array), is_assignment=True)


def _items(key: Any) -> list[Any]:
    """Known masks become indices. Arrays are taken as they are now."""
    items: list[Any] = []
    for item in key if isinstance(key, tuple) else (key,):
        if isinstance(item, slice) and is_traced([item.start, item.stop, item.step]):
            raise refuse(
                "the bounds of a slice are traced values, so its length is not known",
                "for x[i : i + 3], write x[i + np.arange(3)]",
            )
        if item is None or item is Ellipsis or isinstance(item, slice):
            items.append(item)
        elif is_traced(index := lift(item)):
            items.append(index.copy())
        elif index.dtype == bool:
            items += np.nonzero(known(index))
        else:
            index = known(index) if index.size else np.empty(index.shape, int)
            items.append(index.copy() if index.ndim else operator.index(index))
    return items


def _is_array(item: Any) -> bool:
    return isinstance(item, np.ndarray | Tracer) and (item.ndim > 0 or item.dtype == bool)


def _is_traced_mask(item: Any) -> bool:
    return isinstance(item, Tracer) and item.dtype == bool


def _is_whole_mask(array: Tracer, items: list[Any]) -> bool:
    return len(items) == 1 and _is_traced_mask(items[0]) and items[0].shape == array.shape


def _subscript(array: Tracer, items: list[Any]) -> tuple[str, list[Any], tuple[int, ...]]:
    """Evo's spelling, the operands in that, and the shape of the part."""
    if any(map(_is_traced_mask, items)):
        refuse_size()
    stand_ins = tuple(dummy(item) if isinstance(item, Tracer) else item for item in items)
    shape = dummy(array)[stand_ins].shape
    taken = sum(item is not None and item is not Ellipsis for item in items)
    words, operands, sizes = [], [], iter(array.shape)
    for item in items:
        if item is Ellipsis:
            words += [_slice(slice(None), next(sizes)) for _ in range(array.ndim - taken)]
        elif item is None:
            words.append("none")
        elif isinstance(item, slice):
            words.append(_slice(item, next(sizes)))
        elif isinstance(item, int):
            words.append(str(item % next(sizes)))
        else:
            size = next(sizes)
            words.append("{}")
            operands.append(item if isinstance(item, Tracer) else (item % size).astype(np.int32))
    return ", ".join(words), operands, shape


def _slice(given: slice, size: int) -> str:
    start, stop, step = given.indices(size)
    first, end = (0, size) if step > 0 else (size - 1, -1)
    text = f"{start if start != first else ''}:{stop if stop != end else ''}"
    return text if step == 1 else f"{text}:{step}"


def _at(ufunc: np.ufunc, array: Any, key: Any, values: Any) -> None:
    if not isinstance(array, Tracer) or ufunc not in (np.add, np.subtract):
        raise refuse(
            f"{ufunc.__name__}.at cannot be traced here",
            "np.add.at and np.subtract.at can, on an array that the function has made",
        )
    places = Tracer(np.arange(array.size).reshape(array.shape))[key]
    values = np.broadcast_to(cast(ufunc(0, lift(values)), kind_of(array)), np.shape(places))
    operands = [np.ravel(each) for each in (array, places, values)]
    form = "scatter_add(i64({}), {}, {})" if kind_of(array) == "i" else "scatter_add({}, {}, {})"
    total = emit(form, operands, (array.size,), kind_of(array))
    array.replace(total.reshape(array.shape))


@rule(np.take)
def take(a: Any, indices: Any, axis: int | None = None) -> Any:
    a = traced(a)
    return (
        a.reshape(-1)[indices] if axis is None else a[(*[slice(None)] * (axis % a.ndim), indices)]
    ).copy()


@rule(np.take_along_axis)
def _take_along_axis(arr: Any, indices: Any, axis: int = -1) -> Any:
    key: list[Any] = list(np.indices(np.shape(arr), sparse=True))
    key[axis] = indices
    return traced(arr)[tuple(key)]


@rule(np.fill_diagonal, keeps_identity=True)
def _fill_diagonal(a: Any, val: Any) -> None:
    a[(np.arange(min(a.shape)),) * a.ndim] = val


@rule(np.copyto, keeps_identity=True)
def _copyto(dst: Any, src: Any) -> None:
    dst[...] = src


HOOKS.update(read=_read, write=_write, at=_at)
