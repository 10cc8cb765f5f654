"""The time by source line that --profile gives. No test here depends on how fast anything is, but
for work that differs a hundredfold."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from support import C_COMPILER, GA, ROOT, defines, evoc, evoc_json, tool

pytestmark = pytest.mark.usefixtures("in_tmp_path")

CPU = ("--target", "cpu")
MODULE = """fn churn(x) {
  var y = x
  for i in 0..300 {
    y = sin(tan(y) + 1)  # \x1b[2J
  }
  return y
}
"""
PROGRAM = """import "mine.evo" as mine
fn step(x) {
  let halved = x * 0.5
  return mine.churn(halved)
}
state X = normal([64, 128])
generation {
  X = map(step, X)
}
"""


@pytest.fixture
def program():
    Path("mine.evo").write_text(MODULE)
    Path("a.evo").write_text(PROGRAM)
    return "a.evo"


def every_line(lines):
    for line in lines:
        yield line
        yield from every_line(line["lines"])


def hottest_path(lines):
    path = []
    while lines:
        path.append((lines[0]["file"], lines[0]["line"]))
        lines = lines[0]["lines"]
    return path


def test_work_beside_a_uniform_choice_keeps_its_line():
    Path("a.evo").write_text("""param is_off = false
        state X = normal([64, 128])
        generation {
          let moved = sin(tanh(exp(X + normal([64, 128]))))
          X = where(is_off, X, moved)
        }""")
    profile = evoc_json("run", "a.evo", "--seconds", 0.3, *CPU, "--profile")["line_profile"]
    assert hottest_path(profile["lines"]) == [("a.evo", 4)]


@pytest.mark.parametrize("options", [("--threads", 1), ("--threads", 3), ("-O0",)], ids=str)
def test_time_is_followed_into_an_imported_file(program, options):
    result = evoc_json("run", program, "-g", 20, *CPU, *options, "--profile")
    assert result["state_hash"] == evoc_json("run", program, "-g", 20, *CPU)["state_hash"]
    profile = result["line_profile"]
    assert hottest_path(profile["lines"]) == [("a.evo", 8), ("a.evo", 4), ("mine.evo", 4)]
    assert profile["samples"] == sum(line["samples"] for line in profile["lines"]) > 0
    assert profile["unsampled_seconds"] + sum(
        line["seconds"] for line in profile["lines"]
    ) == pytest.approx(sum(kernel["seconds"] for kernel in result["profile"]))
    for line in every_line(profile["lines"]):
        assert line["text"] == Path(line["file"]).read_text().split("\n")[line["line"] - 1].strip()
        inside = sum(callee["seconds"] for callee in line["lines"])
        assert line["seconds"] == pytest.approx(line["own_seconds"] + inside)


def test_time_is_followed_through_the_library_and_back():
    Path("a.evo").write_text("""import de
objective slow(x: [d]) {
  var y = x
  for i in 0..300 { y = sin(tan(y) + 1) }
  return sum(y)
}
state s = de.start(slow, lower = -ones([64]), upper = ones([64]), size = 64)
generation { s = de.step(s) }
""")
    lines = evoc_json("run", "a.evo", "-g", 30, *CPU, "--profile")["line_profile"]["lines"]
    path = hottest_path(lines)
    assert (path[0], path[1][0], path[-1]) == (("a.evo", 8), "<de>", ("a.evo", 4))
    listed = evoc("list", "--source", "de").stdout.splitlines()
    for line in every_line(lines):
        if line["file"] == "<de>":
            assert line["text"] == listed[line["line"] - 1].strip()


def test_the_table_is_a_tree_of_calls(program):
    text = evoc("run", program, "-g", 20, *CPU, "--profile").stdout
    table, footnote = text.split("\n\n")[2:]
    column = table.index("line")
    rows = [row[column:] for row in table.splitlines()[1:4]]
    assert rows[:2] == ["a.evo:8  X = map(step, X)", "  a.evo:4  return mine.churn(halved)"]
    assert rows[2].startswith("    mine.evo:4  y = sin(tan(y) + 1)")
    assert "\x1b" not in text
    assert re.match(r"From \d+ samples", footnote)


def test_a_cached_program_has_lines_too(program, monkeypatch, tmp_path):
    monkeypatch.setenv("EVOC_CACHE_DIR", str(tmp_path / "cache"))
    options = ("run", program, "-g", 20, *CPU)
    assert not evoc_json(*options)["cached"]
    assert evoc_json(*options, "--profile")["line_profile"]["samples"] > 0
    again = evoc_json(*options)
    assert again["cached"]
    assert "line_profile" not in again


def test_a_short_run_loses_no_time_and_says_that_it_is_short():
    options = ("run", GA, *defines(N=8, D=3), "-g", 1, *CPU, "--profile")
    result = evoc_json(*options)
    profile = result["line_profile"]
    sort = next(kernel for kernel in result["profile"] if "topk" in kernel["name"])
    assert any(
        "topk" in line["text"] and line["own_seconds"] >= sort["seconds"]
        for line in every_line(profile["lines"])
    )
    assert profile["unsampled_seconds"] + sum(
        line["seconds"] for line in profile["lines"]
    ) == pytest.approx(sum(kernel["seconds"] for kernel in result["profile"]))
    assert "run more generations" in evoc(*options).stdout


def test_no_signal_reaches_the_users_code():
    Path("nap.c").write_text("""
        #include <evoc/objective.h>
        #include <unistd.h>
        int nap(const evoc_batch *batch) {
          for (int64_t row = 0; row < batch->rows; ++row)
            ((float *)batch->y)[row] = usleep(2000);
          return 0;
        }
    """)
    subprocess.run(
        [C_COMPILER, "-shared", "-fPIC", "-I", ROOT / "include", "nap.c", "-o", "nap.so"],
        check=True,
    )
    Path("a.evo").write_text("""extern objective nap(x: real[d]) -> real
state X = normal([2, 4])
state cut = 0.0
generation {
  X = X + 1
  cut = cut + sum(nap(X))
}
track total = cut
""")
    result = evoc_json("run", "a.evo", "-g", 9, *CPU, "--extern", "nap=./nap.so:nap", "--profile")
    assert result["tracks"]["total"] == 0
    assert result["line_profile"]["lines"][0]["line"] == 6


def test_a_bundle_says_that_it_has_no_lines(program):
    evoc("compile", program, *CPU, "--cpu", "native", "-o", "a.evob")
    options = ("evo-run", "a.evob", "-g", 1, "--profile")
    assert "A bundle has no time by line" in tool(*options).stdout
    assert json.loads(tool(*options, "--json").stdout)["line_profile"] is None


@pytest.mark.cuda
def test_cuda_says_that_it_has_no_lines():
    options = ("run", GA, *defines(N=8, D=3), "-g", 1, "--target", "cuda", "--profile")
    assert "On CUDA there is no time by line" in evoc(*options).stdout
    assert evoc_json(*options)["line_profile"] is None
