"""Moves for all other nodes: each alone, in blocks that learn their correlations, and with the effects they draw."""

import math

import numpy as np

from revlite.graph.node import AnyNode
from revlite.graph.types import REAL, SIMPLEX
from revlite.graph.vectors import leaves
from revlite.library.automatic.draws import gains_from_draws
from revlite.library.automatic.effects import influences
from revlite.library.automatic.plan import UNLABELLED, Plan, sources
from revlite.library.moves.by_type import Arguments

BLOCK = 40  # numbers; larger blocks learn slowly and are seldom accepted
LARGEST_BLOCK = 200  # numbers; a larger node is in no block
CROWD = 12  # a longer vector gets blocks of its own, if the model is too large for one
MOST_CROWDS = 3  # whose level moves with the other parameters
SHARE_ALONE = 0.25  # of their usual weight, for costly or many nodes that a block moves too


def choose_for_numbers(plan: Plan) -> None:
    """Nodes that a phylogenetic likelihood reads are costly to move, and are kept apart from the cheap ones.

    The weights of cheap moves are only a first guess, which the run corrects.
    """
    read = set(sources(node.parents[0] for node in plan.alignments))
    joined = [node for node in plan.waiting if node in plan.continuous]
    costly, cheap = [node for node in joined if node in read], [node for node in joined if node not in read]
    _add_costly_blocks(plan, costly, cheap)
    _add_cheap_blocks(plan, cheap)
    for effects in plan.model.named.values():
        for x, shift, stretch in influences(plan, effects):
            how = {"shift": shift} if shift else {"stretch": stretch}
            plan.add("mvWithEffects", {"x": x, "effects": effects} | how, 2 if read else 0.5)
    for node in filter(gains_from_draws, plan.waiting):
        plan.add("mvIidPrior", {"x": node}, 1)
    factors = dict.fromkeys(cheap, 2.0 if read else SHARE_ALONE if _size(cheap) > BLOCK else 1.0)
    factors |= dict.fromkeys(costly, SHARE_ALONE if len(costly) > 1 or plan.scaling else 1.0)
    for node in list(plan.waiting):
        plan.add_own_moves(node, factors.get(node, 1.0) if _size([node]) <= LARGEST_BLOCK else 1.0)


def _add_costly_blocks(plan: Plan, nodes: list[AnyNode], cheap: list[AnyNode]) -> None:
    """On a time tree they get fewer tries, since its ages and rates are slower than they are."""
    crowd = plan.scaling.get("together")
    share = 0.5 if any(law.tree.value.clock for law in plan.likelihoods) else 1
    crowds, others = _crowds(plan, [node for node in nodes if node is not crowd])
    levels = [plan.scaling | _rider(plan, crowd, cheap)] if crowd else []
    for block, level in _joint_moves(others, levels + _levels(crowds)):
        plan.add("mvLearnedJoint", {UNLABELLED: block} | level, max(3, share * _size(block)))
    for block in (block for each in crowds for block in _blocks(leaves(each))):
        plan.add("mvLearnedJoint", {UNLABELLED: block}, _size(block) / 4)


def _add_cheap_blocks(plan: Plan, nodes: list[AnyNode]) -> None:
    crowds, others = _crowds(plan, nodes)
    for block, level in _joint_moves(others, _levels(crowds)):
        plan.add("mvLearnedJoint", {UNLABELLED: block} | level, 2)
    for block in (block for each in crowds for block in _blocks(leaves(each))):
        plan.add("mvLearnedJoint", {UNLABELLED: block}, 3)
    if BLOCK < _size(nodes) <= LARGEST_BLOCK and len(nodes) > 1:
        plan.add("mvLearnedJoint", {UNLABELLED: nodes}, 2)


def _levels(crowds: list[AnyNode]) -> list[Arguments]:
    return [{"together": crowd} for crowd in crowds[:MOST_CROWDS]]


def _joint_moves(nodes: list[AnyNode], levels: list[Arguments]) -> list[tuple[list[AnyNode], Arguments]]:
    """The first block moves with each level in turn, and the others alone."""
    first, *later = _blocks(nodes) or [[]]
    moves = [(first, level) for level in levels or [{}]] + [(block, {}) for block in later]
    return [(block, level) for block, level in moves if level or _size(block) > 1]


def _rider(plan: Plan, crowd: AnyNode, outside: list[AnyNode]) -> Arguments:
    """A parameter outside the block that would hold the crowd's level back, unless it went along."""
    for x, shift, _ in influences(plan, crowd):
        if shift and x in outside:
            return {"along": x} | ({} if shift == 1 else {"shift": shift})
    return {}


def _crowds(plan: Plan, nodes: list[AnyNode]) -> tuple[list[AnyNode], list[AnyNode]]:
    """If these nodes are too many for one block: the long vectors that are made of them, and the other nodes."""
    crowds, left = [], set(nodes)
    for vector in plan.model.named.values() if _size(nodes) > BLOCK else ():
        if vector.type.is_a(REAL.vector) and not vector.type.is_a(SIMPLEX) and plan.varies(vector):
            parts = leaves(vector)
            if _size(parts) > CROWD and left.issuperset(parts):
                crowds.append(vector)
                left.difference_update(parts)
    return crowds, [node for node in nodes if node in left]


def _size(nodes: list[AnyNode]) -> int:
    return sum(np.size(node.value) for node in nodes)


def _blocks(nodes: list[AnyNode]) -> list[list[AnyNode]]:
    """Of about equal size, in the order of the script, which tends to keep related nodes together."""
    nodes = [node for node in nodes if _size([node]) <= LARGEST_BLOCK]
    total, end = _size(nodes), 0
    count, blocks = math.ceil(total / BLOCK), dict[int, list[AnyNode]]()
    for node in nodes:
        end += _size([node])
        blocks.setdefault((end - 1) * count // total, []).append(node)
    return list(blocks.values())
