"""Summaries of logged ancestral states and character maps."""

from typing import Literal

from revlite.errors import RevError
from revlite.files import write_text
from revlite.graph.annotations import Bool, IntegerPos, String
from revlite.graph.types import Type
from revlite.language.declare import procedure
from revlite.language.workspace import Workspace
from revlite.library.general.tables import File, Separator
from revlite.library.phylo.summaries import saved
from revlite.library.phylo.types import Burnin, EitherTree
from revlite.phylo.ancestral.events import EVENT_COLUMNS, event_rows
from revlite.phylo.ancestral.logs import NodeSamples, StateColumn, read_state_log
from revlite.phylo.ancestral.reconstruction import Reconstruction
from revlite.phylo.ancestral.slices import sliced_maps
from revlite.phylo.ancestral.states import state_tree
from revlite.phylo.traces.trace import TreeTrace
from revlite.phylo.tree import Tree

STATE_TRACE = Type("AncestralStateTrace", holds=StateColumn)
MOST_RANKS, MOST_SLICES = 10_000, 10_000

_TREE = 'tree <- readTrees(text="(a[&index=1]:1,b[&index=2]:1)[&index=3];")[1]\n'
_READ = '", filename="drawn.log")\ntrace = readAncestralStateTrace("drawn.log")\n'
STATES = _TREE + r'write("Iteration\tend_1\tend_2\tend_3\n0\t0\t1\t0\n1\t0\t1\t1\n2\t0\t1\t1\n' + _READ
MAPS = _TREE + r'write("Iteration\t1\t2\t3\n0\t{0,1}\t{1,0.4:0,0.6}\t{0,0}\n' + _READ


@procedure("readAncestralStateTrace", example=STATES + "trace")
def read_state_trace(workspace: Workspace, file: File, separator: Separator = "") -> list[StateColumn]:
    """Reads a log of ancestral states or of character maps, as one trace for each column."""
    return read_state_log(workspace.path(file), separator)


def _samples(
    workspace: Workspace, tree: Tree, trace: list[StateColumn], burnin: float, trees: TreeTrace | None, verbose: bool
) -> NodeSamples:
    samples = NodeSamples(tree, trace, burnin, trees)
    if verbose:
        workspace.sink.note(f"Summarising {len(samples.rows):,} samples, after a burn-in of {samples.rows[0]:,}.")
    return samples


@procedure("ancestralStateTree", example=STATES + 'ancestralStateTree(tree, trace, file="states.tre", burnin=0)')
def ancestral_state_tree(
    workspace: Workspace,
    tree: Tree,
    ancestral_state_trace_vector: list[StateColumn],
    tree_trace: TreeTrace | None = None,
    include_start_states: Bool = False,
    file: File = "",
    burnin: Burnin = 0.25,
    summary_statistic: Literal["MAP", "mean"] = "MAP",
    reconstruction: Reconstruction = "marginal",
    site: IntegerPos = 1,
    verbose: Bool = True,
    nStates: IntegerPos = 3,
) -> EitherTree:
    """The tree with each node's `nStates` most probable states at one `site`. `plot` draws them as pies.

    If the tree was sampled too, give those trees as `tree_trace`: nodes are then matched by clade, row by row.
    A "conditional" `reconstruction` counts only the samples in which a node's parent has its most probable state.
    A "joint" one does so too, but puts first the states that are most probable all together.
    `file` is written as NEXUS, which RevGadgets reads.
    """
    if nStates > MOST_RANKS:
        raise RevError(f"'nStates' can be at most {MOST_RANKS:,}.")
    samples = _samples(workspace, tree, ancestral_state_trace_vector, burnin, tree_trace, verbose)
    noted = state_tree(samples, site - 1, include_start_states, nStates, reconstruction, summary_statistic == "mean")
    return saved(workspace, noted, file)


@procedure("characterMapTree", example=MAPS + 'characterMapTree(tree, trace, "states.tre", "support.tre")')
def character_map_tree(
    workspace: Workspace,
    tree: Tree,
    ancestral_state_trace_vector: list[StateColumn],
    character_file: String,
    posterior_file: String,
    tree_trace: TreeTrace | None = None,
    shift_prob_file: String | None = None,
    burnin: Burnin = 0.25,
    reconstruction: Reconstruction = "marginal",
    num_time_slices: IntegerPos = 500,
    verbose: Bool = True,
) -> EitherTree:
    """Cuts the tree's height into time slices, and writes SIMMAP trees with a value for each slice of each branch.

    `character_file` gets the most probable state, `posterior_file` its probability, and `shift_prob_file` that of
    a change within the slice, both in percent. Returns `tree`.
    """
    if num_time_slices > MOST_SLICES:
        raise RevError(f"'num_time_slices' can be at most {MOST_SLICES:,}.")
    samples = _samples(workspace, tree, ancestral_state_trace_vector, burnin, tree_trace, verbose)
    sliced = sliced_maps(samples, num_time_slices, reconstruction)
    for file, text in zip((character_file, posterior_file, shift_prob_file), sliced, strict=True):
        if file is not None:
            write_text(workspace.destination(file), f"{text}\n")
    return tree


@procedure("summarizeCharacterMaps", example=MAPS + 'summarizeCharacterMaps(trace, tree, file="events.tsv")')
def summarize_character_maps(
    workspace: Workspace,
    character_map_trace_vector: list[StateColumn],
    file: File,
    tree: Tree | None = None,
    tree_trace: TreeTrace | None = None,
    burnin: Burnin = 0.25,
    separator: Separator = "\t",
    verbose: Bool = True,
    use_simmap_default: Bool = True,
) -> EitherTree:
    """Writes a table with a row for each change of state in each sample, and for each branch without one.

    Give the fixed `tree`, which is returned, or the sampled trees as `tree_trace`. `use_simmap_default` must be as it
    was for the monitor.
    """
    if (tree := tree or (tree_trace.tree(tree_trace.size - 1) if tree_trace else None)) is None:
        raise RevError("summarizeCharacterMaps needs 'tree' or 'tree_trace'.")
    if not separator:
        raise RevError("The separator cannot be empty.")
    samples = _samples(workspace, tree, character_map_trace_vector, burnin, tree_trace, verbose)
    rows = event_rows(samples, use_simmap_default, separator)
    write_text(workspace.destination(file), "".join([separator.join(EVENT_COLUMNS), "\n", *rows]))
    return tree
