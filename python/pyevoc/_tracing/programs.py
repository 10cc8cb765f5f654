"""Compiles the programs that hold a trace, once for all the values of their inputs."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._arrays import flatten
from .._program import Precision, Program, Target, compile

_Types = tuple[tuple[str, tuple[int, ...], str], ...]


def compile_for(
    source: str, inputs: Mapping[str, Any], precision: Precision, target: Target
) -> Program:
    """Each run of it must be given the inputs."""
    types = tuple((name, array.shape, array.dtype.str) for name, array in flatten(inputs))
    return _compile(source, types, precision, target)


@functools.lru_cache(maxsize=32)
def _compile(source: str, types: _Types, precision: Precision, target: Target) -> Program:
    inputs: dict[str, Any] = {}
    for name, shape, dtype in types:
        record, _, field = name.rpartition(".")
        (inputs.setdefault(record, {}) if record else inputs)[field] = np.zeros(shape, dtype)
    return compile(source, inputs=inputs, precision=precision, target=target)
