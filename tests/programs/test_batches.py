"""--runs, --sweep and --table."""

import csv
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import BUILD, FAMILIES, evoc, evoc_json, tool

pytestmark = pytest.mark.usefixtures("program")

PROGRAM = """
param sigma = 0.5
param limit: int = 100
objective sphere(x: [d]) = sum(x * x)
state X = normal([8, 3])
generation {
  let Y = X + sigma * normal([8, 3])
  X = where((sphere(Y) < sphere(X))[:, none], Y, X) + zeros([100])[gen % 100 - limit]
}
track best = min(sphere(X))
track seed = X[0, :2]
stop when best < 0.05
"""


@pytest.fixture
def program(in_tmp_path):
    Path("a.evo").write_text(PROGRAM)


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("target", ["reference", *FAMILIES])
def test_each_run_equals_the_single_one(target):
    batch = ("--runs", 3, "--seed", 5, "--sweep", "sigma=0.1,1", "--sweep", "limit=50,60")
    files = ("--table", "runs.csv", "--trace", "all.csv")
    result = evoc_json("run", "a.evo", "-g", 12, *batch, *files, "--threads", 3, "--target", target)
    table, traces = rows_of("runs.csv"), rows_of("all.csv")
    settings = [(s, n, seed) for s in ("0.1", "1") for n in ("50", "60") for seed in "567"]
    assert [(row["sigma"], row["limit"], row["seed"]) for row in table] == settings
    assert {row["stopped_by"] for row in table} == {"stop", "generations"}
    for run, row in zip(result["runs"], table, strict=True):
        sets = [f"--set={name}={value}" for name, value in run["params"].items()]
        one = evoc_json("run", "a.evo", "-g", 12, "--seed", run["seed"], *sets, "--trace", "1.csv")
        for field in ("generations", "evaluations", "stopped_by", "state_hash"):
            assert run[field] == one[field]
            assert row[field] == str(one[field])
        assert run["tracks"] == one["tracks"]
        assert float(row["track.seed[1]"]) == one["tracks"]["seed"][1]
        own = [list(line.values())[4:] for line in traces if line["run"] == row["run"]]
        assert own == [list(line.values()) for line in rows_of("1.csv")]


def test_files_for_each_run_and_resuming_from_a_bundle():
    evoc("compile", "a.evo", "-o", "a.evob", "--cpu", "native")
    files = ("--checkpoint", "{run}.ckpt", "--resume", "{run}.ckpt", "--record", "{run}.jsonl")
    tool("evo-run", "a.evob", "--runs", 2, "-g", 2, *files)
    tool("evo-run", "a.evob", "--runs", 3, "-g", 6, *files)
    for run in range(3):
        evoc("run", "a.evo", "--seed", run, "-g", 6, "--record", "one.jsonl")
        assert Path(f"{run}.jsonl").read_text() == Path("one.jsonl").read_text()


def test_resuming_takes_the_settings_and_a_refusal_touches_no_file():
    batch = ("run", "a.evo", "--runs", 2, "--sweep", "limit=50,60")
    settings = ("--seed", 5, "--set", "sigma=0.01", "--precision", "f64")
    evoc(*batch, *settings, "-g", 6, "--table", "whole.csv")
    evoc(*batch, *settings, "-g", 3, "--checkpoint", "c{run}")
    Path("c0").unlink()
    evoc(*batch, "-g", 6, "--resume", "c{run}", "--table", "runs.csv")
    assert rows_of("runs.csv") == rows_of("whole.csv")
    kept = Path("c3").read_bytes()
    evoc(*batch, "--resume", "c{run}", "--table", "c3", status=2)
    evoc(*batch, "--resume", "c{run}", "--table", "runs.csv", "--seed", 9, status=2)
    assert (Path("c3").read_bytes(), rows_of("runs.csv")) == (kept, rows_of("whole.csv"))
    assert "every run begins anew" in evoc(*batch, "-g", 1, "--resume", "typo{run}").stderr


def test_a_space_does_not_join_digits():
    assert "not '1 2'" in evoc("run", "a.evo", "--sweep", "sigma= 1 2 ,3", status=2).stderr


