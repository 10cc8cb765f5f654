"""The parts of `gp`, against NumPy and SciPy."""

import itertools
from collections import Counter

import numpy as np
import pytest
from algorithms import INTERPRETED
from postfix import FUNCTIONS, SET, in_evo, read
from scipy import optimize, stats
from support import final_values

HEAD = f"import coefficients, formulas, primitives, regression, select, trees\nconst SET = {SET}\n"
POINTS = np.random.default_rng(0).uniform(0.5, 2, (5, 3))
WORDS = ["(", ")", ", ", " + ", " - ", "*", "/", "**2", "{}", "{}*", "-", "x{}"]
WORDS += [f"{name}(" for name in FUNCTIONS]


def run(folder, source, *options, **inputs):
    np.savez(folder / "inputs.npz", **inputs)
    for name, array in inputs.items():
        source = f'input {name}: f64{list(array.shape)} = "inputs.npz:{name}"\n{source}'
    return final_values(folder, HEAD + source, "-g", 0, *INTERPRETED, *options)


def spelt(picks, numbers):
    return "".join(
        WORDS[pick].format(f"{number:.15g}")
        for pick, number in zip(picks, numbers, strict=True)
        if pick >= 0
    )


@pytest.fixture(scope="module")
def bred(tmp_path_factory):
    source = """
let g = trees.language(SET, [1, 0, 0.01], max_size = 15, constant_rate = 0.25)
let low = trees.language(SET, [1, 0, 0.01], max_size = 15, max_depth = 3)
let rows = arange(60)
state a = map(fn(i) = trees.jitter(g, trees.random(g, size = 15)), rows)
state b = a[permutation(60)]
state full = map(fn(i) = trees.random(g, "full", depth = 3), rows[:20])
state grow = map(fn(i) = trees.random(g, "grow", depth = 3), rows[:20])
state ramped = map(fn(i) = trees.random(g, "ramped", depth = 3), rows[:30])
state crossed = map(fn(a, b) = trees.cross(g, a, b), a, b)
state grafted = map(fn(a, b) = trees.graft(g, a, b), a, b)
state pointed = map(fn(a) = trees.point(g, a), a)
state hoisted = map(fn(a) = trees.hoist(g, a), a)
state jittered = map(fn(a) = trees.jitter(g, a), a)
state limited = map(fn(a, b) = trees.vary(low, a, b), concat(full, grow), b[:40])
state values = map(fn(t) = trees.evaluate(t, SET, x), a)
state gathered = map(fn(t) = coefficients.gather(t, SET, -2.5), a)
state tokens = map(fn(m) = formulas.tokens({..m, offset: -0.5}, SET, digits = 15), gathered)
"""
    return run(tmp_path_factory.mktemp("bred"), source, "--precision", "f64", x=POINTS)


