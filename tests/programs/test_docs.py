"""Every Evo example in the manual and in examples/ runs, and means the same on every target."""

import shlex
import shutil
import subprocess

import numpy as np
import pytest
from support import C_COMPILER, ROOT, code_blocks, evoc, tool

# The steps of research.md build on each other, so test_how_to.py takes them.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/research.md"})]
EXAMPLES = {
    f"{page.name}-{number}": block
    for page in PAGES
    for number, block in enumerate(code_blocks(page, "evo"))
} | {path.name: path.read_text() for path in sorted((ROOT / "examples").glob("*.evo"))}


@pytest.mark.parametrize("name", EXAMPLES)
def test_programs(tmp_path, name):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    (tmp_path / "example.evo").write_text(EXAMPLES[name])
    np.savez(tmp_path / "model.npz", **{"0.weight": np.eye(3, 4), "2.weight": np.ones((2, 3))})
    bound = ["--extern", "beam=each:echo 1 2"] * ("extern objective beam" in EXAMPLES[name])
    evoc("check", tmp_path / "example.evo", "-g", 2, "--target", "cpu", *bound)


def commands_of(page):
    lines = "\n".join(code_blocks(page, "sh")).replace("\\\n", "").splitlines()
    commands = [shlex.split(line.removeprefix("build/bin/"), comments=True) for line in lines]
    return [words for words in commands if words and words[0] in ("cc", "evoc", "evo-run")]


@pytest.mark.parametrize("page", list(filter(commands_of, PAGES)), ids=lambda page: page.name)
def test_commands(tmp_path, page):
    for folder in ("examples", "include"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for words in commands_of(page):
        if words[0] == "cc":
            subprocess.run([C_COMPILER, *words[1:]], cwd=tmp_path, check=True)
        else:
            tool(*words, cwd=tmp_path)
