"""The checkpoint of an `Optimizer` in mid-batch. docs/formats.md defines the file."""

import io
import json
import os
import zipfile
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Array
from ._errors import InputError
from ._files import replace_file
from ._fingerprint import check_version

_FORMAT, _VERSION = "evoc-batch", 1
# As in a checkpoint between generations, so that either kind may replace the other.
_FIRST_MEMBER = "checkpoint.json"
_FIRST_NAME_OFFSET = 30


class OpenBatch(NamedTuple):
    arguments: Mapping[str, Any]
    seed: int
    # The checkpoint of the last whole generation, if there has been one.
    base: bytes | None
    # The scores of this generation's earlier batches.
    answers: list[Array]
    rows: Array
    # A row for each of `rows`, which counts where `is_told`.
    told: Array
    is_told: Array


def write_batch(path: str, batch: OpenBatch) -> None:
    if os.path.exists(path):
        if not os.path.isfile(path):
            raise InputError("a checkpoint must be an ordinary file")
        if os.path.getsize(path) and not _is_checkpoint(path):
            raise InputError(f"'{path}' exists and is not a checkpoint, so it is left as it is")
    header = {"format": _FORMAT, "version": _VERSION, "arguments": batch.arguments}
    header |= {"seed": batch.seed, "answers": len(batch.answers)}
    arrays = {"rows": batch.rows, "told": batch.told, "is_told": batch.is_told}
    arrays |= {f"answers/{i}": answer for i, answer in enumerate(batch.answers)}
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_FIRST_MEMBER), json.dumps(header))
        if batch.base is not None:
            archive.writestr(zipfile.ZipInfo("base.ckpt"), batch.base)
        for name, array in arrays.items():
            member = io.BytesIO()
            np.save(member, array)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue())
    replace_file(path, data.getvalue())


def read_batch(path: str) -> OpenBatch | None:
    """None for any other file, which is the runtime's to read or to refuse."""
    if not os.path.isfile(path) or not _is_checkpoint(path):
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(_FIRST_MEMBER))
            if header["format"] != _FORMAT:
                return None
            check_version(path, header["version"], _VERSION)

            def load(name: str) -> Array:
                return np.array(np.load(io.BytesIO(archive.read(f"{name}.npy"))))

            return OpenBatch(
                dict(header["arguments"]),
                header["seed"],
                archive.read("base.ckpt") if "base.ckpt" in archive.namelist() else None,
                [load(f"answers/{i}") for i in range(header["answers"])],
                *map(load, ("rows", "told", "is_told")),
            )
    except InputError:
        raise
    except (zipfile.BadZipFile, EOFError, OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"'{path}' is damaged or cut short: {error}") from None


def _is_checkpoint(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            file.seek(_FIRST_NAME_OFFSET)
            return file.read(len(_FIRST_MEMBER)) == _FIRST_MEMBER.encode()
    except (OSError, ValueError):
        return False
