"""Draws a figure with Matplotlib, which needs no display. Slow to import: import it where it is used."""

import io
import math
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.figure
import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Ellipse, FancyArrowPatch, Patch, Rectangle
from matplotlib.path import Path
from matplotlib.text import Annotation
from matplotlib.ticker import MaxNLocator

from revlite.figures import fonts, labels, model
from revlite.figures.colours import INK, PALE, WHITE
from revlite.figures.scales import limits, log_ticks

_STYLE: dict[str, Any] = {
    "font.size": 13,
    "text.parse_math": False,  # "$" in a title is a dollar sign
    "text.color": INK,
    "axes.titlesize": 15,
    "axes.titleweight": "bold",
    "axes.titlepad": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 7),
    "legend.fontsize": 12,
    "legend.edgecolor": "none",
    "lines.solid_capstyle": "butt",  # a thick stem or interval ends at its value
    "agg.path.chunksize": 10_000,
    "pdf.fonttype": 42,  # text stays text, for a drawing program to edit
    "svg.fonttype": "none",
    "svg.hashsalt": "revlite",
}
_DASHES = {
    "solid": "-",
    "dashed": (0, (4, 2)),
    "dotted": (0, (1, 1.5)),
    "dotdash": (0, (1, 1.5, 4, 1.5)),
    "longdash": (0, (7, 2)),
    "twodash": (0, (2, 1.5, 6, 1.5)),
}
_SHAPES = {
    "circle": "o",
    "square": "s",
    "triangle": "^",
    "wedge": "v",
    "diamond": "D",
    "plus": "+",
    "cross": "x",
    "star": (8, 2, 0),
}
_CORNERS = {
    "topleft": "upper left",
    "top": "upper center",
    "topright": "upper right",
    "left": "center left",
    "center": "center",
    "right": "center right",
    "bottomleft": "lower left",
    "bottom": "lower center",
    "bottomright": "lower right",
    None: "best",
}
_NARROW = 4  # points; a white edge would wash out a bar that is narrower
_MANY = 20_000  # more points than this go into a PDF or SVG as an image


def render(figure: model.Figure, kind: str, dpi: float = 150, note: Callable[[str], None] = lambda _: None) -> bytes:
    """The bytes of a "png", "pdf" or "svg" file. What could not be drawn well is told to `note`."""
    recording = warnings.catch_warnings(record=True, action="always", category=UserWarning)
    with matplotlib.style.context(["default", _STYLE]), recording as remarks, fonts.hushed():
        page = matplotlib.figure.Figure(figsize=figure.inches, layout="constrained")
        page.get_layout_engine().set(w_pad=0.1, h_pad=0.1)  # type: ignore[union-attr, call-arg]
        grid = page.add_gridspec(math.ceil(len(figure.panels) / figure.columns), figure.columns)
        drawn = [(page.add_subplot(grid[index]), panel) for index, panel in enumerate(figure.panels)]
        movable = [_draw_panel(axes, panel) for axes, panel in drawn]
        lacking = fonts.choose_fonts(page)
        if any(movable):
            page.draw_without_rendering()
            page.set_layout_engine("none")  # it is laid out, and stays so
            for (axes, panel), texts in zip(drawn, movable, strict=True):
                _move_apart(axes, panel, texts)
        file = io.BytesIO()
        page.savefig(file, format=kind, dpi=dpi)
    if lacking and kind != "svg":
        note(f"Note: no installed font has {lacking[:20]}, drawn as boxes. An .svg file uses the viewer's fonts.")
    for remark in dict.fromkeys(str(each.message) for each in remarks):
        note(f"Note: {remark}")
    return file.getvalue()


