"""Loops, branches, records, modules and inputs, against values worked out in Python."""

import json
import signal
import subprocess
import time

import numpy as np
import pytest
from support import BUILD, ROOT, TARGETS, defines, evoc, evoc_json, final_values, tool

on_every_target = pytest.mark.parametrize("target", TARGETS)


def values(folder, source, *options):
    return {name: x.tolist() for name, x in final_values(folder, source, *options).items()}


@on_every_target
def test_each_row_has_its_own_loop(tmp_path, target):
    source = """
        fn collatz(start) {
          var n = start
          var steps = 0
          while n != 1 {
            if n % 2 == 0 { n = n // 2 } else { n = 3 * n + 1 }
            steps = steps + 1
          }
          return steps
        }
        fn triangle(n) {
          var table = zeros([6], int)
          for i in 0..n {
            for j in i..n { table[(i * j) % 6] = table[(i * j) % 6] + 1 }
          }
          return table
        }
        fn kind(x) {
          if x < 3 { return -1 }
          if x < 6 {
            if x == 4 { return 0.5 }
          } else if x > 35 { return nan }
          return x * 2
        }
        state steps = map(collatz, arange(1, 42))
        state tables = map(triangle, arange(19))
        state kinds = map(kind, arange(37))
        const known = collatz(27)
        state sized = ones([known]).size
    """

    def collatz(n):
        return 0 if n == 1 else 1 + collatz(3 * n + 1 if n % 2 else n // 2)

    final = values(tmp_path, source, "-g", 0, *target)
    assert final["steps"] == [collatz(n) for n in range(1, 42)]
    cells = [[i * j % 6 for i in range(n) for j in range(i, n)] for n in range(19)]
    assert final["tables"] == [[row.count(cell) for cell in range(6)] for row in cells]
    np.testing.assert_equal(final["kinds"], [-1, -1, -1, 6, 0.5, *range(10, 72, 2), np.nan])
    assert final["sized"] == 111


@on_every_target
def test_loops_and_branches_over_whole_populations(tmp_path, target):
    source = """
        state X = reshape(arange(80000), [400, 200])
        state a = 1
        state b = 2
        generation {
          for i in 0..gen {
            X = X[::-1] + i
            let old = a
            a = b
            b = old + b
          }
          if gen == 2 { X[topk(X[:, 0], 3)] = -1 } else { X = X + 1 }
        }
    """
    x, a, b = np.arange(80000).reshape(400, 200), 1, 2
    for generation in (1, 2):
        for i in range(generation):
            x, a, b = x[::-1] + i, b, a + b
        if generation == 2:
            x[np.argsort(x[:, 0])[:3]] = -1
        else:
            x = x + 1
    assert values(tmp_path, source, "-g", 2, *target) == {"X": x.tolist(), "a": a, "b": b}


@on_every_target
def test_assigning_to_parts_follows_numpy(tmp_path, target):
    lines = [
        "X[1] = 100", "X[2:4, 1] = X[0, :2]", "X[:, -1] = X[:, 0]", "X[k] = X[k + 1]",
        "X[:, k] = -X[:, k]", "X[::2, 1::3] = 7", "X[rows] = X[rows + 1] * 2",
        "X[rows, rows] = rows",
        "X[1:][k] = 55", "X[:, rows[:2]] = X[:, :2]", "X[1:] = X[:-1]", "X[k, k] = X[0, 0]",
    ]  # fmt: skip
    source = "state X = reshape(arange(42), [6, 7])\nstate rows = [4, 0, 4]\nstate k = 2\n"
    expected = {"X": np.arange(42).reshape(6, 7), "rows": np.array([4, 0, 4]), "k": 2}
    source += "".join(f"state after{i} = X\n" for i in range(len(lines)))
    source += "generation {\n" + "".join(f"{line}\nafter{i} = X\n" for i, line in enumerate(lines))
    final = values(tmp_path, source + "}", "-g", 1, *target)
    for i, line in enumerate(lines):
        exec(line, expected)
        assert final[f"after{i}"] == expected["X"].tolist(), line


@on_every_target
def test_records_hold_values_and_functions(tmp_path, target):
    source = """
        objective both(x: [d]) = {total: sum(x), ends: [x[0], x[-1]]}
        fn start(f, size, offset) {
          let x = reshape(arange(size * 3), [size, 3]) + offset
          return {x, score: f(x), f, const size: size, scaled: fn(v) = v * size, age: 0}
        }
        fn step(s) = {..s, x: s.scaled(s.x), score: s.f(s.x), age: s.age + 1}
        state s = start(both, 4, 0)
        state islands = map(fn(i) = start(both, 2, i), arange(3))
        state pool = {x: [[1, 2], [3, 4], [5, 6]], fitness: [3.0, 1.0, 2.0]}
        generation {
          s = step(s)
          s.score.ends[0, 1] = -s.size
          islands = map(step, islands)
          let young = {fitness: [0.5, 9.0, 9.0], x: -pool.x}
          pool = concat(pool, where(young.fitness < pool.fitness, young, pool))[[3, 4, 0]]
          pool[2] = pool[1]
        }
        track best = pool[argmin(pool.fitness)]
    """
    final = values(tmp_path, source, "-g", 1, *target)
    x = np.arange(12).reshape(4, 3)
    assert final.pop("islands.x") == [((x[:2] + i) * 2).tolist() for i in range(3)]
    assert final == {
        "s.x": (4 * x).tolist(),
        "s.score.total": [3, 12, 21, 30],
        "s.score.ends": [[0, -4], [3, 5], [6, 8], [9, 11]],
        "s.age": 1,
        "islands.score.total": [[3, 12], [6, 15], [9, 18]],
        "islands.score.ends": [[[i, i + 2], [i + 3, i + 5]] for i in range(3)],
        "islands.age": [1, 1, 1],
        "pool.x": [[-1, -2], [3, 4], [3, 4]],
        "pool.fitness": [0.5, 1.0, 1.0],
        "best.x": [-1, -2],
        "best.fitness": 0.5,
    }


@on_every_target
def test_only_rows_that_are_evaluated_count_or_fault(tmp_path, target):
    source = """
        objective inner(x: [d]) = sum(x)
        objective f(x: [d]) = 12 // int(x[0]) + inner(x)
        state X = real(arange(5))[:, none]
        state F = f(X, active = X[:, 0] > 0)
        state seen = evaluations
        mutation climb(x) = x + 0 * inner(x)[:, none]
        generation {
          F = f(X, active = X[:, 0] >= gen)
          if gen == 2 { X = climb(X) }
          let each = map(fn(x) = inner(x), X[:2])
          seen = evaluations
          let guarded = gen < 3 and arange(3)[gen] > 0
        }
        track uncounted = inner(X)
    """
    final = values(tmp_path, source, "-g", 3, *target)
    np.testing.assert_equal(final["F"], [np.nan, np.nan, np.nan, 7, 7])
    assert final["seen"] == 4 + (4 + 2) + (3 + 5 + 2) + (2 + 2)
    for budget, end in [(19, (1, 10)), (20, (2, 20))]:
        result = evoc_json("run", tmp_path / "program.evo", "--evaluations", budget, *target)
        assert (result["generations"], result["evaluations"]) == end


@on_every_target
def test_a_fault_ends_a_loop_that_would_be_endless(tmp_path, target):
    (tmp_path / "a.evo").write_text("""
        fn first_zero(x) {
          var i = 0
          while x[i] != 0 { i = i + 1 }
          return i
        }
        state found = map(first_zero, ones([20, 4]))
    """)
    message = evoc("run", "a.evo", *target, status=3, cwd=tmp_path).stderr
    assert message.startswith("a.evo:4:19: error: an index is out of range")


@on_every_target
def test_the_side_that_a_where_discards_is_still_checked(tmp_path, target):
    (tmp_path / "a.evo").write_text("""param on = false
        state at = [0, 1, 2, 9]
        fn f(x: [4]) {
          var y = x
          for t in 0..3 { y = where(on, y / (1 + real(arange(8)[at + t])) / y, y + 1) }
          return y
        }
        state X = map(f, normal([64, 4]))
    """)
    assert "out of range" in evoc("run", "a.evo", *target, status=3, cwd=tmp_path).stderr


def interrupted(folder, *options):
    """The message of a run of a.evo that is interrupted once it has begun its trace."""
    command = [BUILD / "bin" / "evoc", "run", "a.evo", "--trace", "t.csv", *options]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            while process.poll() is None and not (folder / "t.csv").exists():
                time.sleep(0.05)
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            message = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    return message


def test_very_many_short_loops_can_be_interrupted(tmp_path):
    (tmp_path / "a.evo").write_text("""fn spin(x) {
          var y = x
          for t in 0..60000 { y = sin(y + x) }
          return y
        }
        state total = 0.0
        generation { total = sum(map(spin, uniform([20000000]))) }""")
    assert "abandoned" in interrupted(tmp_path, "--threads", "1")


@pytest.mark.parametrize("target", TARGETS[:3])
@pytest.mark.parametrize("body", ["x = spin(x)", "x = map(spin, x)"])
def test_an_endless_loop_can_be_interrupted(tmp_path, body, target):
    (tmp_path / "a.evo").write_text(f"""fn spin(x) {{
          var y = x
          while gen == 2 and all(y == y) {{ y = y + 1 }}
          return y
        }}
        state x = zeros([64])
        generation {{ {body} }}
        track t = x[0]""")
    assert "line 3" in interrupted(tmp_path, *target)
    assert (tmp_path / "t.csv").read_text() == "generation,t\n0,0.0\n1,0.0\n"


def test_modules_are_found_beside_their_importer(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "base.evo").write_text("const λ = 3\nfn sum(x) = 10 * core.sum(x)")
    (tmp_path / "lib" / "mine.evo").write_bytes(
        '\ufeffimport "base.evo" as base\r\nfn f(x) =\tbase.sum(x) + base.λ + sum(x)\r\n'.encode()
    )
    source = (
        'import problems, "lib/mine.evo" as mine\nstate μ = mine.f([1, 2]) + problems.sphere([2])'
    )
    assert values(tmp_path, source, "-g", 0) == {"μ": 40}

    def code_hash():
        recording = evoc("run", tmp_path / "program.evo", "--record", "/dev/stdout").stdout
        return json.loads(recording.splitlines()[0])["code_hash"]

    before = code_hash()
    evoc("run", tmp_path / "program.evo", "--trace", tmp_path / "lib" / "base.evo", status=2)
    (tmp_path / "lib" / "base.evo").write_text("const λ = 4\nfn sum(x) = x[0]")
    assert code_hash() != before
    (tmp_path / "lib" / "base.evo").write_text('import "mine.evo" as again')
    assert "imports itself" in evoc("run", tmp_path / "program.evo", status=2).stderr
    (tmp_path / "lib" / "base.evo").write_text("state x = 1")
    assert "base.evo:1:7: error: a module" in evoc("run", tmp_path / "program.evo", status=2).stderr


@on_every_target
def test_inputs_bind_sizes(tmp_path, target):
    np.savez(tmp_path / "net.npz", **{"layer.weight": np.asfortranarray([[1, 2, 3], [4, 5, 6]])})
    (tmp_path / "points.csv").write_text("x;y\r\n0,5;1\r\n2;-1\r\n")
    source = """
        input W: real[d, m] = "net.npz:layer.weight"
        input points: real[n, d]
        state y = points @ W + n * m
    """
    final = values(tmp_path, source, "--input", f"points={tmp_path}/points.csv", *target)
    assert final["y"] == [[10.5, 12, 13.5], [4, 5, 6]]


def test_a_bundle_keeps_its_inputs_and_refuses_other_sizes(tmp_path):
    for name, text in {"a": "1 2 3", "b": "4 5 6", "c": "1 2", "d": "1 2.5 3"}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    (tmp_path / "p.evo").write_text("input x: int[n]\ntrack total = sum(x)")
    evoc("compile", "p.evo", "--input", "x=a.txt", "-o", "p.evob", cwd=tmp_path)

    def run(*options, status=0):
        return tool("evo-run", "p.evob", "--json", *options, status=status, cwd=tmp_path)

    assert json.loads(run().stdout)["tracks"] == {"total": 6}
    assert json.loads(run("--input", "x=b.txt").stdout)["tracks"] == {"total": 15}
    assert "c.txt" in run("--input", "x=c.txt", status=2).stderr
    assert "2.5" in evoc("run", "p.evo", "--input", "x=d.txt", status=2, cwd=tmp_path).stderr
    assert "--input x=FILE" in evoc("run", "p.evo", status=2, cwd=tmp_path).stderr
    assert "no such input" in evoc("run", "p.evo", "--input", "y=a", status=2, cwd=tmp_path).stderr


def test_an_objective_on_the_whole_population_gets_a_warning(tmp_path):
    (tmp_path / "a.evo").write_text("objective f(x: [n, d]) = sum(x, 1)\nstate F = f(ones([4, 3]))")
    assert "a.evo:1:16: warning: 'f' takes the whole" in evoc("run", "a.evo", cwd=tmp_path).stderr


def test_a_plan_too_large_for_the_machine_is_refused(tmp_path):
    (tmp_path / "a.evo").write_text("state small = 1\nstate huge = normal([1000000, 1000000])")
    for target in ("cpu", "reference"):
        message = evoc("run", tmp_path / "a.evo", "--target", target, status=2).stderr
        assert "memory" in message
        assert target == "reference" or "huge (f32[1000000, 1000000]" in message


def test_more_than_two_billion_elements_index_correctly(tmp_path):
    """The tensor is of bools, and takes 2.2 GB."""
    (tmp_path / "a.evo").write_text("""
        const rows = 33000
        const columns = 70000
        state marks = arange(rows)[:, none] * 2 == arange(columns)
        state last = rows - 1
        track found = [argmax(marks[last]), argmax(marks[:, 2 * last]), sum(marks)]
        track far = reshape(marks, [columns, rows])[69999, 28998 + arange(-1, 2)]
        track size = marks.size
    """)
    tracks = evoc_json("run", tmp_path / "a.evo", "-g", 0, "--target", "cpu")["tracks"]
    assert 32999 * 70000 + 65998 == 69999 * 33000 + 28998
    assert tracks == {
        "found": [65998, 32999, 33000],
        "far": [False, True, False],
        "size": 2310000000,
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fn f{n}(x) = f{m}(x) + f{m}(x)", "more than 100000 operations"),
        ("fn f{n}(x) = f{m}([x, x])", "more than 100000 operations"),
        ("fn f{n}(x) = f{m}({{a: x, b: x}})", "more than 100000 operations"),
    ],
)
def test_a_program_that_doubles_with_each_line_is_refused(tmp_path, line, cause):
    lines = [line.format(n=n, m=n - 1) for n in range(1, 60)]
    (tmp_path / "a.evo").write_text("\n".join(["fn f0(x) = x", *lines, "state x = f59(1)"]))
    assert cause in evoc("run", tmp_path / "a.evo", status=2).stderr


