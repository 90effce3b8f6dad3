"""Felsenstein's pruning over one block of site patterns.

A node's *message* is P(t) times the product of its children's messages. It has a cell for each *row*, a distinct
pattern among the tips below the node, so that sites which agree there are computed once. An *index* maps patterns
to rows. A tip is a node whose one child is the table of codes, and whose message is thus a look-up table.
"""

import functools
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from revlite.jit import Dims, IntMatrix, Ints, Matrix, Vector, kernel, simd
from revlite.jit.kinds import Kernel
from revlite.jit.simd import Lanes
from revlite.phylo.likelihood.layout import ShortMatrix, Shorts, Singles
from revlite.phylo.likelihood.logs import LANES, SMALLEST, Weights, weighted_logs
from revlite.phylo.likelihood.products import product

Child: TypeAlias = tuple[int, Shorts]  # its first cell, and its row for each pattern

# A job's columns: the slot and index of the node and of its children. At the root, all three are children.
SLOT, INDEX, LEFT, LEFT_INDEX, RIGHT, RIGHT_INDEX, MATRIX, REINDEX, JOB_FIELDS = range(9)
# The entries of `Plan.control`. NEW_ROOT says that `root` or `invariable` have changed since the last plan.
N_JOBS, SCALED, INVARIABLE, NEW_ROOT, CONTROL_FIELDS = range(5)

ZERO_SHIFT = -1e15  # for a class that is impossible, so that it never has the largest

_load_one, _largest = simd.loader(1), simd.folder(1, largest=True)


class Plan(NamedTuple):
    """What all blocks are to do. The root's job follows the others."""

    control: Ints
    jobs: IntMatrix
    matrices: Vector
    root: Matrix  # [group][cell]: the weight of each class, times its root frequencies
    invariable: Vector  # for each set of states, the chance of an invariable site in one of them


class Indices(NamedTuple):
    counts: Ints  # of rows
    rows: ShortMatrix  # [index][pattern]
    examples: ShortMatrix  # [index][row]: a pattern that has this row
    table: Shorts
    keys: Annotated[NDArray[np.uint32], Dims(1)]
    firsts: Shorts


class Messages(NamedTuple):
    """In a slot, cells lie as [group][row]. Once scaled, each lane is to be multiplied by 2 to its exponent."""

    starts: Ints  # each slot's first cell
    cells: Vector
    exponents: Singles
    scratch: Vector


class Sites(NamedTuple):
    """A pattern's likelihood is `value * 2 ** shift`. `shares[group, pattern, lane]` is each class's part of it."""

    weights: Weights
    constant: Shorts  # the set of states that all its cells allow
    shares: Matrix
    share_shifts: Matrix
    value: Vector
    shift: Vector


@kernel
def _reindex(index: int, left: int, right: int, indices: Indices) -> None:
    """Give each distinct pair of the children's rows a row. A collision in the table only costs repeated rows.

    No loop has a branch, or waits for its own stores.
    """
    rows, table, keys, firsts = indices.rows, indices.table, indices.keys, indices.firsts
    size, stride, mask = len(keys), np.uint32(indices.counts[right] | 1), np.uint32(len(table) - 1)
    for pattern in range(size):
        keys[pattern] = rows[left, pattern] * stride + rows[right, pattern]
    for done in range(size):
        earlier = np.uint32(size - 1 - done)
        table[keys[earlier] & mask] = earlier
    for pattern in range(size):
        first = table[keys[pattern] & mask]
        firsts[pattern] = first + (pattern - first) * (keys[first] != keys[pattern])
    count = np.uint64(0)
    for pattern in range(size):
        indices.examples[index, count], table[pattern] = pattern, count
        count += np.uint64(firsts[pattern] == pattern)
    for pattern in range(size):
        rows[index, pattern] = table[firsts[pattern]]
    indices.counts[index] = count


@functools.cache
def pruner(width: int, lanes: int) -> Kernel:
    """The kernel that does a plan's jobs for one block, and returns the block's log likelihood."""
    send, gather, mix = _sender(width, lanes), _gatherer(width, lanes), _mixer(lanes)

    @kernel
    def prune(plan: Plan, indices: Indices, messages: Messages, sites: Sites, states: int) -> float:
        jobs, last, scaled = plan.jobs, plan.control[N_JOBS], plan.control[SCALED] != 0
        for job in range(last):
            if jobs[job, REINDEX]:
                _reindex(jobs[job, INDEX], jobs[job, LEFT_INDEX], jobs[job, RIGHT_INDEX], indices)
            send(jobs[job], plan.matrices, states, len(plan.root), scaled, indices, messages)
        gather(jobs[last], plan.root, scaled, indices, messages, sites.shares, sites.share_shifts)
        mix(scaled, sites.shares, sites.share_shifts, sites.value, sites.shift)
        if plan.control[INVARIABLE]:
            _add_invariable(plan.invariable, sites.constant, scaled, sites.value, sites.shift)
        return weighted_logs(sites.value, sites.shift, sites.weights)

    return prune


