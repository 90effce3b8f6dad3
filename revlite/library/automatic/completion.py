"""Completes a script's moves, and says what was added and what was left."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from revlite.errors import RevError
from revlite.graph.call import value_of
from revlite.graph.model import Model
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import REAL_POS
from revlite.graph.vectors import leaves
from revlite.inference.deferred import Move, Start
from revlite.language.workspace import Workspace
from revlite.library.automatic.clocks import choose_for_clocks
from revlite.library.automatic.numbers import choose_for_numbers
from revlite.library.automatic.plan import UNLABELLED, Plan
from revlite.library.automatic.script import as_rev
from revlite.library.automatic.trees import choose_for_trees
from revlite.library.moves.by_type import Choice

MOST_NAMES, MOST_LINES = 12, 100
SCALINGS = ("mvScale", "mvScaleBactrian", "mvVectorScale", "mvUpDownScale")
LEARNERS = ("mvLearnedJoint", "mvLearnedTreeScale")  # propose nothing until other moves have shown them the way


def complete_moves(workspace: Workspace, model: Model, given: list[Move]) -> tuple[list[Move], list[Start], list[str]]:
    """The script's moves with automatic ones added, their starts, and lines on what was added and what stays fixed."""
    void = {move: reason for move in given if (reason := _why_void(model, move))}
    lines = [f"Left out, since {reason}: {move.name}." for move, reason in void.items()]
    given = [move for move in given if move not in void]
    movers = _movers(model, given)
    free = [node for node in model.free if node not in model.ignored]
    idle = [node for node in free if all(name in LEARNERS for name in movers[node] | movers[node.latent])]
    if fixed := [node for node in idle if node.pinned and not movers[node]]:
        lines.append(f"Fixed by setValue, with no move: {_names(fixed)}.")
    only_scaled = (node for node in free if movers[node] and movers[node].issubset(SCALINGS))
    if signed := _names(filter(_has_either_sign, only_scaled)):
        lines.append(f"Warning: scaling never changes a sign, but the prior allows either for {signed}. Add mvSlide.")
    if not (ours := [node for node in idle if movers[node] or not node.pinned]):
        return given, [], lines
    plan = Plan(model, ours)
    choose_for_trees(plan)
    choose_for_clocks(plan)
    choose_for_numbers(plan)
    if script := as_rev(model, plan.choices):
        cut = [f"# and {len(script) - MOST_LINES} more, without which these are not enough"]
        shown = script if len(script) <= MOST_LINES else script[:MOST_LINES] + cut
        lines += ["Automatic moves:", *(f"  {line}" for line in shown)]
    return [*given, *(_made(workspace, choice) for choice in plan.choices)], plan.starts, lines


def _movers(model: Model, moves: list[Move]) -> defaultdict[AnyNode | None, set[str]]:
    """For each node, the names of the moves that change it."""
    movers = defaultdict[AnyNode | None, set[str]](set)
    for proposal in (move.proposal(model) for move in moves):
        for node in proposal.nodes:
            if node.clamped:
                raise RevError(f"'{node}' is clamped, so {proposal.name} cannot move it. Remove the move or the clamp.")
            if proposal.weight:
                movers[node].add(proposal.name)
    return movers


def _why_void(model: Model, move: Move) -> str:
    """Why a move has nothing to change; empty if it has."""
    if move.takes_additions and not move.added:
        return "nothing was added to it"
    target = move.arguments[0] if move.arguments else None
    if isinstance(target, Node) and not any(leaf.is_stochastic for leaf in leaves(model.find(target))):
        return f"'{target}' is no longer stochastic"
    return ""


def _has_either_sign(node: AnyNode) -> bool:
    lower, upper = map(value_of, node.law.bounds)
    return not node.type.is_a(REAL_POS) and bool(np.any(np.less(lower, 0) & np.greater(upper, 0)))


def _names(nodes: Iterable[AnyNode]) -> str:
    names = list(map(str, nodes))
    return ", ".join(names[:MOST_NAMES]) + f" and {len(names) - MOST_NAMES} more" * (len(names) > MOST_NAMES)


def _made(workspace: Workspace, choice: Choice) -> Move:
    name, labelled = choice[0], dict(choice[1])
    move: Move = workspace.call(name, *labelled.pop(UNLABELLED, ()), **labelled)
    return replace(move, settings=move.settings | {"adapts": True, "is_automatic": True})
