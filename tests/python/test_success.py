"""`minimize` finds known least values, and claims success only where it has settled."""

import numpy as np
import pyevoc
import pytest
from ordinary_problems import FIRST, SECOND, rosenbrock

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:ordinary_problems")

PROBLEMS = FIRST | SECOND
BOX = [(-5, 5)] * 2


def bowl(x):
    return np.sum((x - 1) ** 2, axis=-1)


def solve(name, algorithm, **arguments):
    problem = PROBLEMS[name]
    result = pyevoc.minimize(problem.f, problem.bounds, algorithm, x0=problem.x0, **arguments)
    return result, problem.is_solved_by(result.fun)


# Each number of variables compiles anew, so these have 2 or 3. `tools/dev ordinary` runs them all.
@pytest.mark.parametrize(
    "name",
    [
        "Misra1a",
        "Misra1a, no bounds",
        "BoxBOD",
        "Easom",
        "A penalty outside a cube",
        "NaN outside a cube",
        "Generous bounds",
        "A large offset",
        "Pascals beside a ratio",
        "Rat42",
        "Rastrigin, no bounds",
        "An idle variable",
        "A date in seconds",
        "On the bounds",
    ],
)
def test_auto_finds_the_least_value(name):
    result, is_right = solve(name, "auto", evaluations=10_000)
    assert is_right and result.success


def test_auto_follows_a_long_narrow_valley_without_bounds():
    result, is_right = solve("MGH10, no bounds", "auto")
    assert is_right and result.success


def test_auto_leaves_its_first_minimum_and_stops_early_on_a_bowl():
    def two_bowls(x):
        return min(bowl(x), 5 * bowl(x + 5) - 1)

    start = {"x0": [1, 1], "options": {"sigma": 0.1}}
    assert pyevoc.minimize(two_bowls, BOX, "cmaes", **start).fun == 0
    assert pyevoc.minimize(two_bowls, BOX, **start, evaluations=5000).fun == pytest.approx(-1)
    result = pyevoc.minimize(bowl, BOX, vectorized=True)
    assert (result.status, result.success) == (0, True)
    assert result.nfev < 10_000 and result.fun < 1e-25
    assert str(result) == str(pyevoc.minimize(bowl, BOX))


@pytest.mark.parametrize(
    ("arguments", "f", "x"),
    [
        ({"bounds": [(-999, 999)] * 2, "options": {"genes": "integer"}}, bowl, [1, 1]),
        ({"options": {"genes": "binary", "length": 4}}, lambda x: x @ [1, -1, -1, 1], [0, 1, 1, 0]),
        ({"options": {"genes": "permutation", "length": 3}}, lambda x: x @ [1, 3, 2], [2, 0, 1]),
        ({"bounds": [(2, 2), (-5, 5)]}, bowl, [2, 1]),
        ({"bounds": BOX, "x0": np.linspace([-4, 4], [4, 3], 12)}, bowl, [1, 1]),
        ({"bounds": [(2, None), (None, None)], "x0": [5, 0]}, bowl, [2, 1]),
    ],
)
def test_auto_takes_other_kinds_of_variable(arguments, f, x):
    result = pyevoc.minimize(f, **arguments)
    assert result.success
    assert result.x.astype(float) == pytest.approx(x, abs=1e-6)


@pytest.mark.parametrize("algorithm", ["cmaes", "de", "pso"])
@pytest.mark.parametrize("name", ["Misra1a", "Misra1b", "BoxBOD", "Easom", "A large offset"])
def test_success_is_claimed_only_at_the_minimum(name, algorithm):
    for seed in range(2):
        result, is_right = solve(name, algorithm, seed=seed, evaluations=4000)
        assert is_right or not result.success


@pytest.mark.parametrize("algorithm", ["auto", "cmaes", "de"])
def test_a_plateau_and_noise_are_no_success_but_a_flat_floor_is(algorithm):
    def run(f):
        result = pyevoc.minimize(f, BOX, algorithm, evaluations=6000)
        return result.success, result.status

    assert run(lambda x: 1e10) == (False, 6)
    random = np.random.default_rng(0)
    assert not run(lambda x: bowl(x) + random.normal())[0]
    assert run(lambda x: max(bowl(x), 1))[0]


def test_a_search_that_ends_away_from_its_best_point_is_no_success():
    result = pyevoc.minimize(lambda x: -1 if x[0] == 4 else bowl(x), BOX, "cmaes", x0=[4, 4])
    assert (result.fun, result.status, result.success) == (-1, 5, False)


def test_a_population_that_collapses_in_a_narrow_valley_is_no_success():
    def valley(x):
        return 1e8 * (x[0] - x[1]) ** 2 + (x[0] + x[1]) ** 2

    result = pyevoc.minimize(valley, BOX, "de", x0=np.ones((100, 2)))
    assert (result.status, result.success) == (5, False)


@pytest.mark.parametrize(("evaluations", "is_found"), [(400, False), (20_000, True)])
def test_a_budget_that_ends_on_the_floor_of_a_crease_is_no_success(evaluations, is_found):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]

    def crease(x):
        return np.logspace(0, 3, 4) @ abs(turn @ (x - 1))

    for seed in range(1 if is_found else 8):
        result = pyevoc.minimize(crease, [(-5, 5)] * 4, evaluations=evaluations, seed=seed)
        assert (result.fun < 1e-9, result.success) == (is_found, is_found)


@pytest.mark.parametrize("algorithm", ["cmaes", "de", "pso"])
@pytest.mark.parametrize("centre", [0, 1])
def test_finding_the_minimum_and_then_spending_the_budget_is_a_success(algorithm, centre):
    result = pyevoc.minimize(
        lambda x: bowl(x + 1 - centre), BOX, algorithm, evaluations=6000, tol=None, vectorized=True
    )
    assert (result.nfev, result.status, result.success) == (6000, 1, True)


@pytest.mark.parametrize("algorithm", ["auto", "cmaes", "de", "openes"])
@pytest.mark.parametrize("evaluations", [1, 200])
def test_the_result_is_never_worse_than_the_start(algorithm, evaluations):
    result = pyevoc.minimize(rosenbrock, BOX, algorithm, x0=[1, 1], evaluations=evaluations)
    assert (result.fun, *result.x) == (0, 1, 1)


@pytest.mark.parametrize("algorithm", ["auto", "cmaes", "openes"])
def test_with_no_bounds_the_first_step_follows_each_variables_size(algorithm):
    points, start = [], np.array([-1e11, 1e-9])
    pyevoc.minimize(lambda x: points.append(x) or 0, None, algorithm, x0=start, evaluations=7)
    assert np.all(abs(np.log10(np.std(points, axis=0) / abs(start)) + 0.5) < 1)
