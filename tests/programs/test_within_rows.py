"""Work inside one row that the compiler rearranges: selecting a few, and products in a loop."""

import numpy as np
import pytest
from support import FAMILIES, documented_numerics, evoc, final_values


def awkward_scores(n, type):
    """Rows with many ties, and rows that hold little but the greatest key."""
    random = np.random.default_rng(n)
    if type == "int":
        least, most = -(2**31), 2**31 - 1
        kinds = [random.integers(least, most, n), random.integers(0, 3, n), np.full(n, most)]
        return np.array([*kinds, random.choice([least, most], n, p=[0.02, 0.98])], np.int32)
    special = random.choice([0.0, -0.0, np.inf, -np.inf, np.nan], n)
    failed = np.where(random.random(n) < 0.98, np.nan, 1)
    kinds = [random.normal(size=n), special, failed, -np.arange(n)]
    return np.array(kinds, np.float32 if type == "f32" else np.float64)


@pytest.mark.parametrize("type", ["f32", "f64", "int"])
@pytest.mark.parametrize(("n", "k"), [(33, 8), (70, 17), (1000, 1), (5001, 40)])
@pytest.mark.parametrize("target", FAMILIES)
def test_the_best_few_of_each_row(tmp_path, target, n, k, type):
    scores = awkward_scores(n, type)
    np.save(tmp_path / "scores.npy", scores)
    source = f"""input S: {type}[4, {n}] = "scores.npy"
    state least = map(fn(row) = topk(row, {k}), S)
    state most = map(fn(row) = topk(row, {k}, largest = true), S)
    """
    found = final_values(tmp_path, source, "-g", 0, "--target", target)
    exact = scores.astype(np.float64)
    np.testing.assert_array_equal(found["least"], np.argsort(exact, stable=True)[:, :k])
    np.testing.assert_array_equal(found["most"], np.argsort(-exact, stable=True)[:, :k])


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize("target", FAMILIES)
def test_each_rows_own_matrix_in_a_loop(tmp_path, target, precision):
    (tmp_path / "a.evo").write_text("""const H = 53
    objective f(w: [d]) {
      let W = reshape(w[:H * H], [H, H])
      var x = w[-H:]
      for t in 0..9 { x = tanh(W @ x) * (w[-H:] @ tanh(x @ transpose(W))) }
      return sum(x)
    }
    state F = f(normal([3, H * H + H]))
    """)
    options = ("--precision", precision, "--target", target)
    assert "W:packed" in evoc("inspect", tmp_path / "a.evo", *options).stdout
    evoc("check", tmp_path / "a.evo", "-g", 0, "-O2", *options)


@pytest.mark.parametrize("type", ["f32", "f64", "int"])
@pytest.mark.parametrize(("n", "few"), [(17, 1), (64, 3), (100, 20), (257, 5), (1100, 70)])
@pytest.mark.parametrize("target", FAMILIES)
def test_sorting_each_row(tmp_path, target, n, few, type):
    scores = awkward_scores(n, type)
    np.save(tmp_path / "scores.npy", scores)
    source = f"""input S: {type}[4, {n}] = "scores.npy"
    state whole = sort(S)
    state start = sort(transpose(S), axis = 0)[:{few}]
    state order = argsort(S)
    state first = argsort(S)[:, :{few}]
    """
    found = final_values(tmp_path, source, "-g", 0, "--target", target)
    order = np.argsort(scores, stable=True)
    whole = np.take_along_axis(scores, order, axis=1)
    np.testing.assert_array_equal(found["order"], order)
    np.testing.assert_array_equal(found["first"], order[:, :few])
    for own, right in [(found["whole"], whole), (found["start"].T, whole[:, :few])]:
        np.testing.assert_array_equal(own, right)
        np.testing.assert_array_equal(np.signbit(own[right == 0]), np.signbit(right[right == 0]))


