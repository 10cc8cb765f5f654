"""NumPy's ufuncs, and its other functions of single elements."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .graph import (
    AND,
    ATOM,
    COMPARISON,
    NEGATION,
    NOT,
    OR,
    POWER,
    PRODUCT,
    SUM,
    Kind,
    kind_of,
    refuse,
)
from .tracer import HOOKS, Tracer, cast, dummy, emit, is_traced, known, lift, rule, traced

_OPERATORS = {
    "add": ("+", SUM),
    "subtract": ("-", SUM),
    "multiply": ("*", PRODUCT),
    "divide": ("/", PRODUCT),
    "floor_divide": ("//", PRODUCT),
    "remainder": ("%", PRODUCT),
    "less": ("<", COMPARISON),
    "less_equal": ("<=", COMPARISON),
    "greater": (">", COMPARISON),
    "greater_equal": (">=", COMPARISON),
    "equal": ("==", COMPARISON),
    "not_equal": ("!=", COMPARISON),
    "logical_and": ("and", AND),
    "logical_or": ("or", OR),
    "logical_xor": ("!=", COMPARISON),
}
_ON_BOOLS = {
    **dict.fromkeys(["add", "maximum", "bitwise_or"], "logical_or"),
    **dict.fromkeys(["multiply", "minimum", "bitwise_and"], "logical_and"),
    "bitwise_xor": "logical_xor",
    "invert": "logical_not",
}
# Evo's built-ins, and functions of prelude.evo.
_SAME_NAMES = (
    "sign floor ceil sqrt exp expm1 log log1p sin cos tan tanh erf isnan isfinite minimum maximum "
    "sinh cosh cbrt trunc hypot logaddexp copysign fmod erfc erfcx gamma gamma_sign gammaln betaln "
    "digamma"
)
_CALLS = {name: name for name in _SAME_NAMES.split()} | {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    "absolute": "abs",
    "fabs": "abs",
    "rint": "round",
}
FORMULAS: dict[str, Callable[..., Any]] = {
    "positive": lambda x: x.copy(),
    "conjugate": lambda x: x.copy(),
    "square": lambda x: x**2,
    "reciprocal": lambda x: 1 / x,
    "float_power": lambda x, y: cast(x, "f") ** y,
    "exp2": lambda x: 2.0**x,
    "log2": lambda x: np.log(x) / math.log(2),
    "log10": lambda x: np.log(x) / math.log(10),
    "deg2rad": lambda x: x * (math.pi / 180),
    "radians": lambda x: x * (math.pi / 180),
    "rad2deg": lambda x: x * (180 / math.pi),
    "degrees": lambda x: x * (180 / math.pi),
    "isinf": lambda x: abs(x) == math.inf,
    "fmin": lambda x, y: np.where((x < y) | np.isnan(y), x, y),
    "fmax": lambda x, y: np.where((x > y) | np.isnan(y), x, y),
    "heaviside": lambda x, y: np.where(x == 0, y, np.maximum(np.sign(x), 0.0)),
    "divmod": lambda x, y: (x // y, x % y),
    "vecdot": lambda x, y: np.sum(x * y, axis=-1),
    "signbit": lambda x: np.copysign(1.0, x) < 0,
}
_REDUCTIONS: dict[tuple[str, str], Callable[..., Any]] = {
    ("add", "reduce"): np.sum,
    ("multiply", "reduce"): np.prod,
    ("minimum", "reduce"): np.min,
    ("maximum", "reduce"): np.max,
    ("logical_and", "reduce"): np.all,
    ("logical_or", "reduce"): np.any,
    ("add", "accumulate"): np.cumsum,
    ("multiply", "accumulate"): np.cumprod,
}


def _ufunc(ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
    name = ufunc.__name__
    if (name, method) in _REDUCTIONS:
        return _REDUCTIONS[name, method](*inputs, **{"axis": 0, **keywords})
    if method == "accumulate":
        return HOOKS["accumulate"](ufunc, *inputs, **keywords)
    if method == "reduce" and keywords.keys() <= {"axis"}:
        axis = keywords.get("axis", 0)
        rows = inputs[0].reshape(-1) if axis is None else np.moveaxis(inputs[0], axis, 0)
        return HOOKS["accumulate"](ufunc, rows)[-1]
    if method == "outer":
        left, right = inputs
        return ufunc(left.reshape(left.shape + (1,) * right.ndim), right, **keywords)
    if method != "__call__" or keywords.keys() - {"dtype"}:
        form = f"with `{next(iter(keywords))}`" if method == "__call__" else f"as `{method}`"
        raise refuse(f"{name} cannot be traced {form}", "use np.where, or a loop")
    if keywords.get("dtype"):
        inputs = tuple(each.astype(keywords["dtype"]) for each in inputs)
    if name in FORMULAS:
        return FORMULAS[name](*inputs)
    if name == "matmul":
        return _matmul(*inputs)
    return elementwise(name, _kind_given_by(ufunc, *(each.dtype for each in inputs)), *inputs)


@functools.lru_cache(maxsize=1024)
def _kind_given_by(ufunc: np.ufunc, *dtypes: np.dtype[Any]) -> Kind:
    with np.errstate(all="ignore"):
        return kind_of(ufunc(*(np.ones((), each) for each in dtypes))) if ufunc.nout == 1 else "f"


def elementwise(name: str, kind: Kind, *inputs: Any) -> Any:
    shapes = {each.shape for each in inputs if each.shape}
    shape = np.broadcast_shapes(*shapes) if len(shapes) > 1 else next(iter(shapes), ())
    kinds = {kind_of(each) for each in inputs}
    name = _ON_BOOLS.get(name, name) if kinds == {"b"} else name
    if name == "power":
        return _power(inputs[0], inputs[1], shape, kind)
    if name.startswith("logical"):
        inputs = tuple(cast(each, "b") for each in inputs)
    elif kind == "f" or "f" in kinds:
        inputs = tuple(_as_real(each, inputs) for each in inputs)
    elif "b" in kinds:
        inputs = tuple(cast(each, "i") for each in inputs)
    if name in _OPERATORS:
        sign, binds = _OPERATORS[name]
        needs = (binds + (binds == COMPARISON), binds + 1)
        return emit(f"{{}} {sign} {{}}", inputs, shape, kind, binds, needs)
    if name == "negative":
        return emit("-{}", inputs, shape, kind, NEGATION, [POWER])
    if name == "logical_not":
        return emit("not {}", inputs, shape, kind, NOT, [SUM])
    if name not in _CALLS:
        raise refuse(f"the ufunc {name} cannot be traced", "write it with other functions")
    if kind != "f" and name in ("floor", "ceil", "trunc"):
        return cast(inputs[0], kind).copy()
    result = emit(f"{_CALLS[name]}({', '.join(['{}'] * len(inputs))})", inputs, shape, kind)
    return cast(result, kind)


def _as_real(array: Any, inputs: tuple[Any, ...]) -> Any:
    """Beside a traced float Evo converts by itself, and the source is plainer without."""
    is_implied = kind_of(array) == "i" and any(
        kind_of(each) == "f" and is_traced(each) for each in inputs
    )
    return array if is_implied and array.ndim == 0 and not is_traced(array) else cast(array, "f")


def _power(base: Any, exponent: Any, shape: tuple[int, ...], kind: Kind) -> Any:
    base, exponent = cast(base, kind), cast(exponent, kind)
    if not is_traced(exponent) and exponent.ndim == 0:
        power = float(known(exponent))
        # NumPy takes these short cuts too.
        if power == 0.5:
            return np.sqrt(base)
        if power.is_integer() and abs(power) <= 16:
            exponent = int(power)
    return emit("{} ** {}", [base, exponent], shape, kind, POWER, [ATOM, NEGATION])


def _matmul(left: Any, right: Any) -> Any:
    inner = right.shape[-2:][:1]
    if not left.ndim or left.shape[-1:] != inner:
        raise ValueError(f"matmul: the shapes {left.shape} and {right.shape} do not fit")
    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    shape = (*batch, *left.shape[-2:-1], *(right.shape[-1:] if right.ndim > 1 else ()))
    result = kind_of(np.empty(0, np.result_type(left.dtype, right.dtype)))
    kind: Kind = "f" if result == "f" else "i"
    if inner == (0,):
        return np.zeros(shape)
    operands = [cast(left, kind), cast(right, kind)]
    return cast(emit("{} @ {}", operands, shape, kind, PRODUCT, [PRODUCT, PRODUCT + 1]), result)


def common_kind(*arrays: Any) -> Kind:
    return kind_of(np.empty(0, np.result_type(*(each.dtype for each in arrays))))


@rule(np.where)
def _where(condition: Any, *choices: Any) -> Any:
    if not choices:
        raise refuse(
            "the number of indices that np.where gives would depend on the values",
            "write np.where(condition, a, b)",
        )
    arrays = [lift(each) for each in choices]
    kind = common_kind(*arrays)
    operands = [cast(condition, "b"), *(cast(each, kind) for each in arrays)]
    shape = np.broadcast_shapes(*(each.shape for each in operands))
    return emit("where({}, {}, {})", operands, shape, kind)


@rule(np.select)
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = np.where(lift(condition), lift(choice), default)
    return default


@rule(np.choose)
def _choose(a: Any, choices: Any) -> Any:
    index, *arrays = np.broadcast_arrays(cast(a, "i"), *map(lift, choices))
    return traced(np.stack(arrays))[(index, *np.indices(index.shape, sparse=True))]


@rule(np.piecewise)
def _piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **keywords: Any) -> Any:
    conditions = (
        [cast(each, "b") for each in condlist] if isinstance(condlist, list) else [condlist]
    )
    if len(funclist) > len(conditions):
        conditions.append(~functools.reduce(np.logical_or, conditions))
    flat = traced(x).reshape(-1)
    result = np.zeros_like(flat)
    for condition, piece in zip(conditions, funclist, strict=True):
        mask = np.ravel(condition)
        result[mask] = piece(flat[mask], *args, **keywords) if callable(piece) else piece
    return result.reshape(np.shape(x))


@rule(np.isin)
def _isin(element: Any, test_elements: Any, *, invert: bool = False) -> Any:
    found = np.any(lift(element)[..., None] == np.ravel(lift(test_elements)), axis=-1)
    return ~found if invert else found


rule(np.array_equal)(lambda a1, a2: np.shape(a1) == np.shape(a2) and np.all(a1 == a2))
rule(np.fix)(lambda x: np.trunc(x))


@rule(np.clip)
def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, **sides: Any) -> Any:
    low, high = sides.get("min", a_min), sides.get("max", a_max)
    a = lift(a).copy() if low is None else np.maximum(lift(a), low)
    a = a if high is None else np.minimum(a, high)
    return a if out is None else np.positive(a, out=out)


@rule(np.round, np.around)
def _round(a: Any, decimals: int = 0) -> Any:
    if decimals == 0 or (kind_of(a) != "f" and decimals > 0):
        return np.rint(a) if kind_of(a) == "f" else a.copy()
    scale = 10.0 ** abs(decimals)
    return cast(
        np.rint(a * scale) / scale if decimals > 0 else np.rint(a / scale) * scale, kind_of(a)
    )


@rule(np.nan_to_num)
def _nan_to_num(
    x: Any, copy: bool = True, nan: float = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    most = float(np.finfo(float).max)
    high, low = most if posinf is None else posinf, -most if neginf is None else neginf
    result = _select([np.isnan(x), x == math.inf, x == -math.inf], [nan, high, low], x)
    return result if copy else np.positive(result, out=x)


@rule(np.isclose)
def _isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    a, b = lift(a), lift(b)
    return ((abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b)) | (a == b)


@rule(np.sinc)
def _sinc(x: Any) -> Any:
    return np.where(x == 0, 1.0, np.sin(np.pi * x) / (np.pi * x))


@rule(np.real)
def _real(val: Tracer) -> Any:
    return val


@rule(np.iscomplexobj)
def _iscomplexobj(x: Tracer) -> bool:
    return False


@rule(np.result_type)
def _result_type(*arrays: Any) -> Any:
    return np.result_type(*(dummy(a) if isinstance(a, Tracer) else a for a in arrays))


HOOKS["ufunc"] = _ufunc
