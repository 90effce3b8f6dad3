"""A model: a private copy of the nodes that are connected to some others."""

from collections.abc import Callable, Iterable

from revlite.errors import RevError
from revlite.graph.node import AnyNode, Node, constant
from revlite.graph.types import Type
from revlite.graph.vectors import HOLE, PICKED, is_gathered


class OutsideModel(RevError):
    """A move or monitor names a variable that is not linked to the model."""


class Model:
    """`nodes` lists parents before children, except that a vector may come after a node that picks from it."""

    def __init__(self, roots: Iterable[AnyNode], variables: Iterable[AnyNode]) -> None:
        """Of the `variables` that have a name now, it takes those that are connected to the roots."""
        self.ignored: set[AnyNode] = set()  # data, and alignments that nothing reads, whose density counts 0
        self.copies: dict[AnyNode, AnyNode] = {}  # by the node that each was copied from
        self.nodes: list[AnyNode] = []
        self.named: dict[str, AnyNode] = {}
        self.originals = list(roots)
        self._include(_connected(self.originals, variables))

    def copy(self) -> "Model":
        model = Model(self.nodes, ())
        model.ignored = {model.copies[node] for node in self.ignored}
        model.copies |= {original: model.copies[node] for original, node in self.copies.items()}
        return model

    @property
    def stochastic(self) -> list[AnyNode]:
        return [node for node in self.nodes if node.is_stochastic]

    @property
    def free(self) -> list[AnyNode]:
        return [node for node in self.stochastic if not node.clamped]

    def missed_data(self, variables: Iterable[AnyNode]) -> list[AnyNode]:
        """The variables that are clamped and connected to the originals now, but were not when those were copied."""
        clamped = (node for node in _connected(self.originals, variables) if node.clamped)
        missed = [node for node in clamped if not getattr(self.copies.get(node), "clamped", False)]
        return sorted(missed, key=lambda node: node.serial)

    def find(self, node: AnyNode) -> AnyNode:
        """The model's own version of a node. A constant or a formula over the model's nodes is added if need be."""
        if node in self.copies:
            return self.copies[node]
        pending, missing = [node], set[AnyNode]()
        while pending:
            each = pending.pop()
            if each in self.copies or each in missing or each is HOLE:
                continue
            if each.name in self.named:
                self.copies[each] = self.named[each.name]
            elif each.is_stochastic:
                raise OutsideModel(f"'{each}' is not in the model. Add it, as in model(..., {each}).")
            else:
                missing.add(each)
                pending += each.parents
        self._include(missing, listed=False)
        return self.copies[node]

    def _include(self, originals: set[AnyNode], listed: bool = True) -> None:
        order = _parents_first(originals)
        for original in order:
            self.copies[original] = _lone_copy(original)
        for original in order:
            node = self.copies[original]
            node.parents = [self.copies.get(parent, HOLE) for parent in original.parents]
            node.link()
            node.random = original.random
            self.nodes.append(node)
            if node.name and listed:
                self.named[node.name] = node

    def __str__(self) -> str:
        clamped = len(self.stochastic) - len(self.free)
        return f"Model with {len(self.free)} free and {clamped} clamped stochastic nodes"


MODEL = Type("Model", holds=Model)


def _lone_copy(original: AnyNode) -> AnyNode:
    if original.is_stochastic:
        node: AnyNode = Node(original.value, original.type, original.rule)
    else:  # the old value of a law only tells its class, until it is made anew over the copied parents
        node = Node(original._value, original.type, original.rule)
    node.name, node.span, node.clamped, node.pinned = original.name, original.span, original.clamped, original.pinned
    node.latent = original.latent and constant(original.latent.value)
    if node.latent:
        node.latent.name = f"class of {original.name}"
    return node


def ancestry(nodes: Iterable[AnyNode]) -> set[AnyNode]:
    """These nodes and all their ancestors."""
    return _reached(nodes, lambda node: node.parents)


def _connected(roots: list[AnyNode], variables: Iterable[AnyNode]) -> set[AnyNode]:
    """Through parents and children, but only among what the variables are made of.

    A node that has lost its name stays a child for as long as anything refers to it, such as an earlier model.
    """
    in_use = ancestry([*roots, *variables])
    return _reached(roots, lambda node: [*node.parents, *in_use.intersection(node.children)])


def _reached(starts: Iterable[AnyNode], neighbours: Callable[[AnyNode], Iterable[AnyNode]]) -> set[AnyNode]:
    pending = list(starts)
    found = {HOLE, *pending}
    while pending:
        for neighbour in neighbours(pending.pop()):
            if neighbour not in found:
                found.add(neighbour)
                pending.append(neighbour)
    return found - {HOLE}


def _parents_first(nodes: set[AnyNode]) -> list[AnyNode]:
    """In the order of creation as far as possible, so that the same script gives the same order."""
    order: list[AnyNode] = []
    seen = set[AnyNode]()
    pending = [(node, False) for node in sorted(nodes, key=lambda node: -node.serial)]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            order.append(node)
        elif node not in seen and node in nodes:
            seen.add(node)
            parents = node.parents[1:] if node.rule is PICKED and is_gathered(node.parents[0]) else node.parents
            pending += [(node, True), *((parent, False) for parent in reversed(parents))]
    return order
