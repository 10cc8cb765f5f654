"""The strategies that adapt a covariance, and the handling of bounds that they share."""

from types import SimpleNamespace

import numpy as np
import pytest
from algorithms import history, program
from numpy.testing import assert_allclose
from scipy.linalg import expm
from scipy.special import expit, softmax
from support import evoc, final_values

INTERPRETED = ("--target", "reference")
BOWL = "sum((arange(d) + 1) * cumsum(x) ** 2)"
FREE = "mean = [3, -1, 2, 1], sigma = [1, 0.5, 2, 1]"
D = 4


def states(folder, source, *options):
    final = final_values(folder, source, *options)
    return SimpleNamespace(**{name[2:]: final[name] for name in final if name.startswith("s.")})


def one_step(folder, name, start=FREE, step="", after=4):
    """The states on either side of a step, and the first one's noise, best first."""
    source = program(name, BOWL, start, step)
    old, new = (
        states(folder, source, "-g", generations, "--precision", "f64", *INTERPRETED)
        for generations in (after, after + 1)
    )
    return old, new, old.noise[np.argsort(old.fitness)[: np.isfinite(old.fitness).sum()]]


def utilities(size):
    raw = np.maximum(np.log(size / 2 + 1) - np.log(np.arange(1, size + 1)), 0)
    return raw / raw.sum() - 1 / size


def tutorial_step(s, z, y, covariance, speedup=1, active=True):
    """Hansen's (2016) equations 41 to 58. Gives the mean and the covariance of the next samples."""
    raw = np.log((len(z) + 1) / 2) - np.log(np.arange(1, len(z) + 1))
    good, bad = raw[raw > 0], raw[raw <= 0]
    mu, mu_bad = (part.sum() ** 2 / (part @ part) for part in (good, bad))
    cs = (mu + 2) / (D + mu + 5)
    ds = 1 + 2 * max(0, np.sqrt((mu - 1) / (D + 1)) - 1) + cs
    cc = (4 + mu / D) / (D + 4 + 2 * mu / D)
    c1 = speedup * 2 / ((D + 1.3) ** 2 + mu)
    cmu = min(1 - c1, speedup * 2 * (mu - 2 + 1 / mu) / ((D + 2) ** 2 + mu))
    alpha = active * min(1 + c1 / cmu, 1 + 2 * mu_bad / (mu + 2), (1 - c1 - cmu) / (D * cmu))
    w = np.concatenate([good / good.sum(), alpha * bad / -bad.sum()])

    step = np.maximum(w, 0) @ y
    ps = (1 - cs) * s.sigma_path + np.sqrt(cs * (2 - cs) * mu) * (np.maximum(w, 0) @ z)
    length = np.linalg.norm(ps) / (np.sqrt(D) * (1 - 1 / (4 * D) + 1 / (21 * D**2)))
    h = length / np.sqrt(1 - (1 - cs) ** (2 * (s.age + 1))) < 1.4 + 2 / (D + 1)
    pc = (1 - cc) * s.covariance_path + h * np.sqrt(cc * (2 - cc) * mu) * step
    kept = 1 + c1 * (1 - h) * cc * (2 - cc) - c1 - cmu * w.sum()
    w = np.where(w >= 0, w, w * D / np.sum(z * z, axis=1))
    covariance = kept * covariance + c1 * np.outer(pc, pc) + cmu * (y.T * w) @ y
    sigma = s.sigma * np.exp(cs / ds * (length - 1))
    return SimpleNamespace(
        mean=s.mean + s.sigma * step,
        covariance=np.outer(sigma, sigma) * covariance,
        sigma_path=ps,
        covariance_path=sigma * pc,
    )


def assert_moved_as(s, expected):
    assert_allclose(s.mean, expected.mean)
    assert_allclose(s.sigma_path, expected.sigma_path)
    assert_allclose(s.sigma * s.covariance_path, expected.covariance_path)


@pytest.mark.parametrize(
    ("start", "active"),
    [
        (FREE, True),
        (FREE, False),
        (f"{FREE}, max_size = 21", True),
        # So small a step makes the path long, which holds back the rank-one update.
        ("mean = [3, -1, 2, 1], sigma = 1e-3, size = 41", True),
    ],
)
def test_cmaes_takes_the_tutorials_step(tmp_path, start, active):
    old, new, z = one_step(tmp_path, "cmaes", start, f"negative_weights = {str(active).lower()}")
    expected = tutorial_step(old, z, z @ old.factor, old.covariance, active=active)
    assert_moved_as(new, expected)
    root = new.sigma[:, None] * new.factor.T
    assert_allclose(root @ root.T, expected.covariance)
    assert_allclose(new.x, new.mean + new.noise @ root.T)


