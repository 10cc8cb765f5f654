"""Each operator against a closed-form distribution, NumPy, or all the cases by brute force."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from support import FAMILIES, evoc, final_values

HEAD = "import bounds, cross, mutate, sample, select\n"
N = 4000
# The seed is fixed, so a test that passes once always does.
UNLIKELY = 1e-4


@pytest.fixture
def values(tmp_path):
    """The values of expressions, by name. `N` is the number of samples."""

    def compute(*options, **expressions):
        states = "".join(f"state {name} = {text}\n" for name, text in expressions.items())
        source = f"{HEAD}const N = {N}\n{states}"
        return final_values(tmp_path, source, "-g", 0, "--target", "reference", *options)

    return compute


@pytest.fixture
def value(values):
    return lambda expression, *options: values(*options, result=expression)["result"]


def rows(genes, count="N"):
    return f"fill([{count}, {len(genes)}], {list(genes)})"


def assert_follows(samples, cdf):
    assert stats.kstest(np.ravel(samples), cdf).pvalue > UNLIKELY


def assert_chances(outcomes, weights):
    """`weights` maps each possible outcome, a number or a row, to its relative chance."""
    counts = Counter(tuple(each) if np.ndim(each) else each for each in outcomes.tolist())
    possible = {outcome: weight for outcome, weight in weights.items() if weight > 0}
    assert set(counts) <= set(possible)
    if len(possible) > 1:
        expected = np.array(list(possible.values())) / sum(possible.values()) * len(outcomes)
        assert stats.chisquare([counts[each] for each in possible], expected).pvalue > UNLIKELY


def assert_equally_likely(outcomes, cases):
    assert_chances(outcomes, Counter(tuple(case) for case in cases))


def assert_picks(picks, weights):
    assert_chances(picks, dict(enumerate(weights)))


def assert_independent_bits(bits, chance):
    cases = itertools.product([0, 1], repeat=bits.shape[1])
    assert_chances(bits, {case: np.prod(np.where(case, chance, 1 - chance)) for case in cases})


# Mutation


@pytest.mark.parametrize("name, law", [("gaussian", stats.norm), ("cauchy", stats.cauchy)])
def test_noise(values, name, law):
    x = rows([1.0, -2.0])
    made = values(all=f"mutate.{name}({x}, [0.5, 3])", some=f"mutate.{name}({x}, 2, rate = 0.3)")
    assert_follows(made["all"][:, 0], law(1, 0.5).cdf)
    assert_follows(made["all"][:, 1], law(-2, 3).cdf)
    steps = made["some"] - [1, -2]
    assert_independent_bits(steps != 0, 0.3)
    assert_follows(steps[steps != 0], law(0, 2).cdf)


@pytest.mark.parametrize(
    "gene, lower, upper, index", [(3, 2, 6, 1), (3, 2, 6, 20), (3, 2.9, np.inf, 2)]
)
def test_polynomial_mutation_has_its_density_cut_off_at_each_bound(
    value, gene, lower, upper, index
):
    width = upper - lower if np.isfinite(upper) else 1

    def mass(distance):
        return 1 - (1 - np.minimum(distance / width, 1)) ** (index + 1)

    def cdf(y):
        side = np.where(y < gene, -mass(gene - lower), mass(upper - gene))
        return (1 + mass(abs(y - gene)) / side) / 2

    made = value(f"mutate.polynomial({rows([float(gene)])}, {lower}, {upper}, {index})")
    assert_follows(made, cdf)


def test_polynomial_mutation_changes_one_gene_on_average(value):
    assert_independent_bits(value(f"mutate.polynomial({rows([0.5] * 4)}, 0, 1)") != 0.5, 1 / 4)


@pytest.mark.parametrize("kind", ["bool", "int", "real"])
def test_bit_flip(value, kind):
    assert_independent_bits(
        value(f"mutate.bit_flip({kind}({rows([0, 1, 1])}))") != [0, 1, 1], 1 / 3
    )


def test_integer_reset_includes_both_bounds(values):
    made = values(
        small=f"mutate.integer_reset({rows([9, 9, 9])}, [-1, 0.5, 7], [1, 2.5, 7], rate = 1)",
        large=f"mutate.integer_reset({rows([0, 0])}, 2147483646, 2147483647)",
    )
    assert_equally_likely(made["small"], itertools.product([-1, 0, 1], [1, 2], [7]))
    assert_chances(made["large"][:, 0], {0: 2, 2**31 - 2: 1, 2**31 - 1: 1})


def swapped(genes, i, j):
    return [genes[{i: j, j: i}.get(k, k)] for k in range(len(genes))]


def inverted(genes, i, j):
    return genes[:i] + genes[i : j + 1][::-1] + genes[j + 1 :]


@pytest.mark.parametrize("name, move", [("swap", swapped), ("inversion", inverted)])
def test_moves_on_a_permutation(values, name, move):
    genes = [3, 0, 4, 1, 2]
    made = values(all=f"mutate.{name}({rows(genes)})", some=f"mutate.{name}({rows(genes)}, 0.2)")
    cases = [move(genes, i, j) for i, j in itertools.combinations(range(5), 2)]
    assert_equally_likely(made["all"], cases)
    assert_equally_likely(made["some"], cases + [genes] * 40)


# Of the row's own individual x, the best point b and the donors r, with a weight of 1/4.
DE_FAMILY = {
    "rand1(x, 0.25)": (3, lambda x, b, r: r[0] + (r[1] - r[2]) / 4),
    "rand2(x, 0.25)": (5, lambda x, b, r: r[0] + (r[1] - r[2] + r[3] - r[4]) / 4),
    "best1(x, b, 0.25)": (2, lambda x, b, r: b + (r[0] - r[1]) / 4),
    "best2(x, b, 0.25)": (4, lambda x, b, r: b + (r[0] - r[1] + r[2] - r[3]) / 4),
    "current_to_best1(x, b, 0.25)": (2, lambda x, b, r: x + (b - x + r[0] - r[1]) / 4),
    "current_to_best2(x, b, 0.25)": (
        4,
        lambda x, b, r: x + (b - x + r[0] - r[1] + r[2] - r[3]) / 4,
    ),
    "current_to_rand1(x, 0.5, 0.25)": (3, lambda x, b, r: x + (r[0] - x) / 2 + (r[1] - r[2]) / 4),
}


def many(call, x):
    return f"map(fn(x, b) = mutate.{call}, fill([600, {len(x)}, 1], {x.tolist()}), fill([600], -7))"


@pytest.mark.parametrize("spare", [0, 1])
@pytest.mark.parametrize("call", DE_FAMILY)
def test_de_donors_differ_from_each_other_and_from_the_target(value, call, spare):
    donors, formula = DE_FAMILY[call]
    x = 8.0 ** np.arange(donors + 1 + spare)[:, None]
    made = value(many(call, x))
    for row in range(len(x)):
        others = itertools.permutations(np.delete(x, row, axis=0), donors)
        assert_equally_likely(made[:, row], (formula(x[row], -7, r) for r in others))


@pytest.mark.parametrize("archived, count", [(0, 5), (2, 5), (0, 3), (1, 4)])
def test_current_to_pbest_draws_from_the_living_and_the_archive(value, archived, count):
    x, archive = np.split(4.0 ** np.arange(8)[:, None], [5])
    guides = [1, 1, 0, 2, 0]
    call = f"current_to_pbest1(x, {guides}, 0.25, {archive.tolist()}, {archived}, {count})"
    made = value(many(call, x))
    pool = [*x[:count], *archive[:archived]]
    for row in range(count):
        pairs = itertools.product(range(count), range(len(pool)))
        differences = [x[i] - pool[j] for i, j in pairs if len({row, i, j}) == 3]
        cases = [x[row] + (x[guides[row]] - x[row] + each) / 4 for each in differences]
        assert_equally_likely(made[:, row], cases)


def test_de_takes_a_weight_for_each_row(value):
    made = value("mutate.best1(eye(3), 0, [[0], [1], [2]])")
    assert np.array_equal(abs(made), [[0, 0, 0], [1, 0, 1], [2, 2, 0]])


# Crossover


def from_b(name, genes, *arguments):
    parents = [f"zeros([N, {genes}], int)", f"ones([N, {genes}], int)"]
    return f"cross.{name}({', '.join([*parents, *map(str, arguments)])})"


def test_uniform_crossover(value):
    assert_independent_bits(value(from_b("uniform", 4)), 0.5)
    assert_independent_bits(value(from_b("uniform", 3, 0.2)), 0.2)


@pytest.mark.parametrize("genes", [2, 5])
def test_cuts_fall_between_genes(value, genes):
    at = np.arange(genes)
    assert_equally_likely(value(from_b("one_point", genes)), [at >= cut for cut in at[1:]])
    cuts = itertools.combinations(range(1, genes + 1), 2)
    assert_equally_likely(
        value(from_b("two_point", genes)), [(i <= at) & (at < j) for i, j in cuts]
    )


@pytest.mark.parametrize("rate", [0, 0.3, 1])
def test_binomial_crossover_takes_at_least_one_gene(value, rate):
    cases = [case for case in itertools.product([0, 1], repeat=4) if any(case)]
    weights = {c: sum(c) * rate ** (sum(c) - 1) * (1 - rate) ** (4 - sum(c)) for c in cases}
    assert_chances(value(from_b("binomial", 4, rate)), weights)


@pytest.mark.parametrize("rate", [0, 0.6, 1])
def test_exponential_crossover_takes_a_run_of_geometric_length(value, rate):
    weights = Counter()
    for begin, length in itertools.product(range(5), range(1, 6)):
        run = tuple(np.roll(np.arange(5) < length, begin))
        weights[run] += rate ** (length - 1) * (1 - rate if length < 5 else 1)
    assert_chances(value(from_b("exponential", 5, rate)), weights)


@pytest.mark.parametrize("name", ["binomial", "exponential"])
def test_a_crossover_rate_for_each_row(value, name):
    made = value(from_b(name, 5, "real(arange(N) % 2)[:, none]"))
    assert np.array_equal(made.sum(axis=1), np.tile([1, 5], N // 2))


def test_arithmetic_and_blend_crossover(values):
    parents = f"{rows([1.0, 8.0])}, {rows([3.0, 4.0])}"
    made = values(
        fixed=f"cross.arithmetic({parents}, 0.25)",
        line=f"cross.arithmetic({parents})",
        blend=f"cross.blx({parents})",
    )
    assert np.all(made["fixed"] == [1.5, 7])
    line, blend = ((made[name] - [1, 8]) / [2, -4] for name in ("line", "blend"))
    assert_follows(line[:, 0], stats.uniform.cdf)
    np.testing.assert_allclose(*line.T, atol=1e-6)
    assert_follows(blend, stats.uniform(-0.5, 2).cdf)
    assert stats.pearsonr(*blend.T).pvalue > UNLIKELY


@pytest.mark.parametrize(
    "lower, upper, index", [(-np.inf, np.inf, 2), (0.9, 4, 1), (1, 3, 0), (0, 9, 20)]
)
def test_sbx_has_the_spread_of_the_paper(value, lower, upper, index):
    def mass(spread):
        inner, outer = np.minimum(spread, 1), np.maximum(spread, 1)
        return (inner ** (index + 1) + 1 - outer ** -(index + 1.0)) / 2

    def cdf(y):
        return (1 + mass(abs(y - 2)) / np.where(y < 2, -mass(2 - lower), mass(upper - 2))) / 2

    parents = f"{rows([1.0, 3.0])}, {rows([3.0, 1.0])}"
    made = value(f"cross.sbx({parents}, {lower}, {upper}, {index})")
    crossed = made != [1, 3]
    assert_independent_bits(crossed, 0.5)
    for gene in range(2):
        assert_follows(made[crossed[:, gene], gene], cdf)


def order_child(a, b, begin, end):
    rest = [gene for gene in b[end:] + b[:end] if gene not in a[begin:end]]
    return np.roll(a[begin:end] + rest, begin).tolist()


def pmx_child(a, b, begin, end):
    mapping = dict(zip(a[begin:end], b[begin:end], strict=True))

    def mapped(gene):
        return mapped(mapping[gene]) if gene in mapping else gene

    return [*map(mapped, b[:begin]), *a[begin:end], *map(mapped, b[end:])]


@pytest.mark.parametrize("name, child", [("order", order_child), ("pmx", pmx_child)])
def test_crossover_of_permutations(value, name, child):
    a, b = [4, 0, 6, 2, 5, 1, 3], [2, 6, 5, 0, 3, 1, 4]
    cases = [child(a, b, *cuts) for cuts in itertools.combinations(range(8), 2)]
    assert_equally_likely(value(f"cross.{name}({rows(a, 1000)}, {rows(b, 1000)})"), cases)


@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_parents_outside_the_bounds_and_equal_bounds(values, precision):
    box = "[0, 0, 0, 0, 0, 2, 2, -3e38], [1, 1, 1, 1, 1, 2, 2, 3e38]"
    a = rows([-0.5, 1.5, np.nan, np.inf, 0.0, 2.0, 5.0, -3e38], 501)
    b = rows([0.5, -0.5, 0.5, -np.inf, 0.0, 2.0, 1.0, 3e38], 501)
    made = values(
        "--precision",
        precision,
        all_mutated=f"mutate.polynomial({a}, {box}, rate = 1)",
        some_mutated=f"mutate.polynomial({a}, {box})",
        crossed=f"cross.sbx({a}, {b}, {box})",
    )
    for name in ("all_mutated", "some_mutated", "crossed"):
        assert np.all((made[name][:, :5] >= 0) & (made[name][:, :5] <= 1))
        assert np.all(made[name][:, 5:7] == 2)
        assert np.isfinite(made[name]).all()


# Selection

CONSTRAINED = "{fitness: [0, 5, 3, nan, -9], violation: [1, 0, 0, nan, 2]}"


def test_truncation(values):
    made = values(
        plain="select.truncation([nan, 3, 1, inf, 1], 5)",
        feasible=f"select.truncation({CONSTRAINED}, 4)",
    )
    assert made["plain"].tolist() == [2, 4, 1, 3, 0]
    assert made["feasible"].tolist() == [2, 1, 0, 4]


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize(
    "scores, places",
    [
        ("[nan, 3, 1, inf, 3]", [3, 1, 0, 2, 1]),
        ("[16777217, 16777216]", [1, 0]),
        (CONSTRAINED, [2, 1, 0, 4, 3]),
        ("[[1, 0], [0, nan], [0, 7], [nan, -1], [0, 7], [nan, -2]]", [2, 1, 0, 4, 0, 3]),
    ],
)
def test_tournament(value, scores, places, size):
    draws = itertools.product(range(len(places)), repeat=size)
    winners = Counter(min(entrants, key=places.__getitem__) for entrants in draws)
    assert_chances(value(f"select.tournament({scores}, 1500, {size})"), winners)


PROPORTIONS = {
    "[1, 9]": [1, 0],
    "[-9, -1]": [1, 0],
    "[4, 1, nan, 9, inf, 7]": [5, 8, 0, 0, 0, 2],
    "[2, 2, nan, 2]": [1, 1, 0, 1],
    "[inf, 3]": [0, 1],
    "[3, -inf]": [0, 1],
    "[nan, nan]": [1, 1],
    "[3e38, -3e38, 0, -3e38]": [0, 2, 1, 2],
    CONSTRAINED: [1, 2, 4, 0, 0],
}


@pytest.mark.parametrize("scores", PROPORTIONS)
def test_proportional_selection_favours_smaller_scores(values, scores):
    made = values(
        roulette=f"select.roulette({scores}, N)",
        universal=f"map(fn(i) = select.stochastic_universal({scores}, 11), arange(500))",
    )
    weights = np.array(PROPORTIONS[scores])
    assert_picks(made["roulette"], weights)
    assert_picks(made["universal"][:, 0], weights)
    counts = (made["universal"][:, :, None] == np.arange(len(weights))).sum(axis=1)
    expected = 11 * weights / weights.sum()
    assert np.all(abs(counts - expected) < 1)
    np.testing.assert_allclose(counts.mean(axis=0), expected, atol=0.1)


@pytest.mark.parametrize("pressure", [1, 1.5, 2])
@pytest.mark.parametrize(
    "scores, ranks", [("[nan, 3, 1, 1e9, 3]", [4, 1.5, 0, 3, 1.5]), (CONSTRAINED, [2, 1, 0, 4, 3])]
)
def test_rank_selection_is_linear(value, scores, ranks, pressure):
    weights = pressure - 2 * (pressure - 1) * np.array(ranks) / 4
    assert_picks(value(f"select.rank({scores}, N, {pressure})"), weights)


def test_pbest(values):
    scores = "[nan, 8, 1, 5, 7, 2, 9, 3, 6, 4]"
    made = values(
        share=f"select.pbest({scores}, N, 0.3)",
        one=f"select.pbest({scores}, N, 0)",
        least=f"select.pbest({scores}, N, 0, least = 2)",
        counted=f"select.pbest({scores}, N, 0.5, count = 4)",
        each=f"select.pbest({scores}, N, 0.2 * (arange(N) % 2))",
        feasible=f"select.pbest({CONSTRAINED}, N, 0.6)",
    )
    made |= {"even": made["each"][::2], "odd": made["each"][1::2]}
    best = {"share": [2, 5, 7], "one": [2], "least": [2, 5], "counted": [2, 5]}
    for name, picks in (best | {"even": [2], "odd": [2, 5], "feasible": [2, 1, 0]}).items():
        assert_chances(made[name], Counter(picks))


# Sampling


def test_uniform_points(value):
    made = value("sample.uniform(N, [-1, 2, -3e38], [3, 2, 3e38])").astype(float)
    assert_follows(made[:, 0], stats.uniform(-1, 4).cdf)
    assert np.all(made[:, 1] == 2)
    assert_follows(made[:, 2], stats.uniform(-3e38, 6e38).cdf)
    assert stats.pearsonr(made[:, 0], made[:, 2]).pvalue > UNLIKELY


def test_a_latin_hypercube_has_one_point_in_each_stratum(value):
    made = value("sample.latin_hypercube(501, [-1, 0, 2], [3, 1, 2])", "--precision", "f64")
    strata, within = np.divmod((made[:, :2] - [-1, 0]) / [4, 1] * 501, 1)
    assert np.all(np.arange(501) == np.sort(strata, axis=0).T)
    assert_follows(within, stats.uniform.cdf)
    assert stats.pearsonr(*strata.T).pvalue > UNLIKELY
    assert np.all(made[:, 2] == 2)


def test_grid(value):
    lower, upper = np.float32([-1, 0.1, 2]), np.float32([3, 0.7, 2])
    made = value("sample.grid(4, [-1, 0.1, 2], [3, 0.7, 2])")
    nodes = list(itertools.product(*np.linspace(lower, upper, 4).T))
    np.testing.assert_allclose(made, nodes, atol=1e-6)
    assert np.array_equal(made[[0, -1]], [lower, upper])


# Bounds


def mirrored(x, lower, upper):
    while not lower <= x <= upper:
        x = 2 * (lower if x < lower else upper) - x
    return x


@pytest.mark.parametrize("lower, upper", [(-1, 2), (-1, np.inf), (-np.inf, 2), (-np.inf, np.inf)])
def test_repairs(values, lower, upper):
    x = np.arange(-80, 81) / 4
    arguments = f"arange(-80, 81) / 4, {lower}, {upper}, 0.5"
    made = values(**{n: f"bounds.{n}({arguments})" for n in ("clamp", "reflect", "midpoint")})
    nearest = np.clip(x, lower, upper)
    assert np.array_equal(made["clamp"], nearest)
    assert made["reflect"].tolist() == [mirrored(each, lower, upper) for each in x]
    assert np.array_equal(made["midpoint"], np.where(nearest == x, x, (nearest + 0.5) / 2))


def test_resample(value):
    made = value(f"bounds.resample({rows([-4.0, 9.0, 0.5, 2.0, -4.0])}, -1, [2, 2, 2, 2, inf])")
    assert_follows(made[:, :2], stats.uniform(-1, 3).cdf)
    assert np.all(made[:, 2:] == [0.5, 2, -1])


@pytest.mark.parametrize("name", ["clamp", "reflect", "resample", "midpoint"])
def test_any_gene_is_repaired_even_between_equal_bounds(value, name):
    made = value(
        f"bounds.{name}([[nan], [inf], [-inf], [3e38], [-0.5]] + [0, 0], [0, 2], [1, 2], 7)"
    )
    assert np.all((made >= [0, 2]) & (made <= [1, 2]))


# All of them


def every_operator(size, genes):
    calls = [
        *(f"mutate.{name}(X)" for name in ("gaussian", "cauchy")),
        "mutate.polynomial(X, -1, 1, rate = 0.5)",
        "mutate.bit_flip(X > 0)",
        "mutate.integer_reset(P, 0, 9)",
        *(f"mutate.{name}(P)" for name in ("swap", "inversion")),
        *(f"cross.{name}(X, -X)" for name in ("uniform", "one_point", "two_point", "arithmetic")),
        *(f"cross.{name}(X, -X)" for name in ("blx", "sbx", "binomial", "exponential")),
        *(f"cross.{name}(P, {genes - 1} - P)" for name in ("order", "pmx")),
        *(f"bounds.{name}(X, -0.3, 0.2, 0)" for name in ("reflect", "resample", "midpoint")),
        *(f"select.{name}(X[:, 0], {size})" for name in ("truncation", "tournament", "roulette")),
        *(f"select.{name}(X[:, 0], {size})" for name in ("stochastic_universal", "rank", "pbest")),
        f"select.tournament(P, {size}, 3)",
        f"sample.latin_hypercube({size}, X[0], X[0] + 1)",
    ]
    return (
        f"{HEAD}state X = normal([{size}, {genes}])\n"
        f"state P = map(fn(row) = permutation({genes}), arange({size}))\n"
    ) + "".join(f"state made{i} = {call}\n" for i, call in enumerate(calls))


@pytest.mark.parametrize("size, genes, precision", [(1, 1, "f32"), (5, 2, "f64")])
def test_odd_sizes_and_a_single_gene(tmp_path, size, genes, precision):
    options = ("-g", 0, "--target", "reference", "--precision", precision)
    for name, made in final_values(tmp_path, every_operator(size, genes), *options).items():
        if name.startswith("made"):
            assert len(made) == size
            assert np.isfinite(made).all()


@pytest.mark.parametrize("target", FAMILIES)
def test_the_same_bits_on_every_target(tmp_path, target):
    (tmp_path / "all.evo").write_text(every_operator(19, 37))
    evoc("check", tmp_path / "all.evo", "-g", 0, "--target", target, "-O2")


@pytest.mark.parametrize(
    "call, message",
    [
        ("mutate.rand1(eye(3))", "at least 4"),
        ("mutate.rand2(eye(5))", "at least 6"),
        ("mutate.best1(eye(2), 0)", "at least 3"),
        ("mutate.best2(eye(4), 0)", "at least 5"),
        ("mutate.current_to_rand1(eye(3), 0.5)", "at least 4"),
        ("mutate.current_to_pbest1(eye(2), [0, 0])", "at least 3"),
        ("mutate.current_to_pbest1(eye(3), [0, 0, 0], count = 4)", "`count` must not be more"),
        ("mutate.current_to_pbest1(eye(3), [0, 0, 0], archived = 4)", "`archived` must be from 0"),
        ("mutate.polynomial(eye(2), 0, 1, -1)", "`distribution_index` must be at least 0"),
        ("mutate.integer_reset(eye(2, int), 0.2, 0.8)", "no integer between"),
        ("mutate.integer_reset(eye(2, int), 0, inf)", "need finite bounds"),
        ("cross.sbx(eye(2), eye(2), distribution_index = nan)", "must be at least 0"),
        ("cross.order(eye(2), eye(2))", "needs permutations"),
        ("select.truncation([1, 2], 3)", "more individuals than there are"),
        ("select.tournament([1, 2], 3, 0)", "at least 1 entrant"),
        ("select.rank([1, 2], 3, 2.5)", "from 1 to 2"),
        ("select.roulette(eye(2), 3)", "must be a vector"),
        ("sample.grid(1, [0], [1])", "at least 2 points"),
        ("sample.grid(10, zeros([10]), ones([10]))", "more nodes"),
    ],
)
def test_bad_arguments_are_named(tmp_path, call, message):
    (tmp_path / "bad.evo").write_text(f"{HEAD}state x = {call}\n")
    done = evoc("run", tmp_path / "bad.evo", "--target", "reference", status=None)
    assert done.returncode in (2, 3)
    assert message in done.stderr
