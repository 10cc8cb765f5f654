"""Slices of fixed length whose place is found at run time, against NumPy."""

import re
from pathlib import Path

import numpy as np
import pytest
from support import TARGETS, evoc, final_values

pytestmark = pytest.mark.usefixtures("in_tmp_path")
on_every_target = pytest.mark.parametrize("target", TARGETS)

GIVEN = {
    "X": np.arange(6 * 7 * 40).reshape(6, 7, 40),
    "i": 2,
    "j": 1,
    "back": -5,
    "k": 3,
    "i64": int,
    "rows": np.array([4, 0, 3]),
}
DECLARED = """
state X = reshape(arange(6 * 7 * 40), [6, 7, 40])
state i = 2
state j = 1
state back = -5
const k = 3
state rows = [4, 0, 3]
"""
SUBSCRIPTS = [
    "i : i + 3",
    "i : i + 1",
    "i : i + i64(3)",
    "i64(j) : j + 2",
    "i - 2 : i",
    "2 * j : 2 * j + k",
    "j * k : (j + 1) * k",
    "-j + 3 : 5 - j",
    "i * j : i * j + 2",
    "rows[j] % 4 : rows[j] % 4 + 2",
    "back : back + 4",
    "j : j + 6 : 2",
    "i + 3 : i : -1",
    "back + 4 : back - 2 : -1",
    "i : i + 3, j : j + 3",
    ":, :, i : i + 37",
    "1:5:2, j : j + 2, ::-1",
    "i, j : j + 3",
    "j : j + 3, 2",
    "i, j : j + 2, j",
    "i : i + 2, j, i : i + 20",
    "rows, j : j + 2",
    "i : i + 2, rows",
    "rows, j : j + 2, rows",
    "i : i + 2, rows, rows[:, none]",
    ":, rows, j : j + 9",
    "none, i : i + 2, none, j : j + 2",
]


def in_numpy(text):
    return text.replace("none", "None")


@on_every_target
def test_reading(tmp_path, target):
    source = DECLARED + "".join(f"track t{n} = X[{each}]\n" for n, each in enumerate(SUBSCRIPTS))
    final = final_values(tmp_path, source, "-g", 1, *target)
    for n, each in enumerate(SUBSCRIPTS):
        expected = eval(in_numpy(f"X[{each}]"), dict(GIVEN))
        assert final[f"t{n}"].tolist() == expected.tolist(), each


@on_every_target
def test_assigning(tmp_path, target):
    lines = [f"Y{n}[{each}] = -X[{each}]" for n, each in enumerate(SUBSCRIPTS)]
    others = ["Y[i : i + 2] = 9", "Y[j : j + 4] = Y[i : i + 4]", "Y[i : i + 4] = Y[j : j + 4]"]
    others += ["Y[:, j : j + 2] = X[0, 0]", "Y[i : i + 3][1][j : j + 2] = 5"]
    lines += [each.replace("Y", f"Y{n}") for n, each in enumerate(others, len(lines))]
    source = DECLARED + "".join(f"state Y{n} = X\n" for n in range(len(lines)))
    final = final_values(tmp_path, "\n".join([source, "generation {", *lines, "}"]), "-g1", *target)
    for n, line in enumerate(lines):
        expected = {**GIVEN, f"Y{n}": GIVEN["X"].copy()}
        exec(in_numpy(line), expected)
        assert final[f"Y{n}"].tolist() == expected[f"Y{n}"].tolist(), line


