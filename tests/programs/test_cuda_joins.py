"""Steps that share a CUDA launch: when they do, and that it changes no bit."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import GA, ON_EMULATOR, defines, evoc, evoc_json, final_values, tool

pytestmark = [pytest.mark.cuda, pytest.mark.usefixtures("in_tmp_path")]

SMALL = defines(N=100, D=30)
JOINED = (*ON_EMULATOR, "--cuda-schedule", "launches=joined")


def example(name):
    return GA.with_name(f"{name}.evo")


def inspect(*arguments):
    return evoc_json("inspect", *arguments, "--target", "cuda")


def joined_kernels(*arguments):
    return [kernel["name"] for kernel in inspect(*arguments)["kernels"] if kernel["cuda_join"]]


@pytest.mark.parametrize(("name", "launches"), [("ga", 2), ("de", 1), ("pso", 1), ("openes", 1)])
def test_a_small_population_takes_half_the_launches(name, launches):
    report = inspect(example(name), *SMALL)
    assert (report["launches"], report["cuda_launches"]) == (2 * launches, launches)
    assert len({kernel["cuda_join"] for kernel in report["kernels"]}) == launches
    assert not any(kernel["cuda_join"] for kernel in report["initial_kernels"])


def test_the_text_shows_the_join():
    text = evoc("inspect", example("de"), *SMALL).stdout
    assert re.search(r"a warp per row, in the 25 blocks of gen0_\w+_joined", text)
    assert re.search(r"in the last block of gen0_\w+_joined to finish", text)
    assert re.search(r"on CUDA +1 launch and 0 waits", text)
    assert "on CUDA" not in evoc("inspect", example("de"), *SMALL, "--target", "cpu").stdout
    assert evoc_json("inspect", example("de"), "--target", "cpu")["cuda_launches"] is None


def test_nothing_is_joined_without_optimisation():
    report = inspect(example("de"), *SMALL, "-O0")
    assert report["cuda_launches"] == report["launches"]
    assert "_joined" not in evoc("inspect", example("de"), *SMALL, "-O0", "--emit", "ptx").stdout


def test_of_a_large_population_only_the_stages_of_a_reduction_are_joined():
    kernels = inspect(example("de"), *defines(N=65536, D=512))["kernels"]
    joined = [(kernel["rows"], bool(kernel["cuda_join"])) for kernel in kernels]
    assert joined == [(65536, False), (64, True), (1, True)]


@pytest.mark.parametrize(("n", "d"), [(2, 1), (8, 30), (34, 131), (100, 30), (128, 9), (1000, 10)])
@pytest.mark.parametrize("name", ["ga", "de", "pso", "openes"])
def test_the_bits_hold_in_any_order_of_blocks(monkeypatch, name, n, d):
    options = (example(name), *defines(N=n + 2 * (name == "de"), D=d), "-g", 3)
    expected = evoc_json("run", *options, "--target", "reference")
    for order in ("1", "2"):
        monkeypatch.setenv("EVOC_EMULATOR_SEED", order)
        found = evoc_json("run", *options, *JOINED)
        assert (found["state_hash"], found["tracks"]) == (
            expected["state_hash"],
            expected["tracks"],
        )


def rewrite_ptx(source, target, rewrite):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, rewrite(data.decode()) if name.endswith(".ptx") else data)


def test_a_run_launches_only_the_join_and_a_profile_only_its_kernels():
    evoc("compile", GA, *SMALL, "-o", "ga.evob")
    expected = evoc_json("run", GA, *SMALL, "-g", 3, "--target", "reference")["state_hash"]
    apart, joined = r"gen\w+(?<!_joined)", r"gen\w+_joined"
    for options, used, unused in [
        ((), joined, apart),
        (("--record", "run.jsonl"), joined, apart),
        (("--profile",), apart, joined),
    ]:
        for trapped, status in [(unused, 0), (used, 3)]:
            entry = re.compile(rf"\.entry {trapped}\([^{{]*{{")
            rewrite_ptx("ga.evob", "trap.evob", lambda ptx, at=entry: at.sub(r"\g<0> trap;", ptx))
            arguments = ("trap.evob", "-g", 3, "--json", *JOINED, *options)
            done = tool("evo-run", *arguments, status=status)
            assert status or json.loads(done.stdout)["state_hash"] == expected


def test_the_emulator_would_notice_a_missing_fence():
    evoc("compile", example("de"), *SMALL, "-o", "de.evob")
    rewrite_ptx("de.evob", "racy.evob", lambda ptx: re.sub(r"(fence|membar)\.\S+;", "", ptx))
    assert "of another block" in tool("evo-run", "racy.evob", *JOINED, status=3).stderr


WANDER = """
state X = normal([100, 30])
state F = sum(X * X, axis = 1)
state age = 0
generation {{
  X = X * 0.9 + normal([100, 30]) * 0.1
  F = sum(X * X, axis = 1)
  age = age + int(min(F) > 0)
  {}
}}
track best = min(F)
{}
"""


def test_a_stop_in_a_later_kernel_ends_the_batch():
    Path("a.evo").write_text(WANDER.format("", "stop when age == 5"))
    assert len(joined_kernels("a.evo")) > 1
    found, expected = (
        evoc_json("run", "a.evo", "-g", 64, *on) for on in (JOINED, ("--target", "reference"))
    )
    assert found["generations"] == 5
    assert found["state_hash"] == expected["state_hash"]


@pytest.mark.parametrize("head", ["for i in 0..age % 3", "if age % 2 == 0"])
def test_joins_in_and_round_a_loop_or_branch(head):
    body = "X = X + normal([100, 30])\n X = X - sum(X[:, 0]) / 100\n F = F + max(X[:, 1])"
    Path("a.evo").write_text(WANDER.format(f"{head} {{\n {body}\n }}", ""))
    joins = {}
    for kernel in inspect("a.evo")["kernels"]:
        joins.setdefault(kernel["cuda_join"], set()).add(kernel["conditional"])
    joins.pop(None, None)
    assert {True} in joins.values()
    assert {True, False} not in joins.values()
    evoc("check", "a.evo", "-g", 4, *JOINED, "-O2")


def test_a_join_needs_no_more_stack_than_a_kernel_may():
    steps = "".join(f"X = map(fn(x) = f(x, {k}), roll(X, 1, 0))\n" for k in range(6))
    Path("a.evo").write_text(f"""
        fn f(x, k) {{
          var t = zeros([1024])
          for i in 0..1024 {{ t[i] = x + i * k }}
          return t[int(abs(x) * 999) % 1024] + x
        }}
        state X = uniform([64])
        generation {{ {steps} }}
    """)
    kernels = inspect("a.evo")["kernels"]
    stacks = {used["stack_bytes"] for kernel in kernels for used in kernel["cuda_resources"]}
    assert stacks == {4096, 8192}


def awkward_scores(random, dtype, count):
    if dtype == np.int32:
        return random.choice([-(2**31) + 1, -7, -1, 0, 1, 7, 2**31 - 1], count).astype(dtype)
    special = [-np.inf, -1.5, -1e-45, -0.0, 0.0, 1e-45, 1.5, np.inf, np.nan, -np.nan]
    return np.where(
        random.random(count) < 0.5, random.choice(special, count), random.normal(size=count)
    ).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
@pytest.mark.parametrize("count", [3, 31, 32, 33, 64, 200, 255, 256, 257])
def test_a_top_k_in_a_join_is_a_stable_sort(tmp_path, count, dtype):
    scores = awkward_scores(np.random.default_rng(count), dtype, count)
    np.save("a.npy", scores[: count // 3])
    np.save("b.npy", scores[count // 3 :])
    kind, few = "real" if dtype == np.float32 else "int", count // 2
    source = f"""
        input a: {kind}[{count // 3}] = "a.npy"
        input b: {kind}[{count - count // 3}] = "b.npy"
        state A = a
        state B = b
        state least = arange({count})
        state most = arange({few})
        generation {{
          A = A[::-1]
          least = topk(concat(A, B), {count})
          most = topk(concat(A, B), {few}, largest = true)
        }}
    """
    found = final_values(tmp_path, source, "-g", 2, *JOINED)
    np.testing.assert_array_equal(found["least"], np.argsort(scores, kind="stable"))
    np.testing.assert_array_equal(found["most"], np.argsort(-scores, kind="stable")[:few])
    sorts = [kernel for kernel in inspect("program.evo")["kernels"] if kernel["library"]]
    assert [bool(kernel["cuda_join"]) for kernel in sorts] == 2 * [count <= 256]
