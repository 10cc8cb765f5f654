"""No mistake, kill or second run costs a file that the user had."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import BUILD, C_COMPILER, ROOT, evoc, evoc_json, tool
from test_checkpoints import all_files, generation_of, refusal
from test_commands import wait_until

pytestmark = pytest.mark.usefixtures("programs")

COUNTER = "param step = 1\nstate x = 0.0\ngeneration { x = x + step }\ntrack total = x\n"
EXTERN = """
extern objective f(x: real[d]) -> real
const FIRST = 0
state X = normal([4, 2])
state F = zeros([4])
if FIRST == 0 { F = f(X) }
generation {
  X = X + normal([4, 2])
  F = f(X)
}
track best = min(F)
"""
WORKER = """
import sys, time
for count, line in enumerate(sys.stdin):
    time.sleep(1000 * (count == int(sys.argv[1])))
    print(*line.split()[:2], flush=True)
"""
ECHO = ("--extern", 'f=cmd:while read t a b; do echo "$t $a"; done')
FILES = ("--trace", "a.csv", "--record", "a.jsonl", "--checkpoint", "a.ckpt", "--save", "a.npz")
BATCH = ("--runs", 3, "--table", "table.csv", "--trace", "a.csv", "--record", "{run}.jsonl")


@pytest.fixture
def programs(in_tmp_path):
    Path("a.evo").write_text(COUNTER)
    Path("e.evo").write_text(EXTERN)
    Path("worker.py").write_text(WORKER)


@pytest.fixture
def start():
    """Starts runs that the test's end kills."""
    started = []

    def start_run(*words):
        command = [BUILD / "bin" / "evoc", "run", *map(str, words)]
        started.append(subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE))
        return started[-1]

    yield start_run
    for process in started:
        process.kill()
        process.communicate()


def lines_of(path):
    return Path(path).read_text().splitlines() if Path(path).exists() else []


def hanging_at(row):
    return ("--workers", 1, "--extern", f"f=cmd:{sys.executable} -IS worker.py {row}")


@pytest.mark.parametrize("files", [FILES, FILES[:4], BATCH], ids=["all", "growing", "batch"])
@pytest.mark.parametrize("first_call", [0, 1])
def test_a_mistyped_command_leaves_the_earlier_files(files, first_call):
    run = ("run", "e.evo", f"-DFIRST={first_call}", *files)
    evoc(*run, *ECHO)
    before = all_files()
    assert "not found" in evoc(*run, "--extern", "f=cmd:pyhton3 worker.py", status=3).stderr
    assert all_files() == before


@pytest.mark.parametrize("files", [FILES, BATCH], ids=["all", "batch"])
def test_so_does_one_whose_run_is_too_short_to_be_stopped(files):
    run = ("run", "e.evo", "-DFIRST=1", "-g", 2, *files)
    evoc(*run, *ECHO)
    before = all_files()
    evoc(*run, "--extern", "f=cmd:pyhton3 worker.py", status=3)
    assert all_files() == before


def test_so_does_a_second_extern_that_is_called_later():
    second = "extern objective g(x: real[d]) -> real\n"
    Path("e.evo").write_text(second + EXTERN.replace("  F = f(X)\n}", "  F = g(X)\n}"))
    run = ("run", "e.evo", *FILES, *ECHO, "--extern")
    evoc(*run, "g" + ECHO[1][1:])
    before = all_files()
    evoc(*run, "g=cmd:pyhton3 worker.py", status=3)
    assert all_files() == before


def test_so_does_an_interrupt_before_any_answer(start):
    evoc("run", "e.evo", "-DFIRST=1", *ECHO, *FILES)
    before = lines_of("a.csv")
    run = start("e.evo", "-DFIRST=1", *FILES, "--extern", "f=cmd:touch began; sleep 1000")
    wait_until(Path("began").exists)
    run.send_signal(signal.SIGINT)
    assert run.wait(60) == 130
    assert lines_of("a.csv") == before


def test_nor_does_it_cut_those_of_a_resumed_run():
    evoc("run", "e.evo", *ECHO, "-g", 3, *FILES)
    again = ("e.evo", "--resume", "a.ckpt", *FILES, "--extern", "f=cmd:pyhton3 worker.py")
    assert "not found" in refusal(*again, status=3)


