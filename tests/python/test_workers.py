"""`workers`: the results stay, the work is really shared, and no process is left."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyevoc
import pytest
from support import assert_same_bits

BOX = [(-5, 5), (-4, 6)]
DE = {"algorithm": "de", "size": 13, "evaluations": 100}
CLIMB = """extern objective f(x: real[3]) -> real
state X = normal([5, 3])
state F = f(X)
generation {
  X = X + F[:, none] * normal([5, 3]) / 10
  F = f(X)
}
"""


def sphere(x, centre=0):
    return ((x - centre) ** 2).sum(axis=-1)


def out_of_order(x, centre):
    time.sleep(0.004 * (x.flat[0] > 0))
    return sphere(x, centre)


def meeting(function):
    """Ends only if two processes are in it at once."""
    barrier = multiprocessing.Barrier(2)

    def met(x):
        barrier.wait(timeout=30)
        return function(x)

    return met


@pytest.fixture(scope="module")
def climb():
    return pyevoc.compile(CLIMB, target="cpu")


@pytest.fixture(autouse=True)
def no_process_is_left():
    yield
    assert multiprocessing.active_children() == []


@pytest.mark.parametrize("vectorized", [False, True])
def test_the_result_does_not_depend_on_them(vectorized):
    expected = pyevoc.minimize(sphere, BOX, **DE, args=1, constraints=lambda x: x[0])
    with ThreadPoolExecutor(3) as threads, ProcessPoolExecutor(2) as processes:
        for workers in (3, -1, map, threads.map, processes.map):
            given = {"args": 1, "vectorized": vectorized, "constraints": lambda x: x[..., 0]}
            result = pyevoc.minimize(out_of_order, BOX, **DE, **given, workers=workers)
            assert (result.fun, result.nfev) == (expected.fun, 100)
            assert_same_bits(result.x, expected.x)


@pytest.mark.parametrize("vectorized", [False, True])
def test_minimize_evaluates_at_once(vectorized):
    given = {"evaluations": 12, "vectorized": vectorized, "workers": 2}
    assert pyevoc.minimize(meeting(sphere), BOX, "cmaes", **given).nfev == 12


def test_a_run_evaluates_at_once_with_the_same_bits(climb, tmp_path):
    expected = climb.run(4, externs={"f": sphere}).state_hash
    shared = {"externs": {"f": meeting(sphere)}, "workers": 2}
    with climb.run(4, **shared) as run:
        assert run.state_hash == expected
    with climb.start(**shared) as run:
        run.advance(2).checkpoint(tmp_path / "a")
    with climb.resume(tmp_path / "a", **shared) as run:
        assert run.advance(2).state_hash == expected
    with ThreadPoolExecutor(2) as pool:
        assert climb.run(4, externs={"f": sphere}, workers=pool.map).state_hash == expected
    with pytest.raises(pyevoc.InputError, match="must be a number"):
        climb.run(1, externs={"f": "cmd:cat"}, workers=map)


def test_a_run_goes_on_after_a_workers_exception(climb, tmp_path):
    def f(x):
        if (tmp_path / "broken").exists():
            raise KeyError("broken")
        return sphere(x)

    with climb.start(externs={"f": f}, workers=2) as run:
        (tmp_path / "broken").touch()
        with pytest.raises(KeyError, match="broken"):
            run.advance(4)
        (tmp_path / "broken").unlink()
        assert run.advance(4).state_hash == climb.run(4, externs={"f": sphere}).state_hash


def test_each_process_draws_its_own_noise():
    np.random.seed(0)
    noise = meeting(lambda x: np.random.random() * np.array([1, -1]))
    given = {"objectives": 2, "size": 12, "evaluations": 12}
    assert len(set(pyevoc.minimize(noise, BOX, **given, workers=2).fun[:, 0])) == 12


def test_a_crash_is_an_error_and_does_not_wait_for_the_others():
    calls = multiprocessing.Value("i")

    def f(x):
        with calls.get_lock():
            calls.value += 1
            is_first = calls.value == 1
        time.sleep(100) if is_first else os._exit(1)

    began = time.monotonic()
    with pytest.raises(pyevoc.RunError, match="crashed"):
        pyevoc.minimize(f, BOX, **DE, workers=2)
    assert time.monotonic() - began < 100


def test_a_worker_can_collect_a_session_that_only_a_traceback_holds():
    script = f"""
import gc, pyevoc
program = pyevoc.compile({CLIMB!r}, target="cpu")
gc.disable()
try:
    program.run(1, externs={{"f": lambda x: 1 / 0}}, threads=2)
except ZeroDivisionError as error:
    error.cycle = error
program.run(1, externs={{"f": lambda x: gc.collect() + x[:, 0]}}, workers=2)
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=20)


def test_workers_keep_the_handling_of_numpys_errors():
    with ThreadPoolExecutor(2) as pool, np.errstate(all="raise"), pytest.raises(FloatingPointError):
        pyevoc.minimize(lambda x: x[0] / 0, BOX, **DE, workers=pool.map)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_they_end_with_their_parent(ending):
    script = f"""
import os, time, pyevoc
def f(x):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)
pyevoc.minimize(f, {BOX}, **{DE}, workers=2)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        assert len({parent.pid, *(int(parent.stdout.readline()) for _ in range(2))}) == 3
        parent.send_signal(ending)
        # The pipes close only when the workers have gone too.
        errors = parent.communicate(timeout=30)[1]
    assert errors.count(b"KeyboardInterrupt") == (ending == signal.SIGINT)


def test_spawned_workers_need_a_function_that_pickles(tmp_path):
    Path(script := tmp_path / "main.py").write_text(f"""
import multiprocessing, pyevoc
def f(x):
    return x @ x
if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    print(len({{pyevoc.minimize(f, {BOX}, **{DE}, workers=n).fun for n in (1, 2)}}))
    pyevoc.minimize(lambda x: 0, {BOX}, workers=2)
""")
    ended = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert ended.stdout == "1\n"
    assert "InputError: workers that start by spawn need" in ended.stderr


@pytest.mark.parametrize(
    ("workers", "message"),
    [
        (0, "-1 for all the cores"),
        ("2", "like `map`, not '2'"),
        (lambda f, items: None, "as `map` does"),
        (lambda f, items: map(f, items[1:]), "one result for each of its 13"),
        (lambda f, items: map(f, items * 2), "one result for each of its 13"),
    ],
)
def test_bad_workers(workers, message):
    with pytest.raises(pyevoc.InputError, match=message):
        pyevoc.minimize(sphere, BOX, **DE, workers=workers)
