"""Ctrl-C and SIGTERM, put off until the logs and the chains are whole."""

import contextlib
import signal
import threading
from collections.abc import Iterator

TERMINATED = 128 + signal.SIGTERM


@contextlib.contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Yields the signals that have come. When the block ends, they raise KeyboardInterrupt or SystemExit."""
    come: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM] * is_main
    before = [signal.signal(number, lambda number, _: come.append(number)) for number in numbers]
    try:
        yield come
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
    if signal.SIGTERM in come:
        raise SystemExit(TERMINATED)
    if come:
        raise KeyboardInterrupt
