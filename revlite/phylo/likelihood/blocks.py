"""Cuts the patterns into blocks that threads can prune on their own, and adds up their results."""

import math
from typing import NamedTuple

import numpy as np

from revlite.errors import RevError
from revlite.jit import Bound, IntMatrix, Task, Vector, invoke, kernel
from revlite.jit.arrays import aligned
from revlite.jit.memory import WORD, load_float, load_int
from revlite.jit.pool import Crew, Pool, run_in_turn, run_shared
from revlite.phylo.alignment import Codes
from revlite.phylo.likelihood.coding import Masks, correction
from revlite.phylo.likelihood.layout import Layout, round_up
from revlite.phylo.likelihood.logs import LANES, in_runs
from revlite.phylo.likelihood.patterns import Patterns, distinct_columns
from revlite.phylo.likelihood.pruning import Indices, Messages, Plan, Sites, pruner
from revlite.phylo.likelihood.schedule import Places
from revlite.phylo.likelihood.singletons import tally_singletons

BLOCK_PRODUCTS = 100_000  # multiplications for one node of one block, if no rows were repeated
BLOCK_PATTERNS = 256, 4096  # the least and the most
SPARE_BYTES = 200_000_000  # if the messages take no more, each has a spare
LEAST_SPARES = 64  # enough for a path to the root
SMALL_SLOT_SHARE = 16  # a large slot is so many small ones
PADDING_CODE = 0  # of the patterns that fill up the last block
MAX_BYTES = 256 * 2**30


class Block(NamedTuple):
    indices: Indices
    messages: Messages
    sites: Sites


