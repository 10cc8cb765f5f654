"""Traced functions as the objectives and constraints of searches."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyevoc
import pytest
import scipy.optimize
from pyevoc import minimize, trace
from pyevoc._run import Run
from pyevoc._tracing.batches import Batches
from pyevoc._tracing.search import MOST_POPULATIONS, CompiledSearch
from support import ROOT, code_blocks

BOX = [(-5, 5)] * 6
GOAL = np.array([1.0, -2, 0.5, 3, 0, -1])


def bowl(x):
    return np.sum((x - GOAL) ** 2)


def test_the_manual_runs(in_tmp_path, capsys):
    page, names = ROOT / "docs" / "tracing.md", {"__name__": "manual"}
    for block in code_blocks(page, "python"):
        exec(block, names)
    assert capsys.readouterr().out.strip() == code_blocks(page, "text")[0].strip()


def test_the_defaults_solve_scipys_rosen_with_few_calls_of_python(monkeypatch):
    advances, advance = [], Run._advance
    monkeypatch.setattr(Run, "_advance", lambda *args: advances.append(advance(*args)))
    result = minimize(trace(scipy.optimize.rosen), BOX)
    assert result.success and np.allclose(result.x, 1, atol=1e-6)
    assert 0 < len(advances) < result.nit / 8


def test_auto_calls_a_long_function_on_batches(monkeypatch):
    def warped(x):
        for _ in range(120):
            x = np.sin(x)[::-1] / 1000 + x[::-1]
        return bowl(x)

    monkeypatch.setattr(CompiledSearch, "__init__", None)
    result = minimize(trace(warped), BOX, evaluations=2000)
    assert result.success and warped(result.x) < 1e-12


@pytest.mark.parametrize("algorithm", ["cmaes", "de", "lshade", "pso"])
def test_a_search_stops_at_the_minimum(algorithm):
    result = minimize(trace(bowl), BOX, algorithm, evaluations=150_000)
    assert result.success and result.nfev < 150_000
    assert np.allclose(result.x, GOAL, atol=1e-6)
    assert result.fun == pytest.approx(bowl(result.x), abs=1e-25)


@pytest.mark.parametrize("algorithm", ["code", "ode"])
def test_the_result_is_that_of_the_generations_within_the_budget(algorithm):
    def distance(x):
        return np.max(abs(x - GOAL))

    optimizer, bests = pyevoc.Optimizer(algorithm, BOX, size=20, seed=3), {}
    while optimizer.evaluations < 1000:
        before = optimizer.evaluations
        optimizer.tell([distance(x) for x in optimizer.ask()])
        if not optimizer.asking:
            assert optimizer.evaluations - before <= MOST_POPULATIONS * 20
            bests[optimizer.evaluations] = optimizer.best_fitness
    for budget in (40, 333, 590, 999):
        result = minimize(trace(distance), BOX, algorithm, 3, size=20, evaluations=budget)
        made = max(count for count in bests if count <= budget)
        assert (result.nfev, result.fun) == (made, bests[made])
    assert minimize(trace(distance), BOX, algorithm, size=20, evaluations=7).nfev == 7


def test_a_generation_that_measures_slopes_does_not_lose_those_before_it():
    def valley(x):
        return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    for budget in range(2000, 2100, 10):
        found = minimize(trace(valley), [(-5, 5)] * 100, "bfgs", size=4, evaluations=budget * 5)
        assert budget * 5 - 204 < found.nfev <= budget * 5


def test_a_genetic_algorithm_goes_on_when_its_survivors_are_alike():
    result = minimize(trace(lambda x: np.sum((x - 1.5) ** 2)), [(-5, 5)] * 4, "ga")
    assert result.status == 1 and result.nfev > 39_000


def test_constraints_of_each_form_are_compiled_in():
    constraints = [
        trace(lambda x: x[0] - 0.5),
        {"type": "ineq", "fun": trace(lambda x, least: x[1] - least), "args": (-1,)},
        scipy.optimize.NonlinearConstraint(trace(lambda x: x[3] ** 2), 0, 4),
        scipy.optimize.LinearConstraint([[0, 0, 1, 0, 1, 0]], 1.5, np.inf),
    ]
    result = minimize(trace(bowl), BOX, "de", constraints=constraints)
    assert result.violation == 0
    assert np.allclose(result.x, [0.5, -1, 1, 2, 0.5, -1], atol=1e-3)


def test_a_constraint_that_is_not_traced_is_not_passed_over_in_silence():
    with pytest.warns(pyevoc.EvocWarning, match="not traced"):
        result = minimize(trace(bowl), BOX, "cmaes", constraints=lambda x: x[0], evaluations=3000)
    assert -1e-2 < result.x[0] <= 0


def test_args_callbacks_and_changed_data():
    goal, seen = GOAL.copy(), []
    f = trace(lambda x, shift: np.sum((x - goal - shift) ** 2))
    result = minimize(f, BOX, "cmaes", args=(1,), callback=lambda r: seen.append(r.nit))
    assert np.allclose(result.x, GOAL + 1) and seen == list(range(result.nit + 1))
    f = trace(f, args=(0,))
    for goal[0] in (2, 3):
        assert minimize(f, BOX, "cmaes").x[0] == pytest.approx(goal[0])


def test_a_tour():
    angles = np.random.default_rng(0).permutation(12) * np.pi / 6
    distances = 2 * abs(np.sin((angles[:, None] - angles) / 2))
    f = trace(lambda tour: distances[tour, np.roll(tour, 1)].sum())
    result = minimize(f, options={"genes": "permutation", "length": 12})
    assert result.fun == pytest.approx(24 * np.sin(np.pi / 12))


def test_several_objectives():
    f = trace(lambda x: (np.sum(x**2), np.sum((x - 1) ** 2)))
    result = minimize(f, [(-2, 2)] * 2, objectives=2, evaluations=5050)
    assert 4900 < result.nfev <= 5050 and len(result.x) > 50
    assert np.allclose(np.sqrt(result.fun).sum(axis=1), np.sqrt(2), atol=0.1)


def test_a_time_limit_and_a_checkpoint(in_tmp_path):
    f = trace(bowl)
    assert minimize(f, BOX, "de", evaluations=10**12, tol=None, seconds=0.05).status == 7
    first, again = (minimize(f, BOX, "de", evaluations=500, checkpoint="a.ckpt") for _ in "12")
    assert first.fun == again.fun


def test_errors_name_their_cause():
    with pytest.raises(pyevoc.InputError, match="f gives 6 numbers"):
        minimize(trace(lambda x: x * x), BOX)
    with pytest.raises(pyevoc.InputError, match="de: differential evolution needs at least 4"):
        minimize(trace(bowl), BOX, "de", size=2)
    with pytest.raises(pyevoc.RunError, match=r"traced function has failed: .*index"):
        minimize(trace(lambda x: bowl(x) + GOAL[int(1e-3 / (bowl(x) + 1e-5))]), BOX, "cmaes")


SEARCH = """import de
extern objective f(x: real[6]) -> real  # The bowl.
state s = de.start(f, lower = fill([6], -5), upper = 5)
generation { s = de.step(s) }
"""


def test_an_extern_has_the_bits_of_the_same_objective_in_evo(in_tmp_path):
    body = f"objective f(x: [6]) = sum((x - {GOAL.tolist()}) ** 2)"
    expected = pyevoc.compile(SEARCH.replace("extern objective f(x: real[6]) -> real", body)).run(
        20
    )
    Path("search.evo").write_text(SEARCH)
    program, externs = pyevoc.compile("search.evo"), {"f": trace(bowl)}
    run = program.run(10, externs=externs)
    assert run.extern_counts == {}
    run.checkpoint("half.ckpt")
    assert (
        program.resume("half.ckpt", externs=externs).advance(10).state_hash == expected.state_hash
    )

    program.save("search.evob")
    with pytest.warns(pyevoc.EvocWarning, match="on batches"):
        assert pyevoc.load("search.evob").run(20, externs=externs).state_hash == expected.state_hash


def test_a_programs_own_names_do_not_reach_the_trace():
    program = pyevoc.compile("""
        fn mean(v) = sum(v)
        const inf = 1000.0
        param max = 3
        extern objective f(x: real[2]) -> real
        state y = f([[1.0, 2000]])
    """)
    f = trace(lambda x: np.mean(x[:, None]) + np.max(np.minimum(x, np.inf)))
    assert program.run(0, externs={"f": f}).states["y"] == [3000.5]


def test_a_penalty_that_is_raised_between_searches():
    f = trace(lambda x: np.sum((x - 10) ** 2) + weight * np.maximum(x[0] - 9.99, 0) ** 2)
    for weight in (1e-3, 1e3):
        best = (10 + 9.99 * weight) / (1 + weight)
        assert minimize(f, [(0, 10)] * 2, "cmaes").x[0] == pytest.approx(best)


def test_a_later_search_opens_one_run_and_calls_python_once(monkeypatch):
    calls, runs, make = [], [], Run.__init__

    def f(x, shift):
        calls.append(type(x))
        return bowl(x - shift)

    traced, limit = trace(f), trace(lambda x: x[0] - 4)
    for _ in range(2):
        minimize(traced, BOX, "cmaes", args=(1,), constraints=limit)
    calls.clear()
    monkeypatch.setattr(Run, "__init__", lambda *args, **more: runs.append(make(*args, **more)))
    monkeypatch.setattr(Batches, "are_brief", lambda *_: True)
    assert minimize(traced, BOX, "cmaes", args=(1,), constraints=limit).success
    assert len(runs) == 1 and calls.count(np.ndarray) == 1


def test_args_and_constraints_that_change_between_searches():
    goal, limit = GOAL.copy(), [4.0]
    f = trace(lambda x, shift: np.sum((x - goal - shift) ** 2))
    below = trace(lambda x: x[0] - limit[0])
    for goal[0], shift, limit[0] in [(1, 0, 4), (2, 0, 4), (2, 1, 4), (2, 1, 2.5), (1, 1, 2.5)]:
        result = minimize(f, BOX, "cmaes", args=(np.full(6, shift),), constraints=below)
        assert result.x[0] == pytest.approx(min(goal[0] + shift, limit[0]), abs=1e-5)


def test_a_function_that_comes_to_run_another_module():
    other = {"np": np}
    exec("def cost(x):\n    y = np.zeros(2)\n    y[0] = x[1]\n    return max(y)", other)
    costs = [np.sum]
    f = trace(lambda x: costs[0](x), 2)
    assert f.evaluate([[1.0, 2]]) == [3]
    costs[0] = other["cost"]
    assert f.evaluate([[1.0, 2]]) == [2]


def test_a_trace_serves_threads_and_the_child_of_a_fork():
    f = trace(bowl, 6)
    rows = [np.full((3, 6), float(i)) for i in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert [y[0] for y in pool.map(f.evaluate, rows)] == [bowl(x[0]) for x in rows]
    if not (child := os.fork()):
        try:
            os._exit(int(f.evaluate(rows[1])[0] != bowl(rows[1][0])))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_probes_under_constraints_are_evaluated_once(monkeypatch):
    f, limit, counts, timed = trace(bowl), trace(lambda x: x[0] - 4), [], Batches._timed
    minimize(f, BOX, "cmaes", constraints=limit)
    monkeypatch.setattr(Batches, "_timed", lambda *args: counts.append(args[2]) or timed(*args))
    assert minimize(f, BOX, "cmaes", constraints=limit).success and len(counts) > 3
    assert not any(np.array_equal(a, b) for a, b in itertools.pairwise(counts))


def test_a_trace_that_is_wrong_at_the_result_is_refused():
    def f(x):
        return bowl(x) + (bowl(x) < 1e-3 if isinstance(x, np.ndarray) else 0)

    with pytest.raises(pyevoc.TraceError, match="but the function gives"):
        minimize(trace(f), BOX, "cmaes")


def test_numbers_beyond_f32():
    f = trace(lambda x: np.nan_to_num(np.log(x[0]) ** 2, nan=1e300))
    assert minimize(f, [(-5, 5)], "cmaes", precision="f32").x == pytest.approx([1], abs=1e-3)


@pytest.mark.parametrize("wrap", [trace, lambda f: f])
def test_integer_genes_do_not_wrap(wrap):
    f = wrap(lambda x: np.sum((x * 20_000 - 7) ** 2))
    assert minimize(f, [(-9, 9)] * 2, options={"genes": "integer"}).fun == 98