def test_the_examples_learn():
    def tracks(name, *options):
        return evoc_json("run", ROOT / "examples" / name, "--target", "cpu", *options)["tracks"]

    assert tracks("openes.evo")["fitness"] < 1e-4
    assert tracks("cartpole.evo", "-g", 0)["mean_steps"] < 60
    assert tracks("cartpole.evo", "-g", 40)["mean_steps"] > 190
    # The cities lie on a circle, so the best tour is the polygon.
    assert tracks("tsp.evo", "-g", 2000)["shortest"] == pytest.approx(40 * np.sin(np.pi / 20), 1e-5)
    assert tracks("de.evo", *defines(N=100, D=10), "-g", 600)["best"] < 1e-3
    assert tracks("pso.evo", *defines(N=100, D=10), "-g", 600)["best"] < 1e-3


def test_a_record_can_start_again_with_the_same_function(tmp_path):
    source = """
        fn start(f, k) = {x: [[1, 2], [3, 4]], all: fn(X) = k * map(f, X)}
        state s = start(sum, 2)
        generation {
          s.x = s.x + 1
          if gen == 2 { s = start(sum, K) }
          s[1].x = 0
        }
        track totals = s.all(s.x)
    """
    assert values(tmp_path, source.replace("K", "2"), "-g", 2)["totals"] == [6, 0]
    (tmp_path / "other.evo").write_text(source.replace("K", "3"))
    assert "'all' differs" in evoc("run", tmp_path / "other.evo", status=2).stderr
