"""Values outside the graph, and how Rev prints them."""

from typing import Any, Protocol

import numpy as np

from revlite.errors import RevError
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import MATRIX, NULL, Type, items

MOST_ELEMENTS = 100_000_000


class Typed(Protocol):
    """A node, or a value that is not in the graph."""

    type: Type
    random: bool

    @property
    def value(self) -> Any: ...


class Value:
    """A result that is read once: far lighter than a node."""

    __slots__ = ("type", "value")
    random = False

    def __init__(self, value: Any, type: Type) -> None:
        self.value = value
        self.type = type


NOTHING = Value(None, NULL)


def checked_size(size: int) -> int:
    if size > MOST_ELEMENTS:
        raise RevError(f"A vector has at most {MOST_ELEMENTS:,} elements, and this one would have {size:,}.")
    return size


def as_node(result: Typed) -> AnyNode:
    return result if isinstance(result, Node) else Node(result.value, result.type)


def frozen(result: Typed) -> Typed:
    """A workspace or loop variable is taken by value."""
    return Value(result.value, result.type) if isinstance(result, Node) and result.by_value else result


def echoed(result: Typed, digits: int = 7) -> str:
    """As a bare expression shows it. A vector of vectors may be held as one array, like a matrix."""
    is_vectors = result.type.depth == 2 and not result.type.is_a(MATRIX)
    return _echoed(items(result.value) if is_vectors else result.value, digits)


def _echoed(value: Any, digits: int) -> str:
    if isinstance(value, np.ndarray) and value.ndim == 2:
        rows = (f"[ {', '.join(f'{number:.4f}' for number in row)} ]" for row in value)
        return "[ " + " ,\n  ".join(rows) + " ]"
    if isinstance(value, list | np.ndarray):
        shown = [f"{item:.3f}" if isinstance(item, float) else _echoed(item, digits) for item in items(value)]
        return f"[ {', '.join(shown)} ]" if shown else "[ ]"
    return printed(value, digits)


def printed(value: Any, digits: int = 6) -> str:
    """As `print` and `write` show it, and as it joins a string."""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    if isinstance(value, list | np.ndarray):
        return ",".join(map(printed, items(value)))
    return "NULL" if value is None else str(value)
