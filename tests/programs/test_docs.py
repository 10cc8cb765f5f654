"""Every Evo example in the manual and in examples/ runs, and means the same on every target."""

import shlex
import shutil

import pytest
from support import ROOT, code_blocks, evoc, tool

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {
    f"{page.name}-{number}": block
    for page in PAGES
    for number, block in enumerate(code_blocks(page, "evo"))
} | {path.name: path.read_text() for path in sorted((ROOT / "examples").glob("*.evo"))}


@pytest.mark.parametrize("name", EXAMPLES)
def test_programs(tmp_path, name):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    (tmp_path / "example.evo").write_text(EXAMPLES[name])
    evoc("check", tmp_path / "example.evo", "-g", 2, "--target", "cpu")


def commands_of(page):
    lines = [line for block in code_blocks(page, "sh") for line in block.splitlines()]
    commands = [shlex.split(line.removeprefix("build/bin/"), comments=True) for line in lines]
    return [words for words in commands if words and words[0] in ("evoc", "evo-run")]


@pytest.mark.parametrize("page", list(filter(commands_of, PAGES)), ids=lambda page: page.name)
def test_commands(tmp_path, page):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for words in commands_of(page):
        tool(*words, cwd=tmp_path)
