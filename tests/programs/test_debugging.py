"""print, assert, what a fault says, --find-nan, and tracks of the generation's own names."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from support import FAMILIES, ON_EMULATOR, TARGETS, evoc, evoc_json, final_values, tool

pytestmark = pytest.mark.usefixtures("in_tmp_path")

IN_ONE_BLOCK = pytest.param(
    (*ON_EMULATOR, "--cuda-schedule=launches=block"), id="block", marks=pytest.mark.cuda
)
EVERYWHERE = [*TARGETS, IN_ONE_BLOCK]


def run(source, *options, **keywords):
    Path("a.evo").write_text(source)
    return evoc("run", "a.evo", *options, **keywords)


def printed(source, *options, **keywords):
    return run(source, *options, **keywords).stderr.splitlines()


NESTED = """\
objective cost(x: [d]) {
  print("begins", x)
  for i in 0..d {
    if x[i] % 3 == 0 { print("third", x[i]) }
    print("sees", map(fn(k) {
      if k == x[i] % 4 { print("inner", k) }
      return k
    }, arange(2)))
  }
  print("ends")
  return real(sum(x))
}
state X = reshape(arange(6), [3, 2])
print("first")
generation {
  X += 1
  let scores = cost(X, active = X[:, 0] != 3)
  var n = 0
  while n < gen {
    print("n", n)
    n += 1
  }
}
fn shown(v) {
  print("tracked", v)
  return v
}
track top = shown(max(X))
"""


def nested_in_python(generations):
    yield "[generation 0] first"
    yield "[generation 0] tracked 5"
    for gen in range(1, generations + 1):
        for row, x in enumerate((np.arange(6).reshape(3, 2) + gen).tolist()):
            if x[0] == 3:
                continue
            place = f"[generation {gen}, individual {row} of cost"
            yield f"{place}] begins {x}"
            for i, gene in enumerate(x):
                if gene % 3 == 0:
                    yield f"{place}, i = {i}] third {gene}"
                if gene % 4 < 2:
                    yield f"{place}, i = {i}, row {gene % 4}] inner {gene % 4}"
                yield f"{place}, i = {i}] sees [0, 1]"
            yield f"{place}] ends"
        yield from (f"[generation {gen}, pass {n}] n {n}" for n in range(gen))
        yield f"[generation {gen}] tracked {5 + gen}"


@pytest.mark.parametrize("target", EVERYWHERE)
def test_lines_come_in_the_order_of_a_plain_program(target):
    assert printed(NESTED, "-g", 3, *target) == list(nested_in_python(3))


def test_a_bundle_and_a_batch_print():
    Path("a.evo").write_text(NESTED)
    evoc("compile", "a.evo", "-o", "a.evob", "--target", "cpu")
    done = tool("evo-run", "a.evob", "-g", 1, "--json")
    assert done.stderr.splitlines() == list(nested_in_python(1))
    assert json.loads(done.stdout)["generations"] == 1
    lines = printed(NESTED, "-g", 1, "--runs", 3)
    for number in range(3):
        own = [line.replace(f"run {number}, ", "") for line in lines if f"run {number}," in line]
        assert own == list(nested_in_python(1))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("[0.1, -0.0, nan, -inf, 1e-40]", "[0.1, -0.0, nan, -inf, 1e-40]"),
        ("f64(1) / 3, bf16(1.5), [true, false]", "0.3333333333333333 1.5 [true, false]"),
        ("i64(1) - 9223372036854775807, i64([2, -1]) ** 3", "-9223372036854775806 [8, -1]"),
        (
            '{a: 1, b: {c: [[2], [3]]}, f: sum, t: "x"}, none',
            "{a: 1, b: {c: [[2], [3]]}, t: x} none",
        ),
        ("arange(65)", "[0, 1, 2, 3, 4, 5, 6, 7, ..., 57, 58, 59, 60, 61, 62, 63, 64] (int[65])"),
        ('"\x1b[2J{} %s"', " [2J{} %s"),
    ],
)
def test_values_are_exact(value, text, target):
    assert printed(f"state x = 0\nprint({value})\n", "-g", 0, *target) == [f"[generation 0] {text}"]


@pytest.mark.parametrize("target", EVERYWHERE)
def test_spell_writes_the_words_that_the_run_picks(target):
    source = """
    fn sentence(k) = spell("a| + |{} * |x{}|", [0, 1, 2, 3, -1, 4, 5], [0, 0, 2.5, k, 0, 0, 0])
    state k = 0
    generation {
      k += 3
      print("is", sentence(k), spell("0|1", (arange(300) + k) % 2))
    }
    """
    assert printed(source, "--generations", 2, *target) == [
        "[generation 1] is a + 2.5 * x3 " + "10" * 150,
        "[generation 2] is a + 2.5 * x6 " + "01" * 150,
    ]


def test_a_large_tensor_shows_the_corners_that_numpy_does():
    (line,) = printed("state x = reshape(arange(1500), [30, 50])\nprint(x)\n", "-g", 0)
    corners = np.array2string(np.arange(1500).reshape(30, 50))
    assert re.findall(r"\d+|\.\.\.", line)[1:-2] == re.findall(r"\d+|\.\.\.", corners)


@pytest.mark.parametrize("target", TARGETS)
def test_output_is_bounded(target):
    source = """fn work(row) {
      for i in 0..row % 7 { print(row, i) }
      return row
    }
    state rows = arange(3000)
    generation { rows = map(work, rows) }
    """
    pairs = [(row, i) for row in range(3000) for i in range(row % 7)]
    lines = printed(source, "-g", 40, *target)
    assert lines[:32] == [f"[generation 1, row {r}, i = {i}] {r} {i}" for r, i in pairs[:32]]
    assert lines[32] == f"[generation 1] ... and {len(pairs) - 32} more from a.evo:2"
    assert len(lines) == 1001
    assert "EVOC_PRINT_LIMIT" in lines[-1]


def test_the_generation_of_a_fault_prints_past_the_limit(monkeypatch):
    monkeypatch.setenv("EVOC_PRINT_LIMIT", "2")
    lines = printed("state x = 0\ngeneration { print(gen)\nassert(gen < 9) }\n", status=3)
    assert lines[:2] == ["[generation 1] 1", "[generation 2] 2"]
    assert lines[2].startswith("note: print has written 2 lines")
    assert lines[3:5] == [
        "[generation 9] 9",
        "a.evo:3:1: error: assertion failed (in generation 9)",
    ]


@pytest.mark.parametrize("target", TARGETS)
def test_nothing_is_printed_after_a_fault(target):
    source = """state x = arange(4)
    fn shown(v) {
      print("last", v)
      return v
    }
    generation {
      for i in 0..9 {
        print("before", i)
        x[0] = x[2 * i + gen]
        if i >= 0 { print("after", i) }
      }
      x = map(shown, x)
    }
    track first = shown(x[0])
    """
    lines = [line.split("] ")[1] for line in printed(source, *target, status=3) if line[0] == "["]
    assert lines == ["last 0", "before 0", "after 0", "before 1", "after 1", "before 2"]


NOISY = """\
import shade
objective noisy(x: [d]) {
  var total = 0.0
  for i in 0..3 {
    # print(normal([2]), total)
    total += sum((x - 0.1 * normal([d])) ** 2)
  }
  # assert(total + uniform([1]) > 0, "a square")
  return total + uniform([1])[0]
}
mutation jitter(x) {
  # print(x[0], normal([1]))
  return x + 0.01 * normal(x.shape)
}
state s = shade.start(noisy, fill([4], -1), 1, size = 12)
generation {
  # print(noisy(s.x), evaluations)
  s = shade.step(s)
  s.x = jitter(s.x)
}
"""


@pytest.mark.parametrize("target", TARGETS)
def test_print_and_assert_change_no_bit(target):
    results = []
    for source in (NOISY, NOISY.replace("# ", "")):
        done = run(source, "-g", 5, "--json", *target)
        result = json.loads(done.stdout)
        results.append((result["state_hash"], result["evaluations"]))
    assert "[generation 5, individual 3 of noisy, i = 1]" in done.stderr
    assert results[0] == results[1]


WALK = """\
param limit = 2.5
objective cost(x: [d]) {
  CHECK
  return sum(x)
}
state X = zeros([40, 3])
generation {
  X += 0.3 * normal([40, 3])
  let scores = cost(X)
}
track genes = X
"""


def walk():
    """The genes of each generation, where nothing is checked."""
    rows = run(WALK.replace("CHECK", ""), "-g", 60, "--trace", "/dev/stdout").stdout.splitlines()
    return np.loadtxt(rows[1:], np.float32, delimiter=",")[:, 1:].reshape(-1, 40, 3)


def numbers_in(pattern, text):
    return np.array(json.loads(re.search(pattern, text)[1]), np.float32)


@pytest.mark.parametrize("target", EVERYWHERE)
@pytest.mark.parametrize(
    "check",
    ['assert(all(x < limit), "far")', 'assert(x < limit, "far")', 'forbid(any(x >= limit), "far")'],
)
def test_a_fault_gives_the_first_individual_and_its_value(check, target):
    genes = walk()
    generation, row, gene = np.argwhere(genes >= 2.5)[0]
    text = run(WALK.replace("CHECK", check), *target, status=3).stderr
    assert f"far (in generation {generation})" in text
    assert (
        f"note: in individual {row} of cost\nnote: the first element to fail is at [{gene}]" in text
    )
    assert numbers_in(r"`x` is (.*)", text) == genes[generation, row, gene]
    assert "`limit` is 2.5" in text
    np.testing.assert_array_equal(numbers_in(r"is x = (.*)", text), genes[generation, row])


@pytest.mark.parametrize(
    ("statement", "notes"),
    [
        ("x[0] = x[gen + 1]", ["`gen + 1` is 4"]),
        ("x[:2] = x[-2 * gen * arange(2)]", ["fail is at [1]", "`-2 * gen * arange(2)` is -6"]),
        ("x = 8 // (x - gen)", ["fail is at [1]", "`(x - gen)` is 0"]),
        ("x = int(sqrt(x - 1.5))", ["fail is at [0]", "`sqrt(x - 1.5)` is nan"]),
        ("for i in 0..gen { x[:2] = x[i + 1 : i + 3] }", ["in i = 2", "is 3"]),
        ("x = randint([4], 3 - gen)", ["`3 - gen` is 0"]),
        ("x = map(fn(v) = x[v + gen], arange(4) // 2)", ["in row 2", "`v + gen` is 4"]),
    ],
)
def test_each_kind_of_fault_gives_its_value(statement, notes):
    text = run(f"state x = arange(4)\ngeneration {{ {statement} }}\n", status=3).stderr
    assert all(note in text for note in notes), text


def test_an_assertion_is_a_fault_of_the_run_even_if_it_is_known():
    Path("a.evo").write_text('state x = 0\nassert(1 > 2, "never")\n')
    evoc("inspect", "a.evo")
    assert "assertion failed: never (in generation 0)" in evoc("run", "a.evo", status=3).stderr


def test_a_fault_is_explained_after_a_resumption_and_without_calling_an_extern_again():
    source = """extern objective f(x: real[1])
    state x = zeros([2, 1])
    generation {
      x += f(x)[:, none]
      assert(x < 7)
    }
    """
    bound = ("--extern", "f=each:echo called >> calls; echo 1.5", "--workers", 1)
    run(source, *bound, "-g", 2, "--checkpoint", "a.ckpt")
    text = run(source, *bound, "--resume", "a.ckpt", status=3).stderr
    assert "`x` is 7.5" in text
    assert len(Path("calls").read_text().split()) == 2 * 5
    plain = WALK.replace("CHECK", "assert(x < limit)")
    run(plain, "-g", 3, "--checkpoint", "b.ckpt")
    assert run(plain, "--resume", "b.ckpt", status=3).stderr == run(plain, status=3).stderr


def test_a_fault_is_explained_under_a_memory_limit():
    source = """objective f(x: [d]) {
      assert(x < 4.5)
      return sum(x)
    }
    state F = f(normal([50000, 64]))
    """
    limited = run(source, "--memory-limit", "2MiB", status=3).stderr
    assert "the individual is" in limited
    assert limited == run(source, status=3).stderr


def test_a_nan_that_the_library_would_repair_is_found():
    source = """import de, problems
    state s = de.start(problems.sphere, [-1, -1], 1, size = 8)
    generation { s = de.step(s, strategy = fn(x, weight) = log(x)) }
    """
    text = run(source, "--find-nan", status=3).stderr
    assert text.startswith("a.evo:3:60: error: the first NaN arises here: log(-")
    assert "it reaches the library's module" in text


def test_a_copy_of_the_library_may_hand_it_the_scores_of_idle_rows():
    Path("mine.evo").write_text(evoc("list", "--source", "rvea").stdout)
    source = """import "mine.evo" as mine
    objective costs(x: [d]) = [x[0], 1 - x[0] + sum(x[1:])]
    state s = mine.start(costs, zeros([7]), 1)
    generation { s = mine.step(s) }
    """
    assert "no NaN that the run has computed" in run(source, "-g", 3, "--find-nan").stderr


def test_a_compared_nan_is_a_warning_and_a_harmless_one_hides_no_fault():
    source = """state x = [-1.0, 4]
    state n = 0
    generation {
      x = where(x > 0, sqrt(x), x)
      if gen == 2 { n += sum(log(x) > 0) }
      assert(gen < LAST, "unrelated")
    }
    """
    text = run(source.replace("LAST", "4"), "--find-nan", status=3).stderr
    assert text.startswith(
        "a.evo:5:30: warning: a NaN arises here: log(-1.0) is NaN (in generation 2)"
    )
    assert "error: assertion failed: unrelated (in generation 4)" in text
    assert "NaN" not in run(source.replace("LAST", "1"), "--find-nan", status=3).stderr


def test_nans_of_16_bits_keep_their_places():
    source = """state x = [-1.0]
    state y = bf16(x)
    generation {
      y = bf16(log(x))
      x = where(x > 0, real(bf16(sqrt(x))), x)
    }
    """
    assert "here: log(-1.0)" in run(source, "--find-nan", status=3).stderr


def test_the_first_nan_that_matters_is_found():
    harmless = "let unused = where(x > 0, log(x), 0)"
    source = WALK.replace("CHECK", harmless).replace("sum(x)", "sum(unused + sqrt(limit - x))")
    genes = walk()
    generation, row, gene = np.argwhere(genes > 2.5)[0]
    text = run(source, "--find-nan", status=3).stderr
    assert text.startswith("a.evo:4:23: error: the first NaN arises here: sqrt(")
    assert numbers_in(r"sqrt\((.*?)\) is NaN", text) == 2.5 - genes[generation, row, gene]
    assert f"(in generation {generation})" in text
    assert f"in individual {row} of cost" in text
    assert f"at the element [{gene}]" in text
    assert text.endswith("it reaches the score of 'cost'\n")
    np.testing.assert_array_equal(numbers_in(r"individual is (.*)", text), genes[generation, row])

    earlier = ("-g", generation - 1, "--json")
    done = run(source, "--find-nan", *earlier)
    assert "no NaN" in done.stderr
    assert (
        json.loads(done.stdout)["state_hash"] == evoc_json("run", "a.evo", *earlier)["state_hash"]
    )


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("real(f64(z / z)) @ ones([2, 2])", "0.0 / 0.0 is NaN"),
        ("real(bf16(cumsum(1 / z - inf)))", "inf - inf is NaN"),
        ("sort(z + sum([1, -1] / z))[::-1]", "this sum or product meets both inf and -inf"),
        ("cholesky(z - eye(2))[0]", "cholesky fails on this matrix"),
        ("z + mean(f(z[:, none], active = z > 0))", "a row that was not active"),
        ("scatter_add(z, [1], (z[:1] - 1) ** 0.5)", "-1.0 ** 0.5 is NaN"),
    ],
)
def test_a_nan_is_followed_through_other_operations(value, cause, precision):
    source = f"""objective f(x: [1]) = x[0]
    state z = zeros([2])
    state y = z
    generation {{ y = {value} }}
    """
    text = run(source, "--find-nan", "--precision", precision, status=3).stderr
    assert text.startswith("a.evo:4:")
    assert cause in text
    assert "it reaches the state 'y'" in text


@pytest.mark.parametrize(
    "start", ["lshade.start(f, low, 5)", "cmaes.start(f, low, 5, max_size = 20)"]
)
def test_the_idle_rows_of_the_library_are_no_find(start):
    module = start.split(".")[0]
    source = f"""import {module}
    objective f(x: [d]) = sum(x * x)
    let low = fill([2], -5)
    state s = {start}
    generation {{ s = {module}.step(s) }}
    """
    assert "no NaN" in run(source, "--find-nan", "--evaluations", 600).stderr


LETS = """\
objective f(x: [d]) = sum(x * x)
state X = ones([4, 2])
generation {
  let mean = mean(X)
  let moved = {by: 2 * gen, all: gen > 1}
  let X_before = X
  X = X + real(f(X, active = arange(4) < gen)[0] > 0)
  let top = -1.0
}
track top = max(X)
track before = mean + 0 * top
track move = moved
track twice = 2 * before
track spent = evaluations
stop when X_before[0, 0] == 3
"""


@pytest.mark.parametrize("target", EVERYWHERE)
def test_a_track_sees_the_names_of_the_generation(target):
    rows = list(csv.reader(run(LETS, *target, "--trace", "/dev/stdout").stdout.splitlines()))
    assert rows == [
        ["generation", "top", "before", "move.by", "move.all", "twice", "spent"],
        ["0", "1.0", "nan", "0", "0", "nan", "0"],
        ["1", "2.0", "1.0", "2", "0", "2.0", "1"],
        ["2", "3.0", "2.0", "4", "1", "4.0", "3"],
        ["3", "4.0", "3.0", "6", "1", "6.0", "6"],
    ]


def test_the_names_of_the_generation_hide_nothing_that_a_track_saw(tmp_path):
    source = """const n = 5
    state X = ones([2, 2])
    generation {
      let n = 7
      let max = 0
      let sum = 0
      let x = 9
      let min = 0
    }
    fn by(f, x) = f(x)
    track c = by(min, X)
    track a = n * max(X)
    track b = map(sum, X) + map(fn(x) = x[0], X)
    """
    for generations in (0, 1):
        found = final_values(tmp_path, source, "-g", generations)
        assert (found["a"], found["b"].tolist(), found["c"]) == (5, [3, 3], 1)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_level_agrees_on_a_program_that_prints(family):
    Path("a.evo").write_text(NESTED)
    evoc("check", "a.evo", "-g", 3, "--target", family, "--cuda-schedule", "all")
