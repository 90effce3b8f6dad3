"""A tree from left to right, with names, a scale or an age axis, support, coloured edges, pies and age bars."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from revlite.errors import RevError
from revlite.figures.colours import BLUE, PALE, faded, palette, ramp
from revlite.figures.model import Axis, ColourBar, Figure, Key, Mark, Numbers, Panel, Pen, Pie, Range, Text, Wires
from revlite.figures.scales import round_step, span
from revlite.phylo.tree import Tree

_MOST_NAMES = 500  # a larger tree is drawn without words
_SHADES = 64
_SUPPORT = "#9c2a00"  # dark enough to read on an age bar


def tree_figure(
    tree: Tree, pen: Pen, edge_values: Numbers | None = None, values_title: str = "", notes: bool = True
) -> Figure:
    """With `notes`, the support, age intervals and ancestral states that the tree's notes hold are shown."""
    tips, named = tree.n_tips, tree.n_tips <= _MOST_NAMES
    x, y = _places(tree)
    row = float(np.clip(330 / tips, 9.0, 44.0)) if named else 800 / tips  # points from one tip to the next
    size = min(0.8 * row, 14.0)
    pen = Pen(pen.colour, pen.width * float(np.clip(row / 18, 0.15, 1)), pen.dash)
    panel = Panel(x=Axis("Age", backwards=True) if tree.clock else Axis(shown=False), y=Axis(shown=False))
    if notes and tree.clock:
        panel.marks += _age_bars(tree, y, 0.5 * size)
    if edge_values is None:
        panel.marks.append(_edges(tree, np.arange(tree.root), x, y, pen))
    else:
        panel.colour_bar = ColourBar(values_title, *span(edge_values))
        panel.marks += _coloured_edges(tree, x, y, edge_values, panel.colour_bar, pen)
    pies = _add_pies(panel, tree, x, y, min(0.95 * row, 24.0)) if notes else False
    if named and notes and not pies:
        panel.marks += _support(tree, x, y, 0.75 * size)
    if named:
        gap = " " if pies else ""
        panel.marks += [Text(x[i], y[i], gap + name, 1, size=size, italic=True) for i, name in enumerate(tree.names)]
    rows_a_tip, below = 2 if tips <= 16 else 1, 1
    if tree.has_lengths and not tree.clock and x.max() > 0:
        below = max(2, round(30 / row))
        panel.marks += _scale_bar(float(x.max()), 1.0 - below - (0.3 if below > 2 else 0))
    panel.y.limits = (-float(below), float(tips))
    inches = 8.0, max(4.5, (row * (tips + below)) / 72 + (1.0 if tree.clock else 0.4))
    return Figure([panel], inches=inches, text_rows=rows_a_tip * (tips + below) + 1 if named else 60)


def _places(tree: Tree) -> tuple[Numbers, Numbers]:
    """Tips go from the top in the order of the Newick text."""
    y, steps = np.zeros(tree.n_nodes), np.zeros(tree.n_nodes)
    row = tree.n_tips
    for node in tree.postorder():
        if children := tree.children(node):
            y[node], steps[node] = (y[children[0]] + y[children[-1]]) / 2, steps[children].min() - 1
        else:
            row -= 1
            y[node] = row
    return tree.arrays.age if tree.clock else tree.depths() if tree.has_lengths else steps, y


def _edges(tree: Tree, nodes: np.typing.NDArray[np.int64], x: Numbers, y: Numbers, pen: Pen) -> Wires:
    """The elbow from each of `nodes` to its parent."""
    parents, gaps = tree.arrays.parent[nodes], np.full(len(nodes), np.nan)
    across = np.column_stack([x[parents], x[parents], x[nodes], gaps])
    return Wires(across.ravel(), np.column_stack([y[parents], y[nodes], y[nodes], gaps]).ravel(), pen)


