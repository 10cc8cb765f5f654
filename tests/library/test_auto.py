"""`auto` picks methods that suit the problem, restarts them, and says what it did."""

from pathlib import Path

import numpy as np
import pytest
from algorithms import BOX, INTERPRETED, program
from support import evoc_json, final_values

pytestmark = pytest.mark.usefixtures("in_tmp_path")

F64 = ("--precision", "f64")
TRACKS = """track report = auto.report(s)
track uncounted = evaluations - s.evaluations
stop when s.done
"""


def solve(objective, start, evaluations, *options, imports=""):
    source = program("auto", objective, start, tracks=TRACKS, imports=imports)
    target = () if "--target" in options else ("--target", "cpu", "--threads", 1)
    final = final_values(Path(), source, "--evaluations", evaluations, *F64, *target, *options)
    assert final["uncounted"] == 0
    return final


def used(final):
    prefix = "report.evaluations."
    counts = {name.removeprefix(prefix): n for name, n in final.items() if name.startswith(prefix)}
    assert sum(counts.values()) == final["s.evaluations"]
    return {name for name, count in counts.items() if count > 0} - {"first_population"}


def test_a_small_budget_goes_to_the_thrifty_methods():
    final = solve("problems.rosenbrock(x - 1.5)", BOX, 450, *INTERPRETED, imports="problems")
    assert {"bfgs", "lq_cmaes"} <= used(final) <= {"bfgs", "lq_cmaes", "polishing_cmaes"}
    assert final["s.best_fitness"] < 1e-8
    assert final["report.stopped.budget_spent"]
    assert not final["report.stopped.searches_agree"]


def test_it_stops_once_the_searches_agree_but_not_on_a_plateau_or_among_many_minima():
    objective = "[sum((x - 1) ** 2), 1, problems.rastrigin(x - 1.3)][which]"
    source = program("auto", objective, "fill([5], -5), 5", tracks=TRACKS, imports="problems")
    source += "track best = s.best_fitness"
    Path("a.evo").write_text(source.replace("objective", "param which: int = 0\nobjective"))

    def tracks(which):
        options = ("--evaluations", 80_000, "--set", f"which={which}", "--target", "cpu", *F64)
        return evoc_json("run", "a.evo", *options)["tracks"]

    bowl, plateau, ripples = map(tracks, range(3))
    assert bowl["report.stopped.searches_agree"]
    assert not bowl["report.stopped.budget_spent"]
    assert bowl["report.found_by.bfgs"]
    assert plateau["report.stopped.budget_spent"]
    assert plateau["report.agreeing"] == 0
    assert ripples["report.stopped.budget_spent"]
    assert ripples["report.found_by.sweeps"]
    assert ripples["report.searches.jso"] and ripples["report.searches.broad_cmaes"]
    assert ripples["report.evaluations.lq_cmaes"] == 0
    assert ripples["best"] < 1e-10


def test_equalities_and_steps_go_to_epsilon_de_whose_repairs_keep_the_steps():
    objective = """{fitness: where(x[0] % 0.25 == 0, (x[0] - 0.6) ** 2 + x[1] + x[2], -100),
                    equalities: [x[1] * x[2] - 4 * x[0]], tolerance: 1e-6}"""
    space = "concat(variables.stepped(0.25, 5, 0.25), variables.log_scaled(1e-3, 1e3, count = 2))"
    final = solve(objective, f"space = {space}", 20_000, imports="variables")
    assert final["s.best_violation"] == 0
    assert final["s.best_x"] == pytest.approx([0.25, 1, 1], abs=1e-3)
    assert "epsilon_de" in used(final)
    assert "report.evaluations.bfgs" not in final


def test_a_search_that_creeps_along_equalities_leaves_the_evolution_its_turn():
    start = "problems.cec2006(13).lower, problems.cec2006(13).upper"
    final = solve("problems.cec2006(13).f(x)", start, 50_000, imports="problems")
    assert final["report.evaluations.epsilon_de"] >= 35_000
    assert final["s.best_violation"] == 0


def test_a_point_is_enough_without_bounds_whatever_the_units():
    objective = "abs(x[0] / 2.1e11 - 1) + abs(x[1] / 3e-7 - 1)"
    final = solve(objective, "population = [1e11, 1e-7]", 4000, *INTERPRETED)
    assert final["s.best_x"] == pytest.approx([2.1e11, 3e-7], rel=1e-6)


def test_many_variables_keep_no_matrix():
    final = solve("sum((x - 1) ** 2)", "fill([500], -5), 5", 30_000)
    assert final["s.best_fitness"] < 5
    assert not any(np.shape(value) == (500, 500) for value in final.values())


@pytest.mark.parametrize(("objectives", "method"), [(2, "nsga2"), (4, "nsga3")])
def test_several_objectives(objectives, method):
    objective = f"problems.dtlz2(x, {objectives})"
    final = solve(objective, "zeros([8]), 1, size = 20", 2000, *INTERPRETED, imports="problems")
    assert used(final) == {method}
    assert final["s.fitness"].shape == (20, objectives)
    assert np.median(np.linalg.norm(final["s.fitness"], axis=1)) < 1.05
    assert final["s.done"]


