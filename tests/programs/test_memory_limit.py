"""--memory-limit, and states in bf16."""

import re
from pathlib import Path

import pytest
from support import FAMILIES, ROOT, code_blocks, evoc, evoc_json, tool

pytestmark = pytest.mark.usefixtures("program")

# A hidden layer, and a row of a map with a loop, that are too wide to stay inside their kernels.
WIDE = """
const N = 203
const H = 2700
const LOOPS = false
let first = normal([2, H])
let second = normal([H, 16])
objective network(x: [d]) = sum((tanh(x @ first) @ second) ** 2)
objective smoothed(x: [d]) {
  var y = x[0] + uniform([H])
  for i in 0..int(abs(x[1])) % 3 { y = y + roll(y, 1, 0) }
  return sum(y)
}
state X = normal([N, 2])
state F = zeros([N])
generation {
  X = X + normal([N, 2])
  if LOOPS { F = smoothed(X) } else { F = network(X) }
}
track best = min(F)
"""


@pytest.fixture
def program(in_tmp_path):
    Path("wide.evo").write_text(WIDE)


def inspect(*options):
    return evoc_json("inspect", "wide.evo", "--target", "cpu", *options)


@pytest.mark.parametrize("loops", ["false", "true"])
@pytest.mark.parametrize("target", FAMILIES)
def test_chunks_keep_the_bits(target, loops):
    rows = 203 if target == "cpu" else 34
    sizes = (f"-DLOOPS={loops}", f"-DN={rows}")
    limit = inspect(*sizes)["arena_bytes"] - rows * 2700 * 4 * 2 // 3
    report = inspect(*sizes, "--memory-limit", limit)
    assert report["arena_bytes"] <= limit
    assert any(kernel["chunk_rows"] for kernel in report["kernels"])
    evoc("check", "wide.evo", *sizes, "-g", 1, "-O2", "--memory-limit", limit, "--target", target)


def test_a_chunk_whose_rows_all_fail_does_not_stop_the_run():
    Path("a.evo").write_text("""
        extern objective f(x: real[d])
        state F = f(uniform([256, 500]) + real(arange(256))[:, none])
    """)
    worker = "f=cmd:while read t x r; do [ ${x%%.*} -lt 100 ] && echo $t $x || echo lost; done"
    options = ("run", "a.evo", "-g", 0, "--extern", worker)
    whole, chunked = evoc_json(*options), evoc_json(*options, "--memory-limit", "80KiB")
    assert whole["externs"]["f"]["failed"] == 156
    assert (chunked["externs"], chunked["state_hash"]) == (whole["externs"], whole["state_hash"])


def test_a_program_that_fits_is_left_alone():
    report = inspect()
    assert inspect("--memory-limit", report["arena_bytes"]) == report


def test_a_refusal_names_the_least_and_the_buffers():
    refusal = evoc("run", "wide.evo", "-DN=100000", "--memory-limit", "1MB", status=2).stderr
    assert "the limit is 976.56 KiB; the largest buffers are X (f32[100000, 2]" in refusal
    least = int(re.search(r"will do is --memory-limit (\d+)KiB", refusal)[1])
    assert inspect("-DN=100000", "--memory-limit", f"{least}KiB")["arena_bytes"] <= least * 1024
    evoc("inspect", "wide.evo", "-DN=100000", "--memory-limit", f"{least - 1}KiB", status=2)


@pytest.mark.parametrize(
    "target", [pytest.param("cpu", id="the host's"), pytest.param("cuda", marks=pytest.mark.cuda)]
)
def test_the_default_limit_is_the_memory_at_hand(target):
    """The temporaries would take 4 TB, and no generation runs."""
    sizes = ("-DN=1000000", "-DH=1000000")
    Path("wide.evo").write_text(re.sub(r"normal\((\[2, H]|\[H, 16])\)", r"ones(\1)", WIDE))
    assert inspect(*sizes)["arena_bytes"] > 3e12
    evoc("run", "wide.evo", *sizes, "-g", 0, "--target", target)


@pytest.mark.parametrize(
    "value",
    [
        "min(sum((C[:, none] - X[none]) ** 2, axis = 2))",
        "mean(abs(X @ transpose(C)))",
        "map(fn(c) = sum(abs(X[:28, :1] * c[0] - X[:900, 0])), C)",
    ],
)
def test_a_sum_over_all_pairs_stores_no_table(value):
    Path("wide.evo").write_text(f"""state C = normal([1000000, 3])
    state X = normal([1000, 3])
    track found = {value}""")
    assert inspect()["arena_bytes"] < 100e6


def test_bf16_halves_the_arena():
    Path("wide.evo").write_text(code_blocks(ROOT / "docs" / "memory.md", "evo")[0])
    narrow, wide = (
        inspect("-DN=1048576", "-DD=256", f"-DSTORED={name}")["arena_bytes"]
        for name in ("bf16", "f32")
    )
    assert narrow < 0.51 * wide


def test_a_bundle_keeps_its_chunks():
    evoc("compile", "wide.evo", "--memory-limit", "1MiB", "-o", "wide.evob")
    whole = evoc_json("run", "wide.evo", "-g", 2)["state_hash"]
    assert whole in tool("evo-run", "wide.evob", "-g", 2, "--memory-limit", "1M").stdout
    refusal = tool("evo-run", "wide.evob", "--memory-limit", "100K", status=2).stderr
    assert "give the limit to `evoc compile`" in refusal


@pytest.mark.parametrize("size", ["", "0", "-1G", "lots", "1X", "1GiBs", "nan", "1e30"])
def test_bad_sizes(size):
    assert "--memory-limit" in evoc("run", "wide.evo", "--memory-limit", size, status=2).stderr
