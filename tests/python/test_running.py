"""A Run: its bits, its arrays, its externs, and threads and signals."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyevoc
import pytest
from support import BUILD, GA, assert_same_bits, evoc, evoc_json

pytestmark = pytest.mark.usefixtures("in_tmp_path")

CLIMB = """extern objective f(x: real[3]) -> real
param sigma = 0.3
state X = normal([20, 3])
state F = f(X)
generation {
  let Y = X + sigma * normal([20, 3])
  let G = f(Y)
  X = where((G < F)[:, none], Y, X)
  F = where(G < F, G, F)
}
track best = min(F)
"""
SMALL = ("-DN=64", "--target", "cpu")


def sphere(x):
    return (x * x).sum(axis=1)


@pytest.fixture(scope="module")
def ga():
    return pyevoc.compile(GA, defines={"N": 64}, target="cpu")


@pytest.fixture(scope="module")
def climb():
    return pyevoc.compile(CLIMB, target="cpu")


def test_the_bits_are_the_command_lines(ga):
    run = ga.run(20, seed=2**64 - 1, params={"sigma": 0.05})
    options = ("-g", 20, "--seed", 2**64 - 1, "--set", "sigma=0.05")
    result = evoc_json("run", GA, *SMALL, *options, "--save", "a.npz", "--trace", "a.csv")
    assert (run.state_hash, run.generation, run.evaluations, run.stopped_by, run.seed) == tuple(
        result[key] for key in ("state_hash", "generations", "evaluations", "stopped_by", "seed")
    )
    with np.load("a.npz") as saved:
        assert set(saved) == {*run.states, *run.tracks}
        for name, array in {**run.states, **run.tracks}.items():
            assert_same_bits(array, saved[name])
    trace, history = np.genfromtxt("a.csv", delimiter=",", names=True), run.history
    for name in ("generation", *run.tracks):
        assert_same_bits(history[name], trace[name].astype(history[name].dtype))


def test_budgets(ga):
    assert ga.run().generation == 100
    run = ga.run(evaluations=1e3)
    assert (run.stopped_by, run.evaluations) == ("evaluations", 960)
    assert run.advance(evaluations=130).evaluations == 1088
    assert run.advance(3).generation == 19
    assert run.advance(seconds=0.01).stopped_by == "seconds"
    with pytest.raises(pyevoc.InputError, match="history=False"):
        _ = ga.run(1, history=False).history


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"generations": -1}, "whole number"),
        ({"generations": 1.5}, "whole number"),
        ({"seconds": float("nan")}, "at least 0"),
        ({"seed": 2**64}, "whole number"),
        ({"threads": 0}, "whole number"),
        ({"params": {"sigam": 1}}, "did you mean 'sigma'"),
        ({"params": {"sigma": [1, 2]}}, "shape"),
        ({"params": {"sigma": "1"}}, "real numbers"),
        ({"externs": {}}, "'f' is not bound"),
        ({"externs": {"g": sphere}}, "no extern objective 'g'"),
        ({"externs": {"f": 3}}, "a function or a str"),
        ({"externs": {"f": "sphere"}}, "LIBRARY:SYMBOL"),
        ({"externs": {"f": lambda x: x}}, r"'f' must have the shape \(20,\).* \(20, 3\)"),
        ({"externs": {"f": np.sum}}, r"must have the shape \(20,\).* \(\)"),
        ({"externs": {"f": lambda x: None}}, "not None"),
        ({"externs": {"f": lambda x: sphere(x) * 1j}}, "complex"),
    ],
)
def test_bad_arguments(climb, options, message):
    with pytest.raises(pyevoc.InputError, match=message):
        climb.run(**{"externs": {"f": sphere}, **options})


def test_types_a_stop_and_a_fault():
    program = pyevoc.compile("""param last: int = 2
