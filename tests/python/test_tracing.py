"""Traced functions give what NumPy gives, and what cannot be traced is refused at its line."""

import errno
import inspect
import itertools
import math
import os
import threading
from pathlib import Path

import numpy as np
import pyevoc
import pytest
import scipy.integrate
import scipy.special
import scipy.stats
from habits import HABITS, MATRIX, TIMES
from support import evoc_json

# Not the points at which a trace checks itself.
POINTS = np.random.default_rng(11).uniform(-1.5, 1.5, (12, 6))


def assert_matches(f, points=POINTS):
    found = pyevoc.trace(f, points.shape[1]).evaluate(points)
    with np.errstate(all="ignore"):
        expected = np.array([f(point.copy()) for point in points], float)
    np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("name", HABITS)
def test_a_habit_gives_what_python_gives(name):
    assert_matches(HABITS[name])


UNARY = """sign floor ceil trunc rint sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh
cosh tanh arcsin arccos arctan arcsinh arccosh arctanh abs fabs square reciprocal negative positive
deg2rad rad2deg isnan isinf isfinite logical_not sinc"""
BINARY = """add subtract multiply divide floor_divide remainder fmod power float_power minimum
maximum fmin fmax hypot arctan2 copysign logaddexp heaviside less less_equal greater greater_equal
equal not_equal logical_and logical_or logical_xor isclose"""
CALLS = {
    "unary": [f"np.{name}(x)" for name in UNARY.split()],
    "binary": [f"np.{name}(x, x[::-1])" for name in BINARY.split()],
    "special": [f"scipy.special.{name}(x)" for name in ("erf", "expit", "logit")],
    "precedence": """
        -x ** 2; (-x) ** 2; (-2.0) ** n; 2 ** -x; x - (x - 1); x / (2 * x); - -x; x - -1
        (x ** 2) ** 3; ~b | ~(b & b[::-1]); (x < 0) == b[::-1]; x * (m.T @ m)[0, 1]; -(x % 0.7)""",
    "types": """
        n // 2; n % 3; n / 2; n ** 2; b + b[::-1]; b * 2; b ^ b[::-1]; b * x; 1 - b; n * 0.5
        n * 2 ** 40; (n * 90).astype(np.uint8); x.astype(np.float32); np.where(b, 1, 2.5)
        abs(n); np.round(x, 1); np.sqrt(abs(n)); b.max(); b.cumsum(); np.sort(b); b @ n
        np.exp(b * 1.0); np.clip(n, -1, 0.5); np.select([x > 1, b], [1, x], 7)
        np.nan_to_num(np.log(x))""",
    "indices": """
        x[-1]; x[::-2]; x[4:0:-3]; x[9:].sum(); m[..., 1]; m[None, :, -2:]; m[[1, 0], [2, -1]]
        m[:, [True, False, True]]; x[n]; m[n[:2, None] % 2, n[2:]]; c[:, n[0] % 2, [0, 2]]
        c[[0, 1], :, [2, 1]]; c[0, :, [2, 1]]; x[n[0] + np.arange(2)]
        np.take(m, [0, 2], axis=1); np.take_along_axis(m, np.argsort(m), 1); x[0][None]""",
    "assignments": """
        put(x, n, m.ravel()); put(m, (n[0] % 2, slice(1, None)), 4); put(m, m[:, 0] > 0, 1)
        put(m, ([0, 1], [2, 0]), x[:2]); put(c, ([0, 1], slice(None), [2, 1]), m[:, :2])
        put(n, 2, x[0] * 9); put(x, slice(None, None, -2), x[:3]); put(m, ..., x[:3])
        put(x, 1, 2); put(b, 1, True); put(m, (slice(None), n[:2]), 1)
        add_at(np.zeros(6), n, x); add_at(m, (0, [1, 1]), 2)""",
    "reductions": """
        c.sum((0, 2)); c.prod(1); c.mean(-1, keepdims=True); c.var(0); c.std(); c.argmax(2)
        np.median(m, 1); np.ptp(c, axis=(1, 2)); b.all(); (m > 0).any(0)
        np.average(m, 1, [1, 2, 3]); np.cumprod(m, 1); np.cumsum(m); np.maximum.accumulate(x)
        np.add.reduce(m); np.sort(m, 0); np.percentile(x, [10, 75]); np.quantile(m, 0.3, axis=1)
        np.sum(x, where=b); x[0].sum(); np.searchsorted(TIMES, x); np.subtract.outer(x, x)""",
    "nan": [
        f"np.{name}(np.log(m), axis=1)"
        for name in ["min", "max", "argmin", "argmax", "median", "nansum", "argsort"]
    ]
    + ["np.nanmax(np.log(np.append(x, 1)))", "np.nanmean(np.log(np.append(x, 1)))"],
    "shapes": """
        np.moveaxis(c, 0, -1); m.reshape(3, 2, order="F"); np.swapaxes(c, 0, 2); np.flip(c, 1)
        np.tile(x, 2); np.repeat(m, [1, 2], 0); np.diag(x); np.triu(m); np.roll(m, 1)
        np.roll(m, -1, 1); np.delete(x, 2); np.insert(x, 1, [7, 8])
        np.pad(m, ((0, 1), (2, 0)), constant_values=3); np.pad(x, 2, "edge"); np.hstack([x, 1])
        np.vstack([m, x[:3]]); np.stack([m, m], -1); np.split(x, [1, 4])[1]
        np.expand_dims(x, 0).squeeze(); np.full((2, 2), x[0]); np.append(m, x)
        np.meshgrid(x, x[:2])[1]; np.linspace(x[0], 2, 4); np.apply_along_axis(np.cumsum, 0, m)
        np.array([[x[0], 1], [2, x[1]]]); np.broadcast_to(x, (2, 6)); np.ones_like(m) * x[1]""",
    "algebra": """
        m @ m.T; c @ x[:3]; x[:2] @ c; np.dot(c, c.transpose(0, 2, 1)); np.outer(x, x)
        np.inner(m, m); np.einsum("ii", m @ m.T); np.einsum("...j,kj->k...", c, m)
        np.tensordot(c, m); np.trace(m); np.cross(m[0], m[1]); np.linalg.norm(m, 1, axis=0)
        np.linalg.norm(x, np.inf); np.linalg.norm(x, 3); np.linalg.inv(MATRIX + np.diag(x))
        np.linalg.cholesky(m.T @ m + np.eye(3)); np.diff(m, 2); np.interp(x, TIMES, TIMES ** 2)
        np.convolve(x, m[0], "same"); np.convolve(x[:2], x, "same"); np.convolve(x, [1, 2])
        np.trapezoid(m, x[:3]); np.diff(x, prepend=0)""",
    "products": """
        np.dot(b, b); np.dot(m[:, :0], m.T[:0]); np.tensordot(m[:, :0], m.T[:0], 1)
        np.tensordot(m, m, np.int64(2)); np.tensordot(c, m, ([2, 1], [1, 0])); np.trace(c, 1, 1, 2)
        np.einsum("i,i", b, ~b[::-1]); np.einsum(m, [0, 1], m, [2, 1]); np.einsum("iij->j", c)
        np.einsum(c, [..., 27, 1], [1, ..., 27]); np.einsum("i,i", b, b, dtype=float)
        np.cross(x[:2], m[1]); np.cross(m.T, m.T ** 2, axis=0); np.cross(n[:3], n[3:])
        np.kron(x[:2], m); np.kron(m, c); np.cov(x); np.cov(m.T, rowvar=False, bias=True)
        np.cov(x, TIMES[:6], ddof=2); np.corrcoef(x, TIMES[:6]); np.corrcoef(m); np.corrcoef(x)""",
    "norms": """
        la.norm(b); la.norm(n * 2 ** 40); la.norm(x, 0); la.norm(x, -1); la.norm(m, "f")
        la.norm(m, 1); la.norm(m, 2); la.norm(m, -np.inf); la.norm(c, np.inf, (2, 0), True)
        la.norm(c, 2, (1, 2)); la.norm(c, axis=(1, 2), keepdims=True); la.norm(m, -1)""",
    "matrices": """
        la.solve([[0, x[0] + 2], [1, 1]], [1, 2]); la.solve([[1e-20, 1], [1, x[0] + 2]], x[:2])
        la.solve(m.T @ m + np.eye(3), c.transpose(0, 2, 1)); la.solve(c[..., :2], x[:2])
        la.inv(np.diag(n * n + 1)[::-1]); la.det(MATRIX * x); la.det(c[..., 1:]); la.det(m[:1, :1])
        la.det(np.diag(n)[::-1]); la.det([[0, x[0]], [1, 1]]); la.slogdet(np.diag(n)[::-1])
        la.slogdet(1e200 * MATRIX * x).logabsdet; la.slogdet(c[None, ..., :2])[0]
        la.det(np.log(m[:, :2])); la.eigvalsh(MATRIX * x, "U"); la.eigvalsh(c[..., :2])
        la.cholesky(np.triu(m.T @ m) + np.eye(3), upper=True); la.matrix_power(m[:, :2], 5)
        la.matrix_power(m[:, 1:], -2); la.matrix_power(np.diag(n), 0)""",
    "curves": """
        np.polyval([], x); np.polyval(n, n); np.polyval([2, 1], 1 / (x * b)); np.vander(x, 3)
        np.vander(n, increasing=True); np.polyfit(TIMES[:6], x, 2); np.diff(x, 0, prepend=1)
        np.gradient(x); np.gradient(n, TIMES[:6] ** 2); np.gradient(m, 2.0)
        np.gradient(c, x[:3], axis=2); np.trapezoid(m, dx=np.array([[1.0, 2, 3]]), axis=0)
        np.trapezoid(c, m, axis=-2); np.trapezoid(m, x[:2], axis=0); np.interp(x, [0], [2])
        np.interp(x, [0, 1, 1, 2], [0, 1, 5, 6]); np.interp(x, TIMES[:5], TIMES[5:10], period=1)
        np.interp(n, [-1, 0, 2], [1, np.inf, 3]); np.interp(np.log(x), [-9, 0, 1], [np.inf] * 3)
        np.interp(n, [0, 1, 2], [1, np.nan, 3]); np.convolve(x[0], x); np.convolve(n, n)
        np.convolve(x, 1 / (x * b)[:3]); np.correlate(x, x[:4], "same")
        np.correlate(x[:4], x, "same"); np.correlate(x[:2], x); np.correlate(x, m[0], "full")""",
    "lists": """
        np.sin([x[0], 1]); np.maximum([x[0], 1], (0, x[1])); np.add.reduce([x, x]); np.shape([x])
        np.diff([x[0], 1, x[1]]); np.inner([x[0], 2], x[:2]); np.polyval([1, x[0]], [1, 2])
        np.trapezoid([x[0], 1], x=[0, x[1]]); np.concatenate([[x[0]], [1, 2]]); np.diag([x[0], 1])
        np.vstack([[x[0], 1], [2, 3]]); np.block([[m, m], [x]]); np.dstack([x, x])
        np.interp(0.5, [0, 1], [x[0], x[1]]); np.select([x[0] > 0], [[x[1], 2]])""",
    "choices": """
        np.choose(b, [x, 2]); np.digitize(x, [-1, 0, 1]); np.digitize(n, [1, 0, -1], right=True)
        np.digitize(0.1, np.sort(x)[::-1]); np.isin(n, [0, 1]); np.array_equal(b, b[::-1])
        np.piecewise(x, [x < -1, x > 0], [3, np.sqrt, np.negative]); np.signbit(x); np.fix(2 * x)
        np.piecewise(x[0], [x[0] < 0], [1, np.exp]); np.bincount([0, 2, 2], x[:3], 4)
        np.divide(1, x, out=np.ones(6) * x[0], where=b); np.logaddexp.reduce(m, axis=1)
        np.exp(TIMES[:6], out=x.copy(), where=TIMES[:6] > 0.5); np.subtract.reduce(x)
        np.nanstd(np.log(m), axis=1, ddof=1); np.std(x[x > -1.4]); np.logspace(x[0], 1, 3)""",
}