class Blocks:
    """Slots are numbered thus: two small ones for each node, the ones, the table of codes, the large ones.

    Indices: two for each node, one for the ones, and one for each tip's codes.
    """

    def __init__(self, patterns: Patterns, layout: Layout, n_nodes: int) -> None:
        self.layout, self.n_tips, self.n_nodes = layout, len(patterns.codes), n_nodes
        count = _count_blocks(layout, len(patterns.weight))
        self.size = round_up(-(-max(len(patterns.weight), 1) // count), LANES)
        self.patterns = patterns.by_weight(self.size)
        sets, self.constant = distinct_columns(self.patterns.constant_states())
        self.constant_sets = np.ascontiguousarray(sets.T, float)

        n_inner = n_nodes - self.n_tips
        self.size_in_bytes = _checked(WORD * n_inner * count * self.size * layout.groups * layout.width)
        self.n_spares = n_inner if self.size_in_bytes <= SPARE_BYTES else min(n_inner, LEAST_SPARES)
        self.ones_slot, self.few_rows = 2 * n_nodes, self.size // SMALL_SLOT_SHARE
        self.large_slots = range(self.ones_slot + 2, self.ones_slot + 2 + n_inner + self.n_spares)

        self.value, self.shift = aligned(count * self.size), aligned(count * self.size)
        self.each = [self._new_block(slice(at * self.size, (at + 1) * self.size)) for at in range(count)]
        used = self.patterns.mask_of_site[self.patterns.mask_of_site >= 0]
        counts = np.bincount(used, minlength=round_up(len(self.patterns.constants), LANES)).astype(float)
        self.masks = Masks(self.patterns.constants, in_runs(counts), *aligned((3, len(counts))))

    def bind(self, plan: Plan, pool: Pool | None) -> Bound:
        """The kernel that runs a plan on every block, and gives the log likelihood."""
        prune = pruner(self.layout.width, self.layout.lanes)
        self._tasks = [Bound(prune, plan, *block, self.layout.states) for block in self.each]
        if self.patterns.coding.common:
            self._tasks.append(self._bind_tallies(plan))
        table = np.array([task.arrays for task in self._tasks])
        if pool and pool.threads > 1 and len(self.each) > 1:
            total = Bound(_total_shared, table, pool)
        else:
            total = Bound(_total, table) if len(table) > 1 else self._tasks[0]
        return Bound(_corrected, total, self.masks, self.value, self.shift) if len(self.masks.constants) else total

    def places(self) -> Places:
        """Until a node's index is first made, it has one row and no tips."""
        codes, clades = self.patterns.codes, np.tile([0, 1], (2 * self.n_nodes + 1 + self.n_tips, 1))
        is_seen = np.zeros((self.n_tips, len(self.patterns.allowed)), np.bool_)
        np.put_along_axis(is_seen, codes, True, axis=1)
        is_seen[:, PADDING_CODE] = True
        keys = np.random.default_rng(0).integers(1, 2**63, self.n_tips)
        clades[-self.n_tips :] = np.column_stack([keys, is_seen.sum(axis=1)])
        return Places(clades, self.few_rows, self.n_tips, self.large_slots.start)

    def _new_block(self, part: slice) -> Block:
        """Padding has weight 0."""
        groups, lanes = self.layout.groups, self.layout.lanes
        padding = 0, self.size - len(self.constant[part])
        codes = np.pad(self.patterns.codes[:, part], ((0, 0), padding), constant_values=PADDING_CODE)
        weights, constant = in_runs(np.pad(self.patterns.weight[part], padding)), np.pad(self.constant[part], padding)
        shares, shifts = (aligned((groups, self.size * lanes)) for _ in range(2))
        sites = Sites(weights, constant.astype(np.uint16), shares, shifts, self.value[part], self.shift[part])
        return Block(self._new_indices(codes), self._new_messages(), sites)

    def _new_indices(self, codes: Codes) -> Indices:
        first_tip, size = 2 * self.n_nodes + 1, self.size
        counts = np.ones(first_tip + self.n_tips, np.int64)
        rows, examples = (aligned((count, size), np.uint16) for count in (len(counts), first_tip))
        counts[first_tip:], rows[first_tip:] = len(self.patterns.allowed), codes
        table = np.zeros(1 << max(8 * size, len(self.patterns.allowed)).bit_length(), np.uint16)
        return Indices(counts, rows, examples, table, np.zeros(size, np.uint32), np.zeros(size, np.uint16))

    def _new_messages(self) -> Messages:
        layout, n_codes = self.layout, len(self.patterns.allowed)
        counts = 2 * self.n_tips, 2 * (self.n_nodes - self.n_tips), 1, 1, len(self.large_slots)
        rows = np.repeat([min(n_codes, self.size), self.few_rows, 1, n_codes, self.size], counts)
        ends = np.cumsum(rows * layout.groups)
        starts, cells = ends - rows * layout.groups, aligned(ends[-1] * layout.width)
        tables = [np.ones((layout.groups, layout.states)), *[self.patterns.allowed] * layout.groups]
        cells.reshape(-1, layout.width)[starts[self.ones_slot] : ends[self.ones_slot + 1]] = layout.cells(
            np.vstack(tables)
        )
        return Messages(starts, cells, aligned(ends[-1] * layout.lanes, np.float32), aligned(self.size * layout.width))

    def _bind_tallies(self, plan: Plan) -> Bound:
        states, lanes, scored = self.layout.states, self.layout.lanes, self.patterns.masks
        shape = self.large_slots.stop, self.layout.classes * states, 2 ** (states - 1), states, scored.shape[1]
        self.size_in_bytes += _checked(WORD * math.prod(shape))
        tallies, scratch = np.zeros(shape), np.zeros((2, 1, *shape[2:]))
        tallies[self.ones_slot, :, 0] = 1
        weights = self.patterns.coding.singleton_weights(scored.sum(axis=0), states)
        return Bound(
            tally_singletons, plan, lanes, self.ones_slot + 1, scored, weights, tallies, scratch, self.masks.singletons
        )


def _checked(size: int) -> int:
    if size > MAX_BYTES:
        raise RevError(f"This likelihood would need {size / 2**30:.0f} GB, and the limit is {MAX_BYTES >> 30} GB.")
    return size


def _count_blocks(layout: Layout, n_patterns: int) -> int:
    """This depends on the data alone, so sums are taken in the same order on any number of threads."""
    products = layout.groups * layout.width * layout.states
    count = -(-n_patterns // int(np.clip(BLOCK_PRODUCTS // products, *BLOCK_PATTERNS)))
    return round_up(count, 2) if count > 1 else 1


@kernel
def _sum_results(tasks: IntMatrix) -> float:
    total = 0.0
    for task in range(len(tasks)):
        total += load_float(load_int(tasks[task, 1]))
    return total


@kernel
def _total(tasks: IntMatrix) -> float:
    run_in_turn(tasks)
    return _sum_results(tasks)


@kernel
def _total_shared(tasks: IntMatrix, crew: Crew) -> float:
    run_shared(tasks, crew)
    return _sum_results(tasks)


@kernel
def _corrected(total: Task, masks: Masks, value: Vector, shift: Vector) -> float:
    return invoke(total) + correction(masks, value, shift)