def _coloured_edges(tree: Tree, x: Numbers, y: Numbers, values: Numbers, bar: ColourBar, pen: Pen) -> list[Mark]:
    if len(values) not in (tree.root, tree.n_nodes):
        raise RevError(f"The tree has {tree.root} edges, but there are {len(values)} values to colour them by.")
    shades = np.rint(_SHADES * (values[: tree.root] - bar.low) / (bar.high - bar.low))
    return [
        _edges(tree, np.flatnonzero(shades == shade), x, y, Pen(ramp(shade / _SHADES), 1.8 * pen.width, pen.dash))
        for shade in np.unique(shades)
    ]


def _scale_bar(depth: float, y: float) -> list[Mark]:
    length = round_step(depth, 6)
    return [Wires(np.array([0, length]), np.full(2, y), Pen(width=1.5)), Text(length, y, f"{length:g}", side=1)]


def _note(tree: Tree, node: int, name: str) -> str:
    return tree.node_notes.get(node, {}).get(name) or tree.branch_notes.get(node, {}).get(name, "")


def _numbers(note: str) -> list[float]:
    """The numbers of a note such as `0.5` or `{1,2}`; none if it holds anything else."""
    try:
        return [float(word) for word in note.strip('{}"').split(",")]
    except ValueError:
        return []


def _support(tree: Tree, x: Numbers, y: Numbers, size: float) -> list[Mark]:
    """Each inner node's posterior probability or, failing that, its label."""
    marks: list[Mark] = []
    for node in range(tree.n_tips, tree.root):
        posterior = _numbers(_note(tree, node, "posterior"))
        if words := f"{posterior[0]:.2f}" if posterior else tree.labels.get(node, ""):
            marks.append(Text(x[node], y[node], words, side=1, size=size, colour=_SUPPORT, may_move=True))
    return marks


def _age_bars(tree: Tree, y: Numbers, width: float) -> list[Mark]:
    intervals: dict[int, Range] = {}
    for node, notes in tree.node_notes.items():
        for name, note in notes.items():
            if name.startswith(("age_", "height_")) and name.endswith("HPD") and len(ends := _numbers(note)) == 2:
                intervals[node] = ends[0], ends[1]
    across = np.array([(*ends, np.nan) for ends in intervals.values()]).ravel()
    pen = Pen(faded(BLUE, 0.3), width)
    return [Wires(across, np.repeat(y[list(intervals)], 3), pen, is_interval=True)] if intervals else []


def _state_shares(tree: Tree, node: int, prefix: str) -> dict[str, float]:
    """The states that a summary of ancestral states gives for a node, with their probabilities."""
    shares: dict[str, float] = defaultdict(float)
    rank = 1
    while (state := _note(tree, node, f"{prefix}_{rank}").strip('"')) not in ("", "NA"):
        shares[state] += sum(_numbers(_note(tree, node, f"{prefix}_{rank}_pp")))
        rank += 1
    return shares


def _add_pies(panel: Panel, tree: Tree, x: Numbers, y: Numbers, size: float) -> bool:
    """Adds a pie at each node that has ancestral states, and their legend. Says whether there were any."""
    found = [_state_shares(tree, at, "anc_state") or _state_shares(tree, at, "end_state") for at in range(tree.n_nodes)]
    states = sorted({state for shares in found for state in shares}, key=lambda state: (len(state), state))
    colours: Mapping[str, str] = {state: palette(index) for index, state in enumerate(states)}
    rests = [max(0.0, 1 - sum(shares.values())) if shares else 0.0 for shares in found]
    for node, shares in enumerate(found):
        if shares:
            wedges = (*(shares.get(state, 0.0) for state in states), rests[node])
            panel.marks.append(
                Pie(x[node], y[node], wedges, (*colours.values(), PALE), size * (1 - 0.4 * (node < tree.n_tips)))
            )
    panel.keys += [Key(state, fill=colour) for state, colour in colours.items()]
    panel.keys += [Key("other", fill=PALE)] if max(rests) > 0.005 else []
    panel.keys_title, panel.keys_at = "State" if states else "", "beside"
    return bool(states)
