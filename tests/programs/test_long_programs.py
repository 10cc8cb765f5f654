"""Kernels so long that the CPU's code generator cuts them into pieces."""

import re
from pathlib import Path

import pytest
from support import evoc, evoc_json

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def each(count, pattern):
    return "\n".join(pattern.format(i=i, j=(i + 1) % count) for i in range(count))


BRANCH = "if y[{i} % 4] > 0 {{ for k in 0..2 {{ y[int(y[0] > k)] = sin(y[{j} % 4]) }} }}"
# Values of each kind pass between pieces: round a loop, past one, and into branches.
PROGRAMS = {
    "chain": """
        state X = normal([5, 70])
        generation { X = fold(fn(x, i, place) = x * 0.5 + X * i, X, arange(1200)) }
    """,
    "states": f"""
        {each(40, "state x{i} = normal([9, 20])")}
        generation {{
          {each(40, "x{i} = where(x{j} > 0, x{i}, normal([9, 20]))")}
        }}
    """,
    "long-loop": f"""
        fn f(x) {{
          {each(40, "var v{i} = x[{i} % 3] + {i}")}
          {each(40, "let before{i} = sin(f64(v{i}))")}
          {each(40, "let flag{i} = v{i} > {i}")}
          var passes = 0
          while passes < int(abs(x[0]) * 2) + 1 {{
            {each(40, "v{i} = where(flag{j}, tanh(v{j}), cos(v{i} + real(before{j})))")}
            passes = passes + 1
          }}
          var total = 0.0
          {each(40, "total = total + v{i} + real(before{i})")}
          return x + total / 40
        }}
        state X = normal([37, 3])
        generation {{ X = map(f, X) }}
    """,
    "branches": f"""
        fn f(x) {{
          var y = x
          for t in 0..2 {{
            {each(60, BRANCH)}
          }}
          return y
        }}
        state X = normal([37, 4])
        generation {{ X = map(f, X) }}
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_pieces_keep_the_bits(name):
    Path("a.evo").write_text(PROGRAMS[name])
    code = evoc("inspect", "a.evo", "--cpu", "x86-64-v3", "--emit", "llvm").stdout
    functions = re.findall(r"^define .*?^}", code, re.DOTALL | re.MULTILINE)
    assert sum("@gen" in each and ".piece" in each.partition("(")[0] for each in functions) > 2
    assert max(each.count("\n") for each in functions) < 7000
    evoc("check", "a.evo", "-g", 2, "-O2", "--target", "cpu")


def test_a_kernel_of_usual_length_stays_whole():
    Path("a.evo").write_text(PROGRAMS["chain"].replace("1200", "100"))
    assert ".piece" not in evoc("inspect", "a.evo", "--cpu", "x86-64-v3", "--emit", "llvm").stdout


def test_the_profile_and_the_page_see_into_pieces():
    Path("a.evo").write_text(PROGRAMS["chain"].replace("[5, 70]", "[500, 70]"))
    profile = evoc_json("run", "a.evo", "-g", 30, "--target", "cpu", "--profile")["line_profile"]
    assert profile["lines"][0]["line"] == 3
    assert profile["samples"] > 0
    evoc("inspect", "a.evo", "--target", "cpu", "--cpu", "x86-64-v3", "--html", "a.html")
    assert Path("a.html").read_text().count("vaddps") > 1200