# pycma 4.6.0 took a median of 4,030 and 6,630 evaluations over 15 seeds, from the same start.
@pytest.mark.parametrize(("condition", "pycma"), [(1e6, 4030), (1e10, 6630)])
def test_cmaes_solves_a_rotated_ellipsoid_as_fast_as_pycma(tmp_path, condition, pycma):
    source = """import cmaes
param condition = 1
const k = arange(10)
const rotation = sqrt(2 / 11) * sinpi((k[:, none] + 1) * (k + 1) / 11)
objective f(x: [d]) = sum(condition ** (k / 9) * (rotation @ x) ** 2)
state s = cmaes.start(f, mean = fill([10], 3), sigma = 2)
generation { s = cmaes.step(s) }
stop when s.best_fitness < 1e-8
"""
    options = ("--target", "cpu", "-g", 2000, "--set", f"condition={condition}")
    spent = [states(tmp_path, source, *options, "--seed", seed).evaluations for seed in range(7)]
    assert np.median(spent) < 1.15 * pycma


def test_cmaes_keeps_up_with_pycma_where_the_optimum_is_on_bounds(tmp_path):
    """pycma 4.6.0 took about 4,600 evaluations. With mirrors on the bounds it takes 50,000."""
    objective = "sum((x - where(arange(d) % 3 == 0, 7, 1)) ** 2) - 40"
    source = program("cmaes", objective, "lower = -5, upper = 5, mean = zeros([30])")
    options = ("--evaluations", 7000, "--precision", "f64", "--target", "cpu")
    assert 0 <= states(tmp_path, source, *options).best_fitness < 1e-7


def test_cmaes_decomposes_only_now_and_then(tmp_path):
    tracks = "track factor = sum(s.factor)\ntrack covariance = sum(s.covariance)"
    source = program("cmaes", BOWL, "mean = ones([64])", tracks=tracks)
    run = history(tmp_path, source, "-g", 8, *INTERPRETED)
    assert np.flatnonzero(np.diff(run["factor"])).tolist() == [3, 7]
    assert np.diff(run["covariance"]).all()


@pytest.mark.parametrize(
    "first",
    [
        "cmaes.start(f, mean = [1, 1], covariance = [[1, 2], [2, 1]])",
        "cmaes.start(f, mean = [1, 1], covariance = [[-1, 0], [0, 0]])",
        "{..cmaes.start(f, mean = [1, 1]), covariance: f64([[1, 2], [2, 1]])}",
        "{..cmaes.start(f, mean = [1, 1]), covariance: f64([[1, nan], [nan, 1]])}",
    ],
)
def test_cmaes_repairs_a_covariance_that_is_not_definite(tmp_path, first):
    source = f"""import cmaes
objective f(x: [d]) = sum((x - [3, -2]) ** 2)
state s = {first}
generation {{ s = cmaes.step(s) }}
track sound = all(isfinite(s.x))
track least = eigh(s.covariance).values[0]
track best = s.best_fitness
"""
    run = history(tmp_path, source, "-g", 60, *INTERPRETED)
    assert run["sound"].all()
    assert np.all(run["least"][1:] > 0)
    assert run["best"][-1] < 1e-4


def test_cmaes_starts_from_a_given_covariance(tmp_path):
    start = "mean = [0, 0], sigma = [1, 10], covariance = [[4, -1], [-1, 1]], size = 2000"
    s = states(tmp_path, program("cmaes", "x[0]", start), "-g", 0, *INTERPRETED)
    assert_allclose(np.cov(s.x.T), [[4, -10], [-10, 100]], rtol=0.15)


def test_cmaes_runs_with_1000_variables(tmp_path):
    source = program("cmaes", "sum(x * x)", "mean = ones([1000]), sigma = 0.05")
    s = states(tmp_path, source, "-g", 10, "--target", "cpu")
    assert s.fitness.max() < 1000
    assert np.isfinite(s.covariance).all()
    assert s.covariance.all()


