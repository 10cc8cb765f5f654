"""Makes a traced function the body of an `extern objective`."""

import dataclasses
import functools
import os
import re
from pathlib import Path

from .. import _runtime
from .._arguments import check_known
from .._arrays import Array, TensorType
from .._compiler import Recipe
from .._errors import InputError, warn
from .._run import Externs
from .model import Model
from .traced import Traced


def trace_externs(bundle: _runtime.Bundle, externs: Externs) -> tuple[dict[str, Model], Externs]:
    """The traces for the program's sizes, and the externs that are bound to something else."""
    models, others = {}, {}
    for name, code in externs.items():
        if not isinstance(code, Traced):
            others[name] = code
            continue
        (element, shape), (_, wanted) = (_type_of(bundle, side, name) for side in "xy")
        kind = {"int": "i", "i64": "i", "bool": "b"}.get(element, "f")
        models[name] = model = code.model_of_type(shape, kind)
        if [n for n in model.result_shape if n != 1] != [n for n in wanted if n != 1]:
            raise InputError(
                f"'{name}' gives the shape {wanted}, but its trace gives {model.result_shape}"
            )
    return models, others


def bind_traces(
    bundle: _runtime.Bundle, recipe: Recipe | None, target: str, models: dict[str, Model]
) -> tuple[_runtime.Bundle, Externs]:
    """The code with the traces in it, and functions for those that it cannot hold."""
    fused, functions = recipe, {}
    for name, model in models.items():
        y = _type_of(bundle, "y", name)
        if with_body := fused and _with_body(fused, name, model, y):
            fused = with_body
        else:
            warn(f"the program's own source does not declare '{name}', so it is called on batches")
            functions[name] = functools.partial(_evaluate, model, y)
    if fused and fused is not recipe:
        bundle, _ = fused.build(target, warns=False)
    return bundle, functions


def _evaluate(model: Model, y: TensorType, rows: Array) -> Array:
    return model.evaluate(rows, "f32" if y[0] == "f32" else "f64").reshape(len(rows), *y[1])


def _type_of(bundle: _runtime.Bundle, side: str, name: str) -> TensorType:
    values = bundle.values()[f"extern_{side}"]
    types = {each: (element, tuple(shape)) for each, element, shape in values}
    return types[check_known("extern objective", name, types)]


def _with_body(recipe: Recipe, name: str, model: Model, y: TensorType) -> Recipe | None:
    """None if the program's own file does not declare it. All its lines keep their numbers."""
    recipe = _as_text(recipe)
    declaration = re.search(
        rf"^[ \t]*extern\s+objective\s+{name}\s*\([^()]*\)(\s*->\s*\w*\s*?(\[[^\]]*\])?)?",
        recipe.source,
        re.MULTILINE,
    )
    if not declaration:
        return None
    prefix = f"traced_{name}_"
    data, functions, call = model.text(prefix)
    value = f"{y[0]}(reshape({call}, {list(y[1])}))"
    # The program may have given a built-in's name to something else.
    built_in = (
        rf"(?<![\w.])(?!{prefix})(?=\w+\(|(?:pi|inf|nan|none|true|false|real|i64|f64|bool)\b)"
    )
    functions, value = (re.sub(built_in, "core.", text) for text in (functions, value))
    body = f"objective {name}(x: {list(model.shape)}) = {value}"
    before, after = recipe.source[: declaration.start()], recipe.source[declaration.end() :]
    source = before + data + "\n" * declaration[0].count("\n") + f"{after}\n{functions}\n{body}\n"
    arrays = Recipe.of(source, {}, model.inputs(prefix), []).arrays
    return dataclasses.replace(recipe, source=source, arrays=recipe.arrays | arrays)


def _as_text(recipe: Recipe) -> Recipe:
    """Imports are then found in the folder in which the compiler runs."""
    path, *options = recipe.arguments
    if path == "-":
        return recipe
    for i in range(1, len(options)):
        if options[i - 1] == "--input":
            name, _, given = options[i].partition("=")
            options[i] = f"{name}={os.path.join(recipe.folder, given)}"
    file = Path(recipe.folder, path)
    return Recipe(str(file.parent), ("-", *options), file.read_text("utf-8-sig"), recipe.arrays)
