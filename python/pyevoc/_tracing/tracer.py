"""The array that a traced function gets. NumPy hands it every ufunc and most functions."""

import functools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .._arrays import Array
from .graph import (
    ACTIVE,
    ATOM,
    EVO_TYPES,
    OR,
    Block,
    Kind,
    Node,
    Shape,
    Value,
    active,
    identity_of,
    kind_of,
    refuse,
    refuse_or_blame_library,
)
from .ways_out import for_function

DTYPES: dict[Kind, np.dtype[Any]] = {"f": np.dtype("f8"), "i": np.dtype("i8"), "b": np.dtype("?")}

# What stands in for NumPy's functions. The modules that define them fill these.
Rule = Callable[..., Any]
FUNCTIONS: dict[object, Rule] = {}
HOOKS: dict[str, Rule] = {}

_METHODS = (
    "all any argmax argmin argsort clip conj cumprod cumsum diagonal dot max mean min prod ravel "
    "repeat round squeeze std sum swapaxes take trace var"
)
_CONVERSION_HINT = (
    "use NumPy's functions on it, such as np.dot(a, x) for a.dot(x). To assign it into an array, "
    "or to index one with it, first make that array in the function, as `a = np.array(a)` does"
)


class View(NamedTuple):
    """How a slice is read from its base, and what the base becomes when the slice is assigned."""

    base: "Tracer"
    read: Callable[[Any], Any]
    write: Callable[[Any, Any], Any]
    layout: Array


