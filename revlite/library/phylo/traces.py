"""Traces of trees, and what can be asked of them."""

from collections.abc import Iterable
from itertools import compress
from pathlib import Path
from typing import Annotated, TypeAlias

import numpy as np

from revlite.errors import RevError
from revlite.files import run_path
from revlite.graph.annotations import Bool, IntegerPos, Natural, Probability, Real, RealPositives, String
from revlite.graph.call import element_at
from revlite.jit import Ints
from revlite.language.declare import action, method, procedure, update
from revlite.language.signature import Also
from revlite.language.workspace import Workspace
from revlite.library.general.tables import Separator
from revlite.library.phylo.examples import TRACE, TREE
from revlite.library.phylo.files import TreeType, files_at
from revlite.library.phylo.types import BranchLengthTree, Burnin, EitherTree, TimeTree
from revlite.phylo.newick import nest, quote
from revlite.phylo.taxa import Clade
from revlite.phylo.traces import credible
from revlite.phylo.traces.summary import sampled_topology, samples_of_topology
from revlite.phylo.traces.trace import TreeTrace, read_tree_trace
from revlite.phylo.tree import Tree
from revlite.sink import Tabular

Trees: TypeAlias = list[TimeTree] | list[BranchLengthTree]
MOST_LISTED = 50


def _of_runs(path: Path, runs: int) -> Iterable[Path]:
    if runs == 1:
        return files_at(path)
    return (run_path(path, run + 1) for run in range(runs))


@procedure(
    "readTreeTrace",
    "readAncestralStateTreeTrace",
    example='write("((a:1,b:1):2,c:3);\\n((a:2,c:2):1,b:3);", filename="run.trees")\nreadTreeTrace("run.trees")',
)
def read_rev_tree_trace(
    workspace: Workspace,
    file: Annotated[String | list[String], Also("filename")],
    treetype: TreeType = "clock",
    unroot_nonclock: Bool = True,
    outgroup: Clade | None = None,
    separator: Separator = "",
    burnin: Burnin = 0.25,
    thinning: IntegerPos = 1,
    offset: Natural = 0,
    nexus: Bool = False,
    nruns: IntegerPos = 1,
) -> TreeTrace | list[TreeTrace]:
    """Reads the trees that a run logged, or those of a Newick or NEXUS file.

    After the first `offset` trees, every `thinning`-th is read. `burnin` is a share of those, or if whole a number.
    Several files, a folder, or `nruns` above 1 give a vector of traces, which the summaries take as one.
    """
    names = [file] if isinstance(file, str) else file
    traces = []
    for path in (path for name in names for path in _of_runs(workspace.path(name), nruns)):
        trace = read_tree_trace(path, treetype == "clock", not unroot_nonclock, thinning, offset, nexus, separator)
        traces.append((trace.with_outgroup(outgroup) if outgroup else trace).with_burnin(burnin))
    if not traces:
        raise RevError("readTreeTrace needs at least one file.")
    if traces[0].clock and len((first := traces[0].tree(0)).children(first.root)) > 2:
        workspace.sink.note('Note: these trees look unrooted. If they are, read them with treetype="non-clock".')
    return traces if len(traces) > 1 else traces[0]


@procedure("treeTrace", example=TRACE + "trace")
def tree_trace(trees: Annotated[list[Tree], Also("branch_length_trees")], burnin: Burnin = 0.25) -> TreeTrace:
    """A trace of the given trees."""
    return TreeTrace.of_trees(trees).with_burnin(burnin)


@update("setBurnin", example=TRACE + "trace.setBurnin(1)")
def set_burnin(trace: TreeTrace, burnin: Burnin) -> TreeTrace:
    """Sets the share of the trees, or if whole the number, that summaries leave out."""
    return trace.with_burnin(burnin)


@update("setOutgroup", example=TREE + 'trace = treeTrace([tree]); trace.setOutgroup(clade("e"))')
def set_outgroup(trace: TreeTrace, clade: Clade) -> TreeTrace:
    """Sets the clade on which unrooted summary trees are rooted."""
    return trace.with_outgroup(clade)


@method("getBurnin", example=TRACE + "trace.getBurnin()")
def get_burnin(trace: TreeTrace) -> Natural:
    """The number of trees that summaries leave out."""
    return trace.burnin


