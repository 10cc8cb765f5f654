"""Equalities in `minimize`, plain and traced."""

import numpy as np
import pytest
from pyevoc import InputError, Integer, Real, minimize, trace
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint
from support import ROOT, code_blocks

pytestmark = pytest.mark.usefixtures("in_tmp_path")

BOX = [(-2, 2)] * 3
SLOPE = np.array([1.0, 2, -2])
SPHERE = {"type": "eq", "fun": lambda x: x @ x - 1}


def tilt(x):
    return SLOPE @ x


def bowl(x):
    return x @ x


@pytest.mark.parametrize(
    "constraints",
    [
        {"type": "eq", "fun": lambda x, total: x.sum() - total, "args": (3,)},
        NonlinearConstraint(lambda x: [x.sum(), x[0]], [3, -np.inf], [3, 1.5]),
        LinearConstraint(sparse.csr_array([[1, 1, 1], [1, 0, 0]]), [3, 0], [3, 2]),
        Bounds([1, 1, 1], [1, 2, 1]),
        # The same plane four times.
        [
            LinearConstraint([[1, 1, 1], [2, 2, 2], [1, 1, 1]], [3, 6, 3], [3, 6, 3]),
            NonlinearConstraint(lambda x: np.exp(x.sum() - 3), 1, 1),
        ],
    ],
)
def test_each_form(constraints):
    result = minimize(bowl, BOX, "cmaes", constraints=constraints)
    assert (result.success, result.violation) == (True, 0)
    assert result.x == pytest.approx([1, 1, 1], abs=1e-6)


def test_the_manuals_example():
    (block,) = code_blocks(ROOT / "docs" / "constraints.md", "python")
    exec(block, {})


def test_f_gets_only_weights_that_sum_to_one():
    seen = []

    def risk(weights):
        seen.append(weights)
        return np.sum(weights**2 * [1, 2, 1, 1], axis=1) + 5 * weights[:, 3]

    budget = LinearConstraint(np.ones(4), 1, 1)
    result = minimize(risk, [(0, 1)] * 4, constraints=budget, vectorized=True, evaluations=5000)
    assert result.success and result.x == pytest.approx([0.4, 0.2, 0.4, 0], abs=1e-6)
    weights = np.concatenate(seen)
    assert len(weights) == result.nfev
    assert weights.min() >= 0 and abs(weights.sum(axis=1) - 1).max() < 1e-14


@pytest.mark.parametrize("unit", [1e-100, 1e-12, 1e-4, 1e6, 1e100])
def test_units_do_not_decide_the_result(unit):
    constraints = [
        NonlinearConstraint(lambda x: unit * np.sum(x * x, axis=1), unit, unit),
        LinearConstraint([0, 1 / unit, 1 / unit], 0, 0),
        lambda x: unit * (-0.2 - x[:, 0]),
    ]
    result = minimize(
        lambda x: x @ SLOPE, BOX, constraints=constraints, vectorized=True, evaluations=2000
    )
    assert result.violation == 0
    assert result.x == pytest.approx([-0.2, -(0.48**0.5), 0.48**0.5], abs=1e-6)
    assert abs(result.x @ result.x - 1) < 1e-14


@pytest.mark.parametrize(
    "constraints",
    [
        LinearConstraint([[1, 1, 1], [1, 1, 1]], [1, 1.00001], [1, 1.00001]),
        LinearConstraint([1e-30, 0, 0], 3e-30, 3e-30),
        {"type": "eq", "fun": lambda x: 1e-30 * (x @ x + 1)},
        {"type": "eq", "fun": lambda x: np.floor(x[0]) - 0.5},
        {"type": "eq", "fun": lambda x: np.nan},
        [SPHERE, lambda x: 1.5 - x[0]],
    ],
)
def test_what_cannot_be_met_is_no_success(constraints):
    result = minimize(bowl, BOX, constraints=constraints, evaluations=400)
    assert (result.success, result.status) == (False, 3)
    assert result.violation != 0


def test_a_point_is_not_judged_by_the_slope_where_it_came_from():
    cliff = {"type": "eq", "fun": lambda x: 1e14 * np.sqrt(max(x[0] - 1, 0)) + 0.5}
    assert minimize(bowl, BOX, x0=[1.9, 0, 0], constraints=cliff, evaluations=1).status == 3


