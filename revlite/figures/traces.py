"""Pictures of a run: each parameter's trace, its posterior over its prior, and a quantity through time."""

from dataclasses import dataclass

import numpy as np

from revlite.figures.colours import BLUE, ORANGE, faded, palette
from revlite.figures.densities import Univariate, distribution_marks, masses
from revlite.figures.histograms import are_whole, bin_edges, histogram
from revlite.figures.model import Axis, Band, Bars, Figure, Key, Line, Mark, Numbers, Panel, Pen, Range
from revlite.figures.scales import envelope
from revlite.maths.diagnostics import hpd_interval

_PRIOR = Pen(ORANGE, 2.5)


@dataclass(frozen=True)
class Parameter:
    """The samples of each run, and the prior if it is known: exactly, or by draws from it."""

    name: str
    runs: list[Numbers]
    prior: Univariate | Numbers | None = None
    iterations: list[Numbers] | None = None


def run_figure(parameters: list[Parameter], traces: bool, posteriors: bool, window: Range | None = None) -> Figure:
    """Two panels a row. A prior is drawn across `window`, if that is given."""
    panels = []
    for parameter in parameters:
        panels += [trace_panel(parameter)] if traces else []
        panels += [posterior_panel(parameter, window)] if posteriors else []
    if len(panels) == 1:
        return Figure(panels)
    for panel in panels:
        panel.keys_at = "above"
    rows = (len(panels) + 1) // 2
    return Figure(panels, columns=2, inches=(11.0, max(4.2, 2.8 * rows)), text_rows=14 if rows == 1 else 8)


def trace_panel(parameter: Parameter) -> Panel:
    runs = parameter.runs
    counts = parameter.iterations or [np.arange(1.0, len(run) + 1) for run in runs]
    pens = [Pen(faded(palette(index), 1 if len(runs) == 1 else 0.7), 0.7) for index in range(len(runs))]
    marks: list[Mark] = [Line(*envelope(x, y, 1000), pen) for x, y, pen in zip(counts, runs, pens, strict=True)]
    keys = [Key(f"Run {number}", Pen(pen.colour)) for number, pen in enumerate(pens, 1)] if len(runs) > 1 else []
    across = Axis("Iteration" if parameter.iterations else "Sample", whole=True)
    return Panel(marks, x=across, y=Axis(parameter.name), keys=keys, keys_at="topright")


def posterior_panel(parameter: Parameter, window: Range | None) -> Panel:
    """The pooled samples as a histogram that is darker inside the 95% HPD interval."""
    values = np.concatenate(parameter.runs)
    whole = are_whole(values)
    low, high = hpd_interval(values)
    shown = _without_outliers(values)
    bars = histogram(values, bin_edges(shown), faded(BLUE, 0.3), density=True)
    middles = (bars.left + bars.right) / 2
    inside = (middles >= low) & (middles <= high)
    marks: list[Mark] = [bars, Bars(bars.left[inside], bars.right[inside], bars.height[inside], faded(BLUE, 0.8))]
    digits = int(np.clip(2 + np.log10(max(abs(low), abs(high)) / (high - low)), 2, 8)) + 1 if high > low else 6
    keys = [
        Key("Posterior", fill=bars.colour),
        Key(f"95%: {low:.{digits}g} to {high:.{digits}g}", fill=faded(BLUE, 0.86)),
    ]
    if parameter.prior is not None:
        ends = window or _prior_range(parameter.prior, (bars.left[0], bars.right[-1]))
        marks += _prior_marks(parameter.prior, ends, 3 * float(bars.height.max()))
        keys.append(Key("Prior", _PRIOR))
    return Panel(marks, x=Axis(parameter.name, whole=whole), y=Axis("Probability" if whole else "Density"), keys=keys)


def _without_outliers(values: Numbers) -> Numbers:
    """A few samples far out in a heavy tail would squeeze all others into one bar."""
    low, high = np.quantile(values, [0.01, 0.99])
    return values[(values >= 2 * low - high) & (values <= 2 * high - low)] if high > low else values


def _prior_range(prior: Univariate | Numbers, posterior: Range) -> Range:
    """As much of the prior as leaves the posterior a third of the width."""
    low, high = prior.bulk() if isinstance(prior, Univariate) else np.quantile(prior, [0.005, 0.995])
    room = posterior[1] - posterior[0]
    return np.clip(low, posterior[0] - room, posterior[0]), np.clip(high, posterior[1], posterior[1] + room)


def _prior_marks(prior: Univariate | Numbers, ends: Range, ceiling: float) -> list[Mark]:
    low, high = sorted(ends)
    if isinstance(prior, Univariate):
        marks = distribution_marks(prior, (low, high), _PRIOR, shaded=False)
    elif are_whole(prior):
        x, counts = np.unique(prior[(prior >= low) & (prior <= high)], return_counts=True)
        marks = masses(x, counts / len(prior), _PRIOR)
    else:
        count = int(np.clip(np.sum((prior >= low) & (prior <= high)) ** 0.4, 6, 30))  # few draws, few bins
        bars = histogram(prior, np.linspace(low, high, count + 1), ORANGE, density=True)
        marks = [Line((bars.left + bars.right) / 2, bars.height, _PRIOR)]
    return [Line(m.x, m.y, m.pen, min(m.ceiling, ceiling)) if isinstance(m, Line) else m for m in marks]


def skyline_marks(values: Numbers, times: Numbers, oldest: float, pen: Pen) -> list[Mark]:
    """The median and 95% interval through time of a quantity that is constant between `times`.

    Each row is a sample. Ages ascend along it, and the first value is the youngest. One row of times serves all.
    """
    if len(times) == 1:
        edges = np.clip(np.concatenate([[0], times[0], [oldest]]), 0, oldest)
        ages, heights = (
            np.repeat(edges, 2)[1:-1],
            np.repeat(np.quantile(values, [0.025, 0.5, 0.975], axis=0), 2, axis=1),
        )
    else:
        ages, rows = np.linspace(0, oldest, 300), np.arange(len(values))
        at_ages = (values[rows, (times <= age).sum(axis=1)] for age in ages)
        heights = np.column_stack([np.quantile(column, [0.025, 0.5, 0.975]) for column in at_ages])
    return [Band(ages, heights[0], heights[2], faded(pen.colour[:7], 0.25)), Line(ages, heights[1], pen)]
