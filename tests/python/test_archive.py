"""`Archive`: its totals, its table and its heat maps."""

import numpy as np
import pyevoc
import pytest
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

SOURCE = """import archives, cvt_map_elites
objective f(x: [d]) = {fitness: sum(x * x), constraints: [x[2]], behaviour: [x[0], 500 * x[1]]}
state s = cvt_map_elites.start(f, fill([3], -1), 1, size = 60, cells = 50,
                               descriptor_lower = [-1, -500], descriptor_upper = [1, 500])
track totals = [archives.qd_score(s.archive, 1.5), archives.coverage(s.archive)]
"""


def drawn(archive, **keywords):
    return archive.plot(Figure().add_subplot(), **keywords).collections[0]


def made(**fields):
    return pyevoc.Archive.of({f"archive.{name}": np.array(each) for name, each in fields.items()})


@pytest.fixture(scope="module")
def run():
    return pyevoc.compile(SOURCE, target="cpu").run(0)


def test_the_totals_and_the_table_have_only_feasible_elites(run):
    archive = run.archive
    assert [archive.qd_score(1.5), archive.coverage] == pytest.approx(run.tracks["totals"])
    table = archive.to_pandas()
    assert list(table) == ["fitness", "b1", "b2", "x1", "x2", "x3"]
    assert table.index.tolist() == np.flatnonzero(run.states["s.archive.violation"] == 0).tolist()
    assert 0 < len(table) < run.states["s.archive.filled"]


def test_each_voronoi_cell_has_the_score_of_the_behaviours_that_are_filed_there(run):
    archive = run.archive
    cells = drawn(archive, vmax=9)
    points = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    nearest = cdist(points, archive.centroids / archive.upper).argmin(axis=1)
    inside = np.array([path.contains_points(points * archive.upper) for path in cells.get_paths()])
    assert np.all(inside.sum(axis=0) == 1)
    shown = cells.get_array().filled(np.nan)[inside.argmax(axis=0)]
    np.testing.assert_array_equal(shown, archive.fitness[nearest])
    assert cells.get_clim() == (np.nanmin(archive.fitness), 9)
    assert cells.axes.get_ylim() == (-500, 500)


def test_a_grid_of_three_axes_shows_the_best_behind_each_rectangle():
    fitness = np.random.default_rng(0).random((2, 3, 4))
    fitness[0, :, 1] = fitness[1, 0, 0] = np.nan
    archive = made(fitness=fitness.ravel(), centroids=np.array(list(np.ndindex(2, 3, 4))) + 0.5)
    mesh = drawn(archive, elements=(2, 0), negate=True)
    np.testing.assert_array_equal(mesh.get_array().filled(np.nan), -np.fmin.reduce(fitness, axis=1))
    assert mesh.get_coordinates()[0, :, 0].tolist() == [0, 1, 2, 3, 4]
    assert mesh.axes.get_xlabel() == "b3"
    with pytest.raises(pyevoc.InputError, match="from 0 to 2"):
        archive.plot(elements=(0, 3))


def test_without_centroids_the_elites_are_points_with_the_best_on_top():
    archive = made(fitness=[1, np.nan, np.inf, 2], behaviour=[[1, 1], [2, 2], [3, 3], [4, 4]])
    points = drawn(archive)
    assert points.get_offsets()[:, 0].tolist() == [3, 4, 1]
    assert points.get_array().tolist() == [2, 2, 1]


def test_an_optimizer_knows_the_cells_of_map_elites():
    options = {"descriptor_lower": 0, "descriptor_upper": 8, "cells": 4}
    optimizer = pyevoc.Optimizer("map_elites", [(0, 1)], size=3, descriptors=1, options=options)
    optimizer.ask()
    optimizer.tell([5, 6, 7], descriptors=[[1], [7], [7]])
    mesh = drawn(optimizer.archive)
    assert mesh.get_array().tolist() == [[5, None, None, 6]]
    assert mesh.get_coordinates()[0, :, 0].tolist() == [0, 2, 4, 6, 8]
    with pytest.raises(pyevoc.InputError, match="cells="):
        pyevoc.Archive.of(optimizer.states).plot()
    with pytest.raises(pyevoc.InputError, match="does not fit"):
        pyevoc.Archive.of(optimizer.states, cells=5)


@pytest.mark.parametrize(
    ("names", "name", "cause"),
    [
        (["s"], None, "no archive"),
        (["a.archive", "b.archive"], None, "choose one of a.archive, b.archive"),
        (["s.archive"], "t", "no state 't'"),
    ],
)
def test_the_state_must_be_clear(names, name, cause):
    with pytest.raises(pyevoc.InputError, match=cause):
        pyevoc.Archive.of({f"{each}.fitness": np.zeros(3) for each in names}, name)