def test_a_fault_in_generation_0_leaves_them():
    Path("a.evo").write_text("param i: int = 0\nstate x = [1, 2][i]\ntrack y = x\n")
    evoc("run", "a.evo", *FILES)
    assert "out of range" in refusal("a.evo", "--set", "i=5", *FILES, status=3)


def test_an_older_checkpoint_costs_no_lines_and_the_newer_goes_on():
    growing = FILES[:4]
    evoc("run", "a.evo", "-g", 50, "--checkpoint", "old.ckpt", *growing)
    evoc("run", "a.evo", "-g", 500, "--resume", "old.ckpt", "--checkpoint", "new.ckpt", *growing)
    long = lines_of("a.csv")
    done = evoc("run", "a.evo", "--resume", "old.ckpt", *growing)
    assert "kept in 'a.csv.previous'" in done.stderr
    assert (lines_of("a.csv"), lines_of("a.csv.previous")) == (long[:102], long)

    assert evoc("run", "a.evo", "-g", 600, "--resume", "new.ckpt", *growing).stderr == ""
    evoc("run", "a.evo", "-g", 600, "--trace", "whole.csv", "--record", "whole.jsonl")
    assert lines_of("a.csv") == lines_of("whole.csv")
    assert lines_of("a.jsonl") == lines_of("whole.jsonl")
    assert not list(Path().glob("*.previous*"))


def test_lines_that_come_out_otherwise_stay_in_the_copy():
    evoc("run", "e.evo", *ECHO, "-g", 2, "--checkpoint", "a.ckpt")
    again = ("run", "e.evo", "--resume", "a.ckpt", "--trace", "a.csv")
    evoc(*again, *ECHO, "-g", 5)
    first = lines_of("a.csv")
    evoc(*again, "--extern", "f=each:echo 7", "-g", 6)
    assert lines_of("a.csv.previous") == first


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("python3 worker.py 9", "worker.py"),
        ("python3 -m worker 9", "./worker.py"),
        ("cd sim && python3 'my run (2).py'", "sim/my run (2).py"),
        ("sh -c 'python3 worker.py 9'", "worker.py"),
        ("./solver --mesh=sim/mesh.txt", "sim/mesh.txt"),
        ('python3 "$SIMULATOR/mesh.txt"', "sim/mesh.txt"),
        ("PATH=sim solver", "sim/solver"),
        ("python3 imports_the_worker.py", "worker.py"),
    ],
)
@pytest.mark.parametrize("option", ["--trace", "--save", "--table"])
def test_an_output_cannot_be_a_file_of_a_command(monkeypatch, command, output, option):
    monkeypatch.setenv("SIMULATOR", "sim")
    Path("sim").mkdir()
    for name in ("my run (2).py", "mesh.txt"):
        Path("sim", name).write_text("mine\n")
    Path("sim/solver").write_text("#!/bin/sh\n")
    assert "would overwrite" in refusal("e.evo", "--extern", f"f=cmd:{command}", option, output)


def test_an_output_cannot_be_the_library():
    folder = ROOT / "examples" / "simulator"
    build = [C_COMPILER, "-shared", "-fPIC", "-I", ROOT / "include", folder / "beam.c"]
    subprocess.run([*build, "-o", "beam.so"], check=True)
    run = (folder / "search.evo", "--extern", "beam=beam.so:beam")
    assert "would overwrite 'beam.so'" in refusal(*run, "--record", "beam.so")


@pytest.mark.parametrize("option", [(), ("--input", "w=other.csv")])
def test_an_output_cannot_be_the_input_that_a_bundle_was_made_from(option):
    Path("w.evo").write_text('input w: real[2] = "w.csv"\nstate x = w\n')
    name = "other.csv" if option else "w.csv"
    Path(name).write_text("1.5,2.5\n")
    evoc("compile", "w.evo", *option, "--target", "cpu", "-o", "w.evob")
    assert "would overwrite" in tool("evo-run", "w.evob", "--trace", name, status=2).stderr
    assert lines_of(name) == ["1.5,2.5"]

    Path("out").mkdir()
    evoc("compile", "w.evo", *option, "--target", "cpu", "-o", "out/w.evob")
    for bundle in ("../w.evob", "w.evob"):
        done = tool("evo-run", bundle, "--trace", f"../{name}", status=2, cwd="out")
        assert "would overwrite" in done.stderr


