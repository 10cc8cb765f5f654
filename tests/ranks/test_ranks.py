"""Real ranks under mpirun, on this machine."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import BUILD, evoc, evoc_json

pytestmark = pytest.mark.usefixtures("program")

MPIRUN = [
    "mpirun",
    "--allow-run-as-root",
    "--oversubscribe",
    "--bind-to",
    "none",
    "--mca",
    "pml",
    "ob1",
]
LOOPBACK = ["--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"]
EVOC = BUILD / "bin" / "evoc"
PROGRAM = """
const N = 150
param reach: int = 1
input weights: real[5] = "weights.csv"
objective rollout(x: [d]) {
  var y = x
  for i in 0..4 + int(abs(x[0])) { y = sin(y * weights + normal([d])) }
  return {cost: sum(y) + weights[reach * int(x[1] > 2.2)], steps: int(9 * x[0]), high: y > 0}
}
objective wide(x: [d]) = sum(cos(x[:, none] * arange(300)))
state X = normal([N, 5])
state F = rollout(X)
generation {
  let children = X + 0.1 * normal([N, 5])
  let scores = concat(F, rollout(children, active = children[:, 2] < 1))
  let keep = topk(scores.cost + concat(wide(X), wide(children)) / 1000, N)
  X = concat(X, children)[keep]
  F = scores[keep]
}
track best = min(F.cost)
"""
EXTERN = """
extern objective f(x: real[d])
state X = normal([7, 2])
state F = f(X)
generation {
  X = X + normal([7, 2])
  F = f(X)
}
"""
WORKER = 'f=cmd:while read t a b; do echo "$EVOC_WORKER" >> rows; %s echo "$t $b"; done'


@pytest.fixture
def program(in_tmp_path):
    Path("a.evo").write_text(PROGRAM)
    Path("weights.csv").write_text("1,2,3,4,5")
    Path("e.evo").write_text(EXTERN)


def command(*groups):
    """Each group is a number of ranks and their arguments."""
    words = [*MPIRUN, *LOOPBACK]
    for ranks, *arguments in groups:
        tool = BUILD / "bin" / "evo-run" if arguments[0].endswith(".evob") else EVOC
        words += ["-np", ranks, tool, *["run"] * (tool == EVOC), *arguments, ":"]
    return [str(word) for word in words[:-1]]


def mpirun(*groups, status=0, **keywords):
    done = subprocess.run(command(*groups), capture_output=True, text=True, timeout=120, **keywords)
    assert done.returncode == status, done.stderr
    return done


def recording(path):
    return Path(path).read_text()


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_the_trajectory_is_that_of_one_process(ranks):
    evoc("run", "a.evo", "-g", 5, "--record", "one.jsonl")
    done = mpirun((ranks, "a.evo", "-g", 5, "--record", "many.jsonl", "--json"))
    assert (json.loads(done.stdout)["ranks"], done.stderr) == (ranks, "")
    assert recording("many.jsonl") == recording("one.jsonl")


def test_each_rank_runs_the_objectives_on_its_rows_alone():
    kernels = evoc_json("inspect", "a.evo", "--sharded", "--target", "cpu")["kernels"]
    shared = [i for i, kernel in enumerate(kernels) if "on its rows" in kernel["cpu_schedule"]]
    assert len(shared) == 3
    for index in shared:
        assert kernels[index]["bytes_written"] <= 150 * 7 * 8
        assert any(role.startswith("objective") for role in kernels[index - 1]["roles"])


def test_unlike_ranks_a_bundle_and_a_checkpoint_for_another_number():
    expected = evoc_json("run", "a.evo", "-g", 6)["state_hash"]
    first = ("a.evo", "-g", 3, "--checkpoint", "a.ckpt")
    mpirun((1, *first), (2, *first, "--cpu", "x86-64-v3", "--threads", 2))
    evoc("compile", "a.evo", "--sharded", "--cpu", "native", "-o", "a.evob")
    assert expected in mpirun((2, "a.evob", "-g", 6, "--resume", "a.ckpt")).stdout


@pytest.mark.skipif(os.environ.get("EVOC_HAVE_CUDA") != "ON", reason="needs the CUDA toolkit")
def test_a_rank_with_a_gpu_beside_one_without():
    environment = {**os.environ, "LD_LIBRARY_PATH": str(BUILD / "tests" / "emulator" / "lib")}
    run = ("a.evo", "-g", 1, "-DN=70")
    done = mpirun((1, *run, "--target", "cpu"), (1, *run, "--target", "cuda"), env=environment)
    assert evoc_json("run", *run)["state_hash"] in done.stdout


def test_a_fault_in_one_ranks_rows_ends_them_all():
    options = ("a.evo", "--set", "reach=9")
    expected = evoc("run", *options, status=3).stderr
    assert mpirun((4, *options), status=3).stderr.count(expected) == 1


def test_the_rows_of_an_extern_are_shared():
    options = ("e.evo", "-g", 4, "--workers", 1, "--extern", WORKER % "")
    expected = evoc_json("run", *options)
    Path("rows").unlink()
    result = json.loads(mpirun((3, *options, "--json")).stdout)
    assert (result["state_hash"], result["externs"]) == (
        expected["state_hash"],
        expected["externs"],
    )
    assert sorted(Path("rows").read_text().split()) == ["0"] * 15 + ["1"] * 10 + ["2"] * 10


def test_an_extern_that_breaks_on_another_rank_leaves_a_checkpoint():
    breaks = '[ "$EVOC_WORKER" = 1 ] && [ "$(grep -c 1 rows)" -gt 9 ] && exit 5;'
    options = ("e.evo", "--workers", 1, "--extern")
    errors = mpirun((2, *options, WORKER % breaks), status=3).stderr
    assert "exited with status 5" in errors
    assert "that was on rank 1" in errors
    evoc("run", *options, WORKER % "", "--resume", "e.rescue.ckpt")


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (("a.evo", "--seed", 1), "seed: 0 → 1"),
        (("a.evo", "--input", "weights=other.csv"), "input weights"),
        (("b.evo",), "b.evo: edited"),
        (("a.evo", "-g", 5), "differ in their budgets"),
        (("a.evo", "-O0"), "how those were compiled"),
        (("absent.evo",), "that was on rank 1"),
    ],
)
def test_ranks_that_disagree_refuse_to_start(other, message):
    Path("other.csv").write_text("1,2,3,4,6")
    Path("b.evo").write_text(PROGRAM.replace("0.1", "0.2"))
    assert message in mpirun((1, "a.evo", "--trace", "a.csv"), (1, *other), status=2).stderr
    assert not Path("a.csv").exists()


def test_ranks_with_other_externs_refuse_to_start():
    groups = [(1, "e.evo", "--extern", f"f=each:echo {score}") for score in (1, 2)]
    assert "differ in what --extern binds" in mpirun(*groups, status=2).stderr


def test_runs_are_shared():
    options = ("a.evo", "-g", 3, "--runs", 5, "--sweep", "reach=0,1")
    evoc("run", *options, "--table", "one.csv", "--trace", "one-trace.csv")
    files = ("--table", "many.csv", "--trace", "many-trace.csv")
    assert "10 of 10 runs" in mpirun((3, *options, *files)).stdout
    assert recording("many.csv") == recording("one.csv")
    assert recording("many-trace.csv") == recording("one-trace.csv")


def test_a_killed_rank_ends_the_job_and_the_checkpoint_is_whole():
    words = command((3, "a.evo", "--seconds", 1000, "--checkpoint", "a.ckpt"))
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        try:
            while not Path("a.ckpt").exists():
                assert job.poll() is None
                time.sleep(0.01)
            time.sleep(0.5)
            ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
            os.kill(int(ranks[-1]), signal.SIGKILL)
            assert job.wait(timeout=60) != 0
        finally:
            job.terminate()
    resumed = evoc_json("run", "a.evo", "--seconds", 0.05, "--resume", "a.ckpt")
    whole = evoc_json("run", "a.evo", "-g", resumed["generations"])
    assert resumed["state_hash"] == whole["state_hash"]


def test_a_step_of_slurms_round_mpirun_changes_nothing():
    environment = {**os.environ, "SLURM_STEP_NUM_TASKS": "4"}
    done = mpirun((2, "a.evo", "-g", 1, "--json"), env=environment)
    assert json.loads(done.stdout)["ranks"] == 2
    words = command((1, "a.evo", "-g", 1), (1, "a.evo", "-g", 1))
    words[-5:-5] = ["env", "SLURM_STEP_NUM_TASKS=4"]
    subprocess.run(words, capture_output=True, timeout=120, check=True)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize("width", [1, 2])
def test_ranks_divide_the_cores_that_they_may_use(width):
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:width]))
    words = ["taskset", "-c", cores, *command((2, "a.evo", "-g", 1, "--target", "cpu", "--json"))]
    done = subprocess.run(words, capture_output=True, text=True, timeout=120, check=True)
    assert json.loads(done.stdout)["device"].endswith(" 1 thread")
    assert ("--bind-to none" in done.stderr) == (len(os.sched_getaffinity(0)) > width)


def test_a_command_keeps_the_users_settings_and_can_use_mpi_itself():
    Path("inner.evo").write_text("state x = 1\n")
    inner = f"{' '.join(command((2, 'inner.evo', '--json')))} > inner$EVOC_WORKER.json"
    extern = f"f=cmd:env > env$EVOC_WORKER; {inner} < /dev/null; {WORKER[6:] % ''}"
    settings = {"OMPI_MCA_btl_tcp_links": "2", "OMPI_ALLOW_RUN_AS_ROOT": "1", "SLURM_STEP_ID": "0"}
    settings["OMPI_MCA_orte_keep_fqdn_hostnames"] = "1"
    options = ("e.evo", "-g", 0, "--workers", 1, "--extern", extern)
    mpirun((2, *options), env={**os.environ, **settings})
    seen = Path("env1").read_text()
    assert "OMPI_MCA_btl_tcp_links=2" in seen
    assert "OMPI_ALLOW_RUN_AS_ROOT=1" in seen
    assert "OMPI_MCA_orte_keep_fqdn_hostnames=1" in seen
    assert not any(name in seen for name in ("SLURM_STEP_ID", "OMPI_COMM_WORLD", "PMIX_RANK"))
    assert json.loads(Path("inner1.json").read_text())["ranks"] == 2


def hangs_in_generation_3(worker):
    """Of the seven rows of a generation, the first rank has four. The tags count them."""
    test = f'[ "$EVOC_WORKER" = {worker} ] && [ "$t" = {13 - 3 * worker} ]'
    return WORKER % f"{test} && touch hung && sleep 1000;"


@pytest.mark.parametrize("worker", [0, 1])
def test_a_signal_in_a_long_generation_leaves_the_one_before(worker):
    files = ("--checkpoint", "a.ckpt", "--checkpoint-every", 1000)
    options = ("e.evo", "--workers", 1, *files, "--extern", hangs_in_generation_3(worker))
    with subprocess.Popen(command((2, *options)), stdout=subprocess.DEVNULL) as job:
        try:
            while not Path("hung").exists():
                assert job.poll() is None
                time.sleep(0.01)
        finally:
            job.terminate()
    resumed = evoc_json("run", "e.evo", "--resume", "a.ckpt", "-g", 5, "--extern", WORKER % "")
    whole = evoc_json("run", "e.evo", "-g", 5, "--extern", WORKER % "")
    assert (resumed["resumed_at"], resumed["state_hash"]) == (2, whole["state_hash"])


def test_long_generations_without_externs_each_have_a_checkpoint_before_them():
    Path("slow.evo").write_text("""
        state x = 0.5
        generation { for i in 0..where(gen < 3, 100000000, 2000000000) { x = sqrt(x + 1) } }
        track y = x
    """)
    files = ("--checkpoint", "a.ckpt", "--checkpoint-every", 1000, "--trace", "a.csv")
    with subprocess.Popen(command((1, "slow.evo", *files)), stdout=subprocess.DEVNULL) as job:
        try:
            while not Path("a.csv").exists() or recording("a.csv").count("\n") < 4:
                assert job.poll() is None
                time.sleep(0.01)
        finally:
            job.terminate()
    assert evoc_json("run", "slow.evo", "--resume", "a.ckpt", "-g", 2)["resumed_at"] == 2


@pytest.mark.parametrize("worker", [0, 1])
def test_seconds_end_all_ranks_when_one_worker_hangs(worker):
    options = ("e.evo", "--workers", 1, "--seconds", 1, "--json")
    result = json.loads(mpirun((2, *options, "--extern", hangs_in_generation_3(worker))).stdout)
    assert (result["stopped_by"], result["generations"]) == ("seconds", 2)


def test_an_experiment_is_shared_and_goes_on_from_what_is_kept():
    options = ["compare", "a.evo", "--sweep", "N=20,30,40", "--evaluations", "300"]
    alone = evoc(*options, "--runs", 5).stdout
    evoc(*options, "--runs", 2, "--out", "study")
    words = [*MPIRUN, *LOOPBACK, "-np", "3", EVOC, *options, "--runs", "5", "--out", "study"]
    done = subprocess.run(words, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (0, alone), done.stderr
    assert recording("study/experiment.jsonl").count('\n{"key"') == 15


def test_ranks_print_once_and_go_back_within_a_budget():
    Path("a.evo").write_text(PROGRAM.replace("var y = x", "var y = x\nif x[0] > 1.5 { print(x) }"))
    options = ("a.evo", "--evaluations", 1500, "--json")
    alone, shared = evoc("run", *options), mpirun((3, *options))
    assert "of rollout]" in alone.stderr
    assert shared.stderr == alone.stderr
    results = [json.loads(done.stdout) for done in (alone, shared)]
    assert results[0]["state_hash"] == results[1]["state_hash"]
    assert results[1]["evaluations"] < 1500
