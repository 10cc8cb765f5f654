"""What sets apart the genetic algorithm, the evolution strategy and MAP-Elites."""

from decimal import Decimal

import numpy as np
import pytest
from algorithms import history, program
from scipy import stats
from support import ROOT, evoc, final_values

INTERPRETED = ("--target", "reference")
BOX = "lower = fill([3], -5), upper = 5"
UNLIKELY = 1e-4


def one_step(folder, name, objective, start, step=""):
    """The state before one step as `s`, and after it as `t`."""
    source = f"""import {name}, bounds, cross, mutate, select
objective f(x: [d]) = {objective}
state s = {name}.start(f, {start})
state t = {name}.step(s, {step})
"""
    return final_values(folder, source, "-g", 0, *INTERPRETED)


# The genetic algorithm


@pytest.mark.parametrize("constrained", [False, True])
@pytest.mark.parametrize("elites, crossover_rate", [("none", 1), (0, 1), (2, 0)])
def test_a_ga_step_with_the_users_operators(tmp_path, elites, crossover_rate, constrained):
    objective = "{fitness: sum(x * x), constraints: [-x[0]]}" if constrained else "sum(x * x)"
    step = (
        "selection = fn(p, k) = select.truncation(p, 9)[arange(k) * 2 % 7],"
        " crossover = fn(a, b) = 2 * a - b / 2, mutation = fn(x) = x + 1,"
        f" elites = {elites}, crossover_rate = {crossover_rate}"
    )
    state = one_step(tmp_path, "ga", objective, f"{BOX}, size = 9", step)

    def best_first(x):
        return x[np.lexsort([np.sum(x * x, axis=1), np.maximum(-x[:, 0], 0) * constrained])]

    parents = best_first(state["s.x"])
    a, b = np.split(parents[np.arange(18) * 2 % 7], 2)
    children = np.clip((2 * a - b / 2 if crossover_rate else a) + 1, -5, 5)
    pool = np.concatenate([children, parents if elites == "none" else parents[:elites]])
    assert np.array_equal(state["t.x"], best_first(pool)[:9])


def test_a_ga_by_default_holds_tournaments_crosses_and_mutates(tmp_path):
    start = (
        'genes = "binary", size = 3000, population = fill([3000, 40], arange(3000)[:, none] % 2)'
    )
    ones = one_step(tmp_path, "ga", "sum(x)", start, "elites = 0")["t.x"].sum(axis=1)
    # A parent is all ones with chance 1/4, and nine pairs in ten are crossed.
    mixed = 2 * 0.25 * 0.75 * 0.9
    shares = np.array([0.75 - mixed / 2, mixed, 0.25 - mixed / 2])
    counts = np.bincount(np.digitize(ones, [7, 34]))
    assert stats.chisquare(counts, 3000 * shares).pvalue > UNLIKELY
    assert ones[ones < 7].mean() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    "objective, start, best, kind",
    [
        ("-sum(x)", 'genes = "binary", length = 40', -40, bool),
        (
            "sum(abs(x - [9, -7, 2]))",
            'genes = "integer", lower = [0, -7, 2], upper = 4',
            5,
            np.int32,
        ),
        ("sum(abs(x - roll(x, 1)))", 'genes = "permutation", length = 14', 26, np.int32),
    ],
)
def test_a_ga_solves_each_kind_of_genes(tmp_path, objective, start, best, kind):
    source = program("ga", objective, f"{start}, size = 31")
    final = final_values(tmp_path, source, "-g", 50, *INTERPRETED)
    assert final["s.best_fitness"] == best
    assert final["s.x"].dtype == final["s.best_x"].dtype == kind
    assert np.all((final["s.lower"] <= final["s.x"]) & (final["s.x"] <= final["s.upper"]))
    if "permutation" in start:
        assert np.all(np.sort(final["s.x"]) == np.arange(14))


