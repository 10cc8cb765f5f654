"""Ask and tell with the library's algorithms."""

import os
import pickle
from pathlib import Path

import numpy as np
import pyevoc
import pytest
from algorithms import MULTI_OBJECTIVE, STEPPED
from support import assert_same_bits

BOX = [(-5, 5), (1, 2)]


def sphere(x):
    return (x * x).sum(axis=1)


def two_spheres(x):
    return np.column_stack([sphere(x), sphere(x - 2)])


def drive(optimizer, generation, *functions):
    """Gives all the rows that were asked."""
    asked = []
    while optimizer.generation < generation:
        asked.append(optimizer.ask())
        optimizer.tell(*(function and function(asked[-1]) for function in functions))
    return np.concatenate(asked)


def test_the_names_are_the_librarys():
    assert pyevoc.algorithms() == sorted([*STEPPED, "aco"])


@pytest.mark.parametrize("name", STEPPED)
def test_every_algorithm(name):
    objectives, f = (2, two_spheres) if name in MULTI_OBJECTIVE else (1, sphere)
    optimizer = pyevoc.Optimizer(name, BOX, size=13, objectives=objectives)
    rows = drive(optimizer, 4, f)
    assert np.all((rows >= [-5, 1]) & (rows <= [5, 2]))
    assert len(rows) == optimizer.evaluations == optimizer.states["evaluations"]
    x, fitness = optimizer.states["x"], optimizer.states["fitness"]
    held = ~np.isnan(fitness.reshape(len(x), -1)[:, 0])
    assert held.any()
    assert_same_bits(fitness[held], f(x[held]))
    if objectives == 1:
        assert optimizer.best_fitness == f(rows).min() == f(optimizer.best_x[None])[0]


def test_it_equals_a_program_with_the_same_options_and_other_values_compile_nothing():
    def make(bounds, weight):
        options = {"weight": weight, "strategy": "best1", "repair": "bounds.reflect"}
        return pyevoc.Optimizer("de", bounds, x0=[0, 1], size=8, seed=4, options=options)

    optimizer = make(BOX, 0.7)
    drive(optimizer, 5, sphere)
    source = """import de, bounds
extern objective f(x: real[2]) -> real
state s = de.start(f, [-5, 1], [5, 2], 8, population = [0, 1])
generation { s = de.step(s, 0.7, strategy = "best1", repair = bounds.reflect) }
"""
    run = pyevoc.compile(source, precision="f64").run(5, seed=4, externs={"f": sphere})
    assert_same_bits(optimizer.states["x"], run.states["s.x"])

    cached = set(Path(os.environ["EVOC_CACHE_DIR"]).iterdir())
    other = make([(0, 1), (0, 1)], 0.2)
    assert np.all(drive(other, 2, sphere) <= 1)
    assert other.source == optimizer.source
    assert set(Path(os.environ["EVOC_CACHE_DIR"]).iterdir()) == cached


def test_a_checkpoint_resumes(tmp_path):
    first = pyevoc.Optimizer("de", BOX, size=13, seed=9)
    drive(first, 3, sphere)
    first.checkpoint(tmp_path / "a.ckpt")
    second = pyevoc.Optimizer("de", BOX, size=13, resume=tmp_path / "a.ckpt")
    assert_same_bits(drive(second, 6, sphere), drive(first, 6, sphere))
    with pytest.raises(pyevoc.InputError, match="another run"):
        pyevoc.Optimizer("de", [(0, 1), (0, 1)], size=13, resume=tmp_path / "a.ckpt")


def test_several_objectives_with_constraints():
    optimizer = pyevoc.Optimizer("nsga2", BOX, size=13, objectives=2, constraints=2)
    drive(optimizer, 20, two_spheres, lambda x: 1.5 - x)
    assert np.all(optimizer.states["x"] >= 1.5)
    with pytest.raises(pyevoc.InputError, match="no best"):
        _ = optimizer.best_x
    rows = optimizer.ask()
    with pytest.raises(pyevoc.InputError, match="tell needs constraints"):
        optimizer.tell(two_spheres(rows))
    with pytest.raises(pyevoc.InputError, match=r"shape \(13, 2\).* \(2, 13\)"):
        optimizer.tell(two_spheres(rows).T, rows)
    optimizer.tell(two_spheres(rows), rows)
    with pytest.raises(pyevoc.InputError, match="nothing has been asked"):
        optimizer.tell(two_spheres(rows), rows)


