"""Packs arguments into rows, so that Python and other kernels can call a compiled kernel."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy as np

from revlite.jit.arrays import address, aligned
from revlite.jit.cache import address_of
from revlite.jit.kinds import Array, Ints, Kernel, Kind, Record, Scalar, Vector, conform, signature_of
from revlite.jit.memory import CHANGED, RAISED, WORD, Task

P = ParamSpec("P")
R = TypeVar("R")
ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
SWEEP_ROWS = 2048


def function_address(function: Any) -> int:
    """Of a ctypes function."""
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def pack(kind: Kind, value: Any, row: list[int], alive: list[Any]) -> None:
    """Append the words for `value` to `row`, and to `alive` what they point into."""
    alive.append(value)
    if isinstance(kind, Scalar):
        cell = value if isinstance(value, np.ndarray) and value.dtype == np.float64 else np.array([value], float)
        alive.append(cell)
        row.append(address(cell))
    elif isinstance(kind, Array):
        alive.append(array := conform(kind, value))
        if array.ndim != kind.dims:
            raise TypeError(f"a kernel wants {kind.dims} dimensions, not {array.ndim}")
        row += (address(array), *array.shape)
    elif isinstance(kind, Record):
        fields = conform(kind, value) if isinstance(value, list) else getattr(value, "arrays", value)
        for field, part in zip(kind.fields, fields, strict=True):
            pack(field, part, row, alive)
    elif kind == "address":
        row.append(value)
    else:
        bits = value.bit_generator.ctypes
        functions = (bits.next_uint64, bits.next_uint32, bits.next_double)
        row += (bits.state_address, *map(function_address, functions))


class Bound:
    """A compiled kernel with its arguments. Call it from Python, or pass it to a kernel that takes a `Task`.

    Arrays are shared, not copied, and so is a scalar argument that is given as a float array of one element.
    """

    def __init__(self, function: Kernel, *arguments: Any) -> None:
        self.function = function
        self.signature = signature_of(function)
        self.result = aligned(1)
        self._alive: list[Any] = []
        row = [address(self.result), 1]
        for kind, argument in zip(self.signature.parameters, arguments, strict=True):
            pack(kind, argument, row, self._alive)
        self.row: Ints = np.array(row)

    @functools.cached_property
    def arrays(self) -> Task:
        return Task(address_of(self.function), address(self.row))

    def __call__(self) -> Any:
        run_rows(*self.arrays, 1)
        result = self.signature.result
        if result is not None and not isinstance(result, Scalar):
            raise TypeError(f"{self.function.__name__} returns arrays, so only the graph can run it compiled")
        return result and result.type(self.result[0])


class Interpreted(Bound):
    """As a `Task` it calls back into Python, which saves compiling a kernel that seldom runs and returns nothing."""

    def __init__(self, function: Kernel, *arguments: Any) -> None:
        super().__init__(function, *arguments)
        kinds = self.signature.parameters

        def entry(_rows: int, _count: int) -> int:
            given = zip(kinds, arguments, strict=True)
            function(*(kind.type(np.ravel(each)[0]) if isinstance(kind, Scalar) else each for kind, each in given))
            return CHANGED

        self._entry = ENTRY(entry)
        self.arrays = Task(function_address(self._entry), address(self.row))


def run_rows(entry: int, rows: int, count: int) -> None:
    if ENTRY(entry)(rows, count) == RAISED:
        raise RuntimeError("a compiled kernel raised an exception")


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """`function` as machine code that releases the GIL. It takes all its arguments, by position."""
    return lambda *arguments, **_: Bound(function, *arguments)()


def sweep(function: Kernel, arguments: Sequence[Any], count: int) -> Vector:
    """`count` results of a scalar kernel, compiled. A scalar parameter may be given a vector of that length."""
    results = np.zeros(count)
    row, strides, alive = [address(results), 1], [WORD, 0], list[Any]()
    for kind, argument in zip(signature_of(function).parameters, arguments, strict=True):
        mapped = isinstance(kind, Scalar) and np.size(argument) > 1
        pack(kind, np.ascontiguousarray(argument, float) if mapped else argument, row, alive)
        strides += [WORD * mapped] * (len(row) - len(strides))
    rows = np.array(row) + np.outer(np.arange(min(count, SWEEP_ROWS)), strides)
    advance = np.tile(np.array(strides) * SWEEP_ROWS, (len(rows), 1))
    entry, first = address_of(function), address(rows)
    for done in range(0, count, SWEEP_ROWS):
        run_rows(entry, first, min(SWEEP_ROWS, count - done))
        rows += advance
    return results
