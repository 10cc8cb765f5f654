"""What `evoc inspect` says of loops that are not vectorised, against the code that LLVM gets."""

import re
from pathlib import Path

import pytest
from support import evoc, evoc_json

pytestmark = pytest.mark.usefixtures("in_tmp_path")

CPU = ("--target", "cpu", "--cpu", "x86-64-v4")
GIVEN = "state X = normal([64, 128]); state x = normal([512]); state at = randint([512], 512)"


def inspected(*body):
    """The notes of a generation whose body begins on line 6, and its code."""
    lines = ['import "mine.evo" as mine', *GIVEN.split("; "), "generation {", *body, "}"]
    Path("mine.evo").write_text("fn pick(x, at) {\n  return x[at]\n}\n")
    Path("a.evo").write_text("\n".join(lines))
    kernels = evoc_json("inspect", "a.evo", *CPU)["kernels"]
    code = evoc("inspect", "a.evo", *CPU, "--emit", "llvm").stdout
    functions = re.findall(r"^define void @gen.*?^}", code, re.DOTALL | re.MULTILINE)
    return [note for kernel in kernels for note in kernel["cpu_notes"]], "\n".join(functions)


@pytest.mark.parametrize("line", ["X = exp(X) * 2", "X = X - mean(X, axis = 1, keepdims = true)"])
def test_plain_vector_code_has_no_note(line):
    notes, code = inspected(line)
    assert notes == []
    assert "<16 x float>" in code
    assert "masked.gather" not in code


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x = sin(x[at])", "the index depends on the data"),
        ("x = sin(x[arange(512) * 7 % 512])", "the index does not advance evenly"),
        ("x = sin(x[::-1])", "it is taken backwards"),
        ("x = sin(reshape(X, [512, 16])[:, 3])", "the lanes' rows lie 16 elements apart"),
    ],
)
def test_a_gather_is_named_with_its_cause(line, cause):
    notes, code = inspected("let unused = 1", line)
    [note] = notes
    assert (note["kind"], note["line"], note["within"]) == ("gather", 7, None)
    assert re.match(f"[xX] is read lane by lane, since {cause}", note["text"])
    assert "masked.gather" in code or len(re.findall("load (float|<1 x float>)", code)) >= 16


def test_rows_that_are_loaded_in_runs_have_no_note():
    notes, code = inspected("let Y = reshape(X, [1024, 8])", "x = sum(Y * Y, axis = 1)[:512]")
    assert notes == []
    assert "load <4 x float>" in code
    assert "masked.gather" not in code


@pytest.mark.parametrize("value", ["sum(Y * Y, axis = 1)", "sin(Y[:, 3])"])
def test_close_rows_are_picked_out_of_whole_vectors(value):
    notes, code = inspected("let Y = reshape(X, [2048, 4])", f"x = {value}[:512]")
    assert notes == []
    assert set(re.findall(r"load (float|<\d+ x float>)", code)) == {"<16 x float>"}
    assert "masked.gather" not in code


def test_a_scatter_is_named():
    notes, code = inspected("x[argsort(x)] = sin(real(at))")
    assert [note["line"] for note in notes if note["kind"] == "scatter"] == [6]
    assert "masked.scatter" in code


def test_a_note_in_a_module_has_both_lines():
    [note], _ = inspected("x = sin(mine.pick(x, at))")
    assert (note["line"], note["within"]) == (6, "mine.evo:2")
    assert (
        f"  gather  line 6, in mine.evo:2: {note['text']}\n"
        in evoc("inspect", "a.evo", *CPU).stdout
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("x[at[:500]] = 1.5", "500 updates are not vectorised, since their indices may repeat"),
        (
            "for i in 0..gen { x[at[i % 512]] = x[0] }",
            "this loop is not vectorised, since its passes",
        ),
        ("x[0] = X[0] @ X[1]", "a product of 128 terms is not vectorised, since @ adds"),
        ("x[0] = sum(X[0, :2] * X[1, :2])", "2 elements is not vectorised, since that is too few"),
    ],
)
def test_a_scalar_loop_is_named_with_its_cause(line, words):
    notes, _ = inspected(line)
    assert [note["line"] for note in notes if words in note["text"]] == [6]
    assert {note["kind"] for note in notes if words in note["text"]} == {"scalar"}


def test_a_few_rows_with_a_loop_are_left_scalar():
    Path("a.evo").write_text("""fn chase(start, next) {
  var at = start
  for i in 0..50 { at = next[next[next[at]]] }
  return at
}
state next = permutation(512)
state ends = arange(2)
generation { ends = map(fn(start) = chase(start, next), ends) }
""")
    [kernel] = evoc_json("inspect", "a.evo", *CPU)["kernels"]
    assert kernel["cpu_schedule"] == "one element at a time"
    assert [(note["line"], note["text"]) for note in kernel["cpu_notes"]] == [
        (3, "the 2 rows are not vectorised, since that is too few for 16 lanes"),
        (3, "this loop is not vectorised, since its passes run in order"),
    ]


def test_there_are_none_without_the_cpu():
    inspected("x = sin(x[at])")
    kernels = evoc_json("inspect", "a.evo", "--target", "cuda")["kernels"]
    assert [kernel["cpu_notes"] for kernel in kernels] == [[]] * len(kernels)
