"""Stands in, during a trace, for what NumPy's protocols do not reach.

`np.array`, `np.zeros`, `math.sin`, `float` and `max` never ask their arguments how to proceed. So
their names are bound to functions that do, and that are the originals for all other arguments
and on other threads.
"""

import builtins
import contextlib
import functools
import math
import threading
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .graph import ACTIVE
from .plain_python import BUILTINS, MATH, unless_traced
from .scipy_rules import scipy_rules
from .users_numpy import ATTRIBUTES, VECTORIZED, Captured, users_stand_ins

_LOCK = threading.RLock()
_ABSENT = object()
# A longer list or dictionary is not searched for functions and arrays.
_MOST_ITEMS = 100

_OF_MATH = [
    (math, name, unless_traced(getattr(math, name), rule))
    for name, rule in MATH.items()
    if hasattr(math, name)
]
# By the `id` of the original, which each stand-in keeps alive.
_BY_ORIGINAL: dict[int, Any] = {id(each.__wrapped__): each for _, _, each in _OF_MATH}  # type: ignore[attr-defined]


def _attributes() -> Iterator[tuple[Any, str, Any]]:
    """The stand-ins that all code sees, each with its module or class and its name."""
    if id(np) not in _BY_ORIGINAL:
        _BY_ORIGINAL.update(users_stand_ins())
    yield from (*ATTRIBUTES, *_OF_MATH, (np.vectorize, "__call__", VECTORIZED))
    for owner, name, rule in scipy_rules():
        yield owner, name, _for_scipy(getattr(owner, name), rule)


def _for_scipy(original: Callable[..., Any], rule: Callable[..., Any]) -> Any:
    if id(original) not in _BY_ORIGINAL:
        _BY_ORIGINAL[id(original)] = unless_traced(original, rule)
    return _BY_ORIGINAL[id(original)]


def _stand_in_for(value: Any) -> Any:
    return value.view(Captured) if type(value) is np.ndarray else _BY_ORIGINAL.get(id(value), value)


@contextlib.contextmanager
def standing_in(users_globals: list[dict[str, Any]], function: Any) -> Iterator[None]:
    """But for attributes of NumPy, SciPy and `math`, it replaces only what the user's code sees."""
    replaced: list[tuple[dict[str, Any], str, Any, Any]] = []

    def replace(scope: dict[str, Any], name: str, stand_in: Any) -> None:
        if (earlier := scope.get(name, _ABSENT)) is not stand_in:
            replaced.append((scope, name, stand_in, earlier))
            scope[name] = stand_in

    with _LOCK, contextlib.ExitStack() as undo:
        undo.callback(_put_back, replaced)
        for owner, name, stand_in in _attributes():
            if isinstance(owner, type):
                undo.callback(setattr, owner, name, vars(owner)[name])
                setattr(owner, name, stand_in)
            else:
                replace(vars(owner), name, stand_in)
        for scope in users_globals:
            for name, stand_in in BUILTINS.items():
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
