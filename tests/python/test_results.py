"""Fronts, histories and many runs, beside the command line's and as tables and plots."""

import itertools
import os
import pickle
import signal
import threading
from pathlib import Path

import moocore
import numpy as np
import pandas as pd
import pyevoc
import pytest
from matplotlib.figure import Figure
from pyevoc._front import find_front
from support import ROOT, assert_same_bits, evoc

pytestmark = pytest.mark.usefixtures("in_tmp_path")

BOX = [(-5, 5), (1, 2)]
PAIR = {"objectives": 2, "size": 13}
WALK = """param step = 1.0
param limit = 100
state X = normal([4, 2])
state n = 0
generation {
  X = X + step * normal([4, 2])
  n = n + 1 + 0 * arange(101)[n + 100 - int(limit)]
}
track far = max(X)
track seed = n
track corner = X[:2, :]
"""


def two_spheres(x):
    return np.stack([(x**2).sum(axis=-1), ((x - 2) ** 2).sum(axis=-1)], axis=-1)


def assert_same_table(frame, path):
    written = pd.read_csv(path, dtype=str)
    written = written.drop(columns="failed_rows", errors="ignore")
    assert list(frame) == list(written)
    pd.testing.assert_frame_equal(frame, written.astype(frame.dtypes), check_exact=True)


def axes(**keywords):
    return Figure().add_subplot(**keywords)


@pytest.fixture(scope="module")
def walk():
    return pyevoc.compile(WALK, target="cpu")


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_the_front_is_moocores(objectives):
    random = np.random.default_rng(objectives)
    scores = random.integers(6, size=(300, objectives)).astype(float)
    scores[:, 0] = 20 - scores[:, 1:].sum(axis=1) + random.integers(2, size=300)
    violations = random.choice([0, 0, 0, 1, np.nan], 300)
    scores[:9, 1] = np.nan
    valid = np.flatnonzero(violations[9:] == 0) + 9
    front = find_front(np.arange(300)[:, None], scores, violations)
    expected = valid[moocore.is_nondominated(scores[valid], keep_weakly=True)]
    assert sorted(front.x[:, 0]) == list(expected) and 1 < len(expected) < len(valid)
    assert np.all(np.diff(front.fun[:, 0]) >= 0)


@pytest.mark.parametrize("algorithm", ["auto", "rvea"])
def test_minimize_gives_the_feasible_front(algorithm):
    given = {"constraints": lambda x: 1.2 - x[0], "evaluations": 2000}
    result = pyevoc.minimize(two_spheres, BOX, algorithm, **PAIR, **given)
    assert (result.success, result.status, result.nfev, result.violation) == (True, 1, 2000, 0)
    assert_same_bits(result.fun, two_spheres(result.x))
    assert moocore.is_nondominated(result.fun, keep_weakly=True).all()
    # The true front runs from (1.2, 1) up to (1.2, 1.2), and on to (2, 2).
    assert 1.2 <= result.x[:, 0].min() < 1.3 and result.x[:, 0].max() > 1.7
    path = np.linspace(1, 2, 500)
    true = two_spheres(np.column_stack([np.maximum(path, 1.2), path]))
    found, most = (moocore.hypervolume(each, ref=[9, 2]) for each in (result.fun, true))
    assert 0.93 * most < found < most


def test_the_front_is_the_optimizers_with_the_points_of_an_unfinished_batch():
    optimizer = pyevoc.Optimizer("nsga2", BOX, **PAIR)
    while optimizer.evaluations < 39:
        optimizer.tell(two_spheres(optimizer.ask()))
    seen = []
    given = {**PAIR, "vectorized": True, "callback": seen.append}
    result = pyevoc.minimize(two_spheres, BOX, **given, evaluations=51)
    assert [each.nfev for each in seen] == [13, 26, 39]
    assert_same_bits(seen[-1].x, optimizer.front.x)
    points = np.concatenate([optimizer.states["x"], optimizer.ask()[:12]])
    expected = points[moocore.is_nondominated(two_spheres(points), keep_weakly=True)]
    assert sorted(result.x.tolist()) == sorted(expected.tolist()) != sorted(seen[-1].x.tolist())


def test_several_objectives_can_fail():
    given = {**PAIR, "evaluations": 30}
    result = pyevoc.minimize(two_spheres, BOX, **given, constraints=lambda x: 3.0)
    assert (result.status, result.success, result.violation) == (3, False, 3)
    assert result.x.shape == result.fun.shape == (0, 2) and result.to_pandas().shape == (0, 4)
    assert pyevoc.minimize(lambda x: [1, np.nan], BOX, **given).status == 4
    assert pyevoc.minimize(two_spheres, BOX, **given, callback=lambda r: True).status == 2
    with pytest.raises(pyevoc.InputError, match="must give 2 numbers"):
        pyevoc.minimize(np.sum, BOX, **given)
    with pytest.raises(pyevoc.InputError, match="as `objectives`"):
        pyevoc.minimize(two_spheres, BOX)


