"""Moves for the rates of a clock together with the ages of its tree."""

import numpy as np

from revlite.graph.node import AnyNode, Node
from revlite.graph.types import REAL
from revlite.graph.vectors import gather, leaves
from revlite.library.automatic.effects import influences
from revlite.library.automatic.plan import UNLABELLED, Plan, original, sources
from revlite.library.phylo.priors.laws import TimeTreeLaw

MOST_WITH_TREE = 20
NUDGE = 1.001


def choose_for_clocks(plan: Plan) -> None:
    """The data tell only the product of rate and time, so these move against each other."""
    for tree in dict.fromkeys(original(law.tree) for law in plan.likelihoods if law.tree.value.clock):
        formulas, relaxed = _formulas(plan, tree), relaxed_rates(plan, tree)
        if clocks := [*filter(plan.are_scales, formulas), *relaxed]:
            plan.scaling = plan.scaling or {"together": clocks[0], "given": tree}
        for rates in relaxed:
            plan.add("mvBranchSweep", {"x": rates, "tree": tree}, 1)
            plan.settle(rates)
        if tree in plan.free and isinstance(tree.law, TimeTreeLaw):
            _move_ages(plan, tree, formulas, relaxed)


def _formulas(plan: Plan, tree: AnyNode) -> list[AnyNode]:
    """The `branchRates` on a tree that can change."""
    operands = [law.branch_rates for law in plan.likelihoods if original(law.tree) is tree]
    return list(dict.fromkeys(rates for rates in operands if isinstance(rates, Node) and rates.random))


def relaxed_rates(plan: Plan, tree: AnyNode) -> list[AnyNode]:
    """The vectors that are ours to move and hold a factor of each branch's rate, with no number twice."""
    formulas, branches = _formulas(plan, tree), tree.value.n_nodes - 1
    found, taken, read = [], set[AnyNode](), set(sources(formulas))
    for rates in [*formulas, *plan.model.named.values()]:
        if rates.type.depth == 1 and plan.are_scales(rates) and len(rates.value) == branches:
            parts = set(leaves(rates))
            if parts <= read - taken and any(_is_factor(rates, formula) for formula in formulas):
                found.append(rates)
                taken |= parts
    return found


def _is_factor(rates: AnyNode, formula: AnyNode) -> bool:
    """Whether scaling the first branch's number scales that branch's rate alike, and no other."""
    first, before = leaves(rates)[0], formula.value
    start, factors = first.value, np.append(NUDGE, np.ones(len(rates.value) - 1))
    try:
        first.put(start * (factors if first is rates else NUDGE))
        return np.shape(before) == factors.shape and np.allclose(formula.value, before * factors, rtol=1e-9, atol=0)
    finally:
        first.put(start)


def _move_ages(plan: Plan, tree: AnyNode, formulas: list[AnyNode], relaxed: list[AnyNode]) -> None:
    """With a rate for each branch these cost no likelihood, so they are tried often."""
    size, root_age = tree.value.n_tips, getattr(tree.law, "root_age", None)
    rates = {"rates": relaxed[0] if len(relaxed) == 1 else gather(relaxed)} if relaxed else {}
    if relaxed and size > 2:
        plan.add("mvCladeScale", {"tree": tree} | rates, size)
        plan.add("mvRootExchange", {"tree": tree} | rates, 4)
        for each in relaxed:
            plan.add("mvRateAgeBetaShift", {"tree": tree, "rates": each}, size)
    is_root_ours = root_age in plan.continuous
    shared = sources(tree.parents) + [x for each in relaxed for x, shift, _ in influences(plan, each) if shift]
    factors = [] if relaxed else sources(formulas)
    numbers = [x for x in dict.fromkeys(shared + factors) if x.type.is_a(REAL) and plan.varies(x) and x is not root_age]
    if (numbers or relaxed) and len(numbers) <= MOST_WITH_TREE and (size > 2 or is_root_ours or not root_age):
        root = {"rootAge": root_age} if is_root_ours else {}
        plan.add("mvLearnedTreeScale", {UNLABELLED: [tree, *numbers]} | root | rates, 4 if relaxed else 2)
