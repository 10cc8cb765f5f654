"""Puts back what skl2onnx loses of a scikit-learn estimator.

ONNX's attributes have 32 bits, which cannot tell features such as dates apart. Nor does the export
say where a decision tree sends a NaN.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array
from .onnx_graph import import_onnx


class _Splits(NamedTuple):
    """Of one tree, by the numbers of its nodes."""

    thresholds: Array
    sends_nan_left: Array
    # Decision trees round their features to 32 bits, and those of histogram boosting do not.
    precision: Any


class Mender:
    """Changes the `parts` of a copy of an estimator for its export, which `mend` then completes.

    Each tree's thresholds become its number, by which it is found wherever the export puts it.
    """

    def __init__(self, parts: Iterable[Any]) -> None:
        self._trees: list[_Splits] = []
        # The estimator's arrays, by their bytes in 32 bits.
        self._exact: dict[bytes, Array] = {}
        for part in parts:
            kind = type(part).__name__ if type(part).__module__.startswith("sklearn.") else None
            if isinstance(part, np.ndarray) and part.dtype == float:
                self._keep(part)
            elif kind == "Tree":
                sides = getattr(part, "missing_go_to_left", np.zeros(part.node_count))
                self._mark(part.threshold, sides, np.float32)
            elif kind == "TreePredictor":
                self._mark(part.nodes["num_threshold"], part.nodes["missing_go_to_left"], float)
            elif kind == "ColumnTransformer" and hasattr(part, "feature_names_in_"):
                _number_columns(part)
            elif kind == "KBinsDiscretizer":
                for edges in getattr(part, "bin_edges_", ()):
                    self._keep(edges[1:-1])

    def mend(self, model: Any) -> None:
        graph, helper = model.graph, import_onnx("onnx.helper")
        for place, node in reversed(list(enumerate(graph.node))):
            if node.op_type in ("TreeEnsembleRegressor", "TreeEnsembleClassifier"):
                # The type of its input tells the precision in which it compares.
                element = helper.np_dtype_to_tensor_dtype(np.dtype(self._restore_splits(node)))
                features, node.input[0] = node.input[0], f"features of {node.output[0]}"
                graph.value_info.append(helper.make_tensor_value_info(node.input[0], element, None))
                cast = helper.make_node("Cast", [features], [node.input[0]], to=element)
                graph.node.insert(place, cast)
            else:
                for each in node.attribute:
                    exact = self._exact.get(np.array(each.floats, np.float32).tobytes())
                    if each.floats and exact is not None:
                        _replace(node, each.name, exact)
        arrays = import_onnx("onnx.numpy_helper")
        for tensor in (each for each in graph.initializer if each.data_type == each.FLOAT):
            exact = self._exact.get(arrays.to_array(tensor).tobytes())
            if exact is not None:
                tensor.CopyFrom(arrays.from_array(exact.reshape(tensor.dims), tensor.name))

    def _keep(self, values: Array) -> None:
        with np.errstate(over="ignore"):
            self._exact[values.astype(np.float32).tobytes()] = values.ravel()

    def _mark(self, thresholds: Array, sends_nan_left: Array, precision: Any) -> None:
        with np.errstate(over="ignore"):
            held = thresholds.astype(precision)
        held = np.where(held > thresholds, np.nextafter(held, precision(-np.inf)), held)
        thresholds[:] = len(self._trees)
        self._trees.append(_Splits(held.astype(float), sends_nan_left.astype(np.int64), precision))

    def _restore_splits(self, node: Any) -> Any:
        """Gives the precision of its trees."""
        is_inner = np.array(_attribute(node, "nodes_modes").strings) != b"LEAF"
        trees = np.rint(_attribute(node, "nodes_values").floats).astype(int)[is_inner]
        used, which = np.unique(trees, return_inverse=True)
        if not used.size:
            return np.float32
        thresholds, sides, precisions = zip(*(self._trees[each] for each in used), strict=True)
        starts = np.cumsum([0, *map(len, thresholds)])
        places = np.zeros(len(is_inner), int)
        numbers = np.array(_attribute(node, "nodes_nodeids").ints)
        places[is_inner] = starts[which] + numbers[is_inner]
        _replace(node, "nodes_values", np.concatenate(thresholds)[places])
        _replace(node, "nodes_missing_value_tracks_true", np.concatenate(sides)[places])
        return precisions[0]


def _number_columns(transformer: Any) -> None:
    """The export's input is one matrix, whose columns have no names."""
    numbers = {name: i for i, name in enumerate(transformer.feature_names_in_)}
    for place, (name, step, columns) in enumerate(transformer.transformers_):
        if np.iterable(columns) and not isinstance(columns, str):
            transformer.transformers_[place] = name, step, [numbers.get(c, c) for c in columns]


def _attribute(node: Any, name: str) -> Any:
    return next(each for each in node.attribute if each.name == name)


def _replace(node: Any, name: str, values: Array) -> None:
    """With a tensor. ONNX has a list there, but `OnnxFunction` reads both alike."""
    tensor = import_onnx("onnx.numpy_helper").from_array(values)
    _attribute(node, name).CopyFrom(import_onnx("onnx.helper").make_attribute(name, tensor))
