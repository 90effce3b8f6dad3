"""The range that a panel's axes cover, round numbers along them, and thinning of long lines."""

import math

import numpy as np

from revlite.figures.model import Axis, Badge, Band, Bars, Line, Mark, Numbers, Panel, Range, Rule

_MARGIN = 0.04


def limits(panel: Panel) -> tuple[Range, Range]:
    """The ends of the x axis and of the y axis."""
    extents = [_extent(mark) for mark in panel.marks]
    x, y = (np.concatenate([[], *(extent[side] for extent in extents)]) for side in (0, 1))
    grounded = any(isinstance(mark, Bars | Band) for mark in panel.marks)
    return _fit(panel.x, x, grounded=False), _fit(panel.y, y, grounded)


def across(panel: Panel) -> Range:
    """The least and greatest x of the marks."""
    values = np.concatenate([[], *(_extent(mark)[0] for mark in panel.marks)])
    return span(values[np.isfinite(values)]) if np.isfinite(values).any() else (0.0, 1.0)


def span(values: Numbers) -> Range:
    """The least and greatest value, moved apart if they are one."""
    low, high = float(values.min()), float(values.max())
    if high - low > 1e-12 * abs(high):
        return low, high
    room = abs(low) / 10 or 1.0
    return low - room, high + room


def round_step(width: float, count: int) -> float:
    """1, 2 or 5 times a power of ten that cuts `width` into about `count` parts."""
    wanted = width / count
    power = 10.0 ** math.floor(math.log10(wanted))
    return min((factor * power for factor in (1, 2, 5, 10)), key=lambda step: abs(math.log(step / wanted)))


def ticks(ends: Range, count: int, whole: bool = False) -> Numbers:
    """About `count` round numbers between the ends."""
    low, high = sorted(ends)
    step = max(round_step(high - low, count), 1.0 if whole else 0.0)
    return np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1, dtype=np.float64) * step


def log_ticks(ends: Range, count: int) -> Numbers:
    """Round numbers for a logarithmic axis: powers of ten, with 2 and 5 between them if there are few."""
    low, high = sorted(ends)
    decades = math.log10(high) - math.log10(low)
    if decades < 1:
        return ticks(ends, count)
    if decades > count / 2:
        return 10 ** ticks((math.log10(low), math.log10(high)), count, whole=True)
    values = np.outer(10.0 ** np.arange(math.floor(math.log10(low)), math.log10(high) + 1), [1, 2, 5]).ravel()
    return values[(values >= low) & (values <= high)]


def envelope(x: Numbers, y: Numbers, pieces: int) -> tuple[Numbers, Numbers]:
    """A long line cut down to the lowest and highest point of each of its pieces, which looks the same."""
    if len(x) <= 4 * pieces:
        return x, y
    length = -(-len(y) // pieces)
    rows = np.pad(y, (0, -len(y) % length), mode="edge").reshape(-1, length)
    starts = np.arange(len(rows)) * length
    kept = np.unique(np.concatenate([[0, len(y) - 1], starts + rows.argmin(axis=1), starts + rows.argmax(axis=1)]))
    return x[kept], y[kept]


def _extent(mark: Mark) -> tuple[Numbers, Numbers]:
    """The x and y values that must be in sight."""
    match mark:
        case Line():
            return mark.x, np.minimum(mark.y, mark.ceiling)
        case Band():
            return mark.x, np.minimum(np.append(mark.low, mark.high), mark.ceiling)
        case Bars():
            return np.append(mark.left, mark.right), np.append(mark.height, 0.0)
        case Badge():
            sides = np.array([-0.5, 0.5])
            return mark.x + sides * mark.width, mark.y + sides * mark.height
        case Rule():
            return np.empty(0), np.empty(0)
        case _:
            return np.atleast_1d(mark.x), np.atleast_1d(mark.y)


def _fit(axis: Axis, values: Numbers, grounded: bool) -> Range:
    if axis.limits:
        return axis.limits
    values = np.log10(values[values > 0]) if axis.log else values
    values = values[np.isfinite(values)]
    low, high = span(values) if len(values) else (0.0, 1.0)
    margin = _MARGIN * (high - low)
    low, high = low if grounded and low == 0 else low - margin, high + margin
    if axis.log:
        low, high = 10**low, 10**high
    return (high, low) if axis.backwards else (low, high)
