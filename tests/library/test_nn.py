"""The nn module and record inputs, against NumPy and SciPy."""

import json
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from scipy import special
from support import FAMILIES, ROOT, evoc, evoc_json, final_values, tool

pytestmark = pytest.mark.usefixtures("in_tmp_path")

F64 = ("--precision", "f64", "--target", "reference", "-g", 0)
RANDOM = np.random.default_rng(0)


def linear(name, inputs, outputs):
    return {
        f"{name}.weight": RANDOM.normal(size=(outputs, inputs)) / inputs**0.5,
        f"{name}.bias": RANDOM.normal(size=outputs),
    }


def norm(name, width, running=False):
    layer = {f"{name}.{field}": RANDOM.normal(size=width) for field in ("weight", "bias")}
    if running:
        layer[f"{name}.running_mean"] = RANDOM.normal(size=width)
        layer[f"{name}.running_var"] = RANDOM.uniform(1, 2, size=width)
        layer[f"{name}.num_batches_tracked"] = np.int64(3)
    return layer


def apply(arrays, name, x):
    weight, bias = arrays[f"{name}.weight"], arrays[f"{name}.bias"]
    if weight.ndim == 2:
        return x @ weight.T + bias
    mean = arrays.get(f"{name}.running_mean", x.mean(-1, keepdims=True))
    variance = arrays.get(f"{name}.running_var", x.var(-1, keepdims=True))
    return (x - mean) / np.sqrt(variance + 1e-5) * weight + bias


def layers(keys):
    """Layers of width 4, from words such as `0`, which is dense, and `1:batch`."""
    kinds = {
        "": lambda name: linear(name, 4, 4),
        "batch": lambda name: norm(name, 4, running=True),
        "affine": lambda name: norm(name, 4),
        "scale": lambda name: {f"{name}.weight": RANDOM.normal(size=4)},
        "plane": lambda name: norm(name, (4, 4)),
        "masked": lambda name: linear(name, 4, 4) | {f"{name}.mask": np.eye(4)},
        "bias": lambda name: {f"{name}.bias": np.ones(4)},
    }
    arrays = {}
    for name, _, kind in (word.partition(":") for word in keys.split()):
        arrays |= kinds[kind](name)
    return arrays


def chain(arrays, steps, x):
    for step in steps.split():
        x = np.tanh(x) if step == "tanh" else apply(arrays, step, x)
    return x


def program(call, path="model.npz"):
    return f'import nn\ninput net: record = "{path}"\nstate v = normal([3, 4])\nstate y = {call}\n'


def save(path, arrays, metadata=None):
    if path.endswith(".npz"):
        return np.savez(path, **arrays)
    header, data = {"__metadata__": metadata} if metadata else {}, b""
    for name, array in sorted(arrays.items()):
        dtype = {"float64": "F64", "int64": "I64"}[array.dtype.name]
        ends = [len(data), len(data := data + array.tobytes())]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": ends}
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


@pytest.mark.parametrize("path", ["model.npz", "model.safetensors"])
def test_a_sequential_network_in_one_declaration(path):
    arrays = linear("net.0", 3, 8) | norm("net.1", 8, running=True) | linear("net.3", 8, 8)
    arrays |= norm("net.6", 8, running=True) | linear("net.7", 8, 8) | linear("net.10", 8, 2)
    save(path, arrays | {"scale": np.ones(3)})
    source = f"""
import nn
input net: record = "{path}:net"
input all: record = "{path}"
state x = normal([2, 5, 3])
state y = nn.mlp(net, x, tanh)
state one = nn.mlp(all.net, x[0, 0] * all.scale, tanh)
state listed = nn.sequential([net["0"], nn.relu, net["1"], net["6"], net["10"]], x)
"""
    values = final_values(Path(), source, *F64)
    y = listed = values["x"]
    for step in ["0", "1", np.tanh, "3", np.tanh, "6", "7", np.tanh, "10"]:
        y = step(y) if callable(step) else apply(arrays, f"net.{step}", y)
    for step in ["0", lambda x: np.maximum(x, 0), "1", "6", "10"]:
        listed = step(listed) if callable(step) else apply(arrays, f"net.{step}", listed)
    np.testing.assert_allclose(values["y"], y, rtol=1e-12)
    np.testing.assert_allclose(values["one"], y[0, 0], rtol=1e-12)
    np.testing.assert_allclose(values["listed"], listed, rtol=1e-12)


