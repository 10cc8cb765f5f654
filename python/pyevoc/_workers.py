"""Calls one function on many items at once, in processes or through the user's `map`."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any

import numpy as np

from ._arguments import whole_number
from ._arrays import Array
from ._errors import InputError, RunError

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
# Takes an item's position and its result, and gives whether more are wanted.
Taker = Callable[[int, Any], bool]

# In a worker, the function that it serves.
_served: Callable[[Any], Any]


def count_cores() -> int:
    return len(os.sched_getaffinity(0))


def read_workers(workers: int | Map) -> int | Map:
    if callable(workers):
        return workers
    try:
        return count_cores() if workers == -1 else whole_number("workers", workers, 1, 4096)
    except ValueError:
        raise InputError(
            "`workers` must be a number from 1 to 4096, -1 for all the cores, "
            f"or a function like `map`, not {workers!r}"
        ) from None


class Workers:
    """A number above 1 starts processes at once. After `close`, the next call starts others."""

    def __init__(self, workers: int | Map, function: Callable[[Any], Any]) -> None:
        self._workers, self._function = read_workers(workers), function
        self._pool: ProcessPoolExecutor | None = None
        if not callable(self._workers) and self._workers > 1:
            self._start(self._workers)

    def split(self, rows: Array) -> list[Array]:
        """A part for each worker, or with a `map` for each core. None is empty."""
        parts = count_cores() if callable(self._workers) else self._workers
        return (
            [rows] if parts == 1 or len(rows) < 2 else np.array_split(rows, min(parts, len(rows)))
        )

    def call(self, items: Sequence[Any] | Array, take: Taker) -> None:
        """Hands over each result as it comes, in any order."""
        if executor := _executor_of(self._workers):
            futures: dict[Future[Any], int] = {}
            try:
                _submit(executor, self._function, items, take, futures)
            finally:
                for future in futures:
                    future.cancel()
        elif callable(self._workers):
            self._map(self._workers, items, take)
        elif self._workers > 1:
            self._share(self._pool or self._start(self._workers), items, take)
        else:
            for position, item in enumerate(items):
                if not take(position, self._function(item)):
                    break

    def close(self) -> None:
        """Calls in progress are cut short, since one may take hours."""
        pool, self._pool = self._pool, None
        if pool:
            # Only from Python 3.14 on is there a public way.
            for process in list(pool._processes.values()):
                process.kill()
            pool.shutdown()

    def _start(self, count: int) -> ProcessPoolExecutor:
        # The default context, without fixing it for the rest of the process.
        method = multiprocessing.get_start_method(allow_none=True)
        context = multiprocessing.get_context(method or multiprocessing.get_all_start_methods()[0])
        if context.get_start_method() != "fork":
            _check_picklable(self._function, context.get_start_method())
        self._pool = ProcessPoolExecutor(count, context, _serve, (self._function,))
        # They fork now, before there are files and locks for them to inherit.
        self._pool.submit(int)
        return self._pool

    def _share(self, pool: ProcessPoolExecutor, items: Sequence[Any] | Array, take: Taker) -> None:
        futures: dict[Future[Any], int] = {}
        try:
            _submit(pool, _call_served, items, take, futures)
        except BrokenProcessPool as error:
            self.close()
            raise RunError(
                "a worker process has crashed or was killed, could not load the function, or "
                "raised what cannot be pickled; without `workers`, the cause shows"
            ) from error
        finally:
            if futures:
                self.close()

    def _map(self, mapper: Map, items: Sequence[Any] | Array, take: Taker) -> None:
        results, count = mapper(self._function, list(items)), 0
        if not isinstance(results, Iterable):
            raise InputError(f"`workers` must give the results as `map` does, not {results!r}")
        # Those that are already there cost nothing more, so they are all kept.
        is_lazy = not isinstance(results, Sequence | np.ndarray)
        for count, result in enumerate(results, 1):
            if count > len(items):
                break
            if not take(count - 1, result) and is_lazy:
                return
        if count != len(items):
            raise InputError(f"`workers` must give one result for each of its {len(items)} items")


def _executor_of(workers: int | Map) -> Executor | None:
    """Its `map` would hold results back behind a slow one, and lose them if that one fails."""
    owner = getattr(workers, "__self__", None)
    is_map = getattr(workers, "__func__", None) in (Executor.map, ProcessPoolExecutor.map)
    return owner if is_map else None


def _submit(
    executor: Executor,
    function: Callable[[Any], Any],
    items: Sequence[Any] | Array,
    take: Taker,
    futures: "dict[Future[Any], int]",
) -> None:
    """Leaves in `futures` those whose results have not been taken."""
    for position, item in enumerate(items):
        futures[executor.submit(function, item)] = position
    for future in as_completed(futures):
        wants_more = take(futures[future], future.result())
        del futures[future]
        if not wants_more:
            break


def _check_picklable(function: Callable[[Any], Any], method: str) -> None:
    try:
        pickle.dumps(function)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(
            f"workers that start by {method} need a function and `args` that can be pickled: "
            f"{error}. Define it at the top of a module, or give a thread pool's `map` as `workers`"
        ) from None


def _serve(function: Callable[[Any], Any]) -> None:
    global _served
    _served = function
    # As `random` does by itself. Copies of one generator would all draw the same noise.
    np.random.seed()
    # Ctrl-C is the parent's to act on. Unlike SIG_IGN, a handler is not passed on to commands.
    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call_served(item: Any) -> Any:
    return _served(item)
