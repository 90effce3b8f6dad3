"""Moves for the rates of a clock together with the ages of its tree."""

from revlite.graph.node import AnyNode
from revlite.graph.types import REAL_POS
from revlite.graph.vectors import leaves
from revlite.library.automatic.effects import influences
from revlite.library.automatic.plan import ADDED, Plan, original
from revlite.library.moves.learned import is_positive
from revlite.library.phylo.priors.laws import TimeTreeLaw


def choose_for_clocks(plan: Plan) -> None:
    """The data tell only the product of rate and time, so these move against each other."""
    for tree in dict.fromkeys(original(law.tree) for law in plan.likelihoods if law.tree.value.clock):
        if not (clocks := _clocks(plan, tree)):
            continue
        plan.scaling = plan.scaling or {"together": clocks[0], "given": tree}
        relaxed = [rates for rates in clocks if not rates.type.is_a(REAL_POS)]
        for rates in relaxed:
            _scale_each(plan, rates)
        if tree in plan.free and isinstance(tree.law, TimeTreeLaw) and tree.value.n_tips > 2:
            for rates in relaxed:
                plan.add("mvRateAgeBetaShift", {"tree": tree, "rates": rates}, tree.value.n_tips)
            plan.add("mvUpDownScale", {"lambda": 0.1, ADDED: _against_time(plan, tree, clocks)}, 2)


def _clocks(plan: Plan, tree: AnyNode) -> list[AnyNode]:
    """The rates on a tree that are ours to move, with no number twice."""
    clocks, taken = [], set[AnyNode]()
    for rates in (law.branch_rates for law in plan.likelihoods if original(law.tree) is tree):
        if plan.are_scales(rates) and taken.isdisjoint(leaves(rates)):
            clocks.append(rates)
            taken.update(leaves(rates))
    return clocks


def _scale_each(plan: Plan, rates: AnyNode) -> None:
    for leaf in filter(plan.waiting.__contains__, leaves(rates)):
        if leaf.type.is_a(REAL_POS):
            plan.add("mvScaleBactrian", {"x": leaf}, 1)
        else:
            plan.add("mvVectorSingleElementScale", {"x": leaf}, len(leaf.value))
    plan.settle(rates)


def _against_time(plan: Plan, tree: AnyNode, clocks: list[AnyNode]) -> list[tuple[AnyNode, bool]]:
    """What grows with a tree's ages, and what shrinks."""
    starts = [getattr(tree.law, label) for label in ("root_age", "origin")]
    is_up = dict.fromkeys([tree, *filter(plan.varies, starts)], True) | dict.fromkeys(clocks, False)
    for rates in clocks:
        is_up |= {x: shift < 0 for x, shift, _ in influences(plan, rates) if shift and is_positive(x)}
    return list(is_up.items())
