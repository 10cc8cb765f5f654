"""Turns what the user gives into one of the library's algorithms, and its arguments."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arguments import whole_number
from ._arrays import to_numpy
from ._errors import InputError
from ._library import Algorithm, find_algorithm
from ._names import read_names
from ._variables import Kinds, read_space

AUTO = "auto"
# With no other arguments, "auto" is the library's module of that name.
_TAKEN_BY_AUTO = {"lower", "upper", "space", "population", "budget", "tolerance"}
# Beyond this, a full covariance takes longer to learn than a usual budget allows.
_MOST_COUPLED_VARIABLES = 300


def read_setup(
    name: str,
    bounds: Any,
    x0: Any,
    size: int | None,
    options: Mapping[str, Any] | None,
    objectives: int = 1,
    descriptors: int = 0,
    integrality: Any = None,
    constraints: int = 0,
) -> tuple[Algorithm, dict[str, Any]]:
    algorithm = None if name == AUTO else find_algorithm(name)
    given = {key: value for key, value in (options or {}).items() if value is not None}
    arguments: dict[str, Any] = {}
    if size is not None:
        arguments["size"] = whole_number("size", size, 1)
    if "space" in given and not isinstance(given["space"], Kinds):
        raise InputError("`space` is not an option: describe the variables in `bounds`")
    if names := read_names(bounds):
        x0 = None if x0 is None else names.numbered(x0)
    if x0 is not None:
        x0 = np.atleast_1d(to_numpy(x0, "`x0`"))
    if bounds is None and integrality is not None:
        raise InputError("`integrality` needs `bounds`")
    if bounds is not None:
        arguments |= read_space(bounds, integrality, x0)
        lower, upper = arguments["lower"], arguments["upper"]
        # The library's own checks end the run only after the first candidates have been scored.
        if (lower > upper).any():
            raise InputError(f"{name}: a lower bound is above its upper bound")
        if x0 is None and not np.isfinite([lower, upper]).all():
            raise InputError(f"{name}: a random start needs finite bounds; or give `x0`")
    algorithm = algorithm or find_algorithm(
        _choose(arguments | given, x0, objectives, descriptors, constraints)
    )
    if algorithm.name == "aco":
        given = _of_permutations(given, x0, bounds)
    if x0 is not None:
        arguments["mean" if "mean" in algorithm.start else "population"] = x0
    if repeated := sorted(given.keys() & arguments.keys()):
        raise InputError(f"the option `{repeated[0]}` is also given by `bounds`, `x0` or `size`")
    if not (arguments.keys() - {"size"} or given):
        raise InputError("give `bounds` or `x0`")
    has_rows = x0 is not None and x0.ndim == 2 and len(x0) >= 4
    if name == AUTO and algorithm.name != AUTO and has_rows and "size" not in given:
        arguments.setdefault("size", len(x0))
    return algorithm, arguments | given


def _of_permutations(given: dict[str, Any], x0: Any, bounds: Any) -> dict[str, Any]:
    """With the options by which the rest of the package knows such a search."""
    shaped = to_numpy(given["distances"], "`distances`") if "distances" in given else x0
    if bounds is not None or (shaped is None and "length" not in given):
        raise InputError("aco takes no bounds: give the option `distances` or `length`")
    length = {} if shaped is None or shaped.ndim == 0 else {"length": shaped.shape[-1]}
    return {"genes": "permutation", **length, **given}


def gaussian_method(variables: int) -> str:
    return "cmaes" if variables <= _MOST_COUPLED_VARIABLES else "sep_cmaes"


def gaussian_size(variables: int) -> int:
    """The library's default."""
    return 4 + int(3 * math.log(variables))


def count_variables(arguments: Mapping[str, Any]) -> int:
    """At least 1; the library refuses arguments that do not agree."""
    names = arguments.keys() & {"lower", "upper", "mean", "population"}
    shapes = [to_numpy(arguments[name], f"the option `{name}`").shape for name in names]
    return max([1, *(shape[-1] for shape in shapes if shape)])


def add_first_steps(algorithm: Algorithm, arguments: dict[str, Any]) -> None:
    """Where a variable has no width, its size at the start is all that tells its units."""
    start = arguments.get("mean", arguments.get("population"))
    if start is None or "sigma" in arguments or "sigma" not in algorithm.start:
        return
    size = abs(np.atleast_2d(to_numpy(start, "`x0`")).astype(float)).max(axis=0, initial=0)
    lower, upper = (
        to_numpy(arguments.get(name, absent), "the bounds").astype(float)
        for name, absent in (("lower", -np.inf), ("upper", np.inf))
    )
    is_bounded = np.isfinite(lower) & np.isfinite(upper)
    if is_bounded.all() or is_bounded.shape not in ((), size.shape) or not np.isfinite(size).all():
        return
    if "space" in arguments:
        lower, upper = arguments["space"].edges(lower, upper)
    with np.errstate(invalid="ignore"):
        steps = np.where(is_bounded, 0.3 * upper - 0.3 * lower, 0.3 * size)
    arguments["sigma"] = np.where(steps > np.finfo(np.float32).tiny, steps, 1)


def _choose(
    arguments: Mapping[str, Any], x0: Any, objectives: int, descriptors: int, constraints: int
) -> str:
    if descriptors:
        return "map_elites"
    if objectives == 1 and arguments.keys() <= _TAKEN_BY_AUTO:
        return AUTO
    if objectives > 1:
        # All that the module adds to these two is the weighing of constraints.
        if constraints > 1 and arguments.keys() - {"size"} <= _TAKEN_BY_AUTO:
            return AUTO
        return "nsga2" if objectives <= 3 else "nsga3"
    if "genes" in arguments:
        return "ga"
    if "population" in arguments or (x0 is not None and x0.ndim > 1):
        return "shade"
    if arguments.keys() - {"lower", "upper", "size", "mean", "sigma", "space"}:
        return "cmaes"
    return gaussian_method(count_variables(arguments) if x0 is None else x0.size)