@pytest.mark.parametrize("target", FAMILIES)
def test_a_stack_reads_as_its_filling_until_it_is_written(tmp_path, target):
    steps = np.random.default_rng(1).integers(0, 8, (20, 6, 2), np.int32)
    np.save(tmp_path / "steps.npy", steps)
    source = """input steps: int[20, 6, 2] = "steps.npy"
    fn run(own) {
      var stack = fill([8, 3000], 7)
      for k in 0..6 {
        if own[k, 0] != 3 { stack[own[k, 0]] = stack[own[k, 1]] + arange(3000) * k }
      }
      return stack[0] - 2 * stack[own[0, 0]]
    }
    state found = map(run, steps)
    """
    expected = []
    for own in steps:
        stack = np.full((8, 3000), 7)
        for k, (to, origin) in enumerate(own):
            if to != 3:
                stack[to] = stack[origin] + np.arange(3000) * k
        expected.append(stack[0] - 2 * stack[own[0, 0]])
    found = final_values(tmp_path, source, "-g", 0, "--target", target)["found"]
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize(("rows", "length"), [(16, 2), (37, 3), (50, 5), (70, 7), (33, 256)])
@pytest.mark.parametrize("target", FAMILIES)
def test_lanes_that_take_runs_of_their_own_rows(tmp_path, target, rows, length, precision):
    (tmp_path / "a.evo").write_text(f"""state X = normal([{rows}, {length}])
    state Y = X[randint([{rows}], {rows})] * 2 + X
    state Z = tanh(X) @ normal([{length}, 2])
    fn climb(x) {{
      var y = x
      while y[0] < 1 {{ y = y * 0.9 + abs(x) + 0.5 }}
      return y
    }}
    state W = map(climb, X)
    generation {{ X = X * 0.5 + Y }}
    """)
    evoc("check", tmp_path / "a.evo", "-g", 2, "-O2", "--precision", precision, "--target", target)


@pytest.mark.parametrize("type", ["f32", "f64", "int"])
@pytest.mark.parametrize("target", FAMILIES)
def test_lanes_that_each_sort_a_short_row(tmp_path, target, type):
    scores, lengths = awkward_scores(13 * 32, type).reshape(-1, 32), (3, 5, 8, 11, 16, 19, 32)
    np.save(tmp_path / "scores.npy", scores)
    source = f'input S: {type}[52, 32] = "scores.npy"\n'
    for n in lengths:
        source += f"""state sorted{n} = sort(S[:, :{n}])
        state order{n} = argsort(S[:, :{n}])
        state best{n} = map(fn(row) = topk(row, 3), S[:, :{n}])
        """
    found = final_values(tmp_path, source, "-g", 0, "--target", target)
    for n in lengths:
        order = np.argsort(scores[:, :n], stable=True)
        np.testing.assert_array_equal(found[f"sorted{n}"], np.sort(scores[:, :n]))
        np.testing.assert_array_equal(found[f"order{n}"], order)
        np.testing.assert_array_equal(found[f"best{n}"], order[:, :3])


@pytest.mark.parametrize("n", [9, 17, 47, 128, 131, 256, 389])
@pytest.mark.parametrize("target", FAMILIES)
def test_sums_down_columns_keep_their_order(tmp_path, target, n):
    columns = 60_000 // n
    source = f"""state T = normal([{n}, {columns}])
    state totals = zeros([{columns}])
    state running = T
    generation {{
      totals = sum(T, axis = 0) + max(T, axis = 0)
      running = cumsum(T, axis = 0)
    }}"""
    found = final_values(tmp_path, source, "-g", 1, "--target", target)
    numerics = documented_numerics()
    for column in (0, 17, 63, 64, columns - 1):
        own = found["T"][:, column]
        assert found["totals"][column] == numerics["evo_sum"](own) + own.max()
        np.testing.assert_array_equal(found["running"][:, column], numerics["evo_cumsum"](own))
