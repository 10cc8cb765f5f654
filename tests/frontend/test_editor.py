"""evoc lsp, through the client of pytest-lsp, which checks each message against the protocol."""

import json
import os
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
import pytest_lsp
from lsprotocol import types
from support import BUILD, ROOT, evoc

pytestmark = pytest.mark.asyncio

PROGRAM = """\
import cmaes, "my ops.evo" as mine

# How many there are.
const N = 6

# The distance from the origin.
objective sphere(x: [d]) = sum(x * x)

fn idle(seed_value) {
  let doubled = 2 * seed_value
  return doubled
}

state s = cmaes.start(sphere, fill([3], -1), 1, size = N)
generation {
  let gap = s.x - mine.centre(s.x)
  s = cmaes.step(s)
}
track label = kind("😀") == "text" and N > 0
track spread = norm(gap)
"""
MODULE = "# The mean of the rows.\nfn centre(x: [n, d]) = mean(x, axis = 0)\n"


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig([str(BUILD / "bin" / "evoc"), "lsp"]))
async def client(lsp_client: pytest_lsp.LanguageClient):
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(types.InitializeParams(capabilities=capabilities))
    yield
    await lsp_client.shutdown_session()


class Editor:
    def __init__(self, client, path):
        self.client, self.uri, self.version, self.text = client, path.as_uri(), 0, ""
        self.document = types.TextDocumentIdentifier(self.uri)

    async def write(self, text):
        """Gives each diagnostic as its message, and the text that it marks."""
        self.text, self.version = text, self.version + 1
        if self.version == 1:
            item = types.TextDocumentItem(self.uri, "evo", 1, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(
                    types.VersionedTextDocumentIdentifier(self.version, self.uri),
                    [types.TextDocumentContentChangeWholeDocument(text)],
                )
            )
        published = await self.client.wait_for_notification("textDocument/publishDiagnostics")
        assert published.version == self.version
        return [(each.message, marked(text, each.range)) for each in published.diagnostics]

    def after(self, words):
        lines = self.text[: self.text.index(words) + len(words)].split("\n")
        return types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)

    async def hover(self, words):
        params = types.HoverParams(self.document, self.after(words))
        found = await self.client.text_document_hover_async(params)
        return found and found.contents.value

    async def definition(self, words):
        params = types.DefinitionParams(self.document, self.after(words))
        (found,) = await self.client.text_document_definition_async(params)
        path = Path(unquote(urlparse(found.uri).path))
        text = self.text if found.uri == self.uri else path.read_text()
        return path, text.split("\n")[found.range.start.line]

    async def offers(self, words):
        params = types.CompletionParams(self.document, self.after(words))
        found = await self.client.text_document_completion_async(params)
        return {item.label: item.detail for item in found.items}


def marked(text, span):
    line = text.split("\n")[span.start.line].encode("utf-16-le")
    end = 2 * span.end.character if span.end.line == span.start.line else None
    return line[2 * span.start.character : end].decode("utf-16-le")


@pytest.fixture
def editor(client, tmp_path):
    (tmp_path / "my ops.evo").write_text(MODULE)
    return Editor(client, tmp_path / "a.evo")


async def test_errors_come_together_and_go_as_they_are_mended(editor):
    broken = (
        PROGRAM.replace("2 * seed_value", "2 * * seed_value")
        .replace("s.x - mine", "s.fitness - mine")
        .replace("N > 0", "M > 0")
    )
    found = await editor.write(broken)
    assert [place for _, place in found] == ["*", "-", "M"]
    assert found[1][0].startswith("the shapes [6] and [3] do not match")
    assert await editor.write(PROGRAM) == []


async def test_a_function_that_nothing_calls_is_checked_for_names(editor):
    assert await editor.write(PROGRAM.replace("return doubled", "return dubled")) == [
        ("'dubled' is not defined\nhint: did you mean 'doubled'?", "dubled")
    ]


async def test_it_is_checked_for_the_members_of_modules_too(editor):
    assert await editor.write("import de\nfn step(s) = de.stepp(de.step(s))\n") == [
        ("'stepp' is not in the module 'de'\nhint: did you mean 'step'?", "stepp")
    ]


async def test_an_error_in_an_imported_file_shows_at_the_call(editor, tmp_path):
    (tmp_path / "my ops.evo").write_text(MODULE.replace("mean(", "meen("))
    ((message, place),) = await editor.write(PROGRAM)
    assert "my ops.evo:2: 'meen' is not defined" in message
    assert place == "mine.centre(s.x)"


@pytest.mark.parametrize("text", [MODULE, "input w: real[n]\nstate x = w[:n]\n", ""])
async def test_a_module_and_an_input_with_no_file_are_no_errors(editor, text):
    assert await editor.write(text) == []


