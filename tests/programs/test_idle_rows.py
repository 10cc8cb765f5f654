"""Populations of which only some rows are in use: the kernels that skip them, and their top-k."""

import numpy as np
import pytest
from support import FAMILIES, TARGETS, assert_same_bits, documented_numerics, evoc, final_values

MASKS = {
    "first": ("arange(N) < 7 * gen - 7", lambda rows, gen: rows < 7 * gen - 7),
    "last": ("not arange(N) < 31 * gen", lambda rows, gen: rows >= 31 * gen),
    "scattered": ("(arange(N) + gen) % 37 == 0", lambda rows, gen: (rows + gen) % 37 == 0),
}


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("genes", [3, 70])
@pytest.mark.parametrize("target", TARGETS)
def test_only_the_live_rows_change(tmp_path, target, genes, mask):
    text, is_live = MASKS[mask]
    source = f"""const N = 203
    state X = zeros([N, {genes}])
    generation {{
      let live = {text}
      let noise = normal(X.shape)
      let costly = noise + 0 * sum(tanh(noise[:, :, none] + arange(20)), axis = 2)
      X = where(live[:, none], X[::-1] + costly, X)
    }}
    """
    found = final_values(tmp_path, source, "-g", 4, *target)
    assert "only for the rows in use" in evoc("inspect", tmp_path / "program.evo").stdout
    expected = np.zeros((203, genes), np.float32)
    for gen in range(1, 5):
        moved = expected[::-1] + documented_numerics()["normal"](expected.shape, 0, gen, 0)
        expected = np.where(is_live(np.arange(203), gen)[:, None], moved, expected)
    assert_same_bits(found["X"], expected)


SHRINKING = """const N = 150
objective f(x: [d]) {
  var total = 0.0
  for i in 0..30 { total = total + sum(cos(i * x)) + x[int(abs(x[0])) % d] }
  return total
}
state X = normal([N, 12])
state F = f(X)
state size = N
generation {
  let live = arange(N) < size
  let picks = (randint([N], N) + int(sum(exp(X), axis = 1))) % N
  let trials = X[picks] + normal(X.shape) @ X[:12]
  let scores = f(trials, active = live)
  let wins = live and scores < F
  X = where(wins[:, none], trials, X)
  F = where(wins, scores, F)
  size = size // 3
}
"""


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize("target", FAMILIES)
def test_a_users_shrinking_population_has_the_interpreters_bits(tmp_path, target, precision):
    (tmp_path / "a.evo").write_text(SHRINKING)
    assert "only for the rows in use" in evoc("inspect", tmp_path / "a.evo").stdout
    evoc("check", tmp_path / "a.evo", "-g", 7, "--precision", precision, "--target", target)


@pytest.mark.parametrize("target", FAMILIES)
def test_a_fault_in_an_idle_row_is_still_reported(tmp_path, target):
    (tmp_path / "a.evo").write_text("""fn walk(x, row) {
      var y = x
      for i in 0..50 { y = sin(y) + y[row] }
      return y
    }
    state X = normal([100, 99])
    generation { X = where(arange(100)[:, none] < gen, map(walk, X, arange(100)), X) }
    """)
    done = evoc("run", tmp_path / "a.evo", "-g", 1, "--target", target, status=3)
    assert "a.evo:3" in done.stderr


def test_idle_rows_do_not_lengthen_a_later_loop(tmp_path):
    (tmp_path / "a.evo").write_text("""state X = normal([256, 64])
    state F = zeros([256])
    fn costly(x) = sin(x) + cos(2 * x) * tanh(x)
    fn walk(n) {
      var s = 0.0
      for t in 0..n { s = sin(s + t) }
      return s
    }
    generation {
      let live = arange(256) < 256 - 100 * gen
      let y = costly(costly(X))
      let is_zero = sum(abs(y * mean(where(live[:, none], y, X))), axis = 1) == 0
      F = where(live, map(walk, where(is_zero, 2000000000, 3)), F)
    }
    """)
    evoc("check", tmp_path / "a.evo", "-g", 1, "-O2", "--target", "cpu", timeout=60)


def wide_scores(n):
    """Kinds that differ only in their last bits, that tie, or whose end is in order."""
    random = np.random.default_rng(n)
    close = 300 + random.integers(0, 2**20, n) * 2.0**-44
    masked = np.where(random.random(n) < 0.2, random.random(n), np.nan)
    special = random.choice([0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, -1.0], n)
    outlier = np.where(np.arange(n) == n // 2, -1e300, close)
    shrunk = np.concatenate([random.normal(size=n // 3), np.sort(random.normal(1, 1, n - n // 3))])
    return np.array([close, masked, special, outlier, shrunk, np.full(n, np.nan)])


@pytest.mark.parametrize("n", [1, 33, 256, 700, 8500])
@pytest.mark.parametrize("target", FAMILIES)
def test_the_order_of_f64_scores(tmp_path, target, n):
    scores, k = wide_scores(n), n // 5 + 1
    np.save(tmp_path / "scores.npy", scores)
    source = f"""input S: f64[6, {n}] = "scores.npy"
    state order = zeros([6, {n}], int)
    state most = zeros([6, {k}], int)
    generation {{
      order[gen - 1] = argsort(S[gen - 1])
      most[gen - 1] = topk(S[gen - 1], {k}, largest = true)
    }}
    """
    found = final_values(tmp_path, source, "-g", 6, "--target", target)
    np.testing.assert_array_equal(found["order"], np.argsort(scores, stable=True))
    np.testing.assert_array_equal(found["most"], np.argsort(-scores, stable=True)[:, :k])
