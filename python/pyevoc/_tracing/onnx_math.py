"""ONNX's arithmetic, activations, products, reductions and normalisations."""

import functools
import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from .onnx_rules import operator, whole_numbers
from .tracer import emit, is_traced
from .ufuncs import elementwise


def erf(x: Any) -> Any:
    return elementwise("erf", "f", x) if is_traced(x) else np.vectorize(math.erf, "d")(x)


def sigmoid(x: Any) -> Any:
    return 1 / (1 + np.exp(-x))


def _softplus(x: Any) -> Any:
    return np.maximum(x, 0.0) + np.log1p(np.exp(-abs(x)))


def _divide(a: Any, b: Any) -> Any:
    return a / b if a.dtype.kind == "f" else np.sign(a) * np.sign(b) * (abs(a) // abs(b))


def _power(base: Any, exponent: Any) -> Any:
    # A trace multiplies for a small whole power, if that is a scalar.
    is_scalar = exponent.size == 1 and exponent.ndim <= base.ndim
    power = base ** (exponent.reshape(()) if is_scalar else exponent)
    return power if base.dtype.kind == "f" else power.astype(np.int64)


def _plain(function: Callable[..., Any]) -> Callable[..., Any]:
    """With a signature that shows no attributes."""
    return lambda *inputs: function(*inputs)


_SAME_NAMES = "Abs Ceil Cos Cosh Exp Floor Log Sign Sin Sinh Sqrt Tan Tanh Add Equal Greater Less"
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name.lower()) for name in _SAME_NAMES.split()},
    **{
        f"A{name}": getattr(np, f"arc{name}")
        for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": _divide,
    "Pow": _power,
    "Neg": np.negative,
    "Reciprocal": np.reciprocal,
    "Round": np.rint,
    "Erf": erf,
    "IsNaN": np.isnan,
    "GreaterOrEqual": np.greater_equal,
    "LessOrEqual": np.less_equal,
    "And": np.logical_and,
    "Or": np.logical_or,
    "Xor": np.logical_xor,
    "Not": np.logical_not,
    "Where": np.where,
    "Min": lambda *inputs: functools.reduce(np.minimum, inputs),
    "Max": lambda *inputs: functools.reduce(np.maximum, inputs),
    "Sum": lambda *inputs: functools.reduce(np.add, inputs),
    "Mean": lambda *inputs: functools.reduce(np.add, inputs) / len(inputs),
    "Relu": lambda x: np.where(x < 0, 0, x),
    "PRelu": lambda x, slope: np.where(x < 0, slope * x, x),
    "Sigmoid": sigmoid,
    "Softplus": _softplus,
    "Softsign": lambda x: x / (1 + abs(x)),
    "Mish": lambda x: x * np.tanh(_softplus(x)),
    "HardSwish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
}
for _name, _function in _FUNCTIONS.items():
    operator(_name)(_plain(_function))

operator("Mod")(lambda a, b, *, fmod=0: np.fmod(a, b) if fmod else a % b)
operator("LeakyRelu")(lambda x, *, alpha=0.01: np.where(x < 0, alpha * x, x))
operator("ThresholdedRelu")(lambda x, *, alpha=1.0: np.where(x > alpha, x, 0.0))
operator("Elu")(lambda x, *, alpha=1.0: np.where(x < 0, alpha * np.expm1(x), x))
operator("Celu")(lambda x, *, alpha=1.0: np.where(x < 0, alpha * np.expm1(x / alpha), x))
operator("HardSigmoid")(lambda x, *, alpha=0.2, beta=0.5: np.clip(alpha * x + beta, 0, 1))
operator("Swish")(lambda x, *, alpha=1.0: x * sigmoid(alpha * x))


@operator("Selu")
def _selu(x: Any, *, alpha: float = 1.6732631921768188, gamma: float = 1.0507010221481323) -> Any:
    return gamma * np.where(x < 0, alpha * np.expm1(x), x)


@operator("Gelu")
def _gelu(x: Any, *, approximate: Literal["none", "tanh"] = "none") -> Any:
    if approximate == "tanh":
        return x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))
    return 0.5 * x * (1 + erf(x * math.sqrt(0.5)))


