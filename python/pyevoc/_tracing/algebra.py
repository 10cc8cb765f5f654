"""NumPy's products, linear algebra, polynomials, differences and interpolation."""

import functools
import math
import operator
from collections import Counter
from typing import Any

import numpy as np

from .graph import ATOM, refuse
from .tracer import cast, emit, known, lift, rule, traced


@rule(np.dot)
def _dot(a: Any, b: Any) -> Any:
    a, b = lift(a), lift(b)
    if not a.ndim or not b.ndim:
        return a * b
    return a @ b if b.ndim <= 2 else _tensordot(a, b, (-1, -2))


@rule(np.tensordot)
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    a, b = lift(a), lift(b)
    if isinstance(axes, int):
        axes = (range(a.ndim - axes, a.ndim), range(axes))
    of_a, of_b = ([int(i) for i in np.ravel(each)] for each in axes)
    a = np.moveaxis(a, of_a, range(a.ndim - len(of_a), a.ndim))
    b = np.moveaxis(b, of_b, range(len(of_b)))
    inner = math.prod(b.shape[: len(of_b)])
    product = a.reshape(-1, inner) @ b.reshape(inner, -1)
    return product.reshape(a.shape[: a.ndim - len(of_a)] + b.shape[len(of_b) :])


rule(np.inner)(lambda a, b: _tensordot(a, b, (-1, -1)) if np.ndim(a) and np.ndim(b) else a * b)
rule(np.vdot)(lambda a, b: np.ravel(lift(a)) @ np.ravel(lift(b)))
rule(np.outer)(lambda a, b: np.ravel(lift(a))[:, None] * np.ravel(lift(b)))
rule(np.trace)(lambda a, *args, **keywords: np.diagonal(a, *args, **keywords).sum(axis=-1))
rule(np.linalg.multi_dot)(lambda arrays: functools.reduce(_dot, arrays))


@rule(np.einsum)
def _einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Any:
    arrays = [traced(each) for each in operands]
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    # Digits stand for the axes of an ellipsis.
    extra = [
        a.ndim - len(t) + 3 if "..." in t else 0
        for t, a in zip(given.split(","), arrays, strict=True)
    ]
    digits = "".join(map(str, range(max(extra))))
    terms = [
        t.replace("...", digits[len(digits) - n :])
        for t, n in zip(given.split(","), extra, strict=True)
    ]
    counts = Counter("".join(terms))
    once = "".join(sorted(label for label in counts if counts[label] == 1 and label not in digits))
    wanted = wanted.replace("...", digits) if arrow else digits + once
    labels = wanted + "".join(label for label in counts if label not in wanted)
    factors = []
    for term, array in zip(terms, arrays, strict=True):
        own = [label for label in labels if label in term]
        sizes = dict(zip(term, array.shape, strict=True))
        if len(own) < len(term):
            places = np.indices([sizes[label] for label in own], sparse=True)
            array = array[tuple(places[own.index(label)] for label in term)]
        else:
            array = array.transpose([term.index(label) for label in own])
        factors.append(array.reshape([sizes.get(label, 1) for label in labels]))
    product = functools.reduce(operator.mul, factors)
    summed = tuple(range(len(wanted), len(labels)))
    return np.sum(product, summed) if summed else product.copy()


@rule(np.cross)
def _cross(a: Any, b: Any) -> Any:
    a, b = lift(a), lift(b)
    if a.shape[-1] == b.shape[-1] == 2:
        return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
    after, before = [1, 2, 0], [2, 0, 1]
    return a[..., after] * b[..., before] - a[..., before] * b[..., after]


