"""Evo's public elementwise built-ins, read from the compiler's own table."""

import re
from pathlib import Path
from typing import NamedTuple

TABLE = Path(__file__).resolve().parents[2] / "dialects" / "evo" / "Functions.def"
ROW = r'^EVO_FUNCTION\(\w+, "\w+", \((.*?)\), (\w+), (\w+), "([a-z]\w*)\('


class Kind(NamedTuple):
    inputs: tuple[str, ...]
    result: str
    cost: str


BUILTINS: dict[str, Kind] = {
    name: Kind(tuple(inputs.split(", ")), result, cost)
    for inputs, result, cost, name in re.findall(ROW, TABLE.read_text(), re.MULTILINE)
}


def alike(name: str) -> list[str]:
    """The built-ins with the types and the cost of this one, or just the name of any other."""
    return sorted(other for other, kind in BUILTINS.items() if kind == BUILTINS.get(name)) or [name]
