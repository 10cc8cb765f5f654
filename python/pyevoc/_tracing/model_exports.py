"""Exports PyTorch's modules and scikit-learn's estimators with their own exporters."""

import contextlib
import copy
import logging
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Array
from .._errors import InputError, TraceError
from .._extras import import_extra
from .checking import evaluate_where_defined, points_round, usual_point
from .model_mending import Mender
from .onnx_graph import OnnxFunction, import_onnx

# An export may differ from its model by this share of the largest result, and by this much.
_SHARE, _AMOUNT = 1e-3, 1e-6
# What an estimator's result is, by the first of these that it has.
_METHODS = ("predict_proba", "predict", "transform")
# The attributes in which estimators keep points of their data, or its middle or its limits.
_LANDMARKS = (
    *("mean_", "center_", "data_min_", "data_max_", "max_abs_", "statistics_", "quantiles_"),
    *("support_vectors_", "X_train_", "theta_", "means_", "cluster_centers_"),
)
_MOST_LANDMARKS = 8


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporters warn of their own affairs, and what they make is checked."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logger.setLevel(level)


def from_torch(module: Any, example: Array | None) -> OnnxFunction:
    torch, onnx, name = import_extra("torch", "a module"), import_onnx(), type(module).__name__
    if example is None:
        raise InputError(
            "a torch.nn.Module does not tell the shape of its input; "
            "give a point without the batch axis, or its size, as in trace(module, 10)"
        )
    # `weight_norm` keeps a computed tensor, which `deepcopy` refuses.
    held = (each for part in module.modules() for each in vars(part).values())
    detached = {id(each): each.detach().clone() for each in held if torch.is_tensor(each)}
    module = copy.deepcopy(module, detached).cpu().eval()
    weights = list(module.parameters()) or module.buffers()
    is_double = any(each.dtype == torch.float64 for each in weights)
    module = module if is_double else module.float()

    def batch(point: Array) -> Any:
        return torch.tensor(point[None], dtype=torch.float64 if is_double else torch.float32)

    def call(point: Array) -> Any:
        with torch.no_grad():
            results = module(batch(point))
        results = list(results.values()) if isinstance(results, dict) else results
        if not (results := _tensors(results, torch)):
            raise TraceError(f"the {name} gives no tensor; wrap it in a module that gives one")
        scores = [each for each in results if each.is_floating_point()] or results
        return np.concatenate([each.detach().numpy().ravel() for each in scores])

    try:
        call(example)
    except TraceError:
        raise
    except (RuntimeError, ValueError, IndexError, TypeError) as error:
        raise InputError(
            f"{name} fails on a batch of one example, of the shape {[1, *example.shape]}: {error}"
        ) from error
    with tempfile.TemporaryDirectory() as folder, _quietly():
        file = str(Path(folder, "model.onnx"))
        try:
            torch.onnx.export(module, (batch(example),), file, verbose=False)
        except Exception as error:
            if isinstance(error, ModuleNotFoundError) and error.name == "onnxscript":
                import_extra("onnxscript", "tracing a torch.nn.Module")
            raise _not_exported("PyTorch", name, error) from error
        function = OnnxFunction(onnx.load(file), name)
    _compare_round(function, call, example)
    return function


def _tensors(nest: Any, torch: Any) -> list[Any]:
    if isinstance(nest, list | tuple):
        return [leaf for each in nest for leaf in _tensors(each, torch)]
    return [nest] if torch.is_tensor(nest) else []


def from_scikit_learn(estimator: Any, example: Array | None) -> OnnxFunction:
    name = type(estimator).__name__
    validation = import_extra("sklearn.utils.validation", "an estimator")
    try:
        validation.check_is_fitted(estimator)
    except (TypeError, ValueError):
        raise InputError(f"the {name} is not fitted") from None
    size = getattr(estimator, "n_features_in_", None if example is None else example.size)
    if size is None:
        raise InputError(f"the {name} does not tell its number of features; give it as `example`")
    methods = [each for each in _METHODS if hasattr(estimator, each)]
    if not methods or (hasattr(estimator, "classes_") and methods[0] != "predict_proba"):
        raise TraceError(
            f"the {name} gives neither probabilities nor a regression\n"
            "hint: for a classifier, take one that has predict_proba"
        )
    try:
        model = _convert(estimator, size, np.float64)
    except TraceError:
        model = _convert(estimator, size, np.float32)
    _flatten_output(model, methods[0])
    function = OnnxFunction(model, name)

    def call(point: Array) -> Any:
        row, columns = point.reshape(1, -1), getattr(estimator, "feature_names_in_", None)
        if columns is not None and "pandas" in sys.modules:
            row = sys.modules["pandas"].DataFrame(row, columns=columns)
        with _quietly():
            result = getattr(estimator, methods[0])(row)
        return np.ravel(result.toarray() if hasattr(result, "toarray") else result)

    point = usual_point(size) if example is None else example
    function(point)
    _compare_round(function, call, point)
    # Far from its data, a model is often so flat that any export agrees with it.
    for landmark in _landmarks(estimator, size):
        _compare(function, call, landmark[None])
    return function


