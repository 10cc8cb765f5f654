"""Compiles the objective of `minimize`, with its constraints if they are traced too."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._arguments import whole_number
from .._arrays import Array, to_numpy
from .._constraints import Constraint
from .._errors import InputError, TraceError, warn
from .._evaluator import Objective
from .._program import Precision
from .._run import Run
from .._setup import count_variables
from .._weights import Weights
from .checking import call, compare, points_round
from .graph import kind_of
from .model import Model
from .traced import Traced
from .tracer import DTYPES

_MOST_COPIED_LINES = 100


class CompiledObjective:
    """`arguments` are the algorithm's. `objective` calls the compiled code on batches.

    If it `is_whole`, a search can run with no help from Python.
    """

    # Of the weights, which are measured before the search.
    are_known = True

    def __init__(
        self,
        given: Objective,
        arguments: Mapping[str, Any],
        precision: Precision,
        threads: int | None,
    ) -> None:
        assert isinstance(given.f, Traced)
        f = given.f.with_args(given.args)
        self.is_whole = all(each.traceable for each in given.constraints)
        self.has_constraints = self.is_whole and bool(given.constraints)
        if not self.is_whole:
            warn("a constraint is not traced, so each generation of the search waits for Python")
        points = _points_within(arguments)
        real = np.float32 if precision == "f32" else np.float64
        self.row = points[0].astype({"f": real, "i": np.int32, "b": bool}[kind_of(points)])
        weights = None
        if self.has_constraints and given.weights:
            weights = Weights(given.constraints)
            with np.errstate(all="ignore"):
                weights.violations(points)
        self._traced = _joined(f, given.constraints, weights) if self.has_constraints else f
        self.model = self._traced.model_for(points)
        self._shape, self._precision, self._threads = given.shape, precision, threads
        self._run: Run | None = None
        # The last rows and their results, since the violations are asked for after the scores.
        self._last: tuple[Array, Array] | None = None
        self._scores = max(given.shape, default=1)
        found = int(np.prod(self.model.result_shape)) - self.has_constraints - bool(weights)
        if found != self._scores:
            raise InputError(f"f gives {found} numbers, but `objectives` is {self._scores}")
        constraints = given.constraints
        if self.has_constraints:
            constraints = [Constraint(lambda rows: self.violations(rows)[0], -np.inf, 0.0, True)]
        weighing = self if weights else given.weights
        self.objective = Objective(
            self._score, (), True, constraints, given.shape, given.equalities, weighing
        )
        self._curved: Model | None = None
        if self.is_whole and given.equalities and given.equalities.curved:
            self._curved = _residuals(f, given.equalities.curved).model_for(points)

    @property
    def is_long(self) -> bool:
        """Whether a copy of it for each method of `auto` would be slow to compile."""
        return self.model.source.count("\n") > _MOST_COPIED_LINES

    def definition(self) -> list[str]:
        """Of the objective `f` in Evo, which has the `inputs`."""
        declaration, functions, call = self.model.text("traced_")
        fitness = f"y[:{self._scores}]" if self._shape else "y[0]"
        result = f"{{fitness: {fitness}, constraints: y[-1:]}}" if self.has_constraints else fitness
        body = [f"  let y = reshape({call}, [-1])", f"  return {result}"]
        if not (equalities := self.objective.equalities):
            return [declaration, functions, "objective f(x: [d]) {", *body, "}"]
        inputs, arguments = equalities.spelt()
        lines = ["import equality", declaration, functions, "fn scored(x) {", *body, "}", *inputs]
        if self._curved:
            declaration, functions, call = self._curved.text("curved_")
            lines += [declaration, functions]
            arguments.append(f"h = fn(x) = {call}")
        return [*lines, f"objective f(x: [d]) = equality.kept(scored, x, {', '.join(arguments)})"]

    def inputs(self) -> dict[str, Any]:
        inputs = self.model.inputs("traced_")
        if equalities := self.objective.equalities:
            inputs |= equalities.inputs
        return inputs | (self._curved.inputs("curved_") if self._curved else {})

    def check_at(self, x: Array) -> None:
        """A search finds the places where a trace is wrong, if those score well."""
        point = x.astype(DTYPES[kind_of(x)])
        compare(self.model, self._traced, point[None], call(self._traced, point)[None])
        # Residuals of 0 cannot be compared by their size, so the functions themselves judge.
        equalities = self.objective.equalities
        if self._curved and equalities and not equalities.are_met_at(x):
            raise TraceError(
                "a traced equality holds at the best point, but the function itself does not; "
                "give it without pyevoc.trace"
            )

    def _evaluate(self, rows: Array) -> Array:
        batches = self.model.batches
        if batches.are_brief(len(rows)):
            return batches.evaluate(rows, self._precision).reshape(len(rows), -1)
        self._run = self._run or batches.open(self._precision, self._threads)
        return batches.evaluate_on(self._run, rows).reshape(len(rows), -1)

    def _score(self, rows: Array) -> Array:
        self._last = rows, self._evaluate(rows)
        return self._last[1][:, : self._scores]

    def violations(self, rows: Array) -> tuple[Array, Array]:
        """For each row, in the constraints' own units and as the search gets them."""
        if self._last and np.array_equal(rows, self._last[0]):
            results = self._last[1]
        else:
            results = self._evaluate(rows)
        return results[:, self._scores], results[:, -1]

    def in_own_units(self, x: Array, violation: float) -> float:
        """The violation that a search has found at `x`, which includes that of the equalities."""
        if not (self.objective.weights and violation > 0):
            return violation
        own, weighed = (float(each[0]) for each in self.violations(x[None]))
        misses = max(0, violation - weighed) if self.objective.equalities else 0
        return own + misses or violation


