"""Describes a call's arguments, so that a checkpoint can refuse other ones."""

import contextlib
import functools
import hashlib
import inspect
import json
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._arrays import Array, to_numpy
from ._errors import InputError

# Arrays with more elements are described by a hash.
_MOST_SPELT = 8


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()


def describe(value: Any) -> Any:
    """As JSON. Equal numbers agree whatever their types. Other objects go by their class."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, os.PathLike):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): describe(item) for key, item in value.items()}
    if isinstance(value, int):
        return int(value)
    try:
        array = to_numpy(value, "").astype("<f8")
    except (ValueError, TypeError):
        if isinstance(value, list | tuple):
            return [describe(item) for item in value]
        return f"<{type(value).__name__}>"
    if array.size <= _MOST_SPELT:
        return spell(array)
    return f"{list(array.shape)} {digest(array.tobytes())}"


def describe_code(function: Callable[..., Any]) -> list[str]:
    """Hashes of its text and of its name. A checkpoint holds the name's if there was no text."""
    name = str(getattr(function, "__qualname__", type(function).__qualname__))
    return [digest(each.encode()) for each in (_text_of(function) or name, name)]


def _text_of(function: Callable[..., Any]) -> str | None:
    if isinstance(function, functools.partial):
        bound = describe({**dict(enumerate(function.args)), **function.keywords})
        return describe_code(function.func)[0] + json.dumps(bound, sort_keys=True)
    # A trained model has no text, but knows what it holds.
    if isinstance(content := getattr(function, "content_hash", None), str):
        return content
    for each in (function, type(function).__call__):
        with contextlib.suppress(OSError, TypeError, SyntaxError):
            return inspect.getsource(each)
    return None


def spell(array: Array) -> Any:
    """Nested lists for JSON, with "nan", "inf" and "-inf" as text."""
    is_finite = np.isfinite(array)
    if is_finite.all():
        return array.tolist()
    return np.where(is_finite, array.astype(object), array.astype(str)).tolist()


def check_same(path: str, stored: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    changes = [
        f"`{name}` was {json.dumps(stored.get(name))} and is {json.dumps(given.get(name))}"
        for name in {**stored, **given}
        if stored.get(name) != given.get(name)
    ]
    if changes:
        raise InputError(
            f"'{path}' is a checkpoint of another run: {'; '.join(changes)}. "
            "Give the same arguments, or another file"
        )


def check_version(path: str, version: object, newest: int) -> None:
    if version not in range(1, newest + 1):
        raise InputError(
            f"'{path}' has version {version!r} of its format, and this release reads up to {newest}"
        )
