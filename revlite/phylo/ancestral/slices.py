"""Summarises sampled character maps by cutting the branches into slices of time."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from revlite.errors import RevError
from revlite.jit import IntMatrix, Ints, Vector
from revlite.phylo.ancestral.logs import NodeSamples
from revlite.phylo.ancestral.maps import history_text, parse_histories, require_maps, simmap
from revlite.phylo.ancestral.reconstruction import ABSENT, Pairs, Reconstruction, reconstruct


class SlicedMaps(NamedTuple):
    """SIMMAP trees with a value for each slice of each branch."""

    states: str  # the chosen one
    support: str  # its share, in percent
    shifts: str  # the share of samples with a change, in percent


class _Branch(NamedTuple):
    points: range
    widths: list[float]
    shifts: list[int]

    def texts(self, chosen: Sequence[str], support: Sequence[int]) -> list[str]:
        """Its history in each of the `SlicedMaps`. The arguments have a value for each point of the tree."""
        own = slice(self.points.start, self.points.stop)
        return [history_text(values[::-1], self.widths[::-1]) for values in (chosen[own], support[own], self.shifts)]


def sliced_maps(samples: NodeSamples, slices: int, method: Reconstruction) -> SlicedMaps:
    """The slices are the points of the reconstruction. A branch's come oldest first, and are written youngest first."""
    tree = samples.tree
    require_maps(samples)
    if (height := tree.depths().max()) <= 0:
        raise RevError("The tree has no branch lengths to cut into time slices.")
    above: list[int] = []
    pairs: list[Pairs] = []
    branches: dict[int, _Branch] = {}
    young_ends = {-1: (-1, np.full(len(samples.rows), ABSENT, object))}  # the last point, and its sampled states
    for node in reversed(tree.postorder()):
        length = max(float(tree.arrays.length[node]), 0.0)
        count = max(1, math.ceil(length / height * slices - 1e-6))
        edges = np.append(np.arange(count) * height / slices, length)
        rows, cells = samples.cells("", node)
        if not cells:
            raise RevError(f"No sample in '{samples.file}' has the branch above node {node + 1} of the tree.")
        labels, states, shifts = _at_slices(cells, edges / length if length else np.array([0.0, 1.0]), samples.file)
        branches[node] = _Branch(range(len(above), len(above) + count), np.diff(edges).tolist(), shifts)
        point, before = young_ends[int(tree.arrays.parent[node])]
        above += [point, *branches[node].points[:-1]]
        pairs.append(Counter(zip(before[rows], labels[states[:, 0]], strict=True)))
        pairs += [_count_pairs(labels, older, younger) for older, younger in pairwise(states.T)]
        young_ends[node] = len(above) - 1, np.full(len(samples.rows), ABSENT, object)
        young_ends[node][1][rows] = labels[states[:, -1]]
    rankings = reconstruct(above, pairs, method)
    chosen = [ranking[0][0] for ranking in rankings]
    support = [round(100 * ranking[0][1] / sum(count for _, count in ranking)) for ranking in rankings]
    texts = [branches[node].texts(chosen, support) for node in range(tree.root)]
    return SlicedMaps(*(simmap(tree, histories) for histories in zip(*texts, strict=True)))


def _count_pairs(labels: NDArray[np.object_], older: Ints, younger: Ints) -> Pairs:
    size = len(labels)
    counts = np.bincount(older * size + younger)
    return {(labels[pair // size], labels[pair % size]): counts.item(pair) for pair in np.flatnonzero(counts).tolist()}


def _at_slices(cells: list[str], edges: Vector, file: str) -> tuple[NDArray[np.object_], IntMatrix, list[int]]:
    """The states' names, each history's state in the middle of each slice, and the percentage that change in it.

    `edges` are shares of the branch from its old end, so histories of any length fit.
    """
    words, times, sizes = parse_histories(cells, file)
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
    return labels.astype(object), states[::-1], np.rint(100 * shifted.mean(axis=0)).astype(int).tolist()
