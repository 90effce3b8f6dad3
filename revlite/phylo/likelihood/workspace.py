"""Allocates all that the kernels of one likelihood need, and binds them to it."""

from typing import Any

import numpy as np

from revlite.jit import Bound, IntMatrix, Task, Vector
from revlite.jit.pool import Pool
from revlite.jit.rows import Interpreted
from revlite.phylo.likelihood import hanging, pruning, update
from revlite.phylo.likelihood.bases import is_simple, new_bases, prepare
from revlite.phylo.likelihood.blocks import Blocks
from revlite.phylo.likelihood.layout import Layout, aligned
from revlite.phylo.likelihood.patterns import Patterns
from revlite.phylo.likelihood.schedule import Ledger, send
from revlite.phylo.likelihood.transitions import exponentiators, new_matrices, new_requests
from revlite.phylo.substitution.mixture import MixtureArrays
from revlite.phylo.tree import TreeArrays


class Pruning:
    """A likelihood's private memory, for trees and mixtures of the given sizes.

    `branches`, `bases`, `root` and `nodes` are the last arguments of `update.evaluate`; `ledger` is that of a commit
    or a rollback. With `keep_root`, messages always flow to the tree's own root. `is_fixed` promises that the
    matrices seldom change, and that if they start simple they stay so.
    """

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
        self.layout = layout = Layout.of(len(mixture.invariable), len(mixture.rate))
        self.n_tips, self.n_nodes = len(patterns.codes), len(tree.parent) + count_extra_nodes(tree)
        self.blocks = Blocks(patterns, layout, self.n_nodes)
        self.patterns = self.blocks.patterns
        self.matrices = new_matrices(layout, 2 * self.n_nodes)
        self._bound: list[Bound] = []
        self._evaluators: dict[int, tuple[Bound, list[Any]]] = {}  # by the number of branch rates
        self._make_root()
        self._make_ledger(n_edge_rates, pool)
        n_sets = len(mixture.q) // layout.classes
        bind = Interpreted if is_fixed and is_simple(mixture) else Bound  # a first lesson then compiles much less
        recompute = self._make_bases(n_sets, bind)
        scratch = np.zeros((hanging.SCRATCH_FIELDS, self.n_nodes), np.int64)
        is_movable = not keep_root and n_sets == 1 and n_edge_rates == 1
        self.nodes = update.Nodes(self.ledger.head, self.ledger.nodes, self._kept_nodes, scratch, is_movable, recompute)

    def evaluate(self, tree: TreeArrays, branch_rates: Vector, mixture: MixtureArrays, edge_rates: Vector) -> float:
        """From Python. Copying the inputs is quicker than binding the kernel again."""
        given: list[Any] = [*tree, branch_rates, *mixture, edge_rates]
        if len(branch_rates) not in self._evaluators:
            own, rates = [array.copy() for array in given], len(tree)
            inputs = tuple(own[:rates]), own[rates], tuple(own[rates + 1 : -1]), own[-1]
            bound = Bound(update.evaluate, *inputs, self.branches, self.bases, self.root, self.nodes)
            self._evaluators[len(branch_rates)] = bound, own
        bound, own = self._evaluators[len(branch_rates)]
        for target, source in zip(own, given, strict=True):
            target[...] = source
        return float(bound())

    @property
    def size_in_bytes(self) -> int:
        return self.matrices.nbytes + self.blocks.size_in_bytes

    def _task(self, bound: Bound) -> Task:
        """Keeps alive what the task points to."""
        self._bound.append(bound)
        return bound.arrays

    def _make_root(self) -> None:
        layout = self.layout
        self.root = update.Root(
            np.full(layout.classes + (layout.classes + 1) * layout.states, np.nan),
            aligned(layout.groups * layout.width).reshape(layout.groups, -1, layout.lanes),
            np.zeros(len(self.blocks.constant_sets)),
            self.blocks.constant_sets,
            aligned(pruning.CONTROL_FIELDS, np.int64),
        )

    def _make_ledger(self, n_edge_rates: int, pool: Pool | None) -> None:
        """It holds the head, the table of nodes, and then the lengths, the class rates and the edge rates."""
        size, layout, root = self.n_nodes + 1, self.layout, self.root
        table = slice(hanging.HEAD_FIELDS, hanging.HEAD_FIELDS + hanging.NODE_FIELDS * size)
        ends = np.cumsum([self.n_nodes, layout.groups * layout.lanes, n_edge_rates])
        now, kept = aligned(table.stop + ends[-1], np.int64), aligned(table.stop + ends[-1], np.int64)
        head, nodes, self._kept_nodes = now[: table.start], now[table].reshape(-1, size), kept[table].reshape(-1, size)
        lengths, rates, edge_rates = np.split(now[table.stop :].view(np.float64), ends[:-1])
        self.branches = update.Branches(lengths, rates, edge_rates, np.zeros(self.n_nodes))
        lengths[:] = update.UNKNOWN
        self._start_nodes(nodes)
        kept[:] = now

        jobs, queue = np.zeros((size, pruning.JOB_FIELDS), np.int64), np.zeros((2, size + 3), np.int64)
        plan = pruning.Plan(root.control, jobs, self.matrices, root.weights.reshape(layout.groups, -1), root.invariable)
        keys, run = np.random.default_rng(0).integers(1, 2**63, self.n_tips), self.blocks.bind(plan, pool)
        sending = Bound(send, head, nodes, self._kept_nodes, keys, self.blocks.n_spares, queue, root.control, jobs, run)
        self.ledger = Ledger(now, kept, head, nodes, self._task(sending))

    def _start_nodes(self, nodes: IntMatrix) -> None:
        """All are stale and unlinked, and have the first of their places."""
        numbers, ones_slot, n_spares = np.arange(self.n_nodes + 1), self.blocks.ones_slot, self.blocks.n_spares
        nodes[[hanging.PARENT, hanging.UP, hanging.LEFT]] = -1
        nodes[hanging.LEFT, : self.n_tips] = nodes[hanging.RIGHT] = self.n_nodes
        nodes[hanging.STALE, :-1] = True
        nodes[[hanging.INDEX, hanging.MATRIX, hanging.BASIS]] = 2 * numbers
        nodes[hanging.SLOT] = numbers + np.minimum(numbers, self.n_tips)
        nodes[hanging.SLOT, -1] = ones_slot
        nodes[hanging.SPARE, :n_spares] = np.arange(ones_slot - n_spares, ones_slot)

    def _make_bases(self, n_sets: int, bind: type[Bound]) -> Task:
        """Returns the task that recomputes matrices and messages."""
        layout, (lengths, rates, edge_rates, new_lengths) = self.layout, self.branches
        bases, requests, basis = new_bases(layout, 2 * n_sets), new_requests(self.n_nodes), np.zeros(1)
        preparing = self._task(bind(prepare, basis, layout.classes, layout.lanes, bases))
        self.bases = update.Matrices(bases.q, bases.stationary, bases.spectral, basis, preparing)
        tables = lengths, new_lengths, self.ledger.nodes, self._kept_nodes, bases.spectral, requests
        stages = exponentiators(layout, requests, rates, edge_rates, bases, self.matrices, bind)
        return self._task(Bound(update.recompute, *tables, *stages, self.ledger.send))


def count_extra_nodes(tree: TreeArrays) -> int:
    """How many nodes it takes to resolve the polytomies."""
    neighbours = np.bincount(tree.parent[:-1], minlength=len(tree.parent)) + (tree.parent >= 0)
    return int(np.maximum(neighbours - 3, 0).sum())
