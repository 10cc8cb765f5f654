"""What sets apart CVT-MAP-Elites, CMA-MAE, CMA-ME and novelty search, and their combination."""

from pathlib import Path

import numpy as np
import pytest
from algorithms import BOX, INTERPRETED, program, run
from support import assert_same_bits, evoc, refusal_of

pytestmark = pytest.mark.usefixtures("in_tmp_path")

ON_THE_CPU = ("--target", "cpu", "--threads", 1)


def test_cvt_map_elites_fills_its_cells_in_six_dimensions_with_their_best():
    objective = "{fitness: abs(x[6]), behaviour: x[:6] * [1, 1, 1, 1, 1, 1000]}"
    start = (
        "lower = fill([7], -1), upper = 1, population = ones([100, 7]), cells = 40,"
        " descriptor_upper = reach, descriptor_lower = -reach"
    )
    source = program("cvt_map_elites", objective, start, "sigma_share = 0.1")
    s = run(source.replace("state", "const reach = [1, 1, 1, 1, 1, 1000]\nstate"), 100)
    assert s["s.archive.filled"] == 40
    assert s["s.archive.fitness"].max() < 0.05
    # In raw units the last element alone would decide the cell, and the others would not spread.
    assert np.all(s["s.archive.centroids"].std(axis=0) / s["s.archive.upper"] > 0.3)


def test_parents_come_equally_from_each_filled_cell():
    s = run(
        """import cvt_map_elites
let crowd = concat([0.1, 0.5], fill([2998], 0.9))[:, none]
state s = cvt_map_elites.start(fn(x) = 0.0, [0], 1, size = 3000, population = crowd, cells = 20)
state x = cvt_map_elites.ask(s, variation = fn(a, b) = a).x
""",
        0,
    )
    assert np.unique(s["x"], return_counts=True)[1] == pytest.approx([1000] * 3, abs=100)


def test_the_learning_rate_leads_from_a_rotated_ellipsoids_optimum_to_a_full_archive():
    """Without adapting its covariance, no strategy comes near the optimum in so few generations."""
    objective = "sum(10 ** linspace(0, 5, d) * (x - 2 * mean(x)) ** 2)"
    start = "mean = ones([8]), size = 32, strategies = 2, worst = 1e7, lower = -5, upper = 5"
    source = "param rate = 0\n" + program("cma_mae", objective, start, "learning_rate = rate")
    optimising = run(source, 300, *ON_THE_CPU)
    exploring = run(source, 300, *ON_THE_CPU, "--set", "rate=0.1")
    assert optimising["s.best_fitness"] < 1e-8 < exploring["s.best_fitness"]
    assert optimising["s.archive.filled"] < 50
    assert exploring["s.archive.filled"] == 100


def told(start, scores):
    """One strategy, before as `s` and after as `t`. Behaviours 0 and 1 have elites that score 5."""
    return run(
        f"""import cma_mae
let opening = cma_mae.start(none, mean = zeros([3]), sigma = 2, size = 6, descriptor_lower = [0],
                            descriptor_upper = 8, cells = 8, {start})
let first = {{fitness: fill([6], 5), behaviour: arange(6) % 2}}
state s = cma_mae.tell(opening, cma_mae.ask(opening), first)
let batch = cma_mae.ask(s)
state x = batch.x
state t = cma_mae.tell(s, batch, {scores})
""",
        0,
    )


def weighted_mean(rows):
    weights = np.log(len(rows) + 0.5) - np.log(np.arange(len(rows)) + 1)
    return weights @ rows / weights.sum()


@pytest.mark.parametrize(
    ("start", "parents"), [("anneal = false", [4, 3, 1, 0]), ("worst = 100", [1, 0, 2])]
)
def test_cma_me_follows_new_cells_and_improvements_and_cma_mae_the_better_half(start, parents):
    s = told(start, "{fitness: [4, 1, 6, 9, 8, 7], behaviour: [0, 1, 0, 5, 6, 1]}")
    assert s["t.emitter.strategies.mean"][0] == pytest.approx(
        weighted_mean(s["x"][parents]), abs=1e-5
    )


@pytest.mark.parametrize(
    ("start", "fitness", "step_size"),
    [
        ("anneal = false", "6 + arange(6)", 1),
        ("worst = 100", "6 + arange(6)", None),
        ("worst = 100", "fill([6], 6)", 1),
        ("worst = 100", "fill([6], nan)", 0.5),
    ],
)
def test_a_strategy_that_is_stuck_begins_again_at_an_elite(start, fitness, step_size):
    s = told(start, f"{{fitness: {fitness}, behaviour: zeros([6])}}")
    fields = ("restarts", "mean", "step_size", "factor")
    restarts, mean, size, factor = (s[f"t.emitter.strategies.{name}"][0] for name in fields)
    assert restarts == (step_size is not None)
    assert (mean.tolist() in s["t.archive.x"][:2].tolist()) == restarts
    assert np.array_equal(factor, np.eye(3)) == restarts
    assert step_size in (None, size)


def test_the_units_of_the_scores_do_not_change_what_cma_mae_tries():
    source = "param unit = 1\n" + program("cma_mae", "unit * sum(x * x)", f"{BOX}, size = 12")
    scaled = run(source, 15, *INTERPRETED, "--set", "unit=1048576")
    assert_same_bits(scaled["s.x"], run(source, 15)["s.x"])


