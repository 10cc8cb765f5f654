"""A costly `minimize`: its checkpoint, time limit and progress bar, and what an exception keeps.

stored/v1.journal came from the call in `stored_call`, which an exception ended after 30 points.
It is never made again.
"""

import functools
import json
import shutil
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyevoc
import pytest
from sklearn.tree import DecisionTreeRegressor
from support import ROOT, assert_same_bits

pytestmark = pytest.mark.usefixtures("in_tmp_path")

BOX = [(-5, 5), (-4, 6)]
DE = {"algorithm": "de", "size": 13, "evaluations": 100}


def ripples(x):
    return np.nan if x[0] > 4 else np.inf if x[1] > 5 else sphere(x) + 9 * abs(x[0] % 2 - 1)


def sphere(x):
    return (x * x).sum(axis=-1)


class Counted:
    """Keeps its points, and raises once it has had `limit`."""

    def __init__(self, function, limit=None, error=KeyboardInterrupt):
        self.function, self.limit, self.error, self.points = function, limit, error, []

    def __call__(self, x, *args):
        if len(self.points) == self.limit:
            raise self.error
        self.points.append(x.copy())
        return self.function(x)


def assert_same_result(actual, expected):
    assert actual.keys() == expected.keys()
    np.testing.assert_equal(dict(actual), dict(expected))


def stored_call(f):
    given = {"seed": 7, "args": (3, "a"), "constraints": lambda x: 1 - x[0]}
    return pyevoc.minimize(f, BOX, **DE, **given, checkpoint="v1.journal")


@pytest.mark.parametrize(
    ("function", "arguments", "limits"),
    [
        (ripples, DE, [0, 1, 12, 20]),
        (ripples, {"evaluations": 3000, "x0": [1, 2]}, [1, 500, 1111, 777]),
        (lambda x: [x @ x, ripples(x - 1)], {"objectives": 2, "size": 13, "evaluations": 70}, [30]),
    ],
)
def test_a_resumed_call_equals_a_whole_one_and_evaluates_nothing_twice(function, arguments, limits):
    whole, points = Counted(function), []
    expected = pyevoc.minimize(whole, BOX, **arguments)
    for limit in limits:
        with pytest.raises(KeyboardInterrupt):
            pyevoc.minimize(f := Counted(function, limit), BOX, **arguments, checkpoint="a")
        points += f.points
    result = pyevoc.minimize(f := Counted(function), BOX, **arguments, checkpoint=Path("a"))
    assert_same_result(result, expected)
    assert_same_bits(np.array(points + f.points), np.array(whole.points))
    again = pyevoc.minimize(Counted(function, 0), BOX, **arguments, checkpoint="a")
    assert_same_result(again, expected)


def test_constraints_are_not_evaluated_again():
    expected = pyevoc.minimize(sphere, BOX, **DE, constraints=lambda x: 1 - x[0])
    with pytest.raises(KeyboardInterrupt) as caught:
        g = Counted(lambda x: 1 - x[0], 30)
        pyevoc.minimize(Counted(sphere), BOX, **DE, constraints=g, checkpoint="a")
    kept = caught.value.partial_result
    assert kept.fun == min(sphere(x) for x in g.points[:26] if x[0] >= 1)
    f, g = Counted(sphere), Counted(lambda x: 1 - x[0])
    assert_same_result(pyevoc.minimize(f, BOX, **DE, constraints=g, checkpoint="a"), expected)
    assert (len(f.points), len(g.points)) == (100 - 39, 100 - 26)


