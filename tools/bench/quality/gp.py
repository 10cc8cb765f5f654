"""Runs gp beside Operon on one thread, and prints its tables of quality and of speed."""

import argparse
import time
import warnings
from collections.abc import Callable
from typing import Any

import gp_nodes
import numpy as np
import pyevoc
import pyoperon.sklearn
from feynman import REPORTED, Equation
from numpy.typing import NDArray
from sklearn.datasets import load_diabetes, load_linnerud
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler

Maker = Callable[[int, int], Any]


def evoc(seconds: int, seed: int) -> Any:
    return pyevoc.SymbolicRegressor(seconds=seconds, threads=1, random_state=seed)


def operon(**settings: Any) -> Maker:
    """With gp's functions, and with no limit but the time."""
    return lambda seconds, seed: pyoperon.sklearn.SymbolicRegressor(
        ",".join([*gp_nodes.USUAL, "constant", "variable"]),
        generations=10**9,
        max_evaluations=10**12,
        max_time=seconds,
        random_state=seed,
        **settings,
    )


SOLVERS: dict[str, Maker] = {
    "evoc": evoc,
    "Operon": operon(),
    # By default Operon tunes no constants, and does not look for small trees.
    "Operon, tuned": operon(
        optimizer_iterations=5,
        objectives=["nmse", "length"],
        population_size=200,
        max_length=31,
        epsilon=1e-12,
        model_selection_criterion="bayesian_information_criterion",
    ),
}


def predictions(model: Any, train: Any, test: NDArray[Any]) -> tuple[NDArray[Any], float]:
    """With the processor's seconds of the fit."""
    start = time.process_time()
    model.fit(*train)
    spent = time.process_time() - start
    return np.nan_to_num(model.predict(test).astype(float), nan=1e30), spent


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")


def judge(model: Any, equation: Equation, seed: int) -> tuple[bool, float, float]:
    """Whether it recovers the equation, its 1 - R² on new points, and its seconds.

    A close approximation is told from the equation by ranges that are twice as wide each way.
    """
    (x, y), (far, truth) = equation.sample(10_000, 1000), equation.sample(10_000, 1001, 2)
    found, spent = predictions(model, equation.sample(1000, seed), np.concatenate([x, far]))
    error = np.mean((found[: len(y)] - y) ** 2) / y.var()
    misses = np.abs(found[len(y) :] - truth) / (np.abs(truth) + y.std())
    return error < 1e-9 and np.quantile(misses, 0.95) < 1e-4, error, spent


def feynman(solvers: dict[str, Maker], seconds: int, seeds: int) -> None:
    head("Equation", *solvers)
    results = np.zeros((len(REPORTED), len(solvers), seeds, 3))
    for equation, own in zip(REPORTED, results, strict=True):
        for make, runs in zip(solvers.values(), own, strict=True):
            runs[:] = [judge(make(seconds, seed), equation, seed) for seed in range(seeds)]
        cells = (", ".join("yes" if run[0] else f"{run[1]:.0e}" for run in runs) for runs in own)
        row(f"{equation.name}: `{equation.formula}`", *cells)
    recovered, errors, spent = np.moveaxis(results, -1, 0)
    row(f"Runs that recover it, of {len(REPORTED) * seeds}", *(recovered > 0).sum(axis=(0, 2)))
    row("Runs with R² above 0.999", *(errors < 1e-3).sum(axis=(0, 2)))
    row("Mean processor seconds of a run", *spent.mean(axis=(0, 2)).round(2))


def bundled(solvers: dict[str, Maker], seconds: int, seeds: int) -> None:
    exercises, body = load_linnerud(return_X_y=True)
    tables = {"diabetes": load_diabetes(return_X_y=True), "linnerud": (exercises, body[:, 1])}
    solvers = {**solvers, "A linear model": lambda seconds, seed: LinearRegression()}
    head("Data", *solvers)
    for name, (given, y) in tables.items():
        x, cells = StandardScaler().fit_transform(given), []
        for make in solvers.values():
            scores, spent = [], []
            for seed in range(seeds):
                for train, test in KFold(5, shuffle=True, random_state=seed).split(x):
                    found, cost = predictions(make(seconds, seed), (x[train], y[train]), x[test])
                    scores.append(r2_score(y[test], found))
                    spent.append(cost)
            cells.append(f"{np.median(scores):.3f} ({min(scores):.3g}), {np.mean(spent):.1f} s")
        row(name, *cells)


def main() -> None:
    parts = ("nodes", "feynman", "bundled")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--solvers", nargs="+", choices=SOLVERS, default=list(SOLVERS))
    parser.add_argument("--seconds", type=int, default=3, help="of each fit")
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    solvers = {name: SOLVERS[name] for name in options.solvers}
    warnings.simplefilter("ignore")
    for part in options.parts:
        if part == "nodes":
            gp_nodes.report()
        else:
            # Compiling is not timed.
            evoc(1, 0).fit([[1], [2]], [1, 2])
            (feynman if part == "feynman" else bundled)(solvers, options.seconds, options.seeds)
        print()


if __name__ == "__main__":
    main()
