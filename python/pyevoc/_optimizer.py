"""Ask and tell, for any algorithm of the library."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ._archive import Archive
from ._arguments import whole_number
from ._arrays import Array, to_numpy, to_scores
from ._batch_file import OpenBatch, read_batch, write_batch
from ._compiler import FilePath
from ._errors import InputError, RunError
from ._fingerprint import check_same, describe
from ._front import Front, find_front, read_population
from ._library import Algorithm
from ._names import read_names
from ._program import Precision, Target
from ._program_cache import compile_for
from ._replay import Replay
from ._run import Run
from ._search import Search, WithoutPlaces
from ._setup import AUTO, add_first_steps, count_variables, gaussian_size, read_setup

# With "auto", CMA-ES's restarts double its population up to this many times the first.
_GROWTH = 16


class Optimizer:
    """One of the library's algorithms, whose candidates you evaluate. Smaller scores are better.

    "auto" picks one that suits the other arguments, and may pick another in a later release.

    `bounds` is a pair (low, high) for each variable, or SciPy's `Bounds`. `x0` is the first mean,
    or a point or rows of the first population. `options` holds any other arguments of the
    algorithm's `start` and `step`. `objectives`, `constraints` and `descriptors` are the numbers of
    each that `tell` gets for a row. `resume` names a checkpoint of the same arguments.

    `bounds` may also map names to `Real`, `Integer` and `Categorical` variables. `integrality` is
    SciPy's: whether each variable of a list is an integer.
    """

    def __init__(
        self,
        algorithm: str,
        bounds: Any = None,
        *,
        x0: Any = None,
        size: int | None = None,
        seed: int = 0,
        options: Mapping[str, Any] | None = None,
        objectives: int = 1,
        constraints: int = 0,
        descriptors: int = 0,
        integrality: Any = None,
        precision: Precision = "f64",
        target: Target = "cpu",
        threads: int | None = None,
        resume: FilePath | None = None,
    ) -> None:
        self._columns = {
            "objectives": whole_number("objectives", objectives, 1),
            "constraints": whole_number("constraints", constraints),
            "descriptors": whole_number("descriptors", descriptors),
        }
        self._is_plain = sum(self._columns.values()) == 1
        found, arguments = read_setup(
            algorithm, bounds, x0, size, options, objectives, descriptors, integrality, constraints
        )
        self._names = read_names(bounds)
        if algorithm == AUTO:
            add_first_steps(found, arguments)
            if "max_size" in found.start:
                first = arguments.get("size", gaussian_size(count_variables(arguments)))
                arguments.setdefault("max_size", _GROWTH * first)
        self._algorithm = found.name
        self._grid_cells = arguments.get("cells", 10) if found.name == "map_elites" else None
        search = self._write_search(found, arguments)
        self._without_places = WithoutPlaces(found.name)
        self._source = search.source
        self._arguments = {"algorithm": found.name, "precision": precision, **self._columns}
        self._arguments |= {f"options.{name}": describe(value) for name, value in arguments.items()}
        self._arguments |= describe(self._names.settings) if self._names else {}
        # The size of the batch that has been asked, and its results if they come in parts.
        self._rows: int | None = None
        self._parts: _Parts | None = None
        self._behaviours: Array | None = None

        def make_run() -> Run:
            run = Run(program._bundle, program._target, threads, history=False)
            run._prepare(search.params, search.inputs)
            return run

        with self._without_places:
            program = compile_for(search.source, search.inputs, precision, target)
            if resume is None:
                self._replay = Replay(make_run, seed, None)
                self._run = self._replay.open()
            elif batch := read_batch(os.fspath(resume)):
                check_same(
                    os.fspath(resume), batch.arguments, json.loads(json.dumps(self._arguments))
                )
                self._replay = Replay(make_run, batch.seed, batch.base)
                self._run = self._replay.open()
                self._reopen(batch, os.fspath(resume))
            else:
                self._run = make_run()
                self._run._resume(resume)
                self._replay = Replay(make_run, self._run.seed, Path(resume).read_bytes())

    def ask(self) -> Any:
        """The next candidates, one to a row. Until all are told, it gives the same ones again.

        If the variables have names, they are a list of dictionaries.
        """
        rows = self._ask_rows()
        return [self._names.named(row) for row in rows] if self._names else rows

    def _ask_rows(self) -> Array:
        with self._without_places:
            self._describe()
            rows = self._run.ask()
            # A handler of SIGINT that raises nothing wants the search to go on.
            while rows is None and self._run.stopped_by == "interrupt":
                rows = self._run.ask()
        if rows is None:
            raise RunError(f"{self._algorithm} has nothing more to ask ({self._run.stopped_by})")
        self._rows = len(rows)
        return rows

    def tell(
        self, fitness: Any, constraints: Any = None, descriptors: Any = None, *, rows: Any = None
    ) -> None:
        """Takes the results, in the order of the rows. NaN marks a failed row.

        `rows` is the position of one row in the batch, or those of several. The search goes on
        once every row has been told. A row is feasible if all its constraints are at most 0.
        """
        if self._rows is None:
            raise InputError("nothing has been asked, so there is nothing to tell")
        if rows is None and constraints is None and descriptors is None and self._is_plain:
            results = to_scores(fitness, (self._rows,), "the scores").copy()
            self._rows = self._parts = None
            with self._without_places:
                return self._answer(results)
        positions = None if rows is None else self._read_positions(rows, self._rows)
        count = self._rows if positions is None else positions.size
        results, start = np.empty((count, sum(self._columns.values()))), 0
        given = (fitness, constraints, descriptors)
        for (kind, columns), values in zip(self._columns.items(), given, strict=True):
            if columns and values is not None:
                what = "the scores" if kind == "objectives" else f"the {kind}"
                if positions is not None and not positions.ndim:
                    values = to_numpy(values, what)[None]
                scores = to_scores(values, (count, columns) if columns > 1 else (count,), what)
                results[:, start : start + columns] = scores.reshape(count, columns)
                start += columns
            elif columns or values is not None:
                verb = "needs" if columns else "takes no"
                raise InputError(f"the optimizer has {kind}={columns}, so tell {verb} {kind}")
        if positions is not None:
            parts = self._parts = self._parts or self._no_parts(self._rows)
            parts.told[positions.ravel()] = results
            if np.count_nonzero(parts.is_told) + count < self._rows:
                parts.is_told[positions.ravel()] = True
                return
            results = parts.told
        self._rows = self._parts = None
        if descriptors is not None:
            split = results.shape[1] - self._columns["descriptors"]
            results, self._behaviours = results[:, :split], results[:, split:]
        with self._without_places:
            self._answer(results)
            self._describe()

    def __reduce__(self) -> NoReturn:
        raise TypeError("an Optimizer cannot be pickled or copied; store it with `checkpoint`")

    def checkpoint(self, path: FilePath, /) -> None:
        """Writes a checkpoint. In mid-batch, it keeps the results that have been told."""
        if not self.asking:
            self._run.checkpoint(path)
            return
        was_asked = self._rows
        rows = self._ask_rows()
        self._rows = was_asked
        parts = self._parts or self._no_parts(len(rows))
        base, answers = self._replay.last_checkpoint(), self._replay.answers
        batch = OpenBatch(self._arguments, self._run.seed, base, answers, rows, *parts)
        write_batch(os.fspath(path), batch)

    @property
    def pending(self) -> Array:
        """The positions of the rows that have been asked and not yet told."""
        if self._parts:
            return np.flatnonzero(~self._parts.is_told)
        return np.arange(self._rows or 0)

    @property
    def asking(self) -> bool:
        """Whether a generation is under way, and waits for scores."""
        return self._run.asking is not None

    @property
    def generation(self) -> int:
        """The last whole generation. The first population is generation 0; until then it is -1."""
        return self._run.generation

    @property
    def evaluations(self) -> int:
        """Up to the end of that generation."""
        return self._run.evaluations

    @property
    def best_x(self) -> Any:
        """The best individual of all the whole generations."""
        x = self._best("best_x")
        return self._names.named(x) if self._names else x

    @property
    def best_fitness(self) -> float:
        return float(self._best("best_fitness"))

    @property
    def best_violation(self) -> float:
        """The sum of the best individual's constraints that are above 0. "auto" weighs them."""
        return float(self._best("best_violation")) if self._columns["constraints"] else 0.0

    @property
    def states(self) -> Mapping[str, Array]:
        """The fields of the algorithm's state, such as `x` and `fitness`, between generations."""
        return self._run._states()._within("s.")

    @property
    def front(self) -> Front:
        """With several objectives, the population's feasible points that no other dominates."""
        front = find_front(*read_population(self.states))
        return front._replace(x=self._names.named(front.x)) if self._names else front

    @property
    def archive(self) -> Archive:
        """With quality diversity, the elites."""
        return Archive.of(self.states, cells=self._grid_cells)

    @property
    def source(self) -> str:
        """The Evo program that it runs."""
        return self._source

    def __repr__(self) -> str:
        return f"<Optimizer {self._algorithm} at generation {self.generation}>"

    def _write_search(self, algorithm: Algorithm, arguments: Mapping[str, Any]) -> Search:
        return Search(algorithm, arguments, **self._columns)

    def _tell_and_ask(self, scores: Array, violations: Array | None) -> tuple[Array | None, bool]:
        """For `minimize`, which needs neither states nor checkpoints in between.

        Gives the next rows, if it has them yet; and whether a generation has ended.
        """
        if not self._is_plain:
            self.tell(scores, violations)
            return None, not self.asking
        with self._without_places:
            return self._run._tell_and_ask(scores)

    def _standing(self) -> list[bool]:
        """Of the library's `auto`: whether it has polished its best point, and has agreed on it."""
        return list(self._run.tracks["standing"])

    def _describe(self) -> None:
        """The program asks for the descriptors after the scores, and Ctrl-C may come between."""
        if self._behaviours is not None and self._run.asking == "describe":
            self._answer(self._behaviours)

    def _answer(self, results: Array) -> None:
        run, replay = self._run, self._replay
        replay.answers.append(results)
        try:
            run.tell(results)
        except BaseException:
            replay.recover(run)
            raise
        if run.stopped_by is not None:
            replay.end_generation(run)

    def _read_positions(self, rows: Any, count: int) -> Array:
        positions = to_numpy(rows, "`rows`")
        if positions.ndim > 1 or (positions.size and positions.dtype.kind not in "iu"):
            raise InputError(
                f"`rows` must be a row's position in the batch, or a list of them, not {rows!r}"
            )
        seen: set[int] = set()
        for position in positions.ravel().tolist():
            if not 0 <= position < count:
                raise InputError(f"there is no row {position}; the batch has {count}")
            if position in seen or (self._parts and self._parts.is_told[position]):
                raise InputError(f"row {position} has been told already")
            seen.add(position)
        return positions.astype(np.intp)

    def _no_parts(self, rows: int) -> "_Parts":
        return _Parts(np.full((rows, sum(self._columns.values())), np.nan), np.zeros(rows, bool))

    def _reopen(self, batch: OpenBatch, path: str) -> None:
        for answer in batch.answers:
            self._run.ask()
            self._answer(answer)
        rows = self._ask_rows()
        if not np.array_equal(rows, batch.rows, equal_nan=True):
            raise InputError(
                f"'{path}' waits for other rows than {self._algorithm} asks for. It was written by "
                "a release that searches differently; finish its batch with that one"
            )
        self._parts = _Parts(batch.told, batch.is_told)

    def _best(self, name: str) -> Array:
        if self._columns["objectives"] > 1:
            raise InputError("several objectives have no best; see `front`")
        return self._run.tracks[name]


class _Parts(NamedTuple):
    told: Array
    is_told: Array