@pytest.mark.parametrize(
    "start, first",
    [
        ('genes = "binary", population = [1, 0, 1]', [1, 0, 1]),
        ('genes = "permutation", population = [[2.0, 0, 1]]', [2, 0, 1]),
        (
            'genes = "integer", lower = 0, upper = 16777219, population = [-4, 16777217, 2 ** 30]',
            [0, 16777217, 16777219],
        ),
    ],
)
def test_a_ga_of_each_kind_starts_warm_and_nests(tmp_path, start, first):
    source = f"""import ga
state s = map(fn(i) = ga.start(fn(x) = x[0], {start}, size = 5), arange(2))
state t = map(ga.step, s)
"""
    state = final_values(tmp_path, source, "-g", 0, *INTERPRETED)
    assert np.all(state["s.x"][:, 0] == first)
    assert state["t.x"].shape == (2, 5, 3)


def test_a_ga_keeps_integer_genes_in_bounds_after_the_users_mutation(tmp_path):
    start = 'genes = "integer", lower = -2, upper = 2, length = 3, size = 5'
    state = one_step(tmp_path, "ga", "-sum(x)", start, "mutation = fn(x) = x + 9")
    assert np.all(state["t.x"] == 2)


# The evolution strategy


def test_es_step_sizes_mutate_first_and_then_move_their_offspring(tmp_path):
    start = "size = 2000, offspring = 2000, population = zeros([2000, 9]), sigma = 0.5"
    state = one_step(tmp_path, "es", "0", start)
    change = np.log(state["t.sigma"] / 0.5)
    shared, own = 1 / (2 * 9), 1 / (2 * 3)
    np.testing.assert_allclose(np.cov(change.T), shared + own * np.eye(9), atol=0.025)
    assert change.mean() == pytest.approx(0, abs=0.02)
    assert stats.kstest((state["t.x"] / state["t.sigma"]).ravel(), "norm").pvalue > UNLIKELY


def test_es_recombines_variables_discretely_and_step_sizes_by_their_mean(tmp_path):
    source = """import es
let parents = fill([60, 8], arange(60)[:, none])
let s = es.start(fn(x) = 0, size = 60, offspring = 60, population = parents)
state t = es.step({..s, sigma: (1 + s.x) / 2 ** 20}, shared_learning_rate = 0,
                  sigma_learning_rate = 0)
"""
    state = final_values(tmp_path, source, "-g", 0, *INTERPRETED)
    genes = np.round(state["t.x"])
    a, b = genes.min(axis=1, keepdims=True), genes.max(axis=1, keepdims=True)
    assert np.all((genes == a) | (genes == b))
    mixed = (a != b).ravel()
    assert mixed.sum() > 50
    assert np.all((state["t.sigma"] * 2**20 == 1 + (a + b) / 2)[mixed])


def test_es_parents_survive_only_with_plus(tmp_path):
    start = "size = 3, population = zeros([3, 4]), sigma = 2"
    comma, plus = (one_step(tmp_path, "es", "norm(x)", start, s) for s in ("", "plus = true"))
    assert np.all(comma["t.fitness"] > 0)
    assert comma["t.best_fitness"] == 0
    assert np.all(plus["t.fitness"] == 0)
    assert np.all(plus["t.sigma"] == 2)
    assert comma["t.evaluations"] == plus["t.evaluations"] == 3 + 21


@pytest.mark.parametrize("step", ["", "plus = true"])
def test_es_learns_the_scale_of_each_variable(tmp_path, step):
    source = program("es", "sum((x * [1, 30, 1000]) ** 2)", BOX, step)
    final = final_values(tmp_path, source, "-g", 80, *INTERPRETED)
    assert final["s.best_fitness"] < 1e-12
    sigma = np.median(final["s.sigma"], axis=0)
    assert sigma[0] > 30 * sigma[2]


def test_es_step_sizes_stay_finite_where_longer_always_pays(tmp_path):
    start = "size = 1, offspring = 20, population = [0, 0], lower = [-inf, 0], upper = [inf, 1]"
    final = final_values(tmp_path, program("es", "x[0]", start), "-g", 400, *INTERPRETED)
    assert -np.inf < final["s.best_fitness"] < -1e30
    assert 0 < final["s.sigma"][0, 1] <= 1


# MAP-Elites


