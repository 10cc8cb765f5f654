"""Times a batch of runs on two cores, and one run on two ranks, each beside a single thread."""

import argparse
from pathlib import Path

from measuring import BIN, ROOT, run_json, spread

EVOC = [str(BIN / "evoc"), "run", "--target", "cpu", "--json"]
BATCH = [*EVOC, str(ROOT / "examples/de.evo"), "-DN=50", "-DD=30", "-g", "5000", "--runs", "32"]
COSTLY = [*EVOC, str(Path(__file__).with_name("costly.evo")), "-g", "100", "--threads", "1"]
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", "2"]
CASES = {
    "32 runs of DE, 50 x 30, on two threads": (
        [*BATCH, "--threads", "1"],
        [*BATCH, "--threads", "2"],
    ),
    "`costly.evo` on two ranks of one thread": (COSTLY, [*MPIRUN, *COSTLY]),
}


def time_run(command: list[str]) -> tuple[float, list[str]]:
    """The seconds, and the hash of each run's final states."""
    result = run_json(command)
    return result["run_seconds"], [run["state_hash"] for run in result.get("runs", [result])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    print("| Work | On one thread, s | Shared, s | Ratio of speeds |\n|---|---|---|---|")
    for name, commands in CASES.items():
        turns = []
        for _ in range(repeats):
            (alone, expected), (shared, hashes) = map(time_run, commands)
            if hashes != expected:
                raise SystemExit(f"error: {name} gave other bits than one thread")
            turns.append((alone, shared, alone / shared))
        cells = [spread(list(column), 2) for column in zip(*turns, strict=True)]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
