"""What sets jSO and L-SRTDE apart from L-SHADE, recomputed from saved states."""

from itertools import pairwise

import numpy as np
import pytest
from algorithms import program
from numpy.testing import assert_allclose
from support import evoc
from test_differential import BOX, SPHERE, WELCOMING, lehmer_mean, run


def test_jso_limits_its_settings_by_the_share_of_the_budget(tmp_path):
    start = f"{BOX}, size = 200, final_size = 200, budget = 2100"
    # No trial wins, so the memory stays as it began.
    for old, new in pairwise(run(tmp_path, "jso", "real(gen)", start, generations=8)):
        spent = old.evaluations / 2100
        assert new.weights.max() == (0.7 if spent < 0.6 else 1)
        least = new.crossover_rates.min()
        assert least == 0.7 if spent < 0.25 else least == 0.6 if spent < 0.5 else least < 0.7


@pytest.mark.parametrize(("budget", "pull"), [(100, 0.7), (30, 0.8), (15, 1.2)])
def test_jso_weighs_the_pull_towards_the_best(tmp_path, budget, pull):
    start = f"size = 8, final_size = 8, population = normal([8, 20]), budget = {budget}"
    old, new = run(tmp_path, "jso", WELCOMING, start)
    differences = (old.x[:, None] - old.x).reshape(-1, 1, 20)
    for x, trial, weight in zip(old.x, new.x, new.weights, strict=True):
        mutants = x + weight * (pull * (old.x[:2] - x) + differences)
        assert np.isclose(mutants, trial)[..., trial != x].all(axis=-1).any()


def test_jso_moves_a_slot_halfway_and_never_the_last(tmp_path):
    states = run(tmp_path, "jso", WELCOMING, f"{BOX}, memory_size = 3", generations=4)
    old, new = states[:2]
    assert len(old.x) == round(25 * np.sqrt(6) * np.log(6))
    weight, rate = (lehmer_mean(v, old.fitness + 1) for v in (new.weights, new.crossover_rates))
    assert_allclose(new.weight_memory, [(0.3 + weight) / 2, 0.3, 0.9])
    assert_allclose(new.crossover_rate_memory, [(0.8 + rate) / 2, 0.8, 0.9])
    assert [s.memory_slot for s in states] == [0, 1, 0, 1, 0]


def test_lsrtde_sets_its_weights_by_the_last_rate_of_success(tmp_path):
    objective = "where(uniform([]) < [1, 1, 0.1, 0, 0][gen], -gen, 1)"
    states = run(tmp_path, "lsrtde", objective, f"{BOX}, size = 400", generations=4)
    assert_allclose([s.success_rate for s in states], [0.5, 1, 0.1, 0, 0], atol=0.05)
    for old, new in pairwise(states):
        expected = 0.4 + 0.25 * np.tanh(5 * old.success_rate)
        assert new.weights.mean() == pytest.approx(expected, abs=0.004)
        assert new.weights.std() == pytest.approx(0.02, abs=0.004)


def test_lsrtde_keeps_the_best_and_a_ring_of_the_newest(tmp_path):
    start = f"{BOX}, size = 30, final_size = 30"
    for old, new in pairwise(run(tmp_path, "lsrtde", SPHERE, start, generations=5)):
        before, after = (getattr(s, "newest.fitness") for s in (old, new))
        written = (old.newest_slot + np.arange(round(30 * new.success_rate))) % 30
        assert np.array_equal(np.flatnonzero(before != after), np.sort(written))
        assert np.array_equal(new.fitness, np.sort([*old.fitness, *after[written]])[:30])
    assert set(after) != set(new.fitness)


def test_lsrtde_drops_the_worst_of_both_populations(tmp_path):
    objective = f"{SPHERE} + 1000 * gen"
    states = run(tmp_path, "lsrtde", objective, f"{BOX}, size = 30, budget = 200", generations=16)
    for old, new in pairwise(states):
        assert new.evaluations == old.evaluations + old.size
        assert new.size == int(30 - 26 * min(new.evaluations / 200, 1))
        for scores in (new.fitness, getattr(new, "newest.fitness")):
            assert np.array_equal(scores[: new.size], states[0].fitness[: new.size])
    assert states[-1].size == 4


def test_lsrtde_draws_donors_by_rank_and_remembers_the_genes_that_crossed(tmp_path):
    start = "size = 40, population = normal([40, 12])"
    old, new = run(tmp_path, "lsrtde", WELCOMING, start)
    trials, parents = getattr(new, "newest.x"), old.x[new.parents]
    # With half the trials succeeding, the guides are the best two.
    sums = old.x[:2, None, None] + old.x[:, None] - old.x
    ranks = []
    for x, trial, weight in zip(parents, trials, new.weights, strict=True):
        matches = np.isclose(x + weight * (sums - x), trial)[..., trial != x].all(axis=-1)
        ranks.append(np.nonzero(matches)[1].max())
    assert np.median(ranks) < 14
    assert_allclose(new.crossover_rates, np.mean(trials != parents, axis=1))
    rate = lehmer_mean(new.crossover_rates, old.fitness[new.parents] + 1)
    assert_allclose(new.crossover_rate_memory, [(1 + rate) / 2, 1, 1, 1, 1])


@pytest.mark.parametrize(
    ("name", "start", "step", "cause"),
    [
        ("jso", "memory_size = 1", "", "`memory_size` must be at least 2"),
        ("jso", "", "elite_share = 2", "`elite_share` must be from 0 to 1"),
        ("lsrtde", "final_size = 3", "", "`final_size` must be from 4 to `size`"),
        ("lsrtde", "", "pressure = 0", "`pressure` must be positive"),
    ],
)
def test_bad_settings(tmp_path, name, start, step, cause):
    source = program(name, SPHERE, ", ".join(filter(None, [BOX, start])), step)
    (tmp_path / "a.evo").write_text(source)
    assert cause in evoc("inspect", tmp_path / "a.evo", status=2).stderr
