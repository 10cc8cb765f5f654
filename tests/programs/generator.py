"""Makes a random well-typed program from a seed: each value is asked for by its shape and type."""

import math
import random
from dataclasses import dataclass

SIZES = [1, 2, 3, 4, 5, 8, 9, 16, 17, 30, 33, 64, 67, 128, 131, 260]
MOST_ELEMENTS = 3000
TYPES = ["real", "real", "real", "int", "bool"]


@dataclass(frozen=True)
class Variable:
    name: str
    shape: list
    type: str


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        # A few sizes, so that shapes meet and values are shared.
        self.sizes = [self.pick(SIZES) for _ in range(3)]
        self.lines = []
        self.known = []
        self.count = 0
        self.may_draw = True
        self.in_objective = False

    def chance(self, probability):
        return self.random.random() < probability

    def size(self, beside=()):
        """One that keeps a tensor small, given its other axes."""
        fitting = [n for n in [*self.sizes, 2] if n * math.prod(beside) <= MOST_ELEMENTS]
        return self.pick(fitting or [1])

    def shape(self):
        shape = []
        for _ in range(self.pick([0, 1, 1, 2, 2, 2, 2, 3])):
            shape.append(self.size(shape))
        return shape

    def declare(self, keyword, shape, type, text):
        self.count += 1
        variable = Variable(f"{keyword[0]}{self.count}", shape, type)
        self.lines.append(f"{keyword} {variable.name} = {text}  # {type}{shape}")
        self.known.append(variable)
        return variable

    def value(self, shape, type, depth):
        """An expression that can stand as an operand."""
        matches = [each for each in self.known if (each.shape, each.type) == (shape, type)]
        if matches and self.chance(0.25 if depth > 0 else 0.9):
            return self.pick(matches).name
        rules = RULES if depth > 0 else [Generator.leaf, Generator.adapt, Generator.adapt]
        text = None
        while text is None:
            text = self.pick(rules)(self, shape, type, depth - 1)
        # A track cannot use a `let`, which would belong to the initialisation.
        return self.declare("let", shape, type, text).name if self.may_draw else f"({text})"

    def operand(self, shape, type, depth):
        """A value that broadcasts to the shape."""
        if self.chance(0.3):
            start = self.random.randint(0, len(shape))
            shape = [1 if self.chance(0.3) else n for n in shape[start:]]
        return self.value(shape, type, depth)

    def indices(self, shape, length, depth):
        if self.may_draw and self.chance(0.4):
            return f"randint({shape}, {length})"
        # Seldom out of range, since a fault ends the run.
        value = self.value(shape, "int", depth)
        return value if self.chance(0.01) else f"{value} % {2 * length} - {length}"

    def leaf(self, shape, type, depth):
        counting = f"reshape(arange({math.prod(shape)}), {shape})"
        if not self.may_draw or self.chance(0.2):
            return {"real": f"{counting} * 0.37", "int": counting, "bool": f"{counting} % 3 == 0"}[
                type
            ]
        if type == "real":
            special = self.pick(["nan", "inf", "-inf", "-0.0", "1e-41", "3e38"])
            return self.pick(
                [
                    f"normal({shape})",
                    f"uniform({shape}, -2, 3)",
                    f"floor(2 * normal({shape}))",
                    f"where(bernoulli({shape}, 0.05), {special}, normal({shape}))",
                ]
            )
        if type == "int":
            return f"randint({shape}, {self.pick([2, 9, 1000, 2147483647])}) - 3"
        return f"bernoulli({shape}, 0.5)"

    def adapt(self, shape, type, depth):
        """Reads any known value of the type."""
        sources = [each for each in self.known if each.type == type]
        if not sources:
            return None
        source = self.pick(sources)
        wanted, held = math.prod(shape), math.prod(source.shape)
        if wanted <= held:
            start = self.random.randint(0, held - wanted)
            return f"reshape(reshape({source.name}, [-1])[{start}:{start + wanted}], {shape})"
        return f"reshape({source.name}, [-1])[reshape(arange({wanted}) % {held}, {shape})]"

    def elementwise(self, shape, type, depth):
        pattern, *types = self.pick(ELEMENTWISE[type])
        types = [self.pick(["real", "int"]) if each == "number" else each for each in types]
        full = self.random.randrange(len(types))
        operands = [
            (self.value if i == full else self.operand)(shape, each, depth)
            for i, each in enumerate(types)
        ]
        return pattern.format(*operands)

    def reduce(self, shape, type, depth):
        if len(shape) > 2:
            return None
        name, source = self.pick(REDUCTIONS[type])
        if not shape and self.chance(0.5):
            return f"{name}({self.value(self.shape(), source, depth)})"
        axis = self.random.randint(0, len(shape))
        larger = [*shape[:axis], self.size(shape), *shape[axis:]]
        return f"{name}({self.value(larger, source, depth)}, axis = {axis})"

    def slice(self, shape, type, depth):
        if not shape or math.prod(shape) > MOST_ELEMENTS:
            return None
        axis = self.random.randrange(len(shape))
        step, start = self.pick([1, 1, 1, -1, 2]), self.pick([0, 1, 4])
        larger = list(shape)
        larger[axis] = start + shape[axis] * abs(step)
        part = f"{start}::{step}" if step > 0 else f"{shape[axis] - 1}::-1"
        return f"{self.value(larger, type, depth)}[{':, ' * axis}{part}]"

    def rearrange(self, shape, type, depth):
        if not shape:
            return None
        axis = self.random.randrange(len(shape))
        order = self.random.sample(range(len(shape)), len(shape))
        permuted = [shape[order.index(i)] for i in range(len(shape))]
        source, pattern = self.pick(
            [
                (permuted, f"transpose({{}}, {order})"),
                (permuted, f"reshape({{}}, {shape})"),
                (shape, f"roll({{}}, {self.pick([1, -1, 4])}, axis = {axis})"),
                (shape[1:], f"fill({shape}, {{}})"),
            ]
        )
        return pattern.format(self.value(source, type, depth))

    def concat(self, shape, type, depth):
        axes = [axis for axis, n in enumerate(shape) if n > 1]
        if not axes:
            return None
        axis = self.pick(axes)
        cuts = {self.random.randint(1, shape[axis] - 1) for _ in range(self.pick([1, 1, 2]))}
        ends = [0, *sorted(cuts), shape[axis]]
        pieces = [
            self.value([*shape[:axis], ends[i + 1] - ends[i], *shape[axis + 1 :]], type, depth - 1)
            for i in range(len(ends) - 1)
        ]
        return f"concat({', '.join(pieces)}, axis = {axis})"

    def gather(self, shape, type, depth):
        if shape and self.chance(0.3):
            axis = self.random.randrange(len(shape))
            source = self.value(shape, type, depth)
            return f"take_along({source}, {self.indices(shape, shape[axis], depth - 1)}, {axis})"
        first = self.random.randint(0, len(shape))
        last = self.random.randint(first, len(shape))
        length = self.size(shape[:first] + shape[last:])
        if len(shape) - (last - first) > 2:
            return None
        source = self.value([*shape[:first], length, *shape[last:]], type, depth)
        return f"{source}[{':, ' * first}{self.indices(shape[first:last], length, depth - 1)}]"

    def topk(self, shape, type, depth):
        if type != "int" or len(shape) != 1 or self.in_objective:
            return None
        scores = self.value([shape[0] + self.pick([0, self.size()])], self.pick(TYPES), depth)
        return f"topk({scores}, {shape[0]}, largest = {self.pick(['true', 'false'])})"

    def objective(self, shape, type, depth):
        if not shape or not self.may_draw or self.in_objective:
            return None
        genome = [self.size(shape)]
        population = self.value([shape[0], *genome], "real", depth)
        self.count += 1
        name, outer = f"f{self.count}", (self.known, self.sizes)
        self.lines.append(f"objective {name}(x: {genome}) {{")
        self.known = [*self.known, Variable("x", genome, "real")]
        self.sizes, self.in_objective = [*genome, 2, 3], True
        result, own = self.value(shape[1:], type, depth), self.value(genome, "real", depth)
        self.lines += [f"return where(sum({own} * x) < 1, {result}, {type}(x[0] < 0))", "}"]
        (self.known, self.sizes), self.in_objective = outer, False
        return f"{name}({population})"

    def program(self):
        self.declare("param", [], "real", "0.75")
        self.known.append(Variable("gen", [], "int"))
        states = []
        for _ in range(self.random.randint(1, 3)):
            shape, type = self.shape(), self.pick(TYPES)
            states.append(self.declare("state", shape, type, self.value(shape, type, 1)))
        outer = list(self.known)
        self.lines.append("generation {")
        for _ in range(self.random.randint(1, 4)):
            state = self.pick(states)
            value = self.value(state.shape, state.type, self.random.randint(1, 4))
            self.lines.append(f"{state.name} = {value}")
        self.lines.append("}")
        self.known, self.may_draw = outer, False
        for _ in range(self.random.randint(0, 2)):
            shape, type = self.shape()[:1], self.pick(TYPES)
            self.declare("track", shape, type, self.value(shape, type, 2))
        if self.chance(0.1):
            self.lines.append(f"stop when gen > 1 and {self.value([], 'bool', 1)}")
        return "\n".join(self.lines) + "\n"


