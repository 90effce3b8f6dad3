"""One tree that sums up a trace, with the support for its clades and the spread of its ages or lengths."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from revlite.errors import RevError
from revlite.jit import Vector
from revlite.maths.diagnostics import hpd_interval
from revlite.phylo.editing import lower_below_parents, reroot, without_single_children
from revlite.phylo.formats.trees import as_kind
from revlite.phylo.taxa import Clade, match_taxa
from revlite.phylo.traces.index import CladeIndex
from revlite.phylo.traces.trace import TreeTrace
from revlite.phylo.tree import Tree


@dataclass(frozen=True)
class Options:
    """What a summary tree shows, and which samples give a node its age or branch length."""

    mean: bool = True  # or else the median
    hpd: float = 0.95
    same_topology: bool = False
    same_parent: bool = False
    ccp: bool = False
    sampled_ancestors: bool = True
    positive_lengths: bool = False
    set_values: bool = True


def map_tree(trace: TreeTrace, options: Options) -> Tree:
    """The commonest topology; of several, the one with the most credible clades."""
    rows, counts = trace.index.topology_counts()
    tied = rows[counts == counts[0]]
    best = tied[np.argmax(trace.index.credibilities()[tied])] if len(tied) > 1 else tied[0]
    return annotate(sampled_topology(trace, int(best)), trace, options)


def mcc_tree(trace: TreeTrace, options: Options) -> Tree:
    """The sampled topology with the largest product of clade frequencies."""
    return annotate(sampled_topology(trace, int(np.argmax(trace.index.credibilities()))), trace, options)


def sampled_topology(trace: TreeTrace, row: int) -> Tree:
    """A sample after the burn-in, without its notes, and rooted as summaries are."""
    tree = trace.tree(trace.burnin + row)
    return _on_outgroup(tree.with_arrays(tree.arrays), trace)


def _on_outgroup(tree: Tree, trace: TreeTrace) -> Tree:
    if trace.rooted:
        return tree
    return reroot(tree, trace.outgroup or Clade((min(tree.taxa, key=lambda taxon: taxon.name),)))


def _compatible_clades(index: CladeIndex, cutoff: float) -> dict[int, list[int]]:
    """The clades of a consensus, with a bit for each taxon, and the sampled ancestors at the node of each."""
    chosen: dict[int, list[int]] = {}
    for count, row, column in index.common_clades(cutoff):
        tips = int.from_bytes(np.packbits(index.members_below(row, column), bitorder="little").tobytes(), "little")
        if 2 * count > index.size or all(tips & old in (0, tips, old) for old in chosen):
            at_node = index.is_ancestor[row] & (index.parent[row] == column)
            chosen.setdefault(tips, index.samples.taxon[row, at_node].tolist())
        if len(chosen) == len(index.layout.taxa) - (2 if index.rooted else 3):
            break
    return chosen


def _parents(n_tips: int, clades: list[int]) -> list[int]:
    """The parent of each tip and then of each clade. The clades fit together, and come smallest first."""
    sets = [1 << tip for tip in range(n_tips)] + clades
    parent = [-1] * len(sets)
    largest = {tip + 1: tip for tip in range(n_tips)}  # so far, by the highest bit of its set
    for node, tips in enumerate(clades, start=n_tips):
        while tips:
            child = largest[tips.bit_length()]
            parent[child] = node
            tips ^= sets[child]
        largest[sets[node].bit_length()] = node
    return parent


def consensus_tree(trace: TreeTrace, cutoff: float, options: Options) -> Tree:
    """The clades whose frequency reaches `cutoff`, taken commonest first if they fit those already taken."""
    index, taxa = trace.index, trace.layout.taxa
    chosen = _compatible_clades(index, cutoff)
    clades = [*sorted(chosen, key=int.bit_count), (1 << len(taxa)) - 1]
    parent = _parents(len(taxa), clades)
    tree = Tree.from_parents(taxa, parent, length=np.ones(len(parent)), rooted=trace.rooted)
    if trace.clock:  # any ages will do that show which tips are sampled ancestors
        ages = np.array([0.0] * len(taxa) + [tips.bit_count() for tips in clades])
        at_root = index.is_ancestor & (index.parent == index.parent[:, -1:])
        shares = np.bincount(index.samples.taxon[at_root], minlength=len(taxa)) / index.size
        for tip in [*(tip for tips in chosen.values() for tip in tips), *np.flatnonzero(shares > max(cutoff, 0.5))]:
            ages[tip] = ages[parent[tip]]
        tree = tree.with_ages(ages)
    return annotate(_on_outgroup(replace(tree, has_lengths=trace.layout.has_lengths), trace), trace, options)


class _Matches:
    """Where each node of one tree is found in the trees of an index."""

    def __init__(self, tree: Tree, index: CladeIndex) -> None:
        match_taxa(tree.taxa, "the tree", index.layout.taxa, "the trace")
        own = index.of(tree)
        by_number = np.argsort(own.samples.number[0])[-tree.n_nodes :]
        self.tree, self.index = tree, index
        self.columns = index.columns_of(own.keys[0, by_number])
        self.columns[:, -1] = index.keys.shape[1] - 1
        self.is_ancestor = own.is_ancestor[0, by_number]
        self.same_topology: NDArray[np.bool_] = index.topologies == own.topologies[0]

    def holding(self, node: int) -> NDArray[np.bool_]:
        return self.columns[:, node] >= 0

    def with_parent(self, node: int) -> NDArray[np.bool_]:
        """The trees in which the node's clade is a child of the same clade as here."""
        parent = int(self.tree.arrays.parent[node])
        if parent < 0 or (parent == self.tree.root and not self.index.rooted):
            return self.holding(node)
        trees, own, other = np.arange(self.index.size), self.columns[:, node], self.columns[:, parent]
        above_own, above_other = self.index.parent[trees, own], self.index.parent[trees, other]
        touch = above_own == other
        if not self.index.rooted:
            touch |= (above_other == own) | (above_other == above_own)
        return touch & self.holding(node) & self.holding(parent)  # type: ignore[no-any-return]

    def of(self, table: NDArray[np.generic], node: int, trees: NDArray[np.bool_]) -> Vector:
        """The entries of a table of the index that belong to a node, in the given trees."""
        rows = np.flatnonzero(trees)
        return np.asarray(table[rows, self.columns[rows, node]], dtype=np.float64)


