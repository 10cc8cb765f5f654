"""evoc check and evoc diff: targets against the reference, and runs against their recordings."""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support import BUILD, TARGETS, evoc, evoc_json, refusal_of

pytestmark = pytest.mark.usefixtures("in_tmp_path")

OPS = "mutation nudge(x: [n, d], size) = x + size * normal([n, d])\n"
CLIMB = """\
import "ops.evo" as ops
const N = 4
param sigma = 0.5
param late = 0.0
input goal: real[d] = "goal.csv"
objective distance(x: [d]) = sum((x - goal) ** 2)
state X = uniform([N, d], -1, 1)
state F = distance(X)
generation {
  let trials = ops.nudge(X, sigma) + where(gen >= 6, late, 0.0)
  let scores = distance(trials)
  X = where(beats(scores, F)[:, none], trials, X)
  F = minimum(scores, F)
}
track best = min(F)
track average = mean(F)
"""
COUNT = "state x = 0\ngeneration { x = x + 1 }\ntrack y = x\n"
FAULTY = "state x = 1\ngeneration { x = x // (gen - 2) }\n"
ONE_TARGET = ("-O2", "--target", "cpu", "--cpu", "x86-64-v3", "--threads", 1)


@pytest.fixture(autouse=True)
def programs(in_tmp_path):
    files = {"ops.evo": OPS, "climb.evo": CLIMB, "count.evo": COUNT, "goal.csv": "1\n2\n3\n"}
    for name, text in files.items():
        Path(name).write_text(text)


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def record(*options, program="climb.evo", to="t.jsonl", generations=20):
    evoc("run", program, "-g", generations, "--record", to, *options)
    return Path(to).read_bytes()


def against(*options, status=0):
    report = evoc_json("check", *options, "--against", "t.jsonl", status=status)
    assert report["same"] == (status == 0)
    (check,) = report["checks"]
    return check


def trace(*options):
    text = evoc("run", "climb.evo", "-g", 20, "--trace", "/dev/stdout", *options).stdout
    return list(csv.DictReader(text.splitlines()))


def first_move(before, after):
    """The generation at which two traces part, and the values there as `check` gives them."""
    old, new = next((old, new) for old, new in zip(before, after, strict=True) if old != new)
    values = [
        {"place": name, "expected": old[name], "found": new[name]}
        for name in old
        if old[name] != new[name]
    ]
    return int(old["generation"]), values


def read_junit():
    root = ElementTree.parse("junit.xml").getroot()
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for group in [root, *root]:
        for count, tag in tags.items():
            assert int(group.get(count)) == len(list(group.iter(tag)))
    return root


# Against the reference.


def test_many_programs():
    done = evoc("check", "climb.evo", "count.evo", "-g", 3, *ONE_TARGET, "--junit", "junit.xml")
    assert done.stdout.count("  same  ") == 2
    assert done.stdout.endswith("2 checks: 2 passed, 0 different, 0 with an error\n")
    root = read_junit()
    assert [suite.get("name") for suite in root] == ["climb.evo", "count.evo"]
    assert [list(case) for case in root.iter("testcase")] == [[], []]


def test_one_bad_program_does_not_hide_the_others():
    Path("broken.evo").write_text("state x = (")
    Path("faulty.evo").write_text(FAULTY)
    names = ["broken.evo", "missing.evo", "faulty.evo", "count.evo"]
    report = evoc_json("check", *names, *ONE_TARGET, "--junit", "junit.xml", status=3)
    assert not report["same"]
    assert [check["file"] for check in report["checks"]] == names
    assert [check["same"] for check in report["checks"]] == [False, False, False, True]
    causes = ["expected a value", "No such file", "division by zero"]
    errors = read_junit().iter("error")
    for cause, check, error in zip(causes, report["checks"][:3], errors, strict=True):
        assert cause in check["error"]
        assert cause in error.get("message")


