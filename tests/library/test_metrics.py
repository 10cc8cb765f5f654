"""The indicators, against brute force and, where it is at hand, reference data."""

import moocore
import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from support import FAMILIES, evoc, evoc_json, final_values
from test_problems import INTERPRETED, as_inputs, reference_folder

IMPORTS = "import directions, metrics, pareto, scalarise\n"
COMPILED = ("--target", "cpu", "--threads", 1)


def values(folder, calls, target=INTERPRETED, **tensors):
    """The value in f64 of each expression in `calls`, by its name."""
    source, options = as_inputs(folder, **tensors)
    source += "".join(f"state {name} = {call}\n" for name, call in calls.items())
    return final_values(folder, IMPORTS + source, *options, "-g", 0, "--precision", "f64", *target)


def refusal(folder, call):
    (folder / "a.evo").write_text(f"{IMPORTS}state F = ones([4, 3])\nstate a = {call}\n")
    done = evoc("run", folder / "a.evo", "-g", 0, *INTERPRETED, status=None)
    assert done.returncode in (2, 3)
    return done.stderr


def volume_by_cells(F, reference):
    F = F[(reference > F).all(axis=1)]
    edges = [np.unique([*column, reference]) for column in F.T]
    corners = np.stack(np.meshgrid(*[edge[:-1] for edge in edges]), axis=-1)
    cells = np.prod(np.meshgrid(*map(np.diff, edges)), axis=0)
    return cells[(corners[..., None, :] >= F).all(axis=-1).any(axis=-1)].sum()


def volume_by_subsets(F, reference):
    """By inclusion and exclusion."""
    overlaps, signs = np.full((1, F.shape[1]), inf), np.array([-1])
    for sides in reference - F:
        overlaps = np.vstack([overlaps, np.minimum(overlaps, sides)])
        signs = np.append(signs, -signs)
    return signs[1:] @ overlaps[1:].prod(axis=1)


def fronts(n, m):
    """Sets of several shapes within the unit cube."""
    rng = np.random.default_rng(m)
    linear = rng.dirichlet(np.ones(m), n)
    along = rng.random((n, 1))
    # Two staircases that cross have the most corners that four objectives allow.
    stairs = np.hstack([1 + along, 2 - along, along, 1 - along, 2 * rng.random((n, m - 4))]) / 2
    stairs[::2, :4] = stairs[::2, [2, 3, 0, 1]]
    return {
        "linear": linear,
        "spherical": np.sqrt(linear),
        "inverted": 1 - linear,
        "tied": np.round(linear * 5) / 5,
        "curve": np.hstack([along ** np.arange(1, m), 1 - along]),
        "dominated": rng.random((n, m)),
        "stairs": stairs,
    }


def of_each(call):
    return f"map(fn(F) = metrics.{call}, sets)"


def test_distances_leave_out_masked_and_failed_rows(tmp_path):
    rng = np.random.default_rng(0)
    F, front, mask = rng.normal(size=(30, 3)), rng.normal(size=(20, 3)), np.arange(30) % 4 > 0
    F[1, 2] = front[0, 1] = nan
    names = ["gd", "igd", "igd_plus"]
    calls = {name: f"metrics.{name}(F, front, mask)" for name in names}
    calls["empty"] = f"[{', '.join(f'metrics.{name}(F, front, false)' for name in names)}]"
    calls["mean_distance"] = "metrics.igd([[0, 0]], [[3, 4], [0, 1]])"
    found = values(tmp_path, calls, F=F, front=front, mask=mask)
    F, front = F[mask][1:], front[1:]
    assert_allclose(found["gd"], cdist(F, front).min(axis=1).mean())
    assert_allclose(found["igd"], cdist(F, front).min(axis=0).mean())
    shortfalls = np.linalg.norm(np.maximum(F[:, None] - front, 0), axis=2)
    assert_allclose(found["igd_plus"], shortfalls.min(axis=0).mean())
    assert_array_equal(found["empty"], inf)
    assert found["mean_distance"] == 3


@pytest.mark.parametrize("m", range(1, 7))
def test_exact_hypervolume_with_ties_duplicates_and_gaps(tmp_path, m):
    rng = np.random.default_rng(m)
    levels = np.append(rng.uniform(-2, 1, 5), [1, 2])
    sets = rng.choice(levels, (4, 14, m), p=[0.19] * 5 + [0.025] * 2)
    sets[:, 3], sets[:, 5, 0], sets[:, 6, -1] = sets[:, 2], nan, inf
    masks = rng.random((4, 14)) < 0.85
    masks[0] = False
    call = "map(fn(F, mask) = metrics.hypervolume(F, 1, mask), sets, masks)"
    found = values(tmp_path, {"volumes": call}, sets=sets, masks=masks)
    expected = [volume_by_cells(F[mask], 1) for F, mask in zip(sets[1:], masks[1:], strict=True)]
    assert_allclose(found["volumes"], [0, *expected], rtol=1e-12)