@pytest.mark.parametrize(
    "failure", [np.nan, np.inf, (np.inf, -1), (np.ma.masked, -1), [-1, np.inf]]
)
@pytest.mark.filterwarnings("error")
def test_failed_points_are_not_on_the_front(failure):
    given = {**PAIR, "evaluations": 200}
    result = pyevoc.minimize(lambda x: failure if x[0] > 1 else two_spheres(x), BOX, **given)
    assert result.success and result.x[:, 0].max() <= 1
    assert_same_bits(result.fun, two_spheres(result.x))
    result = pyevoc.minimize(lambda x: failure, BOX, **given)
    assert (result.status, result.success, len(result.x)) == (4, False, 0)


def test_a_front_outlasts_the_failed_points_that_crowd_it_out():
    calls = itertools.count()

    def f(x):
        number = next(calls)
        return (0, 0, 0) if number == 0 else (-number - x[0], np.inf, x[0] - number)

    result = pyevoc.minimize(f, BOX, objectives=3, size=2, evaluations=40)
    assert result.success and result.fun.tolist() == [[0, 0, 0]]


@pytest.mark.parametrize(
    ("f", "more"),
    [
        (lambda x: (two_spheres(x)[:1], two_spheres(x)[1]), {}),
        (lambda x: tuple(two_spheres(x).T), {"vectorized": True}),
        # Each part is square.
        (lambda x: tuple(two_spheres(x).T), {"vectorized": True, "workers": 3}),
    ],
)
def test_a_tuple_has_an_item_for_each_objective(f, more):
    given = {"objectives": 2, "size": 6, "evaluations": 60}
    expected = pyevoc.minimize(two_spheres, BOX, **given)
    assert_same_bits(pyevoc.minimize(f, BOX, **given, **more).fun, expected.fun)


def test_a_constraint_may_fill_the_same_array_each_time():
    values, given = np.zeros(1), {**PAIR, "evaluations": 200}
    expected = pyevoc.minimize(two_spheres, BOX, **given, constraints=lambda x: 1.5 - x[0])
    result = pyevoc.minimize(
        two_spheres, BOX, **given, constraints=lambda x: np.subtract(1.5, x[:1], out=values)
    )
    assert_same_bits(result.x, expected.x)


def test_a_trace_that_is_wrong_on_the_front_is_refused():
    def f(x):
        return two_spheres(x) + (x @ x < 1.2 if isinstance(x, np.ndarray) else 0)

    with pytest.raises(pyevoc.TraceError, match="but the function gives") as caught:
        pyevoc.minimize(pyevoc.trace(f), BOX, **PAIR, evaluations=2000)
    assert caught.value.partial_result.nfev > 1900


def test_a_front_has_each_point_once():
    result = pyevoc.minimize(two_spheres, BOX, "moead", **PAIR, evaluations=130)
    optimizer = pyevoc.Optimizer("moead", BOX, **PAIR)
    while optimizer.evaluations < 130:
        optimizer.tell(two_spheres(optimizer.ask()))
    points = list(map(tuple, optimizer.front.x))
    assert list(map(tuple, result.x)) == list(dict.fromkeys(points)) != points


def test_ctrl_c_keeps_a_traced_searchs_last_generation(monkeypatch):
    advance, f = pyevoc.Run._advance, pyevoc.trace(two_spheres)

    def advance_until_ctrl_c(run, budget):
        advance(run, budget._replace(generations=5))
        raise KeyboardInterrupt

    expected = pyevoc.minimize(f, BOX, **PAIR, evaluations=6 * 13)
    monkeypatch.setattr(pyevoc.Run, "_advance", advance_until_ctrl_c)
    with pytest.raises(KeyboardInterrupt) as caught:
        pyevoc.minimize(f, BOX, **PAIR)
    assert (caught.value.partial_result.nit, caught.value.partial_result.nfev) == (5, 6 * 13)
    assert_same_bits(caught.value.partial_result.x, expected.x)


def test_a_runs_front_is_the_command_lines(walk):
    path = ROOT / "examples/nsga2.evo"
    evoc("run", path, "-DN=24", "-DD=4", "-g", 3, "--target", "cpu", "--front", "front.csv")
    front = pyevoc.compile(path, defines={"N": 24, "D": 4}, target="cpu").run(3).front
    assert_same_table(front.to_pandas().astype("f4"), "front.csv")
    assert front.plot(axes(projection="3d")).get_zlabel() == "f3"
    assert_same_bits(np.array([line.get_ydata() for line in front.plot(axes()).lines]), front.fun)
    with pytest.raises(pyevoc.InputError, match="there are 0"):
        _ = walk.run(1).front


