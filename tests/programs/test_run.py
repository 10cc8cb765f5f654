"""What surrounds a run: its profile, its warnings, its progress bar and the compile cache."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import BUILD, FAMILIES, GA, TARGETS, defines, evoc, evoc_json, tool

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SMALL = defines(N=8, D=3)


# --profile.


@pytest.mark.parametrize("target", FAMILIES)
def test_the_profile_has_the_kernels_of_inspect(target):
    options = ("run", GA, *SMALL, "-g", 7, "--target", target)
    result = evoc_json(*options, "--profile")
    kernels = evoc_json("inspect", GA, *SMALL, "--target", "cpu")["kernels"]
    assert [(each["name"], each["source_lines"], each["calls"]) for each in result["profile"]] == [
        (each["name"], each["source_lines"], 7) for each in kernels
    ]
    assert all(each["seconds"] > 0 for each in result["profile"])
    plain = evoc_json(*options)
    assert "profile" not in plain
    assert plain["state_hash"] == result["state_hash"]

    table = evoc(*options, "--profile").stdout.split("\n\n")[1].splitlines()
    assert [row.split()[0] for row in table] == [
        "kernel",
        *(each["name"] for each in kernels),
        "all",
    ]
    shares = [float(re.search(r"([\d.]+)%", row)[1]) for row in table[1:-1]]
    assert sum(shares) == pytest.approx(100, abs=0.3)


@pytest.mark.parametrize("target", FAMILIES)
def test_the_profile_counts_only_what_ran(target):
    Path("a.evo").write_text(
        "state x = uniform([8])\ngeneration {\n"
        "  if gen % 3 == 0 { x = x[topk(x, 8)] }\n"
        "  for i in 0..gen { x = x[topk(-x, 8)] }\n"
        "}\nstop when gen == 7\n"
    )
    profile = evoc_json("run", "a.evo", "--target", target, "--profile")["profile"]
    calls = {each["source_lines"][0]: each["calls"] for each in profile if "topk" in each["name"]}
    assert calls == {3: 2, 4: 28}


def test_the_profile_of_a_resumed_bundle():
    evoc("compile", GA, *SMALL, "-o", "ga.evob")
    tool("evo-run", "ga.evob", "-g", 4, "--checkpoint", "ga.ckpt")
    done = tool("evo-run", "ga.evob", "-g", 10, "--resume", "ga.ckpt", "--profile", "--json")
    profile = json.loads(done.stdout)["profile"]
    assert {each["calls"] for each in profile} == {6}
    assert 20 in profile[0]["source_lines"]


def test_nothing_to_profile():
    assert "no kernel was timed" in evoc("run", GA, *SMALL, "-g", 0, "--profile").stdout
    assert "no kernels" in evoc("run", GA, "--target", "reference", "--profile", status=2).stderr


# Scores that are all NaN.


def warnings_of(objective, rest, *options):
    Path("a.evo").write_text(
        f"objective f(x: [d]) = {objective}\nstate X = uniform([8, 2], 1, 2)\n{rest}\n"
    )
    done = evoc("run", "a.evo", "-g", 5, "--json", *options)
    assert json.loads(done.stdout)["generations"] == 5
    return done.stderr.splitlines()


KEPT = "state F = f(X)\ngeneration { F = f(X) }\ntrack best = min(F)\ntrack spread = std(X)"
USES = {
    "kept": KEPT,
    "untracked": "state F = f(X)\ngeneration { F = f(X) }",
    "best-so-far": "state b = inf\ngeneration { b = where(beats(min(f(X)), b), min(f(X)), b) }",
    "negated": "state F = -f(X)\ntrack spread = std(X)",
    "penalised": "state F = f(X) + norm(X, axis = 1)\ntrack best = min(F)\ntrack spread = std(X)",
    "mean": "state m = 0.0\ngeneration { m = mean(f(X)) }\ntrack average = m",
    "record": "state s = {x: X, fitness: f(X)}\ntrack count = gen",
}


@pytest.mark.parametrize("use", USES)
def test_a_warning_when_every_score_is_nan(use):
    (warning,) = warnings_of("sqrt(-x[0])", USES[use])
    assert warning.startswith("warning: every score is NaN")


@pytest.mark.parametrize("use", USES)
def test_no_warning_when_the_scores_are_sound(use):
    assert warnings_of("sqrt(x[0])", USES[use]) == []


@pytest.mark.parametrize("target", TARGETS)
def test_scores_that_turn_to_nan(target):
    (warning,) = warnings_of("sqrt(x[0] - gen)", KEPT, *target)
    assert "every score is NaN in generation" in warning


def test_one_finite_score_is_enough():
    assert warnings_of("sqrt(x[0] - max(X[:, 0]))", KEPT) == []


def test_a_warning_when_every_score_ends_infinite():
    (warning,) = warnings_of("exp(1000 * x[0])", KEPT)
    assert "NaN or infinite in generation 5" in warning


# The progress bar.


def on_a_terminal(**variables):
    """What a run has written to its terminal when it is interrupted after its second bar."""
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    command = [BUILD / "bin" / "evoc", "run", GA, *SMALL, "--seconds", "100", "--json"]
    terminal, device = os.openpty()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=device, env=environment | variables
    ) as process:
        os.close(device)
        shown = b""
        try:
            while shown.count(b" left") < 2:
                shown += os.read(terminal, 4096)
        finally:
            process.send_signal(signal.SIGINT)
        assert json.load(process.stdout)["stopped_by"] == "interrupt"
    shown += os.read(terminal, 65536)
    os.close(terminal)
    return shown.decode()


def test_a_terminal_shows_a_bar_and_is_left_clean():
    shown = on_a_terminal(TERM="xterm", NO_COLOR="1")
    *bars, last = shown.replace("\033[K", "").removeprefix("\r").split("\r")
    pattern = r"\[[= ]{16}\] +\d+% generation \d+, \d+ s left, best_fitness [\d.e-]+"
    assert bars
    assert all(re.fullmatch(pattern, bar) and len(bar) < 80 for bar in bars), bars
    assert last == ""


def test_the_bar_has_colour():
    assert "\033[32m" in on_a_terminal(TERM="xterm")


def test_a_pipe_shows_no_bar():
    done = evoc("run", GA, *SMALL, "--seconds", 0.4)
    assert done.stderr == ""
    assert re.search(r"ended by --seconds\n.* generations/s, .* candidates/s", done.stdout)


# The compile cache.

PROGRAM = """\
import "ops.evo" as ops
const N = 4
param scale = 1.5
input w: real[d] = "w.npy"
state X = uniform([N, d])
generation { X = ops.step(X) * scale + w }
track total = sum(X)
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    Path("a.evo").write_text(PROGRAM)
    Path("ops.evo").write_text('import "deep.evo" as deep\nfn step(x) = x * deep.factor\n')
    Path("deep.evo").write_text("const factor = 0.5\n")
    np.save("w.npy", [1.0, 2.0])
    monkeypatch.setenv("EVOC_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def is_cached(*options, target="cpu", **keywords):
    """Also checks the result against the reference, which never uses the cache."""
    result = evoc_json("run", "a.evo", "-g", 3, *options, "--target", target, **keywords)
    expected = evoc_json("run", "a.evo", "-g", 3, *options, "--target", "reference")
    assert (result["state_hash"], result["tracks"]) == (expected["state_hash"], expected["tracks"])
    return result["cached"]


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.mark.parametrize("target", FAMILIES)
def test_the_second_run_is_cached(cache, target):
    assert [is_cached() for _ in range(2)] == [False, True]
    assert [is_cached(target=target) for _ in range(2)] == [target == "cpu", True]
    assert "(from the cache)" in evoc("run", "a.evo").stdout
    assert cache.stat().st_mode & 0o777 == 0o700


def test_what_needs_no_compilation_hits(cache):
    is_cached()
    assert is_cached("--seed", 5, "--set", "scale=2", "--threads", 3)
    np.save("w.npy", [3.0, 4.0])
    assert is_cached()
    edit("a.evo", "1.5", "2.5")
    is_cached()


@pytest.mark.parametrize(
    "options",
    [["-DN=5"], ["-O0"], ["--precision", "f64"], ["--input", "w=three.npy"]],
    ids=" ".join,
)
def test_another_option_misses(cache, options):
    np.save("three.npy", [1.0, 2.0, 3.0])
    assert [is_cached(*each) for each in ([], options, [])] == [False, False, True]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("a.evo", "+ w", "- w"), ("ops.evo", "x *", "x /"), ("deep.evo", "0.5", "0.7")],
)
def test_an_edit_misses_whatever_its_date(cache, name, old, new):
    is_cached()
    before = os.stat(name)
    edit(name, old, new)
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not is_cached()


