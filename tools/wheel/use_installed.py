"""Installs the wheel and uses it. tools/wheel/check runs this in a system that has only Python."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

VENV = Path("/venv")
PIP = ("pip", "install", "--no-index", "--find-links", "/wheels")

MINIMIZE = """
import numpy as np, pyevoc
def f(x):
    return np.sum((x - 1) ** 2)
result = pyevoc.minimize({}, [(-5, 5)] * 10, seed=1)
assert result.success and np.allclose(result.x, 1, atol=1e-6), result
"""


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"FAILED: {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def step(title: str, *command: str | Path) -> str:
    start = time.perf_counter()
    output = run(*command)
    print(f"{time.perf_counter() - start:6.1f} s  {title}")
    return output


def require(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"      ok  {claim}")


def state_hash(output: str) -> Any:
    return json.loads(output)["state_hash"]


def check_bareness() -> None:
    found = [name for name in ("cc", "c++", "gcc", "clang", "as", "ld") if shutil.which(name)]
    for name in ("LLVM", "MLIR", "icu", "zip", "mpi", "cuda"):
        found += [path.name for path in Path("/usr/lib").rglob(f"lib{name}*.so*")]
    if found:
        sys.exit(f"FAILED: the system is not bare, since it has {', '.join(found)}")


def check_tools() -> None:
    options = ("-g", "50", "--seed", "7", "--json")
    direct = step("evoc run", "evoc", "run", "examples/ga.evo", *options)
    step("evoc compile, for every target", "evoc", "compile", "examples/ga.evo", "-o", "ga.evob")
    bundled = step("evo-run", "evo-run", "ga.evob", *options)
    require(state_hash(direct) == state_hash(bundled), "the bundle gives the bits of evoc run")
    examples = sorted(Path("examples").glob("*.evo"))
    for example in examples:
        run("evoc", "compile", example, "-o", "example.evob")
    require(bool(examples), f"all {len(examples)} examples compile for every target")


def check_inputs() -> None:
    def tour_through(cities: str) -> Any:
        options = ("--input", f"cities={cities}", "-g", "5", "--seed", "7", "--json")
        return state_hash(run("evoc", "run", "examples/tsp.evo", *options))

    table = "examples/cities.csv"
    expected = tour_through(table)
    rows = Path(table).read_text().partition("\n")[2]
    for encoding in ("utf-8", "utf-16", "utf-32", "latin-1"):
        Path("cities.csv").write_text(f"Länge,Höhe\n{rows}", encoding)
        require(tour_through("cities.csv") == expected, f"a CSV file in {encoding} is read")
    save = f"np.savez_compressed('cities', np.loadtxt('{table}', delimiter=',', skiprows=1))"
    run("python", "-c", f"import numpy as np; {save}")
    require(tour_through("cities.npz") == expected, "a compressed .npz file is read")


def check_recordings() -> None:
    """The tests hold the ordinary build to the same recordings."""
    run(*PIP, "pytest")
    os.environ["EVOC_BUILD"] = str(VENV)
    output = step(
        "each algorithm takes its stored trajectory, and the CPU's code has the interpreter's bits",
        *("pytest", "--quiet", "tests/library/test_every_trajectory.py"),
        *("-m", "not cuda", "-k", "recorded_trajectory or same_bits"),
    )
    print(f"          {output.splitlines()[-1]}")


def main() -> None:
    check_bareness()
    run(sys.executable, "-m", "venv", VENV)
    os.environ["PATH"] = f"{VENV}/bin:{os.environ['PATH']}"
    step("pip install numpy", *PIP, "numpy")
    step("pip install pyevoc", *PIP, "pyevoc")
    step("minimize", "python", "-c", MINIMIZE.format("f"))
    step("minimize, traced", "python", "-c", MINIMIZE.format("pyevoc.trace(f)"))
    check_tools()
    check_inputs()
    check_recordings()


if __name__ == "__main__":
    main()