def test_each_run_counts_its_own_failed_rows():
    Path("a.evo").write_text("extern objective f(x: real[d])\nstate F = f([[0.0], [1.0], [2.0]])")
    bound = ("--extern", "f=each:[ $1 = 1.0 ] && exit 1; echo 0", "--threads", 1)
    runs = evoc_json("run", "a.evo", "--runs", 3, "-g", 0, *bound, "--table", "runs.csv")["runs"]
    assert [run["externs"]["f"]["crashed"] for run in runs] == [1, 1, 1]
    assert [row["failed_rows"] for row in rows_of("runs.csv")] == ["1", "1", "1"]


def test_a_kill_leaves_the_finished_runs():
    options = ["--runs", "9999", "--seconds", "0.1", "--set", "sigma=0", "--table", "runs.csv"]
    with subprocess.Popen([BUILD / "bin" / "evoc", "run", "a.evo", *options]) as process:
        while not Path("runs.csv").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert {row["stopped_by"] for row in rows_of("runs.csv")} - {"stop"} == {"seconds"}


def test_a_fault_costs_only_its_run():
    options = ("--sweep", "limit=50,500,60", "--set", "sigma=0", "--table", "runs.csv")
    done = evoc("run", "a.evo", *options, "-g", 3, status=3)
    assert "out of range" in done.stderr
    assert "that was run 1;" in done.stderr
    assert "give --seed 0 --set limit=500" in done.stderr
    table = rows_of("runs.csv")
    assert [row["stopped_by"] for row in table] == ["generations", "error", "generations"]
    assert (table[1]["best"], table[1]["track.seed[1]"]) == ("", "")
    result = evoc_json("run", "a.evo", *options, "-g", 3, status=3)
    assert ["error" in run for run in result["runs"]] == [False, True, False]
    assert result["error"].startswith(result["runs"][1]["error"])
    assert "that was run 1;" in result["error"]
    assert "error" not in evoc_json("run", "a.evo", "--runs", 2, "-g", 3)


def test_an_interrupt_keeps_the_table():
    options = ["--runs", "50", "--threads", "2", "--seconds", "100", "--set", "sigma=0"]
    files = ["--table", "runs.csv", "--checkpoint", "{run}.ckpt"]
    command = [BUILD / "bin" / "evoc", "run", "a.evo", *options, *files]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while not (Path("0.ckpt").exists() and Path("1.ckpt").exists()):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert [row["stopped_by"] for row in rows_of("runs.csv")] == ["interrupt"] * 2


def test_runs_at_once_have_workers_of_their_own():
    source = "extern objective f(x: real[d])\nstate F = f(zeros([8, 1]))\ntrack worker = F"
    Path("a.evo").write_text(source)
    options = ("--extern", "f=each:sleep 0.02; echo $EVOC_WORKER", "--workers", 4, "--threads", 2)
    runs = evoc_json("run", "a.evo", "--runs", 4, "-g", 0, *options)["runs"]
    assert {frozenset(run["tracks"]["worker"]) for run in runs} == {
        frozenset({0, 1}),
        frozenset({2, 3}),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--runs 0", "--runs takes a whole number from 1"),
        ("--sweep sigma", "--sweep takes NAME=V1,V2"),
        ("--sweep sigma=1,,2", "takes a number"),
        ("--runs 2 --table {run}.csv", "one file for all the runs"),
        ("--runs 2 --table 1.csv --trace {run}.csv", "1.csv"),
        ("--sweep sigm=1", "no param 'sigm'"),
        ("--sweep sigma=1,2 --set sigma=3", "'sigma' is swept"),
        ("--runs 2 --save a.npz", "put {run} in 'a.npz'"),
        ("--runs 2 --resume {run}.ckpt --trace a.csv", "put {run} in 'a.csv'"),
        ("--save {run}.npz", "the {run} in '{run}.npz' needs --runs or --sweep"),
        ("--runs 2 --table a.evo", "a.evo"),
        ("--runs 2 --table absent/a.csv", "absent/a.csv"),
        ("--runs 2 --profile", "--profile is for a single run"),
        ("--runs 2 --seed 18446744073709551615", "would pass the largest"),
    ],
)
def test_refusals(options, message):
    assert message in evoc("run", "a.evo", *options.split(), status=2).stderr
    assert Path("a.evo").read_text() == PROGRAM
