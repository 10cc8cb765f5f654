"""Turns the search's rows into the names and values of the user's variables, and back."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arguments import check_known
from ._arrays import Array
from ._errors import InputError
from ._variables import Categorical, Integer, Variable, read_space, read_variable


class Names:
    def __init__(self, bounds: Mapping[Any, Any]) -> None:
        if not bounds:
            raise InputError("`bounds` names no variable")
        self.variables: dict[str, Variable] = {}
        for name, given in bounds.items():
            if not isinstance(name, str):
                raise InputError(f"a variable's name must be a str, not {name!r}")
            self.variables[name] = read_variable(given, f"the variable {name!r}")
        self._space = read_space(bounds, None, None)
        self.choices = {
            name: _as_array(each.choices)
            for name, each in self.variables.items()
            if isinstance(each, Categorical)
        }

    @property
    def settings(self) -> dict[str, Any]:
        """What a checkpoint must agree on, beside the bounds and the steps."""
        choices = {f"choices.{name}": list(each) for name, each in self.choices.items()}
        return {"names": list(self.variables), **choices}

    def named(self, x: Array) -> dict[str, Any]:
        """Python's own values for a point, and for rows a column of each variable."""
        numbers = x.astype(float) if x.dtype == float else self._as_given(x)
        named: dict[str, Any] = {}
        if x.ndim == 1:
            for (name, each), value in zip(self.variables.items(), numbers.tolist(), strict=True):
                if isinstance(each, Categorical):
                    named[name] = each.choices[int(value)]
                else:
                    named[name] = int(value) if isinstance(each, Integer) else value
            return named
        for (name, each), column in zip(self.variables.items(), numbers.T, strict=True):
            if isinstance(each, Categorical):
                named[name] = self.choices[name][column.astype(int)]
            else:
                named[name] = column.astype(np.int64 if isinstance(each, Integer) else float)
        return named

    def _as_given(self, x: Array) -> Array:
        """A search in 32 bits has rounded the bounds and the steps."""
        lower, upper = self._space["lower"], self._space["upper"]
        x = np.where(
            x <= lower.astype(x.dtype), lower, np.where(x >= upper.astype(x.dtype), upper, x)
        )
        return self._space["space"].nearest(x, lower, upper) if "space" in self._space else x

    def numbered(self, x0: Any) -> Array:
        """The row for a dictionary, or the rows for a list of them."""
        if isinstance(x0, Mapping):
            return np.array(self._row(x0))
        if isinstance(x0, list | tuple) and x0 and all(isinstance(each, Mapping) for each in x0):
            return np.array([self._row(each) for each in x0])
        raise InputError(
            "the variables have names, so `x0` must be a dictionary, or a list of them"
        )

    def _row(self, point: Mapping[str, Any]) -> list[float]:
        for name in point:
            check_known("variable", name, self.variables)
        row = []
        for name, each in self.variables.items():
            if name not in point:
                raise InputError(f"`x0` has no value for {name!r}")
            value = point[name]
            if isinstance(each, Categorical):
                value = _place_of(value, each, name)
            elif not isinstance(value, numbers.Real):
                raise InputError(f"`x0` must give {name!r} a number, not {value!r}")
            row.append(float(value))
        return row


def read_names(bounds: Any) -> Names | None:
    return Names(bounds) if isinstance(bounds, Mapping) else None


def _as_array(choices: tuple[Any, ...]) -> Array:
    """Of objects, unless they are all numbers or all text."""
    if any(all(isinstance(each, kind) for each in choices) for kind in (numbers.Real, str)):
        return np.array(choices)
    return np.fromiter(choices, object, len(choices))


def _place_of(value: Any, variable: Categorical, name: str) -> int:
    for place, choice in enumerate(variable.choices):
        if choice is value:
            return place
    for place, choice in enumerate(variable.choices):
        if np.array_equal(choice, value):
            return place
    raise InputError(f"`x0` gives {name!r} the value {value!r}, which is not one of its choices")