def test_every_target_at_hand_is_listed():
    (check,) = evoc_json("check", "count.evo", "-g", 4, "--seed", 9, "--target", "cpu")["checks"]
    assert (check["seed"], check["generations"], check["error"]) == (9, 4, None)
    assert {each["optimization_level"] for each in check["targets"]} == {0, 2}
    assert "AVX2, 1 thread" in {each["device"] for each in check["targets"]}
    assert all(each["difference"] is None for each in check["targets"])


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("""<b a="1">&amp;']]>λ.evo""", """<b a="1">&amp;']]>λ.evo"""),
        ("two\nlines\x1b[31m.evo", "two lines [31m.evo"),
        ("latin\udce9.evo", "latin\ufffd.evo"),
    ],
    ids=["markup", "control", "not-utf-8"],
)
def test_names_stay_text(name, shown):
    Path(name).write_text(COUNT)
    Path("bad " + name).write_text("state x = </error> & \x01\n")
    options = (*ONE_TARGET, "--junit", "junit.xml", "--json")
    done = evoc("check", name, "bad " + name, *options, status=2, errors="surrogateescape")
    assert json.loads(done.stdout.encode())["checks"][0]["file"] == name.replace("\udce9", "\ufffd")
    good, bad = read_junit()
    assert good.get("name") == good[0].get("classname") == shown
    assert "bad " + shown[:3] in bad.find("testcase/error").text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give a program"),
        (["count.evo", "--update"], "--against"),
        (["--against", "count.evo"], "is a program"),
        (["count.evo", "climb.evo", "--against", "a", "b", "c"], "do not pair"),
        (["count.evo", "--against", "missing.jsonl"], "No such file"),
        (["--against", "missing.jsonl", "--update"], "name its program"),
        (["--against", "."], "holds no .jsonl file"),
        (["count.evo", "./count.evo", "--against", "."], "would share the recording"),
        (["count.evo", "--against", "/dev/stdout", "--update"], "an ordinary file"),
        (["count.evo", "--junit", "missing/junit.xml"], "cannot write"),
        (["count.evo", "--junit", "/dev/stdout", "--json"], "standard output"),
    ],
)
def test_bad_usage(arguments, cause):
    assert cause in refusal_of("check", *arguments)


@pytest.mark.parametrize("victim", ["climb.evo", "ops.evo", "goal.csv", "t.jsonl"])
@pytest.mark.parametrize("program", [["climb.evo"], []], ids=["named", "found"])
def test_junit_overwrites_nothing_that_the_check_reads(program, victim):
    record()
    before = Path(victim).read_bytes()
    done = evoc("check", *program, "--against", "t.jsonl", "--junit", victim, status=None)
    assert Path(victim).read_bytes() == before
    assert done.returncode == 2
    assert "would overwrite" in done.stderr


# A fault planted in the code for the GPU.

# A libcuda.so.1 that turns each constant 7.0 of the PTX into 8.0, and passes it to the emulator.
SHIM = r"""
#include <dlfcn.h>
#include <string.h>

typedef int Load(void **, const char *, unsigned, void *, void *);
typedef int Find(const char *, void **, int, unsigned long, void *);
static Load *load;

static int loadPatched(void **module, const char *ptx, unsigned count, void *keys, void *values) {
  char *patched = strdup(ptx);
  int isGenerated = strstr(ptx, "init0_") || strstr(ptx, "whole_run");
  for (char *at = patched; isGenerated && (at = strstr(at, "0f40E00000"));)
    memcpy(at, "0f41000000", 10);
  return load(module, patched, count, keys, values);
}

int cuGetProcAddress_v2(const char *name, void **found, int version, unsigned long flags,
                        void *status) {
  Find *find = (Find *)dlsym(dlopen(EMULATOR, RTLD_NOW), "cuGetProcAddress_v2");
  int result = find(name, found, version, flags, status);
  if (strcmp(name, "cuModuleLoadDataEx") == 0) {
    load = (Load *)*found;
    *found = (void *)loadPatched;
  }
  return result;
}
"""
PLANTED = """\
state sound = zeros([4])
state X = reshape(real(arange(12)), [4, 3])
generation {
  sound = sound + 1
  let keep = topk(sound, 4)
  let spike = where(gen == 3 and X == 5, 7.0, X)
  X = spike[keep]
}
track total = sum(X)
"""


@pytest.fixture
def faulty_gpu(tmp_path, monkeypatch):
    emulator = BUILD / "tests" / "emulator" / "lib" / "libcuda.so.1"
    compiler = os.environ.get("CC") or shutil.which("cc") or "clang-22"
    options = ["-shared", "-fPIC", f'-DEMULATOR="{emulator}"', "-o", "libcuda.so.1"]
    subprocess.run([compiler, *options, "-xc", "-"], input=SHIM, text=True, check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))


