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
        topology, lengths = _parts(plan, tree)
        if lengths:
            _choose_for_lengths(plan, topology, **lengths)
            _choose_for_topology(plan, topology, {} if topology is tree else lengths)
    for tree in sources(law.tree for law in plan.likelihoods):
        if tree in plan.free and isinstance(tree.law, TimeTreeLaw) and tree.value.n_tips > 3:
            _choose_for_time_tree(plan, tree, tree.law)


def _choose_for_lengths(plan: Plan, topology: AnyNode, lengths: AnyNode, total: AnyNode | None = None) -> None:
    """A tree that has its own `lengths` is both."""
    given = {"x": lengths, "tree": None if lengths is topology else topology, "total": total}
    plan.add("mvBranchSweep", {label: node for label, node in given.items() if node}, 0.5)
    plan.settle(lengths)
    if total:
        plan.add("mvDirichletSimplex", {"x": lengths, "alpha": 1000.0}, 0.25)
        return
    plan.scaling = plan.scaling or {"together": lengths}
    if lengths is not topology:
        plan.add("mvVectorScale", {"x": lengths}, 0.5)


def _choose_for_topology(plan: Plan, topology: AnyNode, lengths: dict[str, AnyNode]) -> None:
    size, arguments = topology.value.n_tips, {"tree": topology} | lengths
    if topology in plan.free and isinstance(topology.law, UniformTopology) and size > 3:
        plan.add("mvParsimonySPR", arguments, size / 2)
        plan.add("mvCladeJump", arguments, size / 4)
        plan.add("mvNNI", {"tree": topology}, size / 8)
        plan.add("mvSPR", {"tree": topology}, size / 32)
        if topology.law.rooted:
            plan.add("mvRootShift", arguments, 2)
        plan.settle(topology)
        _start(plan, topology.law, arguments)
    elif not lengths:
        plan.add_own_moves(topology)


def _choose_for_time_tree(plan: Plan, tree: AnyNode, law: TimeTreeLaw) -> None:
    """Beside the moves that its distribution asks for."""
    size, rates = tree.value.n_tips, relaxed_rates(plan, tree)
    arguments = {"tree": tree, "rates": rates[0]} if rates else {"tree": tree}
    plan.add("mvParsimonySPR", arguments, size)
    plan.add("mvCladeJump", arguments, size / 4)
    _start(plan, law, {"tree": tree})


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
