"""Pictures of distributions: a density or mass, the parts of a Dirichlet, and discrete gamma rates."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from revlite.figures.colours import BLUE, INK, RED, faded
from revlite.figures.model import (
    Axis,
    Band,
    Bars,
    ColourBar,
    Key,
    Line,
    Mark,
    Numbers,
    Panel,
    Pen,
    Points,
    Range,
    Surface,
    Symbol,
    Text,
)
from revlite.figures.scales import span

_MOST_MASSES = 400
_DENSITY_RAMP = ("#f7fbff", "#b7d4ea", "#5ba3d0", "#1865ac", "#08306b")


@dataclass(frozen=True)
class Univariate:
    """What a picture needs of a distribution on the line. Both functions map over arrays."""

    density: Callable[[Numbers], Numbers]
    quantile: Callable[[Numbers], Numbers]
    discrete: bool = False

    def bulk(self) -> Range:
        """The range worth showing: out to the support's ends if they are near, and short of a heavy tail."""
        least, low, first, third, high, most = self.quantile(np.array([0, 0.001, 0.25, 0.75, 0.999, 1]))
        if not self.discrete and third > first:
            low, high = max(low, first - 8 * (third - first)), min(high, third + 8 * (third - first))
        near = 0.5 * (high - low)
        low, high = least if low - least <= near else low, most if most - high <= near else high
        return (float(low), float(high)) if self.discrete else span(np.array([low, high]))


def density_line(law: Univariate, ends: Range, pen: Pen) -> Line:
    """The density between the ends. Points at its quantiles catch a narrow peak; a pole leaves the axes."""
    low, high = sorted(ends)
    quantiles = law.quantile(np.linspace(0.001, 0.999, 200))
    x = np.unique(np.append(np.linspace(low, high, 600), quantiles[(quantiles > low) & (quantiles < high)]))
    y = law.density(x)
    ceiling = math.inf
    support = law.quantile(np.array([0.0, 1.0]))
    for end, inwards in zip(support, (1, -1), strict=True):
        if low <= end <= high:
            nearer, near, clear = law.density(end + inwards * (high - low) * np.array([1e-9, 1e-7, 0.01]))
            if nearer > 1.01 * near:
                ceiling = 1.2 * clear if math.isinf(ceiling) else max(ceiling, 1.2 * clear)
                y = np.where(x == end, nearer, y)
            else:
                y = np.where(x == end, near, y)
    return Line(x, np.minimum(y, 100 * ceiling), pen, ceiling)


def distribution_marks(law: Univariate, ends: Range, pen: Pen, shaded: bool = True) -> list[Mark]:
    """A curve for a density, or stems for the masses of whole numbers."""
    if not law.discrete:
        line = density_line(law, ends, pen)
        shade = Band(line.x, np.zeros(len(line.x)), line.y, faded(pen.colour[:7], 0.15), line.ceiling)
        return [shade, line] if shaded else [line]
    low, high = math.ceil(min(ends)), math.floor(max(ends))
    x = np.arange(low, high + 1, max(1, (high - low) // _MOST_MASSES), dtype=np.float64)
    return masses(x, law.density(x), pen)


def masses(x: Numbers, y: Numbers, pen: Pen) -> list[Mark]:
    """Stems with round heads, which stand on the axis."""
    ground = Bars(x[:1], x[:1], np.zeros(len(x[:1])), pen.colour)
    size = float(np.clip(350 / max(len(x), 1), 2, 8))
    return [ground, stems(x, y, pen), Points(x[y > 0], y[y > 0], Symbol(pen.colour, size=size))]


def stems(x: Numbers, y: Numbers, pen: Pen) -> Line:
    """Upright lines from 0 to each point."""
    return Line(np.repeat(x, 3), np.outer(y, [0, 1, np.nan]).ravel(), pen)


def triangle(density: Callable[[Numbers], Numbers]) -> Panel:
    """A density on three shares that sum to 1, given as rows. Each corner is where one share has it all."""
    steps = 120
    first, second = np.nonzero(np.add.outer(np.arange(steps + 1), np.arange(steps + 1)) <= steps)
    shares = np.column_stack([first, second, steps - first - second]) / steps
    values = density((shares + 0.002) / 1.006)  # just inside the edges, where the density may be infinite
    top = values.max() if shares[values.argmax()].min() > 0 else np.quantile(values, 0.95)
    scale = ColourBar("Density", 0.0, float(top) or float(values.max()) or 1.0, _DENSITY_RAMP)
    corners = np.array([[0, 0], [1, 0], [0.5, math.sqrt(0.75)]])
    x, y = (shares @ corners).T
    outline_x, outline_y = corners[[0, 1, 2, 0]].T
    marks: list[Mark] = [Surface(x, y, values, scale), Line(outline_x, outline_y, Pen(width=1.5))]
    marks += [Text(0, -0.02, "(1, 0, 0)", lift=-1), Text(1, -0.02, "(0, 1, 0)", lift=-1)]
    marks += [Text(0.5, corners[2, 1] + 0.02, "(0, 0, 1)", lift=1)]
    across, up = Axis(limits=(-0.13, 1.13), shown=False), Axis(limits=(-0.1, 0.97), shown=False)
    return Panel(marks, x=across, y=up, colour_bar=scale, to_scale=True)


def rate_categories(law: Univariate, rates: Numbers) -> Panel:
    """A density cut into equally probable categories, with the rate that stands for each."""
    cuts = law.quantile(np.arange(1, len(rates)) / len(rates))
    end = max(float(law.quantile(np.array([0.98]))[0]), 1.15 * rates[-1])
    line = density_line(law, (0.0, end), Pen(INK))
    top = min(float(line.y.max()), line.ceiling)
    marks: list[Mark] = []
    bounds = [0.0, *cuts, end]
    for index in range(len(rates)):
        x = np.unique(np.clip(line.x, bounds[index], bounds[index + 1]))
        shade = faded(BLUE, 0.45 if index % 2 else 0.2)
        marks.append(Band(x, np.zeros(len(x)), np.interp(x, line.x, line.y), shade, line.ceiling))
    cut_pen, rate_symbol = Pen(BLUE, 1.0), Symbol(RED, "wedge", size=10)
    marks += [stems(cuts, np.minimum(law.density(cuts), top), cut_pen), line]
    marks.append(Points(rates, np.full(len(rates), 0.025 * top), rate_symbol))
    listed = ", ".join(f"{rate:.3g}" for rate in rates) if len(rates) <= 6 else f"{rates[0]:.3g} to {rates[-1]:.3g}"
    keys = [Key(f"{len(rates)} equally probable categories", fill=faded(BLUE, 0.45))]
    keys.append(Key(f"Rates: {listed}", symbol=rate_symbol))
    up = Axis("Density", limits=(0.0, 1.3 * top))
    return Panel(marks, x=Axis("Relative rate"), y=up, keys=keys, keys_at="topright")
