"""Equalities in an objective's record, the modules `equality` and `epsilon_de`, and G1 to G24."""

import json
from pathlib import Path

import numpy as np
import pytest
from algorithms import BOX, INTERPRETED, MULTI_OBJECTIVE, STEPPED, program, sized
from scipy import optimize
from support import FAMILIES, evoc, final_values, refusal_of

F64 = ("--precision", "f64")
AT_ONCE = ("-g", 0, *INTERPRETED, *F64)
# From pymoo 0.6.2: the bounds, and the fitness and constraints at its optimum and at random points.
PYMOO = json.loads(Path(__file__).with_name("g_problems.json").read_text())


def test_the_g_problems_are_pymoos(tmp_path):
    source = "import problems, search\n"
    for k, stored in PYMOO.items():
        source += f"""const g{k} = problems.cec2006({k})
state p{k} = search.evaluate_each(g{k}.f, real({[[float(v) for v in x] for x in stored["x"]]}))
state box{k} = [g{k}.lower, g{k}.upper]
state best{k} = g{k}.best_known
state lost{k} = g{k}.f(where(arange(g{k}.lower.size) == 1, nan, g{k}.upper)).fitness
"""
    final = final_values(tmp_path, source, *AT_ONCE)
    # Where pymoo's optimum is exact, the best known point gains from the tolerance of 1e-4.
    # Its G18 is not quite the best.
    above = {"3": 5e-4, "5": 1.396e-3, "11": 1e-4, "13": 8e-6, "17": 1.42e-4, "18": 2.9e-4}
    above["23"] = 0.0551
    for k, stored in PYMOO.items():
        found = np.column_stack([final[f"p{k}.fitness"], final[f"p{k}.values"]])
        expected = np.array(stored["values"])
        assert np.all(abs(found - expected) <= 1e-10 * abs(expected).max(axis=0)), k
        assert final[f"box{k}"].tolist() == [stored["lower"], stored["upper"]], k
        # pymoo relaxes G11's equality to an inequality.
        assert np.sum(final[f"p{k}.most"][0] == 1e-4) == stored["equalities"] + (k == "11"), k
        assert np.isnan(final[f"lost{k}"]), k
        if k != "20":
            gap = expected[0, 0] - final[f"best{k}"]
            assert gap == pytest.approx(above.get(k, 0), abs=2e-6), k
    assert np.isnan(final["best20"])


def test_an_equality_is_met_within_its_tolerance(tmp_path):
    source = """import search
fn f(x) = {fitness: 0, constraints: x[0], equalities: x[1:], tolerance: [0.5, 0]}
let x = [[0.0, 0.5, 0], [0.0, -0.5, 0], [0.0, -2, 0], [1.0, 1, -0.25], [0.0, nan, 0]]
state both = search.evaluate(f, x).violation
state alone = search.evaluate(fn(x) = {fitness: 0, equalities: x[1], tolerance: 1}, x).violation
"""
    final = final_values(tmp_path, source, *AT_ONCE)
    np.testing.assert_array_equal(final["both"], [0, 0, 1.5, 1.75, np.nan])
    np.testing.assert_array_equal(final["alone"], [0, 0, 1, 0, np.nan])


@pytest.mark.parametrize(
    ("objective", "cause"),
    [
        ("{fitness: 0, equalities: x}", "must give their `tolerance`"),
        ("{fitness: 0, equality: x}", "must be named `equalities`"),
        ("{fitness: 0, equalities: x == 1, tolerance: 0}", "write `a - b`"),
        ("{fitness: 0, equalities: x, tolerance: [1, 1]}", "an element for each equality"),
        ("{fitness: 0, repaired: x[1:]}", "`repaired` must have the shape"),
        ("equality.kept(sum, x, A = [1, 1, 1])", "both `A` and `b`"),
        ("equality.kept(sum, x, A = [1, 1], b = 1)", "a column for each variable"),
        ("equality.kept(sum, x, A = [1, 1, 1], b = [1, 1])", "an element for each row"),
        ("equality.kept(sum, x)", "give the equalities"),
        ("equality.kept(sum, x, h = sum)", "does not store its points"),
    ],
)
def test_what_is_refused(tmp_path, objective, cause):
    source = program("openes", objective, f"{BOX}, keep_x = false", imports="equality")
    if "store" not in cause:
        source = program("de", objective, BOX, imports="equality")
    (tmp_path / "a.evo").write_text(source)
    assert cause in refusal_of("run", tmp_path / "a.evo", *AT_ONCE)


