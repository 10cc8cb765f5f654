"""Search spaces that mix kinds of variables, and BIPOP's restarts."""

from pathlib import Path

import numpy as np
import pytest
from algorithms import (
    INTERPRETED,
    MULTI_OBJECTIVE,
    STEPPED,
    history,
    program,
    sized,
    start_parameters,
)
from support import FAMILIES, evoc, evoc_json, final_values

pytestmark = pytest.mark.usefixtures("in_tmp_path")

WITH_SPACES = [name for name in STEPPED if "space" in start_parameters(name)]
ALL_KINDS = """concat(variables.real(-1, 2), variables.log_scaled(1e-7, 30),
    variables.integer(-2.5, 3), variables.stepped(0.1, 0.75, 0.1), variables.categorical(3),
    variables.integer(1, 99, is_log = true))"""
CHECKED = """fn checked(x, score) {
  forbid(not (x[0] >= -1 and x[0] <= 2 and x[1] >= 1e-7 and x[1] <= 30), "a bound")
  forbid(not any(x[2] == arange(-2, 4)) or not any(x[5] == arange(1, 100)), "an integer")
  forbid(not any(x[3] == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]), "a step")
  forbid(not any(x[4] == arange(3)), "a choice")
  return score
}
"""
F64 = ("--precision", "f64")


def searching(name, objective, space, start="", step="", tracks="", imports=""):
    arguments = f"space = {space}{start and ', '}{start}"
    return program(name, objective, arguments, step, tracks, f"variables{imports}")


def finals(source, track, *options):
    Path("a.evo").write_text(source)
    evoc("run", "a.evo", "--runs", 10, "--target", "cpu", "--table", "a.csv", *F64, *options)
    return np.genfromtxt("a.csv", delimiter=",", names=True)[track]


def test_the_families_that_take_a_space():
    differential = {"code", "de", "jade", "jso", "lshade", "lsrtde", "ode", "sade", "shade"}
    assert {"cmaes", "sep_cmaes", "ga", *differential, *MULTI_OBJECTIVE} <= set(WITH_SPACES)


@pytest.mark.parametrize("name", WITH_SPACES)
def test_the_objective_gets_values_of_the_space_and_the_state_holds_them(name):
    is_several = name in MULTI_OBJECTIVE
    cost = "(log(x[1]) + 9) ** 2 + (x[2] - 1) ** 2 + (x[4] != 1) + x[0] ** 2"
    objective = f"checked(x, [{cost}, {cost} - x[3]])" if is_several else f"checked(x, {cost})"
    source = searching(name, objective, ALL_KINDS, sized(name, 24))
    source = source.replace("objective f", f"{CHECKED}objective f")
    s = final_values(Path(), source, "-g", 40, *INTERPRETED)
    x, fitness = s["s.x"], s["s.fitness"]
    if is_several:
        fitness = fitness[:, 0]
        best = x[np.nanargmin(fitness)]
    else:
        best = s["s.best_x"]
    expected = (np.log(x[:, 1]) + 9) ** 2 + (x[:, 2] - 1) ** 2 + (x[:, 4] != 1) + x[:, 0] ** 2
    held = ~np.isnan(fitness)
    assert fitness[held] == pytest.approx(expected[held], abs=1e-4)
    assert (best[2], best[4]) == (1, 1)
    assert abs(np.log(best[1]) + 9) < 0.5


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize(("name", "start"), [("de", "size = 8"), ("sep_cmaes", "")])
def test_the_same_bits_on_every_target(name, start, target):
    Path("a.evo").write_text(searching(name, "sum(x * x)", ALL_KINDS, start))
    evoc("check", "a.evo", "-g", 3, "--target", target, "-O2")


def test_a_resumed_run_is_the_same():
    start = "size = 4, max_size = 16, bipop = true"
    source = searching("cmaes", "1", ALL_KINDS, start, tracks="track restarts = s.restarts")
    Path("a.evo").write_text(source)
    evoc("run", "a.evo", "-g", 100, "--checkpoint", "a.ckpt", *INTERPRETED)
    resumed = evoc_json("run", "a.evo", "-g", 170, "--resume", "a.ckpt", *INTERPRETED)
    assert resumed["tracks"]["restarts"] >= 3
    assert resumed["state_hash"] == evoc_json("run", "a.evo", "-g", 170, *INTERPRETED)["state_hash"]


