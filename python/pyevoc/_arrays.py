"""Turns users' arrays and the runtime's bytes into NumPy arrays."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

Array = NDArray[Any]
# An element type as Evo spells it, and a shape.
TensorType = tuple[str, tuple[int, ...]]

_CODES = {"f16": "f2", "f32": "f4", "f64": "f8", "int": "i4", "i64": "i8", "bool": "?"}
_DTYPES = {element: np.dtype(code) for element, code in _CODES.items()}


def from_bytes(data: bytearray, element: str, shape: Sequence[int]) -> Array:
    if element == "bf16":
        return (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view("f4").reshape(shape)
    return np.frombuffer(data, _DTYPES[element]).reshape(shape)


def to_bytes(array: Array) -> tuple[str, bytes]:
    """With an element type that holds it. The runtime rounds that to the type it needs."""
    kind = array.dtype.kind
    if kind == "b" or (kind == "f" and array.dtype.itemsize <= 4):
        element = "bool" if kind == "b" else "f32"
    else:
        element = "i64" if kind != "f" and array.max(initial=0) < 2**63 else "f64"
    return element, array.astype(_DTYPES[element], copy=False).tobytes()


def to_numpy(value: Any, what: str) -> Array:
    """Real numbers, from NumPy, PyTorch, JAX, DLPack or plain Python. It may share their memory."""
    try:
        array = np.asarray(_on_host(value))
    except ValueError as error:
        raise InputError(f"{what} must be an array of numbers: {error}") from None
    if array.dtype.kind == "V" and array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    if array.dtype.kind not in "biuf":
        found = f"an array of {array.dtype}" if array.ndim else repr(value)
        raise InputError(f"{what} must be real numbers, not {found}")
    return array


def _on_host(value: Any) -> Any:
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        return np.where(value.mask, np.nan, value.data)
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        return (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True)
    if torch and isinstance(value, list | tuple):
        return [_on_host(item) for item in value]
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    return value


def widened(points: Array) -> Array:
    """Integer genes have 32 bits, in which a user's arithmetic would soon wrap."""
    return points.astype(np.int64) if points.dtype.kind == "i" else points


def to_scores(value: Any, shape: tuple[int, ...], what: str) -> Array:
    """A column will do for a vector, and the reverse."""
    if type(value) is np.ndarray and value.shape == shape and value.dtype == _DTYPES["f64"]:
        return value
    scores = to_numpy(value, what)
    if shape not in (scores.shape, (*scores.shape, 1)) and scores.shape != (*shape, 1):
        raise InputError(
            f"{what} must have the shape {shape}, for a batch of {shape[0]} rows, "
            f"but have {scores.shape}"
        )
    return scores.astype(np.float64, copy=False).reshape(shape)


def flatten(values: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    """The arrays of nested mappings, under dotted names."""
    for key, value in values.items():
        name = f"{prefix}{key}"
        if isinstance(value, Mapping):
            yield from flatten(value, f"{name}.")
        else:
            yield name, to_numpy(value, f"'{name}'")
