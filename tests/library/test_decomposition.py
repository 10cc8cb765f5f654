"""One step of MOEA/D, RVEA and RVEA*, recomputed from saved states."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from support import evoc, final_values

SCALES = np.array([1.0, 2.0, 3.0])
SCALED = f"x * {SCALES.tolist()}"
CONSTRAINED = f"{{fitness: {SCALED}, constraints: 0.4 - x[0]}}"
SIZE = 21


def one_step(folder, name, objective=SCALED, start="", step="", points="uniform"):
    """The states before and after a step, and that step's children, which are chosen here."""
    source = f"""import {name}
objective f(x: [d]) = {objective}
fn on_sphere(shape) {{
  let points = uniform(shape)
  return points / norm(points, axis = 1, keepdims = true)
}}
state children = {points}([{SIZE}, 3])
state old = {name}.start(f, 0, 1, {SIZE}, {points}([{SIZE}, 3]), {start})
state new = {name}.step(old, mutation = fn(x) = children, {step})
generation {{ }}
""".replace(", )", ")")
    saved = final_values(folder, source, "-g", 0, "--target", "reference", "--precision", "f64")
    old, new = (
        SimpleNamespace(**{key[4:]: saved[key] for key in saved if key.startswith(prefix)})
        for prefix in ("old.", "new.")
    )
    return old, new, np.concatenate([old.x, saved["children"]])


def violations(x, objective):
    return np.maximum(0.4 - x[:, 0], 0) * (objective == CONSTRAINED)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def angles(a, b):
    return np.arccos(np.minimum(unit(a) @ unit(b).T, 1))


def pbi(offset, weights):
    along = offset @ unit(weights)
    return along + 5 * np.linalg.norm(offset - along * unit(weights))


def achievement(offset, weights):
    return np.max(offset / np.maximum(weights, 0.02))


def nondominated(rows):
    return rows[~(rows[:, None] > rows).all(axis=2).any(axis=1)]


def first_scale(population, others, pull):
    """It falls from the range of the `others` towards that of the `population`."""
    start, target = others.max(axis=0) - population.min(axis=0), np.ptp(population, axis=0)
    return np.maximum(target, start * (target / start) ** pull)


def selected(scores, violation, vectors, progress):
    """By place, the row with the least violation and then angle-penalised distance."""
    offsets = scores - scores.min(axis=0)
    spacing = np.sort(angles(vectors, vectors), axis=1)[:, 1]
    between = angles(offsets, vectors)
    place = between.argmin(axis=1)
    penalty = 3 * progress**2 * between.min(axis=1) / spacing[place]
    order = np.lexsort([(1 + penalty) * np.linalg.norm(offsets, axis=1), violation])
    places, first = np.unique(place[order], return_index=True)
    return places, order[first]


@pytest.mark.parametrize("normalise", [True, False], ids=["scaled", "as-published"])
@pytest.mark.parametrize("objective", [SCALED, CONSTRAINED], ids=["free", "constrained"])
def test_moead_takes_the_best_child_that_has_it_as_a_neighbour(tmp_path, objective, normalise):
    step = "" if normalise else "normalise = false"
    old, new, pool = one_step(tmp_path, "moead", objective, "neighbourhood_size = 5", step)
    gaps = cdist(old.directions, old.directions)
    np.testing.assert_allclose(np.take_along_axis(gaps, old.neighbours, 1), np.sort(gaps)[:, :5])
    assert all(len(set(row)) == 5 for row in old.neighbours)
    np.testing.assert_allclose(new.ideal, pool.min(axis=0) * SCALES)
    violation = violations(pool, objective)
    scale = first_scale(old.fitness, pool[SIZE:] * SCALES, 0.4 / 9) if normalise else 1
    np.testing.assert_allclose(new.scale, scale)
    offsets = (pool * SCALES - new.ideal) / scale
    for own, weights in enumerate(np.maximum(old.directions, 0.003 if normalise else 1e-6)):
        score = achievement if normalise and weights.max() == 1 else pbi
        rivals = [own, *(SIZE + np.flatnonzero((old.neighbours == own).any(axis=1)))]
        keys = [(violation[row], score(offsets[row], weights)) for row in rivals]
        np.testing.assert_array_equal(new.x[own], pool[rivals[keys.index(min(keys))]])


def test_a_child_of_moead_replaces_only_so_many(tmp_path):
    source = """import moead
state old = moead.start(fn(x) = x, 0, 3, 30, fill([30, 2], 2), replacements = 3)
let children = where(arange(30)[:, none] == 7, 1, fill([30, 2], 3.0))
state new = moead.step(old, mutation = fn(x) = children)
"""
    saved = final_values(tmp_path, source, "-g", 0, "--target", "reference")
    replaced = np.flatnonzero(saved["new.x"][:, 0] != 2)
    assert len(replaced) == 3
    assert set(replaced) <= set(saved["old.neighbours"][7])


