"""Times NSGA-II on DTLZ2, with 3 objectives and 12 variables, beside pymoo, pygmo and EvoX."""

import argparse
import resource
import statistics
import time
from collections.abc import Callable

from measuring import BIN, HERE, run_json

VARIABLES, OBJECTIVES = 12, 3
# Each side is timed over these, from a random start: later generations have fewer fronts.
GENERATIONS = 10
# From a population's size to a function that makes one generation.
Peer = Callable[[int], Callable[[], object]]


def pymoo_stepper(size: int) -> Callable[[], object]:
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.problems import get_problem

    # By default it also looks for duplicates, in quadratic time and memory.
    algorithm = NSGA2(pop_size=size, eliminate_duplicates=False)
    algorithm.setup(get_problem("dtlz2", n_var=VARIABLES, n_obj=OBJECTIVES), seed=0)
    algorithm.next()
    return lambda: algorithm.next()


def pygmo_stepper(size: int) -> Callable[[], object]:
    import pygmo

    problem = pygmo.dtlz(prob_id=2, dim=VARIABLES, fdim=OBJECTIVES)
    algorithm = pygmo.algorithm(pygmo.nsga2(gen=1, seed=0))
    latest = [pygmo.population(problem, size, seed=0)]
    return lambda: latest.append(algorithm.evolve(latest.pop()))


def evox_stepper(size: int, compiled: bool = False) -> Callable[[], object]:
    import torch
    from evox.algorithms import NSGA2
    from evox.problems.numerical import DTLZ2
    from evox.workflows import StdWorkflow

    algorithm = NSGA2(size, OBJECTIVES, torch.zeros(VARIABLES), torch.ones(VARIABLES))
    workflow = StdWorkflow(algorithm, DTLZ2(d=VARIABLES, m=OBJECTIVES))
    workflow.init_step()
    if not compiled:
        return lambda: workflow.step()
    step = torch.compile(workflow.step)
    # The first call compiles.
    step()
    return lambda: step()


# With the largest size that each is tried at: EvoX needs minutes a generation at 10,000.
PEERS: dict[str, tuple[Peer, int]] = {
    "pymoo": (pymoo_stepper, 10_000),
    "pygmo": (pygmo_stepper, 10_000),
    "EvoX": (evox_stepper, 1000),
    "EvoX, compiled": (lambda size: evox_stepper(size, compiled=True), 1000),
}


def time_peer(peer: Peer, size: int) -> float:
    step = peer(size)
    start = time.perf_counter()
    for _ in range(GENERATIONS):
        step()
    return GENERATIONS / (time.perf_counter() - start)


def time_evoc(size: int) -> float:
    command = [str(BIN / "evoc"), "run", str(HERE / "nsga2.evo"), f"-DN={size}"]
    result = run_json([*command, "-g", str(GENERATIONS), "--target", "cpu", "--json"])
    return float(result["generations_per_second"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = range(parser.parse_args().repeats)
    # Before any peer is loaded, since a child starts out with its parent's peak memory.
    largest = statistics.median(time_evoc(100_000) for _ in repeats)
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6

    print("| N | evoc, generations/s |", " | ".join(PEERS), "| Ratio to the fastest |")
    print("|---" * (3 + len(PEERS)) + "|")
    for size in (1000, 10_000):
        ours = statistics.median(time_evoc(size) for _ in repeats)
        theirs = {
            name: statistics.median(time_peer(peer, size) for _ in repeats)
            for name, (peer, most) in PEERS.items()
            if size <= most
        }
        cells = [f"{theirs[name]:.3g}" if name in theirs else "not run" for name in PEERS]
        ratio = ours / max(theirs.values())
        print(f"| {size:,} | {ours:.0f} | {' | '.join(cells)} | {ratio:.0f} |", flush=True)
    print(
        f"\nAt N = 100,000: {largest:.1f} generations/s, {ours / largest:.1f} times the cost of "
        f"N = 10,000, and {megabytes:.0f} MB at the peak, the compiler included."
    )


if __name__ == "__main__":
    main()
