"""Traced models give what onnxruntime and their frameworks give, and name what they cannot."""

import copy
import pickle
import re
import sys

import numpy as np
import onnx
import pyevoc
import pytest
import skl2onnx
from onnx import TensorProto, helper
from onnx_builders import Net, in_onnxruntime
from pyevoc._tracing.onnx_rules import OPERATORS
from sklearn import (
    compose,
    decomposition,
    ensemble,
    gaussian_process,
    impute,
    linear_model,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.pipeline import make_pipeline
from support import ROOT, code_blocks

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ML = "ai.onnx.ml"
LAST = 2**63 - 1
OVERHANG = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4, "ceil_mode": 1}


def points(*shape, count=8):
    return np.random.default_rng(5).normal(size=(count, *shape)).astype(np.float32).astype(float)


def assert_close(found, expected, name=""):
    np.testing.assert_allclose(found, expected, rtol=2e-5, atol=2e-5, err_msg=name)


def assert_matches(model, rows, names=None):
    """Both the compiled code and the NumPy. Each output is compared by itself."""
    f, expected = pyevoc.trace(model), in_onnxruntime(model, rows)
    flat = rows.reshape(len(rows), -1)
    ends = np.cumsum([each.shape[1] for each in expected])[:-1]
    for found in (f.evaluate(flat), np.array([f(row) for row in rows])):
        parts = np.split(found.reshape(len(rows), -1), ends, axis=1)
        for name, *pair in zip(names or [""] * len(parts), parts, expected, strict=True):
            assert_close(*pair, name)


