"""+=, break, continue, return in loops, scatters by axes and record genomes, against Python."""

import random
from pathlib import Path

import numpy as np
import pytest
from support import TARGETS, assert_same_bits, evoc_json, final_values

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def random_block(pick, depth, counters):
    """Lines that are the same in both languages, but for how a block and a range are written."""
    for _ in range(pick([1, 2, 3])):
        term = pick(["t", "x", "t + x", *counters])
        condition = f"({term}) % {pick([2, 3, 5])} == {pick([0, 1])}"
        kind = pick(["update"] * 2 + ["if", "if", "for", "while"] * (depth > 0))
        if kind == "update":
            yield f"t {pick(['+=', '-=', '*='])} {term} + {pick([1, 2, 3])}"
            yield "t %= 1009"
        elif kind == "if":
            for heading in [f"if {condition}", "else"][: pick([1, 1, 2])]:
                jumps = ["break", "continue"] * 2 * bool(counters)
                ending = pick([f"return {term} * 7", "t //= 2", "t += 1", *jumps])
                yield heading, [*random_block(pick, depth - 1, counters), ending]
        else:
            name = f"{kind[0]}{depth}_{pick(range(10**6))}"
            body = list(random_block(pick, depth - 1, [*counters, name]))
            if kind == "for":
                yield f"for {name} in {pick([0, 2, 'x % 3'])}..{pick([4, 'x % 6'])}", body
            else:
                yield f"var {name} = 0"
                yield f"while {name} < {pick([3, 'x % 4'])}", [f"{name} += 1", *body]


def as_evo(block):
    return "\n".join(
        line if isinstance(line, str) else f"{line[0]} {{\n{as_evo(line[1])}\n}}" for line in block
    )


def as_python(block, indent=""):
    for line in block:
        if isinstance(line, str):
            yield indent + line.removeprefix("var ")
        else:
            heading = line[0].replace(" in ", " in range(").replace("..", ", ")
            yield f"{indent}{heading}{')' * heading.startswith('for')}:"
            yield from as_python(line[1], indent + " ")


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", range(3))
def test_jumps_are_those_of_python(tmp_path, seed, target):
    pick = random.Random(seed).choice
    bodies = [
        ["var t = x", ("for i in 0..5", list(random_block(pick, 3, ["i"]))), "return -t"]
        for _ in range(4)
    ]
    source = "".join(
        f"{as_evo([(f'fn f{i}(x)', body)])}\nstate y{i} = map(f{i}, arange(70))\n"
        f"state one{i} = f{i}(gen + 11)\n"
        for i, body in enumerate(bodies)
    )
    assert all(word in source for word in ("break", "continue", "* 7"))
    found = final_values(tmp_path, source, "-g", 0, *target)
    for i, body in enumerate(bodies):
        names = {}
        exec("\n".join(as_python([("def f(x)", body)])), names)
        assert found[f"y{i}"].tolist() == [names["f"](x) for x in range(70)]
        assert found[f"one{i}"] == names["f"](11)


@pytest.mark.parametrize("target", TARGETS)
def test_a_jump_spares_what_follows_it(tmp_path, target):
    source = """objective f(x: [d]) = sum(x)
    fn positives(x: [n]) {
      var i = 0
      while x[i] > 0 {
        i += 1
        if i == n { break }
      }
      return i
    }
    fn halved(x) {
      var y = x
      while true {
        y /= 2
        if y < 1 { return {y, big: x > 9} }
      }
    }
    fn walk(last) {
      var total = 0.0
      for i in 2..9 {
        if i > last { break }
        total += normal([])
      }
      return total
    }
    fn plain_walk() {
      var total = 0.0
      for i in 2..6 { total += normal([]) }
      return total
    }
    state counts = map(positives, [[1, 2, 3], [1, 0, 3], [0, 1, 1]])
    state halves = map(halved, [3.0, 20])
    state walks = zeros([2])
    const first = positives([4, 4, 0])
    state sized = zeros([first])
    generation {
      with seed(1) { walks[0] = walk(5 * gen) }
      with seed(1) { walks[1] = plain_walk() }
      for i in 0..100 {
        if i == 1 { continue }
        if sum(f(ones([5, 2]) * i)) > 25 { break }
      }
    }
    """
    found = final_values(tmp_path, source, "-g", 1, *target)
    assert found["counts"].tolist() == [3, 1, 0]
    assert (found["halves.y"].tolist(), found["halves.big"].tolist()) == ([0.75, 0.625], [0, 1])
    assert found["walks"][0] == found["walks"][1] != 0
    assert found["sized"].shape == (2,)
    assert evoc_json("run", "program.evo", "-g", 1, *target)["evaluations"] == 3 * 5


def test_each_update_is_its_operator(tmp_path):
    symbols = ["+", "-", "*", "/", "//", "%", "**", "@"]
    source = "state y = uniform([3, 3], 1, 2)\n" + "".join(
        f"state a{i} = {{x: 3 * y}}\na{i}.x[1:] {symbol}= y[:{3 if symbol == '@' else 2}]\n"
        f"state b{i} = 3 * y\nb{i}[1:] = b{i}[1:] {symbol} y[:{3 if symbol == '@' else 2}]\n"
        for i, symbol in enumerate(symbols)
    )
    found = final_values(tmp_path, source, "-g", 0)
    for i in range(len(symbols)):
        assert_same_bits(found[f"a{i}.x"], found[f"b{i}"])
        assert (found[f"b{i}"][1:] != 3 * found["y"][1:]).all()


