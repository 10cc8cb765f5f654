"""Many runs of one program, as `--runs` and `--sweep` make them."""

import itertools
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, NamedTuple

import numpy as np

from ._arguments import whole_number
from ._arrays import Array
from ._errors import InputError, RunError
from ._extras import import_extra
from ._history import History, columns_of, curves_of
from ._plots import plot_curves
from ._run import Budget, Run


class Outcome(NamedTuple):
    """What is kept of one of many runs. `params` are its swept ones."""

    seed: int
    params: dict[str, Any]
    stopped_by: str
    error: RunError | None
    generation: int
    evaluations: int
    state_hash: str | None
    states: dict[str, Array]
    tracks: dict[str, Array]
    history: History


class Runs(list[Outcome]):
    """What `Program.run_many` gives. The seed changes fastest, and then the last sweep."""

    def to_pandas(self) -> Any:
        """A `DataFrame` with a row for each run, and the columns of `--table`."""
        rows = []
        for number, run in enumerate(self):
            counts = {"generations": run.generation, "evaluations": run.evaluations}
            ending = {"stopped_by": run.stopped_by, "state_hash": run.state_hash}
            row = {"run": number, "seed": run.seed}
            for name, value in run.params.items():
                row[f"param.{name}" if name in {*row, *counts, *ending} else name] = value
            fields: dict[str, Any] = {**row, **counts, **ending}
            tracks = {
                f"track.{name}" if name in fields else name: value[None]
                for name, value in run.tracks.items()
            }
            rows.append(fields | {name: column[0] for name, column in columns_of(tracks)})
        return import_extra("pandas", "to_pandas").DataFrame(rows)

    def plot(self, *names: str, along: str = "evaluations", ax: Any = None, **style: Any) -> Any:
        """As `History.plot`, with a line for each run, and a colour for each swept value."""
        curves = [
            (name + "".join(f", {key}={value}" for key, value in run.params.items()), x, y)
            for run in self
            if run.history
            for name, x, y in curves_of(run.history, names, along)
        ]
        if not curves:
            raise InputError("these runs have no history")
        return plot_curves(curves, along, ax, {"alpha": 0.6, **style})

    def __repr__(self) -> str:
        return f"<{len(self)} runs, of which {sum(bool(run.error) for run in self)} failed>"


def plan_runs(
    runs: int, seed: int, sweep: Mapping[str, Iterable[Any]], params: Mapping[str, Any]
) -> list[tuple[int, dict[str, Any]]]:
    """The seed and the swept params of each."""
    runs = whole_number("runs", runs, 1)
    seed = whole_number("seed", seed, most=2**64 - runs)
    values = {}
    for name, given in sweep.items():
        values[name] = list(given) if np.iterable(given) and not isinstance(given, str) else []
        if not values[name]:
            raise InputError(f"the sweep of '{name}' must be one or more values, not {given!r}")
        if name in params:
            raise InputError(f"'{name}' is in both `params` and `sweep`")
    return [
        (seed + i, dict(zip(values, each, strict=True)))
        for each in itertools.product(*values.values())
        for i in range(runs)
    ]


class Runner:
    """`prepare` gives a run that has not been started, from its swept params."""

    def __init__(
        self,
        prepare: Callable[[dict[str, Any]], Run],
        budget: Budget,
        keeps_states: bool,
        keeps_history: bool,
    ) -> None:
        self._prepare, self._budget = prepare, budget
        self._keeps_states, self._keeps_history = keeps_states, keeps_history
        self._active: set[Run] = set()
        self._lock = threading.Lock()
        self._is_called_off = False

    def run(self, plan: Sequence[tuple[int, dict[str, Any]]], at_once: int) -> Runs:
        """An exception gets the runs that had ended as its `partial_result`."""
        ended: dict[int, Outcome] = {}

        def work(number: int) -> None:
            outcome = self._run_one(*plan[number])
            if not self._is_called_off:
                ended[number] = outcome

        try:
            if at_once == 1:
                for number in range(len(plan)):
                    work(number)
            else:
                self._share(work, len(plan), at_once)
        except BaseException as error:
            vars(error)["partial_result"] = Runs(ended[number] for number in sorted(ended))
            raise
        return Runs(ended[number] for number in sorted(ended))

    def _share(self, work: Callable[[int], None], count: int, at_once: int) -> None:
        pool = ThreadPoolExecutor(at_once)
        try:
            for future in as_completed([pool.submit(work, number) for number in range(count)]):
                future.result()
        except BaseException:
            with self._lock:
                self._is_called_off = True
                for run in self._active:
                    run.interrupt()
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def _run_one(self, seed: int, params: dict[str, Any]) -> Outcome:
        with self._prepare(params) as run:
            with self._lock:
                self._active.add(run)
            try:
                run._start(seed)
                # An interrupt that came during generation 0 is spent.
                if not self._is_called_off:
                    run._advance(self._budget)
                error = None
            except RunError as failure:
                error = failure
            finally:
                with self._lock:
                    self._active.remove(run)
            return Outcome(
                seed,
                params,
                run.stopped_by or "error",
                error,
                run.generation,
                run.evaluations,
                None if error else run.state_hash,
                dict(run.states) if self._keeps_states and not error else {},
                {} if error else dict(run.tracks),
                run.history if self._keeps_history else History(),
            )