def put(array, key, value):
    array = array.copy()
    array[key] = value
    return array


def add_at(array, key, values):
    array = array.copy()
    np.add.at(array, key, values)
    return array


@pytest.mark.filterwarnings("ignore:Arrays of 2-dimensional vectors", "ignore:Degrees of freedom")
@pytest.mark.parametrize("group", CALLS)
def test_a_call_gives_what_numpy_gives(group):
    calls = CALLS[group]
    calls = calls if isinstance(calls, list) else calls.strip().replace("\n", ";").split(";")
    names = {
        "np": np,
        "la": np.linalg,
        "scipy": scipy,
        "put": put,
        "add_at": add_at,
        "TIMES": TIMES,
        "MATRIX": MATRIX,
    }

    def f(x):
        m = x.reshape(2, 3)
        given = {
            "x": x,
            "m": m,
            "c": np.stack([m, m * m]),
            "n": (2 * np.tanh(x)).astype(int),
            "b": x > 0,
        }
        results = [eval(call.strip(), names, given) for call in calls]
        # The shapes are compared too.
        return np.concatenate([np.append(each, np.shape(each)) for each in results])

    assert_matches(f)


def branches(x):
    if x[0] > 0:  # refused
        return x[1]
    return x[2]


def selects(x):
    return np.sort(x[x > 0])[0]  # refused


