"""Special functions that work in Python and in kernels. SciPy is imported only when one of its own is used."""

import math
import sys

from revlite.jit import kernel
from revlite.jit.native import c_function, special
from revlite.jit.scalar import lgamma, log, log1p

TINY = sys.float_info.min
ALMOST_ONE = 1 - sys.float_info.epsilon / 2
LN_2 = math.log(2)
LN_ROOT_2PI = math.log(2 * math.pi) / 2
ROOT_HALF = math.sqrt(0.5)

gammainc, gammaincc = special("gammainc", 2), special("gammaincc", 2)
gammaincinv, gammainccinv = special("gammaincinv", 2), special("gammainccinv", 2)
betainc, betaincinv, betainccinv = special("betainc", 3), special("betaincinv", 3), special("betainccinv", 3)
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
