"""Shows how examples/ga.evo grows: with its sizes, with its generations, and beside other runs."""

import argparse
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import (
    BIN,
    ON_THE_CPU,
    ROOT,
    define_options,
    keep_to_cores,
    markdown_table,
    run_json,
    run_with_peak,
    spread,
)

SIZES = [(10**power, 128) for power in range(3, 7)] + [(1000, 10**power) for power in range(1, 6)]
# These touch each page for the first time, so their time is taken off.
COLD_GENERATIONS = 2
LEAST_GENERATIONS = 10
LEAK_SIZE, LEAK_GENERATIONS = (64, 16), (10**4, 10**6)
# The smaller one is mostly waiting for the other thread, which is what a crowd makes slow.
CROWD_SIZES = [(4096, 128), (256, 32)]
CROWD, CROWD_REPEATS, CROWD_TARGET = 4, 3, 1.3


class Bundle:
    def __init__(self, binaries: Path, folder: Path, size: tuple[int, int]) -> None:
        n, d = size
        self.binaries, self.genes, self.cells = binaries, n * d, [f"{n:,}", f"{d:,}"]
        self.program = [str(ROOT / "examples" / "ga.evo"), *define_options({"N": n, "D": d})]
        self.path = folder / f"{n}x{d}.evob"
        command = [str(binaries / "evoc"), "compile", *self.program, "-o", str(self.path)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    def command(self, generations: int) -> list[str]:
        return [str(self.binaries / "evo-run"), str(self.path), *ON_THE_CPU, "-g", str(generations)]

    def generations_for(self, genes: float) -> int:
        return max(LEAST_GENERATIONS, round(genes / self.genes))

    def least_seconds_and_peak(self, generations: int) -> tuple[float, float]:
        """Of two runs, since memory that the system has not used lately is slow to come by."""
        runs = [run_with_peak(self.command(generations)) for _ in range(2)]
        return min((result["run_seconds"], peak) for result, peak in runs)

    def arena_megabytes(self) -> float:
        command = [str(self.binaries / "evoc"), "inspect", *self.program, "--target", "cpu"]
        return float(run_json([*command, "--json"])["arena_bytes"] / 1e6)


def size_cells(bundle: Bundle, genes: float) -> list[str]:
    generations = bundle.generations_for(genes)
    cold, _ = bundle.least_seconds_and_peak(COLD_GENERATIONS)
    whole, peak = bundle.least_seconds_and_peak(COLD_GENERATIONS + generations)
    nanoseconds = 1e9 * (whole - cold) / (generations * bundle.genes)
    arena = bundle.arena_megabytes()
    memory = [f"{megabytes:,.1f}" for megabytes in (arena, peak, peak - arena)]
    return [*bundle.cells, f"{nanoseconds:.2f}", *memory]


def leak_cells(bundle: Bundle, generations: int) -> list[str]:
    return [
        *bundle.cells,
        f"{generations:,}",
        f"{run_with_peak(bundle.command(generations))[1]:.2f}",
    ]


def crowd_cells(bundle: Bundle, genes: float) -> list[str]:
    commands = [bundle.command(bundle.generations_for(genes))] * CROWD

    def seconds(at_once: int) -> float:
        start = time.perf_counter()
        with ThreadPoolExecutor(at_once) as pool:
            list(pool.map(run_json, commands))
        return time.perf_counter() - start

    turns = [(seconds(1), seconds(CROWD)) for _ in range(CROWD_REPEATS)]
    in_turn, at_once = map(list, zip(*turns, strict=True))
    ratios = [together / apart for apart, together in turns]
    return [*bundle.cells, *(spread(v, 2) for v in (in_turn, at_once, ratios)), f"{CROWD_TARGET}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=BIN, help="the folder with evoc and evo-run")
    parser.add_argument("--genes", type=float, default=2e9, help="how many to breed at each size")
    options = parser.parse_args()
    keep_to_cores()
    with tempfile.TemporaryDirectory() as folder:

        def bundle(size: tuple[int, int]) -> Bundle:
            return Bundle(options.bin, Path(folder), size)

        heading = [
            "N",
            "D",
            "ns a gene",
            "Arena, MB",
            "Peak of evo-run, MB",
            "Beyond the arena, MB",
        ]
        rows = [size_cells(bundle(size), options.genes) for size in SIZES]
        print(markdown_table(heading, rows), end="\n\n", flush=True)

        rows = [leak_cells(bundle(LEAK_SIZE), generations) for generations in LEAK_GENERATIONS]
        heading = ["N", "D", "Generations", "Peak of evo-run, MB"]
        print(markdown_table(heading, rows), end="\n\n", flush=True)

        heading = ["N", "D", f"{CROWD} runs in turn, s", "At once, s", "Ratio", "Target, at most"]
        rows = [crowd_cells(bundle(size), options.genes / CROWD) for size in CROWD_SIZES]
        print(markdown_table(heading, rows))


if __name__ == "__main__":
    main()
