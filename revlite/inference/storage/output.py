"""Where analyses write. Nothing that an earlier process wrote is ever destroyed, and no file has two writers."""

import contextlib
import glob
import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, BinaryIO

from revlite.errors import RevError
from revlite.sink import Sink

BACKUP_FOLDER = ".revlite-backups"
MOST_NOTES = 6
# A lock on Windows would bar readers too. There, others are kept out since an open file cannot move to a backup.
LOCKS_FILES = os.name == "posix"


class BusyError(RevError):
    """A file has another writer."""


class WriteError(RevError):
    """The disk is full, or the like."""


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteError(f"Cannot write '{path}': {error.strerror}.") from None


@contextlib.contextmanager
def replacing(path: Path, is_durable: bool = False) -> Iterator[IO[bytes]]:
    """A draft that takes the file's place once it is whole. A durable one reaches the disk first."""
    if path.exists() and not path.is_file():
        raise RevError(f"'{path}' is a folder or a device, so it cannot be written as a file.")
    draft = path.with_name(f".{path.name}.draft")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
                if is_durable:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def open_alone(path: Path, stands_for: Path | None = None) -> BinaryIO:
    """Open for appending, with a lock that lasts until the file is closed or the process ends."""
    import portalocker

    if path.is_dir():
        raise RevError(f"'{path}' is a folder, so it cannot be written as a file.")
    with writing(stands_for or path):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("ab", buffering=0)
    with contextlib.suppress(portalocker.LockException):  # some cluster file systems have no locks
        try:
            if LOCKS_FILES and path.is_file():
                portalocker.lock(file, portalocker.LockFlags.EXCLUSIVE | portalocker.LockFlags.NON_BLOCKING)
        except portalocker.AlreadyLocked:
            file.close()
            name = stands_for or path
            raise BusyError(f"Another run is writing '{name}'. Wait for it, or choose another file.") from None
    return file


@contextlib.contextmanager
def reserved(path: Path) -> Iterator[None]:
    """Keeps other writers from a file that is replaced whole, and so cannot hold a lock itself."""
    token = path.with_name(f".{path.name}.lock")
    with open_alone(token, stands_for=path):
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                token.unlink()


@dataclass
class Output:
    sink: Sink
    folder: Path
    keeps_backups: bool = True
    written: set[Path] = field(default_factory=set)  # by this workspace
    _backups: int = 0

    def path(self, filename: str) -> Path:
        return Path(os.path.abspath(self.folder / Path(filename).expanduser()))

    def create(self, path: Path) -> BinaryIO:
        """An empty file, as from `open_alone`."""
        with open_alone(path) as lock:
            if not LOCKS_FILES:
                lock.close()
            self.set_aside(path)
        file = open_alone(path)
        if path.is_file():
            file.truncate(0)
        return file

    def write_whole(self, path: Path, lines: Iterable[str]) -> None:
        """A failure leaves the file as it was."""
        with replacing(path) as draft:
            draft.writelines(map(str.encode, lines))
            draft.flush()
            self.create(path).close()

    def set_aside(self, path: Path) -> None:
        """Make way for a new file: one from an earlier process moves to a numbered backup."""
        if self.keeps_backups and path not in self.written and path.is_file() and path.stat().st_size:
            backup = path.rename(next_backup(path))
            self._backups += 1
            if self._backups <= MOST_NOTES:
                rest = " Any more are moved likewise." * (self._backups == MOST_NOTES)
                self.sink.note(f"Moved the earlier {path.name} to {os.path.relpath(backup, self.folder)}.{rest}")
        self.written.add(path)


def next_backup(path: Path) -> Path:
    """A free name, in a folder that exists."""
    (path.parent / BACKUP_FOLDER).mkdir(exist_ok=True)
    names = (path.parent / BACKUP_FOLDER / f"{path.name}.{number}" for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def backups_of(path: Path) -> list[Path]:
    """The newest first. Some may have been deleted."""
    found = (path.parent / BACKUP_FOLDER).glob(f"{glob.escape(path.name)}.*")
    numbered = (each for each in found if each.stem == path.name and each.suffix[1:].isdecimal())
    return sorted(numbered, key=lambda each: -int(each.suffix[1:]))
