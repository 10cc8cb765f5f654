"""The table of what the GPU kit checks and times. A new case is one more row of CASES."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Timing:
    generations: int
    # The tracked value that shows whether they all did the same work.
    track: str
    # Whether peers/by_hand.py has the same work.
    has_peers: bool = True
    # If more than one, a batch of so many is timed, and its only peer is jax.vmap.
    runs: int = 1


@dataclass(frozen=True)
class Case:
    # From the root of the repository.
    source: str
    defines: dict[str, int] = field(default_factory=dict)
    # The bits of this many generations are checked, for each seed.
    generations: int = 20
    seeds: tuple[int, ...] = (0, 1, 2**63 + 5)
    level: int = 2
    # Cheap enough for compute-sanitizer and for the emulator.
    small: bool = False
    # Cheap enough for compute-sanitizer, though not for the emulator.
    medium: bool = False
    timing: Timing | None = None
    precision: str = "f32"
    memory_limit: str = ""
    # A C file with a function of its own name, for the program's extern of that name.
    extern: str = ""
    # Further checks, with the first seed: keys of checks.WAYS.
    ways: tuple[str, ...] = ()
    # The most generations in the ways of checks.WHOLE_RUNS, if that is not `generations`.
    long_generations: int = 0
    batch_runs: int = 12
    # The first seed is checked and sanitized under each --cuda-schedule, and the other seeds under
    # the first. "" gives none.
    schedules: tuple[str, ...] = ("",)

    @property
    def stem(self) -> str:
        """If the case is timed, also the name of the same work in peers/by_hand.py."""
        return self.source.rsplit("/", 1)[-1].removesuffix(".evo")

    @property
    def name(self) -> str:
        sizes = [f"{name}{value}" for name, value in self.defines.items()]
        marks = ["f64"] * (self.precision == "f64") + ["limited"] * bool(self.memory_limit)
        if self.timing and self.timing.runs > 1:
            marks.append(f"runs{self.timing.runs}")
        return "-".join([self.stem, *sizes, *marks, f"O{self.level}"])


GA, DE, PSO = "examples/ga.evo", "examples/de.evo", "examples/pso.evo"
OPENES, CARTPOLE = "examples/openes.evo", "examples/cartpole.evo"
CMAES = "tools/bench/speed/cmaes.evo"
PROGRAMS = "tools/bench/speed/programs"
PLAIN, OWN = f"{PROGRAMS}/natural", "tools/bench/gpu-kit/programs"
NSGA2 = "examples/nsga2.evo"
BEAM, BEAM_IN_C = "examples/simulator/search.evo", "examples/simulator/beam.c"

BLOCK, JOINED, APART = "launches=block", "launches=joined", "launches=apart"
# With no schedule, most small cases run in one block.
BOTH, LAUNCHES = (BLOCK, JOINED), (BLOCK, JOINED, APART)
ROWS = ("rows=thread", "rows=warp", "rows=block")
LARGE_SORTS = ("sort=merge", "sort=radix")
SORTS = ("sort=count", *LARGE_SORTS)


def alone(source: str, defines: dict[str, int], generations: int, track: str) -> Case:
    return Case(source, defines, 2, seeds=(0,), timing=Timing(generations, track, has_peers=False))


def checked(source: str, defines: dict[str, int], generations: int, **more: Any) -> Case:
    return Case(source, defines, generations, seeds=(0,), **more)


CASES = [
    # The work of tools/bench/speed/peers.py. No run of CMA-ES is long enough to converge.
    Case(GA, {"N": 4096, "D": 128}, 200, timing=Timing(10_000, "best_fitness")),
    Case(DE, {"N": 4096, "D": 128}, timing=Timing(10_000, "best")),
    Case(DE, {"N": 100, "D": 30}, seeds=(0,), timing=Timing(10_000, "best")),
    Case(PSO, {"N": 4096, "D": 128}, timing=Timing(10_000, "best")),
    Case(OPENES, {"N": 4096, "D": 128}, seeds=(0,), timing=Timing(10_000, "fitness")),
    Case(CMAES, {"N": 14, "D": 32}, seeds=(0,), timing=Timing(1000, "best")),
    Case(CMAES, {"N": 256, "D": 128}, seeds=(0,), timing=Timing(500, "best")),
    Case(CARTPOLE, {"N": 1024}, timing=Timing(500, "mean_steps")),
    # So few that the sort shares a launch.
    Case(GA, {"N": 100, "D": 30}, 200, timing=Timing(10_000, "best_fitness")),
    # A block to each run.
    checked(
        DE,
        {"N": 100, "D": 30},
        20,
        ways=("batch",),
        batch_runs=1000,
        timing=Timing(1000, "best", runs=10_000),
    ),
    # Sizes that fill an H100.
    Case(GA, {"N": 65536, "D": 512}, 6, seeds=(0,), timing=Timing(1000, "best_fitness")),
    Case(DE, {"N": 65536, "D": 512}, 3, seeds=(0,), timing=Timing(1000, "best")),
    Case(PSO, {"N": 65536, "D": 512}, 3, seeds=(0,), timing=Timing(1000, "best")),
    Case(OPENES, {"N": 65536, "D": 1024}, 5, seeds=(0,), timing=Timing(1000, "fitness")),
    Case(CMAES, {"N": 8192, "D": 512}, 2, seeds=(0,), timing=Timing(100, "best")),
    Case(CARTPOLE, {"N": 262144}, 2, seeds=(0,), timing=Timing(100, "mean_steps")),
    # These are only checked.
    Case(GA, {"N": 4096, "D": 128}, level=0),
    Case(GA, {"N": 1000, "D": 131}),
    Case(GA, {"N": 131, "D": 1000}),
    Case(GA, {"N": 1, "D": 1}, small=True),
    # Long enough to fill both halves of the track ring, and to start on the first again.
    Case(GA, {"N": 5, "D": 30}, 400, seeds=(0,), small=True, schedules=(JOINED,)),
    Case(GA, {"N": 30, "D": 131}, 5, small=True, schedules=BOTH),
    Case(GA, {"N": 131, "D": 5}, 5, small=True, schedules=(*LAUNCHES, *ROWS, *SORTS)),
    Case(GA, {"N": 30, "D": 5}, 5, level=0, small=True),
    Case("examples/tsp.evo", {"N": 256}),
    Case("examples/cmaes.evo", {"D": 128}, 30, seeds=(0,), schedules=(JOINED, APART)),
    Case(NSGA2, {"N": 10000}, 10, seeds=(0,)),
    Case(NSGA2, {"N": 140}, 2, seeds=(0,), small=True),
    checked(NSGA2, {"N": 20}, 2, small=True, schedules=(BLOCK,)),
    Case("examples/islands.evo", seeds=(0,)),
    Case("examples/knapsack.evo", seeds=(0,)),
    Case("examples/spring.evo", seeds=(0,)),
    Case("examples/spirals.evo", seeds=(0,)),
    checked("examples/formula.evo", {}, 20, medium=True, schedules=(JOINED,)),
    Case("examples/cmaes.evo", {"D": 5}, 3, seeds=(0,), small=True, schedules=LAUNCHES),
    Case(DE, {"N": 30, "D": 131}, 3, seeds=(0,), small=True, schedules=(*LAUNCHES, *ROWS)),
    Case(OPENES, {"N": 1030, "D": 131}, 2, seeds=(0,), small=True),
    Case(CARTPOLE, {"N": 40}, 2, seeds=(0,), small=True),
    Case("examples/tsp.evo", {"N": 40}, 3, seeds=(0,), small=True),
    Case(f"{PROGRAMS}/scatter.evo", generations=3, seeds=(0,)),
    Case(f"{PROGRAMS}/cholesky.evo", generations=2, seeds=(0,)),
    Case(f"{PLAIN}/knn.evo", generations=2, seeds=(0,)),
    Case(f"{PLAIN}/row_sort.evo", generations=2, seeds=(0,)),
    # More scores than top-k takes in one launch.
    Case(GA, {"N": 4100, "D": 1}, 2, seeds=(0,), small=True),
    # The library's kernels, and tiled products.
    checked(GA, {"N": 10000, "D": 2}, 3, medium=True, schedules=LARGE_SORTS),
    checked(GA, {"N": 300000, "D": 2}, 3, schedules=LARGE_SORTS),
    checked(f"{OWN}/fronts.evo", {"M": 2}, 2, medium=True, schedules=(JOINED,)),
    checked(f"{OWN}/fronts.evo", {"M": 3}, 2, medium=True, schedules=(JOINED,)),
    checked(f"{OWN}/archive.evo", {}, 2, small=True, schedules=(JOINED,)),
    checked(f"{OWN}/archive.evo", {"N": 20000}, 2, medium=True, schedules=LARGE_SORTS),
    checked(f"{OWN}/product.evo", {}, 2, medium=True, schedules=(JOINED,)),
    # Conditional nodes.
    checked(f"{OWN}/steered.evo", {}, 4, small=True, schedules=LAUNCHES),
    # The other ways to run.
    checked(f"{OWN}/stopping.evo", {}, 3, small=True, ways=("batch",), long_generations=12),
    checked(
        f"{OWN}/stopping.evo", {"N": 40}, 3, ways=("batch",), long_generations=50, batch_runs=3000
    ),
    checked(
        f"{OWN}/shrinking.evo",
        {},
        2,
        small=True,
        ways=("evaluations",),
        long_generations=100,
        schedules=BOTH,
    ),
    # Long enough to measure the rival ways to sort.
    checked(f"{OWN}/churning.evo", {}, 2, ways=("measure",), long_generations=300_000),
    Case(DE, {"N": 12, "D": 9}, 5, seeds=(0,), small=True, ways=("resume", "batch")),
    Case(DE, {"N": 300, "D": 9}, 2, seeds=(0,), small=True, precision="f64"),
    Case(GA, {"N": 9000, "D": 30}, 5, seeds=(0,), precision="f64", ways=("resume",)),
    Case(CMAES, {"N": 14, "D": 32}, seeds=(0,), precision="f64", ways=("resume", "batch")),
    Case(BEAM, generations=3, seeds=(0,), small=True, extern=BEAM_IN_C, ways=("resume",)),
    Case(f"{OWN}/wide.evo", generations=1, seeds=(0,), small=True, memory_limit="600KiB"),
    Case(
        f"{OWN}/endless.evo",
        generations=0,
        seeds=(0,),
        small=True,
        ways=("abandon",),
        schedules=BOTH,
    ),
    checked(f"{OWN}/steered.evo", {"FOREVER": 1}, 0, small=True, ways=("abandon",), schedules=BOTH),
    # These are timed with no peer.
    alone(NSGA2, {"N": 1000}, 1000, "distance"),
    alone(NSGA2, {"N": 100000}, 10, "distance"),
    alone(f"{PLAIN}/mlp_pendulum.evo", {}, 100, "avg"),
    alone(f"{PLAIN}/gru_pendulum.evo", {}, 100, "avg"),
    alone(f"{PLAIN}/conv_es.evo", {}, 100, "avg"),
    alone(f"{PLAIN}/gp.evo", {}, 50, "best"),
    alone(f"{OWN}/regression.evo", {"N": 16384}, 50, "best"),
    alone(f"{PLAIN}/spea2.evo", {}, 100, "igd"),
    alone(f"{PLAIN}/lv_cmaes.evo", {}, 300, "best"),
    # CVT-MAP-Elites and CMA-MAE on the arm repertoire.
    alone(f"{PROGRAMS}/repertoire.evo", {"METHOD": 0}, 1000, "qd_score"),
    alone(f"{PROGRAMS}/repertoire.evo", {"METHOD": 1}, 1000, "qd_score"),
]
