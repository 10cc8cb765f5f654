"""Times a network in evoc and in PyTorch, in turns; and a wide one with and without chunks."""

import argparse
import itertools
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from measuring import BIN, run_json, spread

ROWS = 4096
WIDTHS = (25, 64, 64, 64, 64, 198)
WIDE = (25, 4096, 4)
PROGRAM = """
import nn
const USED = 1
input net: record = "net.npz"
objective f(x: [d]) = nn.mlp(net, x, nn.silu)[:USED]
state X = normal([{rows}, 25])
state Y = f(X)
generation {{ Y = f(X) }}
"""


def make_network(folder: Path, widths: tuple[int, ...]) -> Any:
    layers = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.SiLU()]
    network = torch.nn.Sequential(*layers[:-1]).eval()
    np.savez(folder / "net.npz", **network.state_dict())
    (folder / "a.evo").write_text(PROGRAM.format(rows=ROWS))
    return network


def evoc(command: str, folder: Path, used: int, *options: str) -> Any:
    program = [command, str(folder / "a.evo"), f"-DUSED={used}", "--target", "cpu", "--json"]
    return run_json([str(BIN / "evoc"), *program, *options])


def evoc_rate(folder: Path, used: int, *options: str) -> float:
    return float(evoc("run", folder, used, "--seconds", "0.5", *options)["generations_per_second"])


def torch_rate(network: Any, x: Any) -> float:
    with torch.inference_mode():
        for _ in range(20):
            network(x)
        calls, start = 0, time.perf_counter()
        while time.perf_counter() - start < 0.5:
            network(x)
            calls += 1
        return calls / (time.perf_counter() - start)


def ratios(first: list[float], second: list[float]) -> str:
    return spread([a / b for a, b in zip(first, second, strict=True)], 2)


def beside_torch(folder: Path, repeats: int) -> None:
    network = make_network(folder, WIDTHS)
    evoc("run", folder, WIDTHS[-1], "-g", "0", "--save", str(folder / "saved.npz"))
    with np.load(folder / "saved.npz") as saved:
        x = torch.from_numpy(saved["X"])
        np.testing.assert_allclose(saved["Y"], network(x).detach().numpy(), atol=1e-6)
    compiled = torch.compile(network)
    rates: dict[str, list[float]] = {}
    for _ in range(repeats):
        for name, rate in {
            "evoc": evoc_rate(folder, WIDTHS[-1]),
            "evoc, 4 outputs used": evoc_rate(folder, 4),
            "PyTorch": torch_rate(network, x),
            "PyTorch, compiled": torch_rate(compiled, x),
        }.items():
            rates.setdefault(name, []).append(rate)
    best = list(map(max, rates["PyTorch"], rates["PyTorch, compiled"]))
    print("| Code | Populations/s | Ratio to the faster PyTorch |\n|---|---|---|")
    for name, each in rates.items():
        print(f"| {name} | {spread(each, 0)} | {ratios(each, best)} |")


def in_chunks(folder: Path, repeats: int) -> None:
    make_network(folder, WIDE)
    whole_bytes = evoc("inspect", folder, WIDE[-1])["arena_bytes"]
    limit = ("--memory-limit", str(whole_bytes // 4))
    chunked_bytes = evoc("inspect", folder, WIDE[-1], *limit)["arena_bytes"]
    whole, chunked = [], []
    for _ in range(repeats):
        whole.append(evoc_rate(folder, WIDE[-1]))
        chunked.append(evoc_rate(folder, WIDE[-1], *limit))
    print("| Limit | Arena, MiB | Populations/s | Ratio |\n|---|---|---|---|")
    print(f"| None | {whole_bytes / 2**20:.1f} | {spread(whole, 1)} | |")
    print(
        f"| A quarter | {chunked_bytes / 2**20:.1f} | {spread(chunked, 1)} "
        f"| {ratios(chunked, whole)} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    repeats = max(parser.parse_args().repeats, 1)
    with tempfile.TemporaryDirectory() as folder:
        beside_torch(Path(folder), repeats)
        print()
        in_chunks(Path(folder), repeats)


if __name__ == "__main__":
    main()
