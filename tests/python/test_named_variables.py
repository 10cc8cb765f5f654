"""`integrality`, and variables that have names and kinds."""

import numpy as np
import pyevoc
import pytest
from pyevoc import Categorical, InputError, Integer, Optimizer, Real, minimize, trace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SETTINGS = {
    "rate": Real(1e-8, 0.3, log=True),
    "width": Integer(1, 1024, log=True),
    "batch": Integer(16, 130, step=16),
    "act": Categorical(["relu", None, (1, 2), "tanh"]),
    "drop": Real(0, 0.5, step=0.1),
    "mix": (0, 1),
}
BEST = {"width": 37, "batch": 48, "act": (1, 2), "drop": 0.3}


def loss(p):
    assert type(p["width"]) is int and p["batch"] in range(16, 129, 16)
    assert p["drop"] in (0, 0.1, 0.2, 0.3, 0.4, 0.5) and 1e-8 <= p["rate"] <= 0.3
    smooth = (np.log10(p["rate"]) + 6) ** 2 + np.log2(p["width"] / 37) ** 2 + (p["mix"] - 0.2) ** 2
    return 1 + smooth + abs(p["batch"] - 48) + (p["act"] != (1, 2)) + (p["drop"] - 0.3) ** 2


def is_best(x, share=1e-3):
    is_near = (x["rate"], x["mix"]) == pytest.approx((1e-6, 0.2), rel=share)
    return is_near and list(x) == list(SETTINGS) and BEST.items() <= x.items()


@pytest.mark.parametrize(("algorithm", "precision"), [("auto", "f64"), ("cmaes", "f32")])
def test_the_objective_the_callback_and_the_result_have_names_and_values(algorithm, precision):
    seen = []
    result = minimize(
        loss, SETTINGS, algorithm, precision=precision, evaluations=8000,
        callback=lambda x: seen.append(x),
    )  # fmt: skip
    assert is_best(result.x, 0.01) and is_best(seen[-1], 0.01)
    assert result.fun == loss(result.x)
    assert result.success or precision == "f32"
    table = result.to_pandas()
    assert list(table) == ["f1", *SETTINGS] and table.act.tolist() == [(1, 2)]


def test_a_start_has_names_too_and_a_checkpoint_refuses_other_choices():
    start = {"rate": 1e-6, "mix": 0.2, **BEST}
    options = {"x0": start, "evaluations": 30, "checkpoint": "a.jsonl"}
    assert minimize(loss, SETTINGS, "cmaes", **options).x == start
    other = SETTINGS | {"act": Categorical(["gelu", None, (1, 2), "tanh"])}
    with pytest.raises(InputError, match=r"choices\.act"):
        minimize(loss, other, "cmaes", **options)


def test_ask_and_tell_with_a_checkpoint_in_mid_batch():
    optimizer = Optimizer("cmaes", SETTINGS)
    points = optimizer.ask()
    optimizer.tell(loss(points[2]), rows=2)
    optimizer.checkpoint("a.ckpt")
    optimizer = Optimizer("cmaes", SETTINGS, resume="a.ckpt")
    assert optimizer.ask() == points and 2 not in optimizer.pending
    while optimizer.generation < 250:
        optimizer.tell([loss(each) for each in optimizer.ask()])
    assert is_best(optimizer.best_x)


def vessel(p):
    shell, head, radius, length = p["shell"], p["head"], p["radius"], p["length"]
    welds = 3.1661 * shell**2 * length + 19.84 * shell**2 * radius
    return 0.6224 * shell * radius * length + 1.7781 * head * radius**2 + welds


def vessel_limits(p):
    volume = np.pi * p["radius"] ** 2 * (p["length"] + 4 * p["radius"] / 3)
    limits = 0.0193 * p["radius"] - p["shell"], 0.00954 * p["radius"] - p["head"], 1296000 - volume
    return np.stack(limits, axis=-1)


def test_the_pressure_vessel_with_defaults():
    plate = Real(0.0625, 6.1875, step=0.0625)
    bounds = {"shell": plate, "head": plate, "radius": (10, 200), "length": (10, 200)}
    f, limits = trace(vessel), trace(vessel_limits)
    ends = [minimize(f, bounds, seed=seed, constraints=limits) for seed in range(10)]
    right = [each for each in ends if abs(each.fun - 6059.714) < 1e-3 and each.violation == 0]
    assert len(right) >= 9
    assert {(each.x["shell"], each.x["head"]) for each in right} == {(0.8125, 0.4375)}


