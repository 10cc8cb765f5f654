"""Each operator and built-in against NumPy, which shares no code with the interpreter."""

import numpy as np
import pytest
from support import TARGETS, assert_same_bits, final_values

INPUTS = """
state A = 3 * normal([19, 37])
state B = 3 * normal([19, 37])
state T = normal([3, 4, 5])
state v = normal([37])
state I = randint([19, 37], 41) - 20
state J = (randint([19, 37], 5) + 1) * (2 * randint([19, 37], 2) - 1)
state rows = randint([23], 38) - 19
state columns = randint([23], 37)
state S = [nan, -inf, -1.5, -0.0, 0.0, 1e-40, 0.5, 2.5, 2.5, 3e9, inf, nan]
state E = [-2147483648, -2147483647, -7, -1, 0, 1, 7, 2147483647]
"""

# Evo, and NumPy's spelling where it differs. These must agree bit for bit.
EXACT = [
    "A + B", "A - v", "A * B[:, :1]", "A / B", "-A", "A * B + v", "A < B", "A <= B", "A > v",
    "A >= v", "I == J", "I != J", "I + J", "I - J", "I * J", "I // J", "I % J", "-I", "I ** 3",
    "A ** 2", "E + 1", "E * 3", "-E", "E // -1", "E % -1", "E // 3", "E % -3", "abs(E)", "abs(A)",
    "floor(A)", "ceil(A)", "round(S)", "floor(S)", "sqrt(S)", "isnan(S)", "isfinite(S)",
    "minimum(A, v)", "maximum(I, J)", "where(A < 0, B, v)", "sign(A)", "sign(I)",
    "A[3]", "A[-1, 2]", "A[2:9]", "A[:, 1:]", "A[::-1, ::3]", "A[15:2:-4, -5:]", "A[5:99]",
    "A[rows]", "A[:, columns]", "A[rows, columns]", "A[rows, 3]", "v[abs(I)]", "A[rows[0]]",
    "T[:, abs(J[0]) % 4, 1:]", "T[abs(J[0]) % 3, :, abs(J[1]) - 1]",
    "min(A)", "max(A, axis = 0)", "min(I, axis = 1, keepdims = True)", "max(T, axis = -2)",
    "argmin(A)", "argmax(A, axis = 1)", "argmin(I, axis = 0)", "argmax(I)", "sum(I)",
    "sum(I, axis = 0)", "sum(A < 0, axis = 1)", "prod(J[:, :9], axis = 1)", "any(A > 8, axis = 1)",
    "all(A < 8, axis = 0)", "any(I)", "reshape(A, [37, 19])", "reshape(T, [3, -1, 2])",
    "transpose(A)", "transpose(T, [1, 2, 0])", "roll(A, 5)", "roll(A, -3, axis = 1)",
    "roll(A, 21, axis = 0)", "stack([A, B], axis = 1)", "concat([A, B[:2]])", "sort(v)",
    "arange(9)", "arange(11, -4, -3)", "eye(5)", "zeros([2, 3])", "ones([4])",
    ("A + I", "A + f32(I)"),
    ("I / J", "f32(I) / f32(J)"),
    ("(A < 0) + (B < 0)", "1 * (A < 0) + (B < 0)"),
    ("A < 0 and B < 0 or not v < 0", "(A < 0) & (B < 0) | ~(v < 0)"),
    ("int(A)", "trunc(A).astype(int32)"),
    ("int(S[1:-1])", "clip(trunc(float64(S[1:-1])), -2**31, 2**31 - 1).astype(int32)"),
    ("real(E)", "f32(E)"),
    ("bool(S)", "S != 0"),
    ("clamp(A, -1, v)", "minimum(maximum(A, -1), v)"),
    ("clamp(S, -1, 1)", "clip(S, -1, 1)"),
    ("maximum(S[:, none], S) + 0", "maximum(S[:, None], S) + 0"),
    ("minimum(S[:, none], S) + 0", "minimum(S[:, None], S) + 0"),
    ("beats(S[:, none], S)", "(S[:, None] < S) | isnan(S) & ~isnan(S[:, None])"),
    ("fma(A, B, -(A * B))", "float64(A) * B - A * B"),
    ("[min(S), max(S[:-2]), min(S[3:5]), max(S[3:5]), min(S[:1])]", "[-inf, 3e9, -0.0, 0.0, nan]"),
    ("[argmin(S), argmax(S[:9]), argmin(S[::11])]", "[1, 7, 0]"),
    ("argsort(S)", "argsort(S, stable=True)"),
    ("topk(I[0], 9)", "argsort(I[0], stable=True)[:9]"),
    ("topk(S, 12, largest = true)", "argsort(-S, stable=True)"),
    ("concat(A, I, B, axis = 1)", "concat([A, f32(I), B], axis=1)"),
    ("take_along(A, abs(I), 1)", "take_along_axis(A, abs(I), 1)"),
    ("take_along(A, abs(J[:2]), 0)", "take_along_axis(A, abs(J[:2]), 0)"),
    ("fill([2, 37], v)", "full([2, 37], v)"),
    ("[v[0], 2, A.shape[1], A.size, A.ndim]", "[v[0], 2, 37, 703, 2]"),
]  # fmt: skip

