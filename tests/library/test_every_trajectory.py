"""Every algorithm keeps its bits: from release to release, over a restart and on each target."""

import os
from pathlib import Path

import pytest
from algorithms import BOX, INTERPRETED, MULTI_OBJECTIVE, STEPPED, program, sized
from support import FAMILIES, evoc, evoc_json

pytestmark = pytest.mark.parametrize("name", STEPPED)

RECORDINGS = Path(__file__).with_name("recordings")
# Each fails in one part of the box, is infinite in another, and ties often.
ONE_SCORE = "where(x[0] > 3, nan, where(x[1] > 3, inf, floor(4 * sum(x * x))))"
THREE_SCORES = "[where(x[0] > 3, nan, floor(4 * sum(x * x))), where(x[1] > 3, inf, x[0]), -x[1]]"


@pytest.fixture
def awkward(tmp_path, name, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if name in MULTI_OBJECTIVE:
        scores, tracks = THREE_SCORES, "track least = min(s.fitness)"
    else:
        scores, tracks = ONE_SCORE, "track best = s.best_fitness"
    objective = f"{{fitness: {scores}, constraints: [1 - x[2]]}}"
    source = program(name, objective, f"{BOX}, {sized(name, 13)}", tracks=tracks)
    Path(f"{name}.evo").write_text(source)
    return f"{name}.evo"


def test_the_recorded_trajectory(awkward, name):
    update = ["--update", "-g", 12] if os.environ.get("EVOC_UPDATE") else []
    evoc("check", awkward, "--against", RECORDINGS / f"{name}.jsonl", *INTERPRETED, *update)


def test_a_resumed_run_is_the_same(awkward, name):
    pause, end = (2, 4) if name in MULTI_OBJECTIVE else (4, 10)
    evoc("run", awkward, "-g", pause, "--checkpoint", "a.ckpt", *INTERPRETED)
    resumed = evoc_json("run", awkward, "-g", end, "--resume", "a.ckpt", *INTERPRETED)
    assert resumed["state_hash"] == evoc_json("run", awkward, "-g", end, *INTERPRETED)["state_hash"]


@pytest.mark.parametrize("target", FAMILIES)
def test_the_same_bits_on_every_target(awkward, name, target):
    level = ["-O2"] if target == "cuda" or name in MULTI_OBJECTIVE else []
    evoc("check", awkward, "-g", 6, "--target", target, *level)
    if target == "cuda":
        evoc(
            "check", awkward, "-g", 6, "--target", target, *level, "--cuda-schedule=launches=joined"
        )


@pytest.mark.cuda
def test_a_small_run_stays_on_the_gpu_and_in_one_block(tmp_path, monkeypatch, name):
    objective = "sum(x * x - 10 * cospi(2 * x))"
    if name in MULTI_OBJECTIVE:
        objective = f"[{objective}, sum(abs(x - 1)), max(x)]"
    # Each generation of lq_cmaes solves for all the terms of a quadratic, several times.
    variables, size = (5, 8) if name == "lq_cmaes" else (30, 100)
    start = f"lower = fill([{variables}], -5), upper = 5, size = {size}"
    (tmp_path / "a.evo").write_text(program(name, objective, start))
    # Without ptxas, which would take most of the time.
    monkeypatch.setenv("EVOC_PTXAS", "absent")
    report = evoc_json("inspect", tmp_path / "a.evo", "--target", "cuda")
    assert report["cuda_host_waits"] == 0
    assert report["cuda_generations_per_launch"] >= 16 or name == "hype"
