"""The ratios of peers.py, and its tables in Markdown."""

import statistics
from dataclasses import dataclass

from measuring import markdown_table
from peer_rows import BEST, EVOC, Row
from peer_timing import Figures

UNITS = {"rates": "generations/s", "starts": "s", "peaks": "MB"}
METHOD = """\
Medians and ranges of {repeats} turns, in f32 on two cores. Every side makes runs of the same
length from a fresh start, and the peers are warmed up first. A peer's first generation and peak
memory come from its one process. evoc's are those of `evoc run --no-cache`, so both include a
compiler. PyTorch's cache is empty at first, and shared by the rows of speed. The rows of start
and memory take a new process and an empty cache for each turn, and the memory there is that of
`evo-run`."""


@dataclass(frozen=True)
class Ratio:
    """How many times better evoc is than a peer."""

    peer: str
    is_best: bool
    # That of the medians, and the least and the most of any turn.
    value: float
    low: float
    high: float
    target: float | None


def number(value: float) -> str:
    if value >= 1e6:
        return f"{value / 1e6:.3g} million"
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def with_range(values: list[float]) -> str:
    if len(values) < 2:
        return "".join(map(number, values))
    return f"{number(statistics.median(values))} ({number(min(values))} to {number(max(values))})"


def ratios(row: Row, figures: dict[str, Figures]) -> list[Ratio]:
    """To the best peer, and to the better form of each library that a target names."""
    merits = {
        name: [value if row.measure == "rates" else 1 / value for value in getattr(f, row.measure)]
        for name, f in figures.items()
        if not f.failure
    }
    ours = merits.pop(EVOC, None)
    if not ours or not merits:
        return []
    ranked = sorted(merits, key=lambda name: -statistics.median(merits[name]))
    libraries = {peer.name: peer.library for peer in row.peers}
    targets: dict[str, float | None] = {ranked[0]: None}
    for wanted, target in row.targets.items():
        if names := [name for name in ranked if wanted in (BEST, libraries[name])]:
            targets[names[0]] = target

    def ratio(name: str) -> Ratio:
        turns = [a / b for a, b in zip(ours, merits[name], strict=False)]
        value = statistics.median(ours) / statistics.median(merits[name])
        return Ratio(name, name == ranked[0], value, min(turns), max(turns), targets[name])

    return list(map(ratio, targets))


def reached_cell(row: Row, figures: Figures) -> str:
    if figures.generation == row.generations:
        return f"{figures.reached:.4g}"
    return f"{figures.reached:.4g} after {figures.generation} (evoc: {figures.evoc_reached:.4g})"


def row_section(row: Row, figures: dict[str, Figures]) -> str:
    def speed_cells(f: Figures) -> list[str]:
        candidates = number(statistics.median(f.rates) * row.defines["N"])
        rate, start, peak = map(with_range, (f.rates, f.starts, f.peaks))
        return [rate, candidates, start, peak, reached_cell(row, f)]

    heading = ["Code", UNITS[row.measure]]
    if row.measure == "rates":
        heading = ["Code", "Generations/s", "Candidates/s", "First generation, s", "Peak, MB"]
        heading.append(f"`{row.track}` after {row.generations}")
    table = []
    for name, f in figures.items():
        if f.failure:
            cells = ["failed"] + [""] * (len(heading) - 2)
        else:
            cells = (
                speed_cells(f) if row.measure == "rates" else [with_range(getattr(f, row.measure))]
            )
        table.append([name, *cells])

    notes = {p.library: p.notes[row.algorithm] for p in row.peers if p.name in figures}
    remarks = [
        f"- {' and '.join(library for library in notes if notes[library] == note)}: {note}"
        for note in dict.fromkeys(filter(None, notes.values()))
    ]
    remarks += [f"- {name}, {f.variant}." for name, f in figures.items() if f.variant]
    remarks += [f"- **{name} failed:** {f.failure}" for name, f in figures.items() if f.failure]
    parts = [f"### {row.title}", markdown_table(heading, table), "\n".join(remarks)]
    return "\n\n".join(filter(None, parts))


def summary(results: list[tuple[Row, dict[str, Figures]]]) -> str:
    table = []
    for row, figures in results:
        failed = ", ".join(name for name, f in figures.items() if f.failure)
        title = f"{row.title}, {UNITS[row.measure]}" + (f" (failed: {failed})" if failed else "")
        first = [title, with_range(getattr(figures[EVOC], row.measure))]
        found = ratios(row, figures)
        if not found:
            table.append(first + [""] * 4)
        for ratio in found:
            peer = ratio.peer + (", the best" if ratio.is_best else "")
            theirs = with_range(getattr(figures[ratio.peer], row.measure))
            times = f"{number(ratio.value)} ({number(ratio.low)} to {number(ratio.high)})"
            verdict = ""
            if ratio.target:
                verdict = f"{ratio.target:g}, {'met' if ratio.value >= ratio.target else 'missed'}"
            table.append([*first, peer, theirs, times, verdict])
            first = ["", ""]
    heading = ["Work", "evoc", "Peer", "Its figure", "Times better", "Target"]
    return f"### Summary\n\n{markdown_table(heading, table)}"
