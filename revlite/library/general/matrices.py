"""Matrices of real numbers."""

from typing import Any

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import MatrixReal, Natural, Real, RealPositives, Reals, SymmetricMatrix
from revlite.graph.call import Call, element_at
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import REAL, Type
from revlite.jit import Matrix, Vector, kernel, scalar
from revlite.language.declare import function, method
from revlite.language.values import checked_size
from revlite.library.general.statistics import greatest_of, least_of, rectangular
from revlite.library.general.vector_methods import fixed_count, size
from revlite.maths.sums import sum_of

EXAMPLE = "m <- matrix([[1, 2], [3, 4]]); "
Rows = Node[list[Reals]]  # a matrix, or vectors of the same length


def _row_type(rows: Type, *_: Type) -> Type:
    return rows.element if rows.element and rows.element.is_numeric else REAL.vector


def _cell_type(rows: Type) -> Type:
    return _row_type(rows).element or REAL


def _shape(rows: AnyNode) -> tuple[int, int]:
    return len(rows.value), len(rectangular(rows).value[0])


@kernel
def _same_matrix(x: Matrix) -> Matrix:
    return x


@function("matrix", example="matrix([[1, 2, 3], [4, 5, 6]])")
def matrix(x: Rows) -> Call[MatrixReal]:
    """A matrix with these rows."""
    return Call(_same_matrix, rectangular(x))


@function("diagonalMatrix", resizes=True, example="diagonalMatrix(3)")
def identity(n: Natural) -> SymmetricMatrix:
    """The identity matrix of `n` rows."""
    checked_size(n * n)
    return np.eye(n)


@method("nrows", reads_shape=True, example=EXAMPLE + "m.nrows()")
def row_count(m: Node[list[list[Any]]]) -> Call[Natural]:
    """The number of rows."""
    return size(m)


@method("ncolumns", reads_shape=True, example=EXAMPLE + "m.ncolumns()")
def column_count(m: Node[list[list[Any]]]) -> Call[Natural]:
    """The number of columns."""
    return fixed_count(_shape(m)[1])


@kernel
def _column(m: Matrix, index: int) -> Vector:
    return m[:, index - 1].copy()


@method("column", result=_row_type, example=EXAMPLE + "m.column(2)")
def column(m: Rows, index: Natural) -> Call[Reals]:
    """One column, as a vector."""
    element_at(range(_shape(m)[1]), index)
    return Call(_column, m, index)


@method("column", example='cells <- [["a", "b"], ["c", "d"]]; cells.column(2)')
def any_column(m: list[list[Any]], index: Natural) -> Any:
    """One column of a table of any values."""
    return [element_at(row, index) for row in m]


@kernel
def _diagonal(m: Matrix, out: Vector) -> Vector:
    for i in range(len(out)):
        out[i] = m[i, i]
    return out


@method("diagonal", result=_row_type, example=EXAMPLE + "m.diagonal()")
def diagonal(m: Rows) -> Call[Reals]:
    """The elements whose row and column are the same."""
    return Call(_diagonal, m, np.empty(min(_shape(m))))


@kernel
def _upper_triangle(m: Matrix, out: Vector) -> Vector:
    at = 0
    for row in range(len(m)):
        for column in range(row + 1, len(m)):
            out[at] = m[row, column]
            at += 1
    return out


