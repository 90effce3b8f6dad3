"""A heated copy of the tree, which crosses the valleys between peaks and reports the clades that it finds.

It only informs proposals and is never sampled, so it need not keep any distribution.
"""

from math import inf
from typing import NamedTuple

from revlite.jit import Rng, Task, Vector, invoke, kernel
from revlite.phylo.proposals.guided import Guide, regraft_by_parsimony, step_length
from revlite.phylo.proposals.hung import Hung, hang, put_back
from revlite.phylo.proposals.learned import Forks, Work, jump
from revlite.phylo.tree import TreeArrays

STEPS = 200  # at a time, since changing between two trees costs a whole likelihood
REGRAFTS, JUMPS = 0.6, 0.15  # shares of the steps; the others change a length
HEAT = 0.5  # for changes of the topology. Lengths stay cold, to suit the chain.
VISIT = 0.02  # what a visit counts, where one of the chain's counts 1
GROWTH, SHRINKAGE = 1.02, 0.99  # of the step for lengths, so that a third are accepted


class Scout(NamedTuple):
    tree: Hung  # from its root; all 0 until it sets out
    spread: Vector
    guide: Guide


@kernel
def explore(
    rng: Rng, tree: TreeArrays, lengths: Vector, total: Vector, forks: Forks, work: Work, scout: Scout, ln_ratio: Task
) -> None:
    """Borrows the chain's tree, so the move must then reject."""
    root = len(tree.parent) - 1
    if not scout.tree.up[0]:
        hang(tree, lengths, total, root, scout.tree)
    put_back(scout.tree, tree, lengths, total)
    height = invoke(ln_ratio)
    if not height > -inf:
        scout.tree.up[0] = 0
        return
    for _ in range(STEPS):
        choice, heat = rng.random(), HEAT
        if choice < REGRAFTS:
            ln_hastings = regraft_by_parsimony(rng, tree, lengths, total, scout.guide)
        elif choice < REGRAFTS + JUMPS:
            ln_hastings = jump(rng, tree, lengths, total, forks, work, VISIT)
        else:
            heat, ln_hastings = (
                1.0,
                step_length(rng, lengths if len(lengths) else tree.length[:-1], total, scout.spread[0]),
            )
        if not ln_hastings > -inf:
            continue
        reached = invoke(ln_ratio)
        is_accepted = heat * (reached - height) + ln_hastings > -rng.standard_exponential()
        if heat == 1:
            scout.spread[0] *= GROWTH if is_accepted else SHRINKAGE
        if is_accepted:
            height = reached
            hang(tree, lengths, total, root, scout.tree)
        else:
            put_back(scout.tree, tree, lengths, total)