UNARY = """Abs Ceil Cos Cosh Exp Floor Sign Sin Sinh Tan Tanh Atan Asinh Neg Reciprocal Round Erf
Sigmoid Softplus Softsign Mish HardSwish LeakyRelu ThresholdedRelu Elu Celu HardSigmoid Selu Gelu
Relu Identity Dropout Softmax LogSoftmax LpNormalization"""
REDUCTIONS = "Sum Mean Prod Min Max SumSquare L1 L2 LogSumExp"
# The input's shape without the batch axis, the version of the operator set, and the outputs.
GROUPS = {
    "activations": (
        [6],
        21,
        ";".join(f"n.{name}(x)" for name in UNARY.split())
        + """; n.Log(n.Abs(x)); n.Sqrt(n.Abs(x)); n.Asin(n.Tanh(x)); n.Acos(n.Tanh(x))
        n.Atanh(n.Softsign(x)); n.Acosh(n.Add(n.Abs(x), 1.5)); n.LeakyRelu(x, alpha=0.3)
        n.Elu(x, alpha=2.0); n.Celu(x, alpha=2.0); n.Gelu(x, approximate="tanh"); n.PRelu(x, w(6))
        n.HardSigmoid(x, alpha=0.7, beta=0.1); n.Clip(x, -0.5, 0.25); n.Clip(x, "", 0.25)
        n.Softplus(n.Mul(x, 900.0)); n.Softmax(n.Mul(x, 900.0))""",
    ),
    "arithmetic": (
        [2, 3],
        21,
        """n.Sub(x, w(3)); n.Div(w(2, 1), x); n.Pow(x, [2.0]); n.Pow(n.Abs(x), w(3)); n.Pow(x, 3)
        n.Min(x, w(3), 0.5); n.Max(x, w(3)); n.Sum(x, x, w(3)); n.Mean(x, w(3), w(3))
        n.Mod(x, 0.3, fmod=1); n.Where(n.Xor(n.Less(x, 0.0), n.GreaterOrEqual(x, -1.0)), x, 7.0)
        n.Where(n.And(n.Not(n.IsNaN(n.Sqrt(x))), n.LessOrEqual(x, 1.0)), 1.0, x)
        n.Cast(n.Or(n.Greater(x, 1.0), n.Equal(n.Floor(x), -1.0)), to=1)
        n.Cast(n.Div(n.Cast(n.Mul(x, 9.0), to=7), -2), to=1); n.CastLike(n.Shape(x), x)
        n.Cast(n.Mod(n.Cast(n.Mul(x, 9.0), to=7), 4), to=1); n.MatMul(x, w(3, 4)); n.MatMul(x, w(3))
        n.MatMul(x, n.Transpose(x, perm=[0, 2, 1])); n.Einsum(x, w(4, 3), equation="bij,kj->bik")
        n.Gemm(n.Flatten(x), w(4, 6), w(4), transB=1, alpha=0.5, beta=2.0); n.CumSum(x, -1)
        n.Gemm(n.Flatten(x, axis=2), w(2, 5), transA=1); n.Cast(n.ArgMax(x, axis=2), to=1)
        n.Cast(n.ArgMin(x, axis=1, keepdims=0), to=1)""",
    ),
    "reductions": (
        [4, 2, 3],
        21,
        ";".join(f"n.Reduce{name}(x, [1, -1], keepdims=0)" for name in REDUCTIONS.split())
        + """; n.ReduceLogSum(n.Abs(x)); n.ReduceSum(x, noop_with_empty_axes=1)
        n.Softmax(x, axis=1); n.Cast(n.ReduceMean(n.Cast(n.Mul(x, 9.0), to=6), [1]), to=1)
        n.BatchNormalization(x, w(4), w(4), w(4), abs(w(4)), epsilon=0.1); n.LogSoftmax(x, axis=2)
        n.InstanceNormalization(x, w(4), w(4)); n.GroupNormalization(x, w(4), w(4), num_groups=2)
        n.LayerNormalization(x, w(3)); n.LayerNormalization(x, w(2, 3), w(2, 3), axis=2)
        n.LpNormalization(x, axis=1, p=1); n.GlobalAveragePool(x); n.GlobalMaxPool(x)""",
    ),
    "shapes": (
        [4, 3],
        21,
        """n.Transpose(x); n.Concat(x, w(1, 2, 3), axis=-2); n.Tile(x, [1, 2, 2])
        n.Gather(x, -1, axis=1)
        n.Softmax(n.Reshape(x, [0, -1, 2])); n.Gather(x, [[0, 2], [1, 1]], axis=-1)
        n.Gather(w(3, 2), n.ArgMax(x, axis=2)); n.GatherElements(x, n.ArgMax(x, axis=2), axis=2)
        n.Add(n.Unsqueeze(x, [-1, 0]), w(2)); n.Softmax(n.Squeeze(x), axis=0)
        n.Expand(x, [2, 1, 1])
        n.Split(x, axis=2, num_outputs=2, outputs=2)[1]; n.Split(x, [1, 3], axis=1, outputs=2)[1]
        n.Slice(x, [1], [LAST], [-1]); n.Slice(x, [-1, 0], [-LAST, 9], [1, 2], [-2, 2])
        n.Slice(x, [-9], [-LAST], [1], [-1]); n.Pad(x, [0, 1, -1, 0, 0, 2], 3.0)
        n.Pad(x, [2, 1], "", [1], mode="reflect"); n.Pad(x, [0, 1, 0, 0, 2, 1], mode="edge")
        n.Pad(x, [0, 1, 0, 0, 2, 1], mode="wrap"); n.Add(x, n.ConstantOfShape(n.Shape(x, start=1)))
        n.Mul(x, n.Cast(n.Range(0, 6, 2), to=1)); n.Div(x, n.Cast(n.Size(x), to=1))
        n.Mul(x, n.Constant(value_floats=[1.0, 2.0, 4.0]))""",
    ),
    "old forms": (
        [4, 3],
        9,
        """n.Softmax(x); n.LogSoftmax(x, axis=1); n.Clip(x, min=-0.5, max=0.5)
        n.ReduceMean(x, axes=[1])
        n.Slice(x, starts=[1], ends=[3], axes=[1]); n.Pad(x, pads=[0, 1, 0, 0, 0, 2], value=1.5)
        n.Split(x, axis=1, split=[1, 3], outputs=2)[1]
        n.Squeeze(n.Unsqueeze(x, axes=[2]), axes=[0])
        n.Dropout(x, ratio=0.5)""",
    ),
    "new forms": ([6], 24, "n.Swish(x, alpha=2.0); n.RMSNormalization(x, w(6))"),
    "1-d windows": (
        [4, 13],
        21,
        """n.Conv(x, w(3, 4, 3), w(3)); n.Conv(x, w(6, 2, 2), strides=[2], pads=[3, 1], group=2)
        n.Conv(x, w(4, 1, 3), dilations=[2], pads=[2, 2], group=4); n.MaxPool(x, kernel_shape=[10])
        n.Conv(x, w(2, 4, 4), auto_pad="SAME_LOWER")
        n.AveragePool(x, kernel_shape=[9], strides=[2])
        n.MaxPool(x, kernel_shape=[2], strides=[2], ceil_mode=1, pads=[1, 1])
        n.AveragePool(x, kernel_shape=[4], strides=[3], pads=[1, 1], ceil_mode=1)""",
    ),
    "2-d windows": (
        [4, 7, 6],
        21,
        """n.Conv(x, w(8, 4, 3, 3), w(8), pads=[1, 1, 1, 1])
        n.Conv(x, w(2, 4, 1, 1), auto_pad="VALID")
        n.Conv(x, w(4, 2, 3, 2), strides=[2, 1], dilations=[1, 2], pads=[0, 2, 1, 1], group=2)
        n.Conv(x, w(2, 4, 3, 3), strides=[2, 2], auto_pad="SAME_UPPER")
        n.MaxPool(x, kernel_shape=[2, 3], strides=[2, 2], ceil_mode=1)
        n.MaxPool(x, kernel_shape=[2, 2], dilations=[2, 1], pads=[1, 0, 0, 1])
        n.MaxPool(x, kernel_shape=[2, 3], strides=[2, 2], auto_pad="SAME_UPPER")
        n.AveragePool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 0])
        n.AveragePool(x, **OVERHANG, count_include_pad=1)""",
    ),
    "3-d windows": (
        [2, 3, 4, 3],
        21,
        """n.Conv(x, w(3, 2, 2, 2, 1), w(3), pads=[1, 0, 0, 1, 0, 0], strides=[1, 2, 1])
        n.MaxPool(x, kernel_shape=[2, 2, 2])""",
    ),
    "classical": (
        [6],
        21,
        ";".join(f"n.Normalizer(x, norm={norm!r}, domain=ML)" for norm in ("MAX", "L1", "L2"))
        + """; n.Scaler(x, offset=w(6), scale=w(6), domain=ML)
        n.Binarizer(x, threshold=0.3, domain=ML)
        n.Imputer(n.Sqrt(x), imputed_value_floats=w(6), replaced_value_float=np.nan, domain=ML)
        n.LinearRegressor(x, coefficients=w(12), intercepts=w(2), targets=2, domain=ML)""",
    ),
}