def test_an_update_draws_its_index_once(tmp_path):
    source = "state x = 100 * arange(9)\ngeneration { x[randint([], 9)] += 1 }\n"
    added = final_values(tmp_path, source, "-g", 60)["x"] - 100 * np.arange(9)
    assert added.sum() == 60
    assert (added > 0).all()


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("updates", [7, 900])
def test_a_scatter_takes_an_index_for_each_axis(tmp_path, updates, target):
    source = f"""state base = normal([4, 5, 2])
    state i = randint([{updates}, 1], 8) - 4
    state j = randint([3], 5)
    state v = normal([{updates}, 3, 2])
    state added = scatter_add(base, (i, j), v)
    state least = scatter_min(base, (i, j, 1), v[:, :, 0])
    state set = scatter(base, (where(i < 0, 99, i), j), v, mask = i >= 0)
    """
    found = final_values(tmp_path, source, "-g", 0, *target)
    i, j, v = found["i"], found["j"], found["v"]
    added, least, placed = (found["base"].copy() for _ in range(3))
    np.add.at(added, (i, j), v)
    np.minimum.at(least, (i, j, 1), v[:, :, 0])
    placed[i[i[:, 0] >= 0], j] = v[i[:, 0] >= 0]
    for name, wanted in (("added", added), ("least", least), ("set", placed)):
        assert_same_bits(found[name], wanted)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("parameter", "islands"),
    [
        ("t", "map(f, stack(pop, pop))"),
        ("t: {op: int[n], tree: {value: [n, 2]}}", "f(stack(pop, pop))"),
    ],
)
def test_an_objective_takes_a_record(tmp_path, parameter, islands, target):
    source = f"""objective f({parameter}) = max(t.tree.value[:, 1] * t.op) + t.bias
    state pop = {{op: randint([8, 4], 3), tree: {{value: normal([8, 4, 2])}}, bias: normal([8])}}
    state F = f(pop)
    state one = f(pop[3])
    state some = f(pop, active = arange(8) < 2)
    state islands = {islands}
    """
    found = final_values(tmp_path, source, "-g", 0, *target)
    products = found["pop.tree.value"][:, :, 1] * found["pop.op"].astype(np.float32)
    scores = products.max(axis=1) + found["pop.bias"]
    assert_same_bits(found["F"], scores)
    assert_same_bits(found["one"], scores[3])
    assert_same_bits(found["some"], np.where(np.arange(8) < 2, scores, np.float32("nan")))
    assert_same_bits(found["islands"], np.stack([scores, scores]))
    assert evoc_json("run", "program.evo", "-g", 0, *target)["evaluations"] == 8 + 1 + 2 + 16


def test_an_annotation_lets_the_first_call_take_one_individual():
    Path("a.evo").write_text(
        "objective f(t: {a: [n]}) = sum(t.a * t.b)\ntrack y = f({a: [1, 2], b: [3, 4]})\n"
    )
    assert evoc_json("run", "a.evo", "-g", 0)["tracks"]["y"] == 11


def returning_block(pick, depth):
    """Updates two vectors, and returns them as they are, swapped, scaled or replaced."""
    for _ in range(pick([0, 1, 2])):
        a, b = pick(["ab", "ba"])
        update = f"{a}[(x + {pick(range(40))}) % 40] = {b}[x % 40] + {pick(range(9))}"
        yield pick([update, ("for k in 0..x % 3", [update, f"{b}[k] += 1"])])
    for _ in range(pick([1, 2]) * (depth > 0)):
        condition = f"(x + a[x % 40]) % {pick([2, 3])} == 0"
        yield f"if {condition}", list(returning_block(pick, depth - 1))
    results = [pick([name] * 5 + ["a", "b", "p", f"{name} * 2 % 101"]) for name in "ab"]
    yield f"return pair({', '.join(results)})"


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", range(4))
def test_branches_that_return_vectors_are_those_of_python(tmp_path, seed, target):
    body = list(returning_block(random.Random(seed).choice, 2))
    source = f"""
    fn pair(a, b) = {{a, b}}
    fn f(p, q, x) {{
      var a = p
      var b = q
      {as_evo(body)}
    }}
    fn walk(first) {{
      var s = pair(arange(40), arange(40) + first)
      for i in 0..5 {{ s = f(s.a, s.b, first + 7 * i) }}
      return s.a - 3 * s.b
    }}
    state rows = zeros([37, 40], int)
    state whole = zeros([40], int)
    generation {{
      rows = map(walk, arange(37) + gen)
      whole = walk(gen)
    }}
    """
    names = {"pair": lambda a, b: (a, b)}
    exec("\n".join(["def f(p, q, x):", " a, b = +p, +q", *as_python(body, " ")]), names)

    def walk(first):
        a, b = np.arange(40), np.arange(40) + first
        for i in range(5):
            a, b = names["f"](a, b, first + 7 * i)
        return a - 3 * b

    values = final_values(tmp_path, source, "-g", 1, *target)
    np.testing.assert_array_equal(values["rows"], [walk(first) for first in range(1, 38)])
    np.testing.assert_array_equal(values["whole"], walk(1))
