"""The archives of quality diversity, beside loops in NumPy."""

from pathlib import Path

import numpy as np
import pytest
from algorithms import INTERPRETED
from repertoire_peers import PROBLEMS
from scipy.spatial.distance import cdist
from support import FAMILIES, evoc, final_values, refusal_of

pytestmark = pytest.mark.usefixtures("in_tmp_path")

LOWER, UPPER = np.array([-1, 0, 5]), np.array([1, 1000, 6])
RANGE = f"{LOWER.tolist()}, {UPPER.tolist()}"


def values(source, *options):
    return final_values(Path(), source, "-g", 0, *(options or INTERPRETED))


def two_batches(archive, constrained=False):
    """`a` is the archive after the batch `p`, and `b` what adding `q` to that gives.

    Scores tie often. Some of them and of the behaviours are NaN, and some behaviours lie outside.
    """
    violation = ", violation: where(isnan(fitness), nan, floor(uniform([80], 0, 1.5)))"
    return values(f"""import archives
fn batch() {{
  let fitness = where(uniform([80]) < 0.1, nan, floor(uniform([80], 0, 9)))
  let behaviour = [-1, 0, 5] + uniform([80, 3], -0.2, 1.2) * [2, 1000, 1]
  return {{x: normal([80, 2]), behaviour: where(uniform([80, 3]) < 0.03, nan, behaviour),
          fitness{violation * constrained}}}
}}
state p = batch()
state q = batch()
state a = archives.add(archives.open(archives.{archive}, p), p).archive
state b = archives.add(a, q)
state order = archives.order(b.outcome)
state totals = [archives.qd_score(b.archive, 6), archives.coverage(b.archive)]
""")


def shares(behaviours):
    return (np.clip(behaviours, LOWER, UPPER) - LOWER) / (UPPER - LOWER)


def sound_rows(s, name):
    """With their cells, which in a grid too are those of the nearest centroids."""
    behaviours = s[f"{name}.behaviour"]
    rows = np.flatnonzero(~np.isnan(s[f"{name}.fitness"] + behaviours.sum(axis=1)))
    cells = cdist(shares(behaviours[rows]), shares(s["a.centroids"])).argmin(axis=1)
    return list(zip(rows, cells, strict=True))


@pytest.mark.parametrize("constrained", [False, True])
@pytest.mark.parametrize("archive", [f"grid({RANGE}, [5, 4, 3])", f"tessellated({RANGE}, 60)"])
def test_a_batch_is_filed_as_a_loop_would_and_ranked_with_new_cells_first(archive, constrained):
    s = two_batches(archive, constrained)
    elites = {}
    for name in "pq":
        before, keys = dict(elites), {}
        for row, cell in sound_rows(s, name):
            score = s[f"{name}.violation"][row] if constrained else 0, s[f"{name}.fitness"][row]
            if cell not in elites or score < elites[cell][0]:
                elites[cell] = score, name, row
            old = before[cell][0] if cell in before else (np.inf, 0)
            keys[row] = score[0], cell in before and not score[0], score[1] - old[1], score[1]
            assert name == "p" or s["b.outcome.is_accepted"][row] == (score < old)
    assert sorted(s["b.archive.members"][: s["b.archive.filled"]]) == sorted(elites)
    assert np.flatnonzero(~np.isnan(s["b.archive.fitness"])).tolist() == sorted(elites)
    for cell, (_, name, row) in elites.items():
        for field in ("x", "fitness", "behaviour"):
            assert np.array_equal(s[f"b.archive.{field}"][cell], s[f"{name}.{field}"][row])
    assert s["order"][: len(keys)].tolist() == sorted(keys, key=keys.get)
    feasible = [score[1] for score, _, _ in elites.values() if score[0] == 0]
    assert s["totals"] == pytest.approx([sum(max(6 - f, 0) for f in feasible), len(feasible) / 60])
    assert 20 < len(feasible) < 60


