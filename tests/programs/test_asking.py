"""The built-ins that ask the compiler, and `forbid`."""

import pytest
from support import evoc, final_values

INTERPRETED = ("--target", "reference")
NAMES = ["kind", "has", "forbid", "fields", "fold", "text", "run_budget"]


def test_kind_and_has(tmp_path):
    kinds = {
        "none": ["none"],
        "text": ['"a"'],
        "record": ["{a: 1}"],
        "objective": ["problems.sphere"],
        "function": ["fn(x) = x", "sum", "topk", "int", "mutate.rand1"],
        "module": ["problems"],
        "value": ["1", "[1, 2]", "normal([2])", "[sum, max]"],
    }
    truths = [f'kind({each}) == "{kind}"' for kind, all_ in kinds.items() for each in all_]
    truths += ['has({a: 1}, "a")', 'has({a: sum}, "a")', 'not has({a: 1}, "b")']
    truths += ['not has(none, "a")', 'not has(ones([2]), "size")']
    source = f"import mutate, problems\nstate truths = [{', '.join(truths)}]\n"
    assert final_values(tmp_path, source, *INTERPRETED)["truths"].tolist() == [True] * len(truths)


def test_fields_fold_and_text(tmp_path):
    source = """
let r = {fc1: [1.0], fc20: [2.0, 3]}
fn join(so_far, field, place) = concat(so_far, r[field.name] + field.value, [field.number, place])
state joined = fold(join, [7.0], fields(r))
state digits = fold(fn(total, item, place) = 10 * total + item, 0, arange(1, 4))
fn spell(so_far, field, place) = text(so_far, field.name, kind(field.number), 1 + 2)
state spelled = fold(spell, "", fields({a: 1, b2: 2})) == "anone1 + 2b2none1 + 2"
"""
    values = final_values(tmp_path, source, *INTERPRETED)
    assert values["joined"].tolist() == [7, 2, 1, 0, 4, 6, 20, 1]
    assert values["digits"] == 123
    assert values["spelled"]


def test_the_budget_is_shared_among_rows(tmp_path):
    source = "state whole = run_budget()\nstate each = map(fn(i) = run_budget(), arange(4))\n"
    values = final_values(tmp_path, source, *INTERPRETED, "-g", 1, "--evaluations", 1000)
    assert (values["whole"], values["each"].tolist()) == (1000, [250] * 4)
    assert final_values(tmp_path, source, *INTERPRETED, "-g", 1)["whole"] == 0


@pytest.mark.parametrize("target", ["reference", "cpu"])
def test_forbid_ends_the_run_when_an_element_is_true(tmp_path, target):
    path = tmp_path / "a.evo"
    path.write_text('state x = [0, 2]\ngeneration {\n  x = x + 1\n  forbid(x > 4, "too far")\n}\n')
    evoc("run", path, "-g", 2, "--target", target)
    message = evoc("run", path, "-g", 3, "--target", target, status=3).stderr
    assert message.startswith(f"{path}:4:3:")
    assert "too far" in message


@pytest.mark.parametrize(
    ("declaration", "use"),
    [
        ("const NAME = 2", "NAME"),
        ("param NAME = 2", "NAME"),
        ("state NAME = 2", "NAME"),
        ("fn NAME(x: [n]) = n", "NAME([1, 1])"),
        ("fn of_NAME(x: [NAME]) = NAME", "of_NAME([1, 1])"),
        ('import "mine.evo" as NAME', "NAME.NAME"),
    ],
)
def test_a_program_may_have_those_names_and_use_the_library(tmp_path, declaration, use):
    (tmp_path / "mine.evo").write_text("".join(f"const {name} = 2\n" for name in NAMES))
    source = "\n".join(
        [
            "import lshade, problems",
            *(declaration.replace("NAME", name) for name in NAMES),
            "state s = lshade.start(problems.sphere, [0, 0], 1, size = 4)",
            f"state total = {' + '.join(use.replace('NAME', name) for name in NAMES)}",
            'state is_reached = core.has(s, "x")\n',
        ]
    )
    values = final_values(tmp_path, source, *INTERPRETED, "-g", 1)
    assert values["total"] == 2 * len(NAMES)
    assert values["is_reached"]