@method("upperTriangle", result=_row_type, example=EXAMPLE + "m.upperTriangle()")
@function("fnUpperTriangle", result=_row_type, example=EXAMPLE + "fnUpperTriangle(m)")
def upper_triangle(matrix: Rows) -> Call[Reals]:
    """The elements above the diagonal of a square matrix, row by row."""
    rows = len(matrix.value)
    _require_shape(matrix, rows, rows)
    return Call(_upper_triangle, matrix, np.empty(rows * (rows - 1) // 2))


@kernel
def _cells(m: Matrix) -> Vector:
    return m.ravel()


@function("sum", example=EXAMPLE + "sum(m)")
def total(x: Rows) -> Call[Real]:
    """The sum of a matrix's elements."""
    return Call(sum_of, Call(_cells, rectangular(x)))


@method("min", result=_cell_type, example=EXAMPLE + "m.min()")
@function("min", result=_cell_type, example=EXAMPLE + "min(m)")
def least(x: Rows) -> Call[Real]:
    """A matrix's smallest element."""
    return Call(least_of, Call(_cells, rectangular(x)))


@method("max", result=_cell_type, example=EXAMPLE + "m.max()")
@function("max", result=_cell_type, example=EXAMPLE + "max(m)")
def greatest(x: Rows) -> Call[Real]:
    """A matrix's largest element."""
    return Call(greatest_of, Call(_cells, rectangular(x)))


def _require_shape(m: AnyNode, rows: int, columns: int) -> None:
    if _shape(m) != (rows, columns):
        raise RevError("This needs a matrix of {} by {}, not one of {} by {}.".format(rows, columns, *_shape(m)))


@kernel
def _plus(a: Matrix, b: Matrix, sign: float) -> Matrix:
    return a + sign * b


@function("+", example=EXAMPLE + "m + m")
def add(a: Node[MatrixReal], b: Node[MatrixReal]) -> Call[MatrixReal]:
    """The sum of two matrices."""
    _require_shape(b, *_shape(a))
    return Call(_plus, a, b, 1.0)


@function("-", example=EXAMPLE + "m - m")
def subtract(a: Node[MatrixReal], b: Node[MatrixReal]) -> Call[MatrixReal]:
    """The difference of two matrices."""
    _require_shape(b, *_shape(a))
    return Call(_plus, a, b, -1.0)


@kernel
def _times(m: Matrix, factor: float) -> Matrix:
    return m * factor


@function("-", example=EXAMPLE + "-m")
def negate(m: Node[MatrixReal]) -> Call[MatrixReal]:
    """A matrix with every sign changed."""
    return Call(_times, m, -1.0)


@function("*", example=EXAMPLE + "m * 2")
def scale(m: Node[MatrixReal], factor: Node[Real]) -> Call[MatrixReal]:
    """A matrix times a number."""
    return Call(_times, m, factor)


@function("*", example=EXAMPLE + "2 * m")
def scale_from_left(factor: Node[Real], m: Node[MatrixReal]) -> Call[MatrixReal]:
    """A number times a matrix."""
    return scale(m, factor)


@function("/", example=EXAMPLE + "m / 2")
def divide(m: Node[MatrixReal], divisor: Node[Real]) -> Call[MatrixReal]:
    """A matrix over a number."""
    return Call(_times, m, Call(scalar.divide, 1.0, divisor))


@kernel
def _product(a: Matrix, b: Matrix, out: Matrix) -> Matrix:
    out.fill(0)
    for row in range(len(a)):
        for inner in range(len(b)):
            for column in range(b.shape[1]):
                out[row, column] += a[row, inner] * b[inner, column]
    return out


@function("*", example=EXAMPLE + "m * m")
def product(a: Node[MatrixReal], b: Node[MatrixReal]) -> Call[MatrixReal]:
    """The matrix product."""
    _require_shape(b, _shape(a)[1], _shape(b)[1])
    return Call(_product, a, b, np.empty((_shape(a)[0], _shape(b)[1])))


@kernel
def _applied(m: Matrix, x: Vector, out: Vector) -> Vector:
    out.fill(0)
    for row in range(len(m)):
        for column in range(len(x)):
            out[row] += m[row, column] * x[column]
    return out


@function("*", example=EXAMPLE + "m * [1, -1]")
def times_vector(m: Node[MatrixReal], x: Node[Reals]) -> Call[Reals]:
    """A matrix times a column vector, as of predictors and their coefficients."""
    _require_shape(m, len(m.value), len(x.value))
    return Call(_applied, m, x, np.empty(len(m.value)))


@kernel
def _covariance(deviations: Vector, correlations: Vector, out: Matrix) -> Matrix:
    at = 0
    for row in range(len(out)):
        out[row, row] = deviations[row] ** 2
        for column in range(row + 1, len(out)):
            out[row, column] = out[column, row] = deviations[row] * deviations[column] * correlations[at]
            at += 1
    return out


@function("fnVarCovar", example="fnVarCovar([1, 2], [0.5])")
def covariance(standardDeviations: Node[RealPositives], correlationCoefficients: Node[Reals]) -> Call[SymmetricMatrix]:
    """A covariance matrix. The correlations are those above the diagonal, row by row."""
    count, given = len(standardDeviations.value), len(correlationCoefficients.value)
    if given != (pairs := count * (count - 1) // 2):
        raise RevError(f"{count} standard deviations need {pairs} correlations, not {given}.")
    return Call(_covariance, standardDeviations, correlationCoefficients, np.empty((count, count)))


@function("fnDecompVarCovar", example="fnDecompVarCovar([1, 2], matrix([[1, 0.5], [0.5, 1]]))")
def decomposed(standardDeviations: Node[RealPositives], correlationCoefficients: Rows) -> Call[SymmetricMatrix]:
    """A covariance matrix, from standard deviations and a matrix of correlations."""
    count = len(standardDeviations.value)
    _require_shape(correlationCoefficients, count, count)
    return Call(_covariance, standardDeviations, upper_triangle(correlationCoefficients), np.empty((count, count)))
