"""Moves for trees together with their branch lengths."""

from revlite.graph.node import AnyNode
from revlite.graph.types import REAL_POS, SIMPLEX
from revlite.library.automatic.plan import Plan, original
from revlite.library.phylo.priors.uniform import UniformTopology


def choose_for_unrooted(plan: Plan) -> None:
    """For each tree without a clock that characters evolve on."""
    for tree in dict.fromkeys(original(law.tree) for law in plan.likelihoods if not law.tree.value.clock):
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


def _parts(plan: Plan, tree: AnyNode) -> tuple[AnyNode, dict[str, AnyNode]]:
    """The topology, and the arguments that name its branch lengths if those are ours to move."""
    if tree in plan.waiting and isinstance(tree.law, UniformTopology):
        return tree, {"lengths": tree}
    if not (tree.rule and tree.rule.name in ("treeAssembly", "fnTreeAssembly")):
        return tree, {}
    topology, lengths = sorted(map(original, tree.parents), key=lambda parent: parent.type.is_numeric)
    if plan.are_scales(lengths):
        return topology, {"lengths": lengths}
    if lengths.rule and lengths.rule.name == "*" and all(map(plan.varies, lengths.parents)):
        total, shares = sorted(lengths.parents, key=lambda parent: parent.type.is_a(SIMPLEX))
        if shares.type.is_a(SIMPLEX) and total.type.is_a(REAL_POS):
            return topology, {"lengths": shares, "total": total}
    return topology, {}
