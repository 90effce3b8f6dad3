"""The files that runs write. Nothing that an earlier process wrote is ever destroyed."""

import itertools
import os
from dataclasses import dataclass, field
from pathlib import Path

from revlite.errors import RevError
from revlite.sink import Sink

BACKUP_FOLDER = ".revlite-backups"


@dataclass
class Output:
    """Where an analysis writes, and how."""

    sink: Sink
    folder: Path
    digits: int = 7
    with_indices: bool = True
    keeps_backups: bool = True
    written: set[Path] = field(default_factory=set)  # by this workspace

    def path(self, filename: str, tag: str = "") -> Path:
        """With a tag, a.log becomes a_run_1.log."""
        path = Path(os.path.abspath(self.folder / Path(filename).expanduser()))
        return path.with_name(f"{path.stem}{tag}{path.suffix}")

    def create(self, path: Path, append: bool = False) -> None:
        """Make an empty file and its folders. An old file moves to a numbered backup."""
        if path.is_dir():
            raise RevError(f"'{path}' is a folder, so it cannot be written as a file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        if self.keeps_backups and not append and path not in self.written and path.is_file() and path.stat().st_size:
            (folder := path.parent / BACKUP_FOLDER).mkdir(exist_ok=True)
            names = (folder / f"{path.name}.{number}" for number in itertools.count(1))
            backup = path.rename(next(name for name in names if not name.exists()))
            self.sink.note(f"Moved the earlier {path.name} to {os.path.relpath(backup, self.folder)}.")
        path.open("ab" if append else "wb").close()
        if not append:
            self.written.add(path)


class LogFile:
    """Grows by whole lines, and is open only while it is written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._footer = 0  # bytes at the end that the next text replaces

    def write(self, text: str, footer: str = "") -> None:
        with self.path.open("ab") as file:
            if self._footer:
                file.truncate(file.tell() - self._footer)
            file.write((text + footer).encode())
        self._footer = len(footer.encode())


def combine(parts: list[Path], target: Path, separator: str, mixed: bool) -> None:
    """Join the tables of several runs, run after run or row by row, with the rows numbered afresh."""
    files = [part.open(encoding="utf-8", newline="") for part in parts]
    try:
        headers = [next(line for line in file if not line.startswith("#")) for file in files]
        runs = [zip(itertools.repeat(run), file) for run, file in enumerate(files)]
        rows = (
            itertools.chain(*runs)
            if not mixed
            else filter(None, itertools.chain.from_iterable(itertools.zip_longest(*runs)))
        )
        with target.open("w", encoding="utf-8", newline="") as out:
            out.write(headers[0].replace(separator, f"{separator}Replicate_ID{separator}", 1))
            for number, (run, line) in enumerate(row for row in rows if row[1][:1].isdigit()):
                out.write(f"{number}{separator}{run}{separator}{line.partition(separator)[2]}")
    finally:
        for file in files:
            file.close()
