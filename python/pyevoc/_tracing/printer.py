"""Writes a trace as an Evo module, with the names that its values have in the Python."""

import functools
import hashlib
import math
import re
from collections import Counter
from importlib import resources

import numpy as np

from .._arrays import Array
from .._compiler import literal
from .graph import (
    ATOM,
    EVO_TYPES,
    NEGATION,
    Block,
    Branch,
    Graph,
    Kind,
    Loop,
    Node,
    Value,
    identity_of,
    kind_of,
)

# An expression that is longer gets a name.
_LONGEST_INLINE = 60
# In `f32`, larger numbers are cut to this.
_LARGEST_F32 = float(np.finfo(np.float32).max)
# Evo's keywords, and what the forms and the prelude call.
_RESERVED = """and as const crossover else extern false fn for generation if import in input let
mutation none not objective or param require return seed selection state stop track true var when
while with gen evaluations core data f pi inf nan real int i64 f16 f32 f64 bool nn axis side"""
_CALL = re.compile(r"(\w+)\(")


@functools.cache
def _prelude() -> dict[str, str]:
    text = resources.files(__package__).joinpath("prelude.evo").read_text()
    found = ((re.search(r"^fn (\w+)", part, re.MULTILINE), part) for part in text.split("\n\n"))
    return {match[1]: part.strip() for match, part in found if match}


def _helpers(calls: set[str]) -> list[str]:
    """Those that are called, and those above them that they call."""
    wanted, texts = set(calls), []
    for name, text in reversed(_prelude().items()):
        if name in wanted:
            wanted.update(_CALL.findall(text))
            texts.append(text)
    return texts[::-1]


