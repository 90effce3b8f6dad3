"""Special functions that work in Python and in kernels. SciPy is imported only when one of its own is used."""

import math
import sys

from revlite.jit import kernel
from revlite.jit.native import c_function, special
from revlite.jit.scalar import divide, exp, expm1, lgamma, log, log1p

TINY = sys.float_info.min
ALMOST_ONE = 1 - sys.float_info.epsilon / 2
LN_2 = math.log(2)
LN_ROOT_2PI = math.log(2 * math.pi) / 2
ROOT_HALF = math.sqrt(0.5)

gammainc, gammaincc = special("gammainc", 2), special("gammaincc", 2)
gammaincinv, gammainccinv = special("gammaincinv", 2), special("gammainccinv", 2)
betainc, betaincc = special("betainc", 3), special("betaincc", 3)
betaincinv, betainccinv = special("betaincinv", 3), special("betainccinv", 3)
ndtri, log_ndtr, ndtri_exp = special("ndtri", 1), special("log_ndtr", 1), special("ndtri_exp", 1)
erfinv, stdtr, stdtrit = special("erfinv", 1), special("stdtr", 2), special("stdtrit", 2)


@c_function("erf")
def erf(x: float) -> float:
    return math.erf(x)


@c_function("erfc")
def erfc(x: float) -> float:
    return math.erfc(x)


@kernel(inline=True)
def xlogy(x: float, y: float) -> float:
    """x ln(y), and 0 wherever x is."""
    return x * log(y) if x != 0 else 0.0


@kernel(inline=True)
def xlog1py(x: float, y: float) -> float:
    """x ln(1 + y), and 0 wherever x is."""
    return x * log1p(y) if x != 0 else 0.0


@kernel(inline=True)
def ln_gamma(x: float) -> float:
    """`lgamma`, skipping the work for the flat priors and small counts that models are full of."""
    return 0.0 if x == 1 or x == 2 else lgamma(x)


@kernel(inline=True)
def ln_beta(a: float, b: float) -> float:
    return ln_gamma(a) + ln_gamma(b) - ln_gamma(a + b)


@kernel
def ln_sum(ln_a: float, ln_b: float) -> float:
    """ln(a + b), without leaving logarithms."""
    low, high = min(ln_a, ln_b), max(ln_a, ln_b)
    return high + log1p(exp(low - high)) if low > -math.inf else high


@kernel(inline=True)
def clip(x: float, low: float, high: float) -> float:
    return low if x < low else high if x > high else x


@kernel(inline=True)
def towards(below: bool, z: float) -> float:
    """z as seen from the tail asked for, so that a symmetric distribution needs only its lower tail's formula."""
    return z if below else -z


@kernel
def cot_pi(x: float) -> float:
    """cot(pi x), accurate at both ends of [0, 1]."""
    if x == 0.5:
        return 0.0
    return divide(1, math.tan(math.pi * x)) if x < 0.5 else -divide(1, math.tan(math.pi * (1 - x)))


@kernel(inline=True)
def ln_normal(x: float, mean: float, sd: float) -> float:
    if not sd > 0:
        return -math.inf
    z = (x - mean) / sd
    return -0.5 * z * z - log(sd) - LN_ROOT_2PI


@kernel
def normal_tail(x: float, below: bool, mean: float, sd: float) -> float:
    return 0.5 * erfc(-ROOT_HALF * towards(below, divide(x - mean, sd)))


@kernel
def ln_normal_mass(low: float, high: float) -> float:
    """The logarithm of the standard normal probability of an interval, however far out it lies."""
    if not low < high:
        return -math.inf
    if low > 0:
        low, high = -high, -low
    ln_upto_high = log_ndtr(high)
    return ln_upto_high + log(-expm1(log_ndtr(low) - ln_upto_high))