def points_of(space, expression, *options):
    source = f"""import mixed, variables
let b = mixed.box(none, none, space = {space})
state x = {expression}
"""
    return final_values(Path(), source, "-g", 0, *INTERPRETED, *options)["x"]


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize(
    ("space", "values"),
    [
        ("stepped(0, 1, 0.1)", np.arange(11) / 10),
        ("stepped(-0.35, 0.99, 0.07)", np.arange(-35, 99, 7) / 100),
        ("stepped(1e-9, 7e-9, 2e-9)", [1e-9, 3e-9, 5e-9, 7e-9]),
        ("stepped(0, 2, 1 / 3)", np.arange(7) / 3),
        ("stepped(2.5, 2.5, 1)", [2.5]),
        ("integer(-1.5, 2.5)", [-1, 0, 1, 2]),
        ("categorical(5)", range(5)),
    ],
)
def test_steps_are_exact_and_equally_likely(space, values, precision):
    x = points_of(f"variables.{space}", "mixed.initial(b, 8000)", "--precision", precision)
    found, counts = np.unique(x, return_counts=True)
    assert found.tolist() == np.array(values, x.dtype).tolist()
    assert counts == pytest.approx(8000 / found.size, rel=0.2)


@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_a_log_scale_is_exact_at_its_bounds_and_start_and_even_in_its_decades(precision):
    rows = "concat(mixed.values(b, stack(b.lower, b.upper)), mixed.initial(b, 4000, [0.007]))"
    x = points_of("variables.log_scaled(3e-5, 0.3)", rows, "--precision", precision)[:, 0]
    assert x[:3].tolist() == np.array([3e-5, 0.3, 0.007], x.dtype).tolist()
    assert np.histogram(x, 3 * 10.0 ** np.arange(-5, 0))[0] == pytest.approx(1000, rel=0.12)


def test_the_counts_are_known_at_compile_time_though_the_bounds_are_not():
    source = f"""import variables
param top = 9
let n = variables.counts(concat({ALL_KINDS}, variables.integer(0, top, count = 3)))
state x = zeros([n.all, n.continuous, n.discrete, n.unordered, n.log_scaled])
"""
    assert final_values(Path(), source, "-g", 0, *INTERPRETED)["x"].shape == (9, 2, 6, 1, 2)


@pytest.mark.parametrize("name", ["de", "ga"])
def test_a_population_of_copies_still_finds_other_values(name):
    space = "concat(variables.integer(0, 1, count = 3), variables.categorical(4))"
    source = searching(name, "-sum(x)", space, "size = 20, population = zeros([20, 4])")
    assert final_values(Path(), source, "-g", 60, *INTERPRETED)["s.best_x"].tolist() == [1, 1, 1, 3]


@pytest.mark.parametrize("name", ["cmaes", "sep_cmaes"])
def test_the_margin_keeps_integers_and_choices_from_freezing(name):
    """They weigh so little that they only count once the real variables have converged."""
    space = """concat(variables.real(-5, 5, 5), variables.integer(-9, 9, 9),
                      variables.categorical(6, 3))"""
    objective = "sum(x[:5] ** 2) + 1e-20 * (sum((x[5:14] - 2) ** 2) + sum(x[14:] != 4))"

    def solved(step):
        source = searching(name, objective, space, step=step, tracks="track best = s.best_fitness")
        return np.sum(finals(source, "best", "-g", 2000) < 1e-21)

    assert solved("") >= 9
    assert solved("integer_margin = 0") <= 3


def test_the_margin_is_the_chance_of_another_value():
    space = (
        "concat(variables.real(-5, 5, 4), variables.stepped(0, 9, 0.5), variables.categorical(7))"
    )
    objective = "sum(x[:4] ** 2) + (x[4] - 3) ** 2 + (x[5] != 2)"
    tracks = "track step = mean(s.x[:, 4] != 3)\ntrack choice = mean(s.x[:, 5] != 2)"
    source = searching("cmaes", objective, space, "size = 60", "integer_margin = 0.08", tracks)
    run = history(Path(), source, "-g", 120, *INTERPRETED, *F64)
    assert run["step"][40:].mean() == pytest.approx(0.08, rel=0.25)
    assert run["choice"][40:].mean() == pytest.approx(0.08, rel=0.25)