state s = {b: bf16([1.5, -3]), h: f16([0.5]), i: [1, 2], l: i64(7), t: [true, false]}
track item = arange(4)[gen] * [1, 2]
stop when gen == last
""")
    run = program.run()
    assert (run.stopped_by, run.advance().generation) == ("stop", 2)
    assert run.history["item"].tolist() == [[0, 0], [1, 2], [2, 4]]
    assert [array.dtype.str[1:] for array in run.states.values()] == ["f4", "f2", "i4", "i8", "b1"]
    assert run.states["s.b"].tolist() == [1.5, -3]
    assert run.states.get("s") is None
    # They are copies, which DLPack exports without another.
    array = run.states["s.i"]
    np.from_dlpack(array)[:] = 0
    assert (array.tolist(), run.states["s.i"].tolist()) == ([0, 0], [1, 2])
    with pytest.raises(pyevoc.RunError, match=r"<source>:3:.*generation 4"):
        program.run(params={"last": 9})


def test_checkpoints_are_shared_with_the_command_line(ga):
    whole = ga.run(12, seed=5, params={"sigma": 0.2}).state_hash
    ga.run(4, seed=5, params={"sigma": 0.2}).checkpoint(Path("a.ckpt"))
    evoc("run", GA, "--target", "cpu", "--resume", "a.ckpt", "-g", 8, "--checkpoint", "b.ckpt")
    run = ga.resume("b.ckpt").advance(4)
    assert (run.state_hash, run.seed) == (whole, 5)
    assert run.history["generation"].tolist() == [8, 9, 10, 11, 12]


def test_a_checkpoint_replaces_only_a_checkpoint(ga):
    run = ga.run(1)
    Path("data.csv").write_text("1,2")
    with pytest.raises(pyevoc.InputError, match="is not a checkpoint"):
        run.checkpoint("data.csv")
    assert Path("data.csv").read_text() == "1,2"
    run.checkpoint("a.ckpt")
    run.advance(1).checkpoint("a.ckpt")
    assert ga.resume("a.ckpt").generation == 2


def test_ask_and_tell_equal_a_bound_function(climb):
    run = climb.start(seed=3)
    assert (run.asking, run.generation, run.stopped_by) == ("f", -1, None)
    while run.generation < 6:
        rows = run.ask()
        with pytest.raises(pyevoc.InputError, match="half done"):
            run.states["X"]
        with pytest.raises(pyevoc.InputError, match="shape"):
            run.tell(sphere(rows)[1:])
        assert_same_bits(run.ask(), rows)
        run.tell(sphere(rows)[:, None])
    with pytest.raises(pyevoc.InputError, match="nothing has been asked"):
        run.tell(sphere(rows))
    bound = climb.run(6, seed=3, externs={"f": sphere})
    assert run.state_hash == bound.state_hash
    assert_same_bits(run.history["best"], bound.history["best"])


def test_one_extern_is_bound_while_another_asks():
    program = pyevoc.compile("""extern objective a(x: int[2, 2]) -> real[2]
