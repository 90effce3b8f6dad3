"""Statistics of an alignment's included taxa and characters, as posterior predictive checks use them.

A cell is resolved if it allows one state. With `resolved_only` the other cells are passed over.
"""

import math

import numpy as np
from numpy.typing import NDArray

from revlite.errors import RevError
from revlite.jit import IntMatrix, Ints, Matrix, Vector
from revlite.phylo.alignment import Alignment

SITES_AT_ONCE = 1024


def code_counts(data: Alignment) -> IntMatrix:
    """How often each taxon has each code."""
    n_codes = len(data.alphabet.allowed)
    return np.array([np.bincount(row, minlength=n_codes) for row in data.cells], dtype=np.int64).reshape(-1, n_codes)


def _shares(counts: NDArray[np.int64], totals: NDArray[np.int64]) -> NDArray[np.float64]:
    """Counts over their totals; NaN where there was nothing to count."""
    with np.errstate(invalid="ignore"):
        return counts / totals


def state_frequencies(data: Alignment) -> Vector:
    counts = code_counts(data)[:, : data.alphabet.n_states].sum(axis=0)
    if not counts.any():
        raise RevError("The alignment has no resolved cells to count.")
    return _shares(counts, counts.sum())


def state_frequencies_by_taxon(data: Alignment) -> Matrix:
    counts = code_counts(data)[:, : data.alphabet.n_states]
    return _shares(counts, counts.sum(axis=1, keepdims=True))


def is_unscored(data: Alignment, codes: NDArray[np.uint16]) -> NDArray[np.bool_]:
    """Which of the codes are gaps or missing."""
    return np.isin(codes, (data.alphabet.gap, data.alphabet.missing))


def gc_contents(data: Alignment, resolved_only: bool) -> Vector:
    """The share of G and C in each taxon that has any cells to count."""
    if data.alphabet.name not in ("DNA", "RNA"):
        raise RevError(f"GC content needs DNA or RNA, not {data.alphabet.name} characters.")
    counts = code_counts(data)
    totals = (counts[:, :4] if resolved_only else counts).sum(axis=1)
    if not totals.any():
        raise RevError("The alignment has no cells to count.")
    return _shares(counts[:, 1] + counts[:, 2], totals).compress(totals > 0)


def invariant_sites(data: Alignment, resolved_only: bool) -> NDArray[np.bool_]:
    """Which sites have the same code in all their cells."""
    cells = data.cells
    counted = cells < data.alphabet.n_states if resolved_only else True
    highest = cells.max(axis=0, where=counted, initial=0)
    invariant: NDArray[np.bool_] = highest <= cells.min(axis=0, where=counted, initial=np.iinfo(cells.dtype).max)
    return invariant


def block_lengths(flags: NDArray[np.bool_]) -> Ints:
    """The lengths of the runs of true flags."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    lengths: Ints = edges[1::2] - edges[::2]
    return lengths


def pairwise_differences(data: Alignment, resolved_only: bool) -> Matrix:
    """For each pair of taxa, the number of sites at which their cells have no state in common."""
    allowed = data.alphabet.allowed
    n_taxa = len(data.cells)
    counted = np.flatnonzero(code_counts(data).any(axis=0) & ~allowed.all(axis=1))
    counted = counted[counted < data.alphabet.n_states] if resolved_only else counted
    conflicts = np.zeros((len(counted), len(allowed)), dtype=np.float32)
    conflicts[:, counted] = ~(allowed[counted] @ allowed[counted].T)
    differences = np.zeros((n_taxa, n_taxa))
    for start in range(0, data.n_characters, SITES_AT_ONCE):
        cells = data.cells[:, start : start + SITES_AT_ONCE]
        for code, conflicting in zip(counted, conflicts, strict=True):
            differences += (cells == code).astype(np.float32) @ conflicting[cells].T
    return differences


def differences_of_pairs(data: Alignment, resolved_only: bool) -> Vector:
    """The pairwise differences, with each pair once."""
    return pairwise_differences(data, resolved_only)[np.triu_indices(_sample_size(data), k=1)]


def _sample_size(data: Alignment) -> int:
    if len(data.cells) < 2:
        raise RevError("The statistic compares sequences, so it needs at least two taxa.")
    return len(data.cells)


def segregating_sites(data: Alignment, resolved_only: bool) -> int:
    return int((~invariant_sites(data, resolved_only)).sum())


def wattersons_theta(data: Alignment, resolved_only: bool) -> float:
    return segregating_sites(data, resolved_only) / sum(1 / i for i in range(1, _sample_size(data)))


def tajimas_d(data: Alignment, resolved_only: bool) -> float:
    """Equation 38 of Tajima (1989), Genetics 123:585. It is NaN if its variance is 0."""
    n, sites = _sample_size(data), segregating_sites(data, resolved_only)
    a1, a2 = (sum(1 / i**power for i in range(1, n)) for power in (1, 2))
    c1 = (n + 1) / (3 * (n - 1)) - 1 / a1
    c2 = 2 * (n * n + n + 3) / (9 * n * (n - 1)) - (n + 2) / (a1 * n) + a2 / a1**2
    variance = c1 / a1 * sites + c2 / (a1**2 + a2) * sites * (sites - 1)
    excess = float(differences_of_pairs(data, resolved_only).mean()) - sites / a1
    return excess / math.sqrt(variance) if variance > 1e-12 else math.nan


def multinomial_likelihood(data: Alignment) -> float:
    """The log-likelihood if each site pattern has its observed frequency (Goldman 1993)."""
    _, counts = np.unique(data.cells, axis=1, return_counts=True)
    return float(counts @ np.log(counts / counts.sum()))
