"""Reads a log of ancestral states or character maps, and finds the samples that belong to each node of a tree."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np

from revlite.errors import RevError
from revlite.files import reading
from revlite.jit import IntMatrix
from revlite.phylo.taxa import match_taxa
from revlite.phylo.traces.samples import Layout
from revlite.phylo.traces.trace import TreeTrace
from revlite.phylo.tree import Tree
from revlite.tables.cells import choose_separator, looks_numeric, split_rows
from revlite.tables.logs import burnin_rows

ITERATION = "iteration"
_HEADER = re.compile(rf"^[^#]*\b{ITERATION}\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class StateColumn:
    name: str
    file: str
    cells: Sequence[str]

    def __str__(self) -> str:
        return f"Trace of {self.name} with {len(self.cells)} samples"


def read_state_log(path: Path, separator: str = "") -> list[StateColumn]:
    """Passes over a title, the headers that appending repeats, and the last row of a run that was cut short."""
    with reading(path) as stream:
        head = list(islice(stream, 50))
        start = next((at for at, line in enumerate(head) if _HEADER.search(line)), None)
        if start is None:
            raise RevError(f"'{path}' is not a log of states or maps: it has no header with 'Iteration'.")
        separator = choose_separator(head[start : start + 1], separator, str(path))
        rows = split_rows(chain(head[start:], stream), separator, str(path), start + 1)
        header = [name for name in next(rows).cells if name]
        names = [name.lower() for name in header]
        counter = names.index(ITERATION) if ITERATION in names else 0
        kept: list[list[str]] = []
        for line, cells in rows:
            cells = [sys.intern(cell) for cell in cells if cell]  # most cells repeat
            if len(cells) == len(names):
                if looks_numeric(cells[counter]):
                    kept.append(cells)
                elif cells != header:
                    raise RevError(f"{path}:{line}: the iteration is '{cells[counter]}', where a number is needed.")
            elif len(cells) > len(names) or next(rows, None):
                raise RevError(f"{path}:{line}: this row has {len(cells)} columns, but the header has {len(names)}.")
    if not kept:
        raise RevError(f"'{path}' has a header but no samples.")
    return [StateColumn(name, str(path), cells) for name, cells in zip(names, zip(*kept, strict=True), strict=True)]


class NodeSamples:
    """The rows after the burn-in, for the nodes of `tree`: by number, or by clade if the sampled `trees` are given."""

    def __init__(self, tree: Tree, columns: Sequence[StateColumn], burnin: float, trees: TreeTrace | None) -> None:
        if not columns:
            raise RevError("The trace has no columns. Read it with readAncestralStateTrace.")
        self.tree, self.trees, self.file = tree, trees, columns[0].file
        self.columns = {column.name: column.cells for column in columns}
        size = len(columns[0].cells)
        if trees and trees.size != size:
            raise RevError(
                f"There are {trees.size} trees but {size} samples in '{self.file}'. "
                "They are matched row by row, so log both with the same printgen."
            )
        self.rows = np.arange(burnin_rows(burnin, size), size)
        numbers = [int(number) for name in self.columns if (number := name.rpartition("_")[2]).isdecimal()]
        if not numbers:
            raise RevError(f"'{self.file}' has no columns of ancestral states or character maps.")
        if not trees and max(numbers) != tree.n_nodes:
            raise RevError(
                f"The tree has {tree.n_nodes} nodes, but '{self.file}' has columns for {max(numbers)}. "
                "Give the tree of the analysis or, if that was sampled, the sampled trees as tree_trace."
            )

    @cached_property
    def numbers(self) -> IntMatrix:
        """For each node and kept row, the node's number in that sample; -1 if the sample lacks it."""
        if self.trees is None:
            return np.broadcast_to(np.arange(self.tree.n_nodes)[:, None], (self.tree.n_nodes, len(self.rows)))
        return _same_nodes(self.tree, self.trees)[:, self.rows]

    def cells(self, prefix: str, node: int) -> tuple[np.typing.NDArray[np.intp], list[str]]:
        """The kept rows that hold the node, counting from 0, and its cell in each. None if it was not logged."""
        numbers = self.numbers[node]
        found = {number: self.columns.get(f"{prefix}{number + 1}") for number in np.unique(numbers).tolist()}
        present = np.flatnonzero(np.isin(numbers, [number for number, cells in found.items() if cells]))
        pairs = zip(numbers[present].tolist(), self.rows[present].tolist(), strict=True)
        return present, [found[number][row] for number, row in pairs]  # type: ignore[index]


def _same_nodes(tree: Tree, trees: TreeTrace) -> IntMatrix:
    """Clades are told apart by the sum of a random 64-bit key for each of their taxa."""
    keys = np.random.default_rng(0).integers(2**64, size=tree.n_tips, dtype=np.uint64)
    layout = Layout(tree.taxa)
    own = layout.samples_of([tree])
    used = own.number[0] >= 0
    wanted, nodes = own.sums_below(keys)[0, used], own.number[0, used]
    order = np.argsort(wanted)
    wanted, nodes = wanted[order], nodes[order]
    samples = trees.samples
    sums = samples.sums_below(keys[match_taxa(trees.layout.taxa, "the tree trace", tree.taxa, "the tree")])
    numbers = np.full((tree.n_nodes, trees.size), -1)
    above = np.take_along_axis(samples.number, samples.parent, axis=1)
    sides = [(sums, samples.number)] if trees.rooted else [(sums[:, -1:] - sums, above), (sums, samples.number)]
    for clades, holder in sides:  # in an unrooted tree a clade may lie above a branch
        at = np.searchsorted(wanted, clades).clip(max=len(wanted) - 1)
        rows, columns = np.nonzero((wanted[at] == clades) & (samples.number >= 0))
        numbers[nodes[at[rows, columns]], rows] = holder[rows, columns]
    if not trees.rooted:  # the base is where its first branch starts, wherever the sample happens to hang from
        key = wanted[nodes == tree.arrays.first_child[tree.root]]
        numbers[tree.root] = -1
        for clades, holder in ((sums, above), (sums[:, -1:] - sums, samples.number)):
            rows, columns = np.nonzero((clades == key) & (samples.number >= 0))
            numbers[tree.root, rows] = holder[rows, columns]
    return numbers
