"""`pareto_rank` against brute force, on sets full of duplicates and ties."""

import numpy as np
import pytest
from support import TARGETS, evoc_json, final_values

SIZES = [(1, 1), (1, 5), (17, 1), (60, 2), (257, 2), (70, 3), (300, 3), (16, 4), (290, 4), (90, 9)]


def peeled(points, violation, enough):
    """Takes off one front after another."""
    level = np.where(np.isnan(points).any(axis=1), np.nan, np.maximum(violation, 0))
    a, b = points[:, None], points[None]
    better = (a <= b).all(axis=2) & (a < b).any(axis=2) & (level[:, None] == 0) & (level == 0)
    dominates = better | (level[:, None] < level) | (~np.isnan(level[:, None]) & np.isnan(level))
    ranks, left = np.zeros(len(points), int), np.ones(len(points), bool)
    while np.sum(~left) < enough:
        left &= dominates[left].any(axis=0)
        ranks += left
    return ranks


def sets_of(n, m):
    """Each case is the source of two states, and `enough`."""
    points = f"floor(2 * normal([{n}, {m}]))"
    special = f"[nan, inf, -inf, -0.0][randint([{n}, {m}], 4)]"
    awkward = f"where(bernoulli([{n}, {m}], 0.03), {special}, {points})"
    violation = f"where(bernoulli([{n}], 0.05), nan, floor(2 * normal([{n}])))"
    yield f"normal([{n}, {m}])", None, n
    yield awkward, None, (n + 2) // 3
    yield awkward, violation, (4 * n + 4) // 5


def check(folder, cases, *options, wrap="{}"):
    source = ""
    for i, (points, violation, enough) in enumerate(cases):
        source += f"state F{i} = {points}\nstate v{i} = {violation or 0}\n"
        call = f"pareto_rank(F{i}, {f'v{i}' if violation else 'none'}, {enough})"
        source += f"state r{i} = {wrap.format(call)}\n"
    found = final_values(folder, source, "-g", 0, *options)
    for i, (_, _, enough) in enumerate(cases):
        expected = peeled(found[f"F{i}"].astype(float), found[f"v{i}"], enough)
        assert found[f"r{i}"].tolist() == expected.tolist(), cases[i]


@pytest.mark.parametrize("target", [each for each in TARGETS if each.id != "avx512"])
def test_ranks_equal_brute_force(tmp_path, target):
    check(tmp_path, [case for size in SIZES for case in sets_of(*size)], *target)


@pytest.mark.cuda
@pytest.mark.parametrize("schedule", ["launches=block", "launches=apart"])
def test_in_one_block_and_in_launches(tmp_path, schedule):
    cases = [case for size in [(1, 1), (33, 2), (300, 3), (90, 9)] for case in sets_of(*size)]
    check(tmp_path, cases, "--target", "cuda", "--cuda-schedule", schedule)


@pytest.mark.cuda
@pytest.mark.parametrize("size", [(2100, 1), (3100, 2), (3100, 3), (2049, 5)])
def test_several_tiles_of_points(tmp_path, size):
    check(tmp_path, list(sets_of(*size))[:2], "--target", "cuda")


def test_a_tree_of_several_levels(tmp_path):
    check(tmp_path, list(sets_of(4200, 5))[:2], "--target", "cpu")


def test_staircases_of_many_runs(tmp_path):
    """Most points lie on a curve, and so on one staircase. The others cut long parts from it."""
    curve = "map(fn(t) = [uniform([]), t, -t], floor(uniform([2500], 0, 1500)))"
    cuts = "where(bernoulli([2500, 1], 0.004), [0, 1, 1] * uniform([2500, 1], 0, 400), 0)"
    check(tmp_path, [(f"{curve} - {cuts}", None, 2500), (curve, None, 2000)], "--target", "cpu")


def test_wide_and_integer_objectives(tmp_path):
    close = "1 + f64(randint([50, 3], 5)) / 2 ** 20 / 2 ** 20"
    extreme = "[2147483647, 0, -2147483647][randint([50, 2], 3)]"
    cases = [
        (close, None, 50),
        (extreme, "randint([50], 2) * (16777216 + randint([50], 2))", 50),
        ("bf16(normal([50, 4]))", None, 9),
    ]
    check(tmp_path, cases, "--target", "cpu")


def test_inside_a_map(tmp_path):
    check(tmp_path, list(sets_of(40, 3)), "--target", "cpu", wrap="map(fn(i) = {}, arange(2))[1]")


def test_duplicates_share_a_front(tmp_path):
    points = "[[1,1,1,1,1], [1,1,1,1,1], [2,2,2,2,2], [2,2,2,2,2], [0,3,3,3,3]]"
    assert final_values(tmp_path, f"state r = pareto_rank({points})")["r"].tolist() == [
        0,
        0,
        1,
        1,
        0,
    ]


@pytest.mark.parametrize("objectives", [2, 3, 4])
def test_a_long_chain_takes_little_memory(tmp_path, objectives):
    source = f"state r = pareto_rank(arange(50000)[:, none] * ones([{objectives}]))"
    assert np.array_equal(final_values(tmp_path, source, "--target", "cpu")["r"], np.arange(50000))
    report = evoc_json("inspect", tmp_path / "program.evo", "--target", "cpu")
    assert report["arena_bytes"] < 8 << 20
