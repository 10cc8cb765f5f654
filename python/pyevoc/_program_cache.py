"""Compiles the programs that pyevoc writes, once for all the values of their inputs.

Even a hit in the compile cache takes a process, which is longer than many a search.
"""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arrays import flatten
from ._program import Precision, Program, Target, compile

_Types = tuple[tuple[str, tuple[int, ...], str], ...]


def compile_for(
    source: str, inputs: Mapping[str, Any], precision: Precision, target: Target
) -> Program:
    """Each run of it must be given the inputs."""
    # A declaration gives a tensor its type. Only a record's fields take theirs from the data.
    types = tuple(
        (name, array.shape, array.dtype.str if "." in name else "f4")
        for name, array in flatten(inputs)
    )
    return _compile(source, types, precision, target)


@functools.lru_cache(maxsize=32)
def _compile(source: str, types: _Types, precision: Precision, target: Target) -> Program:
    inputs: dict[str, Any] = {}
    for name, shape, dtype in types:
        record, _, field = name.rpartition(".")
        (inputs.setdefault(record, {}) if record else inputs)[field] = np.zeros(shape, dtype)
    return compile(source, inputs=inputs, precision=precision, target=target)
