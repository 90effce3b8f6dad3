"""Moves for the trees that characters evolve on, together with their branch lengths, and their starts."""

from revlite.graph.node import AnyNode
from revlite.graph.types import REAL_POS, SIMPLEX
from revlite.inference.deferred import Deferred
from revlite.library.automatic.clocks import relaxed_rates
from revlite.library.automatic.plan import Plan, original, sources
from revlite.library.automatic.start import ParsimonyStart
from revlite.library.phylo.priors.laws import TimeTreeLaw, TreeLaw
from revlite.library.phylo.priors.uniform import UniformTopology


def choose_for_trees(plan: Plan) -> None:
    for tree in dict.fromkeys(original(law.tree) for law in plan.likelihoods if not law.tree.value.clock):
        _choose_without_clock(plan, tree)
    for tree in sources(law.tree for law in plan.likelihoods):
        if tree in plan.free and isinstance(tree.law, TimeTreeLaw) and tree.value.n_tips > 3:
            rates = relaxed_rates(plan, tree)
            _guide(plan, {"tree": tree, "rates": rates[0]} if rates else {"tree": tree})
            _start(plan, tree.law, {"tree": tree})


def _choose_without_clock(plan: Plan, tree: AnyNode) -> None:
    topology, lengths = _parts(plan, tree)
    if not lengths:
        return
    size = tree.value.n_tips
    on_topology = {"tree": topology} if topology is not tree else {}
    total = {"total": lengths["total"]} if "total" in lengths else {}
    plan.add("mvBranchSweep", {"x": lengths["lengths"]} | on_topology | total, 0.5)
    plan.settle(lengths["lengths"])
    if total:
        plan.add("mvDirichletSimplex", {"x": lengths["lengths"], "alpha": 1000.0}, 0.25)
    else:
        plan.scaling = plan.scaling or {"together": lengths["lengths"]}
        if topology is not tree:
            plan.add("mvVectorScale", {"x": lengths["lengths"]}, 0.5)
    if topology in plan.free and isinstance(topology.law, UniformTopology) and size > 3:
        arguments = {"tree": topology} | (lengths if topology is not tree else {})
        _guide(plan, arguments)
        _start(plan, topology.law, arguments)
        plan.add("mvNNI", {"tree": topology}, size / 8)
        plan.add("mvSPR", {"tree": topology}, size / 32)
        plan.settle(topology)
    elif topology is tree:
        plan.add_own_moves(tree)


def _guide(plan: Plan, arguments: dict[str, AnyNode]) -> None:
    size = arguments["tree"].value.n_tips
    plan.add("mvParsimonySPR", arguments, size / 2)
    plan.add("mvCladeJump", arguments, size / 4)


def _start(plan: Plan, law: TreeLaw, arguments: dict[str, AnyNode]) -> None:
    """Unless the script gave the distribution a first tree, or a clade its first age."""
    if not law.initial and not any(clade.age for clade in law.constraints.clades):
        plan.starts.append(Deferred("parsimony", ParsimonyStart, tuple(arguments.values()), {}))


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