def restored(folder, arguments, x, *options):
    source = f"""import equality
state p = map(fn(x) = equality.restore(x, {arguments}), real({np.asarray(x, float).tolist()}))
"""
    final = final_values(folder, source, *(options or AT_ONCE))
    return final["p.x"], final["p.miss"]


def test_linear_equalities_give_the_nearest_point_within_the_bounds(tmp_path):
    random = np.random.default_rng(0)
    matrix, x = random.normal(size=(4, 7)), random.random((20, 7))
    target = matrix @ random.random(7) ** 4
    # One equality is repeated, and each has its own units.
    rows, units = [0, 1, 2, 3, 0], np.array([1e-30, 1, 1e9, 1e30, -3])
    given = f"A = {(units[:, None] * matrix[rows]).tolist()}, b = {(units * target[rows]).tolist()}"
    found, miss = restored(tmp_path, f"0, 1, {given}", x)
    assert not miss.any() and found.min() == 0 and found.max() <= 1
    assert abs(found @ matrix.T - target).max() < 1e-14
    for start, point in zip(x, found, strict=True):
        nearest = optimize.minimize(
            lambda z, start=start: np.sum((z - start) ** 2),
            start,
            bounds=[(0, 1)] * 7,
            constraints=optimize.LinearConstraint(matrix, target, target),
            tol=1e-14,
        )
        assert point == pytest.approx(nearest.x, abs=1e-5)


@pytest.mark.parametrize(("precision", "error"), [("f32", 1e-6), ("f64", 1e-14)])
@pytest.mark.parametrize("unit", ["1e-20", "1e20"])
def test_a_circle_in_any_units(tmp_path, precision, error, unit):
    x = np.random.default_rng(0).uniform(-3, 3, (20, 3))
    arguments = f"-3, 3, A = [1, 1, 1], b = 1, h = fn(x) = {unit} * (sum(x * x) - 1)"
    options = ("-g", 0, *INTERPRETED, "--precision", precision)
    found, miss = restored(tmp_path, arguments, x, *options)
    assert not miss.any()
    assert abs(found.sum(axis=1) - 1).max() < error
    assert abs((found**2).sum(axis=1) - 1).max() < error


@pytest.mark.parametrize(
    "h",
    [
        "1e-30 * (sum(x * x) + 1)",
        "1.0",
        "floor(x[0]) - 0.5",
        # The first step is taken with a slope that has nothing to do with where it ends.
        "1e14 * sqrt(maximum(x[0] - 2, 0)) + 0.5",
    ],
)
def test_what_cannot_be_met_is_missed_but_the_linear_ones_hold(tmp_path, h):
    x = [[2.9, 0, 0], [1 - 1e-9, 1, -1], [-2, 3, 1]]
    found, miss = restored(tmp_path, f"-3, 3, A = [0, 1, 1], b = 1, h = fn(x) = {h}", x)
    assert np.all(miss > 0)
    assert abs(found[:, 1:].sum(axis=1) - 1).max() < 1e-14


def test_held_variables_stay_and_their_distance_guides(tmp_path):
    arguments = (
        "0, 9, A = [1, 1, 0], b = 4.5, h = fn(x) = x[0] * x[2] - 1, held = [true, false, false]"
    )
    found, miss = restored(tmp_path, arguments, [[2, 7, 7], [5, 7, 7], [8, 7, 7]])
    assert found[0] == pytest.approx([2, 2.5, 0.5]) and found[:, 0].tolist() == [2, 5, 8]
    assert 0 == miss[0] < miss[1] < miss[2]


def test_linear_equalities_that_the_bounds_or_each_other_rule_out(tmp_path):
    found, miss = restored(tmp_path, "0, 1, A = [1, 1], b = 3", [[0.2, 0.7]])
    assert found.tolist() == [[1, 1]] and miss > 0
    assert restored(tmp_path, "0, 1, A = [[1, 1], [1, 1]], b = [1, 1.000001]", [[0.2, 0.7]])[1] > 0


