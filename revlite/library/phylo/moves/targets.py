"""The trees, lengths and rates that a move may change, checked, and the characters that may guide it."""

from typing import Any, TypeAlias

from revlite.engine.proposal import Changed
from revlite.errors import RevError
from revlite.graph.annotations import RealPos, RealPositives
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import SIMPLEX
from revlite.language.signature import Stochastic
from revlite.library.moves.targets import NOTHING, real_numbers, variables
from revlite.library.phylo.substitution.ctmc import PhyloCTMC
from revlite.library.phylo.substitution.sites import ctmc_of
from revlite.library.phylo.types import TREE
from revlite.phylo.measures import is_binary
from revlite.phylo.parsimony import Characters

ByBranch: TypeAlias = Node[RealPositives] | None
Total: TypeAlias = Stochastic[RealPos] | None


def binary_tree(tree: AnyNode) -> Changed:
    changed = variables(tree)
    if not is_binary(tree.value):
        raise RevError(f"This move is for binary trees, and '{tree}' is not one.")
    return changed


def own_lengths(tree: AnyNode) -> Changed:
    changed = binary_tree(tree)
    if getattr(tree.law, "lengths", True) is None:
        raise RevError(f"'{tree}' is a bare topology. Its lengths are those that treeAssembly gives it: move these.")
    return changed


def lengths_and_total(lengths: AnyNode | None, total: AnyNode | None) -> tuple[Any, Any]:
    if bool(total) != bool(lengths and lengths.type.is_a(SIMPLEX)):
        raise RevError("Give a 'total' if the lengths are a simplex, and only then.")
    if lengths and total:
        return variables(lengths), real_numbers(total)
    return real_numbers(lengths) if lengths else NOTHING, NOTHING


def tree_with_lengths(tree: AnyNode, lengths: AnyNode | None, total: AnyNode | None) -> tuple[Any, Any, Any]:
    if lengths:
        check_branches(tree, lengths)
    return binary_tree(tree) if lengths else own_lengths(tree), *lengths_and_total(lengths, total)


def branch_rates(tree: AnyNode, *vectors: AnyNode) -> Changed:
    """Each has a rate for each branch, or is a vector of such vectors."""
    for rates in vectors:
        check_branches(tree, rates, "rates")
    return real_numbers(*vectors)


def check_branches(tree: AnyNode, numbers: AnyNode, what: str = "lengths") -> None:
    for vector in numbers.value if numbers.type.depth > 1 else [numbers.value]:
        if len(vector) != tree.value.root:
            raise RevError(f"The tree has {tree.value.root} branches, but '{numbers}' has {len(vector)} {what}.")


def observed_on(tree: AnyNode) -> list[AnyNode]:
    """The clamped dnPhyloCTMC variables on a tree, or on one that is made from it and has the same tips."""
    trees = [tree]
    for each in trees:
        trees += [x for x in each.children if x.type.is_a(TREE) and not x.is_stochastic and x not in trees]
    clamped = dict.fromkeys(node for each in trees for law in each.children for node in law.children if node.clamped)
    return [x for x in clamped if isinstance(x.law, PhyloCTMC) and x.law.tree.value.names == tree.value.names]


def characters_on(tree: AnyNode) -> list[Characters]:
    patterns = [ctmc_of(x).patterns(x.value) for x in observed_on(tree)]
    return [Characters(each.allowed, each.codes, each.weight) for each in patterns]
