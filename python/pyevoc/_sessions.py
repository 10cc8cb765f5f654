"""Keeps the child of a fork from freeing a session, which waits for threads of the parent's."""

import ctypes
import os
import threading
import weakref

from . import _runtime


class Session(_runtime.Session):
    """It may outlive its `Run`, in a traceback for one."""

    def __init__(self, bundle: _runtime.Bundle, target: str, threads: int) -> None:
        super().__init__(bundle, target, threads)
        _LIVING.add(weakref.ref(self, _LIVING.discard))


_LIVING: set[weakref.ref[Session]] = set()
# From before the fork, since the collector may run in the child ahead of any handler.
_held = threading.local()


def _hold() -> None:
    _held.sessions = [each() for each in _LIVING.copy()]


def _release() -> None:
    _held.sessions = []


def _leak() -> None:
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(_held.sessions))


os.register_at_fork(before=_hold, after_in_parent=_release, after_in_child=_leak)
