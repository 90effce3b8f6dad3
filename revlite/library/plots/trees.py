"""Pictures of trees."""

from revlite.errors import RevError
from revlite.figures.colours import INK
from revlite.figures.model import Figure
from revlite.figures.trees import tree_figure
from revlite.graph.annotations import Bool, Reals, String
from revlite.library.phylo.examples import TREE
from revlite.library.plots.basic import checked
from revlite.library.plots.easel import LINE, picture
from revlite.library.plots.looks import Look, pen_of
from revlite.phylo.tree import Tree


@picture("plot", LINE + "main xlab xlim", TREE + 'plot(tree, edgeValues=[1, 1, 2, 3, 1, 0.5, 2], edgeLabel="Rate")')
def plot_tree(
    x: Tree, edgeValues: Reals | None = None, edgeLabel: String = "", notes: Bool = True, *, look: Look
) -> Figure:
    """Draws a tree with its names, and a scale bar or, for a time tree, an age axis.

    A summary tree also shows its support, age intervals or pies of ancestral states, unless `notes=FALSE`.
    `edgeValues` colours each edge by a number, on a colour bar titled `edgeLabel`.
    """
    if edgeValues is None and edgeLabel:
        raise RevError("'edgeLabel' titles the colour bar, so it needs 'edgeValues'.")
    if edgeValues is not None and look.col is not None:
        raise RevError("Give either 'col' or 'edgeValues' to colour the edges.")
    pen = pen_of(INK, look.lty, look.lwd) if look.col is None else look.pen
    return tree_figure(x, pen, None if edgeValues is None else checked(edgeValues, "'edgeValues'"), edgeLabel, notes)
