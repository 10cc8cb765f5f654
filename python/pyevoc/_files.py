"""Writes files so that a kill or a loss of power leaves the old one or the new one."""

import contextlib
import os
import secrets
import shutil
import tempfile

from ._errors import InputError, RunError


def replace_file(path: str, data: bytes) -> None:
    """Follows symbolic links, and keeps permissions."""
    place = os.path.realpath(path)
    beside = f"{place}.{secrets.token_hex(4)}.tmp"
    failure: type[Exception] = InputError
    try:
        with open(beside, "xb") as file:
            failure = RunError
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if os.path.exists(place):
            shutil.copymode(place, beside)
        os.replace(beside, place)
    except OSError as error:
        raise failure(f"cannot write '{path}': {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            os.remove(beside)
    sync_folder_of(place)


def sync_folder_of(path: str) -> None:
    """Not every file system can."""
    with contextlib.suppress(OSError):
        folder = os.open(os.path.dirname(os.path.realpath(path)), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """As Python exits it removes the folder, while a daemon thread may still be writing there."""
    return tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