@method("size", "getNumberSamples", example=TRACE + "trace.size(post=TRUE)")
def size(trace: TreeTrace, post: Bool = False) -> Natural:
    """The number of trees; with `post`, of those after the burn-in."""
    return trace.size - trace.burnin * post


@method("getTree", example=TRACE + "trace.getTree(2)")
def get_tree(trace: TreeTrace, index: Natural, post: Bool = False) -> EitherTree:
    """One of the trees; with `post`, counted from the end of the burn-in."""
    return trace.tree(element_at(range(trace.burnin * post, trace.size), index))


@method("getTrees", example=TRACE + "trace.getTrees()")
def get_trees(trace: TreeTrace) -> Trees:
    """The trees after the burn-in."""
    return [trace.tree(row) for row in range(trace.burnin, trace.size)]


@method("computeTreeLengths", example=TRACE + "trace.computeTreeLengths()")
def compute_tree_lengths(trace: TreeTrace) -> RealPositives:
    """The length of each tree after the burn-in."""
    return trace.tree_lengths()


def _announce(workspace: Workspace, trace: TreeTrace, verbose: bool) -> None:
    if verbose:
        workspace.sink.note(f"Using {size(trace, True)} of {trace.size} trees.")


@method("cladeProbability", example=TRACE + 'trace.cladeProbability(clade("a", "b"))')
def clade_probability(workspace: Workspace, trace: TreeTrace, clade: Clade, verbose: Bool = False) -> Probability:
    """The share of the trees that hold the clade. In unrooted trees, either side of a branch names it."""
    return joint_clade_probability(workspace, trace, [clade], verbose)


@method("jointCladeProbability", example=TRACE + 'trace.jointCladeProbability([clade("a", "b"), clade("c")])')
def joint_clade_probability(
    workspace: Workspace, trace: TreeTrace, clades: list[Clade], verbose: Bool = False
) -> Probability:
    """The share of the trees that hold all of the clades."""
    _announce(workspace, trace, verbose)
    return float(np.all([trace.index.holds(clade) for clade in clades], axis=0).mean())


@method("getTopologyFrequency", example=TRACE + "trace.getTopologyFrequency(trees[1])")
def topology_frequency(workspace: Workspace, trace: TreeTrace, tree: Tree, verbose: Bool = False) -> Probability:
    """The share of the trees that have this tree's topology."""
    _announce(workspace, trace, verbose)
    return float(samples_of_topology(tree, trace).mean())


@method("getTMRCA", example=TRACE + 'trace.getTMRCA(clade("a", "b"))')
def get_tmrca(trace: TreeTrace, clade: Clade, strict: Bool = False, stem: Bool = False) -> RealPositives:
    """The age of the taxa's common ancestor, or with `stem` of its parent, in each tree.

    With `strict`, only the trees in which the taxa form a clade count.
    """
    return credible.ancestor_ages(trace.index, clade, strict, stem)


def _common_clades(trace: TreeTrace, least: float) -> list[tuple[float, Clade]]:
    index, taxa = trace.index, trace.layout.taxa
    return [
        (count / index.size, Clade(tuple(sorted(compress(taxa, index.members_below(row, column)), key=str))))
        for count, row, column in index.common_clades(least)
    ]


@method("getUniqueClades", example=TRACE + "trace.getUniqueClades(minCladeProbability=0.5)")
def unique_clades(
    workspace: Workspace,
    trace: TreeTrace,
    minCladeProbability: Probability = 0.05,
    nonTrivial: Bool = True,
    verbose: Bool = False,
) -> list[Clade]:
    """The clades that reach a probability, commonest first. Unless `nonTrivial`, all taxa and each alone count too."""
    _announce(workspace, trace, verbose)
    trivial = [] if nonTrivial else [Clade(trace.layout.taxa), *(Clade((taxon,)) for taxon in trace.layout.taxa)]
    return trivial + [clade for _, clade in _common_clades(trace, minCladeProbability)]


def _credible_set(
    workspace: Workspace, trace: TreeTrace, mass: float, probabilistic: bool, verbose: bool
) -> tuple[Ints, Ints]:
    _announce(workspace, trace, verbose)
    return credible.credible_set(trace.index, mass, workspace.rng if probabilistic else None)