def test_ipop_doubles_the_population_and_counts_only_that(tmp_path):
    tracks = """track size = s.size
track restarts = s.restarts
track scored = sum(not isnan(s.fitness))
track spent = evaluations
track own = s.evaluations
track best = s.best_fitness
track sigma = min(s.sigma)
"""
    rastrigin = "sum((x - 1) ** 2 + 10 - 10 * cospi(2 * x))"
    start = "lower = fill([4], -5), upper = 5, max_size = 100"
    run = history(tmp_path, program("cmaes", rastrigin, start, tracks=tracks), "-g", 1500)
    assert np.array_equal(run["size"], np.minimum(8 * 2 ** run["restarts"], 100))
    assert np.array_equal(run["scored"], run["size"])
    assert np.array_equal(run["spent"], np.cumsum(run["size"]))
    assert np.array_equal(run["own"], run["spent"])
    last = np.flatnonzero(np.diff(run["restarts"]))
    assert len(last) > 4
    assert np.all(run["sigma"][last] < 1e-2)
    assert_allclose(run["sigma"][last + 1], 3)
    assert run["best"][last[0]] > 0.9
    assert run["best"][-1] < 1e-4


def test_rows_that_are_not_in_use_change_no_bit_of_the_search(tmp_path):
    """Each `max_size` sums over another number of rows at some of these sizes."""
    tracks = "track size = s.size\ntrack mean = s.mean\ntrack covariance = s.covariance\n"
    rastrigin = "sum(x ** 2 + 10 - 10 * cospi(2 * x))"

    def run_with(rows):
        start = f"lower = fill([3], -5), upper = 5, max_size = {rows}"
        return history(tmp_path, program("cmaes", rastrigin, start, tracks=tracks), "-g", 900)

    most = run_with(448)
    assert most["size"].max() >= 224
    for rows in (56, 224):
        fewer, fits = run_with(rows), most["size"] <= rows
        for name in fewer:
            assert np.array_equal(fewer[name][fits], most[name][fits]), name


def test_ipop_leaves_a_plateau_and_without_bounds_returns_to_its_start(tmp_path):
    source = program("cmaes", "1 + 0 * x[0]", f"{FREE}, max_size = 8")
    s = states(tmp_path, source + "stop when s.restarts == 1", "-g", 30, *INTERPRETED)
    assert s.restarts == 1
    assert s.mean.tolist() == [3, -1, 2, 1]


ROSENBROCK = "sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)"


@pytest.mark.parametrize(
    ("objective", "bound", "error"),
    [
        ("sum((x - 1) ** 2)", 1e15, 1e-6),
        (f"1e-18 * {ROSENBROCK}", 5, 1e-6),
        (f"{ROSENBROCK} + 1e11", 5, 0.03),
    ],
)
def test_ipop_restarts_at_a_minimum_whatever_the_bounds_and_units(
    tmp_path, objective, bound, error
):
    source = program("cmaes", objective, f"fill([3], -{bound}), {bound}, max_size = 14")
    options = ("-g", 3000, "--precision", "f64")
    final = final_values(tmp_path, source + "stop when s.restarts == 1", *options)
    assert final["s.restarts"] == 1
    assert_allclose(final["s.best_x"], 1, atol=error)


def test_sep_cmaes_learns_the_diagonal_faster(tmp_path):
    old, new, z = one_step(tmp_path, "sep_cmaes")
    expected = tutorial_step(old, z, z, np.eye(D), speedup=(D + 2) / 3, active=False)
    assert_moved_as(new, expected)
    assert_allclose(new.sigma**2, np.diag(expected.covariance))
    assert_allclose(new.x, new.mean + new.sigma * new.noise)


# With fewer individuals than variables the exponential is taken in the smaller space.
@pytest.mark.parametrize(("size", "shape_rate"), [(3, 0.1), (3, 3), (9, 0.1), (9, 3)])
def test_xnes_multiplies_its_factor_by_a_matrix_exponential(tmp_path, size, shape_rate):
    step = f"shape_learning_rate = {shape_rate}"
    old, new, z = one_step(tmp_path, "xnes", f"{FREE}, size = {size}", step, after=2)
    u = utilities(size)
    gradient = (z.T * u) @ z - u.sum() * np.eye(D)
    of_size = np.trace(gradient) / D * np.eye(D)
    size_rate = (9 + 3 * np.log(D)) / (5 * D**1.5)
    before, after = (s.sigma[:, None] * s.factor for s in (old, new))
    assert_allclose(new.mean, old.mean + before @ (u @ z))
    change = size_rate * of_size + shape_rate * (gradient - of_size)
    assert_allclose(after, before @ expm(change / 2))
    assert_allclose(new.x, new.mean + new.noise @ after.T)