@pytest.mark.parametrize("group", GROUPS)
def test_operators_match_onnxruntime(group):
    shape, opset, text = GROUPS[group]
    net, calls = Net(["N", *shape], opset), re.split(r"\s*[;\n]\s*", text)
    scope = {**globals(), "n": net, "x": "x", "w": net.weight}
    assert_matches(net.model(*(eval(call, scope) for call in calls)), points(*shape), calls)


def residual_network():
    n = Net(["N", 2, 8, 8])
    w, same = n.weight, {"pads": [1] * 4}
    x = n.Relu(n.Conv("x", w(8, 2, 3, 3), w(8), **same))
    inner = n.BatchNormalization(n.Conv(x, w(8, 8, 3, 3), **same), w(8), w(8), w(8), 1 + w(8) ** 2)
    x = n.Relu(n.Add(x, n.Conv(n.Relu(inner), w(8, 8, 3, 3), **same)))
    x = n.Flatten(n.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2]))
    return n.model(n.Gemm(x, w(3, 128), w(3), transB=1))


def bowl():
    """Its least value is 0, at (0.25, -0.5)."""
    n = Net(["N", 2])
    return n.model(n.ReduceSumSquare(n.Sub("x", [0.25, -0.5]), [1]))


def test_a_residual_network():
    assert_matches(residual_network(), points(2, 8, 8))


