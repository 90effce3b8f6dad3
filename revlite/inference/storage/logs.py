"""The logs of a job. They grow by whole lines, and can be cut back to where a checkpoint left them."""

import contextlib
import itertools
import os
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
        return path.is_file() and path.stat().st_size >= self.size and _tail(path, self.size) == self.tail


class Logs:
    """`before_append` is told of a file to which a new log is about to be added."""

    def __init__(self, output: Output, before_append: Callable[[Path], None]) -> None:
        self.output, self.before_append = output, before_append
        self.marks: dict[str, Mark] = {}  # by filename
        self._ahead: set[str] = set()  # those that may go on beyond their marks
        self._open: dict[str, BinaryIO] = {}
        self._shown: set[str] = set()  # the headers on the screen

    def saved(self) -> Saved:
        return {filename: mark._asdict() for filename, mark in self.marks.items()}

    @staticmethod
    def marks_in(saved: Saved) -> dict[str, Mark]:
        return {filename: Mark(**mark) for filename, mark in saved.items()}

    def restore(self, saved: Saved) -> None:
        self.marks = self.marks_in(saved)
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
        for file in self._open.values():
            with contextlib.suppress(OSError):  # such as /dev/null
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
            header, text, footer = (each.encode() for each in (piece.header, piece.text, piece.footer))
            file, mark, is_file = self._open[name], self.marks.get(name), path.is_file()
            text, start = (text, mark.size) if mark else (header + text, path.stat().st_size)
            if is_file:
                file.truncate(start)
            try:
                append_whole(file, text + footer)
            except OSError:
                if is_file:
                    file.truncate(start)
                raise
            size = start + len(text)
            self.marks[name] = Mark(size, zlib.crc32(header), _tail(path, size) if is_file else 0)

    def _take(self, piece: Piece, path: Path) -> None:
        """Open the file. It keeps its mark if the log there goes on."""
        name, mark = piece.filename, self.marks.get(piece.filename)
        if mark and mark.header == zlib.crc32(piece.header.encode()) and reclaim(self.output, path, mark):
            self._open[name] = open_alone(path)
            if name not in self._ahead and (size := path.stat().st_size) > mark.size + len(piece.footer.encode()):
                self.marks[name] = mark._replace(size=size)  # another analysis has appended to it
        else:
            if self.marks.pop(name, None) and path.is_file():
                self.output.sink.note(f"{name} is not the log that this run was writing, so a new one begins.")
                self.output.written.discard(path)
            self._open[name] = open_alone(path) if piece.append else self.output.create(path)
            if piece.append:
                self.before_append(path)
        self._ahead.discard(name)


def reclaim(output: Output, path: Path, mark: Mark) -> bool:
    """Whether the file holds the marked log. One that has been moved to a backup is brought back."""
    if mark.fits(path):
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


def _tail(path: Path, size: int) -> int:
    with path.open("rb") as file:
        return zlib.crc32(file.read(size - file.seek(max(0, size - TAIL_BYTES))))


def write_lines(output: Output, target: Path, lines: Iterable[str]) -> None:
    with writing(target), output.create(target), target.open("a", encoding="utf-8", newline="") as file:
        file.writelines(lines)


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