@action("getUniqueTrees", example=TRACE + "trace.getUniqueTrees(credibleTreeSetSize=1.0)")
def unique_trees(
    workspace: Workspace,
    trace: TreeTrace,
    credibleTreeSetSize: Probability = 0.95,
    probabilistic: Bool = True,
    verbose: Bool = False,
) -> Trees:
    """A tree of each topology in the credible set, commonest first.

    If `probabilistic`, the last is taken only with the chance that makes the set's expected size as asked.
    """
    rows, _ = _credible_set(workspace, trace, credibleTreeSetSize, probabilistic, verbose)
    return [sampled_topology(trace, row) for row in rows.tolist()]


@action("isTreeCovered", example=TRACE + "trace.isTreeCovered(trees[1])")
def is_tree_covered(
    workspace: Workspace,
    trace: TreeTrace,
    tree: Tree,
    credibleTreeSetSize: Probability = 0.95,
    probabilistic: Bool = True,
    verbose: Bool = False,
) -> Bool:
    """Whether the tree's topology is in the credible set."""
    rows, _ = _credible_set(workspace, trace, credibleTreeSetSize, probabilistic, verbose)
    return bool(samples_of_topology(tree, trace)[rows].any())


@action("computeEntropy", example=TRACE + "trace.computeEntropy(credibleTreeSetSize=1.0)")
def compute_entropy(
    workspace: Workspace,
    trace: TreeTrace,
    credibleTreeSetSize: Probability = 0.95,
    probabilistic: Bool = True,
    verbose: Bool = False,
    num_taxa: Natural | None = None,
) -> Real:
    """How far the entropy of the credible set's topologies lies below that of a uniform prior.

    `num_taxa` is only checked against the trees.
    """
    if num_taxa not in (None, count := len(trace.layout.taxa)):
        raise RevError(f"num_taxa is {num_taxa}, but the trees have {count} taxa.")
    _, counts = _credible_set(workspace, trace, credibleTreeSetSize, probabilistic, verbose)
    return credible.information_gain(trace.index, counts)


@action("computePairwiseRFDistances", example=TRACE + "trace.computePairwiseRFDistances(credibleTreeSetSize=1.0)")
def pairwise_rf_distances(
    workspace: Workspace,
    trace: TreeTrace,
    credibleTreeSetSize: Probability = 0.95,
    probabilistic: Bool = True,
    verbose: Bool = False,
) -> RealPositives:
    """The Robinson-Foulds distance between every two samples in the credible set."""
    rows, counts = _credible_set(workspace, trace, credibleTreeSetSize, probabilistic, verbose)
    return credible.pairwise_distances(trace.index, rows, counts)


@action("summarize", example=TRACE + "trace.summarize()")
def summarize(
    workspace: Workspace,
    trace: TreeTrace,
    credibleTreeSetSize: Probability = 0.95,
    minCladeProbability: Probability = 0.05,
    probabilistic: Bool = False,
    verbose: Bool = False,
) -> None:
    """Prints the size of the credible set and its first 50 topologies, then the clades that reach a probability."""
    rows, counts = _credible_set(workspace, trace, credibleTreeSetSize, probabilistic, verbose)
    out, total = workspace.sink.out, trace.index.size
    out(f"The {100 * credibleTreeSetSize:g}% credible set of {total} trees holds {len(rows)} topologies.")
    topologies = [["Cumulative", "Probability", "Samples", "Topology"]]
    for row, count, so_far in zip(rows[:MOST_LISTED].tolist(), counts, counts.cumsum(), strict=False):
        tree = sampled_topology(trace, row)
        newick = nest(tree, [*map(quote, tree.names), *[""] * (tree.n_nodes - tree.n_tips)])
        topologies.append([f"{so_far / total:.4f}", f"{count / total:.4f}", str(count), newick])
    out(Tabular(topologies, ">>><"))
    out("")
    clades = [[f"{share:.4f}", str(clade)] for share, clade in _common_clades(trace, minCladeProbability)]
    out(Tabular([["Probability", "Clade"], *clades], "><"))
