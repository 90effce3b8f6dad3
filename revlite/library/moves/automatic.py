"""Moves for free nodes that the script gave none."""

from dataclasses import replace
from typing import Any

from revlite.errors import RevError, with_article
from revlite.graph.model import Model
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import INTEGER, REAL, REAL_POS, SIMPLEX
from revlite.inference.deferred import Move
from revlite.language.values import printed
from revlite.language.workspace import Workspace

Choice = tuple[str, dict[str, Any]]
MOST_LISTED = 12


def complete_moves(workspace: Workspace, model: Model, given: list[Move]) -> tuple[list[Move], list[str]]:
    """The script's moves with automatic ones added, and lines that say what was added and what stays fixed."""
    empty = [move for move in given if move.takes_additions and not move.added]
    given = [move for move in given if move not in empty]
    moved = set[AnyNode]()
    for proposal in (move.proposal(model) for move in given):
        for node in proposal.nodes:
            if node.clamped:
                raise RevError(f"'{node}' is clamped, so {proposal.name} cannot move it. Remove the move or the clamp.")
        moved.update(proposal.nodes if proposal.weight else ())
    idle = [node for node in model.free if node not in moved and node.latent not in moved]
    choices = [choice for node in idle if not node.pinned for choice in _choices(node)]
    moves = [workspace.call(name, **arguments) for name, arguments in choices]
    lines = [f"Left out, since nothing was added to it: {move.name}." for move in empty]
    if fixed := [str(node) for node in idle if node.pinned]:
        lines.append(f"Fixed by setValue, with no move: {', '.join(_shortened(fixed))}.")
    if choices:
        lines += ["Automatic moves:", *(f"  {line}" for line in _shortened(list(map(_as_rev, choices))))]
    return [*given, *(replace(move, settings=move.settings | {"adapts": True}) for move in moves)], lines


def _choices(x: AnyNode) -> list[Choice]:
    own = x.law.automatic_moves(x)
    return moves_by_type(x) if own is None else own


def moves_by_type(x: AnyNode) -> list[Choice]:
    if x.type.is_a(SIMPLEX):
        return [("mvBetaSimplex", {"x": x, "alpha": 10.0, "weight": len(x.value)})]
    if x.type.is_a(REAL):
        return [("mvSlideBactrian", {"x": x}), *[("mvScaleBactrian", {"x": x})] * x.type.is_a(REAL_POS)]
    if x.type.is_a(INTEGER):
        return [("mvRandomGeometricWalk", {"x": x})]
    if x.type.is_a(REAL.vector):
        names = ["mvVectorSingleElementSlide", *["mvVectorSingleElementScale"] * x.type.is_a(REAL_POS.vector)]
        return [(name, {"x": x, "weight": len(x.value)}) for name in names]
    raise RevError(
        f"'{x}' has no move, and there is no automatic one for {with_article(x.type)}. "
        "Give it a move, clamp it, or fix it with setValue."
    )


def _as_rev(choice: Choice) -> str:
    name, arguments = choice
    shown = (f"{label}={each if isinstance(each, Node) else printed(each)}" for label, each in arguments.items())
    return f"moves.append({name}({', '.join(shown)}))"


def _shortened(lines: list[str]) -> list[str]:
    return lines if len(lines) <= MOST_LISTED else [*lines[:MOST_LISTED], f"# and {len(lines) - MOST_LISTED} more"]
