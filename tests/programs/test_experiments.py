"""evoc compare with several algorithms and problems: its files, statistics and resumption."""

import csv
import json
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats
from support import BUILD, FAMILIES, ROOT, TARGETS, evoc, evoc_json, refusal_of

pytestmark = pytest.mark.usefixtures("programs")

SEARCH = """\
import de, lshade, problems
const ALG = de
const F = problems.sphere
const D = 2
state s = ALG.start(F, fill([D], -5), 5, size = 8)
generation { s = ALG.step(s) }
track best = s.best_fitness
"""
SAMPLE = """\
param shift = 0.0
param scale = 1.0
param grid = 0.0
const NAME = "a"
let draw = scale * shift + normal([64])[int(10 * shift + 7 * scale) % 64]
state x = where(grid > 0, round(draw / grid), draw)
track value = x
"""
STUDY = (
    *("compare", "search.evo", "--sweep", "ALG=de,lshade", "--runs", 3, "--seed", 5),
    *("--problem", "F=problems.sphere,problems.ackley", "--problem", "D=2,3"),
    *("--evaluations", 50, "--per", "D"),
)
SHIFTS = ("compare", "sample.evo", "-g", 0, "--problem", "scale=0.3,1,-1,2,0")


@pytest.fixture
def programs(in_tmp_path):
    Path("search.evo").write_text(SEARCH)
    Path("sample.evo").write_text(SAMPLE)


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def kept_runs(folder):
    return Path(folder, "experiment.jsonl").read_text().count('\n{"key"')


@pytest.mark.parametrize("family", FAMILIES)
def test_each_row_is_a_single_run(family):
    evoc(*STUDY, "--out", "study", "--target", family)
    rows = rows_of("study/runs.csv")
    assert [(row["problem"], row["algorithm"], row["seed"]) for row in rows] == [
        (f"{function} D={size}", algorithm, seed)
        for function in ("sphere", "ackley")
        for size in (2, 3)
        for algorithm in ("de", "lshade")
        for seed in "567"
    ]
    for row in rows[::4]:
        budget = 50 * int(row["D"])
        options = [f"-D{name}={row[name]}" for name in ("ALG", "F", "D")]
        single = evoc_json(
            "run", "search.evo", *options, "--seed", row["seed"], "--evaluations", budget
        )
        assert float(row["value"]) == float(np.float32(single["tracks"]["best"]))
        assert budget - 8 < int(row["evaluations"]) == single["evaluations"] <= budget
    plots = sorted(Path("study").glob("*.svg"))
    assert [path.name for path in plots][1] == "convergence-ackley-D-3.svg"
    for path in plots:
        assert len(ElementTree.parse(path).findall(".//*[@class='data']//*[@class='band']")) == 2


def holm(p):
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(
    "options",
    [
        ("--sweep", "shift=0,0.4,0.7,-0.6", "--runs", 25),
        ("--sweep", "shift=0,0.9,2", "--runs", 7, "--baseline", "shift=0.9"),
        ("--sweep", "shift=0,0.4,0.7,1,3", "--set", "grid=2"),
    ],
    ids=str,
)
def test_the_statistics_are_scipys(options, direction):
    report = evoc_json(*SHIFTS, *options, *["--larger-is-better"] * (direction < 0))
    shape = len(report["problems"]), len(report["algorithms"])
    cells = np.array(report["cells"]).reshape(shape)
    costs = direction * np.array([[cell["values"] for cell in row] for row in cells])
    baseline = report["algorithms"].index(report["baseline"])
    assert baseline == ("--baseline" in options)
    marks = ""
    for row, own in zip(cells, costs, strict=True):
        tests = [stats.mannwhitneyu(each, own[baseline]) for each in np.delete(own, baseline, 0)]
        adjusted = holm([test.pvalue for test in tests])
        for cell, test, p in zip(np.delete(row, baseline), tests, adjusted, strict=True):
            assert (cell["p_value"], cell["holm_p_value"]) == pytest.approx((test.pvalue, p))
            is_better = test.statistic < own.shape[1] ** 2 / 2
            assert cell["mark"] == ("=" if p >= 0.05 else "+" if is_better else "-")
            marks += cell["mark"]
        for cell in row:
            assert cell["median"] == pytest.approx(np.median(cell["values"]))
            assert cell["interquartile_range"] == pytest.approx(stats.iqr(cell["values"]))
    assert set(marks) == set("+=-")
    medians = np.median(costs, axis=2)
    assert report["mean_ranks"] == pytest.approx(stats.rankdata(medians, axis=1).mean(axis=0))
    friedman = stats.friedmanchisquare(*medians.T)
    assert (report["friedman_statistic"], report["friedman_p_value"]) == pytest.approx(friedman)


