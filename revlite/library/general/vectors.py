"""Functions that build vectors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Bool, Natural, Number, Numbers, RealPos, RealPositives, Reals, Simplex
from revlite.graph.call import Call, Choice, Stack, value_of
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import EMPTY, PROBABILITY, STRING, Type, common, vector_of
from revlite.graph.vectors import is_gathered
from revlite.jit import Vector, kernel, scalar
from revlite.language.declare import function
from revlite.language.values import checked_size
from revlite.library.operators import multiply


def holds_numbers(kind: Type) -> bool:
    """Whether it is a number or a plain vector of them, either of which a kernel takes as a `Vector`."""
    return kind is EMPTY or (kind.element or kind).dtype is not None


def elements_of(x: AnyNode) -> list[Any]:
    """An operand for each element of a vector."""
    if is_gathered(x):
        return list(x.parents)
    if x.type.element is STRING and not x.random:
        return list(x.value)
    return [Choice(x, index + 1) for index in range(len(x.value))]


@kernel
def _filled(x: float, out: Vector) -> Vector:
    out.fill(x)
    return out


@function("rep", "replicate", result=lambda x, _: x.vector, resizes=True, example='rep(1, 4); rep("a", 2)')
def repeat(x: Node[Any], n: Natural) -> Call[Any]:
    """A vector of `n` copies of `x`."""
    return Call(_filled, x, np.empty(checked_size(n))) if x.type.dtype else Stack(*[x] * checked_size(n))


@function("seq", resizes=True, example="seq(1, 10, 3); seq(0, 1, by=0.25)")
def sequence(from_: Number, to: Number, by: Number | None = None) -> Any:
    """The numbers from `from` in steps of `by`, 1 or -1 unless given, as far as `to`."""
    by = (1 if from_ <= to else -1) if by is None else by
    steps = scalar.divide(to - from_, by) if to != from_ else 0
    if not (0 <= steps < math.inf and math.isfinite(by)):
        raise RevError(f"Steps of {by:g} never lead from {from_:g} to {to:g}.")
    values = from_ + by * np.arange(checked_size(int(steps + 1e-9) + 1))
    return values if values.dtype.kind == "i" else np.clip(values, min(from_, to), max(from_, to))


@kernel
def _joined(first: Vector, second: Vector) -> Vector:
    return np.concatenate((first, second))


def joined_type(*parts: Type) -> Type:
    return vector_of([part.element or part for part in parts if part is not EMPTY])


@function("c", result=joined_type, example="c(1, [2, 3], 4.5)")
def combine(*parts: Node[Any]) -> Call[Any]:
    """One vector of all the arguments, each of which is a value or a vector."""
    if all(holds_numbers(part.type) for part in parts) and any(part.type.element for part in parts):
        return _concatenation(parts)
    return Stack(*(item for part in parts for item in (elements_of(part) if part.type.element else [part])))


def _concatenation(parts: Sequence[Any]) -> Call[Any]:
    """Joined by halves, so that no element is copied often."""
    if len(parts) < 2:
        return Call(_joined, np.empty(0), parts[0] if parts else np.empty(0))
    halves = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    return Call(_joined, *(_concatenation(half) if len(half) > 1 else half[0] for half in halves))


def appended_type(vector: Type, x: Type) -> Type:
    added = x if x.depth >= vector.depth else x.vector
    return joined_type(vector, added)


@function("append", result=appended_type, example="append([1, 2], 3); append([1, 2], [8, 9])")
def append(v: Node[list[Any]], x: Node[Any]) -> Call[Any]:
    """A new vector: `v` followed by `x`, which is one element or a vector of them."""
    is_inner_vector = 0 < x.type.depth < v.type.depth
    return Stack(*elements_of(v), x) if is_inner_vector else combine(v, x)


@function("vectorFlatten", result=lambda x: joined_type(x.element), example="vectorFlatten([[1, 2], [3]])")
def flatten(x: Node[list[list[Any]]]) -> Call[Any]:
    """The inner vectors joined into one."""
    if x.type.element and holds_numbers(x.type.element):
        return _concatenation(elements_of(x))
    rows = zip(elements_of(x), x.value, strict=True)
    return Stack(*(Choice(row, index + 1) for row, value in rows for index in range(len(value))))


@kernel
def _reversed(x: Vector) -> Vector:
    return x[::-1].copy()


@function("rev", "reverse", result=joined_type, example="rev([1, 2, 3])")
def reverse(v: Node[list[Any]]) -> Call[Any]:
    """The elements in the opposite order."""
    return Call(_reversed, v) if holds_numbers(v.type) else Stack(*reversed(elements_of(v)))


@kernel
def _sorted(x: Vector, ascending: bool) -> Vector:
    return np.sort(x) if ascending else _reversed(np.sort(x))


def _sorted_type(x: Type, _: Type) -> Type:
    return x if x is EMPTY else common(x.element or x, PROBABILITY).vector


@function("sort", result=_sorted_type, example="sort([3, 1, 2], ascending=FALSE)")
def sort(x: Node[Numbers], ascending: Bool = True) -> Call[Reals]:
    """A new vector of real numbers, in order of size."""
    return Call(_sorted, x, ascending)


@kernel
def _scaled(x: Vector, total: float, out: Vector) -> Vector:
    present = 0.0
    for value in x:
        present += value
    for i in range(len(x)):
        out[i] = scalar.divide(x[i], present) * total
    return out


def _scaled_to(x: Any, total: Any) -> Call[Any]:
    values = value_of(x)
    if not 0 < np.sum(values) < math.inf:
        raise RevError(f"These numbers sum to {np.sum(values):g}, so they cannot be scaled to another sum.")
    return Call(_scaled, x, total, np.empty(len(values)))


@function("simplex", "Simplex", example="simplex([3, 1])")
def simplex(x: Node[RealPositives]) -> Call[Simplex]:
    """The numbers scaled to sum to 1."""
    return _scaled_to(x, 1.0)


@function("simplex", "Simplex", example="simplex(1, 1, 2)")
def simplex_of(x1: Node[RealPos], *others: Node[RealPos]) -> Call[Simplex]:
    """The arguments scaled to sum to 1."""
    return _scaled_to(Stack(x1, *others), 1.0)


@function("normalize", example="normalize([1.5, 4.5])")
def normalize(x: Node[RealPositives], sum_: Node[RealPos] = 1.0) -> Call[RealPositives]:  # type: ignore[assignment]
    """The numbers scaled so that their mean is `sum`, as rate multipliers need. `simplex` makes their sum 1."""
    return _scaled_to(x, Call(multiply, sum_, len(x.value)))
