"""`trace`, and the function that it gives."""

import contextlib
import hashlib
import io
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._arguments import whole_number
from .._arrays import Array, to_numpy
from .._compiler import FilePath
from .._errors import InputError
from .._files import replace_file
from .checking import check, evaluate_where_defined, points_round, usual_point
from .graph import ACTIVE, kind_of
from .model import Model
from .models import read_model
from .stand_ins import as_captured


def trace(f: Any, example: Any = None, *, args: tuple[Any, ...] = ()) -> "Traced":
    """Makes `f(x, *args)`, a NumPy function of one individual, part of the compiled search.

    `example` is a point or the number of variables. Without it, `f` is traced when it is first
    used, which tells the size. `f` may also be a trained model: an ONNX file or `ModelProto`, a
    `torch.nn.Module`, which needs `example`, or a fitted scikit-learn estimator.
    """
    if trained := read_model(f, None if example is None else _read_example(example)):
        f, example = trained
    if isinstance(f, Traced):
        f, args = f.function, (*args, *f._args)
    if not callable(f):
        raise InputError(f"`f` must be a function, not {f!r}")
    traced = Traced(f, args if isinstance(args, tuple) else (args,))
    if example is not None:
        traced.model_for(points_round(_read_example(example)))
    return traced


def _read_example(example: Any) -> Array:
    if isinstance(example, int | np.integer):
        return usual_point((whole_number("example", example, 1),))
    point = to_numpy(example, "`example`")
    if point.size == 0 or point.ndim == 0:
        raise InputError("`example` must be a point, or the number of variables")
    # A list such as [1, 2] seldom means that the variables are integers.
    is_real = point.dtype.kind == "f" or isinstance(example, list | tuple)
    return point.astype(float) if is_real else point


class _Checked(NamedTuple):
    model: Model
    points: Array


class Traced:
    """A function that `minimize`, its constraints and `externs` compile into the search."""

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...] = ()) -> None:
        self.function, self._args = function, args
        self._checked: dict[tuple[object, ...], _Checked] = {}
        self._last: _Checked | None = None
        self._checked_variants: dict[str, dict[tuple[object, ...], _Checked]] = {}

    def __call__(self, x: Any, *args: Any) -> Any:
        """Calls the function itself, in Python."""
        return self.function(x, *as_captured((*args, *self._args)))

    def evaluate(self, rows: Any) -> Array:
        """What the compiled function gives for each row, in 64 bits."""
        rows = to_numpy(rows, "the rows")
        if rows.ndim < 2 or rows.size == 0:
            raise InputError(f"the rows must have a point in each, and not the shape {rows.shape}")
        rows = rows.astype(float) if rows.dtype.kind == "f" else rows
        return self.model_for(rows[:5]).evaluate(rows)

    @property
    def source(self) -> str:
        """An Evo module with the function `f(x)`; or `f(x, data)`, if it has captured arrays."""
        return self._present().source

    @property
    def data(self) -> dict[str, Array]:
        """The captured arrays, which are the fields of that record."""
        return {name: array.copy() for name, array in self._present().data.items()}

    def save(self, path: FilePath, /) -> None:
        """Writes the module, and beside it the data as a `.npz` file if there is any."""
        model, module = self._present(), Path(path)
        if module.suffix != ".evo":
            raise InputError(f"the name of a module must end in .evo, unlike {os.fspath(path)!r}")
        data = module.with_suffix(".npz")
        earlier = _unedited(module)
        if earlier is None and module.exists():
            raise InputError(
                f"{module} is not as a trace saved it; remove it, or choose another name"
            )
        if model.data and data.exists() and ", data) {" not in (earlier or ""):
            raise InputError(f"{data} is not from a trace; remove it, or choose another name")
        if model.data:
            archive = io.BytesIO()
            np.savez(archive, **model.data)  # type: ignore[arg-type]
            replace_file(os.fspath(data), archive.getvalue())
        replace_file(os.fspath(module), _sealed(model.source).encode())

    def with_args(self, args: tuple[Any, ...]) -> "Traced":
        return self.variant("args", self.function, (*args, *self._args)) if args else self

    def variant(self, name: str, function: Callable[..., Any], args: tuple[Any, ...]) -> "Traced":
        """Another function, which is not checked again if it has the last such variant's trace."""
        other = Traced(function, args)
        other._checked = self._checked_variants.setdefault(name, {})
        other._checked_variants = self._checked_variants
        return other

    def model_of_type(self, shape: tuple[int, ...], kind: str) -> Model:
        """Checked where it was before, if it has been used on such points."""
        if checked := self._checked.get((shape, kind)):
            return self.model_for(checked.points)
        numbers = np.arange(math.prod(shape)).reshape(shape)
        example = {"i": numbers, "b": numbers % 2 == 0}.get(kind)
        return self.model_for(points_round(usual_point(shape) if example is None else example))

    def model_for(self, points: Array) -> Model:
        """The trace for such points, of the function as it is now."""
        if ACTIVE.get():
            raise InputError("a traced function cannot start a search or a trace of its own")
        key = (points.shape[1:], kind_of(points))
        checked = self._checked.get(key)
        if not (checked and self._is_still(checked)):
            points, results = evaluate_where_defined(self, points)
            model = Model(self, self.function, points[0])
            check(model, self, points, results)
            checked = self._checked[key] = _Checked(model, points)
        self._last = checked
        return checked.model

    def _is_still(self, checked: _Checked) -> bool:
        """Only a new trace shows whether what the function has captured has changed."""
        # It may now run other modules. If it truly fails, a trace from the start tells why.
        with contextlib.suppress(InputError):
            model = Model(self, self.function, checked.points[0], checked.model.scopes)
            return model.is_like(checked.model)
        return False

    def __repr__(self) -> str:
        return f"<traced {self.function!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Traced, (self.function, self._args)

    def _present(self) -> Model:
        if not self._last:
            raise InputError("the size of x is not known yet; give it, as in trace(f, 10)")
        return self.model_for(self._last.points)


def _sealed(source: str) -> str:
    digest = hashlib.sha256(source.encode()).hexdigest()[:16]
    return f"{source}\n# By this hash, `save` tells whether the file was edited: {digest}\n"


def _unedited(module: Path) -> str | None:
    text = module.read_text("utf-8", errors="replace") if module.is_file() else ""
    source = text.rpartition("\n# ")[0]
    return source if text == _sealed(source) else None
