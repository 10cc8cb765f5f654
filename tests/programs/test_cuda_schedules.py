"""The choices that a run measures. The emulator's clock says what each launch takes."""

import re
from pathlib import Path

import pytest
from support import GA, ON_EMULATOR, defines, evoc, evoc_json, refusal_of, tool

pytestmark = [pytest.mark.cuda, pytest.mark.usefixtures("in_tmp_path", "own_cache")]

SMALL = (GA.with_name("de.evo"), *defines(N=40, D=3))
SECOND = 1_000_000


@pytest.fixture
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("EVOC_CACHE_DIR", str(tmp_path / "cache"))


def run(monkeypatch, clock, *arguments):
    monkeypatch.setenv("EVOC_EMULATOR_CLOCK", ",".join(f"{k}={v}" for k, v in clock.items()))
    result = evoc_json("run", *arguments, *ON_EMULATOR)
    return result["cuda_schedule"], result["cuda_schedule_source"], result["state_hash"]


def hash_on_cpu(*arguments):
    return evoc_json("run", *arguments, "--target", "cpu")["state_hash"]


@pytest.mark.parametrize(
    ("clock", "best"),
    [
        ({"whole": 900 * SECOND, "_joined": 2 * SECOND, "gen": 5 * SECOND}, "launches=joined"),
        ({"whole": 900 * SECOND, "_joined": 9 * SECOND, "gen": SECOND}, "launches=apart"),
        ({"whole": 10 * SECOND, "gen": 20 * SECOND}, "launches=block"),
    ],
)
def test_a_run_finds_the_fastest_loses_no_work_and_keeps_it(monkeypatch, clock, best):
    options = (*SMALL, "-g", 300)
    monkeypatch.setenv("EVOC_EMULATOR_SEED", "3")
    schedule, source, state = run(monkeypatch, clock, *options)
    assert (schedule, source, state) == (best, "measured", hash_on_cpu(*options))

    assert run(monkeypatch, {}, *SMALL, "-g", 1)[:2] == (best, "measured")
    assert evoc_json("inspect", *SMALL)["cuda_measured"] == {"evoc PTX emulator": best}
    assert f"{best}, on evoc PTX emulator" in evoc("inspect", *SMALL).stdout
    profile = evoc("run", *SMALL, "-g", 1, "--profile", *ON_EMULATOR).stdout
    assert re.search(rf"schedule +{best} \(measured\)", profile)
    assert run(monkeypatch, {}, *SMALL, "-g", 1, "--no-cache")[1] == "estimated"


def test_a_short_run_measures_nothing(monkeypatch):
    assert run(monkeypatch, {"whole": 1000}, *SMALL, "-g", 2000)[1] == "estimated"
    assert not list(Path("cache").glob("*.schedule"))


def test_the_option_fixes_the_schedule_whatever_was_measured(monkeypatch):
    clock = {"whole": 900 * SECOND, "gen": SECOND}
    assert run(monkeypatch, clock, *SMALL, "-g", 300)[0] != "launches=block"
    for given in ("estimated", "launches=block"):
        found = run(monkeypatch, clock, *SMALL, "-g", 300, "--cuda-schedule", given)
        assert found[:2] == ("launches=block", "given")


def test_the_sort_and_a_kernel_are_chosen_one_by_one(monkeypatch):
    Path("a.evo").write_text("""
        state X = normal([2, 300])
        state F = normal([2100])
        generation {
          for i in 0..4 { X = map(fn(x) = sort(sin(x + i)), X) }
          F = F[topk(F + 1, 2100)]
        }
        input ballast: real[n] = "ballast.csv"
        track unused = ballast[gen]
    """)
    Path("ballast.csv").write_text("1\n" * 300_000)
    choices = evoc_json("inspect", "a.evo")["cuda_choices"]
    (kernel,) = (name for name, ways in choices.items() if "warp" in ways)
    (sort,) = (name for name, ways in choices.items() if "radix" in ways)
    other = choices[kernel][1]
    clock = {f"${other}": SECOND, "topkRank": 900 * SECOND, "radix": 9 * SECOND, "": 90 * SECOND}
    clock = {"topkMerge": 400 * SECOND, **clock}
    schedule, _, state = run(monkeypatch, clock, "a.evo", "-g", 60)
    assert set(schedule.split(",")) >= {f"{kernel}={other}", f"{sort}=radix"}
    assert state == hash_on_cpu("a.evo", "-g", 60)


def test_a_damaged_cache_is_as_good_as_none(monkeypatch):
    run(monkeypatch, {"whole": 900 * SECOND}, *SMALL, "-g", 300)
    (path,) = Path("cache").glob("*.schedule")
    for text in ("{", "[3]", path.read_text().replace("launches=", "gone=")):
        path.write_text(text)
        assert run(monkeypatch, {}, *SMALL, "-g", 1)[:2] == ("launches=block", "estimated")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("fast", "'fast' is none of them"),
        ("launches=one", "launches can be block or joined or apart, not 'one'"),
        ("rows=warp,gen9_x=warp", "'gen9_x' is none of them"),
        ("sort", "sort can be count or merge or radix, not ''"),
    ],
)
def test_a_bad_schedule_is_refused(given, words):
    assert words in refusal_of("run", *SMALL, *ON_EMULATOR, "--cuda-schedule", given)


def test_a_bundle_holds_the_ways_that_it_was_compiled_for():
    def schedule_of(*options):
        evoc("compile", *SMALL[:1], *defines(N=8, D=30), *ON_EMULATOR, *options, "-o", "a.evob")
        ran = tool("evo-run", "a.evob", "-g", 1, "--profile", *ON_EMULATOR, *asked)
        return re.search(r"schedule +(\S+)", ran.stdout)[1]

    asked = ("--cuda-schedule", "rows=thread")
    assert "thread" not in schedule_of()
    assert "gen0_trials=thread" in schedule_of(*asked)


def test_check_takes_every_way():
    options = (GA, *defines(N=40, D=70), "-g", 2, "-O2", *ON_EMULATOR, "--cuda-schedule", "all")
    (check,) = evoc_json("check", *options)["checks"]
    checked = " ".join(target["cuda_schedule"] for target in check["targets"])
    for way in ("launches=block", "joined", "apart", "X=thread", "X=block", "merge", "radix"):
        assert way in checked