@pytest.mark.parametrize(
    ("keys", "steps"),
    [
        ("0", "0"),
        ("0 2 4", "0 tanh 2 tanh 4"),
        ("1 4 6", "1 tanh 4 tanh 6"),
        ("0 1 2", "0 tanh 1 tanh 2"),
        ("fc9 fc10 fc11", "fc9 tanh fc10 tanh fc11"),
        ("0 1:batch 4", "0 1 tanh 4"),
        ("0 2:batch 3", "0 tanh 2 3"),
        ("0:batch 2 4 5:batch", "0 2 tanh 4 5"),
    ],
)
def test_files_with_one_reading(keys, steps):
    save("model.npz", arrays := layers(keys))
    values = final_values(Path(), program("nn.mlp(net, v, tanh)"), *F64)
    np.testing.assert_allclose(values["y"], chain(arrays, steps, values["v"]), rtol=1e-12)


def refused(keys, call):
    """The message, and the call that it offers."""
    save("model.npz", arrays := layers(keys))
    Path("a.evo").write_text(program(call))
    message = evoc("run", "a.evo", status=2).stderr
    assert message.startswith("a.evo:4:11: error: ")
    return arrays, message, re.search(r"code:\n  (.*)", message)[1]


@pytest.mark.parametrize(
    ("keys", "doubt", "items"),
    [
        ("0 1 3", 'before net["1"]', "<0>, ?, <1>, tanh, <3>"),
        ("0 2 3", 'before net["3"]', "<0>, tanh, <2>, ?, <3>"),
        ("fc1 fc2 fc4", 'before net["fc2"]', "<fc1>, ?, <fc2>, tanh, <fc4>"),
        ("0 2 6", 'before net["6"]', "<0>, tanh, <2>, ?, <6>"),
        ("0 2:batch 4", 'before net["2"]', "<0>, ?, <2>, ?, <4>"),
        ("0 1:batch 2", 'before net["1"]', "<0>, ?, <1>, ?, <2>"),
        ("0 2 4:batch", 'before net["4"]', "<0>, tanh, <2>, ?, <4>"),
        ("0:batch 3", 'before net["3"]', "<0>, ?, <3>"),
        ("0 1:affine 3", "layer_norm or a group_norm", "<0>, fn(x) = ?(<1>, x), tanh, <3>"),
        ("0 1:scale 2", "or a prelu", "<0>, ?, fn(x) = ?(<1>, x), ?, <2>"),
        ("0 2:plane", 'net["2"] does not have the arrays', "<0>, ?, fn(x) = ?(<2>, x)"),
        ("0:masked", 'net["0"] does not have the arrays', "fn(x) = ?(<0>, x)"),
        ("0 2:bias", 'net["2"] does not have the arrays', "<0>, ?, fn(x) = ?(<2>, x)"),
        ("fc1 bn1:batch", "in order", "<bn1>, ?, <fc1>"),
        ("0.0 0.2 1", "numbered layers alone", '<0>["0"], ?, <0>["2"], ?, <1>'),
    ],
)
def test_other_files_are_refused_with_the_call_to_complete(keys, doubt, items):
    _, message, call = refused(keys, "nn.mlp(net, 2 * v, tanh)")
    assert doubt in message
    assert call == "nn.sequential([" + re.sub(r"<(\w+)>", r'net["\1"]', items) + "], 2 * v)"


@pytest.mark.parametrize(
    "call",
    [
        "nn.mlp(net, v, tanh, 0.5)",
        'nn.sequential([net["0"], net["1"], tanh, net["3"]], v, epsilon = 0.5)',
    ],
)
def test_the_completed_call_runs_with_the_same_epsilon(call):
    arrays, _, offered = refused("0 1:affine 3", call)
    completed = offered.replace('?(net["1"], x', 'nn.group_norm(net["1"], x, 2')
    values = final_values(Path(), program(completed), *F64)
    pairs = apply(arrays, "0", values["v"]).reshape(3, 2, 2)
    pairs = (pairs - pairs.mean(-1, keepdims=True)) / np.sqrt(pairs.var(-1, keepdims=True) + 0.5)
    hidden = pairs.reshape(3, 4) * arrays["1.weight"] + arrays["1.bias"]
    np.testing.assert_allclose(values["y"], chain(arrays, "tanh 3", hidden), rtol=1e-12)


