"""What the benchmarks share."""

import json
import os
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
GPU_KIT = HERE.parent / "gpu-kit"
BIN = ROOT / "build" / "bin"
THREADS = 2
ON_THE_CPU = ["--target", "cpu", "--threads", str(THREADS), "--json"]


def run_json(command: list[str]) -> Any:
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def run_with_peak(command: list[str]) -> tuple[Any, float]:
    """The command's JSON, and its peak resident memory in MB.

    GNU time starts it, because a child of Python would start out with Python's peak.
    """
    with tempfile.NamedTemporaryFile("r") as kibibytes:
        result = run_json(["time", "--format=%M", f"--output={kibibytes.name}", *command])
        return result, int(kibibytes.read()) * 1024 / 1e6


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def keep_to_cores() -> None:
    """Holds this process and its children to as many cores as a run has threads."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])


def define_options(defines: dict[str, int]) -> list[str]:
    return [f"-D{name}={value}" for name, value in defines.items()]


def markdown_table(heading: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(cells) + " |" for cells in (heading, *rows)]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def spread(values: list[float], digits: int) -> str:
    low, middle, high = min(values), statistics.median(values), max(values)
    return f"{middle:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"
