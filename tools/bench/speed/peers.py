"""Times evoc in turns with every peer that has the algorithm, and prints the ratios as Markdown."""

import argparse
import dataclasses
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import BIN, keep_to_cores
from peer_chart import draw
from peer_report import METHOD, ratios, row_section, summary
from peer_rows import EVOC, ROWS
from peer_timing import Figures, Settings, measure_launch, measure_speed


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; default: all"
    )
    parser.add_argument("--repeats", type=int, default=3, help="the turns of each side")
    parser.add_argument("--seconds", type=float, default=0.75, help="the length of a turn")
    parser.add_argument("--limit", type=float, default=120, help="a peer's seconds for any step")
    parser.add_argument("--json", type=Path, metavar="OUT")
    parser.add_argument("--chart", type=Path, metavar="OUT.svg")
    parser.add_argument("--bin", type=Path, default=BIN, help="the folder with evoc and evo-run")
    parser.add_argument("--only-evoc", action="store_true")
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]}: choose from {', '.join(ROWS)}")
    if min(options.repeats, options.seconds, options.limit) <= 0:
        parser.error("--repeats, --seconds and --limit must be positive")
    if options.chart and options.only_evoc:
        parser.error("--chart needs the peers")
    for path in filter(None, (options.json, options.chart)):
        if not path.parent.is_dir():
            parser.error(f"there is no folder {path.parent}")
    return options


def measure(names: list[str], settings: Settings) -> dict[str, dict[str, Figures]]:
    results = {}
    # The rows of start and memory read the same processes.
    launches: dict[str, Figures] = {}
    for name in names:
        row = ROWS[name]
        if row.measure == "rates":
            results[name] = measure_speed(row, settings)
        else:
            results[name] = launches = launches or measure_launch(row, settings)
        print(f"\n{row_section(row, results[name])}", flush=True)
    return results


def write_json(path: Path, results: dict[str, dict[str, Figures]]) -> None:
    rows = {
        name: {
            "figures": {side: dataclasses.asdict(f) for side, f in figures.items()},
            "ratios": list(map(dataclasses.asdict, ratios(ROWS[name], figures))),
        }
        for name, figures in results.items()
    }
    path.write_text(json.dumps(rows, indent=1) + "\n")


def main() -> int:
    options = parse_options()
    keep_to_cores()
    print(METHOD.format(repeats=options.repeats))
    with tempfile.TemporaryDirectory() as scratch:
        times = options.repeats, options.seconds, options.limit
        settings = Settings(options.bin, *times, options.only_evoc, Path(scratch))
        try:
            results = measure(options.rows or list(ROWS), settings)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"error: {error}", file=sys.stderr)
            return 2
    rows = [(ROWS[name], figures) for name, figures in results.items()]
    print(f"\n{summary(rows)}")
    if options.json:
        write_json(options.json, results)
    if options.chart:
        bars = [(row.title, ratios(row, figures)) for row, figures in rows]
        if not any(found for _, found in bars):
            print("error: no peer ran, so there is nothing to draw", file=sys.stderr)
            return 1
        options.chart.write_text(draw(bars), encoding="utf-8")
    return int(any(figures[EVOC].failure for _, figures in rows))


if __name__ == "__main__":
    sys.exit(main())
