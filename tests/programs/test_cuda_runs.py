"""Whole runs that stay on the GPU: in graphs that loop, in one block, and many to a launch."""

import csv
import io
import json
import re
import resource
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import GA, ON_EMULATOR, assert_same_bits, defines, evoc, evoc_json, refusal_of, tool

pytestmark = [pytest.mark.cuda, pytest.mark.usefixtures("in_tmp_path")]

LAUNCHES = ["launches=block", "launches=joined"]
# Every step needs all the rows of the one before, so no loop or branch fits in a kernel.
LOOPS = """
param goal = 1000
state X = normal([700, 100])
state turns = 0
generation {
  for i in 0..turns % 3 {
    X = X + normal([700, 100]) - mean(X[:, 0])
    if max(X[:, 1]) > max(X[:, 2]) { X = sin(X[::-1]) * 3 - min(X[:, 3]) }
  }
  turns = turns + 1
}
track least = min(X)
stop when turns == goal
"""
WALK = """
param goal = 4.0
state x = zeros([20, 10])
generation {
  x = x + normal([20, 10])
  x = x[topk(sum(x, axis = 1), 20)]
}
track far = max(x)
stop when max(x) > 3 * goal
"""
SHRINKING = """import lshade, problems
state s = lshade.start(problems.sphere, fill([4], -5), 5, size = 20)
generation { s = lshade.step(s) }
track best = s.best_fitness
"""


def outcome(*arguments):
    result = evoc_json("run", *arguments)
    return [result[key] for key in ("generations", "evaluations", "stopped_by", "state_hash")]


def trace(*arguments):
    return evoc("run", *arguments, "--trace", "/dev/stdout").stdout


def test_loops_and_branches_need_no_host_but_an_extern_in_one_does():
    Path("a.evo").write_text(LOOPS)
    report = evoc_json("inspect", "a.evo")
    assert sum(kernel["conditional"] for kernel in report["kernels"]) > 2
    assert report["cuda_host_waits"] == 0
    assert evoc_json("inspect", "a.evo", "--target", "cpu")["cuda_host_waits"] is None

    called = LOOPS.replace("- mean(X[:, 0])", "- f(X)[:, none]")
    Path("a.evo").write_text("extern objective f(x: [d])\n" + called)
    report = evoc_json("inspect", "a.evo")
    # The call, and the two jumps of the loop round it.
    assert report["cuda_host_waits"] == 3
    assert "the host has a part" in report["cuda_block"]["unfit"]


@pytest.mark.parametrize("schedule", LAUNCHES)
@pytest.mark.parametrize("goal", [1000, 5])
def test_nested_loops_go_on_and_halt_within_a_batch(schedule, goal):
    Path("a.evo").write_text(LOOPS)
    options = ("a.evo", "-g", 6, "--set", f"goal={goal}")
    expected = trace(*options, "--target", "cpu")
    assert trace(*options, *ON_EMULATOR, "--cuda-schedule", schedule) == expected
    assert len(expected.splitlines()) == 2 + min(goal, 6)


def test_a_profile_counts_the_passes_of_a_loop():
    Path("a.evo").write_text(LOOPS)
    cpu, cuda = (
        evoc_json("run", "a.evo", "-g", 3, "--profile", "--target", target)["profile"]
        for target in ("cpu", "cuda")
    )
    assert [each["calls"] for each in cuda] == [each["calls"] for each in cpu]


def test_a_small_run_takes_few_launches_and_none_of_the_other_code():
    evoc("compile", GA, *defines(N=8, D=3), *ON_EMULATOR, "-o", "ga.evob")
    with zipfile.ZipFile("ga.evob") as old, zipfile.ZipFile("only.evob", "w") as new:
        for name in old.namelist():
            data = old.read(name)
            is_unused = name.endswith(".ptx") and b"whole_run" not in data
            new.writestr(name, b"not PTX" if is_unused else data)
    found = json.loads(tool("evo-run", "only.evob", "-g", 1500, "--json", *ON_EMULATOR).stdout)
    assert found["cuda_schedule"] == "launches=block"
    assert found["state_hash"] == outcome(GA, *defines(N=8, D=3), "-g", 1500, "--target", "cpu")[3]


def test_an_arena_too_large_for_shared_memory_stays_where_it_is():
    options = (GA.with_name("de.evo"), *defines(N=300, D=100), "-g", 3)
    assert evoc_json("inspect", *options[:-2])["arena_bytes"] > 227 * 1024
    on_block = outcome(*options, *ON_EMULATOR, "--cuda-schedule", "launches=block")
    assert on_block == outcome(*options, "--target", "cpu")


def test_a_program_that_fits_no_block_says_why():
    assert "its arena is larger than 1.00 MiB" in evoc("inspect", GA).stdout
    asked = ("--cuda-schedule", "launches=block")
    assert "does not fit" in refusal_of("run", GA, *ON_EMULATOR, *asked)
    assert "its arena is larger" in refusal_of("inspect", GA, "--emit", "ptx", *asked)


@pytest.mark.parametrize("schedule", LAUNCHES)
def test_a_varying_budget_ends_on_the_gpu_with_the_generation_that_reaches_it(schedule):
    Path("a.evo").write_text(SHRINKING)
    options = ("a.evo", "--evaluations", 700)
    expected = outcome(*options, "--target", "cpu")
    assert outcome(*options, *ON_EMULATOR, "--cuda-schedule", schedule) == expected
    assert expected[0] > 40


