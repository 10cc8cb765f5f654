"""ONNX's convolutions and pools, on [batch, channels, any number of axes]."""

import functools
import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from .onnx_rules import along, operator, whole_numbers
from .tracer import emit, is_traced

AutoPad = Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]

# A pool with no more taps than this along an axis is slices, which fuse with what reads them.
_MOST_SLICES = 8


class Slide(NamedTuple):
    """How a window moves along one axis. It takes `places` places in the padded input."""

    size: int
    stride: int
    dilation: int
    before: int
    after: int
    places: int

    def tap(self, number: int) -> slice:
        first = number * self.dilation
        return slice(first, first + (self.places - 1) * self.stride + 1, self.stride)


def _slides(
    x: Any,
    sizes: Any,
    strides: Any,
    dilations: Any,
    pads: Any,
    auto_pad: AutoPad,
    ceil_mode: int = 0,
) -> list[Slide]:
    def each(given: Any, default: int, times: int = 1) -> list[int]:
        return [default] * times * (x.ndim - 2) if given is None else whole_numbers(given)

    borders = np.reshape(each(pads if auto_pad == "NOTSET" else None, 0, 2), (2, -1)).T.tolist()
    settings = (x.shape[2:], each(sizes, 1), each(strides, 1), each(dilations, 1), borders)
    slides = []
    for extent, size, stride, dilation, (before, after) in zip(*settings, strict=True):
        if min(size, stride, dilation) < 1 or min(before, after) < 0:
            raise ValueError("a size, a stride, a dilation or a pad is out of range")
        span = (size - 1) * dilation + 1
        if auto_pad.startswith("SAME"):
            total = max((extent - 1) // stride * stride + span - extent, 0)
            before = (total + (auto_pad == "SAME_LOWER")) // 2
            after = total - before
        places = (extent + before + after - span + ceil_mode * (stride - 1)) // stride + 1
        # `ceil_mode` adds no window that would begin after the input.
        places -= bool(ceil_mode and (places - 1) * stride >= extent + before)
        if places < 1:
            raise ValueError("the window is larger than the padded input")
        slides.append(Slide(size, stride, dilation, before, after, places))
    return slides


@operator("Conv")
def _convolve(
    x: Any,
    weight: Any,
    bias: Any = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Any = None,
    group: int = 1,
    kernel_shape: Any = None,
    pads: Any = None,
    strides: Any = None,
) -> Any:
    slides = _slides(x, weight.shape[2:], strides, dilations, pads, auto_pad)
    shape = (len(x), len(weight), *(each.places for each in slides))
    is_in_library = is_traced(x) and len(slides) <= 2
    # The library pads both sides alike.
    padding = [min(each.before, each.after) * is_in_library for each in slides]
    rest = [(each.before - n, each.after - n) for each, n in zip(slides, padding, strict=True)]
    x = np.pad(x, [(0, 0), (0, 0), *rest])
    if is_in_library:
        settings = (
            f"stride = {[each.stride for each in slides]}, padding = {padding}, "
            f"dilation = {[each.dilation for each in slides]}, groups = {group}"
        )
        form = f"nn.conv{len(slides)}d({{{{weight: {{}}}}}}, {{}}, {settings})"
        y = emit(form, [weight, x], shape, "f")
    else:
        y = _correlate(x, weight, slides, group).reshape(shape)
    return y if bias is None else y + bias.reshape(-1, *[1] * len(slides))


def _correlate(x: Any, weight: Any, slides: list[Slide], groups: int) -> Any:
    """A product for each tap of the kernel."""
    places = math.prod(each.places for each in slides)

    def term(tap: tuple[int, ...]) -> Any:
        under = x[(..., *map(Slide.tap, slides, tap))].reshape(len(x), groups, -1, places)
        return weight[(..., *tap)].reshape(groups, -1, weight.shape[1]) @ under

    return functools.reduce(np.add, map(term, np.ndindex(weight.shape[2:])))


def _pool(x: Any, slides: list[Slide], join: np.ufunc, filler: float) -> Any:
    """Along one axis after another."""
    for axis, slide in enumerate(slides, 2):
        widths = [(0, 0)] * x.ndim
        reach = slide.tap(slide.size - 1).stop
        widths[axis] = (slide.before, max(reach - slide.before - x.shape[axis], 0))
        x = np.pad(x, widths, constant_values=filler)
        if slide.size <= _MOST_SLICES:
            x = functools.reduce(join, (x[along(axis, slide.tap(i))] for i in range(slide.size)))
        else:
            firsts = np.arange(slide.places)[:, None] * slide.stride
            taps = x[along(axis, firsts + np.arange(slide.size) * slide.dilation)]
            x = join.reduce(taps, axis=axis + 1)
    return x


@operator("MaxPool")
def _max_pool(
    x: Any,
    *,
    kernel_shape: Any,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: Literal[0, 1] = 0,
    dilations: Any = None,
    pads: Any = None,
    storage_order: int = 0,
    strides: Any = None,
) -> Any:
    slides = _slides(x, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    return _pool(x, slides, np.maximum, -math.inf)


@operator("AveragePool")
def _average_pool(
    x: Any,
    *,
    kernel_shape: Any,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: Literal[0, 1] = 0,
    count_include_pad: int = 0,
    dilations: Any = None,
    pads: Any = None,
    strides: Any = None,
) -> Any:
    slides = _slides(x, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    # What `ceil_mode` adds beyond the padding never counts.
    borders = [(0, 0), (0, 0), *((each.before, each.after) for each in slides)]
    counted = np.pad(np.ones((1, 1, *x.shape[2:])), borders, constant_values=count_include_pad)
    counts = _pool(counted, [each._replace(before=0) for each in slides], np.add, 0)
    return _pool(x, slides, np.add, 0) / counts


def _as_global_pool(name: str, reduce: Callable[..., Any]) -> None:
    @operator(name)
    def rule(x: Any) -> Any:
        return reduce(x, tuple(range(2, x.ndim)), keepdims=True)


_as_global_pool("GlobalAveragePool", np.mean)
_as_global_pool("GlobalMaxPool", np.max)
