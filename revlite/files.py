"""Opening the user's text files, with failures worded for the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from revlite.errors import RevError, nearest


@contextmanager
def reading(path: Path, errors: str = "strict") -> Iterator[TextIO]:
    """The file as UTF-8 text, with any byte-order mark dropped and every line ending read as a newline."""
    try:
        with path.open(encoding="utf-8-sig", errors=errors) as stream:
            yield stream
    except FileNotFoundError:
        if (first := run_path(path, 1)).exists():
            remedy = 'Read those with nruns=, or give mcmc combine="sequential" to join them.'
            raise RevError(f"There is no file '{path}', only '{first.name}' and the other runs'. {remedy}") from None
        neighbours = (other.name for other in path.parent.glob("*"))
        raise RevError(f"There is no file '{path}'.{nearest(path.name, neighbours)}") from None
    except UnicodeDecodeError:
        raise RevError(f"'{path}' is not UTF-8 text. Save it again as plain text with the UTF-8 encoding.") from None
    except OSError as error:
        raise RevError(f"Cannot read '{path}': {error.strerror}.") from None


def run_path(path: Path, run: int) -> Path:
    """The file of one of several runs, which count from 1."""
    return path.with_stem(f"{path.stem}_run_{run}")


def read_text(path: Path) -> str:
    with reading(path) as stream:
        return stream.read()


def read_script(path: Path) -> str:
    """Lenient, since published scripts often have comments in older encodings."""
    with reading(path, errors="replace") as stream:
        return stream.read()


def write_text(path: Path, text: str, append: bool = False) -> None:
    """Write a file as UTF-8, and make its folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a" if append else "w", encoding="utf-8", newline="") as file:
        file.write(text)
