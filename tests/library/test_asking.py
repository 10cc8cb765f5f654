"""Ask and tell: they are the halves of `step`, need no objective, and obey a program's scores."""

import re
from pathlib import Path

import numpy as np
import pytest
from algorithms import BOX, INTERPRETED, MULTI_OBJECTIVE, SOURCES, STEPPED, run, sized
from support import assert_same_bits, evoc, evoc_json, refusal_of

pytestmark = pytest.mark.usefixtures("in_tmp_path")

WITHOUT = ["auto", "bfgs", "epsilon_de", "lq_cmaes", "noise_reuse_es", "ode", "persistent_es"]
ASKED = [name for name in STEPPED if name not in WITHOUT]
MIRRORED = [name for name in ASKED if "mirrored.prepare" in SOURCES[name]]
# What these draw from their first scores has another place among the draws than in `start`.
REDRAWN = {"clpso": "s.exemplars", "dms_pso_el": "s.groups"}
SPACE = "concat(variables.real(-5, 5), variables.integer(-5, 5), variables.categorical(4))"
CASES = [pytest.param(name, f"{BOX}, {sized(name, 13)}", id=name) for name in ASKED] + [
    pytest.param("cmaes", f"{BOX}, size = 6, max_size = 24", id="cmaes-restarts"),
    pytest.param("cmaes", f"space = {SPACE}", id="cmaes-space"),
    pytest.param("code", f"space = {SPACE}, size = 7", id="code-space"),
    pytest.param("es", f"{BOX}, size = 5, offspring = 5", id="es-even"),
    pytest.param("ga", 'genes = "binary", length = 9, size = 6', id="ga-binary"),
    pytest.param("lshade", f"{BOX}, size = 13, budget = 50", id="lshade-shrinking"),
    pytest.param("openes", f"{BOX}, size = 13, keep_x = false", id="openes-lean"),
    pytest.param("lora_es", f"{BOX}, size = 13, keep_x = false", id="lora_es-lean"),
]


def awkward(name):
    """The imports, and a constrained objective that fails in a part of the box."""
    score = "where(x[0] > 3, nan, sum(x * x))"
    scores = f"[{score}, x[0], -x[1]]" if name in MULTI_OBJECTIVE else score
    return f"""import asking, variables, {name}
objective f(genes: [d]) {{
  let x = real(genes)
  return {{fitness: {scores}, constraints: [1 - x[2]]}}
}}
fn round_of(s) {{
  let batch = {name}.ask(s)
  return {name}.tell(s, batch, f(batch.x, active = batch.active))
}}
track spent = evaluations
"""


def stepped(name, start, generations):
    lines = f"state s = {name}.start(f, {start})\ngeneration {{ s = {name}.step(s) }}"
    return run(awkward(name) + lines, generations)


def told_first(name, start, generations):
    """A run with no objective, whose first population is told during initialisation."""
    objectives = 3 if name in MULTI_OBJECTIVE else 1
    lines = f"""fn opened() {{
  var s = {name}.start(asking.told({objectives}, constrained = true), {start})
  while s.f.unscored > 0 {{ s = round_of(s) }}
  return s
}}
state s = opened()
generation {{ s = round_of(s) }}"""
    return run(awkward(name) + lines, generations)


def assert_same_fields(actual, expected, but=()):
    for field, value in expected.items():
        if not field.startswith(but):
            assert_same_bits(actual[field], value)


@pytest.mark.parametrize(("name", "start"), CASES)
def test_ask_and_tell_have_the_bits_of_step_with_or_without_an_objective(name, start):
    expected = stepped(name, start, 4)
    lines = f"state s = {name}.start(f, {start})\ngeneration {{ s = round_of(s) }}"
    assert_same_fields(run(awkward(name) + lines, 4), expected)
    if name in REDRAWN:
        assert_same_fields(told_first(name, start, 0), stepped(name, start, 0), REDRAWN[name])
        return
    actual = told_first(name, start, 4)
    assert actual["spent"] == actual["s.evaluations"]
    if name in MIRRORED:
        assert actual["spent"] == 4 * 13
        assert_same_fields(actual, expected, ("spent", "s.evaluations", "s.best_"))
    else:
        assert_same_fields(actual, expected)


def test_the_first_groups_and_exemplars_follow_the_told_scores():
    s = told_first("dms_pso_el", f"{BOX}, size = 30", 0)
    members = s["s.groups.members"].ravel()
    assert set(members) == set(np.lexsort((s["s.fitness"], s["s.violation"]))[: members.size])
    s = told_first("clpso", "lower = fill([40], -5), upper = 3, size = 10", 0)
    worst = np.lexsort((s["s.fitness"], s["s.violation"]))[-1]
    others = np.delete(s["s.exemplars"], worst, axis=0)
    assert worst not in others
    assert len(set(others.ravel())) == 9