def test_another_processor_misses(cache):
    names = ["x86-64-v3", "znver2", "x86-64-v3"]
    assert [is_cached("--cpu", name) for name in names] == [False, False, True]


def test_one_element_of_a_large_constant_misses(cache):
    Path("a.evo").write_text(
        "const k = 0\nconst table = real(arange(5000) == k)\nstate x = table * uniform([5000])\n"
    )
    assert [is_cached(f"-Dk={k}") for k in (2500, 2501, 2500)] == [False, False, True]


def test_another_build_misses(cache):
    is_cached()
    shutil.copy(BUILD / "bin" / "evoc", "evoc")
    done = subprocess.run(["./evoc", "run", "a.evo", "--json"], capture_output=True, check=True)
    assert not json.loads(done.stdout)["cached"]


def test_a_cached_run_speaks_of_todays_source(cache):
    Path("a.evo").write_text("state x = 1\ngeneration { x = x // (2 - gen) }  # old\n")
    first = evoc("run", "a.evo", status=3).stderr
    edit("a.evo", "old", "new")
    assert evoc("run", "a.evo", status=3).stderr == first.replace("old", "new")
    edit("a.evo", "generation", "\ngeneration")
    assert evoc("run", "a.evo", status=3).stderr.startswith("a.evo:3:")


