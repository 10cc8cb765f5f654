"""Drives a peer's process, whose side is peers/serving.py."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

PEERS_FOLDER = Path(__file__).resolve().parent / "peers"
TRIAL_SECONDS = 0.3


class PeerError(Exception):
    """Why a peer gave no answer, in one line. Its process is gone."""


def work_arguments(algorithm: str, defines: dict[str, int], generations: int) -> list[str]:
    return [algorithm, *map(str, (defines["N"], defines.get("D", 0), generations))]


class PeerProcess:
    """Deadlines are on the clock of time.monotonic."""

    def __init__(self, program: Path, arguments: list[str], environment: dict[str, str]) -> None:
        path = os.pathsep.join(filter(None, [str(PEERS_FOLDER), os.environ.get("PYTHONPATH")]))
        self.log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-B", str(program), *arguments],
            env={**os.environ, **environment, "PYTHONPATH": path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            bufsize=0,
            start_new_session=True,
        )
        self.errors: dict[str, str] = {}

    def ask(self, deadline: float, method: str, *arguments: float) -> Any:
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps([method, *arguments]).encode() + b"\n")
        if not select.select([self.process.stdout], [], [], max(deadline - time.monotonic(), 0))[0]:
            self.close()
            raise PeerError("out of time")
        if answer := self.process.stdout.readline():
            return json.loads(answer)
        # Python closes the answers before it has printed why.
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        self.log.seek(0)
        lines = self.log.read().strip().splitlines()
        self.close()
        complaints = [line for line in lines if "Error" in line.partition(":")[0]] or lines
        raise PeerError(complaints[-1][:300] if lines else f"exit status {self.process.returncode}")

    def warm_up(self, deadline: float) -> None:
        self.errors = self.ask(deadline, "warm_up")

    def choose(self, deadline: float) -> str:
        """Settles on the fastest variant, and says which, if there was a choice."""
        names = self.ask(deadline, "choose", TRIAL_SECONDS)
        remarks = [f"fastest of {len(names)} variants: {names[0]}"] if len(names) > 1 else []
        remarks += [f"{name} failed: {error}" for name, error in self.errors.items()]
        return "; ".join(remarks)

    def close(self) -> None:
        if self.process.returncode is None:
            # The whole group: the peers' compilers have children.
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()
        self.log.close()
