"""Arithmetic, comparisons, logic and ranges."""

from typing import Any

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Bool, Integer, Number, Real, RealPos, String
from revlite.graph.call import Call, Choice, Stack
from revlite.graph.node import Node
from revlite.graph.types import INTEGER, NATURAL, PROBABILITY, REAL_POS, Type, common
from revlite.jit import kernel, scalar
from revlite.language.declare import function, procedure
from revlite.language.values import checked_size, printed


def _sum_type(a: Type, b: Type) -> Type:
    """`+` keeps the sign."""
    return common(common(a, b), NATURAL)


def _signed_type(*types: Type) -> Type:
    return common(common(types[0], types[-1]), INTEGER)


def _quotient_type(a: Type, b: Type) -> Type:
    return common(common(a, b), REAL_POS)


@function("+", elementwise=True, result=_sum_type, example="1 + 2")
def add(a: Number, b: Number) -> Number:
    """The sum of two numbers, or of vectors element by element."""
    return a + b


@function("-", elementwise=True, result=_signed_type, example="5 - 3")
def subtract(a: Number, b: Number) -> Number:
    """The difference, whose type may be negative."""
    return a - b


@function("*", elementwise=True, result=_sum_type, example="2 * [1, 2, 3]")
def multiply(a: Number, b: Number) -> Number:
    """The product."""
    return a * b


@function("/", elementwise=True, result=_quotient_type, example="7 / 2")
def divide(a: Real, b: Real) -> Real:
    """The quotient, which is never a whole number by type."""
    return scalar.divide(a, b)


@function("^", elementwise=True, example="2 ^ 10")
def raise_to(base: Real, exponent: Real) -> RealPos:
    """A power."""
    return scalar.power(base, exponent)


@kernel
def _remainder(a: int, b: int) -> float:
    return abs(a) % abs(b) * (-1 if a < 0 else 1) if b else np.nan


@function(
    "%",
    result=lambda a, _: NATURAL if a.is_a(NATURAL) else INTEGER,
    shortcut=lambda a, b: _remainder(a, b) if b else None,
    example="17 % 5",
)
def remainder(a: Node[Integer], b: Node[Integer]) -> Call[Integer]:
    """The remainder of a division of whole numbers, with the sign of the first."""
    if b.value == 0:
        raise RevError("There is no remainder of a division by 0.")
    return Call(_remainder, a, b)


@function("-", elementwise=True, result=_signed_type, example="-(1 + 2)")
def negate(x: Number) -> Number:
    """The opposite."""
    return -x


@function("+", elementwise=True, result=lambda x: x, example="+2")
def affirm(x: Number) -> Number:
    """The number itself."""
    return x


@function("+", example='"run_" + 3 + ".log"')
def join(a: String, b: Any) -> String:
    """Joins a string and any value. A real number keeps six digits."""
    return a + printed(b)


@function("+", example='3 + " taxa"')
def join_to(a: Any, b: String) -> String:
    """Joins any value and a string."""
    return printed(a) + b


@function("<", compiled=True, example="1 < 2")
def less(a: Number, b: Number) -> Bool:
    """Whether the first number is smaller."""
    return a < b


@function("<=", compiled=True, example="2 <= 2")
def at_most(a: Number, b: Number) -> Bool:
    """Whether the first number is smaller or equal."""
    return a <= b


@function(">", compiled=True, example="3 > 2")
def greater(a: Number, b: Number) -> Bool:
    """Whether the first number is larger."""
    return a > b


@function(">=", compiled=True, example="3 >= 2")
def at_least(a: Number, b: Number) -> Bool:
    """Whether the first number is larger or equal."""
    return a >= b


@function("==", compiled=True, example="3 == 3.0")
def equal(a: Number, b: Number) -> Bool:
    """Whether two numbers are equal."""
    return a == b


@function("!=", compiled=True, example="3 != 4")
def unequal(a: Number, b: Number) -> Bool:
    """Whether two numbers differ."""
    return a != b


@function("==", example='"oak" == "oak"')
def same(a: Any, b: Any) -> Bool:
    """Whether two strings, vectors or other values are equal."""
    if a is not None and b is not None and isinstance(a, list | np.ndarray) != isinstance(b, list | np.ndarray):
        raise RevError("A vector cannot be compared with a single value. Compare each element in a for loop.")
    return _same(a, b)


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, list | np.ndarray) and isinstance(b, list | np.ndarray):
        return len(a) == len(b) and all(map(_same, a, b))
    return not isinstance(a, np.ndarray) and not isinstance(b, np.ndarray) and bool(a == b)


@function("!=", example='"oak" != "Oak"')
def different(a: Any, b: Any) -> Bool:
    """Whether two strings, vectors or other values differ."""
    return not same(a, b)


@function("&", compiled=True, example="TRUE && FALSE")
def both(a: Number, b: Number) -> Bool:
    """Whether both hold. `&&` is the same: both sides are always evaluated."""
    return a != 0 and b != 0


@function("|", compiled=True, example="TRUE || FALSE")
def either(a: Number, b: Number) -> Bool:
    """Whether either holds. `||` is the same: both sides are always evaluated."""
    return a != 0 or b != 0


@function("!", compiled=True, example="!TRUE")
def opposite(x: Number) -> Bool:
    """Whether it does not hold."""
    return x == 0


@function(":", "range", resizes=True, example="1:5; range(3, 1)")
def whole_range(first: Integer, last: Integer) -> Any:
    """The whole numbers from `first` to `last`, counting down if need be."""
    checked_size(abs(last - first) + 1)
    return np.arange(first, last + 1) if first <= last else np.arange(first, last - 1, -1)


@procedure("v", example="v(1, 2, 3); [1, 2, 3]")
def vector(*elements: Any) -> Any:
    """A vector of the arguments, the same as `[a, b]`. Under `:=` it follows each of them."""
    return list(elements)


@kernel
def _select(condition: float, a: float, b: float) -> float:
    return a if condition else b


@function("ifelse", result=lambda _, a, b: common(a, b), example="x ~ dnNormal(0, 1); up := ifelse(x > 0, 1, 0); up")
def if_else(condition: Node[Number], a: Node[Any], b: Node[Any]) -> Call[Any]:
    """`a` if the condition holds, else `b`. Unlike `if`, under `:=` it keeps deciding."""
    if a.type.dtype and b.type.dtype:
        return Call(_select, condition, a, b)
    return Choice(Stack(a, b), Call(_select, condition, 1, 2))


@kernel
def _checked_probability(x: float) -> float:
    return x if 0 <= x <= 1 else np.nan


@function("Probability", result=lambda _: PROBABILITY, example="p ~ dnBeta(1, 1); miss := Probability(1 - p)")
def probability(x: Node[Real]) -> Call[Real]:
    """States that a number lies from 0 to 1, so that it can be used as a probability."""
    if not 0 <= x.value <= 1:
        raise RevError(f"A Probability is from 0 to 1, and this is {x.value:g}.")
    return Call(_checked_probability, x)
