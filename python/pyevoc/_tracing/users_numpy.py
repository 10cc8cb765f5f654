"""What stands in for the functions of NumPy's that do not ask their arguments how to proceed."""

import functools
import itertools
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from .graph import ACTIVE, refuse
from .indexing import take
from .plain_python import number_type, unless_traced
from .tracer import FUNCTIONS, Tracer, is_traced, known, lift, traced, value_of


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
# The lists that these take hold whole arrays, which need not be alike.
_OF_SEQUENCES = (
    "concatenate stack hstack vstack dstack column_stack block select choose piecewise multi_dot "
    "apply_along_axis"
)
_TYPES = "float64 float32 int64 int32"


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
        return getattr(sys.modules[self.__name__], name)


class _Joiner:
    """`np.r_` or `np.c_`."""

    def __init__(self, original: Any, join: Callable[[Any], Any]) -> None:
        self._original, self._join = original, join

    def __getitem__(self, parts: Any) -> Any:
        if not is_traced(parts):
            return self._original[known(parts)]
        return self._join([lift(each) for each in (parts if isinstance(parts, tuple) else [parts])])


class Captured(np.ndarray[Any, Any]):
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
        return _traced_for_users(array.view(Captured))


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


class _TakingLists:
    """A function or a ufunc of NumPy's, which would not see the traced values inside a list."""

    def __init__(self, original: Any) -> None:
        self.__wrapped__ = original

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        function = self.__wrapped__
        if not ACTIVE.get() or not is_traced((args, keywords)):
            return function(*args, **keywords)
        if function.__name__ in _OF_SEQUENCES.split():
            return FUNCTIONS[function](*args, **keywords)
        for name in keywords.keys() - {"out"}:
            keywords[name] = _lifted(keywords[name])
        return function(*map(_lifted, args), **keywords)

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.__wrapped__, name)
        return _TakingLists(member) if name in ("reduce", "accumulate", "outer") else member

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)


def _lifted(value: Any) -> Any:
    return lift(value) if isinstance(value, list | tuple) and is_traced(value) else value


def _fromiter(iter: Any, dtype: Any, count: int = -1) -> Any:
    if not ACTIVE.get():
        return np.fromiter(iter, dtype, count)
    items = list(itertools.islice(iter, count) if count >= 0 else iter)
    if is_traced(items):
        return lift(items).astype(np.dtype(dtype).base)
    array = np.fromiter(known(items), dtype, count)
    return Tracer(array) if array.dtype.kind in "fiub" else array


def _isscalar(element: Any) -> bool:
    return not element.ndim if isinstance(element, Tracer) else np.isscalar(element)


def _vectorized(original: Callable[..., Any]) -> Callable[..., Any]:
    """For the call of an `np.vectorize`, whose function may also have captured traced values."""

    def stand_in(self: Any, *args: Any, **keywords: Any) -> Any:
        # As a decorator with options, it has no function yet.
        if not ACTIVE.get() or not callable(self.pyfunc):
            return original(self, *args, **keywords)
        given: dict[Any, Any] = {**dict(enumerate(args)), **keywords}
        if self.signature or "O" in [np.dtype(each).char for each in self.otypes or ()]:
            if is_traced(given):
                reason = "np.vectorize can be traced only for a function of single numbers"
                raise refuse(reason, "write np.array([f(row) for row in rows])")
            return original(self, *known(args), **known(keywords))
        arrays = {key: lift(value) for key, value in given.items() if key not in self.excluded}
        shape = np.broadcast_shapes(*(each.shape for each in arrays.values()))
        if 0 in shape:
            return original(self, *known(args), **known(keywords))
        arrays = {key: np.broadcast_to(each, shape) for key, each in arrays.items()}
        results = []
        for place in np.ndindex(shape):
            items = given | {key: _item(each[place]) for key, each in arrays.items()}
            positional = [items.pop(i) for i in range(len(args))]
            results.append(self.pyfunc(*positional, **items))
        several = isinstance(results[0], tuple)
        outputs = list(zip(*results, strict=True)) if several else [results]
        # Without `otypes`, NumPy gives every result the type of the first.
        dtypes = self.otypes or [lift(each[0]).dtype for each in outputs]
        wholes = [
            lift(each).astype(dtype).reshape(shape)
            for each, dtype in zip(outputs, dtypes, strict=True)
        ]
        return tuple(wholes) if several else wholes[0]

    return stand_in


def _item(element: Any) -> Any:
    return element.item() if isinstance(element, np.generic) else element


def _view_of(module: types.ModuleType) -> _UsersNumPy:
    view = _UsersNumPy(module.__name__)
    for name, each in vars(module).items():
        if isinstance(each, np.ufunc) or (callable(each) and each in FUNCTIONS):
            setattr(view, name, _TakingLists(each))
    return view


# The attributes that all code sees replaced, with their owners.
ATTRIBUTES: list[tuple[Any, str, Any]] = [
    *((np, name, unless_traced(getattr(np, name), each)) for name, each in _NUMPY.items()),
    *((np, name, _on_lists(getattr(np, name))) for name in _OF_LISTS.split()),
    (np.linalg, "norm", _on_lists(np.linalg.norm)),
]
VECTORIZED = _vectorized(np.vectorize.__call__)


def users_stand_ins() -> dict[int, Any]:
    """By the `id` of the original, for names in the user's code. Every rule must be registered."""
    numpy, linalg = _view_of(np), _view_of(np.linalg)
    vars(numpy).update({name: _for_users(name) for name in _MAKERS.split()})
    vars(numpy).update({name: number_type(getattr(np, name)) for name in _TYPES.split()})
    vars(numpy).update(
        linalg=linalg,
        fromiter=_fromiter,
        isscalar=_isscalar,
        r_=_Joiner(np.r_, lambda parts: np.concatenate([np.atleast_1d(each) for each in parts])),
        c_=_Joiner(np.c_, np.column_stack),
    )
    for owner, name, stand_in in ATTRIBUTES:
        if name not in _MAKERS.split():
            setattr(linalg if owner is np.linalg else numpy, name, stand_in)
    return {id(np): numpy} | {
        id(getattr(module, name)): stand_in
        for module, view in ((np, numpy), (np.linalg, linalg))
        for name, stand_in in vars(view).items()
        if not name.startswith("_")
    }
