"""Writes and runs small programs round the library's algorithms."""

import csv
import io
import re
from pathlib import Path

import numpy as np
from support import ROOT, evoc, final_values

PATHS = {path.stem: path for path in (ROOT / "ops").glob("*/*.evo") if path.parent.name != "core"}
SOURCES = {name: PATHS[name].read_text() for name in sorted(PATHS)}
STEPPED = [name for name, text in SOURCES.items() if re.search(r"^fn step\(", text, re.M)]
# It searches no box, so test_tours.py holds it to the same promises.
STEPPED.remove("aco")
# Its individuals are trees, so test_gp.py holds it to the same promises.
STEPPED.remove("gp")
MULTI_OBJECTIVE = [
    name for name in STEPPED if re.search(r"^import .*\bmulti\b", SOURCES[name], re.M)
]
ALGORITHMS = [name for name in STEPPED if name not in MULTI_OBJECTIVE]
# For small runs, compiling would take longer than interpreting.
INTERPRETED = ("--target", "reference")
BOX = "lower = fill([3], -5), upper = 5"


def start_parameters(name):
    return re.search(r"^fn start\((.*?)\) *[{=]", SOURCES[name], re.M | re.S)[1]


def sized(name, size, samples=60):
    few = f", samples = {samples}" if "samples" in start_parameters(name) else ""
    return f"size = {size}{few}"


def program(name, objective, start, step="", tracks="", imports=""):
    """`objective` is an expression of x, and `start` the arguments after it."""
    return f"""import {name}{imports and ", "}{imports}
objective f(x: [d]) = {objective}
state s = {name}.start(f, {start})
generation {{ s = {name}.step(s{step and ", "}{step}) }}
{tracks}
"""


def run(source, generations, *options):
    """The final values. It is interpreted, unless there are options."""
    return final_values(Path(), source, "-g", generations, *(options or INTERPRETED))


def history(folder, source, *options):
    """Each column of the trace, by name. It runs on the CPU, unless the options say otherwise."""
    (folder / "program.evo").write_text(source)
    target = () if "--target" in options else ("--target", "cpu")
    text = evoc("run", folder / "program.evo", *target, *options, "--trace", "/dev/stdout").stdout
    names, *rows = csv.reader(io.StringIO(text))
    return dict(zip(names, np.array(rows, dtype=float).T, strict=True))