@pytest.mark.parametrize("schedule", LAUNCHES)
def test_a_fault_keeps_the_generations_before_it(schedule):
    Path("a.evo").write_text("state i = 0\ngeneration { i = i + 1 }\ntrack x = arange(30)[i]\n")
    options = ("a.evo", "--trace", "a.csv", *ON_EMULATOR, "--cuda-schedule", schedule)
    assert "in generation 30" in evoc("run", *options, status=3).stderr
    assert Path("a.csv").read_text().splitlines()[-1].startswith("29,")


def table(*arguments):
    """Without the columns that tell of time."""
    evoc("run", *arguments, "--table", "table.csv")
    rows = list(csv.DictReader(io.StringIO(Path("table.csv").read_text())))
    return [{name: row[name] for name in row if "second" not in name} for row in rows]


def lanes_of(*arguments):
    return int(re.search(r"(\d+) at a time", evoc("run", *arguments, *ON_EMULATOR).stdout)[1])


def test_each_run_of_a_batch_stops_on_its_own_with_the_bits_of_a_single_run():
    Path("a.evo").write_text(WALK)
    options = ("a.evo", "--runs", 20, "--sweep", "goal=2,4,99", "-g", 40)
    expected = table(*options, "--target", "cpu", "--trace", "cpu.csv")
    assert table(*options, *ON_EMULATOR, "--trace", "cuda.csv") == expected
    assert Path("cuda.csv").read_text() == Path("cpu.csv").read_text()
    assert len({row["generations"] for row in expected}) > 8


def test_a_batch_has_as_many_blocks_as_fill_the_gpu_and_then_reuses_them():
    Path("a.evo").write_text("state x = normal([3])\ngeneration { x = x + normal([3]) }\n")
    options = ("a.evo", "--runs", 700, "-g", 3)
    assert table(*options, *ON_EMULATOR) == table(*options, "--target", "cpu")
    assert lanes_of(*options) == 4 * 132
    assert lanes_of(*options, "--memory-limit", "4KiB") <= 64
    few = ("a.evo", "--runs", 12, "-g", 3, "--threads", 2)
    assert lanes_of(*few) == 12
    assert lanes_of(*few, "--cuda-schedule", "launches=joined") == 2
    assert lanes_of(*few, "--record", "{run}.jsonl") == 2


def test_a_batch_with_a_varying_budget_resumes_in_blocks():
    Path("a.evo").write_text(SHRINKING)
    options = ("a.evo", "--runs", 5, "--evaluations", 400)
    expected = table(*options, "--target", "cpu", "--save", "cpu{run}.npz")
    kept = ("--checkpoint", "{run}.ckpt", *ON_EMULATOR)
    table(*options, *kept, "-g", 7)
    assert table(*options, *kept, "--resume", "{run}.ckpt", "--save", "{run}.npz") == expected
    with np.load("4.npz") as found, np.load("cpu4.npz") as saved:
        assert_same_bits(found["s.x"], saved["s.x"])


def test_a_fault_costs_only_its_own_run():
    Path("a.evo").write_text(
        "param at: int = 0\nstate i = 0\ngeneration { i = i + arange(1, 9)[at] }\n"
    )
    options = ("a.evo", "--sweep", "at=1,20,3", "-g", 5, "--json", *ON_EMULATOR)
    runs = json.loads(evoc("run", *options, status=3).stdout)["runs"]
    assert [run["stopped_by"] for run in runs] == ["generations", "error", "generations"]


UNEVEN = """param work: int = 1
state x = 0.5
generation { for i in 0..work { x = sin(x) + 0.1 } }
track s = x
"""


def limited(kind, limit):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (limit, limit))}


def test_a_slow_run_does_not_take_the_pace_of_the_quick_one_before_it():
    """With so few files, the slow runs get lanes that quick ones have had."""
    Path("a.evo").write_text(UNEVEN)
    options = ("a.evo", "--runs", 6, "--sweep", "work=1,3000", "--seconds", 0.5, *ON_EMULATOR)
    result = evoc_json(
        "run", *options, "--save", "{run}.npz", **limited(resource.RLIMIT_NOFILE, 24)
    )
    assert result["runs_at_once"] == 6
    # A whole turn of the quick ones is thousands, which would take them many minutes.
    assert max(run["generations"] for run in result["runs"][6:]) < 200


def test_a_batch_takes_no_more_threads_than_it_can_start():
    Path("a.evo").write_text(UNEVEN)
    options = ("a.evo", "--runs", 600, "-g", 3, *ON_EMULATOR)
    result = evoc_json("run", *options, **limited(resource.RLIMIT_AS, 6 << 30))
    assert 8 < result["runs_at_once"] < 528
    assert {run["stopped_by"] for run in result["runs"]} == {"generations"}


def test_large_arenas_stay_on_the_gpu_until_they_are_read():
    Path("a.evo").write_text("""input table: int[n] = "numbers.csv"
    state x = normal([3])
    generation { x = x + table[randint([3], table.size)] }""")
    Path("numbers.csv").write_text("1\n2\n" * 120_000)
    options = ("a.evo", "--runs", 36, "--checkpoint", "{run}.ckpt")
    expected = table(*options[:3], "-g", 5, "--target", "cpu")
    assert lanes_of(*options, "-g", 2) == 36
    assert table(*options, "--resume", "{run}.ckpt", "-g", 5, *ON_EMULATOR) == expected
