"""Imports the packages that only some features need."""

import importlib
from typing import Any


def import_extra(module: str, purpose: str) -> Any:
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != package:
            raise
        needed = "scikit-learn" if package == "sklearn" else package
        raise ModuleNotFoundError(
            f"{purpose} needs {needed}: pip install {needed}", name=package
        ) from None
