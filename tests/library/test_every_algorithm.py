"""What every algorithm promises, and the faults that other libraries have had."""

import re

import numpy as np
import pytest
from algorithms import ALGORITHMS, BOX, INTERPRETED, history, program, start_parameters
from support import evoc, final_values

pytestmark = pytest.mark.parametrize("name", ALGORITHMS)


def test_the_record_keeps_true_counts_and_the_best(tmp_path, name):
    tracks = """
track best = s.best_fitness
track again = f(s.best_x)
track present = min(s.fitness)
track uncounted = evaluations - s.evaluations
track own_generation = s.generation
"""
    source = program(name, "sum((x - 1) ** 2)", BOX, tracks=tracks)
    run = history(tmp_path, source, "-g", 30, *INTERPRETED)
    assert np.all(np.diff(run["best"]) <= 0)
    assert run["best"][-1] < run["best"][0]
    assert np.array_equal(run["best"], run["again"])
    assert np.all(run["best"] <= run["present"])
    assert not run["uncounted"].any()
    assert np.array_equal(run["own_generation"], run["generation"])


def test_nothing_is_evaluated_outside_the_bounds_even_equal_ones(tmp_path, name):
    objective = "where(x[0] >= 0 and x[0] <= 1 and x[1] == 2, -x[0], -1000)"
    source = program(name, objective, "lower = [0, 2], upper = [1, 2]")
    final = final_values(tmp_path, source, "-g", 40, *INTERPRETED)
    assert -1 <= final["s.best_fitness"] < -0.9
    assert final["s.best_x"][1] == 2


@pytest.mark.parametrize("size", [1, 2, 3, 5, 13])
def test_a_size_runs_or_is_told_the_least(tmp_path, name, size):
    tracks = (
        "track rows = s.x.shape[0]\ntrack sound = not any(isnan(s.x))\ntrack best = s.best_fitness"
    )
    source = program(name, "sum(x * x)", f"{BOX}, size = {size}", tracks=tracks)
    (tmp_path / "a.evo").write_text(source)
    done = evoc("run", tmp_path / "a.evo", "-g", 0, *INTERPRETED, status=None)
    if done.returncode != 0:
        assert size < int(re.search(r"at least (\d+)", done.stderr)[1]) <= 13
        return
    run = history(tmp_path, source, "-g", 12, *INTERPRETED)
    assert np.all(run["rows"] == size)
    assert np.all(np.isfinite(run["best"]))
    assert run["sound"].all()


def test_one_variable(tmp_path, name):
    source = program(name, "(x[0] - 3) ** 2", "lower = [0], upper = [5]")
    final = final_values(tmp_path, source, "-g", 60, *INTERPRETED)
    assert final["s.best_x"] == pytest.approx([3], abs=0.01)


@pytest.mark.parametrize("bad", ["nan", "inf"])
def test_it_recovers_from_generations_in_which_every_score_is_bad(tmp_path, name, bad):
    objective = f"where(gen < 3 or uniform([]) < 0.3, {bad}, sum((x - 1) ** 2))"
    source = program(name, objective, BOX, tracks="track best = s.best_fitness")
    best = history(tmp_path, source, "--evaluations", 30_000)["best"]
    assert not np.isfinite(best[2])
    assert best[-1] < min(0.05, best[3])


def test_it_finds_the_one_part_of_the_box_that_does_not_fail(tmp_path, name):
    objective = "where(all(abs(x - 3) < 0.5), sum((x - 3) ** 2), nan)"
    start = "mean" if "mean" in start_parameters(name) else "population"
    source = program(name, objective, f"{BOX}, size = 13, {start} = [-4, -4, -4]")
    source += "stop when s.best_fitness < 0.3"
    final = final_values(tmp_path, source, "--evaluations", 30_000, *INTERPRETED)
    assert final["s.best_fitness"] < 0.3


def test_a_score_of_minus_infinity_wins_and_harms_nothing(tmp_path, name):
    objective = "where(gen == 2, -inf, sum(x * x))"
    final = final_values(tmp_path, program(name, objective, BOX), "-g", 10, *INTERPRETED)
    assert final["s.best_fitness"] == -np.inf
    assert np.all(np.abs(final["s.x"]) <= 5)


def test_feasible_individuals_come_first(tmp_path, name):
    objective = "{fitness: sum(x * x), constraints: [3 - x[0], 3 - x[1]]}"
    source = program(name, objective, BOX)
    final = final_values(tmp_path, source, "--evaluations", 30_000, "--target", "cpu")
    assert final["s.best_violation"] == 0
    assert 18 <= final["s.best_fitness"] < 19


def test_a_warm_start_needs_no_bounds_and_is_not_forgotten(tmp_path, name):
    if "population" in start_parameters(name):
        start, worst = "size = 13, population = 700 + linspace(0, 3, 13)[:, none] * [1, -1, 2]", 0
    else:
        start, worst = "mean = [700, 700, 700], sigma = 0.001", 1e-4
    if name in ("map_elites", "cvt_map_elites", "cma_mae"):
        start += ", lower = 690, upper = 710"
    source = program(name, "sum((x - 700) ** 2)", start, tracks="track best = s.best_fitness")
    assert np.all(history(tmp_path, source, "-g", 5, *INTERPRETED)["best"] <= worst)


def test_it_nests_and_takes_a_plain_function(tmp_path, name):
    source = f"""import {name}
fn begin(i) = {name}.start(fn(x) = sum((x - 1) ** 2), {BOX}, size = 13)
state s = map(begin, arange(2))
generation {{ s = map({name}.step, s) }}
track uncounted = evaluations - sum(s.evaluations)
"""
    final = final_values(tmp_path, source, "-g", 3, *INTERPRETED)
    assert final["uncounted"] == 0
    assert final["s.generation"].tolist() == [3, 3]
    assert not np.array_equal(*final["s.x"])
