"""What stands in for Python's built-ins and for `math` during a trace."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import special
from .graph import ACTIVE, refuse
from .tracer import Tracer, cast, is_traced, leaves, lift, map_leaves, traced
from .ufuncs import elementwise


def unless_traced(original: Callable[..., Any], rule: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def stand_in(*args: Any, **keywords: Any) -> Any:
        if not ACTIVE.get():
            return original(*args, **keywords)
        args = tuple(list(each) if isinstance(each, Iterator) else each for each in args)
        return (rule if is_traced((args, keywords)) else original)(*args, **keywords)

    return stand_in


def _extreme(original: Any, is_better: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """`min` or `max`. The items may be known and only their keys traced."""

    def stand_in(*args: Any, key: Any = None, **default: Any) -> Any:
        if not ACTIVE.get() or not args or not (items := list(args[0] if len(args) == 1 else args)):
            return original(*args, key=key, **default)
        keys = items if key is None else [key(each) for each in items]
        if not is_traced(keys):
            return items[original(range(len(keys)), key=keys.__getitem__)]
        if any(lift(each).size != 1 for each in keys):
            raise refuse("only single numbers can be compared in a trace", "use np.argmin(keys)")
        best, least = items[0], keys[0]
        for item, its_key in zip(items[1:], keys[1:], strict=True):
            gains = is_better(its_key, least)
            least = np.where(gains, its_key, least)
            best = least if key is None else _either(gains, item, best)
        return best

    return stand_in


def _either(condition: Any, if_true: Any, if_false: Any) -> Any:
    others = leaves(if_false)
    return map_leaves(lambda each: np.where(condition, each, next(others)), if_true)


def _deciding(original: Any, reduce: Callable[..., Any], decider: bool) -> Callable[..., Any]:
    """`any` or `all`, which still end at the first known item that decides."""

    def stand_in(items: Any) -> Any:
        if not ACTIVE.get():
            return original(items)
        undecided = []
        for item in items:
            if is_traced(item):
                undecided.append(item.reshape(()))
            elif bool(item) == decider:
                return decider
        return reduce(traced(undecided)) if undecided else not decider

    return stand_in


def _sorted(items: Any, reverse: bool = False) -> list[Any]:
    if (numbers := traced(items)).ndim != 1:
        raise refuse("only single numbers can be sorted in a trace", "index with np.argsort(keys)")
    return list(np.sort(numbers)[:: -1 if reverse else 1])


def number_type(original: type) -> type:
    """It must still serve as a dtype, and in `isinstance`."""

    class Meta(type):
        def __instancecheck__(cls, value: object) -> bool:
            if isinstance(value, Tracer) and not value.ndim:
                value = value.dtype.type()
            return isinstance(value, original)

        def __subclasscheck__(cls, other: type) -> bool:
            return other is cls or issubclass(other, original)

        def __eq__(cls, other: object) -> bool:
            return other is cls or other is original

        def __hash__(cls) -> int:
            return hash(original)

        def __call__(cls, *args: Any, **keywords: Any) -> Any:
            if args and is_traced(args[0]):
                # NumPy's types also convert whole arrays.
                is_numpys = issubclass(original, np.generic)
                return (lift(args[0]) if is_numpys else args[0].reshape(())).astype(original)
            return original(*args, **keywords)

    return Meta(original.__name__, (), {"dtype": np.dtype(original)})


_UFUNCS = (
    "sin cos tan sinh cosh tanh exp expm1 log2 log10 log1p sqrt fabs isnan isinf isfinite copysign "
    "fmod degrees radians cbrt exp2"
)
MATH: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _UFUNCS.split()},
    **{
        f"a{n}": getattr(np, f"arc{n}")
        for n in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")
    },
    "log": lambda x, base=None: np.log(x) if base is None else np.log(x) / np.log(base),
    "pow": np.float_power,
    "erf": lambda x: elementwise("erf", "f", x),
    "erfc": special.erfc,
    "gamma": special.gamma,
    "lgamma": special.gammaln,
    "isclose": lambda a, b, rel_tol=1e-9, abs_tol=0.0: (
        (a == b)
        | (
            np.isfinite(a - b)
            & (abs(a - b) <= np.maximum(rel_tol * np.maximum(abs(a), abs(b)), abs_tol))
        )
    ),
    "hypot": lambda *sides: functools.reduce(np.hypot, sides),
    "floor": lambda x: cast(np.floor(x), "i"),
    "ceil": lambda x: cast(np.ceil(x), "i"),
    "trunc": lambda x: cast(x, "i"),
    "fsum": lambda items: np.sum(traced(items)),
    "prod": lambda items, start=1: start * np.prod(traced(items)),
    "dist": lambda p, q: np.linalg.norm(traced(p) - traced(q)),
}
BUILTINS: dict[str, Any] = {
    "min": _extreme(min, np.less),
    "max": _extreme(max, np.greater),
    "any": _deciding(any, np.any, decider=True),
    "all": _deciding(all, np.all, decider=False),
    "sorted": unless_traced(sorted, _sorted),
    "float": number_type(float),
    "int": number_type(int),
}
