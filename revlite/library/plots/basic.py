"""R's basic plotting functions."""

import math
from typing import Literal, TypeAlias

import numpy as np

from revlite.errors import RevError
from revlite.figures.colours import GREY, faded
from revlite.figures.densities import stems
from revlite.figures.histograms import MOST_BINS, are_whole, bin_edges, histogram
from revlite.figures.model import Axis, Key, Line, Mark, Numbers, Panel, Points, Rule
from revlite.figures.scales import across
from revlite.graph.annotations import Bool, IntegerPos, Real, Reals
from revlite.graph.node import Node
from revlite.language.quoted import Quoted
from revlite.language.workspace import Workspace
from revlite.library.plots.easel import FRAME, LINE, SYMBOL, picture
from revlite.library.plots.looks import Look, pen_of, symbol_of
from revlite.syntax import ast

Kind: TypeAlias = Literal["p", "l", "b", "o", "h", "s", "n"]
Data: TypeAlias = Node[Reals] | Node[Real]
COUNTS = "Frequency"
MOST_CURVE_POINTS = 10_000
LARGEST = 1e150  # beyond this, the arithmetic of drawing overflows


def checked(values: Numbers | float, what: str, may_be_infinite: bool = False) -> Numbers:
    """Data to draw. Infinite values, where they are allowed, become gaps."""
    values = np.atleast_1d(np.asarray(values, np.float64))
    if len(values) == 0:
        raise RevError(f"There is nothing to draw: {what} is an empty vector.")
    gaps = np.isinf(values) & may_be_infinite
    if len(odd := np.flatnonzero(~(abs(values) <= LARGEST) & ~gaps)):
        found = "NaN, which is not a number" if np.isnan(values[odd[0]]) else f"{values[odd[0]]:g}, which is too large"
        raise RevError(f"Cannot draw {what}: element {odd[0] + 1} is {found}.")
    return np.where(gaps, np.nan, values)


def _series(x: Numbers, y: Numbers, kind: Kind, look: Look) -> Panel:
    marks: list[Mark] = []
    pen = symbol = None
    if kind == "n":
        return Panel([Points(x, y, symbol_of(faded(GREY, 0), 20, 1))])
    if kind != "p":
        pen = look.pen
        steps = Line(np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1], pen)
        marks.append(stems(x, y, pen) if kind == "h" else steps if kind == "s" else Line(x, y, pen))
    if kind in "pbo":
        colours = np.resize(look.colours, len(x))
        for colour in np.unique(look.colours).tolist():
            symbol = symbol_of(colour, look.pch, look.cex)
            marks.append(Points(x[colours == colour], y[colours == colour], symbol))
    return Panel(marks, keys=[Key("", pen, symbol)])


def _pairs(x: Data, y: Data | None, kind: Kind, look: Look) -> Panel:
    up = checked((y or x).value, "y" if y else "x", may_be_infinite=True)
    along = checked(x.value, "x") if y else np.arange(1.0, len(up) + 1)
    if len(along) != len(up):
        raise RevError(f"x has {len(along)} elements and y has {len(up)}, but they need the same number.")
    for name, values in (("x", along), ("y", up)):
        if name in look.log and np.any(values <= 0):
            raise RevError(f"A logarithmic axis needs values above 0, but {name} holds {values[values <= 0][0]:g}.")
    panel = _series(along, up, kind, look)
    panel.x, panel.y = Axis(x.name if y else "Index", whole=are_whole(along)), Axis((y or x).name)
    return panel


@picture("plot", LINE + SYMBOL + FRAME + "log add", 'x <- seq(0, 5, 0.5); plot(x, x * x, type="b", main="Squares")')
def plot_pairs(workspace: Workspace, x: Data, y: Data | None = None, type: Kind = "p", *, look: Look) -> Panel:
    """Plots `y` against `x`, or `x` against its index, as in R. `savePlot` writes the picture to a file.

    `type` is "p" for points, "l" lines, "b" or "o" both, "h" upright lines, "s" steps and "n" only the axes.
    """
    if y is None and x.random and x.name and np.ndim(x.value) == 0:
        workspace.sink.note(f'Note: {x} holds one value. A run\'s samples of it are drawn by plot(mymcmc, "{x}").')
    return _pairs(x, y, type, look)


@picture("lines", LINE + SYMBOL, 'plot(1:3, [2, 5, 4]); lines(1:3, [2, 4, 5], col="red", lty="dashed")', adds=True)
def lines(x: Data, y: Data | None = None, type: Kind = "l", *, look: Look) -> Panel:
    """Adds a line to the current picture."""
    return _pairs(x, y, type, look)


@picture("points", LINE + SYMBOL, 'plot(1:3, [2, 5, 4], type="l"); points(2, 5, pch=17, cex=2)', adds=True)
def points(x: Data, y: Data | None = None, type: Kind = "p", *, look: Look) -> Panel:
    """Adds points to the current picture. `col` may give a colour for each."""
    return _pairs(x, y, type, look)