def _with_parts(estimator: Any) -> tuple[Any, list[Any]]:
    """A copy, and all the objects in it."""
    parts: dict[int, Any] = {}
    return copy.deepcopy(estimator, parts), list(parts.values())


def _landmarks(estimator: Any, size: int) -> list[Array]:
    """Points that may lie among its data. A nudge takes them off any threshold."""
    parts = (each for each in _with_parts(estimator)[1] if hasattr(each, "n_features_in_"))
    held = (vars(part).get(name) for part in parts for name in _LANDMARKS)
    tables = [np.atleast_2d(each) for each in held if isinstance(each, np.ndarray)]
    rows = [each[len(each) // 2] for each in tables if each.shape[1:] == (size,) and each.size]
    return [row * (1 + 1e-9) + 1e-9 for row in rows if row.dtype.kind == "f"][:_MOST_LANDMARKS]


def _convert(estimator: Any, size: int, precision: Any) -> Any:
    skl2onnx = import_extra("skl2onnx", "tracing a scikit-learn estimator")
    processes = import_extra("sklearn.gaussian_process", "an estimator")
    # Otherwise its distances are a loop.
    options = {processes.GaussianProcessRegressor: {"optim": "cdist"}}
    estimator, parts = _with_parts(estimator)
    # These go wrong in silence, and a few points may not show it.
    for part in parts:
        is_matern = isinstance(part, processes.kernels.Matern)
        if is_matern or np.any(getattr(part, "is_categorical_", None)):
            fault = "a Matern kernel" if is_matern else "categorical features"
            reason = ValueError(f"its export of {fault} is not faithful")
            raise _not_exported("skl2onnx", type(estimator).__name__, reason)
    mender = Mender(parts)
    try:
        with _quietly():
            model = skl2onnx.to_onnx(estimator, np.zeros((1, size), precision), options=options)
    except Exception as error:
        raise _not_exported("skl2onnx", type(estimator).__name__, error) from error
    mender.mend(model)
    return model


def _flatten_output(model: Any, method: str) -> None:
    """Leaves the output that `method` gives, as a row. Some converters make it a column."""
    outputs = model.graph.output
    kept = outputs[-1 if method == "predict_proba" else 0].name
    helper = import_onnx("onnx.helper")
    model.graph.node.append(helper.make_node("Flatten", [kept], [f"{kept} as a row"], axis=0))
    del outputs[:]
    outputs.append(helper.make_empty_tensor_value_info(f"{kept} as a row"))


def _not_exported(exporter: str, name: str, error: Exception) -> TraceError:
    cause = error.__cause__ or error
    reason = str(cause).strip().partition("\n")[0][:300] or type(cause).__name__
    return TraceError(
        f"{exporter} cannot export the {name} to ONNX: {reason}\n"
        "hint: call the model from an objective that is not traced"
    )


def _compare_round(function: OnnxFunction, model: Callable[[Array], Any], example: Array) -> None:
    # The example itself may lie on a tree's threshold.
    if not _compare(function, model, points_round(example.astype(float))[1:]):
        model(example)
        _compare(function, model, example[None])


def _compare(function: OnnxFunction, model: Callable[[Array], Any], points: Array) -> bool:
    """An exporter may drop a part of a model in silence, such as a branch or a link function.

    Gives whether the model is defined at any of the points.
    """
    try:
        points, expected = evaluate_where_defined(model, points)
    except (ArithmeticError, ValueError, IndexError):
        return False
    allowed = _AMOUNT + _SHARE * abs(expected[np.isfinite(expected)]).max(initial=0)
    for point, theirs in zip(points, expected, strict=True):
        ours = np.ravel(function(point))
        if ours.shape != theirs.shape or not np.allclose(ours, theirs, 0, allowed, equal_nan=True):
            raise TraceError(
                f"the export of the {function.__name__} to ONNX is not faithful: "
                f"at {point} it gives {ours}, but the model gives {theirs}\n"
                "hint: call the model from an objective that is not traced"
            )
    return True
