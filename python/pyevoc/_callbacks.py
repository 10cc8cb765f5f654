"""Calls the `callback` of `minimize` in the form that its parameters ask for, as SciPy does."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ._errors import InputError

# Takes the result so far and the search's convergence, and gives whether to stop.
Callback = Callable[[Mapping[str, Any], float], bool]


def read_callback(callback: Callable[..., object]) -> Callback:
    if not callable(callback):
        raise InputError(f"`callback` must be a function, not {callback!r}")
    try:
        parameters = inspect.signature(callback).parameters
    except (TypeError, ValueError):
        parameters = inspect.Signature().parameters
    positional = [p for p in parameters.values() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    required = [p.name for p in positional if p.default is p.empty]
    first = positional[0].name if positional else None

    def call(result: Mapping[str, Any], convergence: float) -> object:
        if "intermediate_result" in parameters and first != "intermediate_result":
            return callback(intermediate_result=result)
        if len(required) == 2:
            return callback(result["x"], convergence)
        if "convergence" in parameters:
            return callback(result["x"], convergence=convergence)
        return callback(result["x"] if first in ("xk", "x") else result)

    def calls_off(result: Mapping[str, Any], convergence: float) -> bool:
        try:
            return bool(call(result, convergence))
        except StopIteration:
            return True

    return calls_off
