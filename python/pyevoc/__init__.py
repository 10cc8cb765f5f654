"""Evolutionary algorithms, compiled by evoc.

`minimize` and `Optimizer` run the library's algorithms on a Python function. `compile` and `load`
give a `Program` that is written in Evo.
"""

from typing import TYPE_CHECKING

from ._archive import Archive
from ._errors import CompileError, Diagnostic, Error, EvocWarning, InputError, RunError, TraceError
from ._front import Front
from ._history import History
from ._inspection import Inspection
from ._library import algorithms
from ._minimize import minimize
from ._objectives import jax_objective, torch_objective
from ._optimizer import Optimizer
from ._program import Program, compile, load
from ._result import Result
from ._run import Run
from ._runs import Outcome, Runs
from ._runtime import version as _version
from ._tracing.control import branch, loop
from ._tracing.traced import Traced, trace
from ._variables import Categorical, Integer, Real

if TYPE_CHECKING:
    from ._symbolic import SymbolicRegressor as SymbolicRegressor
else:

    def __getattr__(name):
        """`SymbolicRegressor` needs scikit-learn, so it is imported when it is first named."""
        if name != "SymbolicRegressor":
            raise AttributeError(f"module 'pyevoc' has no attribute {name!r}")
        from ._extras import import_extra

        import_extra("sklearn", name)
        from ._symbolic import SymbolicRegressor

        return SymbolicRegressor


__version__ = _version
__all__ = [
    "Archive",
    "Categorical",
    "CompileError",
    "Diagnostic",
    "Error",
    "EvocWarning",
    "Front",
    "History",
    "InputError",
    "Inspection",
    "Integer",
    "Optimizer",
    "Outcome",
    "Program",
    "Real",
    "Result",
    "Run",
    "RunError",
    "Runs",
    "TraceError",
    "Traced",
    "algorithms",
    "branch",
    "compile",
    "jax_objective",
    "load",
    "loop",
    "minimize",
    "torch_objective",
    "trace",
]
