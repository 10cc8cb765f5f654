"""Genetic programming: its mechanisms, and what every algorithm promises."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from algorithms import INTERPRETED, SOURCES
from postfix import read
from scipy import optimize
from support import evoc, evoc_json, final_values, refusal_of

pytestmark = pytest.mark.usefixtures("in_tmp_path")

# The first seven functions of postfix.py.
SET = """{..primitives.arithmetic, square: primitives.square, sqrt: primitives.sqrt,
  exp: primitives.exp}"""
SEARCH = f"""import gp, primitives, regression
param tuning_rate = 1
param noise = 0
param patience = 30
param parsimony = true
state x = uniform([100, 3], 1, 3)
state y = 5 * x[:, 0] * exp(-0.37 * x[:, 1]) - 2 + noise * normal([100])
let data = regression.table(x * [1e9, 1e-12, 0], y)
state s = gp.start(data, functions = {SET}, size = 60, max_size = 15)
state least = fill([15], inf)
generation {{
  s = gp.step(s, tuning_rate = tuning_rate, patience = patience, parsimony = parsimony)
  least = scatter_min(least, s.x.size - 1, s.fitness * 101 ** (s.detail.free / 100))
}}
track chosen = gp.chosen(s)
track uncounted = evaluations - s.evaluations
track present = min(s.fitness)
"""
# A table with a failed row, through all of `step`; and an objective that fails for some trees.
AWKWARD = """import gp, primitives, regression, trees
const SET = {add: primitives.add, div: primitives.div, log: primitives.log}
let x = normal([20, 2])
let data = regression.table(x, log(x[:, 0] + 1) + x[:, 1], x[:, 0] > -1)
objective misses(t) = floor(abs(trees.evaluate(t, SET, x[:4]) - x[:4, 0] ** 2))
state s = gp.start(data, functions = SET, size = 7, max_size = 9, initialisation = "ramped")
state other = gp.start(misses, 2, SET, size = 5, max_size = 7, max_depth = 2)
generation {
  s = gp.step(s, tuning_steps = 2, patience = 2)
  other = gp.step(other, selection = "lexicase")
}
track best = s.best_fitness
track least = other.best_fitness
"""


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    """One compilation serves all the settings."""
    folder = tmp_path_factory.mktemp("search")

    def run(generations, **params):
        settings = [f"--set={name}={value}" for name, value in params.items()]
        return final_values(folder, SEARCH, "-g", generations, "--target", "cpu", *settings)

    return run


def test_it_finds_a_constant_in_any_units_and_only_by_tuning(search):
    final = search(40)
    tree = read(final, "s.front.x")[final["chosen"]]
    assert len(tree.subtrees()) == 4 == final["s.best_x.size"]
    x = np.random.default_rng(0).uniform(0, 10, (50, 3))
    ratio = tree(x * [1e9, 1e-12, 0]) / (x[:, 0] * np.exp(-0.37 * x[:, 1]))
    assert ratio == pytest.approx(ratio[0], rel=1e-4)
    assert final["s.best_fitness"] < 1e-11 < 1e-8 < search(40, tuning_rate=0)["s.best_fitness"]
    assert final["uncounted"] == 0 and 3 not in final["s.x.op"]


def test_the_front_has_the_best_of_each_size_and_the_choice_does_not_fit_noise(search):
    final = search(60, noise=0.1, patience=5)
    errors, held = final["s.front.fitness"], final["s.front.held"]
    assert np.array_equal(final["s.front.x.size"], np.arange(1, 16))
    assert np.all(errors * 101 ** (final["s.front.detail.free"] / 100) <= 1.00001 * final["least"])
    assert final["s.front.detail.free"][3] == 1 and final["s.best_fitness"] <= errors.min()
    assert held.tolist() == [all(error < errors[:k]) for k, error in enumerate(errors)]
    for tree, error in zip(read(final, "s.front.x"), errors, strict=True):
        values = tree(final["x"].astype(float) * [1e9, 1e-12, 0])
        assert error == pytest.approx(1 - np.corrcoef(values, final["y"])[0, 1] ** 2, rel=1e-2)
    assert final["chosen"] == 3 and final["s.best_x.size"] > 8


def test_the_leaders_are_tuned_on_all_the_rows(search):
    """The children's window has only 64 of them."""
    final = search(30, noise=0.1)
    x, y = final["x"].astype(float), final["y"].astype(float)

    def residuals(p):
        return p[0] * x[:, 0] * np.exp(p[1] * x[:, 1]) + p[2] - y

    least = np.mean(optimize.least_squares(residuals, [5, -0.37, -2]).fun ** 2) / y.var()
    assert final["s.front.fitness"][3] == pytest.approx(least, rel=2e-4)


def test_a_stalled_search_begins_again_and_keeps_its_front(search):
    steady = search(20, tuning_rate=0, patience=1000)
    assert steady["s.restarts"] == 0 and steady["present"] == steady["s.best_fitness"]
    restless = [search(last, tuning_rate=0, patience=1) for last in (19, 20)]
    assert all(final["s.restarts"] >= 3 for final in restless)
    assert any(final["present"] > final["s.best_fitness"] for final in restless)


def test_small_trees_survive_by_parsimony_and_no_twin_does(search):
    small, large = (search(25, noise=0.1, parsimony=flag) for flag in ("true", "false"))
    assert small["s.x.size"].min() == 1 and large["s.x.size"].min() > 3
    assert small["s.x.size"].mean() < large["s.x.size"].mean() - 2
    for final in (small, large):
        assert len(np.unique(final["s.x.op"], axis=0)) == 60


