"""ONNX's tree ensembles. All the trees are walked at once."""

import inspect
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from .._arrays import Array
from .control import loop
from .onnx_classical import TRANSFORMS, Transform
from .onnx_rules import UnsupportedError, gather, operator, rounded

_MODES = ("LEAF", "BRANCH_LEQ", "BRANCH_LT", "BRANCH_GT", "BRANCH_GTE")
# A step down a level looks up four tables, and costs as much as about so many tests in order.
_TESTS_IN_A_STEP = 10


class Forest:
    """Nodes are numbered level by level, and a node's two children are neighbours.

    A walk takes the first child if the feature is at most the threshold, and otherwise the second.
    So a NaN takes the second, and a node that sends it to the first reads a copy of the features
    in which it is -inf. A leaf is its own first child, with a threshold of inf.
    """

    def __init__(
        self,
        *,
        precision: Any,
        nodes_treeids: Array,
        nodes_nodeids: Array,
        nodes_featureids: Array,
        nodes_modes: Array,
        nodes_truenodeids: Array,
        nodes_falsenodeids: Array,
        nodes_values: Any = None,
        nodes_values_as_tensor: Any = None,
        nodes_missing_value_tracks_true: Any = 0,
        nodes_hitrates: Any = None,
        nodes_hitrates_as_tensor: Any = None,
    ) -> None:
        if others := sorted(set(nodes_modes.tolist()).difference(_MODES)):
            raise UnsupportedError(f"nodes_modes = {', '.join(others)}")
        self._precision = precision
        self._keys = _keys(nodes_treeids, nodes_nodeids)
        self._by_key = np.argsort(self._keys)
        is_leaf = nodes_modes == "LEAF"
        is_reversed = np.isin(nodes_modes, ["BRANCH_GT", "BRANCH_GTE"])
        children = np.stack([nodes_truenodeids, nodes_falsenodeids], axis=1)
        children[is_reversed] = children[is_reversed, ::-1]
        children[~is_leaf] = self._find(nodes_treeids[~is_leaf, None], children[~is_leaf])

        levels = [np.sort(np.unique(nodes_treeids, return_index=True)[1])]
        while (below := children[levels[-1][~is_leaf[levels[-1]]]].ravel()).size:
            levels.append(below)
            if sum(map(len, levels)) > len(is_leaf):
                raise ValueError("its nodes do not form trees")
        self.trees, self._depth = len(levels[0]), len(levels) - 1
        self._order = order = np.concatenate(levels)
        after = self.trees + 2 * np.cumsum(~is_leaf[order]) - 2
        self._first = np.where(is_leaf[order], np.arange(len(order)), after).astype(np.int32)

        values = nodes_values_as_tensor if nodes_values is None else nodes_values
        values = values.astype(precision)
        is_strict = np.isin(nodes_modes, ["BRANCH_LT", "BRANCH_GTE"])
        values[is_strict] = np.nextafter(values[is_strict], precision(-np.inf))
        self._thresholds = np.where(is_leaf, np.inf, values)[order].astype(float)
        sends_first = is_leaf | ((nodes_missing_value_tracks_true != 0) != is_reversed)
        if nodes_featureids[~is_leaf].min(initial=0) < 0:
            raise ValueError("a node's feature is negative")
        features = 2 * np.where(is_leaf, 0, nodes_featureids) + sends_first
        self._features = features[order].astype(np.int32)
        self._tests = self._tests_in_order(nodes_treeids[order], ~is_leaf[order])

    def table(self, trees: Array, nodes: Array, columns: Array, weights: Array, width: int) -> Any:
        """What each node adds to each score."""
        table = np.zeros((len(self._keys), width))
        np.add.at(table, (self._find(trees, nodes), columns), weights)
        return table[self._order]

    def scores(self, x: Any, table: Array, join: Callable[..., Any]) -> Any:
        def of_row(row: Any) -> Any:
            leaves = self._leaves(row)
            return np.stack([join(gather(column, leaves)) for column in table.T])

        return np.stack([of_row(row) for row in np.atleast_2d(rounded(x, self._precision))])

    def _leaves(self, x: Any) -> Any:
        both = np.stack([x, np.where(np.isnan(x), -np.inf, x)], axis=1).reshape(-1)

        def child(first: Any, feature: Any, threshold: Any) -> Any:
            return first + ~(gather(both, feature) <= threshold)

        def test(nodes: Any, tests: tuple[Any, ...]) -> Any:
            return np.where(nodes == tests[0], child(*tests[1:]), nodes)

        def descend(state: tuple[Any, Any], level: Any) -> tuple[Any, Any]:
            nodes = child(*(gather(each, state[0]) for each in self._tables))
            return nodes, np.all(nodes == state[0])

        roots = np.arange(self.trees)
        if self._tests:
            return loop(test, roots, self._tests)
        # Most leaves lie far above the deepest.
        return loop(descend, (roots, False), self._depth, until=lambda state: state[1])[0]

    @property
    def _tables(self) -> tuple[Array, ...]:
        return self._first, self._features, self._thresholds

    def _tests_in_order(self, trees: Array, is_inner: Array) -> tuple[Array, ...]:
        """For small trees, which are quicker to read whole: row i has each tree's i-th test.

        The first table holds the nodes' numbers, or -1 where a tree has no more.
        """
        inner = np.flatnonzero(is_inner)
        roots = trees[: self.trees]
        columns = np.argsort(roots)[np.searchsorted(np.sort(roots), trees[inner])]
        counts = np.bincount(columns, minlength=self.trees)
        if not 0 < counts.max() <= _TESTS_IN_A_STEP * self._depth:
            return ()
        nodes = np.full((self.trees, counts.max()), -1, np.int32)
        nodes[np.arange(counts.max()) < counts[:, None]] = inner[np.argsort(columns, kind="stable")]
        return nodes.T, *(each[nodes.T] for each in self._tables)

    def _find(self, trees: Array, nodes: Array) -> Array:
        """Their places in the file's lists."""
        keys = _keys(trees, nodes)
        places = np.searchsorted(self._keys[self._by_key], keys)
        found: Array = self._by_key.take(places, mode="clip")
        if np.any(self._keys[found] != keys):
            raise ValueError("it refers to a node that it does not have")
        return found


