"""Times the airfoil example beside pymoo driving NeuralFoil, which also confirms its designs."""

import argparse
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import aerosandbox
import moocore
import neuralfoil
import numpy as np
from matplotlib import pyplot
from measuring import BIN, ROOT, run_json, spread
from numpy.typing import NDArray
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM
from threadpoolctl import threadpool_limits

Array = NDArray[np.float64]

# The problem of examples/airfoil/airfoil.evo. `confirm` fails if the two differ.
ANGLES, REYNOLDS = (2.0, 14.0), (3e6, 1e6)
TRAILING_EDGE, THICKNESS, MOMENT, CONFIDENCE = 0.002, 0.12, -0.1, 0.9
STATIONS = np.linspace(0.02, 0.98, 25)
LOWER, UPPER = [0.0] * 8 + [-0.3] * 8 + [-0.5], [0.5] * 8 + [0.3] * 8 + [0.5]

GOALS = (400, 410)
GENERATIONS = 1200
QUANTITIES = ("Cruise L/D", "Landing lift", "Thickness", "Room", "Moment", "Confidence")
TOLERANCES = (1e-2, 1e-4, 1e-6, 1e-6, 1e-5, 1e-3)
BLUE, ORANGE = "#0072b2", "#d55e00"


def shape(genes: Array, trailing_edge: float = TRAILING_EDGE) -> Any:
    return aerosandbox.KulfanAirfoil(
        name="design",
        upper_weights=genes[:8],
        lower_weights=genes[8:16],
        leading_edge_weight=genes[16],
        TE_thickness=trailing_edge,
    )


# Thickness is linear in the genes, so one product gives it for a whole population.
BASIS = np.array([shape(gene, 0).local_thickness(STATIONS) for gene in np.eye(17)])


def judge(x: Array) -> tuple[Array, Array]:
    """The objectives and constraints, from one call of NeuralFoil for both flight conditions."""
    genes = np.tile(x, (2, 1)).T
    parameters = {
        "upper_weights": genes[:8],
        "lower_weights": genes[8:16],
        "leading_edge_weight": genes[16],
        "TE_thickness": TRAILING_EDGE,
    }
    aero = neuralfoil.get_aero_from_kulfan_parameters(
        parameters, np.repeat(ANGLES, len(x)), np.repeat(REYNOLDS, len(x)), model_size="medium"
    )
    lift, drag, moment, confidence = (
        aero[name].reshape(2, -1) for name in ("CL", "CD", "CM", "analysis_confidence")
    )
    thickness = x @ BASIS + TRAILING_EDGE * STATIONS
    constraints = [
        THICKNESS - thickness.max(axis=1),
        (0.1 * np.sqrt(STATIONS) * (1 - STATIONS) - thickness).max(axis=1),
        MOMENT - moment[0],
        CONFIDENCE - confidence.min(axis=0),
    ]
    return -np.column_stack([lift[0] / drag[0], lift[1]]), np.column_stack(constraints)


class Airfoil(Problem):  # type: ignore[misc]
    def _evaluate(self, x: Array, out: dict[str, Array], *_: Any, **__: Any) -> None:
        out["F"], out["G"] = judge(x)


def time_pymoo(size: int, seed: int) -> dict[int, tuple[float, float]]:
    """The generations and seconds to each goal that it reaches. Measuring progress is not timed."""
    algorithm = NSGA2(
        pop_size=size,
        crossover=SBX(prob=0.9, eta=20),
        mutation=PM(prob=1.0, eta=20),
        eliminate_duplicates=False,
    )
    problem = Airfoil(n_var=17, n_obj=2, n_ieq_constr=4, xl=np.array(LOWER), xu=np.array(UPPER))
    # The default rule for stopping costs time in every generation.
    algorithm.setup(problem, seed=seed, termination=("n_gen", GENERATIONS + 1))
    reached: dict[int, tuple[float, float]] = {}
    seconds = 0.0
    for generation in range(GENERATIONS + 1):
        start = time.perf_counter()
        algorithm.next()
        seconds += time.perf_counter() - start
        # The feasible front, or else the least infeasible individual.
        front = algorithm.opt
        volume = moocore.hypervolume(front.get("F"), ref=[0, 0]) if front[0].feas else 0
        reached = {goal: (generation, seconds) for goal in GOALS if volume >= goal} | reached
        if len(reached) == len(GOALS):
            break
    return reached


