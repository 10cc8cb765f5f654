"""evoc's options, messages and exit statuses."""

import ctypes.util
import json

import pytest
from support import GA, TARGETS, defines, evoc, evoc_json, refusal_of, tool

SMALL = defines(N=8, D=3)
COMMANDS = [["run"], ["inspect"], ["check"], ["compile", "-o", "out.evob"]]


def refusal(*arguments, **keywords):
    message = refusal_of(*arguments, **keywords)
    assert len(message.splitlines()) <= 6
    return message


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("state x = (1 +", [], "a.evo:1:15: error: expected a value"),
        ("state x = ones([2]) + ones([3])", [], "the shapes [2] and [3] do not match"),
        ("state x = topk(ones([4]), 5)", [], "cannot take the best 5 of 4 scores"),
        ("state x = 1", ["--fast"], "unknown option '--fast'"),
        (None, [], "cannot read 'a.evo': No such file or directory"),
        ("", [], "nothing to run"),
        ("state x = 1", ["-O3"], "there is no -O3"),
        ("state x = 1", ["--cpu", "nehalem"], "too old"),
        ("state x = 1", ["--cpu", "fastest"], "no such processor"),
        ("const n = 1\nstate x = n", ["-D", "m=2"], "no such const; it has n"),
        ("const n = 1\nstate x = n", ["-D", "n"], "expected NAME=VALUE"),
        ("const n = 1\nstate x = n", ["-D", "n=1.5"], "'n' must be int"),
        ("const n = 1\nstate x = ones([n])", ["-D", "n=0"], "every size must be at least 1"),
        ("param p = 1\nstate x = p", ["-D", "p=2"], "set with --set"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, command, source, options, cause):
    if source is not None:
        (tmp_path / "a.evo").write_text(source)
    assert cause in refusal(*command, "a.evo", *options, cwd=tmp_path)
    assert not (tmp_path / "out.evob").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give a command"),
        (["launch", GA], "unknown command 'launch'"),
        (["run"], "FILE is required"),
        (["run", GA.parent], "Is a directory"),
        (["run", GA, "--set", "tau=1"], "tau"),
        (["run", GA, "--target", "tpu"], "tpu"),
        (["run", GA, "--save", GA], "ga.evo"),
        (["compile", GA], "--output is required"),
        (["compile", GA, "-o", GA], "ga.evo"),
        (["inspect", GA, "--emit", "c"], "--emit"),
        (["inspect", GA, "--emit", "asm", "--json"], "--json"),
        (["check", GA, "--target", "reference"], "takes cpu or cuda"),
    ],
)
def test_bad_usage_names_its_cause(arguments, cause):
    before = GA.read_bytes()
    assert cause in refusal(*arguments)
    assert GA.read_bytes() == before


@pytest.mark.skipif(ctypes.util.find_library("cuda") is not None, reason="there is a driver")
@pytest.mark.parametrize("command", ["run", "check"])
def test_cuda_never_falls_back(command):
    message = refusal(command, GA, "--target", "cuda", emulator=False)
    assert "NVIDIA driver" in message or "without CUDA" in message
    assert evoc_json("run", GA, *SMALL)["target"] == "cpu"


@pytest.mark.cuda
def test_auto_takes_a_gpu():
    assert evoc_json("run", GA, *SMALL, "-g", 1, emulator=True)["target"] == "cuda"
    checked = evoc_json("check", GA, *SMALL, "-g", 1, emulator=True)["checks"][0]["targets"]
    assert [each["optimization_level"] for each in checked if each["target"] == "cuda"] == [0, 2]


def test_run_reports_its_fields():
    result = evoc_json("run", GA, *SMALL, "--seed", 4, "--target", "cpu")
    assert (result["generations"], result["evaluations"], result["seed"]) == (100, 808, 4)
    assert result["stopped_by"] == "generations"
    assert result["compile_seconds"] > 0
    assert result["candidates_per_second"] == pytest.approx(8 * result["generations_per_second"])
    assert result["tracks"]["best_fitness"] <= result["tracks"]["mean_fitness"]


def test_check_covers_levels_and_threads():
    report = evoc_json("check", GA, *SMALL, "-g", 5, "--threads", 7, "--cpu", "x86-64-v3")
    (report,) = report["checks"]
    assert (report["same"], report["generations"]) == (True, 5)
    on_cpu = [each for each in report["targets"] if each["target"] == "cpu"]
    assert [each["optimization_level"] for each in on_cpu] == [0, 2]
    assert {each["device"] for each in on_cpu} == {"AVX2, 7 threads"}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("x[x + gen]", "an index is out of range for an axis of length 4"),
        ("x + 0 * (x // (3 - gen))", "integer division by zero"),
        ("x + 0 * int(sqrt(2.5 - gen))", "NaN cannot become an int"),
        ("x + 0 * randint([4], 3 - gen)", "randint needs n to be at least 1"),
    ],
)
def test_a_fault_gives_its_line_and_generation(tmp_path, value, cause, target):
    (tmp_path / "a.evo").write_text(f"state x = fill([4], 1)\ngeneration {{\n  x = {value}\n}}")
    message = evoc("run", "a.evo", *target, status=3, cwd=tmp_path).stderr
    assert message.startswith("a.evo:3:")
    assert cause in message
    assert "generation 3" in message


def test_check_does_not_pass_a_program_that_faults(tmp_path):
    (tmp_path / "a.evo").write_text("state x = 1\ngeneration { x = x // (gen - 2) }")
    assert "integer division by zero" in evoc("check", tmp_path / "a.evo", status=3).stderr


@pytest.mark.parametrize("target", TARGETS)
def test_stop_when_ends_the_run(tmp_path, target):
    source = (
        "param unused = 2\nstate x = 1\ngeneration { x = 2 * x }\ntrack y = x\nstop when y > 99"
    )
    (tmp_path / "a.evo").write_text(source)
    result = evoc_json("run", tmp_path / "a.evo", "--set", "unused=3", *target)
    assert (result["generations"], result["stopped_by"], result["tracks"]) == (
        7,
        "stop",
        {"y": 128},
    )


def test_a_bundle_is_reproducible_and_is_not_source(tmp_path):
    for name in ("a.evob", "b.evob"):
        evoc("compile", GA, *SMALL, "-o", tmp_path / name)
    assert (tmp_path / "a.evob").read_bytes() == (tmp_path / "b.evob").read_bytes()
    assert "evo-run" in refusal("run", tmp_path / "a.evob")
    assert json.loads(tool("evo-run", tmp_path / "a.evob", "--json").stdout)["evaluations"] == 808


def test_a_long_chain_of_operations_compiles(tmp_path):
    (tmp_path / "a.evo").write_text("state x = 0\ngeneration {\n" + "x = x + gen\n" * 20000 + "}")
    assert evoc_json("check", tmp_path / "a.evo", "-g", 2, "-O2", "--target", "cpu")["same"]
