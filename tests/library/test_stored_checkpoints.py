"""Every algorithm resumes from the checkpoint that the first release wrote of it.

The files are never made again. Each came from `evoc run -g 3` of the program that `source` gives.
"""

from pathlib import Path

import numpy as np
import pytest
from algorithms import INTERPRETED, MULTI_OBJECTIVE, SOURCES
from support import ROOT, assert_same_bits, evoc, evoc_json

pytestmark = pytest.mark.usefixtures("in_tmp_path")

STORED = ROOT / "tests" / "programs" / "stored" / "library"
OPTIONS = {"hype": ", samples = 60", "cmaes-restarts": ", max_size = 26"}


def source(case):
    name = case.partition("-")[0]
    several = name in MULTI_OBJECTIVE
    scores = "[sum(x * x), sum((x - 1) ** 2), x[2] ** 2]" if several else "sum(x * x)"
    return f"""import {name}
objective f(x: [d]) = {scores}
state s = {name}.start(f, lower = fill([3], -5), upper = 5, size = 13{OPTIONS.get(case, "")})
generation {{ s = {name}.step(s) }}
track best = {"min(sum(s.fitness, axis = 1))" if several else "s.best_fitness"}
"""


def states_of(path):
    with np.load(path) as stored:
        return {name[7:]: stored[name] for name in stored.files if name.startswith("states/")}


@pytest.mark.parametrize("case", sorted(path.stem for path in STORED.glob("*.ckpt")))
def test_it_resumes_whole_and_goes_on_improving(case):
    Path("a.evo").write_text(source(case))
    resume = ("run", "a.evo", "--resume", STORED / f"{case}.ckpt", *INTERPRETED)
    before = evoc_json(*resume, "-g", 3, "--checkpoint", "a.ckpt")
    now = states_of("a.ckpt")
    for name, value in states_of(STORED / f"{case}.ckpt").items():
        assert_same_bits(now[name], value)
    assert evoc_json(*resume, "-g", 40)["tracks"]["best"] < before["tracks"]["best"]


def edit_library(monkeypatch, old, new):
    assert old in SOURCES["search"]
    Path("ops").mkdir(exist_ok=True)
    Path("ops/search.evo").write_text(SOURCES["search"].replace(old, new))
    monkeypatch.setenv("EVOC_LIBRARY", "ops")


def test_a_field_that_the_library_gains_starts_anew_and_the_files_go_on(monkeypatch):
    Path("a.evo").write_text(source("de"))
    files = ("--checkpoint", "a.ckpt", "--trace", "a.csv", "--record", "a.jsonl")
    evoc("run", "a.evo", "-g", 9, "--trace", "whole.csv", "--record", "whole.jsonl")
    evoc("run", "a.evo", "-g", 3, *files)
    edit_library(monkeypatch, "generation: 0,", "gained: 7, generation: 0,")
    for goal in (6, 9):
        evoc("run", "a.evo", "--resume", "a.ckpt", "-g", goal, *files)
    assert states_of("a.ckpt")["s.gained"] == 7
    assert Path("a.csv").read_text() == Path("whole.csv").read_text()
    assert Path("a.jsonl").read_text() == Path("whole.jsonl").read_text()


def test_one_that_it_loses_is_dropped_and_one_of_another_type_is_refused(monkeypatch):
    Path("a.evo").write_text(source("de"))
    expected = evoc_json("run", "a.evo", "-g", 9)["state_hash"]
    edit_library(monkeypatch, "generation: 0,", "lost: 7, generation: 0,")
    evoc("run", "a.evo", "-g", 3, "--checkpoint", "a.ckpt")
    resume = ("run", "a.evo", "--resume", "a.ckpt", "-g", 9)
    edit_library(monkeypatch, "generation: 0,", "lost: 7.5, generation: 0,")
    assert "state s.lost: int → f32" in evoc(*resume, status=2).stderr
    monkeypatch.delenv("EVOC_LIBRARY")
    assert evoc_json(*resume)["state_hash"] == expected