def test_map_elites_files_by_the_descriptors_that_it_is_told():
    options = {"descriptor_lower": 0, "descriptor_upper": 5, "cells": [5]}
    optimizer = pyevoc.Optimizer("map_elites", BOX, descriptors=1, options=options)
    drive(optimizer, 3, sphere, None, lambda x: abs(x[:, 0]))
    assert abs(optimizer.states["archive.x"][:, 0]).astype(int).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_integer_bounds_and_starts_are_exact(precision):
    arguments = {"x0": [100000003], "options": {"genes": "integer"}, "precision": precision}
    optimizer = pyevoc.Optimizer("ga", [(100000001, 100000003)], size=13, **arguments)
    rows = drive(optimizer, 3, lambda x: x[:, 0] % 4)
    assert rows[0] == 100000003
    assert set(rows.flat) == {100000001, 100000002, 100000003}


def test_auto_restarts_or_takes_an_algorithm_for_several_objectives():
    optimizer = pyevoc.Optimizer("auto", x0=[1e11, 0.2])
    drive(optimizer, 400, lambda x: sphere(x / [2e11, 0.3] - 1))
    assert optimizer.best_x == pytest.approx([2e11, 0.3])
    assert np.count_nonzero(optimizer.states["turns"]) > 2
    optimizer = pyevoc.Optimizer("auto", x0=[1e11, 0.2], size=6)
    drive(optimizer, 400, lambda x: sphere(x / [2e11, 0.3] - 1))
    assert optimizer.best_x == pytest.approx([2e11, 0.3])
    assert optimizer.states["restarts"] > 0
    optimizer = pyevoc.Optimizer("auto", BOX, size=13, objectives=2)
    drive(optimizer, 1, two_spheres)
    assert optimizer.states["fitness"].shape == (13, 2)


def test_genes_that_are_not_real():
    optimizer = pyevoc.Optimizer("ga", size=13, options={"genes": "binary", "length": 6})
    assert drive(optimizer, 20, lambda x: (~x).sum(axis=1)).dtype == bool
    assert optimizer.best_x.all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"algorithm": "CMA-ES"}, "did you mean 'cmaes'"),
        ({"algorithm": "de\nimport ga"}, "no algorithm"),
        ({"algorithm": "gp"}, "use pyevoc.SymbolicRegressor"),
        ({"bounds": None}, "give `bounds` or `x0`"),
        ({"bounds": (-5, 5)}, "a pair"),
        ({"bounds": []}, "a pair"),
        ({"bounds": [(2, 1), (0, 1)]}, "^de: a lower bound is above"),
        ({"bounds": [(0, None), (0, 1)]}, "^de: a random start needs finite bounds"),
        ({"x0": [1, 2, 3]}, "has 3 variables"),
        ({"size": 2}, "^de: .*at least 4 individuals$"),
        ({"objectives": 2}, "one number for each individual"),
        ({"descriptors": 1}, "takes no descriptors"),
        ({"options": {"wieght": 1}}, "did you mean 'weight'"),
        ({"options": {"size": 5}}, "also given"),
        ({"options": {"strategy": 'rand1") }\nstate y = ("'}}, "must be a word"),
        ({"options": {"repair": "bounds.clamp(s)"}}, "must be a word"),
        ({"options": {"repair": "bounds.clmap"}}, "did you mean 'clamp'"),
        ({"options": {"repair": np.clip}}, "cannot be a Python function"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(pyevoc.InputError, match=message):
        pyevoc.Optimizer(**{"algorithm": "de", "bounds": BOX, "size": 13, **arguments})


def test_pickling_points_to_checkpoints():
    with pytest.raises(TypeError, match="store it with `checkpoint`"):
        pickle.dumps(pyevoc.Optimizer("de", [(0, 1)] * 2))
