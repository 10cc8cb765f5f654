"""What holds for each elementwise built-in, so that a new row of the table is tested at once."""

import re

import numpy as np
import pytest
import scipy.special
from function_table import BUILTINS
from generator import generate
from support import ROOT, TARGETS, assert_same_bits, final_values

ON_FLOATS = [name for name, kind in BUILTINS.items() if set(kind.inputs) <= {"Float", "Number"}]
TYPES = ["f32", "f64"]
INPUTS = """
let edges = [0.0, 1e-320, 1e-44, 1e-20, 0.5, 0.99999994, 1.0, 1.0000001, 88.8, 709.8, 3e38, inf]
let sizes = exp(4 * normal([160], type = f64))
state x_f64 = concat(f64(edges), -f64(edges), [nan], uniform([99], -1, 1, f64), sizes, -sizes)
state x_f32 = f32(x_f64)
"""


def half_turns(x):
    """Exactly the same angle, within a turn of zero."""
    return np.pi * np.fmod(x, 2)


NOT_IN_NUMPY = {
    "sinpi": lambda x: np.sin(half_turns(x)),
    "cospi": lambda x: np.cos(half_turns(x)),
    "fma": lambda a, b, c: np.float64(np.longdouble(a) * b + c),
}


def calls(function, x, arity):
    return f"{function}({', '.join(f'roll({x}, {7 * i})' for i in range(arity))})"


PROGRAM = INPUTS + "".join(
    f"state {name}_{type} = {calls(name, f'x_{type}', len(BUILTINS[name].inputs))}\n"
    for name in ON_FLOATS
    for type in TYPES
)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return final_values(tmp_path_factory.mktemp("table"), PROGRAM, "-g", 0, "--target", "reference")


@pytest.mark.parametrize("type", TYPES)
@pytest.mark.parametrize("name", ON_FLOATS)
def test_each_is_the_function_that_it_names(reference, name, type):
    function = NOT_IN_NUMPY.get(name) or getattr(np, name, None) or getattr(scipy.special, name)
    x, actual = np.float64(reference[f"x_{type}"]), reference[f"{name}_{type}"]
    with np.errstate(all="ignore"):
        expected = function(*(np.roll(x, 7 * i) for i in range(len(BUILTINS[name].inputs))))
        expected = expected.astype(actual.dtype)
    limits = np.finfo(actual.dtype)
    # An angle in radians is rounded, which shows beside the zeros of the sine and the cosine.
    slack = 2e-15 if name.endswith("pi") else limits.smallest_subnormal
    np.testing.assert_allclose(actual, expected, rtol=4 * limits.eps, atol=slack)


@pytest.mark.parametrize("target", TARGETS[1:])
def test_every_target_gives_the_same_bits(tmp_path, reference, target):
    results = final_values(tmp_path, PROGRAM, "-g", 0, *target)
    for name, expected in reference.items():
        assert_same_bits(results[name], expected)


def test_a_program_may_give_each_name_its_own_meaning(tmp_path):
    names = list(BUILTINS)
    own = "".join(f"fn {name}(x) = x + {number}\n" for number, name in enumerate(names))
    uses = f"[{', '.join(f'{name}(100)' for name in names)}]"
    (tmp_path / "mine.evo").write_text(f"fn uses() = {uses}\n{own}")
    source = f"""
        import "mine.evo" as mine
        fn named({", ".join(names)}) = [{", ".join(names)}]
        state direct = {uses}
        state imported = mine.uses()
        state parameters = named({", ".join(str(100 + number) for number in range(len(names)))})
        {own}
    """
    final = final_values(tmp_path, source, "-g", 0, "--target", "reference")
    for place in ("direct", "imported", "parameters"):
        assert list(final[place]) == list(range(100, 100 + len(names)))


def test_random_programs_call_each():
    called = {name for seed in range(1500) for name in re.findall(r"(\w+)\(", generate(seed))}
    assert called >= set(BUILTINS)


def test_each_polynomial_is_checked_against_mpfr():
    checked = re.findall(r"X\((\w+), ", (ROOT / "tests" / "numerics" / "Functions.h").read_text())
    assert {name for name, kind in BUILTINS.items() if kind.cost == "Polynomial"} <= set(checked)
