"""A trace of trees with its burn-in, and how one is read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np

from revlite.errors import RevError
from revlite.files import reading
from revlite.jit import Vector
from revlite.phylo.editing import unroot
from revlite.phylo.formats.trees import TreeText, no_trees, tree_texts
from revlite.phylo.taxa import Clade, match_taxa, position_of, positions
from revlite.phylo.traces.index import CladeIndex
from revlite.phylo.traces.samples import Layout, Samples, join_samples
from revlite.phylo.traces.scanner import Scanner
from revlite.phylo.tree import Tree
from revlite.tables.logs import burnin_rows

BATCH_BYTES = 2**21  # a smaller file is read sooner than the scanner is compiled


@dataclass(frozen=True, eq=False)
class TreeTrace:
    """The first `burnin` of the samples are kept, but count in no summary. With `clock`, they hold ages."""

    layout: Layout
    samples: Samples
    clock: bool
    rooted: bool
    burnin: int = 0
    outgroup: Clade | None = None

    @classmethod
    def of_trees(cls, trees: Sequence[Tree]) -> "TreeTrace":
        if not trees:
            raise RevError("A trace needs at least one tree.")
        layout = Layout.of(trees[0])
        clock, rooted = all(tree.clock for tree in trees), all(tree.rooted for tree in trees)
        samples = layout.samples_of(trees).compact()
        if clock:
            samples = samples.with_ages()
            samples.value[:] += [[tree.arrays.age.min()] for tree in trees]  # which is not 0 if all tips are fossils
        return cls(layout, samples, clock, rooted)

    def __str__(self) -> str:
        kind = "time" if self.clock else "rooted" if self.rooted else "unrooted"
        return f"Trace of {self.size} {kind} trees of {len(self.layout.taxa)} taxa, with a burn-in of {self.burnin}"

    @property
    def size(self) -> int:
        return self.samples.size

    @property
    def kept(self) -> Samples:
        return self.samples.rows(slice(self.burnin, None))

    def with_burnin(self, burnin: float) -> "TreeTrace":
        """An `int` is a number of trees; a `float` is a share of them, rounded down."""
        return replace(self, burnin=burnin_rows(burnin, self.size))

    def with_outgroup(self, outgroup: Clade) -> "TreeTrace":
        if self.rooted:
            raise RevError('Only unrooted trees take an outgroup. Read them with treetype="non-clock".')
        places = positions(self.layout.taxa)
        for name in outgroup.names:
            position_of(name, places, "the trace")
        return replace(self, outgroup=outgroup)

    def tree(self, row: int) -> Tree:
        """One of all the samples, burn-in included."""
        tree = self.layout.tree(self.samples, row, self.clock)
        return tree if self.rooted else unroot(tree)

    def tree_lengths(self) -> Vector:
        """Of the samples after the burn-in."""
        blocks = (block.durations() if self.clock else block.value for _, block in self.kept.blocks())
        return np.concatenate([lengths.sum(axis=1) for lengths in blocks])

    @cached_property
    def index(self) -> CladeIndex:
        """The clades of the samples after the burn-in."""
        return CladeIndex(self.layout, self.kept, self.clock, self.rooted)


def _kind(trace: TreeTrace) -> tuple[bool, bool, Layout]:
    return trace.clock, trace.rooted, replace(trace.layout, taxa=())


def pool(traces: Sequence[TreeTrace]) -> TreeTrace:
    """One trace of all the samples after each burn-in."""
    if not traces:
        raise RevError("There is no trace to summarise.")
    first, parts = traces[0], []
    if len(traces) == 1:
        return first
    for number, trace in enumerate(traces, start=1):
        if _kind(trace) != _kind(first):
            raise RevError(f"Traces 1 and {number} differ in their type of tree or in the values that they logged.")
        places = match_taxa(trace.layout.taxa, f"trace {number}", first.layout.taxa, "trace 1")
        parts.append(trace.kept._replace(taxon=np.array([*places, -1], trace.kept.taxon.dtype)[trace.kept.taxon]))
    return replace(first, samples=join_samples(parts), burnin=0)


def read_tree_trace(
    path: Path,
    clock: bool,
    keep_root: bool = False,
    thinning: int = 1,
    offset: int = 0,
    nexus: bool = False,
    separator: str = "",
) -> TreeTrace:
    """Every `thinning`-th tree of a file, after the first `offset`."""
    with reading(path, errors="replace") as lines:
        texts = islice(tree_texts(str(path), lines, nexus, separator), offset, None, thinning)
        if (first := next(texts, None)) is None:
            raise RevError(f"'{path}' has no trees after the first {offset}.") if offset else no_trees(str(path))
        layout = Layout.of(first.parse())
        scanner = Scanner(layout, first.translation) if path.stat().st_size > BATCH_BYTES else None
        parts = (_read_batch(batch, layout, scanner) for batch in _batches(chain([first], texts)))
        samples = join_samples(part.with_ages() if clock else part for part in parts)
    return TreeTrace(layout, samples, clock, clock or keep_root)


def _batches(texts: Iterable[TreeText]) -> Iterator[list[TreeText]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text.statement.text)
        if size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read_batch(texts: Sequence[TreeText], layout: Layout, scanner: Scanner | None) -> Samples:
    samples = layout.empty(len(texts))
    left: Iterable[int] = range(len(texts))
    if scanner and all(text.translation is scanner.translation or not text.translation for text in texts):
        left = scanner([text.newick for text in texts], samples)
    for row in left:
        tree = texts[row].parse()
        try:
            layout.store(tree, samples, row)
        except RevError as error:
            raise texts[row].error(error.message) from None
    return samples.compact()
