"""Draws states at all nodes, and histories along all branches, given the data."""

from typing import NamedTuple

import numpy as np

from revlite.errors import RevError
from revlite.jit import Cube, IntMatrix, Ints, Matrix, Rng, Vector, compiled, kernel
from revlite.jit.scalar import exp, log
from revlite.maths.steps import pick_weighted
from revlite.phylo.likelihood.posterior import Posterior, Table
from revlite.phylo.likelihood.simulation import draw_rows
from revlite.phylo.likelihood.transitions import transition_matrices
from revlite.phylo.tree import TreeArrays, postorder

NUMBERS_AT_ONCE = 2**21
MOST_JUMPS = 5_000_000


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


class Histories(NamedTuple):
    """The pieces of branch i, oldest first, are those from `ends[i - 1]` up to `ends[i]`."""

    ends: Ints
    states: Ints
    shares: Vector  # of the branch


def draw_histories(rng: Rng, posterior: Posterior, pattern: int) -> tuple[int, Histories]:
    """The root's state, and the history of every branch, for one site."""
    model, parents = posterior.model, posterior.tree.parent[:-1]
    (at,), drawn = draw_states(rng, posterior, np.array([pattern]))
    branches, n_classes = np.arange(len(parents)), len(model.rate)
    starts, ends = drawn[parents, 0], drawn[:-1, 0]
    if at == n_classes:
        return int(drawn[-1, 0]), Histories(branches + 1, ends, np.ones(len(ends)))
    lengths, chances = posterior.lengths, posterior.matrices[branches, at, starts, ends]
    if len(rates := posterior.edge_rates) > 1:
        matrices = transition_matrices(model, np.outer(rates, lengths).ravel()).reshape(-1, *posterior.matrices.shape)
        by_rate = matrices[:, branches, at, starts, ends].T
        chosen = draw_rows(rng, by_rate)
        lengths, chances = lengths * rates[chosen], by_rate[branches, chosen]
    else:
        lengths = lengths * rates[0]
    q, lengths = np.ascontiguousarray(model.q[at::n_classes]), lengths * model.rate[at]
    expected = lengths * -np.diagonal(q, axis1=1, axis2=2).min(axis=1)
    if expected.sum() > MOST_JUMPS:
        raise RevError(f"The rates are so high that a character map would need over {MOST_JUMPS:,} changes.")
    most = (expected + 10 * np.sqrt(expected)).astype(np.int64) + q.shape[1] + 20
    paths = np.column_stack([starts, ends, most])
    room = int(most.sum()) + len(most)
    histories = Histories(np.empty(len(most), np.int64), np.empty(room, np.int64), np.empty(room))
    reach = np.empty((most.max() + 2, q.shape[1]))
    compiled(_draw_paths)(rng, q, lengths, chances, paths, reach, histories)
    return int(drawn[-1, 0]), histories


@kernel
def _draw_paths(
    rng: Rng, matrices: Cube, lengths: Vector, chances: Vector, paths: IntMatrix, reach: Matrix, out: Histories
) -> None:
    """Uniformisation: jumps come at the fastest state's rate, and some lead back to the same state.

    A row of `paths` holds a branch's first and last state, which follow each other with `chances`, and a bound on its
    jumps. The last row of `reach` is scratch.
    """
    count, weights = 0, reach[len(reach) - 1]
    for branch in range(len(paths)):
        q, state, first = matrices[branch % len(matrices)], paths[branch, 0], count
        fastest = 0.0
        for i in range(len(q)):
            fastest = max(fastest, -q[i, i])
        jumps = _count_jumps(rng, q, fastest, lengths[branch], chances[branch], paths[branch], reach)
        total = out.shares[count] = rng.standard_exponential()  # gaps between sorted uniform times
        out.states[count] = state
        for left in range(jumps - 1, -1, -1):
            for j in range(len(q)):
                weights[j] = (q[state, j] / fastest + (j == state)) * reach[left, j]
            state, wait = pick_weighted(rng, weights), rng.standard_exponential()
            if state != out.states[count]:
                count += 1
                out.states[count], out.shares[count] = state, 0.0
            out.shares[count] += wait
            total += wait
        count += 1
        for piece in range(first, count):
            out.shares[piece] /= total
        out.ends[branch] = count


@kernel
def _count_jumps(rng: Rng, q: Matrix, fastest: float, length: float, chance: float, path: Ints, reach: Matrix) -> int:
    """Also fills `reach[n, i]`, the chance of ending in the last state after n more jumps from state i."""
    expected, left = fastest * length, rng.random() * chance
    for i in range(len(q)):
        reach[0, i] = i == path[1]
    jumps, ln_poisson = 0, -expected
    for n in range(path[2] if expected > 0 else 0):
        if reach[n, path[0]] > 0:
            jumps, left = n, left - exp(ln_poisson) * reach[n, path[0]]
            if left < 0:
                break
        ln_poisson += log(expected / (n + 1))
        for i in range(len(q)):
            reach[n + 1, i] = 0.0
            for j in range(len(q)):
                reach[n + 1, i] += (q[i, j] / fastest + (i == j)) * reach[n, j]
    return jumps