def time_imports() -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", "import neuralfoil, pymoo.algorithms.moo.nsga2"], check=True
    )
    return time.perf_counter() - start


def time_evoc(command: list[str], goal: int) -> tuple[float, float]:
    """The generations to the goal, and the seconds of the whole command."""
    start = time.perf_counter()
    result = run_json([*command, "--set", f"goal={goal}"])
    seconds = time.perf_counter() - start
    if result["tracks"]["hypervolume"] < goal:
        return math.inf, math.inf
    return result["generations"], seconds


def race(command: list[str], size: int, seeds: int) -> None:
    run_json([*command, "--set", "goal=0"])  # fills the compile cache
    runs: dict[int, list[tuple[float, ...]]] = {goal: [] for goal in GOALS}
    imports = []
    for seed in range(seeds):
        imports.append(time_imports())
        reached = time_pymoo(size, seed)
        seeded = [*command, "--seed", str(seed)]
        for goal in GOALS:
            their_generations, theirs = reached.get(goal, (math.inf, math.inf))
            generations, cached = time_evoc(seeded, goal)
            _, cold = time_evoc([*seeded, "--no-cache"], goal)
            runs[goal].append((their_generations, generations, theirs + imports[-1], cold, cached))
    print(
        "| Hypervolume | Generations: pymoo | evoc | Seconds: pymoo | evoc, compiling "
        "| evoc, from the cache | Times sooner: compiling | from the cache |"
    )
    print("|---" * 8 + "|")
    for goal, rows in runs.items():
        columns = [list(column) for column in zip(*rows, strict=True)]
        cells = [spread(*cell) for cell in zip(columns, (0, 0, 1, 2, 2), strict=True)]
        theirs, cold, cached = map(statistics.median, columns[2:])
        print(f"| {goal} | {' | '.join(cells)} | {theirs / cold:.1f} | {theirs / cached:.0f} |")
    print(f"\nOf pymoo's seconds, {spread(imports, 1)} start Python and import the packages.")
    print(f"inf: not reached in {GENERATIONS} generations.\n", flush=True)


def confirm(command: list[str], program: Path) -> tuple[Array, Array]:
    """Has NeuralFoil judge the final front, and gives its genes and objectives, best L/D first."""
    with program.open("a") as source:
        source.write("track constraints = design(s.x).constraints\n")
    run_json([*command, "--save", str(program.with_name("final.npz"))])
    with np.load(program.with_name("final.npz")) as saved:
        front = np.flatnonzero((saved["s.rank"] == 0) & (saved["s.violation"] == 0))
        front = front[np.argsort(saved["s.fitness"][front, 0])]
        x = saved["s.x"][front].astype(np.float64)
        ours = np.hstack([saved["s.fitness"], saved["constraints"]])[front]
        print(f"Seed 0 ends with {len(x)} designs and a hypervolume of {saved['hypervolume']:.1f}.")
    objectives, constraints = judge(x)
    differences = abs(np.hstack([objectives, constraints]) - ours).max(axis=0)
    print(f"\n| | {' | '.join(QUANTITIES)} |\n{'|---' * 7}|")
    print(f"| Largest difference | {' | '.join(f'{value:.0e}' for value in differences)} |")
    print(f"| Worst constraint | | | {' | '.join(f'{v:.0e}' for v in constraints.max(axis=0))} |")
    places = np.linspace(0, 1, 1001)[1:]
    thinnest = min(shape(genes).local_thickness(places).min() for genes in x)
    print(f"\nThe least thickness at {places.size} places is {thinnest:.4f}.")
    naca = aerosandbox.Airfoil("naca2412").to_kulfan_airfoil()
    genes = np.hstack([naca.upper_weights, naca.lower_weights, naca.leading_edge_weight])
    ratio, lift = -judge(genes[None])[0][0]
    print(f"NACA 2412 has a cruise L/D of {ratio:.0f} and a landing lift of {lift:.2f}.")
    if not (all(differences <= TOLERANCES) and thinnest > 0):
        sys.exit("error: NeuralFoil does not confirm the designs")
    return x, -objectives


