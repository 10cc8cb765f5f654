"""The sweep for cliffs: what it flags in made-up timings, and that its programs run."""

import subprocess
import sys
from collections import Counter
from dataclasses import replace

import cliffs
import numpy as np
import pytest
from cliff_finding import Point, find_cliffs, grouped
from cliff_shapes import SHAPES
from evoc_timing import Timed
from support import BUILD, ROOT, final_values

SIZES = [8, 16, 17, 32, 64]


def points(*forms):
    return [Point(form, size, work=size * size) for form in forms for size in SIZES]


def flagged(grid, measure):
    found = find_cliffs(grid, measure, threshold=1.5, timings=3)[1]
    return [(c.slow.form, c.slow.size, c.fast.form, c.fast.size, c.factor) for c in found]


def test_time_in_proportion_to_work_is_timed_once_and_not_flagged():
    timed = Counter()

    def measure(point):
        timed[point] += 1
        return point.work * (1.4 if point.form == "b" else 1)

    assert flagged(points("a", "b"), measure) == []
    assert timed == Counter(points("a", "b"))


def test_an_overhead_that_fades_is_no_cliff():
    assert flagged(points("a"), lambda p: 1000 + p.work) == []
    same_work = [Point("a", size, work=4096, rows=4096 // size) for size in (2, 8, 64)]
    assert flagged(same_work, lambda p: 100 * p.rows + p.work) == []


def test_a_step_up_is_flagged_where_it_happens():
    found = flagged(points("a"), lambda p: p.work * (11 if p.size >= 32 else 1))
    assert found == [("a", 32, "a", 17, 11)]


def test_a_small_size_that_takes_longer_than_a_large_one_is_flagged():
    found = flagged(points("a"), lambda p: p.work * (12 if p.size == 8 else 1))
    assert found == [("a", 8, "a", 16, 3)]


def test_a_slow_form_is_held_to_the_fastest_and_the_worst_comes_first():
    factors = {"a": lambda size: 1.2, "b": lambda size: 1, "c": lambda size: 2 + size / 64}
    found = flagged(points("a", "b", "c"), lambda p: p.work * factors[p.form](p.size))
    assert found == [("c", size, "b", size, 2 + size / 64) for size in reversed(SIZES)]


@pytest.mark.parametrize(("bad_timings", "count"), [(1, 0), (2, 0), (3, 2)])
def test_a_jump_must_outlast_the_timings(bad_timings, count):
    timed = Counter()

    def measure(point):
        timed[point.size] += 1
        return point.work * (10 if point.size == 17 and timed[17] <= bad_timings else 1)

    assert len(flagged(points("a"), measure)) == count
    assert timed[8] == timed[64] == 1
    assert timed[17] == min(bad_timings + 1, 3)


def test_a_jump_that_appears_in_a_later_timing_is_timed_again_too():
    timed = Counter()

    def measure(point):
        timed[point.size] += 1
        return point.work * (2 if point.size >= 17 and timed[point.size] == 1 else 1)

    assert flagged(points("a"), measure) == []
    assert timed[64] == 2


def test_jumps_between_sizes_and_between_forms_are_grouped_apart():
    def measure(point):
        return point.work * (3 if point.form == "b" and point.size >= 32 else 1)

    found = find_cliffs(points("a", "b"), measure, 1.5, 3)[1]
    groups = [[(c.slow.size, c.fast.form) for c in group] for group in grouped(found)]
    assert sorted(groups) == [[(32, "a"), (64, "a")], [(32, "b")]]


@pytest.mark.parametrize("name", SHAPES)
def test_each_form_runs_and_gives_ordinary_numbers(tmp_path, name):
    """NaN or denormals would time something else."""
    shape = SHAPES[name]
    for point in shape.points():
        if point.size == shape.sizes[2]:
            values = final_values(tmp_path, shape.source(point), "-g", 1, "--target", "cpu")
            result = np.abs(values["Y" if "Y" in values else "F"])
            assert np.isfinite(result).all()
            assert result[result > 0].min() > 1e-20


def sweep(*arguments):
    script = ROOT / "tools" / "bench" / "speed" / "cliffs.py"
    command = [sys.executable, "-B", script, "--bin", BUILD / "bin", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_sweep_prints_and_writes_what_it_flags(tmp_path, monkeypatch, capsys):
    shape = replace(SHAPES["topk-by-length"], sizes=[16, 32, 64])
    monkeypatch.setitem(SHAPES, "few", shape)
    times = iter([1e-3, 1e-3, 4e-3])
    real = Timed.generation_seconds
    monkeypatch.setattr(Timed, "generation_seconds", lambda *a: real(*a) and next(times))
    brief = ["--seconds=0.001", "--timings=1", "--precision=f32", f"--bin={BUILD / 'bin'}"]
    monkeypatch.setattr(sys, "argv", ["cliffs.py", "few", *brief, f"--out={tmp_path / 'out'}"])
    monkeypatch.setenv("EVOC_CACHE_DIR", str(tmp_path))
    assert cliffs.main() == 1
    row = "| 1 | 4.0 | few, f32 | `map(fn(a) = topk(a, 5), A)` at n = 64 | n = 32 |"
    assert row in capsys.readouterr().out
    for end, length in (("slow", 64), ("fast", 32)):
        source = (tmp_path / "out" / f"1-few-{end}.evo").read_text()
        assert final_values(tmp_path, source, "-g", 1, "--target", "cpu")["A"].shape[1] == length


@pytest.mark.parametrize(
    ("argument", "complaint"),
    [
        ("summ", "there is no shape summ: choose from"),
        ("--threshold=1", "--threshold must be above 1"),
        ("--bin=nowhere", "there is no evoc in nowhere"),
    ],
)
def test_bad_usage(argument, complaint):
    done = sweep(argument)
    assert done.returncode == 2
    assert complaint in done.stderr
