"""Stands in, during a trace, for what NumPy's protocols do not reach.

`np.array`, `np.zeros`, `math.sin`, `float` and `max` never ask their arguments how to proceed. So
their names are bound to functions that do, and that are the originals for all other arguments
and on other threads.
"""

import builtins
import contextlib
import functools
import math
import sys
import threading
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .graph import ACTIVE, kind_of, refuse
from .indexing import take
from .tracer import FUNCTIONS, Tracer, cast, is_traced, known, lift, traced, value_of
from .ufuncs import elementwise

_LOCK = threading.RLock()
_ABSENT = object()
# A longer list or dictionary is not searched for functions and arrays.
_MOST_ITEMS = 100


def _converter(copies: bool) -> Callable[..., Any]:
    def convert(a: Any, dtype: Any = None, *, copy: Any = copies, ndmin: int = 0, **_: Any) -> Any:
        array = lift(a)
        if dtype is not None and np.dtype(dtype) != array.dtype:
            array = array.astype(dtype)
        if ndmin > array.ndim:
            array = array.reshape((1,) * (ndmin - array.ndim) + array.shape)
        return array.copy() if copy else array

    return convert


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return np.broadcast_to(_converter(False)(fill_value, dtype), shape).copy()


_NUMPY: dict[str, Callable[..., Any]] = {
    "array": _converter(copies=True),
    **dict.fromkeys(["asarray", "asanyarray"], _converter(copies=False)),
    "ascontiguousarray": lambda a, dtype=None: (
        _converter(False)(a, dtype).ravel().reshape(np.shape(lift(a)) or 1)
    ),
    "full": _full,
    "take": take,
    "linspace": FUNCTIONS[np.linspace],
}
_MAKERS = (
    "array asarray asanyarray ascontiguousarray copy zeros ones empty full eye identity arange "
    "linspace zeros_like ones_like empty_like full_like"
)
# NumPy looks for traced values among these functions' arguments, but not inside a list.
_OF_LISTS = "sum prod mean std var min max amin amax median argmin argmax any all sort cumsum dot"


def _for_users(name: str) -> Callable[..., Any]:
    """The user's code may assign a traced value into any array that it makes."""

    def stand_in(*args: Any, **keywords: Any) -> Any:
        function = getattr(np, name)
        if not ACTIVE.get() or is_traced((args, keywords)):
            return function(*args, **keywords)
        result = function(*known(args), **known(keywords))
        if args and isinstance(args[0], Tracer) and name.startswith("as"):
            return args[0] if result.dtype == args[0].dtype else Tracer(result)
        if not isinstance(result, np.ndarray) or not result.ndim or result.dtype.kind not in "fiub":
            return result
        return Tracer(value_of(args[0] if args and result.base is args[0] else result))

    return stand_in


class _UsersNumPy(types.ModuleType):
    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)


class _Joiner:
    """`np.r_` or `np.c_`."""

    def __init__(self, original: Any, join: Callable[[Any], Any]) -> None:
        self._original, self._join = original, join

    def __getitem__(self, parts: Any) -> Any:
        if not is_traced(parts):
            return self._original[known(parts)]
        return self._join([lift(each) for each in (parts if isinstance(parts, tuple) else [parts])])


class _Captured(np.ndarray[Any, Any]):
    """A view of an array of the user's, whose indices and whose `dot` take traced values."""

    def __getitem__(self, key: Any) -> Any:
        return traced(self)[key] if is_traced(key) else super().__getitem__(key)

    def dot(self, other: Any, /) -> Any:  # type: ignore[override]
        return np.dot(self, other)

    def copy(self, order: Any = "C") -> Any:
        return _traced_for_users(super().copy(order))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array is self or not array.ndim:
            return array if array.ndim else np.asarray(array)[()]
        return _traced_for_users(array.view(_Captured))


def _traced_for_users(array: Any) -> Any:
    """Of a new array that the caller's caller has made. The user's code may assign into it."""
    graph = ACTIVE.get()
    is_users = graph and graph.is_users(sys._getframe(2)) and array.dtype.kind in "fiub"
    return traced(array) if is_users and array.ndim else array


