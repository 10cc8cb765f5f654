"""Times traced models inside a compiled search, and the same files in onnxruntime, in turns.

Both have one thread and 32 bits, and the clock is the process's CPU time.
"""

import argparse
import functools
import itertools
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pyevoc
import skl2onnx
from measuring import markdown_table, spread
from onnx import TensorProto, helper, numpy_helper
from sklearn import ensemble, gaussian_process

SECONDS = 0.2
SEARCH = """import de
import "model.evo" as model
input data: record = "model.npz"
objective f(x: [d]) = model.f(x, data)
state s = de.start(f, fill([{variables}], -1.0), 1.0, {size})
generation {{ s = de.step(s) }}
"""


class Network:
    """Random weights, and a last layer that gives one number."""

    def __init__(self, *shape: int) -> None:
        self._input = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", *shape])
        self._nodes: list[Any] = []
        self._weights: list[Any] = []
        self._random = np.random.default_rng(0)

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"y{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def dense(self, x: str, inputs: int, outputs: int) -> str:
        return self.node("Gemm", x, self._weight(outputs, inputs), self._weight(outputs), transB=1)

    def conv(self, x: str, inputs: int, outputs: int) -> str:
        weight, bias = self._weight(outputs, inputs, 3, 3), self._weight(outputs)
        return self.node("Conv", x, weight, bias, pads=[1] * 4)

    def model(self, x: str, inputs: int) -> Any:
        output = helper.make_empty_tensor_value_info(self.dense(x, inputs, 1))
        graph = helper.make_graph(self._nodes, "network", [self._input], [output], self._weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)

    def _weight(self, *shape: int) -> str:
        values = self._random.normal(size=shape) / np.sqrt(np.prod(shape[1:]))
        self._weights.append(numpy_helper.from_array(values.astype("f4"), f"w{len(self._weights)}"))
        return str(self._weights[-1].name)


def dense(*widths: int) -> Any:
    net, x = Network(widths[0]), "x"
    for inputs, outputs in itertools.pairwise(widths):
        x = net.node("Relu", net.dense(x, inputs, outputs))
    return net.model(x, widths[-1])


def residual() -> Any:
    net = Network(3, 16, 16)
    x = net.node("Relu", net.conv("x", 3, 16))
    inner = net.conv(net.node("Relu", net.conv(x, 16, 16)), 16, 16)
    x = net.node("Relu", net.node("Add", x, inner))
    x = net.node("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    return net.model(net.node("Flatten", x), 16 * 8 * 8)


def fitted(estimator: Any, samples: int = 2000, **options: str) -> Any:
    x = np.random.default_rng(0).uniform(-1, 1, (samples, 10)).astype("f4")
    y = np.sum(np.sin(3 * x) * np.roll(x, 1, axis=1), axis=1)
    return skl2onnx.to_onnx(estimator.fit(x, y), x[:1], options=options or None)


MODELS: dict[str, Callable[[], Any]] = {
    "Dense, 25-64-64-64-1": lambda: dense(25, 64, 64, 64),
    "Dense, 25-512-512-1": lambda: dense(25, 512, 512),
    "Residual, 3 convolutions of 16 channels on 16 by 16": residual,
    "Gaussian process, 500 samples": lambda: fitted(
        gaussian_process.GaussianProcessRegressor(alpha=0.1), 500, optim="cdist"
    ),
    "Gradient boosting, 100 trees of depth 3": lambda: fitted(
        ensemble.GradientBoostingRegressor(random_state=0)
    ),
    "Histogram boosting, 100 trees of 31 leaves": lambda: fitted(
        ensemble.HistGradientBoostingRegressor(random_state=0)
    ),
    "Random forest, 100 full trees on 2,000 samples": lambda: fitted(
        ensemble.RandomForestRegressor(random_state=0)
    ),
}


def calls_per_second(call: Callable[[], object]) -> float:
    call()
    calls, start = 0, time.process_time()
    while (spent := time.process_time() - start) < SECONDS:
        call()
        calls += 1
    return calls / spent


def measure(model: Any, size: int, repeats: int, folder: Path) -> list[str]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    (given,) = session.get_inputs()
    pyevoc.trace(model).save(folder / "model.evo")
    (folder / "a.evo").write_text(SEARCH.format(variables=np.prod(given.shape[1:]), size=size))
    program = pyevoc.compile(folder / "a.evo", target="cpu")
    # Enough that the call from Python does not count.
    generations = max(4096 // size, 1)
    ours, theirs = [], []
    for seed in range(repeats):
        with program.start(seed=seed, threads=1, history=False) as run:
            # One population again and again would teach the processor its way through the trees.
            batches = []
            for _ in range(16):
                states = run.advance(generations // 4 + 1).states
                batches.append({given.name: states["s.x"].reshape(size, *given.shape[1:]).copy()})
            expected = session.run(None, batches[-1])[0].ravel()
            np.testing.assert_allclose(states["s.fitness"], expected, rtol=1e-3, atol=1e-3)
            steps = calls_per_second(functools.partial(run.advance, generations))
        ours.append(steps * generations * size)
        feeds = itertools.cycle(batches)
        theirs.append(size * calls_per_second(lambda: session.run(None, next(feeds))))  # noqa: B023
    rates = [f"{np.median(each) / 1000:,.0f}" for each in (ours, theirs)]
    return [*rates, spread([a / b for a, b in zip(ours, theirs, strict=True)], 2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--size", type=int, default=256, help="of the population")
    parser.add_argument("--only", default="", help="the models whose names hold this text")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            [name, *measure(make(), given.size, max(given.repeats, 1), Path(folder))]
            for name, make in MODELS.items()
            if given.only in name
        ]
    print(markdown_table(["Model", "evoc, thousands/s", "onnxruntime, thousands/s", "Ratio"], rows))


if __name__ == "__main__":
    main()
