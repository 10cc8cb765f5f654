"""An ONNX model as a NumPy function of one individual."""

import contextlib
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array
from .._errors import InputError, TraceError
from .._extras import import_extra
from .._fingerprint import digest
from . import onnx_classical, onnx_math, onnx_trees, onnx_windows  # noqa: F401 (They register.)
from .onnx_rules import OPERATORS, UnsupportedError
from .onnx_shapes import FLOATS
from .tracer import cast, lift

# What NumPy raises when a node's inputs or attributes make no sense.
_MISFITS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_BFLOAT16, _STRING = 16, 8

Sizes = tuple[int | None, ...]


def import_onnx(module: str = "onnx") -> Any:
    return import_extra(module, "tracing a trained model")


class Step(NamedTuple):
    title: str
    function: Callable[..., Any]
    inputs: list[str]
    outputs: list[str]


class OnnxFunction:
    """`name` is what messages and the source call the model."""

    def __init__(self, model: Any, name: str) -> None:
        self.__name__, self._model = name, model
        if model.functions:
            self._model = model = import_onnx("onnx.inliner").inline_local_functions(model)
        graph = model.graph
        if not graph.output or not model.opset_import:
            raise self._broken("it has no outputs, or no operator set")
        # A classifier's label goes, and its probabilities stay.
        scores = [each for each in graph.output if not _is_discrete(each)]
        self._outputs = [each.name for each in scores or graph.output]
        nodes, needed = _nodes_behind(graph, self._outputs)
        try:
            kept = (each for each in graph.initializer if each.name in needed)
            self._constants = {each.name: _array(each) for each in kept}
        except Exception as error:
            raise self._broken(f"its weights cannot be read ({error})") from None
        stored = {each.name for each in graph.initializer}
        inputs = [each for each in graph.input if each.name not in stored]
        self._inputs = {each.name: _sizes(each) for each in inputs}
        refused = [f"the input {e.name!r}, which is not of floats" for e in inputs if _is_unfit(e)]
        self._steps = [step for node in nodes if (step := self._step(node, needed, refused))]
        if refused:
            raise _unsupported(name, refused)
        self._check_order()

    def __call__(self, x: Any) -> Any:
        values = {"": None, **self._constants, **self._split(cast(lift(x), "f"))}
        with np.errstate(all="ignore"):
            for step in self._steps:
                results = self._run(step, [values[name] for name in step.inputs])
                results = results if isinstance(results, tuple) else (results,)
                values.update(pair for pair in zip(step.outputs, results, strict=False) if pair[0])
        outputs = [cast(values[name], "f") for name in self._outputs]
        y = outputs[0] if len(outputs) == 1 else np.concatenate([each.ravel() for each in outputs])
        if y.size == 1:
            return y.reshape(())[()]
        # It may be x itself, or a weight.
        return y.reshape(y.shape[len(y) == 1 :]).copy()

    def __repr__(self) -> str:
        return f"<model {self.__name__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxFunction, (self._model, self.__name__)

    @property
    def content_hash(self) -> str:
        """By which a checkpoint tells that the model has been trained again."""
        graph = self._model.graph
        parts = [*graph.initializer, *(each for node in graph.node for each in node.attribute)]
        # In any order, since an exporter's may vary.
        return "".join(sorted(digest(each.SerializeToString()) for each in parts))

    @property
    def size(self) -> int | None:
        """The number of variables, if the model tells it."""
        counts = [_count(sizes) for sizes in self._inputs.values()]
        return None if None in counts else sum(filter(None, counts))

    def _split(self, x: Any) -> dict[str, Any]:
        """The model's inputs, each with its batch axis."""
        if len(self._inputs) == 1:
            ((name, sizes),) = self._inputs.items()
            if (shape := _fitted(x.shape, sizes)) is not None:
                return {name: x.reshape(shape)}
        elif x.shape == (self.size,):
            shapes: Any = self._inputs.values()
            parts = np.split(x, np.cumsum([math.prod(each) for each in shapes])[:-1])
            return dict(zip(self._inputs, map(np.reshape, parts, shapes), strict=True))
        shown = (str(list(each or ())).replace("None", "?") for each in self._inputs.values())
        wanted = f"; give it {self.size} variables" if self.size else ""
        raise InputError(
            f"{self.__name__} takes {' and '.join(shown)}, "
            f"which a point of the shape {list(x.shape)} does not fit{wanted}"
        )

    def _run(self, step: Step, inputs: list[Any]) -> Any:
        try:
            return step.function(*inputs)
        except UnsupportedError as error:
            raise _unsupported(self.__name__, [f"{step.title} with {error}"]) from None
        except _MISFITS as error:
            shapes = ", ".join(str(list(each.shape)) for each in inputs if each is not None)
            raise TraceError(
                f"in {self.__name__}, the {step.title} that gives {step.outputs[0]!r} "
                f"fails on inputs of the shapes {shapes}: {error}"
            ) from None

    def _step(self, node: Any, needed: set[str], refused: list[str]) -> Step | None:
        """Or else adds to `refused`."""
        title = f"{_domain(node)}.{node.op_type}".lstrip(".")
        if not (operator := OPERATORS.get(title)):
            refused.append(title)
            return None
        try:
            given = {each.name: _attribute(each) for each in node.attribute}
            objections = operator.objections(given) + [
                f"its output {i} in use"
                for i, name in enumerate(node.output)
                if name in needed and operator.gives and i not in operator.gives
            ]
            if objections:
                refused += [f"{title} with {each}" for each in objections]
                return None
            context: dict[str, Callable[[], Any]] = {
                "opset": lambda: self._opset,
                "outputs": lambda: len(node.output),
                "precision": lambda: self._precision(node.input[0]),
            }
            given |= {key: find() for key, find in context.items() if key in operator.keywords()}
            bound = functools.partial(operator.rule, **given)
            function = bound() if operator.prepares else bound
        except UnsupportedError as error:
            refused.append(f"{title} with {error}")
            return None
        except _MISFITS as error:
            raise self._broken(f"its {title} makes no sense ({error})") from None
        return Step(title, function, list(node.input), list(node.output))

    @property
    def _opset(self) -> int:
        return int(max(each.version for each in self._model.opset_import if not _domain(each)))

    @functools.cached_property
    def _types(self) -> dict[str, int]:
        inference, graph = import_onnx("onnx.shape_inference"), self._model.graph
        # What it stumbles on is reported with the rest.
        with contextlib.suppress(inference.InferenceError):
            graph = inference.infer_shapes(self._model).graph
        values = (*graph.input, *graph.value_info, *graph.output)
        return {each.name: each.type.tensor_type.elem_type for each in values}

    def _precision(self, name: str) -> Any:
        """Inference stops at an operator that ONNX does not define, and those keep the type."""
        return FLOATS.get(self._types.get(name) or self._types[next(iter(self._inputs))], FLOATS[1])

    def _check_order(self) -> None:
        if not self._inputs:
            raise self._broken("it has no input")
        defined = {"", *self._constants, *self._inputs}
        for inputs, outputs in (*(step[2:] for step in self._steps), (self._outputs, [])):
            if missing := [name for name in inputs if name not in defined]:
                raise self._broken(f"nothing gives {missing[0]!r} before it is used")
            defined.update(outputs)

    def _broken(self, reason: str) -> TraceError:
        return TraceError(f"{self.__name__} is not a valid ONNX model: {reason}")


