"""Keeps a session from a second caller, and from the child of a fork.

That child must not even free one, which would wait for threads of the parent's.
"""

import ctypes
import os
import threading
import weakref

from . import _runtime
from ._errors import InputError


class Session(_runtime.Session):
    """It may outlive its `Run`, in a traceback for one."""

    def __init__(self, bundle: _runtime.Bundle, target: str, threads: int) -> None:
        super().__init__(bundle, target, threads)
        _LIVING.add(weakref.ref(self, _LIVING.discard))


class Turns:
    """Lends its session to one call at a time, until that is set to None."""

    def __init__(self, session: Session) -> None:
        self.session: Session | None = session
        self.is_forked = False
        self._lock = threading.Lock()
        _TURNS.add(self)

    def __enter__(self) -> Session:
        if self.is_forked:
            raise InputError("a run does not survive fork; start or resume one in this process")
        if not self._lock.acquire(False):
            raise InputError(
                "the run is busy: another thread, or its own objective, may only call interrupt()"
            )
        if self.session is None:
            self._lock.release()
            raise InputError("the run is closed")
        return self.session

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._lock.release()


_TURNS: "weakref.WeakSet[Turns]" = weakref.WeakSet()
_LIVING: set[weakref.ref[Session]] = set()
# From before the fork, since the collector may run in the child ahead of any handler.
_held = threading.local()


def _hold() -> None:
    _held.sessions = [each() for each in _LIVING.copy()]


def _release() -> None:
    _held.sessions = []


def _leak() -> None:
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(_held.sessions))
    for turns in _TURNS:
        turns.session, turns.is_forked = None, True


os.register_at_fork(before=_hold, after_in_parent=_release, after_in_child=_leak)
