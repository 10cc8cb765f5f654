"""Times cases in evoc and in its peers, one process at a time."""

import contextlib
import json
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from cases import Case, Timing
from kit import Kit, share_of_time
from peer_process import PEERS_FOLDER, PeerError, PeerProcess, work_arguments

REPEATS = 3
STRETCH_SECONDS = 0.25
# The most that a peer gets, once it is timed, to come to the end of a run.
FINISHING_SECONDS = 1
# The most that each takes of the time then left. Timing the peers has the rest.
EVOC_SHARE, COMPILING_SHARE = 0.6, 0.65
# Each framework's name in the table, and its program.
PEERS = {"jax.jit": "in_jax.py", "torch.compile": "in_torch.py"}
SHARE_THE_GPU = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TORCHINDUCTOR_COMPILE_THREADS": "1"}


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


def time_command(
    kit: Kit, command: list[str], track: str, deadline: float, hashes: set[str]
) -> Speed:
    """Adds each run's final state to `hashes`, where all must agree."""
    summaries = []
    for _ in range(REPEATS):
        finished = kit.run(deadline, command)
        if finished.status != 0:
            return Speed(note=finished.complaint, failed=finished.status is not None)
        summaries.append(json.loads(finished.stdout))
    hashes.update(summary["state_hash"] for summary in summaries)
    if len(hashes) > 1:
        return Speed(note="runs with one seed ended in different states", failed=True)
    rate = statistics.median(summary["generations_per_second"] for summary in summaries)
    return Speed(rate, summaries[0]["tracks"][track])


def time_evoc(kit: Kit, case: Case, timing: Timing, deadline: float) -> Speed:
    """Where kernels share launches, the note gives the speed with a launch for each."""
    hashes: set[str] = set()

    def time_bundle(apart: bool) -> Speed:
        command = kit.command(case, "cuda", timing.generations, 0, apart)
        return time_command(kit, command, timing.track, deadline, hashes)

    joined = time_bundle(apart=False)
    if not joined.generations_per_second or not kit.bundle(case, apart=True).exists():
        return joined
    apart = time_bundle(apart=True)
    if not (rate := apart.generations_per_second):
        return apart if apart.failed else joined
    gain = joined.generations_per_second / rate
    note = f"{gain:.2f}x the {rate:,.0f} of a launch for each kernel"
    return Speed(joined.generations_per_second, joined.reached, note)


def start_peer(case: Case, timing: Timing, framework: str) -> PeerProcess:
    arguments = [
        *work_arguments(case.stem, case.defines, timing.generations),
        "--gpu",
        "--compiled",
    ]
    return PeerProcess(PEERS_FOLDER / PEERS[framework], arguments, SHARE_THE_GPU)


def prepare_peer(process: PeerProcess, deadline: float) -> str:
    """Gives the reason, if it cannot be timed."""
    try:
        process.ask(deadline, "begin")
        process.warm_up(deadline)
    except PeerError as error:
        return str(error)
    return ""


def time_peer(process: PeerProcess, timing: Timing, deadline: float) -> Speed:
    try:
        note = process.choose(deadline)
        rates = [process.ask(deadline, "rate", STRETCH_SECONDS) for _ in range(REPEATS)]
        generation, reached = process.ask(deadline, "reached", FINISHING_SECONDS)
    except PeerError as error:
        return Speed(note=str(error))
    finally:
        process.close()
    if generation < timing.generations:
        note += f"; the value is that of generation {generation}"
    return Speed(statistics.median(rates), reached, note.removeprefix("; "))


def time_cases(kit: Kit, cases: list[Case], deadline: float) -> dict[str, dict[str, Speed]]:
    """Gives the speeds by case and framework. The peers compile side by side, and then wait."""
    timed = [(case, case.timing) for case in cases if case.timing]
    speeds = {}
    for done, (case, timing) in enumerate(timed):
        limit = share_of_time(deadline, EVOC_SHARE / (len(timed) - done))
        speeds[case.name] = {"evoc": time_evoc(kit, case, timing, limit)}

    jobs = [
        (case, timing, framework)
        for case, timing in timed
        if timing.has_peers
        for framework in PEERS
    ]
    if not jobs:
        return speeds
    with contextlib.ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor(len(jobs)))
        processes = [stack.enter_context(contextlib.closing(start_peer(*job))) for job in jobs]
        limit = share_of_time(deadline, COMPILING_SHARE)
        reasons = list(pool.map(lambda process: prepare_peer(process, limit), processes))
        for done, (case, timing, framework) in enumerate(jobs):
            if reasons[done]:
                speeds[case.name][framework] = Speed(note=reasons[done])
            else:
                # Up to three even shares, since a figure for most is better than none for all.
                limit = share_of_time(deadline, min(1, 3 / reasons[done:].count("")))
                speeds[case.name][framework] = time_peer(processes[done], timing, limit)
    return speeds