def _sender(width: int, lanes: int) -> Kernel:
    load, load_lanes, largest = simd.loader(width), simd.loader(lanes), simd.folder(lanes, largest=True)
    begin, put, finish = product(width, lanes)

    @kernel(inline=True)
    def fill(
        held: Lanes, examples: Shorts, out: int, left: Child, right: Child, scaled: bool, messages: Messages
    ) -> None:
        _, cells, exponents, scratch = messages
        for row in range(len(examples)):
            a, b = left[0] + left[1][examples[row]], right[0] + right[1][examples[row]]
            x = load(cells, a * width) * load(cells, b * width)
            if scaled:
                shift = simd.exponent(largest(x))
                x = x * simd.power_of_two(0.0 - shift)
                below = load_lanes(exponents, a * lanes) + load_lanes(exponents, b * lanes)
                simd.store(exponents, (out + row) * lanes, below + shift)
            put(held, x, row * width, cells, out * width, scratch)

    @kernel
    def send(
        job: Ints, matrices: Vector, states: int, groups: int, scaled: bool, indices: Indices, messages: Messages
    ) -> None:
        starts, counts, rows = messages.starts, indices.counts, indices.rows
        examples = indices.examples[job[INDEX], : counts[job[INDEX]]]
        for group in range(groups):
            out = starts[job[SLOT]] + group * len(examples)
            left = starts[job[LEFT]] + group * counts[job[LEFT_INDEX]], rows[job[LEFT_INDEX]]
            right = starts[job[RIGHT]] + group * counts[job[RIGHT_INDEX]], rows[job[RIGHT_INDEX]]
            matrix = (job[MATRIX] * groups + group) * states * width
            if scaled:  # two copies of the loop, each without the test
                fill(begin(matrices, matrix), examples, out, left, right, True, messages)
            else:
                fill(begin(matrices, matrix), examples, out, left, right, False, messages)
            finish(matrices, matrix, states, len(examples), messages.cells, out * width, messages.scratch)

    return send


def _gatherer(width: int, lanes: int) -> Kernel:
    load, load_lanes, add_states = simd.loader(width), simd.loader(lanes), simd.folder(lanes)

    @kernel
    def gather(
        job: Ints, root: Matrix, scaled: bool, indices: Indices, messages: Messages, shares: Matrix, shifts: Matrix
    ) -> None:
        """Each class's share of each pattern's likelihood, from the three messages that reach the root."""
        cells, exponents, starts, counts = messages.cells, messages.exponents, messages.starts, indices.counts
        rows, size = indices.rows, indices.rows.shape[1]
        left_rows, right_rows, third_rows = rows[job[LEFT_INDEX]], rows[job[RIGHT_INDEX]], rows[job[INDEX]]
        for group in range(len(root)):
            left = starts[job[LEFT]] + group * counts[job[LEFT_INDEX]]
            right = starts[job[RIGHT]] + group * counts[job[RIGHT_INDEX]]
            third = starts[job[SLOT]] + group * counts[job[INDEX]]
            weights = load(root, group * width)
            for pattern in range(size):
                a, b, c = left + left_rows[pattern], right + right_rows[pattern], third + third_rows[pattern]
                x = (load(cells, a * width) * load(cells, b * width)) * (load(cells, c * width) * weights)
                share, place = add_states(x), (group * size + pattern) * lanes
                if scaled:
                    shift = simd.exponent(share)
                    share = share * simd.power_of_two(0.0 - shift)
                    is_zero = simd.maximum(-1022.0 - simd.exponent(share), 0.0)
                    below = load_lanes(exponents, a * lanes) + load_lanes(exponents, b * lanes)
                    simd.store(shifts, place, below + load_lanes(exponents, c * lanes) + shift + is_zero * ZERO_SHIFT)
                simd.store(shares, place, share)

    return gather


def _mixer(lanes: int) -> Kernel:
    load, repeat = simd.loader(lanes), simd.repeater(lanes)
    load_patterns, add_lanes = simd.loader(LANES * lanes), simd.neighbour_adder(LANES)

    @kernel
    def mix(scaled: bool, shares: Matrix, shifts: Matrix, value: Vector, shift: Vector) -> None:
        """Add up the classes. Scaled shares are first brought to the exponent of the largest."""
        stride = shares.shape[1]
        for pattern in range(len(value) if scaled else 0):
            top = repeat(-np.inf)
            for group in range(len(shares)):
                top = simd.maximum(load(shifts, group * stride + pattern * lanes), top)
            shift[pattern] = simd.first(_largest(top))
            for group in range(len(shares)):
                at = group * stride + pattern * lanes
                factor = simd.power_of_two(simd.maximum(load(shifts, at) - shift[pattern], -1023.0))
                simd.store(shares, at, load(shares, at) * factor)
        for pattern in range(0, len(value), LANES):
            total = load_patterns(shares, pattern * lanes)
            for group in range(1, len(shares)):
                total = total + load_patterns(shares, group * stride + pattern * lanes)
            simd.store(value, pattern, add_lanes(total))
        for pattern in range(0 if scaled else len(value)):
            shift[pattern] = 0.0

    return mix


@kernel
def _add_invariable(invariable: Vector, constant: Shorts, scaled: bool, value: Vector, shift: Vector) -> None:
    for pattern in range(len(value)):
        chance = invariable[constant[pattern]]
        if scaled and chance > SMALLEST:
            value[pattern], shift[pattern] = unscaled(value, shift, pattern), 0.0
        value[pattern] += chance


@kernel(inline=True)
def unscaled(value: Vector, shift: Vector, at: int) -> float:
    return float(value[at] * simd.first(simd.power_of_two(simd.maximum(_load_one(shift, at), -1023.0))))
