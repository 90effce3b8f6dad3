"""Eigenvalues and eigenvectors of a symmetric matrix: Householder reflections, then implicit QR steps.

The method is that of Golub and Van Loan, Matrix Computations, section 8.3.
"""

from revlite.jit import Matrix, Vector, kernel
from revlite.jit.scalar import sqrt

EPSILON = 2.0**-52
MAX_STEPS = 60  # for each eigenvalue; two or three are usual


@kernel
def symmetric_eigen(a: Matrix, values: Vector, vectors: Matrix, beside: Vector) -> None:
    """Fill `values`, and the rows of `vectors`. The entries of `a` should be of order 1; it is destroyed."""
    size = len(values)
    for i in range(size):
        for j in range(size):
            vectors[i, j] = 1.0 if i == j else 0.0
    for column in range(size - 1):
        beside[column] = _reflect(a, column, vectors, values)
    for i in range(size):
        values[i] = a[i, i]
    for last in range(size - 1, 0, -1):
        for _ in range(MAX_STEPS):
            start = last
            while start > 0 and abs(beside[start - 1]) > EPSILON / 4:
                start -= 1
            if start == last:
                break
            _shifted_step(values, beside, start, last, vectors)


@kernel
def _reflect(a: Matrix, column: int, vectors: Matrix, w: Vector) -> float:
    """Clear a column below its first entry off the diagonal, and return that entry."""
    size, top = len(w), column + 1
    v = a[column]
    tail = 0.0
    for i in range(top + 1, size):
        tail += v[i] * v[i]
    if tail < EPSILON**4:
        return float(v[top])
    norm = sqrt(tail + v[top] * v[top])
    entry = -norm if v[top] > 0 else norm
    v[top] -= entry
    beta = 2 / (tail + v[top] * v[top])
    _combine_rows(a, v, top, beta, w)
    half = 0.0
    for i in range(top, size):
        half += 0.5 * beta * w[i] * v[i]
    for i in range(top, size):
        w[i] -= half * v[i]
    for i in range(top, size):
        v_i, w_i = v[i], w[i]
        for j in range(size):  # the columns before `top` are no longer read
            a[i, j] -= v_i * w[j] + w_i * v[j]
    _combine_rows(vectors, v, top, beta, w)
    for i in range(top, size):
        v_i = v[i]
        for j in range(size):
            vectors[i, j] -= v_i * w[j]
    return entry


@kernel
def _combine_rows(matrix: Matrix, v: Vector, top: int, factor: float, out: Vector) -> None:
    for j in range(len(out)):
        out[j] = 0.0
    for i in range(top, len(out)):
        weight = factor * v[i]
        for j in range(len(out)):
            out[j] += weight * matrix[i, j]


@kernel
def _shifted_step(diagonal: Vector, beside: Vector, start: int, last: int, vectors: Matrix) -> None:
    """Chase a bulge down the tridiagonal block from `start` to `last`, with Wilkinson's shift."""
    gap, square = (diagonal[last - 1] - diagonal[last]) / 2, beside[last - 1] * beside[last - 1]
    root = sqrt(gap * gap + square)
    x = diagonal[start] - diagonal[last] + square / (gap + root if gap >= 0 else gap - root)
    bulge = beside[start]
    for k in range(start, last):
        radius = sqrt(x * x + bulge * bulge)
        cos, sin = (x / radius, bulge / radius) if radius > 0 else (1.0, 0.0)
        if k > start:
            beside[k - 1] = radius
        difference = diagonal[k + 1] - diagonal[k]
        moved = sin * (sin * difference + 2 * cos * beside[k])
        diagonal[k] += moved
        diagonal[k + 1] -= moved
        x = beside[k] = cos * sin * difference + (cos * cos - sin * sin) * beside[k]
        if k + 1 < last:
            bulge = sin * beside[k + 1]
            beside[k + 1] *= cos
        for j in range(len(diagonal)):
            upper, lower = vectors[k, j], vectors[k + 1, j]
            vectors[k, j], vectors[k + 1, j] = cos * upper + sin * lower, cos * lower - sin * upper