def test_an_extern_gets_only_the_rows_that_are_counted_and_the_best_is_one_of_them():
    Path("worker.sh").write_text(
        """tee rows | while read -r tag a b; do echo "$tag ${a#-}"; done"""
    )
    source = """import auto
extern objective f(x: real[2]) -> real
state s = auto.start(f, [-1, 0], [4, 1], budget = 5000)
generation { s = auto.step(s) }
stop when s.done
"""
    binding = ("--extern", "f=cmd:sh worker.sh", "--workers", 1)
    final = final_values(Path(), source, "-g", 5000, *binding, *F64, *INTERPRETED)
    rows = np.loadtxt("rows")[:, 1:]
    assert len(rows) == final["s.evaluations"]
    assert final["s.best_fitness"] == abs(rows[:, 0]).min()
    assert final["s.best_x"].tolist() in rows.tolist()
    assert np.count_nonzero(final["s.turns"]) >= 5


CHAIN = "abs(concat(x[1:] - sin(2 * x[:-1]), [x[0] - 1])) - 0.1"


@pytest.mark.parametrize("fitness", ["sum([1, 2, -2] * x)", "x[1:]"])
def test_the_units_of_constraints_do_not_move_a_bit(fitness):
    def run(exponents):
        units = f"2.0 ** {exponents}"
        objective = f"""{{fitness: {fitness}, constraints: ({units})[:3] * ({CHAIN}),
            equalities: ({units})[3] * (x[0] - 1.05), tolerance: ({units})[3] * 0.03}}"""
        source = program("auto", objective, f"{BOX}, size = 10", tracks=TRACKS)
        return final_values(Path(), source, "--evaluations", 2500, *F64, *INTERPRETED)

    alike, unlike = run([0, 0, 0, 0]), run([40, -40, 0, 20])
    assert alike["uncounted"] == 0 and alike["s.violation"].min() == 0
    np.testing.assert_array_equal(alike["s.x"], unlike["s.x"])
    np.testing.assert_array_equal(alike["s.violation"], unlike["s.violation"])


def test_weighing_leaves_the_same_points_feasible():
    source = """import search, units
fn f(x) = {fitness: 0, constraints: x[0], equalities: x[1], tolerance: 1e-4}
let h = 1e-4 * (1 + 2.0 ** -52 * arange(-2, 3))
let x = concat(stack(zeros([5]), h, axis = 1), [[1e-300, 0], [0, 0]])
state own = search.evaluate(f, x).violation == 0
state weighed = map(fn(k) = search.evaluate(units.divided(f, [1e30, k]), x).violation == 0,
                    linspace(1, 2, 50))
"""
    final = final_values(Path(), source, "-g", 0, *F64, *INTERPRETED)
    assert final["own"].tolist() == [True, True, True, False, False, False, True]
    assert (final["weighed"] == final["own"]).all()


def test_a_small_budget_is_enough_for_mixed_variables():
    objective = "(log(x[0]) + 7) ** 2 + log(x[1] / 12) ** 2 + abs(x[2] - 0.3) ** 3 + (x[3] != 2)"
    space = """concat(variables.log_scaled(1e-6, 1), variables.integer(1, 64, is_log = true),
                      variables.real(0, 0.5), variables.categorical(4))"""
    final = solve(objective, f"space = {space}", 300, *INTERPRETED, imports="variables")
    assert "lq_cmaes" in used(final)
    assert final["s.best_x"] == pytest.approx([np.exp(-7), 12, 0.3, 2], rel=0.02)


@pytest.mark.parametrize(
    "objective",
    [
        "problems.rastrigin(x - 1.3)",
        "{fitness: problems.rastrigin(x - 1.3), constraints: [sum(x) - 2, x[0] - x[1]]}",
    ],
)
def test_a_run_that_its_budget_ends_reports_that(objective):
    source = program("auto", objective, "fill([5], -5), 5", tracks=TRACKS, imports="problems")
    Path("a.evo").write_text(source)
    for budget in np.geomspace(20, 20_000, 8).astype(int):
        run = evoc_json("run", "a.evo", "--evaluations", budget, "--target", "cpu", *F64)
        assert budget - 400 < run["evaluations"] <= budget
        assert run["tracks"]["report.stopped.budget_spent"], budget


@pytest.mark.parametrize("upper", ["[2, 5]", "[2, 2]"])
def test_a_sweep_passes_over_fixed_variables(upper):
    final = solve("sum(abs(x - 3))", f"[2, 2], {upper}", 2500, *INTERPRETED)
    assert "sweeps" in used(final)
    assert final["report.stopped.budget_spent"] or final["report.stopped.searches_agree"]


def test_the_least_point_of_a_lattice_is_not_the_rounded_one():
    """Two integers in a narrow valley, with a real variable that follows them."""
    source = """import lattice, mixed, variables
let box = mixed.box(none, none, space = concat(variables.integer(-9, 9, 2), variables.real(-9, 9)))
let A = f64([[30, -30, 0], [1, 1, 0], [5, 0, -5]])
state z = lattice.least(box, zeros([3]), ones([3]), -f64([9, 5.1, 1]) @ A, transpose(A) @ A, 3)
"""
    rows, wanted = np.array([[30, -30, 0], [1, 1, 0], [5, 0, -5]]), np.array([9, 5.1, 1])
    points = [(i, j, i - 0.2) for i in range(-8, 10) for j in range(-9, 10)]
    expected = min(points, key=lambda z: np.sum((rows @ z - wanted) ** 2))
    assert np.rint(np.linalg.solve(rows, wanted)[:2]).tolist() != list(expected[:2])
    assert final_values(Path(), source, "-g", 0, *F64, *INTERPRETED)["z"] == pytest.approx(expected)