def test_the_layers_that_must_be_named():
    save("model.npz", arrays := layers("a:affine b:scale"))
    calls = "[nn.layer_norm(net.a, v)[0], nn.group_norm(net.a, v[0], 1), nn.prelu(net.b, v)[0]]"
    values = final_values(Path(), program(calls), *F64)
    v = values["v"][0]
    normalised, bent = apply(arrays, "a", v), np.where(v < 0, v * arrays["b.weight"], v)
    np.testing.assert_allclose(values["y"], [normalised, normalised, bent], rtol=1e-12)
    Path("a.evo").write_text(program("nn.group_norm(net.a, v, 3)"))
    assert "must divide the number of channels" in evoc("run", "a.evo", status=2).stderr


def test_tied_layers_have_all_their_names():
    arrays = layers("0 2 6:bias")
    tied = {"4.weight": "2.weight", "4.bias": "2.bias", "6.weight": "0.weight"}
    remarks = {"format": "0.bias", "author": "me", "0": "0.weight", "0.bias": "2.bias"}
    save("model.safetensors", arrays, tied | remarks)
    source = program("nn.mlp(net, v, tanh)", "model.safetensors")
    source += 'input last: real[4, 4] = "model.safetensors:6.weight"\nstate w = last\n'
    values = final_values(Path(), source, *F64)
    arrays |= {name: arrays[stored] for name, stored in tied.items()}
    expected = chain(arrays, "0 tanh 2 tanh 4 tanh 6", values["v"])
    np.testing.assert_allclose(values["y"], expected, rtol=1e-12)
    np.testing.assert_array_equal(values["w"], arrays["0.weight"])


def test_one_array_with_two_names_needs_no_key():
    save("a.safetensors", {"b": np.arange(3.0)}, {"a": "b"})
    values = final_values(Path(), 'input b: real[3] = "a.safetensors"\nstate y = b\n', *F64)
    np.testing.assert_array_equal(values["y"], [0, 1, 2])


def test_a_batch_norm_without_weights():
    arrays = linear("0", 3, 4) | norm("1", 4, running=True) | linear("3", 4, 2)
    save("model.npz", {name: arrays[name] for name in arrays.keys() - {"1.weight", "1.bias"}})
    arrays |= {"1.weight": np.ones(4), "1.bias": np.zeros(4)}
    source = 'import nn\ninput net: record = "model.npz"\nstate x = normal([5, 3])\n'
    values = final_values(Path(), source + "state y = nn.mlp(net, x, tanh)", *F64)
    hidden = np.tanh(apply(arrays, "1", apply(arrays, "0", values["x"])))
    np.testing.assert_allclose(values["y"], apply(arrays, "3", hidden), rtol=1e-12)


FUNCTIONS = {
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x: np.maximum(x, 0.01 * x),
    "elu": lambda x: np.where(x < 0, np.expm1(np.minimum(x, 0)), x),
    "sigmoid": special.expit,
    "silu": lambda x: x * special.expit(x),
    "softplus": lambda x: np.logaddexp(0, x),
    "mish": lambda x: x * np.tanh(np.logaddexp(0, x)),
    "gelu": lambda x: x * special.ndtr(x),
    "gelu_tanh": lambda x: x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2,
    "softmax": special.softmax,
    "log_softmax": special.log_softmax,
}


@pytest.mark.parametrize(("precision", "tolerance"), [("f32", 4e-7), ("f64", 2e-15)])
def test_activations(precision, tolerance):
    source = "import nn\nstate x = concat(linspace(-12, 12, 481), [-1e4, 1e4, 1e-20])\n"
    source += "".join(f"state {name} = nn.{name}(x)\n" for name in FUNCTIONS)
    source += "".join(f"state nan_{name} = nn.{name}([nan])\n" for name in FUNCTIONS)
    values = final_values(Path(), source, "--precision", precision, *F64[2:])
    for name, function in FUNCTIONS.items():
        expected = function(values["x"].astype(np.float64))
        np.testing.assert_allclose(values[name], expected, tolerance, tolerance, err_msg=name)
        assert np.isnan(values[f"nan_{name}"]).all(), name


