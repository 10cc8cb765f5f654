"""A formula that a symbolic regression has found."""

import ast
import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError
from ._extras import import_extra
from ._primitives import INFIX, Algebra, Primitive

Floats = NDArray[np.float64]


@dataclasses.dataclass(frozen=True, repr=False)
class Formula:
    """`str` gives it as text, and a call its value on each row of a matrix.

    `size` counts its nodes, or is 0 for a constant. `error` is 1 - R² on the training data.
    """

    # As in Evo's module `trees`. After each node's number come the scale and the offset.
    ops: tuple[int, ...]
    numbers: tuple[float, ...]
    primitives: tuple[Primitive, ...]
    variables: tuple[str, ...]
    error: float = np.nan

    @property
    def size(self) -> int:
        return 0 if self.ops == (0,) else len(self.ops)

    def __str__(self) -> str:
        names = [name if name.isidentifier() else f"`{name}`" for name in self.variables]
        return ast.unparse(self._expression(names)).replace(" ** ", "**")

    def __repr__(self) -> str:
        return f"<size {self.size}, error {self.error:.3g}: {self}>"

    def __call__(self, x: ArrayLike) -> Floats:
        """In float64. It is NaN or infinite where the formula is undefined.

        The columns of a data frame are taken by name, if it has those of the variables.
        """
        if set(self.variables) <= set(getattr(x, "columns", ())):
            x = cast(Any, x)[list(self.variables)]
        rows = np.asarray(x, dtype=np.float64)
        if rows.ndim != 2 or rows.shape[1] != len(self.variables):
            raise InputError(
                f"the formula takes a matrix of {len(self.variables)} columns, not {rows.shape}"
            )
        with np.errstate(all="ignore"):
            return np.full(len(rows), self._value(Algebra.of_numpy(), list(rows.T)), np.float64)

    def sympy(self) -> Any:
        """The SymPy expression, in which your own functions are written out."""
        sympy = import_extra("sympy", "a SymPy expression")
        return self._value(Algebra.of_sympy(sympy), [sympy.Symbol(v) for v in self.variables])

    def shown_numbers(self) -> list[float]:
        """Those of the leaves, then the scale and the offset."""
        return [n for op, n in zip((*self.ops, 0, 0), self.numbers, strict=True) if op >= 0]

    def pruned(self, x: Floats, weights: Floats, tolerance: float) -> "Formula":
        """Without the terms and factors that only shift its values, as the 2 of `log(2 * x)` does.

        The offset makes up for them on the rows `x`, to within a mean square of `tolerance`.
        """
        exact, best = self(x), self

        def is_level(trial: Formula) -> bool:
            return trial._stays_near(exact, x, weights, tolerance, may_shift=True)

        while simpler := next(filter(is_level, best._simpler()), None):
            offset = simpler.numbers[-1] + float(weights @ (exact - simpler(x)))
            best = simpler._with_number(len(simpler.numbers) - 1, offset)
        return best

    def rounded(self, x: Floats, weights: Floats, tolerance: float) -> "Formula":
        """With as few digits as move its values on `x` by a mean square of at most `tolerance`."""
        exact, best = self(x), self
        for i, number in enumerate(self.numbers):
            shorter = [float(f"{number:.{digits}g}") for digits in range(1, 16)]
            for trial in [0.0] * (i == len(self.numbers) - 1) + shorter:
                if trial == number:
                    break
                near = best._with_number(i, trial)
                if near._stays_near(exact, x, weights, tolerance):
                    best = near
                    break
        return best

    def _stays_near(
        self, exact: Floats, x: Floats, weights: Floats, tolerance: float, may_shift: bool = False
    ) -> bool:
        """A few rows refuse most trials, but only all of them show a column that is seldom set."""
        for rows in [256] * (len(x) > 1024) + [len(x)]:
            shares = weights[:rows] / weights[:rows].sum()
            with np.errstate(all="ignore"):
                gaps = exact[:rows] - self(x[:rows])
                if not shares @ (gaps - may_shift * (shares @ gaps)) ** 2 <= tolerance:
                    return False
        return True

    def _simpler(self) -> Iterator["Formula"]:
        """Each formula that lacks one operand of an infix operator, or one variable's weight."""
        starts: list[int] = []
        for i, op in enumerate(self.ops):
            if op >= 0:
                starts.append(i)
            elif len(self.primitives[-1 - op].parameters) == 2:
                right = starts.pop()
                if self.primitives[-1 - op].name in INFIX:
                    yield self._without({*range(right, i + 1)})
                    yield self._without({*range(starts[-1], right), i})
        for i, op in enumerate(self.ops):
            if op > 0 and self.numbers[i] != 1:
                yield self._with_number(i, 1.0)

    def _without(self, nodes: set[int]) -> "Formula":
        ops = tuple(op for i, op in enumerate(self.ops) if i not in nodes)
        numbers = tuple(number for i, number in enumerate(self.numbers) if i not in nodes)
        return dataclasses.replace(self, ops=ops, numbers=numbers)

    def _with_number(self, i: int, number: float) -> "Formula":
        numbers = (*self.numbers[:i], number, *self.numbers[i + 1 :])
        return dataclasses.replace(self, numbers=numbers)

    def _value(self, algebra: Algebra, columns: Sequence[Any]) -> Any:
        places = [str(place) for place in range(len(columns))]
        known = algebra.with_definitions(self.primitives).with_names(places, columns)
        return known.evaluate(self._expression(places))

    def _expression(self, names: Sequence[str]) -> ast.expr:
        *values, scale, offset = self.numbers
        stack: list[ast.expr] = []
        for op, value in zip(self.ops, values, strict=True):
            if op >= 0:
                stack.append(_times(value, ast.Name(names[op - 1])) if op else _number(value))
                continue
            name, parameters, _ = self.primitives[-1 - op]
            count = len(parameters)
            stack[-count:] = [_applied(name, stack[-count:])]
        whole = _times(scale, stack[0])
        if self.ops == (0,):
            return _number(scale * values[0] + offset)
        return _applied("add", [whole, _number(offset)]) if offset else whole


