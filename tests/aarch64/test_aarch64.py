"""AArch64 code, generated or the runtime's own, gives the bits of x86-64 under qemu-user."""

import json
import subprocess
import zipfile
from pathlib import Path

import pytest
import zeros
from generator import generate
from support import BUILD, ROOT, evoc
from test_builtins import CLOSE, INPUTS, spellings
from test_function_table import PROGRAM
from test_long_programs import PROGRAMS as LONG_PROGRAMS

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def assert_same_hashes(program, *options):
    evoc("run", program, *options, "-g", 3, "--target", "cpu", "--record", "a.jsonl")
    lines = Path("a.jsonl").read_text().splitlines()[1:-1]
    evoc("compile", program, *options, "--cpu", "aarch64", "--target", "cpu", "-o", "a.evob")
    zipfile.ZipFile("a.evob").extractall("bundle")
    command = ["qemu-aarch64", BUILD / "tests" / "aarch64" / "runner", "bundle", "3"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stderr == "NEON, 2 threads\n"
    expected = [list(json.loads(line)["hashes"].values()) for line in lines]
    assert [line.split() for line in done.stdout.splitlines()] == expected


@pytest.mark.parametrize(
    "words",
    [
        "ga.evo -DN=1000 -DD=131",
        "ga.evo -DN=30 -DD=5 -O0",
        "de.evo --precision f64",
        "cartpole.evo -DN=40",
        "cmaes.evo",
        "nsga2.evo -DN=300",
        "tsp.evo -DN=40",
        "spirals.evo -DN=16 --memory-limit 400K",
    ],
)
def test_examples(words):
    name, *options = words.split()
    assert_same_hashes(ROOT / "examples" / name, *options)


@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_functions_storage_types_and_ranks(precision):
    states = [f"state s{i} = {spellings(case)[0]}\n" for i, case in enumerate(CLOSE)]
    others = """
state narrow = {half: f16(1e4 * cauchy([99])), brain: bf16(1e-38 * normal([99]))}
state whole = int(1e9 * cauchy([99]))
state ranks = pareto_rank(randint([500, 5], 6))
"""
    Path("a.evo").write_text(INPUTS + "".join(states) + others)
    assert_same_hashes("a.evo", "--precision", precision)


def test_a_kernel_in_pieces():
    Path("a.evo").write_text(LONG_PROGRAMS["long-loop"])
    assert_same_hashes("a.evo")


def test_each_function_of_the_table():
    Path("a.evo").write_text(PROGRAM)
    assert_same_hashes("a.evo")


@pytest.mark.parametrize("seed", range(6))
def test_random_programs(seed):
    Path("a.evo").write_text(generate(seed))
    if evoc("run", "a.evo", "-g", 3, "--target", "cpu", status=None).returncode != 0:
        pytest.skip("this program ends in a fault")
    assert_same_hashes("a.evo")


@pytest.mark.parametrize("options", [("-O0",), ("-O2",), ("--precision", "f64")])
def test_zeros_and_nans(options):
    Path("a.evo").write_text(zeros.program(0, 1))
    assert_same_hashes("a.evo", *options)
