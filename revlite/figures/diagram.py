"""The graphical model: nodes in layers from parents down to children, with plates. Lengths are in inches."""

import itertools
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

import numpy as np

from revlite.figures.colours import GREY
from revlite.figures.model import Arrow, Axis, Badge, Figure, Line, Mark, Numbers, Panel, Pen, Role, Text

_LAYER, _HEIGHT, _GAP, _PADDING = 1.35, 0.72, 0.3, 0.2
_ROLES: tuple[Role, ...] = ("constant", "stochastic", "deterministic", "clamped")


@dataclass(frozen=True)
class Vertex:
    name: str
    role: Role
    parents: tuple[int, ...] = ()  # places in the list of vertices
    caption: str = ""
    plate: str = ""  # vertices with the same words here share a plate


@dataclass(eq=False)
class _Box:
    """A node, a bend of an arrow that passes through a layer, or a plate, whose members' `x` count from its own."""

    layers: range
    width: float
    plate: str = ""
    x: float = 0.0
    neighbours: list["_Box"] = field(default_factory=list)
    members: list["_Box"] = field(default_factory=list)


def graphical_model(vertices: list[Vertex]) -> Figure:
    layers = _layers(vertices)
    boxes = [_Box(range(at, at + 1), _width(vertex), vertex.plate) for vertex, at in zip(vertices, layers, strict=True)]
    edges = [(parent, child) for child, vertex in enumerate(vertices) for parent in vertex.parents]
    routes = [_route(boxes[parent], boxes[child]) for parent, child in edges]
    plates = _arrange(boxes + [bend for route in routes for bend in route[1:-1]])
    badges = [
        Badge(box.x, -_LAYER * box.layers[0], box.width, _height(vertex), vertex.role, vertex.name, vertex.caption)
        for vertex, box in zip(vertices, boxes, strict=True)
    ]
    marks: list[Mark] = [mark for plate in plates for mark in _plate_marks(plate)]
    marks += [_arrow(route, badges[a], badges[b], badges) for route, (a, b) in zip(routes, edges, strict=True)]
    everything = [*plates, *boxes, *itertools.chain(*routes)]
    left, right = min(box.x - box.width / 2 for box in everything), max(box.x + box.width / 2 for box in everything)
    middle, half = (left + right) / 2, max(right - left, 6.4) / 2 + 0.2
    bottom = -_LAYER * max(layers) - 1.35
    for place, role in zip((-3.0, -1.55, 0.0, 1.8), _ROLES, strict=True):
        marks += [
            Badge(middle + place, bottom + 0.2, 0.22, 0.22, role),
            Text(middle + place + 0.1, bottom + 0.2, role, 1),
        ]
    across, up = Axis(limits=(middle - half, middle + half), shown=False), Axis(limits=(bottom, 0.65), shown=False)
    panel = Panel([*marks, *badges], x=across, y=up, to_scale=True)
    return Figure([panel], inches=(2 * half + 0.2, 0.85 - bottom), text_rows=round(4.5 * (0.65 - bottom)))


def _width(vertex: Vertex) -> float:
    words = max(0.125 * len(vertex.name), 0.08 * len(vertex.caption))
    return max(_height(vertex), words + (0.15 if vertex.role == "constant" else 0.3))


def _height(vertex: Vertex) -> float:
    return 0.8 * _HEIGHT if vertex.role == "constant" else _HEIGHT


def _layers(vertices: list[Vertex]) -> list[int]:
    """Each vertex sits just above its highest child; one without children, just below its lowest parent."""
    order = list(TopologicalSorter({at: vertex.parents for at, vertex in enumerate(vertices)}).static_order())
    layers = [0] * len(vertices)
    children: list[list[int]] = [[] for _ in vertices]
    for at in order:
        for parent in vertices[at].parents:
            layers[at] = max(layers[at], layers[parent] + 1)
            children[parent].append(at)
    for at in reversed(order):
        layers[at] = min((layers[child] - 1 for child in children[at]), default=layers[at])
    return layers


def _route(parent: _Box, child: _Box) -> list[_Box]:
    plate = parent.plate if parent.plate == child.plate else ""
    bends = [_Box(range(at, at + 1), 0.0, plate) for at in range(parent.layers.stop, child.layers.start)]
    route = [parent, *bends, child]
    for above, below in itertools.pairwise(route):
        above.neighbours.append(below)
        below.neighbours.append(above)
    return route