class Tracer(NDArrayOperatorsMixin):
    """Holds a node, or else numbers that are known, until a traced value is assigned into them."""

    # So that a Series leaves `series - tracer` to it.
    __pandas_priority__ = 5000

    def __init__(self, value: Value, view: View | None = None) -> None:
        self._value, self._view = value, view
        self._seen = view.base.value if view else None
        self._block: Block = view.base._block if view else active().block

    @property
    def value(self) -> Value:
        if self._view and (base := self._view.base.value) is not self._seen:
            value = value_of(self._view.read(Tracer(base)))
            # What is read inside a loop or a branch does not outlive it.
            if active().block is not self._block:
                return value
            self._value, self._seen = value, base
        return self._value

    def replace(self, new: Any) -> None:
        """Changes this array, and so all that are views of the same."""
        if self._block is not active().block:
            raise refuse(
                "a loop's step or a branch changes an array from outside it",
                "keep the array in the state, or change a copy and give that as a result",
            )
        new = np.broadcast_to(cast(new, kind_of(self.value)), self.shape)
        if self._view:
            self._view.base.replace(self._view.write(Tracer(self._view.base.value), new))
        else:
            self._value = value_of(new)

    def viewed(
        self, read: Callable[[Any], Any], write: Callable[[Any, Any], Any], layout: Any
    ) -> Any:
        """`layout` is what NumPy makes of this array's, and so tells whether it is a view."""
        part = read(Tracer(self.value))
        if not np.ndim(part):
            return part
        is_view = isinstance(layout, np.ndarray) and np.may_share_memory(layout, self.layout)
        return Tracer(value_of(part), View(self, read, write, layout) if is_view else None)

    @functools.cached_property
    def layout(self) -> Array:
        """An array with the strides that this one would have."""
        return self._view.layout if self._view else np.ndarray(self.shape, np.int8)

    @property
    def shape(self) -> Shape:
        return self._value.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self._value.kind] if isinstance(self._value, Node) else self._value.dtype

    @property
    def T(self) -> Any:
        return self.transpose()

    @property
    def real(self) -> "Tracer":
        return self

    def transpose(self, *axes: Any) -> Any:
        return FUNCTIONS[np.transpose](self, (axes[0] if len(axes) == 1 else axes or None))

    def reshape(self, *shape: Any, order: str = "C") -> Any:
        return FUNCTIONS[np.reshape](self, shape[0] if len(shape) == 1 else shape, order)

    def flatten(self, order: str = "C") -> Any:
        return self.reshape(-1, order=order).copy()

    def copy(self, order: str = "C") -> "Tracer":
        return Tracer(self.value)

    __copy__ = copy

    def __deepcopy__(self, seen: object) -> "Tracer":
        return self.copy()

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        value, wanted = self.value, np.dtype(dtype)
        if not isinstance(value, Node):
            return Tracer(value.astype(wanted))
        result = cast(self, kind_of(np.empty(0, wanted)))
        if wanted in (np.float32, np.float16):
            return emit(f"real(f{8 * wanted.itemsize}({{}}))", [result], self.shape, "f")
        if wanted.kind in "iu" and wanted.itemsize < 4:
            least = np.iinfo(wanted).min
            return (result - least) % 256**wanted.itemsize + least
        return result.copy() if copy else result

    def fill(self, value: Any) -> None:
        self.replace(value)

    def sort(self, axis: int = -1) -> None:
        self.replace(np.sort(self, axis))

    def item(self) -> Any:
        return self.reshape(())

    def tolist(self) -> Any:
        if not isinstance(value := self.value, Node):
            return value.tolist()
        return [each.tolist() for each in self] if self.ndim else self

    def __getattr__(self, name: str) -> Any:
        if name in _METHODS.split():
            return lambda *args, **keywords: getattr(np, name)(self, *args, **keywords)
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"an array has no attribute {name!r}")
        if isinstance(self._value, Node):
            raise AttributeError(f"an array's `{name}` cannot be traced")
        return getattr(self.__array__(), name)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        return HOOKS["read"](self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self.replace(HOOKS["write"](self, key, value))

    def __round__(self, digits: int | None = None) -> Any:
        return cast(np.rint(self), "i") if digits is None else np.round(self, digits)

    def __bool__(self) -> bool:
        return bool(
            self._known(
                "Python cannot decide an `if`, `while`, `and`, `or` or `not` on a traced value",
                "write np.where(condition, a, b), `&`, `|` and `~`; or pyevoc.branch, "
                "or pyevoc.loop with `until`",
            )
        )

    def __float__(self) -> float:
        return float(self._known("a traced value cannot become a Python number", _CONVERSION_HINT))

    def __int__(self) -> int:
        return int(self.__float__())

    def __index__(self) -> int:
        reason = "a traced value cannot be a size, a range, or an index into an untraced array"
        hint = "write np.asarray(a)[i] for an index, and pyevoc.loop with `until` for a range"
        return operator.index(self._known(reason, hint))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        known = self._known("a traced value reaches code that needs its numbers", _CONVERSION_HINT)
        array = np.asarray(known, dtype).view()
        # A write through it would be lost.
        array.flags.writeable = False
        return array.copy() if copy else array

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        if any(getattr(type(each), "is_ragged", False) for each in inputs):
            return NotImplemented
        (out,) = keywords.pop("out", (None,))
        if method == "at":
            return HOOKS["at"](ufunc, *inputs)
        if method == "__call__" and out is not None and "where" in keywords:
            result = np.where(keywords.pop("where"), ufunc(*inputs, **keywords), out)
        elif is_traced((inputs, keywords)):
            result = HOOKS["ufunc"](ufunc, method, *map(lift, inputs), **keywords)
        else:
            result = _wrap(getattr(ufunc, method)(*known(inputs), **known(keywords)))
        # `total += x` only binds the name again if `total` is a number.
        if isinstance(out, Tracer) and out.ndim:
            out.replace(result)
            return out
        if isinstance(out, np.ndarray) and not is_traced(result):
            out[...] = known(result)
            return out
        if isinstance(out, np.ndarray) and out.ndim:
            raise refuse(
                "an untraced array cannot be changed by a traced value",
                "for `a += x`, write `a = a + x`; or first make `a = np.array(a)`",
            )
        return result

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        rule = FUNCTIONS.get(function)
        if not is_traced((args, keywords)) and not getattr(rule, "keeps_identity", False):
            return _wrap(function(*known(args), **known(keywords)))
        if rule is None:
            raise refuse_or_blame_library(
                f"{function.__module__}.{function.__name__} cannot be traced",
                for_function(function.__name__),
            )
        return rule(*args, **keywords)

    def __repr__(self) -> str:
        return f"<traced {self.dtype}{list(self.shape)}>"

    def __format__(self, specification: str) -> str:
        return repr(self)

    def _known(self, reason: str, hint: str) -> Any:
        if isinstance(value := self.value, Node):
            raise refuse_or_blame_library(reason, hint)
        return value


def rule(*functions: object, keeps_identity: bool = False) -> Callable[[Rule], Rule]:
    """One that `keeps_identity` gives a view or changes its argument, so known numbers need it."""

    def register(function: Rule) -> Rule:
        vars(function)["keeps_identity"] = keeps_identity
        FUNCTIONS.update(dict.fromkeys(functions, function))
        return function

    return register


def leaves(nest: Any) -> Iterator[Any]:
    if isinstance(nest, list | tuple | dict):
        for each in nest.values() if isinstance(nest, dict) else nest:
            yield from leaves(each)
    else:
        yield nest


def map_leaves(change: Callable[[Any], Any], nest: Any) -> Any:
    if isinstance(nest, dict):
        return {key: map_leaves(change, each) for key, each in nest.items()}
    if isinstance(nest, list | tuple):
        items = [map_leaves(change, each) for each in nest]
        return getattr(nest, "_make", type(nest))(items)
    return change(nest)


def is_traced(nest: Any) -> bool:
    if isinstance(nest, Tracer):
        return isinstance(nest.value, Node)
    if isinstance(nest, dict):
        return any(map(is_traced, nest.values()))
    return isinstance(nest, list | tuple) and any(map(is_traced, nest))


def known(nest: Any) -> Any:
    return map_leaves(lambda each: each.__array__() if isinstance(each, Tracer) else each, nest)


def _wrap(result: Any) -> Any:
    """Lets the arrays of a result be assigned traced values."""
    if type(result) is np.ndarray and result.ndim and result.dtype.kind in "fiub":
        return Tracer(result)
    return type(result)(map(_wrap, result)) if type(result) in (list, tuple) else result


def lift(given: Any) -> Any:
    """A tracer or an ndarray, from those, from a number or from nested lists."""
    if isinstance(given, Tracer):
        return given
    if isinstance(given, list | tuple) and is_traced(given):
        return FUNCTIONS[np.stack](given)
    if np.ma.is_masked(given):
        raise refuse("a masked array cannot be traced", "fill it, or drop its masked elements")
    return np.asarray(known(given))


def traced(given: Any) -> Tracer:
    given = lift(given)
    return given if isinstance(given, Tracer) else Tracer(value_of(given))


def value_of(given: Any) -> Value:
    """An array of the user's is copied, since it may change later."""
    array = lift(given)
    if isinstance(array, Tracer):
        value = array.value
        if isinstance(value, Node) and not value.block.is_open:
            raise refuse(
                "a value is used outside the loop, the branch or the trace that made it",
                "give it as a part of the state or of the result",
            )
        return value
    copy: Array = array.copy()
    names = active().array_names
    if array.ndim:
        _note_names(with_globals=True)
        if found := names.get(identity_of(array)):
            names[identity_of(copy)] = (found[0], copy)
    return copy


def cast(given: Any, kind: Kind) -> Any:
    array = lift(given)
    if kind_of(array) == kind:
        return array
    if not is_traced(array):
        return known(array).astype(DTYPES[kind])
    return emit(EVO_TYPES[kind] + "({})", [array], array.shape, kind)


def emit(
    form: str,
    operands: Sequence[Any],
    shape: Shape,
    kind: Kind,
    binds: int = ATOM,
    needs: Sequence[int] = (),
    is_assignment: bool = False,
) -> Any:
    """Notes an operation. See `Node`; an operand that `needs` leaves out stands in brackets."""
    if 0 in shape:
        return Tracer(np.empty(shape, DTYPES[kind]))
    graph = active()
    _note_names(with_globals=False)
    values = tuple(map(value_of, operands))
    # NumPy's integers have 64 bits, and so has each that is traced. Evo's indices have 32.
    keeps_width = bool(values) and isinstance(values[0], Node) and values[0].kind == "i"
    is_wide = binds != ATOM or is_assignment or form.startswith("i64(")
    if kind == "i" and not is_wide and not (keeps_width and not form.startswith("arg")):
        form = f"i64({form})"
    needs = (*needs, *[OR] * (len(values) - len(needs)))
    node = Node(tuple(shape), kind, graph.block, form, values, needs, binds, is_assignment)
    graph.add(node)
    return Tracer(node)


def _note_names(with_globals: bool) -> None:
    """Gives values the names that they have in the user's function, for the source to show."""
    graph = ACTIVE.get()
    if not graph or not (frame := graph.users_frame()):
        return
    for scope in (frame.f_locals, *[frame.f_globals] * with_globals):
        for name, named in list(scope.items()):
            each: Any = named._value if type(named) is Tracer else named
            if type(each) is Node:
                each.name = each.name or name
            elif issubclass(type(each), np.ndarray):
                graph.array_names.setdefault(identity_of(each), (name, each))


def dummy(array: Any) -> Any:
    """Zeros that take no memory, from which NumPy works out the shape of a result."""
    return np.ndarray(array.shape, array.dtype, bytes(16), strides=[0] * len(array.shape))
