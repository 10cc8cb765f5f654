"""Follows docs/research.md: writes its files, applies its changes and runs its commands."""

import os
import re
import subprocess

from support import BUILD, ROOT

PAGE = (ROOT / "docs" / "research.md").read_text()


def test_each_step_gives_what_the_page_shows(tmp_path):
    environment = os.environ | {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
    assert {kind for kind, _ in blocks} == {"sh", "evo", "diff", "text"}
    output = ""
    for (kind, text), (_, following) in zip(blocks, [*blocks[1:], ("", "")], strict=True):
        lines = text.splitlines()
        if kind == "evo":
            (tmp_path / lines[0].removeprefix("# ")).write_text(text)
        elif kind == "diff":
            path = tmp_path / lines[0].removeprefix("--- ")
            old, new = ("".join(f"{x[1:]}\n" for x in lines[1:] if x[0] != mark) for mark in "+-")
            assert path.read_text().count(old) == 1
            path.write_text(path.read_text().replace(old, new))
        elif kind == "sh":
            done = subprocess.run(
                ["bash", "-ec", text], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            output = done.stderr + done.stdout
            assert done.returncode == (3 if ": error: " in following else 0), output
        else:
            assert text in output, output
    assert len(list((tmp_path / "study").glob("*.svg"))) == 6
