"""What `revlite --resume` needs: a script's seed, a checkpoint of each analysis, and the sizes of files it adds to."""

import contextlib
import hashlib
import json
import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from revlite.errors import RevError
from revlite.inference.storage.checkpoints import FORMAT, understood
from revlite.inference.storage.output import BusyError, WriteError, open_alone, replacing
from revlite.inference.storage.rewinding import Rewinder
from revlite.sink import Sink

FOLDER = ".revlite-resume"
LONG_SECONDS = 60


class Journal:
    """One for each script, list of arguments and working folder. It is written once there is something to keep."""

    def __init__(self, sink: Sink, command: Sequence[str], is_resumed: bool) -> None:
        self.sink, self.is_resumed = sink, is_resumed
        self.folder = Path.cwd() / FOLDER / hashlib.sha256(json.dumps(list(command)).encode()).hexdigest()[:16]
        self.seed: int | None = None
        self.rewinder = Rewinder()
        self._index = self.folder / "journal.json"
        self._sizes: dict[str, int] = {}  # by writer and file, from before it first appended
        self._appended: set[str] = set()
        self._analyses = 0
        self._lock: BinaryIO | None = None
        self._is_off = False
        self._began = time.monotonic()
        if is_resumed and self._index.is_file():
            self._take_up()
        elif is_resumed:
            self.is_resumed = False
            sink.note("There is nothing to resume, so the script starts from the beginning.")
        elif self._index.is_file() and self._open():
            self._index.unlink()
            self._drop_checkpoints()

    @property
    def is_long(self) -> bool:
        return self.is_resumed or time.monotonic() - self._began >= LONG_SECONDS

    def next_checkpoint(self) -> Path | None:
        """The file of the script's next analysis; None if there can be no journal."""
        self._analyses += 1
        path = self.folder / f"{self._analyses}.ckp"
        return path if self._open() and (self._index.is_file() or self._write()) else None

    def before_append(self, writer: str, path: Path) -> None:
        """The first time, note the file's size; or, on resuming, go back to it."""
        key = f"{writer}: {os.path.relpath(path, self.folder)}"
        if key in self._appended:
            return
        self._appended.add(key)
        if key in self._sizes:
            self.rewinder.rewind(path, self._sizes[key])
            return
        self._sizes[key] = path.stat().st_size if path.is_file() else 0
        if self._open():
            self._write()

    def rewind_appended(self) -> None:
        """Show a resumed script the files that it adds to as they were before it did."""
        for key, size in sorted(self._sizes.items(), key=lambda entry: -entry[1]):
            self.rewinder.rewind(Path(os.path.abspath(self.folder / key.partition(": ")[2])), size)

    def close(self, has_ended: bool) -> None:
        """A quick script that has reached its end needs no checkpoints: its seed is enough to repeat it."""
        if not self._lock:
            return
        self.rewinder.close(has_ended)
        if has_ended and not self.is_long:
            self._drop_checkpoints()
        self._lock.close()
        if has_ended and not self._analyses and not self.is_resumed:
            shutil.rmtree(self.folder, ignore_errors=True)
            with contextlib.suppress(OSError):
                self.folder.parent.rmdir()

    def _take_up(self) -> None:
        try:
            self._lock = open_alone(self.folder / "lock")
        except BusyError:
            raise RevError("This script is still running here, so it cannot be resumed.") from None
        with understood(self._index):
            saved = json.loads(self._index.read_bytes())
            self.seed, self._sizes = int(saved["seed"]), dict(saved["sizes"])

    def _open(self) -> bool:
        if not self._lock and not self._is_off:
            try:
                self._lock = open_alone(self.folder / "lock")
            except BusyError:
                self._give_up("the same script is running in this folder with the same arguments.")
            except WriteError as error:
                self._give_up(error.message)
        return not self._is_off

    def _write(self) -> bool:
        try:
            with replacing(self._index) as file:
                file.write(json.dumps({"format": FORMAT, "seed": self.seed, "sizes": self._sizes}).encode())
        except RevError as error:
            self._give_up(error.message)
        return not self._is_off

    def _give_up(self, reason: str) -> None:
        self._is_off = True
        self.sink.note(f"--resume will not work for this run: {reason}")

    def _drop_checkpoints(self) -> None:
        for path in self.folder.glob("*.ckp"):
            with contextlib.suppress(OSError):
                path.unlink()
