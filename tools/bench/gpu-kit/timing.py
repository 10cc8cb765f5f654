"""Times cases in evoc and in its peers, one process at a time."""

import contextlib
import json
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from cases import Case, Timing
from checks import ends_of_runs
from kit import Finished, Kit, share_of_time
from peer_process import PEERS_FOLDER, PeerError, PeerProcess, work_arguments

REPEATS = 3
STRETCH_SECONDS = 0.25
# In this time a run measures schedules. It begins after 0.25 s, and loses at most a tenth to them.
MEASURING_SECONDS = 3
MOST_GENERATIONS = 10**9
# The most that a peer gets, once it is timed, to come to the end of a run.
FINISHING_SECONDS = 1
# The most that each takes of the time then left. Timing the peers has the rest.
EVOC_SHARE, COMPILING_SHARE = 0.6, 0.65
# Each framework's name in the table, and its program.
PEERS = {"jax.jit": "in_jax.py", "torch.compile": "in_torch.py"}
SHARE_THE_GPU = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TORCHINDUCTOR_COMPILE_THREADS": "1"}


@dataclass(frozen=True)
class Speed:
    # None if it was not run. In a batch, those of all the runs.
    generations_per_second: float | None = None
    # The last value of the case's track.
    reached: float | None = None
    # Why it was not run, or how a peer was fastest.
    note: str = ""
    # It crashed, rather than being missing or out of time.
    failed: bool = False
    # Only for a batch, where `reached` is the mean over the runs.
    runs_per_second: float | None = None
    # Only for one run of evoc: what was timed, and the speed of the estimated schedule.
    schedule: str = ""
    estimated_generations_per_second: float | None = None


def speed_of(rate: float, reached: float, timing: Timing, note: str = "") -> Speed:
    """`rate` is the generations that each run makes in a second."""
    runs_per_second = rate * timing.runs / timing.generations if timing.runs > 1 else None
    return Speed(rate * timing.runs, reached, note, runs_per_second=runs_per_second)


def time_command(
    kit: Kit, command: list[str], timing: Timing, deadline: float, ends: set[tuple[str, ...]]
) -> Speed:
    """Adds how each run ended to `ends`, where all must agree."""
    summaries = []
    for _ in range(REPEATS):
        finished = kit.run(deadline, command)
        if finished.status != 0:
            return unfinished(finished)
        summaries.append(json.loads(finished.stdout))
        ends.add(tuple(ends_of_runs(finished.stdout)))
    if len(ends) > 1:
        return Speed(note="runs with one seed ended in different states", failed=True)
    if timing.runs > 1:
        rate = statistics.median(timing.generations / each["run_seconds"] for each in summaries)
        reached = statistics.fmean(run["tracks"][timing.track] for run in summaries[0]["runs"])
        return speed_of(rate, reached, timing)
    rate = statistics.median(summary["generations_per_second"] for summary in summaries)
    speed = speed_of(rate, summaries[0]["tracks"][timing.track], timing)
    return replace(speed, schedule=summaries[0]["cuda_schedule"])


def unfinished(finished: Finished) -> Speed:
    return Speed(note=finished.complaint, failed=finished.status is not None)


def time_evoc(kit: Kit, case: Case, timing: Timing, deadline: float) -> Speed:
    """A first run measures schedules. The timed runs are given its choice, and measure none."""
    ends: set[tuple[str, ...]] = set()

    def time_schedule(schedule: str) -> Speed:
        command = kit.command(case, "cuda", timing.generations, 0, schedule)
        if timing.runs > 1:
            command += ["--runs", str(timing.runs)]
        return time_command(kit, command, timing, deadline, ends)

    if timing.runs > 1:
        return time_schedule("")
    command = kit.command(case, "cuda", MOST_GENERATIONS, 0)
    finished = kit.run(deadline, [*command, "--seconds", str(MEASURING_SECONDS)])
    if finished.status != 0:
        return unfinished(finished)
    warm_up = json.loads(finished.stdout)
    chosen = time_schedule(warm_up["cuda_schedule"])
    if not chosen.generations_per_second:
        return chosen
    note = f"{warm_up['cuda_schedule_source']} {chosen.schedule}"
    estimated = time_schedule("estimated")
    if estimated.failed:
        return estimated
    if rate := estimated.generations_per_second:
        gain = chosen.generations_per_second / rate
        note += f"; {gain:.2f}x the {rate:,.0f} of the estimated {estimated.schedule}"
    return replace(chosen, note=note, estimated_generations_per_second=rate)


def peers_of(timing: Timing) -> list[str]:
    if not timing.has_peers:
        return []
    return ["jax.jit"] if timing.runs > 1 else list(PEERS)


def start_peer(case: Case, timing: Timing, framework: str) -> PeerProcess:
    arguments = [
        *work_arguments(case.stem, case.defines, timing.generations),
        "--gpu",
        "--compiled",
        f"--runs={timing.runs}",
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
    if timing.runs > 1:
        note += f"; jax.vmap over {timing.runs:,} runs"
    return speed_of(statistics.median(rates), reached, timing, note.removeprefix("; "))


def time_cases(kit: Kit, cases: list[Case], deadline: float) -> dict[str, dict[str, Speed]]:
    """Gives the speeds by case and framework. The peers compile side by side, and then wait."""
    timed = [(case, case.timing) for case in cases if case.timing]
    speeds = {}
    for done, (case, timing) in enumerate(timed):
        limit = share_of_time(deadline, EVOC_SHARE / (len(timed) - done))
        speeds[case.name] = {"evoc": time_evoc(kit, case, timing, limit)}

    jobs = [(case, timing, framework) for case, timing in timed for framework in peers_of(timing)]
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
