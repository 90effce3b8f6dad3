"""Draws a figure as text with plotext. Slow to import: import it where it is used."""

import itertools
import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import plotext

from revlite.figures import labels, model
from revlite.figures.colours import GREY, INK, PALE, WHITE, channels, ramp
from revlite.figures.model import Numbers, Range
from revlite.figures.scales import envelope, limits, log_ticks, ticks

_GLYPHS = {
    "circle": "○●",
    "square": "□■",
    "triangle": "△▲",
    "wedge": "▽▼",
    "diamond": "◇◆",
    "plus": "++",
    "cross": "xx",
    "star": "**",
}
_JOINS = " ───│┘└┴│┐┌┬│┤├┼"  # by the sum of left 1, right 2, up 4 and down 8
_BORDERS = {"constant": "┌┐└┘─│", "deterministic": "╭╮╰╯┄┆", "stochastic": "╭╮╰╯─│", "clamped": "╔╗╚╝═║"}


def render(figure: model.Figure, width: int, coloured: bool = True) -> str:
    """The figure in lines of `width` characters."""
    lines: list[str] = []
    for first in range(0, len(figure.panels), figure.columns):
        row = figure.panels[first : first + figure.columns]
        blocks = [_Sheet(panel, width // figure.columns, figure.text_rows).lines(coloured) for panel in row]
        blank = " " * (width // figure.columns)
        lines += ["".join(parts) for parts in itertools.zip_longest(*blocks, fillvalue=blank)]
    return "\n".join(lines)


class _Sheet:
    """One panel. Marks are placed on a square from 0 to 1, so log scales, reversal and clipping are done here."""

    def __init__(self, panel: model.Panel, width: int, height: int) -> None:
        self.panel, self.width, self.height = panel, width, height
        self.across, self.up = limits(panel)
        self.plot = plotext.figure
        self.framed = panel.x.shown and panel.y.shown
        self._make_room_for_text()

    def lines(self, coloured: bool) -> list[str]:
        panel, plot = self.panel, self.plot
        plot.clear()
        plotext.terminal.limit(False, False)
        frame = bool(panel.title) + 2 * panel.x.shown + self.framed + bool(panel.x.title or panel.y.title)
        plot.plot_size(self.width, self.height + frame)
        plot.title(_printable(panel.title))
        plot.axes(self.framed)
        plot.axes(panel.x.shown, axis="x", side="lower")
        self._set_axis("x", panel.x, self.across, max(2, self.width // 14))
        self._set_axis("y", panel.y, self.up, max(2, self.height // 4))
        plot.label(_printable(panel.x.title), "x")
        plot.label(_printable(panel.y.title), "y")
        self._wire([mark for mark in panel.marks if isinstance(mark, model.Wires)])
        texts = [mark for mark in panel.marks if isinstance(mark, model.Text)]
        for mark in [*(mark for mark in panel.marks if not isinstance(mark, model.Text)), *self._apart(texts)]:
            self._draw(mark)
        blocks = [plot.build(), *self._notes()]
        return [line for block in blocks for line in block.string(colorless=not coloured).splitlines()]

    def _make_room_for_text(self) -> None:
        """Words take whole cells, so those beside a place may need a longer x axis."""
        start, end = self.across
        for mark in self.panel.marks:
            if isinstance(mark, model.Text) and mark.side == 1:
                share = max(0.3, 1 - (len(mark.words) + 4) / self.width)
                end = max(end, start + (mark.x - start) / share, key=lambda x: (x - start) / (end - start))
        self.across = start, end

    def _apart(self, texts: list[model.Text]) -> list[model.Text]:
        """Words that may move go to the left, and then a row up or down, if they would cover others."""

        def box(text: model.Text) -> list[float]:
            (column,), (row,) = self._cells(text.x, text.y)
            left = column + 2 if text.side > 0 else column - len(text.words) - 1
            return [left, row, left + len(text.words) + 1, row + 1]

        row = (self.up[1] - self.up[0]) / (self.height - 1)
        fixed = [text for text in texts if not text.may_move]
        spots = [
            [text, *(replace(text, side=-1, y=text.y + rise) for rise in (0, row, -row))]
            for text in texts
            if text.may_move
        ]
        words = np.array([labels.OFF_PAGE, *(box(text) for text in fixed if text.side)])
        chosen = labels.clearest([np.array(list(map(box, each))) for each in spots], words, lines=np.empty((0, 4)))
        return [*(each[spot] for each, spot in zip(spots, chosen, strict=True)), *fixed]

    def _set_axis(self, name: str, axis: model.Axis, ends: Range, count: int) -> None:
        values = log_ticks(ends, count) if axis.log else ticks(ends, count, axis.whole)
        if axis.backwards:  # ages: the room left for names is not the future
            values = values[values >= 0]
        values = values if axis.shown else values[:0]
        ruler = self.plot.ruler(name)
        ruler.lim(0, 1)
        if len(values):
            ruler.ticks(_shares(values, ends, axis.log).tolist(), [f"{value + 0:.8g}" for value in values])
        else:
            ruler.frequency(0)

    def _place(self, x: Any, y: Any) -> tuple[Numbers, Numbers]:
        return _shares(x, self.across, self.panel.x.log), _shares(y, self.up, self.panel.y.log)

    def _cells(self, x: Any, y: Any) -> tuple[Numbers, Numbers]:
        """The columns and rows of places, in a panel without a frame."""
        x, y = self._place(x, y)
        return np.floor(x * (self.width - 1) + 0.5), np.floor(y * (self.height - 1) + 0.5)

    def _draw(self, mark: model.Mark) -> None:
        match mark:
            case model.Line() if not isinstance(mark, model.Wires):
                self._stroke(mark.x, mark.y, mark.pen)
            case model.Rule() if math.isinf(mark.slope):
                self._stroke(np.full(2, mark.intercept), np.array(self.up), mark.pen)
            case model.Rule():
                x = np.linspace(*self.across, 4 * self.width)
                self._stroke(x, mark.intercept + mark.slope * x, mark.pen)
            case model.Arrow():
                self._stroke(mark.x, mark.y, model.Pen(GREY))
                self._scatter(*self._place(mark.x[-1], mark.y[-1] + 0.08), "▾", GREY)
            case model.Points():
                glyph = _GLYPHS[mark.symbol.shape][mark.symbol.filled]
                self._scatter(*self._place(mark.x, mark.y), glyph, mark.symbol.colour)
            case model.Pie():
                glyph, colour = _pie_glyph(mark)
                self._write(mark.x, mark.y, glyph, 0, _pixel(colour))
            case model.Band():
                for edge in (mark.low, mark.high) if mark.low.any() else ():  # shading would hide the curves
                    self._stroke(mark.x, edge, model.Pen(mark.colour[:7], dash="dotted"))
            case model.Bars():
                self._fill(mark)
            case model.Surface():
                self._shade(mark)
            case model.Text():
                self._write(mark.x, mark.y, _printable(mark.words), mark.side, _pixel(mark.colour))
            case model.Badge():
                self._write(mark.x, mark.y, _box(mark), 0, _pixel(INK, PALE if mark.role == "clamped" else WHITE))

    def _stroke(self, x: Numbers, y: Numbers, pen: model.Pen) -> None:
        """Joins the points with dots, several to a cell; a dashed line leaves some out."""
        if len(x) == 0:
            return
        x, y = self._place(*envelope(x, y, 2000))
        x, y = np.clip(x, -1, 2), np.clip(y, -1, 2)
        dots = np.nan_to_num(np.hypot(np.diff(x) * 2 * self.width, np.diff(y) * 4 * self.height))
        along = np.concatenate([[0], np.cumsum(dots + 1e-9)])
        places = np.linspace(0, along[-1], int(1.5 * along[-1]) + 2)
        if pen.dash != "solid":
            places = places[places % 3 < 1] if pen.dash == "dotted" else places[places % 8 < 5]
        self._scatter(np.interp(places, along, x), np.interp(places, along, y), "braille", pen.colour)

    def _wire(self, wires: list[model.Wires]) -> None:
        """Joins cells with box characters. An interval doubles the line where it lies."""
        joins: dict[tuple[int, int], int] = defaultdict(int)
        colours, intervals = {}, {}
        for wire in wires:
            cells = np.column_stack(self._cells(wire.x, wire.y))
            pieces = np.sort(np.stack([cells[:-1], cells[1:]], axis=1), axis=1)
            for (left, bottom), (right, top) in pieces[np.isfinite(pieces).all(axis=(1, 2))].astype(int).tolist():
                for x, y in itertools.product(range(left, right + 1), range(bottom, top + 1)):
                    if wire.is_interval:
                        intervals[x, y] = wire.pen.colour[:7]
                    else:
                        joins[x, y] |= (x > left) + 2 * (x < right) + 4 * (y < top) + 8 * (y > bottom)
                        colours[x, y] = wire.pen.colour
        places: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
        for cell in {*joins, *intervals}:
            doubled = cell in intervals and joins[cell] < 4
            places[("═", intervals[cell]) if doubled else (_JOINS[joins[cell]], colours[cell])].append(cell)
        for (glyph, colour), found in places.items():
            across, up = (np.array(found) / (self.width - 1, self.height - 1)).T
            self._scatter(across, up, glyph, colour)

    def _fill(self, bars: model.Bars) -> None:
        """A bar too thin for a column of its own still raises the nearest one."""
        (left, ground), (right, height) = self._place(bars.left, 0.0), self._place(bars.right, bars.height)
        columns, rows = np.linspace(0, 1, 4 * self.width), np.linspace(0, 1, 4 * self.height)[:, None]
        tops = np.zeros(len(columns))
        ends = np.searchsorted(columns, np.sort([left, right], axis=0))
        for first, last, top in zip(*ends, height, strict=True):
            covered = slice(first, max(last, first + (last > 0)))
            tops[covered] = np.maximum(tops[covered], top)
        row, column = np.nonzero((rows >= ground) & (rows < tops))
        self._scatter(columns[column], rows[row, 0], "hd", bars.colour)

    def _shade(self, surface: model.Surface) -> None:
        x, y = self._place(surface.x, surface.y)
        scale = surface.scale
        levels = np.clip((5 * (surface.values - scale.low) / (scale.high - scale.low)), 0, 4).astype(int)
        for level, glyph in enumerate("·░▒▓█"):
            self._scatter(x[levels == level], y[levels == level], glyph, ramp((level + 1) / 5, scale.stops))

    def _scatter(self, x: Numbers, y: Numbers, glyph: str, colour: str) -> None:
        """plotext takes points one by one, so those that would fall on one dot are sent once."""
        seen = (x >= 0) & (x <= 1) & (y >= 0) & (y <= 1)
        across, up = 4 * self.width, 8 * self.height
        dots = np.unique(np.rint(x[seen] * across) * (up + 1) + np.rint(y[seen] * up))
        if len(dots):
            marker = plotext.marker(glyph, _pixel(colour))
            x, y = dots // (up + 1) / across, dots % (up + 1) / up
            self.plot.draw(self.plot.signal(x.tolist(), y.tolist(), marker=marker))

    def _write(self, x: float, y: float, words: str, side: int, pixel: Any) -> None:
        if words.strip():
            marker = plotext.marker(plotext.colorize(words, pixel), ha=-side, va=0)
            column, row = self._cells(x, y)
            across, up = (column + 2 * side) / (self.width - 1), row / (self.height - 1)
            self.plot.draw(self.plot.signal(across.tolist(), up.tolist(), marker=marker))

    def _notes(self) -> list[Any]:
        """The legend and the colour bar, as lines under the panel."""
        entries = [[(_printable(self.panel.keys_title), INK)]] if self.panel.keys_title else []
        entries += [[_sample(key), (" " + _printable(key.words), INK)] for key in self.panel.keys]
        if bar := self.panel.colour_bar:
            shades = [("█", ramp(step / 15, bar.stops)) for step in range(16)]
            entries.append([(f"{_printable(bar.title)}  {bar.low:.3g} ", INK), *shades, (f" {bar.high:.3g}", INK)])
        rows: list[Any] = []
        used = self.width
        for entry in entries:
            if used + 2 + sum(len(words) for words, _ in entry) > self.width:
                rows.append(plotext.matrix(self.width, 1, _pixel(INK)))
                used = 0
            used += 2
            for words, colour in entry:
                if shown := words[: max(0, self.width - used)]:
                    rows[-1].insert(used, 0, plotext.colorize(shown, _pixel(colour)).matrix())
                used += len(words)
        return rows


def _shares(values: Any, ends: Range, log: bool) -> Numbers:
    """How far each value lies along an axis, from 0 to 1."""
    places = np.append(ends, values).astype(np.float64)
    if log:
        places = np.log(np.maximum(places, 1e-300))
    with np.errstate(over="ignore"):
        shares: Numbers = np.round((places[2:] - places[0]) / (places[1] - places[0]), 9)
    return shares


def _pixel(colour: str, background: str = WHITE) -> Any:
    return plotext.pixel(channels(colour), channels(background))


def _printable(words: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in words)


def _pie_glyph(pie: model.Pie) -> tuple[str, str]:
    """The largest share, in quarters, and its colour."""
    share, colour = max(zip(pie.shares, pie.colours, strict=True))
    return "○◔◑◕●"[round(4 * share)], colour


def _sample(key: model.Key) -> tuple[str, str]:
    if key.symbol:
        return _GLYPHS[key.symbol.shape][key.symbol.filled], key.symbol.colour
    if key.pen:
        return {"solid": "──", "dotted": "··"}.get(key.pen.dash, "--"), key.pen.colour
    return "██", key.fill or WHITE


def _box(badge: model.Badge) -> str:
    top_left, top_right, bottom_left, bottom_right, across, up = list(_BORDERS[badge.role])
    name = _printable(badge.name)
    edge = across * len(name)
    return f"{top_left}{edge}{top_right}\n{up}{name}{up}\n{bottom_left}{edge}{bottom_right}"