def test_a_search_that_stops_on_the_way_is_no_success():
    result = minimize(
        tilt, BOX, "cmaes", constraints=SPHERE, options={"sigma": 1e-17}, evaluations=500
    )
    assert result.violation == 0 and result.fun > -2.99 and not result.success


def test_equalities_may_leave_a_single_point():
    result = minimize(tilt, BOX, "cmaes", constraints=LinearConstraint(np.tri(3), 1, 1))
    assert result.success and result.x == pytest.approx([1, 0, 0])


@pytest.mark.parametrize(("precision", "error"), [("f32", 1e-5), ("f64", 1e-12)])
def test_no_bounds_and_a_start_with_no_slope(precision, error):
    given = {"x0": [0, 0, 0], "constraints": SPHERE, "precision": precision}
    result = minimize(tilt, algorithm="cmaes", **given)
    assert result.violation == 0 and result.fun == pytest.approx(-3, abs=error)


def test_an_equality_is_called_only_within_the_bounds():
    def root(x):
        assert 0 <= x[0] <= 1 and 0 <= x[1] <= 1 and x[2] == 2
        return (2 - x[0]) ** 2 + x[1] - 1.5

    bounds = [(0, 1), (0, 1), (2, 2)]
    result = minimize(lambda x: -x[0], bounds, "cmaes", constraints={"type": "eq", "fun": root})
    assert result.x == pytest.approx([1, 0.5, 2])


def test_a_front_lies_on_the_equalities():
    given = {"objectives": 2, "size": 13, "evaluations": 260, "constraints": SPHERE}
    front = minimize(lambda x: x[:2], BOX, **given)
    assert front.success and len(front.x) > 5
    assert np.array_equal(front.fun, front.x[:, :2])
    assert abs(np.sum(front.x**2, axis=1) - 1).max() < 1e-14


def test_integer_genes_meet_an_equality_exactly():
    given = {"options": {"genes": "integer"}, "evaluations": 2000}
    result = minimize(bowl, [(-9, 9)] * 3, constraints=LinearConstraint([1, 1, 1], 6, 6), **given)
    assert result.violation == 0 and result.x.sum() == 6


@pytest.mark.parametrize("prepared", [lambda f: f, trace])
def test_only_real_variables_are_moved(prepared):
    result = minimize(
        prepared(lambda v: (v["count"] - 3.4) ** 2 + v["length"] / 100),
        {"count": Integer(1, 9), "length": Real(0, 10)},
        "cmaes",
        constraints={"type": "eq", "fun": prepared(lambda v: v["count"] * v["length"] - 10)},
    )
    assert result.success and result.x == {"count": 3, "length": pytest.approx(10 / 3, abs=1e-13)}


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize("prepared", [lambda f: f, trace])
@pytest.mark.parametrize("kind", ["function", "equality", "inequality"])
def test_rounding_does_not_rule_out_a_step(kind, prepared, precision):
    constraints = {
        "function": {"type": "eq", "fun": prepared(lambda x: 1e20 * (x[0] + x[1] - 0.3))},
        "equality": LinearConstraint([1, 1], 0.3, 0.3),
        "inequality": LinearConstraint([1, 1], -np.inf, 0.3),
    }
    result = minimize(
        prepared(lambda x: (x[0] - 0.12) ** 2 + (x[1] - 0.27) ** 2 * (1 + 9 * (x[1] > 0.25))),
        [Real(0, 1, step=0.1)] * 2,
        "de",
        size=13,
        evaluations=600,
        precision=precision,
        constraints=constraints[kind],
    )
    assert result.violation == 0 and result.x == pytest.approx([0.1, 0.2])


def test_nor_does_it_rule_out_integer_genes():
    given = {"options": {"genes": "integer"}, "evaluations": 500}
    tenths = LinearConstraint([0.1, 0.1], 0.3, 0.3)
    result = minimize(bowl, [(0, 9)] * 2, constraints=tenths, **given)
    assert (result.violation, result.fun) == (0, 5)


def test_large_integers_do_not_miss_an_equality_by_one():
    given = {"integrality": True, "precision": "f32", "size": 13, "evaluations": 100}
    odd = LinearConstraint([2, 2], 400_001, 400_001)
    assert minimize(bowl, [(99_998, 100_002)] * 2, "de", constraints=odd, **given).status == 3


