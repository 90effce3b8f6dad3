"""Characters that a model declares but never observes."""

from collections.abc import Sequence

from revlite.graph.model import Model
from revlite.graph.node import AnyNode
from revlite.graph.vectors import is_gathered
from revlite.inference.monitors import Monitor
from revlite.library.phylo.substitution.ctmc import PhyloCTMC


def leave_out_unobserved(model: Model, monitors: Sequence[Monitor]) -> list[str]:
    """No move can change an alignment. If nothing reads it, none needs to: its chances add up to 1 on any tree.

    Returns lines that say what was left out.
    """
    unobserved = [node for node in model.free if isinstance(node.law, PhyloCTMC) and not node.pinned]
    watched = {node for monitor in monitors if unobserved for node in monitor.built(model).nodes}
    unread = [node for node in unobserved if not _is_read(node, watched)]
    model.ignored.update(unread)
    return [f"Warning: '{node}' is not clamped to data, so it is left out and tells nothing." for node in unread]


def _is_read(node: AnyNode, watched: set[AnyNode]) -> bool:
    return node in watched or any(not is_gathered(child) or _is_read(child, watched) for child in node.children)
