"""NumPy's products of arrays, and covariances."""

import functools
import math
import operator
import string
from collections import Counter
from typing import Any

import numpy as np

from .graph import kind_of
from .tracer import cast, lift, rule, traced

_LABELS = string.ascii_uppercase + string.ascii_lowercase


@rule(np.dot)
def _dot(a: Any, b: Any) -> Any:
    a, b = lift(a), lift(b)
    if not a.ndim or not b.ndim:
        return a * b
    return a @ b if b.ndim <= 2 else _tensordot(a, b, (-1, -2))


@rule(np.tensordot)
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    a, b = lift(a), lift(b)
    if isinstance(axes, int | np.integer):
        axes = (range(a.ndim - axes, a.ndim), range(axes))
    of_a, of_b = ([int(i) for i in np.ravel(each)] for each in axes)
    a = np.moveaxis(a, of_a, range(a.ndim - len(of_a), a.ndim))
    b = np.moveaxis(b, of_b, range(len(of_b)))
    inner = math.prod(b.shape[: len(of_b)])
    rows, columns = a.shape[: a.ndim - len(of_a)], b.shape[len(of_b) :]
    product = a.reshape(math.prod(rows), inner) @ b.reshape(inner, math.prod(columns))
    return product.reshape(rows + columns)


rule(np.inner)(lambda a, b: _tensordot(a, b, (-1, -1)) if np.ndim(a) and np.ndim(b) else a * b)
rule(np.vdot)(lambda a, b: np.ravel(lift(a)) @ np.ravel(lift(b)))
rule(np.outer)(lambda a, b: np.ravel(lift(a))[:, None] * np.ravel(lift(b)))
rule(np.trace)(lambda a, *args, **keywords: np.diagonal(a, *args, **keywords).sum(axis=-1))
rule(np.linalg.multi_dot)(lambda arrays: functools.reduce(_dot, arrays))


@rule(np.einsum)
def _einsum(*args: Any, dtype: Any = None, optimize: Any = False) -> Any:
    subscripts, *operands = args if isinstance(args[0], str) else _spelt(args)
    arrays = [traced(each) if dtype is None else traced(each).astype(dtype) for each in operands]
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
    return cast(np.sum(product, summed), kind_of(product)) if summed else product.copy()


def _spelt(given: tuple[Any, ...]) -> tuple[Any, ...]:
    """From the form in which each operand is followed by a list of its axes' numbers."""

    def term(axes: Any) -> str:
        return "".join("..." if each is Ellipsis else _LABELS[each] for each in axes)

    result = f"->{term(given[-1])}" if len(given) % 2 else ""
    return ",".join(map(term, given[1::2])) + result, *given[:-1:2]


@rule(np.kron)
def _kron(a: Any, b: Any) -> Any:
    a, b = lift(a), lift(b)
    ndim = max(a.ndim, b.ndim)
    of_a, of_b = ((1,) * (ndim - each.ndim) + each.shape for each in (a, b))
    left = a.reshape([n for size in of_a for n in (size, 1)])
    right = b.reshape([n for size in of_b for n in (1, size)])
    return (left * right).reshape([m * n for m, n in zip(of_a, of_b, strict=True)])


@rule(np.cross)
def _cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Any:
    axisa, axisb, axisc = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    a, b = np.moveaxis(lift(a), axisa, -1), np.moveaxis(lift(b), axisb, -1)
    if a.shape[-1] == b.shape[-1] == 2:
        return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
    a, b = (np.pad(v, [(0, 0)] * (v.ndim - 1) + [(0, 3 - v.shape[-1])]) for v in (a, b))
    after, before = [1, 2, 0], [2, 0, 1]
    return np.moveaxis(a[..., after] * b[..., before] - a[..., before] * b[..., after], -1, axisc)


@rule(np.cov)
def _cov(
    m: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None
) -> Any:
    # NumPy takes a single row of `y` as one variable whatever `rowvar` says.
    m = cast(m, "f")
    rows = [np.atleast_2d(m if rowvar else m.T)]
    if y is not None:
        y = np.atleast_2d(cast(y, "f"))
        rows.append(y if rowvar or len(y) == 1 else y.T)
    samples = np.concatenate(rows)
    centred = samples - samples.mean(axis=1, keepdims=True)
    freedom = max(samples.shape[1] - (int(not bias) if ddof is None else ddof), 0)
    return np.squeeze(centred @ centred.T / freedom)


@rule(np.corrcoef)
def _corrcoef(x: Any, y: Any = None, rowvar: bool = True) -> Any:
    covariances = _cov(x, y, rowvar)
    if not covariances.ndim:
        return covariances / covariances
    deviations = np.sqrt(np.diag(covariances))
    return np.clip(covariances / deviations[:, None] / deviations, -1, 1)
