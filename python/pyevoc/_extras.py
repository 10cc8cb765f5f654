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
        raise ModuleNotFoundError(
            f"{purpose} needs {package}: pip install {package}", name=package
        ) from None
