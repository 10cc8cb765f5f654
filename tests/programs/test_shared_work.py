"""Work that is large but has few rows, and that the compiler rearranges for many workers."""

import numpy as np
import pytest
from support import FAMILIES, assert_same_bits, documented_numerics, evoc, final_values

ON_THREADS = ("--target", "cpu", "--threads", 3)
NUMERICS = documented_numerics()


def kernels_of(folder):
    return evoc("inspect", folder / "program.evo", "--emit", "kernel").stdout


def factor_in_panels(a):
    """The lower factor in the library's order: 16 rows at a time, each product a chain of fma."""
    product, n = NUMERICS["evo_product"], len(a)
    rest, upper = a.T.copy(), np.zeros_like(a)
    for first in range(0, n, 16):
        panel = upper[first : first + 16]
        for i in range(first, min(first + 16, n)):
            row = rest[i] - product(panel[None, :, i], panel)[0]
            upper[i, i:] = row[i:] / np.sqrt(row[i])
        rest -= product(panel.T, panel)
    return upper.T


@pytest.mark.parametrize("n", [45, 250, 485])
def test_a_cholesky_factor_keeps_its_bits(tmp_path, n):
    source = f"""state A = uniform([{n}, {n}]) + {n} * eye({n})
    state L = cholesky(A)
    """
    found = final_values(tmp_path, source, "-g", 0, *ON_THREADS)
    assert ("kernel.repeat" in kernels_of(tmp_path)) == (n > 450)
    assert_same_bits(found["L"], factor_in_panels(found["A"]))


def eliminate(a, b):
    """Gaussian elimination with partial pivoting, a step at a time on the whole matrix."""
    n, rows = len(a), np.concatenate([a, b], axis=1)
    at = np.arange(n)
    for j in range(n):
        largest = j + np.argmax(abs(rows[j:, j]))
        rows[[j, largest]] = rows[[largest, j]]
        rows = rows - np.where(at > j, rows[:, j] / rows[j, j], 0)[:, None] * rows[j]
    x = rows[:, n:]
    for j in reversed(range(n)):
        known = x[j] / rows[j, j]
        x = x - np.where(at < j, rows[:, j], 0)[:, None] * known
        x[j] = known
    return x


@pytest.mark.parametrize(("n", "k"), [(128, 2), (257, 1), (420, 40)])
def test_a_solution_keeps_its_bits(tmp_path, n, k):
    source = f"""let draws = normal([{n}, {n}])
    state A = normal([{n}, {n}])
    state sparse = eye({n})[::-1] - draws * (abs(draws) > 3.2)
    state b = normal([{n}, {k}]) * (uniform([{n}, {k}]) < 0.1)
    state x = solve(A, b)
    state y = solve(sparse, b)
    state failed = [solve(A * (arange({n}) != 99), b), solve(A / (draws < max(draws)), b)]
    """
    found = final_values(tmp_path, source, "-g", 0, *ON_THREADS)
    assert_same_bits(found["x"], eliminate(found["A"], found["b"]))
    assert_same_bits(found["y"], eliminate(found["sparse"], found["b"]))
    assert np.isnan(found["failed"]).all()


@pytest.mark.parametrize(
    ("rows", "right"),
    [("[5]", "W"), ("[3, 11]", "transpose(V)"), ("[34]", "(W + gen)")],
)
@pytest.mark.parametrize("target", FAMILIES)
def test_a_large_product_has_the_order_of_the_manual(tmp_path, target, rows, right):
    inner, columns = (900, 301) if target == "cpu" else (130, 2030)
    source = f"""let W = normal([{inner}, {columns}])
    let V = normal([{columns}, {inner}])
    state X = normal(concat({rows}, [{inner}]))
    state R = W
    state Y = zeros(concat({rows}, [{columns}]))
    generation {{
      R = {right}
      Y = 2 * ((X + 1) @ {right})
    }}
    """
    found = final_values(tmp_path, source, "-g", 1, "--target", target)
    assert "panels" in kernels_of(tmp_path)
    expected = NUMERICS["evo_product"](found["X"].reshape(-1, inner) + 1, found["R"])
    assert_same_bits(found["Y"], 2 * expected.reshape(found["Y"].shape))


