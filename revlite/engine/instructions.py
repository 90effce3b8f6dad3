"""Turns calls over slots into instructions: rows for a kernel's entry point."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from revlite.engine.slots import Heap, Slot
from revlite.graph.call import common_length
from revlite.graph.node import AnyNode
from revlite.jit import Ints, Matrix, Task, Vector, kernel
from revlite.jit.arrays import address
from revlite.jit.cache import address_of
from revlite.jit.kinds import Array, Kernel, Kind, Record, Scalar, signature_of
from revlite.jit.memory import WORD
from revlite.jit.rows import pack

VALUE, PRIOR, LIKELIHOOD = range(3)


@dataclass(eq=False, slots=True)
class Instruction:
    entry: int
    rows: list[list[int]]
    out: Slot
    reads: list[Slot]
    role: int = VALUE
    is_heavy: bool = False
    may_fail: bool = False
    commit: Task | None = None
    rollback: Task | None = None
    owner: AnyNode | None = None  # the node that it serves, for messages
    rank: int = field(default=0, init=False)


@kernel
def copy(values: Vector) -> Vector:
    return values


@kernel
def row_of(table: Matrix, index: float) -> Vector:
    """An index out of range gives a result of the wrong size, which stops the run."""
    return table[int(index) - 1] if 1 <= index <= len(table) else table[0, :0]


class _Whole(NamedTuple):
    values: Ints


@kernel
def as_whole(values: Vector, out: Ints) -> _Whole:
    for at in range(len(values)):
        out[at] = int(values[at])
    return _Whole(out)


class Assembler:
    """An operand is a slot if it can change, and otherwise the value itself."""

    def __init__(self) -> None:
        self.heap = Heap()
        self.alive: list[Any] = []  # all that rows point into
        self.emitted: list[Instruction] = []
        self._numbers: dict[float, Slot] = {}

    def emit(self, entry: int, rows: list[list[int]], out: Slot, operands: list[Any]) -> Instruction:
        self.emitted.append(Instruction(entry, rows, out, [each for each in operands if isinstance(each, Slot)]))
        return self.emitted[-1]

    def call(self, function: Kernel, operands: list[Any], out: Slot, count: int | None) -> Instruction:
        """With a `count`, one row for each element of the vectors that stand for scalar parameters."""
        kinds = signature_of(function).parameters
        operands = [self._converted(*pair) for pair in zip(kinds, operands, strict=True)]
        row, strides = [out.address, out.size if count is None else 1], [WORD, 0]
        for kind, operand in zip(kinds, operands, strict=True):
            self._pack(kind, operand, row)
            strides += [WORD * is_mapped(kind, operand)] * (len(row) - len(strides))
        rows = [row] if count is None else (np.array(row) + np.outer(np.arange(count), strides)).tolist()
        return self.emit(address_of(function), rows, out, operands)

    def task(self, function: Kernel, operands: list[Any]) -> Task:
        row = [self.heap.slot(0.0).address, 1]
        for kind, operand in zip(signature_of(function).parameters, operands, strict=True):
            self._pack(kind, operand, row)
        return Task(address_of(function), self.table(row))

    def table(self, words: Any) -> int:
        """The address of these integers, which last as long as the assembler."""
        self.alive.append(np.array(words, np.int64))
        return address(self.alive[-1])

    def copy(self, out: Slot, source: Slot) -> None:
        self._copy(out, _parts(out), source, _parts(source))

    def stack(self, out: Slot, *elements: Any) -> None:
        """One instruction for each element, so that changing one costs one."""
        for index, element in enumerate(elements):
            source = element if isinstance(element, Slot) else self.heap.slot(element)
            self._copy(out, _parts(out, index), source, _parts(source))

    def choose(self, out: Slot, vector: Any, index: Any) -> None:
        table = vector if isinstance(vector, Slot) else self.heap.slot(vector)
        count = table.layout[0][0][0]
        if not isinstance(index, Slot) and 1 <= index <= count:
            self._copy(out, _parts(out), table, _parts(table, int(index) - 1))
            return
        index = index if isinstance(index, Slot) else self.heap.slot(index)
        pairs = zip(_parts(out), _parts(table, 0), strict=True)
        rows = [[*to, start, count, size, index.address] for to, (start, size) in pairs]
        self.emit(address_of(row_of), rows, out, [table, index]).may_fail = True

    def _copy(self, out: Slot, targets: list[tuple[int, int]], source: Slot, parts: list[tuple[int, int]]) -> None:
        self.emit(address_of(copy), [[*to, *part] for to, part in zip(targets, parts, strict=True)], out, [source])

    def join(self, parts: list[Slot], whole: Slot) -> None:
        """Copy numeric slots into one vector."""
        for part, share in _shares(whole, parts):
            self._copy(whole, [share], part, _parts(part))

    def splitting(self, whole: Slot, parts: list[Slot]) -> list[Instruction]:
        """The instructions that undo a `join`. They are the caller's to place."""
        entry = address_of(copy)
        return [
            Instruction(entry, [[*_parts(part)[0], *share]], part, [whole]) for part, share in _shares(whole, parts)
        ]

    def _converted(self, kind: Kind, operand: Any) -> Any:
        if not (isinstance(operand, Slot) and isinstance(kind, Array) and kind.dtype != operand.layout[0][1]):
            return operand
        whole = self.heap.slot(_Whole(operand.words.astype(np.int64)))
        self.call(as_whole, [operand, np.zeros(operand.size, np.int64)], whole, None)
        return whole

    def _pack(self, kind: Kind, operand: Any, row: list[int]) -> None:
        if isinstance(kind, Scalar) and isinstance(operand, int | float):
            if operand not in self._numbers:
                self._numbers[operand] = self.heap.slot(float(operand))
            operand = self._numbers[operand]
        if not isinstance(operand, Slot):
            pack(kind, np.ascontiguousarray(operand, float) if is_mapped(kind, operand) else operand, row, self.alive)
        elif isinstance(kind, Scalar):
            row.append(operand.address)
        else:
            fields = operand.fields()
            pack(kind, fields[0] if not isinstance(kind, Record) else tuple(fields), row, self.alive)


def is_mapped(kind: Kind, operand: Any) -> bool:
    if not isinstance(kind, Scalar):
        return False
    return not operand.is_scalar if isinstance(operand, Slot) else isinstance(operand, np.ndarray | list)


def mapped_count(function: Kernel, operands: list[Any], count: int | None) -> int | None:
    """How many rows a call needs if it maps over vectors."""
    kinds = signature_of(function).parameters
    mapped = [operand for kind, operand in zip(kinds, operands, strict=True) if is_mapped(kind, operand)]
    lengths = [each.size if isinstance(each, Slot) else len(each) for each in mapped]
    return common_length(lengths, count) if lengths else count


def _shares(whole: Slot, parts: list[Slot]) -> Iterator[tuple[Slot, tuple[int, int]]]:
    """Each part, with the address and size of its place in the whole."""
    at = whole.address
    for part in parts:
        yield part, (at, part.size)
        at += part.size * WORD


def _parts(slot: Slot, index: int | None = None) -> list[tuple[int, int]]:
    """The address and size of each field of a slot, or of one element's share of each."""
    parts, at = [], slot.address
    for shape, _ in slot.layout:
        size = math.prod(shape if index is None else shape[1:])
        parts.append((at + (index or 0) * size * WORD, size))
        at += math.prod(shape) * WORD
    return parts
