"""The scalers, linear models and kernel machines that scikit-learn exports to ONNX."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from .onnx_math import lp_norm, over_norm, product, sigmoid, softmax
from .onnx_rules import UnsupportedError, gather, operator, rounded

Transform = Literal["NONE", "LOGISTIC", "SOFTMAX"]
TRANSFORMS: dict[str, Callable[[Any], Any]] = {
    "NONE": lambda scores: scores,
    "LOGISTIC": sigmoid,
    "SOFTMAX": softmax,
}

operator("ai.onnx.ml.Scaler")(lambda x, *, offset, scale: (x - offset) * scale)
# Its dictionaries stay rows, in the order of the classes.
operator("ai.onnx.ml.ZipMap")(lambda x, *, classlabels_int64s=(), classlabels_strings=(): x)


@operator("ai.onnx.ml.ArrayFeatureExtractor")
def _extract(x: Any, indices: Any) -> Any:
    return gather(np.atleast_2d(x), indices.reshape(-1), -1)


@operator("ai.onnx.ml.Normalizer")
def _normalise(x: Any, *, norm: Literal["MAX", "L1", "L2"] = "MAX") -> Any:
    if norm == "MAX":
        return over_norm(x, x.max(-1, keepdims=True))
    return lp_norm(x, p=int(norm[1]))


@operator("ai.onnx.ml.Binarizer")
def _binarise(x: Any, *, precision: Any, threshold: float = 0.0) -> Any:
    return np.where(rounded(x, precision) > threshold, 1.0, 0.0)


@operator("ai.onnx.ml.Imputer")
def _impute(
    x: Any, *, precision: Any, imputed_value_floats: Any, replaced_value_float: float = 0.0
) -> Any:
    marker = replaced_value_float
    is_missing = np.isnan(x) if np.isnan(marker) else rounded(x, precision) == marker
    return np.where(is_missing, imputed_value_floats, x)


@operator("ai.onnx.ml.LinearRegressor")
def _linear_regressor(
    x: Any,
    *,
    coefficients: Any,
    intercepts: Any = 0.0,
    targets: int = 1,
    post_transform: Literal["NONE"] = "NONE",
) -> Any:
    return product(np.atleast_2d(x), coefficients.reshape(targets, -1).T) + intercepts


@operator("ai.onnx.ml.LinearClassifier", gives=(1,), prepares=True)
def _linear_classifier(
    *,
    coefficients: Any,
    intercepts: Any,
    classlabels_ints: Any = (),
    classlabels_strings: Any = (),
    multi_class: int = 0,
    post_transform: Transform = "NONE",
) -> Any:
    if len(intercepts) != len(classlabels_ints) + len(classlabels_strings):
        raise UnsupportedError("another number of intercepts than of classes")
    weights, transform = coefficients.reshape(len(intercepts), -1).T, TRANSFORMS[post_transform]
    return lambda x: (None, transform(product(np.atleast_2d(x), weights) + intercepts))


def _squared_distances(a: Any, b: Any) -> Any:
    return ((a[:, :, None] - b.T) ** 2).sum(1)


@operator("com.microsoft.CDist")
def _distances(a: Any, b: Any, *, metric: Literal["sqeuclidean", "euclidean"]) -> Any:
    squares = _squared_distances(a, b)
    return np.sqrt(squares) if metric == "euclidean" else squares


@operator("ai.onnx.ml.SVMRegressor")
def _support_vector_regressor(
    x: Any,
    *,
    coefficients: Any,
    kernel_params: Any,
    rho: Any,
    support_vectors: Any,
    n_supports: int,
    kernel_type: Literal["LINEAR", "POLY", "RBF", "SIGMOID"] = "LINEAR",
    one_class: Literal[0] = 0,
    post_transform: Literal["NONE"] = "NONE",
) -> Any:
    x, vectors = np.atleast_2d(x), support_vectors.reshape(n_supports, -1)
    gamma, offset, degree = kernel_params
    if kernel_type == "RBF":
        kernel = np.exp(-gamma * _squared_distances(x, vectors))
    elif kernel_type == "LINEAR":
        kernel = product(x, vectors.T)
    else:
        shifted = gamma * product(x, vectors.T) + offset
        kernel = shifted**degree if kernel_type == "POLY" else np.tanh(shifted)
    return product(kernel, coefficients[:, None]) + rho
