"""Compares a peer's values with those that evoc saved."""

from typing import Any

import numpy as np
from serving import Work


def saved_values(work: Work, place: int = 0) -> dict[str, Any]:
    with np.load(work.saved[place]) as saved:
        return dict(saved)


def relative_differences(theirs: Any, ours: Any) -> Any:
    return np.abs(np.asarray(theirs, float) - ours) / np.maximum(np.abs(ours), 1e-30)


def largest_difference(theirs: Any, ours: Any) -> float:
    return float(relative_differences(theirs, ours).max())
