"""evoc compare: its budgets, its statistics against SciPy's, and its verdicts."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support import ROOT, TARGETS, defines, evoc, evoc_json

pytestmark = pytest.mark.usefixtures("in_tmp_path")

DE = ROOT / "examples" / "de.evo"
SMALL = defines(N=8, D=3)

# One draw for each seed, from a distribution that the params shape.
SAMPLE = """\
param shift = 0.0
param grid = 0.0
param failures = 0.0
param stream: int = 0
let draw = normal([2])[stream] + shift
state x = where(uniform([2])[stream] < failures, nan, where(grid > 0, round(draw / grid), draw))
track value = x
"""
MASKED = """\
const N = 8
param share = 0.5
objective sphere(x: [d]) = sum(x * x)
state X = normal([N, 2])
state F = sphere(X)
generation {
  let trials = X + 0.3 * normal([N, 2])
  let scores = sphere(trials, active = uniform([N]) < share)
  X = where(beats(scores, F)[:, none], trials, X)
  F = where(beats(scores, F), scores, F)
}
track spread = std(X)
track best = min(F)
track spent = evaluations
"""


@pytest.fixture(autouse=True)
def programs(in_tmp_path):
    Path("sample.evo").write_text(SAMPLE)
    Path("masked.evo").write_text(MASKED)


def samples(*options, runs=31):
    """Two independent samples."""
    return ("compare", "sample.evo", "-g", 0, "--runs", runs, "--set-b", "stream=1", *options)


def costs_of(report, side):
    """Smaller is better, and NaN is worst."""
    values = np.array(report[side]["values"], float) * (-1 if report["larger_is_better"] else 1)
    return np.where(np.isnan(values), np.inf, values)


@pytest.mark.parametrize("direction", [[], ["--larger-is-better"]], ids=["smaller", "larger"])
@pytest.mark.parametrize(
    ("runs", "settings"),
    [
        *[(runs, ["--set-b", "shift=0.8"]) for runs in (2, 3, 5, 8, 9, 31)],
        (8, ["--set-b", "shift=50"]),
        (400, ["--set-b", "shift=2"]),
        (6, ["--set", "grid=2"]),
        (40, ["--set", "grid=1", "--set-a", "shift=0.5"]),
        (7, ["--set", "failures=0.4"]),
        (25, ["--set-a", "failures=0.7"]),
    ],
    ids=str,
)
def test_the_rank_test_is_scipys(runs, settings, direction):
    report = evoc_json(*samples(*settings, *direction, runs=runs))
    a, b = costs_of(report, "a"), costs_of(report, "b")
    assert len(a) == len(b) == report["runs"] == runs
    expected = stats.mannwhitneyu(b, a)
    assert report["u"] == expected.statistic
    assert report["p_value"] == pytest.approx(expected.pvalue, rel=1e-9, abs=0)
    assert report["a12"] == pytest.approx(np.mean((a[:, None] < b) + (a[:, None] == b) / 2))
    better = "a_is_better" if report["a12"] > 0.5 else "b_is_better"
    assert report["verdict"] == (better if expected.pvalue < 0.05 else "no_evidence")


@pytest.mark.parametrize("direction", [[], ["--larger-is-better"]], ids=["smaller", "larger"])
@pytest.mark.parametrize("runs", [2, 5, 6, 9, 10, 31, 100, 1501])
def test_the_interval_is_the_narrowest_that_holds_the_median(runs, direction):
    report = evoc_json(*samples(*direction, runs=runs))
    coverage = 1 - 2 * stats.binom.cdf(np.arange(runs // 2), runs, 0.5)
    outside = max(np.count_nonzero(coverage >= 0.95) - 1, 0)
    assert report["confidence"] == pytest.approx(coverage[outside])
    for side in "ab":
        values = sorted(report[side]["values"])
        assert report[side]["median"] == pytest.approx(np.median(values))
        assert report[side]["interval"] == [values[outside], values[-1 - outside]]


def test_runs_that_end_in_nan_rank_last():
    options = samples("--set-a", "failures=0.8")
    report = evoc_json(*options)
    assert (report["verdict"], report["a"]["median"]) == ("b_is_better", "nan")
    failed = report["a"]["values"].count("nan")
    assert f"A ended in NaN in {failed} runs" in evoc(*options).stdout


@pytest.mark.parametrize(
    ("options", "verdict", "words"),
    [
        (samples("--set-b", "stream=0"), "identical", "Identical: "),
        (samples(), "no_evidence", "No evidence of a difference: other random numbers"),
        (
            samples("--set-b", "shift=9", runs=3),
            "no_evidence",
            "No evidence of a difference: 3 runs",
        ),
        (samples("--set-b", "shift=9", runs=4), "a_is_better", "A (sample.evo) is better."),
        (
            samples("--set-b", "shift=-9"),
            "b_is_better",
            "B (sample.evo stream=1 shift=-9) is better",
        ),
        (samples("--set-b", "shift=-9", "--larger-is-better"), "a_is_better", "A (sample.evo) is"),
    ],
)
def test_verdicts(options, verdict, words):
    assert evoc_json(*options)["verdict"] == verdict
    assert evoc(*options).stdout.splitlines()[-1].startswith(words)


def test_another_random_stream_is_seldom_called_better():
    reports = [evoc_json(*samples("--seed", 1000 * trial, runs=20)) for trial in range(20)]
    assert sum(report["verdict"] != "no_evidence" for report in reports) <= 3


def test_each_value_is_that_of_a_single_run():
    own = {"a": ["--set", "weight=0.7"], "b": ["--set", "weight=0.3", "-DN=20"]}
    sides = ("--set", "weight=0.7", "--set-b", "weight=0.3", "--define-b", "N=20")
    report = evoc_json("compare", DE, *SMALL, *sides, "--seed", 11, "--runs", 3, "-g", 30)
    assert (report["seed"], report["evaluations"]) == (11, 8 * 31)
    assert (report["a"]["generations"], report["b"]["generations"]) == ([30] * 3, [11] * 3)
    for side in "ab":
        for run in range(3):
            options = (*own[side], "--seed", 11 + run, "--evaluations", 8 * 31)
            single = evoc_json("run", DE, *SMALL, *options)
            assert report[side]["values"][run] == np.float32(single["tracks"]["best"])
            assert report[side]["evaluations"][run] == single["evaluations"]


@pytest.mark.parametrize("target", TARGETS)
def test_masked_evaluations_never_pass_the_budget(target):
    options = ("--set-b", "share=0.9", "--evaluations", 50, "--runs", 3)
    report = evoc_json("compare", "masked.evo", *options, *target)
    assert report["a"]["track"] == "best"
    for side, share in [("a", 0.5), ("b", 0.9)]:
        for seed in range(3):
            options = ("--set", f"share={share}", "--seed", seed, "--evaluations", 50)
            text = evoc("run", "masked.evo", *options, "--trace", "/dev/stdout").stdout
            *_, last = (row for row in csv.DictReader(text.splitlines()) if int(row["spent"]) <= 50)
            assert report[side]["values"][seed] == np.float32(last["best"])
            assert report[side]["evaluations"][seed] == int(last["spent"])
            assert report[side]["generations"][seed] == int(last["generation"])


def test_generations_stand_for_what_the_thriftier_spends():
    report = evoc_json("compare", "masked.evo", "--set-a", "share=1", "-g", 10, "--runs", 2)
    assert report["evaluations"] == evoc_json("run", "masked.evo", "-g", 10)["evaluations"] < 88


def test_a_program_that_stops_evaluating_ends():
    options = ("--set-b", "share=0", "--evaluations", 50, "--runs", 2)
    assert evoc_json("compare", "masked.evo", *options)["b"]["evaluations"] == [8, 8]


def test_stop_when_ends_a_run_early():
    Path("stops.evo").write_text(MASKED + "stop when gen == 2\n")
    report = evoc_json("compare", "masked.evo", "stops.evo", "--evaluations", 200, "--runs", 2)
    assert report["b"]["generations"] == [2, 2]
    assert min(report["a"]["evaluations"]) > 192


def test_tracks_can_be_chosen():
    options = ("compare", "masked.evo", DE, "--define-b", "N=8", "--define-b", "D=3", "--runs", 2)
    report = evoc_json(*options, "--track", "spread,best")
    assert (report["a"]["track"], report["b"]["track"]) == ("spread", "best")


def test_inputs_can_differ():
    Path("a.evo").write_text("input w: real[n]\nstate x = sum(w)\ntrack y = x\n")
    np.savez("w.npz", a=[1.0, 2.0], b=[4.0])
    report = evoc_json("compare", "a.evo", "--input", "w=w.npz:a", "--input-b", "w=w.npz:b")
    assert (report["a"]["median"], report["b"]["median"], report["evaluations"]) == (3, 4, None)


def test_a_fault_names_its_seed():
    Path("a.evo").write_text(SAMPLE + "track n = int(x)\n")
    values = evoc_json(*samples("--set-a", "failures=0.2"))["a"]["values"]
    done = evoc("compare", "a.evo", "--set-b", "failures=0.2", status=3)
    assert done.stdout == ""
    assert done.stderr.rstrip().endswith(f"--seed {values.index('nan')}")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "FILE is required"),
        (["masked.evo"], "give a second program"),
        (["masked.evo", "missing.evo"], "cannot read 'missing.evo'"),
        (["masked.evo", "--set-b", "tau=1"], "no param 'tau'"),
        (["masked.evo", "sample.evo", "--set", "share=1"], "sample.evo"),
        (["masked.evo", "sample.evo", "-DN=4"], "sample.evo"),
        (["masked.evo", "sample.evo"], "--track best,value"),
        (["masked.evo", "sample.evo", "--track", "best,value"], "evaluate no objective"),
        (["masked.evo", "untracked.evo"], "untracked.evo tracks no single number"),
        (["masked.evo", "masked.evo", "--track", "worst"], "it has best, spread, spent"),
        (["masked.evo", "masked.evo", "--runs", 1], "from 2"),
        (
            ["masked.evo", "masked.evo", "--evaluations", 7],
            "0 alone takes 8\nnote: that was for masked.evo",
        ),
        (["masked.evo", "masked.evo", "--evaluations", 70, "-g", 7], "excludes"),
        (["masked.evo", "masked.evo", "--seconds", 1], "--seconds"),
    ],
)
def test_bad_usage(arguments, cause):
    Path("untracked.evo").write_text("state x = zeros([2])\ntrack y = x\n")
    done = evoc("compare", *arguments, status=2)
    assert cause in done.stderr
    assert done.stdout == ""
