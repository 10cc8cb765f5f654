"""Times a case in evoc and in its peers, one process at a time."""

import json
import statistics
import sys
from dataclasses import dataclass

from cases import Case, Timing
from kit import Kit, run_until

REPEATS = 3
# Each framework's name in the table, and in the names of its programs.
PEERS = {"jax.jit": "jax", "torch.compile": "torch"}


@dataclass(frozen=True)
class Speed:
    # None if it was not run.
    generations_per_second: float | None = None
    # The last value of the case's track.
    reached: float | None = None
    # Why it was not run, or how a peer was fastest.
    note: str = ""
    # It crashed, rather than being missing or out of time.
    failed: bool = False


def time_evoc(kit: Kit, case: Case, timing: Timing, deadline: float) -> Speed:
    summaries = []
    for _ in range(REPEATS):
        finished = kit.run(deadline, kit.command(case, "cuda", timing.generations, 0))
        if finished.status != 0:
            return Speed(note=finished.complaint, failed=finished.status is not None)
        summaries.append(json.loads(finished.stdout))
    if len({summary["state_hash"] for summary in summaries}) > 1:
        return Speed(note="runs with one seed ended in different states", failed=True)
    rate = statistics.median(summary["generations_per_second"] for summary in summaries)
    return Speed(rate, summaries[0]["tracks"][timing.track])


def time_peer(kit: Kit, case: Case, timing: Timing, framework: str, deadline: float) -> Speed:
    """A peer prints a line for each way of writing the work, and the fastest counts."""
    program = kit.folder / "peers" / f"{timing.peer}_{framework}.py"
    sizes = [f"{name}={value}" for name, value in case.defines.items()]
    options = ["--generations", str(timing.generations), "--repeats", str(REPEATS)]
    finished = run_until(deadline, [sys.executable, str(program), *options, *sizes])
    variants = [json.loads(line) for line in finished.stdout.splitlines() if line.startswith('{"')]
    if not variants:
        return Speed(note=finished.complaint)
    best = max(variants, key=lambda variant: variant["generations_per_second"])
    note = f"fastest of {len(variants)} variants: {best['variant']}"
    if finished.status != 0:
        note += f"; the rest were not run: {finished.complaint}"
    return Speed(best["generations_per_second"], best["tracks"][timing.track], note)
