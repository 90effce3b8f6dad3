"""Pictures of distributions."""

from typing import Any

import numpy as np

from revlite.errors import RevError
from revlite.figures import densities
from revlite.figures.colours import palette
from revlite.figures.model import Axis, Bars, Key, Numbers, Panel
from revlite.figures.scales import across
from revlite.graph.annotations import Bool, IntegerPos, Real, RealPos
from revlite.graph.law import Law
from revlite.language.workspace import Workspace
from revlite.library.distributions.laws import Univariate
from revlite.library.distributions.multivariate import Dirichlet
from revlite.library.plots.basic import COUNTS, checked
from revlite.library.plots.easel import FRAME, LINE, picture
from revlite.library.plots.looks import Look, pen_of

MOST_PARTS, MOST_CATEGORIES = 30, 100


def drawable(law: Law[Any]) -> densities.Univariate:
    if not isinstance(law, Univariate):
        raise RevError(
            "Only a distribution of one number that has quantiles, or a Dirichlet, can be drawn. "
            "For another, draw many values from it and use hist."
        )

    def density(x: Numbers) -> Numbers:
        with np.errstate(over="ignore"):
            return np.exp(law.density(x).value) if len(x) else x

    def quantile(mass: Numbers) -> Numbers:
        return np.asarray(law.quantile(mass).value, np.float64) if len(mass) else mass

    return densities.Univariate(density, quantile, law.is_whole)


@picture("plot", LINE + FRAME + "add", "plot(dnGamma(shape=2, rate=1)); plot(dnGamma(shape=5, rate=1), add=TRUE)")
def plot_distribution(
    workspace: Workspace, x: Law[Any], from_: Real | None = None, to: Real | None = None, *, look: Look
) -> Panel:
    """Draws a distribution's density or mass, over most of its range unless `from` and `to` or `xlim` are given.

    A Dirichlet with three parts is a triangle; with any other number, each part's density is drawn.
    """
    if isinstance(x, Dirichlet) and x.size == 3:
        if look != Look(main=look.main) or (from_, to) != (None, None):
            raise RevError("The triangle of a Dirichlet distribution takes only 'main'.")
        panel = densities.triangle(lambda rows: np.exp([x.density(row).value for row in rows]))
        panel.title = str(x)
        return panel
    if look.beneath and look.beneath.y.title == COUNTS:
        workspace.sink.note("Note: the histogram shows counts. Draw it with freq=FALSE to compare it with a density.")
    if isinstance(x, Dirichlet):
        return _parts(workspace, x, (from_ or 0.0, 1.0 if to is None else to), look)
    law = drawable(x)
    reach = [
        *checked(np.array(law.bulk()), "this distribution's range"),
        *(across(look.beneath) if look.beneath else ()),
    ]
    low, high = look.window or (min(reach), max(reach))
    low, high = checked(np.array([low if from_ is None else from_, high if to is None else to]), "'from' and 'to'")
    if low == high and not law.discrete:
        raise RevError(f"A density cannot be drawn from {low:g} to {high:g}.")
    over_bars = look.beneath is not None and any(isinstance(mark, Bars) for mark in look.beneath.marks)
    marks = densities.distribution_marks(law, (low, high), look.pen, shaded=not over_bars)
    up = Axis("Probability" if law.discrete else "Density")
    return Panel(marks, x=Axis("x", whole=law.discrete), y=up, keys=[Key(_caption(x), look.pen)])


def _caption(law: Law[Any]) -> str:
    return text if len(text := str(law)) <= 60 else f"{text[:57]}..."


def _parts(workspace: Workspace, law: Dirichlet, ends: tuple[float, float], look: Look) -> Panel:
    """Each part of a Dirichlet has a beta distribution. Parts with the same one share a curve."""
    alpha = law.alpha.value
    distinct = list(dict.fromkeys(alpha.tolist()))
    if law.size < 2 or len(distinct) > MOST_PARTS:
        raise RevError(f"A Dirichlet is drawn if it has at least 2 parts, with at most {MOST_PARTS} different alphas.")
    panel = Panel(title=_caption(law), x=Axis("Share"), y=Axis("Density"))
    for at, value in enumerate(distinct):
        colour = palette(look.series + at) if look.col is None else look.colours[at % len(look.colours)]
        pen = pen_of(colour, look.lty, look.lwd)
        beta = drawable(workspace.call("dnBeta", float(value), float(alpha.sum() - value)))
        panel.marks += densities.distribution_marks(beta, ends, pen)
        parts = np.flatnonzero(alpha == value) + 1
        listed = ", ".join(map(str, parts[:6])) + ", ..." * (len(parts) > 6)
        panel.keys.append(Key(f"Part{'s' * (len(parts) > 1)} {listed}", pen))
    return panel


@picture("plotDiscreteGamma", FRAME, "plotDiscreteGamma(shape=0.8, numCats=4)")
def plot_discrete_gamma(workspace: Workspace, shape: RealPos, numCats: IntegerPos = 4, median: Bool = False) -> Panel:
    """Draws the gamma density with mean 1, cut into the categories of `fnDiscretizeGamma`, with each one's rate."""
    if numCats > MOST_CATEGORIES:
        raise RevError(f"At most {MOST_CATEGORIES} categories can be drawn, not {numCats:,}.")
    rates = workspace.call("fnDiscretizeGamma", shape, shape, numCats, median)
    panel = densities.rate_categories(drawable(workspace.call("dnGamma", shape, shape)), rates)
    panel.title = f"Gamma rates with shape {shape:g}"
    return panel
