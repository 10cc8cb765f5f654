"""Shows how the time to compile grows with a program, for each way in which programs grow."""

import argparse
import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from measuring import BIN, markdown_table

POPULATION = "state X = normal([64, 32])\n"


def each(count: int, pattern: str, separator: str = "\n") -> str:
    """The pattern for each number `i`, and the next, `j`."""
    return separator.join(pattern.format(i=i, j=i + 1) for i in range(count))


def generation(body: str) -> str:
    return f"generation {{\n{body}\n}}\n"


def fields(n: int) -> str:
    return (
        f"state s = {{{each(n, 'f{i}: normal([64, 8])', ', ')}}}\nstate F = zeros([64])\n"
    ) + generation(
        f"let t = {{{each(n, 'f{i}: s.f{i} + 0.1 * normal([64, 8])', ', ')}}}\n"
        "let G = fold(fn(total, f, place) = total + sum(f.value ** 2, axis = 1), 0, fields(t))\n"
        "s = where(G < F, t, s)\n"
        "F = minimum(F, G)"
    )


def scalar_fields(n: int) -> str:
    return f"state s = {{{each(n, 'f{i}: {i}.5', ', ')}}}\n" + generation(
        each(n, "s.f{i} = s.f{i} * 0.5 + uniform([])")
    )


def selected_fields(n: int) -> str:
    return f"state s = {{{each(n, 'f{i}: normal([64])', ', ')}}}\n" + generation(
        "s = s[topk(s.f0 + normal([64]), 64)]"
    )


def states(n: int) -> str:
    return f"{each(n, 'state x{i} = normal([64, 32])')}\n" + generation(
        each(n, "x{i} = x{i} * 0.5 + normal([64, 32])")
    )


def tracks(n: int) -> str:
    return POPULATION + generation("X = X * 0.9") + each(n, "track t{i} = mean(X * {i}.5)")


def kernels(n: int) -> str:
    return POPULATION + generation(each(n, "X = X[topk(sum(X, axis = 1), 64)] * 0.5 + {i}"))


def lets(n: int) -> str:
    return POPULATION + generation(
        f"let a0 = X\n{each(n, 'let a{j} = a{i} * 0.5 + {i}')}\nX = a{n}"
    )


def folded(n: int) -> str:
    return POPULATION + generation(f"X = fold(fn(x, i, place) = x * 0.5 + i, X, arange({n}))")


def folded_scalar(n: int) -> str:
    return "state x = 1.0\n" + generation(f"x = fold(fn(x, i, place) = x + i, x, arange({n}))")


def elements(n: int) -> str:
    body = each(n, "total = total + x[{i}] * x[{j}]")
    return (
        f"objective f(x: [d]) {{\nvar total = 0.0\n{body}\nreturn total\n}}\n"
        f"state X = normal([64, {n + 1}])\nstate F = f(X)\n"
    ) + generation("X = X * 0.5\nF = f(X)")


def listed(n: int) -> str:
    return f"state x = normal([{n + 1}])\n" + generation(
        f"x = [{each(n, 'x[{j}] - x[{i}]', ', ')}, 1]"
    )


def assignments(n: int) -> str:
    return f"state x = normal([{n + 1}])\n" + generation(each(n, "x[{j}] = x[{i}] * 0.5"))


def layers(n: int) -> str:
    return POPULATION + "let W = normal([32, 32])\n" + generation(each(n, "X = tanh(X @ W)"))


def loops(n: int) -> str:
    return POPULATION + generation(each(n, "for i in 0..gen {{ X = X * 0.5 + {i} }}"))


def branches(n: int) -> str:
    body = each(n, "if y > {i} {{ y = y * 0.5 + x[int(y) % 32] }}")
    return f"fn f(x) {{\nvar y = x[0]\n{body}\nreturn x + y\n}}\n{POPULATION}" + generation(
        "X = map(f, X)"
    )


def calls(n: int) -> str:
    """Nested 50 deep."""
    chain = each(50, "fn f{j}(x) = f{i}(x) * 0.5")
    return f"fn f0(x) = x + 1\n{chain}\n{POPULATION}" + generation(each(n, "X = f50(X)"))


# Each with its smaller size.
PROGRAMS: dict[str, tuple[Callable[[int], str], int]] = {
    "fields": (fields, 30),
    "scalar-fields": (scalar_fields, 100),
    "selected-fields": (selected_fields, 100),
    "states": (states, 30),
    "tracks": (tracks, 30),
    "kernels": (kernels, 30),
    "lets": (lets, 1600),
    "fold": (folded, 1600),
    "scalar-fold": (folded_scalar, 1600),
    "elements": (elements, 300),
    "list": (listed, 100),
    "assignments": (assignments, 100),
    "layers": (layers, 20),
    "loops": (loops, 30),
    "branches": (branches, 100),
    "calls": (calls, 20),
}


def processor_seconds(command: list[str], most_seconds: float) -> float | None:
    """Of all its threads; None if it took too long."""

    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = so_far()
    try:
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True, timeout=most_seconds)
    except subprocess.TimeoutExpired:
        return None
    return so_far() - before


def cells(name: str, folder: Path, options: argparse.Namespace) -> list[str]:
    write, small = PROGRAMS[name]
    path, bundle = folder / "program.evo", folder / "program.evob"
    command = [str(options.bin / "evoc"), "compile", str(path), "-o", str(bundle), "--no-cache"]
    command += ["--target", options.target, *(["--cpu", "native"] * (options.target == "cpu"))]
    times = []
    for size in (small, options.growth * small):
        path.write_text(write(size))
        times.append(processor_seconds(command, options.timeout))
    first, second = times
    shown = [f"over {options.timeout:g}" if time is None else f"{time:.2f}" for time in times]
    ratio = f"{second / first:.1f}" if first and second else ""
    return [name, f"{small:,}", shown[0], f"{options.growth * small:,}", shown[1], ratio]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(PROGRAMS)}")
    parser.add_argument("--bin", type=Path, default=BIN, help="the folder with evoc")
    parser.add_argument("--target", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--growth", type=int, default=10, help="the larger size over the smaller")
    parser.add_argument("--timeout", type=float, default=120, help="in seconds, for one program")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in PROGRAMS]:
        parser.error(f"there is no program '{unknown[0]}'")
    with tempfile.TemporaryDirectory() as folder:
        rows = [cells(name, Path(folder), options) for name in options.names or PROGRAMS]
    heading = ["Program", "Size", "Processor seconds", "Size", "Processor seconds", "Ratio"]
    print(markdown_table(heading, rows))


if __name__ == "__main__":
    main()
