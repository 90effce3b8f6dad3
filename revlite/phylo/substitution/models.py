"""Kernels that fill a rate matrix from a model's parameters. A *pattern* says which parameter goes where."""

from revlite.jit import IntMatrix, Ints, Matrix, Vector, kernel
from revlite.jit.scalar import exp, expm1
from revlite.phylo.substitution.matrix import RateArrays, RateStack, finish, normalise, solve_stationary


@kernel
def reversible(exchange: Vector, pattern: Ints, frequencies: Vector, mean_rate: float, out: RateArrays) -> RateArrays:
    """Each rate is an exchangeability times the frequency of the new state.

    The pattern covers the upper triangle by rows, and -1 in it stands for an exchangeability of 1.
    """
    at = 0
    for i in range(len(frequencies)):
        out.stationary[i] = frequencies[i]
        for j in range(i + 1, len(frequencies)):
            rate = exchange[pattern[at]] if pattern[at] >= 0 else 1.0
            out.q[i, j], out.q[j, i] = rate * frequencies[j], rate * frequencies[i]
            at += 1
    return finish(out, mean_rate)


@kernel
def frequencies_of_gc(gc: float, out: Vector) -> Vector:
    out[0] = out[3] = (1 - gc) / 2
    out[1] = out[2] = gc / 2
    return out


@kernel
def free(rates: Matrix, pattern: IntMatrix, mean_rate: float, out: RateArrays, scratch: Matrix) -> RateArrays:
    """Any rates. The pattern counts through `rates` by rows, and -1 in it stands for a rate of 0."""
    width = rates.shape[1]
    for i in range(len(pattern)):
        for j in range(len(pattern)):
            out.q[i, j] = rates[pattern[i, j] // width, pattern[i, j] % width] if pattern[i, j] >= 0 else 0.0
    solve_stationary(out, scratch)
    return finish(out, mean_rate)


@kernel
def after_unused_state(matrix: RateArrays, out: RateArrays) -> RateArrays:
    """The same process on the states from 1 up, in a matrix whose state 0 is never met."""
    for i in range(len(matrix.q)):
        out.stationary[i + 1] = matrix.stationary[i]
        for j in range(len(matrix.q)):
            out.q[i + 1, j + 1] = matrix.q[i, j]
    return out


@kernel
def switching(
    within: RateStack, speeds: Vector, between: RateArrays, mean_rate: float, out: RateArrays, scratch: Matrix
) -> RateArrays:
    """A hidden class that changes by `between`, and gives the matrix and speed of the observed state.

    A state is `class * observed states + observed state`. One matrix in `within` serves all classes.
    """
    size = within.q.shape[1]
    for i in range(len(out.q)):
        hidden, seen = i // size, i % size
        for j in range(len(out.q)):
            if j // size == hidden:
                out.q[i, j] = speeds[hidden] * within.q[hidden % len(within.q), seen, j % size]
            else:
                out.q[i, j] = between.q[hidden, j // size] if j % size == seen else 0.0
    solve_stationary(out, scratch)
    return finish(out, mean_rate)


@kernel
def selected(mutation: RateArrays, fitness: Vector, kinds: Ints, mean_rate: float, out: RateArrays) -> RateArrays:
    """Mutations fix by the difference in scaled fitness, `fitness[kinds[state]]` (Halpern and Bruno 1998)."""
    best = fitness[0]
    for at in range(len(fitness)):
        best = max(best, fitness[at])
    for i in range(len(kinds)):
        out.stationary[i] = mutation.stationary[i] * exp(fitness[kinds[i]] - best)
        for j in range(len(kinds)):
            gain = fitness[kinds[j]] - fitness[kinds[i]]
            out.q[i, j] = mutation.q[i, j] * (gain / -expm1(-gain) if gain and mutation.q[i, j] else 1.0)
    normalise(out.stationary)
    return finish(out, mean_rate)
