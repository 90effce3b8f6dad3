"""Where a workspace's output goes."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self


class Tabular(str):
    """A table as aligned text, which keeps its cells so that a notebook can lay them out. Print it on its own.

    `sides` has "<" or ">" for each column. By default the first is flush left and the rest are flush right.
    """

    rows: Sequence[Sequence[str]]
    sides: str
    has_header: bool
    caption: str
    footnote: str

    def __new__(
        cls,
        rows: Sequence[Sequence[str]],
        sides: str = "",
        has_header: bool = True,
        caption: str = "",
        footnote: str = "",
    ) -> Self:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        sides = sides or "<".ljust(len(widths), ">")
        layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
        lines = [layout.format(*row).rstrip() for row in rows]
        if caption:
            lines = [caption, *(f"  {line}" for line in lines)]
        table = super().__new__(cls, "\n".join([*lines, footnote] if footnote else lines))
        table.rows, table.sides, table.has_header = rows, sides, has_header
        table.caption, table.footnote = caption, footnote
        return table


class Sink:
    """Discards everything. Each interface overrides what it can show."""

    def out(self, text: str) -> None:
        """A result, for standard output. It may be `Tabular`. A line end is added."""

    def note(self, text: str) -> None:
        """A remark or warning, for standard error. A line end is added."""

    def show(self, figure: Any, is_new: bool) -> None:
        """A new picture, or the last one with more added."""

    @contextlib.contextmanager
    def progress(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        """Yields a function to call with the amount done so far. A `total` of 0 is unknown."""
        yield lambda done: None
