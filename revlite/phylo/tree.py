"""A tree as a few flat arrays, and the kernels that walk them without a stack."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from revlite.jit import Ints, Vector, kernel
from revlite.phylo.taxa import Clade, Taxon, position_of, positions

Notes = Mapping[int, Mapping[str, str]]  # node -> name -> value, as it is written in `[&name=value]`


class TreeArrays(NamedTuple):
    """Nodes count from 0, tips first and the root last; -1 stands for none.

    `length[i]` is the branch above node i, and 0 at the root. A time tree keeps both `age` and `length` right;
    in other trees the ages are 0. A sampled ancestor is a tip whose length is 0.
    """

    parent: Ints
    first_child: Ints
    next_sibling: Ints
    length: Vector
    age: Vector


@kernel(inline=True)
def first_tip(tree: TreeArrays, node: int) -> int:
    """Where a postorder walk of the subtree of `node` starts."""
    while tree.first_child[node] >= 0:
        node = tree.first_child[node]
    return node


@kernel(inline=True)
def after_in_postorder(tree: TreeArrays, node: int) -> int:
    """The next node of a walk that visits children before parents; -1 after the root."""
    sibling: int = tree.next_sibling[node]
    parent: int = tree.parent[node]
    return first_tip(tree, sibling) if sibling >= 0 else parent


@kernel
def postorder(tree: TreeArrays, top: int, order: Ints) -> int:
    """Fill `order` with the subtree of `top`, children before parents, and return its number of nodes."""
    count = 0
    node = first_tip(tree, top)
    while node != top:
        order[count] = node
        count += 1
        node = after_in_postorder(tree, node)
    order[count] = top
    return count + 1


@kernel(inline=True)
def nth_child(tree: TreeArrays, node: int, rank: int) -> int:
    """The child of `node` at `rank`, counting from 0; -1 if there is none."""
    child: int = tree.first_child[node]
    while rank > 0 and child >= 0:
        child = tree.next_sibling[child]
        rank -= 1
    return child


@kernel(inline=True)
def is_sampled_ancestor(tree: TreeArrays, node: int) -> bool:
    """Whether `node` is a fossil tip on a branch of length 0."""
    return bool(tree.first_child[node] < 0 and tree.length[node] == 0.0 and tree.age[node] > 0.0)


@kernel
def sort_by_age(tree: TreeArrays, order: Ints) -> None:
    """Sort the nodes in `order`, youngest first. By insertion, as a move leaves the last order nearly right."""
    for sorted_count in range(1, len(order)):
        node, place = order[sorted_count], sorted_count
        while place and tree.age[order[place - 1]] > tree.age[node]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = node


def link(
    parent: ArrayLike, length: ArrayLike | None = None, age: ArrayLike | None = None, order: Sequence[int] | None = None
) -> TreeArrays:
    """The arrays of the tree in which node i hangs from `parent[i]`. Ages, if given, decide the lengths.

    Siblings follow each other as they do in `order`, or else by number.
    """
    parents = np.array(parent, dtype=np.int64)
    size = len(parents)
    above, first_child, next_sibling = parents.tolist(), [-1] * size, [-1] * size
    for node in reversed(range(size) if order is None else order):
        if above[node] >= 0:
            next_sibling[node] = first_child[above[node]]
            first_child[above[node]] = node
    ages = np.zeros(size) if age is None else np.array(age, dtype=np.float64)
    lengths = ages[parents] - ages if age is not None or length is None else np.array(length, dtype=np.float64)
    lengths[-1] = 0.0
    return TreeArrays(parents, np.array(first_child, np.int64), np.array(next_sibling, np.int64), lengths, ages)


@dataclass(frozen=True, eq=False)
class Tree:
    """Tip i is `taxa[i]`. A time tree has `clock`; a bare topology lacks `has_lengths`."""

    taxa: tuple[Taxon, ...]
    arrays: TreeArrays
    rooted: bool = False
    clock: bool = False
    has_lengths: bool = True
    node_notes: Notes = field(default_factory=dict)
    branch_notes: Notes = field(default_factory=dict)
    labels: Mapping[int, str] = field(default_factory=dict)  # names of inner nodes

    @classmethod
    def from_parents(
        cls,
        taxa: Sequence[Taxon],
        parent: ArrayLike,
        *,
        length: ArrayLike | None = None,
        age: ArrayLike | None = None,
        rooted: bool = False,
    ) -> "Tree":
        """A time tree if ages are given, a tree with branch lengths if those are, and else a bare topology."""
        clock = age is not None
        return cls(tuple(taxa), link(parent, length, age), rooted or clock, clock, clock or length is not None)

    def with_arrays(self, arrays: TreeArrays) -> "Tree":
        """A tree of the same kind on the same taxa. Notes are dropped, as the numbers may stand for other clades."""
        return Tree(self.taxa, arrays, self.rooted, self.clock, self.has_lengths)

    @property
    def frame(self) -> tuple[object, ...]:
        """What `with_arrays` keeps."""
        return tuple(self.names), self.rooted, self.clock, self.has_lengths

    def with_lengths(self, length: ArrayLike) -> "Tree":
        """This topology with other branch lengths, the root's included, and no ages."""
        lengths = np.array(length, dtype=np.float64)
        arrays = self.arrays._replace(length=lengths, age=np.zeros(self.n_nodes))
        return replace(self, arrays=arrays, clock=False, has_lengths=True)

    def with_ages(self, age: ArrayLike) -> "Tree":
        """This topology as a time tree."""
        ages = np.array(age, dtype=np.float64)
        arrays = self.arrays._replace(length=ages[self.arrays.parent] - ages, age=ages)
        return replace(self, arrays=arrays, rooted=True, clock=True, has_lengths=True)

    def with_notes(self, node_notes: Notes | None = None, branch_notes: Notes | None = None) -> "Tree":
        """This tree with more notes; a new note replaces an old one of the same name."""

        def merged(old: Notes, new: Notes | None) -> Notes:
            return {**old, **{node: {**old.get(node, {}), **notes} for node, notes in (new or {}).items()}}

        return replace(
            self, node_notes=merged(self.node_notes, node_notes), branch_notes=merged(self.branch_notes, branch_notes)
        )

    def with_dated_taxa(self) -> "Tree":
        """This time tree, in which a taxon whose range of ages does not hold its tip takes the tip's age."""
        taxa = (
            taxon if taxon.min_age <= age <= taxon.max_age else taxon.aged(age, age)
            for taxon, age in zip(self.taxa, self.arrays.age.tolist(), strict=False)
        )
        return replace(self, taxa=tuple(taxa))

    def __str__(self) -> str:
        return self.logged(True)

    def logged(self, with_indices: bool) -> str:
        """The tree as a cell of a log."""
        from revlite.phylo.newick import write_newick  # which imports this module

        return write_newick(self, with_indices)

    @property
    def n_tips(self) -> int:
        return len(self.taxa)

    @property
    def n_nodes(self) -> int:
        return len(self.arrays.parent)

    @property
    def root(self) -> int:
        return self.n_nodes - 1

    @property
    def names(self) -> list[str]:
        return [taxon.name for taxon in self.taxa]

    @cached_property
    def _tips(self) -> dict[str, int]:
        return positions(self.taxa)

    def tip(self, name: str) -> int:
        return position_of(name, self._tips, "the tree")

    def tips_of(self, clade: Clade) -> Ints:
        return np.array([self.tip(name) for name in clade.names], dtype=np.int64)

    def children(self, node: int) -> list[int]:
        found = []
        child = int(self.arrays.first_child[node])
        while child >= 0:
            found.append(child)
            child = int(self.arrays.next_sibling[child])
        return found

    def postorder(self, top: int | None = None) -> list[int]:
        """The nodes of the tree, or of the subtree of `top`, children before parents."""
        order = [0] * self.n_nodes
        # Python indexes lists several times as fast as arrays.
        lists = TreeArrays(*(column.tolist() for column in self.arrays))
        return order[: postorder(lists, self.root if top is None else top, order)]  # type: ignore[arg-type]

    def depths(self) -> Vector:
        """Each node's distance from the root."""
        parent, depth = self.arrays.parent.tolist(), self.arrays.length.tolist()
        for node in reversed(self.postorder()[:-1]):
            depth[node] += depth[parent[node]]
        return np.array(depth)
