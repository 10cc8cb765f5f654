"""Times `metrics.hypervolume` beside moocore, on the same points, and checks that they agree."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import moocore
import numpy as np
from measuring import BIN, children_seconds, markdown_table, run_json
from numpy.typing import NDArray

Points = NDArray[np.float64]

REFERENCE = 1.1
# Each generation takes the points in another order, so that nothing can be kept from the last.
PROGRAM = f"""
import metrics
input points: real[n, m]
state volume = 0.0
generation {{ volume = metrics.hypervolume(points[(arange(n) + gen) % n], {REFERENCE}) }}
track found = volume
"""
SECONDS = 0.1
SIZES = [(4, 100), (4, 4000), (5, 100), (5, 1000), (5, 4000), (6, 100), (8, 60)]


def make_shapes(objectives: int, count: int) -> dict[str, Points]:
    random = np.random.default_rng(0)
    linear = random.dirichlet(np.ones(objectives), count)
    spherical = np.sqrt(random.dirichlet(np.full(objectives, 0.5), count))
    along = random.random((count, 1))
    rest = 2 * random.random((count, objectives - 4))
    stairs = np.hstack([1 + along, 2 - along, along, 1 - along, rest]) / 2
    stairs[::2, :4] = stairs[::2, [2, 3, 0, 1]]
    return {
        "Spherical": spherical,
        "Linear": linear,
        "Inverted": 1 - spherical,
        "A curve": np.hstack([along ** np.arange(1, objectives), 1 - along]),
        "Ties": np.round(16 * linear) / 16,
        "Dominated": random.random((count, objectives)),
        "Stairs": stairs,
    }


def time_evoc(command: list[str]) -> tuple[float, float]:
    """The volume, and the processor's time for a generation, less that of starting."""
    before = children_seconds()
    run_json([*command, "-g", "0"])
    started = children_seconds()
    result = run_json([*command, "--seconds", str(SECONDS)])
    seconds = children_seconds() - started - (started - before)
    return result["tracks"]["found"], seconds / result["generations"]


def time_calls(call: Callable[[], float]) -> tuple[float, float]:
    start, volumes = time.process_time(), []
    while (seconds := time.process_time() - start) < SECONDS:
        volumes.append(call())
    return volumes[0], seconds / len(volumes)


def compare(command: list[str], points: Points, repeats: int) -> str:
    ours, ratios = [], []
    for _ in range(repeats):
        volume, seconds = time_evoc(command)
        expected, theirs = time_calls(lambda: moocore.hypervolume(points, ref=REFERENCE))
        if abs(volume / expected - 1) > 1e-11:
            raise SystemExit(f"error: the volume is {volume}, and moocore's {expected}")
        ours.append(1000 * seconds)
        ratios.append(theirs / seconds)
    return f"{np.median(ours):,.2f} ({np.median(ratios):.2f})"


def measure(folder: Path, objectives: int, count: int, repeats: int) -> dict[str, str]:
    program, bundle, file = folder / "a.evo", folder / "a.evob", folder / "points.npy"
    program.write_text(PROGRAM)
    common = ["--target", "cpu", "--input", f"points={file}"]
    cells = {"Objectives": str(objectives), "Points": f"{count:,}"}
    for place, (shape, points) in enumerate(make_shapes(objectives, count).items()):
        np.save(file, points)
        if place == 0:
            compiling = [str(BIN / "evoc"), "compile", str(program), "-o", str(bundle)]
            subprocess.run(
                [*compiling, *common, "--precision", "f64"], capture_output=True, check=True
            )
        command = [str(BIN / "evo-run"), str(bundle), *common, "--threads", "1", "--json"]
        cells[shape] = compare(command, points, repeats)
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    options, _ = parser.parse_known_args()
    print(f"Milliseconds on one thread, and the speed over moocore {moocore.__version__}'s.\n")
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(Path(folder), *size, options.repeats) for size in SIZES]
    print(markdown_table(list(rows[0]), [list(row.values()) for row in rows]))


if __name__ == "__main__":
    main()