@pytest.mark.parametrize("name", ["snes", "separable_nes"])
def test_snes_follows_the_natural_gradient(tmp_path, name):
    old, new, z = one_step(tmp_path, name)
    u = utilities(8)
    rate = (3 + np.log(D)) / (5 * np.sqrt(D))
    assert_allclose(new.mean, old.mean + old.sigma * (u @ z))
    assert_allclose(new.sigma, old.sigma * np.exp(rate / 2 * (u @ (z * z - 1))))
    assert_allclose(new.x, new.mean + new.sigma * new.noise)


def test_des_moves_towards_the_weighted_mean_and_spread(tmp_path):
    old, new, _ = one_step(tmp_path, "des")
    weights = softmax(-20 * expit(12.5 * (np.argsort(np.argsort(old.fitness)) / 15 - 0.5)))
    assert_allclose(new.mean, weights @ old.x)
    assert_allclose(new.sigma, 0.9 * old.sigma + 0.1 * np.sqrt(weights @ (old.x - old.mean) ** 2))


@pytest.mark.parametrize("name", ["cmaes", "sep_cmaes", "xnes", "snes", "des"])
def test_it_stays_sound_long_after_it_has_converged_at_a_bound(tmp_path, name):
    tracks = """track worst = max(s.fitness)
track near = all(s.mean >= s.lower - s.margin and s.mean <= s.upper + s.margin)
track sound = near and all(s.sigma > 0 and isfinite(s.sigma))
"""
    start = "lower = [-5, -5, 0, 2, -5], upper = [5, 5, inf, 2, 5], mean = [-5, 5, 0, 2, 5]"
    objective = "sum(abs(x - [1.3, 0, -1, 2, 6]))"
    run = history(tmp_path, program(name, objective, start, tracks=tracks), "-g", 20_000)
    assert run["sound"].all()
    assert np.all(run["worst"][2000:] < 2.001)


@pytest.mark.parametrize("name", ["cmaes", "sep_cmaes", "xnes"])
def test_mirroring_the_mean_does_not_disturb_what_was_learnt(tmp_path, name):
    """One step with a bound is the mirror image of the same step without it."""
    source = f"""import {name}
objective f(x: [d]) = sum(cumsum(x + 9) ** 2)
fn older(first) {{
  var s = first
  for i in 0..3 {{ s = {name}.step(s) }}
  return s
}}
let old = older({name}.start(f, {FREE}))
state s = {name}.step(old)
state t = {name}.step({{..old, lower: [old.mean[0] + old.margin[0], -inf, -inf, -inf]}})
state bound = old.mean[0]
generation {{}}
"""
    final = final_values(tmp_path, source, "-g", 0, "--precision", "f64", *INTERPRETED)
    turn = np.array([-1, 1, 1, 1])
    assert final["s.mean"][0] < final["bound"]
    assert_allclose(final["t.mean"], turn * final["s.mean"] + (1 - turn) * final["bound"])
    if name != "xnes":
        for path in ("sigma_path", "covariance_path"):
            assert_allclose(final[f"t.{path}"], turn * final[f"s.{path}"])
    if name != "sep_cmaes":
        old, new = (
            final[f"{s}.factor"].T if name == "cmaes" else final[f"{s}.factor"] for s in "st"
        )
        mirrored = turn[:, None] * old
        assert_allclose(new @ new.T, mirrored @ mirrored.T)


@pytest.mark.parametrize(
    ("name", "start", "step", "message"),
    [
        ("snes", "mean = 1", "", "`mean` must be a vector"),
        ("snes", "mean = [1, inf]", "", "`mean` must be finite"),
        ("snes", "mean = [1, 1], sigma = [1, 1, 1]", "", "one element for each variable"),
        ("snes", "mean = [1, 1], sigma = 0", "", "`sigma` must be positive"),
        ("snes", FREE, "sigma_learning_rate = -1", "must be at least 0"),
        ("xnes", FREE, "shape_learning_rate = nan", "must be at least 0"),
        ("des", FREE, "mean_learning_rate = -1", "must be at least 0"),
        ("sep_cmaes", FREE, "speedup = -1", "must be at least 0"),
        ("cmaes", f"{FREE}, covariance = eye(3)", "", "a row and a column for each variable"),
        ("cmaes", f"{FREE}, covariance = nan * eye(4)", "", "`covariance` must be finite"),
        ("cmaes", f"{FREE}, max_size = 7", "", "`max_size` must not be less"),
        ("cmaes", FREE, "decomposition_period = 0", "must be at least 1"),
    ],
)
def test_a_bad_argument_is_named(tmp_path, name, start, step, message):
    (tmp_path / "a.evo").write_text(program(name, BOWL, start, step))
    assert message in evoc("run", tmp_path / "a.evo", *INTERPRETED, status=2).stderr
