"""The logs of a job. They grow by whole lines, and can be cut back to where a checkpoint left them."""

import contextlib
import itertools
import os
import re
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from revlite.inference.storage.checkpoints import Saved
from revlite.inference.storage.output import Output, backups_of, open_alone, writing

TAIL_BYTES = 4096


@dataclass
class Piece:
    """A monitor's text from one turn. Without a filename it is for the screen."""

    filename: str
    header: str
    footer: str
    append: bool
    text: str = ""


class Mark(NamedTuple):
    """The size of a log without its footer, and checksums of its header and of its last bytes."""

    size: int
    header: int
    tail: int

    def fits(self, path: Path) -> bool:
        return _holds(path, self.size, self.tail)


class Ending(NamedTuple):
    """How a log ended after a stage."""

    size: int
    tail: int
    footer: str

    def fits(self, path: Path) -> bool:
        return _holds(path, self.size, self.tail)


class Logs:
    """`before_append` is told of a file to which a new log is about to be added."""

    def __init__(self, output: Output, before_append: Callable[[Path], None]) -> None:
        self.output, self.before_append = output, before_append
        self.marks: dict[str, Mark] = {}  # by filename
        self._footers: dict[str, str] = {}
        self._unsynced: set[str] = set()
        self._ahead: set[str] = set()  # those that may go on beyond their marks
        self._open: dict[str, BinaryIO] = {}
        self._shown: set[str] = set()  # the headers on the screen

    def saved(self) -> Saved:
        return {"logs": {name: mark._asdict() for name, mark in self.marks.items()}, "footers": self._footers}

    def endings(self) -> dict[str, Ending]:
        """Of the logs that are files."""
        known = [(name, mark) for name, mark in self.marks.items() if name in self._footers]
        return {name: Ending(mark.size, mark.tail, self._footers[name]) for name, mark in known}

    @staticmethod
    def marks_in(saved: Saved) -> dict[str, Mark]:
        return {filename: Mark(**mark) for filename, mark in saved.get("logs", {}).items()}

    def restore(self, saved: Saved) -> None:
        self.marks, self._footers = self.marks_in(saved), dict(saved.get("footers", {}))
        self._ahead = set(self.marks)
        self.output.written.update(
            path for name, mark in self.marks.items() if mark.fits(path := self.output.path(name))
        )

    def deliver(self, outbox: list[Piece]) -> None:
        """Empty the outbox; what cannot be written stays there. A file stays open while turns have pieces for it."""
        if outbox:
            self._close(self._open.keys() - {piece.filename for piece in outbox})
        while outbox:
            if outbox[0].filename:
                self._write(outbox[0])
            else:
                self._show(outbox[0])
            del outbox[0]

    def sync(self) -> None:
        """Have all that was written reach the disk."""
        while self._unsynced:
            with contextlib.suppress(OSError), self.output.path(self._unsynced.pop()).open("r+b") as file:
                os.fsync(file.fileno())

    def close(self) -> None:
        self._close(list(self._open))
        self._shown.clear()

    def _close(self, filenames: Iterable[str]) -> None:
        for filename in filenames:
            self._open.pop(filename).close()

    def _show(self, piece: Piece) -> None:
        if text := piece.header * (piece.header not in self._shown) + piece.text:
            self.output.sink.out(text.removesuffix("\n"))
        self._shown.add(piece.header)

    def _write(self, piece: Piece) -> None:
        name, path = piece.filename, self.output.path(piece.filename)
        with writing(path):
            if name not in self._open:
                self._take(piece, path)
            file, mark = self._open[name], self.marks.get(name)
            text = (piece.text if mark else piece.header + piece.text).encode()
            if not path.is_file():  # such as /dev/null, or a pipe
                append_whole(file, text + piece.footer.encode())
                self.marks[name] = Mark(0, _checksum(piece.header), 0)
                return
            file.truncate(start := mark.size if mark else path.stat().st_size)
            try:
                append_whole(file, text + piece.footer.encode())
            except OSError:
                file.truncate(start)
                raise
            size = start + len(text)
            self.marks[name] = Mark(size, _checksum(piece.header), _tail(path, size))
            self._footers[name] = piece.footer
            self._unsynced.add(name)

    def _take(self, piece: Piece, path: Path) -> None:
        """Open the file. It keeps its mark if the log there goes on."""
        name, mark = piece.filename, self.marks.get(piece.filename)
        if mark and mark.header == _checksum(piece.header) and reclaim(self.output, path, mark):
            self._open[name] = open_alone(path)
            if (
                mark.size
                and name not in self._ahead
                and (size := path.stat().st_size) > mark.size + len(piece.footer.encode())
            ):
                self.marks[name] = mark._replace(size=size, tail=_tail(path, size))  # another analysis has appended
        else:
            if self.marks.pop(name, None) and path.is_file():
                self.output.sink.note(f"{name} is not the log that this run was writing, so a new one begins.")
                self.output.written.discard(path)
            if piece.append:
                open_alone(path).close()  # refuses a file that is being written, before its size is noted
                self.before_append(path)
            self._open[name] = open_alone(path) if piece.append else self.output.create(path)
        self._ahead.discard(name)


def reclaim(output: Output, path: Path, mark: Mark) -> bool:
    """Whether the file holds the marked log. One that has been moved to a backup is brought back."""
    if mark.fits(path) or not mark.size:  # a device or a pipe keeps nothing
        return True
    backup = next(filter(mark.fits, backups_of(path)), None)
    if backup:
        with writing(path), output.create(path):
            shutil.copyfile(backup, path)
    return bool(backup)


def append_whole(file: BinaryIO, content: bytes) -> None:
    rest = memoryview(content)
    while rest:
        rest = rest[file.write(rest) :]


def _checksum(header: str) -> int:
    """Every version that a header names counts as the first, so that a log goes on after an upgrade."""
    return zlib.crc32(re.sub(r"\A# revlite \S+", "# revlite 0.1.0", header).encode())


def _holds(path: Path, size: int, tail: int) -> bool:
    return path.is_file() and path.stat().st_size >= size and _tail(path, size) == tail


def _tail(path: Path, size: int) -> int:
    with path.open("rb") as file:
        return zlib.crc32(file.read(size - file.seek(max(0, size - TAIL_BYTES))))


def combined(parts: list[Path], separator: str, mixed: bool) -> Iterator[str]:
    """The tables of several runs as one, run after run or row by row, with the rows numbered afresh."""
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context(part.open(encoding="utf-8", newline="")) for part in parts]
        headers = [next(line for line in file if not line.startswith("#")) for file in files]
        yield headers[0].replace(separator, f"{separator}Replicate_ID{separator}", 1)
        runs = [zip(itertools.repeat(run), file) for run, file in enumerate(files)]
        rows = itertools.chain.from_iterable(itertools.zip_longest(*runs) if mixed else runs)
        for number, (run, line) in enumerate(row for row in rows if row and row[1][:1].isdigit()):
            yield f"{number}{separator}{run}{separator}{line.partition(separator)[2]}"
