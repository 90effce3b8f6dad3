"""The variables that a move may change, checked so that a move never runs on a value that it would spoil."""

import numpy as np

from revlite.engine.proposal import Changed
from revlite.errors import RevError, with_article
from revlite.graph.node import AnyNode
from revlite.graph.types import REAL, REAL_POS, SIMPLEX, SYMMETRIC_MATRIX
from revlite.graph.vectors import leaves
from revlite.library.distributions.dpp import DirichletProcess
from revlite.library.distributions.jumps import Jump
from revlite.library.distributions.mixtures import Mixture

MOST_LOG_WIDTH = 1e3  # of a scaling move's window
NOTHING = np.zeros(0)  # the operand for a vector that is not given


def variables(*nodes: AnyNode) -> Changed:
    """Stochastic nodes, or vectors of them, that hold their own values."""
    for leaf in (leaf for node in nodes for leaf in leaves(node)):
        if not leaf.is_stochastic:
            raise RevError(f"A move changes stochastic variables, made with ~, and '{leaf}' is not one.")
        if isinstance(leaf.law, Mixture):
            raise RevError(f"'{leaf}' is one of the values of a mixture. Use mvMixtureAllocation or mvRJSwitch.")
        if isinstance(leaf.law, DirichletProcess):
            raise RevError(f"This move would break up the clusters of '{leaf}'. Use the moves that begin with mvDPP.")
        if isinstance(getattr(leaf.law, "base", None), Mixture | Jump):
            raise RevError(f"'{leaf}' hides a mixture from the moves. Give each mixture a variable of its own.")
    changed = Changed(*nodes)
    if not size_of(changed):
        raise RevError("This move has no variable to change.")
    return changed


def real_numbers(*nodes: AnyNode) -> Changed:
    """Variables whose numbers can each vary freely."""
    changed = variables(*nodes)
    for node in changed.nodes:
        if node.type.is_a(SIMPLEX):
            raise RevError(f"'{node}' must keep its sum of 1. Move it with mvBetaSimplex or mvDirichletSimplex.")
        if node.type.is_a(SYMMETRIC_MATRIX) or not node.type.innermost.is_a(REAL):
            hint = " Move whole numbers with mvRandomGeometricWalk." * bool(node.type.dtype)
            raise RevError(
                f"This move is for real numbers that vary freely, and '{node}' is {with_article(node.type)}.{hint}"
            )
    return changed


def carried(node: AnyNode) -> Changed:
    """Real numbers that all follow one step."""
    return Changed(*real_numbers(node).given, is_carried=True)


def is_positive(node: AnyNode) -> bool:
    return node.type.innermost.is_a(REAL_POS)


def size_of(changed: Changed) -> int:
    return sum(np.size(node.value) for node in changed.nodes)


def several(changed: Changed) -> Changed:
    if size_of(changed) < 2:
        raise RevError(f"This move needs two elements or more, and '{changed.nodes[0]}' is the only one.")
    return changed
