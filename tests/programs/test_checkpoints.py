"""--checkpoint and --resume: a run that is broken off, in any way, equals one that never was."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from generator import generate
from support import BUILD, ROOT, assert_same_bits, defines, evoc, evoc_json, tool

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SMALL = defines(N=8, D=3)
ENDLESS = 2_000_000_000
ENDINGS = ("csv", "jsonl", "npz", "ckpt")

# Each holds something besides its states that a resumption could lose.
PROGRAMS = {
    "masked": """\
objective sphere(x: [d]) = sum(x * x)
state X = normal([6, 2])
state F = sphere(X)
generation {
  X = X + normal([6, 2]) / real(evaluations)
  F = sphere(X, active = uniform([6]) < 0.6)
}
track spent = evaluations
track scores = F
""",
    "drawn-once": """\
let turn = normal([3, 3])
state x = normal([3])
let first = x
generation { x = tanh(turn @ x) + first * gen }
track y = x
""",
    "types": """\
state s = {half: f16(normal([3])), brain: bf16(normal([3])), λ: f64(1), on: [true, false]}
state wide = i64(3)
state unchanged = uniform([2])
generation {
  s = {half: f16(s.half * 30), brain: bf16(sqrt(s.brain)), λ: -s.λ * 0, on: not s.on}
  wide = wide * wide + 1
}
track grown = wide
track half = s.half
""",
}


@pytest.fixture(autouse=True)
def examples(in_tmp_path):
    shutil.copytree(ROOT / "examples", ".", dirs_exist_ok=True)


def outputs(stem):
    options = ("--trace", "--record", "--save", "--checkpoint")
    pairs = zip(options, ENDINGS, strict=True)
    return [word for option, ending in pairs for word in (option, f"{stem}.{ending}")]


def assert_same_outputs():
    for ending in ENDINGS:
        assert Path(f"run.{ending}").read_bytes() == Path(f"whole.{ending}").read_bytes(), ending


def all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refusal(*arguments, status=2, **keywords):
    """The message of a run that fails and changes no file."""
    before = all_files()
    done = evoc("run", *arguments, status=status, timeout=60, **keywords)
    assert all_files() == before
    assert done.stdout == ""
    return done.stderr


def generation_of(path="run.ckpt"):
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        return json.loads(archive.read("checkpoint.json"))["generation"]


def start_ga(generations=5):
    evoc("run", "ga.evo", *SMALL, "-g", generations, *outputs("run"))


def assert_ga_goes_on(checkpoint="run.ckpt"):
    goal = generation_of(checkpoint) + 9
    evoc("run", "ga.evo", "--resume", checkpoint, "-g", goal, *outputs("run"))
    evoc("run", "ga.evo", *SMALL, "-g", goal, *outputs("whole"))
    assert_same_outputs()


# Across targets.

REFERENCE = ("evoc", "--target", "reference")
CPU = ("evoc", "--target", "cpu", "--threads", 1)
ON_CPUS = [
    CPU,
    REFERENCE,
    ("evoc", "--target", "cpu", "-O0", "--cpu", "x86-64-v3", "--threads", 3),
    ("evoc", "--target", "cpu", "--threads", 7),
]
ON_GPU = [("evoc", "--target", "cuda"), REFERENCE, ("evoc", "--target", "cuda", "-O0")]
ROUTES = [pytest.param(ON_CPUS, id="cpu"), pytest.param(ON_GPU, id="cuda", marks=pytest.mark.cuda)]


def assert_resumes(program, settings, route):
    """Goes round the route and back to its start, by an odd or even number of generations."""
    reached = None
    for leg, (name, *options) in enumerate([*route, route[0]]):
        goal = (0, 1, 4, 6, 9, 10)[leg]
        first = ["run", program] if name == "evoc" else ["run.evob"]
        options += settings if leg == 0 else ["--resume", "run.ckpt"]
        done = tool(name, *first, *options, "-g", goal, *outputs("run"), "--json")
        result = json.loads(done.stdout)
        assert (result["resumed_at"], result["generations"]) == (reached, goal)
        reached = goal
    whole = evoc_json("run", program, *settings, *REFERENCE[1:], "-g", goal, *outputs("whole"))
    for field in ("state_hash", "evaluations", "tracks", "seed"):
        assert result[field] == whole[field]
    assert_same_outputs()


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ga", [*SMALL, "--set", "sigma=0.3", "--seed", 2**64 - 1]),
        ("de", [*SMALL, "--precision", "f64"]),
        ("pso", SMALL),
        ("openes", SMALL),
        ("tsp", ["-DN=4", "--input", "cities=five.csv"]),
        ("cartpole", defines(N=8, hidden=2, steps=20)),
        *[(name, []) for name in PROGRAMS],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_resumed_run_equals_an_unbroken_one(name, settings, route):
    np.savetxt("five.csv", np.random.default_rng(0).random((5, 2)), delimiter=",")
    if name in PROGRAMS:
        Path(f"{name}.evo").write_text(PROGRAMS[name])
    assert_resumes(f"{name}.evo", settings, route)


@pytest.mark.parametrize(
    "route",
    [
        pytest.param([CPU, REFERENCE], id="cpu"),
        pytest.param(ON_GPU[:2], id="cuda", marks=pytest.mark.cuda),
    ],
)
@pytest.mark.parametrize("seed", range(6))
def test_random_programs_resume(seed, route):
    # The route needs every generation.
    Path("random.evo").write_text(generate(seed).replace("stop when gen > 1 and", "track stops ="))
    assert_resumes("random.evo", [], route)


def test_a_bundle_and_its_source_resume_each_other():
    evoc("compile", "ga.evo", *SMALL, "-o", "run.evob")
    route = [CPU, ("evo-run", "--cpu", "x86-64-v3"), REFERENCE, ("evo-run", "--threads", 3)]
    assert_resumes("ga.evo", [*SMALL, "--set", "sigma=0.3", "--seed", 5], route)


@pytest.mark.parametrize("replaced", [[], ["--input", "cities=other.csv"]], ids=["own", "other"])
def test_a_bundle_resumes_far_from_its_source(replaced):
    Path("source").mkdir()
    for name in ("tsp.evo", "cities.csv"):
        Path(name).rename(Path("source", name))
    cities = "cities=source/cities.csv"
    evoc("compile", "source/tsp.evo", "-DN=4", "--input", cities, "-o", "run.evob")
    shutil.rmtree("source")
    np.savetxt("other.csv", np.random.default_rng(0).random((20, 2)), delimiter=",")
    tool("evo-run", "run.evob", *replaced, "-g", 9, *outputs("whole"))
    tool("evo-run", "run.evob", *replaced, "-g", 4, *outputs("run"))
    tool("evo-run", "run.evob", "--resume", "run.ckpt", "-g", 9, *outputs("run"))
    assert_same_outputs()


# Budgets.


@pytest.mark.parametrize("program", ["ga.evo", "masked.evo"])
def test_evaluations_are_a_total(program):
    Path("masked.evo").write_text("const N = 1\nconst D = 1\n" + PROGRAMS["masked"])
    evoc("run", program, *SMALL, "--evaluations", 100, *outputs("whole"))
    evoc("run", program, *SMALL, "--evaluations", 40, *outputs("run"))
    for _ in range(2):
        evoc("run", program, "--resume", "run.ckpt", "--evaluations", 100, *outputs("run"))
        assert_same_outputs()


def test_a_budget_that_is_spent_is_refused():
    start_ga()
    resume = ("ga.evo", "--resume", "run.ckpt", *outputs("run"))
    assert "is at generation 5, past 4" in refusal(*resume, "-g", 4)
    assert "48 evaluations already" in refusal(*resume, "--evaluations", 47)


def test_a_run_that_has_stopped_stays_stopped():
    Path("a.evo").write_text("state x = 0\ngeneration { x = x + 1 }\nstop when x == 7\n")
    evoc("run", "a.evo", "-g", 50, *outputs("whole"))
    evoc("run", "a.evo", "-g", 3, *outputs("run"))
    for _ in range(2):
        result = evoc_json("run", "a.evo", "--resume", "run.ckpt", "-g", 50, *outputs("run"))
        assert (result["generations"], result["stopped_by"]) == (7, "stop")
        assert_same_outputs()


def test_a_fault_leaves_the_checkpoint_before_it():
    Path("a.evo").write_text("state x = 1\ngeneration { x = x + 1 // (23 - gen) }\n")
    evoc("run", "a.evo", "--checkpoint", "run.ckpt", "--checkpoint-every", 5, status=3)
    assert generation_of() == 20
    assert "in generation 23" in refusal("a.evo", "--resume", "run.ckpt", status=3)


# Signals.


@contextmanager
def running(*arguments):
    command = [BUILD / "bin" / "evoc", "run", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.001)


def interrupt(number, *arguments, after=-1):
    """Sends the signal once a checkpoint is past the generation `after`."""
    with running(*arguments) as process:
        wait_for(lambda: Path("run.ckpt").exists() and generation_of() > after, process)
        process.send_signal(number)
        output, errors = process.communicate(timeout=120)
    assert process.returncode == 130, errors
    return output.decode()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
def test_a_signal_writes_a_checkpoint(number):
    options = (*SMALL, "-g", ENDLESS, *outputs("run"), "--json")
    result = json.loads(interrupt(number, "ga.evo", *options))
    assert (result["stopped_by"], result["generations"]) == ("interrupt", generation_of())
    assert_ga_goes_on()


def test_the_summarys_advice_keeps_the_budget_and_the_outputs():
    Path("slow.evo").write_text(
        "state x = 0.5\ngeneration { for i in 0..2000 { x = cos(x) } }\ntrack y = x\n"
    )
    summary = interrupt(signal.SIGINT, "slow.evo", "-g", ENDLESS, *outputs("run"), after=100)
    assert "run.ckpt (to go on, repeat the command and --resume this file)" in summary
    again = ["slow.evo", "-g", ENDLESS, *outputs("run"), "--resume", "run.ckpt"]
    assert "repeat the command)" in interrupt(signal.SIGINT, *again, after=generation_of())
    assert len(Path("run.csv").read_text().splitlines()) == generation_of() + 2


def test_checkpoints_are_written_as_time_passes():
    with running("ga.evo", *SMALL, "-g", ENDLESS, "--checkpoint", "run.ckpt") as process:
        wait_for(lambda: Path("run.ckpt").exists() and generation_of() > 0, process)


def test_killed_at_100_random_moments():
    chance = random.Random(0)
    start_ga(0)
    reached = [0]
    for _ in range(100):
        every = chance.choice([1, 1, 3, 100])
        options = ("--resume", "run.ckpt", "--checkpoint-every", every, "-g", ENDLESS)
        with running("ga.evo", *options, *outputs("run"), "--threads", 1) as process:
            # Most are killed among their checkpoints, and the rest while they start.
            if chance.random() < 0.8:
                wait_for(lambda: generation_of() > reached[-1], process)
                time.sleep(chance.uniform(0, 0.005))
            else:
                time.sleep(chance.uniform(0, 0.04))
        assert process.returncode == -signal.SIGKILL
        reached.append(generation_of())
    assert reached == sorted(reached)
    assert_ga_goes_on()


# Traces and recordings.


def test_outputs_go_back_to_an_earlier_checkpoint():
    start_ga()
    shutil.copy("run.ckpt", "early.ckpt")
    evoc("run", "ga.evo", "--resume", "run.ckpt", "-g", 40, *outputs("run"))
    assert_ga_goes_on("early.ckpt")


def test_new_outputs_begin_after_the_checkpoint():
    start_ga()
    evoc("run", "ga.evo", *SMALL, "-g", 9, *outputs("whole"))
    done = evoc("run", "ga.evo", "--resume", "run.ckpt", "-g", 7, *outputs("late"))
    assert "'late.csv' holds none of the run so far, and begins at generation 6" in done.stderr
    evoc("run", "ga.evo", "--resume", "late.ckpt", "-g", 9, *outputs("late"))
    for ending, count in [("csv", 4), ("jsonl", 5)]:
        late, whole = (
            Path(f"{stem}.{ending}").read_text().splitlines() for stem in ("late", "whole")
        )
        assert late[:5] == [whole[0], *whole[7:11]]
        assert len(late) == count + 1
    evoc("check", "--against", "late.jsonl")


@pytest.mark.parametrize(("option", "ending"), [("--trace", "csv"), ("--record", "jsonl")])
@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (["ga.evo", "-g", 3], "breaks off after generation 3"),
        (["ga.evo", "--seed", 1], "other "),
        (["de.evo"], "another program"),
    ],
    ids=["gap", "seed", "program"],
)
def test_outputs_of_another_run_are_refused(option, ending, other, cause):
    start_ga()
    evoc("run", *other, *SMALL, option, f"run.{ending}")
    message = refusal("ga.evo", "--resume", "run.ckpt", *outputs("run"))
    assert f"'run.{ending}' cannot go on from generation 5" in message
    assert cause in message


def test_forgetting_resume_does_not_cost_the_checkpoint():
    start_ga(40)
    before = Path("run.ckpt").read_bytes()
    done = evoc("run", "ga.evo", *SMALL, "-g", 2, "--checkpoint", "run.ckpt")
    assert "kept as 'run.ckpt.previous'" in done.stderr
    assert (generation_of(), Path("run.ckpt.previous").read_bytes()) == (2, before)
    assert_ga_goes_on("run.ckpt.previous")


@pytest.mark.parametrize(("times", "ending"), [(2, "ckpt"), (1, "csv"), (1, "jsonl")])
def test_a_repeated_command_destroys_nothing_of_the_earlier_run(times, ending):
    start_ga(40)
    before = Path(f"run.{ending}").read_bytes()
    for _ in range(times):
        evoc("run", "ga.evo", *SMALL, "-g", 2, *outputs("run"), status=None)
    assert before in all_files().values()


def test_a_comment_does_not_stop_a_resumption():
    start_ga()
    Path("moved.evo").write_text("# A note.\n" + Path("ga.evo").read_text())
    resumed = evoc_json("run", "moved.evo", "--resume", "run.ckpt", *outputs("run"))
    assert resumed["state_hash"] == evoc_json("run", "ga.evo", *SMALL)["state_hash"]
    evoc("check", "--against", "run.jsonl")


def test_numpy_opens_a_checkpoint():
    start_ga()
    with np.load("run.ckpt") as checkpoint, np.load("run.npz") as saved:
        assert_same_bits(checkpoint["states/X"], saved["X"])
        assert_same_bits(checkpoint["tracks/best_fitness"], saved["best_fitness"])


# What is refused.


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["de.evo"], "checkpoint of another run, made from ga.evo"),
        (["tsp.evo"], "checkpoint of another run, made from ga.evo"),
        (["edited.evo"], "source edited.evo: edited"),
        (["ga.evo", "--seed", 1], "seed: 0 → 1"),
        (["ga.evo", "--set", "sigma=0.5"], "param sigma: 0.1 → 0.5"),
        (["ga.evo", "-DN=9"], "const N: 8 → 9"),
        (["ga.evo", "--precision", "f64"], "precision: f32 → f64"),
    ],
)
def test_a_checkpoint_of_another_run(arguments, cause):
    start_ga()
    Path("edited.evo").write_text(Path("ga.evo").read_text().replace("< 0.5", "< 0.6"))
    assert cause in refusal(*arguments, "--resume", "run.ckpt", *outputs("run"))


def test_an_input_that_has_changed():
    evoc("run", "tsp.evo", "-DN=4", "-g", 2, *outputs("run"))
    np.savetxt("cities.csv", np.ones((20, 2)), delimiter=",")
    assert "input cities" in refusal("tsp.evo", "--resume", "run.ckpt", *outputs("run"))


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("missing.ckpt", "No such file"),
        (".", "Is a directory"),
        ("empty", "is empty"),
        *[(name, "not an evoc checkpoint") for name in ("run.npz", "run.jsonl", "ga.evo")],
    ],
)
def test_a_file_that_is_no_checkpoint(path, cause):
    start_ga()
    Path("empty").touch()
    message = refusal("ga.evo", "--resume", path, *outputs("run"))
    assert f"'{path}'" in message
    assert cause in message


@pytest.mark.parametrize(
    ("member", "old", "new", "cause"),
    [
        ("checkpoint.json", b'"version":1', b'"version":2', "use a newer evoc"),
        ("checkpoint.json", b'_version":1', b'_version":9', "numerics version: 9 → 1"),
        ("checkpoint.json", b'"generation":5', b'"generation":-5', "damaged: '"),
        ("checkpoint.json", b'"seed"', b'"sead"', "has no 'seed'"),
        ("checkpoint.json", b"[8,3]", b"[8,4]", "states/X.npy does not hold f32[8, 4]"),
        ("checkpoint.json", b"{", b"[", "not valid JSON"),
        ("states/F.npy", b"<f4", b"<i4", "states/F.npy does not hold f32[8]"),
    ],
)
def test_a_checkpoint_with_other_contents(member, old, new, cause):
    start_ga()
    with zipfile.ZipFile("run.ckpt") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old in members[member]
    members[member] = members[member].replace(old, new)
    with zipfile.ZipFile("run.ckpt", "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    assert cause in refusal("ga.evo", "--resume", "run.ckpt", *outputs("run"))


def test_a_truncated_checkpoint():
    start_ga()
    whole = Path("run.ckpt").read_bytes()
    for length in [*range(2, len(whole), 197), len(whole) - 1]:
        Path("run.ckpt").write_bytes(whole[:length])
        message = refusal("ga.evo", "--resume", "run.ckpt", *outputs("run"))
        assert "'run.ckpt' is damaged or cut short" in message


def test_a_flipped_bit_is_refused_or_changes_nothing():
    start_ga()
    whole = Path("run.ckpt").read_bytes()
    expected = evoc_json("run", "ga.evo", *SMALL)["state_hash"]
    for place in range(0, len(whole), 83):
        damaged = bytearray(whole)
        damaged[place] ^= 1 << place % 8
        Path("run.ckpt").write_bytes(damaged)
        done = evoc("run", "ga.evo", "--resume", "run.ckpt", "--json", status=None)
        if done.returncode == 0:
            assert json.loads(done.stdout)["state_hash"] == expected
        else:
            assert (done.returncode, "'run.ckpt' is " in done.stderr) == (2, True), done.stderr


# Outputs that cannot be written.


def files_limited_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_disk_too_full_for_the_checkpoint():
    start_ga()
    full = files_limited_to(os.path.getsize("run.ckpt") // 2)
    options = ("--resume", "run.ckpt", "--checkpoint", "run.ckpt", "-g", ENDLESS)
    message = refusal("ga.evo", *options, status=3, preexec_fn=full)
    assert "cannot write 'run.ckpt'" in message
    assert "File too large" in message
    assert_ga_goes_on()


def test_a_disk_that_fills_during_the_run():
    options = (*SMALL, "-g", ENDLESS, "--checkpoint-every", 10, *outputs("run"))
    done = evoc("run", "ga.evo", *options, status=3, preexec_fn=files_limited_to(50_000))
    assert "cannot write 'run.jsonl': File too large" in done.stderr
    assert generation_of() > 200
    assert_ga_goes_on()


@pytest.mark.parametrize("option", ["--trace", "--record"])
def test_a_full_device_leaves_the_checkpoint(option):
    start_ga()
    options = ("--resume", "run.ckpt", "--checkpoint", "run.ckpt", option, "/dev/full")
    assert "'/dev/full': No space left" in refusal("ga.evo", *options, status=3)


def test_a_failed_save_still_leaves_the_last_checkpoint():
    evoc("run", "ga.evo", *SMALL, "--save", "/dev/full", "--checkpoint", "run.ckpt", status=3)
    assert generation_of() == 100


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("missing/out", "No such file"),
        (".", "'.'"),
        ("cities.csv/out", "Not a directory"),
        ("ga.evo", "would overwrite the program"),
    ],
)
def test_an_unwritable_output_is_reported_before_the_run(ending, path, cause):
    start_ga()
    options = [path if word == f"run.{ending}" else word for word in outputs("run")]
    assert cause in refusal("ga.evo", *SMALL, "-g", ENDLESS, *options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--checkpoint", "/dev/full"], "must be an ordinary file"),
        (["--checkpoint", "a", "--save", "./a"], "are the same file"),
        (["--resume", "run.ckpt", "--save", "run.ckpt"], "would overwrite"),
        (["--resume", "run.ckpt", "--trace", "run.ckpt"], "would overwrite"),
        (["--checkpoint-every", 5], "--checkpoint"),
        (["--checkpoint", "a", "--checkpoint-every", 0], "from 1"),
    ],
)
def test_bad_usage(options, cause):
    start_ga()
    assert cause in refusal("ga.evo", *SMALL, *options)
