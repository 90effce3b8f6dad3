"""The ages that a prior allows its tips."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from revlite.errors import RevError
from revlite.jit import Rng, Vector, kernel
from revlite.phylo.taxa import Taxon
from revlite.phylo.tree import Tree, TreeArrays, is_sampled_ancestor

LIVING_SHARE = 1e-3  # of the root's age: a living tip may miss 0 by this much, as published lengths are rounded
ROUNDING_SHARE = 1e-6  # the same for a fossil and its range


class TipAges(NamedTuple):
    youngest: Vector
    oldest: Vector


def tip_ages(taxa: Sequence[Taxon]) -> TipAges:
    return TipAges(
        np.array([taxon.min_age for taxon in taxa], float), np.array([taxon.max_age for taxon in taxa], float)
    )


@kernel
def is_dated(tree: TreeArrays, tips: TipAges, with_ancestors: bool) -> bool:
    """Whether no node is older than its parent, and every tip is within its range."""
    fine = True
    for node in range(len(tree.length)):
        fine &= tree.length[node] >= 0
    for tip in range(len(tips.youngest)):
        age = tree.age[tip]
        fine &= (tips.youngest[tip] <= age) & (age <= tips.oldest[tip])
        fine &= with_ancestors | (tree.length[tip] > 0) | (age == 0)
    return fine


def draw_tip_ages(rng: Rng, taxa: Sequence[Taxon], limit: float) -> Vector:
    """A taxon whose range reaches the present is alive; another is anywhere in its range below `limit`."""
    youngest, oldest = tip_ages(taxa)
    oldest = np.minimum(np.where(oldest < np.inf, oldest, 2 * youngest), limit)
    return np.where(youngest > 0, youngest + rng.random(len(taxa)) * (oldest - youngest), 0.0)


def refuse_fossils(taxa: Sequence[Taxon], root_age: float) -> None:
    for taxon in taxa:
        if taxon.min_age > LIVING_SHARE * root_age:
            raise RevError(
                f"The taxon '{taxon}' has age {taxon.min_age:g}, but this prior is for living taxa on an ultrametric "
                "tree. dnFBDP, dnBDSTP and the coalescents take dated tips."
            )


def fit_tips(tree: Tree, tolerance: float) -> Tree:
    """Move the tips that miss their taxa's ranges only by rounding into those ranges.

    A fossil that misses by more than `tolerance` stays, and gives a density of 0; a living taxon that does is an error.
    """
    youngest, oldest = tip_ages(tree.taxa)
    ages = tree.arrays.age.copy()
    if youngest.min() > 0 and ages.min() == 0:  # a tree file cannot say how old its youngest tip is
        ages += (youngest - ages[: tree.n_tips]).max()
    for tip, taxon in enumerate(tree.taxa):
        fitted = min(max(ages[tip], youngest[tip]), oldest[tip])
        allowed = max(tolerance, ROUNDING_SHARE * ages[-1]) if fitted else LIVING_SHARE * ages[-1]
        if abs(fitted - ages[tip]) <= allowed:
            ages[tip] = fitted
            if is_sampled_ancestor(tree.arrays, tip):
                ages[tree.arrays.parent[tip]] = fitted
        elif fitted == 0:
            raise RevError(
                f"The tree is not ultrametric: the living taxon '{taxon}' has age {ages[tip]:g} in it, not 0."
            )
    return tree.with_ages(ages)
