"""Symbolic regression by the library's `gp`, as an estimator of scikit-learn."""

import dataclasses
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ._arguments import check_known, whole_number
from ._errors import EvocWarning, InputError
from ._formula import Floats, Formula
from ._primitives import INFIX, USUAL, Primitive, read_primitives
from ._program import Precision, Target
from ._program_cache import compile_for
from ._run import Run

_SOURCE = """import gp, primitives, regression
input x: real[n, d]
input y: f64[n]
input weights: f64[n]
param tuning_steps: int = 0

state s = gp.start(regression.table(x, y, weights), functions = {{{functions}}}, size = {size},
                   max_size = {max_size}, max_depth = {max_depth}, initialisation = "{first}")
fn models_of(s) = map(fn(row) = gp.model(s, row), arange({max_size}))
state models = models_of(s)
state unchanged = 0
generation {{
  let before = s
  s = gp.step(s, selection = "{selection}", tuning_steps = tuning_steps)
  models = models_of(s)
  let is_same = s.best_fitness == before.best_fitness and s.best_x.size == before.best_x.size
  unchanged = where(is_same, unchanged + 1, 0)
}}
# An exact formula gets some time to shrink.
stop when s.best_fitness <= s.f.resolution and unchanged >= 20
"""


class _Table(NamedTuple):
    """The rows all differ, and their weights are positive and sum to 1."""

    x: Floats
    y: Floats
    weights: Floats

    @staticmethod
    def of(x: Floats, y: Floats, weights: Floats) -> "_Table":
        rows, places = np.unique(np.column_stack([x, y])[weights > 0], axis=0, return_inverse=True)
        merged = np.bincount(places.ravel(), weights[weights > 0])
        return _Table(rows[:, :-1], rows[:, -1], merged / merged.sum())

    def sample(self, rows: int, seed: int) -> "_Table":
        kept = np.random.default_rng(seed).permutation(len(self.y))[:rows]
        return _Table(self.x[kept], self.y[kept], self.weights[kept] / self.weights[kept].sum())

    def mean(self) -> float:
        return float(self.y[0] + self.weights @ (self.y - self.y[0]))

    def variance(self) -> float:
        return float(self.weights @ (self.y - self.mean()) ** 2)

    def suits_f32(self) -> bool:
        """Whether each column that varies has the range of f32, and varies in its first digits."""
        columns = np.column_stack([self.x, self.y])
        sizes, spreads = np.abs(columns).max(axis=0), np.ptp(columns, axis=0)
        is_coarse = (spreads == 0) | ((spreads > 1e-3 * sizes) & (sizes > 1e-25))
        return bool(np.all(is_coarse & (sizes < 1e25)))

    def inputs(self) -> dict[str, Floats]:
        """Padded with what the search passes over, so that most tables share one compilation."""
        rows, columns = self.x.shape
        more_rows = max(8192, 1 << (rows - 1).bit_length()) - rows
        more_columns = max(16, 1 << (columns - 1).bit_length()) - columns
        return {
            "x": np.pad(self.x, [(0, more_rows), (0, more_columns)]),
            "y": np.pad(self.y, (0, more_rows)),
            "weights": np.pad(self.weights, (0, more_rows)),
        }


class SymbolicRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Finds a formula that predicts `y` from the columns of `X`, by genetic programming.

    `functions` has names, and definitions such as "bell(a) = exp(-a * a)". The search ends after
    `generations` or `seconds`, by default after 1,000 generations; or soon after an exact formula.
    It sees at most `max_rows` random rows. docs/gp.md describes the other arguments.

    `front_` has each formula that is better than all smaller ones, from the smallest up.
    `formula_` is the one that predicts, and `n_iter_` counts the generations.
    """

    def __init__(
        self,
        functions: Iterable[str] = USUAL,
        *,
        generations: int | None = None,
        seconds: float | None = None,
        population_size: int = 200,
        max_size: int = 31,
        max_depth: int | None = None,
        initialisation: Literal["sized", "ramped", "grow", "full"] = "sized",
        selection: Literal["tournament", "lexicase"] = "tournament",
        tuning_steps: int = 6,
        max_rows: int = 8192,
        precision: Precision | Literal["auto"] = "auto",
        target: Target = "cpu",
        threads: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.functions = functions
        self.generations = generations
        self.seconds = seconds
        self.population_size = population_size
        self.max_size = max_size
        self.max_depth = max_depth
        self.initialisation = initialisation
        self.selection = selection
        self.tuning_steps = tuning_steps
        self.max_rows = max_rows
        self.precision = precision
        self.target = target
        self.threads = threads
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "SymbolicRegressor":
        primitives = read_primitives(self.functions)
        x, targets = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        if max(np.abs(x).max(), np.abs(targets).max()) > 1e150:
            raise InputError("the data hold a number above 1e150, whose square would overflow")
        table = _Table.of(x, targets.astype(np.float64), _read_weights(sample_weight, len(x)))
        seed = int(check_random_state(self.random_state).randint(2**31))
        seen = table.sample(whole_number("max_rows", self.max_rows, 1, 2**30), seed)
        unnamed = [f"x{k}" for k in range(self.n_features_in_)]
        names = tuple(map(str, getattr(self, "feature_names_in_", unnamed)))
        mean = Formula((0,), (0, 1, table.mean()), tuple(primitives), names, 1)
        with self._search(primitives, seen, seed) as run:
            self.n_iter_ = run.generation
            resolution = float(run.states["s.f.resolution"])
            found = [mean, *_read_front(run, mean)]
        finished = [_finished(each, table, seen, resolution) for each in found]
        self.front_ = _unbeaten(finished, 20 * resolution)
        self.formula_ = min(self.front_, key=lambda each: _criterion(each, seen, resolution))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Where `formula_` is undefined, it warns, and takes the next smaller one that is not."""
        check_is_fitted(self)
        x = validate_data(self, X, dtype=np.float64, reset=False)
        y = self.formula_(x)
        undefined = int(np.sum(~np.isfinite(y)))
        if undefined:
            message = f"the formula is undefined on {undefined} of {len(y)} rows"
            warnings.warn(f"{message}, so smaller ones stand in there", EvocWarning, stacklevel=2)
            for smaller in reversed(self.front_):
                if smaller.size < self.formula_.size:
                    y = np.where(np.isfinite(y), y, smaller(x))
        return y

    def sympy(self) -> Any:
        """`formula_` as a SymPy expression."""
        check_is_fitted(self)
        return self.formula_.sympy()

    def _search(self, primitives: list[Primitive], table: _Table, seed: int) -> Run:
        depth = self.max_depth
        methods = ("sized", "ramped", "grow", "full")
        source = _SOURCE.format(
            functions=", ".join(f"f_{k}: {p.in_evo()}" for k, p in enumerate(primitives)),
            size=whole_number("population_size", self.population_size, 2, 10**7),
            max_size=whole_number("max_size", self.max_size, 3, 1000),
            max_depth="none" if depth is None else whole_number("max_depth", depth, 1, 1000),
            first=check_known("initialisation", self.initialisation, methods),
            selection=check_known("selection", self.selection, ("tournament", "lexicase")),
        )
        wanted = check_known("precision", self.precision, ("auto", "f32", "f64"))
        is_single = table.suits_f32() if wanted == "auto" else wanted == "f32"
        has_budget = self.generations is not None or self.seconds is not None
        steps = whole_number("tuning_steps", self.tuning_steps, 0, 1000)
        inputs = table.inputs()
        return compile_for(source, inputs, "f32" if is_single else "f64", self.target).run(
            self.generations if has_budget else 1000,
            seconds=self.seconds,
            seed=seed,
            params={"tuning_steps": steps},
            inputs=inputs,
            threads=self.threads,
            history=False,
        )


def _read_front(run: Run, like: Formula) -> Iterator[Formula]:
    fields = ("tree.size", "tree.op", "tree.value", "scale", "offset")
    size, op, value, scale, offset = (run.states[f"models.{name}"] for name in fields)
    errors = run.states["s.front.fitness"]
    for row in np.flatnonzero(run.states["s.front.held"]):
        ops = tuple(op[row, : size[row]].tolist())
        numbers = (*value[row, : size[row]].tolist(), float(scale[row]), float(offset[row]))
        yield dataclasses.replace(like, ops=ops, numbers=numbers, error=float(errors[row]))


def _finished(formula: Formula, table: _Table, seen: _Table, resolution: float) -> Formula:
    """Without needless terms and digits, and with its error in float64 on all the rows."""
    variance = table.variance()
    tolerance = (1e-4 * formula.error + 10 * resolution) * variance
    short = formula.pruned(seen.x, seen.weights, resolution * variance)
    short = short.rounded(seen.x, seen.weights, tolerance)
    with np.errstate(all="ignore"):
        error = table.weights @ (short(table.x) - table.y) ** 2 / (variance or np.inf)
    return dataclasses.replace(short, error=float(error))


def _read_weights(given: ArrayLike | None, rows: int) -> Floats:
    if given is None:
        return np.ones(rows)
    weights: Floats = check_array(
        given, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has the shape {weights.shape}, and X has {rows} rows")
    if np.any(weights < 0) or not np.any(weights):
        raise InputError("each sample weight must be at least zero, and one must be above it")
    return weights


def _unbeaten(formulas: list[Formula], resolution: float) -> list[Formula]:
    front: list[Formula] = []
    defined = [each for each in formulas if each.error < np.inf]
    for formula in sorted(defined, key=lambda each: (each.size, each.error)):
        if not front or formula.error < front[-1].error - resolution:
            front.append(formula)
    return front


def _criterion(formula: Formula, table: _Table, resolution: float) -> float:
    """As `regression.criterion` in Evo."""
    names = [formula.primitives[-1 - op].name for op in formula.ops if op < 0]
    leaves = formula.size - len(names)
    parameters = leaves + sum(0.5 if name in INFIX else 2 for name in names)
    rows = 1 / float(table.weights @ table.weights)
    fitted = sum(number not in (-1, 0, 1) for number in formula.shown_numbers())
    is_proven = formula.error <= 20 * resolution and fitted < max(len(table.y), 3)
    price = np.log(rows + 1) * (1 if is_proven else rows / max(rows - leaves - 2, 0.01))
    return float(rows * np.log(max(formula.error, resolution)) + parameters * price)
