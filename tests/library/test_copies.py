"""The library is written in its users' language: a copy of a module runs, and can be changed."""

import re
from pathlib import Path

import pytest
from algorithms import BOX, INTERPRETED, MULTI_OBJECTIVE, SOURCES, STEPPED, program, sized
from support import evoc, evoc_json

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def importing_files(source):
    def files(statement):
        return "import " + ", ".join(f'"{name}.evo" as {name}' for name in statement[1].split(", "))

    return re.sub(r"^import (.*)", files, source, flags=re.M)


def small_program(name, step=""):
    scores = "[sum(x * x), x[0], -x[1]]" if name in MULTI_OBJECTIVE else "sum(x * x)"
    objective = f"{{fitness: {scores}, constraints: [1 - x[2]]}}"
    return program(name, objective, f"{BOX}, {sized(name, 8)}", step)


def hash_of(source):
    Path("program.evo").write_text(source)
    return evoc_json("run", "program.evo", "-g", 2, *INTERPRETED)["state_hash"]


def copy_all_modules():
    for name, source in SOURCES.items():
        Path(f"{name}.evo").write_text(importing_files(source))


@pytest.mark.parametrize("name", STEPPED)
def test_a_copy_has_the_same_bits_alone_and_with_all_that_it_imports(name):
    source = small_program(name)
    expected = hash_of(source)
    Path(f"{name}.evo").write_text(SOURCES[name])
    assert hash_of(importing_files(source)) == expected
    copy_all_modules()
    assert hash_of(importing_files(source)) == expected


def test_so_have_copies_of_the_other_modules():
    source = """import metrics, nn, problems
let F = problems.wfg4(uniform([5, 12]), 4)
let layer = {weight: normal([4, 4]), bias: normal([4])}
state volume = metrics.hypervolume(F, 10)
state y = nn.mlp({fc1: layer, fc2: layer}, F, nn.gelu)
"""
    copy_all_modules()
    assert hash_of(importing_files(source)) == hash_of(source)


def changed_copy(name, old, new):
    """Writes it, and gives the number of the changed line."""
    before, found, after = SOURCES[name].partition(old)
    assert found
    Path(f"{name}.evo").write_text(before + new + after)
    return before.count("\n") + 1


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("de", "mutate.rand1(x, weight)", "mutate.rand1(x, weight * uniform([]))"),
        ("openes", "s.mean - update.stride", "s.mean - 2 * update.stride"),
    ],
)
def test_a_change_to_a_copy_counts(name, old, new):
    changed_copy(name, old, new)
    assert hash_of(importing_files(small_program(name))) != hash_of(small_program(name))


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("de", "mutate.rand1(x, weight)", "mutate.rand1(x[:3], weight)", "at least 4"),
        ("de", "mutate.rand1(x, weight)", "mutate._power(x, 2)", "is private"),
        ("openes", "batch(s, noise)", "batch(s, noise[1:])", "a row for each pair"),
        ("openes", ") @ noise", ") @ transpose(noise)", "[3, 4]"),
        ("openes", "update.optimizer, sigma_decay", "update.optimizer, 2", "`sigma_decay` must"),
    ],
)
def test_an_error_points_into_the_copy(name, old, new, cause):
    line = changed_copy(name, old, new)
    Path("program.evo").write_text(importing_files(small_program(name)))
    message = evoc("inspect", "program.evo", status=2).stderr
    assert message.startswith(f"{name}.evo:{line}:")
    assert cause in message
    assert "program.evo:4:" in message


def test_so_does_a_fault_of_the_run():
    line = changed_copy("de", "`weight` must be finite", "`weight` is wild")
    source = importing_files(small_program("de", "weight = 1 / (2 - gen)"))
    Path("program.evo").write_text(source)
    message = evoc("run", "program.evo", *INTERPRETED, status=3).stderr
    assert message.startswith(f"de.evo:{line}:")
    assert "`weight` is wild" in message


def test_a_report_names_the_values_of_a_copy():
    Path("mine.evo").write_text(SOURCES["openes"])
    source = small_program("openes").replace("import openes", 'import "mine.evo" as openes')
    Path("program.evo").write_text(source.replace("size = 8", "size = 1000"))
    assert "mine:noise" in evoc("inspect", "program.evo").stdout


def test_no_module_names_what_is_private_to_another():
    """The compiler sees only the branches that a program takes."""
    for name, source in SOURCES.items():
        code = re.sub(r'"[^"\n]*"|#.*', "", source)
        assert not re.findall(r"\w\._\w+", code), name
        declared = re.findall(r"^\w+ (_\w+)", code, re.M)
        assert set(re.findall(r"\b_\w+", code)) == set(declared), name


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        ("mutate._power(x, 2)", "'_power' is private to the module 'mutate'"),
        ("_float(x)", "'_float' is not defined"),
        ("core._xor(1, 2)", "'_xor' is not in the module 'core'"),
    ],
)
def test_the_compiler_holds_the_library_to_that(monkeypatch, use, cause):
    Path("ops").mkdir()
    Path("ops/mine.evo").write_text(f"import mutate\nfn f(x) = _own(x)\nfn _own(x) = {use}\n")
    Path("program.evo").write_text("import mine\nstate x = mine.f(1.0)\n")
    monkeypatch.setenv("EVOC_LIBRARY", "ops")
    assert cause in evoc("inspect", "program.evo", status=2).stderr