def test_the_tables_say_what_the_json_does():
    options = (*SHIFTS, "--sweep", "shift=0,0.7,-0.6")
    report = evoc_json(*options, "--out", "study")
    lines = {form: Path(f"study/table.{form}").read_text().splitlines() for form in ("md", "tex")}
    markdown = [line.strip("| ").split(" | ") for line in lines["md"]]
    latex = [line.removesuffix(" \\\\").split(" & ") for line in lines["tex"] if " & " in line]
    assert markdown[0] == latex[0] == ["Problem", *report["algorithms"]]
    assert markdown[8][1:] == latex[7][1:] == [f"{rank:.2f}" for rank in report["mean_ranks"]]
    for number, cell in enumerate(report["cells"]):
        row, column = divmod(number, 3)
        is_best = cell["median"] == min(each["median"] for each in report["cells"][3 * row :][:3])
        text = markdown[2 + row][1 + column].replace("\N{MINUS SIGN}", "-")
        assert float(text.split()[0].strip("*")) == pytest.approx(cell["median"], rel=0.006)
        assert text.endswith(cell["mark"] or ")")
        assert text.startswith("**") == latex[1 + row][1 + column].startswith("\\textbf") == is_best
    marks = [cell["mark"] for cell in report["cells"][1::3]]
    assert markdown[7][2] == "/".join(str(marks.count(mark)) for mark in "+=-")


def test_the_users_text_stays_text():
    names = ['"=1+2"', '"a|b, \\x & 50% <i>"', '"../#up"']
    options = ("--sweep", "shift=0,1,2", "--problem", "NAME=" + ",".join(names), "--runs", 2)
    report = evoc_json("compare", "sample.evo", "-g", 1, *options, "--out", "study")
    assert report["problems"] == [name.strip('"') for name in names]
    assert [row["problem"] for row in rows_of("study/runs.csv")[::6]] == [
        "'=1+2",
        *report["problems"][1:],
    ]
    assert r"| a\|b, \\x \& 50% \<i\> |" in Path("study/table.md").read_text()
    assert (
        r"a\textbar{}b, \textbackslash{}x \& 50\% \textless{}i"
        in Path("study/table.tex").read_text()
    )
    assert len(list(Path().rglob("*.svg"))) == len(list(Path("study").glob("*.svg"))) == 3
    assert evoc_json("compare", "study/runs.csv")["problems"] == report["problems"]


def test_saved_results_give_the_same_table_without_the_program():
    text = evoc(*STUDY, "--out", "study").stdout
    report = evoc_json("compare", "study")
    Path("search.evo").unlink()
    assert evoc("compare", "study", "--out", "again").stdout == text
    for path in Path("study").iterdir():
        assert path.suffix == ".jsonl" or path.read_text() == Path("again", path.name).read_text()
    for cell in report["cells"]:
        cell["evaluations"] = None
    assert evoc_json("compare", "study/runs.csv") == report

    table = Path("study/runs.csv").read_text()
    spreadsheet = table.replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    Path("saved.csv").write_text(spreadsheet, encoding="utf-8-sig")
    assert evoc_json("compare", "saved.csv") == report
    Path("peer.csv").write_text(
        "value,problem,algorithm\n" + "".join(f"1e9,{name},peer\n" for name in report["problems"])
    )
    assert evoc_json("compare", "study/runs.csv", "peer.csv")["mean_ranks"][2] == 3


