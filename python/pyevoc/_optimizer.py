"""Ask and tell, for any algorithm of the library."""

import functools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from ._arguments import whole_number
from ._arrays import Array, to_scores
from ._compiler import FilePath
from ._errors import LOCATED, Error, InputError, RunError
from ._program import Precision, Program, Target, compile
from ._run import Run
from ._search import Search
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
        found, arguments = read_setup(algorithm, bounds, x0, size, options, objectives, descriptors)
        if algorithm == AUTO:
            add_first_steps(found, arguments)
            if "max_size" in found.start:
                first = arguments.get("size", gaussian_size(count_variables(arguments)))
                arguments.setdefault("max_size", _GROWTH * first)
        self._algorithm = found.name
        search = Search(found, arguments, **self._columns)
        shapes = tuple((name, array.shape) for name, array in search.inputs.items())
        with self._without_places():
            program = _compile(search.source, shapes, precision, target)
            self._run = Run(program._bundle, program._target, threads, history=False)
            self._run._prepare(search.params, search.inputs)
            if resume is None:
                self._run._start(seed)
            else:
                self._run._resume(resume)
        self._source = search.source
        self._rows: int | None = None
        self._behaviours: Array | None = None

    def ask(self) -> Array:
        """The next candidates, one to a row. Until `tell`, it gives the same ones again."""
        with self._without_places():
            self._describe()
            rows = self._run.ask()
            # A handler of SIGINT that raises nothing wants the search to go on.
            while rows is None and self._run.stopped_by == "interrupt":
                rows = self._run.ask()
        if rows is None:
            raise RunError(f"{self._algorithm} has nothing more to ask ({self._run.stopped_by})")
        self._rows = len(rows)
        return rows

    def tell(self, fitness: Any, constraints: Any = None, descriptors: Any = None) -> None:
        """Takes the results, in the order of the rows. NaN marks a failed row.

        A row is feasible if all its constraints are at most 0.
        """
        if self._rows is None:
            raise InputError("nothing has been asked, so there is nothing to tell")
        parts = {}
        given = (fitness, constraints, descriptors)
        for (kind, columns), values in zip(self._columns.items(), given, strict=True):
            if columns and values is not None:
                shape = (self._rows, columns) if columns > 1 else (self._rows,)
                what = "the scores" if kind == "objectives" else f"the {kind}"
                parts[kind] = to_scores(values, shape, what)
            elif columns or values is not None:
                verb = "needs" if columns else "takes no"
                raise InputError(f"the optimizer has {kind}={columns}, so tell {verb} {kind}")
        self._rows, self._behaviours = None, parts.pop("descriptors", None)
        with self._without_places():
            self._run.tell(np.column_stack(list(parts.values())))
            self._describe()

    def checkpoint(self, path: FilePath, /) -> None:
        """Writes a checkpoint, between generations."""
        self._run.checkpoint(path)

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
    def best_x(self) -> Array:
        """The best individual of all the whole generations."""
        return self._best("best_x")

    @property
    def best_fitness(self) -> float:
        return float(self._best("best_fitness"))

    @property
    def best_violation(self) -> float:
        """The sum of the best individual's constraints that are above 0."""
        return float(self._best("best_violation")) if self._columns["constraints"] else 0.0

    @property
    def states(self) -> Mapping[str, Array]:
        """The fields of the algorithm's state, such as `x` and `fitness`, between generations."""
        return self._run._states()._within("s.")

    @property
    def source(self) -> str:
        """The Evo program that it runs."""
        return self._source

    def __repr__(self) -> str:
        return f"<Optimizer {self._algorithm} at generation {self.generation}>"

    def _describe(self) -> None:
        """The program asks for the descriptors after the scores, and Ctrl-C may come between."""
        if self._behaviours is not None and self._run.asking == "describe":
            self._run.tell(self._behaviours)

    def _best(self, name: str) -> Array:
        if self._columns["objectives"] > 1:
            raise InputError("several objectives have no best; see states['x'] and ['fitness']")
        return self._run.tracks[name]

    @contextmanager
    def _without_places(self) -> Iterator[None]:
        """The library's checks point at a line that the user did not write."""
        try:
            yield
        except Error as error:
            if place := LOCATED.match(str(error)):
                raise InputError(f"{self._algorithm}: {place['reason']}") from None
            raise


@functools.lru_cache(maxsize=32)
def _compile(
    source: str,
    shapes: tuple[tuple[str, tuple[int, ...]], ...],
    precision: Precision,
    target: Target,
) -> Program:
    """Even a hit in the compile cache takes a process, which is longer than many a search."""
    inputs = {name: np.zeros(shape, np.float32) for name, shape in shapes}
    return compile(source, inputs=inputs, precision=precision, target=target)
