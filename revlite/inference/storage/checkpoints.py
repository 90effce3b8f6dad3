"""Checkpoint files: a zip archive of one JSON document and its large arrays. They hold data only."""

import contextlib
import json
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from revlite import __version__
from revlite.errors import RevError
from revlite.inference.storage.output import replacing

Saved: TypeAlias = dict[str, Any]  # of numbers, text, lists, dicts and arrays; a small array may come back as a list

FORMAT = 1
DOCUMENT = "checkpoint.json"
LARGEST_LIST = 1000
BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError)
DAMAGE = (*BAD_ARCHIVE, LookupError, TypeError, ValueError, AttributeError, OverflowError, RuntimeError)


def write_checkpoint(path: Path, saved: Saved, is_durable: bool = True) -> None:
    with replacing(path, is_durable) as file, zipfile.ZipFile(file, "w") as archive:

        def encoded(array: Any) -> Any:
            if array.size <= LARGEST_LIST:
                return array.tolist()
            with archive.open(name := f"{len(archive.filelist)}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
            return {"$array": name}

        archive.writestr(DOCUMENT, json.dumps({"format": FORMAT, "revlite": __version__, **saved}, default=encoded))


def read_checkpoint(path: Path) -> Saved:
    if not path.is_file():
        raise RevError(f"There is no checkpoint '{path}'.")
    with understood(path), zipfile.ZipFile(path) as archive:

        def decoded(entries: Saved) -> Any:
            return np.load(archive.open(entries["$array"]), allow_pickle=False) if "$array" in entries else entries

        saved: Saved = json.loads(archive.read(DOCUMENT), object_hook=decoded)
        if saved["format"] > FORMAT:
            raise RevError(
                f"'{path}' has checkpoint format {saved['format']}, from revlite {saved['revlite']}. "
                f"This version reads formats up to {FORMAT}."
            )
    return saved


@contextlib.contextmanager
def understood(path: Path) -> Iterator[None]:
    """For code that takes a checkpoint apart."""
    try:
        yield
    except DAMAGE:
        raise RevError(
            f"'{path}' is damaged, or is not a revlite checkpoint. Those of RevBayes cannot be read."
        ) from None


def whole(saved: Any, least: int = 0) -> int:
    """A count from a checkpoint that is being `understood`, checked now so that it cannot fail later."""
    if not (isinstance(saved, int) and least <= saved < 2**62):
        raise ValueError(saved)
    return saved