def test_a_saved_module_matches_in_32_bits(tmp_path):
    model, rows = residual_network(), points(2, 8, 8)
    pyevoc.trace(model, rows[0]).save(tmp_path / "net.evo")
    (tmp_path / "a.evo").write_text(
        'import "net.evo" as net\ninput data: record = "net.npz"\ninput rows: real[8, 2, 8, 8]\n'
        "state y = map(fn(x) = net.f(x, data), rows)\n"
    )
    run = pyevoc.compile(tmp_path / "a.evo", inputs={"rows": rows}, target="cpu").start()
    assert_close(run.states["y"], *in_onnxruntime(model, rows))


def test_a_file_is_minimised(tmp_path):
    onnx.save(bowl(), file := tmp_path / "bowl.onnx", save_as_external_data=True, size_threshold=0)
    f = pyevoc.trace(str(file))
    assert f([0.25, 0.5]) == 1
    assert np.shape(f([0, 0])) == ()
    assert f.source.startswith("# Traced from bowl.onnx.")
    assert pickle.loads(pickle.dumps(f))([0.25, 0.5]) == 1
    result = pyevoc.minimize(f, [(-1, 1)] * 2, evaluations=2000)
    np.testing.assert_allclose(result.x, [0.25, -0.5], atol=1e-3)


def test_models_serve_inside_a_traced_function():
    network, forest = pyevoc.trace(residual_network()), pyevoc.trace(fitted("random forest"))

    def f(x):
        fixed = forest(np.ones(4))
        return network(np.tile(x, 32))[0] + forest([x[1], x[0], 0.5, x[3]]) + fixed + x @ x

    rows = points(4)
    np.testing.assert_allclose(pyevoc.trace(f, 4).evaluate(rows), list(map(f, rows)), rtol=1e-10)


def test_open_sizes_come_from_the_point():
    n = Net(["N", 2, "length"])
    f = pyevoc.trace(n.model(n.ReduceMax("x", [2], keepdims=0)))
    assert f(np.arange(6.0)).tolist() == f(np.arange(6.0).reshape(2, 3)).tolist() == [2, 5]
    with pytest.raises(pyevoc.InputError, match=r"takes \[1, 2, \?\].*shape \[5\]"):
        f(np.ones(5))
    with pytest.raises(pyevoc.InputError, match="give it 2 variables"):
        pyevoc.trace(bowl(), 3)


def test_several_inputs_share_the_point_in_order():
    n = Net(["N", 2])
    f = pyevoc.trace(n.model(n.Mul("x", n.add_input("factor", ["N", 1]))))
    assert f.evaluate([[1.0, 2, 3]]).tolist() == [[3, 6]]


def test_functions_of_the_model_are_inlined():
    n = Net([2])
    model = n.model(n.Twice("x", domain="mine"))
    body = [helper.make_node("Add", ["a", "a"], ["b"])]
    twice = helper.make_function("mine", "Twice", ["a"], ["b"], body, model.opset_import[:1])
    model.functions.append(twice)
    model.opset_import.append(helper.make_opsetid("mine", 1))
    assert pyevoc.trace(model)([1, 2]).tolist() == [2, 4]


def stumps(n, modes, threshold=0.1, **changes):
    """A tree for each mode and each way for NaN, whose score is 1 if its test holds."""
    count = 2 * len(modes)
    attributes = {
        "nodes_treeids": np.repeat(np.arange(count), 3),
        "nodes_nodeids": [0, 1, 2] * count,
        "nodes_featureids": [0] * 3 * count,
        "nodes_modes": [word for mode in modes * 2 for word in (mode, "LEAF", "LEAF")],
        "nodes_values": [threshold] * 3 * count,
        "nodes_truenodeids": [2, 0, 0] * count,
        "nodes_falsenodeids": [1, 0, 0] * count,
        "nodes_missing_value_tracks_true": np.repeat([0, 1], 3 * len(modes)),
        "target_treeids": range(count),
        "target_nodeids": [2] * count,
        "target_ids": range(count),
        "target_weights": [1.0] * count,
    }
    return n.TreeEnsembleRegressor("x", n_targets=count, domain=ML, **attributes | changes)


