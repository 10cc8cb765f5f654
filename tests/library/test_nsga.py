"""One step of NSGA-II, NSGA-III and HypE on given points, beside the papers' sequential forms."""

import itertools
import math
import re

import numpy as np
import pytest
from algorithms import MULTI_OBJECTIVE, sized
from support import evoc, final_values

INTERPRETED = ("--target", "reference", "--precision", "f64")


def one_step(folder, name, pool, start="", step="", options=INTERPRETED):
    """The pool's halves are the children and the parents, and a point is its own objectives."""
    size = len(pool) // 2
    source = f"""import {name}
const pool = {pool.tolist()}
state s = {name}.start(fn(x) = x, size = {size}, population = pool[{size}:]{start})
generation {{ s = {name}.step(s, mutation = fn(x) = pool[:{size}]{step}) }}
"""
    final = final_values(folder, source, "-g", 1, *options)
    kept = np.abs(final["s.x"][:, None] - pool).sum(axis=2).argmin(axis=1)
    assert len(set(kept)) == size
    return kept, final


def fronts(points):
    dominates = (points[:, None] <= points).all(axis=2) & (points[:, None] < points).any(axis=2)
    rank = np.zeros(len(points), int)
    for _ in points:
        rank = np.where(dominates, rank[:, None] + 1, 0).max(axis=0)
    return rank


def near_the_simplex(seed, n, m, depth):
    random = np.random.default_rng(seed)
    return random.dirichlet(np.ones(m), n) * random.uniform(1, 1 + depth, (n, 1))


def test_nsga2_keeps_the_best_fronts_and_then_the_least_crowded(tmp_path):
    pool = near_the_simplex(1, 40, 2, 0.6) * [1, 100]
    rank = fronts(pool)
    crowding = np.zeros(len(pool))
    for front, values in itertools.product(set(rank), pool.T):
        rows = sorted(np.flatnonzero(rank == front), key=values.__getitem__)
        line = values[rows]
        crowding[rows[1:-1]] += (line[2:] - line[:-2]) / np.ptp(line)
        crowding[[rows[0], rows[-1]]] = np.inf
    expected = np.lexsort((-crowding, rank))[:20]
    assert set(expected) != set(np.argsort(rank, kind="stable")[:20])

    kept, final = one_step(tmp_path, "nsga2", pool)
    assert kept.tolist() == expected.tolist()
    assert np.array_equal(final["s.rank"], rank[kept])
    assert final["s.crowding"] == pytest.approx(crowding[kept])


@pytest.mark.parametrize(
    ("name", "scores", "step", "entrants"),
    [
        pytest.param("nsga2", "[x[0], x[0]]", "", 2, id="nsga2-front"),
        pytest.param("nsga2", "[1, -1] * x[0] ** -0.5", "", 2, id="nsga2-crowding"),
        pytest.param("nsga3", "{fitness: -[x[0], x[0]], constraints: x}", "", 2, id="nsga3"),
        pytest.param("hype", "[x[0], x[0]]", "", 4, id="hype"),
        pytest.param("hype", "[x[0], x[0]]", ", reference = 4", 2, id="hype-reference"),
    ],
)
def test_the_best_of_a_tournament_becomes_a_parent(tmp_path, name, scores, step, entrants):
    """The least of k uniform numbers from 0 to 1 is 1 / (k + 1) on average. Children show it."""
    source = f"""import {name}
fn f(x) = {scores}
let s = {name}.start(f, {sized(name, 200, samples=100)}, population = linspace(1, 2, 200)[:, none])
state next = {name}.step(s, crossover_rate = 0, mutation = fn(x) = fill(x.shape, mean(x) - 1){step})
"""
    final = final_values(tmp_path, source, "-g", 0, *INTERPRETED)
    assert final["next.x"].min() == pytest.approx(1 / (entrants + 1), abs=0.06)


@pytest.mark.parametrize("depth", [0, 1.5])
def test_nsga3_fills_the_emptiest_niches_of_the_scaled_objectives(tmp_path, depth):
    scaled = near_the_simplex(2, 40, 3, depth)
    scaled[[3, 17, 31]] = np.eye(3)
    ideal, span = np.array([-5, 2, 30]), np.array([1, 10, 100])
    start = ", directions = " + str([w for w in map(list, np.ndindex(5, 5, 5)) if sum(w) == 4])
    kept, final = one_step(tmp_path, "nsga3", ideal + span * scaled, start)
    assert final["s.ideal"] == pytest.approx(ideal)
    assert final["s.nadir"] == pytest.approx(ideal + span)

    units = final["s.directions"] / np.linalg.norm(final["s.directions"], axis=1, keepdims=True)
    distances = np.linalg.norm(np.cross(scaled[:, None], units), axis=2)
    niche, distance = distances.argmin(axis=1), distances.min(axis=1)
    rank = fronts(scaled)
    last = np.sort(rank)[19]
    assert np.sum(rank <= last) > 21
    chosen = set(np.flatnonzero(rank < last))
    assert chosen <= set(kept)
    # The paper's loop must be able to reach the same survivors.
    while len(chosen) < 20:
        counts = np.bincount(niche[list(chosen)], minlength=len(units))
        waiting = [row for row in np.flatnonzero(rank == last) if row not in chosen]
        fewest = counts[niche[waiting]].min()
        allowed = {row for row in waiting if counts[niche[row]] == fewest}
        if fewest == 0:
            allowed = {
                min((row for row in allowed if niche[row] == each), key=distance.__getitem__)
                for each in niche[list(allowed)]
            }
        assert allowed & set(kept)
        chosen.add(min(allowed & set(kept)))