@pytest.mark.cuda
@pytest.mark.usefixtures("faulty_gpu")
def test_a_planted_fault_is_traced_to_its_kernel_and_line():
    Path("a.evo").write_text(PLANTED)
    options = ("--cpu", "x86-64-v3", "--threads", 1, "-g", 5, "--junit", "junit.xml")
    (check,) = evoc_json("check", "a.evo", *options, status=1)["checks"]
    assert [each["target"] for each in check["targets"] if each["difference"]] == ["cuda"] * 2
    for each in check["targets"]:
        if not (found := each["difference"]):
            continue
        assert (found["generation"], found["name"], found["place"]) == (3, "X", "X[1, 2]")
        assert (found["expected"].split()[0], found["found"].split()[0]) == ("7.0", "8.0")
        level = f"-O{each['optimization_level']}"
        kernels = evoc_json("inspect", "a.evo", level, "--target", "cpu")["kernels"]
        lines = {kernel["name"]: kernel["source_lines"] for kernel in kernels}
        (kernel,) = found["cause"]["kernels"]
        assert 6 in lines[kernel]
        assert found["cause"]["fused_lines"] == lines[kernel]
        assert found["cause"]["source_lines"] == ([6] if level == "-O0" else [7])
    assert len(list(read_junit().iter("failure"))) == 2

    text = evoc("check", "a.evo", "-O0", *options, status=1).stdout
    assert "DIFFERENT  -O0 cuda" in text
    assert "generation 3, X[1, 2]: expected 7.0" in text
    assert "a.evo:6: let spike = where(" in text


@pytest.mark.cuda
@pytest.mark.usefixtures("faulty_gpu")
def test_a_planted_fault_in_generation_0():
    Path("a.evo").write_text("state X = zeros([2])\nstate Y = 7 * (1 + uniform([3]))\n")
    (check,) = evoc_json("check", "a.evo", "--target", "cuda", "-O2", status=1, emulator=False)[
        "checks"
    ]
    found = check["targets"][0]["difference"]
    assert (found["generation"], found["place"]) == (0, "Y[0]")
    assert found["cause"]["source_lines"] == [2]


@pytest.mark.cuda
def test_a_planted_fault_moves_a_recorded_run(request):
    Path("a.evo").write_text(PLANTED)
    record(program="a.evo", generations=5)
    request.getfixturevalue("faulty_gpu")
    done = evoc("check", "--against", "t.jsonl", status=1)
    assert "on cuda" in done.stdout
    assert "DIFFERENT from generation 3" in done.stdout
    assert "its inputs are unchanged" in done.stdout


# Against a recording.


@pytest.mark.parametrize("target", TARGETS)
def test_a_replay_takes_the_stored_settings(target):
    np.savez("goals.npz", far=[5.0, 6.0], near=[0.0, 0.0])
    settings = ["--seed", 2**64 - 1, "-DN=2+3", "--set", "sigma=0.1", "--precision", "f64"]
    record(*settings, "--input", "goal=goals.npz:far", generations=4)
    check = against(*target)
    assert (check["file"], check["seed"], check["target"]) == ("climb.evo", 2**64 - 1, target[1])
    assert (check["compared_generations"], check["changes"]) == (5, [])


def test_a_replay_finds_its_files_from_anywhere(monkeypatch):
    Path("other.csv").write_text("4\n5\n")
    Path("project/recorded").mkdir(parents=True)
    record("--input", "goal=other.csv", to="project/recorded/t.jsonl")
    for name in ("climb.evo", "ops.evo", "other.csv"):
        Path(name).rename(Path("project", name))
    evoc("check", "--against", "project/recorded")
    evoc("check", "project/climb.evo", "--against", "project/recorded/t.jsonl")
    monkeypatch.chdir("project/recorded")
    assert against()["changes"] == []
    Path("../climb.evo").unlink()
    assert "name the program" in against(status=2)["error"]


@pytest.mark.parametrize(
    ("name", "old", "new", "change"),
    [
        ("climb.evo", "gen >= 6, late", "gen >= 9, 1.0", "source climb.evo: edited"),
        ("climb.evo", "late = 0.0", "late = 0.25", "param late: 0.0 → 0.25"),
        ("ops.evo", "x + size", "x - size", "source ops.evo: edited"),
        ("goal.csv", "3", "3.5", "input goal: f32[3] with hash"),
    ],
    ids=["source", "default", "import", "input"],
)
def test_an_edit_is_named_and_located(name, old, new, change):
    record()
    before = trace()
    edit(name, old, new)
    generation, values = first_move(before, trace())
    check = against(status=1)
    assert any(each.startswith(change) for each in check["changes"])
    assert check["divergence"] == {
        "generation": generation,
        "states": ["X", "F"][name == "goal.csv" :],
        "values": values,
    }