def indexes_a_list(x):
    return [1, 2, 3, 4, 5, 6][np.argmin(x)]  # refused


def transforms(x):
    return abs(np.fft.fft(x)).sum()  # refused


def takes_an_unknown_option(x):
    return np.max(x, initial=0)  # refused


def slides(x):
    return pyevoc.loop(lambda total, i: total + x[i : i + 2].sum(), 0, 4)  # refused


def changes_an_outer_array(x):
    def step(total, i):
        x[i] = 0  # refused
        return total

    return pyevoc.loop(step, 0, 4)


def leaks_from_a_loop(x):
    seen = []
    pyevoc.loop(lambda total, v: seen.append(v * v) or total, 0, x)
    return seen[-1] + 1  # refused


def hides_the_refusal(x):
    try:
        return 100.0 if math.frexp(x[0])[1] > 30 else x[1]  # refused
    except Exception:
        return x[1]


def fits_linearly(x):
    return np.linalg.lstsq(MATRIX * x, TIMES[:6])[0]  # refused


def integrates(x):
    return scipy.integrate.odeint(lambda y, t: -x[0] * y, [1.0], TIMES)[-1]  # refused


def takes_a_rare_distribution(x):
    return scipy.stats.gumbel_r(x[0]).logpdf(TIMES).sum()  # refused