@pytest.mark.parametrize(
    "files",
    [
        ("--trace", "b"),
        ("--record", "b"),
        ("--save", "b"),
        ("--checkpoint", "b"),
        ("--table", "b"),
        ("--runs", 2, "--trace", "b"),
        ("--runs", 2, "--save", "b{run}"),
    ],
)
def test_a_second_run_with_the_same_output_is_refused(start, files):
    Path("b").write_text("yesterday's")
    waits = ("--extern", "f=cmd:touch began; sleep 1000")
    first = start("e.evo", *waits, *files)
    wait_until(Path("began").exists)
    assert "another run is writing" in refusal("a.evo", *files)
    Path("link").symlink_to(files[-1])
    if "{run}" not in files[-1]:
        assert "another run is writing 'link'" in refusal("a.evo", "--trace", "link")
        assert "another run is writing" in evoc("compile", "a.evo", "-o", "b", status=2).stderr
    evoc("run", "a.evo", "--trace", "other.csv")
    first.kill()
    first.wait()
    evoc("run", "a.evo", *files)


def test_a_killed_batch_leaves_its_joint_trace_so_far(start):
    batch = start("e.evo", *hanging_at(40), "--runs", 3, "-g", 3, "--trace", "a.csv")
    wait_until(lambda: len(lines_of("a.csv")) >= 1 + 2 * 4 + 1)
    batch.send_signal(signal.SIGKILL)
    evoc("run", "e.evo", *ECHO, "--runs", 3, "-g", 3, "--trace", "whole.csv")
    assert lines_of("a.csv")[:10] == lines_of("whole.csv")[:10]


def test_the_runs_of_a_joint_trace_end_in_order_in_a_file_and_in_a_pipe():
    slow = ("--extern", 'f=cmd:while read t a b; do sleep 0.01; echo "$t $a"; done')
    run = ("run", "e.evo", *slow, "--runs", 3, "-g", 6, "--threads", 3, "--workers", 3, "--trace")
    evoc(*run, "a.csv")
    keys = [line.split(",")[:3:2] for line in lines_of("a.csv")[1:]]
    assert keys == [[str(run), str(generation)] for run in range(3) for generation in range(7)]
    assert evoc(*run, "/dev/stdout").stdout.splitlines() == lines_of("a.csv")


def test_seconds_end_a_run_whose_worker_hangs():
    done = evoc("run", "e.evo", *hanging_at(22), "--seconds", 1, *FILES, "--json", timeout=60)
    result = json.loads(done.stdout)
    assert (result["stopped_by"], result["generations"]) == ("seconds", 4)
    assert "generation 5 is given up" in done.stderr
    assert generation_of("a.ckpt") == 4
    assert result["state_hash"] == evoc_json("run", "e.evo", *ECHO, "-g", 4)["state_hash"]


def test_a_worker_that_hangs_is_reported(start):
    run, began = start("e.evo", *hanging_at(22)), time.monotonic()
    assert b"'f' has had row 2 of generation 5 for" in run.stderr.readline()
    assert time.monotonic() - began >= 10


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (("run", "absent.evo"), 2, "absent.evo"),
        (("run", "a.evo", "--no-such-option"), 2, "--no-such-option"),
        (("run", "e.evo", "--extern", "f=each:exit 1"), 3, "exited with status 1"),
        (("inspect", "worker.py"), 2, "worker.py:"),
        (("compare", "a.evo", "absent.evo"), 2, "absent.evo"),
        (("diff", "absent.jsonl", "absent.jsonl"), 2, "absent.jsonl"),
    ],
)
def test_json_tells_of_an_error(words, status, message):
    result = evoc_json(*words, status=status)
    assert (result["stopped_by"], result["status"]) == ("error", status)
    assert message in result["error"]


def test_evo_run_does_so_too():
    assert json.loads(tool("evo-run", "absent.evob", "--json", status=2).stdout)["status"] == 2