def test_saved_results_at_other_budgets_give_a_warning():
    table = "algorithm,value,evaluations\na,1,396\nb,2,400\n"
    Path("runs.csv").write_text(table)
    assert evoc("compare", "runs.csv").stderr == ""
    Path("runs.csv").write_text(table.replace("396", "40"))
    assert "'a' made at most 40 evaluations, and 'b' 400" in evoc("compare", "runs.csv").stderr
    Path("runs.csv").write_text(table + "Total,3,796\n")
    assert "line 4 names no algorithm" in refusal_of("compare", "runs.csv")


def test_a_new_design_leaves_no_plot_of_the_old():
    for scales in ("1,2", "2,3"):
        options = ("--sweep", "shift=0,1", "--problem", f"scale={scales}", "--out", "study")
        evoc("compare", "sample.evo", "-g", 0, "--runs", 2, *options)
    assert {path.stem[-1] for path in Path("study").glob("*.svg")} == {"2", "3"}


def test_a_stored_experiment_opens():
    report = evoc_json("compare", ROOT / "tests" / "programs" / "stored" / "experiment-v1")
    assert report == evoc_json(*SHIFTS, "--sweep", "shift=0,1", "--runs", 2)


def test_only_what_is_missing_or_has_changed_is_run():
    evoc(*STUDY, "--out", "study")
    whole = Path("study/runs.csv").read_text()
    ledger = Path("study/experiment.jsonl")
    ledger.write_bytes(ledger.read_bytes()[:-3000])
    assert "is not finished" in refusal_of("compare", "study")
    evoc(*STUDY, "--out", "study")
    assert (kept_runs("study"), Path("study/runs.csv").read_text()) == (24, whole)

    Path("search.evo").write_text("# A comment.\n" + SEARCH)
    more = [4 if word == 3 else word for word in STUDY]
    evoc(*more, "--out", "study")
    assert kept_runs("study") == 32
    Path("search.evo").write_text(SEARCH.replace("size = 8", "size = 9"))
    evoc(*STUDY, "--out", "study")
    assert kept_runs("study") == 32 + 24
    assert Path("study/runs.csv").read_text() != whole


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_experiment_that_is_ended_goes_on(ending):
    options = ["compare", "search.evo", "--sweep", "D=20,21", "-g", "20000", "--threads", "1"]
    options += ["--runs", "20", "--target", "cpu"]
    command = [BUILD / "bin" / "evoc", *options, "--out", "study"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while not Path("study/experiment.jsonl").exists() or kept_runs("study") == 0:
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(signal.SIGSTOP)
        assert "another run" in refusal_of(*options, "--out", "study")
        process.send_signal(ending)
        process.send_signal(signal.SIGCONT)
        assert process.wait() == (130 if ending == signal.SIGINT else -ending)
    assert kept_runs("study") < 40
    assert evoc_json(*options, "--out", "study") == evoc_json(*options)
    assert kept_runs("study") == 40


def test_a_program_that_lacks_a_swept_name_is_one_algorithm():
    Path("plain.evo").write_text("param scale = 1.0\ntrack value = scale\n")
    report = evoc_json(*SHIFTS, "plain.evo", "--sweep", "shift=0,1", "--runs", 2)
    assert report["algorithms"] == ["sample shift=0", "sample shift=1", "plain"]


def test_inputs_can_be_problems():
    Path("a.evo").write_text("input w: real[n]\nparam k = 1.0\ntrack y = k * sum(w)\n")
    Path("small.csv").write_text("1.5\n2\n")
    Path("large.csv").write_text("10.5\n20\n30\n")
    options = ("--sweep", "k=1,2", "--problem", "w=small.csv,large.csv", "--runs", 2)
    report = evoc_json("compare", "a.evo", *options)
    assert report["problems"] == ["small", "large"]
    assert [cell["median"] for cell in report["cells"]] == [3.5, 7, 60.5, 121]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search.evo", "--sweep", "E=1,2"], "search.evo has no such const, param or input"),
        (["search.evo", "sample.evo", "--problem", "D=1,2"], "sample.evo has no such"),
        (["search.evo", "--sweep", "D=1,"], "takes NAME=V1,V2"),
        (["search.evo", "--sweep", "D=2,2"], "the value 2 twice"),
        (["search.evo", "--sweep", "D=2,3", "-DD=4"], "cannot be set or swept again"),
        (["search.evo", "--sweep", "D=2,3", "--problem", "F=problems.sphere,nope"], "D=2, on nope"),
        (
            ["search.evo", "--sweep", "D=2,3", "--evaluations", 9, "--per", "D"],
            "must be a --problem",
        ),
        (["search.evo", "--sweep", "D=2,3", "--baseline", "de"], "are 'D=2', 'D=3'"),
        (["search.evo", "--sweep", "D=2,3", "--out", "."], "would be replaced"),
        (["search.evo", "--sweep", "D=2,3", "--out", "search.evo"], "cannot make the folder"),
        (["runs.csv", "--runs", 3], "not run again"),
        (["runs.csv", "search.evo"], "no mixture"),
        (["runs.csv"], "no run of 'b' on the problem 'q'"),
        (["runs.csv", "runs.csv"], "already a run of 'a'"),
        (["."], "experiment.jsonl"),
    ],
)
def test_bad_usage_runs_and_replaces_nothing(arguments, cause):
    table = "algorithm,problem,seed,value\na,p,0,1\nb,p,0,2\na,q,0,3\n"
    Path("runs.csv").write_text(table)
    assert cause in refusal_of("compare", *arguments)
    assert Path("runs.csv").read_text() == table
    assert not Path("experiment.jsonl").exists()


