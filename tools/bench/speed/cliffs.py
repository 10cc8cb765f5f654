"""Sweeps shapes of program over sizes and forms, and prints each jump in their time per flop."""

import argparse
import os
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cliff_finding import Cliff, Point, Seconds, find_cliffs, grouped
from cliff_shapes import SHAPES
from evoc_timing import EvocError, Program, Timed, missing_tool
from measuring import BIN, markdown_table

PRECISIONS = ["f32", "f64"]


@dataclass(frozen=True)
class Finding:
    shape: str
    precision: str
    # Of one form, the worst first.
    cliffs: list[Cliff]
    seconds: Seconds

    def cost(self, point: Point) -> str:
        return f"{1e12 * self.seconds[point] / point.work:,.0f}"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    shapes_help = f"of {', '.join(SHAPES)}; default: all"
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=shapes_help)
    parser.add_argument("--precision", choices=PRECISIONS, help="default: both")
    parser.add_argument("--threshold", type=float, default=1.5, help="the least jump to flag")
    parser.add_argument("--timings", type=int, default=3, help="of both ends, before it is flagged")
    parser.add_argument("--seconds", type=float, default=0.03, help="the length of a timing")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="for each cliff's two programs")
    parser.add_argument("--grids", action="store_true", help="print every timing too")
    parser.add_argument("--bin", type=Path, default=BIN, help="the folder with evoc and evo-run")
    parser.add_argument(
        "--processor-time", action="store_true", help="for a busy machine: in place of the wall's"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.shapes if name not in SHAPES]:
        parser.error(f"there is no shape {unknown[0]}: choose from {', '.join(SHAPES)}")
    if not (options.threshold > 1 and options.timings > 0 and options.seconds > 0):
        parser.error("--threshold must be above 1, and --timings and --seconds above 0")
    if missing := missing_tool(options.bin):
        parser.error(f"there is no {missing} in {options.bin}")
    return options


def sweep(
    name: str, precision: str, options: argparse.Namespace, scratch: Path
) -> tuple[Seconds, list[Cliff]]:
    shape = SHAPES[name]

    @cache
    def compiled(point: Point) -> Timed:
        source = scratch / f"{name}.evo"
        source.write_text(shape.source(point))
        program = Program(source, 0, options=("--precision", precision))
        return Timed(program, options.bin, scratch, options.processor_time)

    def measure(point: Point) -> float:
        try:
            return compiled(point).generation_seconds(options.seconds)
        except EvocError as error:
            raise EvocError(f"`{point.form}` at n = {point.size}: {error}") from error

    return find_cliffs(shape.points(), measure, options.threshold, options.timings)


def grid(name: str, seconds: Seconds) -> str:
    shape = SHAPES[name]
    rows = [
        [f"`{form}`", *(f"{1e12 * t / p.work:,.0f}" for p, t in seconds.items() if p.form == form)]
        for form in shape.forms
    ]
    return markdown_table(["ps a flop or element, at n =", *map(str, shape.sizes)], rows)


def table(findings: list[Finding]) -> str:
    rows = []
    for number, finding in enumerate(findings, 1):
        worst, *others = finding.cliffs
        slow, fast = worst.slow, worst.fast
        rows.append(
            [
                str(number),
                f"{worst.factor:.1f}",
                f"{finding.shape}, {finding.precision}",
                f"`{slow.form}` at n = {slow.size}",
                f"n = {fast.size}" if fast.form == slow.form else f"`{fast.form}`",
                f"{finding.cost(slow)} and {finding.cost(fast)}",
                ", ".join(f"{cliff.slow.size} ({cliff.factor:.1f})" for cliff in others),
            ]
        )
    heading = ["Cliff", "Jump", "Shape", "Slow", "Beside", "ps a flop or element", "Also at n ="]
    return markdown_table(heading, rows) if rows else "There are no cliffs."


def write_programs(folder: Path, findings: list[Finding]) -> None:
    for number, finding in enumerate(findings, 1):
        for end in ("slow", "fast"):
            point = getattr(finding.cliffs[0], end)
            heading = f"# Run it with --precision {finding.precision} --threads 1.\n"
            path = folder / f"{number}-{finding.shape}-{end}.evo"
            path.write_text(heading + SHAPES[finding.shape].source(point))


def report(options: argparse.Namespace, scratch: Path) -> int:
    findings, status = [], 0
    for name in options.shapes or SHAPES:
        for precision in [options.precision] if options.precision else PRECISIONS:
            try:
                seconds, cliffs = sweep(name, precision, options, scratch)
            except EvocError as error:
                print(f"error: {name}, {precision}: {error}", file=sys.stderr)
                status = 2
                continue
            print(f"{name}, {precision}: {len(cliffs)} jumps", file=sys.stderr)
            if options.grids:
                print(f"### {name}, {precision}\n\n{grid(name, seconds)}\n", flush=True)
            findings += [Finding(name, precision, group, seconds) for group in grouped(cliffs)]
    findings.sort(key=lambda finding: -finding.cliffs[0].factor)
    if findings or not status:
        print(table(findings))
    if options.out:
        write_programs(options.out, findings)
    return status or int(bool(findings))


def main() -> int:
    options = parse_options()
    try:
        if options.out:
            options.out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["EVOC_CACHE_DIR"] = f"{scratch}/evoc"
            return report(options, Path(scratch))
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