@pytest.mark.parametrize("name", ASKED)
def test_each_setting_of_step_belongs_to_one_half_with_the_same_default(name):
    def settings(function):
        text = re.search(rf"^fn {function}\((.*?)\) *[{{=]", SOURCES[name], re.M | re.S)[1]
        return re.split(r", (?=\w+ = )", " ".join(text.split()))

    assert (settings("ask")[0], settings("tell")[0]) == ("s", "s, batch, scores")
    assert sorted(settings("ask")[1:] + settings("tell")[1:]) == sorted(settings("step")[1:])


@pytest.mark.parametrize("name", ASKED)
def test_the_told_scores_lead_the_search(name):
    """One state is told the distances from a point, and its twin those from the opposite one."""
    several = name in MULTI_OBJECTIVE
    source = f"""import asking, {name}
fn scores(x, goal) {{
  let distance = norm(x - goal, axis = 1)
  return {"stack(distance, norm(x - 1.1 * goal, axis = 1), axis = 1)" if several else "distance"}
}}
fn round_of(s, goal) {{
  let batch = {name}.ask(s)
  return {name}.tell(s, batch, scores(batch.x, goal))
}}
fn fresh(i) = {name}.start({"asking.told(2)" if several else "none"}, {BOX}, {sized(name, 20)})
state s = map(fresh, arange(2))
generation {{ s = map(round_of, s, [3.0, -3]) }}
track spent = evaluations
"""
    s = run(source, 15 if several else 60)
    assert s["spent"] == 0
    for row, goal in enumerate((3, -3)):
        x = s["s.x"][row][s["s.held"][row]] if "s.held" in s else s["s.x"][row]
        found = np.median(x, axis=0) if several else s["s.best_x"][row]
        assert np.linalg.norm(found - goal) < 1


@pytest.mark.parametrize("name", ["cmaes", "openes"])
def test_reversed_ranks_climb_away_from_the_objective_of_start(name):
    source = f"""import {name}
objective f(x: [d]) = sum(x * x)
state s = {name}.start(f, {BOX}, mean = [0.1, 0.1, 0.1], sigma = 0.5, size = 20)
generation {{
  let batch = {name}.ask(s)
  s = {name}.tell(s, batch, argsort(argsort(-f(batch.x))))
}}"""
    assert np.all(np.abs(run(source, 80)["s.mean"]) > 4)


def test_novelty_spreads_a_population_whose_parents_are_scored_anew():
    source = """import ga
param sign = -1
state s = ga.start(none, lower = [0, 0], upper = 1, size = 16, population = fill([16, 2], 0.5))
generation {
  let batch = ga.ask(s)
  let x = concat(s.x, batch.x)
  let crowding = sign * sum(sort(norm(x[:, none] - x, axis = 2))[:, 1:4], axis = 1)
  s.fitness = crowding[:16]
  s = ga.tell(s, batch, crowding[16:])
}"""
    assert np.all(np.ptp(run(source, 100)["s.x"], axis=0) > 0.5)
    assert np.all(run(source, 100, *INTERPRETED, "--set", "sign=1")["s.x"] == 0.5)


def test_a_first_population_larger_than_a_batch_is_asked_for_once_and_in_order():
    source = """import es
state s = es.start(none, lower = [0], upper = 9, size = 5, offspring = 2,
                   population = arange(5)[:, none])
generation {
  let batch = es.ask(s)
  s = es.tell(s, batch, 10 - batch.x[:, 0], plus = true)
}"""
    s = run(source, 3)
    assert s["s.fitness"].tolist() == [10, 9, 8, 7, 6]
    assert (s["s.evaluations"], s["s.generation"], s["s.best_x"]) == (5, 0, [4])


def test_rows_that_are_not_active_do_not_count_whatever_they_are_told():
    source = f"""import cmaes
state s = cmaes.start(none, {BOX}, size = 6, max_size = 24)
generation {{
  let batch = cmaes.ask(s)
  s = cmaes.tell(s, batch, where(batch.active, 1 + norm(batch.x, axis = 1), -1))
}}"""
    s = run(source, 3)
    assert s["s.best_fitness"] > 1
    assert s["s.evaluations"] == 18


def test_a_descriptor_that_is_an_objective_is_called_once_for_each_told_row():
    source = f"""import map_elites
objective place(x: [d]) = x[0]
state s = map_elites.start(none, {BOX}, size = 7, descriptor = place, descriptor_lower = -5,
                           descriptor_upper = 5)
generation {{
  let batch = map_elites.ask(s)
  s = map_elites.tell(s, batch, batch.x[:, 1])
}}
track spent = evaluations"""
    assert run(source, 2)["spent"] == 14


def test_equalities_take_one_tolerance_for_all_rows():
    source = """import asking, de
state s = de.start(asking.told(constrained = true), [0], 9, size = 4,
                   population = arange(4)[:, none])
generation {
  let batch = de.ask(s)
  s = de.tell(s, batch, {fitness: batch.x[:, 0], equalities: batch.x - 2, tolerance: 0.5})
}"""
    assert run(source, 1)["s.violation"].tolist() == [1.5, 0.5, 0, 0.5]