@pytest.mark.parametrize("rate", [0, 0.3, 1])
def test_thresholds_follow_the_batch_rule_of_cma_mae(rate):
    s = two_batches(f"annealed(archives.grid({RANGE}, 2), {rate}, worst = 7)")
    thresholds = np.full(8, 7.0)
    for name in "pq":
        rows, cells = np.transpose(sound_rows(s, name))
        scores = s[f"{name}.fitness"][rows]
        gains = thresholds[cells] - scores
        for cell in set(cells[gains > 0]):
            accepted = scores[(cells == cell) & (gains > 0)]
            kept = (1 - rate) ** len(accepted)
            thresholds[cell] = kept * thresholds[cell] + (1 - kept) * accepted.mean()
    assert s["b.outcome.gain"][rows] == pytest.approx(gains, abs=1e-5)
    assert np.isnan(np.delete(s["b.outcome.gain"], rows)).all()
    level, weight = (s[f"b.archive.thresholds.{field}"] for field in ("level", "weight"))
    assert weight * level + (1 - weight) * 7 == pytest.approx(thresholds, abs=1e-5)


def test_the_default_worst_score_has_the_scores_units_and_ignores_a_few_penalties():
    s = values("""import annealing
let scores = concat(linspace(0, 1, 101), fill([20], nan))
state plain = annealing.worst_of(scores)
state moved = annealing.worst_of(1000 * scores - 5000)
state spoilt = annealing.worst_of(where(scores > 0.95, 1e30, scores))
state flat = annealing.worst_of(zeros([9]))
""")
    assert 1 < s["plain"] == s["spoilt"] < 20
    assert s["moved"] == pytest.approx(1000 * s["plain"] - 5000, abs=0.1)
    assert s["flat"] > 0


def test_a_novel_archive_takes_the_most_novel_in_place_of_its_oldest():
    s = two_batches(f"novel({RANGE}, capacity = 50, neighbours = 4, additions = 30)")
    held = np.empty((0, 3))
    for name in "pq":
        behaviours = s[f"{name}.behaviour"]
        rows = np.flatnonzero(~np.isnan(s[f"{name}.fitness"] + behaviours.sum(axis=1)))
        distances = cdist(shares(behaviours[rows]), shares(np.vstack([behaviours[rows], held])))
        novelty = np.sort(distances)[:, 1:5].mean(axis=1)
        taken = rows[np.argsort(-novelty)[:30]]
        held = np.vstack([held, behaviours[taken]])
    assert s["b.outcome.gain"][rows] == pytest.approx(novelty, abs=1e-5)
    assert np.flatnonzero(s["b.outcome.is_accepted"]).tolist() == sorted(taken)
    assert np.array_equal(s["b.archive.behaviour"], np.vstack([held[50:], held[10:50]]))
    assert (s["a.filled"], s["b.archive.filled"]) == (30, 50)


def test_local_competition_counts_the_neighbours_that_are_beaten():
    s = values("""import novelty
state p = {fitness: normal([30]), behaviour: normal([30, 2])}
state others = {fitness: where(arange(70) < 5, nan, normal([70])), behaviour: normal([70, 2])}
state found = novelty.measure(p, others, 6)
state few = novelty.measure(p[:2], others[:5], 6)
""")
    places = np.vstack([s["p.behaviour"], s["others.behaviour"][5:]])
    scores = np.concatenate([s["p.fitness"], s["others.fitness"][5:]])
    near = np.argsort(cdist(places[:30], places))[:, 1:7]
    assert np.array_equal(s["found.competition"], (scores[:30, None] < scores[near]).sum(axis=1))
    assert s["few.novelty"] == pytest.approx(np.linalg.norm(places[0] - places[1]))


