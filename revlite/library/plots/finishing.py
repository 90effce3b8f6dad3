"""A picture's legend, and saving it."""

import itertools
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from revlite.errors import RevError, nearest
from revlite.figures.colours import INK, parse_colour
from revlite.figures.model import Corner, Key, Range
from revlite.graph.annotations import Real, RealPos, RealPositives, Reals, String
from revlite.language.declare import procedure
from revlite.language.values import printed
from revlite.language.workspace import Workspace
from revlite.library.general.tables import File
from revlite.library.plots.basic import checked
from revlite.library.plots.easel import Easel
from revlite.library.plots.looks import Codes, listed, pen_of, symbol_of

FORMATS = ("pdf", "png", "svg")
MOST_INCHES, MOST_PIXELS = 200, 100_000_000


@procedure(
    "legend",
    example='curve(x); curve(x^2, add=TRUE); legend("topleft", legend=["straight", "square"])',
)
def legend(
    workspace: Workspace,
    x: String | Real,
    legend: String | list[String] | Reals,
    y: Real | None = None,
    col: Codes | None = None,
    lty: Codes | None = None,
    lwd: RealPos | RealPositives | None = None,
    pch: Codes | None = None,
    fill: Codes | None = None,
    title: String = "",
) -> None:
    """Adds a legend at a place such as "topright", or with its top left corner at `x` and `y`.

    The words of `legend` name the things drawn, in order. To choose the samples instead, give them as in R.
    """
    easel = workspace.service(Easel)
    panel = easel.panel("legend")
    words = [printed(each) for each in listed(legend, "legend")]  # type: ignore[arg-type]
    if any(each is not None for each in (col, lty, lwd, pch, fill)):
        widths = [] if lwd is None else checked(lwd, "'lwd'").tolist()
        styles: list[list[Any]] = [listed(col, "col"), listed(lty, "lty"), widths]
        styles += [listed(pch, "pch"), listed(fill, "fill")]
        keys = list(map(_key, words, *(itertools.cycle(each or [None]) for each in styles)))
    elif len(words) <= len(easel.series):
        keys = [replace(sample, words=word) for sample, word in zip(easel.series, words, strict=False)]
    else:
        raise RevError(f"The legend has {len(words)} entries, but the picture shows {len(easel.series)} things.")
    panel = replace(panel, keys=keys, keys_title=title, keys_at=_place(x, y))
    easel.show(workspace, replace(easel.current("legend"), panels=[panel]))


def _key(
    words: str,
    col: str | int | None,
    lty: str | int | None,
    lwd: float | None,
    pch: str | int | None,
    fill: str | int | None,
) -> Key:
    if fill is not None:
        if (col, lty, lwd, pch) != (None,) * 4:
            raise RevError("A legend takes either 'fill', or 'col', 'lty', 'lwd' and 'pch'.")
        return Key(words, fill=parse_colour(fill))
    colour = INK if col is None else parse_colour(col)
    pen = pen_of(colour, 1 if lty is None else lty, 1 if lwd is None else lwd)
    if pch is None:
        return Key(words, pen)
    return Key(words, None if lty is None and lwd is None else pen, symbol_of(colour, pch, 1))


def _place(x: str | float, y: float | None) -> Corner | Range:
    corners: tuple[Corner, ...] = get_args(Corner)
    if y is None and x in corners:
        return corners[corners.index(x)]
    if isinstance(x, str) or y is None:
        names = ", ".join(f'"{corner}"' for corner in corners)
        raise RevError(f"A legend goes at two numbers, x and y, or at one of {names}.{nearest(str(x), corners)}")
    checked(np.array([x, y]), "the legend's place")
    return x, y


@procedure("savePlot", example='hist(rnorm(500, 0, 1)); savePlot("normal.svg")')
def save_plot(
    workspace: Workspace, file: File, width: RealPos | None = None, height: RealPos | None = None, dpi: RealPos = 150
) -> None:
    """Writes the current picture as PDF, PNG or SVG, by the file's ending. `width` and `height` are in inches."""
    figure, path = workspace.service(Easel).current("savePlot"), workspace.destination(file)
    if (kind := path.suffix[1:].lower()) not in FORMATS:
        raise RevError(f"savePlot writes files that end in .pdf, .png or .svg, and '{file}' does not.")
    inches = figure.inches[0] if width is None else width, figure.inches[1] if height is None else height
    if not (min(inches) >= 1 and max(inches) <= MOST_INCHES):
        raise RevError(f"A picture's width and height must be from 1 to {MOST_INCHES} inches.")
    if not (dpi >= 20 and inches[0] * inches[1] * dpi * dpi <= MOST_PIXELS):
        raise RevError(f"'dpi' must be at least 20, and give at most {MOST_PIXELS:,} pixels.")
    from revlite.figures.canvas import render

    content = render(replace(figure, inches=inches), kind, dpi, workspace.sink.note)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
