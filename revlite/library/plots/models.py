"""Pictures of a model's graph."""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

import numpy as np

from revlite.errors import RevError
from revlite.figures.diagram import Vertex, dot_text, graphical_model
from revlite.figures.model import Figure, Role
from revlite.files import write_text
from revlite.graph.annotations import Bool, String
from revlite.graph.model import Model
from revlite.graph.node import AnyNode
from revlite.inference.monitors import has_named_elements
from revlite.language.declare import action
from revlite.language.workspace import Workspace
from revlite.library.analyses.examples import COIN
from revlite.library.general.tables import File
from revlite.library.inspection import named_relatives
from revlite.library.plots.easel import picture

MOST_DRAWN, LONGEST_CAPTION = 100, 20
COUNTERS = "ijklmn"


@picture("plot", "main", "mu ~ dnNormal(0, 10); for (i in 1:5) x[i] ~ dnNormal(mu, 1); plot(model(mu))")
def plot_model(x: Model) -> Figure:
    """Draws the graphical model: its named nodes, with those that a loop made folded into a plate."""
    loops: dict[tuple[str, Role, str], list[AnyNode]] = defaultdict(list)
    for node in x.nodes:
        if _is_drawn(node):
            loops[re.sub(r"\d+\]", "]", node.name), _role(node), _kind(node)].append(node)
    groups = list(loops.values())
    if not 0 < len(groups) <= MOST_DRAWN:
        raise RevError(
            f"A picture holds from 1 to {MOST_DRAWN} named nodes, and this model has {len(groups)} with loops folded. "
            'Use .graph("model.dot") and Graphviz.'
        )
    place = {node: at for at, group in enumerate(groups) for node in group}
    parents = {at: {place[each] for each in _drawn_parents(group)} for at, group in enumerate(groups)}
    _break_cycles(parents)
    return graphical_model([_folded(group, tuple(sorted(parents[at]))) for at, group in enumerate(groups)])


@action("graph", example=COIN + 'mymodel = model(p); mymodel.graph("model.dot")')
def graph(workspace: Workspace, model: Model, file: File, verbose: Bool = False, bg: String = "white") -> None:
    """Writes the model's named nodes as a Graphviz file with the background `bg`; with `verbose`, all its nodes."""
    place = {node: at for at, node in enumerate(node for node in model.nodes if verbose or node.name)}
    vertices = []
    for node in place:
        parents = dict.fromkeys(node.parents if verbose else named_relatives(node, "parents"))
        name, caption = (node.name, _caption(node)) if node.name else (_kind(node) or _caption(node), "")
        vertices.append(Vertex(name, _role(node), tuple(place[each] for each in parents if each in place), caption))
    write_text(workspace.destination(file), dot_text(vertices, bg))


def _is_drawn(node: AnyNode) -> bool:
    """Not a vector whose elements are drawn, nor a distribution that was given a name."""
    return bool(node.name) and not has_named_elements(node) and not node.type.linked


def _drawn_parents(group: list[AnyNode]) -> list[AnyNode]:
    found, pending = set[AnyNode](), list(group)
    while pending:
        fresh = set(pending.pop().parents) - found
        found |= fresh
        pending += [node for node in fresh if not _is_drawn(node)]
    return list(filter(_is_drawn, found))


def _break_cycles(parents: dict[int, set[int]]) -> None:
    """Folding x[i] into x[i - 1] makes a cycle. Its arrow to the earliest node is left out."""
    while True:
        try:
            return TopologicalSorter(parents).prepare()
        except CycleError as error:
            cycle = error.args[1]
            child, parent = min(zip(cycle[1:], cycle, strict=False))
            parents[child].remove(parent)


def _folded(group: list[AnyNode], parents: tuple[int, ...]) -> Vertex:
    first = group[0]
    if len(group) == 1:
        return Vertex(first.name, _role(first), parents, _caption(first))
    indices = np.array([re.findall(r"\[(\d+)\]", node.name) for node in group], dtype=np.int64)
    name = first.name.partition("[")[0]
    ranges: list[str] = []
    for depth, (low, high) in enumerate(zip(indices.min(axis=0), indices.max(axis=0), strict=True)):
        counter = COUNTERS[len(ranges) % len(COUNTERS)]
        name += f"[{counter if high > low else indices[0, depth]}]"
        ranges += [f"{counter} in {low}:{high}"] if high > low else []
    return Vertex(name, _role(first), parents, _kind(first), ", ".join(ranges))


def _role(node: AnyNode) -> Role:
    if node.is_stochastic:
        return "clamped" if node.clamped else "stochastic"
    return "deterministic" if node.rule else "constant"


def _kind(node: AnyNode) -> str:
    """The name of the node's distribution or function, if it is a word."""
    source = node.parents[0] if node.is_stochastic else node
    while source.rule and not source.rule.name and source.parents:
        source = source.parents[0]
    name = source.rule.name if source.rule else ""
    if node.is_stochastic and not name.startswith("dn"):  # as from fitPrior
        name = next(iter(re.findall(r"^dn\w+", str(node.law))), name)
    return name if name[:1].isalpha() or not node.name else ""


def _caption(node: AnyNode) -> str:
    """The node's distribution, formula or value, if that is short."""
    if not node.rule and not node.type.dtype:
        return ""
    formula = node.formula() if node.rule else f"{node.value:.4g}"
    kind = _kind(node)
    return formula if len(formula) <= LONGEST_CAPTION else kind if kind.startswith(("dn", "fn")) else ""