def _applied(name: str, arguments: list[ast.expr]) -> ast.expr:
    if name == "square":
        return ast.BinOp(arguments[0], ast.Pow(), ast.Constant(2))
    if name not in INFIX:
        return ast.Call(ast.Name(name), arguments, [])
    left, right = arguments
    if name in ("add", "sub") and (positive := _without_minus(right)):
        name, right = "sub" if name == "add" else "add", positive
    match name, right:
        # Brackets that change nothing.
        case "add", ast.BinOp(first, ast.Add() | ast.Sub() as op, last):
            return ast.BinOp(_applied(name, [left, first]), op, last)
        case "mul", ast.BinOp(first, ast.Mult() | ast.Div() as op, last):
            return ast.BinOp(_applied(name, [left, first]), op, last)
    return ast.BinOp(left, INFIX[name], right)


def _without_minus(node: ast.expr) -> ast.expr | None:
    """The negative of a term that begins with a minus sign."""
    match node:
        case ast.UnaryOp(_, operand):
            return operand
        case ast.BinOp(left, ast.Mult() | ast.Div() as op, right):
            positive = _without_minus(left)
            return positive and ast.BinOp(positive, op, right)
    return None


def _number(value: float) -> ast.expr:
    size = ast.Constant(int(abs(value)) if value % 1 == 0 and abs(value) < 1e9 else abs(value))
    return ast.UnaryOp(ast.USub(), size) if value < 0 else size


def _times(factor: float, node: ast.expr) -> ast.expr:
    if abs(factor) == 1:
        return node if factor > 0 else ast.UnaryOp(ast.USub(), node)
    return _applied("mul", [_number(factor), node])
