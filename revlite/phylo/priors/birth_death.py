"""The density of the birth-death-sampling-treatment process (Gavryushkina et al. 2014).

Yule, birth-death, episodic and fossilized birth-death trees are its special cases.
"""

from math import inf, lgamma
from typing import NamedTuple

import numpy as np

from revlite.jit import IntMatrix, Ints, Matrix, Vector, kernel
from revlite.jit.scalar import divide, log
from revlite.phylo.clades import common_ancestor
from revlite.phylo.priors.epochs import (
    BIRTH,
    CATCH,
    CATCH_REMOVAL,
    CAUGHT_TIP,
    LN_Q,
    P_GAIN,
    REMOVAL,
    SAMPLING,
    START,
    TINY,
    A,
    C,
    P,
    chance_of_survival,
    elapse,
    epoch_of,
    ln_birth_mass,
    state_at,
)
from revlite.phylo.priors.tips import TipAges, is_dated
from revlite.phylo.proposals.surgery import is_free
from revlite.phylo.tree import TreeArrays, is_sampled_ancestor

CONDITIONS = ("time", "survival", "sampling", "nTaxa")
TIME, SURVIVAL, ANY_SAMPLE, TAXA = range(len(CONDITIONS))
SMALL, LARGE = 1e-100, 1e100  # a running product is turned into a logarithm before it leaves this range
BLOCK = 16


class Setting(NamedTuple):
    from_origin: bool
    condition: int
    ln_labellings: float


def setting(n_tips: int, from_origin: bool, condition: str) -> Setting:
    return Setting(from_origin, CONDITIONS.index(condition), lgamma(n_tips + 1))


class Memo(NamedTuple):
    """The log density of each block of nodes, and the epochs and ages that it was computed from."""

    epochs: Matrix
    ages: Vector
    ln_blocks: Vector