extern objective b(x: real[2]) -> real
state y = zeros([3])
generation { y = b(a(fill([3, 2, 2], gen))) }
stop when gen == 2
""")
    run = program.start(externs={"a": lambda x: x.sum(axis=1)})
    while (rows := run.ask()) is not None:
        run.tell(rows[:, 0])
    assert (run.stopped_by, run.states["y"].tolist()) == ("stop", [4, 4, 4])


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt(), StopIteration(3)])
def test_an_exception_passes_through_and_the_run_goes_on(climb, error):
    calls = iter(range(100))

    def flaky(x):
        if next(calls) == 4:
            raise error
        return sphere(x)

    run = climb.start(externs={"f": flaky})
    with pytest.raises(type(error)) as caught:
        run.advance(9)
    assert caught.value is error
    assert caught.traceback[-1].name == "flaky"
    assert run.stopped_by == ("interrupt" if isinstance(error, KeyboardInterrupt) else "error")
    assert run.history["generation"].tolist() == [0, 1, 2, 3]
    assert run.advance(6).state_hash == climb.run(9, externs={"f": sphere}).state_hash


def test_an_objective_may_interrupt_its_run_and_start_others_but_no_more(climb):
    runs = []

    def nosy(x):
        for run in runs:
            for use in (run.advance, run.close, run.ask, lambda run=run: run.states["X"]):
                with pytest.raises(pyevoc.InputError, match="busy"):
                    use()
            climb.run(2, externs={"f": sphere})
            run.interrupt()
        return sphere(x)

    runs.append(climb.start(externs={"f": nosy}))
    assert (runs[0].advance().stopped_by, runs[0].generation) == ("interrupt", 1)


def test_a_command_warns_and_its_workers_end_with_the_run(climb):
    script = "echo $$ >> pids; while read tag x rest; do [ -e once ] || { : > once; exit 1; }; "
    script += "echo $tag $x; done"
    with pytest.warns(pyevoc.EvocWarning, match="status 1"):
        run = climb.run(2, externs={"f": f"cmd:{script}"}, workers=1)
    with run:
        counts = {"rows": 60, "failed": 1, "crashed": 1, "timed_out": 0, "unreadable": 0}
        assert run.extern_counts == {"f": counts}
        worker = Path("/proc", Path("pids").read_text().split()[-1])
        assert worker.exists()
    assert not worker.exists()
    with pytest.raises(pyevoc.InputError, match="closed"):
        run.advance()


def test_runs_are_independent_in_turns_and_on_threads(climb):
    def start(seed):
        return climb.start(seed=seed, externs={"f": sphere})

    alone = [start(seed).advance(50).state_hash for seed in (1, 2)]
    runs = [start(1), start(2)]
    for run in runs * 10:
        run.advance(5)
    assert [run.state_hash for run in runs] == alone
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda seed: start(seed).advance(50).state_hash, (1, 2))) == alone


def test_the_gil_is_released_and_another_thread_is_kept_out(ga):
    run = ga.start(threads=1, history=False)
    thread = threading.Thread(target=run.advance, kwargs={"seconds": 60})
    thread.start()
    while "busy" not in repr(run) and thread.is_alive():
        time.sleep(0.01)
    # With the GIL held, this would not return until the minute was up.
    time.sleep(0.05)
    with pytest.raises(pyevoc.InputError, match="busy"):
        run.advance()
    run.interrupt()
    thread.join()
    assert run.stopped_by == "interrupt"


def interrupted(source, after):
    """What a script prints when Ctrl-C comes in the middle of a long call."""
    script = f"""import pyevoc, threading
program = pyevoc.compile({source!r}, target="cpu")
run = program.start(threads=1, history=False)
threading.Timer(0.2, print, ["ready"], {{"flush": True}}).start()
try:
    run.advance(seconds=600)
except KeyboardInterrupt:
    print(run.stopped_by, {after})
"""
    with subprocess.Popen(
        [sys.executable, "-c", script],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            child.send_signal(signal.SIGINT)
            return child.communicate(timeout=60)[0]
        finally:
            child.kill()


def test_ctrl_c_leaves_a_run_that_can_go_on():
    source = "state x = 0.0\ngeneration { x = x + sum(normal([1000])) }\n"
    after = "run.advance(3).state_hash == program.run(run.generation).state_hash"
    assert interrupted(source, after) == "interrupt True\n"


def test_ctrl_c_ends_an_endless_loop():
    source = "state x = 1\ngeneration { while x > 0 { x = x % 7 + 1 } }\n"
    assert interrupted(source, "run.generation") == "interrupt 0\n"


def test_python_exits_with_a_question_open():
    script = f"import pyevoc\nrun = pyevoc.compile({CLIMB!r}, target='cpu').start()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_forked_child_refuses_a_run_and_exits_without_it():
    script = f"""import os, signal, pyevoc
run = pyevoc.compile({CLIMB!r}, target="cpu").start()
if os.fork() == 0:
    signal.alarm(20)
    try:
        run.tell(run.ask()[:, 0])
    except pyevoc.InputError as error:
        print("fork" in str(error))
else:
    status = os.wait()[1]
    run.tell(run.ask()[:, 0])
    print(status, run.generation)
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60) == b"True\n0 0\n"