def _draw_panel(axes: Axes, panel: model.Panel) -> list[Annotation]:
    """Returns the texts that may move."""
    across, up = limits(panel)
    axes.set(xscale="log" if panel.x.log else "linear", yscale="log" if panel.y.log else "linear")
    axes.set(xlim=across, ylim=up, title=panel.title, xlabel=panel.x.title, ylabel=panel.y.title)
    for axis, ends, drawn, spine in ((panel.x, across, axes.xaxis, "bottom"), (panel.y, up, axes.yaxis, "left")):
        axes.spines[spine].set_visible(axis.shown)
        if not axis.shown:
            drawn.set_ticks([])
        elif axis.log:
            values = log_ticks(ends, 7)
            drawn.set_ticks(values, [f"{value:g}" for value in values])
            drawn.set_minor_formatter("")
        else:
            count: Any = 5 if max(map(abs, ends)) >= 1e5 else "auto"  # long numbers need more room
            drawn.set_major_locator(MaxNLocator(count, steps=[1, 2, 5, 10], integer=axis.whole, min_n_ticks=1))
    if panel.to_scale:
        axes.set_aspect("equal")
    movable = []
    for layer, mark in enumerate(panel.marks):
        if isinstance(mark, model.Text) and mark.may_move:
            movable.append(_draw_text(axes, mark))
        else:
            _draw(axes, mark, 1 + layer / len(panel.marks))
    if panel.keys:
        _draw_legend(axes, panel)
    if bar := panel.colour_bar:
        height = min(0.8, 3.5 / axes.figure.bbox.height * axes.figure.dpi)
        axes.figure.colorbar(_scale(bar), ax=axes, label=bar.title, shrink=height, pad=0.03).outline.set_visible(False)
    return movable


def _move_apart(axes: Axes, panel: model.Panel, texts: list[Annotation]) -> None:
    """Each text stays to the right of its place, or goes to the left, above or below. Boxes are in pixels."""
    point, to_pixels = axes.figure.dpi / 72, axes.transData.transform
    fixed = [labels.OFF_PAGE, *(text.get_window_extent().extents for text in axes.texts if text not in texts)]
    wires = [mark for mark in panel.marks if isinstance(mark, model.Wires) and not mark.is_interval]
    lines = [labels.segments(*to_pixels(np.column_stack([wire.x, wire.y])).T) for wire in wires]
    shifts, options = [], []
    for text in texts:
        box = text.get_window_extent().padded(0, -point)  # digits do not fill their line
        left, up = to_pixels(text.xy)[0] - box.x1 - 2 * point, box.height / 2 + 2 * point
        shifts.append(np.array([[0, 0], [left, up], [left, -up]]))
        options.append(box.extents + np.tile(shifts[-1], 2))
    chosen = labels.clearest(options, np.array(fixed), np.vstack([np.empty((0, 4)), *lines]))
    for text, shift, spot in zip(texts, shifts, chosen, strict=True):
        text.xyann = tuple(text.xyann + shift[spot] / point)


def _draw(axes: Axes, mark: model.Mark, layer: float) -> None:
    match mark:
        case model.Line():
            cap = "projecting" if isinstance(mark, model.Wires) and not mark.is_interval else "butt"
            axes.plot(mark.x, mark.y, zorder=layer, solid_capstyle=cap, **_stroke(mark.pen))
        case model.Points():
            many = len(mark.x) > _MANY
            axes.plot(mark.x, mark.y, linestyle="", zorder=layer, rasterized=many, **_marker(mark.symbol))
        case model.Band():
            axes.fill_between(mark.x, mark.low, mark.high, color=mark.colour, linewidth=0, zorder=layer)
        case model.Bars():
            x = np.column_stack([mark.left, mark.left, mark.right, mark.right]).ravel()
            y = np.outer(mark.height, [0, 1, 1, 0]).ravel()
            ends = axes.transData.transform(np.column_stack([x, y]))[:, 0] * 72 / axes.figure.dpi
            gap = 0.5 if np.all(abs(ends[2::4] - ends[::4]) >= _NARROW) else 0
            axes.fill(x, y, facecolor=mark.colour, edgecolor=WHITE, linewidth=gap, zorder=layer)
        case model.Rule() if math.isinf(mark.slope):
            axes.axvline(mark.intercept, zorder=layer, **_stroke(mark.pen))
        case model.Rule():
            x = np.linspace(*axes.get_xlim(), 200)
            axes.plot(x, mark.intercept + mark.slope * x, zorder=layer, **_stroke(mark.pen))
        case model.Text():
            _draw_text(axes, mark)
        case model.Pie():
            _draw_pie(axes, mark, layer)
        case model.Surface():
            scale = _scale(mark.scale)
            values = np.clip(mark.values, mark.scale.low, mark.scale.high)
            levels = np.linspace(mark.scale.low, mark.scale.high, 17)
            axes.tricontourf(mark.x, mark.y, values, levels=levels, cmap=scale.cmap, zorder=layer)
        case model.Badge():
            _draw_badge(axes, mark, layer)
        case model.Arrow():
            path = Path(np.column_stack([mark.x, mark.y]))
            axes.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=16, color=INK, fill=True))


