"""compile, load, save and inspect."""

import html
import json
import os
import pickle
import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pyevoc
import pytest
from support import BUILD, assert_same_bits, evoc, evoc_json, tool

pytestmark = pytest.mark.usefixtures("in_tmp_path")

WALK = "const N = 4\nstate x = normal([N])\ngeneration { x = x + normal([N]) }\n"
FAULTY = "let a = ones([3])\nstate x = a + ones([4])\n"


@pytest.mark.parametrize("name", ["wlak.evo", Path("wlak.evo"), "state x = 1", "", "-"])
def test_a_missing_file_is_not_taken_for_source(name):
    with pytest.raises(pyevoc.InputError, match="there is no file") as caught:
        pyevoc.compile(name)
    assert not isinstance(caught.value, pyevoc.CompileError)


@pytest.mark.parametrize(("program", "file"), [(FAULTY, "<source>"), ("a b.evo", "a b.evo")])
def test_a_compile_error_has_its_place(program, file):
    Path("a b.evo").write_text(FAULTY)
    with pytest.raises(pyevoc.CompileError) as caught:
        pyevoc.compile(program)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.source_line) == (file, 2, "state x = a + ones([4])")
    assert str(error).startswith(f"{file}:2:{error.column}: error: ")
    printed = evoc("compile", "a b.evo", "-o", "a.evob", status=2).stderr
    assert str(error) == printed.strip().replace("a b.evo", file)


def test_a_warning_is_pythons_and_comes_once():
    with pytest.warns(pyevoc.EvocWarning, match="<source>:1:.*too small for 32 bits") as caught:
        program = pyevoc.compile("state x = ones([2]) * 1e-60\n")
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert program.inspect().text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"defines": {"M": 1}}, "no such const"),
        ({"defines": {"N=2 -D M": 1}}, "is not a name"),
        ({"defines": {"N": None}}, "must be real numbers"),
        ({"inputs": {"w": [1]}}, "no such input"),
        ({"precision": "f16"}, "no precision"),
        ({"target": "gpu"}, "no target"),
        ({"optimization_level": 1}, "no optimization level"),
        ({"memory_limit": -1}, "whole number"),
        ({"memory_limit": 1024, "defines": {"N": 10**6}}, "limit"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(pyevoc.InputError, match=message):
        pyevoc.compile(WALK, **options)


def test_defines_and_inputs_of_every_kind():
    Path("table.csv").write_text("1,2\n3,4\n")
    source = """const N = 1
const E = 1
const V = [0.0]
const B = false
input table: real[r, c]
input array: int[n, m]
input net: record
state x = {n: N, e: E, v: V, b: B, table, array, w: net.body["0"].weight, bias: net.bias}
"""
    array = np.arange(6, dtype=np.uint8).reshape(2, 3).T
    program = pyevoc.compile(
        source,
        defines={"N": np.int64(3), "E": "2 * 4", "V": [0.1, -np.inf], "B": True},
        inputs={
            "table": Path("table.csv"),
            "array": array,
            "net": {"body.0": {"weight": np.eye(2)}, "bias": [0.1]},
        },
        precision="f64",
    )
    assert {name: value.tolist() for name, value in program.start().states.items()} == {
        "x.n": 3,
        "x.e": 8,
        "x.v": [0.1, -np.inf],
        "x.b": True,
        "x.table": [[1, 2], [3, 4]],
        "x.array": array.tolist(),
        "x.w": [[1, 0], [0, 1]],
        "x.bias": [0.1],
    }
    states = program.start(inputs={"array": 2 * array, "net": {"body.0.weight": -np.eye(2)}}).states
    assert_same_bits(states["x.array"], 2 * array.astype(np.int32))
    assert_same_bits(states["x.w"], -np.eye(2))
    with pytest.raises(pyevoc.InputError, match=r"has the shape \(3, 2\), not \(2, 3\)"):
        program.start(inputs={"array": array.T})
    with pytest.raises(pyevoc.InputError, match="whole"):
        program.start(inputs={"array": array + 0.5})


def test_a_saved_bundle_is_of_the_program_as_it_was_compiled(monkeypatch):
    Path("-walk.evo").write_text(
        'import "more.evo" as more\ninput w: real[2]\nstate x = w * more.K'
    )
    Path("more.evo").write_text("const K = 2")
    w = np.array([1.0, 2.0])
    program = pyevoc.compile("-walk.evo", inputs={"w": w})
    w[:] = 0
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    program.save("walk.evob")
    loaded = pyevoc.load(Path("walk.evob"))
    assert loaded.run().states["x"].tolist() == [2, 4]
    result = json.loads(tool("evo-run", "walk.evob", "--cpu", "x86-64-v3", "--json").stdout)
    assert result["state_hash"] == program.run().state_hash

    with pytest.raises(pyevoc.InputError, match="needs the source"):
        loaded.inspect()
    Path("../more.evo").write_text("const K = 3")
    with pytest.raises(pyevoc.InputError, match="has changed"):
        program.save("walk.evob")
    with pytest.raises(pyevoc.InputError):
        pyevoc.load("../more.evo")


def test_inspect():
    Path("walk.evo").write_text(WALK + '# "<b>&amp;\n')
    report = pyevoc.compile("walk.evo", defines={"N": 64}).inspect()
    assert str(report) == evoc("inspect", "walk.evo", "-DN=64").stdout
    assert report.data == evoc_json("inspect", "walk.evo", "-DN=64")
    frame = re.fullmatch(
        r'<div><iframe [^<>]*sandbox="allow-scripts"[^<>]* srcdoc="([^"]*)"></iframe></div>',
        report._repr_html_(),
    )
    assert html.unescape(frame[1]) == report.html
    assert report.data["kernels"][0]["name"] in report.html


@pytest.mark.skipif(os.environ.get("EVOC_HAVE_CUDA") != "ON", reason="needs the CUDA toolkit")
def test_a_child_can_use_the_gpu_that_compiling_has_chosen():
    script = f"""
import os, pyevoc
program = pyevoc.compile({WALK!r})
if os.fork() == 0:
    print(program.run(1).target)
else:
    os.wait()
"""
    environment = {**os.environ, "LD_LIBRARY_PATH": str(BUILD / "tests" / "emulator" / "lib")}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert (done.stdout, done.stderr) == (b"cuda\n", b"")


def test_an_algorithm_plans_over_the_budget_of_a_run():
    program = pyevoc.compile("""
        import lshade
        state s = lshade.start(fn(x) = sum(x * x), lower = [-5, -5], upper = 5)
        generation { s = lshade.step(s) }
    """)
    assert program.run(evaluations=500).states["s.budget"] == 500
    assert program.run(3).states["s.budget"] == 20000