def _unsupported(name: str, parts: list[str]) -> TraceError:
    lines = "".join(f"\n  {each}" for each in sorted(set(parts)))
    return TraceError(
        f"{name} has what cannot be traced:{lines}\n"
        "hint: export it without that, or call it from an objective that is not traced"
    )


def _nodes_behind(graph: Any, outputs: list[str]) -> tuple[list[Any], set[str]]:
    """The nodes on which the outputs depend, and the names of the values."""
    nodes, needed = [], set(outputs)
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            nodes.append(node)
            needed.update(filter(None, node.input))
    return nodes[::-1], needed


def _domain(owner: Any) -> str:
    return "" if owner.domain == "ai.onnx" else str(owner.domain)


def _is_discrete(value: Any) -> bool:
    return value.type.tensor_type.elem_type not in (0, _BFLOAT16, *FLOATS)


def _is_unfit(value: Any) -> bool:
    return value.type.tensor_type.elem_type not in (_BFLOAT16, *FLOATS)


def _array(tensor: Any) -> Array:
    array: Array = import_onnx("onnx.numpy_helper").to_array(tensor)
    if tensor.data_type == _STRING or array.dtype == bool:
        return array
    return array.astype(np.int64 if array.dtype.kind in "iu" else float)


def _attribute(attribute: Any) -> Any:
    value = import_onnx("onnx.helper").get_attribute_value(attribute)
    if attribute.type == attribute.TENSOR:
        return _array(value)
    if attribute.type == attribute.STRINGS:
        return np.array([each.decode(errors="replace") for each in value])
    if isinstance(value, list):
        return np.array(value, float if attribute.type == attribute.FLOATS else np.int64)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _sizes(value: Any) -> Sizes | None:
    """None stands for what the model leaves open. An open first axis of several is the batch's."""
    tensor = value.type.tensor_type
    if not tensor.HasField("shape"):
        return None
    sizes = [each.dim_value if each.dim_value > 0 else None for each in tensor.shape.dim]
    return (sizes[0] or 1, *sizes[1:]) if len(sizes) > 1 else tuple(sizes)


def _count(sizes: Sizes | None) -> int | None:
    return None if sizes is None or None in sizes else math.prod(filter(None, sizes))


def _fitted(shape: tuple[int, ...], sizes: Sizes | None) -> tuple[int, ...] | None:
    """The input's shape for a point of that shape: the same, with a batch axis, or folded."""
    if sizes is None:
        return (1, *shape)
    for each in (shape, (1, *shape)):
        pairs = zip(each, sizes, strict=False)
        if len(each) == len(sizes) and all(wanted in (size, None) for size, wanted in pairs):
            return each
    if len(shape) != 1 or sizes.count(None) > 1:
        return None
    folded = tuple(size or shape[0] // math.prod(filter(None, sizes)) for size in sizes)
    return folded if math.prod(folded) == shape[0] else None
