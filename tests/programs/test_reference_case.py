"""examples/ga.evo: its bits on every target, its result, and what it is compiled to."""

import functools
import json
import re

import numpy as np
import pytest
from support import GA, TARGETS, defines, documented_numerics, evoc, evoc_json, final_values, tool

SIZES = [(1, 1), (5, 30), (30, 5), (131, 131), (1000, 1), (30, 1000), (1000, 30), (64, 128)]
SEEDS = [0, 1, 2**63 + 5]


@functools.cache
def trajectory(*options):
    """Each generation's hashes and tracked values."""
    lines = evoc("run", GA, "--record", "/dev/stdout", *options).stdout.splitlines()
    return [entry for entry in map(json.loads, lines) if "hashes" in entry]


@pytest.mark.parametrize("target", TARGETS[1:])
@pytest.mark.parametrize(("n", "d"), SIZES)
def test_every_generation_has_the_bits_of_the_reference(n, d, target):
    for seed in SEEDS:
        settings = (*defines(N=n, D=d), "--seed", seed, "-g", 4)
        expected = trajectory(*settings, "--target", "reference")
        assert len(expected) == 5
        assert trajectory(*settings, *target) == expected


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(("n", "d"), [(4096, 128), (1000, 131), (20011, 5)])
def test_threads_change_nothing(n, d, level, threads):
    settings = (*defines(N=n, D=d), "--seed", 3, "-g", 6)
    expected = trajectory(*settings, "--target", "reference")
    assert trajectory(*settings, "--target", "cpu", level, "--threads", threads) == expected


@pytest.mark.cuda
@pytest.mark.parametrize(
    "settings",
    [("-g", 1), ("-O0", "-g", 3, *defines(N=30, D=131)), ("-g", 150, *defines(N=5, D=5))],
)
def test_cuda_agrees_at_full_size_unfused_and_over_many_graphs(settings):
    cuda, cpu = (evoc_json("run", GA, *settings, "--target", name) for name in ("cuda", "cpu"))
    assert (cuda["state_hash"], cuda["tracks"]) == (cpu["state_hash"], cpu["tracks"])


def test_seeds_and_params_matter():
    settings = (*defines(N=30, D=5), "--target", "cpu", "-g", 3)
    variants = [(), ("--seed", 1), ("--seed", 2**32), ("--set", "sigma=0.2")]
    hashes = {evoc_json("run", GA, *settings, *variant)["state_hash"] for variant in variants}
    assert len(hashes) == len(variants)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_reaches_the_fitness_of_other_implementations(seed):
    result = evoc_json("run", GA, "--target", "cpu", "-g", 200, "--seed", seed)
    assert 350 <= result["tracks"]["best_fitness"] <= 375
    assert result["evaluations"] == 201 * 4096


def test_follows_the_same_algorithm_in_numpy(tmp_path):
    n, d, seed, generations = 50, 13, 7, 5
    manual = documented_numerics()

    def normal(generation, site):
        words = manual["row_words"]((n, d + d % 2), 1, seed, generation, site)[..., 0]
        first, second = words[:, 0::2].astype(np.int32), words[:, 1::2].astype(np.int32)
        u, angle = (first | 1) / 2**31, np.pi * second / 2**32
        radius = np.sign(u) * np.sqrt(-2 * np.log(np.abs(u)))
        pairs = np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=-1)
        return pairs.reshape(n, -1)[:, :d]

    def rastrigin(x):
        return 10 * d + np.sum(x * x - 10 * np.cos(2 * np.pi * x), axis=1)

    x = -5.12 + 10.24 * manual["uniform"]((n, d), seed, 0, 0).astype(float)
    for generation in range(1, generations + 1):
        mates = x[manual["randint"](n, n, seed, generation, 0)]
        mutants = x + 0.1 * normal(generation, 1)
        mask = manual["uniform"]((n, d), seed, generation, 2) < 0.5
        both = np.concatenate([x, np.clip(np.where(mask, mutants, mates), -5.12, 5.12)])
        x = both[np.argsort(rastrigin(both), kind="stable")[:n]]

    options = (*defines(N=n, D=d), "--seed", seed, "-g", generations, "--target", "cpu")
    final = final_values(tmp_path, GA.read_text(), *options)
    np.testing.assert_allclose(final["X"], x, atol=1e-5)
    np.testing.assert_allclose(final["F"], rastrigin(x), rtol=1e-5)
    np.testing.assert_allclose(final["mean_fitness"], rastrigin(x).mean(), rtol=1e-5)


def test_takes_four_kernels_and_three_populations():
    report = evoc_json("inspect", GA)
    assert len(report["kernels"]) <= 4
    assert report["arena_bytes"] <= 6.25 * 2**20
    breeding = report["kernels"][0]
    assert set(breeding["roles"]) == {"mutation gaussian", "crossover mix", "objective rastrigin"}
    assert {7, 9, 11, 19, 20} <= set(breeding["source_lines"])
    # No noise, mask or concat: only the population and the children have genes.
    assert {each["name"] for each in report["buffers"] if len(each["shape"]) > 1} == {
        "X",
        "children",
    }
    assert not any(each["shape"] == [8192] for each in report["buffers"])
    assert all(kernel["ends_because"].startswith("line ") for kernel in report["kernels"][:-1])
    assert len(evoc_json("inspect", GA, "-O0")["kernels"]) > 20


@pytest.mark.parametrize(("cpu", "register"), [("x86-64-v3", "ymm"), ("x86-64-v4", "zmm")])
@pytest.mark.parametrize("d", [1, 5, 30, 131, 1000])
@pytest.mark.parametrize("n", [131, 1000])
def test_odd_sizes_stay_vectorised(n, d, cpu, register):
    code = evoc("inspect", GA, "--emit", "asm", "--cpu", cpu, *defines(N=n, D=d)).stdout
    pieces = re.findall(r"^gen0_[\w.]+:(.*?)\.Lfunc_end", code, re.DOTALL | re.MULTILINE)
    breeding = "".join(pieces)
    for instruction in ("vpmuludq", "vsqrtps", r"vfmadd\d+ps"):
        assert re.search(rf"{instruction}\s.*%{register}", breeding)
    assert not re.search(r"vsqrtss|vfn?m(add|sub)\d+ss", breeding)


@pytest.mark.parametrize("target", TARGETS[2:])
def test_a_bundle_runs_as_its_source_does(tmp_path, target):
    sizes, settings = defines(N=30, D=131), ("-g", 3, "--seed", 9, "--set", "sigma=0.3")
    evoc("compile", GA, *sizes, "-o", tmp_path / "ga.evob")
    bundled = json.loads(tool("evo-run", tmp_path / "ga.evob", *settings, *target, "--json").stdout)
    expected = evoc_json("run", GA, *sizes, *settings, "--target", "reference")
    assert bundled["target"] == target[1]
    assert (bundled["state_hash"], bundled["tracks"]) == (
        expected["state_hash"],
        expected["tracks"],
    )
