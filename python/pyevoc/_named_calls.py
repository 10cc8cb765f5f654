"""Lets the objective and the constraints of `minimize` take dictionaries of named variables."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import Array
from ._errors import TraceError
from ._names import Names
from ._tracing.traced import Traced
from ._variables import Integer


def taking_rows(function: Callable[..., Any], names: Names | None) -> Callable[..., Any]:
    """The same function, of the search's numbers."""
    if names is None:
        return function
    if isinstance(function, Traced):
        return _traced_on_rows(function, names)
    return _OnRows(function, names)


class _OnRows:
    """Not a closure, so that a worker can be sent it."""

    def __init__(self, function: Callable[..., Any], names: Names) -> None:
        self._function, self._names = function, names

    def __call__(self, x: Array, *args: Any) -> Any:
        return self._function(self._names.named(x), *args)


def _traced_on_rows(f: Traced, names: Names) -> Traced:
    for name, choices in names.choices.items():
        if choices.dtype.kind not in "biuf":
            raise TraceError(
                f"a traced function gets only numbers, but {name!r} has other choices. "
                "Number them, as in Categorical(range(3)), or give the function without `trace`"
            )

    @functools.wraps(f.function, updated=())
    def on_rows(x: Any, *args: Any) -> Any:
        named = {}
        for place, (name, variable) in enumerate(names.variables.items()):
            value = x[place]
            if name in names.choices:
                value = np.take(names.choices[name], value.astype(int))
            named[name] = value.astype(int) if isinstance(variable, Integer) else value
        return f(named, *args)

    return f.variant("names", on_rows, ())