def draw(x: Array, scores: Array, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pyplot.rcParams["svg.fonttype"] = "none"
    pyplot.rcParams["svg.hashsalt"] = "airfoil"
    pyplot.rcParams["font.sans-serif"] = ["Helvetica", "Arial", "DejaVu Sans"]
    ratios = np.linspace(scores[0, 0], scores[-1, 0], 4)
    chosen = dict(zip("ABCD", abs(scores[:, :1] - ratios).argmin(axis=0), strict=True))

    figure, axes = pyplot.subplots(figsize=(5, 3.4), layout="constrained")
    axes.plot(*scores.T, ".", color=BLUE, markersize=4, markeredgewidth=0, clip_on=False)
    for letter, row in chosen.items():
        axes.plot(*scores[row], "o", color=ORANGE, fillstyle="none")
        axes.annotate(letter, tuple(scores[row]), (5, 4), textcoords="offset points")
    axes.set_xlabel(f"Lift-to-drag ratio in cruise, at {ANGLES[0]:.0f}°")
    axes.set_ylabel(f"Lift coefficient at {ANGLES[1]:.0f}°")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(folder / "airfoil-front.svg", metadata={"Date": None})

    figure, panels = pyplot.subplots(len(chosen), figsize=(5, 4.6), layout="constrained")
    for axes, (letter, row) in zip(panels, chosen.items(), strict=True):
        outline = shape(x[row]).to_airfoil(n_coordinates_per_side=50).coordinates
        axes.fill(*outline.T, facecolor="#d9eaf4", edgecolor=BLUE)
        axes.plot([0, 1], [0, 0], ":", color="grey", linewidth=0.6)
        title = f"{letter}: cruise L/D {scores[row, 0]:.0f}, landing lift {scores[row, 1]:.2f}"
        axes.set_title(title, loc="left", fontsize=10, pad=2)
        axes.set(aspect="equal", xlim=(-0.01, 1.01))
        axes.axis("off")
    figure.savefig(folder / "airfoil-shapes.svg", metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="0 only confirms and draws")
    parser.add_argument("--size", type=int, default=200, help="of the population")
    parser.add_argument("--threads", type=int, default=1, help="for each side")
    parser.add_argument("--figures", type=Path, metavar="FOLDER", help="draw the front and shapes")
    parser.add_argument("--evoc", default=str(BIN / "evoc"), metavar="FILE")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(arguments.threads):
        os.environ["EVOC_CACHE_DIR"] = str(Path(scratch, "cache"))
        for source in (ROOT / "examples" / "airfoil").glob("*.evo"):
            shutil.copy(source, scratch)
        weights = Path(neuralfoil.__file__).with_name("nn_weights_and_biases")
        Path(scratch, "weights").symlink_to(weights)
        program = Path(scratch, "airfoil.evo")
        command = [arguments.evoc, "run", str(program), f"-DN={arguments.size}", "--json"]
        command += ["-g", str(GENERATIONS), "--target", "cpu", "--threads", str(arguments.threads)]
        if arguments.seeds > 0:
            race(command, arguments.size, arguments.seeds)
        x, scores = confirm(command, program)
    if arguments.figures:
        draw(x, scores, arguments.figures)


if __name__ == "__main__":
    main()
