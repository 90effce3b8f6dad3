"""Finds values from which a chain can start, or says why there are none."""

from math import isqrt

import numpy as np

from revlite.errors import RevError
from revlite.graph import law
from revlite.graph.model import Model
from revlite.graph.node import AnyNode
from revlite.graph.vectors import leaves
from revlite.jit import Rng


def redraw(model: Model, rng: Rng, with_search: bool = False) -> None:
    free = [node for node in model.free if not node.pinned]
    for node in free:
        law.redraw(node, rng, as_start=True)
    for node in free if with_search else ():
        node.law.suit_children(node, rng)


def find_start(model: Model, rng: Rng, tries: int) -> None:
    """Redraw while the density is 0. Priors are checked first, as they are the cheaper."""
    nodes = sorted((node for node in model.stochastic if node not in model.ignored), key=lambda node: node.clamped)
    tries = tries if any(not node.pinned for node in model.free) else 1
    for attempt in range(max(tries, 1), 0, -1):
        impossible = next((node for node in nodes if not np.isfinite(node.law.density(node).value).all()), None)
        if impossible is None:
            return
        if attempt > 1:
            redraw(model, rng, with_search=isqrt(tries - attempt) ** 2 == tries - attempt)  # ever more seldom
    assert impossible
    raise RevError(_why_impossible(impossible, tries))


def _why_impossible(node: AnyNode, tries: int) -> str:
    parameters = [leaf for parent in node.parents[0].parents for leaf in leaves(parent) if leaf.rule or leaf.name]
    lines = [f"The chain cannot start: '{node}' has density 0{f' after {tries} tries' * (tries > 1)}."]
    lines.append(f"  {node} ~ {node.formula()}{f', at {node.span}' if node.span else ''}")
    lines += [f"  {each} = {each.shown()}" for each in [node, *parameters[:12]] if not each.type.linked]
    advice = "Check that the data are possible under the priors, or choose a start with setValue."
    return "\n".join([*lines, advice])