def test_genes_as_weights_and_the_loss():
    arrays = linear("0", 3, 4) | linear("1", 4, 5)
    np.save("genes.npy", np.concatenate([array.ravel() for array in arrays.values()]))
    source = """
import nn
input genes: real[nn.gene_count([3, 4, 5])] = "genes.npy"
state x = normal([6, 3])
state y = nn.flat_mlp(genes, [3, 4, 5], x, tanh)
state loss = nn.cross_entropy(y, arange(6) % 5)
state rms = nn.rms_norm({weight: [1.0, 2.0, 3.0]}, x, 0.5)
"""
    values = final_values(Path(), source, *F64)
    x = values["x"]
    y = apply(arrays, "1", np.tanh(apply(arrays, "0", x)))
    np.testing.assert_allclose(values["y"], y, rtol=1e-12)
    chosen = special.log_softmax(y, axis=1)[np.arange(6), np.arange(6) % 5]
    np.testing.assert_allclose(values["loss"], -chosen.mean(), rtol=1e-12)
    rms = x / np.sqrt((x * x).mean(1, keepdims=True) + 0.5) * [1, 2, 3]
    np.testing.assert_allclose(values["rms"], rms, rtol=1e-12)


SURROGATE = """
import nn
input net: record = "model.npz"
objective f(x: [d]) {
  let y = nn.mlp(net, x, nn.silu)
  return y[0] * y[1] + sum(y[-4::2])
}
state X = normal([40, 5])
state F = f(X)
generation {
  X = X + normal([40, 5])
  F = f(X)
}
"""


def surrogate(outputs, path="model.npz"):
    save(path, linear("fc1", 5, 20) | linear("fc2", 20, 20) | linear("fc3", 20, outputs))
    Path("a.evo").write_text(SURROGATE)


@pytest.mark.parametrize("target", FAMILIES)
def test_a_surrogate_has_the_same_bits_everywhere(target):
    surrogate(30)
    evoc("check", "a.evo", "-g", 1, "--target", target)


def test_it_is_one_kernel_and_ignored_outputs_cost_nothing():
    def kernels(outputs):
        surrogate(outputs)
        report = evoc_json("inspect", "a.evo", "--target", "cpu")
        return [(kernel["bytes_read"], kernel["bytes_written"]) for kernel in report["kernels"]]

    assert len(kernels(300)) == 1
    assert kernels(300) == kernels(3000)


def test_bundles_and_checkpoints_take_other_weights():
    surrogate(30)
    evoc("compile", "a.evo", "-o", "a.evob")
    surrogate(30, "other.safetensors")
    other = ("--input", "net=other.safetensors")
    expected = evoc_json("run", "a.evo", "-g", 2, *other)["state_hash"]
    assert expected not in tool("evo-run", "a.evob", "-g", 2).stdout
    tool("evo-run", "a.evob", "-g", 1, *other, "--checkpoint", "a.ckpt")
    assert expected in tool("evo-run", "a.evob", "-g", 2, "--resume", "a.ckpt").stdout
    assert expected in evoc("run", "a.evo", "-g", 2, "--resume", "a.ckpt").stdout
    surrogate(31, "other.safetensors")
    assert "sizes are fixed" in tool("evo-run", "a.evob", *other, status=2).stderr
    save("other.safetensors", linear("fc1", 5, 20))
    assert "fields are fixed" in tool("evo-run", "a.evob", *other, status=2).stderr


@pytest.mark.parametrize(
    ("arrays", "key", "message"),
    [
        (linear("net.0", 5, 5), ":nett", "did you mean 'net'?"),
        (linear("net.0", 5, 5), ":net.0.bias", "is one array, not a record"),
        (linear("net.0", 5, 5), "", "give their prefix"),
        (linear("first", 5, 5) | linear("last", 5, 5), "", "mlp needs numbered layers"),
        (linear("0", 4, 5), "", "another number of inputs"),
        ({"a": np.ones(1), "a.b": np.ones(1)}, "", "'a' is an array, and also a group"),
        ({"a-b": np.ones(1), "a_b": np.ones(1)}, "", "would be the same field"),
        ({"a": np.array(["text"])}, "", "array 'a': it holds strings"),
        ({"a": np.ones(0)}, "", "array 'a': it is empty"),
    ],
)
def test_unfit_files(arrays, key, message):
    surrogate(30)
    save("model.npz", arrays)
    assert message in evoc("run", "a.evo", "--input", f"net=model.npz{key}", status=2).stderr


def test_the_supervised_example_learns():
    path = ROOT / "examples" / "spirals.evo"
    assert evoc_json("run", path, "-g", 0)["tracks"]["accuracy"] < 0.5
    assert evoc_json("run", path, "-g", 400)["tracks"]["accuracy"] > 0.97
