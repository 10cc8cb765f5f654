#!/usr/bin/env python3
"""Checks evoc's CUDA target against the CPU's bits, sanitizes it, and times it beside its peers.

Exit status: 0 if all bits agree and nothing failed, 1 on a mismatch, a sanitizer's finding or a
crash, and 2 if the bits could not all be checked. If OUT names a folder, results.json goes there.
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

RESULTS_VERSION = 1
# Leaves a margin under 8 minutes.
DEFAULT_SECONDS = 450
# The most that each takes of the time then left. Timing has the rest.
BITS_SHARE, SANITIZER_SHARE = 0.4, 0.3
# Most of a check goes in starting the driver, which processes can do side by side.
CORES = len(os.sched_getaffinity(0))
WORKERS = min(4, CORES)
# Most of a peer's time goes in compiling, on one core. Each holds GPU memory until it is timed.
CASES_AT_ONCE = min(8, max(1, CORES // len(PEERS)))

# Which cases each takes. The first times nothing.
PARTS: dict[str, Callable[[Case], bool]] = {
    "checks": lambda _: True,
    "peers": lambda case: bool(case.timing and case.timing.has_peers),
    "alone": lambda case: bool(case.timing and not case.timing.has_peers),
    "all": lambda _: True,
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
    jobs = [(case, row, tool) for tool in SANITIZER_TOOLS for case, row in rows if case.small]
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


def run_kit(kit: Kit, cases: list[Case], device: str, deadline: float, part: str) -> list[Row]:
    on_emulator = device == EMULATOR
    rows = [(case, Row(case.name)) for case in cases if case.small or not on_emulator]
    if on_emulator:
        check_all_bits(kit, rows, deadline)
        for _, row in rows:
            row.sanitizer = dict.fromkeys(SANITIZER_TOOLS, Verdict(NOT_RUN, "it needs a GPU"))
    elif part == "checks":
        check_all_bits(
            kit, rows, share_of_time(deadline, BITS_SHARE / (BITS_SHARE + SANITIZER_SHARE))
        )
        sanitize_all(kit, rows, deadline)
    else:
        check_all_bits(kit, rows, share_of_time(deadline, BITS_SHARE))
        sanitize_all(kit, rows, share_of_time(deadline, SANITIZER_SHARE))
        time_all(kit, rows, deadline)
    return [row for _, row in rows]


def write_results(folder: Path, device: str, rows: list[Row]) -> None:
    cases = [dataclasses.asdict(row) for row in rows]
    results = {"version": RESULTS_VERSION, "device": device, "cases": cases}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps(results, indent=1) + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=DEFAULT_SECONDS, help="the time budget")
    parser.add_argument(
        "--part", choices=PARTS, default="all", help="a part has the whole budget to itself"
    )
    parser.add_argument("prefixes", nargs="*", help="only the cases whose names start so")
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds
    kit = Kit(Path(__file__).resolve().parent)
    if not (kit.folder / MANIFEST).exists() or not kit.cases():
        print("error: this is not a finished kit: make one with tools/dev gpu-kit", file=sys.stderr)
        return 2
    cases = [case for case in kit.cases() if case.name.startswith(tuple(options.prefixes) or "")]
    cases = list(filter(PARTS[options.part], cases))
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

    rows = run_kit(kit, cases, device, deadline, options.part)
    print(render(device, rows))
    if out := os.environ.get("OUT"):
        write_results(Path(out), device, rows)
    if any(row.failed for row in rows):
        return 1
    return 2 if any(row.bits_unchecked for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
