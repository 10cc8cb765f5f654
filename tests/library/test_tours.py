"""2-opt, Or-opt and the ant system, against exhaustive search and published optima."""

import itertools
import os
from pathlib import Path

import numpy as np
import pytest
from algorithms import INTERPRETED
from scipy.spatial.distance import cdist
from support import FAMILIES, ROOT, assert_same_bits, evoc, evoc_json, final_values

pytestmark = pytest.mark.usefixtures("in_tmp_path")

TSPLIB = Path(os.environ.get("EVOC_REFERENCE_DATA", ROOT.parent / "shared" / "data")) / "tsplib"
CPU = ("--target", "cpu", "--threads", 1)


def run(source, generations, *options, **inputs):
    np.savez("inputs.npz", **inputs)
    given = [f"--input={name}=inputs.npz:{name}" for name in inputs]
    return final_values(Path(), source, "-g", generations, *given, *(options or INTERPRETED))


def length(tour, distances):
    return distances[tour, np.roll(tour, -1, axis=-1)].sum(axis=-1)


def in_the_plane(n):
    cities = np.random.default_rng(n).uniform(0, 1000, (n, 2))
    return cdist(cities, cities).round()


def one_way(n):
    return np.random.default_rng(n).integers(1, 1000, (n, n)).astype(float)


def reversals(t):
    return [t[:i] + t[i:j][::-1] + t[j:] for i, j in itertools.combinations(range(len(t) + 1), 2)]


def relocations(t, turned=False):
    moved = []
    for i, j, k in itertools.combinations(range(len(t)), 3):
        a, b, c = t[i:j], t[j:k], t[k:] + t[:i]
        moved += [b + a + c] + [b[::-1] + a + c, b + a[::-1] + c, b + a + c[::-1]] * turned
    return moved


def settled(tours, distances, moves):
    """For each tour, whether none of the moves shortens it."""
    shortest = [length(np.array(moves(list(tour))), distances).min() for tour in tours]
    return shortest >= length(tours, distances)


def test_each_operator_ends_where_none_of_its_moves_gains():
    source = """import tours
input matrices: real[kinds, n, n]
input x: int[rows, n]
fn searched(distances) {
  let near = tours.neighbourhood(distances, n)
  return {two: tours.two_opt(x, near), moved: tours.or_opt(x, near), both: tours.improve(x, near)}
}
state found = {two: x, moved: x, both: x}
generation { found = searched(matrices[gen - 1]) }
"""
    x = np.random.default_rng(0).permuted(np.tile(np.arange(23), (20, 1)), axis=1)
    uneven = np.minimum(one_way(23), one_way(23).T)
    matrices = np.stack([in_the_plane(23), uneven, one_way(23)])
    for number, distances in enumerate(matrices):
        found = run(source, number + 1, *CPU, matrices=matrices, x=x)
        two, moved, both = (found[f"found.{name}"] for name in ("two", "moved", "both"))
        for tours in (two, moved, both):
            assert np.all(np.sort(tours) == np.arange(23))
            assert np.array_equal(tours[:, 0], x[:, 0])
            assert np.all(length(tours, distances) <= length(x, distances))
        assert settled(moved, distances, relocations).all()
        assert settled(both, distances, relocations).all()
        assert not settled(two, distances, relocations).all()
        assert length(two, distances).sum() < length(x, distances).sum()
        if np.array_equal(distances, distances.T):
            assert settled(two, distances, reversals).all()
            assert settled(both, distances, lambda t: reversals(t) + relocations(t, True)).all()


def test_neighbours_and_rounded_distances():
    source = """import tours
input cities: real[n, 2]
state near = tours.neighbourhood(tours.distances(cities, rounded = true), 3)
"""
    cities = np.array([[0, 0], [0, 0], [2.5, 0], [0, 7.4], [9, 9]])
    near = run(source, 0, cities=cities)
    rounded = np.floor(cdist(cities, cities) + 0.5)
    assert np.array_equal(near["near.distances"], rounded)
    nearest = np.argsort(rounded + np.diag([np.inf] * 5), kind="stable")[:, :3]
    assert np.array_equal(near["near.neighbours"], nearest)


