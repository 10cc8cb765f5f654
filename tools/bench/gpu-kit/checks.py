"""The kit's checks of correctness: the GPU's bits against the CPU's, and compute-sanitizer."""

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

from cases import Case
from kit import Finished, Kit

PASSED, FAILED, NOT_RUN = "passed", "FAILED", "not run"
SANITIZER_TOOLS = ("memcheck", "racecheck", "initcheck", "synccheck")
# The ways whose runs are compared with the CPU's only at their ends, and what a difference means.
WHOLE_RUNS = {
    "batch": "the runs of a batch end in other states than the CPU's",
    "evaluations": "a run with --evaluations ends in another state than the CPU's",
    "measure": "a run that measures schedules ends in another state than the CPU's",
}
EVALUATIONS = 100
ABANDON_SECONDS = 60


@dataclass(frozen=True)
class Verdict:
    status: str
    reason: str = ""
    # A tool's whole output, where it found something.
    log: str = ""


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=lambda verdict: [FAILED, NOT_RUN, PASSED].index(verdict.status))


def unsuccessful(finished: Finished) -> Verdict:
    return Verdict(NOT_RUN if finished.status is None else FAILED, finished.complaint)


def compare_generations(cpu: Path, gpu: Path, generations: int, what: str) -> Verdict:
    """Both files have a line of heading, then a line for each generation from 0."""
    wanted, found = (path.read_text().splitlines()[1 : generations + 2] for path in (cpu, gpu))
    if len(wanted) != generations + 1:
        return Verdict(FAILED, f"{cpu.name} does not hold generations 0 to {generations}")
    for generation, (cpu_line, gpu_line) in enumerate(zip_longest(wanted, found)):
        if cpu_line != gpu_line:
            reason = f"{what} differs from the CPU's in generation {generation}"
            return Verdict(FAILED, reason, f"cpu:  {cpu_line}\ncuda: {gpu_line}")
    return Verdict(PASSED)


