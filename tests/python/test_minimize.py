"""pyevoc.minimize. Most tests share a few compiled programs."""

import pickle
import sys

import numpy as np
import pyevoc
import pytest
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint, rosen

BOX = [(-5, 5), (-4, 6)]
DE = {"algorithm": "de", "size": 13}


def sphere(x):
    return (x * x).sum(axis=-1)


def test_the_result_is_like_scipys():
    points = []

    def f(x, offset):
        points.append(x.copy())
        score = rosen(x) + offset
        x[:] = np.nan
        return score

    result = pyevoc.minimize(f, Bounds([-5, -4], [5, 6]), "cmaes", args=(3,))
    assert (result.success, result.status, result["message"]) == (True, 0, result.message)
    assert result.x == pytest.approx([1, 1], abs=1e-5)
    assert result.fun == rosen(result.x) + 3 == min(map(rosen, points)) + 3
    assert result.nfev == len(points) < 2000
    assert 0 < result.nfev - 6 * (result.nit + 1) < 30
    assert points[0].dtype == np.float64
    assert not hasattr(result, "jac")
    assert pickle.loads(pickle.dumps(result)).fun == result.fun
    batched = pyevoc.minimize(lambda x: rosen(x.T) + 3, BOX, "cmaes", vectorized=True)
    assert str(batched) == str(result) != str(pyevoc.minimize(f, BOX, "cmaes", seed=1, args=3))


@pytest.mark.parametrize(("scale", "offset"), [(1e-20, 0), (1e20, 0), (1, 1e6)])
def test_convergence_does_not_depend_on_the_units(scale, offset):
    bounds = np.array(BOX) + offset
    result = pyevoc.minimize(lambda x: scale * sphere(x - offset - 1), bounds, "cmaes")
    assert result.success
    assert result.x - offset == pytest.approx([1, 1], abs=1e-8)


@pytest.mark.parametrize("budget", [1, 13, 100])
def test_the_budget_is_kept_exactly(budget):
    scores = []
    result = pyevoc.minimize(
        lambda x: scores.append(sphere(x)) or scores[-1], BOX, **DE, evaluations=budget
    )
    assert (result.nfev, len(scores), result.fun) == (budget, budget, min(scores))
    assert (result.status, result.success) == (1, False)
    assert not pyevoc.minimize(sphere, BOX, **DE, evaluations=budget, tol=None).success


def test_a_start_needs_no_bounds_and_restarts_use_the_whole_budget():
    options = {"sigma": 2, "max_size": 12}
    result = pyevoc.minimize(sphere, x0=[50, 50], options=options, evaluations=3000)
    assert (result.nfev, result.success) == (3000, True)
    assert result.fun < 1e-12


@pytest.mark.parametrize(
    "constraints",
    [
        lambda x: 2 - x[0] - x[1],
        {"type": "ineq", "fun": lambda x, least: x[0] + x[1] - least, "args": (2,)},
        [NonlinearConstraint(np.sum, 2, np.inf), lambda x: x - 4],
        LinearConstraint([[-1, -1]], ub=-2),
        Bounds(1, 3),
    ],
)
def test_constraints(constraints):
    result = pyevoc.minimize(sphere, BOX, constraints=constraints, tol=1e-6, evaluations=3000)
    assert (result.success, result.violation) == (True, 0)
    assert result.x == pytest.approx([1, 1], abs=1e-2)


def test_failures_are_reported():
    result = pyevoc.minimize(sphere, BOX, constraints=lambda x: 7 - x[0], evaluations=300)
    assert (result.success, result.status) == (False, 3)
    assert result.violation == pytest.approx(2, abs=0.01)
    result = pyevoc.minimize(lambda x: np.nan, BOX, evaluations=100)
    assert (result.success, result.status) == (False, 4)


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_masked_score_is_a_failed_one(vectorized):
    def root(x):
        return 1 + np.ma.sqrt(x[..., 0])

    result = pyevoc.minimize(root, BOX, vectorized=vectorized, evaluations=100)
    assert result.x[0] >= 0 and result.fun >= 1


def test_a_constraints_stop_iteration_passes_through():
    with pytest.raises(StopIteration):
        pyevoc.minimize(sphere, BOX, constraints=lambda x: next(iter(())))


def test_an_interrupt_that_raises_nothing_does_not_end_the_search():
    optimizer = pyevoc.Optimizer("cmaes", BOX)
    optimizer.tell(sphere(optimizer.ask()))
    optimizer._run.interrupt()
    assert optimizer.ask().shape == (6, 2)


def test_a_callback_watches_and_stops():
    seen = []
    for algorithm in ("auto", "cmaes"):
        seen.clear()
        result = pyevoc.minimize(
            sphere, BOX, algorithm, callback=lambda r: seen.append(r) or r.nit == 3
        )
        assert (result.status, result.success, result.fun) == (2, False, seen[-1].fun)
        assert ([each.nit for each in seen], result.nfev) == ([0, 1, 2, 3], seen[-1].nfev)
    assert [each.nfev for each in seen] == [6, 12, 18, 24]
    assert pyevoc.minimize(sphere, BOX, callback=lambda r: next(iter(()))).nit == 0


def test_a_callback_takes_scipys_forms():
    def run(callback):
        return pyevoc.minimize(sphere, BOX, "cmaes", callback=callback)

    results, points, pairs = [], [], []
    run(lambda *, intermediate_result: results.append(intermediate_result))
    run(lambda xk: points.append(xk.copy()) or xk.fill(np.nan))
    last = run(lambda point, progress: pairs.append((point, progress)))
    assert np.array_equal(points, [each.x for each in results])
    assert np.array_equal(points, [point for point, _ in pairs])
    assert len(points) == last.nit + 1
    assert pairs[0][1] < 1e-12 and pairs[-1][1] >= 1
    assert run(lambda intermediate_result: intermediate_result.fun < 1e-3).status == 2
    assert run(lambda xk, convergence=0: convergence > 1e-9).status == 2


def test_an_exception_passes_through_with_a_hint_only_if_it_is_about_axes():
    with pytest.raises(IndexError) as caught:
        pyevoc.minimize(lambda x: x[:, 0], BOX)
    assert sys.version_info < (3, 11) or "vectorized=True" in caught.value.__notes__[0]
    with pytest.raises(ValueError, match="could not convert") as caught:
        pyevoc.minimize(lambda x: float("x"), BOX)
    assert not hasattr(caught.value, "__notes__")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"f": np.abs}, "one number.*vectorized=True"),
        ({"f": np.sum, "vectorized": True}, r"shape \(10,\)"),
        ({"f": lambda x: None}, "not None"),
        ({"algorithm": "nsga2"}, "at least 2 scores"),
        ({"callback": "print"}, "must be a function"),
        ({"evaluations": 0}, "whole number"),
        ({"constraints": LinearConstraint([[1, 1, 1]], 1, 1)}, "3 columns, for 2 variables"),
        ({"constraints": lambda x: x[0] < 1}, "not bools"),
        ({"constraints": "x > 0"}, "a function or one of SciPy's"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(pyevoc.InputError, match=message):
        pyevoc.minimize(**{"f": sphere, "bounds": BOX, **arguments})


def test_a_local_search_ends_once_it_has_settled():
    result = pyevoc.minimize(lambda x: np.sum(np.cumsum(x - 1) ** 2), [(-5, 5)] * 3, "bfgs")
    assert result.success
    assert result.fun < 1e-20
    assert result.nfev < 1000