def colony(start, step="", cost="problems.tsp_matrix(x, D)"):
    return f"""import aco, problems, tours
input D: real[n, n]
objective f(x: [n]) = {cost}
state s = aco.start(f, {start})
generation {{ s = aco.step(s{step and ", "}{step}) }}
"""


@pytest.mark.parametrize("trail", ["symmetric", "one-way", "places"])
def test_the_best_ant_lays_its_trail_and_the_rest_evaporate_to_the_limit(trail):
    start = 'length = n, trail = "places"' if trail == "places" else "D"
    source = colony(f"{start}, size = 5", "evaporation = 0.6, best_chance = 0.05, improve = false")
    distances = in_the_plane(9) if trail == "symmetric" else one_way(9)
    before, after = (run(source, generations, D=distances) for generations in (2, 3))
    best = after["s.x"][after["s.fitness"].argmin()]
    laid = np.zeros((9, 9))
    laid[(np.arange(9), best) if trail == "places" else (best, np.roll(best, -1))] = 1
    laid += laid.T * (trail == "symmetric")
    decision, choices = 0.05 ** (1 / 9), 9 if trail == "places" else 8
    limit = (1 - decision) / ((choices / 2 - 1) * decision)
    assert after["s.trails"] == pytest.approx(
        np.maximum(0.4 * before["s.trails"] + 0.6 * laid, limit)
    )
    assert after["s.trails"].min() == pytest.approx(limit)


def test_an_ant_chooses_in_proportion_to_trail_and_closeness():
    source = """import aco
const D = [[0.0, 1, 2, 4], [1, 0, 1, 1], [1, 1, 0, 1], [1, 1, 1, 0]]
fn seconds() {
  var s = aco.start(fn(x) = 0, D, size = 1500, trail = "places")
  s.trails[0] = [1, 0, 0, 0]
  s.trails[1] = [1, 0.25, 1, 1]
  return aco.ask(s, trail_weight = 0.5, distance_weight = 2).x[:, 1]
}
state second = seconds()
"""
    weights = np.array([0, 0.5 / 1.1**2, 1 / 2.1**2, 1 / 4.1**2])
    shares = np.bincount(run(source, 0)["second"]) / 1500
    assert shares == pytest.approx(weights / weights.sum(), abs=0.035)


def test_a_stalled_colony_begins_again_and_keeps_its_best():
    source = colony("length = n, size = 3", "patience = 4", cost="where(gen == 1, 0, 1)")
    stalled, fresh = (run(source, generations, D=one_way(5)) for generations in (4, 5))
    assert stalled["s.trails"].min() < 1 and stalled["s.restarts"] == 0
    assert np.all(fresh["s.trails"] == 1) and fresh["s.restarts"] == 1
    assert np.isnan(fresh["s.champion.fitness"]) and fresh["s.best_fitness"] == 0


