"""A table's key on each road to an input, and TSPLIB's own files."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp
from scipy.sparse.csgraph import connected_components
from support import ROOT, evoc, evoc_json, final_values, tool

TSPLIB = Path(os.environ.get("EVOC_REFERENCE_DATA", ROOT.parent / "shared" / "data")) / "tsplib"


def test_the_key_settles_a_table_everywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("0,1\n5,7\n3,2\n")
    Path("plain.csv").write_text("0,1\n2,3\n")
    Path("p.evo").write_text(
        'input x: int[n, 2] = "t.csv:@1-2,from=2"\n'
        "state total = sum(x)\ngeneration { total = total + n }\ntrack t = total\n"
    )

    def total(*arguments):
        return evoc_json("run", "p.evo", "--target", "reference", *arguments)["tracks"]["t"]

    assert total("-g", 0) == 17
    assert "FILE:from=1 for values" in evoc("run", "p.evo", "--input", "x=t.csv", status=2).stderr
    assert total("-g", 1, "--input", "x=t.csv:from=1", "--checkpoint", "a.ckpt") == 18 + 3
    assert total("-g", 2, "--resume", "a.ckpt") == 18 + 6

    evoc("compile", "p.evo", "-o", "p.evob")
    bundled = tool("evo-run", "p.evob", "-g", 0, "--json", "--input", "x=plain.csv")
    assert json.loads(bundled.stdout)["tracks"]["t"] == 6
    assert "FILE:from=2" in tool("evo-run", "p.evob", "--input", "x=t.csv", status=2).stderr


def test_a_stored_run_settles_its_own_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.evo").write_text(
        'input x: int[n] = "x.csv"\n'
        "state total = sum(x)\ngeneration { total = total + n }\ntrack t = total\n"
    )
    run = ["run", "p.evo", "--target", "reference"]
    Path("x.csv").write_text("x\n0\n5\n2\n")
    evoc(*run, "-g", 1, "--checkpoint", "a.ckpt")
    Path("x.csv").write_text("0\n5\n2\n")
    assert "could be values" in evoc(*run, status=2).stderr
    assert evoc_json(*run, "-g", 2, "--resume", "a.ckpt")["tracks"]["t"] == 7 + 6


def distances_of(tmp_path, name):
    """From what evoc reads of the instance, by the rules of its EDGE_WEIGHT_TYPE."""
    path = TSPLIB / f"{name}.tsp"
    if not path.exists():
        pytest.skip(f"no {path}; set EVOC_REFERENCE_DATA")
    source = "input given: f64[n, m]\nstate x = given\n"
    x = final_values(tmp_path, source, "--input", f"given={path}", "--target", "reference")["x"]
    if name == "gr24":
        return x
    squares = ((x[:, None] - x) ** 2).sum(axis=2)
    return np.ceil(np.sqrt(squares / 10)) if name == "att48" else np.floor(np.sqrt(squares) + 0.5)


def shortest_tour(distances):
    """An integer program, which gains a constraint for each subtour until there is none."""
    n = len(distances)
    i, j = np.triu_indices(n, 1)
    nodes = np.arange(n)[:, None]
    constraints = [LinearConstraint((i == nodes) | (j == nodes), 2, 2)]
    while True:
        best = milp(distances[i, j], integrality=1, bounds=(0, 1), constraints=constraints)
        edges = np.zeros((n, n))
        edges[i, j] = best.x.round()
        count, tours = connected_components(edges, directed=False)
        if count == 1:
            return round(best.fun)
        for inside in tours == np.arange(count)[:, None]:
            constraints.append(LinearConstraint(inside[i] & inside[j], ub=inside.sum() - 1))


@pytest.mark.parametrize(("name", "length"), [("att48", 10628), ("berlin52", 7542), ("gr24", 1272)])
def test_tsplib_has_the_published_optimum(tmp_path, name, length):
    assert shortest_tour(distances_of(tmp_path, name)) == length


def test_tsplib_has_the_published_length_of_the_tour_in_order(tmp_path):
    assert np.trace(np.roll(distances_of(tmp_path, "pcb442"), -1, axis=1)) == 221440
