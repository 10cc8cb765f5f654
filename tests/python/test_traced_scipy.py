"""Traced functions of SciPy's are as accurate as the originals, in the tails and at the edges."""

import numpy as np
import pyevoc
import pytest
import scipy.special
import scipy.stats

SIZES = np.concatenate([np.logspace(-300, 300, 61), np.logspace(-3, 3, 400), np.arange(1, 30) / 2])
NUMBERS = np.concatenate([SIZES, -SIZES, [0, np.inf, np.nan]])


def assert_matches(f, rows, rtol, atol):
    # The trace is checked at the first five.
    rows = np.concatenate([np.full((5, rows.shape[1]), 0.7), rows])
    found = pyevoc.trace(f).evaluate(rows)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(found, np.transpose(f(rows.T)), rtol=rtol, atol=atol)


def grid(*axes):
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes)).astype(float)


@pytest.mark.parametrize(
    ("names", "rtol", "atol"),
    [
        ("erfc erfcx ndtr log_ndtr log_expit exprel entr gamma", 5e-13, 1e-300),
        ("gammaln loggamma digamma", 1e-14, 3e-14),
    ],
)
def test_a_function_of_one_number(names, rtol, atol):
    for name in names.split():
        function = getattr(scipy.special, name)
        assert_matches(lambda x, f=function: f(x[0]), NUMBERS[:, None], rtol, atol)


def test_small_factorials_are_exact():
    found = pyevoc.trace(scipy.special.gamma).evaluate([np.arange(1.0, 16)])[0]
    assert found.tolist() == np.cumprod([1, *range(1, 15)]).tolist()


def test_functions_of_two_numbers():
    def f(x):
        names = ("xlogy", "xlog1py", "rel_entr", "huber")
        return [getattr(scipy.special, name)(x[0], x[1]) for name in names]

    edges = [-2, -1, 0, 1e-9, 0.3, 5, np.inf, np.nan]
    assert_matches(f, grid(edges, edges), 1e-14, 0)


def test_beta():
    sizes = [-2.3, -0.4, 1e-9, 0.5, 1, 3.3, 7.9, 8, 20, 150]
    f = lambda x: (scipy.special.betaln(*x), scipy.special.beta(*x))  # noqa: E731
    assert_matches(f, grid(sizes, sizes), 1e-12, 3e-14)
    # B(1, b) is 1 / b, which a difference of gammaln would lose.
    large = np.logspace(1, 17, 17)
    assert pyevoc.trace(f).evaluate(grid([1], large))[:, 0] == pytest.approx(-np.log(large), 1e-14)


def test_logsumexp_and_softmax():
    def f(x):
        return [
            scipy.special.logsumexp(x, axis=0),
            scipy.special.logsumexp([x[0], x[1], x[1]], 0, b=1 + 0 * np.isnan(x[:1])),
            scipy.special.softmax(x, axis=0)[0],
            scipy.special.log_softmax(x, axis=0)[0],
        ]

    edges = [-np.inf, -1e4, -50, 0, 2, 800, np.inf, np.nan]
    assert_matches(f, grid(edges, edges), 1e-14, 1e-15)
    assert_matches(lambda x: f(x)[0], grid([0], [-50, -700]), 1e-14, 0)


POINTS = [-40, -3, -0.2, 0, 0.5, 0.5 + 1e-9, 1, 2, 2.5, 7, 60, np.nan]
SHAPES = [-1, 0, 0.4, 1, 3, 40, np.nan]
WITH_TAILS = ["cauchy", "expon", "laplace", "logistic", "lognorm", "norm", "uniform", "weibull_min"]


@pytest.mark.parametrize("name", [*WITH_TAILS, "beta", "chi2", "gamma", "t"])
def test_a_continuous_distribution(name):
    family = getattr(scipy.stats, name)
    methods = ["pdf", "logpdf"] + ["cdf", "logcdf", "sf", "logsf"] * (name in WITH_TAILS)

    def f(x):
        return [getattr(family, each)(x[0], *x[2:], 0.5, scale=x[1]) for each in methods]

    rows = grid(POINTS, [-1, 0, 0.5, 2], *[SHAPES] * family.numargs)
    assert_matches(f, rows, 1e-12, 1e-300)


@pytest.mark.parametrize("name", ["bernoulli", "binom", "nbinom", "poisson"])
def test_a_discrete_distribution(name):
    family = getattr(scipy.stats, name)
    rows = grid(POINTS, *[SHAPES] * family.numargs)
    assert_matches(lambda x: [family.logpmf(*x), family.pmf(*x, loc=-1)], rows, 1e-12, 1e-14)


def test_a_likelihood_is_fitted():
    sample = scipy.stats.gamma.rvs(3, scale=2, size=200, random_state=1)
    shape, _, scale = scipy.stats.gamma.fit(sample, floc=0)
    f = pyevoc.trace(lambda p: -scipy.stats.gamma.logpdf(sample, a=p[0], scale=p[1]).sum())
    result = pyevoc.minimize(f, [(0, 20)] * 2)
    assert result.success and result.x == pytest.approx([shape, scale], rel=1e-5)
    rough = pyevoc.minimize(f, [(0, 20)] * 2, "cmaes", precision="f32")
    assert rough.x == pytest.approx([shape, scale], rel=0.02)


def test_special_functions_join_a_program_whose_names_they_share():
    program = pyevoc.compile("""
        const pi = 3
        fn gammaln(v) = v
        extern objective f(x: real[2]) -> real
        state y = f([[0.5, 4]])
    """)
    f = pyevoc.trace(lambda x: scipy.special.betaln(*x) + np.linalg.det(np.diag(x)))
    assert program.run(0, externs={"f": f}).states["y"] == pytest.approx([f([0.5, 4])], rel=1e-5)