def test_it_finds_the_shortest_one_way_tour_round_barred_legs():
    distances = np.where(one_way(9) % 3 == 0, np.inf, one_way(9) // 100)
    tours = np.array([(0, *rest) for rest in itertools.permutations(range(1, 9))])
    final = run(colony("D, size = 4"), 3, D=distances)
    assert final["s.best_fitness"] == length(tours, distances).min() < np.inf
    assert np.all(final["s.x"][:, 0] == 0)


def test_trails_alone_find_a_schedule_despite_failures_and_a_constraint():
    """Smith's rule gives the least weighted sum of completion times."""
    jobs = one_way(14)
    order = np.argsort(jobs[0] / jobs[1])
    cost = f"""{{fitness: where(gen < 2 or uniform([]) < 0.2, nan, D[1, x] @ cumsum(D[0, x]) - 1e7),
                 constraints: abs(x[0] - {order[-1]})}}"""
    final = run(colony("length = n", cost=cost), 400, *CPU, D=jobs)
    assert final["s.best_x"].tolist() == np.roll(order, 1).tolist()


@pytest.mark.parametrize("n", [1, 2, 3])
def test_few_cities_that_all_coincide(n):
    final = run(colony("D, size = 2"), 2, D=np.zeros((n, n)))
    assert np.all(np.sort(final["s.x"]) == np.arange(n))
    assert np.isfinite(final["s.trails"]).all()


def test_ask_and_tell_have_the_bits_of_step_and_a_warm_start_is_kept():
    start = 'size = 4, population = roll(arange(n), 2), trail = "legs"'
    distances = one_way(6) * (1 - np.roll(np.eye(6), 1, axis=1))
    stepped = run(colony(start), 3, D=distances)
    source = f"""import aco, problems
input D: real[n, n]
fn round_of(s) {{
  let batch = aco.ask(s)
  return aco.tell(s, batch, problems.tsp_matrix(batch.x, D))
}}
state s = round_of(aco.start(none, {start}))
generation {{ s = round_of(s) }}
"""
    told = run(source, 3, D=distances)
    for name, value in stepped.items():
        assert_same_bits(told[name], value)
    assert told["s.best_x"].tolist() == list(range(6))
    assert told["s.evaluations"] == 16


AWKWARD = """import aco, problems
let D = floor(uniform([9, 9], 0, 8))
objective f(x: [n]) = {fitness: where(x[1] == 2, nan, problems.tsp_matrix(x, D)),
                       constraints: x[2] - 5}
state s = map(fn(legs) = aco.start(f, legs, size = 3, neighbours = 4), stack(D, D + transpose(D)))
state schedule = aco.start(f, D, size = 3, trail = "places")
generation {
  s = map(fn(one) = aco.step(one, patience = 3), s)
  schedule = aco.step(schedule)
}
track best = min(s.best_fitness)
"""


def test_the_recorded_trajectory():
    Path("aco.evo").write_text(AWKWARD)
    update = ["--update", "-g", 6] if os.environ.get("EVOC_UPDATE") else []
    recording = Path(__file__).with_name("recordings") / "aco.jsonl"
    evoc("check", "aco.evo", "--against", recording, *INTERPRETED, *update)


@pytest.mark.parametrize("target", FAMILIES)
def test_the_same_bits_on_every_target(target):
    Path("aco.evo").write_text(AWKWARD)
    evoc("check", "aco.evo", "-g", 3, "--target", target, "-O2")


@pytest.mark.parametrize(
    ("start", "step", "cause"),
    [
        ("D[:, :2]", "", "for coordinates, pass tours.distances(cities)"),
        ("-D", "", "a distance is negative or NaN"),
        ("size = 3", "", "give `distances` or `length`"),
        ("D, population = [0, 1, 1, 2]", "", "each integer from 0 once"),
        ("length = n", "improve = tours.two_opt", "needs trails on legs"),
        ("D", "improve = fn(x, near) = tours.or_opt(0 * x, near)", "each integer from 0 once"),
        ("D", "improve = fn(x, near) = tours.or_opt(x, D)", "from `tours.neighbourhood`"),
        ("D", "evaporation = 2", "`evaporation` must be from 0 to 1"),
    ],
)
def test_bad_input_is_refused(start, step, cause):
    np.save("D.npy", one_way(4))
    Path("a.evo").write_text(colony(start, step))
    done = evoc("run", "a.evo", "--input", "D=D.npy", "-g", 1, *INTERPRETED, status=None)
    assert done.returncode in (2, 3)
    assert cause in done.stderr


@pytest.mark.skipif(not TSPLIB.exists(), reason="TSPLIB's files are not here")
@pytest.mark.parametrize(
    ("name", "goal"), [("berlin52", 7542), ("kroA100", 21282), ("pcb442", 1.01 * 50778)]
)
def test_the_example_reaches_published_lengths(name, goal):
    given = ("--input", f"cities={TSPLIB / name}.tsp", "-D", "ROUNDED=true")
    result = evoc_json("run", ROOT / "examples" / "aco.evo", *given, "-g", 50, *CPU)
    assert goal / 1.01 <= result["tracks"]["shortest"] <= goal


def test_ga_takes_the_operators():
    source = """import ga, problems, tours
input D: real[n, n]
let near = tours.neighbourhood(D)
state s = ga.start(fn(x) = problems.tsp_matrix(x, D), size = 4, genes = "permutation", length = n)
generation { s = ga.step(s, mutation = fn(x) = tours.two_opt(x, near)) }
"""
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 16)
    cities = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    distances = cdist(cities, cities)
    best = run(source, 1, D=distances)["s.best_fitness"]
    assert best == pytest.approx(length(np.argsort(angles), distances))