def test_an_objective_of_cases_and_functions_of_ones_own():
    """Even parity of three bits, from NAND and XOR on 0 and 1."""
    source = """import gp, primitives, trees
const SET = {nand: primitives.binary(fn(a, b) = 1 - a * b),
             xor: primitives.binary(fn(a, b) = abs(a - b))}
const bits = arange(8)[:, none] // [1, 2, 4] % 2
fn misses(t) = trees.evaluate(t, SET, bits) == sum(bits, axis = 1) % 2
state s = gp.start(misses, 3, SET, size = 30, max_size = 11, constant_rate = 0)
generation { s = gp.step(s, selection = "lexicase") }
track outputs = gp.predict(s, bits)
stop when s.best_fitness == 0
"""
    final = final_values(Path(), source, "-g", 100, *INTERPRETED)
    assert final["outputs"].tolist() == [1, 0, 0, 1, 0, 1, 1, 0]
    assert set(final["s.x.value"][final["s.x.op"] > 0]) == {1}


def test_the_front_prints_as_formulas_in_the_units_of_the_data():
    source = """import gp, primitives, regression
state x = uniform([30, 2], 1, 2) * [1e-6, 1e3]
state y = 4e9 * x[:, 0] / x[:, 1] - 7
state s = gp.start(regression.table(x, y), functions = primitives.arithmetic, max_size = 5)
track predicted = gp.predict(s, x)
gp.show(s, ["charge", "time"])
print("plainly", gp.formula(s, row = 2, digits = 2))
"""
    Path("a.evo").write_text(source)
    text = evoc("run", "a.evo", "-g", 0, "--save", "a.npz", *INTERPRETED).stderr
    assert (
        "chosen: 4000000000*charge/time - 7\n" in text and "plainly 4000000000*x1/x2 - 7\n" in text
    )
    with np.load("a.npz") as final:
        x, y, predicted = final["x"], final["y"], final["predicted"]
    assert predicted == pytest.approx(y, abs=1e-5)
    lines = re.findall(r"size = (\d+)\] score (\S+) for (.*)", text)
    assert [size for size, _, _ in lines] == ["1", "3"]
    for _, score, formula in lines:
        residuals = eval(formula, {"charge": x[:, 0], "time": x[:, 1]}) - y
        assert np.mean(residuals**2) / y.var() == pytest.approx(float(score), rel=1e-3, abs=1e-10)


def test_an_exact_formula_of_four_rows_is_chosen():
    source = """import gp, primitives, regression
const x = [[1, 1], [1, 2], [3, 1], [3, 2]]
state s = gp.start(regression.table(x, x[:, 0] * x[:, 1]), functions = {mul: primitives.mul},
                   size = 30, max_size = 3)
track predicted = gp.predict(s, [5.0, 7.0])
"""
    assert final_values(Path(), source, "-g", 0, *INTERPRETED)["predicted"] == pytest.approx(35)


@pytest.fixture
def awkward():
    Path("gp.evo").write_text(AWKWARD)
    return "gp.evo"


def test_the_recorded_trajectory(awkward):
    update = ["--update", "-g", 8] if os.environ.get("EVOC_UPDATE") else []
    recording = Path(__file__).with_name("recordings") / "gp.jsonl"
    evoc("check", awkward, "--against", recording, *INTERPRETED, *update)


def test_a_resumed_run_is_the_same_and_so_is_a_copy_of_the_modules(awkward):
    evoc("run", awkward, "-g", 2, "--checkpoint", "a.ckpt", *INTERPRETED)
    resumed = evoc_json("run", awkward, "-g", 4, "--resume", "a.ckpt", *INTERPRETED)
    Path("mine.evo").write_text(SOURCES["gp"])
    Path(awkward).write_text(AWKWARD.replace("import gp,", 'import "mine.evo" as gp,'))
    assert resumed["state_hash"] == evoc_json("run", awkward, "-g", 4, *INTERPRETED)["state_hash"]


@pytest.mark.cuda
def test_the_same_bits_on_cuda(awkward):
    """test_docs.py checks the example on the CPU, at each level."""
    evoc("check", awkward, "-g", 4, "--target", "cuda", "-O2")


def test_it_nests_and_takes_lexicase_on_a_table():
    source = """import gp, primitives, regression
let x = uniform([10, 1])
let data = regression.table(x, x[:, 0] ** 3)
fn begin(i) = gp.start(data, functions = {mul: primitives.mul}, size = 6, max_size = 5)
state s = map(begin, arange(2))
generation { s = map(fn(own) = gp.step(own, selection = "lexicase"), s) }
track uncounted = evaluations - sum(s.evaluations)
"""
    final = final_values(Path(), source, "-g", 2, *INTERPRETED)
    assert final["uncounted"] == 0 and final["s.generation"].tolist() == [2, 2]
    assert not np.array_equal(*final["s.x.op"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("regression.table(y, y)", "must be a matrix"),
        ("regression.table(x, y[1:])", "an element for each row"),
        ("regression.table(x, log(y - 2))", "holds NaN or an infinity"),
        ("regression.table(x, y, y - 2)", "a weight is negative"),
        ("x, y", "takes `regression.table(x, y)`"),
        ("fn(t) = t.size", "`variables` must give"),
        ("regression.table(x, y), size = 1", "at least 2"),
        ("regression.table(x, y), max_size = 2", "at least 3"),
        ("regression.table(x, y), functions = {cube: fn(a) = a ** 3}", "`cube` must be made by"),
        ('regression.table(x, y), initialisation = "half"', "`ramped`"),
    ],
)
def test_bad_arguments(arguments, cause):
    data = "const x = [[1.0], [2], [4]]\nconst y = [1.0, 2, 3]"
    Path("a.evo").write_text(f"import gp, regression\n{data}\nstate s = gp.start({arguments})\n")
    assert cause in refusal_of("run", "a.evo", "-g", 0, *INTERPRETED)
