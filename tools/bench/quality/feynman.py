"""Equations of the Feynman Lectures on Physics, and data that are generated from them.

The idea is that of Udrescu and Tegmark (2020), "AI Feynman: a physics-inspired method for symbolic
regression". Their files are not used, so the ranges here need not be theirs. gp's defaults were
chosen on every second equation, and the others are reported.
"""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_FUNCTIONS = {"sqrt": np.sqrt, "exp": np.exp, "log": np.log, "sin": np.sin, "cos": np.cos}


class Equation(NamedTuple):
    name: str
    formula: str
    # Of the variables that are not from 1 to 5.
    ranges: dict[str, tuple[float, float]]

    @property
    def variables(self) -> list[str]:
        return sorted(set(re.findall(r"[a-zA-Z]\w*", self.formula)) - {*_FUNCTIONS, "pi"})

    def sample(
        self, rows: int, seed: int, widening: float = 1
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """`widening` divides each range's lower end and multiplies its upper one."""
        random, columns = np.random.default_rng(seed), {}
        for name in self.variables:
            low, high = self.ranges.get(name, (1, 5))
            columns[name] = random.uniform(low / widening, high * widening, rows)
        with np.errstate(all="ignore"):
            y = eval(self.formula, {**_FUNCTIONS, "pi": np.pi, **columns})
        return np.column_stack(list(columns.values()))[np.isfinite(y)], y[np.isfinite(y)]


def _equation(name: str, formula: str, **ranges: tuple[float, float]) -> Equation:
    return Equation(name, formula, ranges)


_LOW, _MIDDLE, _HIGH = (1, 2), (1, 3), (3, 10)

_ALL = [
    _equation("I.6.2", "exp(-(t/s)**2/2)/(sqrt(2*pi)*s)", s=_MIDDLE, t=_MIDDLE),
    _equation("I.6.2b", "exp(-((t-u)/s)**2/2)/(sqrt(2*pi)*s)", s=_MIDDLE, t=_MIDDLE, u=_MIDDLE),
    _equation("I.8.14", "sqrt((x2-x1)**2+(y2-y1)**2)"),
    _equation("I.10.7", "m/sqrt(1-v**2/c**2)", v=_LOW, c=_HIGH),
    _equation("I.11.19", "x1*y1+x2*y2+x3*y3"),
    _equation("I.12.2", "q1*q2/(4*pi*e*r**2)"),
    _equation("I.12.11", "q*(E+B*v*sin(t))"),
    _equation("I.13.4", "m*(v**2+u**2+w**2)/2"),
    _equation("I.13.12", "G*m1*m2*(1/r2-1/r1)"),
    _equation("I.15.3x", "(x-u*t)/sqrt(1-u**2/c**2)", x=(5, 10), u=_LOW, c=(3, 20), t=_LOW),
    _equation("I.15.10", "m*v/sqrt(1-v**2/c**2)", v=_LOW, c=_HIGH),
    _equation("I.16.6", "(u+v)/(1+u*v/c**2)"),
    _equation("I.18.4", "(m1*r1+m2*r2)/(m1+m2)"),
    _equation("I.18.14", "m*r*v*sin(t)"),
    _equation("I.24.6", "m*(w**2+u**2)*x**2/4", m=_MIDDLE, w=_MIDDLE, u=_MIDDLE, x=_MIDDLE),
    _equation("I.27.6", "1/(1/d1+n/d2)"),
    _equation("I.29.16", "sqrt(x1**2+x2**2-2*x1*x2*cos(t1-t2))"),
    _equation("I.30.3", "I*sin(n*t/2)**2/sin(t/2)**2"),
    _equation("I.32.5", "q**2*a**2/(6*pi*e*c**3)"),
    _equation("I.34.1", "w/(1-v/c)", v=_LOW, c=_HIGH),
    _equation("I.34.14", "(1+v/c)/sqrt(1-v**2/c**2)*w", v=_LOW, c=_HIGH),
    _equation("I.37.4", "I1+I2+2*sqrt(I1*I2)*cos(d)"),
    _equation("I.38.12", "e*h**2/(pi*m*q**2)"),
    _equation("I.39.11", "p*V/(g-1)", g=(2, 5)),
    _equation("I.40.1", "n*exp(-m*g*x/(k*T))"),
    _equation("I.41.16", "h*w**3/(pi**2*c**2*(exp(h*w/(k*T))-1))"),
    _equation("I.44.4", "n*k*T*log(V2/V1)"),
    _equation("I.47.23", "sqrt(g*p/r)"),
    _equation("I.48.2", "m*c**2/sqrt(1-v**2/c**2)", v=_LOW, c=_HIGH),
    _equation("I.50.26", "x*(cos(w*t)+a*cos(w*t)**2)", x=_MIDDLE, w=_MIDDLE, t=_MIDDLE, a=_MIDDLE),
    _equation("II.2.42", "k*(T2-T1)*A/d"),
    _equation("II.6.11", "p*cos(t)/(4*pi*e*r**2)", p=_MIDDLE, t=_MIDDLE, e=_MIDDLE, r=_MIDDLE),
    _equation("II.6.15b", "3*p*cos(t)*sin(t)/(4*pi*e*r**3)", t=_MIDDLE, r=_MIDDLE),
    _equation("II.11.3", "q*E/(m*(u**2-w**2))", u=(3, 5), w=_LOW),
    _equation("II.11.17", "n*(1+p*E*cos(t)/(k*T))", t=_MIDDLE, k=_MIDDLE, T=_MIDDLE),
    _equation("II.11.27", "n*a/(1-n*a/3)*e*E", n=(0, 1), a=(0, 1), e=_LOW, E=_LOW),
    _equation("II.21.32", "q/(4*pi*e*r*(1-v/c))", v=_LOW, c=_HIGH),
    _equation("II.24.17", "sqrt(w**2/c**2-pi**2/d**2)", w=(4, 6), c=_LOW, d=(2, 4)),
    _equation("II.35.18", "n/(exp(m*B/(k*T))+exp(-m*B/(k*T)))", m=_MIDDLE, B=_MIDDLE),
    _equation("II.38.14", "Y/(2*(1+s))"),
    _equation("III.4.32", "1/(exp(h*w/(2*pi*k*T))-1)"),
    _equation("III.8.54", "sin(2*pi*E*t/h)**2", E=_LOW, t=_LOW, h=(1, 4)),
    _equation("III.10.19", "m*sqrt(Bx**2+By**2+Bz**2)"),
    _equation("III.14.14", "I*(exp(q*V/(k*T))-1)", q=_LOW, V=_LOW, k=_LOW, T=_LOW),
    _equation("III.15.12", "2*U*(1-cos(k*d))"),
    _equation("III.17.37", "b*(1+a*cos(t))"),
    _equation("III.19.51", "-m*q**4/(8*e**2*h**2*n**2)"),
    _equation("III.21.20", "-r*q*A/m"),
]
TUNING, REPORTED = _ALL[::2], _ALL[1::2]
