"""An algorithm that plans over a budget takes the run's, unless it is given its own."""

from pathlib import Path

import pytest
from algorithms import BOX, MULTI_OBJECTIVE, STEPPED, program, start_parameters
from support import evoc, evoc_json, tool

pytestmark = pytest.mark.usefixtures("in_tmp_path")

PLANNERS = [name for name in STEPPED if "budget" in start_parameters(name)]
RUN = ("run", "a.evo", "--target", "cpu")


def write(name, start=BOX, path="a.evo"):
    scores = "[sum(x * x), x[0]]" if name in MULTI_OBJECTIVE else "sum(x * x)"
    Path(path).write_text(program(name, scores, start, tracks="track budget = s.budget"))


def budget_of(*words):
    return evoc_json(*words)["tracks"]["budget"]


@pytest.mark.parametrize("name", PLANNERS)
def test_the_runs_budget_acts_as_its_own_would(name):
    write(name, f"{BOX}, budget = 1500")
    own = evoc_json(*RUN, "--evaluations", 1500)
    assert budget_of(*RUN, "--evaluations", 900) == 1500
    write(name)
    assert evoc_json(*RUN, "--evaluations", 1500)["state_hash"] == own["state_hash"]


@pytest.mark.parametrize("name", ["rvea", "rveaa"])
def test_rvea_plans_for_500_generations_unless_the_run_has_a_budget(name):
    write(name, f"{BOX}, size = 12")
    assert budget_of(*RUN, "-g", 1) == 6000
    assert budget_of(*RUN, "--evaluations", 900) == 900


def test_recordings_checkpoints_batches_and_bundles_keep_it():
    write("lshade")
    assert budget_of(*RUN, "-g", 2, "--checkpoint", "without.ckpt") == 30000
    assert budget_of(*RUN, "--resume", "without.ckpt", "--evaluations", 900) == 30000
    whole = evoc_json(*RUN, "--evaluations", 900, "--record", "a.jsonl")
    evoc("check", "--against", "a.jsonl")

    evoc(*RUN, "--evaluations", 900, "-g", 2, "--checkpoint", "a.ckpt")
    resumed = evoc_json(*RUN, "--resume", "a.ckpt", "--evaluations", 900)
    assert resumed["state_hash"] == whole["state_hash"]
    assert budget_of(*RUN, "--resume", "a.ckpt", "--evaluations", 2000) == 900

    batch = evoc_json(*RUN, "--evaluations", 900, "--runs", 2)
    assert batch["runs"][0]["state_hash"] == whole["state_hash"]
    evoc("compile", "a.evo", "--target", "cpu", "--cpu", "native", "-o", "a.evob")
    assert whole["state_hash"] in tool("evo-run", "a.evob", "--evaluations", 900).stdout


def test_compare_gives_it_to_both():
    write("lshade")
    write("clpso", path="b.evo")
    words = ("a.evo", "b.evo", "--evaluations", 700, "--runs", 3, "--track", "budget")
    result = evoc_json("compare", *words)
    assert result["a"]["values"] == result["b"]["values"] == [700] * 3


def test_islands_share_it_and_a_search_inside_an_objective_is_outside_it():
    Path("a.evo").write_text(f"""
        import lshade
        objective f(x: [d]) = sum(x * x)
        objective tuned(x: [d]) = lshade.start(f, {BOX}).budget
        state islands = map(fn(i) = lshade.start(f, {BOX}), arange(4))
        state inner = tuned([0.5])
        generation {{ islands = map(lshade.step, islands) }}
        track budget = concat(islands.budget, [inner])
    """)
    assert budget_of(*RUN, "--evaluations", 1000) == [250] * 4 + [30000]