@pytest.mark.parametrize(("n", "m"), [(700, 4), (61, 4), (300, 5), (100, 6), (30, 8)])
def test_fronts_of_every_shape_against_moocore(tmp_path, n, m):
    sets = np.stack(list(fronts(n, m).values()))
    calls = {
        "volumes": of_each("hypervolume(F, 1.1)"),
        "first": "metrics.hypervolume(sets[0], 1.1)",
    }
    found = values(tmp_path, calls, COMPILED, sets=sets)
    assert_allclose(found["volumes"], [moocore.hypervolume(F, ref=1.1) for F in sets], rtol=1e-12)
    assert found["first"] == found["volumes"][0]


@pytest.mark.parametrize(("n", "m"), [(16, 15), (12, 17), (10, 60)])
def test_a_few_points_in_many_objectives(tmp_path, n, m):
    sets = np.stack(list(fronts(n, m).values()))
    found = values(tmp_path, {"volumes": of_each("hypervolume(F, 1.1)")}, COMPILED, sets=sets)
    assert_allclose(found["volumes"], [volume_by_subsets(F, 1.1) for F in sets], rtol=1e-10)


@pytest.mark.parametrize("m", [10, 24])
def test_only_the_rows_that_count_decide_what_is_affordable(tmp_path, m):
    rng = np.random.default_rng(0)
    front = fronts(14, m)["spherical"]
    copies, others = np.tile(front, (20, 1)), fronts(280, m)["spherical"]
    failed, beyond = others.copy(), others.copy()
    failed[:, 3], beyond[:, 5] = nan, 1.1
    F = np.vstack([copies, copies + rng.uniform(0, 0.05, copies.shape), failed, beyond, others])
    order = rng.permutation(len(F))
    call = "metrics.hypervolume(F, 1.1, mask, samples = 10)"
    found = values(tmp_path, {"v": call}, COMPILED, F=F[order], mask=order < 4 * 280)
    assert_allclose(found["v"], volume_by_subsets(front, 1.1), rtol=1e-11)


@pytest.mark.parametrize("m", [10, 20])
def test_a_large_set_is_exact_if_that_is_quick_and_else_estimated(tmp_path, m):
    shapes = fronts(200, m)
    sets = np.stack([shapes["curve"], shapes["spherical"]])
    calls = {
        "chosen": of_each("hypervolume(F, 1.1, samples = 100)"),
        "estimated": of_each("estimated_hypervolume(F, 1.1, samples = 100)"),
    }
    found = values(tmp_path, calls, COMPILED, sets=sets)
    sides = 1.1 - sets[0][np.argsort(sets[0][:, -1])[::-1]]
    curve = np.diff(sides[:, -1], prepend=0) @ sides[:, :-1].prod(axis=1)
    assert_allclose(found["chosen"][0], curve, rtol=1e-11)
    assert found["chosen"][1] == found["estimated"][1]


def test_the_hypervolume_of_constants(tmp_path):
    source = f"""{IMPORTS}
const F = [[1, 3, 2, 2, 18, 5, 5, 21, 3], [0, 9, 3, 7, 7, 1, 13, 18, 0]]
const reference = [2, 10, 4, 8, 20, 6, 15, 24, 4]
state small = zeros([int(metrics.hypervolume(F, reference))])
state large = metrics.hypervolume(directions.das_dennis(10, 4), 1, samples = 1000)
"""
    found = final_values(tmp_path, source, "-g", 0, *COMPILED)
    assert len(found["small"]) == 11268
    assert 0.99 < found["large"] <= 1


@pytest.mark.parametrize("target", FAMILIES)
def test_every_method_gives_the_same_bits_everywhere(tmp_path, target):
    (tmp_path / "a.evo").write_text(f"""{IMPORTS}
state G = randint([2, 70, 21], 9) / 9
track corners = map(fn(F) = metrics.hypervolume(F[:, :4], 1), G)
track overlaps = metrics.hypervolume(G[0, :21], 1, arange(21) < 4, samples = 1)
track rays = map(fn(F) = metrics.estimated_hypervolume(F[:5, :6], 1, samples = 9), G)
""")
    evoc("check", tmp_path / "a.evo", "-g", 0, "-O2", "--target", target, "--threads", 1)


def test_hypervolume_at_the_edges(tmp_path):
    cases = {
        "[[-1, -2, -3], [-3, -2, -1]], 0": 10,
        "[[1, 2]], [3, 5]": 6,
        "[[-inf, 0], [-inf, 0]], 1": inf,
        "[[-inf, 1], [0, 0]], 1": 1,
        "[[0, 0]], [1, nan]": nan,
        "eye(4), 1e200": inf,
        "zeros([1, 5]), 2": 32,
        "zeros([1, 5]), 0": 0,
        "fill([1, 5], -inf), 0": inf,
    }
    call = ", ".join(f"metrics.hypervolume({case}, samples = 50)" for case in cases)
    assert_array_equal(values(tmp_path, {"found": f"[{call}]"})["found"], list(cases.values()))
    call = ", ".join(f"metrics.estimated_hypervolume({case}, samples = 500)" for case in cases)
    assert_allclose(values(tmp_path, {"found": f"[{call}]"})["found"], list(cases.values()), 0.02)


