"""Moves for trees together with their branch lengths or rates."""

from revlite.graph.node import AnyNode
from revlite.graph.types import REAL_POS, SIMPLEX
from revlite.graph.vectors import SAME, leaves
from revlite.library.automatic.effects import influences
from revlite.library.automatic.plan import ADDED, Plan
from revlite.library.moves.learned import is_positive
from revlite.library.phylo.priors.laws import TimeTreeLaw
from revlite.library.phylo.priors.uniform import UniformTopology


def choose_for_unrooted(plan: Plan) -> None:
    """For each tree without a clock that characters evolve on."""
    for tree in dict.fromkeys(_original(law.tree) for law in plan.likelihoods if not law.tree.value.clock):
        topology, lengths = _parts(plan, tree)
        if not lengths:
            continue
        size = tree.value.n_tips
        plan.add("mvBranchLengthStep", lengths, size / 2)
        plan.settle(lengths["lengths"])
        if "total" in lengths:
            plan.add("mvDirichletSimplex", {"x": lengths["lengths"], "alpha": 1000.0}, 0.25)
        else:
            plan.scaling = plan.scaling or {"together": lengths["lengths"]}
            if topology is not tree:
                plan.add("mvVectorScale", {"x": lengths["lengths"]}, 0.5)
        if topology in plan.free and isinstance(topology.law, UniformTopology) and not topology.law.rooted and size > 3:
            arguments = {"tree": topology} | (lengths if topology is not tree else {})
            plan.add("mvParsimonySPR", arguments, size / 2)
            plan.add("mvCladeJump", arguments, size / 4)
            plan.add("mvNNI", {"tree": topology}, size / 8)
            plan.add("mvSPR", {"tree": topology}, size / 32)
            plan.settle(topology)
        elif topology is tree:
            plan.add_own_moves(tree)


def _original(node: AnyNode) -> AnyNode:
    """That which `a := b` stands for."""
    return _original(node.parents[0]) if node.rule is SAME else node


def _parts(plan: Plan, tree: AnyNode) -> tuple[AnyNode, dict[str, AnyNode]]:
    """The topology, and the arguments that name its branch lengths if those are ours to move."""
    if tree in plan.waiting and isinstance(tree.law, UniformTopology):
        return tree, {"lengths": tree}
    if not (tree.rule and tree.rule.name in ("treeAssembly", "fnTreeAssembly")):
        return tree, {}
    topology, lengths = sorted(map(_original, tree.parents), key=lambda parent: parent.type.is_numeric)
    if _are_scales(plan, lengths):
        return topology, {"lengths": lengths}
    if lengths.rule and lengths.rule.name == "*" and all(map(plan.varies, lengths.parents)):
        total, shares = sorted(lengths.parents, key=lambda parent: parent.type.is_a(SIMPLEX))
        if shares.type.is_a(SIMPLEX) and total.type.is_a(REAL_POS):
            return topology, {"lengths": shares, "total": total}
    return topology, {}


def choose_for_clocks(plan: Plan) -> None:
    """The data tell only the product of rate and time, so these move against each other."""
    for tree in dict.fromkeys(_original(law.tree) for law in plan.likelihoods if law.tree.value.clock):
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
    for rates in (law.branch_rates for law in plan.likelihoods if _original(law.tree) is tree):
        if _are_scales(plan, rates) and taken.isdisjoint(leaves(rates)):
            clocks.append(rates)
            taken.update(leaves(rates))
    return clocks


def _are_scales(plan: Plan, node: AnyNode) -> bool:
    return plan.varies(node) and is_positive(node) and not node.type.is_a(SIMPLEX)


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
