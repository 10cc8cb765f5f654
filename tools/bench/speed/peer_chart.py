"""Draws the ratios of peers.py as an SVG: a bar for each, on a logarithmic axis."""

import math
from xml.sax.saxutils import escape

from peer_report import Ratio, number

WIDTH, LEFT, RIGHT, TOP, PITCH, BAR = 800, 350, 735, 72, 30, 16
INK, FAINT, GRID, MET, MISSED, NO_TARGET = (
    "#1f2328",
    "#656d76",
    "#e3e6ea",
    "#2f6fba",
    "#e0913a",
    "#a9b4c0",
)


def text(x: float, y: float, words: str, anchor: str = "start", fill: str = INK) -> str:
    place = f'x="{x:.1f}" y="{y + 4.5:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{fill}">{escape(words)}</text>'


def box(x: float, middle: float, width: float, height: float, fill: str) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{x:.1f}" y="{middle - height / 2:.1f}" {size} fill="{fill}"/>'


def target_mark(x: float, y: float) -> str:
    return box(x - 1.25, y, 2.5, BAR + 8, INK)


def colour(ratio: Ratio) -> str:
    if ratio.target is None:
        return NO_TARGET
    return MET if ratio.value >= ratio.target else MISSED


def ticks_round(values: list[float]) -> list[float]:
    """Of the series 1, 2, 5, 10, from the last at or below the values to the first above them."""
    decades = range(math.floor(math.log10(min(values))), math.floor(math.log10(max(values))) + 2)
    series = [step * 10.0**decade for decade in decades for step in (1, 2, 5)]
    first = max(tick for tick in series if tick <= min(values))
    last = min(tick for tick in series if tick > max(values))
    return [tick for tick in series if first <= tick <= last]


def legend(y: float) -> list[str]:
    parts = [target_mark(LEFT + 80, y), text(LEFT + 88, y, "Target", fill=FAINT)]
    for x, fill, words in (
        (160, MET, "Met"),
        (225, MISSED, "Missed"),
        (310, NO_TARGET, "No target"),
    ):
        parts += [box(LEFT + x, y, 12, 12, fill), text(LEFT + x + 18, y, words, fill=FAINT)]
    return parts


def draw(rows: list[tuple[str, list[Ratio]]]) -> str:
    """`rows` has titles, and at least one ratio among them."""
    bars = [(title * (i == 0), ratio) for title, found in rows for i, ratio in enumerate(found)]
    ticks = ticks_round([1, *(value for _, r in bars for value in (r.value, r.target or 1))])
    bottom = TOP + PITCH * len(bars)
    height = bottom + 40

    def place(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(value / ticks[0]) / math.log(ticks[-1] / ticks[0])

    heading = text(20, 26, "How many times better evoc is than its peers")
    parts = [
        box(0, height / 2, WIDTH, height, "#ffffff"),
        f'<g font-size="16" font-weight="600">{heading}</g>',
        text(20, TOP - 18, "Work, in f32 on two cores", fill=FAINT),
        text(LEFT - 12, TOP - 18, "Peer", "end", FAINT),
        *legend(TOP - 18),
    ]
    for tick in ticks:
        line = box(
            place(tick) - 0.5, (TOP + bottom) / 2, 1, bottom - TOP, FAINT if tick == 1 else GRID
        )
        parts += [
            line,
            text(place(tick), bottom + 14, f"{tick:g}\N{MULTIPLICATION SIGN}", "middle", FAINT),
        ]
    for i, (title, ratio) in enumerate(bars):
        y = TOP + PITCH * (i + 0.5)
        start, end = sorted((place(1), place(ratio.value)))
        parts += [
            text(20, y, title),
            text(LEFT - 12, y, ratio.peer, "end", INK if ratio.is_best else FAINT),
            box(start, y, end - start, BAR, colour(ratio)),
            text(WIDTH - 20, y, number(ratio.value), "end"),
        ]
        if ratio.target:
            parts.append(target_mark(place(ratio.target), y))
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    font = 'font-family="Helvetica, Arial, sans-serif" font-size="13"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', *parts, "</svg>\n"]
    )
