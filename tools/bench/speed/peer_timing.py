"""Measures evoc and its peers on one row, in turns, each in a process of its own."""

import contextlib
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from measuring import GPU_KIT, ON_THE_CPU, THREADS, define_options, run_json, run_with_peak
from peer_rows import EVOC, Peer, Row

sys.path.append(str(GPU_KIT))
from peer_process import PeerError, PeerProcess, work_arguments

THREAD_LIMITS = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(THREADS))
# Without these, glibc hands large arrays back to the system, and faults them in again.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**32)}
GENERATIONS_BEFORE_PEAK = 2
# A peer that takes longer to start is far from the best, and is started only once.
SLOW_START_SECONDS = 8


@dataclass(frozen=True)
class Settings:
    binaries: Path
    repeats: int
    stretch_seconds: float
    limit_seconds: float
    only_evoc: bool
    # Empty at first. It holds what is compiled.
    scratch: Path

    def deadline(self) -> float:
        return time.monotonic() + self.limit_seconds


@dataclass
class Figures:
    # Generations a second, seconds from the command to the end of generation 1, and MB.
    rates: list[float] = field(default_factory=list)
    starts: list[float] = field(default_factory=list)
    peaks: list[float] = field(default_factory=list)
    # The row's track after `generation`, and evoc's there. A slow peer does not finish a run.
    generation: int = 0
    reached: float | None = None
    evoc_reached: float | None = None
    variant: str = ""
    failure: str = ""

    def record_reached(self, row: Row, generation: int, reached: float) -> None:
        if math.isfinite(reached) and reached > row.floor:
            self.generation, self.reached = generation, reached
        else:
            self.failure = f"degenerate, at {reached:.3g} after {generation} generations"


class Evoc:
    def __init__(self, row: Row, settings: Settings) -> None:
        self.row, self.settings = row, settings
        self.program = [str(row.source), *define_options(row.defines)]
        self.evoc = str(settings.binaries / "evoc")

    def command(self, generations: int) -> list[str]:
        return [self.evoc, "run", *self.program, *ON_THE_CPU, "-g", str(generations)]

    def reached(self, generations: int) -> float:
        value: Any = run_json(self.command(generations))["tracks"][self.row.track]
        return math.nan if value is None else float(value)

    def rate(self) -> float:
        end = time.monotonic() + self.settings.stretch_seconds
        runs = [run_json(self.command(self.row.generations))]
        while time.monotonic() < end:
            runs.append(run_json(self.command(self.row.generations)))
        seconds: float = sum(run["run_seconds"] for run in runs)
        return len(runs) * self.row.generations / seconds

    def start(self, figures: Figures) -> None:
        began = time.perf_counter()
        peak = run_with_peak([*self.command(1), "--no-cache"])[1]
        figures.starts.append(time.perf_counter() - began)
        figures.peaks.append(peak)

    def peak_of_bundle(self) -> float:
        bundle = str(self.settings.scratch / "program.evob")
        compile_it = [self.evoc, "compile", *self.program, "-o", bundle]
        subprocess.run(compile_it, stdout=subprocess.DEVNULL, check=True)
        command = [str(self.settings.binaries / "evo-run"), bundle, *ON_THE_CPU]
        return run_with_peak([*command, "-g", str(self.row.generations)])[1]


@contextlib.contextmanager
def noting_failure(figures: Figures) -> Iterator[None]:
    try:
        yield
    except PeerError as error:
        figures.failure = str(error)


@contextlib.contextmanager
def started(
    peer: Peer, row: Row, settings: Settings, environment: dict[str, str], figures: Figures
) -> Iterator[PeerProcess]:
    """Records the time to the first generation, and the peak a few generations on."""
    arguments = work_arguments(row.algorithm, row.defines, row.generations)
    arguments += ["--compiled"] if peer.compiled else []
    began = time.perf_counter()
    process = PeerProcess(peer.program, arguments, {**THREAD_LIMITS, **environment})
    with contextlib.closing(process):
        process.ask(settings.deadline(), "begin")
        figures.starts.append(time.perf_counter() - began)
        peak_bytes = process.ask(settings.deadline(), "peak_bytes", GENERATIONS_BEFORE_PEAK)
        figures.peaks.append(peak_bytes / 1e6)
        yield process


def sides(row: Row, settings: Settings) -> tuple[list[Peer], dict[str, Figures]]:
    peers = [] if settings.only_evoc else row.peers
    return peers, {name: Figures() for name in [EVOC, *(peer.name for peer in peers)]}


def measure_speed(row: Row, settings: Settings) -> dict[str, Figures]:
    os.environ["EVOC_CACHE_DIR"] = str(settings.scratch / "evoc")
    environment = {**KEEP_MEMORY, "TORCHINDUCTOR_CACHE_DIR": str(settings.scratch / "torch")}
    evoc, (peers, figures) = Evoc(row, settings), sides(row, settings)
    figures[EVOC].record_reached(row, row.generations, evoc.reached(row.generations))
    with contextlib.ExitStack() as stack:
        processes = {}
        for peer in peers:
            with noting_failure(theirs := figures[peer.name]):
                process = stack.enter_context(started(peer, row, settings, environment, theirs))
                process.warm_up(settings.deadline())
                theirs.variant = process.choose(settings.deadline())
                processes[peer.name] = process

        def alive() -> list[tuple[PeerProcess, Figures]]:
            return [
                (p, figures[name]) for name, p in processes.items() if not figures[name].failure
            ]

        for _ in range(settings.repeats):
            evoc.start(figures[EVOC])
            figures[EVOC].rates.append(evoc.rate())
            for process, theirs in alive():
                with noting_failure(theirs):
                    rate = process.ask(settings.deadline(), "rate", settings.stretch_seconds)
                    theirs.rates.append(rate)
        for process, theirs in alive():
            with noting_failure(theirs):
                answer = process.ask(settings.deadline(), "reached", 2 * settings.stretch_seconds)
                theirs.record_reached(row, *answer)
                theirs.evoc_reached = evoc.reached(answer[0])
    return figures


def measure_launch(row: Row, settings: Settings) -> dict[str, Figures]:
    """Each turn is a new process with no cache, and with glibc's thriftier default thresholds."""
    evoc, (peers, figures) = Evoc(row, settings), sides(row, settings)
    for _ in range(settings.repeats):
        evoc.start(figures[EVOC])
        figures[EVOC].peaks[-1] = evoc.peak_of_bundle()
        for peer in peers:
            theirs = figures[peer.name]
            if theirs.failure or min(theirs.starts, default=0) > SLOW_START_SECONDS:
                continue
            environment = {"TORCHINDUCTOR_CACHE_DIR": tempfile.mkdtemp(dir=settings.scratch)}
            with noting_failure(theirs), started(peer, row, settings, environment, theirs):
                pass
    return figures
