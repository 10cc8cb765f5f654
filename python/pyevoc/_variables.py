"""The kinds of variables, and how `bounds` and `integrality` describe them to the library."""

import functools
import math
import numbers
from collections.abc import Iterable, Mapping, Set
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ._arrays import Array, to_numpy
from ._errors import InputError
from ._search import read_bounds

# As in the library's module `variables`.
_CONTINUOUS, _DISCRETE, _UNORDERED = range(3)


@dataclass(frozen=True)
class Real:
    """Any value from `low` to `high`, where None is no bound.

    With `log`, each decade gets the same attention. With a `step`, the values are `low`,
    `low + step` and so on, as far as `high`.
    """

    low: float | None
    high: float | None
    _: KW_ONLY
    log: bool = False
    step: float | None = None

    def __post_init__(self) -> None:
        if self.log and self.step is not None:
            raise InputError(f"{self}: give `log` or `step`, but not both")
        _check_range(self)


@dataclass(frozen=True)
class Integer:
    """The whole numbers from `low` to `high`, both included. `log` and `step` are as in `Real`."""

    low: int
    high: int
    _: KW_ONLY
    log: bool = False
    step: int = 1

    def __post_init__(self) -> None:
        if self.log and self.step != 1:
            raise InputError(f"{self}: give `log` or `step`, but not both")
        _check_range(self)
        if self.step is None or any(each % 1 for each in (self.low, self.high, self.step)):
            raise InputError(f"{self}: the bounds and the step must be whole numbers; or use Real")


@dataclass(frozen=True, init=False)
class Categorical:
    """One of the `choices`, which have no order and may be any objects."""

    choices: tuple[Any, ...]

    def __init__(self, choices: Iterable[Any]) -> None:
        # A set's order changes from one process to the next, and the search would with it.
        if isinstance(choices, str | bytes | Set) or not isinstance(choices, Iterable):
            raise InputError(f"Categorical takes a list of its choices, not {choices!r}")
        object.__setattr__(self, "choices", tuple(choices))
        if not self.choices:
            raise InputError("Categorical needs at least one choice")


Variable = Real | Integer | Categorical


def _check_range(variable: Real | Integer) -> None:
    for each in (variable.low, variable.high, variable.step):
        if each is not None and (not isinstance(each, numbers.Real) or math.isnan(each)):
            raise InputError(f"{variable}: the bounds and the step must be numbers")
    low, high = _sides(variable)
    if low > high:
        raise InputError(f"{variable}: `low` is above `high`")
    if variable.log and not 0 < low <= high < math.inf:
        raise InputError(f"{variable}: with `log`, the bounds must be positive and finite")
    if variable.step is not None and not 0 < variable.step < math.inf:
        raise InputError(f"{variable}: `step` must be positive and finite")
    if variable.step is not None and not math.isfinite(high - low):
        raise InputError(f"{variable}: a variable with steps needs finite bounds")


def _sides(variable: Variable) -> tuple[float, float]:
    if isinstance(variable, Categorical):
        return 0, len(variable.choices) - 1
    low, high = variable.low, variable.high
    return -math.inf if low is None else float(low), math.inf if high is None else float(high)


class Kinds(dict[str, Array]):
    """The arguments of the library's `variables.of_kinds`, but for the bounds."""

    @classmethod
    def of(cls, variables: list[Variable]) -> "Kinds":
        choices = np.array([len(getattr(each, "choices", ())) for each in variables])
        step = np.array([getattr(each, "step", 1) or 0 for each in variables], float)
        return cls(
            kind=np.where(choices, _UNORDERED, np.where(step, _DISCRETE, _CONTINUOUS)),
            step=step,
            is_log=np.array([getattr(each, "log", False) for each in variables], bool),
            choices=choices,
        )

    @classmethod
    def real(cls, count: int) -> "Kinds":
        return cls({name: each.repeat(count) for name, each in cls.of([Real(0, 1)]).items()})

    def scaled(self, points: Array) -> Array:
        """Their coordinates, in which a log-scaled variable has its logarithm."""
        return np.log(points, out=points.astype(float), where=self["is_log"])

    def unscaled(self, coordinates: Array) -> Array:
        return np.exp(coordinates, out=coordinates.astype(float), where=self["is_log"])

    def edges(self, lower: Array, upper: Array) -> tuple[Array, Array]:
        """The bounds of the coordinates, which give the first and last steps their full share."""
        return self.scaled(lower - self["step"] / 2), self.scaled(upper + self["step"] / 2)

    def nearest(self, points: Array, lower: Array, upper: Array) -> Array:
        """The nearest points of the space, with the values that the library gives its steps."""
        near = np.clip(points.astype(float), lower, upper)
        at = np.flatnonzero(self["step"])
        if at.size:
            grids = map(_grid, lower[at].tolist(), upper[at].tolist(), self["step"][at].tolist())
            first, stride, denominator, last, top = np.array(list(grids)).T
            number = np.rint((near[..., at] * denominator - first) / stride)
            near[..., at] = np.where(number >= last, top, (first + number * stride) / denominator)
        return np.asarray(near)