@pytest.mark.parametrize("constrained", [False, True])
def test_map_elites_files_each_batch_as_a_loop_would(tmp_path, constrained):
    fitness = "where(x[2] > 4, nan, floor(norm(x)))"
    objective = f"{{fitness: {fitness}, constraints: [round(x[2])]}}" if constrained else fitness
    grid = (
        "descriptor = fn(x) = [x[0] + x[1], where(x[2] < -4, nan, x[1])],"
        " descriptor_lower = [-4, -5], descriptor_upper = [4, 5], cells = [8, 5]"
    )
    state = one_step(
        tmp_path, "map_elites", objective, f"{BOX}, size = 70, {grid}", "sigma_share = 0.1"
    )
    elites = {}
    for s in "st":
        violations = state[f"{s}.violation"] if constrained else np.zeros(70)
        for x, *score in zip(state[f"{s}.x"], violations, state[f"{s}.fitness"], strict=True):
            cell = 5 * np.digitize(x[0] + x[1], range(-3, 4)) + np.digitize(x[1], [-3, -1, 1, 3])
            if abs(x[2]) <= 4 and (cell not in elites or score < elites[cell][0]):
                elites[cell] = score, x
        assert np.flatnonzero(~np.isnan(state[f"{s}.archive.fitness"])).tolist() == sorted(elites)
        assert state[f"{s}.filled"] == len(elites) < 40
        for cell, ((violation, fitness), x) in elites.items():
            assert np.array_equal(state[f"{s}.archive.x"][cell], x)
            assert state[f"{s}.archive.fitness"][cell] == fitness
            assert not constrained or state[f"{s}.archive.violation"][cell] == violation


def cells_of(folder, precision, values, lower, upper, cells):
    """The cell in which each of the `values`, an expression, is filed."""
    source = f"""import map_elites
fn filed(value) {{
  let s = map_elites.start(fn(x) = 1.0, size = 1, population = [value], cells = {cells},
                           descriptor_lower = {lower}, descriptor_upper = {upper})
  return argmin(s.archive.fitness)
}}
state cell = map(filed, {values})
"""
    return final_values(folder, source, "-g", 0, "--precision", precision, *INTERPRETED)["cell"]


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize(
    ("lower", "width", "cells"),
    [
        ("0", "1", 100),
        ("0", "1", 49),
        ("-300", "7", 93),
        ("1000000", "1", 41),
        ("0", "0.1", 10),
        ("-1", "0.01", 200),
        ("-5.12", "0.32", 32),
        ("100.1", "0.3", 30),
        ("0", "1e-30", 70),
        ("-1e38", "1e37", 30),
    ],
)
def test_map_elites_files_an_edge_in_the_cell_that_begins_there(
    tmp_path, precision, lower, width, cells
):
    def at(place):
        return f"{Decimal(lower) + Decimal(place) * Decimal(width):e}"

    written = ", ".join(at(k + shift) for shift in (0, -0.125) for k in range(cells + 1))
    computed = f"{lower} + real(arange({cells + 1})) * {width}"
    values = f"concat([{written}], {computed})"
    found = cells_of(tmp_path, precision, values, at(0), at(cells), cells)
    edges = np.arange(cells + 1)
    expected = np.clip([edges, edges - 1, edges], 0, cells - 1)
    np.testing.assert_array_equal(found.reshape(3, -1), expected)


@pytest.mark.parametrize(("precision", "real"), [("f32", np.float32), ("f64", np.float64)])
def test_map_elites_files_the_number_below_an_exact_edge_in_the_cell_before(
    tmp_path, precision, real
):
    below = np.nextafter(np.arange(-49, 50, dtype=real), real(-np.inf))
    found = cells_of(tmp_path, precision, below.tolist(), -50, 50, 100)
    assert found.tolist() == list(range(99))


# Three elites, of which the first has a crowded cell.
ELITES = (
    "lower = -100, upper = 100, size = 3000,"
    " population = concat([[-50, 1], [5, 1], [70, 1]], fill([2997, 2], [-50, 2]))"
)


def test_map_elites_breeds_equally_from_each_filled_cell(tmp_path):
    x = one_step(tmp_path, "map_elites", "x[1]", ELITES, "variation = fn(a, b) = (a + b) / 2")[
        "t.x"
    ]
    assert np.all(x[:, 1] == 1)
    middles, counts = np.unique(x[:, 0], return_counts=True)
    assert middles.tolist() == [-50, -22.5, 5, 10, 37.5, 70]
    assert stats.chisquare(counts, np.array([1, 2, 1, 2, 2, 1]) / 9 * 3000).pvalue > UNLIKELY


