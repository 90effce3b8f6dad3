"""Multiplying cells by a matrix, the inner loop of everything: in registers for few states, in panels for many."""

import functools
from typing import NamedTuple, TypeAlias

from revlite.jit import Vector, kernel, simd
from revlite.jit.kinds import Kernel
from revlite.jit.simd import Lanes
from revlite.phylo.likelihood.layout import FEW_STATES

Batch: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]

BATCH = 4  # cells that share each panel of a large matrix
PANEL, NARROW_PANEL = 12, 8  # a batch of wide panels just fits AVX2's registers


class Product(NamedTuple):
    """Three steps that together write a run of cells, times the matrix at `matrices[at]`, from `out[start]` on.

    First `held = begin(matrices, at)`; then `put(held, x, offset, out, start, scratch)` for each cell x;
    and last `finish(matrices, at, states, count, out, start, scratch)`. The scratch has room for the run.
    """

    begin: Kernel
    put: Kernel
    finish: Kernel


@functools.cache
def product(width: int, lanes: int) -> Product:
    if width > FEW_STATES * lanes:
        return Product(_hold_nothing, _put_aside, _in_panels(width))
    return Product(simd.loader(width * width // lanes), _put_product, _finished)


@kernel(inline=True)
def _put_product(held: Lanes, x: Lanes, offset: int, out: Vector, start: int, scratch: Vector) -> None:
    simd.store(out, start + offset, simd.block_product(held, x))


@kernel(inline=True)
def _finished(matrices: Vector, at: int, states: int, count: int, out: Vector, start: int, scratch: Vector) -> None:
    pass


@kernel(inline=True)
def _hold_nothing(matrices: Vector, at: int) -> int:
    return 0


@kernel(inline=True)
def _put_aside(held: int, x: Lanes, offset: int, out: Vector, start: int, scratch: Vector) -> None:
    simd.store(scratch, offset, x)


def _in_panels(width: int) -> Kernel:
    split = next(end for end in range(width - width % PANEL, -1, -PANEL) if (width - end) % NARROW_PANEL == 0)
    wide, narrow = _panels(width, 0, split, PANEL), _panels(width, split, width, NARROW_PANEL)

    @kernel
    def finish(matrices: Vector, at: int, states: int, count: int, out: Vector, start: int, scratch: Vector) -> None:
        last = (count - 1) * width  # a short batch repeats its last cell
        for x in range(0, count * width, BATCH * width):
            batch = x, min(x + width, last), min(x + 2 * width, last), min(x + 3 * width, last)
            wide(matrices, at, states, batch, out, start, scratch)
            narrow(matrices, at, states, batch, out, start, scratch)

    return finish


def _panels(width: int, first: int, end: int, size: int) -> Kernel:
    # LLVM keeps a running sum in registers only if its width is a power of two, so a wide panel has two parts.
    load, load_rest, load_number = simd.loader(NARROW_PANEL), simd.loader(PANEL - NARROW_PANEL), simd.loader(1)
    repeat, repeat_rest = simd.repeater(NARROW_PANEL), simd.repeater(PANEL - NARROW_PANEL)

    @kernel(inline=True)
    def multiply(
        matrices: Vector, at: int, states: int, batch: tuple[int, ...], out: Vector, start: int, scratch: Vector
    ) -> None:
        for panel in range(first, end, size):
            zero, zero_rest = repeat(0.0), repeat_rest(0.0)
            sums, rests = (zero, zero, zero, zero), (zero_rest, zero_rest, zero_rest, zero_rest)
            for j in range(states):
                x = (
                    load_number(scratch, batch[0] + j),
                    load_number(scratch, batch[1] + j),
                    load_number(scratch, batch[2] + j),
                    load_number(scratch, batch[3] + j),
                )
                sums = _add_products(load(matrices, at + j * width + panel), x, sums)
                if size == PANEL:
                    rests = _add_products(load_rest(matrices, at + j * width + panel + NARROW_PANEL), x, rests)
            _store_batch(out, start + panel, batch, sums)
            if size == PANEL:
                _store_batch(out, start + panel + NARROW_PANEL, batch, rests)

    return multiply


@kernel(inline=True)
def _add_products(column: Lanes, x: Batch, sums: Batch) -> Batch:
    a, b, c, d = sums
    return simd.fma(column, x[0], a), simd.fma(column, x[1], b), simd.fma(column, x[2], c), simd.fma(column, x[3], d)


@kernel(inline=True)
def _store_batch(out: Vector, start: int, batch: tuple[int, ...], sums: Batch) -> None:
    simd.store(out, start + batch[0], sums[0])
    simd.store(out, start + batch[1], sums[1])
    simd.store(out, start + batch[2], sums[2])
    simd.store(out, start + batch[3], sums[3])
