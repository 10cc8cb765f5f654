"""Large work that a GPU's threads share: sorts, fronts, scatters, products and large rows."""

import re
from pathlib import Path

import numpy as np
import pytest
from support import (
    FAMILIES,
    ON_EMULATOR,
    ROOT,
    assert_same_bits,
    documented_numerics,
    evoc,
    evoc_json,
    final_values,
)

pytestmark = pytest.mark.usefixtures("in_tmp_path")

NATURAL = ROOT / "tools" / "bench" / "speed" / "programs" / "natural"


def schedules_of(*arguments):
    report = evoc_json("inspect", *arguments, "--target", "cuda")
    return [(kernel, kernel["cuda_schedule"]) for kernel in report["kernels"]]


@pytest.mark.cuda
@pytest.mark.parametrize("way", ["merge", "radix"])
@pytest.mark.parametrize(("prefix", "rest"), [(0, 5000), (3000, 2500), (4000, 1), (4500, 0)])
def test_wide_scores_after_a_sorted_prefix(tmp_path, way, prefix, rest):
    """They differ in either word, or tie."""
    random = np.random.default_rng(rest)
    scores = (1 + 2.0**-50 * random.integers(0, 9, prefix + rest)) * random.integers(-40, 40)
    scores += random.integers(-40, 40, prefix + rest)
    scores[:prefix].sort()
    np.save("a.npy", scores)
    source = 'input a: f64[n] = "a.npy"\nstate all = argsort(a)\nstate few = topk(a, 2100)\n'
    found = final_values(tmp_path, source, "-g", 0, *ON_EMULATOR, "--cuda-schedule", f"sort={way}")
    np.testing.assert_array_equal(found["all"], np.argsort(scores, kind="stable"))
    np.testing.assert_array_equal(found["few"], found["all"][:2100])


@pytest.mark.cuda
@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_one_block_sorts_more_scores_than_it_has_threads(tmp_path, precision):
    source = "state a = floor(9 * normal([1100]))\nstate order = topk(a, 1000)\n"
    options = ("--precision", precision, *ON_EMULATOR, "--cuda-schedule", "launches=block")
    found = final_values(tmp_path, source, "-g", 0, *options)
    np.testing.assert_array_equal(found["order"], np.argsort(found["a"], kind="stable")[:1000])


@pytest.mark.cuda
@pytest.mark.parametrize(("objectives", "most"), [(2, 3), (3, 30), (10, 30)])
def test_fronts_take_few_launches_however_many_points_there_are(objectives, most):
    Path("a.evo").write_text(f"""state F = normal([200000, {objectives}])
        state r = zeros([200000], int)
        generation {{ r = pareto_rank(F + r[:, none], enough = 100000) }}""")
    (text,) = (text for kernel, text in schedules_of("a.evo") if "pareto_rank" in kernel["name"])
    assert int(re.search(r"in (\d+) launches", text)[1]) <= most


UPDATES = {
    "scatter": lambda old, new: new,
    "scatter_add": lambda old, new: old + new,
    "scatter_min": lambda old, new: np.where((new < old) | (old != old), new, old),
}


SCATTERERS = [
    pytest.param(("--target", "cpu"), id="cpu"),
    *(
        pytest.param(
            (*ON_EMULATOR, f"--cuda-schedule=launches={way}"), id=way, marks=pytest.mark.cuda
        )
        for way in ("block", "apart")
    ),
]


@pytest.mark.parametrize("target", SCATTERERS)
@pytest.mark.parametrize("type", ["f32", "f64", "int", "i64"])
def test_each_kind_of_scatter_keeps_the_order_of_its_updates(tmp_path, type, target):
    odd = f"{type}([nan, 0.0, -0.0][randint([600, 3], 3)])" if type[0] == "f" else 0
    source = f"""state at = minimum(randint([600], 90), 40)
    state kept = bernoulli([600], 0.8)
    state X = where(bernoulli([600, 3], 0.1), {odd}, {type}(9 * normal([600, 3])))
    state base = X[:50]
    """
    for name in UPDATES:
        source += f"state {name}_rows = {name}(base, at, X, mask = kept)\n"
        source += f"state {name}_ones = {name}(base[:, 0], at, X[:, 0])\n"
    found = final_values(tmp_path, source, "-g", 0, *target)
    assert evoc("inspect", "program.evo", "--emit", "kernel").stdout.count('"scatter"') == 6
    for name, update in UPDATES.items():
        rows, ones = found["base"].copy(), found["base"][:, 0].copy()
        for cell, row, is_kept in zip(found["at"], found["X"], found["kept"], strict=True):
            ones[cell] = update(ones[cell], row[0])
            rows[cell] = update(rows[cell], row) if is_kept else rows[cell]
        assert_same_bits(found[f"{name}_rows"], rows)
        assert_same_bits(found[f"{name}_ones"], ones)