def takes_an_incomplete_gamma(x):
    return scipy.stats.gamma.cdf(x, 2)  # refused


def vectorizes_a_choice(x):
    def ramp(v):
        return v if v > 0 else 0.0  # refused

    return np.vectorize(ramp)(x).sum()


def unrolls_too_far(x):
    for _ in range(30_000):
        x = np.sin(x)  # refused
    return x


@pytest.mark.parametrize(
    ("f", "way_out"),
    [
        (branches, "np.where"),
        (selects, "np.where"),
        (indexes_a_list, r"np.asarray\(a\)\[i\]"),
        (transforms, "numpy.fft.fft cannot be traced"),
        (takes_an_unknown_option, "initial"),
        (slides, "np.arange"),
        (changes_an_outer_array, "keep the array in the state"),
        (leaks_from_a_loop, "outside the loop"),
        (hides_the_refusal, "cannot become a Python number"),
        (unrolls_too_far, "pyevoc.loop"),
        (fits_linearly, "np.linalg.solve"),
        (integrates, "(?s)call of scipy.integrate.*pyevoc.loop"),
        (takes_a_rare_distribution, "(?s)gumbel_r.*lognorm, norm, t"),
        (takes_an_incomplete_gamma, "`cdf` of scipy.stats.gamma"),
        (vectorizes_a_choice, "np.where"),
    ],
)
def test_a_refusal_has_the_line_and_the_way_out(f, way_out):
    def replaceable():
        methods = np.vectorize.__call__, scipy.stats.rv_continuous.pdf
        return np, np.zeros, np.array, math.sin, scipy.special.softmax, methods, set(globals())

    before = replaceable()
    with pytest.raises(pyevoc.TraceError, match=way_out) as caught:
        pyevoc.trace(f, 6)
    lines, first = inspect.getsourcelines(f)
    (offset,) = (i for i, line in enumerate(lines) if "# refused" in line)
    assert (caught.value.file, caught.value.line) == (__file__, first + offset)
    assert lines[offset].strip() in str(caught.value)
    assert replaceable() == before


