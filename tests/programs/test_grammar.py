"""The editors' grammar, run by the TextMate engine of the editor babi, agrees with the language."""

import json
import re

import pytest
from babi.highlight import Compiler, Grammar, Grammars, highlight_line
from support import ROOT, evoc

EXTENSION = ROOT / "editors" / "vscode"
CONTRIBUTES = json.loads((EXTENSION / "package.json").read_text())["contributes"]
GRAMMAR = json.loads((EXTENSION / CONTRIBUTES["grammars"][0]["path"]).read_text())
ENGINE = Compiler(Grammar.make(GRAMMAR), Grammars())
MANUAL = (ROOT / "docs" / "language.md").read_text()


def tokenise(source):
    """Each token's text and innermost scope, and the scopes that are open at the end."""
    state, tokens = ENGINE.root_state, []
    for number, line in enumerate(source.split("\n")):
        state, regions = highlight_line(ENGINE, state, line + "\n", first_line=number == 0)
        tokens += [(line[start:end], scope[-1]) for start, end, scope in regions]
    return tokens, state.cur.scope[1:]


# Under each scope, sources in which that scope is on exactly the parts between « and ».
SCOPES = {
    "storage.type": [
        "«state» state = state + param",
        "«input» net: record",
        "«let» r = {..s, const, «const» size: n, track: 1}",
        "if c { «var» input = 1 }",
        "state = selection and (mutation or var)",
        "for input in 0..n { letter = s.let }",
        "extern «objective» f(x: real[d]) -> real[2]",
        "«crossover» mix(a, b) = map(«fn»(x) = fnord(x), objective(a))",
    ],
    "storage.modifier": ["«extern» objective f(x: [d]) -> real", "let extern = 1"],
    "keyword.control": [
        "«with seed»(seed) { seed = 1 }",
        "«stop when» stop < when",
        "«generation» { generation = 1 }",
        "«if» generation { } «else» { «return» iffy }",
        "«for» i «in» 0..generation { «while» inside { } }",
        '«import» de, "my.evo" «as» mine # as\nlet as = import and x',
        "«if» c { «break» }\n  «continue» # on\nbreak = continue",
        "éif = ifé + if₁ + if\u0301",
    ],
    "keyword.operator.word": ["«not» android «and» nor «or» λor"],
    "keyword.operator.assignment": ["x «**=» y == z\nx «//=» 2\nx «=» a <= b"],
    "keyword.operator.range": ["for i in 0«..»n { s = {«..»s, x: 1.} }"],
    "constant.numeric.integer": ["«0»..n", "«1»..«10»", "«1_000» + x1 + λ2 + 2.5"],
    "constant.numeric.float": ["0..n", "a..5", "«1.» + «.5» - «1e-3» * «2.E+4» / «1_0.2_5»"],
    "string": ['require(c, «"a # b\\"») # "c"'],
    "comment": ['f("#", «# one )»\n  2) «# "two»'],
    "invalid": [
        "«1x» + «1_» + «1e» + «0x1F» + «2π»",
        "x += «!»y «^» 2 != 3",
        'x = «"open»\ny = 1',
    ],
    "entity.name.function": ["fn «適応度»(x) = de.«step»(«Δ»(x), sum(x))", "fn «sum»(x) = x"],
    "variable.parameter": [
        "fn f(«a»: [n, d], «max» = g(u, v),\n  «λ»\n) = a",
        "sum(x == y, «axis» = 0)",
        "map(fn(«i») { total = i }, X)",
    ],
    "variable.other.declaration": ["param «λ₁»: int = 3", "let «mean» = 1"],
    "variable.other.property": ["{..s, «gen»: s.«pi», «x»: X[i:j].«size»}"],
    "variable.language": ["«gen» + «evaluations» + genes + s.gen + x[«gen»:]"],
    "constant.language": ["«pi» + pie + «inf» + x[«none»] + s.nan"],
    "support.type": ["input net: «record»", "let record: «int» = «f64»(record)"],
    "support.function": ["«sum»(mean) + core.«max»(x) + nn.max(x) + checksum(x) + «sort_by»(x)"],
}


@pytest.mark.parametrize(
    ("scope", "marked"), [(scope, marked) for scope in SCOPES for marked in SCOPES[scope]]
)
def test_scopes(scope, marked):
    tokens, still_open = tokenise(re.sub("[«»]", "", marked))
    found = "".join(f"«{text}»" if name.startswith(f"{scope}.") else text for text, name in tokens)
    assert found == marked.replace("\n", "")
    assert not still_open


def test_the_extension_names_its_parts():
    (language,), (grammar,) = CONTRIBUTES["languages"], CONTRIBUTES["grammars"]
    assert (grammar["language"], grammar["scopeName"]) == (language["id"], GRAMMAR["scopeName"])
    assert json.loads((EXTENSION / language["configuration"]).read_text())


def builtins(kind):
    pattern = GRAMMAR["repository"][f"builtin-{kind}"]["match"]
    return set(re.search(r"\w+(\|\w+)+", pattern)[0].split("|"))


def names_in_tables(heading):
    """The names in the first column of a section's tables, without their parameters."""
    section = MANUAL.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    cells = " ".join(re.findall(r"^\| (`[^|]*)", section, re.MULTILINE))
    return set(re.findall(r"\w+", re.sub(r"\(.*?\)", "", cells)))


def test_the_builtins_are_those_of_the_manual():
    # The manual has `map` under functions, and the others under statements.
    elsewhere = {"map", "require", "forbid", "assert", "print"}
    assert builtins("function") == names_in_tables("Built-ins") | elsewhere
    assert builtins("type") == names_in_tables("Values")
    assert builtins("variable") <= names_in_tables("A program")
    for name in builtins("constant") - {"true", "false"}:
        assert f"`{name}`" in MANUAL


def test_the_compiler_knows_the_builtins(tmp_path):
    names = set().union(*map(builtins, ["function", "type", "constant", "variable"]))
    uses = "".join(f"  let use_{name} = {name}\n" for name in sorted(names))
    (tmp_path / "names.evo").write_text(f"state x = 0\ngeneration {{\n{uses}}}\n")
    evoc("run", tmp_path / "names.evo", "-g", 1, "--target", "reference")


def test_an_unclosed_bracket_leaves_a_scope_open():
    assert tokenise("generation {\n  x = f(1\n")[1] == ("meta.braces.evo", "meta.parentheses.evo")


@pytest.mark.parametrize("folder", ["ops", "examples"])
def test_real_programs_close_every_scope(folder):
    paths = sorted((ROOT / folder).rglob("*.evo"))
    assert paths
    for path in paths:
        tokens, still_open = tokenise(path.read_text())
        assert not still_open, path
        assert not [text for text, scope in tokens if scope.startswith("invalid")], path