def test_nsga3_takes_the_nadir_from_the_front_if_the_extremes_span_no_plane(tmp_path):
    along = np.linspace(0, 1, 8)
    pool = np.stack([along, 2 * along, 1 - along], axis=1)
    _, final = one_step(tmp_path, "nsga3", pool)
    assert final["s.nadir"] == pytest.approx([1, 2, 1])


def expected_losses(points, reference, k):
    """Bader and Zitzler's I_h^k, exactly, from the cells of the grid that the points make."""
    edges = [np.unique([*values, reference]) for values in points.T]
    losses = np.zeros(len(points))
    for cell in itertools.product(*map(itertools.pairwise, edges)):
        low, high = np.transpose(cell)
        owners = (points <= low).all(axis=1)
        i = owners.sum()
        if 1 <= i <= k:
            chance = math.prod((k - j) / (len(points) - j) for j in range(1, i))
            losses += owners * np.prod(high - low) * chance / i
    return losses


def test_hype_weighs_a_shared_volume_by_the_chance_that_it_is_lost(tmp_path):
    pool = near_the_simplex(52, 10, 2, 0)
    best = {k: set(np.argsort(expected_losses(pool, 1.1, k))[5:]) for k in (1, 5, 10)}
    assert best[1] != best[5] != best[10]

    start, step = ", samples = 100000", ", reference = 1.1, rounds = 1"
    kept, _ = one_step(tmp_path, "hype", pool, start, step, ("--target", "cpu"))
    assert set(kept) == best[5]


def test_hype_drops_the_least_share_of_the_last_front_and_estimates_again(tmp_path):
    along = np.array([0.05, 0.3, 0.31, 0.33, 0.6, 0.62, 0.75, 0.9, 0.95])
    pool = np.array([[2, 2], *zip(along, 1 - along, strict=True)])
    rows = list(range(1, 10))
    at_once = np.array(rows)[np.argsort(expected_losses(pool[rows], 1.1, 4))[4:]]
    while len(rows) > 5:
        del rows[expected_losses(pool[rows], 1.1, len(rows) - 5).argmin()]
    assert set(rows) != set(at_once)

    start, step = ", samples = 1000000", ", reference = 1.1, rounds = 5"
    kept, _ = one_step(tmp_path, "hype", pool, start, step, ("--target", "cpu"))
    assert sorted(kept) == rows


def test_hype_seldom_shrinks_to_one_end_of_a_concave_front(tmp_path):
    """With a box that fits each objective's own range, most runs do."""
    source = """import hype, problems
fn begin(run) = hype.start(problems.zdt2, zeros([30]), 1, samples = 1000)
state s = map(begin, arange(12))
generation { s = map(hype.step, s) }
"""
    first = final_values(tmp_path, source, "-g", 60, "--target", "cpu")["s.fitness"][..., 0]
    assert np.sum(np.ptp(first, axis=1) > 0.5) >= 8


@pytest.mark.parametrize(("name", "times"), [("nsga3", 2), ("rvea", 1)])
def test_all_are_parents_equally_often(tmp_path, name, times):
    parents = "concat(a, b)" if times == 2 else "a"
    source = f"""import {name}
let s = {name}.start(fn(x) = [x[0], x[0]], size = 20, population = linspace(1, 20, 20)[:, none])
fn fewest(a, b) = fill(a.shape, -min(sum({parents} == s.x[:, 0], axis = 0)))
state next = {name}.step(s, crossover = fewest, mutation = fn(x) = x)
"""
    assert final_values(tmp_path, source, "-g", 0, *INTERPRETED)["next.x"].min() == -times


@pytest.mark.parametrize(("objectives", "size"), [(2, 7), (3, 1), (3, 2), (3, 100), (10, 100)])
def test_a_spread_has_as_many_different_directions_as_asked(tmp_path, objectives, size):
    source = f"import multi\nstate W = multi.spread({objectives}, {size})"
    weights = final_values(tmp_path, source, "-g", 0, *INTERPRETED)["W"]
    assert np.unique(weights.round(6), axis=0).shape == (size, objectives)
    assert weights.min() >= 0
    assert weights.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("name", MULTI_OBJECTIVE)
def test_memory_is_linear_in_the_size(tmp_path, name):
    (tmp_path / "a.evo").write_text(f"""import {name}, problems
state s = {name}.start(problems.dtlz2, zeros([12]), 1, size = 100000)
generation {{ s = {name}.step(s) }}
""")
    arena = re.search(r"an arena of ([\d.]+) MiB", evoc("inspect", tmp_path / "a.evo").stdout)
    assert float(arena[1]) < 100


@pytest.mark.parametrize("reaches", [True, False])
def test_the_default_crossover_reaches_an_optimum_on_a_bound(tmp_path, reaches):
    crossover = "" if reaches else ", multi.usual_crossover(s, reaches_bounds = false)"
    source = f"""import multi, nsga2, problems
state s = nsga2.start(problems.dtlz6, zeros([12]), 1, size = 40)
generation {{ s = nsga2.step(s{crossover}) }}
"""
    values = final_values(tmp_path, source, "-g", 150, "--target", "cpu")
    assert values["s.x"].min() >= 0 and values["s.x"].max() <= 1
    # The front lies on the unit sphere.
    assert (np.median(np.linalg.norm(values["s.fitness"], axis=1)) < 1.01) == reaches
