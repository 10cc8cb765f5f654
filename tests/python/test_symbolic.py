"""SymbolicRegressor. All the searches share two compilations."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyevoc
import pytest
import sympy
from sklearn.metrics import r2_score
from sklearn.utils.estimator_checks import check_estimator
from support import ROOT, code_blocks

OWN = {"functions": ["mul", "bell(a) = exp(-a**2)"], "population_size": 30, "max_size": 3}
X = np.random.default_rng(0).uniform(1, 3, (200, 3))
A, B, C = X.T


def regressor(**settings):
    usual = {"generations": 60, "random_state": 0, "threads": 1}
    return pyevoc.SymbolicRegressor(**{**usual, **settings})


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_checks_of_scikit_learn():
    results = check_estimator(regressor(generations=1))
    assert sum(result["status"] == "passed" for result in results) > 50


def test_the_manual(capsys):
    (block,) = code_blocks(ROOT / "docs" / "gp.md", "python")
    exec(block, {})
    assert f"# {capsys.readouterr().out.splitlines()[0]}\n" in block


def test_a_law_in_its_own_units_and_names():
    table = pd.DataFrame({"M": 1e24 * A, "m": 1e-3 * B, "r": 1e8 * C, "same": 7})
    model = regressor().fit(table, 6.674e-11 * table.M * table.m / table.r**2)
    big, small, r = sympy.symbols("M m r")
    assert model.sympy() == sympy.Float("6.674e-11") * big * small / r**2
    assert model.n_iter_ < 60


def test_a_function_of_ones_own_in_text_numpy_and_sympy():
    model = regressor(**OWN, precision="f64").fit(X, 3 * np.exp(-((0.5 * A) ** 2)) - 2)
    assert str(model.formula_).replace("-0.5", "0.5") == "3 * bell(0.5 * x0) - 2"
    assert model.predict([[4, 0, 0]]) == pytest.approx([3 * np.exp(-4) - 2], rel=1e-14)
    assert model.sympy() == 3 * sympy.exp(-0.25 * sympy.Symbol("x0") ** 2) - 2


def test_each_formula_of_the_front_is_what_it_says():
    y = A * B - C + 0.05 * np.random.default_rng(1).normal(size=len(X))
    model = regressor(max_rows=150).fit(X, y)
    assert len(model.front_) > 5 and model.formula_.size == 5 < model.front_[-1].size
    assert np.all(np.diff([[each.size, -each.error] for each in model.front_], axis=0) > 0)
    names = {"x0": A, "x1": B, "x2": C, **vars(np)}
    for formula in model.front_:
        assert formula.error == pytest.approx(1 - r2_score(y, formula(X)))
        assert formula(X) == pytest.approx(eval(str(formula), names))
        in_sympy = sympy.lambdify(sympy.symbols("x0:3"), formula.sympy())
        assert formula(X) == pytest.approx(in_sympy(A, B, C))


def test_smaller_formulas_stand_in_where_it_is_undefined():
    model = regressor().fit(X, np.sqrt(A))
    with pytest.warns(pyevoc.EvocWarning, match="undefined on 1 of 2 rows"):
        y = model.predict([[9, 1, 1], [-1, 1, 1]])
    assert y == pytest.approx([3, np.polyval(np.polyfit(A, np.sqrt(A), 1), -1)], rel=1e-2)


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [(X, np.full(200, 0.1), "0.1"), (np.ones((4, 2)), [1, 2, 3, 4], "2.5"), (X[:1], [3], "3")],
)
def test_data_that_tell_nothing_give_their_mean(x, y, expected):
    assert str(regressor(generations=3).fit(x, y).formula_) == expected


def test_an_exact_formula_needs_only_one_row_to_spare():
    bits = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (25, 1))
    assert regressor().fit(bits, bits @ [1, 2]).predict([[3, 5]]) == pytest.approx([13])
    assert str(regressor().fit([[1], [2], [4]], [3, 5, 9]).formula_) == "2 * x0 + 1"


def test_a_square_is_not_ousted_by_a_flat_cosine():
    y = A**2 + 0.05 * np.random.default_rng(1).normal(size=len(X))
    assert regressor().fit(X, y).predict([[1e4, 1, 1]]) == pytest.approx([1e8], rel=0.01)


def test_a_column_that_is_seldom_set_keeps_its_digits():
    x = np.column_stack([np.linspace(1, 5, 8000), np.arange(8000) < 2])
    assert regressor(generations=5).fit(x, x @ [1, 149]).predict([[1, 1]]) == pytest.approx([150])


def test_a_logarithm_has_no_needless_factor_and_columns_go_by_name():
    table = pd.DataFrame({"a - b": 1e5 * A, "c": B})
    formula = regressor(generations=5).fit(table, np.log(1e5 * A)).formula_
    assert str(formula) == "log(`a - b`)"
    assert formula(table[["c", "a - b"]]) == pytest.approx(np.log(1e5 * A))


def test_a_column_that_f32_cannot_resolve():
    model = regressor(**OWN, generations=2)
    assert model.fit(1.7e9 + A[:, None], A).score(1.7e9 + B[:, None], B) > 0.9999


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"functions": "add,mul"}, "must be a list"),
        ({"functions": []}, "at least one"),
        ({"functions": ["sine"]}, "sin"),
        ({"functions": ["f(a, b, c) = a"]}, "one or two parameters"),
        ({"functions": ["f(a) = a +"]}, "is no definition"),
        ({"functions": ["f(a) = a * q"]}, "cannot hold `q`"),
        ({"functions": ["f(a) = 2"]}, "must depend"),
        ({"functions": ["exp(a) = a"]}, "built in"),
        ({"selection": "roulette"}, "lexicase"),
        ({"max_size": 2}, "max_size"),
        ({"generations": -1}, "generations"),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises(pyevoc.InputError, match=cause):
        regressor(**settings).fit(X, A)


def test_scikit_learn_is_needed_only_for_it():
    script = "import sys; sys.modules['sklearn'] = sys.modules['sympy'] = None\n"
    script += "from pyevoc import *; import pyevoc; pyevoc.SymbolicRegressor"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "SymbolicRegressor needs scikit-learn: pip install scikit-learn" in done.stderr
