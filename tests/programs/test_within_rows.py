"""Work inside one row that the compiler rearranges: selecting a few, and products in a loop."""

import numpy as np
import pytest
from support import FAMILIES, evoc, final_values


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
