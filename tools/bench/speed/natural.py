"""Times plainly written programs in turns with their peers, and prints the ratios as Markdown."""

import argparse
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from cliff_finding import Point, Seconds
from evoc_timing import EvocError, Timed, missing_tool
from measuring import BIN
from natural_report import cells, rows_section, widths_section
from natural_rows import FLAT_MLP, ROWS, WIDTHS, flat_mlp_flops, natural
from natural_timing import measure, on_cores
from peer_timing import Settings

NAMES = [*ROWS, FLAT_MLP]
# Each width gets this share of a turn.
WIDTH_SHARE = 0.2


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    rows_help = f"of {', '.join(NAMES)}; default: all"
    parser.add_argument("rows", nargs="*", metavar="ROW", help=rows_help)
    parser.add_argument("--repeats", type=int, default=3, help="the turns of each side")
    parser.add_argument("--seconds", type=float, default=0.5, help="the length of a turn")
    parser.add_argument("--limit", type=float, default=120, help="a peer's seconds for any step")
    parser.add_argument("--bin", type=Path, default=BIN, help="the folder with evoc and evo-run")
    parser.add_argument("--only-evoc", action="store_true")
    parser.add_argument(
        "--processor-time",
        action="store_true",
        help="for a busy machine: in place of the wall clock, in the rows of one thread",
    )
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in NAMES]:
        parser.error(f"there is no row {unknown[0]}: choose from {', '.join(NAMES)}")
    if not all(0 < value < 1e6 for value in (options.repeats, options.seconds, options.limit)):
        parser.error("--repeats, --seconds and --limit must be positive, and below a million")
    if missing := missing_tool(options.bin):
        parser.error(f"there is no {missing} in {options.bin}")
    return options


def measure_widths(settings: Settings, processor_time: bool) -> Seconds:
    """The best time of a generation of flat_mlp.evo at each width, from a pass for each turn."""
    programs = {}
    for width in WIDTHS:
        program = replace(natural(FLAT_MLP, 1), defines={"H": width})
        timed = Timed(program, settings.binaries, settings.scratch, processor_time)
        programs[Point("", width, flat_mlp_flops(width))] = timed
    stretch = WIDTH_SHARE * settings.stretch_seconds
    with on_cores(1):
        passes = [
            {point: timed.generation_seconds(stretch) for point, timed in programs.items()}
            for _ in range(settings.repeats)
        ]
    return {point: min(seconds[point] for seconds in passes) for point in programs}


def report(names: list[str], settings: Settings, processor_time: bool) -> int:
    results = []
    for row in (ROWS[name] for name in names if name in ROWS):
        results.append((row, measure(row, settings, processor_time)))
        print(" | ".join(cells(*results[-1])), file=sys.stderr)
    if results:
        print(f"\n{rows_section(results)}", flush=True)
    if FLAT_MLP in names:
        try:
            print(f"\n{widths_section(measure_widths(settings, processor_time))}")
        except EvocError as error:
            print(f"\n**`{FLAT_MLP}.evo` failed:** {error}")
            return 1
    return int(any(outcome.failure for _, outcome in results))


def main() -> int:
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["EVOC_CACHE_DIR"] = f"{scratch}/evoc"
        times = options.repeats, options.seconds, options.limit
        settings = Settings(options.bin, *times, options.only_evoc, Path(scratch))
        return report(options.rows or NAMES, settings, options.processor_time)


if __name__ == "__main__":
    sys.exit(main())
