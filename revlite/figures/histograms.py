"""Histograms: where to cut, and the bars."""

import math

import numpy as np

from revlite.errors import RevError
from revlite.figures.model import Bars, Numbers
from revlite.figures.scales import round_step, span

MOST_BINS = 10_000


def bin_edges(values: Numbers, count: int | None = None) -> Numbers:
    """Round edges for about `count` bins. No bin splits or doubles the share of a whole number."""
    if count is None:
        count = int(np.clip(2 * len(values) ** (1 / 3), 5, 60))
    if not 1 <= count <= MOST_BINS:
        raise RevError(f"A histogram can have from 1 to {MOST_BINS:,} bins, not {count:,}.")
    whole = are_whole(values)
    low, high = (float(values.min()), float(values.max()) + 1) if whole else span(values)
    step = max(round_step(high - low, count), 1.0 if whole else 0.0)
    edges = np.arange(math.floor(low / step), math.ceil(high / step) + 1, dtype=np.float64) * step
    edges[0], edges[-1] = min(edges[0], low), max(edges[-1], high)  # against rounding
    return edges - 0.5 if whole else edges


def are_whole(values: Numbers) -> bool:
    return bool(np.all(values == np.rint(values)) and np.abs(values).max() < 1e12)


def histogram(values: Numbers, edges: Numbers, colour: str, density: bool) -> Bars:
    """Counts, or heights whose area is the share of all values. As in R, a bin holds its right edge."""
    counts = np.histogram(-values, -edges[::-1])[0][::-1].astype(np.float64)
    return Bars(edges[:-1], edges[1:], counts / (len(values) * np.diff(edges)) if density else counts, colour)
