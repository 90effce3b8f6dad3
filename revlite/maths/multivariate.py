"""Densities and draws of vectors."""

from math import inf, nan

from revlite.jit import Matrix, Rng, Vector, kernel
from revlite.jit.scalar import exp, log, sqrt
from revlite.maths.special import LN_ROOT_2PI, TINY, ln_gamma, xlogy

ASYMMETRY = 1e-5  # of a correlation, which rounding in a file may leave


@kernel
def dirichlet_constant(alpha: Vector) -> float:
    total = ln_gammas = 0.0
    for each in alpha:
        total += each
        ln_gammas += ln_gamma(each)
    return ln_gamma(total) - ln_gammas


@kernel
def dirichlet_density(x: Vector, alpha: Vector, ln_constant: float) -> float:
    if len(x) != len(alpha):
        return -inf
    ln_density = ln_constant
    for i in range(len(x)):
        if not (x[i] >= 0 and alpha[i] > 0):
            return -inf
        ln_density += xlogy(alpha[i] - 1, x[i])
    return ln_density


@kernel
def dirichlet_draw(rng: Rng, alpha: Vector, out: Vector) -> Vector:
    """Gamma draws scaled to sum to 1. They are made as logarithms, since those of small shapes underflow."""
    largest, total = -inf, 0.0
    for i in range(len(out)):
        out[i] = log(rng.standard_gamma(alpha[i] + 1)) - rng.standard_exponential() / max(alpha[i], 1e-300)
        largest = max(largest, out[i])
    for i in range(len(out)):
        out[i] = exp(out[i] - largest)
        total += out[i]
    for i in range(len(out)):
        out[i] = max(out[i] / total, TINY)
    return out


@kernel
def multinomial_constant(x: Vector, size: float) -> float:
    """The log number of orders in which the trials give these counts."""
    total, ln_orders = 0.0, ln_gamma(size + 1)
    for count in x:
        total += count
        ln_orders -= ln_gamma(count + 1)
    return ln_orders if total == size else -inf


@kernel
def multinomial_density(x: Vector, p: Vector, ln_constant: float) -> float:
    if len(x) != len(p):
        return -inf
    ln_density = ln_constant
    for i in range(len(x)):
        if not (x[i] >= 0 and p[i] >= 0):
            return -inf
        ln_density += xlogy(x[i], p[i])
    return ln_density


@kernel
def multinomial_draw(rng: Rng, p: Vector, size: int, out: Vector) -> Vector:
    rest = 0.0
    for i in range(len(p)):
        rest += p[i]
        out[i] = rest
    for i in range(len(p) - 1, -1, -1):  # each class takes its share of what the classes up to it have left
        count = rng.binomial(size, min(p[i] / out[i], 1.0)) if p[i] > 0 else 0
        out[i], size = count, size - count
    return out


@kernel
def cholesky(matrix: Matrix, out: Matrix) -> Matrix:
    """The lower triangle L with L L' = matrix; it ends in NaN unless that is symmetric and positive definite."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            is_symmetric = abs(matrix[i, j] - matrix[j, i]) <= ASYMMETRY * sqrt(matrix[i, i] * matrix[j, j])
            rest = matrix[i, j] if is_symmetric else nan
            for k in range(j):
                rest -= out[i, k] * out[j, k]
            out[i, j] = rest / out[j, j] if j < i else sqrt(rest) if rest > 0 else nan
    return out


@kernel
def normal_density(x: Vector, mean: Vector, factor: Matrix, is_precision: bool, scale: float, z: Vector) -> float:
    """The multivariate normal density, from the `cholesky` factor of its covariance or precision; z is scratch."""
    size = len(mean)
    if not (len(x) == size and scale > 0 and factor[size - 1, size - 1] > 0):
        return -inf
    squares = ln_diagonal = 0.0
    for i in range(size):
        if is_precision:
            z[i] = 0.0
            for j in range(i, size):
                z[i] += factor[j, i] * (x[j] - mean[j])
        else:
            rest = x[i] - mean[i]
            for j in range(i):
                rest -= factor[i, j] * z[j]
            z[i] = rest / factor[i, i]
        squares += z[i] * z[i]
        ln_diagonal += log(factor[i, i])
    return (ln_diagonal if is_precision else -ln_diagonal) - squares / scale / 2 - size * (LN_ROOT_2PI + log(scale) / 2)


@kernel
def normal_draw(rng: Rng, mean: Vector, factor: Matrix, is_precision: bool, scale: float, out: Vector) -> Vector:
    size = len(mean)
    for i in range(size):
        out[i] = sqrt(scale) * rng.standard_normal()
    for i in range(size - 1, -1, -1):
        if is_precision:
            for j in range(i + 1, size):
                out[i] -= factor[j, i] * out[j]
            out[i] /= factor[i, i]
        else:
            out[i] *= factor[i, i]
            for j in range(i):
                out[i] += factor[i, j] * out[j]
    for i in range(size):
        out[i] += mean[i]
    return out
