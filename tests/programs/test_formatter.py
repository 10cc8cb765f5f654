"""evoc fmt: one style, whatever the spaces were, with the comments and the code as they are."""

import json
import random
import re
from pathlib import Path

import pytest
from generator import generate
from support import ROOT, evoc

pytestmark = pytest.mark.usefixtures("in_tmp_path")

TIDY = """\
# A header,   with its own spaces.

import de, "my.evo" as mine
input w: real[n, 2] = "w # 1.csv"
extern objective sim(x: real[d]) -> f64[2]

fn f(x: [d], t: {a: int[n]}, λ = -1, g = fn(y) = -y ** -2,
     last = none) -> [d] {
  var total = x[0] - -x[-1] +        # first
              x[1 : d - 1 : 2][0] *  # second
              λ
  for i in -1..d + 1 {
    # Inside.
    if not (i > 0) and
       i < 3 {
      continue
    } else if i == 4 { break } else {}
    total //= x[:, none][i:, ::2]
  }
  with seed(3) { total += 1. }
  for k in 1. .. .5 {}
  return {
    ..t, const n: 2, inner: {a: [1,
                                 2]},
    h: map(fn(v) {
      return v
    }, x),
  }
}

let long =
    3
stop when -long > 0
# The end.
"""


def formatted(text):
    Path("a.evo").write_bytes(text if isinstance(text, bytes) else text.encode())
    assert evoc("fmt", "a.evo").stdout == ""
    return Path("a.evo").read_bytes().decode()


def respaced(text, seed):
    """With other white space between the tokens, but for that which parts two words."""
    pick = random.Random(seed).choice
    number = r"\d+\.(?!\.)\d*(?:e-?\d+)?|\d+e-?\d+|\.\d+"
    token = rf'#.*|"[^"\n]*"|{number}|\w+|\*\*=?|//=?|->|\.\.|[-+*/%@<>=!]=|\S'
    lines = []
    for line in text.splitlines():
        pieces = [pick(["", "\t", "     "])]
        for each in re.findall(token, line):
            is_joined = re.fullmatch(r"[\w.]{2}", (pieces[-1][-1:] + each[0]))
            pieces += [pick([" ", "  \t"] if is_joined else ["", "", " ", "   "]), each]
        lines += ["".join(pieces) + pick(["", "  "])] * (1 if line else pick([1, 3]))
    return "\n" + "\n".join(lines) + pick(["", "\n\n"])


def test_the_style():
    assert formatted(TIDY) == TIDY


@pytest.mark.parametrize("seed", range(5))
def test_white_space_makes_no_difference(seed):
    assert formatted(respaced(TIDY, seed)) == TIDY


@pytest.mark.parametrize("folder", ["ops", "examples"])
def test_our_own_files_come_back(folder):
    texts = {f"{i}.evo": path.read_text() for i, path in enumerate((ROOT / folder).rglob("*.evo"))}
    for name, text in texts.items():
        Path(name).write_text(respaced(text, name))
    evoc("fmt", *texts)
    assert {name: Path(name).read_text() for name in texts} == texts


@pytest.mark.parametrize("seed", range(4))
def test_a_recording_stays_the_same(seed):
    recordings = []
    Path("a.evo").write_text(respaced(generate(seed), seed))
    for _ in range(2):
        evoc("run", "a.evo", "-g", 2, "--target", "reference", "--record", "a.jsonl")
        header, *records = Path("a.jsonl").read_text().splitlines()
        recordings.append((json.loads(header)["code_hash"], records))
        evoc("fmt", "a.evo")
    assert recordings[0] == recordings[1]


@pytest.mark.parametrize("saved", ["\ufeff" + TIDY.replace("\n", "\r\n"), TIDY.replace("\n", "\r")])
def test_other_line_ends_become_plain(saved):
    assert formatted(saved) == TIDY


def test_check_names_files_and_changes_none():
    texts = {"tidy.evo": TIDY, "messy.evo": "let x=1", "empty.evo": ""}
    for name, text in texts.items():
        Path(name).write_text(text)
    assert evoc("fmt", "--check", *texts, status=1).stdout == "messy.evo\n"
    assert {name: Path(name).read_text() for name in texts} == texts
    evoc("fmt", "--check", "tidy.evo", "empty.evo")


def test_standard_input_is_filtered():
    assert evoc("fmt", "-", input="let x=1").stdout == "let x = 1\n"


def test_a_link_and_a_mode_are_kept():
    Path("real.evo").write_text("let x=1")
    Path("real.evo").chmod(0o640)
    Path("link.evo").symlink_to("real.evo")
    evoc("fmt", "link.evo")
    assert Path("link.evo").is_symlink()
    assert Path("real.evo").read_text() == "let x = 1\n"
    assert Path("real.evo").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"let x=(1\n", "expected ')'"),
        (b"let \xe9=1\n", "not UTF-8"),
        ("let x=1".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_file_with_an_error_is_left_and_the_others_are_done(contents, cause):
    Path("bad.evo").write_bytes(contents)
    Path("good.evo").write_text("let x=1")
    assert cause in evoc("fmt", "bad.evo", "good.evo", status=2).stderr
    assert (Path("bad.evo").read_bytes(), Path("good.evo").read_text()) == (contents, "let x = 1\n")
