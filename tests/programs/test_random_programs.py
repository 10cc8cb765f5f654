"""A quick slice of fuzz.py."""

import pytest
from fuzz import find_fault
from generator import generate
from support import FAMILIES


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize("seed", range(40))
def test_every_target_agrees(seed, target):
    source = generate(seed)
    assert find_fault(source, "--target", target) is None, source
