"""Allocates all that the kernels of one likelihood need, and binds them to it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from revlite.errors import RevError
from revlite.jit import Bound, IntMatrix, Ints, Task, Vector, invoke, kernel
from revlite.jit.memory import load_float, load_int
from revlite.jit.pool import Crew, Pool, run_in_turn, run_shared
from revlite.jit.rows import Interpreted
from revlite.phylo.likelihood import hanging, pruning, update
from revlite.phylo.likelihood.bases import is_simple, new_bases, prepare
from revlite.phylo.likelihood.coding import Masks, correction, tally_singletons
from revlite.phylo.likelihood.layout import Layout, aligned, round_up
from revlite.phylo.likelihood.logs import LANES, in_runs
from revlite.phylo.likelihood.patterns import Patterns, distinct_columns
from revlite.phylo.likelihood.pruning import Indices, Messages, Plan, Sites
from revlite.phylo.likelihood.schedule import Ledger, send
from revlite.phylo.likelihood.transitions import exponentiators, new_matrices, new_requests
from revlite.phylo.substitution.mixture import MixtureArrays
from revlite.phylo.tree import TreeArrays

BLOCK_PRODUCTS = 100_000  # multiplications for one node of one block, if no rows were repeated
BLOCK_PATTERNS = 256, 4096  # the least and the most
SPARE_BYTES = 200_000_000  # if the messages take no more, each has a spare
LEAST_SPARES = 64  # enough for a path to the root
MAX_BYTES = 256 * 2**30


class Pruning:
    """A likelihood's private memory, for trees and mixtures of the given sizes."""

    def __init__(
        self,
        patterns: Patterns,
        tree: TreeArrays,
        mixture: MixtureArrays,
        n_edge_rates: int = 1,
        pool: Pool | None = None,
        keep_root: bool = False,
        is_fixed: bool = False,
    ) -> None:
        """With `keep_root`, messages always flow to the tree's own root. `is_fixed` matrices seldom change,
        and if they start simple they stay so.
        """
        self.pool = pool
        self._bound: list[Bound] = []
        self._evaluators: dict[int, tuple[Bound, tuple[Any, ...]]] = {}  # by the number of branch rates
        self.layout = layout = Layout.of(len(mixture.invariable), len(mixture.rate))
        self.n_tips, self.n_nodes = len(patterns.codes), len(tree.parent) + count_extra_nodes(tree)
        self.n_blocks = count_blocks(layout, len(patterns.weight))
        self.block_size = round_up(-(-max(len(patterns.weight), 1) // self.n_blocks), LANES)
        self.patterns = patterns.by_weight(self.block_size)
        self.n_spares = self._count_spares()
        n_sets = len(mixture.q) // layout.classes

        now, kept, head, nodes, kept_nodes, reals = self._new_ledger(layout.groups * layout.lanes + n_edge_rates)
        lengths, rates, edge_rates = np.split(reals, [self.n_nodes, len(reals) - n_edge_rates])
        branches = update.Branches(lengths, rates, edge_rates, np.zeros(self.n_nodes))
        self.matrices = new_matrices(layout, 2 * self.n_nodes)
        self.root = self._new_root()
        jobs = np.zeros((self.n_nodes + 1, pruning.JOB_FIELDS), np.int64)
        weights = self.root.weights.reshape(layout.groups, -1)
        run = self._task(self._bind_blocks(Plan(self.root.control, jobs, self.matrices, weights, self.root.invariable)))

        keys = np.random.default_rng(0).integers(1, 2**63, self.n_tips)
        queue, scratch = (np.zeros((rows, self.n_nodes + 4), np.int64) for rows in (2, hanging.SCRATCH_FIELDS))
        sending = Bound(send, head, nodes, kept_nodes, keys, self.n_spares, queue, self.root.control, jobs, run)
        self.ledger = Ledger(now, kept, head, nodes, self._task(sending))

        bases, requests, basis = new_bases(layout, 2 * n_sets), new_requests(self.n_nodes), np.zeros(1)
        bind = Interpreted if is_fixed and is_simple(mixture) else Bound  # a first lesson then compiles much less
        preparing = self._task(bind(prepare, basis, layout.classes, layout.lanes, bases))
        stages = *exponentiators(layout, requests, rates, edge_rates, bases, self.matrices, bind), sending
        tables = lengths, branches.new_lengths, nodes, kept_nodes, bases.spectral, requests
        recompute = self._task(Bound(update.recompute, *tables, *map(self._task, stages)))
        is_movable = not keep_root and n_sets == 1 and n_edge_rates == 1
        self.branches, self.nodes = branches, update.Nodes(head, nodes, kept_nodes, scratch, is_movable, recompute)
        self.bases = update.Matrices(bases.q, bases.stationary, bases.spectral, basis, preparing)

    def evaluate(self, tree: TreeArrays, branch_rates: Vector, mixture: MixtureArrays, edge_rates: Vector) -> float:
        own = self.branches, self.bases, self.root, self.nodes
        return float(Bound(update.evaluate, tree, branch_rates, mixture, edge_rates, *own)())

    @property
    def size_in_bytes(self) -> int:
        return self.matrices.nbytes + sum(messages.cells.nbytes for _, messages, _ in self.blocks)

    def _task(self, bound: Bound) -> Task:
        """Keeps alive what the task points to."""
        self._bound.append(bound)
        return bound.arrays

    def _count_spares(self) -> int:
        n_inner = self.n_nodes - self.n_tips
        slot_bytes = 8 * self.n_blocks * self.block_size * self.layout.groups * self.layout.width
        _check_memory(slot_bytes * n_inner)
        return n_inner if slot_bytes * n_inner <= SPARE_BYTES else min(n_inner, LEAST_SPARES)

    @property
    def _ones_slot(self) -> int:
        """After two slots for each tip, those of inner nodes, and the spares. The table of codes follows it."""
        return self.n_tips + self.n_nodes + self.n_spares

    def _new_ledger(self, n_rates: int) -> tuple[Ints, Ints, Ints, IntMatrix, IntMatrix, Vector]:
        """Its two copies, then views of the head, of both tables of nodes, and of the lengths and rates."""
        tips, size, n_reals = self.n_tips, self.n_nodes + 1, self.n_nodes + n_rates
        table = slice(hanging.HEAD_FIELDS, hanging.HEAD_FIELDS + hanging.NODE_FIELDS * size)
        now, kept = aligned(table.stop + n_reals, np.int64), aligned(table.stop + n_reals, np.int64)
        nodes, reals = now[table].reshape(-1, size), now[table.stop :].view(np.float64)
        nodes[[hanging.PARENT, hanging.UP, hanging.LEFT]] = -1
        nodes[hanging.LEFT, :tips] = nodes[hanging.RIGHT] = self.n_nodes
        nodes[hanging.STALE, :-1] = True
        nodes[[hanging.INDEX, hanging.MATRIX, hanging.BASIS]] = 2 * np.arange(size)
        nodes[hanging.SLOT] = np.arange(size) + np.minimum(np.arange(size), tips)
        nodes[hanging.SLOT, -1] = self._ones_slot
        nodes[hanging.SPARE, : self.n_spares] = np.arange(self._ones_slot - self.n_spares, self._ones_slot)
        reals[: self.n_nodes] = update.UNKNOWN
        kept[:] = now
        return now, kept, now[: table.start], nodes, kept[table].reshape(-1, size), reals

    def _new_root(self) -> update.Root:
        layout = self.layout
        constant_sets, self.constant = distinct_columns(_constant_states(self.patterns))
        return update.Root(
            np.full(layout.classes + (layout.classes + 1) * layout.states, np.nan),
            aligned(layout.groups * layout.width).reshape(layout.groups, -1, layout.lanes),
            np.zeros(constant_sets.shape[1]),
            np.ascontiguousarray(constant_sets.T, float),
            aligned(pruning.CONTROL_FIELDS, np.int64),
        )

    def _bind_blocks(self, plan: Plan) -> Bound:
        """The kernel that runs a plan on every block, and adds up the log likelihood."""
        layout, size = self.layout, self.block_size
        padding = self.n_blocks * size - len(self.constant)
        codes = np.pad(self.patterns.codes, ((0, 0), (0, padding)))
        weight, constant = (
            np.pad(self.patterns.weight, (0, padding)),
            np.pad(self.constant, (0, padding)).astype(np.uint16),
        )
        self.value, self.shift = aligned(len(weight)), aligned(len(weight))
        self.blocks: list[tuple[Indices, Messages, Sites]] = []
        for start in range(0, len(weight), size):
            part = slice(start, start + size)
            shares, shifts = (aligned(layout.groups * size * layout.lanes).reshape(layout.groups, -1) for _ in range(2))
            sites = Sites(in_runs(weight[part]), constant[part], shares, shifts, self.value[part], self.shift[part])
            self.blocks.append((self._new_indices(codes[:, part]), self._new_messages(), sites))
        prune = pruning.pruner(layout.width, layout.lanes)
        tasks = [Bound(prune, plan, *block, layout.states) for block in self.blocks]
        self.masks = self._new_masks()
        if self.patterns.coding.common:
            tasks.append(self._bind_tallies(plan))
        table = np.array(list(map(self._task, tasks)))
        if self.pool and self.pool.threads > 1 and self.n_blocks > 1:
            total = Bound(_total_shared, table, self.pool.start())
        else:
            total = Bound(_total, table) if len(tasks) > 1 else tasks[0]
        if not len(self.masks.constants):
            return total
        return Bound(_corrected, self._task(total), self.masks, self.value, self.shift)

    def _new_indices(self, codes: NDArray[np.uint16]) -> Indices:
        """Two for each node, one for the ones, and then each tip's codes."""
        first_tip, size = 2 * self.n_nodes + 1, self.block_size
        counts = np.ones(first_tip + self.n_tips, np.int64)
        rows, examples = (aligned(count * size, np.uint16).reshape(count, size) for count in (len(counts), first_tip))
        counts[first_tip:], rows[first_tip:] = len(self.patterns.allowed), codes
        table = np.zeros(1 << (8 * size).bit_length(), np.uint16)
        return Indices(counts, rows, examples, table, np.zeros(size, np.uint32), np.zeros(size, np.uint16))

    def _new_messages(self) -> Messages:
        layout, n_codes = self.layout, len(self.patterns.allowed)
        rows = np.full(self._ones_slot + 2, self.block_size)
        rows[: 2 * self.n_tips], rows[-2:] = min(n_codes, self.block_size), (1, n_codes)
        ends = np.cumsum(rows * layout.groups)
        starts, cells = ends - rows * layout.groups, aligned(ends[-1] * layout.width)
        tables = [np.ones((layout.groups, layout.states)), *[self.patterns.allowed] * layout.groups]
        cells[starts[-2] * layout.width :] = layout.cells(np.vstack(tables)).ravel()
        return Messages(
            starts, cells, aligned(ends[-1] * layout.lanes, np.float32), aligned(self.block_size * layout.width)
        )

    def _new_masks(self) -> Masks:
        used = self.patterns.mask_of_site[self.patterns.mask_of_site >= 0]
        counts = np.bincount(used, minlength=round_up(len(self.patterns.constants), LANES)).astype(float)
        return Masks(self.patterns.constants, in_runs(counts), *np.zeros((3, len(counts))))

    def _bind_tallies(self, plan: Plan) -> Bound:
        states, scored = self.layout.states, self.patterns.masks
        shape = 2 ** (states - 1), states, scored.shape[1]
        whole = self._ones_slot + 2, self.layout.classes * states, *shape
        _check_memory(8 * math.prod(whole))
        tallies = np.zeros(whole)
        tallies[self._ones_slot, :, 0] = 1
        weights = self.patterns.coding.singleton_weights(scored.sum(axis=0), states)
        scratch = np.zeros((2, 1, *shape))
        return Bound(
            tally_singletons, plan, self.layout.lanes, scored, weights, tallies, scratch, self.masks.singletons
        )


def _check_memory(size: int) -> None:
    if size > MAX_BYTES:
        raise RevError(f"This likelihood would need {size / 2**30:.0f} GB, and the limit is {MAX_BYTES >> 30} GB.")


def count_extra_nodes(tree: TreeArrays) -> int:
    """How many nodes it takes to resolve the polytomies."""
    neighbours = np.bincount(tree.parent[:-1], minlength=len(tree.parent)) + (tree.parent >= 0)
    return int(np.maximum(neighbours - 3, 0).sum())


def count_blocks(layout: Layout, n_patterns: int) -> int:
    """This depends on the data alone, so sums are taken in the same order on any number of threads."""
    products = layout.groups * layout.width * layout.states
    count = -(-n_patterns // int(np.clip(BLOCK_PRODUCTS // products, *BLOCK_PATTERNS)))
    return round_up(count, 2) if count > 1 else 1


def _constant_states(patterns: Patterns) -> NDArray[np.bool_]:
    """`[state, pattern]`: whether all cells allow the state."""
    packed = np.packbits(patterns.allowed, axis=1)
    shared = np.bitwise_and.reduce(packed[patterns.codes], axis=0)
    return np.unpackbits(shared, axis=1, count=patterns.allowed.shape[1]).T.astype(np.bool_)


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
