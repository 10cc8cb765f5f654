"""The table of ONNX's operators, each written in NumPy for ndarrays and tracers alike.

A rule's positional parameters are the operator's inputs, and its keyword parameters are the
attributes that it supports. A `Literal` limits an attribute's values. Every float has 64 bits here.
"""

import inspect
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args, get_origin

import numpy as np

from .tracer import Rule, Tracer, traced

# A rule that has one of these keywords is told the version of its operator set, the number of the
# node's outputs, or the type that the model gives its first input.
CONTEXT = ("opset", "outputs", "precision")


class UnsupportedError(Exception):
    """Its text completes "the operator with"."""


class Operator(NamedTuple):
    rule: Rule
    # The places of the outputs that it gives, or None for all.
    gives: tuple[int, ...] | None
    # Whether the rule takes the attributes alone, once, and gives the function of the inputs.
    prepares: bool

    def keywords(self) -> dict[str, inspect.Parameter]:
        parameters = inspect.signature(self.rule).parameters.items()
        return {name: each for name, each in parameters if each.kind is each.KEYWORD_ONLY}

    def objections(self, attributes: dict[str, Any]) -> list[str]:
        keywords, found = self.keywords(), []
        for name, value in attributes.items():
            if name not in keywords or name in CONTEXT:
                found.append(f"the attribute {name}")
            elif get_origin(allowed := keywords[name].annotation) is Literal:
                found += [f"{name} = {value}"] * (value not in get_args(allowed))
        needed = (name for name, each in keywords.items() if each.default is each.empty)
        return found + [f"no {name}" for name in needed if name not in (*attributes, *CONTEXT)]


# By name, which outside ONNX's own domain follows the domain's.
OPERATORS: dict[str, Operator] = {}


def operator(
    name: str, *, gives: tuple[int, ...] | None = (0,), prepares: bool = False
) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        OPERATORS[name] = Operator(rule, gives, prepares)
        return rule

    return register


def whole_numbers(given: Any) -> list[int]:
    """Sizes or axes, which must not depend on the individual."""
    return [int(each) for each in np.asarray(given).ravel()]


def along(axis: int, index: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, index)


def gather(table: Any, index: Any, axis: int = 0) -> Any:
    """An ndarray cannot be indexed with a tracer."""
    table = traced(table) if isinstance(index, Tracer) else table
    return table[along(range(table.ndim)[axis], index)]


def rounded(x: Any, precision: Any) -> Any:
    """As the model holds it, for a comparison that rounding would turn."""
    with np.errstate(over="ignore"):
        return x.astype(precision).astype(float)
