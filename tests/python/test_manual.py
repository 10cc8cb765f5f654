"""The Python of the manual, the README and the notebook runs, each block after those above it."""

import importlib.util
import json
import re
import shutil

import numpy as np
import pyevoc
import pytest
from support import ROOT, code_blocks

PAGE = ROOT / "docs" / "python.md"


def test_the_examples_run(in_tmp_path):
    shutil.copytree(ROOT / "examples", "examples")
    names = {}
    for block in code_blocks(PAGE, "python"):
        frameworks = re.findall(r"^import (torch|jax)", block, re.MULTILINE)
        if all(map(importlib.util.find_spec, frameworks)):
            exec(block, names)


def test_the_page_on_variables():
    for block in code_blocks(ROOT / "docs" / "variables.md", "python"):
        exec(block, {})


def test_the_page_on_quality_diversity(in_tmp_path):
    names = {}
    for block in code_blocks(ROOT / "docs" / "diversity.md", "python"):
        exec(block, names)
    assert names["archive"].coverage > 0.8


def test_the_readme_finds_its_minimum(in_tmp_path):
    names = {}
    for block in code_blocks(ROOT / "README.md", "python"):
        exec(block, names)
    assert names["result"].x == pytest.approx(np.ones(10))


@pytest.mark.filterwarnings("error::pyevoc.EvocWarning")
def test_the_notebook_finds_the_exact_front(in_tmp_path):
    cells = json.loads((ROOT / "examples" / "truss.ipynb").read_text("utf-8"))["cells"]
    names = {}
    for cell in (each for each in cells if each["cell_type"] == "code"):
        assert cell["outputs"] == []
        exec("".join(cell["source"]), names)
    assert names["lightest"].fun == pytest.approx(4)
    table = names["table"]
    products = (table.volume * table.stress)[table.stress > 9]
    assert products.min() >= 400 and products.median() < 412
    assert table.stress.min() < 9 and 99 < table.stress.max() <= 100
    assert len(names["ax"].collections[0].get_offsets()) == len(table) > 50


def test_every_public_name_is_described():
    classes = (pyevoc.Program, pyevoc.Run, pyevoc.Optimizer, pyevoc.Inspection)
    names = [*pyevoc.__all__, *(name for type in classes for name in vars(type) if name[0] != "_")]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", PAGE.read_text())] == []
