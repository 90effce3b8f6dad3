"""What a figure holds. Places are in the data's units; sizes of text, lines and symbols are in points."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from revlite.figures.colours import INK, RAMP

Numbers = NDArray[np.float64]
Range = tuple[float, float]
Dash = Literal["solid", "dashed", "dotted", "dotdash", "longdash", "twodash"]
Shape = Literal["circle", "square", "triangle", "wedge", "diamond", "plus", "cross", "star"]
Role = Literal["constant", "deterministic", "stochastic", "clamped"]
Corner = Literal["topleft", "top", "topright", "left", "center", "right", "bottomleft", "bottom", "bottomright"]


@dataclass(frozen=True)
class Pen:
    colour: str = INK
    width: float = 2.0
    dash: Dash = "solid"


@dataclass(frozen=True)
class Symbol:
    colour: str = INK
    shape: Shape = "circle"
    filled: bool = True
    size: float = 6.0


@dataclass(frozen=True)
class Line:
    """Points joined in order. A NaN leaves a gap. The axes need not rise above `ceiling` to show it."""

    x: Numbers
    y: Numbers
    pen: Pen = Pen()
    ceiling: float = np.inf


@dataclass(frozen=True)
class Wires(Line):
    """A line that only runs across or up, which a terminal draws with box characters."""

    is_interval: bool = False  # a bar that lies along other wires


@dataclass(frozen=True)
class Points:
    x: Numbers
    y: Numbers
    symbol: Symbol = Symbol()


@dataclass(frozen=True)
class Band:
    """The area between two curves. The axes need not rise above `ceiling` to show it."""

    x: Numbers
    low: Numbers
    high: Numbers
    colour: str
    ceiling: float = np.inf


@dataclass(frozen=True)
class Bars:
    left: Numbers
    right: Numbers
    height: Numbers
    colour: str


@dataclass(frozen=True)
class Rule:
    """An endless line: y = `intercept` + `slope` x, or x = `intercept` if the slope is infinite."""

    intercept: float
    slope: float
    pen: Pen = Pen()


@dataclass(frozen=True)
class Text:
    """Words beside a place: `side` -1 puts them to its left, 1 to its right; `lift` likewise below or above.

    Words on the right that `may_move` go to the left where they would cover something.
    """

    x: float
    y: float
    words: str
    side: int = 0
    lift: int = 0
    size: float = 12.0
    colour: str = INK
    italic: bool = False
    may_move: bool = False


@dataclass(frozen=True)
class Pie:
    x: float
    y: float
    shares: tuple[float, ...]
    colours: tuple[str, ...]
    size: float


@dataclass(frozen=True)
class Surface:
    """Values at scattered places, shown by colour over their convex hull."""

    x: Numbers
    y: Numbers
    values: Numbers
    scale: "ColourBar"


@dataclass(frozen=True)
class Badge:
    """A node of a graphical model, centred on its place."""

    x: float
    y: float
    width: float
    height: float
    role: Role
    name: str = ""
    caption: str = ""


@dataclass(frozen=True)
class Arrow:
    """A path with a head on its last point."""

    x: Numbers
    y: Numbers


Mark = Line | Points | Band | Bars | Rule | Text | Pie | Surface | Badge | Arrow


@dataclass(frozen=True)
class Key:
    """One entry of a legend."""

    words: str
    pen: Pen | None = None
    symbol: Symbol | None = None
    fill: str | None = None


@dataclass(frozen=True)
class ColourBar:
    title: str
    low: float
    high: float
    stops: tuple[str, ...] = RAMP


@dataclass
class Axis:
    title: str = ""
    limits: Range | None = None  # fitted to the marks unless given; from high to low reverses the axis
    shown: bool = True
    log: bool = False
    whole: bool = False  # ticks only at whole numbers
    backwards: bool = False  # reverses fitted limits


@dataclass
class Panel:
    marks: list[Mark] = field(default_factory=list)
    title: str = ""
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    keys: list[Key] = field(default_factory=list)
    keys_title: str = ""
    keys_at: Corner | Literal["beside", "above"] | Range | None = None  # a pair is the top left corner; None finds room
    colour_bar: ColourBar | None = None
    to_scale: bool = False  # a unit is as long across as up


@dataclass
class Figure:
    """Panels in rows of `columns`."""

    panels: list[Panel]
    columns: int = 1
    inches: Range = (8.0, 4.5)
    text_rows: int = 18  # the height of each panel in a terminal, inside its axes
