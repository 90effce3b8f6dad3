"""Methods of vectors, and the empty vectors that scripts fill with moves and monitors."""

from typing import Any

import numpy as np

from revlite.errors import RevError, with_article
from revlite.graph.annotations import Bool, Natural, Number, Numbers
from revlite.graph.call import Call
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import ANY, EMPTY, STRING, items, named
from revlite.graph.vectors import is_gathered
from revlite.jit import Vector, kernel
from revlite.language.declare import action, function, method, procedure, update
from revlite.language.scope import snapshot
from revlite.language.values import Value
from revlite.language.workspace import Workspace
from revlite.library.general.vectors import appended_type, holds_numbers
from revlite.library.operators import same


@procedure("VectorMoves", result=lambda: named("Move[]"), example="moves = VectorMoves(); moves.size()")
def no_moves() -> Any:
    """An empty vector of moves, to be filled with `append`."""
    return []


@procedure("VectorMonitors", result=lambda: named("Monitor[]"), example="monitors = VectorMonitors(); monitors.size()")
def no_monitors() -> Any:
    """An empty vector of monitors, to be filled with `append`."""
    return []


@kernel
def _count(count: int) -> int:
    return count


@kernel
def _length(vector: Vector) -> int:
    return len(vector)


def fixed_count(count: int) -> Call[int]:
    """A size, which no move changes, so the sampler need not look at the elements."""
    return Call(_count, count)


@method("size", reads_shape=True, example="x <- [4, 8, 15]; x.size()")
def size(vector: Node[list[Any]]) -> Call[Natural]:
    """The number of elements."""
    if is_gathered(vector):
        return fixed_count(len(vector.parents))
    if vector.random and holds_numbers(vector.type):  # its length may be sampled, as in rep(1, n)
        return Call(_length, vector)
    return fixed_count(len(vector.value))


@function("length", reads_shape=True, example="length([4, 8, 15])")
def length(x: Node[Any]) -> Call[Natural]:
    """The number of elements of a vector; 1 for anything else."""
    return size(x) if x.type.element else fixed_count(1)


@action("append", example="x = [4, 8]; x.append(15); x.append([16, 23]); x")
def append(workspace: Workspace, vector: Node[list[Any]], x: Node[Any]) -> None:
    """Adds an element, or a vector of them, at the end."""
    kind = appended_type(vector.type, x.type)
    if kind is ANY.vector and vector.type is not ANY.vector:
        raise RevError(f"A {vector.type} cannot hold {with_article(x.type)}.")
    is_several = x.type.depth >= vector.type.depth
    if is_gathered(vector) or x.type.linked:
        _append_nodes(workspace, vector, x, is_several)
        return
    _refuse_formula(vector)
    old = vector.value if kind is vector.type else kind.cast(vector.value)
    added = kind.cast(x.value if is_several else [x.value])
    value = np.concatenate((old, added)) if isinstance(added, np.ndarray) else [*old, *added]
    workspace.editor.replace(vector, snapshot(Value(value, kind), vector.by_value, vector.span))


def _append_nodes(workspace: Workspace, vector: AnyNode, x: AnyNode, is_several: bool) -> None:
    """As `vector[n + 1] <- x` does, which leaves the other elements the nodes that they are."""
    added: list[Any] = [x]
    if is_several:
        added = list(x.parents) if is_gathered(x) else [Value(item, x.type.element or ANY) for item in items(x.value)]
    name, *indices = vector.name.replace("]", "").split("[")
    for element in added if name else ():
        place = [*map(int, indices), size(vector).value + 1]
        workspace.scope.assign(name, place, snapshot(element, vector.by_value))


def _refuse_formula(vector: AnyNode) -> None:
    if vector.random or (vector.rule and not is_gathered(vector)):
        raise RevError(f"'{vector}' was made with := or ~, so it cannot be changed in place.")


def _own_type(vector: Any, *_: Any) -> Any:
    return vector if vector is EMPTY else vector.element.vector


@update("erase", result=_own_type, example="x = [4, 8, 15]; x.erase(8); x")
def erase(vector: Node[list[Any]], x: Node[Any]) -> Any:
    """Removes the first element that equals `x`, or one for each element of a vector `x`."""
    _refuse_formula(vector)
    kept = list(items(vector.value))
    for value in items(x.value) if x.type.depth >= vector.type.depth else [x.value]:
        if position := find_any(kept, value):
            del kept[position - 1]
    return kept


def _in_order(vector: AnyNode) -> Any:
    _refuse_formula(vector)
    if not holds_numbers(vector.type) and vector.type.element is not STRING:
        raise RevError(f"Numbers and strings can be put in order, but {with_article(vector.type)} cannot.")
    return np.sort(vector.value)


@update("sort", result=_own_type, example="x = [3, 1, 2]; x.sort(); x")
def sort(vector: Node[list[Any]]) -> Any:
    """Puts the vector's numbers or strings in ascending order."""
    return _in_order(vector)


@update("unique", result=_own_type, example="x = [3, 1, 3]; x.unique(); x")
def unique(vector: Node[list[Any]]) -> Any:
    """Puts the vector in ascending order and keeps one of each value."""
    return np.unique(_in_order(vector))


@kernel
def _position(vector: Vector, x: float) -> int:
    for i in range(len(vector)):
        if vector[i] == x:
            return i + 1
    return 0


@method("find", example="x <- [4, 8, 15]; x.find(8)")
def find(vector: Node[Numbers], x: Node[Number]) -> Call[Natural]:
    """The index of the first element that equals `x`; 0 if there is none."""
    return Call(_position, vector, x)


@method("find", example='x <- ["oak", "elm"]; x.find("elm")')
def find_any(vector: list[Any], x: Any) -> Natural:
    """The index of the first element that equals `x`; 0 if there is none."""
    return next((index for index, item in enumerate(vector, start=1) if same(item, x)), 0)


@kernel
def _is_found(position: int) -> bool:
    return position > 0


@method("contains", example="x <- [4, 8, 15]; x.contains(5)")
def contains(vector: Node[Numbers], x: Node[Number]) -> Call[Bool]:
    """Whether some element equals `x`."""
    return Call(_is_found, find(vector, x))


@method("contains", example='x <- ["oak", "elm"]; x.contains("elm")')
def contains_any(vector: list[Any], x: Any) -> Bool:
    """Whether some element equals `x`."""
    return find_any(vector, x) > 0
