#!/usr/bin/env python3
"""Checks evoc's CUDA target against the CPU's bits, sanitizes it, and times it beside its peers.

Exit status: 0 if all bits agree and nothing failed, 1 on a mismatch, a sanitizer's finding or a
crash, and 2 if the bits could not all be checked. If OUT names a folder, results.json goes there.
With only --part sanitizer, the status is 2 unless all of that ran.
"""

import argparse
import dataclasses
import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cases import Case
from checks import NOT_RUN, SANITIZER_TOOLS, Verdict, check_bits, sanitize
from kit import MANIFEST, Kit, share_of_time
from report import EMULATOR, Row, render
from timing import PEERS, time_cases

RESULTS_VERSION = 2
# The most that each takes of the time then left, if timing is to follow.
BITS_SHARE, SANITIZER_SHARE = 0.4, 0.3
# Most of a check goes in starting the driver, which processes can do side by side.
CORES = len(os.sched_getaffinity(0))
WORKERS = min(8, CORES)
# Most of a peer's time goes in compiling, on one core. Each holds GPU memory until it is timed.
CASES_AT_ONCE = min(8, max(1, CORES // len(PEERS)))

# From this size on, a timed case is one of those that fill the GPU.
LARGE_POPULATION = 8192


@dataclasses.dataclass(frozen=True)
class Part:
    seconds: float
    takes: Callable[[Case], bool]
    checks_bits: bool = True
    sanitizes: bool = False
    times: bool = True


def is_sanitized(case: Case) -> bool:
    return case.small or case.medium


def has_peers(case: Case, large: bool) -> bool:
    if not case.timing or not case.timing.has_peers:
        return False
    return (case.defines["N"] >= LARGE_POPULATION) == large


# The most valuable first. Each is under 8 minutes, and the first five come to 25.
PARTS = {
    "bits": Part(240, lambda _: True, times=False),
    "peers": Part(420, lambda case: has_peers(case, large=False)),
    "sanitizer": Part(300, is_sanitized, checks_bits=False, sanitizes=True, times=False),
    "large": Part(300, lambda case: has_peers(case, large=True)),
    "alone": Part(240, lambda case: bool(case.timing and not case.timing.has_peers)),
    "all": Part(450, lambda _: True, sanitizes=True),
}

Rows = list[tuple[Case, Row]]


def check_all_bits(kit: Kit, rows: Rows, deadline: float) -> None:
    print("Checking the bits...", file=sys.stderr)
    jobs = [(case, row, seed) for case, row in rows for seed in case.seeds]
    with ThreadPoolExecutor(WORKERS) as pool:
        verdicts = pool.map(lambda job: check_bits(kit, job[0], job[2], deadline), jobs)
        for (_, row, seed), verdict in zip(jobs, verdicts, strict=True):
            row.bits[seed] = verdict


def sanitize_all(kit: Kit, rows: Rows, deadline: float) -> None:
    print("Running compute-sanitizer...", file=sys.stderr)
    jobs = [
        (case, row, tool) for tool in SANITIZER_TOOLS for case, row in rows if is_sanitized(case)
    ]
    with ThreadPoolExecutor(WORKERS) as pool:
        verdicts = pool.map(lambda job: sanitize(kit, job[0], job[2], deadline), jobs)
        for (_, row, tool), verdict in zip(jobs, verdicts, strict=True):
            row.sanitizer[tool] = verdict


def time_all(kit: Kit, rows: Rows, deadline: float) -> None:
    timed = [(case, row) for case, row in rows if case.timing]
    for first in range(0, len(timed), CASES_AT_ONCE):
        batch = timed[first : first + CASES_AT_ONCE]
        print(f"Timing {', '.join(case.name for case, _ in batch)}...", file=sys.stderr)
        limit = share_of_time(deadline, len(batch) / (len(timed) - first))
        speeds = time_cases(kit, [case for case, _ in batch], limit)
        for case, row in batch:
            row.speeds = speeds[case.name]


def run_kit(kit: Kit, cases: list[Case], device: str, deadline: float, part: Part) -> list[Row]:
    on_emulator = device == EMULATOR
    rows = [(case, Row(case.name)) for case in cases if case.small or not on_emulator]
    if on_emulator:
        check_all_bits(kit, rows, deadline)
        for _, row in rows:
            row.sanitizer = dict.fromkeys(SANITIZER_TOOLS, Verdict(NOT_RUN, "it needs a GPU"))
    else:
        if part.checks_bits:
            check_all_bits(kit, rows, share_of_time(deadline, BITS_SHARE if part.times else 1))
        if part.sanitizes:
            sanitize_all(kit, rows, share_of_time(deadline, SANITIZER_SHARE if part.times else 1))
        if part.times:
            time_all(kit, rows, deadline)
    return [row for _, row in rows]


def write_results(folder: Path, device: str, rows: list[Row]) -> None:
    cases = [dataclasses.asdict(row) for row in rows]
    results = {"version": RESULTS_VERSION, "device": device, "cases": cases}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps(results, indent=1) + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, help="the time budget, in place of the part's own")
    parser.add_argument(
        "--part", choices=PARTS, default="all", help="run them in this order; all is a short trial"
    )
    parser.add_argument("prefixes", nargs="*", help="only the cases whose names start so")
    options = parser.parse_args()
    part = PARTS[options.part]
    deadline = time.monotonic() + (part.seconds if options.seconds is None else options.seconds)
    kit = Kit(Path(__file__).resolve().parent)
    if not (kit.folder / MANIFEST).exists() or not kit.cases():
        print("error: this is not a finished kit: make one with tools/dev gpu-kit", file=sys.stderr)
        return 2
    cases = [case for case in kit.cases() if case.name.startswith(tuple(options.prefixes) or "")]
    cases = list(filter(part.takes, cases))
    if not cases:
        parser.error(f"no case is named so: choose from {', '.join(c.name for c in kit.cases())}")
    # Some ways of copying a folder lose the mode.
    if not os.access(kit.evo_run, os.X_OK):
        kit.evo_run.chmod(0o755)

    first = min(kit.cases(), key=lambda case: not case.small)
    probe = kit.run(deadline, kit.command(first, "cuda", 0, 0))
    if probe.status != 0:
        print(probe.stderr.strip() or probe.complaint, file=sys.stderr)
        print("error: evo-run cannot run on a GPU here, so nothing was checked", file=sys.stderr)
        return 2
    device = json.loads(probe.stdout)["device"]

    rows = run_kit(kit, cases, device, deadline, part)
    print(render(device, rows))
    if out := os.environ.get("OUT"):
        write_results(Path(out), device, rows)
    if any(row.failed for row in rows):
        return 1
    return 2 if any(row.unchecked for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
