"""Serves the algorithms of by_hand.py in PyTorch, in a Python loop or replayed as CUDA graphs."""

import math
from collections.abc import Callable
from typing import Any

import torch
from by_hand import ALGORITHMS, Algorithm, Shape, State, selections
from serving import Work, serve

MAX_GENERATIONS_PER_GRAPH = 50


class TorchArrays:
    xp: Any = torch

    def __init__(self, work: Work, selection: str) -> None:
        self.device = "cuda" if work.on_gpu else "cpu"
        self.compiled, self.selection = work.compiled, selection

    def constant(self, values: Any) -> Any:
        return torch.tensor(values, dtype=torch.float32, device=self.device)

    def uniform(self, shape: Shape) -> Any:
        return torch.rand(shape, device=self.device)

    def normal(self, shape: Shape) -> Any:
        return torch.randn(shape, device=self.device)

    def indices(self, values: Any) -> Any:
        return values.long()

    def best(self, scores: Any, count: int) -> Any:
        if self.selection != "top-k":
            return torch.argsort(scores)[:count]
        return torch.topk(scores, count, largest=False).indices

    def cholesky(self, matrix: Any) -> Any:
        # Unlike `cholesky`, it does not wait for the GPU.
        return torch.linalg.cholesky_ex(matrix).L.contiguous()

    def fused(self, function: Callable[..., Any]) -> Callable[..., Any]:
        if self.compiled:
            function = torch.compile(function, fullgraph=True, dynamic=False)
        return function

    def repeat(self, count: int, body: Callable[[State], State], state: State) -> State:
        for _ in range(count):
            state = body(state)
        return state

    def every(self, period: int, number: Any, then: Callable[[], Any], otherwise: Any) -> Any:
        return then() if number % period == 0 else otherwise


class Loop:
    def __init__(self, algorithm: Algorithm) -> None:
        self.algorithm = algorithm

    def start(self) -> None:
        torch.manual_seed(0)
        self.state, self.age = self.algorithm.start(), 0

    def queue(self, generations: int) -> Any:
        """Gives their tracks, on the device."""
        history = []
        for _ in range(generations):
            self.age += 1
            self.state, tracks = self.algorithm.step(self.state, self.age)
            history.append(tracks)
        return torch.stack(history)

    def advance(self, generations: int) -> None:
        self.tracks = self.queue(generations).cpu()

    def reached(self) -> float:
        return float(self.tracks[-1, 0])


class Graphs(Loop):
    """Many generations to a CUDA graph, where mode="reduce-overhead" would give one.

    The algorithm must have run already, because nothing may compile during a capture. Every call of
    `advance` must ask for as many generations as the first.
    """

    graph: Any = None
    held: State

    def hold(self) -> None:
        for held, new in zip(self.held, self.state, strict=True):
            held.copy_(new)

    def start(self) -> None:
        super().start()
        if self.graph:
            self.hold()

    def advance(self, generations: int) -> None:
        length = math.gcd(generations, MAX_GENERATIONS_PER_GRAPH)
        if not self.graph:
            self.held, self.graph = self.state, torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph):
                self.latest = self.queue(length)
                self.hold()
        history = []
        for _ in range(generations // length):
            self.graph.replay()
            history.append(self.latest.clone())
        self.tracks = torch.cat(history).cpu()


def make_variants(work: Work) -> dict[str, Loop]:
    torch.set_grad_enabled(False)
    variants = {}
    for selection in selections(work.algorithm):
        algorithm = ALGORITHMS[work.algorithm](TorchArrays(work, selection), work.size, work.genes)
        variants[f"{selection} loop".strip()] = Loop(algorithm)
        if work.on_gpu:
            variants[f"{selection} CUDA graph".strip()] = Graphs(algorithm)
    return variants


if __name__ == "__main__":
    serve(make_variants)
