"""The checkpoint of `minimize`: a line for each evaluation, which a later call replays.

docs/formats.md defines the file.
"""

import fcntl
import json
import os
import stat
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from ._arrays import Array
from ._compiler import FilePath
from ._errors import InputError, RunError, warn
from ._files import sync_folder_of
from ._fingerprint import check_same, check_version, spell

_FORMAT, _VERSION = "evoc-journal", 1
_OPENING = f'{{"format":"{_FORMAT}",'.encode()
_SECONDS_BETWEEN_SYNCS = 1.0

Kind = Literal["fun", "violation", "weighed"]


class Journal:
    """Evaluations are numbered from 0, in the order in which the search asks for them.

    The file is locked while it is open, and is not changed until there is something to add.
    """

    def __init__(
        self,
        path: FilePath,
        arguments: Mapping[str, Any],
        codes: Sequence[str],
        shape: tuple[int, ...],
    ) -> None:
        """Any of the `codes` describes the function, and `shape` is that of its score."""
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"`checkpoint` must be a path, not {path!r}")
        self._path, self._shape, self._codes = os.fspath(path), shape, codes
        self._header = {
            "format": _FORMAT,
            "version": _VERSION,
            "arguments": arguments,
            "f": codes[0],
        }
        self._values: dict[Kind, dict[int, Array]] = {"fun": {}, "violation": {}, "weighed": {}}
        self._points: dict[int, int] = {}
        # What the first write keeps of the file; None after that.
        self._sound_bytes: int | None = 0
        self._synced_at = -np.inf
        self._file = self._open()
        try:
            self._read()
        except BaseException:
            os.close(self._file)
            raise

    def recall(self, kind: Kind, first: int, rows: Array, values: Array) -> Array:
        """Fills in the `values` that it has, and gives which those are."""
        is_known = np.zeros(len(rows), bool)
        stored = self._values[kind]
        for i in range(len(rows) if stored else 0):
            if first + i in stored:
                if kind == "fun" and self._points.pop(first + i) != hash(str(spell(rows[i]))):
                    raise InputError(
                        f"'{self._path}' has another point than the search for evaluation "
                        f"{first + i}. It was written by a release or a machine that searches "
                        "differently, or has been changed. Its best point can serve as `x0`"
                    )
                values[i], is_known[i] = stored.pop(first + i), True
        return is_known

    def add_scores(self, numbers: Array, rows: Array, scores: Array) -> None:
        self._append(
            {"n": n, "x": x, "fun": score}
            for n, x, score in zip(numbers.tolist(), spell(rows), spell(scores), strict=True)
        )

    def add_violations(self, numbers: Array, violations: Array, weighed: Array) -> None:
        self._append(
            {"n": n, "violation": own} | ({} if other == own else {"weighed": other})
            for n, own, other in zip(
                numbers.tolist(), spell(violations), spell(weighed), strict=True
            )
        )

    def close(self) -> None:
        try:
            os.fsync(self._file)
        except OSError as error:
            raise RunError(f"cannot write '{self._path}': {error.strerror}") from None
        finally:
            # A child of a fork may still hold the descriptor.
            _lock(self._file, fcntl.LOCK_UN)
            os.close(self._file)

    def _open(self) -> int:
        try:
            if os.path.exists(self._path) and not stat.S_ISREG(os.stat(self._path).st_mode):
                raise InputError(f"a checkpoint must be an ordinary file, unlike '{self._path}'")
            return os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)
        except OSError as error:
            raise InputError(f"cannot write '{self._path}': {error.strerror}") from None

    def _read(self) -> None:
        if not _lock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB):
            raise InputError(f"'{self._path}' is in use by another run")
        with open(self._file, "rb", closefd=False) as file:
            if file.read(len(_OPENING)) not in (b"", _OPENING):
                raise InputError(
                    f"'{self._path}' exists and is not a checkpoint of minimize, "
                    "so it is left as it is"
                )
            file.seek(0)
            header, number, size = file.readline(), 1, 0
            try:
                if b"\r" in header.rstrip():
                    raise ValueError("its lines have lost their line feeds")
                for number, line in enumerate(file, 2):
                    # A kill or a full disk may have cut the last line short.
                    if line.endswith(b"\n"):
                        if number == 2:
                            size = len(header)
                            self._check_header(header)
                        if line.strip():
                            self._take(json.loads(line))
                        size += len(line)
            except InputError:
                raise
            except (ValueError, KeyError, TypeError):
                raise InputError(f"'{self._path}' is damaged at line {number}") from None
        self._sound_bytes = size

    def _check_header(self, line: bytes) -> None:
        try:
            header = json.loads(line)
            check_version(self._path, header["version"], _VERSION)
            arguments, code = dict(header["arguments"]), header["f"]
        except (json.JSONDecodeError, UnicodeError, KeyError, TypeError):
            raise InputError(f"'{self._path}' is damaged at line 1") from None
        check_same(self._path, arguments, json.loads(json.dumps(self._header["arguments"])))
        if code not in self._codes:
            warn(
                f"`f` has changed since '{self._path}' was begun, and the scores there are used "
                "as they are. If they no longer hold, remove the file"
            )

    def _take(self, entry: Mapping[str, Any]) -> None:
        if "fun" in entry:
            self._values["fun"][entry["n"]] = np.array(entry["fun"], float).reshape(self._shape)
            self._points[entry["n"]] = hash(str(entry["x"]))
        else:
            self._values["violation"][entry["n"]] = np.array(float(entry["violation"]))
            if "weighed" in entry:
                self._values["weighed"][entry["n"]] = np.array(float(entry["weighed"]))

    def _append(self, entries: Iterable[Mapping[str, Any]]) -> None:
        is_new = self._sound_bytes == 0
        lines = [self._header, *entries] if is_new else entries
        data = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines).encode()
        try:
            if self._sound_bytes is not None:
                os.ftruncate(self._file, self._sound_bytes)
                self._sound_bytes = None
            while data:
                data = data[os.write(self._file, data) :]
            if time.monotonic() >= self._synced_at + _SECONDS_BETWEEN_SYNCS:
                os.fsync(self._file)
                self._synced_at = time.monotonic()
        except OSError as error:
            raise RunError(f"cannot write '{self._path}': {error.strerror}") from None
        if is_new:
            sync_folder_of(self._path)


def _lock(file: int, operation: int) -> bool:
    """A file system that has no locks refuses nothing."""
    try:
        fcntl.flock(file, operation)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True
