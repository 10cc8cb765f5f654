"""The table of what the GPU kit checks and times. A new case is one more row of CASES."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Timing:
    generations: int
    # The tracked value that shows whether they all did the same work.
    track: str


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
    timing: Timing | None = None

    @property
    def stem(self) -> str:
        """If the case is timed, also the name of the same work in peers/by_hand.py."""
        return self.source.rsplit("/", 1)[-1].removesuffix(".evo")

    @property
    def name(self) -> str:
        sizes = [f"{name}{value}" for name, value in self.defines.items()]
        return "-".join([self.stem, *sizes, f"O{self.level}"])


GA, DE, PSO = "examples/ga.evo", "examples/de.evo", "examples/pso.evo"
OPENES, CARTPOLE = "examples/openes.evo", "examples/cartpole.evo"
CMAES = "tools/bench/speed/cmaes.evo"
PROGRAMS = "tools/bench/speed/programs"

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
    Case(GA, {"N": 5, "D": 30}, 400, seeds=(0,), small=True),
    Case(GA, {"N": 30, "D": 131}, 5, small=True),
    Case(GA, {"N": 131, "D": 5}, 5, small=True),
    Case(GA, {"N": 30, "D": 5}, 5, level=0, small=True),
    Case("examples/tsp.evo", {"N": 256}),
    Case("examples/cmaes.evo", {"D": 128}, 30, seeds=(0,)),
    Case("examples/nsga2.evo", {"N": 10000}, 10, seeds=(0,)),
    Case("examples/nsga2.evo", {"N": 140}, 2, seeds=(0,), small=True),
    Case("examples/islands.evo", seeds=(0,)),
    Case("examples/knapsack.evo", seeds=(0,)),
    Case("examples/spring.evo", seeds=(0,)),
    Case("examples/spirals.evo", seeds=(0,)),
    Case("examples/cmaes.evo", {"D": 5}, 3, seeds=(0,), small=True),
    Case(DE, {"N": 30, "D": 131}, 3, seeds=(0,), small=True),
    Case(OPENES, {"N": 1030, "D": 131}, 2, seeds=(0,), small=True),
    Case(CARTPOLE, {"N": 40}, 2, seeds=(0,), small=True),
    Case("examples/tsp.evo", {"N": 40}, 3, seeds=(0,), small=True),
    Case(f"{PROGRAMS}/scatter.evo", generations=3, seeds=(0,)),
    Case(f"{PROGRAMS}/cholesky.evo", generations=2, seeds=(0,)),
    *(
        Case(f"{PROGRAMS}/natural/{name}.evo", generations=2, seeds=(0,))
        for name in ("conv_es", "gp", "knn", "mlp_pendulum", "row_sort")
    ),
    # More scores than top-k takes in one launch.
    Case(GA, {"N": 4100, "D": 1}, 2, seeds=(0,), small=True),
]