@pytest.mark.parametrize("prepared", [lambda f: f, trace])
def test_generous_bounds_do_not_loosen_the_tolerance(prepared):
    never = {"type": "eq", "fun": prepared(lambda x: x @ x + 1)}
    given = {"constraints": never, "precision": "f32", "evaluations": 100}
    assert minimize(prepared(bowl), [(-1e6, 1e6)] * 2, "cmaes", **given).status == 3


@pytest.mark.parametrize("prepared", [lambda f: f, trace])
def test_an_equality_holds_far_down_a_log_scale(prepared):
    result = minimize(
        prepared(lambda x: np.sum((np.log10(x) - [-15, -17]) ** 2)),
        [Real(1e-20, 1, log=True)] * 2,
        "cmaes",
        evaluations=1500,
        constraints={"type": "eq", "fun": prepared(lambda x: x[0] * x[1] - 1e-34)},
    )
    assert result.success and result.x * [1e16, 1e18] == pytest.approx(1, rel=1e-5)


@pytest.mark.parametrize("prepared", [lambda f: f, trace])
def test_the_units_of_inequalities_do_not_steer_auto(prepared):
    def search(units, **others):
        def chain(x):
            return units * (abs(np.append(x[1:] - np.sin(2 * x[:-1]), x[0] - 1)) - 0.1)

        given = {"constraints": prepared(chain), "evaluations": 600, **others}
        result = minimize(prepared(tilt), BOX, **given)
        assert result.violation == pytest.approx(np.maximum(chain(result.x), 0).sum())
        return result

    units = 2.0 ** np.array([40, -40, 0])
    alike, unlike = search(1), search(units)
    assert alike.violation == 0 and np.array_equal(alike.x, unlike.x)
    early = search(units, evaluations=20)
    assert early.violation > 0 and np.array_equal(early.x, search(1, evaluations=20).x)
    whole = search(units, checkpoint="whole")
    search(units, checkpoint="a", callback=lambda result: result.nit == 9)
    assert np.array_equal(search(units, checkpoint="a").x, whole.x) and whole.violation == 0


@pytest.mark.parametrize("prepared", [lambda f: f, trace])
def test_nor_do_they_steer_it_with_several_objectives(prepared):
    def search(units, evaluations):
        def chain(x):
            return units * (abs(np.append(x[1:] - np.sin(2 * x[:-1]), x[0] - 1)) - 0.2)

        given = {"constraints": prepared(chain), "objectives": 2, "size": 13}
        return minimize(prepared(lambda x: x[1:]), BOX, evaluations=evaluations, **given)

    units = 2.0 ** np.array([40, -40, 0])
    alike = search(1, 2600)
    assert alike.success and np.array_equal(alike.x, search(units, 2600).x)
    assert search(2.0**40, 13).violation == 2**40 * search(1, 13).violation > 0


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        (LinearConstraint([1, 1], 0, 1), "2 columns, for 3 variables"),
        (NonlinearConstraint(lambda x: x, [0, 0], [1, 1]), "3 values, but has 2 ranges"),
    ],
)
def test_inequalities_of_the_wrong_size(constraints, message):
    with pytest.raises(InputError, match=message):
        minimize(bowl, BOX, "cmaes", constraints=constraints)


def test_a_checkpoint_resumes():
    given = {"constraints": SPHERE, "evaluations": 200}
    expected = minimize(tilt, BOX, "cmaes", **given)
    minimize(tilt, BOX, "cmaes", **given, checkpoint="a", callback=lambda result: result.nit == 9)
    found = minimize(tilt, BOX, "cmaes", **given, checkpoint="a")
    assert np.array_equal(found.x, expected.x) and found.nfev == expected.nfev


def test_traced_equalities_are_compiled_in():
    calls = []

    def both(x):
        calls.append(x)
        return np.array([x @ x, x[0]])

    constraints = [
        NonlinearConstraint(trace(both), [1, -0.2], [1, np.inf]),
        LinearConstraint([0, 1, 1], 0, 0),
    ]
    result = minimize(trace(tilt), BOX, "lshade", constraints=constraints)
    assert (result.success, result.violation) == (True, 0)
    assert result.x == pytest.approx([-0.2, -(0.48**0.5), 0.48**0.5], abs=1e-6)
    assert len(calls) < result.nfev / 4