@pytest.mark.parametrize("target", FAMILIES)
def test_a_large_scatter_may_read_what_it_changes(target):
    Path("a.evo").write_text("""state at = randint([600], 600)
    state x = normal([600])
    state seen = zeros([5, 6, 20], bool)
    generation {
      x = scatter_add(x, at, x)
      at = scatter(at, at, at[::-1])
      seen[at % 5, at % 6, randint([600], 20)] = x > 0
    }""")
    assert evoc("inspect", "a.evo", "--emit", "kernel").stdout.count('"scatter"') == 3
    evoc("check", "a.evo", "-g", 3, "-O2", "--target", target, "--cuda-schedule", "all")


@pytest.mark.parametrize("target", SCATTERERS)
def test_a_large_scatter_of_any_form_is_shared(tmp_path, target):
    source = """state at = randint([5, 600], 3)
    state x = normal([600])
    state halves = scatter(zeros([3], f16), at[0], f16(x))
    state skipped = scatter_add(x[:3], at[0], x, mask = x[0] > 9)
    state made = scatter_add(x[:3], at[0], x, mask = x[0] < 9)
    fn filled() {
      var grid = zeros([3, 4, 3, 5, 3])
      grid[at[0], at[1], at[2], at[3], at[4]] = x
      return grid
    }
    state grid = filled()
    """
    found = final_values(tmp_path, source, "-g", 0, *target)
    assert evoc("inspect", "program.evo", "--emit", "kernel").stdout.count('"scatter"') == 4
    at, x = found["at"], found["x"]
    halves, made, grid = np.zeros(3, np.float16), x[:3].copy(), np.zeros_like(found["grid"])
    np.add.at(made, at[0], x)
    for place, value in zip(at.T, x, strict=True):
        halves[place[0]], grid[tuple(place)] = value, value
    for name, wanted in (("halves", halves), ("skipped", x[:3]), ("made", made), ("grid", grid)):
        np.testing.assert_array_equal(found[name], wanted)


@pytest.mark.parametrize("target", [(*SCATTERERS[0].values[0], "--threads", 3), SCATTERERS[2]])
def test_a_few_rows_share_their_large_scatters(tmp_path, target):
    source = """state X = normal([5, 2000])
    fn histogram(x) {
      var totals = scatter_add(ones([12]), int(abs(3 * x)) % 12, x, mask = x > -1)
      totals[int(abs(9 * x[0])) % 12] = 7
      return totals
    }
    state H = map(histogram, X)
    """
    found = final_values(tmp_path, source, "-g", 0, *target)
    assert evoc("inspect", "program.evo", "--emit", "kernel").stdout.count('"scatter"') == 1
    for x, row in zip(found["X"], found["H"], strict=True):
        totals = np.ones(12, np.float32)
        np.add.at(totals, abs(3 * x[x > -1]).astype(int) % 12, x[x > -1])
        totals[int(abs(9 * x[0])) % 12] = 7
        assert_same_bits(row, totals)


@pytest.mark.cuda
@pytest.mark.parametrize("type", ["f32", "f64", "int"])
@pytest.mark.parametrize("cells", [7, 3000])
def test_a_block_shares_the_scatters_in_the_loop_of_a_row(tmp_path, type, cells):
    source = f"""state X = {type}(9 * normal([3, 1300, 2]))
    state At = randint([3, 1300], {cells})
    fn fill(x, at) {{
      var s = {{sums: ones([{cells}], {type}), least: zeros([{cells}, 2], {type})}}
      var last = zeros([{cells}], {type})
      for pass in 0..2 + at[0] % 2 {{
        s.sums = scatter_add(s.sums, at, x[:, pass % 2], mask = x[:, 0] > -4)
        s.least = scatter_min(s.least, at, x - pass)
        last[reshape(at, [26, 50])] = reshape(x[:, 0], [26, 50]) + pass
      }}
      return {{..s, last}}
    }}
    state s = map(fill, X, At)
    """
    found = final_values(tmp_path, source, "-g", 0, *SCATTERERS[2].values[0])
    listing = evoc("inspect", "program.evo", "--emit", "schedule", "--target", "cuda").stdout
    assert listing.count("kernel.sweep ordered 512") == 3
    for row, (x, at) in enumerate(zip(found["X"], found["At"], strict=True)):
        sums, least, last = (np.zeros(shape, x.dtype) for shape in (cells, (cells, 2), cells))
        sums += 1
        for turn in range(2 + at[0] % 2):
            np.add.at(sums, at[x[:, 0] > -4], x[x[:, 0] > -4, turn % 2])
            np.minimum.at(least, at, x - turn)
            last[at] = x[:, 0] + turn
        for name, wanted in (("sums", sums), ("least", least), ("last", last)):
            assert_same_bits(found[f"s.{name}"][row], wanted)


