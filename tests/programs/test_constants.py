"""Constants have the value that Python gives, in the precision of what they stand beside."""

import math
from pathlib import Path

import numpy as np
import pytest
from support import assert_same_bits, evoc, evoc_json, final_values

pytestmark = pytest.mark.usefixtures("in_tmp_path")

CONSTS = """
const N = 50000
const TENTH = 0.1
const STEPS = [0.1, 0.2, 0.7]
const EARTH = {g: 9.81}
const TINY = 1e-50
const HUGE = 1e300
const MANY = 3000000000
fn half(x) = x / 2
fn turn_or(x) {
  if x > 0 { return 2 * pi }
  return x
}
"""
F32 = np.float32


def tracks_of(*expressions, before=CONSTS, options=()):
    source = "".join(f"track t{i} = {text}\n" for i, text in enumerate(expressions))
    source = f"{before}\nstate wide = f64(1)\nstate narrow = 1.0\n{source}"
    found = final_values(Path(), source, "-g", 0, *options)
    return [found[f"t{i}"] for i in range(len(expressions))]


def refusal(source, *options):
    Path("a.evo").write_text(source + "\nstate unused = 0\n")
    return evoc("run", "a.evo", *options, status=2).stderr


IN_F64 = {
    "wide * (2 * pi)": 2 * math.pi,
    "wide * TENTH": 0.1,
    "wide * (1 / 3)": 1 / 3,
    "wide * sqrt(2)": math.sqrt(2),
    "wide * (pi / N)": math.pi / 50000,
    "wide * half(TENTH + 0.2)": (0.1 + 0.2) / 2,
    "wide * STEPS[2]": 0.7,
    "(wide * [TENTH, -pi])[1]": -math.pi,
    "(wide * (arange(9) * 0.1))[7]": 7 * 0.1,
    "wide * EARTH.g": 9.81,
    "wide * TINY": 1e-50,
    "wide * HUGE": 1e300,
    "wide * (1e-30 * 1e-30)": 1e-30 * 1e-30,
    "f64(2 * pi)": 2 * math.pi,
    "turn_or(wide)": 2 * math.pi,
    "clamp(wide, 0, TENTH)": 0.1,
    "where(gen > 0, wide, TENTH)": 0.1,
    "linspace(0, 2 * pi, 3, f64)[-1]": 2 * math.pi,
    "map(fn(x) = x * TENTH, fill([2], wide))[1]": 0.1,
    # A type that is named stays.
    "wide * f32(TENTH)": float(F32(0.1)),
    "wide * real(STEPS[1:])[0]": float(F32(0.2)),
    "wide * (narrow * TENTH)": float(F32(0.1)),
}


def test_a_constant_beside_an_f64_has_all_its_digits():
    for (text, expected), found in zip(IN_F64.items(), tracks_of(*IN_F64), strict=True):
        assert (text, found.dtype, found.item()) == (text, np.float64, expected)


def test_variables_and_annotations_fix_the_type():
    before = """
        const NAMED: real = 0.1
        param turn: f64 = 2 * pi
        state kept = 0.1
        state early = f64(1) * kept
        state assigned = f64(0)
        assigned = 1 / 3
        fn held() {
          var x = 0.1
          return x
        }
    """
    found = tracks_of("wide * NAMED", "early", "wide * held()", "turn", "assigned", before=before)
    assert found == [float(F32(0.1))] * 3 + [2 * math.pi, 1 / 3]


def test_beside_an_f32_every_step_is_rounded_to_f32():
    # Rounded once, these would be 1.0 and 2.1.
    found = tracks_of("narrow * ((16777216.0 + 1.0) - 16777216.0)", "narrow * (STEPS[2] * 3)")
    assert_same_bits(found[0], F32(0))
    assert_same_bits(found[1], F32(0.7) * F32(3))


def test_a_define_has_all_its_digits_too():
    options = ("-DTENTH=1/3", "-DTINY=1e-60", "-DSTEPS=[0.3]")
    found = tracks_of("wide * TENTH", "wide * TINY", "wide * STEPS[0]", options=options)
    assert found == [1 / 3, 1e-60, 0.3]


def test_a_define_keeps_the_types_of_a_records_fields():
    before = "const A = {k: 2.0, wide: f64(2)}\nstate n = 50000"
    found = tracks_of("n * A.k * n", "A.wide", before=before, options=["-DA={k: 2, wide: 0.1}"])
    assert found == [5e9, 0.1]


