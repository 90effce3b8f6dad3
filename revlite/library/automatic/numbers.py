"""Moves for all other nodes: each alone, in blocks that learn their correlations, and with the effects they draw."""

from typing import Any

import numpy as np

from revlite.graph.node import AnyNode
from revlite.graph.types import REAL, SIMPLEX
from revlite.graph.vectors import leaves
from revlite.library.automatic.draws import gains_from_draws
from revlite.library.automatic.effects import influences
from revlite.library.automatic.plan import UNLABELLED, Plan, sources
from revlite.library.phylo.substitution.ctmc import PhyloCTMC

BLOCK = 40  # numbers; larger blocks learn slowly and are seldom accepted
LARGEST_NODE = 200  # numbers; a larger one is in no block
CROWD = 12  # a longer vector gets blocks of its own, if the model is too large for one
MOST_CROWDS = 3  # whose level moves with the other parameters
SHARE_ALONE = 0.25  # of their usual weight, for costly or many nodes that a block moves too


def choose_for_numbers(plan: Plan) -> None:
    """Nodes that a phylogenetic likelihood reads are costly to move, and are kept apart from the cheap ones."""
    laws = [node.parents[0] for node in plan.model.stochastic if isinstance(node.law, PhyloCTMC) and node.clamped]
    read = set(sources(laws))
    joined = [node for node in plan.waiting if node in plan.continuous]
    costly, cheap = [node for node in joined if node in read], [node for node in joined if node not in read]
    level = plan.scaling | _rider(plan, plan.scaling.get("together"), cheap)
    _add_blocks(plan, [node for node in costly if node is not level.get("together")], level, True)
    _add_blocks(plan, cheap, {}, False)
    if BLOCK < _size(cheap) <= LARGEST_NODE:
        plan.add("mvLearnedJoint", {UNLABELLED: cheap}, 2)
    for effects in plan.model.named.values():
        for x, shift, stretch in influences(plan, effects):
            how = {"shift": shift} if shift else {"stretch": stretch}
            plan.add("mvWithEffects", {"x": x, "effects": effects} | how, 2 if read else 0.5)
    factors = dict.fromkeys(cheap, 2.0 if read else SHARE_ALONE if _size(cheap) > BLOCK else 1.0)
    factors |= dict.fromkeys(costly, SHARE_ALONE if len(costly) > 1 or plan.scaling else 1.0)
    for node in filter(gains_from_draws, plan.waiting):
        plan.add("mvIidPrior", {"x": node}, 1)
    for node in list(plan.waiting):
        plan.add_own_moves(node, factors[node] if node in factors and _size([node]) <= LARGEST_NODE else 1.0)


def _rider(plan: Plan, crowd: AnyNode | None, outside: list[AnyNode]) -> dict[str, Any]:
    """A parameter outside the block that would hold the crowd's level back, unless it went along."""
    for x, shift, _ in influences(plan, crowd) if crowd else ():
        if shift and x in outside:
            return {"along": x} | ({} if shift == 1 else {"shift": shift})
    return {}


def _add_blocks(plan: Plan, nodes: list[AnyNode], scaling: dict[str, Any], is_costly: bool) -> None:
    crowds, others = _crowds(plan, nodes) if _size(nodes) > BLOCK else ([], nodes)
    levels = [scaling] * bool(scaling) + [{"together": crowd} for crowd in crowds[:MOST_CROWDS]]
    first, *later = _blocks(others) or [[]]
    for block, level in [*((first, level) for level in levels or [{}]), *((block, {}) for block in later)]:
        if level or _size(block) > 1:
            plan.add("mvLearnedJoint", {UNLABELLED: block} | level, max(1, _size(block) / 2) if is_costly else 2)
    for block in (block for crowd in crowds for block in _blocks(leaves(crowd))):
        plan.add("mvLearnedJoint", {UNLABELLED: block}, _size(block) / 4 if is_costly else 3)


def _crowds(plan: Plan, nodes: list[AnyNode]) -> tuple[list[AnyNode], list[AnyNode]]:
    """The long vectors that are made of these nodes, and the nodes that are in none."""
    crowds, left = [], set(nodes)
    for vector in plan.model.named.values():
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
    nodes = [node for node in nodes if _size([node]) <= LARGEST_NODE]
    ends = np.cumsum([_size([node]) for node in nodes])
    blocks: dict[int, list[AnyNode]] = {}
    for node, end in zip(nodes, ends, strict=True):
        blocks.setdefault((end - 1) * -(-ends[-1] // BLOCK) // ends[-1], []).append(node)
    return list(blocks.values())
