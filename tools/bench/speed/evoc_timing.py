"""Times one Evo program in evoc, for natural.py and cliffs.py."""

import json
import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from measuring import children_seconds, define_options

# Processor time is a difference from the start's, whose noise would swamp a shorter run.
STARTS_IN_A_STRETCH = 10


class EvocError(Exception):
    """Why a program did not run, in one line."""


@dataclass(frozen=True)
class Program:
    source: Path
    # Of each run, unless the program stops sooner.
    generations: int
    defines: dict[str, int] = field(default_factory=dict)
    # For `evoc compile`.
    options: tuple[str, ...] = ()
    threads: int = 1
    # Patterns that each match once, and what replaces them in a copy of the source.
    edits: dict[str, str] = field(default_factory=dict)


def edited(text: str, edits: dict[str, str]) -> str:
    for pattern, replacement in edits.items():
        text, count = re.subn(pattern, replacement, text, flags=re.DOTALL)
        if count != 1:
            raise EvocError(f"the edit of {pattern!r} matches {count} times, and must match once")
    return text


def missing_tool(folder: Path) -> str | None:
    return next((n for n in ("evoc", "evo-run") if not os.access(folder / n, os.X_OK)), None)


def output_of(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        lines = done.stderr.strip().splitlines()
        errors = [line for line in lines if "error" in line] or lines
        raise EvocError(errors[0] if errors else f"exit status {done.returncode}")
    return done.stdout


class Timed:
    """A program compiled for this processor. `evo-run` runs it, and takes little time to start."""

    def __init__(self, program: Program, tools: Path, scratch: Path, processor_time: bool) -> None:
        self.program, self.processor_time = program, processor_time
        folder, source = Path(tempfile.mkdtemp(dir=scratch)), program.source
        if program.edits:
            for sibling in source.parent.glob("*.evo"):
                text = edited(sibling.read_text(), program.edits if sibling == source else {})
                (folder / sibling.name).write_text(text)
            source = folder / source.name
        on_the_cpu = ["--target", "cpu"]
        bundle = str(folder / "program.evob")
        options = [*on_the_cpu, "--cpu=native", *program.options, *define_options(program.defines)]
        output_of([str(tools / "evoc"), "compile", str(source), "-o", bundle, *options])
        self.command = [str(tools / "evo-run"), bundle, *on_the_cpu, f"--threads={program.threads}"]
        # The result of the last timed run.
        self.result: Any = None

    def run(self, *options: str) -> Any:
        return json.loads(output_of([*self.command, "--json", *options]))

    def processor_seconds(self, *options: str) -> tuple[float, Any]:
        before = children_seconds()
        result = self.run(*options)
        return children_seconds() - before, result

    @cached_property
    def start_seconds(self) -> float:
        """Processor time to the end of generation 0. It is the least, so noise never flatters."""
        return min(self.processor_seconds("-g", "0")[0] for _ in range(3))

    def seconds_of(self, *budget: str) -> float:
        """Of one run's generations after 0."""
        used, self.result = self.processor_seconds(*budget)
        # In a very short run, the difference is lost in the noise of the start.
        if self.processor_time and used > self.start_seconds:
            return used - self.start_seconds
        return float(self.result["run_seconds"])

    def mean_seconds(self, stretch_seconds: float) -> float:
        """Of as many whole runs as fill the stretch."""
        end = time.monotonic() + stretch_seconds
        times: list[float] = []
        while not times or time.monotonic() < end:
            times.append(self.seconds_of("-g", str(self.program.generations)))
        return sum(times) / len(times)

    def generation_seconds(self, stretch_seconds: float) -> float:
        """Of a generation, in one run that lasts for the stretch."""
        if self.processor_time:
            stretch_seconds = max(stretch_seconds, STARTS_IN_A_STRETCH * self.start_seconds)
        seconds = self.seconds_of("--seconds", str(stretch_seconds))
        # Generation 0 may use up the stretch.
        if self.result["generations"] == 0:
            seconds = self.seconds_of("-g", "2")
        return float(seconds / self.result["generations"])
