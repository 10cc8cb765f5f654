"""A program of the forms that compilers fold into other instructions, on zeros, NaNs and more."""

from itertools import product

SPECIAL = "[0.0, -0.0, nan, inf, -inf, 1.0, -1.0, 1e-41]"
CONSTANTS = ["0.0", "-0.0", "1.0", "inf", "nan"]
# The last two are known to be no NaN, and the last to be no less than 0.
OPERANDS = ["x", "-x", "-x.type(i)", "abs(x.type(i))"]


def forms():
    for a, b in [*product(OPERANDS, CONSTANTS), ("x", "y"), ("x.type(i)", "-x.type(j)")]:
        for symbol in ("<", "<=", ">", ">=", "==", "!="):
            yield f"where({a} {symbol} {b}, {a}, {b})"
            yield f"where({a} {symbol} {b}, {b}, {a})"
        for name in ("minimum", "maximum"):
            yield from (f"{name}({a}, {b})", f"{name}({b}, {a})")
    for symbol, zero in product(("<", "<=", ">", ">=", "==", "!="), ("0.0", "-0.0")):
        yield f"where(x {symbol} {zero}, -x, x)"
        yield f"where(x {symbol} {zero}, x, 0 - x)"
        yield f"where(x {symbol} {zero}, x, -{zero})"
        yield f"where(not x {symbol} {zero}, x, {zero})"
        yield f"x.type(where(f32(x) {symbol} {zero}, f64(f32(x)), {zero}))"
    for c in CONSTANTS:
        yield from (f"x + {c}", f"{c} - x", f"x * {c}", f"{c} / x", f"fma(x, {c}, y)")
        yield from (f"fma(x, y, {c})", f"clamp(x, {c}, 1)", f"clamp(-x.type(i), -1, {c})")
    yield from ("x - x", "-(x - y)", "-x + y", "-x - y", "-(x * y)", "-fma(x, y, x)", "sqrt(-x)")
    yield from ("fma(-x, y, -x)", "x.type(int(clamp(x.type(i) / -4, -1, 1)))", "round(x / -4)")
    yield from ("sign(x)", "floor(-x)", "ceil(x / 4)", "abs(x) * sign(y)", "x * x.type(y > 0)")


def program(share, shares):
    """Takes every so many of the forms."""
    chosen = list(forms())[share::shares]
    lines = [
        f"state x = {SPECIAL}[arange(64) % 8]",
        f"state y = {SPECIAL}[arange(64) // 8]",
        "state i = arange(64) % 3 - 1",
        "state j = arange(64) // 3 % 3 - 1",
        *[f"state s{number} = x" for number in range(len(chosen))],
        "generation {",
        "  x = roll(x, 1)\n  y = roll(y, 1)\n  i = roll(i, 1)\n  j = roll(j, 1)",
        *[f"  s{number} = {form}" for number, form in enumerate(chosen)],
        "}",
    ]
    return "\n".join(lines) + "\n"
