"""Compiles plain Python functions to machine code behind one C signature, and caches that code."""

from revlite.jit.kernels import kernel
from revlite.jit.kinds import Address, ByteMatrix, Bytes, Cube, Dims, IntMatrix, Ints, Matrix, Rng, Vector
from revlite.jit.memory import Task, invoke
from revlite.jit.rows import Bound, compiled, sweep

__all__ = [
    "Address",
    "Bound",
    "ByteMatrix",
    "Bytes",
    "Cube",
    "Dims",
    "IntMatrix",
    "Ints",
    "Matrix",
    "Rng",
    "Task",
    "Vector",
    "compiled",
    "invoke",
    "kernel",
    "sweep",
]
