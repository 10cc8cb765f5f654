"""Counts the SASS instructions that the benchmark's main kernels spend on a gene. It needs no GPU.

A kernel's PTX is assembled for sm_90, and sass_path.py follows one thread through one row. That
count, times the threads of a row, over the row's genes, is the figure for a gene.
"""

import argparse
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from measuring import BIN, ROOT, define_options, markdown_table, run_json
from sass_path import CLASSES, Instruction, class_of, follow, parse_entry, row_loop

# Philox4x32-10 makes four values in ten rounds of two multiplications and two XORs.
PHILOX_PER_VALUE = 10
GENES_PER_ACCESS = 4
# The instructions for a value in the runtime's own formulas, with no checks and no constants.
UNIFORM, NORMAL, COS, COS_OF_TURNS = 3, 17, 15, 10


@dataclass(frozen=True)
class Floor:
    """What a gene needs in any case. What a row needs once is left out."""

    random_values: int
    arithmetic: int
    loads_and_stores: int

    @property
    def instructions(self) -> float:
        memory = self.loads_and_stores / GENES_PER_ACCESS
        return PHILOX_PER_VALUE * self.random_values + self.arithmetic + memory


ACKLEY = COS_OF_TURNS + 3
FLOORS = {
    # To mutate, choose a parent, clamp, and add a term of Rastrigin's function.
    "ga": Floor(2, NORMAL + 2 + 1 + 2 + COS + 4, 3),
    # To mutate, choose a parent, clamp, evaluate and replace.
    "de": Floor(1, 3 + 3 + 2 + ACKLEY + 1, 5),
    # The pull, the velocity, the step and its clamp; to evaluate and replace.
    "pso": Floor(2, 2 * UNIFORM + 5 + 3 + 3 + ACKLEY + 1, 7),
    # A gene of the noise serves two candidates.
    "openes": Floor(1, NORMAL + 7, 2),
}


@dataclass(frozen=True)
class Subject:
    algorithm: str
    size: int
    genes: int
    in_one_block: bool = False

    @property
    def name(self) -> str:
        return f"{self.algorithm}-{self.size}x{self.genes}" + "-block" * self.in_one_block


SUBJECTS = [
    *(Subject(algorithm, 4096, 128) for algorithm in FLOORS),
    *(Subject(algorithm, 100, 30, in_one_block=True) for algorithm in ("ga", "de")),
]


def find_tool(name: str) -> str:
    folders = [*Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin"), "/usr/local/cuda/bin"]
    for path in (None, *map(str, folders)):
        if tool := shutil.which(name, path=path):
            return tool
    sys.exit(f"error: {name}, of the CUDA toolkit, is not on the PATH")


def output_of(command: list[str]) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def disassemble(ptx: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder) / "kernels.ptx", Path(folder) / "kernels.cubin"
        source.write_text(ptx)
        output_of([find_tool("ptxas"), "-arch=sm_90", str(source), "-o", str(cubin)])
        return output_of([find_tool("nvdisasm"), "--print-code", str(cubin)])


def threads_per_row(schedule: str) -> int:
    match = re.match(r"(a|\d+) (thread|warp)s? per row", schedule)
    if not match:
        sys.exit(f"error: the schedule '{schedule}' does not give the threads of a row")
    return (1 if match[1] == "a" else int(match[1])) * (32 if match[2] == "warp" else 1)


def count(evoc: Path, subject: Subject) -> tuple[list[str], list[Instruction]]:
    """The subject's row of the table, and the instructions that it counts."""
    source = ROOT / "examples" / f"{subject.algorithm}.evo"
    schedule = ["--cuda-schedule", "launches=block"] * subject.in_one_block
    defines = define_options({"N": subject.size, "D": subject.genes})
    inspect = [str(evoc), "inspect", str(source), *defines, *schedule]
    report = run_json([*inspect, "--target", "cuda", "--json"])
    kernel = report["kernels"][0]
    listing = disassemble(output_of([*inspect, "--emit", "ptx"]))
    if subject.in_one_block:
        code = parse_entry(listing, "whole_run")
        path = follow(code, *row_loop(code))
        threads = threads_per_row(kernel["cuda_block_schedule"])
    else:
        code = parse_entry(listing, kernel["name"])
        path = follow(code, 0, len(code))
        threads = threads_per_row(kernel["cuda_schedule"])

    classes = Counter(map(class_of, path))
    share, floor = threads / subject.genes, FLOORS[subject.algorithm].instructions
    per_gene = [*(classes[name] * share for name in CLASSES), len(path) * share, floor]
    cells = [subject.name, str(threads), str(len(path)), *(f"{each:.1f}" for each in per_gene)]
    moved = report["bytes_read"] + report["bytes_written"]
    return [*cells, f"{len(path) * share / floor:.2f}", f"{moved:,}"], path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evoc", type=Path, default=BIN / "evoc")
    parser.add_argument("--list", action="store_true", help="also print what is counted")
    parser.add_argument("prefixes", nargs="*", help="only the kernels whose names start so")
    options = parser.parse_args()
    subjects = [each for each in SUBJECTS if each.name.startswith(tuple(options.prefixes) or "")]
    if not subjects:
        parser.error(f"choose from {', '.join(each.name for each in SUBJECTS)}")
    rows = []
    for subject in subjects:
        try:
            row, path = count(options.evoc, subject)
        except ValueError as error:
            sys.exit(f"error: {subject.name}: {error}")
        rows.append(row)
        if options.list:
            print(f"{subject.name}:", *(f"  {each.text}" for each in path), "", sep="\n")
    heading = ["Kernel", "Threads a row", "A thread", *CLASSES, "A gene", "Floor", "Ratio"]
    print("Instructions on the usual path, for sm_90. The classes are for a gene.\n")
    print(markdown_table([*heading, "Bytes a generation"], rows))


if __name__ == "__main__":
    main()