def test_a_track_does_not_hide_a_count_of_the_history():
    source = "state x = 5\ngeneration { x = x + 1 }\ntrack evaluations = x\n"
    history = pyevoc.compile(source, target="cpu").run(1).history
    assert (list(history["evaluations"]), list(history["track.evaluations"])) == ([0, 0], [5, 6])


@pytest.mark.cuda
@pytest.mark.skipif(os.environ.get("EVOC_HAVE_CUDA") != "ON", reason="needs the CUDA toolkit")
def test_a_gpu_is_taken_and_gives_the_same_bits(climb):
    script = f"""import pyevoc
program = pyevoc.compile({CLIMB!r})
f = lambda x: (x * x).sum(axis=1)
bound, asked = program.run(3, externs={{"f": f}}), program.start()
while asked.generation < 3:
    asked.tell(f(asked.ask()))
print(bound.target, bound.state_hash, asked.state_hash)
"""
    environment = {**os.environ, "LD_LIBRARY_PATH": str(BUILD / "tests" / "emulator" / "lib")}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    expected = climb.run(3, externs={"f": sphere}).state_hash
    assert printed.split() == ["cuda", expected, expected]


# Each daemon thread is in one of the places where Python's lock is taken again when Python exits.
DAEMONS = f"""import sys, threading, time, pyevoc
program = pyevoc.compile({CLIMB!r}, target="cpu")
compiled = pyevoc.compile("state x = 0.0\\ngeneration {{ x = x + normal([]) }}\\n", target="cpu")
mixed = pyevoc.compile('''extern objective a(x: real[2]) -> real
extern objective b(x: real[2]) -> real
state y = zeros([3])
generation {{ y = a(normal([3, 2])) + b(normal([3, 2])) }}
''', target="cpu")
quick, slow = lambda x: x[:, 0], lambda x: time.sleep(0.001) or x[:, 0]
quiet = dict(threads=1, history=False)

def answer(run):
    while True:
        run.tell(quick(run.ask()))

def repeat(call):
    while True:
        call()

jobs = [
    lambda: pyevoc.minimize(lambda x: x @ x, [(-5, 5)] * 2, evaluations=10**12, tol=None),
    lambda: program.run(seconds=60, externs=dict(f=quick), **quiet),
    lambda: program.run(seconds=60, externs=dict(f=slow), **quiet),
    lambda: answer(program.start(**quiet)),
    lambda: answer(mixed.start(externs=dict(a=slow), **quiet)),
    lambda: compiled.run(seconds=60, **quiet),
    lambda: repeat(lambda: compiled.start(**quiet).checkpoint("a.ckpt")),
]
pyevoc.minimize(sum, [(-5, 5)] * 2, evaluations=1)
for job in jobs:
    threading.Thread(target=job, daemon=True).start()
time.sleep(0.3)

class Lingers:
    def __del__(self, sleep=time.sleep):
        sleep(0.1)

sys.lingers = Lingers()
"""


def test_python_exits_while_daemon_threads_are_in_calls(tmp_path):
    command = [sys.executable, "-c", DAEMONS]
    done = subprocess.run(command, capture_output=True, timeout=60, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, b"")


def test_any_thread_may_answer_and_bound_functions_run_on_it():
    program = pyevoc.compile(
        """extern objective asked(x: [d]) -> real
        extern objective bound(x: [d]) -> real
        state total = 0.0
        generation { total = total + sum(bound(asked(ones([2, 1]))[:, none])) }""",
        target="cpu",
    )
    threads = []

    def doubled(rows):
        threads.append(threading.get_ident())
        return 2 * rows[:, 0]

    def answer():
        run.tell([1, 2])
        return threading.get_ident()

    with program.start(externs={"bound": doubled}) as run, ThreadPoolExecutor(1) as other:
        run.ask()
        answerers = [other.submit(answer).result()]
        other.submit(run.ask).result()
        answerers.append(answer())
        assert run.states["total"] == 12
    assert threads == answerers
