"""Errors as data, what a fault says, and what a program prints."""

import pickle

import numpy as np
import pyevoc
import pytest


def test_a_compile_error_has_each_diagnostic(tmp_path):
    path = tmp_path / "odd:1:2: error: name.evo"
    path.write_text("state x = λ + ones([2])\nstate y = ones([2]) + zeros([3])\ntrack z = x\n")
    with pytest.raises(pyevoc.CompileError) as caught:
        pyevoc.compile(path)
    error = pickle.loads(pickle.dumps(caught.value))
    first, second = error.diagnostics
    assert (first.file, first.line, first.column, first.end_column) == (str(path), 1, 11, 12)
    assert first.message == "'λ' is not defined"
    assert (second.line, second.source_line) == (2, "state y = ones([2]) + zeros([3])")
    assert (error.file, error.line, error.column) == (str(path), 1, 11)
    assert str(error) == f"{first.text}\n{second.text}"


FAULTY = """extern objective f(x: real[1])
state x = zeros([3, 1])
generation {
  x += f(x)[:, none]
  print("x", x[:, 0])
  assert(x < 5, "too far")
}
"""


def test_a_fault_has_its_place_and_its_values_and_prints_first(capsys):
    calls = []

    def f(x):
        calls.append(x)
        return np.arange(3)

    with pytest.raises(pyevoc.RunError, match=r"(?s)at \[2, 0\].*`x` is 6.0") as caught:
        pyevoc.compile(FAULTY).run(externs={"f": f})
    (fault,) = caught.value.diagnostics
    assert (fault.line, fault.message) == (6, "assertion failed: too far (in generation 3)")
    assert len(calls) == 3
    assert capsys.readouterr().err.splitlines() == [
        f"[generation {g}] x [0.0, {g}.0, {2 * g}.0]" for g in (1, 2, 3)
    ]


def test_a_run_that_asks_prints_and_is_explained_too(capsys):
    run = pyevoc.compile(FAULTY).start()
    run.tell(np.ones(len(run.ask())))
    assert capsys.readouterr().err == "[generation 1] x [1.0, 1.0, 1.0]\n"
    run.ask()
    with pytest.raises(pyevoc.RunError, match=r"`x` is 9\.0"):
        run.tell([0, 8, 0])
