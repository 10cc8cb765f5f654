"""Times examples/ga.evo and the same work written by hand, in turns, and prints their ratio."""

import argparse
import tempfile
import time

from measuring import BIN, ROOT, run_json, spread

EVOC_RUN = [
    str(BIN / "evoc"),
    "run",
    str(ROOT / "examples" / "ga.evo"),
    "--target",
    "cpu",
    "--json",
]
POPULATION = 4096


def compare(threads: int, generations: int, repeats: int) -> str:
    ours, theirs = [], []
    for _ in range(repeats):
        result = run_json([*EVOC_RUN, "-g", str(generations), "--threads", str(threads)])
        ceiling = run_json([str(BIN / "ga-ceiling"), *map(str, (POPULATION, generations, threads))])
        ours.append(result["generations_per_second"])
        theirs.append(ceiling["generations_per_second"])
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    best = f"{result['tracks']['best_fitness']:.1f} and {ceiling['best']:.1f}"
    cells = [result["device"], spread(ours, 0), spread(theirs, 0), spread(ratios, 2), best]
    return "| " + " | ".join(cells) + " |"


def share_kept_when_recording(generations: int) -> float:
    command = [*EVOC_RUN, "-g", str(generations)]
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as file:
        recorded = run_json([*command, "--record", file.name])
    return float(recorded["generations_per_second"] / run_json(command)["generations_per_second"])


def seconds_to_first_generation(*options: str) -> float:
    start = time.perf_counter()
    run_json([*EVOC_RUN, "-g", "1", *options])
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    options = parser.parse_args()
    if options.generations < 1 or options.repeats < 1:
        parser.error("--generations and --repeats must be at least 1")

    print(f"Medians and ranges of {options.repeats} runs of {options.generations} generations.\n")
    print("| Code | evoc, generations/s | By hand, generations/s | Ratio | Best fitness |")
    print("|---|---|---|---|---|")
    for threads in options.threads:
        print(compare(threads, options.generations, options.repeats), flush=True)
    shares = [share_kept_when_recording(options.generations) for _ in range(options.repeats)]
    print(f"\nSpeed with --record, over the speed without: {spread(shares, 2)}")
    for label, flags in (("with no cache", ["--no-cache"]), ("from the cache", [])):
        starts = [seconds_to_first_generation(*flags) for _ in range(options.repeats)]
        print(f"From the command to the end of generation 1, {label}: {spread(starts, 3)} s")


if __name__ == "__main__":
    main()
