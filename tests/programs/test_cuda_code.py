"""The generated PTX goes through ptxas with no spills, and holds only exact arithmetic."""

import os
import re
import subprocess

import pytest
from generator import generate
from support import GA, defines, evoc
from test_builtins import CLOSE, INPUTS, spellings

pytestmark = pytest.mark.cuda


def check_ptx(folder, *arguments):
    ptx = evoc("inspect", *arguments, "--emit", "ptx").stdout
    assert not re.search(r"\.(approx|ftz|extern(?! \.shared))\b|div\.full", ptx)
    # Without a rounding mode, ptxas may contract a product and a sum.
    assert not re.search(r"\b(add|sub|mul|mad)\.f(32|64)", ptx)
    (folder / "kernels.ptx").write_text(ptx)
    for architecture in ("sm_80", "sm_90"):
        command = [os.environ.get("EVOC_PTXAS", "ptxas"), f"-arch={architecture}", "--verbose"]
        done = subprocess.run([*command, "kernels.ptx"], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        spills = re.findall(r"(\d+) bytes spill stores", done.stderr)
        assert len(spills) >= ptx.count(".entry")
        assert set(spills) == {"0"}, done.stderr


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(
    ("n", "d"), [(4096, 128), (1, 1), (1000, 5), (100, 30), (131, 30), (30, 1000)]
)
def test_the_reference_case(tmp_path, n, d, level):
    check_ptx(tmp_path, GA, level, *defines(N=n, D=d))


@pytest.mark.parametrize("name", ["cartpole", "de", "openes", "pso", "tsp"])
@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_the_other_examples(tmp_path, name, precision):
    check_ptx(tmp_path, GA.with_name(f"{name}.evo"), "--precision", precision)


@pytest.mark.parametrize("name", ["ga", "de", "openes", "pso"])
@pytest.mark.parametrize("schedule", ["launches=block", "rows=thread", "rows=block"])
def test_the_other_schedules(tmp_path, name, schedule):
    path = GA.with_name(f"{name}.evo")
    check_ptx(tmp_path, path, *defines(N=100, D=30), "--cuda-schedule", schedule)


def test_the_elementary_functions(tmp_path):
    tracks = [f"track t{i} = {spellings(case)[0]}\n" for i, case in enumerate(CLOSE)]
    (tmp_path / "all.evo").write_text(INPUTS + "".join(tracks))
    check_ptx(tmp_path, tmp_path / "all.evo")


@pytest.mark.parametrize("seed", range(8))
def test_random_programs(tmp_path, seed):
    (tmp_path / "random.evo").write_text(generate(seed))
    check_ptx(tmp_path, tmp_path / "random.evo")


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize("length", [257, 2048, 2049, 7000])
def test_warps_that_share_a_row_keep_the_order_of_a_sum(tmp_path, length, precision):
    path = tmp_path / "a.evo"
    path.write_text(f"""
state X = normal([3, {length}])
generation {{
  let moved = roll(X, 1, 1) * 1.1 + mean(X, axis = 1, keepdims = true)
  let least = moved[arange(3), argmin(moved, axis = 1)]
  X = moved - (least * prod(1 + X / 999, axis = 1))[:, none]
}}
track total = sum(X[1])
""")
    assert "warps per row" in evoc("inspect", path, "--precision", precision).stdout
    evoc("check", path, "--precision", precision, "-g", 2, "--target", "cuda", "-O2")