@pytest.mark.parametrize("element", [TensorProto.FLOAT, TensorProto.DOUBLE])
def test_trees_compare_in_their_own_precision(element):
    n = Net(["N", 1], element=element)
    modes = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GT", "BRANCH_GTE"]
    outputs = [stumps(n, [mode], threshold) for mode in modes for threshold in (0.1, 0.0)]
    exact = float(np.float32(0.1))
    rows = [0.1, exact, exact + 1e-12, exact + 1e-8, exact - 1e-8, 0, np.nan, np.inf, -np.inf]
    assert_matches(n.model(*outputs), np.array(rows)[:, None])


FEATURES = np.random.default_rng(0).normal(size=(200, 4))
TARGET = FEATURES[:, 0] * FEATURES[:, 1] + np.sin(FEATURES[:, 2])
TARGETS = {
    "one": TARGET,
    "two": np.stack([TARGET, FEATURES[:, 3]], axis=1),
    "counts": np.exp(TARGET / 2),
    "2 classes": np.where(TARGET > 0, "good", "bad"),
    "3 classes": np.digitize(TARGET, [-0.5, 0.5]),
}
COLUMNS = compose.make_column_transformer(
    (preprocessing.RobustScaler(), [0, 2]), (preprocessing.MinMaxScaler(), [1, 3])
)
NETWORK = {"hidden_layer_sizes": (8, 8), "max_iter": 20, "random_state": 0}
FOREST = {"n_estimators": 8, "random_state": 0}
# The estimator, its target, and whether some features are missing.
ESTIMATORS = {
    "ridge": (make_pipeline(preprocessing.StandardScaler(), linear_model.Ridge()), "two", False),
    "polynomial": (
        make_pipeline(
            COLUMNS,
            impute.SimpleImputer(),
            decomposition.PCA(3),
            preprocessing.PolynomialFeatures(),
            linear_model.LinearRegression(),
        ),
        "one",
        True,
    ),
    "scaler": (preprocessing.MaxAbsScaler(), "one", False),
    "logistic": (linear_model.LogisticRegression(), "2 classes", False),
    "multinomial": (linear_model.LogisticRegression(), "3 classes", False),
    "network": (neural_network.MLPRegressor(activation="tanh", **NETWORK), "two", False),
    "network of classes": (neural_network.MLPClassifier(**NETWORK), "2 classes", False),
    "support vectors": (svm.SVR(), "one", False),
    "polynomial support vectors": (svm.SVR(kernel="poly", coef0=1), "one", False),
    "gaussian process": (gaussian_process.GaussianProcessRegressor(alpha=0.5), "one", False),
    "tree": (tree.DecisionTreeRegressor(random_state=0), "one", False),
    "random forest": (ensemble.RandomForestRegressor(**FOREST), "one", False),
    "extra trees": (ensemble.ExtraTreesRegressor(**FOREST), "two", False),
    "forest of 2 classes": (ensemble.RandomForestClassifier(**FOREST), "2 classes", False),
    "forest of 3 classes": (ensemble.ExtraTreesClassifier(**FOREST), "3 classes", False),
    "boosting": (
        make_pipeline(preprocessing.StandardScaler(), ensemble.GradientBoostingRegressor(**FOREST)),
        "one",
        False,
    ),
    "boosting of 2 classes": (ensemble.GradientBoostingClassifier(**FOREST), "2 classes", False),
    "boosting of 3 classes": (ensemble.GradientBoostingClassifier(**FOREST), "3 classes", False),
    "histograms": (ensemble.HistGradientBoostingRegressor(max_iter=8), "one", True),
    "histograms of classes": (
        ensemble.HistGradientBoostingClassifier(max_iter=8),
        "2 classes",
        True,
    ),
}


def with_gaps(rows):
    return np.where(np.random.default_rng(1).random(rows.shape) < 0.2, np.nan, rows)


def fitted(name):
    estimator, target, has_gaps = ESTIMATORS[name]
    features = with_gaps(FEATURES) if has_gaps else FEATURES
    return copy.deepcopy(estimator).fit(features, TARGETS[target])


