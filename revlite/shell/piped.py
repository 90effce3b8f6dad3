"""The prompt without a terminal: statements run as they arrive, and an error does not end the sitting."""

from collections.abc import Iterator
from io import BufferedIOBase

from revlite.errors import Source
from revlite.shell.session import Session
from revlite.syntax.parser import is_complete


def run_piped(session: Session, stream: BufferedIOBase) -> bool:
    """Says whether every statement worked."""
    worked, lines_before = True, 0
    for text in _whole_statements(stream):
        with session.sink.answering():
            worked &= session.run(Source("<input>", "\n" * lines_before + text), keep_going=True)
        lines_before += text.count("\n")
    return worked


def _whole_statements(stream: BufferedIOBase) -> Iterator[str]:
    """All that has arrived on the stream, each time that it ends between statements."""
    pending = b""
    while chunk := stream.read1(2**20):
        pending += chunk
        if pending.endswith(b"\n") and is_complete(text := pending.decode("utf-8-sig", errors="replace")):
            pending = b""
            yield text
    yield pending.decode("utf-8-sig", errors="replace")
