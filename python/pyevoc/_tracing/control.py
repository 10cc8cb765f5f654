"""A loop and a branch that stay so in the compiled code. Outside a trace they are plain Python."""

import copy
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .._arguments import whole_number
from .._errors import InputError
from .graph import ACTIVE, Branch, Kind, Loop, Node, Shape, Value, active, kind_of, refuse
from .tracer import (
    DTYPES,
    Tracer,
    cast,
    emit,
    is_traced,
    leaves,
    lift,
    map_leaves,
    traced,
    value_of,
)

State = TypeVar("State")
Type = tuple[Shape, Kind]


def loop(
    step: Callable[[Any, Any], Any],
    state: Any,
    over: Any,
    *,
    until: Callable[[Any], Any] | None = None,
    history: bool = False,
) -> Any:
    """Repeats `state = step(state, item)`, and gives the last state.

    The state is an array, a number, or a tuple, list or dictionary of those. If `over` is a number,
    the items count up to it from 0. If it is an array they are its rows, and a tuple of arrays
    gives tuples of rows. The loop ends early once `until(state)` holds. With `history`, it gives
    the states after each step, stacked.
    """
    if until and history:
        raise InputError("a loop with `until` has no `history`, whose length would not be known")
    count, item = _items(over)
    if history and not count:
        raise InputError("a loop of no steps has no `history`")
    if ACTIVE.get() and count:
        return _traced_loop(step, state, count, item, until, history)
    state, states = copy.deepcopy(state), []
    for i in range(count):
        if until and until(state):
            break
        state = step(state, item(i))
        if history:
            states.append([np.array(leaf) for leaf in leaves(state)])
    return _like(state, map(np.stack, zip(*states, strict=True))) if history else state


def branch(condition: Any, if_true: Callable[[], State], if_false: Callable[[], State]) -> State:
    """Gives a copy of what one of the functions gives. The compiled code skips the other."""
    if not is_traced(condition):
        chosen: State = map_leaves(copy.copy, if_true() if condition else if_false())
        return chosen
    graph, test = active(), value_of(cast(condition, "b").reshape(()))
    assert isinstance(test, Node)
    blocks, results, values = [], [], []
    for arm in (if_true, if_false):
        with graph.inner_block() as block:
            results.append(arm())
            values.append([value_of(leaf) for leaf in leaves(results[-1])])
        blocks.append(block)
    _check_alike(results[0], results[1], "the two sides of a branch give")
    types = [_joined(_type(a), _type(b)) for a, b in zip(*values, strict=True)]
    variables = [Node(*each, graph.block) for each in types]
    graph.add(Branch(test, variables, list(zip(blocks, values, strict=True))))
    result: State = _like(results[0], map(Tracer, variables))
    return result


def _items(over: Any) -> tuple[int, Callable[[Any], Any]]:
    if is_traced(over) and isinstance(over, Tracer) and not over.ndim:
        raise refuse("a loop's count cannot be a traced value", "give the most, and `until`")
    if not isinstance(over, tuple | Tracer) and np.ndim(lift(over)) == 0:
        return whole_number("over", over), _widened
    hold = traced if ACTIVE.get() else np.asarray
    arrays = [hold(each) for each in (over if isinstance(over, tuple) else [over])]
    counts = {each.shape[:1] for each in arrays}
    if len(counts) != 1 or () in counts:
        raise InputError("the arrays of `over` must have the same number of rows")
    if isinstance(over, tuple):
        return len(arrays[0]), lambda i: tuple(each[i].copy() for each in arrays)
    return len(arrays[0]), lambda i: arrays[0][i].copy()


def _widened(counter: Any) -> Any:
    return emit("i64({})", [counter], (), "i") if isinstance(counter, Tracer) else counter


def _traced_loop(
    step: Callable[[Any, Any], Any],
    state: Any,
    count: int,
    item: Callable[[Any], Any],
    until: Callable[[Any], Any] | None,
    history: bool,
) -> Any:
    graph = active()
    first = [value_of(leaf) for leaf in leaves(state)]
    types = [_type(each) for each in first]
    # A total that begins as 0 takes the type and the shape of what is added to it.
    while True:
        variables = [Node(*each, graph.block) for each in types]
        kept = [Node((count, *shape), kind, graph.block) for shape, kind in types if history]
        with graph.inner_block() as body:
            counter = Node((), "i", body, name="i")
            new = step(_like(state, map(Tracer, variables)), item(Tracer(counter)))
            _check_alike(state, new, "a loop's first state and its step's result have")
            values = [value_of(leaf) for leaf in leaves(new)]
            wider = [_joined(old, _type(each)) for old, each in zip(types, values, strict=True)]
            if wider == types:
                values += [_with_row(*each, counter) for each in zip(kept, values, strict=False)]
                values += [value_of(cast(until(new), "b").reshape(()))] if until else []
                break
        if any(len(shape) > 16 for shape, _ in wider):
            raise refuse("a loop's state gains an axis in each step", "keep its shape")
        types = wider
    first += [np.broadcast_to(np.zeros((), DTYPES[each.kind]), each.shape) for each in kept]
    done = Node((), "b", graph.block, name="done") if until else None
    first += [value_of(cast(until(state), "b").reshape(()))] if until else []
    carried = [*variables, *kept, *([done] if done else [])]
    graph.add(Loop(counter, count, carried, first, body, values, done))
    return _like(state, map(Tracer, kept or variables))


def _with_row(rows: Node, row: Value, counter: Node) -> Value:
    changed = Tracer(rows)
    changed[Tracer(counter)] = Tracer(row)
    return changed.value


def _type(value: Value) -> Type:
    return value.shape, kind_of(value)


def _joined(a: Type, b: Type) -> Type:
    try:
        return np.broadcast_shapes(a[0], b[0]), max(a[1], b[1], key="bif".index)
    except ValueError:
        raise refuse(
            f"a value has the shape {a[0]} in one step or branch, and {b[0]} in another",
            "make the array at its full size first, and assign into it",
        ) from None


def _check_alike(a: Any, b: Any, subject: str) -> None:
    def outline(nest: Any) -> Any:
        if isinstance(nest, dict):
            return [(key, outline(each)) for key, each in nest.items()]
        return [outline(each) for each in nest] if isinstance(nest, list | tuple) else None

    if outline(a) != outline(b):
        raise refuse(
            f"{subject} different parts",
            "give tuples of the same length, or dictionaries with the same keys in the same order; "
            "a list is a tuple here, so make it an array if it stands for one",
        )


def _like(nest: Any, new_leaves: Any) -> Any:
    rest = iter(new_leaves)
    return map_leaves(lambda _: next(rest), nest)
