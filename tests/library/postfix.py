"""Reads the trees of `gp` in NumPy, by recursion and without their spans."""

from typing import NamedTuple

import numpy as np

# The set that the tests give to Evo: the library's functions, and two of their own.
SET = """{..primitives.usual, abs: primitives.abs, tanh: primitives.tanh,
  bell: primitives.unary(fn(a) = exp(-a * a)),
  hypot: primitives.binary(fn(a, b) = sqrt(a * a + b * b))}"""
FUNCTIONS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    **{name: getattr(np, name) for name in ("square", "sqrt", "exp", "log", "sin", "cos")},
    "abs": np.abs,
    "tanh": np.tanh,
    "bell": lambda a: np.exp(-a * a),
    "hypot": np.hypot,
}
NAMES = list(FUNCTIONS)


class Node(NamedTuple):
    op: int
    value: float
    arguments: tuple

    def __call__(self, x):
        if self.op >= 0:
            return self.value * (x[:, self.op - 1] if self.op else np.ones(len(x)))
        with np.errstate(all="ignore"):
            return FUNCTIONS[NAMES[-1 - self.op]](*(each(x) for each in self.arguments))

    def subtrees(self):
        """In postfix order."""
        return [*(node for each in self.arguments for node in each.subtrees()), self]

    def depths(self):
        """Of the leaves."""
        return [1 + depth for each in self.arguments for depth in each.depths()] or [0]

    def rewritten(self, rewrite):
        """All the trees in which one subtree is replaced by one of `rewrite(subtree)`."""
        yield from rewrite(self)
        for k, each in enumerate(self.arguments):
            for new in each.rewritten(rewrite):
                yield self._replace(arguments=(*self.arguments[:k], new, *self.arguments[k + 1 :]))


def read(final, name):
    """The trees of a population, whose spans it checks."""
    trees = []
    fields = (final[f"{name}.{field}"] for field in ("op", "value", "span", "size"))
    for ops, values, spans, size in zip(*fields, strict=True):
        stack = []
        for op, value in zip(ops[:size].tolist(), values[:size].tolist(), strict=True):
            arity = 0 if op >= 0 else getattr(FUNCTIONS[NAMES[-1 - op]], "nin", 1)
            stack.append(Node(op, value, tuple([stack.pop() for _ in range(arity)][::-1])))
        (tree,) = stack
        assert [len(node.subtrees()) for node in tree.subtrees()] == spans[:size].tolist()
        trees.append(tree)
    return trees


def in_evo(postfix, length=15):
    """The tree of text such as "2*x1 0.5 add sin"."""
    nodes = []
    for word in postfix.split():
        weight, is_variable, number = word.partition("x")
        if word in NAMES:
            nodes.append((-1 - NAMES.index(word), 0.0))
        else:
            nodes.append((int(number) if is_variable else 0, float(weight.rstrip("*") or 1)))
    op, value = map(list, zip(*nodes, *[(0, 0.0)] * (length - len(nodes)), strict=True))
    return f"trees.make(SET, {op}, real({value}), {len(nodes)})"
