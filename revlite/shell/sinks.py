"""Output to streams and terminals."""

import contextlib
import shutil
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any, TextIO

from revlite.sink import Sink

BAR_WIDTH = 24
FIRST_LINE_AFTER, MOST_BETWEEN_LINES = 30, 600  # seconds, for progress that goes to a log
CLEAR_LINE, RED, PLAIN = "\r\x1b[K", "\x1b[31m", "\x1b[0m"


def status(label: str, done: int, total: int, seconds: float, bar_width: int = BAR_WIDTH) -> str:
    """A line of progress, with the time left."""
    if not total:
        return f"{label} {done:,} done in {timedelta(seconds=round(seconds))}"
    share = min(done / total, 1)
    bar = ("━" * round(share * bar_width)).ljust(bar_width, "·")
    left = f", {timedelta(seconds=round(seconds * (1 - share) / share))} left" if done else ""
    return " ".join(filter(None, (label, bar, f"{int(100 * share)}%{left}")))


def coloured_error(text: str) -> str:
    first, line_end, rest = text.partition("\n")
    return f"{RED}{first}{PLAIN}{line_end}{rest}"


class Display(Sink):
    """A sink that a person watches. A figure may be built up in steps, so only its last state is drawn."""

    _figure: Any = None
    _is_watched = False

    def error(self, text: str) -> None:
        self.note(text)

    def show(self, figure: Any, is_new: bool) -> None:
        if is_new and self._is_watched:
            self._draw_last()
        self._figure = figure

    def draw(self, figure: Any) -> None:
        raise NotImplementedError

    @contextlib.contextmanager
    def answering(self) -> Iterator[None]:
        """Draws each figure that one input makes or changes. Outside of this, as in a script, none is drawn."""
        self._figure, self._is_watched = None, True
        try:
            yield
            self._draw_last()
        finally:
            self._is_watched = False

    def _draw_last(self) -> None:
        figure, self._figure = self._figure, None
        if figure:
            self.draw(figure)


class StreamSink(Display):
    """Plain text: results on one stream and all else on the other."""

    def __init__(self, results: TextIO, notes: TextIO) -> None:
        self.results, self.notes = results, notes

    def out(self, text: str) -> None:
        self._write(self.results, f"{text}\n")

    def note(self, text: str) -> None:
        self._write(self.notes, f"{text}\n")

    def draw(self, figure: Any) -> None:
        from revlite.figures.terminal import render

        self.out(render(figure, shutil.get_terminal_size().columns, coloured=self.results.isatty()))

    @contextlib.contextmanager
    def progress(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        """A line now and then, ever more seldom."""
        start, due = time.monotonic(), float(FIRST_LINE_AFTER)

        def advance(done: int) -> None:
            nonlocal due
            if (seconds := time.monotonic() - start) >= due:
                due = seconds + min(seconds, MOST_BETWEEN_LINES)
                self.note(status(label, done, total, seconds, bar_width=0))

        yield advance

    def _write(self, stream: TextIO, text: str) -> None:
        stream.write(text)
        stream.flush()


class TerminalSink(StreamSink):
    """Keeps a progress bar on the last line."""

    _bar = ""

    def error(self, text: str) -> None:
        self.note(coloured_error(text))

    @contextlib.contextmanager
    def progress(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        start = time.monotonic()
        try:
            yield lambda done: self._set_bar(status(label, done, total, time.monotonic() - start))
        finally:
            self._set_bar("")

    def _set_bar(self, bar: str) -> None:
        bar = bar[: shutil.get_terminal_size().columns - 1]
        if bar != self._bar:
            self._bar = bar
            super()._write(self.notes, CLEAR_LINE + bar)

    def _write(self, stream: TextIO, text: str) -> None:
        bar = self._bar
        if bar:
            self._set_bar("")
        super()._write(stream, text)
        if bar:
            self._set_bar(bar)