def searches(dimensions, points):
    """Half of the centroids crowd in a corner, some lie outside, and many distances tie exactly."""
    return "import voronoi\n" + "".join(
        f"""state centroids{m} = round(64 * concat(uniform([200, {m}], -0.1, 1.1),
                                        uniform([201, {m}], 0, 0.2))) / 64
state points{m} = round(128 * uniform([{points}, {m}], -0.1, 1.1)) / 128
state cells{m} = voronoi.nearest(voronoi.index(centroids{m}), points{m})
"""
        for m in dimensions
    )


def test_the_index_finds_the_first_of_the_nearest_centroids():
    dimensions = [1, 2, 3, 5]
    s = values(searches(dimensions, 3000), "--target", "cpu")
    for m in dimensions:
        squares = cdist(s[f"points{m}"], s[f"centroids{m}"], "sqeuclidean")
        assert np.array_equal(s[f"cells{m}"], squares.argmin(axis=1))


@pytest.mark.parametrize("target", FAMILIES)
def test_the_index_has_the_same_bits_on_every_target(target):
    Path("a.evo").write_text(searches([2], 40))
    evoc("check", "a.evo", "-g", 0, "--target", target, "-O2")


def test_centroids_are_nearly_as_even_as_a_honeycomb_and_alike_in_every_run():
    source = "import voronoi\nstate centroids = voronoi.spread(100, 2)"
    centroids = values(source)["centroids"]
    points = np.random.default_rng(0).random((20_000, 2))
    # That of hexagons is 0.160, and that of random centroids over 0.318.
    assert 100 * cdist(points, centroids, "sqeuclidean").min(axis=1).mean() < 0.19
    assert np.array_equal(values(source, "--seed", 5, *INTERPRETED)["centroids"], centroids)


def test_the_grid_of_map_elites_has_its_centres_and_its_totals():
    s = values("""import archives, grids, map_elites
state s = map_elites.start(fn(x) = x[2], [0, 10, 0], [3, 12, 1], size = 5, cells = [3, 2])
state centres = grids.centres(s.grid)
state totals = [archives.qd_score(s.archive, 1), archives.coverage(s.archive)]
""")
    assert s["centres"] == pytest.approx(np.array(list(np.ndindex(3, 2))) + np.array([0.5, 10.5]))
    assert s["totals"] == pytest.approx([np.nansum(1 - s["s.archive.fitness"]), s["s.filled"] / 6])


@pytest.mark.parametrize(("name", "peer"), [("arm", "arm"), ("sphere_projection", "sphere")])
def test_the_problems_are_those_that_the_peers_get(name, peer):
    s = values(f"import repertoires\nstate x = 5 * normal([9, 6])\nstate y = repertoires.{name}(x)")
    value, behaviour = PROBLEMS[peer].evaluate(np, s["x"].astype(float))
    assert s["y.fitness"] == pytest.approx(1 - value, rel=1e-5)
    assert s["y.behaviour"] == pytest.approx(behaviour, abs=1e-5)


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        ("archives.grid()", "needs its range"),
        ("archives.grid(1, 0)", "finite range"),
        ("archives.tessellated(0, 1, [5, 5])", "one number"),
        ("archives.tessellated(0, 1, 0)", "at least 1"),
        ("archives.tessellated(0, 1, centroids = [0.5, 0.7])", "a row for each cell"),
        ("archives.novel(capacity = 3)", "more than `capacity`"),
        ("archives.novel(neighbours = 0)", "at least 1"),
        ("archives.annealed(archives.novel())", "can be annealed"),
        ("archives.annealed(archives.grid(0, 1), worst = inf)", "must be finite"),
        ("100", "must come from archives.grid"),
    ],
)
def test_bad_archives_are_refused(archive, cause):
    p = "{x: zeros([4, 3]), fitness: zeros([4]), behaviour: zeros([4, 2])}"
    Path("a.evo").write_text(f"import archives\nstate a = archives.open({archive}, {p})")
    assert cause in refusal_of("run", "a.evo", "-g", 0, *INTERPRETED)
