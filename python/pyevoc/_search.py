"""Writes the Evo program that runs one of the library's algorithms on an extern objective.

Text of the user's gets into it only if it is a word, or names a function of the library. What need
not be known at compile time is a param or an input, so that the compile cache serves other values.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arguments import check_known, whole_number
from ._arrays import Array, to_numpy
from ._compiler import literal
from ._errors import Error, InputError, RunError
from ._library import Algorithm, algorithms, find_algorithm, signatures

# Arguments of `start` that fix no more than their own shape does.
_DATA = ("lower", "upper", "mean", "sigma", "covariance", "population", "distances")
_NUMBER = r"(?:[a-z_]+ *= *)?-?\d+(?:\.\d+)?(?:e-?\d+)?"
_FUNCTION = re.compile(rf"(\w+)\.(\w+)(\((?:{_NUMBER}(?:, *{_NUMBER})*)?\))?", re.ASCII)


def read_bounds(bounds: Any, x0: Array | None) -> tuple[Array, Array]:
    """From (low, high) pairs, where None is no bound, or from SciPy's `Bounds`."""
    if hasattr(bounds, "lb") and hasattr(bounds, "ub"):
        sides = [to_numpy(side, "the bounds") for side in (bounds.lb, bounds.ub)]
        if x0 is not None and max(side.size for side in sides) == 1:
            sides[0] = np.full(x0.shape[-1], sides[0].item())
        lower, upper = np.broadcast_arrays(*sides)
    else:
        try:
            pairs = [(-np.inf if a is None else a, np.inf if b is None else b) for a, b in bounds]
        except (TypeError, ValueError):
            raise InputError("`bounds` must have a pair (low, high) for each variable") from None
        lower, upper = (to_numpy([pair[i] for pair in pairs], "the bounds") for i in (0, 1))
    if lower.ndim != 1 or lower.size == 0 or lower.shape != upper.shape:
        raise InputError("`bounds` must have a pair (low, high) for each variable")
    if x0 is not None and x0.shape[-1] != lower.size:
        raise InputError(f"`x0` has {x0.shape[-1]} variables, and `bounds` has {lower.size}")
    return lower, upper


