"""Counts the clades and topologies of many trees.

Each taxon has a fixed random 64-bit number, and a clade's key is the sum of those of its tips. Among five million
different clades, the chance that any two share a key is below one in a million.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from revlite.jit import Ints, Matrix, Vector
from revlite.phylo.taxa import Clade, position_of, positions
from revlite.phylo.traces.samples import Layout, Samples, blocks_of
from revlite.phylo.tree import Tree

Keys = NDArray[np.uint64]


def _scrambled(keys: Keys) -> Keys:
    """Keys that bear no linear relation to the given ones, by the mixing steps of SplitMix64. Only 0 gives 0."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


class CladeIndex:
    """Has, for each node of `samples`, a key (0 for none) and a value: its age, or else its branch length.

    In unrooted trees the two sides of a branch have one key. In time trees a sampled ancestor is part of the key of
    the node that it sits at.
    """

    def __init__(self, layout: Layout, samples: Samples, clock: bool, rooted: bool) -> None:
        self.layout, self.samples, self.clock, self.rooted = layout, samples, clock, rooted
        self.size = samples.size
        self._of_taxa = _scrambled(np.arange(1, len(layout.taxa) + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15))
        self.keys: Keys = np.empty(samples.parent.shape, dtype=np.uint64)
        self.values: Matrix = samples.value
        self.parent = samples.parent if rooted else samples.parent.copy()
        self.is_ancestor = np.zeros(samples.parent.shape, dtype=np.bool_)
        for rows, block in samples.blocks():
            self.keys[rows] = self._either_side(block.sums_below(self._of_taxa))
            if clock:
                self._mark_ancestors(rows, block)
            if not rooted:
                self._join_root_branches(rows, block)

    def _either_side(self, keys: Keys) -> Keys:
        return keys if self.rooted else np.minimum(keys, self._of_taxa.sum() - keys)

    def _mark_ancestors(self, rows: slice, block: Samples) -> None:
        self.is_ancestor[rows] = (block.taxon >= 0) & (block.durations() == 0) & (block.value > 0)
        trees, tips = np.nonzero(self.is_ancestor[rows])
        np.add.at(self.keys[rows], (trees, block.parent[trees, tips]), _scrambled(self.keys[rows][trees, tips]))

    def _join_root_branches(self, rows: slice, block: Samples) -> None:
        """Where a root has two children, their branches are one: the first child takes it over."""
        at_root = ((block.parent == block.parent[:, -1:]) & (block.number >= 0))[:, :-1]
        trees, children = np.nonzero(at_root & (at_root.sum(axis=1, keepdims=True) == 2))
        trees, first, second = trees[::2], children[::2], children[1::2]
        if trees.size and self.values is self.samples.value:
            self.values = self.values.copy()
        self.values[rows][trees, first] += self.values[rows][trees, second]
        self.keys[rows][trees, second] = 0
        self.parent[rows][trees, first] = second

    def of(self, tree: Tree) -> "CladeIndex":
        """An index of another tree on these taxa, whose keys can be compared with ours."""
        samples = self.layout.samples_of([tree])
        return CladeIndex(self.layout, samples.with_ages() if self.clock else samples, self.clock, self.rooted)

    def members(self, clade: Clade) -> NDArray[np.bool_]:
        places = positions(self.layout.taxa)
        return np.isin(np.arange(len(places)), [position_of(name, places, "the trace") for name in clade.names])

    def holds(self, clade: Clade) -> NDArray[np.bool_]:
        """Which trees have a node with just these tips, with or without a sampled ancestor at it."""
        own = self._of_taxa[self.members(clade)]
        keys = self._either_side(own.sum(keepdims=True))
        if self.is_ancestor.any():
            keys = np.append(keys, keys + _scrambled(own))
        return np.logical_or((self.columns_of(keys) >= 0).any(axis=1), len(own) == len(self._of_taxa))

    def columns_of(self, keys: Keys) -> NDArray[np.signedinteger]:
        """For each tree, the column that holds each of the given keys, or -1."""
        order = np.argsort(keys)
        ordered = keys[order]
        columns = np.full((self.size, len(keys)), -1, dtype=self.parent.dtype)
        for rows in blocks_of(self.keys):
            block = self.keys[rows]
            nearest = np.minimum(np.searchsorted(ordered, block), len(keys) - 1)
            trees, found = np.nonzero((ordered[nearest] == block) & (block != 0))
            columns[rows][trees, order[nearest[trees, found]]] = found
        return columns

    def _is_clade(self, rows: slice) -> NDArray[np.bool_]:
        """Which nodes stand for a clade that a tree may lack: neither a single tip, nor all."""
        keys, tips = self.keys[rows], self._either_side(self._of_taxa)
        # After the root's branches are joined, an inner node may hold the key of a tip.
        at_root = self.parent[rows] != self.samples.parent[rows]
        inner: NDArray[np.bool_] = (self.samples.taxon[rows] < 0) & (keys != 0)
        inner[at_root] &= ~np.isin(keys[at_root], tips)
        inner[:, -1] = False
        return inner

    @cached_property
    def clade_counts(self) -> tuple[Keys, NDArray[np.int32]]:
        """The keys of all clades, in order, and how many trees hold each."""
        keys = self.keys[np.concatenate([is_clade for _, _, is_clade in self._clades()])]
        keys.sort()  # in place: np.unique would need several copies of millions of keys
        edges = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1], True][: len(keys) + 1]).astype(np.int32)
        keys = keys[edges[:-1]]
        return keys, np.diff(edges)

    def _clades(self) -> Iterator[tuple[slice, Keys, NDArray[np.bool_]]]:
        for rows in blocks_of(self.keys):
            is_clade = self._is_clade(rows)
            yield rows, self.keys[rows][is_clade], is_clade

    def credibilities(self) -> Vector:
        """For each tree, the logarithm of the product of its clades' frequencies."""
        known, counts = self.clade_counts
        sums = np.empty(self.size)
        for rows, keys, is_clade in self._clades():
            different, which = np.unique(keys, return_inverse=True)
            terms = np.zeros(is_clade.shape)
            terms[is_clade] = np.log(counts[np.searchsorted(known, different)] / self.size)[which]
            sums[rows] = terms.sum(axis=1)
        return sums

    @cached_property
    def topologies(self) -> Keys:
        """A key for each tree that is the same for trees with the same clades."""
        return np.concatenate([_scrambled(self.keys[rows]).sum(axis=1) for rows in blocks_of(self.keys)])

    def topology_counts(self) -> tuple[Ints, Ints]:
        """The first row of each topology and how many trees have it, commonest first."""
        _, rows, counts = np.unique(self.topologies, return_index=True, return_counts=True)
        order = np.lexsort((rows, -counts))
        return rows[order], counts[order]

    def common_clades(self, least: float) -> Iterator[tuple[int, int, int]]:
        """The clades that at least that share of the trees hold, commonest first: their count, a row and a column."""
        known, counts = self.clade_counts
        common = counts >= least * self.size - 1e-9
        known, counts = known[common], counts[common]
        cells = np.full(len(known), -1)
        for rows, keys, is_clade in self._clades():
            if (cells >= 0).all():
                break
            nearest = np.minimum(np.searchsorted(known, keys), len(known) - 1)
            new = (known[nearest] == keys) & (cells[nearest] < 0)
            cells[nearest[new]] = np.flatnonzero(is_clade)[new] + rows.start * self.keys.shape[1]
        for place in np.lexsort((cells, -counts)):
            row, column = divmod(int(cells[place]), self.keys.shape[1])
            yield int(counts[place]), row, column

    def members_below(self, row: int, column: int) -> NDArray[np.bool_]:
        """Which taxa are in a node's clade; in unrooted trees, on the side that lacks the first taxon."""
        outside = np.flatnonzero(self.samples.parent[row, :column] > column)
        taxa = self.samples.taxon[row, outside.max(initial=-1) + 1 : column + 1]
        members = np.zeros(len(self.layout.taxa), dtype=np.bool_)
        members[taxa[taxa >= 0]] = True
        return ~members if members[0] and not self.rooted else members

    def shared_clades(self, rows: Sequence[int] | Ints) -> NDArray[np.int32]:
        """For each pair of the given trees, how many clades both hold."""
        from scipy import sparse

        is_clade = self._is_clade(slice(None))[rows]
        _, clades = np.unique(self.keys[rows][is_clade], return_inverse=True)
        shape = len(rows), clades.max(initial=0) + 1
        holds = sparse.csr_array((np.ones(len(clades), np.int32), (np.nonzero(is_clade)[0], clades)), shape=shape)
        shared = np.empty((len(rows), len(rows)), dtype=np.int32)
        for block in blocks_of(shared):
            shared[block] = (holds[block] @ holds.T).toarray()
        return shared
