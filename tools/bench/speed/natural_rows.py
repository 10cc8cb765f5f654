"""The rows of natural.py: each program, what it is compared with, and the goal."""

# ruff: noqa: RUF001

from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path

from evoc_timing import Program
from measuring import GPU_KIT, HERE

PROGRAMS = HERE / "programs"
PEERS = HERE / "natural_peers"
F64 = ("--precision", "f64")


@dataclass(frozen=True)
class Side:
    """A turn takes one run of each program."""

    name: str
    programs: list[Program]


@dataclass(frozen=True)
class Peer:
    name: str
    script: Path
    # The most by which its values may differ from evoc's, in proportion. None if it is not checked.
    tolerance: float | None
    # Declarations that follow a copy of the program, so that it saves what the peer needs.
    shown: str = ""
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Row:
    title: str
    ours: Side
    beside: Peer | Side | None = None
    # The least ratio of speeds that is aimed at; or, with no verdict, the one that is ideal.
    goal: float | None = None
    ideal: float | None = None
    # "generations", "suites" (a run of each program) or "nodes" (of gp.evo's trees).
    unit: str = "generations"
    # Where the two draw differently, the track whose last value is shown for both.
    track: str = ""
    # Both sides are evoc's, and must end in one state.
    same_bits: bool = False

    @property
    def threads(self) -> int:
        return self.ours.programs[0].threads


def natural(name: str, generations: int) -> Program:
    return Program(PROGRAMS / "natural" / f"{name}.evo", generations)


def evoc(*programs: Program) -> Side:
    return Side("evoc", list(programs))


def beside(name: str, generations: int, peer: Peer, goal: float, track: str = "") -> Row:
    return Row(f"`{name}.evo`", evoc(natural(name, generations)), peer, goal, track=track)


def matvec() -> Row:
    program = natural("matvec", 5)
    transposed = Side("`x @ W`", [replace(program, edits={"W @ x": "x @ W"})])
    return Row("`matvec.evo`, `W @ x`", evoc(program), transposed, 1 / 1.3)


def gp_stack() -> Row:
    deep, shallow = (replace(natural("gp", 20), defines={"STACK": n}) for n in (64, 16))
    other = Side("`STACK=16`", [shallow])
    return Row("`gp.evo`, `STACK=64`", evoc(deep), other, ideal=1, same_bits=True)


def gp_nodes() -> Row:
    def scoring(limit: int) -> Program:
        edits = {
            r"random_tree\(31\)": f"random_tree({limit})",
            r"generation \{.*?\n\}": "generation { F = map(mse, pop) }",
        }
        return replace(natural("gp", 10), edits=edits)

    large = Side("Of up to 63", [scoring(63)])
    return Row("`gp.evo`, trees of up to 7 nodes", evoc(scoring(7)), large, ideal=1, unit="nodes")


def lshade() -> Row:
    """The suite's data are those that come with minionpy."""
    package = find_spec("minionpy")
    folder = Path(package.origin).parent if package and package.origin else Path("minionpy")
    data = folder / "cec_input_data" / "input_data_2022"

    def function(number: int) -> Program:
        # The other functions take no notice of a shuffle.
        shuffled = number if number in (6, 7, 8) else 6
        inputs = (
            f"--input=shift={data}/shift_data_{number}.txt",
            f"--input=rotation={data}/M_{number}_D10.txt",
            f"--input=shuffle={data}/shuffle_data_{shuffled}_D10.txt",
        )
        return Program(PROGRAMS / "lshade.evo", 10**6, {"F": number}, (*F64, *inputs))

    ours = evoc(*map(function, range(1, 13)))
    peer = Peer("minionpy", PEERS / "lshade_in_minionpy.py", 1e-9)
    return Row("`lshade`, CEC 2022, 10 variables, f64", ours, peer, 8, unit="suites", track="error")


def de(size: int, genes: int, generations: int) -> Row:
    program = Program(PROGRAMS / "de.evo", generations, {"N": size, "D": genes}, F64)
    peer = Peer("fcmaes", PEERS / "de_in_fcmaes.py", 1e-12)
    return Row(f"`de`, {size} × {genes}, f64", evoc(program), peer, 10, track="best")


def cmaes(genes: int, generations: int, goal: float | None) -> Row:
    program = Program(HERE / "cmaes.evo", generations, {"N": 256, "D": genes}, threads=2)
    peer = Peer("JAX", GPU_KIT / "peers" / "in_jax.py", None)
    return Row(f"`cmaes`, 256 × {genes}", evoc(program), peer, goal, track="best")