@pytest.mark.parametrize(
    ("options", "change"),
    [
        (["--set", "late=0.5"], "param late: 0.0 → 0.5"),
        (["--seed", 1], "seed: 0 → 1"),
        (["-DN=5"], "const N: as in the source → 5"),
    ],
    ids=["set", "seed", "define"],
)
def test_an_option_overrides_the_stored_setting(options, change):
    record()
    generation, values = first_move(trace(), trace(*options))
    check = against(*options, status=1)
    assert change in check["changes"]
    assert check["divergence"]["generation"] == generation
    assert check["divergence"]["values"][: len(values)] == values


def test_another_precision_is_a_difference():
    record()
    assert "precision: f32 → f64" in against("--precision", "f64", status=1)["changes"]


def test_the_text_and_the_junit_report_say_the_same():
    record()
    generation, values = first_move(trace(), trace("--set", "late=0.5"))
    options = ("--set", "late=0.5", "--junit", "junit.xml")
    text = evoc("check", "--against", "t.jsonl", *options, status=1).stdout
    failure = read_junit().find("testsuite/testcase/failure")
    assert failure.get("message") == f"DIFFERENT from generation {generation}"
    assert failure.text in text
    assert "{place}: {expected} (recorded), {found} (now)".format(**values[0]) in text
    assert "changed: param late: 0.0 → 0.5" in text
    assert "--update" in text


@pytest.mark.parametrize(
    ("name", "old", "new", "change"),
    [
        ("climb.evo", "state X", "\n# The population.\nstate   X", "only in comments or layout"),
        ("ops.evo", "\n", "  # Gaussian\r\n", "ops.evo: edited, but only in comments or layout"),
        ("climb.evo", "trials", "children", "source climb.evo: edited"),
        ("climb.evo", "X", "population", "state population: none → f32[4, 3]"),
        ("climb.evo", "track best", "track worst = max(F)\ntrack best", "track worst: none → f32"),
    ],
    ids=["comment", "import", "local", "renamed", "added"],
)
def test_an_edit_that_moves_nothing_passes(name, old, new, change):
    record()
    edit(name, old, new)
    check = against()
    assert (check["compared_generations"], check["divergence"]) == (21, None)
    assert any(change in each for each in check["changes"])


def test_a_value_that_is_gone_does_not_pass():
    record()
    edit("climb.evo", "track average = mean(F)\n", "")
    check = against(status=1)
    assert (check["divergence"], check["only_in_first"]) == (None, ["track average (f32)"])


def test_a_state_can_move_before_any_track_shows_it():
    source = "state x = 0\ngeneration { x = x + int(gen == 99) }\ntrack y = x * int(gen >= 8)\n"
    Path("a.evo").write_text(source)
    record(program="a.evo")
    edit("a.evo", "99", "3")
    check = against(status=1)
    assert check["divergence"] == {"generation": 3, "states": ["x"], "values": []}
    assert check["later_in_tracks"]["generation"] == 8
    assert check["later_in_tracks"]["values"] == [{"place": "y", "expected": "0", "found": "1"}]


def test_every_kind_of_value_reads_back():
    Path("a.evo").write_text(
        "param p = inf\nparam k: i64 = 1\nparam on = true\nstate x = normal([2, 2])\n"
        "generation { x = x * normal([2, 2]) ** 9 }\n"
        "track odd = [nan, -nan, p, -p, -0.0, 1e-45]\ntrack same = x\ntrack wide = f64(x) / 3\n"
        "track half = f16(x)\ntrack brain = bf16(x)\ntrack flags = x > 0 and on\ntrack big = k\n"
    )
    settings = ("--set", "p=-inf", "--set", f"k={2**63 - 1}", "--set", "on=false")
    record(*settings, program="a.evo", generations=300)
    assert against()["changes"] == []


def test_a_shorter_replay_checks_the_beginning():
    record()
    assert against("-g", 5, "--set", "late=9")["compared_generations"] == 6


def test_a_longer_replay_is_not_called_unchanged():
    record()
    done = evoc("check", "--against", "t.jsonl", "-g", 30, status=None)
    assert done.returncode != 0
    assert "unchanged" not in done.stdout


def test_a_replay_that_faults():
    record(program="count.evo")
    edit("count.evo", "x + 1", "x + 1 + 0 * (1 // (gen - 4))")
    assert "division by zero (in generation 4)" in against(status=3)["error"]
    edit("count.evo", "x + 1 +", "x + 2 +")
    assert against(status=1)["divergence"]["generation"] == 1


