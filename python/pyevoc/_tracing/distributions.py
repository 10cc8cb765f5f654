"""The densities and the distribution functions of `scipy.stats` that likelihoods usually take."""

import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .graph import refuse
from .special import betaln, gammaln, log_expit, log_ndtr, xlog1py, xlogy
from .tracer import cast, traced

_LOG_ROOT_OF_2_PI = math.log(2 * math.pi) / 2


class _Family(NamedTuple):
    """In the standard form. Each function takes the variable, and then the `shapes`."""

    log_density: Callable[..., Any]
    shapes: str = ""
    low: float = -math.inf
    high: float = math.inf
    # The logarithms of the chances below and above the variable.
    log_tails: Callable[..., tuple[Any, Any]] | None = None
    # By default, every shape must be positive.
    admits: Callable[..., Any] | None = None


def _symmetric(log_below: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, Any]]:
    return lambda z: (log_below(z), log_below(-z))


def _from_hazard(total: Any) -> tuple[Any, Any]:
    below = np.where(total < math.log(2), np.log(-np.expm1(-total)), np.log1p(-np.exp(-total)))
    return below, -total


def _below_from_tail(z: Any, log_tail: Any) -> Any:
    return np.where(z < 0, log_tail, np.log1p(-np.exp(log_tail)))


def _normal(z: Any) -> Any:
    return -(z**2) / 2 - _LOG_ROOT_OF_2_PI


def _student(z: Any, df: Any) -> Any:
    finite = -betaln(df / 2, 0.5) - np.log(df) / 2 - (df + 1) / 2 * np.log1p(z**2 / df)
    return np.where(df == math.inf, _normal(z), finite)


def _gamma(z: Any, a: Any) -> Any:
    return xlogy(a - 1, z) - z - gammaln(a)


def _binomial(k: Any, n: Any, p: Any) -> Any:
    ways = -np.log1p(n) - betaln(k + 1, n - k + 1)
    return np.where(k > n, -math.inf, ways + xlogy(k, p) + xlog1py(n - k, -p))


def _negative_binomial(k: Any, n: Any, p: Any) -> Any:
    return n * np.log(p) + xlog1py(k, -p) - np.log(n + k) - betaln(n, k + 1)


def _is_chance(p: Any) -> Any:
    return (p >= 0) & (p <= 1)


_CONTINUOUS = {
    "beta": _Family(
        lambda z, a, b: xlogy(a - 1, z) + xlog1py(b - 1, -z) - betaln(a, b), "a b", 0, 1
    ),
    "cauchy": _Family(
        lambda z: -math.log(math.pi) - 2 * np.log(np.hypot(1, z)),
        log_tails=_symmetric(lambda z: _below_from_tail(z, np.log(np.arctan2(1, abs(z)) / np.pi))),
    ),
    "chi2": _Family(lambda z, df: _gamma(z / 2, df / 2) - math.log(2), "df", 0),
    "expon": _Family(lambda z: -z, low=0, log_tails=_from_hazard),
    "gamma": _Family(_gamma, "a", 0),
    "laplace": _Family(
        lambda z: -abs(z) - math.log(2),
        log_tails=_symmetric(lambda z: _below_from_tail(z, -abs(z) - math.log(2))),
    ),
    "logistic": _Family(lambda z: log_expit(z) + log_expit(-z), log_tails=_symmetric(log_expit)),
    "lognorm": _Family(
        lambda z, s: np.where(z == 0, -math.inf, _normal(np.log(z) / s) - np.log(s * z)),
        "s",
        low=0,
        log_tails=lambda z, s: _symmetric(log_ndtr)(np.log(z) / s),
    ),
    "norm": _Family(_normal, log_tails=_symmetric(log_ndtr)),
    "t": _Family(_student, "df"),
    "uniform": _Family(lambda z: 0 * z, "", 0, 1, lambda z: (np.log(z), np.log1p(-z))),
    "weibull_min": _Family(
        lambda z, c: np.log(c) + xlogy(c - 1, z) - z**c,
        "c",
        low=0,
        log_tails=lambda z, c: _from_hazard(z**c),
    ),
}
_DISCRETE = {
    "bernoulli": _Family(
        lambda k, p: xlogy(k, p) + xlog1py(1 - k, -p), "p", 0, 1, None, _is_chance
    ),
    "binom": _Family(
        _binomial, "n p", 0, admits=lambda n, p: (n >= 0) & (n == np.floor(n)) & _is_chance(p)
    ),
    "nbinom": _Family(
        _negative_binomial, "n p", 0, admits=lambda n, p: (n > 0) & (p > 0) & (p <= 1)
    ),
    "poisson": _Family(
        lambda k, mu: xlogy(k, mu) - mu - gammaln(k + 1), "mu", 0, admits=lambda mu: mu >= 0
    ),
}
_FAMILIES = _CONTINUOUS | _DISCRETE


def evaluate(method: str, distribution: Any, x: Any, *args: Any, **keywords: Any) -> Any:
    """`method` is `pdf`, `pmf`, `cdf` or `sf`, perhaps after `log`."""
    name, is_density = distribution.name, method.endswith(("pdf", "pmf"))
    is_scipys = type(distribution) is type(getattr(sys.modules["scipy.stats"], name, None))
    family = _FAMILIES.get(name) if is_scipys else None
    if not family or not (is_density or family.log_tails):
        others = (key for key, each in _FAMILIES.items() if is_density or each.log_tails)
        raise refuse(
            f"`{method}` of scipy.stats.{name} cannot be traced",
            f"write its formula with NumPy and scipy.special; it can be for {', '.join(others)}",
        )
    names = [*family.shapes.split(), "loc", "scale"]
    given = {"loc": 0.0, "scale": 1.0, **dict(zip(names, args, strict=False)), **keywords}
    *shapes, loc, scale = (traced(cast(given[each], "f")) for each in names)
    z = (traced(cast(x, "f")) - loc) / scale

    if is_density:
        result = family.log_density(z, *shapes) - np.log(scale)
        if name in _DISCRETE:
            result = np.where(z > np.floor(z), -math.inf, result)
        below = above = -math.inf
    else:
        assert family.log_tails
        is_upper = method.endswith("sf")
        result = family.log_tails(z, *shapes)[is_upper]
        below, above = (0.0, -math.inf) if is_upper else (-math.inf, 0.0)
    if family.low > -math.inf:
        result = np.where(z < family.low, below, result)
    if family.high < math.inf:
        result = np.where(z > family.high, above, result)
    is_valid = scale > 0
    for condition in [family.admits(*shapes)] if family.admits else [each > 0 for each in shapes]:
        is_valid = is_valid & condition
    return np.where(is_valid, result if method.startswith("log") else np.exp(result), math.nan)
