"""Makes a random program in which each row runs loops over memory of its own.

generator.py seldom reaches the schedules for those: they need many rows, and products, stacks or
sorts of some size inside a loop.
"""

import random

ROWS = [1, 5, 8, 16, 33, 40, 70]
WIDTHS = [2, 3, 7, 16, 17, 33, 40, 65]


def layer(pick, h):
    matrix = pick(["W", "transpose(W)", "shared", "transpose(shared)"])
    product = pick([f"{matrix} @ x", f"x @ {matrix}", f"sum({matrix} * x, axis = 1)"])
    return f"x = {pick(['tanh', 'sin', 'erf'])}({product} + w[:{h}])"


def batch(pick, h):
    rows, columns = pick([2, 3, 5, 19]), pick([1, min(3, h), h])
    inputs = f"x * real(arange({rows}))[:, none]"
    return f"total = total + {pick(['sum', 'max'])}(tanh(({inputs}) @ W[:, :{columns}]))"


def network(pick, h):
    inputs = f"sin(x * real(arange({pick([32, 35])}))[:, none])"
    hidden = f"tanh({inputs} @ {pick(['W', 'transpose(W)', 'shared'])} + x)"
    return f"total = total + mean(({hidden} @ W[:, :2]) ** 2)"


def distances(pick, h):
    points = pick(["W[:, :2]", f"shared[:, :{min(h, 7)}]", "transpose(W)[:, :2]"])
    others = pick([f"{points}[:, none]", f"{points}[own % {h}]"])
    return f"total = total + sum(exp(-sum(({points} - {others}) ** 2, axis = -1)))"


def accumulate(pick, h):
    term = pick([f"sin(real(arange(300)) * x[i % {h}])", "w[(i + arange(300)) % 6] * x[0]"])
    return f"""if true {{
var y = zeros([300], x.type)
for i in {pick(["0..3", "2..15", "0..25"])} {{ y = y + {term} }}
total = total + sum(y)
}}"""


def push(pick, h):
    store = f"stack[(t + {pick(['1', 'own'])}) % 6] = x + stack[{pick(['0', 'own', '-1 - own'])}]"
    return pick([store, f"if x[0] > 0 {{ {store} }}"])


def record(pick, h):
    return f"history[t] = {pick(['x[:2]', 'total', 'history[t - 1] + x[-2:]'])}"


def order(pick, h):
    ties = pick(["x", "round(x)", "log(x)", "concat(x, w)"])
    few = pick([1, 2, h])
    if pick([True, False]):
        return f"total = total + max(1 / sort({ties})[:{few}])"
    return f"total = total + sum(argsort({ties})[:{few}] * arange(1, {few + 1}))"


def ring(pick, h):
    shift = pick(["1", "t % 2", "own"])
    return f"x = x + 0.5 * x[(arange({h}) {pick('+-')} {shift}) % {h}] + w[own - t]"


def running(pick, h):
    return pick(["x = 0.25 * cumsum(x)", "total = total + cumsum(w)[-2]"])


def generate(seed):
    pick = random.Random(seed).choice
    rows, h = pick(ROWS), pick(WIDTHS)
    rules = [layer, layer, layer, batch, network, distances, accumulate]
    rules += [push, record, order, ring, running]
    body = "\n".join(pick(rules)(pick, h) for _ in range(pick([1, 2, 3, 4])))
    loop = pick(["for t in 0..9 {", "for t in 0..9 {", "for t in 0..own + 2 {"])
    real = pick(["f32", "f32", "f64"])
    moves = ["X + 0.01", f"X[randint([{rows}], {rows})] * 0.9", f"concat(X, -X)[1:{rows + 1}]"]
    return f"""let shared = {real}(normal([{h}, {h}])) / {h}
fn rollout(w) {{
let W = reshape(w[{h}:{h + h * h}], [{h}, {h}])
let own = int(abs(w[0]) * 100) % 6
var x = w[:{h}]
var total = {real}(0)
var stack = fill([6, {h}], {pick(["w[1]", f"{real}(0.5)"])})
var history = zeros([{pick([9, 9, 1500])}, 2], {real})
{loop}
{body}
}}
return sum(x) + total + sum(stack[{pick(["1", "own"])}]) + sum(history)
}}
state X = {real}(normal([{rows}, {h + h * h + 6}])) * 0.3
state F = zeros([{rows}], {real})
generation {{
X = {pick(moves)}
F = map(rollout, X)
}}
"""
