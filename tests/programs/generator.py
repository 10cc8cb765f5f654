"""Makes a random well-typed program from a seed: each value is asked for by its shape and type."""

import math
import random
import re
from contextlib import contextmanager
from dataclasses import dataclass

from function_table import alike

SIZES = [1, 2, 3, 4, 5, 8, 9, 16, 17, 30, 33, 64, 67, 128, 131, 260]
MOST_ELEMENTS = 18000
TYPES = ["real"] * 6 + ["int"] * 3 + ["bool"] * 2 + ["f64", "i64", "f16", "bf16"]
# What the rules for the other types are made of.
BASE = {"f64": "real", "f16": "real", "bf16": "real", "i64": "int"}
# Earlier seeds have no moving slices, so that docs/testing.md stays true of them.
FIRST_SEED_WITH_MOVES = 200
# The same for jumps, updates, prints, and scatters with several indices.
FIRST_SEED_WITH_JUMPS = 300


@dataclass(frozen=True)
class Variable:
    name: str
    shape: list
    type: str


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        # A stream of its own, so that a new built-in leaves the form of each seed's program alone.
        self.swaps = random.Random(f"swaps {seed}")
        self.masks = random.Random(f"masks {seed}")
        self.may_move = seed >= FIRST_SEED_WITH_MOVES
        self.may_jump = seed >= FIRST_SEED_WITH_JUMPS
        # A few sizes, so that shapes meet and values are shared.
        self.sizes = [self.pick(SIZES) for _ in range(3)]
        # Small tensors end up in one kernel, so often there is a population.
        if self.chance(0.4):
            self.sizes = [self.pick([131, 200, 260])] * 2 + [self.pick([9, 16, 30, 33])] * 2
        if self.chance(0.015):
            self.sizes = self.pick([[2, 16400], [4, 16500], [70000], [600, 130]])
        self.most_elements = max(MOST_ELEMENTS, math.prod(self.sizes) if len(self.sizes) < 3 else 0)
        # Past this many names, only the simplest rules are used.
        self.budget = self.pick([3, 3, 4, 4, 5, 6, 8, 20])
        # A constant may wrap only once a variable has held it.
        self.lines = ["fn held(x) {", "var y = x", "return y", "}"]
        self.known = []
        self.count = 0
        self.may_draw = True
        # Of maps, objectives and loops, which multiply the work.
        self.nesting = 0
        self.assignable = []

    def chance(self, probability):
        return self.random.random() < probability

    def size(self, beside=()):
        """One that keeps a tensor small, given its other axes."""
        most = self.most_elements // 6**self.nesting
        fitting = [n for n in [*self.sizes, 2] if n * math.prod(beside) <= most]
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
        if keyword in ("state", "var"):
            self.assignable.append(variable)
        return variable

    def name(self, letter):
        self.count += 1
        return f"{letter}{self.count}"

    @contextmanager
    def block(self, heading, *variables, is_function=False, repeats=False):
        outer = self.known, self.assignable, self.sizes, self.nesting
        self.lines.append(f"{heading} {{")
        self.known = [*self.known, *variables]
        self.assignable = [] if is_function else list(self.assignable)
        if is_function:
            self.sizes = [n for each in variables for n in each.shape] + [2, 3, self.pick([5, 17])]
        self.nesting += repeats
        yield
        self.lines.append("}")
        self.known, self.assignable, self.sizes, self.nesting = outer

    def value(self, shape, type, depth):
        """An expression that can stand as an operand."""
        matches = [each for each in self.known if (each.shape, each.type) == (shape, type)]
        if matches and self.chance(0.25 if depth > 0 else 0.9):
            return self.pick(matches).name
        rules = (
            RULES
            if depth > 0 and self.count < self.budget
            else [Generator.leaf] + [Generator.adapt] * 4
        )
        text = None
        while text is None:
            text = self.pick(rules)(self, shape, type, depth - 1)
        if shape and shape[0] > 100 and self.may_draw and self.masks.random() < 0.15:
            text = self.in_live_rows(text, shape, type)
        # A `let` before a track would belong to the initialisation.
        return self.declare("let", shape, type, text).name if self.may_draw else f"({text})"

    def in_live_rows(self, text, shape, type):
        """The same in the rows that are in use, whose number changes, and 0 in the others."""
        rows = f"reshape(arange({shape[0]}), {[shape[0]] + [1] * (len(shape) - 1)})"
        compare, step = self.masks.choice(["<", "<", ">="]), self.masks.choice([1, 17, 50])
        return f"where({rows} {compare} {step} * gen, {text}, {type}(0))"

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

    def moving_slice(self, length, count, step=1):
        """Often a subscript for so many elements of an axis, at a place found at run time."""
        if not self.may_move or self.chance(0.4):
            return None
        numbers = [each.name for each in self.known if (each.shape, each.type) == ([], "int")]
        reach = (count - 1) * abs(step)
        # Seldom out of range, since a fault ends the run.
        places = length - reach + self.chance(0.01)
        low = f"({self.pick(numbers[-2:])} * {self.pick([1, 3, -5])} + 1) % {places}"
        if step < 0:
            return f"{low} + {reach - length} : {low} - {length + 1} : {step}"
        return f"{low} : {low} + {reach + 1} : {step}"

    def leaf(self, shape, type, depth):
        if type == "f64" and self.may_draw and self.chance(0.5):
            return f"{self.pick(['normal', 'uniform'])}({shape}, type = f64)"
        if type in BASE:
            return f"{type}({self.leaf(shape, BASE[type], depth)})"
        numbers = f"reshape(arange({math.prod(shape)}), {shape})"
        counting = f"held(({numbers} + {self.random.randint(1, 99)}) ** 2 % 211 - 90)"
        if not self.may_draw or self.chance(0.6):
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
                    f"round(normal({shape}))",
                    f"where(bernoulli({shape}, 0.05), {special}, normal({shape}))",
                ]
            )
        if type == "int":
            return f"randint({shape}, {self.pick([2, 9, 1000, 2147483647])}) - 3"
        return f"bernoulli({shape}, 0.5)"

    def adapt(self, shape, type, depth):
        """Reads any known value of the type."""
        # One element spread over many would hide a wrong index.
        least = min(math.prod(shape), 5)
        sources = [
            each for each in self.known if each.type == type and math.prod(each.shape) >= least
        ]
        if not sources:
            return None
        source = self.pick(sources)
        wanted, held = math.prod(shape), math.prod(source.shape)
        if wanted <= held:
            start = self.random.randint(0, held - wanted)
            part = self.moving_slice(held, wanted) or f"{start}:{start + wanted}"
            return f"reshape(reshape({source.name}, [-1])[{part}], {shape})"
        return f"reshape({source.name}, [-1])[reshape(arange({wanted}) % {held}, {shape})]"

    def elementwise(self, shape, type, depth):
        if type in ("f16", "bf16"):
            return f"{type}({self.value(shape, self.pick(['real', 'f64']), depth)})"
        base = BASE.get(type, type)
        pattern, *types = self.pick(ELEMENTWISE[base])
        if self.swaps.random() < 0.5:
            pattern = re.sub(r"\w+(?=\()", lambda name: self.swaps.choice(alike(name[0])), pattern)
        pattern = pattern.replace(f"{base}(", f"{type}(")
        numbers = [type, "int"] if base == "real" else ["real", "int", "i64", "f64", "bf16"]
        choices = {"number": numbers, "any": TYPES, base: [type]}
        types = [self.pick(choices.get(each, [each])) for each in types]
        full = self.random.randrange(len(types))
        operands = [
            (self.value if i == full else self.operand)(shape, each, depth)
            for i, each in enumerate(types)
        ]
        return pattern.format(*operands)

    def choice_of_compared(self, shape, type, depth):
        """Compilers fold this where the same values, or literals, are compared and chosen."""
        if type not in ("real", "f64"):
            return None
        value = self.value(shape, type, depth)
        # Rounding makes zeros of both signs.
        a = self.pick([value, f"round({value} / 64)", f"-{type}({value} > 0)"])
        b = self.pick(["0", "0", "-0.0", "1", f"-{a}", self.operand(shape, type, 0)])
        first, second = self.random.sample([a, b], 2)
        if self.chance(0.3):
            return f"{self.pick(['minimum', 'maximum'])}({first}, {second})"
        return f"where({a} {self.pick(['<', '<=', '>', '>=', '==', '!='])} {b}, {first}, {second})"

    def reduce(self, shape, type, depth):
        if len(shape) > 2 or type in ("f16", "bf16"):
            return None
        name, source = self.pick(REDUCTIONS[type])
        if not shape and self.chance(0.5):
            return f"{name}({self.value(self.shape(), source, depth)})"
        axis = self.random.randint(0, len(shape))
        larger = [*shape[:axis], self.size(shape), *shape[axis:]]
        return f"{name}({self.value(larger, source, depth)}, axis = {axis})"

    def slice(self, shape, type, depth):
        if not shape or math.prod(shape) > self.most_elements:
            return None
        axis = self.random.randrange(len(shape))
        step, start = self.pick([1, 1, 1, -1, 2]), self.pick([0, 1, 4])
        larger = list(shape)
        larger[axis] = start + shape[axis] * abs(step)
        part = f"{start}::{step}" if step > 0 else f"{shape[axis] - 1}::-1"
        part = self.moving_slice(larger[axis], shape[axis], step) or part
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
        if type != "int" or len(shape) != 1:
            return None
        scores = self.value([shape[0] + self.pick([0, self.size()])], self.pick(TYPES), depth)
        return f"topk({scores}, {shape[0]}, largest = {self.pick(['true', 'false'])})"

    def ranks(self, shape, type, depth):
        if type != "int" or len(shape) != 1 or shape[0] > (40 if self.nesting else 600):
            return None
        scores = self.value([shape[0], self.pick([1, 2, 3, 5])], self.pick(["real", "int"]), depth)
        return f"pareto_rank({scores}, enough = {self.random.randint(1, shape[0])})"

    def across_rows(self, shape, type, depth):
        """Reads other rows of a value that is too costly to compute twice, and so ends a kernel."""
        if not shape or not self.may_draw or type not in ("real", "f64", "int", "i64"):
            return None
        source = self.value(shape, type, depth)
        costly = (
            f"{source} / 3"
            if type in ("real", "f64")
            else f"{source} * {source} * 5 // 3 - 7 + gen"
        )
        fresh = self.declare("let", shape, type, costly).name
        if self.chance(0.3):
            fresh = self.declare("let", shape, type, costly.replace(source, f"{fresh}[::-1]")).name
        others = [f"{fresh}[::-1]", f"max({fresh}, axis = 0)", f"roll({fresh}, 1)", f"{fresh}[-1]"]
        return f"{self.value(shape, type, 0)} + {fresh} - {self.pick(others)}"

    def along_axis(self, shape, type, depth):
        if not shape or type in ("bool", "f16", "bf16"):
            return None
        name = self.pick(["cumsum", "sort", "argsort"] if type == "int" else ["cumsum", "sort"])
        source = self.value(shape, self.pick(TYPES) if name == "argsort" else type, depth)
        return f"{name}({source}, axis = {self.random.randrange(len(shape))})"

    def product(self, shape, type, depth):
        if type in ("bool", "f16", "bf16"):
            return None
        inner = self.size([max([1, *shape[-2:]]), *shape[:-2]])
        forms = [([*shape, inner], [inner])]
        if shape:
            forms += [([*shape[:-1], inner], [inner, shape[-1]])] * 2
        if len(shape) == 3:
            forms.append(([*shape[:2], inner], [shape[0], inner, shape[2]]))
        left, right = self.pick(forms)
        return f"{self.value(left, type, depth)} @ {self.value(right, type, depth)}"

    def scatter(self, shape, type, depth):
        if not shape:
            return None
        is_number = type not in ("bool", "f16", "bf16")
        name = self.pick(["scatter", "scatter_add", "scatter_min"]) if is_number else "scatter"
        leading = self.pick([[], [self.size(shape[1:])]])
        base, at = self.value(shape, type, depth), self.indices(leading, shape[0], depth - 1)
        if leading and leading[0] <= shape[0] and self.chance(0.5):
            # These all differ, so the compiler may make the updates in any order.
            order = f"argsort({self.value(shape[:1], 'real', depth - 1)})"
            at = f"{self.pick([order, order, f'arange({shape[0]})[::-1]'])}[:{leading[0]}]"
        rest = shape[1:]
        if rest and self.may_jump and self.chance(0.4):
            at, rest = f"({at}, {self.indices(leading, rest[0], depth - 1)})", rest[1:]
        values = self.operand(leading + rest, type, depth - 1)
        mask = f", mask = {self.value(leading, 'bool', 0)}" if self.chance(0.4) else ""
        return f"{name}({base}, {at}, {values}{mask})"

    def returns(self, shape, type, depth):
        """The rest of a function's body."""
        if self.chance(0.6):
            for _ in range(self.pick([1, 1, 2])):
                own = self.pick([(shape, type), (self.shape(), self.pick(TYPES))])
                self.declare("var", *own, self.value(*own, 0))
            self.statements(depth)
        if self.may_jump and self.nesting < 3 and self.chance(0.2):
            counter = Variable(self.name("i"), [], "int")
            with self.block(f"for {counter.name} in 0..3", counter, repeats=True):
                self.jump(f"return {self.value(shape, type, 1)}")
        if self.chance(0.15):
            with self.block(f"if {self.value([], 'bool', 1)}"):
                self.lines.append(f"return {self.value(shape, type, 1)}")
        self.lines.append(f"return {self.value(shape, type, depth)}")

    def rows(self, shape, type, depth):
        """An objective or a map."""
        if not shape or not self.may_draw or self.nesting > 2 or shape[0] > MOST_ELEMENTS:
            return None
        name, own = self.name("fn"), self.pick([[], [self.size(shape)], [self.size(shape)]])
        row = Variable(self.name("x"), own, self.pick(TYPES))
        population = self.value([shape[0], *own], row.type, depth - 1)
        is_objective = self.chance(0.5)
        heading = f"{'objective' if is_objective else 'fn'} {name}({row.name}: {own})"
        with self.block(heading, row, is_function=True, repeats=True):
            self.returns(shape[1:], type, max(depth, 1))
        if not is_objective:
            return f"map({name}, {population})"
        mask = f", active = {self.value(shape[:1], 'bool', 1)}" if self.chance(0.3) else ""
        return f"{name}({population}{mask})"

    def call(self, shape, type, depth):
        if not self.may_draw or self.nesting > 2:
            return None
        name, argument = self.name("fn"), Variable(self.name("x"), shape, type)
        given = self.value(shape, type, depth - 1)
        role = self.pick(["fn", "mutation", "crossover"])
        with self.block(f"{role} {name}({argument.name})", argument, is_function=True):
            self.returns(shape, type, depth)
        return f"{name}({given})"

    def assignment(self, depth):
        target = self.pick(self.assignable)
        shape, part = target.shape, ""
        if self.chance(0.5):
            self.declare("let", shape, target.type, target.name)
            self.budget += 1
        if shape and self.chance(0.35):
            length, rest = shape[0], shape[1:]
            first, leading = self.random.randrange(length), self.pick([[], [], [self.size(rest)]])
            part, shape = self.pick(
                [
                    (f"[{first}]", rest),
                    (f"[{first}:]", [length - first, *rest]),
                    ("[::2]", [(length + 1) // 2, *rest]),
                    *[(None, leading + rest)] * 3,
                ]
            )
            part = part or f"[{self.indices(leading, length, 1)}]"
        elif shape and self.may_move and self.chance(0.4):
            step = self.pick([1, 1, -1, 2])
            counts = [self.random.randint(1, (n + 1) // 2) for n in shape]
            slices = [self.moving_slice(*pair, step) for pair in zip(shape, counts, strict=True)]
            shape = [k if each else n for each, k, n in zip(slices, counts, shape, strict=True)]
            part = f"[{', '.join(each or ':' for each in slices)}]"
        value = self.value(shape, target.type, depth)
        if not part and self.chance(0.45):
            value = self.across_rows(shape, target.type, 0) or value
        # Most assignments build on the old value, so that the earlier ones still matter.
        if not part and self.chance(0.65):
            old = self.value(shape, target.type, 0) if self.chance(0.3) else target.name
            mixed = f"{value} != {old}" if target.type == "bool" else f"{value} * 3 - {old}"
            value = f"{target.type}({mixed})"
        updates = self.may_jump and target.type != "bool" and target.type[-2:] != "16"
        symbol = self.pick(["=", "=", "+=", "-=", "*="]) if updates else "="
        self.lines.append(f"{target.name}{part} {symbol} {value}")
        if self.may_jump and self.chance(0.1):
            self.lines.append(f"print({target.name})")

    def jump(self, statement):
        with self.block(f"if {self.value([], 'bool', 1)}"):
            self.lines.append(statement)

    def passes(self, depth):
        """The body of a loop."""
        self.statements(depth)
        if self.may_jump and self.chance(0.5):
            self.jump(self.pick(["break", "continue"]))
            self.statements(depth - 1)

    def statements(self, depth):
        for _ in range(self.pick([1, 1, 2, 3]) if self.count < self.budget else 1):
            kind = self.pick(["="] * 14 + ["if", "if", "for", "for", "while", "while", "seed"])
            if kind == "=" or depth <= 0 or self.nesting > 2 or self.count > self.budget + 3:
                self.assignment(self.random.randint(0, max(depth, 0)) + 1)
            elif kind == "if":
                with self.block(f"if {self.value([], 'bool', 1)}"):
                    self.statements(depth - 1)
                if self.chance(0.4):
                    with self.block("else"):
                        self.statements(depth - 1)
            elif kind == "for":
                counter = Variable(self.name("i"), [], "int")
                end = self.pick([1, 3, None]) or f"{self.value([], 'int', 1)} % 4"
                with self.block(f"for {counter.name} in 0..{end}", counter, repeats=True):
                    self.passes(depth - 1)
            elif kind == "while":
                counter, going = Variable(self.name("c"), [], "int"), self.name("g")
                self.lines += [f"var {counter.name} = 0", f"var {going} = true"]
                with self.block(f"while {going} and {counter.name} < 3", counter, repeats=True):
                    self.statements(depth - 1)
                    if self.may_jump and self.chance(0.3):
                        self.jump("break")
                    self.lines.append(f"{going} = {self.value([], 'bool', 1)}")
                    self.lines.append(f"{counter.name} = {counter.name} + 1")
            else:
                with self.block(f"with seed({self.value([], 'int', 0)})"):
                    self.statements(depth - 1)

    def program(self):
        self.declare("param", [], "real", "0.75")
        self.known.append(Variable("gen", [], "int"))
        if self.chance(0.1):
            self.known.append(Variable("evaluations", [], "i64"))
        shape, type = self.shape(), self.pick(TYPES)
        if len(self.sizes) == 4:
            shape, type = self.sizes[1:3], self.pick(["real", "real", "int", "f64"])
        for _ in range(self.pick([1, 2, 2, 3])):
            if self.chance(0.3):
                shape, type = self.shape(), self.pick(TYPES)
            first = self.value(shape, type, 0) if self.chance(0.2) else self.leaf(shape, type, 0)
            self.declare("state", shape, type, first)
        self.budget += self.count
        with self.block("generation"):
            self.statements(self.pick([1, 2, 2, 3]))
            if self.chance(0.7):
                self.assignment(1)
        self.may_draw, self.budget = False, self.count + 2
        for _ in range(self.pick([0, 0, 0, 0, 1, 2])):
            shape, type = self.shape()[:1], self.pick(TYPES)
            self.declare("track", shape, type, self.value(shape, type, 1))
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
    Generator.ranks,
    *[Generator.choice_of_compared] * 2,
    *[Generator.across_rows] * 5,
    Generator.along_axis,
    Generator.product,
    Generator.scatter,
    *[Generator.rows] * 2,
    Generator.call,
]
# Half of the time, a built-in here stands for any in the table with its types and its cost.
UNARY = ["abs", "floor", "ceil", "round", "sin", "cos", "tanh", "exp", "sinpi", "tan", "sign", "-"]
ELEMENTWISE = {
    "real": [
        *[(f"{{}} {symbol} {{}}", "real", "number") for symbol in [*"++--***/%", "//"]],
        *[(f"{name}({{}})", "real") for name in UNARY],
        *[(f"{name}({{}}, {{}})", "real", "real") for name in ("minimum", "maximum", "atan2")],
        *[("where({}, {}, {})", "bool", "real", "real")] * 3,
        ("sqrt(abs({}))", "real"),
        ("log({})", "real"),
        ("abs({}) ** {}", "real", "real"),
        ("fma({}, {}, {})", "real", "real", "real"),
        *[("real({})", "any")] * 2,
    ],
    "int": [
        *[(f"{{}} {symbol} {{}}", "int", "int") for symbol in "+-*"],
        *[(f"{{}} {symbol} (2 * {{}} + 1)", "int", "int") for symbol in ("//", "%")],
        *[(f"{name}({{}}, {{}})", "int", "int") for name in ("minimum", "maximum")],
        ("where({}, {}, {})", "bool", "int", "int"),
        ("int(where(isnan({0}), 0, {0} * 3))", "real"),
        ("abs({})", "int"),
        ("int({})", "bool"),
        ("int({} * 3000000001 // 7)", "i64"),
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
    "f64": [(name, "f64") for name in ("sum", "prod", "min", "max", "median")],
    "i64": [(name, "i64") for name in ("sum", "prod", "min", "max")],
    "bool": [("any", "bool"), ("all", "bool")],
}


def generate(seed):
    return Generator(seed).program()