def blank_memo(n_nodes: int, epochs: Matrix) -> Memo:
    return Memo(np.full_like(epochs, np.nan), np.zeros(n_nodes), np.zeros(n_nodes // BLOCK + 1))


@kernel
def ln_birth_death(tree: TreeArrays, tips: TipAges, epochs: Matrix, start: float, given: Setting, memo: Memo) -> float:
    """`start` is the origin or the root's age."""
    root, n_tips = len(tree.age) - 1, len(tips.youngest)
    begins_right = tree.age[root] <= start if given.from_origin else tree.age[root] == start and is_free(tree, root)
    if not (begins_right and is_dated(tree, tips, True)):
        return -inf
    total = epochs[0, LN_Q] - given.ln_labellings + _ln_nodes(tree, epochs, root + given.from_origin, memo)
    lineages = 1 if given.from_origin else 2  # which also counts the orientations of a given root
    ln_q, u, _ = state_at(epochs, epoch_of(epochs, start), start)
    total += log(float(lineages)) + lineages * ln_q
    if given.condition == SURVIVAL:
        total -= lineages * log(chance_of_survival(epochs, start))
    elif given.condition == ANY_SAMPLE:
        total -= lineages * log(u)
    elif given.condition == TAXA:
        total -= log(n_tips - 1.0) + 2 * ln_q + n_tips * log(epochs[0, CATCH])
        total -= (n_tips - 2) * ln_birth_mass(epochs, start) if n_tips > 2 else 0.0
    return total if total < inf else -inf


@kernel
def _ln_nodes(tree: TreeArrays, epochs: Matrix, count: int, memo: Memo) -> float:
    """What the first `count` nodes add. Most moves change few ages, so most blocks keep their sums."""
    same_rates = True
    for row in range(len(epochs)):
        for column in range(epochs.shape[1]):
            same_rates &= memo.epochs[row, column] == epochs[row, column]
            memo.epochs[row, column] = epochs[row, column]
    total = 0.0
    for first in range(0, count, BLOCK):
        end, same = min(first + BLOCK, count), same_rates
        for node in range(first, end):
            # The sign marks an ancestor. Its parent needs none, as that moves in time when it is caught or let go.
            age = tree.age[node] if tree.length[node] else -tree.age[node]
            same &= memo.ages[node] == age
            memo.ages[node] = age
        if not same:
            memo.ln_blocks[first // BLOCK] = _ln_block(tree, epochs, first, end)
        total += memo.ln_blocks[first // BLOCK]
    return total


@kernel
def _ln_block(tree: TreeArrays, epochs: Matrix, first: int, end: int) -> float:
    total, product = 0.0, 1.0
    for node in range(first, end):
        if tree.first_child[node] < 0:
            exponent, factor = sample_term(epochs, tree.age[node], is_sampled_ancestor(tree, node))
        elif is_free(tree, node):
            exponent, factor = _birth_term(epochs, tree.age[node])
        else:
            continue
        total += exponent
        product *= factor
        if not SMALL < product < LARGE:
            total += log(product)
            product = 1.0
    return total + log(product)


@kernel(inline=True)
def _birth_term(epochs: Matrix, age: float) -> tuple[float, float]:
    """Twice birth q, for either orientation, as an exponent and a factor."""
    row = epoch_of(epochs, age)
    time = age - epochs[row, START]
    e, h = elapse(epochs[row, A], time)
    d = e + epochs[row, C] * h
    return epochs[row, LN_Q] - epochs[row, A] * time, divide(2 * epochs[row, BIRTH], d * d)


@kernel(inline=True)
def sample_term(epochs: Matrix, age: float, is_ancestor: bool) -> tuple[float, float]:
    """What a sample adds to the density, as an exponent and a factor."""
    row = epoch_of(epochs, age)
    time, catch, removal = age - epochs[row, START], epochs[row, CATCH], epochs[row, REMOVAL]
    if time == 0 and catch > 0:
        if is_ancestor:  # q has counted this lineage as missed
            return -log(max(TINY, 1 - catch)), catch * (1 - epochs[row, CATCH_REMOVAL])
        return -epochs[row, LN_Q], epochs[row, CAUGHT_TIP]
    if is_ancestor:
        return 0.0, epochs[row, SAMPLING] * (1 - removal)
    e, h = elapse(epochs[row, A], time)
    d = e + epochs[row, C] * h
    unseen = removal * d + (1 - removal) * (epochs[row, P] * e + epochs[row, P_GAIN] * h)
    return epochs[row, A] * time - epochs[row, LN_Q], epochs[row, SAMPLING] * unseen * d


@kernel
def count_unsampled(n_tips: int, rho: float) -> float:
    return max(0.0, divide(n_tips, rho) + 0.5 - n_tips) // 1


@kernel
def ln_diversified(tree: TreeArrays, epochs: Matrix, rho: float, complete: float) -> float:
    """Add to the log density under `complete` sampling that all unsampled splits follow the youngest (Hoehna 2014)."""
    n_tips = len(tree.age) // 2 + 1
    unsampled = count_unsampled(n_tips, rho)
    if unsampled == 0 or complete == -inf:
        return complete
    youngest = inf
    for node in range(n_tips, len(tree.age)):
        youngest = min(youngest, tree.age[node])
    total = complete + unsampled * (ln_birth_mass(epochs, youngest) - ln_birth_mass(epochs, tree.age[-1]))
    return total if total < inf else -inf


@kernel
def ln_incomplete(
    tree: TreeArrays, epochs: Matrix, members: IntMatrix, missing: Ints, given: Setting, total: float
) -> float:
    """Add to a log density that each clade's `missing` species split off since its crown age, or a lone tip's stem age.

    Each such split is one more node age, integrated over where it may be.
    """
    ln_unit = -ln_birth_mass(epochs, tree.age[-1]) if given.condition == TAXA else log(epochs[0, CATCH])
    for clade in range(len(missing)):
        node = common_ancestor(tree, members[clade], 1)
        age = tree.age[node if tree.first_child[node] >= 0 else tree.parent[node]]
        total += missing[clade] * (ln_birth_mass(epochs, age) + ln_unit)
    return total if total < inf else -inf