VARYING = """\
KIND
state X = normal([9, 2])
generation {
  let scores = f(X, active = uniform([9]) < where(gen % 7 == 0, 1, 0.2))
  X += where(isnan(scores), 0, 0.1)[:, none] + 0.1 * normal([9, 2])
}
track spent = evaluations
"""


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("is_extern", [False, True])
def test_a_varying_budget_ends_at_the_last_generation_within_it(is_extern, target):
    kind = "extern objective f(x: [2])" if is_extern else "objective f(x: [2]) = sum(x)"
    Path("a.evo").write_text(VARYING.replace("KIND", kind))
    command = "f=cmd:while read tag row; do echo $tag 1; done"
    options = ("run", "a.evo", *target, *["--extern", command, "--workers", 1] * is_extern)
    evoc(*options, "-g", 150, "--record", "whole.jsonl")
    whole = Path("whole.jsonl").read_text().splitlines()[1:-1]
    counts = np.array([json.loads(line)["evaluations"] for line in whole])
    for budget in (counts[7] - 1, counts[7], counts[140] - 2):
        last = np.argmax(counts >= budget) - (budget not in counts)
        files = ("--record", "part.jsonl", "--checkpoint", "part.ckpt")
        result = evoc_json(*options, "--evaluations", budget, *files)
        assert (result["generations"], result["stopped_by"]) == (last, "evaluations")
        assert result["state_hash"] == evoc_json(*options, "-g", last)["state_hash"]
        assert Path("part.jsonl").read_text().splitlines()[1:-1] == whole[: last + 1]
        further = ("--evaluations", budget + 4)
        resumed = evoc_json(*options, "--resume", "part.ckpt", *further)
        assert resumed["state_hash"] == evoc_json(*options, *further)["state_hash"]


@pytest.mark.parametrize("target", TARGETS)
def test_a_fault_past_the_budget_does_not_count(target):
    source = VARYING.replace("KIND", "objective f(x: [2]) = sum(x)")
    Path("a.evo").write_text(source.replace("  X +=", "  assert(gen < 7)\n  X +="))
    before = evoc_json("run", "a.evo", "-g", 6, *target)
    within = evoc_json("run", "a.evo", "--evaluations", before["evaluations"] + 8, *target)
    assert within["state_hash"] == before["state_hash"]
    evoc("run", "a.evo", "--evaluations", before["evaluations"] + 9, *target, status=3)
