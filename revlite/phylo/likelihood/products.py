"""Multiplying cells by a matrix, the inner loop of everything: in registers for few states, in panels for many."""

import functools
from typing import NamedTuple

from revlite.jit import Vector, kernel, simd
from revlite.jit.kinds import Kernel
from revlite.jit.simd import Lanes
from revlite.phylo.likelihood.layout import FEW_STATES

BATCH = 4  # cells that share each panel of a large matrix
PANEL = 8  # a batch of panels fits AVX2's registers; the last panel may be half as wide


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
    split = width - width % PANEL
    wide, narrow = _panels(width, 0, split, PANEL), _panels(width, split, width, PANEL // 2)

    @kernel
    def finish(matrices: Vector, at: int, states: int, count: int, out: Vector, start: int, scratch: Vector) -> None:
        last = (count - 1) * width  # a short batch repeats its last cell
        for x in range(0, count * width, BATCH * width):
            batch = x, min(x + width, last), min(x + 2 * width, last), min(x + 3 * width, last)
            wide(matrices, at, states, batch, out, start, scratch)
            narrow(matrices, at, states, batch, out, start, scratch)

    return finish


def _panels(width: int, first: int, end: int, size: int) -> Kernel:
    load, load_number, repeat = simd.loader(size), simd.loader(1), simd.repeater(size)

    @kernel(inline=True)
    def multiply(
        matrices: Vector, at: int, states: int, batch: tuple[int, ...], out: Vector, start: int, scratch: Vector
    ) -> None:
        for panel in range(first, end, size):
            a = b = c = d = repeat(0.0)
            for j in range(states):
                column = load(matrices, at + j * width + panel)
                a = simd.fma(column, load_number(scratch, batch[0] + j), a)
                b = simd.fma(column, load_number(scratch, batch[1] + j), b)
                c = simd.fma(column, load_number(scratch, batch[2] + j), c)
                d = simd.fma(column, load_number(scratch, batch[3] + j), d)
            simd.store(out, start + batch[0] + panel, a)
            simd.store(out, start + batch[1] + panel, b)
            simd.store(out, start + batch[2] + panel, c)
            simd.store(out, start + batch[3] + panel, d)

    return multiply
