"""Completes a script's moves, and says in Rev what was added."""

import itertools
import re
from dataclasses import replace
from typing import Any

import numpy as np

from revlite.errors import RevError
from revlite.graph.call import value_of
from revlite.graph.model import Model
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import REAL_POS
from revlite.graph.vectors import leaves
from revlite.inference.deferred import Move, Start
from revlite.language.values import printed
from revlite.language.workspace import Workspace
from revlite.library.automatic.clocks import choose_for_clocks
from revlite.library.automatic.numbers import choose_for_numbers
from revlite.library.automatic.plan import ADDED, UNLABELLED, Plan
from revlite.library.automatic.trees import choose_for_trees
from revlite.library.moves.by_type import Choice

MOST_FIXED = 12
SCALINGS = ("mvScale", "mvScaleBactrian", "mvVectorScale", "mvUpDownScale")
MOST_LINES = 60
LAST_INDEX = re.compile(r"\[(\d+)\](?=[,)])")


def complete_moves(workspace: Workspace, model: Model, given: list[Move]) -> tuple[list[Move], list[Start], list[str]]:
    """The script's moves with automatic ones added, their starts, and lines on what was added and what stays fixed."""
    void = {move: reason for move in given if (reason := _why_void(model, move))}
    given = [move for move in given if move not in void]
    moved, not_only_scaled = set[AnyNode](), set[AnyNode]()
    for proposal in (move.proposal(model) for move in given):
        for node in proposal.nodes:
            if node.clamped:
                raise RevError(f"'{node}' is clamped, so {proposal.name} cannot move it. Remove the move or the clamp.")
        moved.update(proposal.nodes if proposal.weight else ())
        not_only_scaled.update(() if proposal.name in SCALINGS else proposal.nodes)
    idle = [node for node in model.free if node not in moved and node.latent not in moved]
    choices, starts = _choose(model, [node for node in idle if not node.pinned])
    lines = [f"Left out, since {reason}: {move.name}." for move, reason in void.items()]
    if fixed := [str(node) for node in idle if node.pinned]:
        lines.append(f"Fixed by setValue, with no move: {', '.join(_shortened(fixed, MOST_FIXED))}.")
    scaled = moved - not_only_scaled
    if signed := [str(node) for node in model.free if node in scaled and _has_either_sign(node)]:
        names = ", ".join(_shortened(signed, MOST_FIXED))
        lines.append(f"Warning: scaling never changes a sign, but the prior allows either for {names}. Add mvSlide.")
    if choices:
        script = _in_loops([line for choice in choices for line in _as_rev(choice)])
        lines += ["Automatic moves:", *(f"  {line}" for line in _shortened(script, MOST_LINES))]
    return [*given, *(_made(workspace, choice) for choice in choices)], starts, lines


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


def _choose(model: Model, free: list[AnyNode]) -> tuple[list[Choice], list[Start]]:
    if not free:
        return [], []
    plan = Plan(model, free)
    choose_for_trees(plan)
    choose_for_clocks(plan)
    choose_for_numbers(plan)
    return plan.choices, plan.starts


def _made(workspace: Workspace, choice: Choice) -> Move:
    name, labelled = choice[0], dict(choice[1])
    unlabelled, added = labelled.pop(UNLABELLED, ()), labelled.pop(ADDED, ())
    move: Move = workspace.call(name, *unlabelled, **labelled)
    return replace(move, added=tuple(added), settings=move.settings | {"adapts": True, "is_automatic": True})


def _as_rev(choice: Choice) -> list[str]:
    name, labelled = choice[0], dict(choice[1])
    unlabelled, added = labelled.pop(UNLABELLED, ()), labelled.pop(ADDED, ())
    arguments = [*map(str, unlabelled), *(f"{label}={_shown(each)}" for label, each in labelled.items())]
    call = f"{name}({', '.join(arguments)})"
    if not added:
        return [f"moves.append({call})"]
    additions = (f"up_down.addVariable({node}, up={printed(up)})" for node, up in added)
    return [f"up_down = {call}", *additions, "moves.append(up_down)"]


def _shown(argument: Any) -> str:
    return str(argument) if isinstance(argument, Node) else printed(argument)


def _in_loops(lines: list[str]) -> list[str]:
    """Lines that differ only in one index become a loop over each run of indices, in the place of the first."""
    indices: dict[str, list[int]] = {}
    for line in lines:
        found = LAST_INDEX.findall(line)
        is_indexed = len(found) == 1 and line.startswith("moves")
        pattern = LAST_INDEX.sub("[#]", line) if is_indexed else f"{line}\n{len(indices)}"
        indices.setdefault(pattern, []).append(int(found[0]) if is_indexed else 0)
    looped = []
    for pattern, numbers in indices.items():
        for _, run in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
            first, *others = (number for _, number in run)
            line = pattern.partition("\n")[0].replace("[#]", "[i]" if others else f"[{first}]")
            looped.append(f"for (i in {first}:{others[-1]}) {line}" if others else line)
    return looped


def _shortened(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"# and {len(lines) - most} more"]