@pytest.mark.parametrize("name", STEPPED)
def test_every_algorithm_holds_the_points_that_were_scored(tmp_path, name):
    scores = "x / 2" if name in MULTI_OBJECTIVE else "x[0] / 2"
    objective = f"{{fitness: {scores}, repaired: x / 2}}"
    source = program(name, objective, f"{BOX}, {sized(name, 13)}")
    final = final_values(tmp_path, source, "-g", 2, *INTERPRETED)
    first = final["s.fitness"].reshape(len(final["s.x"]), -1)[:, 0]
    scored = ~np.isnan(first)
    assert scored.any() and np.array_equal(final["s.x"][scored, 0], first[scored])
    assert name in MULTI_OBJECTIVE or final["s.best_x"][0] == final["s.best_fitness"]


def test_kept_equalities_join_the_objectives_own_constraints(tmp_path):
    objective = """equality.kept(fn(z) = {fitness: sum([3, 0, 4] * z), constraints: 0.6 - z[1]}, x,
                                 -5, 5, h = fn(z) = sum(z * z) - 1)"""
    source = program("lshade", objective, BOX, imports="equality")
    final = final_values(tmp_path, source, "--evaluations", 6000, "--target", "cpu", *F64)
    assert final["s.best_violation"] == 0
    assert final["s.best_x"] == pytest.approx([-0.48, 0.6, -0.64], abs=1e-5)


@pytest.mark.parametrize("target", FAMILIES)
def test_kept_equalities_have_the_same_bits_on_every_target(tmp_path, target):
    objective = "equality.kept(sum, x, 0, 1, A = [1, 2, 3], b = 2, h = fn(z) = sum(z * z) - 1)"
    start = "lower = zeros([3]), upper = 1, size = 8"
    (tmp_path / "a.evo").write_text(program("de", objective, start, imports="equality"))
    evoc("check", tmp_path / "a.evo", "-g", 2, "--target", target, "-O2")


G_SEARCH = """import epsilon_de, problems
const NUMBER = 1
param repairs: int = 3
param relaxed_share = 0.3
param unit = 1.0
const g = problems.cec2006(NUMBER)
fn f(x) {
  let y = g.f(x)
  let units = where(arange(y.equalities.size) % 2 == 0, unit, 1 / unit)
  let scaled = {..y, equalities: units * y.equalities, tolerance: units * y.tolerance}
  if has(y, "constraints") { return {..scaled, constraints: unit * y.constraints} }
  return scaled
}
state s = epsilon_de.start(f, g.lower, g.upper)
generation { s = epsilon_de.step(s, repairs = repairs, relaxed_share = relaxed_share) }
track solved = s.best_violation == 0 and s.best_fitness <= g.best_known + 1e-4
track uncounted = evaluations - s.evaluations
"""


def g_search(folder, number, evaluations, **params):
    settings = [f"--set={name}={value}" for name, value in params.items()]
    options = ["--evaluations", evaluations, "--target", "cpu", "--threads", 1]
    return final_values(folder, G_SEARCH, f"-DNUMBER={number}", *options, *settings, *F64)


def test_units_do_not_change_the_search(tmp_path):
    usual = g_search(tmp_path, 5, 40_000)
    assert usual["solved"] and usual["uncounted"] == 0
    for unit in (2.0**-100, 2.0**40):
        assert np.array_equal(g_search(tmp_path, 5, 40_000, unit=unit)["s.x"], usual["s.x"])
    for unit in (1e-20, 1e-7, 1e3, 1e13):
        assert g_search(tmp_path, 5, 40_000, unit=unit)["solved"]


def test_repairs_reach_what_the_level_alone_does_not(tmp_path):
    assert g_search(tmp_path, 13, 50_000)["solved"]
    assert g_search(tmp_path, 13, 50_000, repairs=0)["s.best_fitness"] > 0.4


def test_the_level_lets_a_population_move_along_an_equality(tmp_path):
    assert g_search(tmp_path, 3, 50_000, repairs=0)["solved"]
    assert g_search(tmp_path, 3, 50_000, repairs=0, relaxed_share=0)["s.best_fitness"] > -0.9