def test_a_front_has_a_column_for_each_name_also_when_traced():
    bounds = {"a": Categorical([8, 3, 5]), "n": Integer(2, 9), "x": Real(0.1, 10, log=True)}

    def costs(p):
        return p["x"] + p["a"], 1 / p["x"] + p["n"] % 5

    for f, vectorized in (costs, True), (trace(lambda p: np.array(costs(p))), False):
        front = minimize(f, bounds, objectives=2, size=12, evaluations=3000, vectorized=vectorized)
        assert np.median(front.x["a"]) == 3 and np.median(front.x["n"]) == 5
        assert front.x["n"].dtype == np.int64
        assert np.column_stack(costs(front.x)) == pytest.approx(front.fun)
        assert list(front.to_pandas()) == ["f1", "f2", "a", "n", "x"]


@pytest.mark.parametrize("integrality", [[True, False, True, False], True])
def test_integrality(integrality):
    goal = np.array([-7.4, 1.3, 2.6, 3.9])

    def cost(x):
        assert np.all((x == np.rint(x)) | ~np.array(integrality)) and x[2] <= 2
        return np.sum((x - goal) ** 2)

    result = minimize(cost, [(-9.5, 9), (-9, 9), (0, 2.7), (-9, 9)], integrality=integrality)
    assert result.x == pytest.approx(np.where(integrality, [-7, 1, 2, 4], goal))
    assert result.success and result.status == 0


def test_no_integers_is_the_same_search():
    plain = Optimizer("pso", [(0, 1)] * 2)
    assert Optimizer("pso", [(0, 1)] * 2, integrality=[False, False]).source == plain.source
    assert Optimizer("pso", {"a": (0, 1), "b": Real(0, 1)}).source == plain.source


def test_success_needs_the_neighbouring_values_to_be_no_better():
    """Without its margin, and with short steps, the search itself never changes the integer."""
    options = {"integer_margin": 0, "sigma": [1, 1, 1e-3]}
    bounds = [(-5, 5), (-5, 5), Integer(0, 9)]
    result = minimize(lambda x: 1 + x @ x, bounds, "cmaes", x0=[1, 1, 7], options=options)
    assert result.x[2] > 0 and not result.success


@pytest.mark.parametrize("name", ["de", "ga", "cmaes"])
def test_a_choice_is_no_nearer_to_one_than_to_another(name):
    """Choices 3 and 5 are equally good, so an order would favour those beside them."""
    bounds = dict.fromkeys("abcdef", Categorical(range(9)))
    optimizer, counts = Optimizer(name, bounds, size=100), np.zeros(9)
    while optimizer.generation < 150:
        x = np.array([list(each.values()) for each in optimizer.ask()])
        optimizer.tell(np.sum((x != 3) & (x != 5), axis=1))
        counts += np.bincount(x.ravel(), minlength=9) * (optimizer.generation > 30)
    others = counts[[0, 1, 2, 4, 6, 7, 8]]
    assert others == pytest.approx(others.mean(), rel=0.3)
    assert 0 < others.sum() < counts.sum() / 5


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Real(2, 1), "`low` is above `high`"),
        (lambda: Real(0, 1, log=True), "must be positive"),
        (lambda: Real(1, 2, log=True, step=0.5), "not both"),
        (lambda: Real(0, None, step=1), "finite bounds"),
        (lambda: Real(0, 1, step=-1), "`step` must be positive"),
        (lambda: Real("a", 1), "must be numbers"),
        (lambda: Integer(0, 2.5), "whole numbers"),
        (lambda: Categorical([]), "at least one choice"),
        (lambda: Categorical("abc"), "a list of its choices"),
        (lambda: Categorical({"a", "b"}), "a list of its choices"),
        (lambda: minimize(sum, {}), "names no variable"),
        (lambda: minimize(sum, {"a": ["x", "y"]}), "'a' must be a pair"),
        (lambda: minimize(sum, {"a": (2, 1)}), "the variable 'a'"),
        (lambda: minimize(sum, [Categorical([1, 2])]), "needs a name"),
        (lambda: minimize(sum, SETTINGS, "pso"), "pso takes only real variables"),
        (lambda: minimize(sum, SETTINGS, x0=[1] * 6), "must be a dictionary"),
        (lambda: minimize(sum, SETTINGS, x0={"rat": 1}), "did you mean 'rate'"),
        (lambda: minimize(sum, SETTINGS, x0=BEST), "no value for 'rate'"),
        (lambda: minimize(sum, {"a": Categorical([1, 2])}, x0={"a": 0}), "not one of its choices"),
        (lambda: minimize(sum, SETTINGS, integrality=True), "use pyevoc.Integer"),
        (lambda: minimize(sum, [(0, 1)] * 3, integrality=[1, 0]), "each of the 3 variables"),
        (lambda: minimize(sum, [(0.2, 0.8)], integrality=True), "hold a whole number"),
        (lambda: minimize(sum, x0=[1], integrality=True), "needs `bounds`"),
        (lambda: minimize(sum, [(0, 1)], options={"space": 1}), "not an option"),
        (lambda: minimize(pyevoc.trace(loss), SETTINGS), "'act' has other choices"),
    ],
)
def test_a_bad_description_is_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
