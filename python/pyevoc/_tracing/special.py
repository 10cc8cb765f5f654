"""The functions of `scipy.special` that Evo can spell. SciPy itself is not imported."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .tracer import cast
from .ufuncs import FORMULAS, elementwise


def _of_the_prelude(name: str) -> Callable[..., Any]:
    return lambda *inputs: elementwise(name, "f", *(cast(each, "f") for each in inputs))


erfc, erfcx = _of_the_prelude("erfc"), _of_the_prelude("erfcx")
gamma, gammaln = _of_the_prelude("gamma"), _of_the_prelude("gammaln")
betaln, digamma = _of_the_prelude("betaln"), _of_the_prelude("digamma")
_gamma_sign = _of_the_prelude("gamma_sign")


def expit(x: Any) -> Any:
    return 1 / (1 + np.exp(-x))


def log_expit(x: Any) -> Any:
    return -np.logaddexp(0, -x)


def xlogy(x: Any, y: Any) -> Any:
    return np.where((x == 0) & ~np.isnan(y), 0.0, x * np.log(y))


def xlog1py(x: Any, y: Any) -> Any:
    return np.where((x == 0) & ~np.isnan(y), 0.0, x * np.log1p(y))


def ndtr(x: Any) -> Any:
    return erfc(-x * math.sqrt(0.5)) / 2


def log_ndtr(x: Any) -> Any:
    tail = np.log(erfcx(abs(x) * math.sqrt(0.5)) / 2) - x * x / 2
    return np.where(x < 0, tail, np.log1p(-np.exp(tail)))


def _rel_entr(x: Any, y: Any) -> Any:
    outside = np.where(np.isnan(x) | np.isnan(y), math.nan, math.inf)
    return np.where((x > 0) & (y > 0), x * np.log(x / y), np.where((x == 0) & (y >= 0), 0, outside))


def _huber(delta: Any, r: Any) -> Any:
    loss = np.where(abs(r) <= delta, r * r / 2, delta * (abs(r) - delta / 2))
    return np.where(delta < 0, math.inf, loss)


FORMULAS.update(
    beta=lambda a, b: np.exp(betaln(a, b)) * _gamma_sign(a) * _gamma_sign(b) * _gamma_sign(a + b),
    betaln=betaln,
    entr=lambda x: np.where(x < 0, -math.inf, -xlogy(x, x)),
    erfc=erfc,
    erfcx=erfcx,
    expit=expit,
    exprel=lambda x: np.where(x == 0, 1.0, np.where(x == math.inf, x, np.expm1(x) / x)),
    gamma=gamma,
    gammaln=gammaln,
    huber=_huber,
    log_expit=log_expit,
    log_ndtr=log_ndtr,
    loggamma=lambda x: np.where(x < 0, math.nan, gammaln(x)),
    logit=lambda x: np.log(x / (1 - x)),
    ndtr=ndtr,
    psi=digamma,
    rel_entr=_rel_entr,
    xlog1py=xlog1py,
    xlogy=xlogy,
)


def logsumexp(a: Any, axis: Any = None, b: Any = None, keepdims: bool = False) -> Any:
    a = cast(a, "f")
    if b is not None:
        b = cast(b, "f")
        a = np.where(b == 0, -math.inf, a)
    top = np.max(a, axis, keepdims=True)
    is_top = a == top
    others = np.where(is_top, 0.0, np.exp(a - top))
    if b is None:
        # With log1p, terms far below the greatest still count.
        ties = np.sum(is_top, axis, keepdims=True)
        total = top + np.log1p(np.sum(others, axis, keepdims=True) + (ties - 1))
    else:
        total = top + np.log(np.sum(b * (others + is_top), axis, keepdims=True))
    return total if keepdims else np.squeeze(total, axis)


def softmax(x: Any, axis: Any = None) -> Any:
    x = cast(x, "f")
    weights = np.exp(x - np.max(x, axis, keepdims=True))
    return weights / np.sum(weights, axis, keepdims=True)


def log_softmax(x: Any, axis: Any = None) -> Any:
    x = cast(x, "f")
    top = np.max(x, axis, keepdims=True)
    below = x - np.where(np.isfinite(top), top, 0)
    return below - np.log(np.sum(np.exp(below), axis, keepdims=True))
