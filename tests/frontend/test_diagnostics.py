"""Each case of diagnostics.txt is a program, and the whole message that it must give.

With EVOC_UPDATE=1 in the environment, the messages are written anew: read the diff.
"""

import os
from pathlib import Path

import pytest
from support import evoc

CASES_FILE = Path(__file__).with_name("diagnostics.txt")
SEPARATOR, ARROW = "========\n", "--------\n"
CASES = [case.partition(ARROW)[::2] for case in CASES_FILE.read_text().split(SEPARATOR)]


def message_of(source, folder):
    (folder / "a.evo").write_text(source)
    return evoc("inspect", "a.evo", status=2, cwd=folder).stderr


if os.environ.get("EVOC_UPDATE"):

    def test_update(tmp_path):
        cases = [source + ARROW + message_of(source, tmp_path) for source, _ in CASES]
        CASES_FILE.write_text(SEPARATOR.join(cases))

else:

    @pytest.mark.parametrize(("source", "expected"), CASES, ids=range(len(CASES)))
    def test_message(tmp_path, source, expected):
        assert message_of(source, tmp_path) == expected
