"""The scout: a heated copy of the tree, which crosses the valleys between peaks and reports the clades that it finds.

It only informs proposals and is never sampled, so it need not keep any distribution.
"""

from math import inf

from revlite.engine.proposal import Posterior, ln_ratio
from revlite.jit import Rng, Task, Vector, invoke, kernel
from revlite.jit.scalar import exp
from revlite.maths.steps import pick, window
from revlite.phylo.proposals.ages import scale_ages, scale_node
from revlite.phylo.proposals.hung import Hung, hang, put_back
from revlite.phylo.proposals.surgery import root_of, set_age
from revlite.phylo.tree import TreeArrays

STEPS = 200  # at a time, since changing between two trees costs a whole likelihood
REGRAFTS, JUMPS = 0.6, 0.15  # shares of the steps; the others change a length
HEAT = 0.5  # for changes of the topology. Lengths stay cold, to suit the chain.
SCOUTS_VISIT = 0.02  # what a visit to a clade counts, where one of the chain's counts 1
GROWTH, SHRINKAGE = 1.02, 0.99  # of the step for lengths, so that a third are accepted


@kernel
def jump_or_explore(
    rng: Rng,
    tree: TreeArrays,
    lengths: Vector,
    total: Vector,
    scouting: float,
    jump: Task,
    scouts_jump: Task,
    regraft: Task,
    step_length: Task,
    scout: Hung,
    spread: Vector,
    posterior: Posterior,
) -> float:
    """The scout borrows the chain's tree, and gives it back by rejecting. It is all 0 until it sets out."""
    if rng.random() * STEPS >= scouting:
        return invoke(jump)
    root = len(tree.parent) - 1
    if not scout.up[0]:
        hang(tree, lengths, total, root, scout)
    root_age = tree.age[root]
    put_back(scout, tree, lengths, total)
    if tree.age[root] != root_age:
        _fit_root(tree, lengths, root_age)
        hang(tree, lengths, total, root, scout)
    height = ln_ratio(posterior)
    if not height > -inf:
        scout.up[0] = 0
        return -inf
    for _ in range(STEPS):
        choice = rng.random()
        is_length = choice >= REGRAFTS + JUMPS
        ln_hastings = invoke(step_length if is_length else regraft if choice < REGRAFTS else scouts_jump)
        if not ln_hastings > -inf:
            continue
        reached = ln_ratio(posterior)
        is_accepted = (1.0 if is_length else HEAT) * (reached - height) + ln_hastings > -rng.standard_exponential()
        if is_length:
            spread[0] *= GROWTH if is_accepted else SHRINKAGE
        if is_accepted:
            height = reached
            hang(tree, lengths, total, root, scout)
        else:
            put_back(scout, tree, lengths, total)
    return -inf


@kernel
def _fit_root(tree: TreeArrays, rates: Vector, age: float) -> None:
    """The scout follows the chain's scale of time. If nodes pass each other, its density is 0 and it sets out anew."""
    factor = age / tree.age[-1]
    scale_ages(tree, factor, True)
    set_age(tree, root_of(tree), age)
    for branch in range(len(rates)):
        rates[branch] /= factor


@kernel
def step_age_or_rate(rng: Rng, tree: TreeArrays, rates: Vector, width: float) -> float:
    """What a scout on a time tree does in place of a step of a length."""
    if not len(rates) or rng.random() < 0.5:
        return scale_node(rng, tree, width)
    ln_factor = window(rng, width)
    rates[pick(rng, len(rates))] *= exp(ln_factor)
    return ln_factor
