"""The credible set of a trace's topologies, and statistics of the samples in it."""

import math

import numpy as np

from revlite.errors import RevError
from revlite.jit import Ints, Rng, Vector
from revlite.phylo.priors.uniform import ln_count_topologies
from revlite.phylo.taxa import Clade
from revlite.phylo.traces.index import CladeIndex

MAX_COMPARED = 10_000


def credible_set(index: CladeIndex, mass: float, rng: Rng | None) -> tuple[Ints, Ints]:
    """A row and the count of each of the commonest topologies, until they make up `mass` of the samples.

    With `rng`, the last is taken only with the chance that makes the set's expected mass just that.
    """
    rows, counts = index.topology_counts()
    wanted, totals = mass * index.size, np.cumsum(counts)
    size = min(int(np.searchsorted(totals, wanted - 1e-9)) + 1, len(rows))
    excess = (totals[size - 1] - wanted) / counts[size - 1]
    if rng is not None and excess > 1e-9 and rng.random() < excess:
        size -= 1
    return rows[:size], counts[:size]


def information_gain(index: CladeIndex, counts: Ints) -> float:
    """The entropy of the uniform distribution on topologies, less that of the sample."""
    shares = counts / index.size
    return float(ln_count_topologies(len(index.layout.taxa), index.rooted) + shares @ np.log(shares))


def pairwise_distances(index: CladeIndex, rows: Ints, counts: Ints) -> Vector:
    """The Robinson-Foulds distance between every two samples of the given topologies."""
    which = np.repeat(np.arange(len(rows)), counts)
    if len(which) > MAX_COMPARED:
        raise RevError(f"At most {MAX_COMPARED} trees are compared in pairs, not {len(which)}. Thin the trace.")
    shared = index.shared_clades(rows)
    sizes = shared.diagonal()
    distances, start = np.empty(math.comb(len(which), 2)), 0
    for place, first in enumerate(which):
        others = which[place + 1 :]
        distances[start : start + len(others)] = sizes[first] + sizes[others] - 2 * shared[first, others]
        start += len(others)
    return distances


def ancestor_ages(index: CladeIndex, clade: Clade, strict: bool, stem: bool) -> Vector:
    """The age of the taxa's common ancestor, or of its parent, in each sample; if `strict`, where they are a clade."""
    if not index.clock:
        raise RevError('Only time trees have ages. Read the trace with treetype="clock".')
    members = index.members(clade).astype(np.int64)
    found = [(block.sums_below(members) == members.sum()).argmax(axis=1) for _, block in index.samples.blocks()]
    trees, columns = np.arange(index.size), np.concatenate(found)
    ages: Vector = index.values[trees, index.parent[trees, columns] if stem else columns]
    return ages[index.holds(clade)] if strict else ages