@pytest.mark.parametrize(("limit", "generation"), [(4, 4), (9, 7), (99, 7)])
def test_stop_when_is_part_of_the_trajectory(limit, generation):
    Path("count.evo").write_text(COUNT + "param limit = 7\nstop when y >= limit\n")
    record(program="count.evo")
    assert against()["compared_generations"] == 8
    edit("count.evo", "= 7", f"= {limit}")
    divergence = against(status=1)["divergence"]
    assert divergence["generation"] == generation
    assert divergence["values"][0]["place"] == "the end of the run"
    against("--update")
    assert Path("t.jsonl").read_bytes() == record(program="count.evo", to="fresh.jsonl")


def test_a_folder_of_recordings():
    Path("recorded").mkdir()
    evoc("check", "climb.evo", "count.evo", "--against", "recorded", "--update", "-g", 20)
    assert Path("recorded/climb.jsonl").read_bytes() == record()
    Path("recorded/notes.txt").write_text("not a recording")
    edit("count.evo", "x + 1", "x + 2")
    pairs = ("climb.evo", "count.evo", "--against", "recorded/climb.jsonl", "recorded/count.jsonl")
    for arguments in [
        ("--against", "recorded"),
        ("climb.evo", "count.evo", "--against", "recorded"),
        ("--against", "recorded", "climb.evo", "count.evo"),
        pairs,
    ]:
        checks = evoc_json("check", *arguments, status=1)["checks"]
        assert [(each["file"], each["same"]) for each in checks] == [
            ("climb.evo", True),
            ("count.evo", False),
        ]
    evoc("check", "--against", "recorded", "--update")
    assert "2 passed" in evoc("check", "--against", "recorded").stdout


def test_update_makes_a_missing_folder_or_says_so():
    done = evoc("check", "climb.evo", "count.evo", "--against", "new/", "--update", status=None)
    assert Path("new/count.jsonl").exists() or "'new/'" in done.stderr


def test_one_program_against_many_recordings():
    for seed in (1, 2):
        record("--seed", seed, to=f"{seed}.jsonl")
    checks = evoc_json("check", "climb.evo", "--against", "1.jsonl", "2.jsonl")["checks"]
    assert [check["seed"] for check in checks] == [1, 2]


def test_update_equals_a_new_recording():
    Path("other.csv").write_text("4\n5\n")
    settings = ("--seed", 3, "-DN=5", "--set", "sigma=0.1", "--input", "goal=other.csv")
    record(*settings, "--precision", "f64")
    edit("ops.evo", "x + size", "x - size")
    check = against("--update", "--set", "late=1")
    assert (check["updated"], check["divergence"]["generation"]) == (True, 1)
    fresh = record(*settings, "--precision", "f64", "--set", "late=1", to="fresh.jsonl")
    assert Path("t.jsonl").read_bytes() == fresh
    assert against()["changes"] == []


def test_update_changes_no_byte_of_what_is_the_same(monkeypatch):
    before = record("--evaluations", 50)
    Path("below").mkdir()
    monkeypatch.chdir("below")
    evoc("check", "--against", "../t.jsonl", "--update")
    assert Path("../t.jsonl").read_bytes() == before


def test_update_drops_a_setting_that_the_program_no_longer_has():
    record("-DN=4")
    edit("climb.evo", "const N = 4\n", "")
    edit("climb.evo", "[N, d]", "[4, d]")
    against("--update")
    assert Path("t.jsonl").read_bytes() == record(to="fresh.jsonl")


@pytest.mark.parametrize(
    "text",
    ["notes\n", '{"format":"other"}\n', '{"format":"evoc-recording","version":2}\n', "\0\1"],
    ids=["text", "json", "newer", "binary"],
)
def test_update_never_replaces_a_foreign_file(text):
    Path("t.jsonl").write_text(text)
    against("climb.evo", "--update", "-g", 3, status=2)
    assert Path("t.jsonl").read_text() == text


def test_update_keeps_the_recording_if_the_run_fails():
    before = record(program="count.evo")
    Path("count.evo").write_text(FAULTY)
    against("--update", status=3)
    assert Path("t.jsonl").read_bytes() == before


def test_update_mends_a_cut_recording_given_its_length():
    whole = record("--seed", 5)
    Path("t.jsonl").write_bytes(whole[:1000])
    assert "give -g" in against("--update", status=2)["error"]
    against("--update", "-g", 20)
    assert Path("t.jsonl").read_bytes() == whole