@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimators_match_scikit_learn_and_onnxruntime(name):
    estimator, rows = fitted(name), points(4, count=40)
    rows = with_gaps(rows) if ESTIMATORS[name][2] else rows
    methods = (getattr(estimator, each, None) for each in ("predict_proba", "predict", "transform"))
    expected = next(filter(None, methods))(rows)
    found = pyevoc.trace(estimator).evaluate(rows)
    assert found.shape == expected.shape
    assert_close(found, expected)

    options = {"zipmap": False} if hasattr(estimator, "classes_") else None
    model = skl2onnx.to_onnx(estimator, rows[:1].astype(np.float32), options=options)
    assert_close(found.reshape(len(rows), -1), in_onnxruntime(model, rows, -1))


def test_a_classifier_s_file_gives_its_probabilities():
    estimator, rows = fitted("logistic"), points(4)
    model = skl2onnx.to_onnx(estimator, rows[:1].astype(np.float32))
    assert_close(pyevoc.trace(model).evaluate(rows), estimator.predict_proba(rows))


def test_large_trees_with_missing_values():
    """They are walked by levels, unlike small ones."""
    features = with_gaps(points(4, count=3000))
    boosting = ensemble.HistGradientBoostingRegressor(
        max_iter=2, max_leaf_nodes=400, max_depth=12, min_samples_leaf=1
    ).fit(features, np.nansum(np.sin(3 * features), axis=1))
    f = pyevoc.trace(boosting)
    assert "while i < 12 " in f.source
    assert_close(f.evaluate(features[:200]), boosting.predict(features[:200]))


@pytest.mark.parametrize("was_trained_on_gaps", [False, True])
@pytest.mark.parametrize("name", ["tree", "random forest", "extra trees", "forest of 3 classes"])
def test_a_nan_takes_scikit_learn_s_branch(name, was_trained_on_gaps):
    estimator, target, _ = ESTIMATORS[name]
    features = with_gaps(FEATURES) if was_trained_on_gaps else FEATURES
    estimator, rows = copy.deepcopy(estimator).fit(features, TARGETS[target]), points(4, count=60)
    expected = getattr(estimator, "predict_proba", estimator.predict)(with_gaps(rows))
    assert_close(pyevoc.trace(estimator).evaluate(with_gaps(rows)), expected)


def in_their_units(rows):
    """The third is a time, which 32 bits hold to two minutes."""
    return rows * [10, 1e3, 600, 1] + [300, 1e5, 1.7e9, -50]


SCALED_FOREST = make_pipeline(
    preprocessing.StandardScaler(), ensemble.RandomForestRegressor(**FOREST)
)


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.RandomForestRegressor(**FOREST),
        ensemble.HistGradientBoostingRegressor(max_iter=8),
        SCALED_FOREST,
        ensemble.VotingRegressor([("a", SCALED_FOREST), ("b", ESTIMATORS["histograms"][0])]),
        svm.SVR(gamma=1e-6),
        make_pipeline(preprocessing.KBinsDiscretizer(encode="ordinal"), linear_model.Ridge()),
        # It can only be exported in 32 bits.
        make_pipeline(
            preprocessing.MinMaxScaler(), preprocessing.PowerTransformer(), linear_model.Ridge()
        ),
    ],
)
def test_features_far_from_zero(estimator):
    estimator = copy.deepcopy(estimator).fit(in_their_units(FEATURES), TARGET)
    rows = in_their_units(points(4, count=60))
    expected = estimator.predict(rows)
    assert_close(pyevoc.trace(estimator).evaluate(rows), expected)
    assert np.array_equal(estimator.predict(rows), expected)


def test_an_export_is_compared_among_the_data():
    """Far from them, this one gives its intercept, as its export does."""
    estimator = svm.SVR(gamma=1e-6).fit(in_their_units(FEATURES), TARGET)
    estimator.predict = lambda rows: 2 * svm.SVR.predict(estimator, rows) - estimator.intercept_
    with pytest.raises(pyevoc.TraceError, match="is not faithful"):
        pyevoc.trace(estimator)


