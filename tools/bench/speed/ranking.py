"""Times `pareto_rank` beside moocore, on the same points, and checks that the ranks agree."""

import argparse
import tempfile
import time
from pathlib import Path

import moocore
import numpy as np
from measuring import BIN, run_json, spread
from numpy.typing import NDArray

# Each generation ranks the points in another order, so that nothing can be kept from the last.
PROGRAM = """
input points: real[n, m]
state ranks = pareto_rank(points)
generation { ranks = pareto_rank(points[(arange(n) + gen) % n]) }
"""
SECONDS = 0.2


def make_points(count: int, objectives: int, is_one_front: bool) -> NDArray[np.float32]:
    points = np.random.default_rng(0).random((count, objectives))
    if is_one_front:
        points /= points.sum(axis=1, keepdims=True)
    return points.astype(np.float32)


def time_moocore(points: NDArray[np.float64]) -> float:
    start, calls = time.perf_counter(), 0
    while (seconds := time.perf_counter() - start) < SECONDS:
        moocore.pareto_rank(points)
        calls += 1
    return seconds / calls


def compare(folder: Path, points: NDArray[np.float32], repeats: int) -> str:
    np.save(folder / "points.npy", points)
    (folder / "rank.evo").write_text(PROGRAM)
    command = [str(BIN / "evoc"), "run", str(folder / "rank.evo"), "--json", "--target", "cpu"]
    command += ["--threads", "1", "--input", f"points={folder / 'points.npy'}"]
    wide = points.astype(np.float64)
    run_json([*command, "-g", "0", "--save", str(folder / "ranks.npz")])
    ranks, expected = np.load(folder / "ranks.npz")["ranks"], moocore.pareto_rank(wide)
    if not np.array_equal(ranks, expected - expected.min()):
        raise SystemExit("error: the ranks differ from moocore's")

    ours, theirs = [], []
    for _ in range(repeats):
        ours.append(
            1000 / run_json([*command, "--seconds", str(SECONDS)])["generations_per_second"]
        )
        theirs.append(1000 * time_moocore(wide))
    ratios = [b / a for a, b in zip(ours, theirs, strict=True)]
    cells = [points.shape[1], ranks.max() + 1, f"{np.median(ours):.2f}", f"{np.median(theirs):.2f}"]
    return f"| {' | '.join(map(str, cells))} | {spread(ratios, 1)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=20_000)
    parser.add_argument("--repeats", type=int, default=5)
    options, _ = parser.parse_known_args()
    print(f"{options.points} points, on one thread, beside moocore {moocore.__version__}.\n")
    print(
        "| Objectives | Fronts | evoc, ms | moocore, ms | Ratio of speeds |\n|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for objectives in (2, 3, 5, 10):
            for is_one_front in (False, True):
                points = make_points(options.points, objectives, is_one_front)
                print(compare(Path(folder), points, options.repeats), flush=True)


if __name__ == "__main__":
    main()
