"""Gives a function its candidates as PyTorch or JAX arrays. Neither is imported until then."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from ._arrays import Array


def torch_objective(
    function: Callable[..., Any], *, device: Any = None, dtype: Any = None
) -> Callable[..., Any]:
    """Wraps `function` so that it gets a `torch.Tensor`, on that device and of that type."""
    torch = importlib.import_module("torch")

    @functools.wraps(function, updated=())
    def objective(x: Array, *args: Any) -> Any:
        return function(torch.as_tensor(x, device=device, dtype=dtype), *args)

    return objective


def jax_objective(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps `function` so that it gets a `jax.Array`, on JAX's default device."""
    jnp = importlib.import_module("jax.numpy")

    @functools.wraps(function, updated=())
    def objective(x: Array, *args: Any) -> Any:
        return function(jnp.asarray(x), *args)

    return objective