def _draw_text(axes: Axes, text: model.Text) -> Annotation:
    return axes.annotate(
        text.words,
        (text.x, text.y),
        xytext=(0.45 * text.size * text.side, 0.2 * text.size * text.lift),
        textcoords="offset points",
        horizontalalignment=("right", "center", "left")[text.side + 1],
        verticalalignment=("top", "center_baseline", "bottom")[text.lift + 1],
        fontsize=text.size,
        color=text.colour,
        fontstyle="italic" if text.italic else "normal",
    )


def _draw_pie(axes: Axes, pie: model.Pie, layer: float) -> None:
    """Wedges are drawn as markers, so they stay round whatever the axes' units."""
    angles = 90 - 360 * np.cumsum([0, *pie.shares])
    for start, end, colour in zip(angles[1:], angles, pie.colours, strict=False):
        if end > start:
            wedge = Path.wedge(start, end)
            radius = float(np.abs(wedge.vertices).max())  # Matplotlib divides a marker by this
            style: dict[str, Any] = {"markersize": pie.size * radius, "markeredgewidth": 0, "clip_on": False}
            axes.plot(pie.x, pie.y, marker=MarkerStyle(wedge), color=colour, zorder=layer, **style)


def _draw_badge(axes: Axes, badge: model.Badge, layer: float) -> None:
    style: dict[str, Any] = {
        "facecolor": PALE if badge.role == "clamped" else WHITE,
        "edgecolor": INK,
        "linewidth": 1.5,
        "linestyle": _DASHES["dashed" if badge.role == "deterministic" else "solid"],
        "zorder": layer,
    }
    if badge.role == "constant":
        corner = (badge.x - badge.width / 2, badge.y - badge.height / 2)
        axes.add_patch(Rectangle(corner, badge.width, badge.height, **style))
    else:
        axes.add_patch(Ellipse((badge.x, badge.y), badge.width, badge.height, **style))
    rise = 0.12 * badge.height if badge.caption else 0
    _draw_text(axes, model.Text(badge.x, badge.y + rise, badge.name, size=14))
    _draw_text(axes, model.Text(badge.x, badge.y - 1.5 * rise, badge.caption, size=9))


def _draw_legend(axes: Axes, panel: model.Panel) -> None:
    place: dict[str, Any]
    if isinstance(panel.keys_at, tuple):
        place = {"loc": "upper left", "bbox_to_anchor": panel.keys_at, "bbox_transform": axes.transData}
    elif panel.keys_at == "beside":
        place = {"loc": "upper right", "bbox_to_anchor": (0, 1), "handlelength": 1}
    elif panel.keys_at == "above":
        place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": 4, "handlelength": 1, "borderaxespad": 0}
        place |= {"columnspacing": 1, "handletextpad": 0.4}
    else:
        place = {"loc": _CORNERS[panel.keys_at]}
    axes.legend(
        [_sample(key) for key in panel.keys], [key.words for key in panel.keys], title=panel.keys_title, **place
    )


def _sample(key: model.Key) -> Artist:
    if key.fill:
        return Patch(facecolor=key.fill)
    line = _stroke(key.pen) if key.pen else {"linestyle": ""}
    return Line2D([], [], **line, **(_marker(key.symbol) if key.symbol else {}))


def _stroke(pen: model.Pen) -> dict[str, Any]:
    return {"color": pen.colour, "linewidth": pen.width, "linestyle": _DASHES[pen.dash]}


def _marker(symbol: model.Symbol) -> dict[str, Any]:
    return {
        "marker": _SHAPES[symbol.shape],
        "markersize": symbol.size,
        "markeredgecolor": symbol.colour,
        "markerfacecolor": symbol.colour if symbol.filled else "none",
    }


def _scale(bar: model.ColourBar) -> ScalarMappable:
    return ScalarMappable(Normalize(bar.low, bar.high), LinearSegmentedColormap.from_list("ramp", bar.stops))
