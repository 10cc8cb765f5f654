"""Gets back to the start of the generation in progress, whose states a run cannot give."""

import contextlib
import math
from collections.abc import Callable
from pathlib import Path

from ._arrays import Array
from ._errors import Error, InputError
from ._files import scratch_folder
from ._run import Run

_LEAST_LOG_BYTES = 2**25
_BYTES_PER_ANSWER = 200


class Replay:
    """Keeps a checkpoint, at first none, and all that has been told since.

    A second run that is told the same reaches the same states, and can write them. That spares
    every generation a copy of the states, which few would use.
    """

    def __init__(self, make_run: Callable[[], Run], seed: int, base: bytes | None) -> None:
        """`make_run` gives a run that has not been started."""
        self._make_run, self._seed, self._base = make_run, seed, base
        # What the whole generations since the base were told, and the one in progress.
        self._earlier: list[Array] = []
        self.answers: list[Array] = []
        self._log_bytes = 0
        self._most_log_bytes = _LEAST_LOG_BYTES
        self._is_in_doubt = False

    def open(self) -> Run:
        """A new run, at the last whole generation or else at its first question."""
        run = self._make_run()
        with run._closed_on_error():
            if self._base is None:
                run._start(self._seed)
            else:
                with scratch_folder() as scratch:
                    path = Path(scratch, "base")
                    path.write_bytes(self._base)
                    run._resume(path)
            for answer in self._earlier:
                run.ask()
                run.tell(answer)
        return run

    def recover(self, run: Run) -> None:
        """After an exception in `tell`, it is not known whether the run has taken the answer."""
        self._is_in_doubt = True
        if not run.asking:
            # A run that has failed has no states, and its own exception says why.
            with contextlib.suppress(Error):
                self.end_generation(run)

    def end_generation(self, run: Run) -> None:
        """The log never grows much beyond the size of the states."""
        for answer in self.answers:
            self._log_bytes += answer.nbytes + _BYTES_PER_ANSWER
        self._earlier += self.answers
        self.answers = []
        if self._is_in_doubt:
            self._rebase(run)
            self._is_in_doubt = False
        elif self._log_bytes > self._most_log_bytes:
            shapes = (shape for _, shape in run._types["states"].values())
            self._most_log_bytes = max(_LEAST_LOG_BYTES, 8 * sum(map(math.prod, shapes)))
            if self._log_bytes > self._most_log_bytes:
                self._rebase(run)

    def last_checkpoint(self) -> bytes | None:
        """That of the last whole generation, if there has been one."""
        if self._is_in_doubt:
            raise InputError(
                "a `tell` of this generation was cut short; checkpoint once it has ended"
            )
        if self._earlier:
            with self.open() as run:
                self._rebase(run)
        return self._base

    def _rebase(self, run: Run) -> None:
        with scratch_folder() as scratch:
            path = Path(scratch, "base")
            run.checkpoint(path)
            self._base, self._earlier, self._log_bytes = path.read_bytes(), [], 0
