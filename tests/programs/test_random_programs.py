"""A quick slice of fuzz.py, and the programs that it has found faults with."""

from pathlib import Path

import pytest
import rollouts
import zeros
from fuzz import find_fault
from generator import FIRST_SEED_WITH_JUMPS, FIRST_SEED_WITH_MOVES, generate
from support import FAMILIES, evoc


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize(
    "seed",
    [
        *range(40),
        *range(FIRST_SEED_WITH_MOVES, FIRST_SEED_WITH_MOVES + 12),
        *range(FIRST_SEED_WITH_JUMPS, FIRST_SEED_WITH_JUMPS + 12),
    ],
)
def test_every_target_agrees(seed, target):
    source = generate(seed)
    assert find_fault(source, "--target", target) is None, source


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize("seed", range(10))
def test_every_target_agrees_on_rollouts(seed, target):
    source = rollouts.generate(seed)
    assert find_fault(source, "--target", target) is None, source


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("found").iterdir()), ids=lambda path: path.stem
)
def test_past_faults(path, target):
    evoc("check", path, "-g", 3, "--target", target, "--cuda-schedule", "all")


@pytest.mark.parametrize("name", ["with-a-loop", "with-a-short-sort", "with-element-stores"])
def test_rows_in_phases(name):
    path = Path(__file__).with_name("phases") / f"{name}.evo"
    assert "for the scalar work" in evoc("inspect", path, "--cpu", "x86-64-v3").stdout
    evoc("check", path, "-g", 2, "-O2", "--target", "cpu")


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize("share", range(3))
def test_zeros_and_nans_keep_their_bits(tmp_path, share, precision, target):
    (tmp_path / "a.evo").write_text(zeros.program(share, 3))
    evoc("check", tmp_path / "a.evo", "-g", 1, "--precision", precision, "--target", target)
