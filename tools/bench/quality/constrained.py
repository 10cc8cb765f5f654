"""Counts the runs that solve G1 to G24, with each solver's defaults and equal evaluations.

A run is solved once it has evaluated a feasible point within 1e-4 of the best known fitness, where
equalities hold within 1e-4. Each point counts once, whether the fitness, the constraints or both
were asked for. All solvers get the library's problems, and ISRES needs pymoo.
"""

import argparse
import contextlib
import functools
import importlib
import os
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize

BUILD = Path(os.environ.get("EVOC_BUILD", Path(__file__).resolve().parents[3] / "build"))
sys.path.insert(0, str(BUILD / "python"))

import pyevoc  # noqa: E402

TOLERANCE = 1e-4
# It asks for a point, and gives that point's values with its next question.
SCORER = """import problems, search
const NUMBER = 1
const g = problems.cec2006(NUMBER)
extern objective next_point(values: [m]) -> real[g.lower.size]
fn scored(x) = search.evaluate_each(g.f, reshape(x, [1, -1]))
fn row(p) = concat(p.fitness, p.values[0])
state bounds = [g.lower, g.upper]
state best_known = g.best_known
state is_equality = scored(g.lower).most[0] > 0
state values = row(scored(g.lower))
generation { values = row(scored(next_point(values))) }
"""
SEARCH = f"""import epsilon_de, problems
const NUMBER = 1
const g = problems.cec2006(NUMBER)
state s = epsilon_de.start(g.f, g.lower, g.upper)
generation {{ s = epsilon_de.step(s) }}
stop when s.best_violation == 0 and s.best_fitness <= g.best_known + {TOLERANCE}
"""


@functools.cache
def compiled(source: str, number: int) -> pyevoc.Program:
    return pyevoc.compile(source, defines={"NUMBER": number}, precision="f64", target="cpu")


class OverError(Exception):
    """The run has solved its problem, or has spent its budget."""


class Counted:
    """One of the problems. It gives columns of the fitness, inequalities and equalities."""

    def __init__(self, number: int, per_variable: int) -> None:
        self._scorer = compiled(SCORER, number).start(threads=1, history=False)
        facts = self._scorer.states
        self.equalities = int(facts["is_equality"].sum())
        self.inequalities = facts["is_equality"].size - self.equalities
        self.bounds = optimize.Bounds(*facts["bounds"])
        self.budget, self.is_solved = per_variable * self.bounds.lb.size, False
        self._target = float(facts["best_known"]) + TOLERANCE
        self._known: dict[bytes, Any] = {}
        self._least, self._most = self.ranges(TOLERANCE)
        self._scorer.ask()

    def __call__(self, x: Any) -> Any:
        if x.ndim == 1:
            if x.tobytes() not in self._known:
                self._evaluate(x[None])
            return self._known[x.tobytes()]
        if new := [row for row in x if row.tobytes() not in self._known]:
            self._evaluate(np.array(new[: self.budget - len(self._known)]))
        return np.array([self._known[row.tobytes()] for row in x])

    def ranges(self, tolerance: float) -> tuple[Any, Any]:
        counts = [self.inequalities, self.equalities]
        return np.repeat([-np.inf, -tolerance], counts), np.repeat([0, tolerance], counts)

    def _values(self, x: Any) -> Any:
        self._scorer.tell(x[None])
        return np.asarray(self._scorer.ask())[0]

    def _evaluate(self, rows: Any) -> None:
        is_last = len(self._known) + len(rows) >= self.budget
        values = np.array([self._values(row) for row in rows])
        self._known.update(zip((row.tobytes() for row in rows), values, strict=True))
        if (low := values[values[:, 0] <= self._target, 1:]).size:
            self.is_solved = bool(((low >= self._least) & (low <= self._most)).all(axis=1).any())
        if self.is_solved or is_last:
            raise OverError


def with_scipy(g: Counted, seed: int) -> None:
    limits = optimize.NonlinearConstraint(lambda x: g(x)[1:], *g.ranges(TOLERANCE))
    # Its polish refuses values that are not finite.
    with contextlib.suppress(ValueError):
        optimize.differential_evolution(lambda x: g(x)[0], g.bounds, constraints=limits, rng=seed)


def with_isres(g: Counted, seed: int) -> None:
    def evaluate(self: object, x: Any, out: dict[str, Any]) -> None:
        out["F"], out["G"], out["H"] = np.split(g(x), [1, 1 + g.inequalities], axis=1)

    base = importlib.import_module("pymoo.core.problem").Problem
    problem = type("Problem", (base,), {"_evaluate": evaluate})(
        g.bounds.lb.size, 1, g.inequalities, g.equalities, g.bounds.lb, g.bounds.ub
    )
    method = importlib.import_module("pymoo.algorithms.soo.nonconvex.isres").ISRES()
    importlib.import_module("pymoo.optimize").minimize(
        problem, method, ("n_eval", g.budget), seed=seed
    )


def with_minimize(g: Counted, seed: int) -> None:
    """It is given the equalities as they are, so it cannot gain from their tolerance."""
    limits = optimize.NonlinearConstraint(lambda x: g(x)[:, 1:], *g.ranges(0))
    given: dict[str, Any] = {"constraints": limits, "vectorized": True, "evaluations": g.budget}
    pyevoc.minimize(lambda x: g(x)[:, 0], g.bounds, seed=seed, threads=1, **given)


COUNTED = {"isres": with_isres, "scipy": with_scipy, "minimize": with_minimize}


def is_solved(solver: str, number: int, seed: int, per_variable: int) -> bool:
    g = Counted(number, per_variable)
    if solver == "epsilon_de":
        program = compiled(SEARCH, number)
        run = program.run(evaluations=g.budget, seed=seed, threads=1, history=False)
        return run.stopped_by == "stop" and run.evaluations <= g.budget
    with contextlib.suppress(OverError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        COUNTED[solver](g, seed)
    return g.is_solved


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solvers", nargs="+", choices=["epsilon_de", *COUNTED])
    # No feasible point of G20 is known.
    parser.add_argument("--problems", nargs="+", type=int, default=sorted({*range(1, 25)} - {20}))
    parser.add_argument("--seeds", type=int, default=15)
    parser.add_argument("--evaluations", type=int, default=10_000, help="for each variable")
    options = parser.parse_args()
    solvers = options.solvers or ["epsilon_de", *COUNTED]

    print(f"The runs that are solved, of {options.seeds}.\n")
    print(f"| Problem | {' | '.join(solvers)} |\n{'|---' * (len(solvers) + 1)}|")
    rows = []
    for number in options.problems:
        seeds = range(options.seeds)
        rows.append(
            [sum(is_solved(s, number, k, options.evaluations) for k in seeds) for s in solvers]
        )
        print(f"| G{number} | {' | '.join(map(str, rows[-1]))} |", flush=True)
    print(f"| **All** | {' | '.join(map(str, np.sum(rows, axis=0)))} |")


if __name__ == "__main__":
    main()
