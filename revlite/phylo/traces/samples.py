"""Many trees on the same taxa, stored as one row each, so that NumPy can work on all of them at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from revlite.jit import Cube, Dims, Matrix
from revlite.phylo.editing import without_single_children
from revlite.phylo.newick import ages_from_depths
from revlite.phylo.taxa import Taxon, match_taxa
from revlite.phylo.tree import Tree, link

Columns = Annotated[NDArray[np.int32], Dims(2)]
_Notes = dict[int, dict[str, str]]
CELLS_AT_ONCE = 2**18


class Samples(NamedTuple):
    """A row holds a tree's nodes, children before parents, and the root in the last column.

    Columns that a tree does not need have the number -1, and hang from the root.
    """

    parent: Columns  # the parent's column; the root's own
    taxon: Columns  # -1 for an inner node
    number: Columns  # the node's number in the tree as it was written
    value: Matrix  # the length of the branch, or after `with_ages` the age of the node
    notes: Cube  # trees x columns x logged values; NaN for none

    @property
    def size(self) -> int:
        return len(self.parent)

    @property
    def fields(self) -> tuple[NDArray[Any], ...]:
        return self

    def rows(self, which: slice) -> "Samples":
        return Samples(*(field[which] for field in self.fields))

    def compact(self) -> "Samples":
        """The same with the smallest type of integer that will do."""
        small = np.min_scalar_type(-self.parent.shape[1])
        return Samples(self.parent.astype(small), self.taxon.astype(small), self.number.astype(small), *self[3:])

    def blocks(self) -> Iterator[tuple[slice, "Samples"]]:
        for rows in blocks_of(self.parent):
            yield rows, self.rows(rows)

    def sums_below(self, of_taxa: NDArray[Any]) -> NDArray[Any]:
        """For each node, the sum over its tips of a value that is given for each taxon."""
        sums = np.append(of_taxa, np.zeros(1, of_taxa.dtype))[self.taxon]
        trees = np.arange(self.size)
        for column in range(sums.shape[1] - 1):
            sums[trees, self.parent[:, column]] += sums[:, column]
        return sums

    def with_ages(self) -> "Samples":
        """The same time trees, with ages in place of lengths. To hold both would take a fifth more memory."""
        depths, trees = self.value.copy(), np.arange(self.size)
        for column in reversed(range(depths.shape[1] - 1)):
            depths[:, column] += depths[trees, self.parent[:, column]]
        return self._replace(value=ages_from_depths(depths, self.taxon >= 0))

    def durations(self) -> Matrix:
        """The branch lengths, if the values are ages."""
        durations: Matrix = np.take_along_axis(self.value, self.parent, axis=1) - self.value
        return durations


def blocks_of(table: NDArray[Any]) -> Iterator[slice]:
    """Runs of rows that are small enough for temporary arrays not to matter."""
    step = max(CELLS_AT_ONCE // max(table.shape[1], 1), 256)
    return (slice(start, start + step) for start in range(0, len(table), step))


def join_samples(parts: Iterable[Samples]) -> Samples:
    """One or more parts as one. The buffers grow in place, so the samples are never in memory twice."""
    buffers, size = [bytearray() for _ in Samples._fields], 0
    for part in parts:
        size += part.size
        for buffer, field in zip(buffers, part.fields, strict=True):
            buffer += field.tobytes()
    pairs = zip(buffers, part.fields, strict=True)
    return Samples(*(np.ndarray((size, *field.shape[1:]), field.dtype, buffer) for buffer, field in pairs))


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


@dataclass(frozen=True)
class Layout:
    """What the columns of `Samples` refer to. The first tree of a trace decides it."""

    taxa: tuple[Taxon, ...]
    node_notes: tuple[str, ...] = ()
    branch_notes: tuple[str, ...] = ()
    has_lengths: bool = True

    @classmethod
    def of(cls, tree: Tree) -> "Layout":
        def numeric(notes: Mapping[int, Mapping[str, str]]) -> tuple[str, ...]:
            pairs = (pair for of_node in notes.values() for pair in of_node.items())
            return tuple(dict.fromkeys(name for name, value in pairs if not np.isnan(_number(value))))

        return cls(tree.taxa, numeric(tree.node_notes), numeric(tree.branch_notes), tree.has_lengths)

    def empty(self, n_trees: int) -> Samples:
        shape = n_trees, 2 * len(self.taxa) - 1
        parent, taxon, number = (np.full(shape, fill, np.int32) for fill in (shape[1] - 1, -1, -1))
        notes = np.full((*shape, len(self.node_notes) + len(self.branch_notes)), np.nan)
        return Samples(parent, taxon, number, np.zeros(shape), notes)

    def store(self, tree: Tree, samples: Samples, row: int) -> None:
        """Put a tree into a row, whatever that held."""
        places = match_taxa(tree.taxa, "this tree", self.taxa, "the first tree")
        if 1 in np.bincount(tree.arrays.parent[:-1]):
            tree = without_single_children(tree)
        for field, blank in zip(samples.fields, self.empty(1).fields, strict=True):
            field[row] = blank[0]
        column = np.argsort(tree.postorder())
        column[-1] = samples.parent.shape[1] - 1
        samples.parent[row, column] = column[tree.arrays.parent]
        samples.taxon[row, column[: tree.n_tips]] = places
        samples.number[row, column] = np.arange(tree.n_nodes)
        samples.value[row, column] = tree.arrays.length
        logged = [(name, tree.node_notes) for name in self.node_notes]
        for place, (name, notes) in enumerate(logged + [(name, tree.branch_notes) for name in self.branch_notes]):
            nodes = [node for node in notes if name in notes[node]]
            samples.notes[row, column[nodes], place] = [_number(notes[node][name]) for node in nodes]

    def samples_of(self, trees: Sequence[Tree]) -> Samples:
        samples = self.empty(len(trees))
        for row, tree in enumerate(trees):
            self.store(tree, samples, row)
        return samples

    def tree(self, samples: Samples, row: int, with_ages: bool = False) -> Tree:
        """The tree of a row, as it was written; or as a time tree, if the samples are `with_ages`."""
        number = samples.number[row]
        used = np.flatnonzero(number >= 0)
        columns = used[np.argsort(number[used])]
        parent = number[samples.parent[row, columns]].astype(np.int64)
        parent[-1] = -1
        values = samples.value[row, columns]
        arrays = link(parent, values, values if with_ages else None, order=number[used].tolist())
        taxa = tuple(self.taxa[taxon] for taxon in samples.taxon[row, columns[: len(self.taxa)]].tolist())
        notes: tuple[_Notes, _Notes] = {}, {}
        for place, name in enumerate(self.node_notes + self.branch_notes):
            for node, value in enumerate(samples.notes[row, columns, place].tolist()):
                if not np.isnan(value):
                    notes[place >= len(self.node_notes)].setdefault(node, {})[name] = f"{value:.12g}"
        if with_ages:
            return Tree(taxa, arrays, True, True, True, *notes).with_dated_taxa()
        rooted = np.count_nonzero(parent == len(parent) - 1) <= 2
        return Tree(taxa, arrays, bool(rooted), False, self.has_lengths, *notes)
