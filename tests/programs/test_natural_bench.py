"""The benchmark of plain programs, with those peers that need only NumPy and a C compiler."""

import subprocess
import sys
from dataclasses import replace

import pytest
from cliff_finding import Point
from evoc_timing import EvocError, Program, Timed, edited
from natural_report import cells, widths_section
from natural_rows import ROWS, Peer, Side, evoc
from natural_timing import Outcome, Turns, measure
from peer_timing import Settings
from support import BUILD, ROOT

SCRIPT = ROOT / "tools" / "bench" / "speed" / "natural.py"


@pytest.fixture
def settings(tmp_path):
    return Settings(BUILD / "bin", 1, 0.01, 600, False, tmp_path)


def bench(*arguments):
    command = [sys.executable, "-B", SCRIPT, "--bin", BUILD / "bin", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_peers_give_the_values_of_the_programs():
    done = bench("row_sort", "knn", "two_opt", "--repeats=1", "--seconds=0.01")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("its values differ from evoc's by 0.") == 3
    for peer in ("`np.sort`", "`np.partition`", "C"):
        assert f" | {peer} | " in done.stdout


def test_a_peer_that_does_other_work_gets_no_ratio(settings):
    row = ROWS["knn"]
    other = replace(row.ours.programs[0], generations=1)
    other = replace(other, source=settings.scratch / "knn.evo")
    other.source.write_text(edited(row.ours.programs[0].source.read_text(), {"15": "14"}))
    outcome = measure(replace(row, ours=evoc(other)), settings, processor_time=False)
    assert "its values differ from evoc's by" in outcome.failure
    assert cells(row, outcome)[2:] == ["failed", "", "", "", "1"]


def test_sides_that_should_share_their_bits_are_held_to_it(settings):
    row = ROWS["scatter"]
    small = replace(row.ours.programs[0], generations=1, defines={"N": 64, "CELLS": 8})

    def beside(program):
        return measure(replace(row, ours=evoc(small), beside=Side("", [program])), settings, False)

    assert beside(replace(small, threads=1)).remarks == ["both end in the same state"]
    assert beside(replace(small, generations=2)).failure == "the two end in different states"


# The data of CEC 2022 come with minionpy, which the tests do not install.
@pytest.mark.parametrize("name", [name for name in ROWS if name != "lshade"])
def test_each_program_compiles_with_its_edits(settings, name):
    row = ROWS[name]
    if isinstance(row.beside, Peer) and row.beside.shown:
        (saved,) = Turns(row, settings, False).save(row.beside)
        assert b"seen_" in saved.read_bytes()
        return
    for program in row.ours.programs + getattr(row.beside, "programs", []):
        timed = Timed(program, settings.binaries, settings.scratch, processor_time=False)
        assert timed.run("-g", "0")["generations"] == 0


def test_an_edit_must_match_once_and_a_refusal_keeps_its_reason(settings):
    for text in ("x @ W", "W @ x + W @ x"):
        with pytest.raises(EvocError, match="must match once"):
            edited(text, {"W @ x": "x @ W"})
    source = settings.scratch / "bad.evo"
    source.write_text("state x = nothing\n")
    with pytest.raises(EvocError, match=r"bad\.evo:1:11: error"):
        Timed(Program(source, 1), settings.binaries, settings.scratch, processor_time=False)


@pytest.mark.parametrize(
    ("name", "theirs", "ratio", "goal"),
    [
        ("conv_es", [10, 10, 10], "3.00 (2.00 to 5.00)", "3, met"),
        ("conv_es", [10, 12, 12], "2.50 (2.00 to 4.17)", "3, missed"),
        ("two_opt", [35, 35, 35], "0.857 (0.571 to 1.43)", "0.83, met"),
        ("cholesky", [20, 20, 20], "1.50 (1.00 to 2.50)", "Near 2"),
    ],
)
def test_the_ratio_is_of_medians_and_stands_beside_its_goal(name, theirs, ratio, goal):
    assert cells(ROWS[name], Outcome([20, 30, 50], theirs))[-2:] == [ratio, goal]


def test_the_largest_steps_between_widths():
    costs = {4: 80, 8: 20, 28: 10, 32: 110, 64: 100}
    text = widths_section({Point("", w, work=w * w): c * w * w * 1e-12 for w, c in costs.items()})
    assert "| ps a flop | 80.0 | 20.0 | 10.0 | 110 | 100 |" in text
    assert "11.0 times, from width 28 to 32 (goal: 1.5, missed)" in text
    assert "down is 4.00 times, from width 4 to 8" in text


@pytest.mark.parametrize(
    ("argument", "complaint"),
    [
        ("mlp", "there is no row mlp: choose from mlp_pendulum"),
        ("--seconds=nan", "must be positive"),
        ("--bin=nowhere", "there is no evoc in nowhere"),
    ],
)
def test_bad_usage(argument, complaint):
    done = bench(argument)
    assert done.returncode == 2
    assert complaint in done.stderr