def test_columns_that_a_pipeline_picks_by_name():
    table = pytest.importorskip("pandas").DataFrame(FEATURES, columns=list("abcd"))
    picked = compose.make_column_transformer(
        (preprocessing.StandardScaler(), ["c", "a"]), ("drop", ["d"]), remainder="passthrough"
    )
    pipeline = make_pipeline(picked, svm.SVR()).fit(table, TARGET)
    assert_close(pyevoc.trace(pipeline).evaluate(FEATURES[:9]), pipeline.predict(table[:9]))


def test_trees_that_are_all_leaves():
    constant = tree.DecisionTreeRegressor().fit(FEATURES, np.full(200, 2.5))
    assert pyevoc.trace(constant).evaluate(points(4, count=2)).tolist() == [2.5, 2.5]


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.HistGradientBoostingRegressor(max_iter=2, loss="poisson"),
        ensemble.HistGradientBoostingRegressor(max_iter=2, categorical_features=[0]),
        gaussian_process.GaussianProcessRegressor(2 * gaussian_process.kernels.Matern(), alpha=9),
    ],
)
def test_an_export_that_is_wrong_is_refused(estimator):
    pipeline = make_pipeline(estimator).fit(np.floor(abs(FEATURES)), TARGETS["counts"])
    with pytest.raises(pyevoc.TraceError, match="is not faithful"):
        pyevoc.trace(pipeline)


def test_estimators_that_cannot_serve():
    with pytest.raises(pyevoc.InputError, match="the Ridge is not fitted"):
        pyevoc.trace(linear_model.Ridge())
    with pytest.raises(pyevoc.TraceError, match="neither probabilities nor"):
        pyevoc.trace(linear_model.RidgeClassifier().fit(FEATURES, TARGETS["2 classes"]))
    with pytest.raises(pyevoc.TraceError, match="skl2onnx cannot export the FunctionTransformer"):
        pyevoc.trace(preprocessing.FunctionTransformer(np.sin).fit(FEATURES))


def test_all_that_is_unsupported_is_named_at_once():
    n = Net(["N", 1])
    n.Det("x")
    outputs = [
        n.NonZero(n.NonZero(n.Relu("x", slope=2))),
        n.Pad("x", [0] * 4, mode="mirror"),
        n.MaxPool("x", kernel_shape=[1], outputs=2)[1],
        n.Concat("x", n.add_input("count", [1], TensorProto.INT64)),
        n.Gelu("x", domain="mine"),
        n.Cast("x", to=TensorProto.STRING),
        stumps(n, ["BRANCH_EQ"]),
    ]
    with pytest.raises(pyevoc.TraceError) as caught:
        pyevoc.trace(n.model(*outputs))
    assert [line.strip() for line in str(caught.value).splitlines()[:-1]] == [
        "model has what cannot be traced:",
        "Cast with to = 8",
        "Concat with no axis",
        "MaxPool with its output 1 in use",
        "NonZero",
        "Pad with mode = mirror",
        "Relu with the attribute slope",
        "ai.onnx.ml.TreeEnsembleRegressor with nodes_modes = BRANCH_EQ",
        "mine.Gelu",
        "the input 'count', which is not of floats",
    ]


@pytest.mark.parametrize("keep", [0, 0.3, 0.9, "text"])
def test_a_corrupt_file(tmp_path, keep):
    whole = residual_network().SerializeToString()
    part = b"not a model\n" if keep == "text" else whole[: int(keep * len(whole))]
    (tmp_path / "a.onnx").write_bytes(part)
    with pytest.raises(pyevoc.TraceError, match=r"a\.onnx is not a valid ONNX model"):
        pyevoc.trace(tmp_path / "a.onnx")


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (lambda n: n.Relu("lost"), "nothing gives 'lost'"),
        (lambda n: n.MatMul("x", n.weight(5, 2)), r"MatMul .* shapes \[1, 6\], \[5, 2\]"),
        (lambda n: n.Dropout("x", 0.5, True), "Dropout with training_mode"),
        (lambda n: stumps(n, ["BRANCH_LT"], nodes_truenodeids=[0] * 6), "do not form trees"),
        (lambda n: stumps(n, ["BRANCH_LT"], nodes_truenodeids=[7] * 6), "does not have"),
        (lambda n: stumps(n, ["BRANCH_LT"], nodes_featureids=[6] * 6), "out of bounds"),
    ],
)
def test_a_graph_that_makes_no_sense(output, message):
    n = Net()
    with pytest.raises(pyevoc.TraceError, match=message):
        pyevoc.trace(n.model(output(n)))


