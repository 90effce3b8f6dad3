"""Turns a valid tree into a sample of its prior by a Markov chain, where no direct draw is known."""

from collections.abc import Callable
from math import inf

import numpy as np

from revlite.engine.proposal import Changed, Proposal
from revlite.engine.sampler import Sampler
from revlite.graph.call import RNG, Call
from revlite.graph.law import DRAWN, Law, settle
from revlite.graph.model import Model
from revlite.graph.node import AnyNode, Node, constant
from revlite.jit import Rng
from revlite.phylo.editing import fossils_of
from revlite.phylo.priors.tips import tip_ages
from revlite.phylo.proposals import ages, dated, fossils, unrooted
from revlite.phylo.tree import Tree

SWEEPS = 200  # how often each proposal is tried, for each tip
PROPOSALS_AT_ONCE = 20_000  # between which Ctrl-C is heard


def wander(rng: Rng, law: Law[Tree], tree: Tree, proposals: Callable[[AnyNode], list[Call[float]]]) -> Tree:
    """Where the `proposals` for a node take `tree` under the law alone. A tree of density 0 stays as it is."""
    original: AnyNode = Node(None, law.type, DRAWN, (constant(law),))
    settle(original, tree, rng)
    model = Model([original], ())
    x = model.find(original)
    sampler = Sampler(model, [Proposal("", call, weight=tree.n_tips) for call in proposals(x)], [], rng)
    if sampler.start():
        while sampler.generation < SWEEPS:
            sampler.sample(SWEEPS, PROPOSALS_AT_ONCE)
        sampler.update_model()
    return x.value  # type: ignore[no-any-return]


def topology_proposals(x: AnyNode) -> list[Call[float]]:
    """Branch lengths stay with their numbers, so independent ones remain a true sample."""
    return [Call(kernel, RNG, Changed(x)) for kernel in (unrooted.interchange_neighbours, unrooted.prune_and_regraft)]


def time_tree_proposals(x: AnyNode, with_root: bool, origin: float) -> list[Call[float]]:
    """`origin` is 0 if there is none."""
    tree, (youngest, oldest) = Changed(x), tip_ages(x.value.taxa)
    tips = np.array(fossils_of(x.value), np.int64)
    ranged = tips[youngest[tips] < oldest[tips]]
    ranges = fossils.Fossils(ranged, youngest[ranged], oldest[ranged])
    calls: list[Call[float]] = [
        Call(ages.slide_node, RNG, tree),
        Call(ages.scale_subtree, RNG, tree),
        Call(dated.exchange_narrowly, RNG, tree),
        Call(dated.interchange_and_redate, RNG, tree),
        Call(dated.regraft_at_same_age, RNG, tree, np.zeros(x.value.n_nodes, np.int64)),
    ]
    if len(tips):
        calls.append(Call(fossils.collapse_or_expand, RNG, tree, tips, origin))
        calls.append(Call(fossils.slide_fossil, RNG, tree, ranges, 0.0, inf, origin, inf))
    return calls + [Call(ages.scale_root, RNG, tree, 1.0)] * with_root
