"""Stochastic character maps as text, and their summaries. A branch's history is `{state,time:state,time}`."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from revlite.errors import RevError
from revlite.jit import IntMatrix, Ints, Vector
from revlite.phylo.ancestral.histories import Histories
from revlite.phylo.ancestral.logs import ITERATION, NodeSamples
from revlite.phylo.newick import nest, quote
from revlite.phylo.tree import Tree

EVENT_COLUMNS = (
    *("iteration", "node_index", "branch_start_time", "branch_end_time", "start_state", "end_state"),
    *("transition_time", "transition_type", "parent_index", "child1_index", "child2_index"),
)


class SimmapWriter:
    """Writes Newick with each branch's history in place of its length, for trees on the taxa of this one."""

    def __init__(self, tree: Tree) -> None:
        self._heads = [*(f"{quote(name)}:" for name in tree.names), *[":"] * (tree.root - tree.n_tips)]

    def __call__(self, tree: Tree, histories: Sequence[str]) -> str:
        return nest(tree, [*map(str.__add__, self._heads, histories), ""])


def history_texts(histories: Histories, lengths: Vector, symbols: Sequence[str], youngest_first: bool) -> list[str]:
    ends = histories.ends.tolist()
    times = histories.shares[: ends[-1]] * np.repeat(lengths, np.diff(histories.ends, prepend=0))
    pairs = zip(histories.states[: ends[-1]].tolist(), times.tolist(), strict=True)
    pieces, way = [f"{symbols[state]},{time:.10g}" for state, time in pairs], -1 if youngest_first else 1
    return [f"{{{':'.join(pieces[start:end][::way])}}}" for start, end in pairwise([0, *ends])]


def _history_text(states: Sequence[object], times: Sequence[float]) -> str:
    return "{" + ":".join([f"{state},{time:.10g}" for state, time in zip(states, times, strict=True)]) + "}"


def _parse(cells: Sequence[str], file: str) -> tuple[list[str], Vector, Ints]:
    """The states and times of all pieces of some histories, and how many pieces each has."""
    words = ",".join(cells).replace(":", ",").replace("{", "").replace("}", "").split(",")
    sizes = np.array([cell.count(":") + 1 for cell in cells])
    try:
        times = np.array(words[1::2], dtype=np.float64)
    except ValueError:
        times = np.empty(0)
    if len(words) == 2 * len(times) == 2 * sizes.sum() and np.all((times >= 0) & (times < np.inf)):
        return words[::2], times, sizes
    for cell in cells if len(cells) > 1 else ():
        _parse([cell], file)
    raise RevError(f"'{file}' holds '{cells[0][:40]}' where a character map such as {{0,1.5:1,0.2}} is needed.")


class SlicedMaps(NamedTuple):
    """SIMMAP trees with a value for each slice of each branch."""

    states: str  # the commonest
    support: str  # its share, in percent
    shifts: str  # the share of samples with a change, in percent


def sliced_maps(samples: NodeSamples, slices: int, conditional: bool) -> SlicedMaps:
    """If `conditional`, a slice counts only the samples that have the commonest state in the slice before it."""
    tree = samples.tree
    _require_maps(samples)
    height = tree.depths().max()
    if height <= 0:
        raise RevError("The tree has no branch lengths to cut into time slices.")
    texts = [["", "", ""] for _ in range(tree.root)]
    agreeing: dict[int, Ints] = {}  # the rows that have the commonest state at the young end of a branch
    for node in reversed(tree.postorder()[:-1]):
        length = max(float(tree.arrays.length[node]), 0.0)
        count = max(1, math.ceil(length / height * slices - 1e-6))
        edges = np.append(np.arange(count) * height / slices, length)
        rows, cells = samples.cells("", node)
        if not cells:
            raise RevError(f"No sample in '{samples.file}' has the branch above node {node + 1} of the tree.")
        labels, states, shifts = _at_slices(cells, edges / length if length else np.array([0.0, 1.0]), samples.file)
        counted = np.isin(rows, agreeing.get(int(tree.arrays.parent[node]), []))
        best, support = [], []
        for column in states.T:
            tally = np.bincount(column[counted] if conditional and counted.any() else column)
            best.append(labels[tally.argmax()])
            support.append(round(100 * tally.max() / tally.sum()))
            counted = column == tally.argmax()
        agreeing[node] = rows[counted] if conditional else rows[:0]
        widths = np.diff(edges)[::-1].tolist()
        texts[node] = [_history_text(values[::-1], widths) for values in (best, support, shifts)]
    return SlicedMaps(*(SimmapWriter(tree)(tree, histories) for histories in zip(*texts, strict=True)))


def _at_slices(cells: list[str], edges: Vector, file: str) -> tuple[list[str], IntMatrix, list[int]]:
    """The states' names, each history's state in the middle of each slice, and the percentage that change in it.

    `edges` are shares of the branch from its old end, so histories of any length fit.
    """
    words, times, sizes = _parse(cells, file)
    labels, codes = np.unique(words[::-1], return_inverse=True)
    times, sizes = times[::-1], sizes[::-1]  # now oldest piece first, and the last history first
    history, last = np.repeat(np.arange(len(sizes)), sizes), np.cumsum(sizes) - 1
    totals = np.bincount(history, times)
    elapsed = np.cumsum(times) - (np.cumsum(totals) - totals)[history]
    ends = np.clip(elapsed / np.maximum(totals, 1e-300)[history], 0, 1)
    ends[last] = 1
    middles = np.add.outer(np.arange(len(sizes)), (edges[:-1] + edges[1:]) / 2)
    states = codes[np.searchsorted(history + ends, middles)]
    changes = np.setdiff1d(np.flatnonzero(np.diff(codes)), last)
    shifted = np.zeros(states.shape, dtype=np.bool_)
    shifted[history[changes], np.searchsorted(edges[1:-1], ends[changes])] = True
    return labels.tolist(), states[::-1], np.rint(100 * shifted.mean(axis=0)).astype(int).tolist()


def event_rows(samples: NodeSamples, youngest_first: bool, separator: str) -> Iterator[str]:
    """For each sample, the lines of a table with each change of state, and each branch that has none."""
    _require_maps(samples)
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
                states, times, _ = _parse([cells[row]], samples.file)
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


def _require_maps(samples: NodeSamples) -> None:
    if "1" not in samples.columns:
        raise RevError(f"'{samples.file}' holds no character maps. mnStochasticCharacterMap logs them.")
