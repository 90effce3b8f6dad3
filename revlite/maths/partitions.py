"""How many clusters a Dirichlet process makes of n elements (Antoniak 1974, Ann. Stat. 2:1152)."""

import math

import numpy as np

from revlite.jit import Vector


def stirling_number(n: int, k: int, *, cycles: bool) -> int:
    """The exact number of ways to split n elements into k cycles (the first kind, unsigned) or k sets (the second)."""
    if k > n:
        return 0
    row = [1] + [0] * k
    for placed in range(n):
        row = [0] + [row[j - 1] + (placed if cycles else j) * row[j] for j in range(1, k + 1)]
    return row[k]


def ln_cycle_counts(n: int) -> Vector:
    """The logarithms of the unsigned Stirling numbers of the first kind, for k = 1, ..., n."""
    row = np.full(n + 1, -math.inf)
    row[1] = 0
    for placed in range(1, n):
        row[1 : placed + 2] = np.logaddexp(row[: placed + 1], row[1 : placed + 2] + math.log(placed))
    return row[1:]


def cluster_count_probabilities(concentrations: Vector, weights: Vector, n: int) -> Vector:
    """The probabilities of 1, ..., n clusters, averaged over weighted values of the concentration."""
    ln_counts, clusters = ln_cycle_counts(n), np.arange(n)
    total = np.zeros(n)
    for concentration, weight in zip(np.clip(concentrations, 1e-300, 1e300), weights, strict=True):
        ln_terms = ln_counts + clusters * math.log(concentration)
        terms = np.exp(ln_terms - ln_terms.max())
        total += weight / terms.sum() * terms
    return total


def mean_cluster_count(concentration: float, n: int) -> float:
    """Element i + 1 opens a new cluster with probability concentration / (concentration + i)."""
    return 1 + float((concentration / (concentration + np.arange(1, n))).sum())


def concentration_for_mean(clusters: float, n: int) -> float:
    """The concentration at which the expected number of clusters, strictly between 1 and n, is the given one."""
    from scipy.optimize import brentq

    return math.exp(brentq(lambda ln_value: mean_cluster_count(math.exp(ln_value), n) - clusters, -80, 80, xtol=1e-14))
