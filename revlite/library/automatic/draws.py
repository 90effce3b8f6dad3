"""Finds the variables for which a draw from the prior is a good proposal."""

from typing import Any

from revlite.graph.law import Law
from revlite.graph.node import AnyNode
from revlite.library.distributions.family import Member


def gains_from_draws(node: AnyNode) -> bool:
    """Small steps cross no valley of a prior. And they leave a forecast or a missing response lagging behind its
    parents, which it then holds back, though its prior is its posterior."""
    if not node.type.is_numeric or node.latent:
        return False
    return (_has_peaks(node.law) or not _has_dependents(node)) and node.law.sampler() is not None


def _has_peaks(law: Law[Any] | None) -> bool:
    return law.family.has_peaks if isinstance(law, Member) else bool(law) and _has_peaks(getattr(law, "base", None))


def _has_dependents(node: AnyNode) -> bool:
    """Whether the distribution of another variable reads it."""
    pending, seen = [node], {node}
    while pending:
        for child in pending.pop().children:
            if child.is_stochastic:
                return True
            if child not in seen:
                seen.add(child)
                pending.append(child)
    return False
