"""Allocates all that the kernels of one likelihood need, and binds them to it."""

from typing import Any

import numpy as np

from revlite.jit import Bound, Vector
from revlite.jit.arrays import aligned
from revlite.jit.pool import Pool
from revlite.jit.rows import Interpreted
from revlite.phylo.likelihood import hanging, pruning, schedule, update
from revlite.phylo.likelihood.bases import is_simple, new_bases, prepare
from revlite.phylo.likelihood.blocks import Blocks
from revlite.phylo.likelihood.layout import Layout
from revlite.phylo.likelihood.ledger import LENGTH, new_ledger
from revlite.phylo.likelihood.patterns import Patterns
from revlite.phylo.likelihood.transitions import exponentiators, new_matrices, new_requests
from revlite.phylo.substitution.mixture import MixtureArrays
from revlite.phylo.tree import TreeArrays


class Pruning:
    """A likelihood's private memory, for trees and mixtures of the given sizes.

    `memory` is the last argument of `update.evaluate`; `ledger` and `send` are those of a commit and a rollback.
    With `keep_root`, messages always flow to the tree's own root. `is_fixed` promises that the matrices seldom
    change, and that if they start simple they stay so.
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
        self._evaluators: dict[int, tuple[Bound, list[Any]]] = {}  # by the number of branch rates
        n_sets, n_lanes = len(mixture.q) // layout.classes, layout.groups * layout.lanes
        large_slots, n_spares = self.blocks.large_slots, self.blocks.n_spares
        self.ledger = new_ledger(self.n_nodes, self.n_tips, large_slots, n_spares, n_lanes + n_edge_rates)
        now, kept = self.ledger.now, self.ledger.kept
        root = self._new_root()
        self.send = self._bind_send(root, pool)
        lengths = now.nodes[LENGTH, :-1].view(np.float64)
        branches = update.Branches(lengths, now.rates[:n_lanes], now.rates[n_lanes:], aligned(self.n_nodes))

        bind = Interpreted if is_fixed and is_simple(mixture) else Bound  # a first lesson then compiles much less
        bases, requests, basis = new_bases(layout, 2 * n_sets), new_requests(self.n_nodes), aligned(1)
        preparing = bind(prepare, basis, layout.classes, layout.lanes, bases)
        matrices = update.Matrices(bases.q, bases.stationary, bases.spectral, basis, preparing.arrays)
        stages = exponentiators(layout, requests, branches.rates, branches.edge_rates, bases, self.matrices, bind)
        tables = lengths, branches.new_lengths, now.nodes, kept.nodes, bases.spectral, requests
        recomputing = Bound(update.recompute, *tables, *stages, self.send)
        self._alive = preparing, recomputing  # `memory` has only their addresses

        scratch = aligned((hanging.SCRATCH_FIELDS, self.n_nodes), np.int64)
        is_movable = not keep_root and n_sets == 1 and n_edge_rates == 1
        nodes = update.Nodes(now.head, now.nodes, kept.nodes, scratch, is_movable, recomputing.arrays)
        self.memory = update.Memory(branches, matrices, root, nodes)

    def evaluate(
        self,
        tree: TreeArrays,
        branch_rates: Vector,
        mixture: MixtureArrays,
        edge_rates: Vector,
        focus: int = hanging.CENTRE,
    ) -> float:
        """From Python. Copying the inputs is quicker than binding the kernel again."""
        given: list[Any] = [*tree, branch_rates, *mixture, edge_rates, np.array([focus], float)]
        if len(branch_rates) not in self._evaluators:
            own, rates = [array.copy() for array in given], len(tree)
            inputs = tuple(own[:rates]), own[rates], tuple(own[rates + 1 : -2]), *own[-2:]
            self._evaluators[len(branch_rates)] = Bound(update.evaluate, *inputs, self.memory), own
        bound, own = self._evaluators[len(branch_rates)]
        for target, source in zip(own, given, strict=True):
            target[...] = source
        return float(bound())

    @property
    def size_in_bytes(self) -> int:
        return self.matrices.nbytes + self.blocks.size_in_bytes

    def _new_root(self) -> update.Root:
        layout = self.layout
        known = aligned(layout.classes + (layout.classes + 1) * layout.states)
        known[:] = np.nan
        return update.Root(
            known,
            aligned(layout.groups * layout.width).reshape(layout.groups, -1, layout.lanes),
            aligned(len(self.blocks.constant_sets)),
            self.blocks.constant_sets,
            aligned(pruning.CONTROL_FIELDS, np.int64),
        )

    def _bind_send(self, root: update.Root, pool: Pool | None) -> Bound:
        jobs, stack = aligned((self.n_nodes + 1, pruning.JOB_FIELDS), np.int64), aligned(self.n_nodes + 4, np.int64)
        weights = root.weights.reshape(self.layout.groups, -1)
        run = self.blocks.bind(pruning.Plan(root.control, jobs, self.matrices, weights, root.invariable), pool)
        return Bound(schedule.send, self.ledger, self.blocks.places(), stack, root.control, jobs, run)


def count_extra_nodes(tree: TreeArrays) -> int:
    """How many nodes it takes to resolve the polytomies."""
    neighbours = np.bincount(tree.parent[:-1], minlength=len(tree.parent)) + (tree.parent >= 0)
    return int(np.maximum(neighbours - 3, 0).sum())
