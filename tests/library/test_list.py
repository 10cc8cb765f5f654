"""`evoc list`, and the reference page that it makes."""

import os
import re
import subprocess

import pytest
from algorithms import PATHS, SOURCES
from support import ROOT, evoc, evoc_json


def test_every_public_name_is_listed_with_a_line_of_its_own():
    modules = evoc_json("list")["modules"]
    assert [module["name"] for module in modules] == sorted(SOURCES)
    text = evoc("list").stdout
    for module in modules:
        declared = r"^(?:fn|const|mutation|crossover|selection|objective) ([a-z]\w*)"
        names = re.findall(declared, SOURCES[module["name"]], re.M)
        assert [member["name"] for member in module["members"]] == names
        family = PATHS[module["name"]].parent.name
        assert not names or f"{module['name']} ({family}): {module['summary']}\n" in text
        for entry in (module, *module["members"]):
            assert entry["summary"].endswith("."), (module["name"], entry["name"])
        for member in module["members"]:
            assert f"  {module['name']}.{member['signature']}  # {member['summary']}\n" in text


def test_a_name_gives_its_whole_text():
    text = evoc("list", "mutate.rand1").stdout
    assert "mutation mutate.rand1(x: [n, d], weight = 0.5)\n  DE/rand/1" in text
    assert "the donors differ" in text
    assert "rand2" not in text


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mutat", "did you mean 'mutate'?"),
        ("de.steps", "did you mean 'step'?"),
        ("core", "no 'core'"),
    ],
)
def test_an_unknown_name(name, cause):
    assert cause in evoc("list", name, status=2).stderr


def test_the_source_of_a_module():
    assert evoc("list", "--source", "de").stdout == SOURCES["de"]
    for names in ([], ["de", "pso"], ["de.step"]):
        assert "--source takes one module" in evoc("list", "--source", *names, status=2).stderr


def test_two_modules_of_one_name_are_refused(tmp_path, monkeypatch):
    for folder in ("one", "other"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "mine.evo").write_text("const a = 1\n")
    cause = "two modules named 'mine'"
    join = ["cmake", f"-DFOLDER={tmp_path}", f"-DOUTPUT={tmp_path}/joined", "-P"]
    joined = subprocess.run([*join, ROOT / "cmake/JoinLibrary.cmake"], capture_output=True)
    assert joined.returncode != 0
    assert cause in joined.stderr.decode()
    monkeypatch.setenv("EVOC_LIBRARY", str(tmp_path))
    for command in (["list"], ["run", ROOT / "examples/ga.evo", "-g", 1]):
        assert cause in evoc(*command, status=2).stderr


def test_the_reference_page_is_current():
    page, text = ROOT / "docs" / "reference.md", evoc("list", "--markdown").stdout
    if os.environ.get("EVOC_UPDATE"):
        page.write_text(text)
    assert page.read_text() == text
