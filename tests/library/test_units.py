"""The algorithms for several objectives do as well whatever the objectives' units."""

import numpy as np
import pytest
from algorithms import MULTI_OBJECTIVE, program, sized
from scipy.spatial.distance import cdist
from support import evoc, final_values

CPU = ("--target", "cpu", "--threads", 1)


def simplex(objectives):
    return np.random.default_rng(0).dirichlet(np.ones(objectives), 500)


def sphere(objectives):
    points = simplex(objectives)
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def igd(scores, front):
    return cdist(front, scores[np.isfinite(scores).all(axis=1)]).min(axis=1).mean()


def final_scores(folder, name, objective, start, evaluations):
    source = program(name, objective, start, imports="problems")
    return final_values(folder, source, "--evaluations", evaluations, *CPU)["s.fitness"]


ALONG = np.linspace(0, 1, 200)
# The objective, with {} for the change of units; its variables; the true front; and a fair IGD.
CASES = {
    "two": ("problems.zdt1(x){}", 6, np.stack([ALONG, 1 - np.sqrt(ALONG)], axis=1), 0.03),
    "four-constrained-and-failing": (
        "{{fitness: where(uniform([4]) < 0.05, nan, problems.dtlz2(x, 4)){},"
        " constraints: [0.4 - x[5]]}}",
        6,
        sphere(4),
        0.25,
    ),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("name", MULTI_OBJECTIVE)
def test_units_and_offsets_make_no_difference(tmp_path, name, case):
    objective, variables, front, fair = CASES[case]
    powers, offsets = np.array([[-1, 1, 0, 0.5], [30, -30, 0, 10]])[:, : front.shape[1]]
    units = f"10.0 ** (decades * {powers.tolist()})"
    changed = objective.format(f" * {units} + {offsets.tolist()} * {units} * abs(decades) / 6")
    start = f"zeros([{variables}]), 1, {sized(name, 56, samples=1000)}"
    source = program(name, changed, start, imports="problems")
    (tmp_path / "a.evo").write_text(source.replace("objective", "param decades = 0.0\nobjective"))

    def result(decades):
        options = ("--set", f"decades={decades}", "--evaluations", 8000, "--runs", 5, *CPU)
        evoc("run", tmp_path / "a.evo", *options, "--save", tmp_path / "{run}.npz")
        runs = np.array([np.load(tmp_path / f"{run}.npz")["s.fitness"] for run in range(5)])
        restored = runs / 10.0 ** (decades * powers) - offsets * abs(decades) / 6
        return np.median([igd(scores, front) for scores in restored])

    plain = result(0)
    assert plain < fair
    assert result(6) < 1.3 * plain
    assert result(-6) < 1.3 * plain


@pytest.mark.parametrize(("share", "penalty"), [(0.3, "10.0 ** uniform([], 8, 12)"), (0.85, 1e10)])
@pytest.mark.parametrize("name", ["moead", "rvea", "rveaa"])
def test_a_penalty_is_not_taken_for_a_unit(tmp_path, name, share, penalty):
    added = f"where(uniform([]) < {share}, {penalty}, 0)"
    objective = f"problems.dtlz2(x) * [1, 10, 100] + [0, {added}, 0]"
    scores = final_scores(tmp_path, name, objective, "zeros([6]), 1, 91", round(5000 / (1 - share)))
    assert igd(scores / [1, 10, 100], sphere(3)) < 0.065


def test_nor_are_the_poor_children_that_pass_through_rveas_empty_places(tmp_path):
    scores = final_scores(tmp_path, "rvea", "problems.dtlz1(x)", "zeros([7]), 1, 91", 50000)
    assert igd(scores, simplex(3) / 2) < 0.022


def test_rvea_mostly_spreads_from_a_first_front_that_is_all_but_a_point(tmp_path):
    """In a random point of DTLZ4, two objectives are usually below 1e-10."""
    source = """import rvea, problems
state s = map(fn(run) = rvea.start(problems.dtlz4, zeros([12]), 1, 91), arange(60))
generation { s = map(rvea.step, s) }
"""
    scores = final_values(tmp_path, source, "-g", 40, *CPU)["s.fitness"]
    assert np.all(np.nanmax(scores, axis=1) > 0.9, axis=1).mean() >= 0.9


def test_moead_reaches_the_corners_that_its_first_population_is_far_from(tmp_path):
    """A random point of DTLZ2 is near 0 in the first of many objectives."""
    scores = final_scores(tmp_path, "moead", "problems.dtlz2(x, 10)", "zeros([19]), 1, 110", 50000)
    np.testing.assert_allclose(scores.max(axis=0), 1, atol=0.05)


def test_moead_does_not_shrink_to_the_end_where_the_easy_objective_is_least(tmp_path):
    source = """import moead, problems
state s = map(fn(run) = moead.start(problems.zdt2, zeros([30]), 1), arange(6))
generation { s = map(moead.step, s) }
"""
    first = final_values(tmp_path, source, "-g", 99, *CPU)["s.fitness"][..., 0]
    assert np.all(np.ptp(first, axis=1) > 0.9)


def test_moead_takes_directions_that_aim_at_a_part_of_the_front_in_the_given_units(tmp_path):
    weights = np.linspace([0.6, 0.4], [0.8, 0.2], 20)
    start = f"0, 1, population = [[0, 0], [1, 0]], directions = {weights.tolist()}"
    scores = final_scores(tmp_path, "moead", "[x[0], 2 - 2 * x[0]] + x[1]", start, 8000)
    # At its optimum, a subproblem's weighted distances are equal.
    np.testing.assert_allclose(scores[:, 0], 2 * weights[:, 1] / (weights @ [1, 2]), atol=0.03)
