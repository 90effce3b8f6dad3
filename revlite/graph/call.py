"""Formulas as data: the interpreter evaluates a `Call` in Python, and the sampler compiles the same one."""

import dataclasses
import itertools
from dataclasses import dataclass
from typing import Any, Generic, Optional, TypeVar

import numpy as np

from revlite.errors import RevError
from revlite.graph.node import Node
from revlite.graph.types import items
from revlite.jit import Bound, Rng, sweep
from revlite.jit.kinds import Kernel, Scalar, conform, signature_of

T_co = TypeVar("T_co", covariant=True)
COMPILE_FROM = 2000  # elements, above which mapping over a vector runs compiled


class _RandomGenerator:
    """Stands for the generator of whoever runs the call."""


RNG = _RandomGenerator()


@dataclass(init=False, eq=False)
class Call(Generic[T_co]):
    """A kernel and its operands: nodes, other calls, `RNG`, numbers, and arrays (data or a private workspace).

    A scalar parameter that is given a vector maps over it; `count` maps without one, to repeat a draw.
    A `heavy` kernel runs compiled for the interpreter too, and as late as possible in the sampler. There it may be
    evaluated several times before `commit` or `rollback` runs. `like` is the rich value, such as a tree, whose
    `with_arrays` wraps the result.
    """

    kernel: Kernel
    operands: tuple[Any, ...]
    heavy: bool = False
    count: int | None = None
    like: Any = None
    commit: Optional["Call[None]"] = None
    rollback: Optional["Call[None]"] = None

    def __init__(self, kernel: Kernel, *operands: Any, **settings: Any) -> None:
        self.kernel, self.operands = kernel, operands
        vars(self).update(settings)

    @property
    def value(self) -> T_co:
        return self.evaluate(None)

    def evaluate(self, rng: Rng | None, known: dict["Call[Any]", Any] | None = None) -> T_co:
        known = {} if known is None else known
        if self not in known:
            known[self] = self.apply([value_of(operand, rng, known) for operand in self.operands])
        return known[self]  # type: ignore[no-any-return]

    def apply(self, values: list[Any]) -> Any:
        kinds = signature_of(self.kernel).parameters
        mapped = [isinstance(kind, Scalar) and np.ndim(value) > 0 for kind, value in zip(kinds, values, strict=True)]
        if any(mapped) or self.count is not None:
            count = common_length([len(value) for value in itertools.compress(values, mapped)], self.count)
            if self.heavy or count >= COMPILE_FROM:
                return sweep(self.kernel, values, count)
            columns = [
                items(value) if is_mapped else [conform(kind, value)] * count
                for kind, value, is_mapped in zip(kinds, values, mapped, strict=True)
            ]
            return np.array([self.kernel(*row) for row in zip(*columns, strict=True)])
        if self.heavy:
            return Bound(self.kernel, *values)()
        with np.errstate(all="ignore"):
            result = self.kernel(*map(conform, kinds, values))
        if isinstance(result, tuple):
            return self.like.with_arrays(type(result)(*map(np.copy, result)))
        return result.copy() if isinstance(result, np.ndarray) else np.asarray(result).item()

    def times(self, count: int) -> "Call[Any]":
        """For a scalar draw: a vector of `count` independent ones."""
        operands = (each.times(count) if isinstance(each, Call) else each for each in self.operands)
        settings = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)[2:]}
        return Call(self.kernel, *operands, **settings | {"count": count})


class Stack(Call[T_co]):
    """A vector of operands that have one shape: numbers, vectors or rich values."""

    def __init__(self, *operands: Any) -> None:
        super().__init__(list, *operands)

    def apply(self, values: list[Any]) -> Any:
        return np.array(values) if all(isinstance(value, int | float) for value in values) else values


class Choice(Call[T_co]):
    """The element of any vector at an index, which counts from 1."""

    def __init__(self, vector: Any, index: Any) -> None:
        super().__init__(element_at, vector, index)

    def apply(self, values: list[Any]) -> Any:
        return element_at(*values)


class Copy(Call[T_co]):
    """The value of any operand."""

    def __init__(self, operand: Any) -> None:
        super().__init__(list, operand)

    def apply(self, values: list[Any]) -> Any:
        return values[0]


def element_at(vector: Any, index: float) -> Any:
    if not 1 <= index <= len(vector):
        start = " Indices start at 1." if index == 0 else ""
        raise RevError(f"There is no element {index:g}: the size is {len(vector)}.{start}")
    is_numbers = isinstance(vector, np.ndarray) and vector.ndim == 1
    return vector.item(int(index) - 1) if is_numbers else vector[int(index) - 1]


def value_of(operand: Any, rng: Rng | None = None, known: dict[Call[Any], Any] | None = None) -> Any:
    """The present value of any operand."""
    if isinstance(operand, Node):
        return operand.value
    if isinstance(operand, Call):
        return operand.evaluate(rng, known)
    return rng if operand is RNG else operand


def common_length(lengths: list[int], count: int | None = None) -> int:
    distinct = list(dict.fromkeys(lengths if count is None else [count, *lengths]))
    if len(distinct) > 1:
        raise RevError(f"The vectors have {distinct[0]} and {distinct[1]} elements, but need the same number.")
    return distinct[0]
