"""Moves that change a time tree together with its rates and parameters."""

from math import inf
from typing import Any, TypeAlias

import numpy as np

from revlite.engine.proposal import Changed
from revlite.errors import RevError
from revlite.graph.annotations import RealPos, RealPositives
from revlite.graph.call import RNG, Call
from revlite.graph.node import Node
from revlite.jit import Matrix, Rng, Vector, kernel
from revlite.jit.scalar import log
from revlite.language.signature import Stochastic
from revlite.library.moves.declare import move
from revlite.library.moves.learned import learning
from revlite.library.moves.scalar import log_spread
from revlite.library.moves.targets import NOTHING, real_numbers, variables
from revlite.library.phylo.examples import RELAXED
from revlite.library.phylo.moves.targets import binary_tree, branch_rates
from revlite.library.phylo.priors.laws import root_is_free
from revlite.library.phylo.types import TimeTree
from revlite.maths.proposals import joint
from revlite.phylo.proposals import clocks
from revlite.phylo.proposals.surgery import root_of
from revlite.phylo.tree import TreeArrays

Rates: TypeAlias = Node[RealPositives | list[RealPositives]]


@move("mvCladeScale", example=RELAXED + "moves = [mvCladeScale(tree, rates, weight=3)]")
def clade_scale(tree: Stochastic[TimeTree], rates: Rates, sigma: RealPos = 0.1) -> Call[float]:
    """Scales the ages in a clade by about exp(`sigma`) either way, and keeps each branch's rate times time.

    `rates` has a rate for each branch, or is a vector of such vectors.
    """
    step = log_spread(sigma, "sigma")
    return Call(clocks.scale_clade, RNG, binary_tree(tree), branch_rates(tree, rates), root_is_free(tree), step)


@move("mvRootExchange", example=RELAXED + "moves = [mvRootExchange(tree, rates)]")
def root_exchange(tree: Stochastic[TimeTree], rates: Rates) -> Call[float]:
    """Moves the root into a neighbouring branch, with `rates` that keep all lengths of the unrooted tree."""
    return Call(clocks.exchange_at_root, RNG, binary_tree(tree), branch_rates(tree, rates))


@move(
    "mvLearnedTreeScale",
    target=0.25,
    adapts=True,
    example='size ~ dnGamma(2, 1); tree ~ dnCoalescent(size, [taxon("A"), taxon("B"), taxon("C")]); '
    "moves = [mvScale(size), mvTreeScale(tree), mvLearnedTreeScale(tree, size)]",
)
def learned_tree_scale(
    tree: Stochastic[TimeTree],
    *x: Node[Any],
    rootAge: Stochastic[RealPos] | None = None,
    rates: Rates | None = None,
    angle: RealPos = 0.5,
) -> Call[float]:
    """mvLearnedJoint for the variables `x` and one more: a factor for all ages of the tree.

    If the tree's distribution has a root age, the root moves only when that variable is given as `rootAge`. The branch
    `rates` change so that each branch keeps its rate times time.
    """
    if rootAge and rootAge is not getattr(tree.law, "root_age", None):
        raise RevError(f"'{rootAge}' is not the root age of the distribution of '{tree}'.")
    Changed(*x, *filter(None, [tree, rootAge, rates]))  # refuses a variable that is given twice
    changed = variables(*x) if x else NOTHING
    ages = binary_tree(tree), real_numbers(rootAge) if rootAge else NOTHING, root_is_free(tree) or bool(rootAge)
    scaled = *ages, branch_rates(tree, rates) if rates else NOTHING, np.zeros(1)
    return Call(_leap_with_ages, RNG, changed, *scaled, *learning("mvLearnedTreeScale", x, angle, is_scaled=True))


@kernel
def _leap_with_ages(
    rng: Rng,
    x: Vector,
    tree: TreeArrays,
    root_age: Vector,
    with_root: bool,
    rates: Vector,
    total: Vector,
    angle: float,
    chart: joint.Chart,
    lesson: Matrix,
    shape: Matrix,
) -> float:
    """The sum of the ages leaps in their place. `root_age` only repeats one of them, so it adds no Jacobian."""
    root = root_of(tree)
    before = total[0] = clocks.sum_free_ages(tree, root, with_root)[1]
    ln_hastings = joint.leap(rng, x, total, total[:0], angle, chart, lesson, shape)
    if not ln_hastings > -inf:
        return -inf
    ln_factor = log(total[0] / before)
    ln_hastings += clocks.stretch(tree, root, with_root, ln_factor, rates) - ln_factor
    for at in range(len(root_age)):
        root_age[at] = tree.age[root]
    return ln_hastings
