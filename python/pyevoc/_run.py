"""One run of a program."""

import functools
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np

from . import _runtime
from ._archive import Archive
from ._arguments import check_known, describe_unknown, non_negative, whole_number
from ._arrays import Array, TensorType, flatten, from_bytes, to_bytes, to_scores
from ._compiler import FilePath, Recipe
from ._errors import Error, InputError, RunError, warn
from ._front import Front, find_front, read_population
from ._history import History
from ._sessions import Session, Turns
from ._workers import Map, Workers, read_workers

Externs = Mapping[str, Callable[[Array], Any] | str]

_MOST_EVALUATIONS = 2**63 - 1
_BUDGET_PARAM = "run:evaluations"


class Budget(NamedTuple):
    """The generations are further ones, and the evaluations are the total."""

    generations: int | None
    evaluations: int | None
    seconds: float | None

    @classmethod
    def of(cls, generations: object, evaluations: object, seconds: object) -> "Budget":
        return cls(
            None if generations is None else whole_number("generations", generations),
            None
            if evaluations is None
            else whole_number("evaluations", evaluations, most=_MOST_EVALUATIONS),
            None if seconds is None else non_negative("seconds", seconds),
        )


class Arrays(Mapping[str, Array]):
    """Reads an array each time that it is looked up."""

    def __init__(
        self, kind: str, types: Mapping[str, TensorType], read: Callable[[str], bytearray]
    ) -> None:
        self._kind, self._types, self._read = kind, types, read

    def __getitem__(self, name: str) -> Array:
        if name not in self._types:
            raise KeyError(describe_unknown(self._kind, name, self._types))
        return from_bytes(self._read(name), *self._types[name])

    def __contains__(self, name: object) -> bool:
        return name in self._types

    def __iter__(self) -> Iterator[str]:
        return iter(self._types)

    def __len__(self) -> int:
        return len(self._types)

    def __repr__(self) -> str:
        types = (
            f"{name}: {element}{list(shape)}" for name, (element, shape) in self._types.items()
        )
        return f"<{self._kind}s {', '.join(types)}>"

    def _within(self, prefix: str) -> "Arrays":
        """Those whose names have that prefix, without it."""
        types = {
            name.removeprefix(prefix): type
            for name, type in self._types.items()
            if name.startswith(prefix)
        }
        return Arrays(self._kind, types, lambda name: self._read(prefix + name))


