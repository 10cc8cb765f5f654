"""Where a search looks, and how large each variable is."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arrays import Array, to_numpy
from ._variables import Kinds

# Points that agree to this share of each variable's size are at one place.
NEAR = 1e-4
# The size of a variable that tends to 0, as a share of its unit.
_LEAST_SIZE = 1e-6


class Space:
    """Made from an algorithm's arguments, and a row of the type and length that it asks for."""

    def __init__(self, arguments: Mapping[str, Any], row: Array) -> None:
        def side(name: str, absent: float) -> Array:
            given = to_numpy(arguments.get(name, absent), "the bounds").astype(float)
            return np.broadcast_to(given, row.shape)

        self.variables, self.dtype = row.size, row.dtype
        self.genes: str = arguments.get("genes", "real")
        self.lower, self.upper = side("lower", -np.inf), side("upper", np.inf)
        self.kinds: Kinds = arguments.get("space") or Kinds.real(row.size)
        self.is_mixed = "space" in arguments
        self.is_discrete = self.kinds["step"] > 0
        # Steps are counted from the bounds as they were given, and not as `dtype` rounds them.
        self._given = self.lower, self.upper
        if self.genes == "real":
            self.lower, self.upper = (self.to_rows(b).astype(float) for b in self._given)
        else:
            self.lower, self.upper = np.ceil(self.lower), np.floor(self.upper)
        self.width = self.upper - self.lower
        # How far apart rounding alone may keep two values, relative to their size.
        self.rounding = 4 * float(np.finfo(row.dtype if self.genes == "real" else float).eps)
        self.start: Array | None = None
        # What stands for a variable's size where its value tells none.
        self.unit = np.minimum(self.width, np.where(self.kinds["is_log"], self.lower, 1))
        if "mean" in arguments or np.ndim(arguments.get("population", 0)) == 1:
            start = arguments.get("mean", arguments.get("population"))
            self.start = self.to_rows(to_numpy(start, "`x0`"))
            given = abs(self.start.astype(float))
            self.unit = np.where(given > 0, np.minimum(self.unit, given), self.unit)

    def to_rows(self, points: Array) -> Array:
        """The nearest points that the objective may get."""
        if self.is_mixed:
            return self.kinds.nearest(points, *self._given).astype(self.dtype)
        return np.clip(points, self.lower, self.upper).astype(self.dtype)

    @property
    def bounds(self) -> dict[str, Any]:
        """The arguments that give another search the same space."""
        if self.is_mixed:
            return {"lower": self._given[0], "upper": self._given[1], "space": self.kinds}
        return {"lower": self.lower, "upper": self.upper}

    def size(self, x: Array) -> Array:
        """Wide bounds do not add to it, and narrow ones take an offset away."""
        return np.asarray(np.clip(abs(x), _LEAST_SIZE * self.unit, self.width))

    def is_near(self, a: Array, b: Array, share: float = NEAR) -> bool:
        """Variables that tend to 0 need only be near in their unit."""
        if self.genes != "real":
            return np.array_equal(a, b)
        allowed = np.where(self.is_discrete, 0, share * np.maximum(self.size(a), self.unit))
        return bool(np.all(abs(a - b) <= allowed))
