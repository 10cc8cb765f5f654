"""A peer's process. It compiles once, and is then idle between the stretches that it is asked for.

Each line of standard input is a JSON list: a method of `Server`, and its arguments. Each answer is
a line of JSON. peer_process.py is the other end.
"""

import argparse
import json
import os
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, cast

# About the longest that one call of `Search.advance` may take.
CHUNK_SECONDS = 0.25


@dataclass(frozen=True)
class Work:
    algorithm: str
    size: int
    # 0 where the algorithm fixes it.
    genes: int
    # A run starts afresh after so many, so nobody is timed in a state that the others never reach.
    generations: int
    on_gpu: bool
    compiled: bool
    # What runs of evoc saved, for a peer that takes its data from them or is checked against them.
    saved: list[Path]
    processor_time: bool
    # So many independent runs go in step. Only scanning.py takes more than one.
    runs: int = 1

    @property
    def clock(self) -> Callable[[], float]:
        return time.process_time if self.processor_time else time.perf_counter


class Search(Protocol):
    def start(self) -> None:
        """Makes generation 0, again if need be."""

    def advance(self, generations: int) -> None:
        """Returns once they are done."""

    def reached(self) -> float:
        """The value that the Evo program tracks."""


class Checked(Search, Protocol):
    def difference(self) -> float:
        """How far its values are from those in `Work.saved`, on the same input, in proportion."""


class Runs:
    """A search that goes in chunks of generations, and starts afresh at the end of each run.

    A search that leaves part of its time out has a method `clock`, which gives the rest so far.
    """

    def __init__(self, search: Search, work: Work, chunk: int) -> None:
        self.search, self.generations, self.chunk = search, work.generations, chunk
        self.clock: Callable[[], float] = getattr(search, "clock", work.clock)
        search.start()
        self.age = 0
        # How far any run has come, and what it had reached there.
        self.furthest, self.reached = 0, float("nan")

    def time_chunk(self) -> float:
        if self.age == self.generations:
            self.search.start()
            self.age = 0
        start = self.clock()
        self.search.advance(self.chunk)
        self.chunk_seconds = self.clock() - start
        self.age += self.chunk
        if self.age > self.furthest:
            self.furthest, self.reached = self.age, self.search.reached()
        return self.chunk_seconds

    def rate(self, least_seconds: float) -> float:
        times = [self.time_chunk()]
        while sum(times) < least_seconds:
            times.append(self.time_chunk())
        return len(times) * self.chunk / sum(times)


def fit_chunk(search: Search, work: Work) -> int:
    """The most generations that divide a run and take no more than CHUNK_SECONDS, or else 1."""
    if work.generations == 1:
        return 1
    runs = Runs(search, work, 1)
    # The first trial may still compile.
    rate = max(runs.rate(CHUNK_SECONDS / 6) for _ in range(2))
    most = max(1, int(rate * CHUNK_SECONDS))
    return max(count for count in range(1, most + 1) if work.generations % count == 0)


class Server:
    def __init__(self, work: Work, variants: dict[str, Search]) -> None:
        """`variants` are ways of writing the same work, the plainest first."""
        self.work, self.variants = work, variants
        self.plainest = next(iter(variants.values()))
        self.ready: dict[str, Runs] = {}
        self.fastest: Runs

    def begin(self) -> None:
        self.plainest.start()
        self.plainest.advance(1)

    def peak_bytes(self, generations: int) -> int:
        for _ in range(generations):
            self.plainest.advance(1)
        status = Path("/proc/self/status").read_text()
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])

    def warm_up(self) -> dict[str, str]:
        """Gives the error of each variant that failed."""
        chunk = fit_chunk(self.plainest, self.work)
        errors = {}
        for name, search in self.variants.items():
            try:
                runs = Runs(search, self.work, chunk)
                runs.time_chunk()
                self.ready[name] = runs
            except Exception as error:
                if search is self.plainest:
                    raise
                errors[name] = repr(error)[:200]
        return errors

    def choose(self, trial_seconds: float) -> list[str]:
        """Gives the variants' names, the fastest first. Only that one runs from here on."""
        names = list(self.ready)
        if len(names) > 1:
            names.sort(key=lambda name: -self.ready[name].rate(trial_seconds))
        self.fastest = self.ready[names[0]]
        return names

    def rate(self, least_seconds: float) -> float:
        return self.fastest.rate(least_seconds)

    def reached(self, most_seconds: float) -> tuple[int, float]:
        """Gives a generation and the value there: the last, unless that would take too long."""
        runs = self.fastest
        chunks = (runs.generations - runs.furthest) // runs.chunk
        if chunks * runs.chunk_seconds <= most_seconds:
            for _ in range(chunks):
                runs.time_chunk()
        return runs.furthest, runs.reached

    def difference(self) -> float:
        return cast(Checked, self.fastest.search).difference()


def parse_work() -> Work:
    parser = argparse.ArgumentParser()
    parser.add_argument("algorithm")
    for name in ("size", "genes", "generations"):
        parser.add_argument(name, type=int)
    parser.add_argument("--gpu", dest="on_gpu", action="store_true")
    parser.add_argument("--compiled", action="store_true", help="where the peer has a choice")
    parser.add_argument("--saved", type=Path, nargs="*", default=[])
    parser.add_argument("--processor-time", action="store_true")
    parser.add_argument("--runs", type=int, default=1)
    return Work(**vars(parser.parse_args()))


def serve(make_variants: Callable[[Work], dict[str, Any]]) -> None:
    # Whatever a library prints must stay out of the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    work = parse_work()
    server = Server(work, make_variants(work))
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(server, method)(*arguments)), file=answers, flush=True)