@pytest.mark.parametrize("name", ["cmaes", "cso", "nsga2"])
def test_the_compiled_run_has_the_bits_of_the_interpreter(name):
    objectives = 3 if name in MULTI_OBJECTIVE else 1
    start = f"{name}.start(asking.told({objectives}, true), {BOX}, size = 9)"
    lines = f"state s = {start}\ngeneration {{ s = round_of(s) }}"
    source = awkward(name) + lines
    assert_same_fields(run(source, 6, "--target", "cpu", "--threads", 1), run(source, 6))


def write_misuse(name, f, next_state):
    Path("a.evo").write_text(f"""import asking, {name}
state s = {name}.start({f}, {BOX}, size = 8)
generation {{
  let batch = {name}.ask(s)
  s = {name}.{next_state}
}}""")


@pytest.mark.parametrize(
    ("name", "f", "scores", "cause"),
    [
        ("de", "none", "zeros([7])", "a score for each row of `batch.x`"),
        ("de", "none", "1.0", "a score for each row of `batch.x`"),
        ("cso", "none", "zeros([8])", "a batch need not be as large as the population"),
        ("openes", "none", "zeros([1, 8])", "a score for each row of `batch.x`"),
        ("cmaes", "none", "zeros([8, 2])", "one number for each row of `batch.x`"),
        ("pso", "none", "{cost: zeros([8])}", "needs a field `fitness`"),
        ("pso", "none", '"best"', "`scores` must be numbers"),
        ("nsga2", "asking.told(2)", "zeros([8])", "a column for each of the objectives"),
        ("nsga2", "asking.told(2)", "zeros([8, 3])", "a column for each of the objectives"),
        ("nsga2", "asking.told(2)", "fn(x) = x", "a column for each of the objectives"),
        ("de", "none", "{fitness: zeros([8]), constraints: zeros([8])}", "constrained = true"),
        ("de", "asking.told(1, true)", "zeros([8])", "must be {fitness, constraints}"),
        ("de", "asking.told(1, true)", "{fitness: zeros([8]), constraints: [1]}", "a row for each"),
    ],
)
def test_wrong_scores_are_refused_at_the_call_of_tell(name, f, scores, cause):
    write_misuse(name, f, f"tell(s, batch, {scores})")
    message = refusal_of("inspect", "a.evo")
    assert message.startswith("a.evo:5:")
    assert cause in message


@pytest.mark.parametrize(
    ("name", "f", "next_state", "cause"),
    [
        ("de", "none", "tell(s, batch.x, zeros([8]))", "the whole batch that `ask` gave"),
        ("cmaes", "none", "tell(s, zeros([8]), batch)", "the whole batch that `ask` gave"),
        ("de", "none", "tell(s, {..batch, x: batch.x[:4]}, zeros([4]))", "must keep the shape"),
        ("de", "none", "step(s)", "use `ask` and `tell` in place of `step`"),
        ("code", "none", "step(s)", "use `ask` and `tell` in place of `step`"),
        ("nsga2", "none", "step(s)", "asking.told(objectives = 2)"),
        ("de", "asking.told(2)", "step(s)", "takes one objective"),
        ("ode", "fn(x) = x[0]", "step(s)", "ode has no ask and tell: a jump"),
        ("persistent_es", "fn(x) = x[0]", "step(s)", "persistent_es has no ask and tell"),
        ("noise_reuse_es", "fn(x) = x[0]", "step(s)", "noise_reuse_es has no ask and tell"),
    ],
)
def test_other_misuse(name, f, next_state, cause):
    write_misuse(name, f, next_state)
    message = refusal_of("inspect", "a.evo")
    assert message.startswith("a.evo:")
    assert cause in message


@pytest.mark.parametrize("name", WITHOUT)
def test_an_algorithm_without_them_needs_an_objective(name):
    lines = f"state s = {name}.start(none, {BOX})\ngeneration {{ s = {name}.step(s) }}"
    Path("a.evo").write_text(f"import {name}\n{lines}")
    assert "needs an objective" in refusal_of("inspect", "a.evo")


def test_a_batch_is_told_only_once():
    write_misuse("de", "none", "tell(de.tell(s, batch, zeros([8])), batch, zeros([8]))")
    assert "told already" in evoc("run", "a.evo", "-g", 1, *INTERPRETED, status=3).stderr


def test_a_run_resumes_while_its_first_population_waits():
    write_misuse("cso", "none", "tell(s, batch, norm(batch.x, axis = 1))")
    evoc("run", "a.evo", "-g", 1, "--checkpoint", "a.ckpt", *INTERPRETED)
    resumed = evoc_json("run", "a.evo", "-g", 5, "--resume", "a.ckpt", *INTERPRETED)
    assert resumed["state_hash"] == evoc_json("run", "a.evo", "-g", 5, *INTERPRETED)["state_hash"]