# These are compared with NumPy's result in f64.
CLOSE = [
    "exp(A)", "log(A)", "sin(A)", "cos(A)", "tan(A)", "tanh(A)", "atan2(A, B)", "abs(A) ** B",
    "A ** 3", "2 ** A", "exp(S)", "log(S)", "sin(S)", "cos(S)", "tanh(S)", "sum(A * A)",
    "sum(T * T, axis = 1)", "prod(A, axis = 0)", "mean(A * A, axis = 1)", "mean(I)", "std(A)",
    "std(A, axis = 0, keepdims = True)", "linspace(-1, 2, 7)", "linspace(3, 9, 1)",
    ("sinpi(A)", "sin(pi * A)"),
    ("cospi(A)", "cos(pi * A)"),
    ("sin(A * 1048576)", "sin(A * 1048576)"),
    ("norm(A, axis = 1)", "linalg.norm(A, axis=1)"),
]  # fmt: skip


def spellings(case):
    return (case.replace("True", "true"), case) if isinstance(case, str) else case


@pytest.fixture(scope="module", params=TARGETS)
def results(request, tmp_path_factory):
    cases = [spellings(case)[0] for case in EXACT + CLOSE]
    source = INPUTS + "".join(f"track t{i} = {case}\n" for i, case in enumerate(cases))
    final = final_values(tmp_path_factory.mktemp("builtins"), source, "-g", 0, *request.param)
    return final | {case: final[f"t{i}"] for i, case in enumerate(cases)}


def in_numpy(expression, inputs):
    with np.errstate(all="ignore"):
        return np.asarray(eval(expression, vars(np) | {"f32": np.float32} | inputs))


@pytest.mark.parametrize("case", EXACT, ids=lambda case: spellings(case)[0])
def test_exact(results, case):
    evo, numpy = spellings(case)
    expected = in_numpy(numpy, results)
    narrow = {"f": np.float32, "i": np.int32, "b": np.bool_}[expected.dtype.kind]
    assert_same_bits(results[evo], expected.astype(narrow))


@pytest.mark.parametrize("case", CLOSE, ids=lambda case: spellings(case)[0])
def test_close(results, case):
    evo, numpy = spellings(case)
    expected = in_numpy(numpy, {name: np.float64(results[name]) for name in "ABTSI"})
    assert results[evo].shape == expected.shape
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(results[evo], np.float32(expected), rtol=1e-6, atol=1e-14)


@pytest.mark.parametrize("target", TARGETS[:3])
def test_draws_follow_their_distributions(tmp_path, target):
    source = """
        state c = cauchy([40000])
        state b = bernoulli([2, 40000], [[0.1], [0.7]])
        state u = uniform([40000], 16777214, 16777216)
    """
    final = final_values(tmp_path, source, "-g", 0, *target)
    levels = np.linspace(0.01, 0.99, 50)
    found = np.arctan(np.quantile(final["c"], levels)) / np.pi + 0.5
    np.testing.assert_allclose(found, levels, atol=0.01)
    np.testing.assert_allclose(final["b"].mean(axis=1), [0.1, 0.7], atol=0.01)
    assert set(final["u"]) == {16777214, 16777215}
