"""Objectives of six variables, written in the ways that people write them."""

import copy
import functools
import itertools
import math
from dataclasses import dataclass
from math import exp, sqrt

import numpy as np
import pandas
import pyevoc
import scipy.linalg
import scipy.optimize
import scipy.special
import scipy.stats
from numpy import array, cos, zeros
from numpy.linalg import slogdet
from scipy.spatial.distance import cdist, euclidean, pdist
from scipy.special import logsumexp
from scipy.stats import norm

RANDOM = np.random.default_rng(5)
TIMES = np.linspace(0, 2, 12)
OBSERVED = np.exp(-TIMES) * np.cos(3 * TIMES)
PREY = RANDOM.uniform(1, 2, (12, 2))
MATRIX = RANDOM.normal(size=(6, 6))
FEATURES, LABELS = RANDOM.normal(size=(40, 5)), RANDOM.integers(2, size=40)
START = np.array([1.0, 0.5])

HABITS = {"scipy_rosen": scipy.optimize.rosen, "scipy_rosen_der": scipy.optimize.rosen_der}


def habit(function):
    HABITS[function.__name__] = function
    return function


@habit
def rastrigin(x):
    return 10 * len(x) + np.sum(x**2 - 10 * np.cos(2 * np.pi * x))


@habit
def ackley_with_conversions(x):
    x = np.asarray(x, dtype=float)
    n = float(x.size)
    return float(-20 * np.exp(-0.2 * np.sqrt(x.dot(x) / n)) - np.exp(np.cos(6.28 * x).mean()) + 20)


@habit
def griewank_with_generators(x):
    product = math.prod(math.cos(v / math.sqrt(i)) for i, v in enumerate(x, 1))
    return sum(v * v for v in x) / 4000 - product + 1


@habit
def rosenbrock_by_loop(x):
    total = 0
    for i in range(len(x) - 1):
        total += 100 * (x[i + 1] - x[i] ** 2) ** 2 + (1 - x[i]) ** 2
    return total


@habit
def unpacking_and_imported_names(x):
    a, b, *rest = x
    return exp(-a * b) + sqrt(abs(rest[-1])) + pow(a, 2) + math.atan2(a, b) + math.log(b * b, 3)


@habit
def penalties_by_builtins(x):
    limits = [x[0] + x[1] - 1, x[2] - x[3], -x[4]]
    return max(x) + min(x[0], 0.5, x[1]) + sum(max(0, g) ** 2 for g in limits) + max(limits)


@habit
def lists_of_values(x):
    terms = [abs(v - i) for i, v in enumerate(x.tolist())]
    return np.mean(terms) + np.max(terms) + np.linalg.norm([x[0], x[1] - 1]) + sorted(terms)[1]


@habit
def curve_fit(p):
    residuals = p[0] * np.exp(-p[1] * TIMES) * np.cos(p[2] * TIMES + p[3]) - OBSERVED
    return residuals @ residuals


@habit
def huber_polynomial(p):
    r = np.abs(np.polyval(p, TIMES) - OBSERVED)
    return np.where(r < 1, 0.5 * r**2, r - 0.5).sum()


@habit
def logistic_regression(w):
    z = FEATURES @ w[1:] + w[0]
    p = np.clip(scipy.special.expit(z), 1e-9, 1 - 1e-9)
    return -np.mean(LABELS * np.log(p) + (1 - LABELS) * np.log1p(-p)) + np.logaddexp(0, z).sum()


@habit
def accuracy(w):
    return -np.mean((FEATURES @ w[1:] > w[0]) == LABELS) + np.count_nonzero(w > 0)


@habit
def portfolio(w):
    w = np.abs(w)
    w /= w.sum()
    return np.sqrt(w.T @ (MATRIX @ MATRIX.T) @ w) - np.einsum("i,ij->", w, MATRIX)


@habit
def changes_its_argument(x):
    x -= 0.5
    x[x < 0] = 0.1
    x[::2] *= 2
    return x.prod()


@habit
def writes_through_views(x):
    grid = np.zeros((3, 4))
    row, flat = grid[1], grid.reshape(-1)
    row[1:] = x[:3]
    grid.T[0] += x[3:]
    flat[-1] = row.sum()
    before = grid[1, 1]
    before += 1
    return grid * before + row


@habit
def lennard_jones(x):
    atoms = x.reshape(-1, 2)
    distance = np.linalg.norm(atoms[:, None] - atoms[None], axis=-1)[np.triu_indices(3, 1)]
    return 4 * (distance**-12 - distance**-6).sum()


@habit
def packing(x):
    points = np.column_stack((x[0::2], x[1::2]))
    squares = ((points[:, np.newaxis, :] - points) ** 2).sum(-1)
    np.fill_diagonal(squares, np.inf)
    return -squares.min()


@habit
def random_keys(x):
    tour = np.argsort(x)
    return MATRIX[tour, np.roll(tour, -1)].sum()