def _comparable(tree: Tree, trace: TreeTrace) -> Tree:
    """The tree as one of the trace's kind."""
    if trace.rooted and not tree.rooted:
        raise RevError('The trace is of rooted trees, but the tree is unrooted. Read both with the same "treetype".')
    return without_single_children(tree if tree.clock and trace.clock else as_kind(tree, trace.clock, trace.rooted))


def samples_of_topology(tree: Tree, trace: TreeTrace) -> NDArray[np.bool_]:
    """Which samples after the burn-in have the tree's topology."""
    return _Matches(_comparable(tree, trace), trace.index).same_topology


def annotate(tree: Tree, trace: TreeTrace, options: Options) -> Tree:
    """The tree with ages or lengths, and notes, from the samples that hold its clades."""
    tree = _comparable(tree, trace)
    matches = _Matches(tree, trace.index)
    if options.same_topology and not matches.same_topology.any():
        raise RevError("conditionalAges needs samples of the tree's topology, but the trace has none.")
    values = (tree.arrays.age if trace.clock else tree.arrays.length).copy()
    node_notes: dict[int, dict[str, str]] = {node: {} for node in range(tree.n_nodes)}
    branch_notes: dict[int, dict[str, str]] = {node: {} for node in range(tree.n_nodes)}
    for node in range(tree.n_nodes):
        trees = matches.with_parent(node) if options.same_parent else matches.holding(node)
        sampled = matches.of(
            trace.index.values, node, trees & matches.same_topology if options.same_topology else trees
        )
        if sampled.size and options.set_values:
            values[node] = sampled.mean() if options.mean else np.median(sampled)
        for of_branch, name, text in _notes(matches, node, sampled, options):
            (branch_notes if of_branch else node_notes)[node][name] = text
    if trace.layout.has_lengths:
        values[matches.is_ancestor] = values[tree.arrays.parent[matches.is_ancestor]]
        tree = tree.with_ages(values) if trace.clock else tree.with_lengths(values)
    if trace.clock and options.positive_lengths:
        tree = lower_below_parents(tree)
    return tree.with_notes(node_notes, branch_notes)


def _interval(values: Vector, mass: float) -> str:
    return "{{{:.7g},{:.7g}}}".format(*hpd_interval(values, mass))


def _notes(matches: _Matches, node: int, sampled: Vector, options: Options) -> Iterator[tuple[bool, str, str]]:
    """A node's notes, each with whether it belongs to the branch."""
    tree, index, holding = matches.tree, matches.index, matches.holding(node)
    is_tip, hpd = node < tree.n_tips, f"{100 * options.hpd:g}%_HPD"
    if not is_tip:
        yield True, "posterior", f"{holding.mean():.6f}"
    if options.ccp and not is_tip:
        parents = matches.holding(tree.arrays.parent[node]).sum()
        yield False, "ccp", f"{matches.with_parent(node).sum() / max(parents, 1):.6f}"
    if index.clock and sampled.any():
        yield False, f"age_{hpd}", _interval(sampled, options.hpd)
        if is_tip and options.sampled_ancestors:
            yield False, "sampled_ancestor", f"{matches.of(index.is_ancestor, node, holding).mean():.6f}"
    elif sampled.any():
        yield True, f"brlen_{hpd}", _interval(sampled, options.hpd)
    for place, name in enumerate(index.layout.node_notes + index.layout.branch_notes):
        logged = matches.of(index.samples.notes[:, :, place], node, holding)
        if (logged := logged[~np.isnan(logged)]).size:
            of_branch = place >= len(index.layout.node_notes)
            yield of_branch, name, f"{np.median(logged):.7g}"
            yield of_branch, f"{name}_range", _interval(logged, options.hpd)