class Printer:
    """Gives the `source` of `f(x, data)`, and the arrays that are the fields of its `data`."""

    def __init__(self, graph: Graph, x: Node, result: Value, title: str) -> None:
        self.data: dict[str, Array] = {}
        self._graph = graph
        self._uses: Counter[Node] = Counter()
        self._used_within: set[Node] = set()
        self._calls = {"fill", "zeros", "arange", "where"}
        self._note(result, graph.root)
        self._count(graph.root)
        self._taken = Counter(_RESERVED.split() + list(self._calls))
        self._texts: dict[Node, tuple[str, int]] = {}
        self._fields: dict[tuple[object, ...], str] = {}
        self._lines: list[str] = []
        self._depth = 1

        parameters = f"{self._declare(x, 'x')}: {list(x.shape)}"
        self._print(graph.root)
        self._line(f"return {self._converted(result, result.shape, 'f')}")
        helpers = _helpers(self._calls)
        imports = ["import nn"] * any("nn." in line for line in self._lines)
        head = f"fn f({parameters}{', data' * bool(self.data)}) {{"
        self.source = "\n\n".join(
            [title, *imports, *helpers, "\n".join([head, *self._lines, "}\n"])]
        )

    def _note(self, value: Value, block: Block) -> None:
        if isinstance(value, Node):
            self._uses[value] += 1
            if value.block is not block:
                self._used_within.add(value)

    def _count(self, block: Block) -> None:
        """Goes backwards, so that what nothing uses uses nothing."""
        for step in reversed(block.steps):
            if isinstance(step, Node):
                if self._uses[step]:
                    self._calls.update(_CALL.findall(step.form))
                    for operand in step.operands:
                        self._note(operand, block)
            elif any(self._uses[each] for each in step.variables):
                if isinstance(step, Loop):
                    inputs, arms = step.first, [(step.body, step.next)]
                    # Each pass assigns them, even those that nothing reads afterwards.
                    self._uses.update(step.variables)
                else:
                    inputs, arms = [step.condition], step.arms
                for value in inputs:
                    self._note(value, block)
                for inner, values in arms:
                    for value in values:
                        self._note(value, inner)
                    self._count(inner)

    def _print(self, block: Block) -> None:
        for step in block.steps:
            if isinstance(step, Node):
                if self._uses[step]:
                    self._print_node(step)
            elif any(self._uses[each] for each in step.variables):
                self._print_loop(step) if isinstance(step, Loop) else self._print_branch(step)

    def _print_node(self, node: Node) -> None:
        if node.is_assignment:
            return self._print_assignment(node)
        operands = [self._text(*each) for each in zip(node.operands, node.needs, strict=True)]
        text = node.form.format(*operands)
        is_element = re.fullmatch(r"\w+\[[\d, ]+\]", text)
        is_once = self._uses[node] == 1 and node not in self._used_within
        if not node.name and (is_element or (is_once and len(text) <= _LONGEST_INLINE)):
            self._texts[node] = text, node.binds
        else:
            self._line(f"let {self._declare(node, 't')} = {text}")

    def _print_assignment(self, node: Node) -> None:
        whole, *others = node.operands
        part = node.form.format(*map(self._text, others))
        is_spent = isinstance(whole, Node) and self._uses[whole] == 1 and whole.block is node.block
        if isinstance(whole, Node) and whole.is_assignment and is_spent:
            self._texts[node] = self._texts[whole]
        else:
            first = self._converted(whole, node.shape, node.kind)
            self._line(f"var {self._declare(node, 'y')} = {first}")
        self._line(self._text(node) + part)

    def _print_loop(self, loop: Loop) -> None:
        for variable, first in zip(loop.variables, loop.first, strict=True):
            text = self._converted(first, variable.shape, variable.kind)
            self._line(f"var {self._declare(variable, 's')} = {text}")
        counter = self._declare(loop.counter, "i")
        if loop.done:
            self._line(f"var {counter} = 0")
            self._line(f"while {counter} < {loop.count} and not {self._text(loop.done)} {{")
        else:
            self._line(f"for {counter} in 0..{loop.count} {{")
        self._print_arm(loop.body, loop.variables, loop.next)
        if loop.done:
            self._line(f"  {counter} = {counter} + 1")
        self._line("}")

    def _print_branch(self, branch: Branch) -> None:
        for variable in branch.variables:
            zeros = f"zeros({list(variable.shape)}, {EVO_TYPES[variable.kind]})"
            self._line(f"var {self._declare(variable, 'y')} = {zeros}")
        heads = (f"if {self._text(branch.condition)} {{", "} else {")
        for head, (block, values) in zip(heads, branch.arms, strict=True):
            self._line(head)
            self._print_arm(block, branch.variables, values)
        self._line("}")

    def _print_arm(self, block: Block, variables: list[Node], values: list[Value]) -> None:
        self._depth += 1
        self._print(block)
        names = [self._text(each) for each in variables]
        texts = [self._text(each) for each in values]
        # The variables change all at once, so one that a later line reads must be read first.
        for i, text in enumerate(texts):
            if set(names[:i]) & set(re.findall(r"\w+", text)):
                texts[i] = self._name(f"next_{names[i]}")
                self._line(f"let {texts[i]} = {text}")
        for name, text in zip(names, texts, strict=True):
            if name != text:
                self._line(f"{name} = {text}")
        self._depth -= 1

    def _line(self, text: str) -> None:
        self._lines.append("  " * self._depth + text)

    def _declare(self, node: Node, otherwise: str) -> str:
        self._texts[node] = self._name(node.name, otherwise), ATOM
        return self._texts[node][0]

    def _name(self, wanted: str, otherwise: str = "t") -> str:
        name = stem = wanted if re.fullmatch(r"[A-Za-z]\w*", wanted, re.ASCII) else otherwise
        while self._taken[name]:
            self._taken[stem] += 1
            name = f"{stem}{'_' * stem[-1].isdigit()}{self._taken[stem]}"
        self._taken[name] = 1
        return name

    def _converted(self, value: Value, shape: tuple[int, ...], kind: Kind) -> str:
        """With that shape and type. Evo has two widths of integer, so theirs is always spelt."""
        text = self._text(value)
        if kind_of(value) != kind or kind == "i":
            text = f"{EVO_TYPES[kind]}({text})"
        return text if value.shape == shape else f"fill({list(shape)}, {text})"

    def _text(self, value: Value, needs: int = 0) -> str:
        text, binds = self._texts[value] if isinstance(value, Node) else self._constant(value)
        return text if binds >= needs else f"({text})"

    def _constant(self, array: Array) -> tuple[str, int]:
        if not array.ndim:
            text = literal(array, "a constant")
            if kind_of(array) == "f" and _LARGEST_F32 < abs(float(array)) < math.inf:
                return (
                    f"real(where(real == f64, f64({text}), {math.copysign(_LARGEST_F32, array)}))",
                    ATOM,
                )
            return text, NEGATION if text.startswith("-") else ATOM
        first = array.flat[0]
        if np.all(array == first) and np.all(np.signbit(array) == np.signbit(first)):
            return f"fill({list(array.shape)}, {literal(first, 'a constant')})", ATOM
        name = self._graph.array_names.get(identity_of(array), ("", None))[0]
        if array.ndim == 1 and array.size <= 4 and not name:
            return literal(array, "a constant"), ATOM
        if kind_of(array) == "i" and array.ndim == 1 and np.all(np.diff(array) == 1):
            return f"arange({first}, {first + array.size})", ATOM
        if array.dtype != np.int32:
            array = array.astype({"f": np.float64, "i": np.int64, "b": bool}[kind_of(array)])
        key = (array.dtype, array.shape, hashlib.sha256(array.tobytes()).digest())
        if key not in self._fields:
            self._fields[key] = self._name(name, "array")
            self.data[self._fields[key]] = array
        return f"data.{self._fields[key]}", ATOM
