"""Measures the two sides of a row of natural.py, in turns, on the same cores."""

import contextlib
import os
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from evoc_timing import EvocError, Program, Timed
from measuring import GPU_KIT
from natural_rows import Peer, Row, Side
from peer_timing import KEEP_MEMORY, Settings

sys.path.append(str(GPU_KIT))
from peer_process import PeerError, PeerProcess, work_arguments

GP_POPULATION = 1000


@dataclass
class Outcome:
    # In the row's unit a second, for each turn.
    ours: list[float] = field(default_factory=list)
    theirs: list[float] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    failure: str = ""


class DisagreementError(Exception):
    """The two sides do not compute the same."""


@contextlib.contextmanager
def on_cores(count: int) -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


class Turns:
    def __init__(self, row: Row, settings: Settings, processor_time: bool) -> None:
        self.row, self.settings = row, settings
        # Processor time says nothing of how well threads share their work.
        self.processor_time = processor_time and row.threads == 1
        self.outcome = Outcome()

    def timed(self, program: Program) -> Timed:
        return Timed(program, self.settings.binaries, self.settings.scratch, self.processor_time)

    def ready(self, side: Side) -> list[Timed]:
        return list(map(self.timed, side.programs))

    def rate(self, programs: list[Timed]) -> float:
        stretch = self.settings.stretch_seconds / len(programs)
        seconds = sum(program.mean_seconds(stretch) for program in programs)
        if self.row.unit == "suites":
            return 1 / seconds
        result = programs[0].result
        nodes = GP_POPULATION * result["tracks"]["mean_size"] if self.row.unit == "nodes" else 1
        return float(nodes * result["generations"] / seconds)

    def take(self, ours: list[Timed], their_rate: Callable[[], float] | None = None) -> None:
        for _ in range(self.settings.repeats):
            self.outcome.ours.append(self.rate(ours))
            if their_rate:
                self.outcome.theirs.append(their_rate())

    def alone(self, ours: list[Timed]) -> None:
        self.take(ours)
        self.outcome.remarks.append(f"generation 0 takes {ours[0].start_seconds:.2f} s")

    def beside_evoc(self, ours: list[Timed], side: Side) -> None:
        theirs = self.ready(side)
        self.take(ours, lambda: self.rate(theirs))
        if self.row.same_bits:
            if ours[0].result["state_hash"] != theirs[0].result["state_hash"]:
                raise DisagreementError("the two end in different states")
            self.outcome.remarks.append("both end in the same state")

    def save(self, peer: Peer) -> list[Path]:
        """The states after generation 1, with those that the peer needs to be shown."""
        files = []
        for place, program in enumerate(self.row.ours.programs):
            files.append(self.settings.scratch / f"saved{place}.npz")
            edits = {r"\Z": f"\n{peer.shown}\n"} if peer.shown else {}
            self.timed(replace(program, edits=edits)).run("-g", "1", "--save", str(files[-1]))
        return files

    def start(self, peer: Peer) -> PeerProcess:
        program = self.row.ours.programs[0]
        generations = 1 if self.row.unit == "suites" else program.generations
        arguments = work_arguments(program.source.stem, {"N": 0, **program.defines}, generations)
        arguments += ["--processor-time"] if self.processor_time else []
        arguments += ["--saved", *map(str, self.save(peer))]
        limits = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(self.row.threads))
        return PeerProcess(peer.script, arguments, {**KEEP_MEMORY, **limits, **peer.environment})

    def beside_peer(self, ours: list[Timed], peer: Peer) -> None:
        deadline, stretch = self.settings.deadline, self.settings.stretch_seconds
        remarks = self.outcome.remarks
        with contextlib.closing(self.start(peer)) as process:
            process.warm_up(deadline())
            remarks += filter(None, [process.choose(deadline())])
            if peer.tolerance is not None:
                difference = process.ask(deadline(), "difference")
                remark = f"its values differ from evoc's by {difference:.2g}"
                if not difference <= peer.tolerance:
                    raise DisagreementError(f"{remark}, which is more than {peer.tolerance:g}")
                remarks.append(remark)
            self.take(ours, lambda: process.ask(deadline(), "rate", stretch))
            if track := self.row.track:
                generation, theirs = process.ask(deadline(), "reached", self.settings.limit_seconds)
                reached = statistics.mean(program.result["tracks"][track] for program in ours)
                if self.row.unit == "suites" or generation == ours[0].result["generations"]:
                    remarks.append(f"`{track}` ends at {theirs:.3g}, and in evoc at {reached:.3g}")


def measure(row: Row, settings: Settings, processor_time: bool) -> Outcome:
    turns = Turns(row, settings, processor_time)
    try:
        with on_cores(row.threads):
            ours = turns.ready(row.ours)
            if isinstance(row.beside, Side):
                turns.beside_evoc(ours, row.beside)
            elif row.beside and not settings.only_evoc:
                turns.beside_peer(ours, row.beside)
            elif row.beside:
                turns.take(ours)
            else:
                turns.alone(ours)
    except (DisagreementError, EvocError, PeerError) as error:
        return Outcome(failure=str(error))
    return turns.outcome