async def test_hover_gives_the_type_the_shape_and_the_comment(editor):
    await editor.write(PROGRAM.replace("\n", "\r\n"))
    for words, parts in {
        "size = N": ["const N: int = 6", "How many there are."],
        '"text" and N': ["const N: int = 6"],
        "let ga": ["let gap: real[6, 3]"],
        "norm(gap": ["let gap: real[6, 3]"],
        "sum(x": ["x: real[3]"],
        "start(sph": ["objective sphere(x: [d])", "The distance from the origin."],
        "cmaes.ste": ["fn step(s, negative_weights = true", "Learns from the population"],
        "gap = s.x": ["x: real[6, 3]"],
        "step(s": ["state s: {", "  fitness: real[6],"],
        "mine.cen": ["fn centre(x: [n, d])", "The mean of the rows."],
        "= nor": ["fn norm(x, axis = none", "Euclidean."],
        "= su": ["fn sum(x, axis = none"],
        "1, si": ["fn start(f, lower", "`size` is 4 + 3 ln d"],
        "import cma": ["Covariance matrix adaptation"],
    }.items():
        shown = await editor.hover(words)
        assert all(part in shown for part in parts), shown
    assert await editor.hover("# How ma") is None


async def test_definitions_are_found_in_the_file_in_imports_and_in_the_library(editor, tmp_path):
    await editor.write(PROGRAM)
    here = tmp_path / "a.evo"
    assert await editor.definition("size = N") == (here, "const N = 6")
    assert await editor.definition("2 * seed") == (here, "fn idle(seed_value) {")
    assert (await editor.definition("norm(ga"))[1].startswith("  let gap")
    assert await editor.definition("mine.cen") == (tmp_path / "my ops.evo", MODULE.split("\n")[1])
    assert (await editor.definition("= nor"))[1].startswith("fn norm(")
    path, line = await editor.definition("cmaes.ste")
    assert line.startswith("fn step(")
    assert path.read_text() == evoc("list", "--source", "cmaes").stdout
    assert path.is_relative_to(os.environ["EVOC_CACHE_DIR"])

    inside = Editor(editor.client, path)
    assert await inside.write(path.read_text()) == []
    assert (await inside.definition("gaussian.prepare"))[0].name == "gaussian.evo"


@pytest.mark.parametrize(
    ("typed", "offered", "left_out"),
    [
        ("s = cmaes.", {"start", "step"}, {"_sample", "gaussian", "sum"}),
        ("s = cmaes.st", {"start", "step"}, {"_sample"}),
        ("let y = f(s.", {"best_x", "sigma"}, {"step"}),
        ("let y = mine.", {"centre"}, {"mean"}),
        ("let y = gap.", {"shape", "size"}, {"sigma"}),
        (
            "let y = g",
            {"gap", "gen", "N", "sphere", "topk", "norm", "while"},
            {"doubled", "_float"},
        ),
        ("import d", {"de", "problems"}, {"gap"}),
        ("# s.", set(), {"sigma", "gap"}),
    ],
)
async def test_completion_in_a_half_written_line(editor, typed, offered, left_out):
    await editor.write(PROGRAM.replace("  s = cmaes.step(s)", f"  {typed}"))
    offers = await editor.offers(f"\n  {typed}")
    assert offered <= offers.keys()
    assert not left_out & offers.keys()
    assert offers.get("best_x", "real[3]") == "real[3]"


async def test_formatting_is_that_of_fmt(editor):
    await editor.write("let  x=1\n\n\n")
    params = types.DocumentFormattingParams(editor.document, types.FormattingOptions(2, True))
    (edit,) = await editor.client.text_document_formatting_async(params)
    assert (edit.new_text, edit.range.end) == ("let x = 1\n", types.Position(3, 0))


async def test_it_answers_at_each_stage_of_typing_and_of_deleting(editor):
    stages = [PROGRAM[:end] for end in range(0, len(PROGRAM), 7)]
    stages += [PROGRAM[:at] + PROGRAM[at + 3 :] for at in range(0, len(PROGRAM), 7)]
    for text in stages:
        await editor.write(text)
        await editor.hover(text)
        await editor.offers(text)
    assert await editor.write(PROGRAM) == []


async def test_the_extension_starts_the_server():
    folder = ROOT / "editors" / "vscode"
    package = json.loads((folder / "package.json").read_text())
    code = (folder / package["main"]).read_text()
    assert "args: ['lsp']" in code
    assert "require('vscode-languageclient/node')" in code
    assert "vscode-languageclient" in package["dependencies"]
    assert package["contributes"]["configuration"]["properties"]["evo.path"]["default"] == "evoc"
