"""Draws characters down a tree."""

import numpy as np
from numpy.typing import NDArray

from revlite.errors import RevError
from revlite.jit import Ints, Rng, Vector
from revlite.phylo.alignment import Codes
from revlite.phylo.likelihood.coding import Coding, Flags
from revlite.phylo.likelihood.transitions import transition_matrices
from revlite.phylo.substitution.mixture import MixtureArrays
from revlite.phylo.tree import Tree

MAX_CELLS = 500_000_000
MOST_TRIES = 100_000  # for each character that a coding may bar
CELLS_AT_ONCE = 1_000_000


def draw_rows(rng: Rng, chances: NDArray[np.float64]) -> Ints:
    """One index along the last axis, for each row of unnormalised `chances`."""
    sums = chances.cumsum(axis=-1)
    return np.asarray((sums[..., :-1] <= rng.random(sums.shape[:-1])[..., None] * sums[..., -1:]).sum(axis=-1))


def simulate(
    rng: Rng, tree: Tree, lengths: Vector, model: MixtureArrays, edge_rates: Vector, coding: Coding, scored: Flags
) -> Codes:
    """States as `[tip, site]`, in patterns that the coding allows among the `scored` cells of that shape."""
    n_states, order = len(model.invariable), tree.postorder()[-2::-1]
    matrices = transition_matrices(model, lengths, edge_rates)
    starts = np.vstack([model.weight[:, None] * model.root, model.invariable]).ravel()
    # Invariable sites are a last class, whose matrix is the identity.
    matrices = np.concatenate([matrices, np.broadcast_to(np.eye(n_states), matrices[:, :1].shape)], axis=1)

    def draw(count: int) -> Codes:
        states = np.empty((tree.n_nodes, count), np.uint16)
        classes, states[-1] = np.divmod(rng.choice(len(starts), count, p=starts / starts.sum()), n_states)
        for node in order:
            states[node] = draw_rows(rng, matrices[node][classes, states[tree.arrays.parent[node]]])
        return states[: tree.n_tips]

    allowed = np.vstack([np.eye(n_states, dtype=np.bool_), np.ones(n_states, np.bool_)])
    cells, waiting, tries = np.empty(scored.shape, np.uint16), np.arange(scored.shape[1]), 0
    while len(waiting):
        if tries > MOST_TRIES:
            raise RevError(f'Character {waiting[0] + 1} is almost never of a kind that coding="{coding.name}" allows.')
        repeats = max(1, min(tries, CELLS_AT_ONCE // (len(waiting) * tree.n_nodes)))
        sites = waiting.repeat(repeats)
        drawn = draw(len(sites))
        good = ~coding.bars(np.where(scored[:, sites], drawn, n_states), allowed, np.arange(n_states + 1) < n_states)
        cells[:, sites[good]] = drawn[:, good]
        waiting, tries = np.setdiff1d(waiting, sites[good]), tries + repeats
    return cells
