"""Finds the jumps in a grid of timings. It runs nothing itself, so any timings will do."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Point:
    # One way of writing the work, such as a transposition.
    form: str
    size: int
    # Flops or elements, in a generation.
    work: float
    # The individuals among which that work is divided.
    rows: int = 1


@dataclass(frozen=True)
class Cliff:
    slow: Point
    fast: Point
    # How many times longer `slow` takes than `fast` gives reason to expect.
    factor: float


Seconds = dict[Point, float]


def jumps(seconds: Seconds) -> Iterator[Cliff]:
    """Every comparison, however small its factor.

    Overheads fade as sizes grow, so time per flop may fall. But it should not rise, and the time
    of a row should not fall. Each form is also held to the fastest at its size.
    """
    cost = {point: time / point.work for point, time in seconds.items()}
    row_seconds = {point: time / point.rows for point, time in seconds.items()}
    for form in dict.fromkeys(point.form for point in seconds):
        series = sorted((p for p in seconds if p.form == form), key=lambda p: p.size)
        for smaller, larger in pairwise(series):
            yield Cliff(larger, smaller, cost[larger] / cost[smaller])
            yield Cliff(smaller, larger, row_seconds[smaller] / row_seconds[larger])
    for point in seconds:
        best = min((p for p in seconds if p.size == point.size), key=cost.__getitem__)
        if best != point:
            yield Cliff(point, best, cost[point] / cost[best])


def suspects(seconds: Seconds, threshold: float) -> list[Cliff]:
    return sorted((c for c in jumps(seconds) if c.factor > threshold), key=lambda c: -c.factor)


def find_cliffs(
    points: list[Point], measure: Callable[[Point], float], threshold: float, timings: int
) -> tuple[Seconds, list[Cliff]]:
    """Gives each point's best time, and the cliffs, worst first.

    Noise seldom takes time away, so the best time counts. A jump is a cliff only if it is still
    there once both of its ends have been timed `timings` times.
    """
    seconds = dict.fromkeys(points, math.inf)
    counts = dict.fromkeys(points, 0)
    due = points
    while due:
        for point in due:
            seconds[point] = min(seconds[point], measure(point))
            counts[point] += 1
        ends = (end for cliff in suspects(seconds, threshold) for end in (cliff.slow, cliff.fast))
        due = [point for point in dict.fromkeys(ends) if counts[point] < timings]
    return seconds, suspects(seconds, threshold)


def grouped(cliffs: list[Cliff]) -> list[list[Cliff]]:
    """For each slow form, its jumps between sizes and, apart, those from other forms."""
    groups: dict[tuple[str, bool], list[Cliff]] = {}
    for cliff in cliffs:
        groups.setdefault((cliff.slow.form, cliff.slow.form == cliff.fast.form), []).append(cliff)
    return list(groups.values())