def _keys(trees: Array, nodes: Array) -> Any:
    return trees * 2**32 + nodes


def _with_nodes(rule: Callable[..., Any]) -> Callable[..., Any]:
    """Its signature shows the attributes that it passes on to `Forest`."""
    own = list(inspect.signature(rule).parameters.values())[:-1]
    passed = inspect.signature(Forest).parameters.values()
    vars(rule)["__signature__"] = inspect.Signature([*own, *passed])
    return rule


def _either(floats: Any, tensor: Any) -> Any:
    """Doubles come as a tensor."""
    return tensor if floats is None else floats


@operator("ai.onnx.ml.TreeEnsembleRegressor", prepares=True)
@_with_nodes
def _regressor(
    *,
    n_targets: int,
    target_treeids: Array,
    target_nodeids: Array,
    target_ids: Array,
    target_weights: Any = None,
    target_weights_as_tensor: Any = None,
    base_values: Any = None,
    base_values_as_tensor: Any = 0.0,
    aggregate_function: Literal["SUM", "AVERAGE"] = "SUM",
    post_transform: Literal["NONE"] = "NONE",
    **nodes: Any,
) -> Any:
    forest, base = Forest(**nodes), _either(base_values, base_values_as_tensor)
    weights = _either(target_weights, target_weights_as_tensor)
    table = forest.table(target_treeids, target_nodeids, target_ids, weights, n_targets)
    join = np.sum if aggregate_function == "SUM" else np.mean
    return lambda x: forest.scores(x, table, join) + base


@operator("ai.onnx.ml.TreeEnsembleClassifier", gives=(1,), prepares=True)
@_with_nodes
def _classifier(
    *,
    class_treeids: Array,
    class_nodeids: Array,
    class_ids: Array,
    class_weights: Any = None,
    class_weights_as_tensor: Any = None,
    classlabels_int64s: Any = (),
    classlabels_strings: Any = (),
    base_values: Any = None,
    base_values_as_tensor: Any = 0.0,
    post_transform: Transform = "NONE",
    **nodes: Any,
) -> Any:
    forest, base = Forest(**nodes), _either(base_values, base_values_as_tensor)
    weights, transform = _either(class_weights, class_weights_as_tensor), TRANSFORMS[post_transform]
    classes = len(classlabels_int64s) + len(classlabels_strings)
    if classes != 2 or len(np.unique(class_ids)) == 2:
        table = forest.table(class_treeids, class_nodeids, class_ids, weights, classes)
        if classes == 2 and np.any(base):
            raise UnsupportedError("base_values and a score for each of two classes")
        return lambda x: (None, transform(forest.scores(x, table, np.sum) + base))

    # The one score is the second class's. With no transform and no negative weight it is a share.
    if np.size(base) != 1 or post_transform == "SOFTMAX" or class_ids.any():
        raise UnsupportedError("one score for two classes, in a form that ONNX does not define")
    table = forest.table(class_treeids, class_nodeids, class_ids, weights, 1)
    whole = float(post_transform == "NONE" and np.all(weights >= 0))

    def classify(x: Any) -> Any:
        score = forest.scores(x, table, np.sum) + base
        return None, transform(np.concatenate([whole - score, score], axis=1))

    return classify
