"""Sums and means, as kernels."""

from revlite.jit import Vector, kernel


@kernel
def sum_of(x: Vector) -> float:
    return float(x.sum())


@kernel
def mean_of(x: Vector) -> float:
    return sum_of(x) / len(x)
