"""Summary trees."""

from collections.abc import Callable
from typing import TypeAlias

from revlite.files import write_text
from revlite.graph.annotations import Bool, Probability
from revlite.language.declare import procedure
from revlite.language.workspace import Workspace
from revlite.library.general.tables import File
from revlite.library.phylo.examples import TRACE
from revlite.library.phylo.types import Burnin, EitherTree
from revlite.phylo.formats.trees import nexus_trees_text
from revlite.phylo.traces import summary
from revlite.phylo.traces.summary import Options
from revlite.phylo.traces.trace import TreeTrace, pool
from revlite.phylo.tree import Tree

Traces: TypeAlias = TreeTrace | list[TreeTrace]


def _pooled(given: Traces, burnin: float | None) -> TreeTrace:
    traces = given if isinstance(given, list) else [given]
    return pool([trace if burnin is None else trace.with_burnin(burnin) for trace in traces])


def saved(workspace: Workspace, tree: Tree, file: str) -> Tree:
    """A summary tree, after writing it as NEXUS if a file is named."""
    if file:
        write_text(workspace.destination(file), nexus_trees_text([tree], list_taxa=True))
    return tree


def _declare_best_tree(name: str, choose: Callable[[TreeTrace, Options], Tree], what: str) -> Callable[..., Tree]:
    details = """

    A node's age, or an unrooted branch's length, is the mean over the samples that hold its clade, or the median
    unless `mean`. `conditionalAges` uses only samples of this topology, `ccAges` only those with the same parent clade.
    Notes give each clade's `posterior` and the `hpd` interval of its age or length; `ccp` adds its frequency given
    the parent clade. `positiveBranchLengths` lowers a node that comes out older than its parent.
    `burnin` replaces that of the trace, and `file` is written as NEXUS.
    """

    @procedure(name, example=f'{TRACE}{name}(trace, file="summary.tre")', doc=what + details)
    def best_tree(
        workspace: Workspace,
        trace: Traces,
        file: File = "",
        ccAges: Bool = False,
        ccp: Bool = False,
        conditionalAges: Bool = False,
        hpd: Probability = 0.95,
        mean: Bool = True,
        sampledAncestors: Bool = True,
        positiveBranchLengths: Bool = False,
        burnin: Burnin | None = None,
    ) -> EitherTree:
        options = Options(mean, hpd, conditionalAges, ccAges, ccp, sampledAncestors, positiveBranchLengths)
        return saved(workspace, choose(_pooled(trace, burnin), options), file)

    return best_tree


map_tree = _declare_best_tree("mapTree", summary.map_tree, "The commonest topology of a trace, annotated.")
mcc_tree = _declare_best_tree(
    "mccTree", summary.mcc_tree, "The sampled topology with the largest product of clade frequencies, annotated."
)


@procedure("consensusTree", "conTree", "sumt", example=TRACE + "consensusTree(trace, cutoff=0.5)")
def consensus_tree(
    workspace: Workspace,
    trace: Traces,
    cutoff: Probability = 0.5,
    file: File = "",
    hpd: Probability = 0.95,
    mean: Bool = False,
    sampledAncestors: Bool = True,
    positiveBranchLengths: Bool = False,
    burnin: Burnin | None = None,
) -> EitherTree:
    """The tree of the clades whose frequency reaches `cutoff`, taken commonest first where they fit together.

    It is annotated as by `mapTree`, but with medians unless `mean`.
    """
    options = Options(mean, hpd, sampled_ancestors=sampledAncestors, positive_lengths=positiveBranchLengths)
    return saved(workspace, summary.consensus_tree(_pooled(trace, burnin), cutoff, options), file)


@procedure("annotateTree", example=TRACE + "annotateTree(trees[3], trace)")
def annotate_tree(
    workspace: Workspace,
    tree: Tree,
    trace: Traces,
    file: File = "",
    ages: Bool = True,
    ccAges: Bool = False,
    ccp: Bool = False,
    conditionalAges: Bool = False,
    hpd: Probability = 0.95,
    mean: Bool = True,
    sampledAncestors: Bool = False,
    burnin: Burnin | None = None,
) -> EitherTree:
    """Annotates a tree of your choice as `mapTree` does. Unless `ages`, it keeps its own ages or branch lengths."""
    options = Options(mean, hpd, conditionalAges, ccAges, ccp, sampledAncestors, set_values=ages)
    return saved(workspace, summary.annotate(tree, _pooled(trace, burnin), options), file)
