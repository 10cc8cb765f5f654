"""A search whose objective is compiled into it, so that Python looks at it only now and then."""

import math
from collections.abc import Mapping
from contextlib import suppress
from importlib import resources
from typing import Any

from .._arrays import Array
from .._convergence import CALM_BATCHES, Point, Summary
from .._errors import InputError
from .._library import find_algorithm
from .._program import Precision, Target
from .._program_cache import compile_for
from .._run import Budget, Run
from .._search import Search, WithoutPlaces
from .objective import CompiledObjective

# Between two looks a search grows longer by so many sixths, so it may run that far past its end.
_GROWTH, _GROWTH_TO_A_FIXED_END = 1, 18
# No algorithm evaluates more than so many populations in a generation. One that measures slopes
# has a point for each variable and one more in such a population, whatever its size.
MOST_POPULATIONS = 4

_SCHEDULE = f"""
param growth: int = 1
state look = i64({CALM_BATCHES - 1})
"""
_SCHEDULING = f"""
  if gen == look {{ look = look + maximum({CALM_BATCHES}, look * growth // 6) }}
"""
_WATCH = f"""{resources.files(__package__).joinpath("watch.evo").read_text()}
param closing: i64 = 0
state summaries = stack(summary(s, 0))[zeros([{CALM_BATCHES}], int)]
"""
_WATCHING = f"""
  if gen > look - {CALM_BATCHES} or evaluations + {CALM_BATCHES + 2} * s.fitness.size >= closing {{
    summaries[gen % {CALM_BATCHES}] = summary(s, gen)
  }}"""


class CompiledSearch:
    """It keeps summaries of the generations before each look, and of all from `closing` on."""

    def __init__(
        self,
        algorithm: str,
        seed: int,
        arguments: Mapping[str, Any],
        objective: CompiledObjective,
        precision: Precision,
        target: Target,
        threads: int | None,
        has_fixed_end: bool,
    ) -> None:
        self._growth = _GROWTH_TO_A_FIXED_END if has_fixed_end else _GROWTH
        self._seed, self.row = seed, objective.row
        self._without_places = WithoutPlaces(algorithm, holds_a_trace=True)
        found = find_algorithm(algorithm)
        # An operator that the caller may replace takes its steps from no state of the search.
        self.has_fixed_mutation = not {"mutation", "variation"}.isdisjoint(found.step)
        self._objective = objective
        objectives = max(objective.objective.shape, default=1)
        search = Search(found, arguments, objectives, 0, 0)
        self._is_watched = objectives == 1
        watch, watching = (_WATCH, _WATCHING) if self._is_watched else ("", "")
        source = search.write(objective.definition(), _SCHEDULE + watch, watching + _SCHEDULING)
        self._params = search.params
        self._inputs = {**search.inputs, **objective.inputs()}
        with self._without_places:
            program = compile_for(source, self._inputs, precision, target)
        self._run = Run(program._bundle, program._target, threads, history=False)
        self._all_states = self._run._states()
        self.states = self._all_states._within("s.")
        types = self._run._types["states"]
        self.rows = types["s.fitness"][1][0]
        # `auto` also evaluates the population of one of its methods.
        methods = [types.get(f"s.{name}.fitness") for name in ("gaussian", "evolution")]
        self.most_in_a_generation = MOST_POPULATIONS * max(self.rows, self.row.size + 1)
        self.most_in_a_generation += max((each[1][0] for each in methods if each), default=0)
        self.generation, self.evaluations = -1, 0
        self.best = Point(self.row, math.nan, math.nan)
        self._look, self._seen = 0, -1

    def start(self, closing: int = 0) -> None:
        """`closing` counts this search's evaluations."""
        params = self._params | {"growth": self._growth}
        params |= {"closing": closing} if self._is_watched else {}
        with self._without_places:
            self._run._prepare(params, self._inputs)
            self._run._start(self._seed)
        self._read_progress()

    def advance(self, evaluations: int, seconds: float | None) -> None:
        """To the next look, or by about so many evaluations; but by a generation at least."""
        if self._look <= self.generation:
            self._look = int(self._all_states["look"])
        try:
            with self._without_places:
                if evaluations > 0:
                    most = min(self._look - self.generation, 2**30)
                    self._run._advance(Budget(most, self.evaluations + evaluations, seconds))
                if evaluations <= 0 or self._run.generation == self.generation:
                    self._run._advance(Budget(1, None, None))
        except KeyboardInterrupt:
            # A generation that was abandoned has taken the states with it.
            with suppress(InputError):
                self._read_progress()
            raise
        self._read_progress()

    def new_summaries(self) -> list[tuple[Summary, Point]]:
        """Of each generation that has one since the last call, with the best point up to there."""
        table = self._all_states["summaries"]
        numbers = table[:, :6].tolist()
        points = table[:, 6:].reshape(len(table), 4, -1).astype(self.row.dtype, copy=False)
        found = []
        for row in table[:, 0].argsort().tolist():
            generation, median, score, violation, best_score, best_violation = numbers[row]
            if generation > self._seen:
                self._seen = generation
                leader = Point(points[row, 0], score, violation)
                batch = Summary(leader, median, points[row, 2:])
                found.append((batch, Point(points[row, 1], best_score, best_violation)))
        return found

    def in_own_units(self, x: Array, violation: float) -> float:
        """The violation that the search has found at `x`."""
        return self._objective.in_own_units(x, violation)

    def _standing(self) -> list[bool]:
        """As for an `Optimizer`."""
        return [bool(self.states["is_polished"]), bool(self.states["agreed"])]

    def _read_progress(self) -> None:
        if self._is_watched:
            states = self.states
            violation = float(states["best_violation"]) if self._objective.has_constraints else 0.0
            self.best = Point(states["best_x"], float(states["best_fitness"]), violation)
        self.generation, self.evaluations = self._run.generation, self._run.evaluations