def test_a_matrix_that_numpy_refuses_gives_nan():
    def f(x):
        a = x.reshape(2, 2)
        return np.linalg.solve(a, [1, 2])[0], np.linalg.inv(a)[0, 0], np.linalg.cholesky(a)[1, 1]

    traced = pyevoc.trace(f, np.array([9.0, 0.1, 0.1, 9]))
    singular, indefinite = traced.evaluate([[9.0, 1, 1, 9], [1, 2, 2, 4], [1, 2, 2, 1]])[1:]
    assert np.isnan(singular).all() and np.isnan(indefinite).tolist() == [False, False, True]


def test_a_matrix_that_is_not_square_raises_numpys_error():
    for function in (np.linalg.det, np.linalg.inv, np.linalg.eigvalsh):
        with pytest.raises(np.linalg.LinAlgError, match="square"):
            pyevoc.trace(lambda x, f: f(x.reshape(2, 3)), 6, args=(function,))


def test_a_trace_checks_itself():
    with pytest.raises(pyevoc.TraceError, match="another result each time"):
        pyevoc.trace(lambda x: x[0] + np.random.default_rng().normal(), 2)
    with pytest.raises(pyevoc.TraceError, match="but the function gives"):
        pyevoc.trace(lambda x: x[0] if isinstance(x, np.ndarray) else x[1], 2)


def test_a_chaotic_simulation_passes_its_check():
    def f(x):
        return pyevoc.loop(lambda y, _: 1 - 1.9 * np.sinh(y) ** 2 / 1.4, x[0] / 2, 150)

    assert abs(pyevoc.trace(f, 1).evaluate([[0.3]])[0]) <= 1


def test_the_functions_own_error_is_not_blamed_on_the_trace():
    with pytest.raises(IndexError):
        pyevoc.trace(lambda x: x[7], 2)


def test_changed_data_is_traced_again_into_the_same_source():
    goal = np.array([1.0, 2, 4])
    traced = pyevoc.trace(lambda x: np.sum((x - goal) ** 2), 3)
    source = traced.source
    goal[1] = 3
    assert traced.evaluate(np.zeros((1, 3))) == [26]
    assert traced.source == source and traced.data["goal"].tolist() == [1, 3, 4]


def test_other_threads_keep_numpy_during_a_trace():
    made = []

    def f(x):
        thread = threading.Thread(target=lambda: made.append((np.zeros(2), max(1, 2), float("3"))))
        thread.start()
        thread.join()
        return x[0]

    pyevoc.trace(f, 1)
    assert {tuple(map(type, each)) for each in made} == {(np.ndarray, int, float)}


