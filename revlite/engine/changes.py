"""Which nodes a run can change, and which of those fit in slots."""

from collections.abc import Iterable, Iterator
from typing import Any

from revlite.engine.slots import fields_of
from revlite.graph.call import Call, Choice, value_of
from revlite.graph.model import Model, ancestry
from revlite.graph.node import AnyNode, Node
from revlite.graph.routine import Compute, Routine
from revlite.graph.vectors import PICKED, is_gathered


def classify(model: Model, moved: set[AnyNode], read_by_moves: list[AnyNode]) -> tuple[set[AnyNode], set[AnyNode]]:
    """What changes, and what of that is formless. A size changes only if it is that of a formless node."""
    changing = _changing(model, moved)
    formless = _formless(model, changing, sampled=ancestry([*model.stochastic, *read_by_moves]))
    sizes = {child for node in formless for child in node.children if _reads_shape(child)}
    return (changing, formless) if sizes <= changing else classify(model, moved | sizes, read_by_moves)


def _formless(model: Model, changing: set[AnyNode], sampled: set[AnyNode]) -> set[AnyNode]:
    """Changing nodes that get no slot: Python recomputes them for whoever reads them.

    Either they have no fixed shape in words, or they need Python and only monitors read them.
    """
    formless = set[AnyNode]()
    for node in model.nodes:
        if node not in changing or not node.rule or node.is_stochastic:
            continue
        if node.type.linked or (not node.type.dtype and fields_of(present(node)) is None):
            formless.add(node)
        elif node not in sampled or not node.type.dtype:
            formula = node.rule.stage(node, changing.__contains__)
            reads = nodes_in(formula) if formula else node.parents
            if (
                (formula is None and (node not in sampled or node.rule.resizes(node)))
                or not has_table(formula)
                or any(parent in formless and not parent.type.linked for parent in reads)
            ):
                formless.add(node)
    return formless


def _changing(model: Model, moved: Iterable[AnyNode]) -> set[AnyNode]:
    changing = set(moved)
    changing |= {node for node in model.stochastic if node.latent in changing and node.law.follows}
    pending = list(changing)
    while pending:
        node = pending.pop()
        for child in node.children:
            reached = [] if _reads_shape(child) else [child]
            if child.is_stochastic and not child.law.follows:
                reached = [each for each in child.children if _reads_law(each, node)]
            pending += [each for each in reached if each not in changing]
            changing.update(reached)
    return changing


def _reads_shape(node: AnyNode) -> bool:
    return bool(node.rule and node.rule.reads_shape)


def _reads_law(node: AnyNode, law: AnyNode) -> bool:
    return bool(node.rule and not is_gathered(node) and node.rule is not PICKED and law in node.rule.inputs(node))


def present(node: AnyNode) -> Any:
    """A node's value. An unfinished vector can only be picked from, so its holes may hold anything."""
    if not is_gathered(node) or not node.stale:
        return node.value
    assert node.rule
    stack = node.rule.stage(node, bool) if node.parents else None
    return node.type.cast([present(element) for element in stack.operands] if stack else [])


def has_table(formula: Call[Any] | None) -> bool:
    """For a choice, whether all that it chooses among are alike."""
    if not isinstance(formula, Choice):
        return True
    vector = formula.operands[0]
    is_numbers = isinstance(vector, Node) and vector.type.element and vector.type.element.dtype
    return bool(is_numbers or fields_of(present(vector) if isinstance(vector, Node) else value_of(vector)))


def nodes_in(operand: Any) -> Iterator[AnyNode]:
    if isinstance(operand, Node):
        yield operand
    elif isinstance(operand, Routine):
        for step in operand.code:
            yield from nodes_in(step.call if isinstance(step, Compute) else step.unless)
    elif isinstance(operand, Call):
        for each in operand.operands:
            yield from nodes_in(each)
