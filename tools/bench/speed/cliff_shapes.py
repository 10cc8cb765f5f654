"""The shapes of program that cliffs.py sweeps. A new shape is one more entry of SHAPES.

In each, `n` is the size that is swept. Where it can, `m` shrinks as `n` grows, so that the data
stay in one level of the cache.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from cliff_finding import Point


@dataclass(frozen=True)
class Shape:
    # Evo, in which FORM stands for each of the forms in turn. They all do the same amount of work.
    template: str
    forms: list[str]
    sizes: list[int]
    # From n to m.
    rows: Callable[[int], int]
    # From n and m to the flops or elements of a generation.
    work: Callable[[int, int], float]

    def points(self) -> list[Point]:
        sizes = [(n, self.rows(n)) for n in self.sizes]
        return [Point(form, n, self.work(n, m), m) for form in self.forms for n, m in sizes]

    def source(self, point: Point) -> str:
        lines = [line.strip() for line in self.template.replace("FORM", point.form).splitlines()]
        sizes = [f"const n = {point.size}", f"const m = {point.rows}"]
        return "\n".join([*sizes, *filter(None, lines)]) + "\n"


WIDTHS = [3, 4, 7, 8, 12, 16, 17, 24, 31, 32, 33, 48, 64, 65, 100, 128]
LENGTHS = [2, 3, 5, 8, 15, 16, 17, 32, 33, 64, 100, 256, 257, 1000, 4096]
MATRIX_BY_VECTOR = ["W @ x", "x @ W", "transpose(W) @ x", "sum(W * x, axis = 1)"]
TRANSPOSITIONS = ["A @ B", "A @ transpose(B)", "transpose(A) @ B", "transpose(A) @ transpose(B)"]
# A holds m vectors of length n in its rows, and T in its columns.
BOTH_WAYS = "state A = normal([m, n])\nstate T = normal([n, m])\n"
ASSIGNED = "state Y = FORM\ngeneration { Y = FORM }\n"


def to_fill(elements: int, power: int = 1) -> Callable[[int], int]:
    return lambda n: max(elements // int(n**power), 16)


def along_each_axis(call: str, work: Callable[[int, int], float] = lambda n, m: n * m) -> Shape:
    forms = [f"{call}(A, axis = 1)", f"{call}(T, axis = 0)"]
    return Shape(BOTH_WAYS + ASSIGNED, forms, LENGTHS, to_fill(2**16), work)


def comparisons(n: int, m: int) -> float:
    return m * n * math.log2(n)


SHAPES = {
    "own-matrix-in-loop": Shape(
        """objective f(W: [h, h]) {
           var x = W[0]
           for t in 0..50 { x = clamp(FORM, -1, 1) + 0.1 }
           return sum(x)
           }
           state X = normal([m, n, n])
           state F = zeros([m])
           generation { F = f(X) }""",
        MATRIX_BY_VECTOR,
        [*WIDTHS, 200, 256],
        lambda n: 64,
        lambda n, m: 2 * 50 * m * n * n,
    ),
    "own-matrix": Shape(
        """state Ws = normal([m, n, n])
           state X = normal([m, n])
           state Y = X
           generation { Y = map(fn(W, x) = FORM, Ws, X) }""",
        MATRIX_BY_VECTOR,
        WIDTHS,
        to_fill(2**18, 2),
        lambda n, m: 2 * m * n * n,
    ),
    "shared-matrix-in-loop": Shape(
        """state W = normal([n, n])
           objective f(start: [d]) {
           var x = start
           for t in 0..50 { x = clamp(FORM, -1, 1) + 0.1 }
           return sum(x)
           }
           state X = normal([m, n])
           state F = zeros([m])
           generation { F = f(X) }""",
        MATRIX_BY_VECTOR,
        [*WIDTHS, 200, 256],
        lambda n: 64,
        lambda n, m: 2 * 50 * m * n * n,
    ),
    "shared-matrix": Shape(
        BOTH_WAYS + "state W = normal([n, n])\n" + ASSIGNED,
        ["A @ W", "A @ transpose(W)", "transpose(T) @ W", "W @ T"],
        [*WIDTHS, 256, 500, 512, 1000, 1024],
        lambda n: 256,
        lambda n, m: 2 * m * n * n,
    ),
    "own-products": Shape(
        """state As = normal([m, n, n])
           state Bs = normal([m, n, n])
           state Y = As
           generation { Y = map(fn(A, B) = FORM, As, Bs) }""",
        TRANSPOSITIONS,
        WIDTHS,
        to_fill(2**16, 2),
        lambda n, m: 2 * m * n**3,
    ),
    "sum": along_each_axis("sum"),
    "max": along_each_axis("max"),
    "argmin": along_each_axis("argmin"),
    "cumsum": along_each_axis("cumsum"),
    "sort": along_each_axis("sort", comparisons),
    "argsort": along_each_axis("argsort", comparisons),
    "distances": Shape(
        BOTH_WAYS + ASSIGNED,
        [
            "sum((A[:, none] - A[none]) ** 2, axis = 2)",
            "sum((T[:, :, none] - T[:, none]) ** 2, axis = 0)",
            "map(fn(a) = sum((A - a) ** 2, axis = 1), A)",
        ],
        [2, *WIDTHS],
        lambda n: 256,
        lambda n, m: 3 * m * m * n,
    ),
    "topk-by-length": Shape(
        BOTH_WAYS + ASSIGNED,
        ["map(fn(a) = topk(a, 5), A)"],
        [8, 16, 19, 20, 32, 33, 64, 100, 256, 257, 1000, 4096],
        to_fill(2**16),
        lambda n, m: n * m,
    ),
    "topk-by-count": Shape(
        "state A = normal([m, 1000])\n" + ASSIGNED,
        ["map(fn(a) = topk(a, n), A)"],
        [1, 2, 4, 8, 15, 16, 17, 32, 33, 64, 128, 250, 251, 500],
        lambda n: 64,
        lambda n, m: m * (1000 + 4 * comparisons(n, 1)),
    ),
    "gather": Shape(
        BOTH_WAYS + "state at = randint([m], m)\n" + ASSIGNED,
        ["A[at]", "map(fn(i) = A[i], at)"],
        LENGTHS,
        to_fill(2**16),
        lambda n, m: n * m,
    ),
    "gather-in-rows": Shape(
        BOTH_WAYS + "state at = randint([m, n], n)\nstate down = transpose(at)\n" + ASSIGNED,
        ["take_along(A, at, 1)", "take_along(T, down, 0)", "map(fn(a, i) = a[i], A, at)"],
        LENGTHS,
        to_fill(2**16),
        lambda n, m: n * m,
    ),
    "scatter": Shape(
        BOTH_WAYS + "state at = randint([m], m)\n" + ASSIGNED,
        [f"{call}(A, at, A)" for call in ("scatter", "scatter_add", "scatter_min")],
        LENGTHS,
        to_fill(2**16),
        lambda n, m: n * m,
    ),
    "convolution": Shape(
        """state frames = normal([8, 10, 10, n])
           objective f(k: [3, 3, c, o]) {
           var y = zeros([8, 8, 8, o])
           for i in 0..3 {
           for j in 0..3 {
           let window = frames[:, i + arange(8)][:, :, j + arange(8)]
           y = y + FORM
           }
           }
           return sum(abs(y))
           }
           state K = normal([m, 3, 3, n, n])
           state F = zeros([m])
           generation { F = f(K) }""",
        ["window @ k[i, j]", "window @ transpose(k[i, j])"],
        [1, 2, 3, 4, 7, 8, 12, 16, 17, 24, 32, 33, 64],
        lambda n: 32,
        lambda n, m: 2 * 9 * 512 * m * n * n,
    ),
    "filter": Shape(
        """state signal = normal([512 + n])
           fn looped(k) {
           var y = zeros([512])
           for i in 0..n { y = y + k[i] * signal[i + arange(512)] }
           return y
           }
           state K = normal([m, n])
           """
        + ASSIGNED,
        ["map(looped, K)", "map(fn(k) = signal[arange(512)[:, none] + arange(n)] @ k, K)"],
        [2, 3, 4, 5, 7, 8, 9, 16, 17, 32, 33, 64],
        lambda n: 64,
        lambda n, m: 2 * 512 * m * n,
    ),
}
