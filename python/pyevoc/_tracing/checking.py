"""Compares a trace with the function that it was made from."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import Array, to_numpy
from .._errors import RunError, TraceError
from .model import Model

# Results may differ by this share, and by so many times what a nudge of the point changes.
_ROUNDING, _NUDGE, _NUDGES = 1e-6, 1e-7, 30


def usual_point(shape: int | tuple[int, ...]) -> Array:
    return np.random.default_rng(1).uniform(0.2, 1, shape)


def points_round(example: Array) -> Array:
    """The example, and others of its sizes. Integers are shuffled, so that they stay valid."""
    random = np.random.default_rng(0)
    if example.dtype.kind != "f":
        others = [random.permutation(example.ravel()).reshape(example.shape) for _ in range(4)]
        return np.stack([example, *others])
    factors = [random.uniform(least, 1.5, example.shape) for least in (0.5, 0.5, -1.5, -1.5)]
    return np.stack([example, *(np.where(example == 0, 1, example) * each for each in factors)])


def call(function: Callable[[Any], Any], point: Array) -> Array:
    with np.errstate(all="ignore"):
        return to_numpy(function(point.copy()), "the result of a traced function").astype(float)


def evaluate_where_defined(function: Callable[[Any], Any], points: Array) -> tuple[Array, Array]:
    """The points at which it raises nothing, and its results. It must work at one."""
    defined, results, errors = [], [], []
    for point in points:
        try:
            results.append(call(function, point))
            defined.append(point)
        except (ArithmeticError, ValueError, IndexError) as error:
            errors.append(error)
    if not defined:
        raise errors[0]
    if len({each.shape for each in results}) > 1:
        raise TraceError("the shape of the function's result depends on the point")
    return np.stack(defined), np.stack(results)


def check(model: Model, function: Callable[[Any], Any], points: Array, expected: Array) -> None:
    if not np.array_equal(call(function, points[0]), expected[0], equal_nan=True):
        raise TraceError(
            "the function gives another result each time that it is called at one point\n"
            "hint: a trace would keep one draw of its random numbers, or one value of its state; "
            "draw them outside it, or give the function without pyevoc.trace"
        )
    compare(model, function, points, expected)


def compare(model: Model, function: Callable[[Any], Any], points: Array, expected: Array) -> None:
    try:
        found = model.evaluate(points)
    except RunError as error:
        raise TraceError(f"the trace fails at a point where the function works: {error}") from None
    for point, ours, theirs in zip(points, found, expected, strict=True):
        if ours.shape != theirs.shape or not _agree(function, point, ours, theirs):
            raise TraceError(
                f"at {point}, the trace gives {ours} but the function gives {theirs}\n"
                "hint: it may change an array from outside it, or treat an ndarray specially; "
                "give the function without pyevoc.trace"
            )


def _agree(function: Callable[[Any], Any], point: Array, ours: Array, theirs: Array) -> bool:
    allowed = _ROUNDING * abs(np.where(np.isfinite(theirs), theirs, 0))
    # Sums that cancel, and chaotic simulations, magnify rounding. A nudge shows by how much.
    for seed in range(16):
        with np.errstate(invalid="ignore"):
            is_same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
            if np.all(is_same | (abs(ours - theirs) <= allowed)):
                return True
            if point.dtype.kind != "f":
                break
            direction = np.random.default_rng(seed).normal(size=point.shape)
            nudged = point + _NUDGE * np.where(point == 0, 1, point) * direction
            # The nudge may leave the function's domain.
            change = np.zeros(theirs.shape)
            with contextlib.suppress(ArithmeticError, ValueError, IndexError):
                change = np.nan_to_num(abs(call(function, nudged) - theirs), posinf=0)
        allowed = np.maximum(allowed, _NUDGES * change)
    return False