@picture("hist", "col " + FRAME + "add", "x <- rbeta(1000, 2, 5); hist(x, breaks=20, freq=FALSE, xlim=v(0, 1))")
def hist(x: Data, breaks: IntegerPos | Reals | None = None, freq: Bool | None = None, *, look: Look) -> Panel:
    """A histogram. `breaks` is about how many bins to make, or their edges.

    It shows counts, or with `freq=FALSE` a density, to which `plot(distribution, add=TRUE)` can be compared.
    """
    values = checked(x.value, "x")
    edges = _given_edges(values, breaks) if isinstance(breaks, np.ndarray) else bin_edges(values, breaks)
    widths = np.diff(edges)
    if freq is None:
        freq = (
            look.beneath.y.title != "Density" if look.beneath else bool(np.allclose(widths / widths[0], 1, atol=1e-3))
        )
    colour = faded(look.pen.colour, 0.6 if look.beneath else 0.75)
    along, up = Axis(x.name, whole=are_whole(values)), Axis(COUNTS if freq else "Density", whole=freq)
    return Panel([histogram(values, edges, colour, density=not freq)], x=along, y=up, keys=[Key("", fill=colour)])


def _given_edges(values: Numbers, breaks: Numbers) -> Numbers:
    edges = np.unique(checked(breaks, "'breaks'"))
    if not 2 <= len(edges) <= MOST_BINS + 1:
        raise RevError(f"'breaks' must hold from 2 to {MOST_BINS + 1:,} different edges, not {len(edges):,}.")
    if values.min() < edges[0] or values.max() > edges[-1]:
        raise RevError(
            f"'breaks' run from {edges[0]:g} to {edges[-1]:g}, but x from {values.min():g} to {values.max():g}."
        )
    return edges


@picture("curve", LINE + FRAME + "log add", "curve(dbeta(x, 3, 3, log=FALSE), from=0, to=1)")
def curve(
    workspace: Workspace,
    expr: Quoted,
    from_: Real | None = None,
    to: Real | None = None,
    n: IntegerPos = 201,
    *,
    look: Look,
) -> Panel:
    """Draws an expression in `x`, or a function given by name, at `n` points.

    Without `from` and `to` it spans `xlim`, the picture that it is added to, or else 0 to 1.
    """
    start, end = look.window or (across(look.beneath) if look.beneath else (0.0, 1.0))
    start, end = checked(np.array([start if from_ is None else from_, end if to is None else to]), "'from' and 'to'")
    is_log = "x" in look.log or bool(look.beneath and look.beneath.x.log)
    if start == end or (is_log and min(start, end) <= 0):
        raise RevError(f"A curve cannot run from {start:g} to {end:g}{' on a logarithmic axis' * is_log}.")
    if not 2 <= n <= MOST_CURVE_POINTS:
        raise RevError(f"'n' must be from 2 to {MOST_CURVE_POINTS:,}, not {n:,}.")
    x = (np.geomspace if is_log else np.linspace)(start, end, n)
    text = " ".join(expr.syntax.span.text.split())
    y = np.array([_height(workspace, expr, place) for place in x.tolist()])
    y[~(abs(y) <= LARGEST)] = np.nan
    if np.isnan(y).all():
        raise RevError(f"'{text}' has no finite value from {start:g} to {end:g}.")
    _note_log_density(workspace, expr.syntax)
    panel = _series(x, y, "l", look)
    panel.x, panel.y = Axis("x"), Axis(text if len(text) <= 40 else "y")
    return panel


def _height(workspace: Workspace, expr: Quoted, x: float) -> float:
    text, scope = expr.syntax.span.text, expr.scope
    is_function = isinstance(expr.syntax, ast.Name) and text not in ("x", *scope.own, *scope.outer)
    y = workspace.call(text, x) if is_function else expr.value(x=x)
    if not isinstance(y, int | float):
        raise RevError(f"curve needs one number for each x, which '{text}' does not give.")
    return float(y)


def _note_log_density(workspace: Workspace, expr: ast.Syntax) -> None:
    if isinstance(expr, ast.Call) and not any(argument.label == "log" for argument in expr.arguments):
        for overload in workspace.registry.functions.get(expr.name, [])[:1]:
            if any(each.label == "log" and each.default is True for each in overload.parameters[len(expr.arguments) :]):
                workspace.sink.note(f"Note: {expr.name} gives the log of the density. Add log=FALSE for the density.")


@picture("abline", LINE, 'plot(1:3, [2, 5, 4]); abline(h=4, lty="dotted"); abline(a=1, b=1)', adds=True)
def abline(
    a: Real | None = None,
    b: Real | None = None,
    h: Real | Reals | None = None,
    v: Real | Reals | None = None,
    *,
    look: Look,
) -> Panel:
    """Adds straight lines to the current picture: y = `a` + `b` x, level ones at `h`, and upright ones at `v`."""
    if (a is None) != (b is None) or all(each is None for each in (a, h, v)):
        raise RevError("abline needs 'a' with 'b', or 'h', or 'v'.")
    pen = pen_of(GREY, look.lty, look.lwd) if look.col is None else look.pen
    marks: list[Mark] = [
        Rule(place, slope, pen)
        for label, places, slope in (("'a'", a, b), ("'h'", h, 0.0), ("'v'", v, math.inf))
        if places is not None and slope is not None
        for place in checked(places, label).tolist()
    ]
    checked(b or 0.0, "'b'")
    return Panel(marks, keys=[Key("", pen)])
