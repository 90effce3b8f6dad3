"""The arguments that plotting functions share, with R's names and codes."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from revlite.errors import RevError, nearest
from revlite.figures.colours import palette, parse_colour
from revlite.figures.model import Axis, Dash, Numbers, Panel, Pen, Range, Shape, Symbol
from revlite.graph.annotations import Bool, Natural, Naturals, RealPos, Reals, String
from revlite.graph.types import items

Code: TypeAlias = String | Natural
Codes: TypeAlias = String | Natural | list[String] | Naturals
DASHES: tuple[Dash, ...] = get_args(Dash)  # R numbers them from 1
LARGEST_SIZE = 100
_HOLLOW: dict[int, Shape] = {0: "square", 1: "circle", 2: "triangle", 3: "plus", 4: "cross", 5: "diamond", 6: "wedge"}
_HOLLOW |= {8: "star", 21: "circle", 22: "square", 23: "diamond", 24: "triangle", 25: "wedge"}
_FILLED: dict[int, Shape] = {15: "square", 16: "circle", 17: "triangle", 18: "diamond", 19: "circle", 20: "circle"}
_CHARACTERS = {"o": 1, "+": 3, "x": 4, "*": 8, ".": 20}


@dataclass(frozen=True)
class Look:
    """`beneath` is the panel that a picture is added to, and `series` the number of things that it already shows."""

    col: Codes | None = None
    lty: Code = "solid"
    lwd: RealPos = 1.0
    pch: Code = 19
    cex: RealPos = 1.0
    main: String | None = None
    xlab: String | None = None
    ylab: String | None = None
    xlim: Reals | None = None
    ylim: Reals | None = None
    log: Literal["", "x", "y", "xy"] = ""
    add: Bool = False
    beneath: Panel | None = None
    series: int = 0

    @property
    def colours(self) -> list[str]:
        return [parse_colour(each) for each in listed(self.col, "col")] or [palette(self.series)]

    @property
    def pen(self) -> Pen:
        colour, *others = self.colours
        if others:
            raise RevError("'col' must be one colour here. Only points take one each.")
        return pen_of(colour, self.lty, self.lwd)

    @property
    def window(self) -> Range | None:
        """The ends of the x axis, if the user has fixed them."""
        return _limits("xlim", self.xlim) or (self.beneath.x.limits if self.beneath else None)

    def apply(self, panel: Panel) -> None:
        panel.title = panel.title if self.main is None else self.main
        _set_axis(panel.x, "x", self.xlab, self.xlim, "x" in self.log)
        _set_axis(panel.y, "y", self.ylab, self.ylim, "y" in self.log)


def _set_axis(axis: Axis, name: str, title: str | None, limits: Numbers | None, log: bool) -> None:
    axis.title = axis.title if title is None else title
    axis.limits = _limits(f"{name}lim", limits) or axis.limits
    axis.log |= log
    if axis.log and axis.limits and min(axis.limits) <= 0:
        raise RevError(f"A logarithmic axis needs '{name}lim' above 0.")


def _limits(label: str, ends: Numbers | None) -> Range | None:
    if ends is None:
        return None
    if len(ends) != 2 or not 1e-12 * abs(ends[0]) < abs(float(ends[1]) - float(ends[0])) < math.inf:
        raise RevError(f"'{label}' must be two different finite numbers, such as v(0, 1).")
    return float(ends[0]), float(ends[1])


def listed(given: Codes | None, label: str) -> list[str | int]:
    """One value or a vector of them, as a list."""
    if given is None or isinstance(given, str | int):
        return [] if given is None else [given]
    if len(given) == 0:
        raise RevError(f"'{label}' is an empty vector.")
    return items(given)


def pen_of(colour: str, lty: str | int, lwd: float) -> Pen:
    dashes: dict[str | int, Dash] = {**dict(enumerate(DASHES, 1)), **{dash: dash for dash in DASHES}}
    if lty not in dashes:
        names = ", ".join(f'"{dash}"' for dash in DASHES)
        raise RevError(f"'lty' is one of {names}, or 1 to 6, not '{lty}'.{nearest(str(lty), DASHES)}")
    return Pen(colour, 1 + _size("lwd", lwd) if lwd >= 1 else 2 * _size("lwd", lwd), dashes[lty])


def symbol_of(colour: str, pch: str | int, cex: float) -> Symbol:
    number = _CHARACTERS.get(pch, -1) if isinstance(pch, str) else pch
    if number not in _HOLLOW | _FILLED:
        raise RevError(f"'pch' is 0 to 6, 8, 15 to 25, or one of \"{''.join(_CHARACTERS)}\", not '{pch}'.")
    return Symbol(
        colour, (_HOLLOW | _FILLED)[number], number in _FILLED, _size("cex", cex) * (3 if number == 20 else 6)
    )


def _size(label: str, size: float) -> float:
    if not 0 < size <= LARGEST_SIZE:
        raise RevError(f"'{label}' must be above 0 and at most {LARGEST_SIZE}, not {size:g}.")
    return size