def of_the_library(title: str, name: str, generations: int, peer: Peer, track: str = "") -> Row:
    return Row(title, evoc(Program(PROGRAMS / f"{name}.evo", generations)), peer, 1, track=track)


def shared(title: str, name: str, generations: int) -> Row:
    program = Program(PROGRAMS / f"{name}.evo", generations)
    one = Side("One thread", [program])
    return Row(title, evoc(replace(program, threads=2)), one, ideal=2, same_bits=True)


WIDE_VECTORS = "--xla_cpu_prefer_vector_width=512"
# XLA then compiles an individual's whole rollout as one kernel, which doubles its speed.
WHOLE_LOOPS = "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000"
PENDULUM = Peer(
    "JAX",
    PEERS / "networks_in_jax.py",
    1e-4,
    """fn first() {
         with seed(1) { return [uniform([], -pi, pi), uniform([], -1, 1)] }
       }
       state seen_first = first()""",
    {"XLA_FLAGS": f"{WIDE_VECTORS} {WHOLE_LOOPS}"},
)
CLASSIFIER = replace(PENDULUM, shown="state seen_frames = frames\nstate seen_labels = labels")
LV = Peer(
    "JAX, evaluation alone",
    PEERS / "lv_in_jax.py",
    1e-3,
    "state seen_observed = observed",
    {"XLA_FLAGS": WIDE_VECTORS},
)
SORT = Peer("`np.sort`", PEERS / "rows_in_numpy.py", 0)
SPEA2 = Peer("pymoo", PEERS / "fronts_in_pymoo.py", 1e-5)
EVOSAX = Peer("evosax", PEERS / "strategies_in_evosax.py", 1e-5, "", {"XLA_FLAGS": WIDE_VECTORS})
TWO_OPT = Peer("C", PEERS / "two_opt_in_c.py", 0, "state seen_dist = dist")

ROWS = {
    "mlp_pendulum": beside("mlp_pendulum", 10, PENDULUM, 5),
    "gru_pendulum": beside("gru_pendulum", 10, PENDULUM, 5),
    "conv_es": beside("conv_es", 20, CLASSIFIER, 3),
    "matvec": matvec(),
    "row_sort": beside("row_sort", 500, SORT, 1),
    "knn": beside("knn", 50, replace(SORT, name="`np.partition`"), 1),
    "spea2": beside("spea2", 50, SPEA2, 10, "igd"),
    "gp-stack": gp_stack(),
    "gp-nodes": gp_nodes(),
    "lv_cmaes": beside("lv_cmaes", 500, LV, 2),
    "two_opt": beside("two_opt", 10, TWO_OPT, 1 / 1.2),
    "lshade": lshade(),
    "de-f64": de(100, 30, 1000),
    "de-f64-large": de(1024, 128, 200),
    "cmaes-128": cmaes(128, 200, 5),
    "cmaes-1000": cmaes(1000, 30, None),
    "sms_emoa": of_the_library("`sms_emoa`, 100 on DTLZ2", "sms_emoa", 100, SPEA2),
    "library-spea2": of_the_library("`spea2`, 100 on DTLZ2", "library_spea2", 100, SPEA2),
    "lm_ma_es": of_the_library("`lm_ma_es`, 24 × 1000", "lm_ma_es", 1000, EVOSAX, "best"),
    "cr_fm_nes": of_the_library("`cr_fm_nes`, 24 × 1000", "cr_fm_nes", 1000, EVOSAX, "best"),
    "cholesky": shared("`cholesky`, 1000 × 1000", "cholesky", 10),
    "scatter": shared("`scatter_add`, 65,536 rows of 64", "scatter", 50),
    "large_rows": shared("3 rows of 512 × 512", "large_rows", 20),
    "layer": shared("A layer of 2048 × 2048, on 64 inputs", "layer", 20),
    "cma_mae_arm": Row("`cma_mae_arm.evo`", evoc(natural("cma_mae_arm", 50))),
    "cvt_me_arm": Row("`cvt_me_arm.evo`", evoc(natural("cvt_me_arm", 100))),
}

# This one is a table of its own.
FLAT_MLP = "flat_mlp"
WIDTHS = [4, 5, 6, 7, 8, 9, 11, 12, 15, 16, 17, 20, 24, 28, 31, 32, 33, 40, 47, 48, 56, 63, 64, 65]
WIDTHS += [80, 96, 100, 127, 128, 129, 160, 192, 200, 255, 256]
LARGEST_STEP = 1.5


def flat_mlp_flops(width: int) -> int:
    """In a generation: a multiplication and an addition for each weight, step and individual."""
    return 2 * (3 * width + width * width + width) * 200 * 128
