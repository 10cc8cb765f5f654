"""Scores that are told in parts, and checkpoints in mid-batch.

stored/v1.batch is `Optimizer("de", BOX, size=13, seed=7)` after three batches of `sphere`, and
rows 5 and 2 of the fourth. It is never made again.
"""

import zipfile
from pathlib import Path

import numpy as np
import pyevoc
import pytest
from support import ROOT, assert_same_bits

pytestmark = pytest.mark.usefixtures("in_tmp_path")

BOX = [(-5, 5), (1, 2)]
CELLS = {"descriptor_lower": 0, "descriptor_upper": 5, "cells": [5]}


def sphere(x):
    return (x * x).sum(axis=-1)


def two_spheres(x):
    return np.stack([sphere(x), sphere(x - 2)], axis=-1)


def de(**arguments):
    return pyevoc.Optimizer("de", BOX, size=13, **arguments)


def drive(optimizer, batches):
    for _ in range(batches):
        optimizer.tell(sphere(optimizer.ask()))
    return optimizer


def assert_same_states(actual, expected):
    assert actual.generation == expected.generation
    np.testing.assert_equal(dict(actual.states), dict(expected.states))


@pytest.mark.parametrize("resumes", [False, True])
@pytest.mark.parametrize(
    ("name", "arguments", "results"),
    [
        ("ode", {}, lambda x: [sphere(x)]),
        ("nsga2", {"objectives": 2, "constraints": 2}, lambda x: [two_spheres(x), 1.5 - x]),
        (
            "map_elites",
            {"descriptors": 1, "options": CELLS},
            lambda x: [sphere(x), None, abs(x[..., 0])],
        ),
    ],
)
def test_rows_in_any_order_equal_whole_batches(name, arguments, results, resumes):
    def make(**more):
        return pyevoc.Optimizer(name, BOX, size=13, **arguments, **more)

    whole, parts, random = make(seed=3), make(seed=3), np.random.default_rng(0)
    batches = 0
    while whole.generation < 5:
        whole.tell(*results(x := whole.ask()))
        assert_same_bits(parts.ask(), x)
        order = random.permutation(len(x))
        told = 0
        for rows in [order[0], order[1:4], *order[4:].tolist()]:
            assert parts.pending.tolist() == sorted(order[told:])
            parts.tell(*results(x[rows]), rows=rows)
            told += np.size(rows)
            # Some generations pass with none, and some begin with one.
            if resumes and batches not in (1, 2) and told in (1, 4, len(x)):
                parts.checkpoint("a")
                parts = make(resume="a")
        batches += 1
    assert_same_states(parts, whole)
    assert name != "ode" or batches > 6


def test_a_long_log_is_cut_back(monkeypatch):
    monkeypatch.setattr("pyevoc._replay._LEAST_LOG_BYTES", 0)
    optimizer = drive(de(), 50)
    assert len(optimizer._replay._earlier) < 10
    optimizer.ask()
    optimizer.checkpoint("a")
    assert_same_states(drive(de(resume="a"), 2), drive(de(), 52))


@pytest.mark.parametrize("is_taken", [False, True])
def test_ctrl_c_in_a_tell_spoils_no_later_checkpoint(monkeypatch, is_taken):
    optimizer, tell = drive(de(), 2), pyevoc.Run.tell

    def interrupted(run, scores):
        if is_taken:
            tell(run, scores)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pyevoc.Run, "tell", interrupted)
        drive(optimizer, 1)
    drive(optimizer, 2 - is_taken).ask()
    optimizer.checkpoint("a")
    assert_same_states(drive(de(resume="a"), 1), drive(de(), 5))


def test_the_stored_batch_resumes():
    optimizer = de(resume=ROOT / "tests/programs/stored/v1.batch")
    rows = optimizer.pending
    assert set(range(13)) - set(rows) == {2, 5}
    optimizer.tell(sphere(optimizer.ask()[rows]), rows=rows)
    assert_same_states(optimizer, drive(de(seed=7), 4))


def test_other_runs_and_files_are_refused():
    optimizer = de()
    optimizer.checkpoint("a")
    with pytest.raises(pyevoc.InputError, match=r"another run.*weight"):
        de(resume="a", options={"weight": 0.7})
    Path("notes").write_text("mine")
    for path, message in [("notes", "left as it is"), (".", "ordinary"), ("no/a", "cannot write")]:
        with pytest.raises(pyevoc.InputError, match=message):
            optimizer.checkpoint(path)
    assert Path("notes").read_text() == "mine"
    Path("short").write_bytes(Path("a").read_bytes()[:-50])
    with pytest.raises(pyevoc.InputError, match="cut short"):
        de(resume="short")
    for old, new, message in [
        (b'"version": 1', b'"version": 2', "version 2"),
        (b'"seed": 0', b'"seed": 1', "other rows"),
    ]:
        with zipfile.ZipFile("a") as source, zipfile.ZipFile("b", "w") as changed:
            for name in source.namelist():
                changed.writestr(name, source.read(name).replace(old, new))
        with pytest.raises(pyevoc.InputError, match=message):
            de(resume="b")


@pytest.mark.parametrize(
    ("scores", "rows", "message"),
    [
        (1, 3, "row 3 has been told"),
        ([1, 2], [4, 4], "row 4 has been told"),
        (1, 13, "no row 13"),
        (1, -1, "no row -1"),
        (1, 0.5, "a row's position"),
        ([1], [True], "a row's position"),
        ([1, 2], 4, "shape"),
        ([1, 2], [4, 5, 6], "shape"),
    ],
)
def test_a_bad_tell_changes_nothing(scores, rows, message):
    optimizer = de()
    optimizer.ask()
    optimizer.tell(1.0, rows=3)
    with pytest.raises(pyevoc.InputError, match=message):
        optimizer.tell(scores, rows=rows)
    assert set(range(13)) - set(optimizer.pending) == {3}