def test_a_history_is_the_trace_and_still_a_dict(walk):
    Path("walk.evo").write_text(WALK)
    evoc("run", "walk.evo", "-g", 5, "--target", "cpu", "--trace", "trace.csv")
    history = walk.run(5).history
    assert (
        isinstance(history, dict) and pickle.loads(pickle.dumps(history)).keys() == history.keys()
    )
    assert_same_table(history.to_pandas().drop(columns="evaluations"), "trace.csv")
    lines = history.plot(along="generation", ax=axes()).lines
    assert [line.get_label() for line in lines] == ["far", "seed"]
    assert lines[0].get_xydata().tolist() == [list(each) for each in enumerate(history["far"])]
    assert len(history.plot("corner", ax=axes()).lines) == 4
    with pytest.raises(pyevoc.InputError, match="did you mean 'far'"):
        history.plot("fars")


def test_a_result_has_a_history_a_table_and_a_plot():
    scores = []
    result = pyevoc.minimize(lambda x: scores.append(x @ x) or x @ x, [(-5, 5)] * 2, "cmaes")
    history = result.history
    assert history["evaluations"][-1] == len(scores)
    assert_same_bits(history["fun"], np.minimum.accumulate(scores)[history["evaluations"] - 1])
    assert result.to_pandas().values.tolist() == [[result.fun, *result.x]]
    ax = result.plot()
    assert ax.get_yscale() == "log"
    assert_same_bits(ax.lines[0].get_ydata(), history["fun"])
    result = pyevoc.minimize(two_spheres, BOX, **PAIR, evaluations=30)
    assert_same_bits(result.plot(axes()).collections[0].get_offsets().data, result.fun)


@pytest.mark.parametrize("threads", [1, 3])
def test_many_runs_are_the_command_lines(walk, threads):
    Path("walk.evo").write_text(WALK)
    sweeps = ("--sweep", "step=0.5,2", "--sweep", "limit=50,60")
    options = ("-g", 4, "--seed", 7, "--runs", 3, *sweeps, "--target", "cpu")
    evoc("run", "walk.evo", *options, "--table", "runs.csv")
    sweep = {"step": [0.5, 2], "limit": np.array([50, 60])}
    runs = walk.run_many(3, 4, seed=7, sweep=sweep, threads=threads)
    assert_same_table(runs.to_pandas(), "runs.csv")
    single = walk.run(4, seed=8, params={"step": 2, "limit": 50})
    assert_same_bits(runs[7].states["X"], single.states["X"])
    lines = runs.plot("far", ax=axes()).lines
    assert_same_bits(lines[7].get_ydata(), single.history["far"])
    assert (len(lines), len({line.get_color() for line in lines})) == (12, 4)


def test_plots_take_matplotlibs_short_keywords_and_a_label(walk):
    ax = walk.run_many(3, 2).plot("far", ax=axes(), c="red", ds="default", label="walk")
    assert {(line.get_color(), line.get_drawstyle()) for line in ax.lines} == {("red", "default")}
    assert ax.get_legend_handles_labels()[1] == ["walk"]
    assert pyevoc.Front(np.eye(4), np.eye(4)).plot(axes(), c="red").lines[0].get_color() == "red"


def test_a_failed_run_keeps_its_place(walk):
    failed, sound = walk.run_many(1, 9, sweep={"limit": [3, 50]}, states=False, history=False)
    assert isinstance(failed.error, pyevoc.RunError) and failed.stopped_by == "error"
    assert (sound.error, sound.generation, sound.states, sound.history) == (None, 9, {}, {})
    assert pyevoc.Runs([failed, sound]).to_pandas()["far"].isna().tolist() == [True, False]


def test_ctrl_c_ends_many_runs_and_keeps_those_that_had_ended():
    source = "param end = 0\nstate n = 0\ngeneration { n = 1 }\nstop when n == end\n"
    program = pyevoc.compile(source, target="cpu")
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        program.run_many(3, seconds=600, sweep={"end": [1, 2]}, threads=2, history=False)
    assert [run.stopped_by for run in caught.value.partial_result] == ["stop"] * 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"runs": 0}, "`runs` must be"),
        ({"seed": 2**64 - 1}, "`seed` must be"),
        ({"sweep": {"step": 1}}, "one or more values"),
        ({"sweep": {"steps": [1]}}, "did you mean 'step'"),
        ({"sweep": {"step": [1]}, "params": {"step": 2}}, "in both"),
    ],
)
def test_bad_arguments(walk, arguments, message):
    with pytest.raises(pyevoc.InputError, match=message):
        walk.run_many(**{"runs": 2, **arguments})