@functools.lru_cache(4096)
def _grid(low: float, high: float, step: float) -> tuple[float, float, float, int, float]:
    """`first`, `stride`, `denominator`, `last` and the top value, as in the library's `mixed`."""
    first, stride, denominator = low, step, 1.0
    for tried in (float(round(min(1 / step, 1e5))), *(10.0**power for power in range(16))):
        if tried and all(round(each * tried) / tried == each for each in (low, step)):
            first, stride, denominator = round(low * tried), round(step * tried), tried
            break
    last = round((high * denominator - first) / stride)
    slack = min(4 * math.ulp(1) * max(abs(low), abs(high)), step / 4)
    last -= (first + last * stride) / denominator > high + slack
    top = (first + last * stride) / denominator
    return first, stride, denominator, last, top if top < high - slack else high


def read_variable(given: Any, what: str) -> Variable:
    if isinstance(given, Variable):
        return given
    try:
        low, high = given
        if all(each is None or isinstance(each, numbers.Real) for each in (low, high)):
            return Real(low, high)
    except InputError as error:
        raise InputError(f"{what} is {error}") from None
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"{what} must be a pair (low, high), or pyevoc's Real, Integer or Categorical, "
        f"not {given!r}"
    )


def read_space(bounds: Any, integrality: Any, x0: Array | None) -> dict[str, Any]:
    """The arguments `lower` and `upper`; and `space`, unless all variables are plain reals."""
    if isinstance(bounds, Mapping):
        bounds = [read_variable(each, f"the variable {name!r}") for name, each in bounds.items()]
    elif isinstance(bounds, list | tuple) and any(isinstance(b, Categorical) for b in bounds):
        raise InputError("a Categorical variable needs a name: give `bounds` as a dictionary")
    if isinstance(bounds, list | tuple) and any(isinstance(each, Variable) for each in bounds):
        if integrality is not None:
            raise InputError("`integrality` goes with pairs of bounds; here, use pyevoc.Integer")
        variables = [read_variable(each, f"variable {i}") for i, each in enumerate(bounds)]
        lower, upper = read_bounds(list(map(_sides, variables)), x0)
        kinds = Kinds.of(variables)
    else:
        lower, upper = read_bounds(bounds, x0)
        if integrality is None:
            return {"lower": lower, "upper": upper}
        lower, upper, kinds = _with_integers(lower, upper, integrality)
    if not (kinds["step"].any() or kinds["is_log"].any()):
        return {"lower": lower, "upper": upper}
    return {"lower": lower.astype(float), "upper": upper.astype(float), "space": kinds}


def _with_integers(lower: Array, upper: Array, integrality: Any) -> tuple[Array, Array, Kinds]:
    flags = to_numpy(integrality, "`integrality`")
    if flags.shape not in ((), (1,), lower.shape) or not np.isin(flags, (0, 1)).all():
        raise InputError(
            f"`integrality` must have True or False for each of the {lower.size} variables"
        )
    is_whole = np.broadcast_to(flags, lower.shape).astype(bool)
    low, high = (
        np.where(is_whole, np.ceil(lower), lower),
        np.where(is_whole, np.floor(upper), upper),
    )
    for i in np.flatnonzero(is_whole & ~(np.isfinite(low) & np.isfinite(high) & (low <= high))):
        raise InputError(
            f"variable {i} is an integer, so its bounds must be finite and hold a whole number, "
            f"unlike ({lower[i]}, {upper[i]})"
        )
    kinds = Kinds.real(lower.size)
    kinds.update(kind=np.where(is_whole, _DISCRETE, _CONTINUOUS), step=is_whole.astype(float))
    return low, high, kinds
