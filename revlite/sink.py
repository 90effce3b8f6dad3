"""Where a workspace's output goes."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any


class Sink:
    """Discards everything. Each interface overrides what it can show."""

    def out(self, text: str) -> None:
        """A result, for standard output. A line end is added."""

    def note(self, text: str) -> None:
        """A remark or warning, for standard error. A line end is added."""

    def show(self, figure: Any) -> None:
        """A picture that is new or has changed."""

    @contextlib.contextmanager
    def progress(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        """Yields a function to call with the amount done so far. A `total` of 0 is unknown."""
        yield lambda done: None