@habit
def catalogue(x):
    sizes = np.array([1.5, 2.0, 4.0, 7.0, 9.5])
    return sizes[int(abs(x[0]) * 3) % 5] + np.take(TIMES, round(abs(x[1]))) + math.floor(x[2])


@habit
def small_network(x):
    hidden = np.maximum(FEATURES[:, :2].dot(x[:4].reshape(2, 2)), 0)
    scores = np.tanh(hidden) * x[4:]
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares /= np.sum(shares, axis=1, keepdims=True)
    return -np.log(shares[np.arange(40), LABELS]).mean()


@habit
def spring_system(k):
    stiffness = np.zeros((4, 4))
    for i in range(3):
        stiffness[i : i + 2, i : i + 2] += (1 + k[i] ** 2) * np.array([[1, -1], [-1, 1]])
    return np.linalg.solve(stiffness[1:, 1:], np.ones(3))[-1] + np.linalg.eigvalsh(stiffness)[-1]


@habit
def path_length(x):
    y = np.concatenate(([0], x, [1]))
    return np.hypot(np.diff(y), 1 / 7).sum() + np.trapezoid(y, dx=0.1) + np.r_[1.0, 2.0].sum()


@habit
def robot_arm(angles):
    turned = np.cumsum(angles)
    tip = np.array([np.cos(turned).sum(), np.sin(turned).sum()])
    return np.linalg.norm(tip - [1, 2]) + np.std(angles, ddof=1)


@habit
def rotations(x):
    point = [1.0, 0.0]
    for angle in x:
        c, s = math.cos(angle), math.sin(angle)
        point = np.dot([[c, -s], [s, c]], point) + 0.1
    return point[0]


@habit
def two_objectives(x):
    g = 1 + 9 * np.mean(abs(x[1:]))
    return x[0], g * (1 - np.sqrt(abs(x[0]) / g))


def lotka_volterra(y, p):
    dy = zeros(2)
    dy[0] = p[0] * y[0] - p[1] * y[0] * y[1]
    dy[1] = p[2] * y[0] * y[1] - p[3] * y[1]
    return dy


def runge_kutta(y, p, h):
    k1 = lotka_volterra(y, p)
    k2 = lotka_volterra(y + h / 2 * k1, p)
    k3 = lotka_volterra(y + h / 2 * k2, p)
    return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + lotka_volterra(y + h * k3, p))


@habit
def ode_fit_unrolled(p):
    path = np.empty((12, 2))
    path[0] = START
    for i in range(1, 12):
        path[i] = runge_kutta(path[i - 1], p, 0.05)
    return np.sum((path - PREY) ** 2)


@habit
def ode_fit_by_appending(p):
    y, path = START.copy(), []
    for _ in TIMES:
        y += 0.05 * array([y[1], -p[0] * y[0] - p[1] * y[1]])
        path.append(copy.copy(y))
    return np.mean((np.array(path)[:, 0] - OBSERVED) ** 2)


@habit
def ode_fit_with_history(p):
    path = pyevoc.loop(lambda y, _: runge_kutta(y, p, 0.005), START, 120, history=True)
    return np.sum((path[9::10] - PREY) ** 2)


@habit
def epidemic_over_data(p):
    def day(state, row):
        s, i, error = state
        time, cases = row
        new = p[0] * s * i * np.exp(-time)
        return s - new, i + new - p[1] * i, error + (i - cases) ** 2

    return pyevoc.loop(day, (0.99, 0.01, 0), (TIMES, OBSERVED))[2]


@habit
def projectile(x):
    def step(s, _):
        return {"at": s["at"] + 0.01 * s["v"], "v": s["v"] - np.array([0, 0.1]), "n": s["n"] + 1}

    first = {"at": np.array([0.0, 1.0]), "v": x[:2], "n": 0}
    last = pyevoc.loop(step, first, 10_000, until=lambda s: s["at"][1] < 0)
    return last["at"][0] + last["n"]


@habit
def swaps_its_state(x):
    return pyevoc.loop(lambda s, i: (s[1], s[0] + i * s[1] / 9), (x[0], x[1]), 7)


@habit
def nested_loops_and_branches(x):
    def outer(total, v):
        def grow():
            return pyevoc.loop(lambda t, j: t + v * x[j], total, 6)

        return pyevoc.branch(v > 0.5, grow, lambda: total - 1)

    return pyevoc.loop(outer, 0, x)


@habit
def guarded_index(x):
    i = int(20 * x[0])
    return pyevoc.branch((i >= 0) & (i < 6), lambda: x[i], lambda: -1)


@habit
def stock_in_place(x):
    def month(stock, i):
        stock[i] = np.maximum(stock[i - 1] + x[i], 0)
        return stock

    return pyevoc.loop(month, np.ones(6), 6)


@habit
def ignores_its_argument(x):
    return 3


@habit
def fails_at_some_points(x):
    return np.max(np.sqrt(x)) + np.log(x[0])


@dataclass
class Beam:
    load: float
    lengths: np.ndarray

    def __call__(self, x):
        assert isinstance(self.load, float) and x.ndim == 1
        return self.load * np.sum(self.lengths / (1 + x**2)) + np.zeros(3, dtype=int).sum()