RULES = [
    *[Generator.elementwise] * 6,
    *[Generator.reduce, Generator.gather] * 2,
    Generator.slice,
    Generator.rearrange,
    Generator.concat,
    Generator.topk,
    Generator.objective,
]
UNARY = ["abs", "floor", "ceil", "round", "sin", "cos", "tanh", "exp", "sinpi", "tan", "sign", "-"]
ELEMENTWISE = {
    "real": [
        *[(f"{{}} {symbol} {{}}", "real", "number") for symbol in "++--***/"],
        *[(f"{name}({{}})", "real") for name in UNARY],
        *[(f"{name}({{}}, {{}})", "real", "real") for name in ("minimum", "maximum", "atan2")],
        *[("where({}, {}, {})", "bool", "real", "real")] * 3,
        ("sqrt(abs({}))", "real"),
        ("log({})", "real"),
        ("abs({}) ** {}", "real", "real"),
        ("fma({}, {}, {})", "real", "real", "real"),
        ("real({})", "int"),
    ],
    "int": [
        *[(f"{{}} {symbol} {{}}", "int", "int") for symbol in "+-*"],
        *[(f"{{}} {symbol} (2 * {{}} + 1)", "int", "int") for symbol in ("//", "%")],
        *[(f"{name}({{}}, {{}})", "int", "int") for name in ("minimum", "maximum")],
        ("where({}, {}, {})", "bool", "int", "int"),
        ("int(where(isnan({0}), 0, {0} * 3))", "real"),
        ("abs({})", "int"),
        ("int({})", "bool"),
    ],
    "bool": [
        *[(f"{{}} {symbol} {{}}", "number", "number") for symbol in ("<", "<=", ">", "==", "!=")],
        *[(f"{{}} {word} {{}}", "bool", "bool") for word in ("and", "or")],
        ("not {}", "bool"),
        ("beats({}, {})", "real", "real"),
    ],
}
REDUCTIONS = {
    "real": [(name, "real") for name in ("sum", "sum", "sum", "prod", "min", "max", "mean", "std")],
    "int": [
        ("sum", "bool"),
        ("prod", "int"),
        ("max", "int"),
        ("argmin", "real"),
        ("argmax", "int"),
    ],
    "bool": [("any", "bool"), ("all", "bool")],
}


def generate(seed):
    return Generator(seed).program()
