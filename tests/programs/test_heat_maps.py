"""evoc plot --archive: the cells are read back through the ticks, and compared with brute force."""

import numpy as np
import pytest
from support import refusal_of
from test_plot import Figure, pieces

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def saved(**fields):
    np.savez("end.npz", **{f"s.archive.{name}": value for name, value in fields.items()})
    return "end.npz", "--archive", "s.archive"


def cells_of(figure):
    return [pieces(path)[0] for path in figure.find("cell", figure.data)]


def holds(polygon, point):
    sides, offsets = np.roll(polygon, -1, axis=0) - polygon, point - polygon
    turns = sides[:, 0] * offsets[:, 1] - sides[:, 1] * offsets[:, 0]
    return (turns >= 0).all() or (turns <= 0).all()


def brightness(element):
    return np.dot([0.2126, 0.7152, 0.0722], list(bytes.fromhex(element.get("fill")[1:])))


def test_each_point_lies_in_the_cell_of_its_nearest_centroid():
    random = np.random.default_rng(0)
    lower, upper = np.array([-1.0, 100]), np.array([1.0, 900])
    shares, fitness = random.random((200, 2)), random.random(200)
    fitness[::5] = np.nan
    violation = np.where(np.arange(200) % 7 == 0, 1.0, 0)
    centroids = lower + shares * (upper - lower)
    figure = Figure(
        *saved(fitness=fitness, centroids=centroids, lower=lower, upper=upper, violation=violation)
    )
    filled = np.flatnonzero(~np.isnan(fitness) & (violation == 0))
    assert figure.legend == [f"s.archive ({len(filled)} of 200 cells filled)"]
    cells = dict(zip(filled, cells_of(figure), strict=True))
    for share in random.random((300, 2)):
        distances = np.linalg.norm(shares - share, axis=1)
        nearest, second = np.argsort(distances)[:2]
        if distances[second] - distances[nearest] < 1e-3:
            continue
        x, y = lower + share * (upper - lower)
        point = np.array([figure.pixels("x", x), figure.pixels("y", y)])
        inside = [cell for cell, polygon in cells.items() if holds(polygon, point)]
        assert inside == [nearest] * (nearest in cells)
    shades = np.array([brightness(path) for path in figure.find("cell", figure.data)])
    assert np.all(np.diff(shades[np.argsort(fitness[filled])]) < 1)
    assert np.ptp(shades) > 150


def test_a_grid_without_a_range_has_equal_cells():
    centroids = np.stack(np.meshgrid([1.0, 2, 3], [10.0, 30]), axis=-1).reshape(-1, 2)
    figure = Figure(*saved(fitness=[1, 2, 3, 4, np.inf, -np.inf], centroids=centroids))
    for polygon, (x, y) in zip(cells_of(figure), centroids, strict=True):
        corners = [polygon.min(axis=0), polygon.max(axis=0)]
        figure.assert_at(corners, [x - 0.5, x + 0.5], [y + 10, y - 10])


def test_elites_without_cells_are_dots_with_the_best_on_top():
    behaviour = [[0.0, 5], [1, 7], [np.nan, np.nan], [4, 6]]
    figure = Figure(*saved(fitness=[2, 1, np.nan, 3], behaviour=behaviour))
    figure.assert_at(figure.markers(), [4, 0, 1], [6, 5, 7])
    assert figure.legend == ["s.archive (3 elites)"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"fitness": [1.0]}, "is no archive"),
        ({"fitness": [1.0], "behaviour": np.zeros((2, 2))}, "is no archive"),
        ({"fitness": [1.0], "behaviour": np.zeros((1, 3))}, "has 3 behaviours"),
        ({"fitness": [np.nan], "centroids": np.zeros((1, 2))}, "nothing to draw"),
    ],
)
def test_what_is_no_archive_is_refused(fields, message):
    assert message in refusal_of("plot", *saved(**fields), "-o", "out.svg")