class Search:
    """The `source`, and the values of its `params` and `inputs`."""

    def __init__(
        self,
        algorithm: Algorithm,
        arguments: Mapping[str, Any],
        objectives: int,
        constraints: int,
        descriptors: int,
    ) -> None:
        self.params: dict[str, Any] = {}
        self.inputs: dict[str, Array] = {}
        self._modules = {algorithm.name}
        self._has_integers = str(arguments.get("genes")) == "integer"
        self._lines: list[str] = []
        start, step = ["f"], ["s"]
        if descriptors:
            if "descriptor" not in algorithm.start:
                raise InputError(f"{algorithm.name} takes no descriptors")
            self._lines.append(f"extern objective describe(x: [d]) -> real[{descriptors}]")
            start.append("descriptor = describe")
        if "space" in arguments:
            start.append(f"space = {self._spell_space(algorithm, arguments)}")
            arguments = {k: v for k, v in arguments.items() if k not in ("space", "lower", "upper")}
        for name in arguments:
            check_known(f"option of {algorithm.name}", name, algorithm.start + algorithm.step)
        for names, words in ((algorithm.start, start), (algorithm.step, step)):
            words += [
                f"{name} = {self._spell(name, arguments[name], of_step=words is step)}"
                for name in names
                if name in arguments
            ]
        self._lines.append(f"state s = {algorithm.name}.start({', '.join(start)})")
        self._step = f"s = {algorithm.name}.step({', '.join(step)})"
        self.tracks = ""
        if objectives == 1:
            fields = ["best_x", "best_fitness"] + ["best_violation"] * bool(constraints)
            self.tracks = "".join(f"track {field} = s.{field}\n" for field in fields)
            if algorithm.name == "auto":
                self.tracks += "track standing = [s.is_polished, s.agreed]\n"
        self.source = self.write(_objective(objectives, constraints)) + self.tracks

    def write(self, objective: list[str], more: str = "", after_a_step: str = "") -> str:
        """The program with that definition of `f`, and with `more` declarations."""
        imports = f"import {', '.join(sorted(self._modules))}"
        generation = f"{more}generation {{ {self._step}{after_a_step} }}"
        return "\n".join([imports, *objective, *self._lines, generation, ""])

    def _spell(self, name: str, value: Any, of_step: bool) -> str:
        what, variable = f"the option `{name}`", f"given_{name}"
        if isinstance(value, str):
            return self._spell_text(value, what)
        if callable(value):
            raise InputError(f"{what} cannot be a Python function; name one of the library's")
        if name == "budget":
            self.params[variable] = whole_number(name, value, 1, 2**63 - 1)
            self._lines.append(f"param {variable}: i64 = 1")
            return variable
        array = to_numpy(value, what)
        if array.size == 0:
            raise InputError(f"{what} is empty")
        is_real = array.dtype.kind == "f"
        if name in _DATA or (is_real and array.ndim > 0):
            self.inputs[variable] = array
            # Up to this size, every `real` holds each integer.
            is_wide = self._has_integers and np.any(abs(array.astype(float)) > 2**24)
            element = "f64" if is_wide and name in _DATA else "real"
            self._lines.append(f"input {variable}: {element}{list(array.shape) or ''}")
        elif is_real and of_step:
            self.params[variable] = array
            self._lines.append(f"param {variable} = 0.0")
        else:
            return literal(array, what)
        return variable

    def _spell_space(self, algorithm: Algorithm, arguments: Mapping[str, Any]) -> str:
        if "space" not in algorithm.start:
            able = [name for name in algorithms() if "space" in find_algorithm(name).start]
            raise InputError(
                f"{algorithm.name} takes only real variables on a linear scale. "
                f"For other kinds, use one of {', '.join(able)}"
            )
        self._modules.add("variables")
        fields = {**arguments["space"], "lower": arguments["lower"], "upper": arguments["upper"]}
        words = [f"{name} = {self._spell(name, fields[name], False)}" for name in fields]
        return f"variables.of_kinds({', '.join(words)})"

    def _spell_text(self, text: str, what: str) -> str:
        if re.fullmatch(r"\w+", text, re.ASCII):
            return f'"{text}"'
        function = _FUNCTION.fullmatch(text)
        if not function:
            raise InputError(
                f"{what} must be a word, or a function of the library such as 'bounds.reflect' or "
                f"'descent.sgd(momentum = 0.9)', not {text!r}"
            )
        module = check_known("module", function[1], signatures())
        check_known(f"function of {module}", function[2], signatures()[module])
        self._modules.add(module)
        return text


class WithoutPlaces:
    """Errors point at a line of that program, which the user did not write."""

    def __init__(self, algorithm: str, holds_a_trace: bool = False) -> None:
        self._algorithm, self._holds_a_trace = algorithm, holds_a_trace

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not (isinstance(error, Error) and error.diagnostics):
            return
        first = error.diagnostics[0]
        # The library's checks are reported at the call of its `start` or `step`.
        if self._holds_a_trace and f"{self._algorithm}.st" not in first.source_line:
            raise RunError(
                f"the traced function has failed: {first.message}\n{first.source_line}"
            ) from None
        raise InputError(f"{self._algorithm}: {first.message}") from None


def _objective(objectives: int, constraints: int) -> list[str]:
    """Defines `f`."""
    if not constraints:
        return [f"extern objective f(x: [d]) -> real{[objectives] if objectives > 1 else ''}"]
    fitness = f":{objectives}" if objectives > 1 else "0"
    return [
        f"extern objective evaluate(x: [d]) -> real[{objectives + constraints}]",
        "objective f(x: [d]) {",
        "  let y = evaluate(x)",
        f"  return {{fitness: y[{fitness}], constraints: y[{objectives}:]}}",
        "}",
    ]
