"""Nodes a second: evoc and Operon score the same trees, which a run of Operon has evolved."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyevoc
import pyoperon
from numpy.typing import NDArray
from pyoperon.sklearn import SymbolicRegressor

ARITHMETIC = ("add", "sub", "mul", "div")
USUAL = (*ARITHMETIC, "square", "sqrt", "exp", "log", "sin", "cos")
TREES, MAX_SIZE, TURNS = 1000, 50, 5

_SOURCE = """import primitives, regression, trees
const FUNCTIONS = primitives.{functions}
input x: real[n, d]
input y: real[n]
input op: int[count, length]
input value: real[count, length]
input size: int[count]
let data = regression.table(x, y)
state population = map(fn(o, v, s) = trees.make(FUNCTIONS, o, v, s), op, value, size)
state error = zeros([count])
generation {{
  # So that no generation's work is that of the one before.
  population = population[roll(arange(count), 1, 0)]
  error = map(fn(t) = regression.fit(t, FUNCTIONS, data).error, population)
}}
"""


def in_evo(trees: list[Any], functions: tuple[str, ...], names: list[int]) -> dict[str, Any]:
    """Both lists are postfix, but Operon has a function's first argument last."""
    kinds = [getattr(pyoperon.NodeType, name.capitalize()) for name in functions]
    op, value = np.zeros((len(trees), MAX_SIZE), np.int32), np.zeros((len(trees), MAX_SIZE))
    for row, tree in enumerate(trees):
        stack: list[list[tuple[int, float]]] = []
        for node in tree.Nodes:
            arguments = [each for _ in range(node.Arity) for each in stack.pop()]
            if node.Arity:
                stack.append([*arguments, (-1 - kinds.index(node.Type), 0)])
            else:
                variable = 1 + names.index(node.HashValue) if node.IsVariable else 0
                stack.append([(variable, node.Value)])
        op[row, : tree.Length], value[row, : tree.Length] = zip(*stack[0], strict=True)
    return {"op": op, "value": value, "size": np.array([tree.Length for tree in trees])}


def seconds_of(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(functions: tuple[str, ...], rows: int) -> str:
    x = np.random.default_rng(0).uniform(1, 5, (rows, 5))
    y = x[:, 0] * x[:, 1] / (x[:, 2] + np.sin(x[:, 3] * x[:, 4]) ** 2)
    symbols = ",".join([*functions, "constant", "variable"])
    search = SymbolicRegressor(symbols, generations=50, max_length=MAX_SIZE, random_state=0)
    search.fit(x[:1000], y[:1000])
    individuals = [each for each in search.individuals_ if each.Genotype.Length <= MAX_SIZE][:TREES]
    trees = [each.Genotype for each in individuals]
    inputs = {"x": x, "y": y, **in_evo(trees, functions, list(search.variables_))}
    source = _SOURCE.format(functions="usual" if functions == USUAL else "arithmetic")
    run = pyevoc.compile(source, inputs=inputs, target="cpu").run(1, threads=1)

    table = np.asfortranarray(np.column_stack([x, y]))
    dataset, everything = pyoperon.Dataset(table), pyoperon.Range(0, rows)
    problem = pyoperon.Problem(dataset)
    problem.TrainingRange = everything
    problem.Target = max(dataset.Variables, key=lambda variable: variable.Index)
    problem.InputHashes = list(search.variables_)
    dispatch, metric = pyoperon.DispatchTable(), pyoperon.NMSE()
    evaluator = pyoperon.Evaluator(problem, dispatch, metric, True)
    random, values = pyoperon.RandomGenerator(0), np.zeros(len(trees) * rows, np.float32)

    def score() -> NDArray[Any]:
        return np.array([evaluator(random, each)[0] for each in individuals])

    agree = np.isclose(np.roll(run.states["error"], -1), score(), rtol=1e-2).mean()
    if agree < 0.9:
        raise SystemExit(f"only {agree:.0%} of the trees have the same error on both sides")
    ours, theirs = [], []
    nodes = int(inputs["size"].sum()) * rows
    for _ in range(TURNS):
        ours.append(3 * nodes / seconds_of(lambda: run.advance(3)))
        alone = seconds_of(lambda: pyoperon.EvaluateTrees(trees, dataset, everything, values, 1))
        theirs.append(nodes / min(alone, seconds_of(score)))
    ratios = np.divide(ours, theirs)
    cells = [
        "+ - * /" if functions == ARITHMETIC else "The usual ten",
        f"{rows:,}",
        f"{inputs['size'].mean():.0f}",
        f"{statistics.median(ours) / 1e9:.1f}",
        f"{statistics.median(theirs) / 1e9:.1f}",
        f"{np.median(ratios):.1f} ({ratios.min():.1f} to {ratios.max():.1f})",
        f"{agree:.1%}",
    ]
    return f"| {' | '.join(cells)} |"


def report() -> None:
    print("| Functions | Rows | Mean size | evoc, 10⁹ nodes/s | Operon | Ratio | Same error |")
    print("|---|---|---|---|---|---|---|")
    for functions in (ARITHMETIC, USUAL):
        for rows in (1000, 10_000):
            print(compare(functions, rows), flush=True)