@pytest.mark.parametrize("target", FAMILIES)
def test_a_large_matrix_by_a_vector(tmp_path, target):
    source = """let W = normal([700, 401])
    state kept = W
    state x = normal([401])
    state y = zeros([700])
    generation { y = W @ (x + 1) }
    """
    found = final_values(tmp_path, source, "-g", 1, "--target", target)
    assert "panels" in kernels_of(tmp_path)
    expected = NUMERICS["evo_product"](found["kept"], found["x"][:, None] + 1)
    assert_same_bits(found["y"], expected[:, 0])


@pytest.mark.parametrize("target", FAMILIES)
def test_large_scatters_keep_the_order_of_their_updates(tmp_path, target):
    source = """const N = 7001
    state at = randint([N, 2], [50, 30])
    state kept = bernoulli([N], 0.3)
    state X = normal([N, 40])
    state base = normal([50, 30, 40])
    state last = scatter(reshape(base, [-1, 40]), 30 * at[:, 0] + at[:, 1], X, mask = kept)
    fn assigned() {
      var grid = base
      grid[at[:, 0], at[:, 1]] = X
      return grid
    }
    state grid = assigned()
    state cells = randint([N, 40], 99)
    state counts = scatter_add(arange(99), cells, int(9 * X), mask = X > -1)
    state least = scatter_min(fill([99], -30), cells, int(9 * X))
    """
    options = ON_THREADS if target == "cpu" else ("--target", target)
    found = final_values(tmp_path, source, "-g", 0, *options)
    at, kept, X, cells = (found[name] for name in ("at", "kept", "X", "cells"))
    last = found["base"].copy()
    for (i, j), row in zip(at[kept], X[kept], strict=True):
        last[i, j] = row
    assert_same_bits(found["last"], last.reshape(-1, 40))
    for (i, j), row in zip(at, X, strict=True):
        last[i, j] = row
    assert_same_bits(found["grid"], last)
    counts, least, ints = np.arange(99), np.full(99, -30), (9 * X).astype(int)
    np.add.at(counts, cells[X > -1], ints[X > -1])
    np.minimum.at(least, cells, ints)
    np.testing.assert_array_equal(found["counts"], counts)
    np.testing.assert_array_equal(found["least"], least)


def test_a_few_large_rows_keep_their_draws(tmp_path):
    source = """objective f(start: [h, w]) {
      var u = start
      for t in 0..3 { u = tanh(roll(u, 1, 0) + normal([h, w])) }
      return {total: sum(u), corner: u[:2, :3], best: topk(u[0], 2)}
    }
    state F = f(normal([2, 300, 400]))
    """
    shared = final_values(tmp_path, source, "-g", 0, *ON_THREADS)
    assert "kernel.repeat" in kernels_of(tmp_path)
    for name, values in final_values(tmp_path, source, "-g", 0, "--target", "reference").items():
        assert_same_bits(shared[name], values)


@pytest.mark.parametrize(("precision", "cells"), [("f32", 11), ("f64", 2)])
@pytest.mark.parametrize("target", FAMILIES)
def test_many_rows_are_added_in_order(tmp_path, target, precision, cells):
    source = f"""state X = normal([3001, 3, 31])
    state at = randint([3001], {cells})
    state totals = scatter_add(X[:{cells}], at, X)
    generation {{ totals = scatter_add(totals, at, gen * X, mask = X[:, 0, 0] > gen - 1) }}
    """
    options = ON_THREADS if target == "cpu" else ("--target", target)
    found = final_values(tmp_path, source, "-g", 2, "--precision", precision, *options)
    assert kernels_of(tmp_path).count('"scatter"') == 2
    X, at = found["X"], found["at"]
    totals = X[:cells].copy()
    np.add.at(totals, at, X)
    for gen in (1, 2):
        kept = X[:, 0, 0] > gen - 1
        np.add.at(totals, at[kept], gen * X[kept])
    assert_same_bits(found["totals"], totals)
