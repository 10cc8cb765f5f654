"""LM-MA-ES and CR-FM-NES: their updates against dense algebra, and what only those can solve."""

from pathlib import Path

import numpy as np
import pytest
from algorithms import INTERPRETED, program
from scipy.optimize import brentq
from support import final_values

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SLOPE = "x @ linspace(-1, 2, d) + 0.1 * sum(x * x)"
# Along the diagonal.
VALLEY = "mean({0}) ** 2 * d + {1} * sum(({0} - mean({0})) ** 2)"


def two_states(name, start, generation):
    source = program(name, SLOPE, start)
    for count in (generation, generation + 1):
        final = final_values(Path(), source, "-g", count, "--precision", "f64", *INTERPRETED)
        yield {field.removeprefix("s."): value for field, value in final.items()}


def test_lm_ma_es_follows_the_papers_update():
    d, size, memory = 40, 8, 5
    old, new = two_states("lm_ma_es", f"size = 8, mean = zeros([{d}]), memory = {memory}", 3)
    weights = np.log(4.5) - np.log(np.arange(1, 5))
    weights /= weights.sum()
    best = np.argsort(old["fitness"])[:4]
    pull = weights @ old["noise"][best] / np.linalg.norm(weights)

    def cumulated(path, rate):
        return (1 - rate) * path + np.sqrt(rate * (2 - rate)) * pull

    paths = cumulated(old["paths"], size / d / 4.0 ** np.arange(memory)[:, None])
    sigma_path = cumulated(old["sigma_path"], 2 * size / d)
    sigma = old["sigma"] * np.exp(size / d * (sigma_path @ sigma_path / d - 1))
    matrix = np.eye(d)
    for j, path in enumerate(paths[:4]):
        rate = 1 / (1.5**j * d)
        matrix = ((1 - rate) * np.eye(d) + rate * np.outer(path, path)) @ matrix
    assert new["paths"] == pytest.approx(paths)
    assert new["x"] == pytest.approx(weights @ old["x"][best] + sigma * (new["noise"] @ matrix.T))


def test_cr_fm_nes_takes_the_natural_gradient_with_weights_for_distance():
    d, size = 8, 12
    old, new = two_states("cr_fm_nes", f"size = {size}, mean = fill([{d}], 300)", 4)
    assert np.array_equal(old["noise"][:6], -old["noise"][6:])
    assert np.linalg.norm(new["sigma_path"]) > np.sqrt(d)
    order = np.argsort(old["fitness"])
    z, y, v = old["noise"][order], (old["x"][order] - old["mean"]) / old["sigma"], old["valley"]
    ranked = np.maximum(np.log(size / 2 + 1) - np.log(np.arange(1, size + 1)), 0)
    mu_eff = ranked.sum() ** 2 / (ranked @ ranked)
    reach = brentq(lambda a: (1 + a * a) * np.exp(a * a / 2) / 0.24 - 10 - d, 0, 9)
    favoured = ranked * np.exp(reach * np.linalg.norm(z, axis=1))
    weights = favoured / favoured.sum() - 1 / size
    assert new["mean"] == pytest.approx(old["mean"] + old["sigma"] * (weights @ y))

    # The Fisher matrix of (v, log D), whose mixed blocks Akimoto et al. shrink by alpha.
    covariance = np.eye(d) + np.outer(v, v)
    inverse, axes = np.linalg.inv(covariance), np.eye(d)
    slopes = [np.outer(e, v) for e in axes] + [np.diag(e) @ covariance for e in axes]
    slopes = np.array([inverse @ (slope + slope.T) for slope in slopes])
    fisher = np.einsum("aij,bji->ab", slopes, slopes) / 2
    gamma = 1 + v @ v
    alpha = np.sqrt((v @ v) ** 2 + (2 * gamma - np.sqrt(gamma)) * (v @ v) / max(v * v)) / (
        1 + gamma
    )
    fisher[:d, d:] *= min(alpha, 1)
    fisher[d:, :d] *= min(alpha, 1)
    c_c = (4 + mu_eff / d) / (d + 4 + 2 * mu_eff / d)
    path = (1 - c_c) * old["covariance_path"] + np.sqrt(c_c * (2 - c_c) * mu_eff) * (weights @ y)
    shares = np.append(
        np.tanh((0.02 * size + 5) / (0.23 * d + 25)) * weights,
        (d - 5) / 3 / ((d + 1.3) ** 2 + mu_eff),
    )
    rows = np.vstack([y, path])
    moments = inverse @ (shares * rows.T) @ rows - shares.sum() * axes
    natural = np.linalg.solve(fisher, np.einsum("aij,ji->a", slopes, moments) / 2)
    scale = 1 + natural[d:]
    valley = v + natural[:d] / scale
    scale /= (scale.prod() * np.sqrt((1 + valley @ valley) / gamma)) ** (1 / d)
    growth = np.exp(weights @ (z * z - 1).mean(axis=1) / 2)
    assert new["valley"] == pytest.approx(valley)
    assert new["sigma"] == pytest.approx(old["sigma"] * scale * growth)


@pytest.mark.parametrize(
    ("name", "point", "condition"),
    [("lm_ma_es", "x", 1e4), ("cr_fm_nes", "x * 10 ** linspace(0, 2, d)", 1e7)],
)
def test_it_learns_a_valley_that_no_axis_follows(name, point, condition):
    source = program(
        name, VALLEY.format(point, condition), "fill([200], -5), 5, mean = fill([200], 3)"
    )
    source += "stop when s.best_fitness < 1e-6"
    options = ("--evaluations", 200_000, "--target", "cpu", "--threads", 1, "--precision", "f64")
    assert final_values(Path(), source, *options)["s.best_fitness"] < 1e-6
