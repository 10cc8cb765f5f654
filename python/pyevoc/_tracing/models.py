"""Tells a trained model from a function, and reads it."""

import copy
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._arrays import Array
from .._errors import InputError, TraceError
from .checking import usual_point
from .model_exports import from_scikit_learn, from_torch
from .onnx_graph import OnnxFunction, import_onnx


def read_model(
    given: object, example: Array | None
) -> tuple[Callable[[Any], Any], Array | None] | None:
    """The model as a function of one individual, and a point for it if its size is known.

    It gives None for what is no model.
    """
    if isinstance(given, str | os.PathLike):
        function = _from_file(Path(given))
    elif _is_a(given, "onnx", "ModelProto"):
        function = OnnxFunction(copy.deepcopy(given), "model")
    elif _is_a(given, "torch.nn", "Module"):
        function = from_torch(given, example)
    elif _is_a(given, "sklearn.base", "BaseEstimator"):
        function = from_scikit_learn(given, example)
    else:
        return None
    if example is None and function.size:
        example = usual_point(function.size)
    return function, example


def _is_a(given: object, module: str, name: str) -> bool:
    """Imports nothing: a package that is not loaded has made no object."""
    return isinstance(given, getattr(sys.modules.get(module), name, ()))


def _from_file(file: Path) -> OnnxFunction:
    onnx = import_onnx()
    try:
        model = onnx.load(file, format="protobuf")
    except OSError as error:
        raise InputError(f"cannot read {error.filename or file}: {error.strerror}") from None
    except Exception as error:
        raise TraceError(f"{file} is not a valid ONNX model: {error}") from None
    return OnnxFunction(model, file.name)