def test_a_kill_and_a_torn_line_lose_only_the_point_in_progress():
    script = f"""
import itertools, os, pyevoc
calls = itertools.count()
f = lambda x: os.kill(os.getpid(), 9) if next(calls) == 20 else (x * x).sum()
pyevoc.minimize(f, {BOX}, **{DE}, checkpoint="a")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    with open("a", "a") as file:
        file.write('{"n":20,"x":[0.1,0.2],"fun":1')
    with pytest.warns(pyevoc.EvocWarning, match="`f` has changed"):
        result = pyevoc.minimize(f := Counted(sphere), BOX, **DE, checkpoint="a")
    assert_same_result(result, pyevoc.minimize(sphere, BOX, **DE))
    assert len(f.points) == 80
    entries = [json.loads(line) for line in Path("a").read_text().splitlines()[1:]]
    assert [entry["n"] for entry in entries] == list(range(100))
    assert all(entry["fun"] == sphere(np.array(entry["x"])) for entry in entries)


@pytest.mark.filterwarnings("error")
def test_slices_of_time_with_any_workers_add_up_to_the_whole():
    def f(x):
        time.sleep(0.02 * (x.flat[0] > 0))
        return sphere(x)

    given = {**DE, "evaluations": 30, "checkpoint": "a", "seconds": 0}
    counts = [0]
    for more in [{}, {"workers": 3}, {"workers": 3, "vectorized": True}] * 10:
        result = pyevoc.minimize(f, BOX, **given, **more)
        counts.append(result.nfev)
        if result.status != 7:
            break
    assert counts[1:3] == [1, 2] and min(np.diff(counts)) > 0
    assert_same_result(result, pyevoc.minimize(sphere, BOX, **{**DE, "evaluations": 30}))
    assert len(Path("a").read_text().splitlines()) == 31


def test_the_time_limit_ends_a_batch():
    f = Counted(lambda x: time.sleep(0.1) or sphere(x))
    result = pyevoc.minimize(f, BOX, **DE, seconds=0.25)
    assert (result.status, result.success, result.nfev) == (7, False, len(f.points))
    assert result.nfev <= 3 and result.fun == min(map(sphere, f.points))
    assert pyevoc.minimize(sphere, BOX, **DE, seconds=600).status == 1


@pytest.mark.filterwarnings("error")
def test_the_stored_journal_resumes():
    shutil.copy(ROOT / "tests/programs/stored/v1.journal", ".")
    result = stored_call(f := Counted(ripples))
    assert len(f.points) == 70
    Path("v1.journal").unlink()
    assert_same_result(result, stored_call(Counted(ripples)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "`seed` was 0 and is 1"),
        ({"evaluations": 200}, "`evaluations` was 100 and is 200"),
        ({"bounds": [(-5, 5), (-4, 7)]}, r"upper` was \[5.0, 6.0\] and is \[5.0, 7.0\]"),
        ({"options": {"weight": 0.7}}, "weight` was null and is 0.7"),
        ({"args": (np.arange(1, 21),)}, "`args` was"),
        ({"constraints": np.sum}, "`constraints` was"),
    ],
)
def test_other_arguments_are_refused(change, message):
    given = {"bounds": BOX, **DE, "args": (np.arange(20),), "checkpoint": "a"}
    pyevoc.minimize(Counted(sphere), **given)
    before = Path("a").read_bytes()
    with pytest.raises(pyevoc.InputError, match=message):
        pyevoc.minimize(Counted(sphere, 0), **given | change)
    assert Path("a").read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2', "version 2"),
        ('"arguments"', "arguments", "damaged at line 1"),
        ('{"n":3,', '{"n":3', "damaged at line 5"),
        ('{"n":3,"x":[', '{"n":3,"x":[0.5,', "another point .* evaluation 3"),
        ("evoc-journal", "evoc-recording", "not a checkpoint of minimize"),
    ],
)
def test_other_files_are_refused_and_kept(old, new, message):
    pyevoc.minimize(Counted(sphere), BOX, **DE, checkpoint="a")
    Path("a").write_text(text := Path("a").read_text().replace(old, new) + "torn")
    with pytest.raises(pyevoc.InputError, match=message):
        pyevoc.minimize(Counted(sphere, 0), BOX, **DE, checkpoint="a")
    assert Path("a").read_text() == text


def test_bad_paths_are_refused_before_any_evaluation():
    for path, message in [(".", "ordinary file"), ("no/a", "cannot write"), (True, "a path")]:
        with pytest.raises(pyevoc.InputError, match=message):
            pyevoc.minimize(Counted(sphere, 0, AssertionError), BOX, **DE, checkpoint=path)
    with pytest.raises(pyevoc.InputError, match="in use"):
        inner = Counted(lambda x: pyevoc.minimize(sphere, BOX, **DE, checkpoint="a"))
        pyevoc.minimize(inner, BOX, **DE, checkpoint="a")


@pytest.mark.parametrize("error", [KeyboardInterrupt(), StopIteration(), OSError("no licence")])
def test_an_exception_brings_the_best_so_far(error):
    whole = Counted(sphere)
    pyevoc.minimize(whole, BOX, **DE)
    # It comes in mid-batch, just after the best point.
    count = int(np.argmin(sphere(np.array(whole.points)))) + 1
    assert count % 13 and count < 100
    with pytest.raises(type(error)) as caught:
        pyevoc.minimize(Counted(sphere, count, error), BOX, **DE)
    result = caught.value.partial_result
    assert caught.value is error and "partial_result" in error.__notes__[0]
    assert (result.nfev, result.status, result.success) == (count, 8, False)
    assert_same_bits(result.x, whole.points[count - 1])
    with pytest.raises(KeyboardInterrupt) as caught:
        pyevoc.minimize(Counted(sphere, 0), BOX, **DE)
    assert caught.value.partial_result is None


def test_the_bar_counts_old_and_new_points(capsys):
    with pytest.raises(KeyboardInterrupt):
        pyevoc.minimize(Counted(sphere, 40), BOX, **DE, checkpoint="a")
    assert capsys.readouterr().err == ""
    result = pyevoc.minimize(Counted(sphere), BOX, **DE, checkpoint="a", progress=True)
    last = capsys.readouterr().err.split("\r")[-1]
    assert "100/100" in last and f"fun={result.fun:.6g}" in last


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    with pytest.raises(ImportError, match="pip install tqdm"):
        pyevoc.minimize(sphere, BOX, **DE, progress=True)


def test_a_journal_that_an_editor_has_saved_loses_nothing():
    expected = pyevoc.minimize(Counted(sphere), BOX, **DE, checkpoint="a")
    data = Path("a").read_bytes()
    Path("a").write_bytes(data.replace(b"\n", b"\r\n \r\n"))
    assert_same_result(pyevoc.minimize(Counted(sphere, 0), BOX, **DE, checkpoint="a"), expected)
    Path("a").write_bytes(data := data.replace(b"\n", b"\r"))
    with pytest.raises(pyevoc.InputError, match="damaged at line 1"):
        pyevoc.minimize(Counted(sphere), BOX, **DE, checkpoint="a")
    assert Path("a").read_bytes() == data


def scaled(x, factor=1):
    return factor * sphere(x)


def simulator(is_mended):
    class Simulator:
        def __call__(self, x):
            return sphere(x)

        def mended(self, x):
            return 2 * sphere(x)

    Simulator.__call__ = Simulator.mended if is_mended else Simulator.__call__
    return Simulator()


def surrogate(is_retrained):
    points = np.random.default_rng(0).normal(size=(20, 2))
    return pyevoc.trace(DecisionTreeRegressor(max_depth=1).fit(points, points[:, 0] + is_retrained))


@pytest.mark.parametrize(
    "make",
    [
        lambda is_other: functools.partial(scaled, factor=1 + is_other),
        lambda is_other: functools.partial(scaled if is_other else sphere),
        simulator,
        surrogate,
    ],
)
def test_any_kind_of_function_that_has_changed_warns(make):
    given = {**DE, "evaluations": 13, "checkpoint": "a"}
    with warnings.catch_warnings():
        warnings.simplefilter("error", pyevoc.EvocWarning)
        for _ in range(2):
            pyevoc.minimize(make(False), BOX, **given)
    with pytest.warns(pyevoc.EvocWarning, match="`f` has changed"):
        pyevoc.minimize(make(True), BOX, **given)


def test_a_pools_scores_are_kept_behind_a_slow_point_that_fails():
    pyevoc.minimize(whole := Counted(sphere), BOX, **DE)

    def f(x):
        if x[0] != whole.points[0][0]:
            return sphere(x)
        deadline = time.monotonic() + 20
        while Path("a").read_text().count("\n") < 13 and time.monotonic() < deadline:
            time.sleep(0.01)
        raise TimeoutError

    with ThreadPoolExecutor(2) as pool, pytest.raises(TimeoutError) as caught:
        pyevoc.minimize(f, BOX, **DE, workers=pool.map, checkpoint="a")
    result = caught.value.partial_result
    assert (result.nfev, result.fun) == (12, min(map(sphere, whole.points[1:13])))
