"""What stands in for the functions of SciPy's that are not ufuncs, once it is imported."""

import functools
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import distributions, special
from .graph import refuse
from .tracer import lift

_METRICS: dict[str, Callable[[Any], Any]] = {
    "euclidean": lambda gaps: np.linalg.norm(gaps, axis=-1),
    "sqeuclidean": lambda gaps: np.sum(gaps**2, axis=-1),
    "cityblock": lambda gaps: np.sum(abs(gaps), axis=-1),
    "chebyshev": lambda gaps: np.linalg.norm(gaps, math.inf, axis=-1),
}


def _distance(metric: Any, u: Any, v: Any) -> Any:
    if metric not in _METRICS:
        raise refuse(
            f"the metric {metric!r} cannot be traced",
            f"write it on a[:, None] and b; those that can be are {', '.join(_METRICS)}",
        )
    return _METRICS[metric](1.0 * lift(u) - lift(v))


def _pdist(X: Any, metric: Any = "euclidean") -> Any:
    first, second = np.triu_indices(len(X), 1)
    return _distance(metric, lift(X)[first], lift(X)[second])


def _cholesky(a: Any, lower: bool = False) -> Any:
    return np.linalg.cholesky(lift(a)) if lower else np.linalg.cholesky(lift(a).T).T


_METHODS = ("cdf", "sf", "logcdf", "logsf")
_RULES: dict[tuple[str, str], dict[str, Callable[..., Any]]] = {
    ("scipy.special", ""): {
        "logsumexp": special.logsumexp,
        "softmax": special.softmax,
        "log_softmax": special.log_softmax,
    },
    ("scipy.linalg", ""): {
        "solve": lambda a, b: np.linalg.solve(lift(a), lift(b)),
        "inv": lambda a: np.linalg.inv(lift(a)),
        "det": lambda a: np.linalg.det(lift(a)),
        "norm": lambda a, *args, **keywords: np.linalg.norm(lift(a), *args, **keywords),
        "cholesky": _cholesky,
    },
    ("scipy.spatial.distance", ""): {
        "pdist": _pdist,
        "cdist": lambda XA, XB, metric="euclidean": _distance(metric, lift(XA)[:, None], XB),
        **{name: functools.partial(_distance, name) for name in _METRICS},
    },
    **{
        ("scipy.stats", base): {
            name: functools.partial(distributions.evaluate, name)
            for name in (density, f"log{density}", *_METHODS)
        }
        for base, density in (("rv_continuous", "pdf"), ("rv_discrete", "pmf"))
    },
}


def scipy_rules() -> Iterator[tuple[Any, str, Callable[..., Any]]]:
    """Each with the module or the class that has the original, and its name there."""
    for (module, base), rules in _RULES.items():
        owner = sys.modules.get(module)
        owner = getattr(owner, base, None) if base else owner
        # Another thread may be in the midst of importing it.
        yield from ((owner, name, rule) for name, rule in rules.items() if hasattr(owner, name))
