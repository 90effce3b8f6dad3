"""Multiplying cells by a matrix, the inner loop of everything: in registers for few states, in panels for many."""

import functools
from typing import NamedTuple

from revlite.jit import Vector, kernel, simd
from revlite.jit.kinds import Kernel
from revlite.jit.simd import Lanes
from revlite.phylo.likelihood.layout import FEW_STATES, PANEL

BATCH = 4  # cells that share each panel of a large matrix


class Product(NamedTuple):
    """Three steps that together multiply a run of cells by the matrix at `matrices[at]`.

    `held = begin(matrices, at)`; `apply(held, x)` gives what to store for the cell x; and
    `finish(matrices, at, states, cells, start, count, scratch)` works on the stored cells.
    """

    begin: Kernel
    apply: Kernel
    finish: Kernel


@functools.cache
def product(width: int, lanes: int) -> Product:
    if width > FEW_STATES * lanes:
        return Product(_hold_nothing, _unchanged, _in_panels(width))
    return Product(simd.loader(width * width // lanes), simd.block_product, _finished)


@kernel(inline=True)
def _hold_nothing(matrices: Vector, at: int) -> int:
    return 0


@kernel(inline=True)
def _unchanged(held: int, x: Lanes) -> Lanes:
    return x


@kernel(inline=True)
def _finished(matrices: Vector, at: int, states: int, cells: Vector, start: int, count: int, scratch: Vector) -> None:
    pass


def _in_panels(width: int) -> Kernel:
    load, load_number, repeat = simd.loader(PANEL), simd.loader(1), simd.repeater(PANEL)

    @kernel
    def finish(matrices: Vector, at: int, states: int, cells: Vector, start: int, count: int, scratch: Vector) -> None:
        for done in range(0, count, BATCH):
            x = start + done * width
            for panel in range(0, width, PANEL):
                a = b = c = d = repeat(0.0)
                for j in range(states):
                    column = load(matrices, at + j * width + panel)
                    a = simd.fma(column, load_number(cells, x + j), a)
                    b = simd.fma(column, load_number(cells, x + width + j), b)
                    c = simd.fma(column, load_number(cells, x + 2 * width + j), c)
                    d = simd.fma(column, load_number(cells, x + 3 * width + j), d)
                simd.store(scratch, panel, a)
                simd.store(scratch, width + panel, b)
                simd.store(scratch, 2 * width + panel, c)
                simd.store(scratch, 3 * width + panel, d)
            for offset in range(0, min(BATCH, count - done) * width, PANEL):
                simd.store(cells, x + offset, load(scratch, offset))

    return finish
