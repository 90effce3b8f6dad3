"""The trees, lengths and rates that a move may change, checked, and the characters that may guide it."""

from typing import Any

import numpy as np

from revlite.engine.proposal import Changed
from revlite.errors import RevError
from revlite.graph.node import AnyNode
from revlite.graph.types import SIMPLEX
from revlite.library.moves.targets import real_numbers, variables
from revlite.library.phylo.substitution.ctmc import PhyloCTMC
from revlite.library.phylo.substitution.sites import ctmc_of
from revlite.library.phylo.types import TREE
from revlite.phylo.parsimony import Characters

NOTHING = np.zeros(0)  # for a vector that is not given


def own_lengths(tree: AnyNode) -> Changed:
    changed = variables(tree)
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
    _check_binary(tree)
    if lengths:
        check_branches(tree, lengths)
    return variables(tree) if lengths else own_lengths(tree), *lengths_and_total(lengths, total)


def tree_with_rates(tree: AnyNode, *rates: AnyNode | None) -> tuple[Changed, Any]:
    _check_binary(tree)
    given = [vector for vector in rates if vector]
    for vector in given:
        check_branches(tree, vector)
    return variables(tree), real_numbers(*given) if given else NOTHING


def _check_binary(tree: AnyNode) -> None:
    if tree.value.n_nodes != 2 * tree.value.n_tips - 2 + tree.value.rooted:
        raise RevError(f"This move is for binary trees, and '{tree}' is not one.")


def check_branches(tree: AnyNode, vector: AnyNode) -> None:
    if len(vector.value) != tree.value.root:
        raise RevError(f"The tree has {tree.value.root} branches, but '{vector}' has {len(vector.value)} elements.")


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
