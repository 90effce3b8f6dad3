"""The scout: a heated copy of the tree, which crosses the valleys between peaks and reports the clades that it finds.

It only informs proposals and is never sampled, so it need not keep any distribution.
"""

from math import inf

from revlite.engine.proposal import Posterior, ln_ratio
from revlite.jit import Rng, Task, Vector, invoke, kernel
from revlite.phylo.proposals.hung import Hung, hang, put_back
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
    put_back(scout, tree, lengths, total)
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
