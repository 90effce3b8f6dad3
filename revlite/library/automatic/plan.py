"""The moves that have been chosen so far, and what the choice needs to know of the graph."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np

from revlite.errors import RevError
from revlite.graph.call import value_of
from revlite.graph.model import Model
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import REAL, SIMPLEX
from revlite.graph.vectors import HOLE, SAME, leaves
from revlite.inference.deferred import Start
from revlite.library.moves.by_type import Arguments, Choice, moves_by_type
from revlite.library.moves.targets import is_positive
from revlite.library.phylo.substitution.ctmc import PhyloCTMC

UNLABELLED = "..."  # the label of a list of arguments that have none


class Plan:
    def __init__(self, model: Model, free: list[AnyNode]) -> None:
        self.model, self.free = model, set(free)
        self.choices: list[Choice] = []
        self.starts: list[Start] = []
        self.waiting = dict.fromkeys(free)  # for moves of their own
        self.continuous = set(filter(_is_continuous, free))
        counted = (node for node in model.stochastic if node.clamped and node not in model.ignored)
        self.alignments = [node for node in counted if isinstance(node.law, PhyloCTMC)]
        self.likelihoods = [cast(PhyloCTMC, node.law) for node in self.alignments]
        self.scaling: dict[str, AnyNode] = {}  # arguments for the joint move of the substitution parameters

    def add(self, name: str, arguments: Arguments, weight: float) -> None:
        self.choices.append((name, arguments | ({} if weight == 1 else {"weight": round(float(weight), 2)})))

    def varies(self, node: Any) -> bool:
        """Whether this is a node all of whose numbers are ours to move, each by any small amount."""
        parts = leaves(node) if isinstance(node, Node) and HOLE not in node.parents else []
        return bool(parts) and self.continuous.issuperset(parts) and len(set(parts)) == len(parts)

    def are_scales(self, node: AnyNode) -> bool:
        """Whether it varies, and any multiple of it is a value too."""
        return self.varies(node) and is_positive(node) and not node.type.is_a(SIMPLEX)

    def settle(self, node: AnyNode) -> None:
        """Note that a node, or each in a vector, has all the moves that it needs."""
        for leaf in leaves(node):
            self.waiting.pop(leaf, None)

    def add_own_moves(self, node: AnyNode, factor: float = 1.0) -> None:
        """Those that its distribution or its type asks for."""
        if _is_point(node) and (held := [x for x in sources(node.parents) if not (x.clamped or x.pinned)]):
            raise RevError(f"'{node}' follows from '{held[0]}', so no move can change either alone. Define it with :=.")
        own = node.law.automatic_moves(node)
        for name, arguments in moves_by_type(node) if own is None else own:
            labelled = dict(arguments)
            self.add(name, labelled, factor * labelled.pop("weight", 1))
        self.settle(node)


def original(node: AnyNode) -> AnyNode:
    """That which `a := b` stands for."""
    return original(node.parents[0]) if node.rule is SAME else node


def sources(nodes: Iterable[AnyNode]) -> list[AnyNode]:
    """The stochastic nodes among these, and those that the others are computed from."""
    found = list(dict.fromkeys(nodes))
    seen = set(found)
    for node in found:
        for parent in () if node.is_stochastic or not node.random else node.parents:
            if parent not in seen:
                seen.add(parent)
                found.append(parent)
    return [node for node in found if node.is_stochastic]


def _is_continuous(node: AnyNode) -> bool:
    is_real = node.type.innermost.is_a(REAL) and node.type.depth <= 1
    return is_real and not _is_point(node) and node.law.automatic_moves(node) is None


def _is_point(node: AnyNode) -> bool:
    low, high = map(value_of, node.law.bounds)
    return node.type.innermost.is_a(REAL) and not node.latent and bool(np.all(low == high))