EXACT = {
    "200 * 10 ** 9": 200 * 10**9,
    "N * N": 50000**2,
    "2147483647 + 1": 2**31,
    "-2147483647 - 2": -(2**31) - 1,
    "abs(-2147483647 - 1)": 2**31,
    "2 ** 62": 2**62,
    "N ** 3 // 7": 50000**3 // 7,
    "([N, 3] * N)[0]": 50000**2,
    "[N, 1] @ [N, 1]": 50000**2 + 1,
    "prod([N, N, 3])": 3 * 50000**2,
    "sum([2000000000, 2000000000])": 4 * 10**9,
    "zeros([N]).size * N": 50000**2,
    "2 * MANY": 6 * 10**9,
}


def test_whole_constants_do_not_wrap():
    assert [each.item() for each in tracks_of(*EXACT)] == list(EXACT.values())
    found = tracks_of("narrow * (200 * 10 ** 9)", "narrow / (N * N)", "zeros([N * N % 7]).size")
    assert found == [F32(2e11), F32(1) / F32(2.5e9), 50000**2 % 7]


def test_variables_still_wrap():
    before = "fn mixed() {\n var h = 12345\n h = h * 1103515245\n return h\n}\nstate n = 50000"
    found = tracks_of("mixed()", "n * n", "(mixed() + 1) * 9", before=before)
    expected = [12345 * 1103515245, 50000**2, (12345 * 1103515245 + 1) * 9]
    assert_same_bits(np.array(found), np.array(expected).astype(np.int32))


@pytest.mark.parametrize(
    "value", ["N * N", "int(0.9 * N) * N", "arange(4) * 10 ** 9", "nn.gene_count([N, N])"]
)
def test_a_constant_with_a_type_is_refused_if_it_wraps(value):
    source = f"import nn\nconst N: int = 50000\ntrack t = 1.0 * ({value})"
    assert "error: this number is too large for an int" in refusal(source)


def test_a_long_sum_of_constants_that_wraps_is_a_fault():
    Path("a.evo").write_text("const N = 60000\nstate x = 1.0 * sum(arange(N))\n")
    evoc("run", "a.evo")
    assert "too large for an int" in evoc("run", "a.evo", "-DN=100000", status=3).stderr


@pytest.mark.parametrize(
    "value", ["10 ** 19", "2 ** 62 * 2", "i64(2) ** 63", "int(50000) * 50000", "arange(9) ** 11"]
)
def test_a_const_that_would_wrap_is_refused(value):
    assert "error: this number is too large for an i" in refusal(f"const C = {value}")


def test_a_const_that_wraps_in_a_loop_is_a_fault():
    Path("a.evo").write_text("""
        fn factorial(n) {
          var product = 1
          for i in 1..n + 1 { product = product * i }
          return product
        }
        const N = 12
        const F = factorial(N)
        track f = F
    """)
    assert evoc_json("run", "a.evo", "-g", 0)["tracks"]["f"] == math.factorial(12)
    assert "too large for an int" in evoc("run", "a.evo", "-DN=13", status=3).stderr


@pytest.mark.parametrize(
    ("written", "given", "message"),
    [
        ('"de"', "lshade", """write -D 'C="lshade"'"""),
        ('"de"', "jade", """write -D 'C="jade"'"""),
        ('"de"', "none", """write -D 'C="none"'"""),
        ('"de"', "3", "'C' must be text, but this is a number"),
        ("de", '"lshade"', "'C' must be a module, but this is text"),
        ("de", "de.step", "'C' must be a module, but this is a function"),
        ("sin", "2", "'C' must be a function"),
        ("f32", '"f64"', "'C' must be a type"),
        ("3", '"3"', "'C' must be a number or a tensor, but this is text"),
        ('["de"]', "[lshade]", "'C[...]' must be text, but this is a module"),
        ("3", "0.5", "'C' must be int"),
        ('{name: "de"}', "{name: lshade}", "'C.name' must be text, but this is a module"),
    ],
)
def test_a_define_keeps_the_kind(written, given, message):
    assert message in refusal(f"import de, lshade\nconst C = {written}", f"-DC={given}")


def test_a_define_of_the_same_kind_is_taken():
    before = 'const OTHER = "jade"\nconst A = "de"\nconst B = "de"\nconst LIMIT = none'
    options = ('-DA="lshade"', "-DB=OTHER", "-DLIMIT=4")
    found = tracks_of('A == "lshade"', 'B == "jade"', "LIMIT", before=before, options=options)
    assert found == [True, True, 4]