@on_every_target
def test_in_loops_maps_and_records(tmp_path, target):
    source = """
        fn blur(img: [h, w]) {
          var out = zeros([h - 2, w - 2], int)
          for i in 0..3 {
            for j in 0..3 { out = out + (i + 2 * j) * img[i : i + h - 2, j : j + w - 2] }
          }
          return out
        }
        fn echo(x: [d]) {
          var y = x
          for t in 4..d { y[t - 1 : t + 1] = y[t - 4 : t - 2] + sum(y[t - 4 : t]) % 5 }
          return y
        }
        state images = randint([19, 6, 37], 100)
        state starts = randint([19], 20)
        state blurred = map(blur, images)
        state echoed = map(echo, images[:, 0])
        state own = map(fn(x, at) = x[at : at + 17], images[:, 0], starts)
        state wide = images[0, 0][i64(starts[0]) : i64(starts[0]) + 2]
        state listed = [7, 8, 9][gen + 1 : gen + 3]
        state pair = {starts, images}[gen + 2 : gen + 4].starts
        const known = blur(reshape(arange(12), [3, 4]))
        state sized = zeros([known[0, 1]]).size
    """
    final = final_values(tmp_path, source, "-g", 0, *target)
    images, starts = final["images"], final["starts"]

    def blur(x):
        windows = np.lib.stride_tricks.sliding_window_view(x, (3, 3), axis=(-2, -1))
        return (windows * (np.arange(3)[:, None] + 2 * np.arange(3))).sum((-2, -1))

    echoed = images[:, 0].copy()
    for y in echoed:
        for t in range(4, len(y)):
            y[t - 1 : t + 1] = y[t - 4 : t - 2] + y[t - 4 : t].sum() % 5
    np.testing.assert_array_equal(final["blurred"], blur(images))
    np.testing.assert_array_equal(final["echoed"], echoed)
    own = [x[0, at : at + 17] for x, at in zip(images, starts, strict=True)]
    np.testing.assert_array_equal(final["own"], own)
    np.testing.assert_array_equal(final["wide"], own[0][:2])
    assert final["listed"].tolist() == [8, 9]
    assert final["pair"].tolist() == starts[2:4].tolist()
    assert final["sized"] == blur(np.arange(12).reshape(3, 4))[0, 1]


@pytest.mark.parametrize("assigns", [False, True])
@pytest.mark.parametrize(("distance", "step"), [(3, 1), (4, 2), (-3, -1), (5, 1)])
def test_it_faults_just_where_numpy_would_cut_it_short(distance, step, assigns):
    part = f"x[i : i + {distance} : {step}]"
    body = f"{part} = -1" if assigns else f"y = {part}"
    count = len(range(0, distance, step))
    Path("a.evo").write_text(
        f"param i: int = 0\nstate x = arange(5)\nstate y = arange({count})\n"
        f"generation {{\n{body}\n}}\n"
    )
    for i in [*range(-7, 7), 2**31 - 1, -(2**31)]:
        x = np.arange(5)
        meant = [each + 5 * (i < 0) for each in range(i, i + distance, step)]
        fits = x[i : i + distance : step].tolist() == meant
        options = ("--set", f"i={i}", "--target", "cpu", "--save", "a.npz")
        done = evoc("run", "a.evo", "-g", 1, *options, status=0 if fits else 3)
        if not fits:
            assert re.search(r"a\.evo:5:\d+: .*slice", done.stderr), done.stderr
            continue
        with np.load("a.npz") as saved:
            if assigns:
                x[i : i + distance : step] = -1
                assert saved["x"].tolist() == x.tolist()
            else:
                assert saved["y"].tolist() == x[i : i + distance : step].tolist()


@pytest.mark.parametrize("start", ["t", "t + gen"])
def test_lanes_take_neighbours_whether_or_not_a_check_remains(start):
    Path("a.evo").write_text(f"""
        fn smooth(x) {{
          var y = x
          for t in 0..9 {{
            let at = {start}
            y[at : at + 128] = y[at + 1 : at + 129] + x[at + 2 : at + 130]
          }}
          return y
        }}
        state X = normal([2, 140])
        generation {{ X = map(smooth, X) }}
    """)
    code = evoc("inspect", "a.evo", "--cpu", "x86-64-v3", "--emit", "llvm").stdout
    assert "fadd <8 x float>" in code
    assert not re.search("masked.(gather|scatter)", code)
    assert ("atomicrmw" in code) == ("gen" in start)