@rule(np.linalg.norm)
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    is_of_vectors = x.ndim == 1 if axis is None else np.size(axis) == 1
    if ord in (None, "fro") or (ord == 2 and is_of_vectors):
        return np.sqrt(np.sum(x**2, axis, keepdims=keepdims))
    if not is_of_vectors:
        raise refuse(f"a matrix's norm of order {ord} cannot be traced", "write it with np.sum")
    size = abs(cast(x, "f"))
    if math.isinf(ord):
        return (np.max if ord > 0 else np.min)(size, axis, keepdims=keepdims)
    if ord in (0, 1):
        return np.sum(size if ord else cast(size != 0, "f"), axis, keepdims=keepdims)
    return np.sum(size**ord, axis, keepdims=keepdims) ** (1 / ord)


@rule(np.linalg.solve)
def _solve(a: Any, b: Any) -> Any:
    a, b = cast(a, "f"), cast(b, "f")
    if b.ndim == 1 and a.ndim > 2:
        return _solve(a, b[:, None])[..., 0]
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = (np.broadcast_to(each, batch + each.shape[-2:]) for each in (a, b))
    return emit("solve({}, {})", [a, b], b.shape, "f")


def _lower_half(a: Any) -> Any:
    """NumPy reads no other."""
    return np.where(np.tri(a.shape[-1], dtype=bool), cast(a, "f"), np.swapaxes(a, -1, -2))


rule(np.linalg.inv)(lambda a: _solve(a, np.eye(a.shape[-1])))
rule(np.linalg.cholesky)(lambda a: emit("cholesky({})", [_lower_half(a)], a.shape, "f"))


@rule(np.linalg.eigvalsh)
def _eigvalsh(a: Any) -> Any:
    return emit("eigh({}).values", [_lower_half(a)], a.shape[:-1], "f", ATOM)


@rule(np.polyval)
def _polyval(p: Any, x: Any) -> Any:
    x = lift(x)
    first, *others = lift(p)
    total = np.broadcast_to(first, np.broadcast_shapes(np.shape(first), x.shape))
    for coefficient in others:
        total = total * x + coefficient
    return total


def _neighbours(a: Any, axis: int) -> tuple[Any, Any]:
    before = [slice(None)] * range(a.ndim)[axis]
    return a[(*before, slice(-1))], a[(*before, slice(1, None))]


@rule(np.diff)
def _diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    a = lift(a)
    if prepend is not None or append is not None:
        end = [1 if i == axis % a.ndim else size for i, size in enumerate(a.shape)]
        parts = [lift(each) for each in (prepend, a, append) if each is not None]
        a = np.concatenate([p if p.ndim else np.broadcast_to(p, end) for p in parts], axis)
    for _ in range(n):
        earlier, later = _neighbours(a, axis)
        a = later != earlier if a.dtype == bool else later - earlier
    return a


@rule(*(vars(np)[name] for name in ("trapezoid", "trapz") if name in vars(np)))
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    y = np.moveaxis(lift(y), axis, -1)
    if x is not None:
        dx = np.diff(x if lift(x).ndim == 1 else np.moveaxis(lift(x), axis, -1))
    earlier, later = _neighbours(y, -1)
    return np.sum(dx * (later + earlier) / 2, axis=-1)


@rule(np.interp)
def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    x, xp, fp = (traced(cast(each, "f")) for each in (x, xp, fp))
    after = np.clip(np.searchsorted(xp, x, side="right"), 1, len(xp) - 1)
    slope = (fp[after] - fp[after - 1]) / (xp[after] - xp[after - 1])
    inside = np.where(x == xp[-1], fp[-1], fp[after - 1] + slope * (x - xp[after - 1]))
    below, above = fp[0] if left is None else left, fp[-1] if right is None else right
    return np.where(x < xp[0], below, np.where(x > xp[-1], above, inside))


@rule(np.convolve)
def _convolve(a: Any, v: Any, mode: str = "full") -> Any:
    long, short = sorted((traced(a), traced(v)), key=len, reverse=True)
    reach = len(short) - 1
    widths = {"full": (reach, reach), "same": (len(short) // 2, reach // 2), "valid": (0, 0)}[mode]
    padded = np.pad(long, widths)
    places = np.add.outer(np.arange(len(padded) - reach), np.arange(len(short)))
    return padded[known(places)] @ short[::-1]
