"""Convolutions, pools and recurrent layers, against NumPy, and PyTorch where it is installed."""

import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from support import FAMILIES, evoc, final_values, refusal_of

pytestmark = pytest.mark.usefixtures("in_tmp_path")

F64 = ("--precision", "f64", "--target", "reference", "-g", 0)
HEAD = 'import nn\ninput a: record = "a.npz"\n'


@pytest.fixture
def draw():
    random = np.random.default_rng(0)
    return lambda *shape: random.normal(size=shape)


@pytest.fixture(params=["numpy", "torch"])
def torch(request):
    """None, where NumPy is the judge."""
    return pytest.importorskip("torch") if request.param == "torch" else None


def save(**arrays):
    """They are the fields of `a`, and a dictionary is a record."""
    flat = {}
    for name, value in arrays.items():
        is_record = isinstance(value, dict)
        flat |= {f"{name}.{key}": value[key] for key in value} if is_record else {name: value}
    np.savez("a.npz", **flat)


def computed(source, **arrays):
    save(**arrays)
    return final_values(Path(), HEAD + source, *F64)


def spelled(options):
    return "".join(f", {name} = {json.dumps(value)}" for name, value in options.items())


def assert_close(actual, expected):
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=1e-11, atol=1e-12)


def convolution(x, weight, bias=None, stride=1, padding=0, dilation=1, groups=1):
    axes = weight.ndim - 2
    stride, dilation = np.broadcast_to(stride, axes), np.broadcast_to(dilation, axes)
    span = (np.array(weight.shape[2:]) - 1) * dilation + 1
    if padding == "same":
        borders = [((each - 1) // 2, each // 2) for each in span]
    else:
        borders = [(p, p) for p in np.broadcast_to(0 if padding == "valid" else padding, axes)]
    x = np.pad(x, [(0, 0), (0, 0), *borders])
    outputs, inputs = weight.shape[:2]
    y = np.zeros((len(x), outputs, *((x.shape[2:] - span) // stride + 1)))
    for b, o, *at in np.ndindex(y.shape):
        first = o // (outputs // groups) * inputs
        window = map(slice, at * stride, at * stride + span, dilation)
        y[(b, o, *at)] = np.sum(x[(b, slice(first, first + inputs), *window)] * weight[o])
        y[(b, o, *at)] += 0 if bias is None else bias[o]
    return y


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize(
    ("shape", "kernel", "options"),
    [
        ((2, 9), (3, 2, 3), {}),
        ((2, 2, 11), (8, 2, 3), {"stride": 2, "padding": 4, "dilation": 2}),
        ((2, 3, 4, 7), (6, 2, 4), {"padding": "same", "groups": 2}),
        ((1, 5), (1, 1, 5), {"padding": "valid", "stride": [3]}),
        ((2, 5, 6), (9, 2, 3, 2), {}),
        ((2, 2, 7, 9), (3, 2, 2, 3), {"stride": [3, 2], "padding": [0, 2], "dilation": [2, 1]}),
        ((2, 4, 5, 6), (16, 2, 2, 4), {"padding": "same", "dilation": [1, 3], "groups": 2}),
        ((2, 1, 3, 4, 5), (6, 1, 3, 3), {"padding": 1, "groups": 3}),
        ((3, 4, 4), (2, 3, 1, 1), {"stride": 2}),
    ],
)
def test_convolutions(shape, kernel, options, draw, torch):
    axes = len(kernel) - 2
    x, weight, bias = draw(*shape), draw(*kernel), draw(kernel[0])
    source = f"state y = nn.conv{axes}d(a.layer, a.x{spelled(options)})\n"
    source += f"state bare = nn.conv{axes}d({{weight: a.layer.weight}}, a.x{spelled(options)})\n"
    values = computed(source, x=x, layer={"weight": weight, "bias": bias})
    batch = x.reshape(-1, *shape[-axes - 1 :])
    judge, convert = convolution, np.asarray
    if torch:
        judge, convert = getattr(torch.nn.functional, f"conv{axes}d"), torch.from_numpy
    for name, arrays in {"y": (batch, weight, bias), "bare": (batch, weight)}.items():
        y = np.asarray(judge(*map(convert, arrays), **options))
        assert_close(values[name], y.reshape(shape[: -axes - 1] + y.shape[1:]))


def pool(kind, x, size, stride=None, padding=0, dilation=1, ceil_mode=False, **options):
    def windows(length, size, stride, padding, dilation):
        room = (length + 2 * padding - (size - 1) * dilation - 1) / stride
        starts = np.arange((math.ceil if ceil_mode else math.floor)(room) + 1) * stride - padding
        taps = [start + np.arange(size) * dilation for start in starts if start < length]
        return [each[each < length + padding] for each in taps]

    lengths = x.shape[1:]
    settings = np.broadcast_arrays(lengths, size, stride or size, padding, dilation)
    places = list(map(windows, *settings))
    y = []
    for taps in itertools.product(*places):
        inside = [at[(at >= 0) & (at < n)] for at, n in zip(taps, lengths, strict=True)]
        values = x[(slice(None), *np.ix_(*inside))].reshape(len(x), -1)
        counted = taps if options.get("count_include_pad", True) else inside
        y.append(values.max(1) if kind == "max" else values.sum(1) / math.prod(map(len, counted)))
    return np.transpose(y).reshape(len(x), *map(len, places))


@pytest.mark.parametrize(
    ("axes", "shape", "size", "options"),
    [
        (1, (9,), 2, {}),
        (1, (2, 3, 10), 3, {"stride": 2, "padding": 1, "ceil_mode": True}),
        (1, (2, 5), 2, {"padding": 1, "ceil_mode": True}),
        (1, (2, 30), 11, {"stride": 4, "padding": 3}),
        (1, (2, 2), 3, {"ceil_mode": True}),
        (2, (5, 7), 2, {}),
        (2, (2, 2, 8, 7), [3, 2], {"stride": [2, 1], "padding": [1, 0], "ceil_mode": True}),
        (2, (3, 21, 19), [10, 9], {"stride": 5, "padding": 2}),
    ],
)
def test_pools(axes, shape, size, options, draw, torch):
    x = draw(*shape) - 2
    x.flat[1] = np.nan
    calls = [("max", options), ("avg", options), ("avg", options | {"count_include_pad": False})]
    if shape[-1] > 5:
        calls.append(("max", options | {"dilation": 2}))
    source = "".join(
        f"state y{i} = nn.{kind}_pool{axes}d(a.x, {size}{spelled(given)})\n"
        for i, (kind, given) in enumerate(calls)
    )
    values = computed(source, x=x)
    planes = x.reshape(-1, *shape[-axes:])
    for i, (kind, given) in enumerate(calls):
        if torch:
            judge = getattr(torch.nn.functional, f"{kind}_pool{axes}d")
            y = judge(torch.from_numpy(planes), size, **given).numpy()
        else:
            y = pool(kind, planes, size, **given)
        assert_close(values[f"y{i}"], y.reshape(shape[:-axes] + y.shape[1:]))


def test_pools_to_the_same_size_and_to_one_element(draw):
    source = 'state y = nn.max_pool2d(a.x, 3, 1, "same")\n'
    values = computed(
        source + "state z = nn.avg_pool2d(a.x, a.x.shape[-2:])", x=(x := draw(2, 4, 9))
    )
    assert_close(values["z"], x.mean((1, 2), keepdims=True))
    assert_close(values["y"], pool("max", x, 3, 1, 1))


def test_a_batch_norm_of_images(draw):
    x, mean, variance, weight = draw(2, 3, 3, 3), draw(3), draw(3) ** 2, draw(3)
    layer = {"running_mean": mean, "running_var": variance, "weight": weight}
    values = computed("state y = nn.batch_norm(a.layer, a.x, axis = -3)", x=x, layer=layer)
    scale = weight / np.sqrt(variance + 1e-5)
    assert_close(values["y"], (x - mean[:, None, None]) * scale[:, None, None])


INPUTS, HIDDEN = 2, 3


def recurrent_layer(kind, draw, num_layers=1, bidirectional=False, bias=True, proj_size=0):
    rows, width, layer = {"gru": 3, "lstm": 4}[kind] * HIDDEN, proj_size or HIDDEN, {}
    for level, way in itertools.product(range(num_layers), ["", "_reverse"][: 1 + bidirectional]):
        inputs = width * (1 + bidirectional) if level else INPUTS
        own = {"weight_ih": draw(rows, inputs), "weight_hh": draw(rows, width)}
        own |= {"bias_ih": draw(rows), "bias_hh": draw(rows)} if bias else {}
        own |= {"weight_hr": draw(proj_size, HIDDEN)} if proj_size else {}
        layer |= {f"{name}_l{level}{way}": array for name, array in own.items()}
    return layer


def as_cell(layer):
    return {name.removesuffix("_l0"): array for name, array in layer.items()}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def step(kind, layer, suffix, x, h, c):
    from_x = x @ layer[f"weight_ih{suffix}"].T + layer.get(f"bias_ih{suffix}", 0)
    from_h = h @ layer[f"weight_hh{suffix}"].T + layer.get(f"bias_hh{suffix}", 0)
    if kind == "gru":
        (xr, xz, xn), (hr, hz, hn) = np.split(from_x, 3, -1), np.split(from_h, 3, -1)
        z = sigmoid(xz + hz)
        return (1 - z) * np.tanh(xn + sigmoid(xr + hr) * hn) + z * h, c
    i, f, g, o = np.split(from_x + from_h, 4, -1)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(c) @ layer.get(f"weight_hr{suffix}", np.eye(HIDDEN)).T, c


def sequence(kind, layer, x, h, c):
    ways = ["", "_reverse"][: 1 + ("weight_ih_l0_reverse" in layer)]
    h, c = h.copy(), c.copy()
    for level in range(len(h) // len(ways)):
        outputs = np.zeros((len(ways), len(x), *h.shape[1:]))
        for k, way in enumerate(ways):
            at = level * len(ways) + k
            for t in range(len(x))[:: -1 if way else 1]:
                h[at], c[at] = step(kind, layer, f"_l{level}{way}", x[t], h[at], c[at])
                outputs[k, t] = h[at]
        x = np.concatenate(outputs, axis=-1)
    return x, h, c


def in_torch(torch, name, layer, x, h, c, **options):
    """What the module gives, as a flat list."""
    module = getattr(torch.nn, name)(INPUTS, HIDDEN, **options).double().requires_grad_(False)
    module.load_state_dict({key: torch.from_numpy(array) for key, array in layer.items()})
    x, h, c = map(torch.from_numpy, (x, h, c))
    result = module(x, (h, c) if "LSTM" in name else h)
    if name == "LSTM":
        return [result[0], *result[1]]
    return [result] if name == "GRUCell" else result


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize(
    ("kind", "batch", "options"),
    [
        ("gru", (), {}),
        ("gru", (2,), {"num_layers": 2, "bidirectional": True}),
        ("gru", (1,), {"num_layers": 11, "bias": False}),
        ("lstm", (), {"bias": False, "bidirectional": True}),
        ("lstm", (2,), {"num_layers": 3}),
        ("lstm", (5,), {"num_layers": 2, "bidirectional": True, "proj_size": 2}),
    ],
)
def test_sequences(kind, batch, options, draw, torch):
    layer = recurrent_layer(kind, draw, **options)
    count = sum(name.startswith("weight_ih") for name in layer)
    x, c = draw(4, *batch, INPUTS), draw(count, *batch, HIDDEN)
    h = draw(count, *batch, options.get("proj_size", HIDDEN))
    source = f"""
state given = nn.{kind}(a.layer, a.x, {"a.h" if kind == "gru" else "a.h, a.c"})
state fresh = nn.{kind}(a.layer, moveaxis(a.x, 0, -2), batch_first = true)
"""
    values = computed(source, layer=layer, x=x, h=h, c=c)
    values["fresh.output"] = np.moveaxis(values["fresh.output"], -2, 0)
    for name, start in {"given": (h, c), "fresh": (0 * h, 0 * c)}.items():
        if torch:
            expected = in_torch(torch, kind.upper(), layer, x, *start, **options)
        else:
            expected = sequence(kind, layer, x, *start)
        for i, field in enumerate(["output", "h", "c"][: 2 + (kind == "lstm")]):
            assert_close(values[f"{name}.{field}"], np.asarray(expected[i]))


@pytest.mark.parametrize("batch", [(), (4,)])
@pytest.mark.parametrize("kind", ["gru", "lstm"])
def test_cells(kind, batch, draw, torch):
    layer = recurrent_layer(kind, draw)
    x, h, c = draw(*batch, INPUTS), draw(*batch, HIDDEN), draw(*batch, HIDDEN)
    call = {"gru": "[nn.gru_cell(w, a.x, a.h)]", "lstm": "both(nn.lstm_cell(w, a.x, a.h, a.c))"}
    source = f"fn both(s) = [s.h, s.c]\nfn f(w) = {call[kind]}\nstate y = [f(a.cell), f(a.layer)]"
    values = computed(source, layer=layer, cell=as_cell(layer), x=x, h=h, c=c)
    if torch:
        expected = in_torch(torch, f"{kind.upper()}Cell", as_cell(layer), x, h, c)
    else:
        expected = step(kind, layer, "_l0", x, h, c)[: 1 + (kind == "lstm")]
    assert_close(values["y"], np.array([[np.asarray(each) for each in expected]] * 2))


def test_several_batch_axes_and_a_cell_over_a_sequence(draw):
    layer, x = recurrent_layer("lstm", draw), draw(2, 5, 4, INPUTS)
    values = computed("state y = nn.lstm(a.w, a.x, batch_first = true)", w=as_cell(layer), x=x)
    output, _, c = sequence("lstm", layer, np.moveaxis(x, 2, 0), *np.zeros((2, 1, 2, 5, HIDDEN)))
    assert_close(values["y.output"], np.moveaxis(output, 0, 2))
    assert_close(values["y.c"], c)


# Objectives whose weights are genes.
EVOLVED = {
    "images": """
  let layer = {weight: reshape(w[:64], [8, 2, 2, 2]), bias: w[64:72]}
  return sum(nn.max_pool2d(nn.conv2d(layer, a.images, padding = 1), 2))""",
    "signals": """
  let y = nn.conv1d({weight: reshape(w[:12], [2, 2, 3])}, a.signals, padding = "same")
  return sum(nn.avg_pool1d(nn.max_pool1d(y, 9, 1), 2))""",
    "rollout": """
  let cell = {weight_ih: reshape(w[:18], [9, 2]), weight_hh: reshape(w[18:45], [9, 3])}
  var h = zeros([3])
  for t in 0..4 {
    h = nn.gru_cell(cell, a.steps[t] + h[:2], h)
  }
  return sum(h)""",
    "sequence": """
  let layer = {weight_ih_l0: reshape(w[:24], [12, 2]), weight_hh_l0: reshape(w[24:60], [12, 3])}
  return sum(nn.lstm(layer, a.steps).output)""",
}


def evolved(name, draw):
    arrays = {"images": draw(2, 2, 3, 3), "signals": draw(2, 12), "steps": draw(4, INPUTS)}
    source = f"objective f(w: [d]) {{{EVOLVED[name]}\n}}\nstate X = normal([3, 72])\n"
    return source + "state F = f(X)\n", arrays


def score(name, w, images, signals, steps):
    h = np.zeros((1, HIDDEN))
    if name == "images":
        y = convolution(images, w[:64].reshape(8, 2, 2, 2), w[64:], padding=1)
        return pool("max", y.reshape(-1, 4, 4), 2).sum()
    if name == "signals":
        y = convolution(signals[None], w[:12].reshape(2, 2, 3), padding="same")
        return pool("avg", pool("max", y[0], 9, 1), 2).sum()
    if name == "sequence":
        layer = {"weight_ih_l0": w[:24].reshape(12, 2), "weight_hh_l0": w[24:60].reshape(12, 3)}
        return sequence("lstm", layer, steps, h, h)[0].sum()
    cell = {"weight_ih": w[:18].reshape(9, 2), "weight_hh": w[18:45].reshape(9, 3)}
    for x in steps:
        h, _ = step("gru", cell, "", x + h[:, :2], h, None)
    return h.sum()


@pytest.mark.parametrize("name", EVOLVED)
def test_genes_as_weights(name, draw):
    source, arrays = evolved(name, draw)
    values = computed(source, **arrays)
    assert_close(values["F"], [score(name, w, **arrays) for w in values["X"]])


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize("name", EVOLVED)
def test_the_same_bits_everywhere(name, target, draw):
    source, arrays = evolved(name, draw)
    save(**arrays)
    Path("a.evo").write_text(HEAD + source)
    evoc("check", "a.evo", "-g", 0, "--target", target)


def test_the_widest_type_is_kept(draw):
    save(gru=recurrent_layer("gru", draw), conv={"weight": draw(2, 3, 1)})
    source = """let x = normal([3, 2], type = f64)
state y = {a: nn.gru(a.gru, x).h, b: nn.conv1d(a.conv, x), c: nn.avg_pool1d(x, 2, padding = 1)}
state narrow = {a: nn.gru(a.gru, bf16(x)).h, b: nn.conv1d(a.conv, x > 0)}
"""
    values = final_values(Path(), HEAD + source, *F64[2:])
    assert {values[f"y.{name}"].dtype.name for name in "abc"} == {"float64"}
    assert {values[f"narrow.{name}"].dtype.name for name in "ab"} == {"float32"}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("conv1d(a.conv, image)", "`weight` of [outputs, channels / groups, length]"),
        ("conv2d(a.conv.weight, image)", "a record with a `weight`"),
        ("conv2d(a.conv, image[0])", "takes [channels, height, width]"),
        ("conv2d(a.conv, image[:1])", "another number of channels"),
        ("conv2d(a.conv, image, groups = 3)", "must divide the number of output channels"),
        ("conv2d(a.conv, image, groups = 0)", "must divide the number of output channels"),
        ("conv2d({..a.conv, bias: [1.0]}, image)", "one element for each output channel"),
        ("conv2d(a.conv, image, groups = [1, 1])", "`groups` must be a whole number"),
        ('conv2d(a.conv, image, "same")', "`stride` must be a whole number"),
        ("conv2d(a.conv, image, stride = 0)", "`stride` must be at least 1"),
        ("conv2d(a.conv, image, stride = 1.5)", "`stride` must be a whole number"),
        ("conv2d(a.conv, image, dilation = [1, 1, 1])", "one for each of [height, width]"),
        ("conv2d(a.conv, image, dilation = 3)", "larger than the padded input"),
        ("conv2d(a.conv, image, padding = [0, -1])", "`padding` cannot be negative"),
        ('conv2d(a.conv, image, padding = "full")', "same and valid"),
        ('conv2d(a.conv, image, 2, "same")', "needs a `stride` of 1"),
        ("max_pool2d(image[0, 0], 2)", "takes [height, width]"),
        ("max_pool1d(image, [2, 2])", "`size` must be a whole number"),
        ("max_pool1d(image, 6)", "larger than the padded input"),
        ("max_pool2d(image, 3, padding = 2)", "at most half"),
        ("avg_pool2d(image, 2, 2, 0, 1)", "`ceil_mode` must be true or false"),
        ("avg_pool1d(image, 2, count_include_pad = 2)", "must be true or false"),
        ("gru(a.conv, x)", "a record with `weight_ih_l0`"),
        ("gru(a.gru, x[0])", "call nn.gru_cell"),
        ("gru(a.gru, image)", "another number of inputs"),
        ("gru(a.gru, x, zeros([3]))", "`h` must be [layers * directions"),
        ("gru(a.gru, x[:, none], zeros([1, 3]))", "`h` must be [layers * directions"),
        ("gru(a.gru, x, zeros([2, 3]))", "`h` must be [layers * directions"),
        ("gru({..a.gru, weight_hh_l0: x[0]}, x)", "`weight_hh_l0` must be a matrix"),
        ("gru(a.gru, x, batch_first = 1)", "must be true or false"),
        ("gru(a.lstm, x)", "[3 * hidden, hidden] in a GRU"),
        ("lstm(a.gru, x)", "[4 * hidden, hidden] in an LSTM"),
        ("gru({..a.gru, bias: x}, x)", "`bias` is not one of"),
        ("gru({..a.gru, weight_ih_l2: x}, x)", "`weight_ih_l2` is not one of"),
        ("gru({..a.gru, bias_hh_l0: [1.0]}, x)", "an element for each row of `weight_hh_l0`"),
        ("gru({weight_ih: x}, x)", "needs a matrix `weight_hh`"),
        ("gru({weight_ih: x, weight_hh: ones([9, 3])}, x)", "as many rows as"),
        ("gru({..a.gru, weight_hr_l0: eye(3)}, x)", "an LSTM's projection"),
        (
            "gru({..a.gru, weight_ih_l1: ones([3, 3]), weight_hh_l1: ones([3, 1])}, x)",
            "the same hidden size",
        ),
        ("gru_cell(a.gru, 1)", "a cell takes [inputs]"),
        ("gru_cell(a.deep, x)", "a sequence of one"),
        ("gru_cell(a.both, x)", "needs the whole sequence"),
        ("lstm_cell(a.lstm, x, c = zeros([3]))", "`c` must be [hidden], after the batch axes"),
    ],
)
def test_what_is_refused(call, cause, draw):
    save(
        conv={"weight": draw(4, 2, 3, 3)},
        gru=recurrent_layer("gru", draw),
        lstm=recurrent_layer("lstm", draw),
        deep=recurrent_layer("gru", draw, num_layers=2),
        both=recurrent_layer("gru", draw, bidirectional=True),
    )
    source = f"let image = ones([2, 5, 5])\nlet x = ones([4, 2])\nstate y = nn.{call}\n"
    Path("a.evo").write_text(HEAD + source)
    message = refusal_of("run", "a.evo", *F64)
    assert message.startswith("a.evo:5:")
    assert cause in message
