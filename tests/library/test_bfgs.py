"""The local search reaches the last digits in few evaluations, and knows when it has."""

import numpy as np
import pytest
from algorithms import INTERPRETED, history, program
from numpy.testing import assert_allclose
from support import final_values

EXACT = (*INTERPRETED, "--precision", "f64")
BOX = "lower = -5, upper = 5, mean = [-1.2, 1, 0.5, 2]"
ROSENBROCK = "sum(100 * (z[1::2] - z[::2] ** 2) ** 2 + (1 - z[::2]) ** 2)"


def settle(folder, objective, start=BOX, options=EXACT):
    source = program("bfgs", objective, start) + "stop when s.settled"
    final = final_values(folder, source, "--evaluations", 3000, *options)
    assert final["s.settled"]
    return final


@pytest.mark.parametrize(
    ("units", "scale", "offset", "error"),
    [
        ([1, 1, 1, 1], 1, 0, 1e-12),
        ([1e-6, 1, 1e6, 1e-3], 1, 0, 1e-10),
        ([1, 1, 1, 1], 1e-30, 0, 1e-12),
        ([1, 1, 1, 1], 1e30, 1e33, 1e-5),
    ],
)
def test_a_curved_valley_in_any_units(tmp_path, units, scale, offset, error):
    objective = f"{scale} * {ROSENBROCK.replace('z', f'(x / {units})')} + {offset}"
    final = settle(tmp_path, objective, f"mean = [0.3, 0.5, 0.5, 2] * {units}")
    assert_allclose(final["s.best_x"], units, rtol=error)
    assert final["s.evaluations"] < 1000


def test_the_last_digits_of_f32(tmp_path):
    final = settle(tmp_path, ROSENBROCK.replace("z", "x"), "mean = zeros([4])", INTERPRETED)
    assert_allclose(final["s.best_x"], 1, rtol=1e-5)


def test_it_learns_a_turned_bowl_in_about_a_step_for_each_variable(tmp_path):
    objective = "sum(10 ** linspace(0, 4, d) * cumsum(x - 1) ** 2)"
    source = program("bfgs", objective, "mean = zeros([6])", tracks="track best = s.best_fitness")
    assert history(tmp_path, source, "-g", 15, *EXACT)["best"][-1] < 1e-9


def test_a_gradient_takes_one_evaluation_for_each_free_variable(tmp_path):
    start = "lower = where(arange(30) < 20, -5, 1), upper = 1, mean = fill([30], -2)"
    source = program("bfgs", "sum(cumsum(x) ** 2)", start, tracks="track spent = evaluations")
    spent = np.diff(history(tmp_path, source, "-g", 4, *EXACT)["spent"])
    assert 40 < spent[0] < 46
    assert np.all((spent[1:] > 20) & (spent[1:] < 26))


def test_it_lands_on_the_bounds_that_hold_the_minimum(tmp_path):
    objective = "sum((x - [17, -9, 1, 0]) ** 2) + 10 * (x[0] - x[2]) ** 2 + (x[1] - x[3]) ** 2"
    final = settle(tmp_path, f"where(all(abs(x) <= 5), {objective}, -1)")
    assert final["s.best_x"][:2].tolist() == [5, -5]
    assert_allclose(final["s.best_x"][2:], [51 / 11, -2.5], rtol=1e-7)
    assert final["s.evaluations"] < 250


def test_random_points_lead_on_where_there_is_no_gradient(tmp_path):
    final = settle(tmp_path, "floor(10 * abs(x[0] - 1))", "mean = [1.35], sigma = 1")
    assert final["s.best_fitness"] == 0


def test_it_descends_the_violation_into_a_small_feasible_region(tmp_path):
    objective = "{fitness: sum((x - 3) ** 2), constraints: [sum((x - 3.001) ** 2) - 1e-4]}"
    source = program("bfgs", objective, BOX)
    final = final_values(tmp_path, source, "--evaluations", 60, *EXACT)
    assert final["s.best_violation"] == 0
    assert final["s.best_fitness"] < 1e-12
