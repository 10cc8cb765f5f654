"""What the tests of the GPU kit share: making one, and running its script."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

KIT_SOURCE = Path(__file__).resolve().parents[2] / "tools" / "bench" / "gpu-kit"


def python(*arguments: str | Path, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, "-B", *map(str, arguments)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        check=False,
    )


@dataclass
class KitRun:
    status: int
    output: str
    # The rows of results.json, by case.
    cases: dict[str, Any]

    def cells(self, case: str) -> list[str]:
        """That case's row of the printed table, after its name."""
        line = next(line for line in self.output.splitlines() if line.startswith(f"{case} "))
        return [cell.strip() for cell in line.split("  ") if cell][1:]


def run_kit(kit: Path, *options: str, **environment: str) -> KitRun:
    results = kit.parent / "out" / "results.json"
    results.unlink(missing_ok=True)
    done = python(kit / "run.py", *options, OUT=str(results.parent), **environment)
    rows = json.loads(results.read_text())["cases"] if results.exists() else []
    return KitRun(done.returncode, done.stdout + done.stderr, {row["case"]: row for row in rows})
