"""A compiled program, from which runs start."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from . import _runtime
from ._arguments import check_known, whole_number
from ._compiler import FilePath, Recipe
from ._errors import InputError
from ._files import scratch_folder
from ._inspection import Inspection
from ._run import Budget, Externs, Run
from ._runs import Runner, Runs, plan_runs
from ._workers import Map, count_cores

Target = Literal["auto", "cpu", "cuda"]
Precision = Literal["f32", "f64"]

_TARGETS = ("auto", "cpu", "cuda")


def compile(
    program: FilePath,
    /,
    *,
    defines: Mapping[str, Any] | None = None,
    inputs: Mapping[str, Any] | None = None,
    precision: Precision = "f32",
    target: Target = "auto",
    optimization_level: Literal[0, 2] = 2,
    memory_limit: int | str | None = None,
) -> "Program":
    """Compiles Evo. A `str` with a line break is source, and anything else names a file.

    `defines` replaces consts with numbers, arrays or, as text, Evo expressions. An input is a file,
    an array, or for a record a mapping of arrays. `memory_limit` is in bytes, or such as "512MiB".
    """
    options = ["--precision", check_known("precision", precision, ("f32", "f64"))]
    options.append("-O" + check_known("optimization level", str(optimization_level), ("0", "2")))
    if memory_limit is not None:
        if not isinstance(memory_limit, str):
            memory_limit = whole_number("memory_limit", memory_limit, 1, 2**63 - 1)
        options += ["--memory-limit", str(memory_limit)]
    # The compiler looks for the GPU, since a process that has done so cannot fork and use CUDA.
    wanted = check_known("target", target, _TARGETS).replace("auto", "native")
    recipe = Recipe.of(program, defines or {}, inputs or {}, options)
    bundle, digest = recipe.build(wanted, warns=True)
    return Program(bundle, "cuda" if bundle.has_cuda_code else "cpu", recipe, digest)


def load(bundle: FilePath, /, *, target: Target = "auto") -> "Program":
    """Reads a bundle of `Program.save` or `evoc compile`. It is executable code."""
    return Program(_runtime.Bundle(os.fspath(bundle)), check_known("target", target, _TARGETS))


class Program:
    """What `compile` and `load` give. It never changes, and any threads may start runs of it."""

    def __init__(
        self,
        bundle: _runtime.Bundle,
        target: str,
        recipe: Recipe | None = None,
        digest: bytes = b"",
    ) -> None:
        self._bundle, self._target = bundle, target
        self._recipe, self._digest = recipe, digest
        self._last_traces: tuple[object, _runtime.Bundle, Externs] | None = None

    def run(
        self,
        generations: int | None = None,
        *,
        evaluations: int | None = None,
        seconds: float | None = None,
        seed: int = 0,
        params: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Any] | None = None,
        externs: Externs | None = None,
        threads: int | None = None,
        workers: int | Map | None = None,
        extern_timeout: float | None = None,
        history: bool = True,
    ) -> Run:
        """Starts a run and takes it to the end of its budget, as `evoc run` does.

        With no budget, that is 100 generations. The other arguments are those of `start`.
        """
        budget = Budget.of(generations, evaluations, seconds)
        bundle, externs = self._with_traces(externs)
        with Run(bundle, self._target, threads, history, self._recipe)._closed_on_error() as run:
            run._prepare(params, inputs, externs, workers, extern_timeout)
            run._check_bound()
            run._plan_over(budget)
            run._start(seed)
            run._advance(budget)
        return run

    def run_many(
        self,
        runs: int,
        generations: int | None = None,
        *,
        evaluations: int | None = None,
        seconds: float | None = None,
        seed: int = 0,
        sweep: Mapping[str, Iterable[Any]] | None = None,
        params: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Any] | None = None,
        externs: Externs | None = None,
        threads: int | None = None,
        workers: int | Map | None = None,
        extern_timeout: float | None = None,
        history: bool = True,
        states: bool = True,
    ) -> Runs:
        """Makes `runs` runs from `seed` on, for each combination of the values in `sweep`.

        Each has the bits of `run` with its seed and params. One that fails keeps its `error`, and
        the others go on. `states=False` keeps no final states.
        """
        budget = Budget.of(generations, evaluations, seconds)
        plan = plan_runs(runs, seed, sweep or {}, params or {})
        total = count_cores() if threads is None else whole_number("threads", threads, 1, 4096)
        bundle, externs = self._with_traces(externs)
        # A function need not be safe on threads, and the workers of a command fill the cores.
        at_once = 1 if externs else min(total, len(plan))
        with Run(bundle, self._target, 1, history=False) as probe:
            at_once = at_once if probe.target == "cpu" else 1

        def prepare(swept: Mapping[str, Any]) -> Run:
            run = Run(bundle, self._target, total // at_once, history)
            with run._closed_on_error():
                run._prepare({**(params or {}), **swept}, inputs, externs, workers, extern_timeout)
                run._check_bound()
                run._plan_over(budget)
            return run

        return Runner(prepare, budget, states, history).run(plan, at_once)

    def start(
        self,
        *,
        seed: int = 0,
        params: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Any] | None = None,
        externs: Externs | None = None,
        threads: int | None = None,
        workers: int | Map | None = None,
        extern_timeout: float | None = None,
        history: bool = True,
    ) -> Run:
        """Runs generation 0, or as much of it as comes before the first question.

        `inputs` replaces those that were compiled in with arrays of the same sizes. `externs` binds
        each name to a function of a batch, or to text as `--extern` takes it; one that is left out
        is served by `ask` and `tell`. `workers` share the rows of a function, as in `minimize`, or
        of a command. `extern_timeout` is for commands. `history` keeps the tracks of every
        generation.
        """
        bundle, externs = self._with_traces(externs)
        with Run(bundle, self._target, threads, history, self._recipe)._closed_on_error() as run:
            run._prepare(params, inputs, externs, workers, extern_timeout)
            run._start(seed)
        return run

    def resume(
        self,
        checkpoint: FilePath,
        /,
        *,
        inputs: Mapping[str, Any] | None = None,
        externs: Externs | None = None,
        threads: int | None = None,
        workers: int | Map | None = None,
        extern_timeout: float | None = None,
        history: bool = True,
    ) -> Run:
        """Gives the run at a checkpoint's generation, with its seed and params."""
        bundle, externs = self._with_traces(externs)
        with Run(bundle, self._target, threads, history, self._recipe)._closed_on_error() as run:
            run._prepare(None, inputs, externs, workers, extern_timeout)
            run._resume(checkpoint)
        return run

    def save(self, bundle: FilePath, /) -> None:
        """Writes a bundle with code for every target, for `load` and `evo-run`."""
        self._call("compile", "-o", os.path.abspath(bundle))

    def inspect(self) -> Inspection:
        """The report of `evoc inspect`. A notebook shows it as a page."""
        self._source()
        return Inspection(lambda *options: self._call("inspect", *options))

    def _source(self) -> Recipe:
        if not self._recipe:
            raise InputError("this needs the source, and the program was loaded from a bundle")
        return self._recipe

    def _unchanged_source(self) -> Recipe:
        recipe = self._source()
        if recipe.build(self._target, warns=False)[1] != self._digest:
            raise InputError("a file of this program has changed since; compile it again")
        return recipe

    def _call(self, command: str, *options: str) -> str:
        with scratch_folder() as scratch:
            return self._unchanged_source().call(scratch, command, *options)

    def _with_traces(self, externs: Externs | None) -> tuple[_runtime.Bundle, Externs]:
        """The code with the traced functions in it, and the externs that are left to bind."""
        # The tracer compiles its own programs with this module.
        from ._tracing.externs import bind_traces, trace_externs

        models, others = trace_externs(self._bundle, externs or {})
        if not models:
            return self._bundle, others
        last = self._last_traces
        if not last or last[0] != models:
            recipe = self._unchanged_source() if self._recipe else None
            last = self._last_traces = (
                models,
                *bind_traces(self._bundle, recipe, self._target, models),
            )
        return last[1], {**others, **last[2]}
