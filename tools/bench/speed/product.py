"""Times a [4096, 128] x [128, 128] product in evoc and in NumPy, in turns."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import BIN, run_json, spread

PRODUCTS = 1000
PROGRAM = """
state A = normal([4096, 128])
state B = normal([128, 128])
state C = A @ B
generation { C = A @ B }
"""
IN_NUMPY = f"""
import time
import numpy as np
a, b = (np.random.randn(rows, 128).astype(np.float32) for rows in (4096, 128))
c = a @ b
start = time.perf_counter()
for _ in range({PRODUCTS}):
    np.matmul(a, b, out=c)
print({PRODUCTS} / (time.perf_counter() - start))
"""


def compare(program: Path, threads: int, repeats: int) -> str:
    command = [str(BIN / "evoc"), "run", str(program), "--target", "cpu", "--json"]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": str(threads)}
    ours, theirs = [], []
    for _ in range(repeats):
        result = run_json([*command, "-g", str(PRODUCTS), "--threads", str(threads)])
        ours.append(result["generations_per_second"])
        theirs.append(
            float(subprocess.check_output([sys.executable, "-c", IN_NUMPY], env=environment))
        )
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    return f"| {result['device']} | {spread(ours, 0)} | {spread(theirs, 0)} | {spread(ratios, 2)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    options = parser.parse_args()
    print("| Code | evoc, products/s | NumPy, products/s | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "product.evo"
        program.write_text(PROGRAM)
        for threads in options.threads:
            print(compare(program, threads, max(options.repeats, 1)), flush=True)


if __name__ == "__main__":
    main()