def test_many_processes_share_a_cache(cache):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: is_cached(f"-DN={1 + number % 2}"), range(12)))
    assert [entry.suffix for entry in cache.iterdir()] == [".evoplan"] * 2
    assert is_cached("-DN=1")


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "swapped"])
def test_a_damaged_entry_is_replaced(cache, damage):
    is_cached("-DN=5")
    (other,) = cache.iterdir()
    is_cached()
    (entry,) = set(cache.iterdir()) - {other}
    whole = entry.read_bytes()
    middle = len(whole) // 2
    damaged = {
        "empty": b"",
        "cut": whole[:middle],
        "flipped": whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :],
        "swapped": other.read_bytes(),
    }
    entry.write_bytes(damaged[damage])
    assert [is_cached() for _ in range(2)] == [False, True]


def test_the_oldest_entries_make_room(cache):
    cache.mkdir(0o700)
    for date, name in enumerate(["notes.txt", "old.evoplan", "new.evoplan"]):
        with (cache / name).open("w") as file:
            file.truncate(200 << 20)
        os.utime(cache / name, (date, date))
    is_cached()
    left = {entry.name for entry in cache.iterdir()}
    assert (len(left), left >= {"notes.txt", "new.evoplan"}) == (3, True)
    assert is_cached()


def test_a_folder_that_cannot_be_made_is_no_error(cache, monkeypatch):
    monkeypatch.setenv("EVOC_CACHE_DIR", "a.evo/cache")
    assert [is_cached() for _ in range(2)] == [False, False]


def test_a_full_disk_is_no_error(cache):
    assert not is_cached(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert list(cache.iterdir()) == []


def test_a_folder_that_others_can_write_to_is_not_used(cache):
    is_cached()
    cache.chmod(0o777)
    assert not is_cached()


def test_no_cache(cache):
    assert not is_cached("--no-cache")
    assert not cache.exists()
    is_cached()
    assert not is_cached("--no-cache")


@pytest.mark.parametrize(
    ("variable", "below"), [("XDG_CACHE_HOME", "evoc"), ("HOME", ".cache/evoc")]
)
def test_the_default_folder(cache, monkeypatch, variable, below):
    monkeypatch.delenv("EVOC_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv(variable, str(cache))
    is_cached()
    assert len(list((cache / below).iterdir())) == 1