def test_map_elites_steps_along_the_line_between_two_elites(tmp_path):
    start = (
        "lower = -100, upper = 100, size = 3000, population = fill([1500, 2, 2], [[-9, 0], [9, 0]])"
    )
    x = one_step(tmp_path, "map_elites", "0", start, "sigma_share = 0.001, line_sigma = 0.1")["t.x"]
    alone, paired = stats.norm(9, 0.2), stats.norm(9, np.hypot(0.2, 1.8))
    assert stats.kstest(x[:, 1], stats.norm(0, 0.2).cdf).pvalue > UNLIKELY
    assert (
        stats.kstest(abs(x[:, 0]), lambda y: (alone.cdf(y) + paired.cdf(y)) / 2).pvalue > UNLIKELY
    )


def test_map_elites_spreads_from_one_point_to_the_best_of_every_cell(tmp_path):
    start = "lower = 0, upper = 4, population = zeros([100, 3]), cells = 4"
    source = program("map_elites", "sum(x)", start, "sigma_share = 0.1")
    final = final_values(tmp_path, source, "-g", 150, *INTERPRETED)
    corners = np.add.outer(range(4), range(4)).ravel()
    np.testing.assert_allclose(final["s.archive.fitness"], corners, atol=0.3)


@pytest.mark.parametrize(
    "name, start, step, message",
    [
        ("ga", 'genes = "bits", length = 3', "", "`genes` must be"),
        ("ga", 'genes = "binary"', "", "give `length`"),
        ("ga", f'genes = "binary", {BOX}', "", "have no bounds"),
        ("ga", 'genes = "binary", population = [0, 2]', "", "neither 0 nor 1"),
        ("ga", 'genes = "binary", population = [0, 1], length = 3', "", "must have `length` genes"),
        ("ga", 'genes = "integer", length = 3', "", "need `lower` and `upper`"),
        ("ga", f'genes = "integer", {BOX}, population = [0, 0.5, 1]', "", "not a whole number"),
        ("ga", 'genes = "permutation", population = [0, 1, 1]', "", "each integer from 0 once"),
        ("ga", 'genes = "binary", population = eye(3), size = 2', "", "more rows than `size`"),
        ("ga", BOX, "crossover_rate = 2", "from 0 to 1"),
        ("ga", BOX, "elites = -1", "at least 0"),
        ("ga", BOX, "selection = fn(p, k) = [0]", "as many rows"),
        ("es", f"{BOX}, offspring = 3", "", "`offspring` must be at least `size`"),
        ("es", f"{BOX}, sigma = 0", "", "positive and finite"),
        ("es", f"{BOX}, sigma = [1, 2]", "", "one element for each variable"),
        ("map_elites", "population = [0, 0], size = 1", "", "needs a finite range"),
        ("map_elites", f"{BOX}, descriptor = fn(x) = x[0]", "", "needs its range"),
        ("map_elites", f"{BOX}, descriptor = 2", "", "must be a function"),
        ("map_elites", f"{BOX}, cells = [2, 3, 4]", "", "as long as the behaviour"),
        ("map_elites", f"{BOX}, cells = 0", "", "at least 1"),
        ("map_elites", f"{BOX}, cells = 100000", "", "more cells"),
    ],
)
def test_bad_arguments_are_named(tmp_path, name, start, step, message):
    (tmp_path / "bad.evo").write_text(program(name, "sum(x)", start, step))
    done = evoc("run", tmp_path / "bad.evo", "-g", 1, *INTERPRETED, status=None)
    assert done.returncode in (2, 3)
    assert message in done.stderr


# The examples


def test_migrants_carry_the_best_round_the_ring_of_islands(tmp_path):
    source = (ROOT / "examples" / "islands.evo").read_text()
    for interval, spreads in [(1, True), (1000, False)]:
        run = history(tmp_path, source, "-g", 12, "--set", f"interval={interval}", *INTERPRETED)
        assert np.all(run["worst_island"][3:] <= run["best"][:-3]) == spreads


def test_tuning_improves_the_settings(tmp_path):
    run = history(tmp_path, (ROOT / "examples" / "tuning.evo").read_text(), "-g", 20)
    assert run["best"][-1] < run["best"][0] / 2
