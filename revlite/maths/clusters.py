"""The Dirichlet process over a vector whose equal elements form a cluster. An element is a number or a row."""

from math import inf
from typing import NamedTuple

import numpy as np

from revlite.jit import Ints, Matrix, Rng, Vector, kernel
from revlite.jit.scalar import exp, lgamma, log
from revlite.maths.special import ln_gamma


class Clusters(NamedTuple):
    """Scratch space, with an entry for each element."""

    first: Ints  # by cluster: its first element
    size: Ints  # by cluster
    label: Ints  # by element: its cluster


def clusters_for(count: int) -> Clusters:
    return Clusters(*np.zeros((3, count), np.int64))


@kernel(inline=True)
def cluster_of(source: Vector, at: int, values: Vector, width: int, clusters: Clusters, known: int) -> int:
    """Which of the `known` clusters of `values` holds element `at` of `source`; `known` itself if none does."""
    for cluster in range(known):
        matched = 0
        while matched < width and values[clusters.first[cluster] * width + matched] == source[at * width + matched]:
            matched += 1
        if matched == width:
            return cluster
    return known


@kernel
def find_clusters(values: Vector, clusters: Clusters, left_out: int) -> int:
    """Fill `clusters` from all elements but one (-1 for none), and count them."""
    count, width = 0, len(values) // len(clusters.label)
    for i in range(len(clusters.label)):
        if i != left_out:
            cluster = cluster_of(values, i, values, width, clusters, count)
            if cluster == count:
                clusters.first[count], clusters.size[count] = i, 0
                count += 1
            clusters.label[i] = cluster
            clusters.size[cluster] += 1
    return count


@kernel
def process_density(x: Matrix, concentration: float, ln_base: Vector, is_discrete: bool, clusters: Clusters) -> float:
    """Ewens's probability of the partition, times the base density `ln_base` once for each cluster.

    A discrete base may draw the same value twice, which adds its own probability to that of joining the cluster.
    """
    if not 0 < concentration < inf:
        return -inf
    total = lgamma(concentration) - lgamma(concentration + len(clusters.label))
    for cluster in range(find_clusters(x.ravel(), clusters, -1)):
        ln_opening = log(concentration) + ln_base[clusters.first[cluster]]
        again = exp(ln_opening) if is_discrete else 0.0
        total += ln_opening + ln_gamma(again + clusters.size[cluster]) - ln_gamma(again + 1)
    return total


def draw_labels(rng: Rng, concentration: float, count: int) -> Ints:
    """Each element opens a new cluster, or joins that of an earlier element picked at random."""
    labels, opened = list[int](), 0
    for i, place in enumerate(rng.random(count) * (concentration + np.arange(count, dtype=float))):
        labels.append(labels[int(place)] if place < i else opened)
        opened += not place < i
    return np.array(labels)
