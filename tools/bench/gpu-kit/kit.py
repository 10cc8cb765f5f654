"""Where things lie in a kit, and how its programs are run against a deadline."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from cases import Case, Timing

MANIFEST = "cases.json"


@dataclass(frozen=True)
class Finished:
    # None if the deadline came first.
    status: int | None
    stdout: str = ""
    stderr: str = ""

    @property
    def complaint(self) -> str:
        """Why it did not succeed, in one line."""
        if self.status is None:
            return "out of time"
        lines = self.stderr.strip().splitlines()
        return lines[-1][:300] if lines else f"exit status {self.status}"


def share_of_time(deadline: float, share: float) -> float:
    """The earlier deadline that leaves all but `share` of the time left."""
    now = time.monotonic()
    return now + share * (deadline - now)


def run_until(
    deadline: float, command: list[str], environment: dict[str, str], interrupt_at: Path | None
) -> Finished:
    """`deadline` is on the clock of time.monotonic. Output from before it is kept.

    The command gets SIGINT once the file `interrupt_at` exists.
    """
    if deadline <= time.monotonic():
        return Finished(None)
    try:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        return Finished(127, stderr=f"cannot run {command[0]}: {error.strerror}")
    try:
        if interrupt_at:
            while (
                process.poll() is None and time.monotonic() < deadline and not interrupt_at.exists()
            ):
                time.sleep(0.05)
            # So that the next generation is under way.
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=max(deadline - time.monotonic(), 0))
        return Finished(process.returncode, stdout, stderr)
    except subprocess.TimeoutExpired as expired:
        return Finished(None, (expired.stdout or b"").decode(errors="replace"))
    finally:
        if process.returncode is None:
            # The whole group: the sanitizer has children.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=2)


@dataclass(frozen=True)
class Kit:
    folder: Path

    @property
    def evo_run(self) -> Path:
        return self.folder / "bin" / "evo-run"

    def bundle(self, case: Case) -> Path:
        return self.folder / "bundles" / f"{case.name}.evob"

    def extern(self, case: Case) -> Path:
        return self.folder / "lib" / f"{Path(case.extern).stem}.so"

    def expected(self, case: Case, seed: int) -> Path:
        """The CPU's trajectory, trace and final hash are this plus .jsonl, .csv and .hash."""
        return self.folder / "expected" / f"{case.name}-seed{seed}"

    def cases(self) -> list[Case]:
        cases = []
        for row in json.loads((self.folder / MANIFEST).read_text()):
            timing = row["timing"] and Timing(**row["timing"])
            lists = {key: tuple(value) for key, value in row.items() if isinstance(value, list)}
            cases.append(Case(**{**row, **lists, "timing": timing}))
        return cases

    def command(
        self, case: Case, target: str, generations: int, seed: int, schedule: str = ""
    ) -> list[str]:
        options = ["--target", target, "-g", str(generations), "--seed", str(seed), "--json"]
        if name := Path(case.extern).stem:
            options += ["--extern", f"{name}={self.extern(case)}:{name}"]
        if schedule:
            options += ["--cuda-schedule", schedule]
        return [str(self.evo_run), str(self.bundle(case)), *options]

    def run(
        self, deadline: float, command: list[str], interrupt_at: Path | None = None
    ) -> Finished:
        """Runs a command with the kit's libraries. The peers must not see those.

        Its cache is empty, so that no run takes a schedule that another has measured.
        """
        folders = [str(self.folder / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
        path = os.pathsep.join(filter(None, folders))
        with tempfile.TemporaryDirectory() as cache:
            environment = {**os.environ, "LD_LIBRARY_PATH": path, "EVOC_CACHE_DIR": cache}
            return run_until(deadline, command, environment, interrupt_at)
