"""What the data say about each site's class, each node's state and each edge's rate.

Pruning leaves the messages towards the root. One pass away from it gives those from the rest of the tree.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from revlite.jit import Bound, Dims, Ints, Matrix, Vector, kernel
from revlite.phylo.likelihood import ledger
from revlite.phylo.likelihood.transitions import matrices_for, unpack
from revlite.phylo.likelihood.workspace import Pruning
from revlite.phylo.substitution.mixture import MixtureArrays
from revlite.phylo.tree import TreeArrays, postorder

Table: TypeAlias = Annotated[NDArray[np.float64], Dims(4)]
RESCALE_BELOW = 1e-10


class Partials(NamedTuple):
    """Each is `[node, pattern, class, state]`, known up to a factor for each node, pattern and class."""

    below: Table  # the chance of the tips below the node, given its state
    message: Table  # the same, given the state at the top of its branch
    outside: Table  # the joint chance of all other tips and the state at the top of its branch, or at the root


@dataclass(eq=False)
class Posterior:
    """`work` must keep the root. Nothing else may use it while this object is read."""

    work: Pruning
    tree: TreeArrays
    branch_rates: Vector
    model: MixtureArrays
    edge_rates: Vector

    def __post_init__(self) -> None:
        self.ln_likelihood = self.work.evaluate(self.tree, self.branch_rates, self.model, self.edge_rates)

    @property
    def lengths(self) -> Vector:
        """Of each branch, in expected changes at a rate of 1."""
        return self.tree.length[:-1] * self.branch_rates

    @cached_property
    def ln_shares(self) -> Matrix:
        """`[pattern, class]`: the log of each class's weight times its likelihood. Invariable sites come last."""
        layout, blocks = self.work.layout, self.work.blocks
        shape = layout.groups, blocks.size, layout.lanes
        packed = np.hstack([block.sites.shares.reshape(shape) for block in blocks.each])
        shares = packed.swapaxes(0, 1).reshape(packed.shape[1], -1)[: len(blocks.constant), : layout.classes]
        shifts = np.zeros(len(shares))
        if self.work.ledger.now.head[ledger.SCALED]:
            packed = np.hstack([block.sites.share_shifts.reshape(shape) for block in blocks.each])
            shifts = packed[:, : len(shares)].max(axis=(0, 2))
        invariable = (blocks.constant_sets @ self.model.invariable)[blocks.constant]
        with np.errstate(divide="ignore"):
            return np.column_stack([np.log(shares) + shifts[:, None] * np.log(2), np.log(invariable)])

    @cached_property
    def ln_patterns(self) -> Vector:
        return np.asarray(np.logaddexp.reduce(self.ln_shares, axis=1))

    def ln_site_shares(self) -> Matrix:
        """`ln_shares` for each site that the coding allows, with its correction."""
        patterns, masks = self.work.patterns, self.work.blocks.masks
        kept = patterns.of_site >= 0
        recorded = masks.recorded[patterns.mask_of_site[kept], None] if len(patterns.constants) else 1.0
        return np.asarray(self.ln_shares[patterns.of_site[kept]] - np.log(recorded))

    def class_probabilities(self, patterns: Ints) -> Matrix:
        """`[pattern, class]`. Invariable sites come last."""
        return np.asarray(np.exp(self.ln_shares[patterns] - self.ln_patterns[patterns, None]))

    @cached_property
    def matrices(self) -> Table:
        """Transition probabilities as `[branch, class, from, to]`."""
        slots = self.work.ledger.now.nodes[ledger.MATRIX, : len(self.tree.parent) - 1]
        return unpack(self.work.layout, self.work.matrices, slots)

    def partials(self, patterns: Ints) -> Partials:
        work, layout, n_nodes = self.work, self.work.layout, len(self.tree.parent)
        slots, indices = work.ledger.now.nodes[[ledger.SLOT, ledger.INDEX], : n_nodes - 1, None]
        message = np.ones((n_nodes, len(patterns), layout.classes, layout.states))
        blocks, places = np.divmod(patterns, work.blocks.size)
        for block in np.unique(blocks):
            indexed, messages, _ = work.blocks.each[block]
            at = (messages.starts[slots] + indexed.rows[indices, places[blocks == block]])[..., None]
            at = at + indexed.counts[indices][..., None] * np.arange(layout.groups)
            message[:-1, blocks == block] = layout.by_class(messages.cells.reshape(-1, layout.width)[at])
        partials = Partials(np.ones_like(message), message, np.ones_like(message))
        partials.below[: work.n_tips] = work.patterns.allowed[work.patterns.codes[:, patterns], None]
        partials.outside[-1] = self.model.root
        order, above = np.empty(n_nodes, np.int64), np.empty((n_nodes, layout.states))
        Bound(_pass_down, self.tree, self.matrices, partials, order, above)()
        return partials

    def invariable_chances(self, patterns: Ints) -> Matrix:
        """`[pattern, state]`: the joint chance of the pattern and of a site that has this state everywhere."""
        return np.asarray(self.work.blocks.constant_sets[self.work.blocks.constant[patterns]] * self.model.invariable)

    def edge_rate_probabilities(self, pattern: int) -> Matrix:
        """`[branch, category]`."""
        partials, rate = self.partials(np.array([pattern])), np.zeros(1)
        layout, matrices, fill = matrices_for(self.model, self.lengths, rate)
        each = np.empty((len(self.lengths), layout.classes))
        joint = np.empty((len(self.edge_rates), *each.shape))
        by_branch = matrices.reshape(len(each), layout.groups, layout.states, layout.width)
        join = Bound(_join_across, partials, by_branch, layout.lanes, each)
        for category, rate[0] in enumerate(self.edge_rates):
            fill()
            join()
            joint[category] = each
        (weights,) = self.class_probabilities(np.array([pattern]))
        totals = joint.sum(axis=0)
        shares = np.divide(weights[:-1], totals, out=np.zeros_like(totals), where=totals > 0)
        return np.asarray((joint * shares).sum(axis=2).T + weights[-1] / len(self.edge_rates))