@operator("Clip")
def _clip(x: Any, low: Any = None, high: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = min if low is None else low, max if high is None else high
    x = x if low is None else np.maximum(x, low)
    return x if high is None else np.minimum(x, high)


def softmax(x: Any, axis: int = -1) -> Any:
    if is_traced(x):
        return emit(f"nn.softmax({{}}, {range(x.ndim)[axis]})", [x], x.shape, "f")
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def _log_sum_exp(x: Any, axis: Any, keepdims: bool) -> Any:
    top = x.max(axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0.0)
    total = np.log(np.exp(x - top).sum(axis, keepdims=keepdims))
    return total + top.reshape(total.shape)


def _as_softmax(name: str, function: Callable[[Any, int], Any]) -> None:
    @operator(name)
    def rule(x: Any, *, opset: int, axis: int | None = None) -> Any:
        if opset >= 13:
            return function(x, -1 if axis is None else axis)
        # It was then over all the axes from `axis` on.
        rows = math.prod(x.shape[: 1 if axis is None else axis])
        return function(x.reshape(rows, -1), 1).reshape(x.shape)


_as_softmax("Softmax", softmax)
_as_softmax("LogSoftmax", lambda x, axis: x - _log_sum_exp(x, axis, True))


@operator("MatMul")
def product(a: Any, b: Any) -> Any:
    # Without the batch axis, a population's vectors are the rows of one product.
    if a.ndim == b.ndim == 2 and len(a) == 1:
        return (a.reshape(-1) @ b).reshape(1, -1)
    return a @ b


@operator("Gemm")
def _gemm(
    a: Any,
    b: Any,
    c: Any = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Any:
    y = product(a.T if transA else a, b.T if transB else b)
    y = y if alpha == 1 else alpha * y
    return y if c is None or beta == 0 else y + (c if beta == 1 else beta * c)


operator("Einsum")(lambda *inputs, equation: np.einsum(equation, *inputs))


def _as_reduction(name: str, reduce: Callable[..., Any]) -> None:
    @operator(f"Reduce{name}")
    def rule(
        x: Any,
        given: Any = None,
        *,
        axes: Any = (),
        keepdims: int = 1,
        noop_with_empty_axes: int = 0,
    ) -> Any:
        over = tuple(whole_numbers(axes if given is None else given))
        if not over and noop_with_empty_axes:
            return reduce(x[None], 0, keepdims=False)
        return reduce(x, over or None, keepdims=bool(keepdims))


def _mean(x: Any, axis: Any, keepdims: bool) -> Any:
    """That of integers is an integer."""
    return np.mean(x, axis, keepdims=keepdims).astype(x.dtype)


_REDUCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name.lower()) for name in ("Sum", "Prod", "Min", "Max")},
    "Mean": _mean,
    "SumSquare": lambda x, axis, keepdims: np.sum(x**2, axis, keepdims=keepdims),
    "L1": lambda x, axis, keepdims: np.sum(abs(x), axis, keepdims=keepdims),
    "L2": lambda x, axis, keepdims: np.sqrt(np.sum(x**2, axis, keepdims=keepdims)),
    "LogSum": lambda x, axis, keepdims: np.log(np.sum(x, axis, keepdims=keepdims)),
    "LogSumExp": _log_sum_exp,
}
for _name, _function in _REDUCTIONS.items():
    _as_reduction(_name, _function)


def _as_position(name: str, find: Callable[..., Any]) -> None:
    @operator(name)
    def rule(x: Any, *, axis: int = 0, keepdims: int = 1, select_last_index: Literal[0] = 0) -> Any:
        return find(x, axis, keepdims=bool(keepdims))


_as_position("ArgMin", np.argmin)
_as_position("ArgMax", np.argmax)


@operator("CumSum")
def _cumsum(x: Any, axis: Any, *, exclusive: Literal[0] = 0, reverse: Literal[0] = 0) -> Any:
    return np.cumsum(x, whole_numbers(axis)[0])


def _by_channel(values: Any, x: Any) -> Any:
    return values.reshape(-1, *[1] * (x.ndim - 2))


def _standardised(x: Any, first_axis: int, epsilon: float, is_centred: bool = True) -> Any:
    """Over all the axes from that one on."""
    rows = x.reshape(*x.shape[:first_axis], -1)
    rows = rows - rows.mean(-1, keepdims=True) if is_centred else rows
    return (rows * (1 / np.sqrt((rows**2).mean(-1, keepdims=True) + epsilon))).reshape(x.shape)


@operator("BatchNormalization")
def _batch_norm(
    x: Any,
    scale: Any,
    bias: Any,
    mean: Any,
    variance: Any,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    spatial: Literal[1] = 1,
    training_mode: Literal[0] = 0,
) -> Any:
    factor = scale / np.sqrt(variance + epsilon)
    return (x - _by_channel(mean, x)) * _by_channel(factor, x) + _by_channel(bias, x)


@operator("InstanceNormalization")
def _instance_norm(x: Any, scale: Any, bias: Any, *, epsilon: float = 1e-5) -> Any:
    return _standardised(x, 2, epsilon) * _by_channel(scale, x) + _by_channel(bias, x)


@operator("GroupNormalization")
def _group_norm(
    x: Any, scale: Any, bias: Any, *, num_groups: int, epsilon: float = 1e-5, stash_type: int = 1
) -> Any:
    y = _standardised(x.reshape(len(x), num_groups, -1), 2, epsilon)
    # Before version 21 there is a scale for each group, and from then on for each channel.
    y = y.reshape(len(x), scale.size, -1)
    return (y * _by_channel(scale, y) + _by_channel(bias, y)).reshape(x.shape)


@operator("LayerNormalization")
def _layer_norm(
    x: Any,
    scale: Any,
    bias: Any = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> Any:
    y = _standardised(x, axis, epsilon) * scale
    return y if bias is None else y + bias


@operator("RMSNormalization")
def _rms_norm(
    x: Any, scale: Any, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1
) -> Any:
    return _standardised(x, axis, epsilon, is_centred=False) * scale


def over_norm(x: Any, norm: Any) -> Any:
    return x / np.where(norm == 0, 1.0, norm)


@operator("LpNormalization")
def lp_norm(x: Any, *, axis: int = -1, p: Literal[1, 2] = 2) -> Any:
    return over_norm(x, _REDUCTIONS[f"L{p}"](x, axis, True))