def _arrange(boxes: list[_Box]) -> list[_Box]:
    """Draws each box towards its neighbours, again and again, while a plate moves as one. Returns the plates."""
    plates = []
    for words in dict.fromkeys(box.plate for box in boxes if box.plate):
        members = [box for box in boxes if box.plate == words]
        layers = [member.layers[0] for member in members]
        plates.append(_Box(range(min(layers), max(layers) + 1), 0.0, words, members=members))
    for _ in range(60):
        for box in boxes:
            if box.neighbours:
                box.x = 0.3 * box.x + 0.7 * sum(other.x for other in box.neighbours) / len(box.neighbours)
        for plate in plates:
            _separate(plate.members)
            left = min(member.x - member.width / 2 for member in plate.members)
            right = max(member.x + member.width / 2 for member in plate.members)
            plate.x, plate.width = (left + right) / 2, max(right - left, 0.09 * len(plate.plate)) + 2 * _PADDING
        before = [plate.x for plate in plates]
        _separate([box for box in boxes if not box.plate] + plates)
        for plate, was in zip(plates, before, strict=True):
            for member in plate.members:
                member.x += plate.x - was
    return plates


def _separate(boxes: list[_Box]) -> None:
    """Ends all overlaps and keeps the order: the mean of pushing boxes to the right and pushing them to the left."""
    ordered = sorted(boxes, key=lambda box: box.x)
    pushed = dict.fromkeys(boxes, 0.0)
    for way in (1, -1):
        taken: dict[int, float] = {}
        for box in ordered[::way]:
            x = max([way * box.x, *(taken[at] + box.width / 2 for at in box.layers if at in taken)])
            taken.update(dict.fromkeys(box.layers, x + box.width / 2 + _GAP))
            pushed[box] += way * x / 2
    for box in boxes:
        box.x = pushed[box]


def _plate_marks(plate: _Box) -> list[Mark]:
    left, right = plate.x - plate.width / 2, plate.x + plate.width / 2
    top, bottom = -_LAYER * plate.layers[0] + 0.52, -_LAYER * plate.layers[-1] - 0.68
    outline = Line(
        np.array([left, right, right, left, left]), np.array([top, top, bottom, bottom, top]), Pen(GREY, 1.5)
    )
    return [outline, Text(right, bottom, plate.plate, side=-1, lift=1, size=11, colour=GREY)]


def _arrow(route: list[_Box], parent: Badge, child: Badge, badges: list[Badge]) -> Arrow:
    """Straight if that meets no other node; else through the bends, with the corners rounded."""
    x, y = np.linspace(parent.x, child.x, 300), np.linspace(parent.y, child.y, 300)
    if any(_inside(badge, x, y, 0.08).any() for badge in badges if child.y < badge.y < parent.y):
        way = [(parent.x, parent.y)]
        way += [(bend.x, -_LAYER * bend.layers[0] + rise) for bend in route[1:-1] for rise in (0.4, -0.4)]
        points = np.array([*way, (child.x, child.y)])
        for _ in range(4):
            cut = np.stack([0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], axis=1)
            points = np.vstack([points[:1], cut.reshape(-1, 2), points[-1:]])
        y = np.linspace(parent.y, child.y, 100 * len(route))
        x = np.interp(-y, -points[:, 1], points[:, 0])
    outside = ~_inside(parent, x, y, 0.0) & ~_inside(child, x, y, 0.0)
    return Arrow(x[outside], y[outside])


def _inside(badge: Badge, x: Numbers, y: Numbers, margin: float) -> np.typing.NDArray[np.bool_]:
    across, up = abs(x - badge.x) / (badge.width / 2 + margin), abs(y - badge.y) / (badge.height / 2 + margin)
    return (np.maximum(across, up) if badge.role == "constant" else np.hypot(across, up)) < 1


def dot_text(vertices: list[Vertex], background: str) -> str:
    """The same graph in Graphviz's language."""
    looks = {
        "constant": "shape=box, style=filled, fillcolor=white",
        "deterministic": 'shape=oval, style="dashed,filled", fillcolor=white',
        "stochastic": "shape=oval, style=filled, fillcolor=white",
        "clamped": "shape=oval, style=filled, fillcolor=gray",
    }
    lines = ["digraph REVDAG {", f"    graph [bgcolor={_quoted(background)}, pad=0.25];"]
    for at, vertex in enumerate(vertices):
        label = "\n".join(filter(None, [vertex.name, vertex.caption]))
        lines.append(f"    n{at} [label={_quoted(label)}, {looks[vertex.role]}];")
    lines += [f"    n{parent} -> n{at};" for at, vertex in enumerate(vertices) for parent in vertex.parents]
    return "\n".join([*lines, "}", ""])


def _quoted(words: str) -> str:
    return '"' + words.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;").replace("\n", "\\n") + '"'
