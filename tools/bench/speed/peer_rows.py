"""The tables of peers.py: who the peers are, and the work that they are compared on."""

# ruff: noqa: RUF001

from dataclasses import dataclass, field, replace
from pathlib import Path

from measuring import GPU_KIT, HERE, ROOT

BY_HAND = GPU_KIT / "peers"
LIBRARIES = HERE / "libraries"
EVOC = "evoc"
# In a target, the peer that did best.
BEST = "the best peer"


@dataclass(frozen=True)
class Peer:
    # Its forms share this name, and its notes.
    library: str
    program: Path
    # For each algorithm that it has, where its work differs from evoc's.
    notes: dict[str, str]
    compiled: bool = False

    @property
    def name(self) -> str:
        return f"{self.library} compiled" if self.compiled else self.library


BY_HAND_NOTES = {
    **dict.fromkeys(["ga", "de", "pso", "openes"], ""),
    "cmaes": "the covariance is in f32, where evoc's is in f64, and is never checked or repaired.",
    "cartpole": "fallen poles are masked, so every episode costs 200 steps.",
}
PYTORCH = Peer("PyTorch", BY_HAND / "in_torch.py", BY_HAND_NOTES)
EVOX = Peer(
    "EvoX",
    LIBRARIES / "in_evox.py",
    {
        "de": "donors may coincide.",
        "pso": "velocities start at random, and are clamped to the box.",
        "openes": "",
        "cmaes": "eigenvectors of an f32 covariance, in every generation; no negative weights.",
    },
)
PEERS = [
    Peer("JAX", BY_HAND / "in_jax.py", BY_HAND_NOTES),
    PYTORCH,
    replace(PYTORCH, compiled=True),
    EVOX,
    replace(EVOX, compiled=True),
    Peer(
        "evosax",
        LIBRARIES / "in_evosax.py",
        {
            "ga": "SimpleGA breeds from the better half, mutates every gene, and keeps no parents.",
            "de": "it draws donors in time quadratic in the population's size.",
            "pso": "it draws two numbers for each particle, not for each gene.",
            "openes": "",
            "cmaes": "eigenvectors of an f32 covariance, in every generation.",
        },
    ),
    Peer(
        "pycma",
        LIBRARIES / "in_pycma.py",
        {"cmaes": "f64, with eigenvectors. pymoo's CMA-ES is a wrapper round it."},
    ),
    Peer(
        "pymoo",
        LIBRARIES / "in_pymoo.py",
        {
            "ga": "mostly f64; both parents are random, and it mutates after crossing.",
            "de": "mostly f64; it looks for duplicates, in quadratic time.",
            "pso": "mostly f64; it limits velocities, redraws strays, and looks for duplicates.",
        },
    ),
    Peer(
        "pygmo",
        LIBRARIES / "in_pygmo.py",
        {
            "ga": "f64 on one thread; both parents are random, and it mutates after crossing.",
            "de": "f64 on one thread; genes that leave the box are drawn again.",
            "pso": "f64 on one thread; velocities are limited, and the leader changes at once.",
            "cmaes": "f64 on one thread, with eigenvectors; no negative weights.",
        },
    ),
]


@dataclass(frozen=True)
class Row:
    title: str
    # The stem names the algorithm.
    source: Path
    defines: dict[str, int]
    # Of every run, on every side.
    generations: int
    track: str
    # How many times better than a peer evoc is meant to be.
    targets: dict[str, float] = field(default_factory=dict)
    # The field of `Figures` that is compared.
    measure: str = "rates"
    # A search that gets below this has converged, and its speed says little.
    floor: float = float("-inf")

    @property
    def algorithm(self) -> str:
        return self.source.stem

    @property
    def peers(self) -> list[Peer]:
        return [peer for peer in PEERS if self.algorithm in peer.notes]


def example(name: str) -> Path:
    return ROOT / "examples" / f"{name}.evo"


def cmaes_row(title: str, defines: dict[str, int], generations: int, target: float) -> Row:
    source = HERE / "cmaes.evo"
    return Row(title, source, defines, generations, "best", {BEST: target}, floor=1e-3)


LARGE, SMALL = {"N": 4096, "D": 128}, {"N": 100, "D": 30}
GA = Row("GA, 4096 × 128", example("ga"), LARGE, 300, "best_fitness", {BEST: 10})
ROWS = {
    "ga": GA,
    "de": Row("DE, 4096 × 128", example("de"), LARGE, 300, "best", {BEST: 10}),
    "de-small": Row("DE, 100 × 30", example("de"), SMALL, 1000, "best", {BEST: 8}),
    "pso": Row("PSO, 4096 × 128", example("pso"), LARGE, 300, "best", {"EvoX": 10, "evosax": 3}),
    "openes": Row("OpenES, 4096 × 128", example("openes"), LARGE, 100, "fitness", {BEST: 8}),
    "cmaes-32": cmaes_row("CMA-ES, 14 × 32", {"N": 14, "D": 32}, 1000, 3),
    "cmaes-128": cmaes_row("CMA-ES, 256 × 128", {"N": 256, "D": 128}, 200, 5),
    "cartpole": Row(
        "Cart-pole, 1024", example("cartpole"), {"N": 1024}, 100, "mean_steps", {BEST: 5}
    ),
    "start": replace(GA, title="First generation of the GA", targets={"JAX": 3}, measure="starts"),
    "memory": replace(GA, title="Peak memory of the GA", targets={"JAX": 10}, measure="peaks"),
}