def test_a_missing_file(tmp_path):
    with pytest.raises(pyevoc.InputError, match=r"cannot read .*a\.onnx: No such file"):
        pyevoc.trace(tmp_path / "a.onnx")


@pytest.mark.parametrize("package", ["onnx", "skl2onnx"])
def test_a_missing_package_is_named(monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ModuleNotFoundError, match=f"needs {package}.*pip install"):
        pyevoc.trace("a.onnx" if package == "onnx" else fitted("ridge"))


PAGE = ROOT / "docs" / "surrogates.md"


def test_the_manual_lists_the_operators():
    section = PAGE.read_text().partition("### Operators")[2].partition("\n#")[0]
    cells = re.findall(r"^\| [^|]+ \| `([\w ]+)` \|", section, re.MULTILINE)
    assert sorted(" ".join(cells).split()) == sorted(each.split(".")[-1] for each in OPERATORS)


@pytest.mark.parametrize("needs_torch", [False, True])
def test_the_manual_s_examples(tmp_path, monkeypatch, needs_torch):
    if needs_torch:
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    onnx.save(bowl(), "model.onnx")
    scope = {}
    for block in code_blocks(PAGE, "python"):
        if "pyevoc" in block and ("torch" in block) == needs_torch:
            exec(block, scope)


def test_torch_modules():
    torch = pytest.importorskip("torch")
    nn = torch.nn

    class Residual(nn.Sequential):
        def forward(self, x):
            return x + super().forward(x)

    torch.manual_seed(0)
    dense = nn.Sequential(
        *(nn.Linear(6, 16), nn.BatchNorm1d(16), nn.SiLU(), nn.Dropout(0.5)),
        Residual(nn.LayerNorm(16), nn.Linear(16, 16), nn.GELU(), nn.RMSNorm(16), nn.PReLU()),
        *(nn.Unflatten(1, (2, 8)), nn.Conv1d(2, 4, 3, padding="same", padding_mode="reflect")),
        *(nn.AvgPool1d(2), nn.Softplus(), nn.Flatten(), nn.Linear(16, 1)),
    )
    image = nn.Sequential(
        *(nn.Conv2d(2, 8, 3, stride=2, padding=1), nn.BatchNorm2d(8), nn.ReLU()),
        Residual(
            nn.Conv2d(8, 8, 3, padding=2, dilation=2, groups=4), nn.GroupNorm(2, 8), nn.Mish()
        ),
        *(nn.MaxPool2d(2, ceil_mode=True), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 3)),
    )
    for module, rows in ((dense, points(6)), (image, points(2, 9, 9))):
        batch = torch.tensor(rows, dtype=torch.float32)
        module(batch)
        before = copy.deepcopy(module.state_dict())
        found = pyevoc.trace(module, 6 if module is dense else rows[0]).evaluate(rows)
        assert all(each.training for each in module.modules())
        assert all(torch.equal(each, before[name]) for name, each in module.state_dict().items())
        assert_close(found, module.eval()(batch).detach().squeeze())

    with pytest.raises(pyevoc.InputError, match="does not tell the shape"):
        pyevoc.trace(dense)
    with pytest.raises(pyevoc.InputError, match=r"fails on a batch of one example.*\[1, 5\]"):
        pyevoc.trace(dense, 5)


def test_torch_modules_without_weights_or_without_a_tensor():
    torch = pytest.importorskip("torch")

    class Centred(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("centre", torch.tensor([1e9 + 0.25], dtype=torch.float64))

        def forward(self, x):
            return x - self.centre

    class Uncertain(torch.nn.Module):
        def forward(self, x):
            return torch.distributions.Normal(x, 1.0)

    assert pyevoc.trace(Centred(), 1).evaluate([[1e9]]).tolist() == [-0.25]
    with pytest.raises(pyevoc.TraceError, match="gives no tensor"):
        pyevoc.trace(Uncertain(), 1)