def test_the_pressure_vessel_with_stepped_thicknesses():
    space = "concat(variables.stepped(0.0625, 6.1875, 0.0625, 2), variables.real(10, 200, 2))"
    objective, tracks = (
        "problems.pressure_vessel(x, discrete = false)",
        "track best = s.best_fitness",
    )
    source = searching("de", objective, space, tracks=tracks, imports=", problems")
    assert np.sum(abs(finals(source, "best", "--evaluations", 40_000) - 6059.714) < 1e-3) >= 9


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("space = variables.real(2, 1)", "lower bound is above"),
        ("space = variables.real([0, 0], [1, 1, 1])", "must agree on the number"),
        ("space = variables.real(0, 1, count = 0)", "`count` must be at least 1"),
        ("space = variables.real(0, inf)", "needs finite bounds"),
        ("space = variables.log_scaled(0, 1)", "must be positive"),
        ("space = variables.integer(0.2, 0.8)", "no whole number"),
        ("space = variables.integer(0, inf)", "needs finite bounds"),
        ("space = variables.integer(0, 1e9)", "too fine"),
        ("space = variables.stepped(0, 1, 0)", "`step` must be positive"),
        ("space = variables.categorical(0)", "number of its choices"),
        ("space = variables.categorical(2.5)", "number of its choices"),
        ("space = [0, 1]", "made by the module `variables`"),
        ("space = variables.real(0, 1), lower = 0", "leave out `lower`"),
        ("space = variables.real(0, 1), population = [0, 0]", "each variable of the space"),
        ("space = variables.integer(0, 5), population = [nan]", "holds a NaN"),
        ("space = variables.categorical(3), population = [3]", "one of its choices"),
        ('space = variables.real(0, 1), genes = "integer"', "leave out `genes`"),
    ],
)
def test_a_bad_description_is_refused_at_the_users_line(arguments, cause):
    Path("a.evo").write_text(program("ga", "sum(x)", arguments, imports="variables"))
    refusal = evoc("run", "a.evo", "-g", 0, *INTERPRETED, status=None)
    assert refusal.returncode in (2, 3)
    assert refusal.stderr.startswith("a.evo:3:") and cause in refusal.stderr


def restarting(objective, bipop, d):
    start = f"lower = fill([{d}], -5), upper = 5, max_size = 128, bipop = {bipop}"
    return program("cmaes", objective, start, tracks="track best = s.best_fitness")


def test_bipop_shares_the_evaluations_between_its_regimes():
    tracks = """track size = s.size
track restarts = s.restarts
track small = s.regimes.is_small
track sigma = s.sigma[0]
"""
    run = history(Path(), restarting("sum(x * x)", "true", 4) + tracks, "-g", 6000, *F64)
    first = np.flatnonzero(np.diff(run["restarts"])) + 1
    size, is_small, sigma = run["size"][first], run["small"][first] == 1, run["sigma"][first]
    assert size[~is_small][:5].tolist() == [16, 32, 64, 128, 128]
    assert np.all(sigma[~is_small] == 3)
    large = np.maximum.accumulate(np.where(is_small, 0, size))
    assert np.all((size >= 8) & (size <= large / 2) | ~is_small)
    assert len(set(size[is_small])) > 4
    assert 0.03 <= sigma[is_small].min() < 0.1 and 1 < sigma[is_small].max() <= 3
    spent = [run["size"][first[0] :][run["small"][first[0] :] == each].sum() for each in (0, 1)]
    assert spent[1] == pytest.approx(spent[0], rel=0.3)


def test_bipops_small_regime_finds_a_basin_that_the_trend_leads_away_from():
    objective = "minimum(1 + sum((x + 2) ** 2), 8 * sum((x - 3) ** 2))"
    ends = {
        bipop: finals(restarting(objective, bipop, 4), "best", "--evaluations", 200_000)
        for bipop in ("true", "false")
    }
    assert np.sum(ends["true"] < 1e-6) >= 9 and np.sum(ends["false"] < 1e-6) <= 4


def test_bipops_large_regime_finds_the_trend_beneath_ripples():
    source = restarting("sum(x * x + 10 - 10 * cospi(2 * x))", "true", 7)
    assert np.sum(finals(source, "best", "--evaluations", 300_000) < 1e-6) >= 8
    source = source.replace("max_size = 128", "max_size = 9")
    assert np.sum(finals(source, "best", "--evaluations", 300_000) < 1e-6) <= 3
