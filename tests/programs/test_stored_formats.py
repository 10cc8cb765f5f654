"""Files that an earlier release wrote, which this one must open, resume and match.

They are never made again; a new version of a format adds files beside them. Those in stored/ came
from `evoc run program.evo` with SETTINGS: the checkpoint with -g 3, and the others with -g 8. The
bundles came from `evoc compile` with the same -D and --input. Those of the other programs took no
options, and the recording of steps.evo came from the reference with -g 4.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import TARGETS, assert_same_bits, evoc, evoc_json, tool

SETTINGS = ("-DN=5", "--set", "sigma=0.3", "--input", "goal=goal.csv", "--seed", 7)
BUNDLE_TARGETS = [each for each in TARGETS if each.id not in ("reference", "cpu-O0")]
STORED = Path(__file__).with_name("stored")


@pytest.fixture(autouse=True)
def copies(in_tmp_path):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


def assert_holds(new, old):
    """JSON fields may be added, and none may change."""
    if not isinstance(old, dict):
        assert new == old
        return
    for key, value in old.items():
        assert_holds(new[key], value)


def assert_matches_the_stored_run(stem):
    assert Path(f"{stem}.csv").read_bytes() == (STORED / "v1.csv").read_bytes()
    recordings = [
        path.read_text().splitlines() for path in (Path(f"{stem}.jsonl"), STORED / "v1.jsonl")
    ]
    for new, old in zip(*recordings, strict=True):
        assert_holds(json.loads(new), json.loads(old))
    with np.load(f"{stem}.npz") as new, np.load(STORED / "v1.npz") as old:
        assert new.files == old.files
        for name in old.files:
            assert_same_bits(new[name], old[name])


def outputs(stem):
    return ("-g", 8, "--trace", f"{stem}.csv", "--record", f"{stem}.jsonl", "--save", f"{stem}.npz")


@pytest.mark.parametrize("target", TARGETS)
def test_the_recording_replays(target):
    (check,) = evoc_json("check", "--against", "v1.jsonl", *target)["checks"]
    assert (check["compared_generations"], check["changes"]) == (9, [])


@pytest.mark.parametrize("target", TARGETS)
def test_the_checkpoint_resumes_and_its_outputs_go_on(target):
    Path("v1.npz").unlink()
    result = evoc_json("run", "program.evo", "--resume", "v1.ckpt", *outputs("v1"), *target)
    assert result["resumed_at"] == 3
    assert_matches_the_stored_run("v1")


@pytest.mark.parametrize("target", BUNDLE_TARGETS)
@pytest.mark.parametrize("bundle", ["v1.evob", "v2.evob", "v3.evob"])
def test_the_bundle_runs(bundle, target):
    tool("evo-run", bundle, "--set", "sigma=0.3", "--seed", 7, *outputs("new"), *target)
    assert_matches_the_stored_run("new")


@pytest.mark.parametrize("target", BUNDLE_TARGETS)
@pytest.mark.parametrize("bundle", ["steps-v1.evob", "steps-v2.evob", "steps-v3.evob"])
def test_a_bundle_with_library_steps_loops_and_joins_runs(bundle, target):
    tool("evo-run", bundle, "-g", 4, "--record", "new.jsonl", *target)
    assert evoc_json("diff", "steps-v1.jsonl", "new.jsonl")["compared_generations"] == 5


@pytest.mark.parametrize("target", BUNDLE_TARGETS)
def test_a_bundle_that_adds_rows_runs(target):
    expected = evoc_json("run", "added-rows.evo", "-g", 1, "--target", "reference")["state_hash"]
    assert expected in tool("evo-run", "added-rows-v2.evob", "-g", 1, *target).stdout


def test_a_new_run_writes_the_same():
    evoc("run", "program.evo", *SETTINGS, *outputs("new"))
    assert_matches_the_stored_run("new")
    evoc("diff", "v1.jsonl", "new.jsonl")


def test_fields_of_a_later_release_are_ignored():
    lines = [
        json.loads(line) | {"later": [1]} for line in Path("v1.jsonl").read_text().splitlines()
    ]
    Path("later.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    evoc("check", "--against", "later.jsonl")


def test_the_saved_arrays_serve_as_an_input():
    Path("a.evo").write_text("input F: real[n]\nstate x = min(F)\ntrack best = x\n")
    tracks = evoc_json("run", "a.evo", "--input", "F=v1.npz:F", "-g", 0)["tracks"]
    last = json.loads(Path("v1.jsonl").read_text().splitlines()[-2])
    assert tracks["best"] == last["tracks"]["best"]
