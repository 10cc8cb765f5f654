"""Who survives in SMS-EMOA and SPEA2, and the contributions to the hypervolume."""

from pathlib import Path

import moocore
import numpy as np
import pytest
from algorithms import INTERPRETED
from scipy.spatial.distance import cdist
from support import final_values

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def run(source, scores):
    np.save("F.npy", scores)
    options = ("--input", "F=F.npy", "--precision", "f64", "-g", 0, *INTERPRETED)
    return final_values(Path(), f"input F: real[n, m]\n{source}", *options)


def on_a_sphere(count, objectives):
    points = np.abs(np.random.default_rng(objectives).normal(size=(count, objectives)))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def losses(scores, reference):
    whole = moocore.hypervolume(scores, ref=reference)
    rests = (np.delete(scores, row, axis=0) for row in range(len(scores)))
    return np.array([whole - moocore.hypervolume(rest, ref=reference) for rest in rests])


@pytest.mark.parametrize(("objectives", "count"), [(1, 5), (2, 70), (3, 62), (3, 20), (5, 12)])
def test_a_contribution_is_what_the_hypervolume_loses(objectives, count):
    """The rounding makes ties and equals. Some rows are dominated, beyond the reference or NaN."""
    scores = on_a_sphere(count, objectives) + np.arange(count)[:, None] % 4 / 20 - 2
    scores = scores.round(1 if count == 20 else 3)
    scores[0, 0], scores[1, -1], scores[4, 0] = np.nan, 5, -1.9
    source = (
        "import metrics\nstate own = metrics.hypervolume_contributions(F, -0.7, arange(n) != 2)"
    )
    own = run(source, scores)["own"]
    expected = losses(scores[3:], np.full(objectives, -0.7))
    assert own == pytest.approx([0, 0, 0, *expected], abs=1e-12)
    assert np.array_equal(own[3:] == 0, expected < 1e-12)


def test_a_small_contribution_keeps_its_digits_and_an_infinite_volume_has_none():
    source = """import metrics
state own = metrics.hypervolume_contributions(F, 1e9)
state endless = metrics.hypervolume_contributions(F, inf)"""
    values = run(source, np.array([[0, 2e-9], [1e-9, 1e-9], [2e-9, 0]]) * 1e3)
    assert values["own"][1] == pytest.approx(1e-12, rel=0.3, abs=0)
    assert np.isnan(values["endless"]).all()


def survivors(name, scores, size, start=""):
    """The state after the first rows of the scores have met the others as their children."""
    source = f"""import {name}
let rows = real(arange(n))[:, none]
let first = {name}.start(fn(x) = F[int(x[0])], [0], n, {size}, rows[-{size}:]{start})
state s = {name}.tell(first, {{..{name}.ask(first), x: rows[:-{size}]}}, first.f)"""
    s = run(source, scores)
    return s["s.x"][:, 0].astype(int), s


@pytest.mark.parametrize(("objectives", "offspring"), [(2, 12), (3, 12), (3, 1), (4, 8)])
def test_sms_emoa_drops_the_least_contribution_one_at_a_time(objectives, offspring):
    scores = on_a_sphere(12 + offspring, objectives) * 10.0 ** np.arange(objectives)
    reference = scores.max(axis=0) + np.ptp(scores, axis=0) * (100 if objectives == 2 else 1)
    left = np.arange(len(scores))
    at_once = np.argsort(losses(scores, reference))[offspring:]
    while len(left) > 12:
        left = np.delete(left, losses(scores[left], reference).argmin())
    kept, _ = survivors("sms_emoa", scores, 12, f", offspring = {offspring}")
    assert set(kept) == set(left)
    assert objectives > 2 or set(kept) != set(at_once)


def test_spea2_fills_its_archive_by_strength_and_then_by_spacing():
    scores = np.random.default_rng(1).uniform(size=(30, 2)) * [1, 100]
    dominates = np.all(scores[:, None] < scores, axis=2)
    raw = dominates.sum(axis=1) @ dominates
    places = scores / np.ptp(scores[raw == 0], axis=0)
    spacing = np.sort(cdist(places, places))[:, 5]
    kept, s = survivors("spea2", scores, 15)
    assert np.array_equal(s["s.raw"], raw[kept])
    assert s["s.spacing"] == pytest.approx(spacing[kept])
    assert set(kept) == set(np.argsort(raw + 1 / (spacing + 2))[:15])


@pytest.mark.parametrize("case", ["sphere", "grid"])
def test_spea2_truncates_by_all_distances_in_order(case):
    scores = on_a_sphere(24, 3)
    if case == "grid":
        along = np.array([0, 32, *np.random.default_rng(0).integers(0, 33, 22)], float)
        scores = np.stack([along, 32 - along], axis=1)
    places = scores / np.ptp(scores, axis=0)
    left = list(range(24))
    while len(left) > 12:
        rows = np.sort(cdist(places[left], places[left])).tolist()
        del left[rows.index(min(rows))]
    assert set(survivors("spea2", scores, 12)[0]) == set(left)
