"""Functions of one number, which also map over vectors."""

import math
from typing import Annotated, TypeAlias

import numpy as np

from revlite.graph.annotations import Number, Probability, Real, RealPos
from revlite.graph.types import INTEGER, LARGEST_INTEGER, NATURAL, REAL_POS, Type, cost
from revlite.jit import scalar
from revlite.jit.native import c_function
from revlite.language.declare import function

Count: TypeAlias = Annotated[float, NATURAL]  # exact in Python, and a float in the sampler


def _unsigned_type(x: Type) -> Type:
    return x if x.is_a(REAL_POS) else NATURAL if cost(x, INTEGER) is not None else REAL_POS


def _whole_type(x: Type) -> Type:
    return INTEGER if cost(x, REAL_POS) is None else NATURAL


@function("abs", elementwise=True, result=_unsigned_type, example="abs(-2.5); abs([-1, 2])")
def absolute(x: Number) -> Number:
    """The number without its sign. Its type is never negative, so it will do as a rate."""
    return abs(x)


@function("exp", elementwise=True, example="exp(1)")
def exp(x: Real) -> RealPos:
    """The exponential function."""
    return scalar.exp(x)


@function("ln", elementwise=True, example="ln(10)")
def ln(x: RealPos) -> Real:
    """The natural logarithm."""
    return scalar.log(x)


@function("log", elementwise=True, example="log(1000, base=10)")
def log(x: RealPos, base: RealPos = math.e) -> Real:
    """The logarithm to a base, by default the natural one."""
    quotient = scalar.divide(scalar.log(x), scalar.log(base))
    nearest = np.floor(quotient + 0.5)
    return float(nearest) if x > 0 and base != 1 and scalar.power(base, nearest) == x else quotient


@function("sqrt", elementwise=True, example="sqrt(2)")
def sqrt(x: RealPos) -> RealPos:
    """The square root."""
    return scalar.sqrt(x)


@function("power", elementwise=True, example="power(2, 10); power([1, 2, 3], 2)")
def power(base: Real, exponent: Real) -> RealPos:
    """A power, the same as `base ^ exponent`."""
    return scalar.power(base, exponent)


@function("floor", elementwise=True, result=_whole_type, example="floor(2.7)")
def floor(x: Real) -> Number:
    """The largest whole number that is not above `x`."""
    return float(np.floor(x))


@function("ceil", elementwise=True, result=_whole_type, example="ceil(2.1)")
def ceil(x: Real) -> Number:
    """The smallest whole number that is not below `x`."""
    return float(np.ceil(x))


@function("int", compiled=True, result=lambda _: INTEGER, example="int(3.0)")
@function("trunc", elementwise=True, result=_whole_type, example="trunc(-2.7)")
def trunc(x: Real) -> Number:
    """The number without its fraction."""
    return float(np.trunc(x))


@function("round", elementwise=True, result=_whole_type, example="round(2.5)")
def rounded(x: Real) -> Number:
    """The nearest whole number. Halves round away from zero."""
    whole = float(np.trunc(x))
    return whole + math.copysign(1.0, x) if abs(x - whole) >= 0.5 else whole


@function("logit", elementwise=True, example="logit(0.75)")
def logit(x: Probability) -> Real:
    """The log odds, ln(x / (1 - x))."""
    return scalar.log(x) - scalar.log1p(-x)


@function("logistic", "invlogit", elementwise=True, example="logistic(-2)")
def logistic(x: Real) -> Probability:
    """The probability whose log odds are `x`."""
    return 1 / (1 + scalar.exp(-x))


@function("sigmoid", elementwise=True, example="sigmoid(3, min=0, max=10, mid=2, slope=1.5)")
def sigmoid(x: Real, min_: RealPos, max_: RealPos, mid: Real, slope: Real) -> RealPos:
    """A logistic curve that goes from `min` to `max`, and is half way at `mid`."""
    return min_ + (max_ - min_) / (1 + scalar.exp(slope * (mid - x)))


@function("sin", elementwise=True, example="sin(1)")
def sin(x: Real) -> Real:
    """The sine of an angle in radians."""
    return math.sin(x) if math.isfinite(x) else math.nan


@function("cos", elementwise=True, example="cos(1)")
def cos(x: Real) -> Real:
    """The cosine of an angle in radians."""
    return math.cos(x) if math.isfinite(x) else math.nan


@function("sinh", elementwise=True, example="sinh(1)")
def sinh(x: Real) -> Real:
    """The hyperbolic sine."""
    return (scalar.expm1(x) - scalar.expm1(-x)) / 2


@function("tanh", elementwise=True, example="tanh(1)")
def tanh(x: Real) -> Real:
    """The hyperbolic tangent."""
    return math.tanh(x)


@c_function("tgamma")
def _gamma(x: float) -> float:
    try:
        return math.gamma(x)
    except (ValueError, OverflowError):
        return math.inf if x >= 0 else math.nan


@function("gamma", elementwise=True, example="gamma(5)")
def gamma(x: Real) -> RealPos:
    """The gamma function: for a whole number, the factorial of `x` - 1."""
    return _gamma(x)


@function("choose", compiled=True, example="choose(10, 3)")
def choose(n: Count, k: Count) -> Count:
    """The number of ways to choose `k` things from `n`."""
    ways: float = 1 if k <= n else 0
    for taken in range(int(min(k, n - k))):
        ways = ways * (n - taken) // (taken + 1)
        if ways > LARGEST_INTEGER:
            return math.inf
    return ways
