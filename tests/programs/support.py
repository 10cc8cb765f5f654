"""Runs the built tools as a user would."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("EVOC_BUILD", ROOT / "build"))
C_COMPILER = shutil.which("cc") or "clang-22"
CXX_COMPILER = shutil.which("c++") or "clang++-22"
GA = ROOT / "examples" / "ga.evo"

ON_EMULATOR = ("--target", "cuda")
TARGETS = [
    pytest.param(("--target", "reference"), id="reference"),
    pytest.param(("--target", "cpu", "-O0"), id="cpu-O0"),
    pytest.param(("--target", "cpu", "--cpu", "x86-64-v3"), id="avx2"),
    pytest.param(("--target", "cpu", "--cpu", "x86-64-v4"), id="avx512", marks=pytest.mark.avx512),
    pytest.param(ON_EMULATOR, id="cuda", marks=pytest.mark.cuda),
]
# For `evoc check`, which takes every level and instruction set by itself.
FAMILIES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


def tool(name, *arguments, status=0, emulator=None, timeout=600, **keywords):
    """`--target cuda` gets the emulator as its driver, unless `emulator` is False."""
    words = [str(word) for word in arguments]
    environment = dict(os.environ)
    if "cuda" in words if emulator is None else emulator:
        environment["LD_LIBRARY_PATH"] = str(BUILD / "tests" / "emulator" / "lib")
    done = subprocess.run(
        [BUILD / "bin" / name, *words],
        env=environment,
        capture_output=True,
        text=True,
        timeout=timeout,
        **keywords,
    )
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def evoc(*arguments, **keywords):
    return tool("evoc", *arguments, **keywords)


def refusal_of(*arguments, **keywords):
    """The message of status 2. Standard output has nothing, or with --json the same."""
    done = evoc(*arguments, status=2, **keywords)
    if "--json" in arguments:
        assert json.loads(done.stdout)["error"] in done.stderr
    else:
        assert done.stdout == ""
    return done.stderr


def evoc_json(*arguments, **keywords):
    return json.loads(evoc(*arguments, "--json", **keywords).stdout)


def defines(**values):
    return [f"-D{name}={value}" for name, value in values.items()]


def final_values(folder, source, *options):
    """The states and tracks that a program ends with, by name."""
    (folder / "program.evo").write_text(source)
    evoc("run", folder / "program.evo", "--save", folder / "final.npz", *options)
    with np.load(folder / "final.npz") as saved:
        return dict(saved)


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def documented_numerics():
    """The NumPy functions that the manual offers for reproducing draws and sums."""
    names = {}
    exec(code_blocks(ROOT / "docs" / "numerics.md", "python")[0], names)
    return names


def assert_same_bits(actual, expected):
    expected = np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(actual, expected)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual)[numbers], np.signbit(expected)[numbers])
