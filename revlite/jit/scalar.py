"""Maths that follows IEEE 754 and never raises, so that a kernel gives the same in Python and compiled."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from revlite.jit.kinds import Kernel
from revlite.jit.native import c_function, native

F = TypeVar("F", bound=Kernel)


def compiles_as(body: Kernel) -> Callable[[F], F]:
    """Compiled, the function is `body`, which raises only in Python."""

    def install(function: Kernel) -> None:
        from numba.extending import overload

        options = {"error_model": "numpy", "forceinline": True}
        overload(function, jit_options=options, strict=False)(lambda *_: body)

    return native(install)


@compiles_as(lambda x: math.log(x))
def log(x: float) -> float:
    return math.log(x) if x > 0 else -math.inf if x == 0 else math.nan


@compiles_as(lambda x: math.log1p(x))
def log1p(x: float) -> float:
    return math.log1p(x) if x > -1 else -math.inf if x == -1 else math.nan


@compiles_as(lambda x: math.sqrt(x))
def sqrt(x: float) -> float:
    return math.sqrt(x) if x >= 0 else math.nan


_LARGEST_EXPONENT = 709.782712893384


@compiles_as(lambda x: math.exp(x))
def exp(x: float) -> float:
    return math.inf if x > _LARGEST_EXPONENT else math.exp(x)


@compiles_as(lambda x: math.expm1(x))
def expm1(x: float) -> float:
    return math.inf if x > _LARGEST_EXPONENT else math.expm1(x)


@c_function("lgamma")
def lgamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):
        return math.inf


@compiles_as(lambda a, b: a / b)
def divide(a: float, b: float) -> float:
    if b:
        return a / b
    return math.nan if a == 0 or a != a else math.copysign(math.inf, a) * math.copysign(1, b)


@c_function("pow")
def power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except (ValueError, OverflowError):
        with np.errstate(all="ignore"):
            return float(np.power(float(base), float(exponent)))
