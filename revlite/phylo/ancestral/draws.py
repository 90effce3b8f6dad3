"""Draws the states at all nodes jointly, given the data."""

import numpy as np

from revlite.jit import IntMatrix, Ints, Matrix, Rng, Vector, compiled, kernel
from revlite.maths.steps import pick_weighted
from revlite.phylo.likelihood.posterior import Posterior, Table
from revlite.phylo.likelihood.simulation import draw_rows
from revlite.phylo.tree import TreeArrays, postorder

NUMBERS_AT_ONCE = 2**21


def draw_states(rng: Rng, posterior: Posterior, patterns: Ints) -> tuple[Ints, IntMatrix]:
    """For sites with these patterns: a class, where invariable comes last, and then states as `[node, site]`."""
    tree, model = posterior.tree, posterior.model
    classes = draw_rows(rng, posterior.class_probabilities(patterns))
    states = np.empty((len(tree.parent), len(patterns)), np.int64)
    varies = classes < len(model.rate)
    if not varies.all():
        states[:, ~varies] = draw_rows(rng, posterior.invariable_chances(patterns[~varies]))
    sites = np.flatnonzero(varies)
    sites = sites[np.argsort(patterns[sites], kind="stable")]
    step = max(1, NUMBERS_AT_ONCE // (len(tree.parent) * model.root.size))
    for start in range(0, len(sites), step):
        part = sites[start : start + step]
        distinct, places = np.unique(patterns[part], return_inverse=True)
        below, choices = posterior.partials(distinct).below, np.column_stack([part, places, classes[part]])
        order, chances = np.empty(len(tree.parent), np.int64), np.empty(len(model.invariable))
        compiled(_draw_downwards)(rng, tree, posterior.matrices, model.root, below, choices, order, chances, states)
    return classes, states


@kernel
def _draw_downwards(
    rng: Rng,
    tree: TreeArrays,
    matrices: Table,
    root: Matrix,
    below: Table,
    choices: IntMatrix,
    order: Ints,
    chances: Vector,
    states: IntMatrix,
) -> None:
    """A row of `choices` holds a site, its place in `below`, and its class."""
    for step in range(postorder(tree, len(order) - 1, order) - 1, -1, -1):
        node = order[step]
        parent = tree.parent[node]
        for row in range(len(choices)):
            site, place, at = choices[row, 0], choices[row, 1], choices[row, 2]
            start = matrices[node, at, states[parent, site]] if parent >= 0 else root[at]
            for state in range(len(chances)):
                chances[state] = start[state] * below[node, place, at, state]
            states[node, site] = pick_weighted(rng, chances)
