"""Keeps the result of each run of auto.py, so that a slow comparison can be made bit by bit."""

import functools
import hashlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("EVOC_BUILD", ROOT / "build"))
sys.path.insert(0, str(BUILD / "python"))

import pyevoc  # noqa: E402

OURS = "auto"


def library_digest() -> str:
    """Of the library's code, without its comments."""
    folder = Path(os.environ.get("EVOC_LIBRARY", ROOT / "ops"))
    texts = (path.read_text() for path in sorted(folder.glob("*/*.evo")))
    code = [
        word for text in texts for line in text.splitlines() for word in line.split("#")[0].split()
    ]
    return hashlib.sha256("".join(code).encode()).hexdigest()[:12]


class Results:
    """A line of JSON for each run. Ours count only for as long as the library stays the same."""

    def __init__(self, path: Path, solvers: Sequence[str] | None, seconds: float) -> None:
        self._path, self._solvers = path, solvers
        self._deadline, self._digest = time.monotonic() + seconds, library_digest()
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = path.read_text().splitlines() if path.exists() else []
        self._known: dict[str, Any] = dict(map(json.loads, lines))

    def get(
        self,
        solver: str,
        run: Callable[..., Any],
        *cell: Any,
        is_enough: Callable[[Any], bool] = lambda result: True,
    ) -> Any:
        """What `run(*cell)` gives; or None if that is not known, and is not to be run now."""
        owner = f"{solver} {self._digest}" if solver == OURS else solver
        key = " ".join(map(str, (owner, *cell)))
        if key in self._known and is_enough(self._known[key]):
            return self._known[key]
        is_wanted = self._solvers is None or solver in self._solvers
        if not is_wanted or time.monotonic() >= self._deadline:
            return None
        self._known[key] = run(*cell)
        with self._path.open("a") as file:
            print(json.dumps([key, self._known[key]]), file=file)
        return self._known[key]


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


def program(declarations: str, arguments: str, more: str = "") -> str:
    """The library's `auto` with its defaults, on the `f` that is declared."""
    return f"""import auto, problems, variables
{declarations}
state s = auto.start(f, {arguments})
generation {{ s = auto.step(s) }}
stop when s.done
{more}
"""


@functools.cache
def compiled(source: str, **inputs: Path) -> pyevoc.Program:
    return pyevoc.compile(source, inputs=inputs, precision="f64", target="cpu")


def measuring(declarations: str, arguments: str, error: str, margin: float) -> str:
    """The program tracks its `error`, as far as the budget, and ends within the margin."""
    counting = f"s = auto.step(s)\nif s.evaluations <= s.budget {{ counted = {error} }}\n"
    source = program(declarations, arguments, "track error = counted")
    source = source.replace("generation {", "state counted = inf\ngeneration {")
    return source.replace("s = auto.step(s) ", counting) + f"stop when counted <= {margin}\n"