def check_resume(kit: Kit, case: Case, schedule: str, folder: Path, deadline: float) -> Verdict:
    seed, checkpoint = case.seeds[0], str(folder / "checkpoint")
    for generations, option in (
        (case.generations // 2, "--checkpoint"),
        (case.generations, "--resume"),
    ):
        finished = kit.run(
            deadline, [*kit.command(case, "cuda", generations, seed, schedule), option, checkpoint]
        )
        if finished.status != 0:
            return unsuccessful(finished)
    expected = Path(f"{kit.expected(case, seed)}.hash").read_text()
    if json.loads(finished.stdout)["state_hash"] != expected:
        return Verdict(FAILED, "a resumed run ends in another state than the CPU's")
    return Verdict(PASSED)


def whole_run_command(kit: Kit, case: Case, way: str, target: str, schedule: str = "") -> list[str]:
    options = {
        "batch": ["--runs", str(case.batch_runs)],
        "evaluations": ["--evaluations", str(EVALUATIONS)],
        "measure": [],
    }
    generations = case.long_generations or case.generations
    return kit.command(case, target, generations, case.seeds[0], schedule) + options[way]


def ends_of_runs(summary: str) -> list[str]:
    """A line for each run in what `evo-run --json` printed."""
    whole = json.loads(summary)
    keys = ("state_hash", "generations", "evaluations", "stopped_by", "tracks")
    return [json.dumps([run[key] for key in keys]) for run in whole.get("runs", [whole])]


def check_whole_runs(
    way: str, kit: Kit, case: Case, schedule: str, _: Path, deadline: float
) -> Verdict:
    finished = kit.run(deadline, whole_run_command(kit, case, way, "cuda", schedule))
    if finished.status != 0:
        return unsuccessful(finished)
    wanted = Path(f"{kit.expected(case, case.seeds[0])}.{way}").read_text().splitlines()
    for run, (cpu, gpu) in enumerate(zip_longest(wanted, ends_of_runs(finished.stdout))):
        if cpu != gpu:
            return Verdict(FAILED, WHOLE_RUNS[way], f"run {run}\ncpu:  {cpu}\ncuda: {gpu}")
    if way == "measure" and json.loads(finished.stdout)["cuda_schedule_source"] != "measured":
        return Verdict(NOT_RUN, "the long run ended before it had measured a schedule")
    return Verdict(PASSED)


def check_abandon(kit: Kit, case: Case, schedule: str, folder: Path, deadline: float) -> Verdict:
    """The case's generation 1 is endless."""
    trace = folder / "trace.csv"
    command = [*kit.command(case, "cuda", 1, case.seeds[0], schedule), "--trace", str(trace)]
    limit = time.monotonic() + ABANDON_SECONDS
    finished = kit.run(min(limit, deadline), command, interrupt_at=trace)
    if finished.status is None and deadline < limit:
        return unsuccessful(finished)
    if finished.status != 130 or "abandoned" not in finished.stderr:
        return Verdict(FAILED, f"an endless generation was not abandoned: {finished.complaint}")
    return Verdict(PASSED)


WAYS: dict[str, Callable[[Kit, Case, str, Path, float], Verdict]] = {
    "resume": check_resume,
    "abandon": check_abandon,
    **{way: partial(check_whole_runs, way) for way in WHOLE_RUNS},
}


def under(schedule: str, verdict: Verdict) -> Verdict:
    """Names the schedule of a failure."""
    if schedule and verdict.status == FAILED:
        return replace(verdict, reason=f"{verdict.reason}, under {schedule}")
    return verdict


def check_bits(kit: Kit, case: Case, seed: int, deadline: float) -> Verdict:
    schedules = case.schedules if seed == case.seeds[0] else case.schedules[:1]
    return worst(
        under(schedule, check_schedule(kit, case, seed, schedule, deadline))
        for schedule in schedules
    )


def check_schedule(kit: Kit, case: Case, seed: int, schedule: str, deadline: float) -> Verdict:
    """Runs twice, since the kernels that hash could hide a race between the others."""
    expected = kit.expected(case, seed)
    for option, suffix, what in (("--record", "jsonl", "a hash"), ("--trace", "csv", "a track")):
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder) / f"cuda.{suffix}"
            command = kit.command(case, "cuda", case.generations, seed, schedule)
            finished = kit.run(deadline, [*command, option, str(output)])
            if finished.status != 0:
                return unsuccessful(finished)
            cpu = Path(f"{expected}.{suffix}")
            verdict = compare_generations(cpu, output, case.generations, f"seed {seed}: {what}")
        if verdict.status != PASSED:
            return verdict
        if json.loads(finished.stdout)["state_hash"] != Path(f"{expected}.hash").read_text():
            return Verdict(FAILED, f"seed {seed}: the final state differs from the CPU's")
    ways = case.ways if seed == case.seeds[0] else ()
    with tempfile.TemporaryDirectory() as folder:
        verdicts = [WAYS[way](kit, case, schedule, Path(folder), deadline) for way in ways]
    return worst([Verdict(PASSED), *verdicts])


def find_sanitizer() -> str | None:
    toolkit = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    return shutil.which("compute-sanitizer") or shutil.which(f"{toolkit}/bin/compute-sanitizer")


def judge_sanitizer(finished: Finished) -> Verdict:
    """Passes only on the tool's own word that it found nothing."""
    log = finished.stdout + finished.stderr
    if "Device not supported" in log:
        return Verdict(NOT_RUN, "compute-sanitizer does not support this machine", log)
    summary = re.search(r"(?:ERROR|RACECHECK) SUMMARY: (\d+) .*", log)
    if summary and int(summary[1]) > 0:
        return Verdict(FAILED, summary[0], log)
    if finished.status is None:
        return unsuccessful(finished)
    if finished.status != 0:
        return Verdict(FAILED, finished.complaint, log)
    if not summary:
        return Verdict(NOT_RUN, "compute-sanitizer printed no summary", log)
    return Verdict(PASSED)


def sanitize(kit: Kit, case: Case, tool: str, deadline: float) -> Verdict:
    sanitizer = find_sanitizer()
    if not sanitizer:
        return Verdict(NOT_RUN, "compute-sanitizer was not found")
    options = ["--tool", tool, "--error-exitcode", "1"]
    verdicts = []
    for schedule in case.schedules:
        commands = [kit.command(case, "cuda", case.generations, case.seeds[0], schedule)]
        if "batch" in case.ways:
            commands.append(whole_run_command(kit, case, "batch", "cuda", schedule))
        for command in commands:
            finished = kit.run(deadline, [sanitizer, *options, *command])
            verdicts.append(under(schedule, judge_sanitizer(finished)))
    return worst(verdicts)