def test_a_recording_cut_at_any_byte_never_passes():
    # Only the line break after the end marker may go.
    whole = record(program="count.evo", generations=2).rstrip()
    Path("cuts").mkdir()
    for length in range(len(whole)):
        Path(f"cuts/{length}.jsonl").write_bytes(whole[:length])
    checks = evoc_json("check", "--against", "cuts", status=2)["checks"]
    assert len(checks) == len(whole)
    assert all(not check["same"] and check["file"] in check["error"] for check in checks)
    for length, cause in [(0, "is empty"), (len(whole) - 1, "cut short after generation 2")]:
        for pair in [("t.jsonl", f"cuts/{length}.jsonl"), (f"cuts/{length}.jsonl", "t.jsonl")]:
            assert cause in evoc("diff", *pair, status=2).stderr


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ([0, 2, 3, 4], "counts 3 generations, and the file has 2"),
        ([0, 1, 2, 4], "counts 3 generations, and the file has 2"),
        ([0, 1, 3, 4], "line 3: it has generation 2, after generation 0"),
        ([0, 1, 1, 2, 3, 4], "line 3"),
        ([0, 1, 2, 3, 4] * 2, "line 6: it follows the end marker"),
        ([1, 2, 3, 4], "not an evoc recording"),
    ],
)
def test_lost_or_repeated_lines_never_pass(order, cause):
    lines = record(program="count.evo", generations=2).splitlines(keepends=True)
    Path("t.jsonl").write_bytes(b"".join(lines[index] for index in order))
    assert cause in against(status=2)["error"]


def test_the_recording_of_a_failed_run_never_passes():
    Path("faulty.evo").write_text(FAULTY)
    evoc("run", "faulty.evo", "--record", "t.jsonl", status=3)
    assert "a run that failed after generation 1" in against(status=2)["error"]


def test_a_recording_survives_windows_and_json_tools():
    lines = [json.dumps(json.loads(line), sort_keys=True) for line in record().splitlines()]
    Path("t.jsonl").write_text("\ufeff" + "\r\n".join(lines), newline="")
    assert against()["changes"] == []


# evoc diff.


def test_diff_of_equal_runs():
    record(to="a.jsonl")
    record("--target", "reference", to="b.jsonl")
    assert "same in 21 generations" in evoc("diff", "a.jsonl", "b.jsonl").stdout
    assert evoc_json("diff", "a.jsonl", "/dev/stdin", input=Path("b.jsonl").read_text())["same"]


def test_diff_finds_where_two_runs_part():
    record(to="a.jsonl")
    record("--set", "late=0.5", to="b.jsonl")
    generation, values = first_move(trace(), trace("--set", "late=0.5"))
    report = evoc_json("diff", "a.jsonl", "b.jsonl", status=1)
    assert (report["same"], report["changes"]) == (False, ["param late: 0.0 → 0.5"])
    assert report["divergence"] == {
        "generation": generation,
        "states": ["X", "F"],
        "values": values,
    }
    text = evoc("diff", "a.jsonl", "b.jsonl", status=1).stdout
    assert "{place}: {expected} (a.jsonl), {found} (b.jsonl)".format(**values[0]) in text


@pytest.mark.parametrize("pair", [("a.jsonl", "b.jsonl"), ("b.jsonl", "a.jsonl")])
def test_diff_of_unequal_lengths(pair):
    record(to="a.jsonl")
    record(to="b.jsonl", generations=7)
    report = evoc_json("diff", *pair, status=1)
    assert (report["compared_generations"], report["divergence"]["generation"]) == (8, 7)
    assert report["divergence"]["values"][0]["place"] == "the end of the run"


@pytest.mark.parametrize("pair", [("a.jsonl", "b.jsonl"), ("b.jsonl", "a.jsonl")])
def test_diff_of_other_tracks_is_the_same_both_ways(pair):
    record(to="a.jsonl")
    edit("climb.evo", "track average = mean(F)\n", "")
    record(to="b.jsonl")
    assert "not compared: track average" in evoc("diff", *pair, status=1).stdout


def test_a_recording_that_begins_late():
    record("--checkpoint", "run.ckpt", to="early.jsonl", generations=7)
    record("--resume", "run.ckpt")
    record(to="whole.jsonl")
    assert against()["compared_generations"] == 13
    assert "does not reach" in against("-g", 5, status=2)["error"]
    assert evoc_json("diff", "whole.jsonl", "t.jsonl")["compared_generations"] == 13
    assert "no generation in common" in evoc("diff", "early.jsonl", "t.jsonl", status=2).stderr