def test_a_saved_trace_serves_the_command_line(in_tmp_path):
    f = HABITS["curve_fit"]
    traced = pyevoc.trace(f, 4)
    assert "let residuals = " in traced.source and "data.OBSERVED" in traced.source
    for _ in range(2):
        traced.save("fit.evo")
    with open("main.evo", "w") as main:
        main.write('import "fit.evo" as fit\ninput data: record = "fit.npz"\n')
        main.write("track y = fit.f([1, 0.5, 2, 0.1], data)\n")
    result = evoc_json("run", "main.evo", "-g", 0, "--precision", "f64")
    assert result["tracks"]["y"] == pytest.approx(f(np.array([1, 0.5, 2, 0.1])), rel=1e-12)
    with pytest.raises(pyevoc.InputError, match="not as a trace saved it"):
        traced.save("main.evo")


def test_saving_replaces_nothing_of_the_users(in_tmp_path):
    np.savez("m.npz", mine=TIMES)
    plain = pyevoc.trace(lambda x: x @ x, 2)
    plain.save("m.evo")
    with pytest.raises(pyevoc.InputError, match="npz is not from a trace"):
        pyevoc.trace(lambda x: x @ TIMES, 12).save("m.evo")
    with open("m.evo", "a") as module:
        module.write("const mine = 1\n")
    with pytest.raises(pyevoc.InputError, match="not as a trace saved it"):
        plain.save("m.evo")


def test_a_save_that_fails_leaves_the_earlier_files(in_tmp_path, monkeypatch):
    weights = TIMES.copy()
    traced = pyevoc.trace(lambda x: x @ weights, 12)
    traced.save("m.evo")
    earlier = {path: path.read_bytes() for path in Path().iterdir()}

    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    weights += 1
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(pyevoc.RunError, match=r"cannot write 'm\.npz'"):
        traced.save("m.evo")
    assert {path: path.read_bytes() for path in Path().iterdir()} == earlier


def cut_through(view):
    def f(x):
        z = view(x, x.reshape(2, 3))
        z[z > 3] = 3
        return x.sum() + z.sum()

    return f


def changes_through_a_helper(x):
    def add(cost):
        cost += np.maximum(x - 3, 0)

    cost = TIMES[:6] * 2
    add(cost)
    return cost.sum()


def masks_a_long_computation_twice(x):
    def simulate(y):
        for _ in range(60):
            y = y + 0.01 * np.sin(y)
        return y

    z = np.zeros(6)
    z[simulate(x) > 3] = 2 * x[simulate(x) > 3]
    return z


@pytest.mark.parametrize(
    "f",
    [
        lambda x: np.where(x > 3, 2 * 10**9, 0).sum() + np.where(x[0] > 3, 50_000, 0) ** 2,
        lambda x: np.argmax(x > 3) * 10**9 + sum((v > 3) * 2_000_000_000 for v in x),
        lambda x: pyevoc.loop(lambda total, i: total + (x[0] > 3) * (i * i * i), 0, 2000),
        lambda x: x[0] if isinstance(x[0], float) and any(k > 5 for k in itertools.count()) else 0,
        cut_through(lambda x, m: x[::2].ravel()),
        cut_through(lambda x, m: x[::2].reshape(3, 1)),
        cut_through(lambda x, m: m[::-1].reshape(-1)),
        cut_through(lambda x, m: m.T.T.ravel()),
        cut_through(lambda x, m: np.ascontiguousarray(x[::2])),
        cut_through(lambda x, m: pyevoc.branch(x[0] > 0, lambda: x, lambda: -x)),
        changes_through_a_helper,
        masks_a_long_computation_twice,
    ],
)
def test_what_differs_only_far_from_the_points_of_the_check(f):
    assert_matches(f, 5 * POINTS)