def _on_lists(original: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def stand_in(*args: Any, **keywords: Any) -> Any:
        if ACTIVE.get():
            args = tuple(lift(each) if is_traced(each) else each for each in args)
        return original(*args, **keywords)

    return stand_in


def _unless_traced(original: Callable[..., Any], rule: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def stand_in(*args: Any, **keywords: Any) -> Any:
        if not ACTIVE.get():
            return original(*args, **keywords)
        args = tuple(list(each) if isinstance(each, Iterator) else each for each in args)
        return (rule if is_traced((args, keywords)) else original)(*args, **keywords)

    return stand_in


def _extreme(is_better: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def choose(*args: Any) -> Any:
        items = args[0] if len(args) == 1 else args
        return functools.reduce(lambda a, b: np.where(is_better(b, a), b, a), items)

    return choose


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


def _number_type(original: type) -> type:
    """It must still serve as a dtype, and in `isinstance`."""

    class Meta(type):
        def __instancecheck__(cls, value: object) -> bool:
            if isinstance(value, Tracer) and not value.ndim:
                value = value.dtype.type()
            return isinstance(value, original)

        def __call__(cls, *args: Any, **keywords: Any) -> Any:
            if args and isinstance(args[0], Tracer) and is_traced(args[0]):
                return cast(args[0].reshape(()), kind_of(np.empty(0, original)))
            return original(*args, **keywords)

    return Meta(original.__name__, (), {"dtype": np.dtype(original)})


_UFUNCS = (
    "sin cos tan sinh cosh tanh exp expm1 log2 log10 log1p sqrt fabs isnan isinf isfinite copysign "
    "fmod degrees radians"
)
_MATH: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _UFUNCS.split()},
    **{
        f"a{n}": getattr(np, f"arc{n}")
        for n in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")
    },
    "log": lambda x, base=None: np.log(x) if base is None else np.log(x) / np.log(base),
    "pow": np.float_power,
    "erf": lambda x: elementwise("erf", "f", x),
    "hypot": lambda *sides: functools.reduce(np.hypot, sides),
    "floor": lambda x: cast(np.floor(x), "i"),
    "ceil": lambda x: cast(np.ceil(x), "i"),
    "trunc": lambda x: cast(x, "i"),
    "fsum": lambda items: np.sum(traced(items)),
    "prod": lambda items: np.prod(traced(items)),
    "dist": lambda p, q: np.linalg.norm(traced(p) - traced(q)),
}
_BUILTINS: dict[str, Any] = {
    "min": _unless_traced(min, _extreme(np.less)),
    "max": _unless_traced(max, _extreme(np.greater)),
    "any": _deciding(any, np.any, decider=True),
    "all": _deciding(all, np.all, decider=False),
    "sorted": _unless_traced(sorted, _sorted),
    "float": _number_type(float),
    "int": _number_type(int),
}
_ATTRIBUTES: list[tuple[Any, str, Any]] = [
    *((np, name, _unless_traced(getattr(np, name), each)) for name, each in _NUMPY.items()),
    *((np, name, _on_lists(getattr(np, name))) for name in _OF_LISTS.split()),
    (np.linalg, "norm", _on_lists(np.linalg.norm)),
    *((math, name, _unless_traced(getattr(math, name), each)) for name, each in _MATH.items()),
]
_USERS_NUMPY = _UsersNumPy("numpy")
vars(_USERS_NUMPY).update({name: _for_users(name) for name in _MAKERS.split()})
vars(_USERS_NUMPY).update(
    r_=_Joiner(np.r_, lambda parts: np.concatenate([np.atleast_1d(each) for each in parts])),
    c_=_Joiner(np.c_, np.column_stack),
)
_BY_ORIGINAL = {
    **{id(stand_in.__wrapped__): stand_in for _, _, stand_in in _ATTRIBUTES},
    **{id(getattr(np, name)): getattr(_USERS_NUMPY, name) for name in _MAKERS.split()},
    id(np): _USERS_NUMPY,
}


def _stand_in_for(value: Any) -> Any:
    return (
        value.view(_Captured) if type(value) is np.ndarray else _BY_ORIGINAL.get(id(value), value)
    )


@contextlib.contextmanager
def standing_in(users_globals: list[dict[str, Any]], function: Any) -> Iterator[None]:
    """But for attributes of `numpy` and `math`, it replaces only what the user's code sees."""
    replaced: list[tuple[dict[str, Any], str, Any, Any]] = []

    def replace(scope: dict[str, Any], name: str, stand_in: Any) -> None:
        if (earlier := scope.get(name, _ABSENT)) is not stand_in:
            replaced.append((scope, name, stand_in, earlier))
            scope[name] = stand_in

    with _LOCK, contextlib.ExitStack() as undo:
        undo.callback(_put_back, replaced)
        for module, name, stand_in in _ATTRIBUTES:
            replace(vars(module), name, stand_in)
        for scope in users_globals:
            for name, stand_in in _BUILTINS.items():
                if scope.get(name, vars(builtins)[name]) is vars(builtins)[name]:
                    replace(scope, name, stand_in)
        scopes = list(users_globals)
        for holder in _holders(function, {}):
            if isinstance(holder, types.CellType):
                old = holder.cell_contents
                if (new := _stand_in_for(old)) is not old:
                    holder.cell_contents = new
                    undo.callback(setattr, holder, "cell_contents", old)
            else:
                scopes.append(holder)
        # Such as a table of a problem's arrays.
        scopes += [
            each for scope in scopes for name, each in scope.items() if _is_table(name, each)
        ]
        for scope in scopes:
            for name, value in list(scope.items()):
                if (new := _stand_in_for(value)) is not value:
                    replace(scope, name, new)
        yield


def _is_table(name: object, value: object) -> bool:
    return type(value) is dict and len(value) <= _MOST_ITEMS and name != "__builtins__"


def as_captured(args: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(map(_stand_in_for, args)) if ACTIVE.get() else args


def _put_back(replaced: list[tuple[dict[str, Any], str, Any, Any]]) -> None:
    """What the function has bound to a name meanwhile stays."""
    for scope, name, stand_in, earlier in reversed(replaced):
        if scope.get(name) is stand_in:
            scope.pop(name) if earlier is _ABSENT else scope.update({name: earlier})


def _holders(function: Any, seen: dict[int, Any]) -> Iterator[types.CellType | dict[str, Any]]:
    """The closures and the attributes through which a function reaches its arrays."""
    if id(function) in seen or isinstance(function, type | types.ModuleType):
        return
    seen[id(function)] = function
    inner: list[Any] = []
    if isinstance(function, types.FunctionType):
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):
                inner.append(cell.cell_contents)
                yield cell
    elif isinstance(function, types.MethodType):
        inner = [function.__func__]
        yield getattr(function.__self__, "__dict__", {})
    elif isinstance(function, functools.partial):
        inner = [function.func]
        yield function.keywords
    elif isinstance(function, list | tuple):
        inner = list(function[:_MOST_ITEMS])
    elif isinstance(attributes := getattr(function, "__dict__", None), dict):
        inner = list(attributes.values())
        yield attributes
    for each in inner:
        if callable(each) or isinstance(each, list | tuple):
            yield from _holders(each, seen)
