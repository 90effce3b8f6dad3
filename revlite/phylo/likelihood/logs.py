"""A weighted sum of logarithms that takes few of them: neighbours of equal weight are multiplied first."""

from typing import NamedTuple

import numpy as np

from revlite.jit import Ints, Vector, kernel, simd
from revlite.jit.simd_maths import log

LANES = 4
LONGEST_RUN = 512  # vectors, so that a product of mantissas stays finite
SMALLEST = 2.0**-800  # a site likelihood above this owes nothing to what may have underflowed

_load, _repeat = simd.loader(LANES), simd.repeater(LANES)
_sum, _largest = simd.folder(1), simd.folder(1, largest=True)


class Weights(NamedTuple):
    """Within a run, each vector of weights is like the last."""

    each: Vector
    run_ends: Ints


def in_runs(weights: Vector) -> Weights:
    """The number of weights must be a multiple of `LANES`."""
    vectors = weights.reshape(-1, LANES)
    is_last = np.append((vectors[1:] != vectors[:-1]).any(axis=1), True)[: len(vectors)]
    is_last[LONGEST_RUN - 1 :: LONGEST_RUN] = True
    return Weights(weights, (np.flatnonzero(is_last) + 1) * LANES)


@kernel
def weighted_logs(value: Vector, shift: Vector, weights: Weights) -> float:
    """The sum of `weight * ln(value * 2 ** shift)`; minus infinity if a value that counts is below `SMALLEST`."""
    total, lowest, start = _repeat(0.0), _repeat(0.0), 0
    for run in range(len(weights.run_ends)):
        weight = _load(weights.each, start)
        floor, mantissas, exponents = 1.0 - weight, _repeat(1.0), _repeat(0.0)
        for at in range(start, weights.run_ends[run], LANES):
            values = simd.maximum(_load(value, at), floor)
            exponent = simd.exponent(values)
            mantissas = mantissas * simd.mantissa(values)
            exponents = exponents + (exponent + _load(shift, at))
            lowest = simd.maximum(SMALLEST - values, lowest)
        total = simd.fma(weight, log(mantissas, exponents), total)
        start = weights.run_ends[run]
    return -np.inf if simd.first(_largest(lowest)) > 0 else float(simd.first(_sum(total)))
