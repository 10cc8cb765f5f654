"""What Evo's library offers, as `evoc list` tells it."""

import functools
import json
import re
from typing import NamedTuple

from ._arguments import check_known
from ._compiler import call_evoc
from ._errors import InputError


class Algorithm(NamedTuple):
    """With the names of the arguments of `start` and `step`, after the first."""

    name: str
    start: list[str]
    step: list[str]


@functools.cache
def signatures() -> dict[str, dict[str, str]]:
    """By module and member."""
    return {
        module["name"]: {member["name"]: member["signature"] for member in module["members"]}
        for module in json.loads(call_evoc("list", "--json"))["modules"]
    }


def algorithms() -> list[str]:
    """The names that `minimize` and `Optimizer` take. `gp` is for `SymbolicRegressor`."""
    stepped = [name for name, members in signatures().items() if {"start", "step"} <= set(members)]
    return [name for name in stepped if name != "gp"]


def find_algorithm(name: str) -> Algorithm:
    if name == "gp":
        raise InputError("'gp' evolves formulas and not vectors; use pyevoc.SymbolicRegressor")
    return _algorithms()[check_known("algorithm", name, _algorithms())]


@functools.cache
def _algorithms() -> dict[str, Algorithm]:
    return {name: _read_algorithm(name) for name in algorithms()}


def _read_algorithm(name: str) -> Algorithm:
    members = signatures()[name]
    return Algorithm(name, _parameters(members["start"])[1:], _parameters(members["step"])[1:])


def _parameters(signature: str) -> list[str]:
    inside, removed = signature[signature.index("(") + 1 : signature.rindex(")")], 1
    while removed:
        inside, removed = re.subn(r'"[^"]*"|[(\[{][^()\[\]{}"]*[)\]}]', "", inside)
    return re.findall(r"(?:^|,)\s*(\w+)", inside)
