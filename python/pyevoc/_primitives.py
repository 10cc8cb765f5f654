"""The functions of a symbolic regression: in Evo for the search, then in NumPy and SymPy."""

import ast
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ._arguments import check_known
from ._errors import InputError

USUAL = ("add", "sub", "mul", "div", "square", "sqrt", "exp", "log", "sin", "cos")
# Evo's module `primitives` has these.
_KNOWN = (*USUAL, "abs", "tanh")
INFIX: dict[str, ast.operator] = {
    "add": ast.Add(),
    "sub": ast.Sub(),
    "mul": ast.Mult(),
    "div": ast.Div(),
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
}
# What a definition may call, by Evo's name: NumPy's function, and the name of SymPy's.
_BUILT_IN: dict[str, tuple[np.ufunc, str]] = {
    "abs": (np.absolute, "Abs"),
    "acos": (np.arccos, "acos"),
    "asin": (np.arcsin, "asin"),
    "atan": (np.arctan, "atan"),
    "cos": (np.cos, "cos"),
    "exp": (np.exp, "exp"),
    "floor": (np.floor, "floor"),
    "log": (np.log, "log"),
    "maximum": (np.maximum, "Max"),
    "minimum": (np.minimum, "Min"),
    "sign": (np.sign, "sign"),
    "sin": (np.sin, "sin"),
    "sqrt": (np.sqrt, "sqrt"),
    "tan": (np.tan, "tan"),
    "tanh": (np.tanh, "tanh"),
}


class Primitive(NamedTuple):
    """One of the library's has no `body`."""

    name: str
    parameters: tuple[str, ...]
    body: ast.expr | None = None

    def in_evo(self) -> str:
        if self.body is None:
            return f"primitives.{self.name}"
        maker = "unary" if len(self.parameters) == 1 else "binary"
        return f"primitives.{maker}(fn({', '.join(self.parameters)}) = {ast.unparse(self.body)})"


class Algebra(NamedTuple):
    """What an expression's numbers, names and calls stand for."""

    number: Callable[[float], Any]
    names: Mapping[str, Any]
    functions: Mapping[str, Callable[..., Any]]

    @staticmethod
    def of_numpy() -> "Algebra":
        return Algebra(np.float64, {"pi": np.pi}, {name: f for name, (f, _) in _BUILT_IN.items()})

    @staticmethod
    def of_sympy(sympy: Any) -> "Algebra":
        def number(value: float) -> Any:
            is_whole = value == int(value) and abs(value) < 1e9
            return sympy.Integer(int(value)) if is_whole else sympy.Float(repr(value))

        functions = {name: getattr(sympy, theirs) for name, (_, theirs) in _BUILT_IN.items()}
        return Algebra(number, {"pi": sympy.pi}, functions)

    def with_names(self, names: Iterable[str], values: Iterable[Any]) -> "Algebra":
        return self._replace(names={**self.names, **dict(zip(names, values, strict=True))})

    def with_definitions(self, primitives: Iterable[Primitive]) -> "Algebra":
        def define(parameters: tuple[str, ...], body: ast.expr) -> Callable[..., Any]:
            return lambda *arguments: self.with_names(parameters, arguments).evaluate(body)

        own = {p.name: define(p.parameters, p.body) for p in primitives if p.body}
        return self._replace(functions={**self.functions, **own})

    def evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value) if type(value) is int or type(value) is float:
                return self.number(value)
            case ast.Name(name) if name in self.names:
                return self.names[name]
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.evaluate(operand))
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.evaluate(left), self.evaluate(right))
            case ast.Call(ast.Name(name), arguments, []) if name in self.functions:
                if name not in _BUILT_IN or len(arguments) == _BUILT_IN[name][0].nin:
                    return self.functions[name](*map(self.evaluate, arguments))
        raise InputError(
            f"a definition cannot hold `{ast.unparse(node)}`: it may have its parameters, numbers,"
            f" pi, + - * / ** and {', '.join(_BUILT_IN)}"
        )


def read_primitives(functions: Iterable[str]) -> list[Primitive]:
    if isinstance(functions, str) or not isinstance(functions, Iterable):
        raise InputError('functions must be a list, such as ["add", "mul", "sin"]')
    primitives = [_read(each) for each in functions]
    if not primitives:
        raise InputError("functions must have at least one function")
    if len({p.name for p in primitives}) < len(primitives):
        raise InputError("functions names a function twice")
    return primitives


def _read(text: str) -> Primitive:
    if not isinstance(text, str):
        raise InputError(f'a function is a name, or text such as "cube(a) = a ** 3", not {text!r}')
    head, is_defined, body = text.partition("=")
    if not is_defined:
        name = check_known("function", text, [*_KNOWN, *sorted(_BUILT_IN.keys() - _KNOWN)])
        parameters = ("a", "b")[: 2 if name in INFIX else 1 if name == "square" else _arity(name)]
        call = None if name in _KNOWN else _parse(f"{name}({', '.join(parameters)})", text)
        return Primitive(name, parameters, call)
    match _parse(head, text):
        case ast.Call(ast.Name(name), [_] | [_, _] as given, []):
            parameters = tuple(dict.fromkeys(a.id for a in given if isinstance(a, ast.Name)))
            if len(parameters) == len(given):
                return _checked(Primitive(name, parameters, _parse(body, text)))
    raise InputError(f'{text!r} must have one or two parameters, as "cube(a) = a ** 3" has')


def _arity(name: str) -> int:
    return _BUILT_IN[name][0].nin


def _parse(part: str, text: str) -> ast.expr:
    try:
        return ast.parse(part.strip(), mode="eval").body
    except SyntaxError:
        raise InputError(f'{text!r} is no definition such as "cube(a) = a ** 3"') from None


def _checked(p: Primitive) -> Primitive:
    if p.name in _KNOWN or p.name in _BUILT_IN:
        raise InputError(f"{p.name} is built in, so give your own function another name")
    with np.errstate(all="ignore"):
        trial = Algebra.of_numpy().with_definitions([p]).functions[p.name]
        if np.ndim(trial(*np.ones((len(p.parameters), 2)))) == 0:
            raise InputError(f"{p.name} must depend on its parameters")
    return p
