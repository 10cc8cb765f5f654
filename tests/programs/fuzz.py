"""Checks random programs on every target, and prints each failure, reduced.

python tests/programs/fuzz.py FIRST_SEED COUNT
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import generator
import rollouts
from support import evoc

BAD_INPUT = 2
HUNG = 124


def find_fault(source, *options, seconds=300):
    """What went wrong, as the exit status and the output; or None."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "random.evo"
        path.write_text(source)
        try:
            checked = ("check", path, "-g", 2, "--cuda-schedule", "all", *options)
            done = evoc(*checked, status=None, emulator=True, timeout=seconds)
        except subprocess.TimeoutExpired:
            return HUNG, "it did not end"
    # A fault of the program's own, on which every target agrees, is no fault of the compiler's.
    agreed = done.returncode == 3 and "same" in done.stdout
    return None if done.returncode == 0 or agreed else (done.returncode, done.stdout + done.stderr)


def simpler_forms(lines, index):
    yield lines[:index] + lines[index + 1 :]
    if lines[index].endswith("{"):
        depth, end = 1, index
        while depth:
            end += 1
            depth += lines[end].endswith("{") - lines[end].startswith("}")
        yield lines[:index] + lines[end + 1 :]
    if declared := re.fullmatch(r"(\w+ \w+) = .*  # (\w+)(\[.*\])", lines[index]):
        start, type, shape = declared.groups()
        yield [*lines[:index], f"{start} = {type}(floor(3 * normal({shape})))", *lines[index + 1 :]]


def reduce(source, status, *options):
    lines = source.splitlines()
    for index in reversed(range(len(lines))):
        for candidate in simpler_forms(lines, index) if index < len(lines) else ():
            fault = find_fault("\n".join(candidate), *options)
            if fault and fault[0] == status:
                lines = candidate
                break
    return "\n".join(lines) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--rollouts", action="store_true", help="take the programs of rollouts.py")
    arguments, options = parser.parse_known_args()
    failures = 0
    for seed in range(arguments.first, arguments.first + arguments.count):
        source = (rollouts if arguments.rollouts else generator).generate(seed)
        if fault := find_fault(source, *options):
            failures += 1
            if fault[0] not in (BAD_INPUT, HUNG):
                source = reduce(source, fault[0], *options)
                fault = find_fault(source, *options) or fault
            shown = "" if fault[0] == BAD_INPUT else source
            print(f"=== seed {seed}, exit status {fault[0]}\n{shown}{fault[1]}", flush=True)
    print(f"{arguments.count} programs, {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
