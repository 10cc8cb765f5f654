"""Serves TwoOpt.c, from each C compiler at hand, at two levels of optimisation."""

import ctypes
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from agreement import largest_difference, saved_values
from serving import Work, serve

SOURCE = Path(__file__).with_name("TwoOpt.c")
COMPILERS = ("gcc", "clang-22")
LEVELS = ("-O2", "-O3 -march=native")


class TwoOpt:
    def __init__(self, work: Work, command: str) -> None:
        self.saved = saved_values(work)
        self.tours = np.empty_like(self.saved["X"])
        with tempfile.TemporaryDirectory() as folder:
            library = f"{folder}/two_opt.so"
            options = [f"-DCITIES={self.tours.shape[1]}", "-shared", "-fPIC", "-o", library]
            subprocess.run([*command.split(), *options, SOURCE], check=True)
            self.improve = ctypes.CDLL(library).improve

    def start(self) -> None:
        """Every generation starts from the same tours."""

    def advance(self, generations: int) -> None:
        arrays = self.saved["seen_dist"], self.saved["X"], self.tours
        for _ in range(generations):
            self.improve(len(self.tours), *(ctypes.c_void_p(a.ctypes.data) for a in arrays))

    def reached(self) -> float:
        return float(self.saved["seen_dist"][self.tours, np.roll(self.tours, 1, axis=1)].sum())

    def difference(self) -> float:
        return largest_difference(self.tours, self.saved["Y"])


def make_variants(work: Work) -> dict[str, TwoOpt]:
    commands = [f"{name} {level}" for name in filter(shutil.which, COMPILERS) for level in LEVELS]
    if not commands:
        raise FileNotFoundError(f"there is no C compiler: install {' or '.join(COMPILERS)}")
    return {command: TwoOpt(work, command) for command in commands}


if __name__ == "__main__":
    serve(make_variants)