def test_the_initialisations(bred):
    sized, full, grow, ramped = (read(bred, name) for name in ("a", "full", "grow", "ramped"))
    assert stats.chisquare(np.bincount((bred["a.size"] - 1) // 3, minlength=5)).pvalue > 0.01
    assert all(set(tree.depths()) == {3} for tree in full)
    assert {depth for tree in grow for depth in tree.depths()} == {1, 2, 3}
    assert {max(tree.depths()) for tree in ramped if len(set(tree.depths())) == 1} == {1, 2, 3}
    assert any(len(set(tree.depths())) > 1 for tree in ramped)
    assert {node.op for tree in sized for node in tree.subtrees()} == {*range(-14, 2), 3}
    weights = {node[:2] for tree in full for node in tree.subtrees() if node.op > 0}
    assert weights == {(1, 1), (3, 0.01)}


def grafts(own, mate):
    for op in range(-len(FUNCTIONS), 0):
        yield own._replace(op=op, value=0, arguments=(own,))
        for other in mate.subtrees():
            yield own._replace(op=op, value=0, arguments=(own, other))
            yield own._replace(op=op, value=0, arguments=(other, own))


@pytest.mark.parametrize(
    ("name", "rewrite"),
    [
        ("crossed", lambda own, mate: mate.subtrees()),
        ("grafted", grafts),
        ("hoisted", lambda own, mate: own.subtrees()),
    ],
)
def test_a_child_is_its_parent_with_one_subtree_rewritten(bred, name, rewrite):
    families = list(zip(read(bred, "a"), read(bred, "b"), read(bred, name), strict=True))
    for a, b, child in families:
        assert child == a or child in a.rewritten(lambda own, mate=b: rewrite(own, mate))
    assert sum(child != a for a, _, child in families) >= 48
    assert bred[f"{name}.size"].max() <= 15


def test_the_mutations_of_one_node(bred):
    for name in ("pointed", "jittered"):
        read(bred, name)
        changed = (bred[f"{name}.op"] != bred["a.op"]) | (bred[f"{name}.value"] != bred["a.value"])
        assert changed.sum(axis=1).max() == 1 and changed.sum() >= 35
    assert np.array_equal(bred["jittered.op"], bred["a.op"])


def test_the_limit_on_depth(bred):
    assert max(max(tree.depths()) for tree in read(bred, "limited")) == 3


def test_values_are_those_of_numpy(bred):
    expected = np.array([tree(POINTS) for tree in read(bred, "a")])
    assert np.isfinite(expected).mean() > 0.6
    np.testing.assert_allclose(bred["values"], expected, rtol=1e-8)


def test_a_gathered_tree_and_its_formula_keep_the_value(bred):
    names = {**FUNCTIONS, **{f"x{k + 1}": column for k, column in enumerate(POINTS.T)}}
    for k, tree in enumerate(read(bred, "gathered.tree")):
        expected = -2.5 * bred["values"][k]
        if np.isfinite(expected).all():
            np.testing.assert_allclose(bred["gathered.scale"][k] * tree(POINTS), expected, 1e-7)
            text = spelt(bred["tokens.picks"][k], bred["tokens.numbers"][k])
            np.testing.assert_allclose(eval(text, names), expected - 0.5, 1e-7, err_msg=text)


def test_formulas_have_few_numbers_and_brackets(tmp_path):
    cases = {
        "3*x1 4*x2 sqrt div": "3*x1/sqrt(x2)",
        "-2*x1 -0.5*x2 mul x3 -3*x1 add mul": "2*x1*x2*(x3 - 3*x1)",
        "4 2*x1 6*x2 2*x3 add sub square sub": "8*(1 - (x1 - (3*x2 + x3))**2)",
        "x1 0.333333*x2 hypot": "2*hypot(x1, 0.33333*x2)",
    }
    source = f"""fn shown(t) = formulas.tokens({{..coefficients.gather(t, SET, 2), offset: 0}}, SET)
state tokens = map(shown, stack({", ".join(map(in_evo, cases))}))"""
    final = run(tmp_path, source, "--precision", "f64")
    assert list(map(spelt, final["tokens.picks"], final["tokens.numbers"])) == list(cases.values())


def test_twins_share_a_signature(tmp_path):
    twins = [
        "x1 x2 mul x3 sin add",
        "2*x3 sin x2 3*x1 mul sub",
        "x1 x2 square mul x2 div x3 sin add",
    ]
    others = ["x1 x3 mul x2 sin add", "x1 x2 div x3 sin add", "x1 x2 mul x3 cos add"]
    source = f"""let all = stack({", ".join(map(in_evo, twins + others))})
state signature = map(fn(t) = trees.signature(t, SET), all)"""
    signature = run(tmp_path, source)["signature"]
    assert len(set(signature[:3])) == 1 and len(set(signature)) == 4


def test_linear_scaling_is_weighted_least_squares_down_to_tiny_errors(tmp_path):
    """Three blocks, of which the weights leave two; and a target far from 0."""
    random = np.random.default_rng(1)
    x = random.uniform(1, 2, (1100, 2)) * [1e-9, 1e12]
    y = 7e5 * (x[:, 0] * x[:, 1] + 5e3) + 1e4 * random.normal(size=1100)
    weights = random.uniform(0, 3, 1100) * (random.uniform(size=1100) < 0.6)
    x[weights == 0], live = np.nan, weights > 0
    cases = ["1e9*x1 1e-12*x2 mul", "1e9*x1 sin", "2", "-1*x1 log"]
    source = f"""let data = regression.table(x, y, weights)
state t = stack({", ".join(map(in_evo, cases))})
state fit = map(fn(t) = regression.fit(t, SET, data), t)
state scale = data.spread * fit.scale
state offset = data.centre + data.spread * fit.offset
state units = data.units"""
    final = run(tmp_path, source, x=x, y=y, weights=weights)
    x, y, weights = x[live], y[live], weights[live]
    for k, tree in enumerate(read(final, "t")[:2]):
        line = np.polyfit(tree(x), y, 1, w=np.sqrt(weights))
        residual = np.average((np.polyval(line, tree(x)) - y) ** 2, weights=weights)
        assert [final["scale"][k], final["offset"][k]] == pytest.approx(line, rel=1e-5)
        variance = np.cov(y, aweights=weights, bias=True)
        assert final["fit.error"][k] == pytest.approx(residual / variance, rel=2e-3)
    assert final["fit.error"][0] < 1e-9
    assert (final["fit.error"][2], final["scale"][2]) == (1, 0)
    assert np.isnan(final["fit.error"][3])
    assert final["units"] == pytest.approx([1e8, 1e-12])


def residuals(numbers, tree, x, y):
    """`numbers` has the scale, the offset, and one for each leaf."""
    rest = iter(numbers[2:])

    def renumbered(node):
        arguments = tuple(map(renumbered, node.arguments))
        return node._replace(value=0 if arguments else next(rest), arguments=arguments)

    return numbers[0] * renumbered(tree)(x) + numbers[1] - y


def test_tuning_reaches_the_least_squares_of_scipy(tmp_path):
    """Between them the trees have every function, so each derivative counts."""
    cases = {
        "{}*x1 sin {}*x2 {} add div": [1.3, 1, 0.7],
        "{}*x1 exp {}*x2 cos mul {}*x3 square sub": [-0.6, 1.4, 0.5],
        "{}*x1 {} add log {}*x2 {}*x3 sub abs sqrt add": [1, 0.8, 3, 0.5],
        "{}*x1 tanh {}*x2 bell {}*x3 hypot add": [0.9, 0.8, 0.4],
    }
    random = np.random.default_rng(2)
    x, noise = random.uniform(0.5, 2, (100, 3)), 1e-3 * random.normal(size=100)
    true = [in_evo(text.format(*numbers)) for text, numbers in cases.items()]
    off = [
        in_evo(text.format(*np.multiply(n, [1.2, 0.85, 1.1, 0.9][: len(n)])))
        for text, n in cases.items()
    ]
    source = f"""state true_trees = stack({", ".join(true)})
fn tuned(true_tree, t) {{
  let data = regression.table(x, 3 * trees.evaluate(true_tree, SET, x) + 1 + noise)
  let better = coefficients.tune(t, SET, data, 8)
  return [regression.fit(t, SET, data).error, regression.fit(better, SET, data).error]
}}
state errors = map(tuned, true_trees, stack({", ".join(off)}))"""
    final = run(tmp_path, source, x=x, noise=noise)
    for tree, (before, after) in zip(read(final, "true_trees"), final["errors"], strict=True):
        y = 3 * tree(x) + 1 + noise
        start = [3, 1, *(node.value for node in tree.subtrees() if node.op >= 0)]
        found = optimize.least_squares(residuals, start, args=(tree, x, y))
        least = np.mean(found.fun**2) / y.var()
        assert after == pytest.approx(least, rel=5e-3)
        assert before > 100 * after


@pytest.mark.parametrize("epsilon", ["", ", epsilon = 0"])
def test_lexicase_has_the_chances_of_all_orders_of_the_cases(tmp_path, epsilon):
    """Row 3 is near the best in every case, and the best in none. Row 5 has failed."""
    errors = np.array(
        [[0, 5, 9], [6, 0, 4], [9, 8, 0], [1, 1, 1], [0, 6, 8], [np.nan] * 3, [7, 7, 7]]
    )
    worst = np.nan_to_num(errors, nan=np.inf)
    slack = np.zeros(3) if epsilon else stats.median_abs_deviation(worst)
    chances = Counter()
    for order in itertools.permutations(range(3)):
        left = np.arange(len(errors))
        for case in order:
            left = left[worst[left, case] <= worst[left, case].min() + slack[case]]
        chances.update(dict.fromkeys(left.tolist(), 1 / 6 / len(left)))
    picks = run(tmp_path, f"state picks = select.lexicase(e, 600{epsilon})", e=errors)["picks"]
    assert set(picks) == set(chances) and (3 in chances) == (not epsilon)
    counts = [np.sum(picks == row) for row in chances]
    assert stats.chisquare(counts, [600 * p for p in chances.values()]).pvalue > 0.01