def test_the_estimate_is_close_and_depends_on_its_own_seed_alone(tmp_path):
    F = np.random.default_rng(0).choice([-1, -0.5, 0, 0.3], (10, 5))
    source, options = as_inputs(tmp_path, F=F)
    for seed in (0, 1):
        source += f"track v{seed} = metrics.estimated_hypervolume(F, 1, true, 4000, {seed})\n"
    source = IMPORTS + source + "generation { }\n"
    first = final_values(tmp_path, source, *options, *INTERPRETED, "-g", 0)
    later = final_values(tmp_path, source, *options, *INTERPRETED, "-g", 1, "--seed", 5)
    assert first["v0"].item() == later["v0"].ravel()[-1] != first["v1"].item()
    assert_allclose([first["v0"], first["v1"]], volume_by_cells(F, 1), rtol=0.02)


@pytest.mark.parametrize(("n", "m"), [(60, 7), (14, 20)])
def test_the_estimate_is_close_however_little_of_its_box_the_volume_fills(tmp_path, n, m):
    sets = np.stack(list(fronts(n, m).values()))
    calls = {"estimated": of_each("estimated_hypervolume(F, 1.01, samples = 40000)")}
    calls["exact"] = of_each("exact_hypervolume(F, 1.01)")
    found = values(tmp_path, calls, COMPILED, sets=sets)
    assert_allclose(found["estimated"], found["exact"], rtol=1 / 40000**0.5)


def test_published_distances(tmp_path):
    folder = reference_folder("indicators")
    sets = {f"F{i}": folder / f"performance_indicators_{i}.f" for i in range(1, 5)}
    calls = {f"d{F}": f"[metrics.gd({F}, front), metrics.igd({F}, front)]" for F in sets}
    found = values(tmp_path, calls, front=folder / "performance_indicators.pf", **sets)
    for F, path in sets.items():
        assert_allclose(found[f"d{F}"], [np.loadtxt(path.with_suffix(s)) for s in (".gd", ".igd")])


@pytest.mark.parametrize(
    ("name", "reference", "volume"),
    [
        ("bug-41", 1, 0.535),
        ("rep4d", 20, 29404),
        ("test_equal_values_dim0", 8, 2022),
        ("duplicated1", 0, 4.01445471186976e25),
        ("duplicated3", [-14324, -14906, -14500, -14654, -14232, -14093], 1.52890128312393e20),
    ],
)
def test_published_hypervolumes(tmp_path, name, reference, volume):
    F = np.loadtxt(reference_folder("hypervolume") / f"{name}.inp")
    target = INTERPRETED if len(F) < 20 else COMPILED
    found = values(tmp_path, {"v": f"metrics.hypervolume(F, {reference})"}, target, F=F)
    assert_allclose(found["v"], volume, rtol=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("metrics.igd(F, ones([5, 1]))", "`front` must have a column for each objective"),
        ("metrics.gd(F[0], F)", "the objectives must be a matrix"),
        ("metrics.hypervolume(F, [1, 1])", "`reference` must be a number, or have one"),
        ("metrics.hypervolume(F, 2, [true, false])", "`mask` must have one element for each row"),
    ],
)
def test_refusals(tmp_path, call, message):
    assert message in refusal(tmp_path, call)


def test_pairs_are_never_stored(tmp_path):
    (tmp_path / "a.evo").write_text(f"""{IMPORTS}
const N = 100000
state G = uniform([N, 5])
state H = uniform([N // 10, 20])
state W = uniform([N, 3])
state a = {{x: W, fitness: W, held: ones([N], bool)}}
state rows = zeros([2, N], int)
state found = zeros([9])
generation {{
  let F = G[:, :3]
  a = pareto.admit(a, {{x: F, fitness: F}})
  rows = [argmin(scalarise.perpendicular_distance(F[:, none], W), axis = 1),
          argmin(scalarise.tchebycheff(F[:, none], W), axis = 0)]
  found = [metrics.gd(F, W), metrics.igd(F, W), metrics.igd_plus(F, W), metrics.hypervolume(F, 1),
           metrics.hypervolume(G[:, :4], 1), metrics.hypervolume(G, 1),
           metrics.hypervolume(H[:, :8], 1), metrics.hypervolume(H, 1),
           sum(min(scalarise.pbi(F[:, none], W), axis = 1))]
}}
""")
    assert evoc_json("inspect", tmp_path / "a.evo")["arena_bytes"] < 100e6
