"""Runs a routine: a table of calls and jumps."""

from revlite.jit import IntMatrix, Vector, kernel
from revlite.jit.memory import CHANGED, UNCHANGED, call, load_float

# A line with no entry point is a jump to its TARGET, taken if the number at its CONDITION is 0.
ENTRY, ROWS, COUNT = range(3)
CONDITION, TARGET = ROWS, COUNT
MOST_STEPS = 100_000_000


@kernel
def interpret(lines: IntMatrix, result: Vector) -> Vector:
    """A fault or an endless loop gives a result of the wrong size, which stops the run."""
    at = 0
    for _ in range(MOST_STEPS):
        if at == len(lines):
            return result
        if lines[at, ENTRY]:
            status = call(lines[at, ENTRY], lines[at, ROWS], lines[at, COUNT])
            if status != CHANGED and status != UNCHANGED:
                break
            at += 1
        else:
            at = at + 1 if load_float(lines[at, CONDITION]) else lines[at, TARGET]
    return result[:0]