def _joined(f: Traced, constraints: list[Constraint], weights: Weights | None) -> Traced:
    """Gives the scores, then the violation, and then with `weights` the weighed one."""

    @functools.wraps(f.function, updated=())
    def scores_and_violation(x: Any) -> Any:
        violation: Any = 0.0
        distances = []
        for each in constraints:
            assert each.traceable
            values = np.ravel(np.asarray(each.traceable(x.copy())))
            distances.append(each.distances(values))
            violation = violation + np.sum(distances[-1])
        result = np.append(np.asarray(f(x)), violation)
        return np.append(result, weights.weighed(distances, violation)) if weights else result

    return f.variant("constraints", scores_and_violation, ())


def _residuals(f: Traced, constraints: list[Constraint]) -> Traced:
    """Gives how far each equality's value lies above its target."""

    @functools.wraps(f.function, updated=())
    def residuals(x: Any) -> Any:
        parts = []
        for each in constraints:
            assert each.traceable
            values = np.ravel(np.asarray(each.traceable(x.copy())))
            rows, target = each.equalities(values.size)
            parts.append(values[rows] - target)
        return np.concatenate(parts)

    return f.variant("equalities", residuals, ())


def _points_within(arguments: Mapping[str, Any]) -> Array:
    """Some that the search may evaluate, at which the trace is checked."""
    size = count_variables(arguments)
    size = whole_number("length", arguments.get("length", size), 1)
    random, genes = np.random.default_rng(0), arguments.get("genes", "real")
    if genes == "permutation":
        return random.permuted(np.tile(np.arange(size), (5, 1)), axis=1)
    if genes == "binary":
        return random.random((5, size)) < 0.5
    try:
        lower, upper, start = (
            np.broadcast_to(np.atleast_2d(to_numpy(value, "the bounds and `x0`"))[0], size)
            for value in (
                arguments.get("lower", -np.inf),
                arguments.get("upper", np.inf),
                arguments.get("mean", arguments.get("population", 1.0)),
            )
        )
    except (ValueError, IndexError):
        raise InputError("the bounds and the start must have a number for each variable") from None
    shares = random.random((5, size))
    with np.errstate(invalid="ignore"):
        points = (1 - shares) * lower + shares * upper
    if not np.isfinite(points).all():
        points = np.where(np.isfinite(points), points, points_round(start.astype(float)))
    if genes == "integer":
        return np.asarray(np.clip(np.rint(points), np.ceil(lower), np.floor(upper)).astype(int))
    if kinds := arguments.get("space"):
        lower, upper = lower.astype(float), upper.astype(float)
        low, high = kinds.edges(lower, upper)
        with np.errstate(invalid="ignore", over="ignore"):
            spread = kinds.unscaled((1 - shares) * low + shares * high)
        return np.asarray(
            kinds.nearest(np.where(np.isfinite(spread), spread, points), lower, upper)
        )
    return np.asarray(np.clip(points, lower, upper))
