"""ONNX's operators that make, convert and rearrange tensors."""

import math
from typing import Any, Literal

import numpy as np

from .onnx_rules import UnsupportedError, along, gather, operator, rounded, whole_numbers
from .tracer import Tracer, traced

# By ONNX's numbers for them.
FLOATS = {1: np.float32, 10: np.float16, 11: np.float64}
_OTHERS = {2: "u1", 3: "i1", 4: "u2", 5: "i2", 6: "i4", 7: "i8", 9: "?"}

operator("Identity")(lambda x: x)
operator("Shape")(lambda x, *, start=0, end=None: np.array(x.shape[start:end], np.int64))
operator("Size")(lambda x: np.array(x.size))
operator("Range")(lambda start, limit, delta: np.arange(start, limit, delta))
operator("Concat")(lambda *inputs, axis: np.concatenate(inputs, axis))
operator("Tile")(lambda x, repeats: np.tile(x, whole_numbers(repeats)))
operator("Flatten")(lambda x, *, axis=1: x.reshape(math.prod(x.shape[:axis]), -1))
operator("Gather")(lambda x, indices, *, axis=0: gather(x, indices, axis))


@operator("Constant")
def _constant(
    *,
    value: Any = None,
    value_float: Any = None,
    value_floats: Any = None,
    value_int: Any = None,
    value_ints: Any = None,
) -> Any:
    given = (value, value_float, value_floats, value_int, value_ints)
    (only,) = (each for each in given if each is not None)
    return np.asarray(only)


@operator("ConstantOfShape")
def _constant_of_shape(shape: Any, *, value: Any = 0.0) -> Any:
    return np.full(whole_numbers(shape), np.ravel(value)[0])


@operator("Dropout")
def _dropout(
    x: Any, share: Any = None, is_training: Any = False, *, ratio: float = 0.5, seed: int = 0
) -> Any:
    if is_training:
        raise UnsupportedError("training_mode = 1")
    return x


@operator("Cast", prepares=True)
def _cast(*, to: int, saturate: int = 1, round_mode: str = "up") -> Any:
    if to in FLOATS:
        return lambda x: rounded(x, np.float16) if FLOATS[to] is np.float16 else x.astype(float)
    if to not in _OTHERS:
        raise UnsupportedError(f"to = {to}")
    return lambda x: x.astype(_OTHERS[to]).astype(bool if _OTHERS[to] == "?" else np.int64)


@operator("CastLike")
def _cast_like(x: Any, other: Any, *, saturate: int = 1, round_mode: str = "up") -> Any:
    return x.astype(other.dtype)


@operator("Reshape")
def _reshape(x: Any, shape: Any, *, allowzero: int = 0) -> Any:
    sizes = whole_numbers(shape)
    return x.reshape([size if size or allowzero else x.shape[i] for i, size in enumerate(sizes)])


@operator("Transpose")
def _transpose(x: Any, *, perm: Any = None) -> Any:
    return x.T if perm is None else x.transpose(whole_numbers(perm))


@operator("Squeeze")
def _squeeze(x: Any, given: Any = None, *, axes: Any = ()) -> Any:
    return np.squeeze(x, tuple(whole_numbers(axes if given is None else given)) or None)


@operator("Unsqueeze")
def _unsqueeze(x: Any, given: Any = None, *, axes: Any = ()) -> Any:
    return np.expand_dims(x, tuple(whole_numbers(axes if given is None else given)))


@operator("Expand")
def _expand(x: Any, shape: Any) -> Any:
    return np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(whole_numbers(shape))))


@operator("Split", gives=None)
def _split(
    x: Any,
    given: Any = None,
    *,
    outputs: int,
    axis: int = 0,
    split: Any = None,
    num_outputs: int = 0,
) -> Any:
    sizes = split if given is None else given
    sizes = [-(-x.shape[axis] // outputs)] * outputs if sizes is None else whole_numbers(sizes)
    return tuple(np.split(x, whole_numbers(np.cumsum(sizes[:-1])), axis))


@operator("Slice")
def _slice(x: Any, *inputs: Any, starts: Any = None, ends: Any = None, axes: Any = None) -> Any:
    starts, ends, axes, steps = (*inputs, None, None)[:4] if inputs else (starts, ends, axes, None)
    axes = range(len(starts)) if axes is None else axes
    steps = [1] * len(starts) if steps is None else steps
    key = [slice(None)] * x.ndim
    lists = map(whole_numbers, (starts, ends, axes, steps))
    for start, end, axis, step in zip(*lists, strict=True):
        # Going backwards from before the first element, ONNX takes that one, and Python none.
        key[axis] = slice(max(start, -x.shape[axis]), end, step)
    return x[tuple(key)]


@operator("GatherElements")
def _gather_elements(x: Any, indices: Any, *, axis: int = 0) -> Any:
    key: list[Any] = list(np.indices(indices.shape, sparse=True))
    key[axis] = indices
    return (traced(x) if isinstance(indices, Tracer) else x)[tuple(key)]


@operator("Pad")
def _pad(
    x: Any,
    given: Any = None,
    filler: Any = None,
    axes: Any = None,
    *,
    mode: Literal["constant", "edge", "reflect", "wrap"] = "constant",
    pads: Any = None,
    value: float = 0.0,
) -> Any:
    widths = np.zeros((x.ndim, 2), int)
    padded = list(range(x.ndim)) if axes is None else whole_numbers(axes)
    widths[padded] = np.reshape(whole_numbers(pads if given is None else given), (2, -1)).T
    for axis, (before, after) in enumerate(np.minimum(widths, 0).tolist()):
        x = x[along(axis, slice(-before, x.shape[axis] + after))]
    widths = np.maximum(widths, 0)
    if mode != "constant":
        return np.pad(x, widths, mode)
    return np.pad(x, widths, constant_values=value if filler is None else filler.reshape(()))
