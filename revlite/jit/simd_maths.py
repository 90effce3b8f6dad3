"""Exponentials and logarithms of all lanes of a vector at once."""

from revlite.jit.kernels import kernel
from revlite.jit.simd import Lanes, exponent, fma, maximum, power_of_two

LN2 = 0.6931471805599453
LN2_HIGH = 0.6931471803691238  # so few bits that its multiples are exact
LN2_LOW = 1.9082149292705877e-10
ROUND = 1.5 * 2.0**52  # adding it rounds to a whole number


@kernel(inline=True)
def expm1(x: Lanes) -> Lanes:
    """exp(x) - 1 for x up to 0, by Taylor's series around the nearest multiple of ln 2."""
    x = maximum(x, -700.0)
    n = fma(x, 1 / LN2, ROUND) - ROUND
    r = fma(n, -LN2_LOW, fma(n, -LN2_HIGH, x))
    square = r * r
    even = fma(square, fma(square, fma(square, 1 / 479001600, 1 / 3628800), 1 / 40320), 1 / 720)
    even = fma(square, fma(square, even, 1 / 24), 1 / 2)
    odd = fma(square, fma(square, fma(square, 1 / 6227020800, 1 / 39916800), 1 / 362880), 1 / 5040)
    odd = fma(square, fma(square, odd, 1 / 120), 1 / 6)
    scale = power_of_two(n)
    return fma(scale, fma(square, fma(odd, r, even), r), scale - 1.0)


@kernel(inline=True)
def log(x: Lanes, shift: Lanes) -> Lanes:
    """ln(x * 2 ** shift) for positive normal x, by the series of atanh. Only that product decides the result."""
    n = exponent(x * 1.4142135623730951)
    mantissa = x * power_of_two(0.0 - n)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    square = s * s
    fourth = square * square
    even = fma(fourth, fma(fourth, fma(fourth, fma(fourth, 2 / 17, 2 / 13), 2 / 9), 2 / 5), 2.0)
    odd = fma(fourth, fma(fourth, fma(fourth, fma(fourth, 2 / 19, 2 / 15), 2 / 11), 2 / 7), 2 / 3)
    return fma(n + shift, LN2, s * fma(odd, square, even))