class Run:
    """What `Program.run`, `start` and `resume` give. It serves one call at a time.

    A call that runs generations releases the GIL. After Ctrl-C or an objective's exception, the run
    is at its last whole generation, and can go on.
    """

    def __init__(
        self,
        bundle: _runtime.Bundle,
        target: str,
        threads: int | None,
        history: bool,
        recipe: Recipe | None = None,
    ) -> None:
        threads = 0 if threads is None else whole_number("threads", threads, 1, 4096)
        session = Session(bundle, target, threads)
        session.keeps_history = bool(history)
        if recipe:
            session.expect_faults()
        self._alone, self._recipe = Turns(session), recipe
        self._types = {
            kind: {name: (element, tuple(shape)) for name, element, shape in values}
            for kind, values in bundle.values().items()
        }
        self._takes_budget = bool(self._types["params"].pop(_BUDGET_PARAM, None))
        self._externs: Externs = {}
        self._workers: dict[str, Workers] = {}
        self._stopped_by: str | None = None

    def advance(
        self,
        generations: int | None = None,
        *,
        evaluations: int | None = None,
        seconds: float | None = None,
    ) -> "Run":
        """Goes on until a budget, which counts from now, runs out; by default 100 generations."""
        budget = Budget.of(generations, evaluations, seconds)
        made = self.evaluations
        self._check_bound()
        if budget.evaluations is not None:
            budget = budget._replace(evaluations=made + budget.evaluations)
        self._advance(budget)
        return self

    def ask(self) -> Array | None:
        """The rows that an unbound extern waits for, or None if the run has stopped first.

        Until `tell`, it gives the same rows again.
        """
        with self._alone as session:
            self._perform(session, session.ask)
            question = session.question()
        return self._rows(*question) if question else None

    def tell(self, scores: Any) -> None:
        """Takes a score for each row, and goes on to the generation's end or next question."""
        with self._alone as session:
            if not (question := session.asking()):
                raise InputError("nothing has been asked, so there is nothing to tell")
            self._perform(session, session.tell, self._scores(*question, scores))

    def interrupt(self) -> None:
        """Ends the call in progress, or else the next one. Any thread or objective may call it."""
        if session := self._alone.session:
            session.interrupt()

    def checkpoint(self, path: FilePath, /) -> None:
        """Writes a checkpoint, for `Program.resume` and `evoc run --resume`."""
        with self._alone as session:
            session.checkpoint(os.fspath(path))

    def close(self) -> None:
        """Ends the workers and frees the memory. Arrays that were read stay valid."""
        if self._alone.session:
            with self._alone:
                self._alone.session, self._externs = None, {}
                while self._workers:
                    self._workers.popitem()[1].close()

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def states(self) -> Mapping[str, Array]:
        """Each look-up copies the state as it is then. A record's fields are named as `s.x`."""
        return self._states()

    @property
    def tracks(self) -> Mapping[str, Array]:
        """Those of the last whole generation. They can be read while a question is open."""
        return self._arrays("track", _runtime.Session.track)

    @property
    def history(self) -> History:
        """`generation`, `evaluations` and each track, with a row for each generation."""
        with self._alone as session:
            if not session.keeps_history:
                raise InputError("this run was started with history=False")
            columns = session.history()
        count: TensorType = ("i64", ())
        types = {"generation": count, "evaluations": count}
        for name, type in self._types["tracks"].items():
            types[f"track.{name}" if name in types else name] = type
        return History(
            (name, from_bytes(column, element, (-1, *shape)))
            for (name, (element, shape)), column in zip(types.items(), columns, strict=True)
        )

    @property
    def front(self) -> Front:
        """That of the state that is a record with a matrix `fitness`, as `--front` writes it."""
        records = [
            name.removesuffix("fitness")
            for name, (_, shape) in self._types["states"].items()
            if name.endswith(".fitness") and len(shape) == 2
        ]
        if len(records) != 1:
            raise InputError(
                "a front needs one state that is a record with a matrix `fitness`, "
                f"and there are {len(records)}"
            )
        return find_front(*read_population(self._states()._within(records[0])))

    @property
    def archive(self) -> Archive:
        """That of the state that does quality diversity."""
        return Archive.of(self._states())

    @property
    def generation(self) -> int:
        """The last whole generation; -1 while generation 0 waits for scores."""
        with self._alone as session:
            return (session.progress() or (-1, 0))[0]

    @property
    def evaluations(self) -> int:
        """Up to the end of that generation."""
        with self._alone as session:
            return (session.progress() or (-1, 0))[1]

    @property
    def asking(self) -> str | None:
        """The name of the extern that waits for scores, if one does."""
        with self._alone as session:
            question = session.asking()
        return question[0] if question else None

    @property
    def stopped_by(self) -> str | None:
        """Why the last call ended, as in the result of `evoc run`; None if it asks."""
        return self._stopped_by

    @property
    def state_hash(self) -> str:
        """The hash of all the states, as in the result of `evoc run`."""
        with self._alone as session:
            return session.state_hash()

    @property
    def seed(self) -> int:
        with self._alone as session:
            return session.seed()

    @property
    def target(self) -> str:
        """Where it runs: "cpu" or "cuda"."""
        with self._alone as session:
            return session.target()

    @property
    def extern_counts(self) -> dict[str, dict[str, int]]:
        """For each extern: its `rows`, how many `failed`, and for a command the causes."""
        keys = ("rows", "failed", "crashed", "timed_out", "unreadable")
        with self._alone as session:
            return {row[0]: dict(zip(keys, row[1:], strict=True)) for row in session.tallies()}

    def __repr__(self) -> str:
        try:
            return f"<Run at generation {self.generation}, after {self.evaluations} evaluations>"
        except InputError:
            return "<Run, busy>" if self._alone.session else "<Run, closed>"

    @contextmanager
    def _closed_on_error(self) -> Iterator["Run"]:
        try:
            yield self
        except BaseException:
            self.close()
            raise

    def _prepare(
        self,
        params: Mapping[str, Any] | None,
        inputs: Mapping[str, Any] | None,
        externs: Externs | None = None,
        workers: int | Map | None = None,
        timeout: float | None = None,
    ) -> None:
        workers = 0 if workers is None else read_workers(workers)
        if timeout is not None and non_negative("extern_timeout", timeout) == 0:
            raise InputError("`extern_timeout` must be above 0")
        self._externs = dict(externs or {})
        with self._alone as session:
            for kind, values in (("param", params), ("input", inputs)):
                for name, array in flatten(values or {}):
                    session.set(self._check_value(kind, name, array), *to_bytes(array))
            for name, code in self._externs.items():
                check_known("extern objective", name, self._types["extern_x"])
                if isinstance(code, str):
                    if callable(workers):
                        raise InputError(
                            f"'{name}' is not a function, so `workers` must be a number"
                        )
                    session.bind_code(name, code, workers, timeout)
                elif callable(code):
                    session.bind_callable(name)
                    if workers not in (0, 1):
                        shape = self._types["extern_y"][name][1]
                        score = functools.partial(_score, code, name, shape)
                        self._workers[name] = Workers(workers, score)
                else:
                    raise InputError(f"'{name}' must be bound to a function or a str, not {code!r}")

    def _plan_over(self, budget: Budget) -> None:
        """Tells the algorithms that plan over a budget the run's."""
        if budget.evaluations is not None and self._takes_budget:
            with self._alone as session:
                session.set(_BUDGET_PARAM, *to_bytes(np.array(budget.evaluations)))

    def _check_value(self, kind: str, key: str, array: Array) -> str:
        """Gives the program's name for it, which is spelt as that of an array in a file."""
        types = self._types[kind + "s"]
        name = check_known(kind, re.sub(r"[^\w.]", "_", key.replace("/", ".")), types)
        shape = types[name][1]
        is_flat = len(shape) <= 1 and array.size == max(array.shape, default=1)
        if array.shape != shape and not (is_flat and array.size == max(shape, default=1)):
            raise InputError(f"the {kind} '{name}' has the shape {shape}, not {array.shape}")
        return name

    def _check_bound(self) -> None:
        for name in self._types["extern_x"]:
            if name not in self._externs:
                raise InputError(
                    f"the extern objective '{name}' is not bound; give it in `externs`, "
                    "or drive the run with start, ask and tell"
                )

    def _start(self, seed: int) -> None:
        with self._alone as session:
            self._perform(session, session.start, whole_number("seed", seed, most=2**64 - 1))

    def _resume(self, checkpoint: FilePath) -> None:
        with self._alone as session:
            self._perform(session, session.resume, os.fspath(checkpoint))

    def _advance(self, budget: Budget) -> None:
        with self._alone as session:
            self._perform(session, session.advance, *budget)

    def _tell_and_ask(self, scores: Array) -> tuple[Array | None, bool]:
        """For scores in f64, of the right shape. Also gives whether a generation has ended."""
        with self._alone as session:
            before = session.progress()
            self._perform(session, session.tell_and_ask, scores.tobytes())
            question, has_ended = session.question(), session.progress() != before
        return (self._rows(*question), has_ended) if question else (None, True)

    def _perform(self, session: _runtime.Session, call: Callable[..., str], *values: Any) -> None:
        try:
            is_main_thread = threading.get_ident() == threading.main_thread().ident
            status = call(self._dispatch, is_main_thread, *values)
            self._stopped_by = None if status == "asking" else status
        except BaseException as error:
            self._stopped_by = "interrupt" if isinstance(error, KeyboardInterrupt) else "error"
            if isinstance(error, RunError):
                self._explain(session, error)
            raise
        finally:
            for text in session.take_warnings():
                warn(text)

    def _explain(self, session: _runtime.Session, error: RunError) -> None:
        """Adds the values that have led to a fault, unless the source is gone or has changed."""
        if self._recipe and (check := session.open_fault()) is not None:
            with suppress(Error):
                notes = session.explain_fault(self._recipe.witness(session.target(), check))
                error.args = (f"{error}{notes}",)

    def _dispatch(self, name: str, data: bytearray) -> bytes:
        function, rows = self._externs[name], self._rows(name, data)
        assert not isinstance(function, str)
        if workers := self._workers.get(name):
            parts = workers.split(rows)

            def take(position: int, scores: Array) -> bool:
                parts[position] = scores
                return True

            workers.call(list(parts), take)
            return np.concatenate(parts).tobytes()
        return self._scores(name, len(rows), function(rows))

    def _rows(self, name: str, data: bytearray) -> Array:
        element, shape = self._types["extern_x"][name]
        return from_bytes(data, element, (-1, *shape))

    def _scores(self, name: str, rows: int, scores: Any) -> bytes:
        shape = (rows, *self._types["extern_y"][name][1])
        return to_scores(scores, shape, f"the scores of '{name}'").tobytes()

    def _states(self) -> Arrays:
        return self._arrays("state", _runtime.Session.state)

    def _arrays(self, kind: str, read: Callable[[_runtime.Session, str], bytearray]) -> Arrays:
        def read_alone(name: str) -> bytearray:
            with self._alone as session:
                return read(session, name)

        return Arrays(kind, self._types[kind + "s"], read_alone)


def _score(
    function: Callable[[Array], Any], name: str, shape: tuple[int, ...], rows: Array
) -> Array:
    """What a worker does with its part of a batch."""
    return to_scores(function(rows), (len(rows), *shape), f"the scores of '{name}'")
