"""Shows a resumed script its files as they were at an earlier moment, while the whole files wait as backups."""

import contextlib
import shutil
from pathlib import Path
from typing import NamedTuple

from revlite.inference.storage.output import next_backup, open_alone, replacing, writing

COPIED_BYTES = 1 << 20  # at a time


class _Rewound(NamedTuple):
    whole: Path
    size: int  # of the part that is shown, without its footer
    stamp: tuple[int, int] | None  # tells whether it has been written since


class Rewinder:
    """After kill -9 the backups stay, and a checkpoint finds its logs among them."""

    def __init__(self) -> None:
        self._rewound: dict[Path, _Rewound] = {}
        self._outdated: list[Path] = []  # whole files whose earlier form has since been written to

    def whole(self, path: Path) -> Path:
        """Where all of the file is."""
        rewound = self._untouched(path.resolve())
        return rewound.whole if rewound else path

    def rewind(self, path: Path, size: int, footer: str = "") -> bool:
        """Show only the first bytes and the footer, or no file for no bytes. Says whether anything is hidden."""
        path, ending = path.resolve(), footer.encode()
        if not (whole := self.whole(path)).is_file() or whole.stat().st_size <= size + len(ending):
            self.put_back(path)
            return False
        with writing(path):
            if not (rewound := self._rewound.get(path)):
                rewound = _Rewound(_backed_up(path), size, None)
            try:
                _show(rewound.whole, path, min(rewound.size, size), size, ending)
            finally:
                self._rewound[path] = _Rewound(rewound.whole, size, _stamp(path))
        return True

    def put_back(self, path: Path) -> None:
        if self._rewound and (rewound := self._untouched(path := path.resolve())):
            with writing(path):
                rewound.whole.replace(path)
            del self._rewound[path]
            _remove_if_empty(rewound.whole.parent)

    def close(self, has_ended: bool) -> None:
        """A script that has reached its end has written again all that the outdated files held."""
        for path in list(self._rewound):
            self.put_back(path)
        for whole in self._outdated if has_ended else ():
            whole.unlink(missing_ok=True)
            _remove_if_empty(whole.parent)

    def _untouched(self, path: Path) -> _Rewound | None:
        rewound = self._rewound.get(path)
        if rewound and (rewound.stamp != _stamp(path) or not rewound.whole.is_file()):
            self._outdated.append(self._rewound.pop(path).whole)
            return None
        return rewound


def _backed_up(path: Path) -> Path:
    """A copy, so that the file has its start at every moment."""
    open_alone(path).close()  # refuses a file that is being written
    with path.open("rb") as source, replacing(backup := next_backup(path)) as target:
        shutil.copyfileobj(source, target)
    shutil.copymode(path, backup)
    return backup


def _show(whole: Path, path: Path, start: int, size: int, footer: bytes) -> None:
    """The first `start` bytes are in place."""
    if not size:
        path.unlink(missing_ok=True)
        return
    with whole.open("rb") as source, path.open("ab") as target:
        target.truncate(source.seek(start))
        target.writelines(source.read(min(COPIED_BYTES, size - at)) for at in range(start, size, COPIED_BYTES))
        target.write(footer)


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