@kernel
def _pass_down(tree: TreeArrays, matrices: Table, partials: Partials, order: Ints, above: Matrix) -> None:
    """A child's outside has its parent's, and the messages of the siblings before it and after it."""
    below, message, outside = partials
    root, states = postorder(tree, len(order) - 1, order) - 1, above.shape[1]
    for pattern in range(below.shape[1]):
        for at in range(below.shape[2]):
            for step in range(root):  # `below` gathers the children in turn
                node = order[step]
                before = below[tree.parent[node], pattern, at]
                _multiply(outside[node, pattern, at], before)
                _multiply(before, message[node, pattern, at])
            for state in range(states):
                above[root, state] = outside[root, pattern, at, state]
            for step in range(root - 1, -1, -1):  # and `above` does so in the opposite order
                node = order[step]
                _multiply(outside[node, pattern, at], above[tree.parent[node]])
                _multiply(above[tree.parent[node]], message[node, pattern, at])
                for j in range(states):
                    above[node, j] = 0.0
                    for i in range(states):
                        above[node, j] += outside[node, pattern, at, i] * matrices[node, at, i, j]


@kernel
def _multiply(values: Vector, factors: Vector) -> None:
    total = 0.0
    for state in range(len(values)):
        values[state] *= factors[state]
        total += values[state]
    if total > 0 and not RESCALE_BELOW < total < 1 / RESCALE_BELOW:
        for state in range(len(values)):
            values[state] /= total


@kernel
def _join_across(partials: Partials, matrices: Table, lanes: int, out: Matrix) -> None:
    """For each branch and class, the likelihood of the first pattern with these packed matrices, up to a factor."""
    below, _, outside = partials
    for at in range(out.shape[1]):
        group, lane = at // lanes, at % lanes
        for edge in range(len(out)):
            total = 0.0
            for j in range(below.shape[3]):
                reaching = 0.0
                for i in range(below.shape[3]):
                    reaching += outside[edge, 0, at, i] * matrices[edge, group, j, np.uint64(i * lanes + lane)]
                total += reaching * below[edge, 0, at, j]
            out[edge, at] = total