@pytest.mark.parametrize("name", ["moead", "rvea", "rveaa"])
def test_given_directions_set_the_size(tmp_path, name):
    weights = np.array([[2, 0], [3, 1], [1, 1]])
    source = f"""import {name}
state s = {name}.start(fn(x) = x, [0, 0], 1, directions = {weights.tolist()})
generation {{ s = {name}.step(s) }}
"""
    saved = final_values(tmp_path, source, "-g", 1, "--target", "reference")
    assert saved["s.x"].shape == (3, 2)
    np.testing.assert_allclose(saved["s.directions"], weights / weights.sum(axis=1, keepdims=True))
    for right, wrong, message in [
        ("1, directions", "1, 4, directions", "`size` must be the number of `directions`"),
        ("[0, 0]", "[0, 0, 0]", "a column for each objective"),
        ("[2, 0]", "[0, 0]", "not all 0"),
    ]:
        (tmp_path / "a.evo").write_text(source.replace(right, wrong))
        assert message in evoc("run", tmp_path / "a.evo", "-g", 0, status=2).stderr


@pytest.mark.parametrize("rate", [0, 1])
def test_moead_mates_two_different_neighbours(tmp_path, rate):
    source = f"""import moead
objective f(x: [d]) = [x[0], -x[0]]
state old = moead.start(f, 0, 99, 40, stack(arange(40), arange(40), axis = 1),
                        neighbourhood_size = 4)
fn pair(a, b) = stack(a[:, 0], b[:, 0], axis = 1)
fn children_win(x: [d]) = fill([2], where(x[0] == x[1], 0, -1))
state new = moead.step({{..old, f: children_win, fitness: zeros([40, 2])}},
                       fn(F, weights, ideal) = F[0], {rate}, pair, fn(x) = x)
generation {{ }}
"""
    saved = final_values(tmp_path, source, "-g", 0, "--target", "reference")
    parents = saved["new.x"]
    assert np.all(parents[:, 0] != parents[:, 1])
    is_local = np.abs(parents[:, 0] - parents[:, 1]) < 4
    assert is_local.all() if rate else is_local.mean() < 0.5


@pytest.mark.parametrize(
    ("objective", "interval"), [(SCALED, "none"), (SCALED, 0.1), (CONSTRAINED, "inf")]
)
def test_rvea_selects_by_angle_penalised_distance_and_adapts(tmp_path, objective, interval):
    step = f"adaptation_interval = {interval}, keep_infeasible = true"
    old, new, pool = one_step(tmp_path, "rvea", objective, "budget = 30", step)
    pull = 0.1 if interval == "none" else 1
    scale = 1 if interval == "inf" else first_scale(nondominated(old.fitness), pool * SCALES, pull)
    scores = pool * SCALES / scale
    places, rows = selected(scores, violations(pool, objective), old.directions, SIZE / 30)
    assert len(places) < SIZE
    np.testing.assert_array_equal(np.flatnonzero(new.held), places)
    np.testing.assert_array_equal(new.x[places], pool[rows])
    assert np.isnan(new.fitness[~new.held]).all()
    np.testing.assert_allclose(new.vectors, unit(old.directions * scale))
    np.testing.assert_allclose(new.spacing, np.sort(angles(*[old.directions] * 2))[:, 1])


@pytest.mark.parametrize(
    ("interval", "expected"),
    [("none", [[1, 8], [4, 8 * (2 / 8) ** 0.1]]), (0.2, [[1, 8], [1, 8], [4, 2]])],
)
def test_rveas_scales_rise_at_once_and_fall_slowly_or_else_at_intervals(
    tmp_path, interval, expected
):
    source = f"""import rvea
state s = rvea.start(fn(x) = x, size = 2, population = [[0, 8], [1, 0]], budget = 20)
generation {{
  s = rvea.step(s, adaptation_interval = {interval}, mutation = fn(x) = s.x)
  s.fitness = [[0, 2], [4, 0]]
}}
"""
    for generation, scale in enumerate(expected, 1):
        saved = final_values(tmp_path, source, "-g", generation, "--target", "reference")
        np.testing.assert_allclose(saved["s.scale"], scale, rtol=1e-6)


def test_rvea_takes_no_stretched_vectors_from_a_state_without_scales(tmp_path):
    source = """import rvea
let s = rvea.start(fn(x) = x, [0, 0], 1, size = 3)
state new = rvea.step({..s, vectors: fill([3, 2], [0, 1.0]), spacing: fill([3], 1e-6)})
"""
    saved = final_values(tmp_path, source, "-g", 0, "--target", "reference")
    np.testing.assert_allclose(saved["new.spacing"], np.pi / 4, rtol=1e-5)


@pytest.mark.parametrize("points", ["uniform", "on_sphere"])
def test_rveaa_selects_with_both_sets_and_redraws_unused_vectors(tmp_path, points):
    old, new, pool = one_step(tmp_path, "rveaa", start="budget = 30", points=points)
    front = nondominated(pool)
    factors = SCALES / first_scale(nondominated(old.fitness), pool * SCALES, 0.1)
    vectors = np.concatenate([old.vectors, old.extra_vectors])
    x = front[selected(front * factors, np.zeros(len(front)), vectors, SIZE / 30)[1]]
    assert (len(x) > SIZE) == (points == "on_sphere")
    offsets = (x - x.min(axis=0)) * factors
    room = np.where(np.tri(len(x), k=-1), angles(offsets, offsets), np.inf).min(axis=1)
    kept = x[np.argsort(-room)[:SIZE]]
    np.testing.assert_array_equal(new.x[new.held], kept)
    used = angles((kept - kept.min(axis=0)) * factors, old.extra_vectors).argmin(axis=1)
    stayed = np.flatnonzero((new.extra_vectors == old.extra_vectors).all(axis=1))
    np.testing.assert_array_equal(stayed, np.unique(used))