HABITS["callable_object"] = Beam(2.0, np.arange(6.0))
HABITS["partial"] = functools.partial(lambda x, power: np.abs(x) ** power @ TIMES[:6], power=1.5)


@habit
def makes_its_own_data(x):
    import numpy

    samples = np.random.default_rng(3).normal(size=(20, 6))
    total = np.zeros(20)
    total[:3] = numpy.array([x[0], x[1], 1])
    return np.mean((samples @ x + total) ** 2) / MATRIX.std()


def _closure(weights):
    return lambda x: (2 * weights).dot(x).max() + weights[np.argmax(x), 0]


HABITS["closure"] = _closure(MATRIX.copy())


@habit
def boolean_masks(x):
    y, low = np.zeros(6), x < 0.9
    y[x > 0] = np.sqrt(x[x > 0]) * x[0]
    y[low] += TIMES[:6][low]
    return y.sum() + np.sum(x[low] ** 2) + x[low].max() + np.mean(y[low])


TABLES = {"costs": MATRIX.copy()}


@habit
def copies_a_global(x):
    y = START.copy()
    y[1] = x[0]
    return np.r_[y, x, 1.0] @ TIMES[:9] + TABLES["costs"].dot(x)[0] + np.c_[x, x].sum()


FRAME = pandas.DataFrame({"t": TIMES, "y": OBSERVED})


@habit
def fit_to_a_data_frame(p):
    return ((FRAME["y"] - p[0] * FRAME.t - p[1]) ** 2).sum()


@habit
def normal_likelihood(p):
    return -np.sum(norm.logpdf(OBSERVED, loc=p[0] + p[1] * TIMES, scale=np.exp(p[2])))


@habit
def mixture_of_frozen_distributions(p):
    parts = [norm(p[0], 1).logpdf(OBSERVED), scipy.stats.t(3 + p[1], scale=2).logpdf(OBSERVED)]
    prior = scipy.stats.gamma.logpdf(np.ones(2), 2).sum() + logsumexp(np.arange(3))
    return prior - logsumexp(parts, axis=0, b=scipy.special.softmax(p[2:4])[:, None]).sum()


@habit
def probit_and_counts(p):
    chances, rates = norm.cdf(FEATURES @ p[:5]), np.exp(p[5] * TIMES)
    counts = scipy.stats.poisson.logpmf(np.arange(12), rates).sum()
    return counts + chances @ LABELS + math.lgamma(2 + p[0]) + math.erfc(p[1]) * math.gamma(p[2])


@habit
def gaussian_process(p):
    points = TIMES[:, None] * np.exp(p[0])
    kernel = np.exp(-cdist(points, points, "sqeuclidean")) + np.exp(p[1]) * np.eye(12)
    _, logarithm = slogdet(kernel)
    factor = scipy.linalg.cholesky(kernel) + 2 * scipy.linalg.cholesky(kernel, lower=True)
    return OBSERVED @ scipy.linalg.solve(kernel, OBSERVED) + logarithm + factor[0].sum()


@habit
def charges(x):
    points = x.reshape(3, 2)
    return np.sum(1 / pdist(points)) + euclidean(points[0], [1, 2]) + scipy.linalg.norm(x, 1)


@np.vectorize
def _well(position, depth=1.0):
    return -depth * math.exp(-(position**2))


@habit
def vectorizes(x):
    curve = np.vectorize(lambda t: x[0] * math.sin(t))(TIMES)
    whole, part = np.vectorize(divmod, otypes=[int, float])(x, 0.3)
    values = np.vectorize(np.polyval, excluded={0})(x, TIMES)
    return _well(x[:, None], depth=x[:2]).sum() + curve @ values + whole @ part + _well(TIMES)[1]


@habit
def from_iterators(x):
    powers = np.fromiter((x[0] ** k for k in itertools.count()), float, count=6)
    known = np.fromiter(range(6), dtype=np.float64)
    known[1] = x[1]
    return powers @ known + np.fromiter(map(abs, 3 * x), int).sum() + cos([x[0], 1]).sum()


@habit
def numpys_number_types(x):
    assert x.dtype == np.float64 and np.issubdtype(np.float64, np.floating)
    assert isinstance(x[0], np.float64) and np.isscalar(x[0]) and not np.isscalar(x)
    tiny = np.finfo(np.float64).eps * np.iinfo(np.int32).max + np.ones(1, np.float32)[0]
    whole = np.int64(3 * x[1]) + FRAME.astype(np.float64).t.sum() + np.float64("2")
    return np.float64(x[0]) + np.float64(x).sum() + np.float64(np.float32(x[2])) + whole + tiny


@habit
def chooses_by_key(x):
    best = max(range(6), key=lambda i: x[i])
    a, b = min(itertools.combinations(x, 2), key=lambda pair: abs(pair[0] - pair[1]))
    known = max([], default=3) + len(min(["ab", "c"], key=len))
    return best + a - 2 * b + min(x, key=abs) + max(x, default=0) + math.prod(x, start=known)
