"""Keeps the result of each run of auto.py, so that a slow comparison can be made bit by bit."""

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

    def get(self, solver: str, run: Callable[..., Any], *cell: Any) -> Any:
        """What `run(*cell)` gives; or None if that is not known, and is not to be run now."""
        owner = f"{solver} {self._digest}" if solver == OURS else solver
        key = " ".join(map(str, (owner, *cell)))
        is_wanted = self._solvers is None or solver in self._solvers
        if key not in self._known and is_wanted and time.monotonic() < self._deadline:
            self._known[key] = run(*cell)
            with self._path.open("a") as file:
                print(json.dumps([key, self._known[key]]), file=file)
        return self._known.get(key)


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
