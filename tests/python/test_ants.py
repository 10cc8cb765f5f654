"""The ant system, from Python."""

import numpy as np
import pyevoc
import pytest

PLACES = np.array([0, 5, 2, 7, 1, 4, 6, 3])
# Round a ring, one way.
DISTANCES = (PLACES - PLACES[:, None]) % 8


def test_minimize_takes_distances_and_finds_the_tour():
    def length(tour):
        return DISTANCES[tour, np.roll(tour, -1)].sum()

    result = pyevoc.minimize(
        length, algorithm="aco", options={"distances": DISTANCES}, evaluations=200
    )
    assert result.x.tolist() == np.argsort(PLACES).tolist()


def test_bounds_are_refused():
    with pytest.raises(pyevoc.InputError, match="give the option `distances` or `length`"):
        pyevoc.Optimizer("aco", [(0, 1)] * 3)
