"""Lists the changes of state in sampled character maps."""

from collections.abc import Iterator

import numpy as np

from revlite.errors import RevError
from revlite.jit import Vector
from revlite.phylo.ancestral.logs import ITERATION, NodeSamples
from revlite.phylo.ancestral.maps import parse_histories, require_maps
from revlite.phylo.tree import Tree

EVENT_COLUMNS = (
    *("iteration", "node_index", "branch_start_time", "branch_end_time", "start_state", "end_state"),
    *("transition_time", "transition_type", "parent_index", "child1_index", "child2_index"),
)


def event_rows(samples: NodeSamples, youngest_first: bool, separator: str) -> Iterator[str]:
    """For each sample, the lines of a table with each change of state, and each branch that has none."""
    require_maps(samples)
    iterations = samples.columns.get(ITERATION) or next(iter(samples.columns.values()))
    known: dict[tuple[int, str], list[str]] = {}
    tree = samples.tree
    ages = _ages(tree)
    for row in samples.rows.tolist():
        if samples.trees:
            tree, known = samples.trees.tree(row), {}
            ages = _ages(tree)
        lines = []
        for node in range(tree.n_nodes):
            if (cells := samples.columns.get(str(node + 1))) is None:
                raise RevError(f"'{samples.file}' has no character maps for node {node + 1}.")
            if (events := known.get((node, cells[row]))) is None:
                states, times, _ = parse_histories([cells[row]], samples.file)
                way = -1 if youngest_first else 1
                events = [separator.join(each) for each in _events(tree, ages, node, states[::way], times[::way])]
                known |= {(node, cells[row]): events} if len(states) == 1 else {}
            lines += events
        yield "".join([f"{iterations[row]}{separator}{line}\n" for line in lines])


def _events(tree: Tree, ages: Vector, node: int, states: list[str], times: Vector) -> list[list[str]]:
    parent = int(tree.arrays.parent[node])
    top = ages[parent if parent >= 0 else node]
    branch = [str(node + 1), f"{top:.7g}", f"{ages[node]:.7g}"]
    relatives = [str(each + 1) if each >= 0 else "NA" for each in [parent, *tree.children(node), -1, -1][:3]]
    if len(states) == 1:
        return [[*branch, states[0], states[0], "NA", "no_change", *relatives]]
    changes = zip(states, states[1:], (top - np.cumsum(times)).tolist(), strict=False)
    return [[*branch, before, after, f"{age:.7g}", "anagenetic", *relatives] for before, after, age in changes]


def _ages(tree: Tree) -> Vector:
    return tree.arrays.age if tree.clock else np.ptp(depths := tree.depths()) - depths