@pytest.mark.cuda
@pytest.mark.parametrize(("rows", "inner", "columns"), [(2048, 70, 130), (2060, 33, 24)])
def test_a_tiled_product_keeps_the_order_of_its_sums(tmp_path, rows, inner, columns):
    source = f"""state A = normal([{rows}, {inner}])
    state B = normal([{inner}, {columns}])
    state C = zeros([{rows}, {columns}])
    generation {{ C = A @ B }}
    """
    found = final_values(tmp_path, source, "-g", 1, *ON_EMULATOR)
    assert_same_bits(found["C"], documented_numerics()["evo_product"](found["A"], found["B"]))
    assert any("tiled through shared memory" in text for _, text in schedules_of("program.evo"))
    if inner < 64:
        evoc("check", "program.evo", "-g", 1, "-O2", "--precision", "f64", *ON_EMULATOR)


@pytest.mark.cuda
@pytest.mark.parametrize("shape", ["3, 128, 128", "2, 131, 129", "40, 17001"])
def test_many_blocks_share_a_long_row(shape):
    Path("a.evo").write_text(f"""state X = normal([{shape}])
    state Y = X
    generation {{
      X = X * 0.5 + Y[::-1]
      Y = Y + normal([{shape}])
    }}""")
    assert any("slice" in text for _, text in schedules_of("a.evo"))
    evoc("check", "a.evo", "-g", 2, "-O2", *ON_EMULATOR)


LARGE = {
    "cholesky": "state A = eye(128)\ngeneration { A = cholesky(A + eye(128)) }",
    "large cholesky": "state A = eye(600)\ngeneration { A = cholesky(A + eye(600)) }",
    "solve": "state A = eye(200)\nstate x = ones([200])\ngeneration { x = solve(A + x, x) }",
    "eigh": "state A = eye(128)\ngeneration { A = eigh(A).vectors }",
    "draws": "state X = ones([3, 128, 128])\ngeneration { X = X + normal([3, 128, 128]) }",
    "sums": "state X = ones([3, 200, 90])\ngeneration { X = X - mean(X, 2, true) }",
    "scan": "state x = ones([300000])\ngeneration { x = cumsum(x) }",
    "sorts": "state X = ones([4, 50000])\ngeneration { X = map(fn(x) = sort(x + 1), X) }",
    "scatter": "state x = ones([9000])\ngeneration { x = scatter_add(x, int(x) % 9000, x) }",
    **{
        f"scatters in {rows} loops": f"""fn totals(x) {{
          var t = zeros([500])
          while t[0] < 3 {{ t = scatter_add(t, int(x) % 500, x) }}
          return t
        }}
        state T = map(totals, ones([{rows}, 100000]))"""
        for rows in (4, 200)
    },
}


@pytest.mark.cuda
@pytest.mark.parametrize("name", LARGE)
def test_no_large_row_is_left_to_one_warp(name):
    Path("a.evo").write_text(LARGE[name])
    for kernel, text in schedules_of("a.evo"):
        touched = kernel["bytes_read"] + kernel["bytes_written"]
        if kernel["rows"] and touched / kernel["rows"] > 48 * 1024:
            assert "warps per row" in text, kernel["name"]


@pytest.mark.cuda
@pytest.mark.parametrize("name", ["mlp_pendulum", "gru_pendulum", "conv_es", "matvec"])
def test_an_individual_with_a_large_network_has_a_block(name):
    _, text = max(schedules_of(NATURAL / f"{name}.evo"), key=lambda each: each[0]["bytes_read"])
    assert "warps per row" in text


@pytest.mark.cuda
def test_a_run_may_measure_a_warp_for_it_too():
    choices = evoc_json("inspect", NATURAL / "gru_pendulum.evo")["cuda_choices"]
    assert sorted(choices["gen2_s_x"]) == ["block", "warp"]
