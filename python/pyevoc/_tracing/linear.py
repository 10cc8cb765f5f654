"""The functions of `numpy.linalg`."""

import math
from typing import Any, NamedTuple

import numpy as np

from .graph import refuse
from .tracer import cast, emit, rule


@rule(np.linalg.norm)
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = cast(x, "f")
    is_of_vectors = x.ndim == 1 if axis is None else np.size(axis) == 1
    if ord in (None, "fro", "f") or (ord == 2 and is_of_vectors):
        return np.sqrt(np.sum(x**2, axis, keepdims=keepdims))
    if not is_of_vectors:
        axes = (0, 1) if axis is None else axis
        norms = _matrix_norm(np.moveaxis(x, axes, (-2, -1)), ord)
        return np.expand_dims(norms, axes) if keepdims else norms
    if math.isinf(ord):
        return (np.max if ord > 0 else np.min)(abs(x), axis, keepdims=keepdims)
    if ord in (0, 1):
        return np.sum(abs(x) if ord else cast(x != 0, "f"), axis, keepdims=keepdims)
    return np.sum(abs(x) ** ord, axis, keepdims=keepdims) ** (1 / ord)


def _matrix_norm(a: Any, order: Any) -> Any:
    if order == 2:
        return np.sqrt(_eigvalsh(np.swapaxes(a, -1, -2) @ a)[..., -1])
    if order not in (1, -1, math.inf, -math.inf):
        raise refuse(
            f"a matrix's norm of order {order} cannot be traced",
            "np.linalg.eigvalsh(a.T @ a) gives the squares of the singular values, "
            "though the small ones with fewer digits",
        )
    sums = np.sum(abs(a), axis=-2 if abs(order) == 1 else -1)
    return (np.max if order > 0 else np.min)(sums, axis=-1)


@rule(np.linalg.solve)
def _solve(a: Any, b: Any) -> Any:
    a, b = cast(a, "f"), cast(b, "f")
    if b.ndim == 1 and a.ndim > 2:
        return _solve(a, b[:, None])[..., 0]
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = (np.broadcast_to(each, batch + each.shape[-2:]) for each in (a, b))
    return emit("solve({}, {})", [a, b], b.shape, "f")


rule(np.linalg.inv)(lambda a: _solve(a, np.eye(a.shape[-1])))


@rule(np.linalg.matrix_power)
def _matrix_power(a: Any, n: int) -> Any:
    if n < 0:
        return _matrix_power(np.linalg.inv(a), -n)
    if n < 2:
        return a if n else np.zeros_like(a) + np.eye(a.shape[-1], dtype=a.dtype)
    even = _matrix_power(a @ a, n // 2)
    return a @ even if n % 2 else even


def _pivots(a: Any) -> Any:
    matrices = cast(a, "f").reshape(-1, *a.shape[-2:])
    return emit("signed_pivots({})", [matrices], matrices.shape[:-1], "f").reshape(a.shape[:-1])


rule(np.linalg.det)(lambda a: np.prod(_pivots(a), axis=-1))


class _Determinant(NamedTuple):
    sign: Any
    logabsdet: Any


@rule(np.linalg.slogdet)
def _slogdet(a: Any) -> _Determinant:
    pivots = _pivots(a)
    return _Determinant(np.prod(np.sign(pivots), axis=-1), np.sum(np.log(abs(pivots)), axis=-1))


def _mirrored(a: Any, upper: bool) -> Any:
    """NumPy reads only one half."""
    is_read = np.tri(a.shape[-1], dtype=bool)
    return np.where(is_read.T if upper else is_read, cast(a, "f"), np.swapaxes(a, -1, -2))


@rule(np.linalg.cholesky)
def _cholesky(a: Any, *, upper: bool = False) -> Any:
    lower = emit("cholesky({})", [_mirrored(a, upper)], a.shape, "f")
    return np.swapaxes(lower, -1, -2) if upper else lower


@rule(np.linalg.eigvalsh)
def _eigvalsh(a: Any, UPLO: str = "L") -> Any:
    return emit("eigh({}).values", [_mirrored(a, UPLO.upper() == "U")], a.shape[:-1], "f")
