"""The tables of natural.py, in Markdown."""

import statistics
from itertools import pairwise

from cliff_finding import Seconds
from measuring import markdown_table
from natural_rows import LARGEST_STEP, Row
from natural_timing import Outcome
from peer_report import number, with_range


def goal_cell(row: Row, ratio: float | None) -> str:
    if row.goal is None:
        return f"Near {row.ideal:g}" if row.ideal else ""
    verdict = "" if ratio is None else ", met" if ratio >= row.goal else ", missed"
    return f"{round(row.goal, 2):g}{verdict}"


def cells(row: Row, outcome: Outcome) -> list[str]:
    title = row.title + ("" if row.unit == "generations" else f", {row.unit}/s")
    first = [title, str(row.threads), "failed" if outcome.failure else with_range(outcome.ours)]
    if not row.beside or not outcome.theirs:
        return [*first, "", "", "", goal_cell(row, None)]
    ratio = statistics.median(outcome.ours) / statistics.median(outcome.theirs)
    turns = [a / b for a, b in zip(outcome.ours, outcome.theirs, strict=True)]
    times = f"{number(ratio)} ({number(min(turns))} to {number(max(turns))})"
    return [*first, row.beside.name, with_range(outcome.theirs), times, goal_cell(row, ratio)]


def rows_section(results: list[tuple[Row, Outcome]]) -> str:
    heading = ["Work", "Threads", "evoc, generations/s", "Beside", "Its speed", "Ratio", "Goal"]
    remarks = []
    for row, outcome in results:
        if outcome.failure:
            remarks.append(f"- **{row.title} failed:** {outcome.failure}")
        elif outcome.remarks:
            remarks.append(f"- {row.title}: {'; '.join(outcome.remarks)}.")
    table = markdown_table(heading, [cells(*result) for result in results])
    return "\n\n".join(filter(None, [table, "\n".join(remarks)]))


def widths_section(seconds: Seconds, columns: int = 12) -> str:
    cost = {point.size: 1e12 * time / point.work for point, time in seconds.items()}
    widths = sorted(cost)
    tables = [
        markdown_table(
            ["Width", *map(str, part)], [["ps a flop", *(number(cost[width]) for width in part)]]
        )
        for part in (widths[at : at + columns] for at in range(0, len(widths), columns))
    ]
    steps = [(cost[b] / cost[a], f"from width {a} to {b}") for a, b in pairwise(widths)]
    (rise, rise_at), (fall, fall_at) = max(steps), min(steps)
    verdict = "met" if rise <= LARGEST_STEP else "missed"
    summary = (
        f"The largest step up in time per flop is {number(rise)} times, {rise_at} (goal: "
        f"{LARGEST_STEP:g}, {verdict}). The largest step down is {number(1 / fall)} times, "
        f"{fall_at}."
    )
    return "\n\n".join([*tables, summary])
