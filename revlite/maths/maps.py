"""Monotone functions for changes of variable: each with its inverse and the log of that inverse's absolute slope."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from revlite.jit import kernel
from revlite.jit.scalar import divide, exp, log, log1p
from revlite.maths.special import clip


class Map(NamedTuple):
    """Outside its range an inverse gives its nearest value, and the log slope is -inf."""

    forward: Callable[..., float]
    inverse: Callable[..., float]
    ln_slope: Callable[..., float]


@kernel
def with_jacobian(ln_density: float, ln_jacobian: float) -> float:
    return ln_density + ln_jacobian if ln_density > -inf and -inf < ln_jacobian < inf else -inf


@kernel
def _exp(x: float) -> float:
    return exp(x)


@kernel
def _log(x: float) -> float:
    return log(max(x, 0.0))


@kernel
def _ln_slope_of_log(y: float) -> float:
    return -log(y) if y > 0 else -inf


@kernel
def _ln_slope_of_exp(y: float) -> float:
    return y


@kernel
def _logit(x: float) -> float:
    return log(clip(x, 0.0, 1.0)) - log1p(-clip(x, 0.0, 1.0))


@kernel
def _logistic(x: float) -> float:
    return 1 / (1 + exp(-x))


@kernel
def _ln_slope_of_logit(y: float) -> float:
    return -log(y) - log1p(-y) if 0 < y < 1 else -inf


@kernel
def _ln_slope_of_logistic(y: float) -> float:
    return -abs(y) - 2 * log1p(exp(-abs(y)))


@kernel
def _line(x: float, slope: float, intercept: float) -> float:
    return slope * x + intercept


@kernel
def _inverse_line(y: float, slope: float, intercept: float) -> float:
    return divide(y - intercept, slope)


@kernel
def _ln_slope_of_inverse_line(y: float, slope: float, intercept: float) -> float:
    return -log(abs(slope))


EXP = Map(_exp, _log, _ln_slope_of_log)
LOG = Map(_log, _exp, _ln_slope_of_exp)
LOGISTIC = Map(_logistic, _logit, _ln_slope_of_logit)
LOGIT = Map(_logit, _logistic, _ln_slope_of_logistic)
LINE = Map(_line, _inverse_line, _ln_slope_of_inverse_line)  # its functions also take the slope and intercept