def test_novelty_leaves_a_deceptive_optimum_and_competition_improves_what_it_finds():
    """The behaviour is unbounded, so only its range keeps the search from running away."""
    source = """import novelty_search
param compete = true
objective f(x: [d]) = {fitness: sum(x * x), behaviour: x[:2]}
state s = novelty_search.start(f, size = 40, population = zeros([40, 6]), descriptor_lower = -3,
                               descriptor_upper = 3, capacity = 400)
generation { s = novelty_search.step(s, sigma_share = 0.1, compete = compete) }
"""
    waste = []
    for compete in ("true", "false"):
        s = run(source, 200, *ON_THE_CPU, "--set", f"compete={compete}")
        seen = s["s.archive.behaviour"]
        assert np.all(np.histogram2d(*seen.T, bins=3, range=[(-3, 3)] * 2)[0] > 5)
        assert np.median(abs(seen)) < 4
        waste.append(np.median((s["s.x"][:, 2:] ** 2).sum(axis=1)))
    assert 5 * waste[0] < waste[1]


def test_joined_emitters_each_get_their_own_rows_and_outcomes():
    s = run(
        """import archives, diversity, emitters
let mine = {const size: 2, gains: zeros([2]), open: fn(e, box, x) = e,
            ask: fn(e, s) = {x: [[-9.0], [-8.0]]},
            tell: fn(e, s, drawn, outcome) = {..e, gains: outcome.gain}}
let others = emitters.joined(emitters.cma(2, 4, mean = [5.5], sigma = 0.01), mine)
state s = diversity.start(fn(x) = x[0], [-10], 10, archives.grid(cells = 20),
                          emitters.joined(emitters.line(3, 0, 0), others), fill([13, 1], 1))
generation { s = diversity.iterate(s) }
""",
        1,
    )
    assert s["s.x"][:, 0] == pytest.approx([1] * 3 + [5.5] * 8 + [-9, -8], abs=0.05)
    assert s["s.emitter.second.second.gains"].tolist() == [9, 8]
    means = [weighted_mean(np.sort(rows)) for rows in s["s.x"][3:11].reshape(2, 4)]
    assert s["s.emitter.second.first.strategies.mean"][:, 0] == pytest.approx(means)
    assert s["s.evaluations"] == 26


def test_strategies_can_follow_novelty():
    source = """import archives, diversity, emitters
state s = diversity.start(fn(x) = 0.0, fill([4], -50), 50, archives.novel(capacity = 60),
                          emitters.cma(1, 10, sigma = 0.1), zeros([10, 4]))
generation { s = diversity.iterate(s) }
"""
    assert np.linalg.norm(run(source, 30)["s.behaviour"], axis=1).min() > 10


@pytest.mark.parametrize("name", ["cvt_map_elites", "cma_mae", "novelty_search"])
def test_a_behaviour_may_come_from_the_objective_a_descriptor_or_tell(name):
    start = f"{BOX}, size = 8, descriptor_lower = [-9, -9, -9], descriptor_upper = 9"
    start += ", cells = 9" * (name == "cvt_map_elites")
    source = program(name, "{fitness: sum(x * x), behaviour: 2 * x}", start)
    expected = run(source, 2)
    assert_same_bits(expected["s.behaviour"], 2 * expected["s.x"])
    described = run(program(name, "sum(x * x)", f"{start}, descriptor = fn(x) = 2 * x"), 2)
    lines = f"""fn again(s) {{
  let batch = {name}.ask(s)
  return {name}.tell(s, batch, f(batch.x))
}}
state s = again({name}.start(none, {start}))
generation {{ s = again(s) }}"""
    asked = run(source[: source.index("state")] + lines, 2)
    for field in ("s.archive.x", "s.archive.behaviour"):
        assert_same_bits(described[field], expected[field])
        assert_same_bits(asked[field], expected[field])


@pytest.mark.parametrize(
    ("start", "scores", "cause"),
    [
        ("size = 50, strategies = 3", "0", "a multiple of `strategies`"),
        ("strategies = 0", "0", "`strategies` must be at least 1"),
        ("anneal = false, worst = 1", "0", "`worst` needs `anneal = true`"),
        ("descriptor = 3", "0", "must be a function"),
        ("size = 4", "{fitness: zeros([4]), behaviour: zeros([4, 2])}", "first two variables"),
        ("size = 4, descriptor_lower = 0, descriptor_upper = 1", "zeros([4])", "{fitness, behav"),
        (
            "size = 4, descriptor_lower = 0, descriptor_upper = 1",
            "{fitness: zeros([4]), behaviour: zeros([4, 2])}",
            "as long as the range",
        ),
    ],
)
def test_misuse_is_refused(start, scores, cause):
    Path("a.evo").write_text(f"""import cma_mae
state s = cma_mae.start(none, {BOX}, {start})
generation {{ s = cma_mae.tell(s, cma_mae.ask(s), {scores}) }}""")
    assert cause in refusal_of("run", "a.evo", *INTERPRETED)


def test_a_learning_rate_above_1_is_a_fault():
    Path("a.evo").write_text(program("cma_mae", "x[0]", f"{BOX}, size = 4", "learning_rate = gen"))
    assert "from 0 to 1" in evoc("run", "a.evo", *INTERPRETED, status=3).stderr
