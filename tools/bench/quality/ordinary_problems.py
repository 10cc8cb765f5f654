"""Ordinary problems with known least values, of the kinds that users bring to `minimize`.

The fits are from NIST's Statistical Reference Datasets, with its certified least values.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Function = Callable[[Any], Any]


class Problem(NamedTuple):
    f: Function
    bounds: Any
    least: float
    # How far above the least value a result is still right.
    slack: float
    x0: Any = None

    def is_solved_by(self, score: float) -> bool:
        return bool(score <= self.least + self.slack)


def fit(model: Callable[[Any, Any], Any], x: Any, y: Any) -> Function:
    x, y = (np.array(each.split() if isinstance(each, str) else each, float) for each in (x, y))
    return lambda p: np.sum((y - model(p, x)) ** 2)


def rise(p: Any, x: Any) -> Any:
    return p[0] * (1 - np.exp(-p[1] * x))


def rosenbrock(x: Any) -> Any:
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def rastrigin(x: Any) -> Any:
    return np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x))


def schwefel(x: Any) -> Any:
    return np.sum(418.9828872724338 - x * np.sin(np.sqrt(abs(x))))


def easom(x: Any) -> Any:
    return -np.cos(x).prod() * np.exp(-np.sum((x - np.pi) ** 2))


def in_cube(outside: float) -> Function:
    return lambda x: np.sum((x - 3) ** 2) - 1 if np.all(abs(x - 3) < 1) else outside


def ackley(x: Any) -> Any:
    ripples = np.e - np.exp(np.mean(np.cos(2 * np.pi * x)))
    return 20 - 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2))) + ripples


def griewank(x: Any) -> Any:
    return 1 + x @ x / 4000 - np.prod(np.cos(x / np.sqrt(np.arange(1, x.size + 1))))


def michalewicz(x: Any) -> Any:
    return -np.sum(np.sin(x) * np.sin(np.arange(1, x.size + 1) * x**2 / np.pi) ** 20)


def eggholder(x: Any) -> Any:
    a, b = x[0], x[1] + 47
    return -b * np.sin(np.sqrt(abs(a / 2 + b))) - a * np.sin(np.sqrt(abs(a - b)))


def shekel(x: Any) -> Any:
    centres = np.array([[4] * 4, [1] * 4, [8] * 4, [6] * 4, [3, 7, 3, 7]])
    return -np.sum(1 / (np.sum((x - centres) ** 2, axis=1) + np.array([0.1, 0.2, 0.2, 0.4, 0.4])))


def himmelblau(x: Any) -> Any:
    return (x[0] ** 2 + x[1] - 11) ** 2 + (x[0] + x[1] ** 2 - 7) ** 2


def turned(f: Function, variables: int) -> Function:
    """`f` with its minimum at 0.7, behind a reflection that mixes all the variables."""
    normal = np.sin(np.arange(1, variables + 1)) + 0.5
    mirror = np.eye(variables) - 2 * np.outer(normal, normal) / (normal @ normal)
    return lambda x: f(mirror @ (x - 0.7))


MISRA = (
    "77.6 114.9 141.1 190.8 239.9 289 332.8 378.4 434.8 477.3 536.8 593.1 689.1 760",
    "10.07 14.73 17.94 23.93 29.61 35.18 40.02 44.82 50.76 55.05 61.01 66.4 75.47 81.78",
)
misra1a = fit(rise, *MISRA)
misra1b = fit(lambda p, x: p[0] * (1 - (1 + p[1] * x / 2) ** -2), *MISRA)
misra1d = fit(lambda p, x: p[0] * p[1] * x / (1 + p[1] * x), *MISRA)
boxbod = fit(rise, "1 2 3 5 7 10", "109 149 149 191 213 224")
mgh09 = fit(
    lambda p, x: p[0] * (x * x + x * p[1]) / (x * x + x * p[2] + p[3]),
    "4 2 1 0.5 0.25 0.167 0.125 0.1 0.0833 0.0714 0.0625",
    "0.1957 0.1947 0.1735 0.16 0.0844 0.0627 0.0456 0.0342 0.0323 0.0235 0.0246",
)
mgh10 = fit(
    lambda p, x: p[0] * np.exp(p[1] / (x + p[2])),
    np.arange(50, 126, 5),
    "34780 28610 23650 19630 16370 13720 11540 9744 8261 7030 6005 5147 4427 3820 3307 2872",
)
mgh17 = fit(
    lambda p, x: p[0] + p[1] * np.exp(-x * p[3]) + p[2] * np.exp(-x * p[4]),
    np.arange(0, 321, 10),
    """0.844 0.908 0.932 0.936 0.925 0.908 0.881 0.85 0.818 0.784 0.751 0.718 0.685 0.658 0.628
    0.603 0.58 0.558 0.538 0.522 0.506 0.49 0.478 0.467 0.457 0.448 0.438 0.431 0.424 0.42 0.414
    0.411 0.406""",
)
danwood = fit(
    lambda p, x: p[0] * x ** p[1],
    "1.309 1.471 1.49 1.565 1.611 1.68",
    "2.138 3.421 3.597 4.34 4.882 5.66",
)
rat42 = fit(
    lambda p, x: p[0] / (1 + np.exp(p[1] - p[2] * x)),
    "9 14 21 28 42 57 63 70 79",
    "8.93 10.8 18.59 22.33 39.35 56.11 61.73 64.62 67.08",
)
rat43 = fit(
    lambda p, x: p[0] / (1 + np.exp(p[1] - p[2] * x)) ** (1 / p[3]),
    np.arange(1, 16),
    """16.08 33.83 65.8 97.2 191.55 326.2 386.87 520.53 590.03 651.92 724.93 699.56 689.96 637.56
    717.41""",
)
GRID = np.linspace(400, 500, 41)
peak = fit(
    lambda p, x: p[0] * np.exp(-(((x - p[1]) / p[2]) ** 2)),
    GRID,
    np.exp(-(((GRID - 451) / 6) ** 2)),
)
TIMES = np.linspace(0, 10, 60)
wave = fit(lambda p, t: p[0] * np.sin(p[1] * t + p[2]), TIMES, 2 * np.sin(7.3 * TIMES + 1))

# `auto` was designed with these in view.
FIRST = {
    "Misra1a": Problem(misra1a, [(0, 1e4), (0, 1)], 0.12455138894, 1e-4),
    "Misra1a, no bounds": Problem(misra1a, None, 0.12455138894, 1e-4, [250, 5e-4]),
    "BoxBOD": Problem(boxbod, [(0, 1000), (0, 100)], 1168.0088766, 1),
    "BoxBOD, from its optimum": Problem(
        boxbod, [(0, 1000), (0, 100)], 1168.0088766, 1, [213.80940889, 0.54723748542]
    ),
    "MGH09": Problem(mgh09, [(-5, 5)] * 4, 3.0750560385e-4, 3e-7),
    "Rastrigin": Problem(lambda x: rastrigin(x - 1.3), [(-5.12, 5.12)] * 5, 0, 1e-3),
    "Schwefel": Problem(schwefel, [(-500, 500)] * 5, 0, 1e-2),
    "Easom": Problem(easom, [(-100, 100)] * 2, -1, 1e-3),
    "A penalty outside a cube": Problem(in_cube(1e10), [(-5, 5)] * 3, -1, 1e-3),
    "NaN outside a cube": Problem(in_cube(np.nan), [(-5, 5)] * 3, -1, 1e-3),
    "Generous bounds": Problem(lambda x: np.sum((x - 1) ** 2), [(-1e12, 1e12)] * 3, 0, 1e-6),
    "A large offset": Problem(lambda x: rosenbrock(x) + 1e9, [(-5, 5)] * 2, 1e9, 1e-3),
    "Tiny scores": Problem(lambda x: 1e-18 * rosenbrock(x), [(-5, 5)] * 10, 0, 1e-24),
    "Pascals beside a ratio": Problem(
        lambda x: (x[0] / 2.1e11 - 1) ** 2 + (x[1] - 0.3) ** 2, None, 0, 1e-8, [1e11, 0.2]
    ),
}

# Others of the same kinds, to which its settings were not fitted.
SECOND = {
    "Misra1b": Problem(misra1b, [(0, 1e5), (0, 10)], 7.5464681533e-2, 1e-4),
    "Misra1d, no bounds": Problem(misra1d, None, 5.6419295283e-2, 1e-4, [500, 1e-4]),
    "DanWood": Problem(danwood, [(-100, 100)] * 2, 4.3173084083e-3, 4e-6),
    "Rat42": Problem(rat42, [(0, 1000), (0, 100), (0, 10)], 8.0565229338, 1e-2),
    "Rat43, no bounds": Problem(rat43, None, 8786.404908, 9, [100, 10, 1, 1]),
    "MGH10, no bounds": Problem(mgh10, None, 87.945855171, 0.1, [0.02, 4000, 250]),
    "MGH17": Problem(mgh17, [(-10, 10)] * 3 + [(0, 1)] * 2, 5.4648946975e-5, 5e-8),
    "A narrow peak's fit": Problem(peak, [(0, 100), (0, 1000), (0.1, 100)], 0, 1e-6),
    "A sine's fit": Problem(wave, [(0, 10), (0, 15), (-np.pi, np.pi)], 0, 1e-6),
    "Ackley": Problem(lambda x: ackley(x - 11), [(-32, 32)] * 8, 0, 1e-3),
    "Griewank": Problem(lambda x: griewank(x - 150), [(-600, 600)] * 4, 0, 1e-3),
    "Michalewicz": Problem(michalewicz, [(0, np.pi)] * 5, -4.687658, 1e-3),
    "Eggholder": Problem(eggholder, [(-512, 512)] * 2, -959.6407, 1e-2),
    "Shekel": Problem(shekel, [(0, 10)] * 4, -10.1532, 1e-3),
    "Rastrigin, turned": Problem(turned(rastrigin, 4), [(-5, 5)] * 4, 0, 1e-3),
    "Rastrigin, no bounds": Problem(lambda x: rastrigin(x - 1.3), None, 0, 1e-3, [4, -3, 2]),
    "Four equal minima": Problem(himmelblau, [(-6, 6)] * 2, 0, 1e-8),
    "Steps": Problem(lambda x: np.sum(np.floor(x - 6.5) ** 2), [(-100, 100)] * 5, 0, 0),
    "A capped bowl": Problem(lambda x: min(np.sum((x + 7) ** 2), 1), [(-10, 10)] * 3, 0, 1e-6),
    "Infinite outside a ball": Problem(
        lambda x: rosenbrock(x) if np.sum((x - 1) ** 2) < 1 else np.inf, [(-20, 20)] * 2, 0, 1e-6
    ),
    "An idle variable": Problem(lambda x: rosenbrock(x[:2]), [(-5, 5)] * 3, 0, 1e-8),
    "Kinks": Problem(turned(lambda x: np.max(abs(x)), 5), [(-5, 5)] * 5, 0, 1e-6),
    "Farads beside ohms": Problem(
        lambda x: np.log(x[0] * x[1] / 1e-6) ** 2 + np.log(x[1] / 4700) ** 2,
        [(1e-15, 1), (1, 1e9)],
        0,
        1e-8,
    ),
    "A date in seconds": Problem(
        lambda x: (x[0] - 1700000123.4) ** 2 + (x[1] - 2) ** 2, None, 0, 1e-6, [1.7e9, 1]
    ),
    "Huge scores": Problem(lambda x: 1e30 * (rosenbrock(x) - 1e6), [(-5, 5)] * 4, -1e36, 1e26),
    "On the bounds": Problem(lambda x: np.sum((x - [-1, 0.5, 3]) ** 2), [(0, 1)] * 3, 5, 1e-8),
    "One variable": Problem(
        lambda x: np.sin(x[0]) + np.sin(10 * x[0] / 3), [(2.7, 7.5)], -1.899599, 1e-5
    ),
    "30 variables": Problem(
        turned(lambda x: np.logspace(0, 4, 30) @ x**2, 30), [(-5, 5)] * 30, 0, 1e-8
    ),
}
