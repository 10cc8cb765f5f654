"""What `x[mask]` gives for a traced mask: all the elements, of which only the selected count."""

import math
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .graph import Node, Value, refuse
from .tracer import Tracer, lift

_REDUCTIONS = ("sum", "prod", "mean", "var", "std", "min", "max")


def refuse_size() -> NoReturn:
    raise refuse(
        "the size of what a traced mask selects would depend on the values",
        f"reduce it with one of {', '.join(_REDUCTIONS)}, or assign it under the same mask; "
        "or keep all the elements, with np.where(mask, x, 0)",
    )


class Selection(NDArrayOperatorsMixin):
    """It meets numbers and selections by the same mask, until it is reduced or assigned."""

    # Tells a tracer to leave a ufunc to it.
    is_ragged = True

    def __init__(self, whole: Any, mask: Tracer) -> None:
        self.whole, self.mask = whole, mask

    def whole_under(self, mask: Tracer) -> Any:
        if not _are_same(self.mask.value, mask.value):
            refuse_size()
        return self.whole

    @property
    def size(self) -> Any:
        return self.mask.sum()

    def sum(self) -> Any:
        return np.where(self.mask, self.whole, 0).sum()

    def prod(self) -> Any:
        return np.where(self.mask, self.whole, 1).prod()

    def mean(self) -> Any:
        return self.sum() / self.size

    def var(self) -> Any:
        return Selection((self.whole - self.mean()) ** 2, self.mask).mean()

    def std(self) -> Any:
        return np.sqrt(self.var())

    def min(self) -> Any:
        """Of no elements, for which NumPy raises an error, it is NaN."""
        return np.where(self.mask.any(), np.where(self.mask, self.whole, math.inf).min(), math.nan)

    def max(self) -> Any:
        return -Selection(-1.0 * self.whole, self.mask).min()

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        (out,) = keywords.pop("out", (None,))
        wholes = [
            each.whole_under(self.mask) if isinstance(each, Selection) else each for each in inputs
        ]
        is_array = any(not isinstance(each, Selection) and lift(each).ndim for each in inputs)
        if method != "__call__" or ufunc.signature or is_array:
            refuse_size()
        result = ufunc(*wholes, **keywords)
        if isinstance(out, Selection):
            out.whole = result
            return out
        return Selection(result, self.mask)

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        name = {"amin": "min", "amax": "max"}.get(function.__name__, function.__name__)
        if name not in _REDUCTIONS or len(args) > 1 or keywords:
            refuse_size()
        return getattr(self, name)()

    def _refuse(self, *args: Any, **keywords: Any) -> NoReturn:
        refuse_size()

    __array__ = __len__ = __iter__ = __getitem__ = __bool__ = _refuse


def _are_same(first: Value, second: Value) -> bool:
    """Also if the same mask was computed twice."""
    pairs, seen = [(first, second)], set()
    while pairs:
        a, b = pairs.pop()
        if a is b or (id(a), id(b)) in seen:
            continue
        seen.add((id(a), id(b)))
        if isinstance(a, Node) and isinstance(b, Node) and a.form and a.form == b.form:
            pairs += zip(a.operands, b.operands, strict=True)
        elif isinstance(a, Node) or isinstance(b, Node) or not np.array_equal(a, b):
            return False
    return True
