"""The one error that users see, and the place that it points to."""

import difflib
import sys
from collections.abc import Iterable
from dataclasses import dataclass

MOST_CALLERS = 8


@dataclass(frozen=True, slots=True)
class Source:
    """Rev text and the name that errors give it."""

    name: str
    text: str


@dataclass(frozen=True, slots=True)
class Span:
    """The characters from `start` up to `end` of a source."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"


class RevError(Exception):
    """A fault in a user's script, data or request. The evaluator fills in the place."""

    def __init__(self, message: str, span: Span | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.callers: list[Span] = []  # the calls and `source` lines that led here, innermost first

    def at(self, span: Span) -> "RevError":
        """Point at `span`, unless a closer place is known."""
        self.span = self.span or span
        return self

    def through(self, call: Span) -> "RevError":
        """Point at a call, or note that the error came up through it."""
        if self.span and self.span != call and len(self.callers) < MOST_CALLERS:
            self.callers.append(call)
        return self.at(call)


class Quit(Exception):
    """`q()` was called."""


def nearest(name: str, names: Iterable[str]) -> str:
    """A sentence that suggests the most similar of `names`, to end a message with; empty if none is close."""
    spellings = {known.lower(): known for known in names if known != name}
    close = difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=0.8 if len(name) < 4 else 0.7)
    return f" Did you mean '{spellings[close[0]]}'?" if close else ""


def lacks_extra(feature: str, extra: str, packages: str) -> str:
    """The message for a feature whose optional packages are not installed."""
    return f"{feature} needs revlite's extra '{extra}'. To add it, run: {sys.executable} -m pip install {packages}"


def with_article(name: object) -> str:
    """As in "a Tree" and "an Integer"."""
    return f"{'an' if str(name)[0] in 'AEIOU' else 'a'} {name}"
