"""Draws the history of a character along every branch, given the data.

A stretch that is known to hold a change is halved, and the state at its middle is drawn, until each change is alone in
a tiny step. The cost thus follows the number of changes that happen, however fast the states that are not visited.
"""

from typing import NamedTuple

import numpy as np

from revlite.errors import RevError
from revlite.jit import Cube, Ints, Matrix, Rng, Vector, compiled, kernel
from revlite.jit.scalar import exp, expm1, log1p
from revlite.maths.steps import pick_weighted
from revlite.phylo.ancestral.draws import draw_states
from revlite.phylo.likelihood.posterior import Posterior
from revlite.phylo.likelihood.simulation import draw_rows
from revlite.phylo.likelihood.transitions import transition_matrices

MOST_CHANGES = 2_000_000
FINENESS = 26  # a step expects at most 2 ** -FINENESS changes, which is also the relative error of the rates


class Histories(NamedTuple):
    """The pieces of branch i, oldest first, are those from `ends[i - 1]` up to `ends[i]`."""

    ends: Ints
    states: Ints
    shares: Vector  # of the branch


class _Branches(NamedTuple):
    first: Ints  # the state at the old end
    last: Ints
    length: Vector
    halvings: Ints  # 0 if there is no change


class _Scratch(NamedTuple):
    """Level n is a stretch of 2 ** n steps."""

    changing: Cube  # [level][from][to]: the chance of getting there with at least one change
    staying: Matrix  # [level][state]: the chance of no change
    waiting: Matrix  # stretches still to halve: level, first state, last state, start, width
    weights: Vector


def draw_histories(rng: Rng, posterior: Posterior, pattern: int) -> tuple[int, Histories]:
    """The root's state, and the history of every branch, for one site."""
    model, parents = posterior.model, posterior.tree.parent[:-1]
    (at,), drawn = draw_states(rng, posterior, np.array([pattern]))
    branches, n_classes, n_states = np.arange(len(parents)), len(model.rate), len(model.invariable)
    first, last, root = drawn[parents, 0], drawn[:-1, 0], int(drawn[-1, 0])
    if at == n_classes:
        return root, Histories(branches + 1, last, np.ones(len(last)))
    rates, chances = posterior.edge_rates, posterior.matrices[branches, at, first, last]
    if len(rates) > 1:
        matrices = transition_matrices(model, np.outer(rates, posterior.lengths).ravel())
        by_rate = matrices.reshape(-1, *posterior.matrices.shape)[:, branches, at, first, last].T
        chosen = draw_rows(rng, by_rate)
        rates, chances = rates[chosen], by_rate[branches, chosen]
    q, lengths = np.ascontiguousarray(model.q[at::n_classes]), posterior.lengths * rates * model.rate[at]
    leaving = -np.diagonal(q, axis1=1, axis2=2) * lengths[:, None]
    changes = (first != last) | (rng.random(len(first)) * chances.clip(max=1) > np.exp(-leaving[branches, first]))
    halvings = changes * (FINENESS + np.frexp(leaving.max(axis=1))[1].clip(0)).astype(np.int64)
    levels = halvings.max() + 1
    shapes = (levels, n_states, n_states), (levels, n_states), (levels, 5), (n_states + 2,)
    scratch = _Scratch(*(np.empty(shape) for shape in shapes))
    room = len(branches) + int(min(MOST_CHANGES, changes @ (2 * leaving.max(axis=1) + n_states + 100)))
    out = Histories(np.empty_like(branches), np.empty(room, np.int64), np.empty(room))
    if not compiled(_draw_all)(rng, q, _Branches(first, last, lengths, halvings), scratch, out):
        raise RevError(
            f"The rates are so high that a character map has over {MOST_CHANGES:,} changes. Give them narrower priors."
        )
    return root, out


@kernel
def _draw_all(rng: Rng, matrices: Cube, branches: _Branches, scratch: _Scratch, out: Histories) -> bool:
    """False if the pieces do not fit."""
    count = 0
    for branch in range(len(out.ends)):
        if count == len(out.states):
            return False
        out.states[count], out.shares[count] = branches.first[branch], 0.0  # at first, where each piece starts
        begun, count, top = count, count + 1, branches.halvings[branch]
        if top:
            _fill_levels(matrices[branch % len(matrices)], branches.length[branch] / 2.0**top, top, scratch)
            _put(scratch.waiting[0], top, branches.first[branch], branches.last[branch], 0.0, 1.0)
            count = _place_changes(rng, scratch, out, count)
            if count < 0:
                return False
        for piece in range(begun, count):
            out.shares[piece] = (out.shares[piece + 1] if piece + 1 < count else 1.0) - out.shares[piece]
        out.ends[branch] = count
    return True


@kernel
def _fill_levels(q: Matrix, step: float, top: int, scratch: _Scratch) -> None:
    """A stretch changes in both halves, or in just one. Rows are scaled to their exact sum, lest rounding grow."""
    changing, staying = scratch.changing, scratch.staying
    for level in range(top):
        for i in range(len(q)):
            total = 0.0
            for j in range(len(q)):
                chance = q[i, j] * step * (i != j)
                if level:
                    chance = changing[level - 1, i, j] * (staying[level - 1, i] + staying[level - 1, j])
                    for middle in range(len(q)):
                        chance += changing[level - 1, i, middle] * changing[level - 1, middle, j]
                changing[level, i, j] = chance
                total += chance
            ln_staying = 2.0**level * log1p(q[i, i] * step)
            staying[level, i], factor = exp(ln_staying), -expm1(ln_staying) / total if total else 0.0
            for j in range(len(q)):
                changing[level, i, j] *= factor


@kernel
def _place_changes(rng: Rng, scratch: _Scratch, out: Histories, count: int) -> int:
    """Halves the waiting stretch, older half first. Returns the new count of pieces; -1 if they do not fit."""
    waiting, weights, states, size = scratch.waiting, scratch.weights, len(scratch.weights) - 2, 1
    while size:
        size -= 1
        level, first, last = int(waiting[size, 0]) - 1, int(waiting[size, 1]), int(waiting[size, 2])
        start, half = waiting[size, 3], waiting[size, 4] / 2
        if level >= 0:
            changing, staying = scratch.changing[level], scratch.staying[level]
            for middle in range(states):
                weights[middle] = changing[first, middle] * changing[middle, last]
            weights[states] = staying[first] * changing[first, last]  # only the younger half changes
            weights[states + 1] = changing[first, last] * staying[last]  # only the older
            way = pick_weighted(rng, weights)
            middle = way if way < states else first if way == states else last
            if way != states + 1:
                _put(waiting[size], level, middle, last, start + half, half)
                size += 1
            if way != states:
                _put(waiting[size], level, first, middle, start, half)
                size += 1
        elif count == len(out.states):
            return -1
        elif first != last:
            out.states[count], out.shares[count] = last, start + half
            count += 1
    return count


@kernel
def _put(row: Vector, level: int, first: int, last: int, start: float, width: float) -> None:
    row[0], row[1], row[2], row[3], row[4] = level, first, last, start, width
