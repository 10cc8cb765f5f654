"""Runs `evoc`. It is a process of its own, so that its LLVM never meets those of PyTorch or JAX."""

import hashlib
import io
import json
import os
import subprocess
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from . import _runtime
from ._arrays import flatten, to_numpy
from ._errors import CompileError, Diagnostic, InputError, RunError, warn
from ._files import scratch_folder

FilePath = str | os.PathLike[str]

_EVOC = Path(__file__).absolute().with_name("bin") / "evoc"


def call_evoc(
    command: str,
    *arguments: FilePath,
    source: str = "",
    folder: str | None = None,
    warns: bool = False,
) -> str:
    """Gives its output, or raises its error."""
    try:
        done = subprocess.run(
            [_EVOC, command, "--diagnostics", "json", *arguments],
            input=source.encode(errors="surrogatepass"),
            cwd=folder,
            capture_output=True,
        )
    except OSError as error:
        raise RunError(f"cannot start the compiler: {error}") from error
    errors, others = [], []
    for line in done.stderr.decode(errors="replace").split("\n"):
        if not line.startswith('{"severity"'):
            others.append(line)
        elif (diagnostic := Diagnostic(**json.loads(line))).severity == "error":
            errors.append(diagnostic)
        elif warns:
            warn(diagnostic.text)
    if done.returncode == 0:
        return done.stdout.decode(errors="replace")
    if not errors:
        raise RunError(
            "\n".join([f"the compiler ended with status {done.returncode}", *others]).strip()
        )
    if done.returncode != 2:
        raise RunError._of(errors)
    raise (CompileError if errors[0].line else InputError)._of(errors)


def literal(value: Any, what: str) -> str:
    """Evo's spelling of a number, a bool or an array of them."""

    def spell(item: Any) -> str:
        return f"[{', '.join(map(spell, item))}]" if isinstance(item, list) else repr(item).lower()

    return spell(to_numpy(value, what).tolist())


def _assignment(name: str, value: str) -> str:
    if not isinstance(name, str) or not name.isidentifier():
        raise InputError(f"{name!r} is not a name")
    return f"{name}={value}"


def _file_contents(name: str, value: Any) -> bytes:
    file = io.BytesIO()
    if isinstance(value, Mapping):
        with zipfile.ZipFile(file, "w") as archive:
            for key, array in flatten(value):
                with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                    np.save(member, array)
    else:
        np.save(file, to_numpy(value, f"the input '{name}'"))
    return file.getvalue()


@dataclass(frozen=True)
class Recipe:
    """All that it takes to compile a program again, for other targets or for a report."""

    folder: str
    # The file, or "-" for `source`; and the options.
    arguments: tuple[str, ...]
    source: str
    # Inputs that were given as arrays, as the contents of their files.
    arrays: dict[str, bytes]

    @classmethod
    def of(
        cls,
        program: FilePath,
        defines: Mapping[str, Any],
        inputs: Mapping[str, Any],
        options: list[str],
    ) -> "Recipe":
        if isinstance(program, str) and "\n" in program:
            arguments, source = ["-"], program
        else:
            path, source = os.fspath(program), ""
            if not os.path.exists(path):
                hint = " (a str is source only if it has a line break)" * isinstance(program, str)
                raise InputError(f"there is no file {path!r}{hint}")
            arguments = [os.path.join(".", path) if path.startswith("-") else path]
        for name, value in defines.items():
            text = value if isinstance(value, str) else literal(value, f"the const '{name}'")
            arguments += ["-D", _assignment(name, text)]
        arrays = {}
        for name, value in inputs.items():
            if isinstance(value, str | os.PathLike):
                arguments += ["--input", _assignment(name, os.fspath(value))]
            else:
                arrays[name] = _file_contents(name, value)
        return cls(os.getcwd(), (*arguments, *options), source, arrays)

    def call(self, scratch: str, command: str, *options: FilePath, warns: bool = False) -> str:
        """Puts the arrays' files in the folder `scratch`."""
        arguments = list(self.arguments)
        for number, (name, contents) in enumerate(self.arrays.items()):
            path = Path(scratch, f"array{number}")
            arguments += ["--input", _assignment(name, str(path))]
            path.write_bytes(contents)
        return call_evoc(
            command, *arguments, *options, source=self.source, folder=self.folder, warns=warns
        )

    def witness(self, target: str, check: int) -> _runtime.Bundle:
        """The same program, with a check that logs why it holds."""
        recipe = replace(self, arguments=(*self.arguments, "--witness", str(check)))
        return recipe.build(target, warns=False)[0]

    def build(self, target: str, warns: bool) -> tuple[_runtime.Bundle, bytes]:
        """Code for that target on this machine, and a hash of it and its inputs."""
        with scratch_folder() as scratch:
            path = os.path.join(scratch, "program.evob")
            options = ("-o", path, "--cpu", "native", "--target", target)
            self.call(scratch, "compile", *options, warns=warns)
            digest = hashlib.sha256()
            with zipfile.ZipFile(path) as archive:
                for name in archive.namelist():
                    digest.update(archive.read(name).replace(os.fsencode(scratch), b""))
            return _runtime.Bundle(path), digest.digest()
