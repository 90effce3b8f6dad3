"""The samples of one quantity, as read from a log."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from revlite.jit import Vector
from revlite.tables.logs import burnin_rows, read_log


@dataclass(frozen=True, eq=False)
class Trace:
    name: str
    values: Vector
    burnin: int = 0
    is_text: bool = False  # a column of trees or other text, whose values are all NaN

    @property
    def kept(self) -> Vector:
        return self.values[self.burnin :]

    def __str__(self) -> str:
        return f"Trace of {self.name} ({len(self.values)} samples, burn-in {self.burnin})"


def read_traces(
    path: Path, note: Callable[[str], None], separator: str = "", burnin: float = 0.25, thinning: int = 1
) -> list[Trace]:
    """A trace for each column of a log. `note` is told of rows that were cut short."""
    log = read_log(path, separator)
    for line in log.cut_lines:
        note(f"{path}:{line}: this row was cut short, and is left out.")
    rows = log.values[::thinning]
    dropped = burnin_rows(burnin, len(rows))
    return [Trace(name, rows[:, at], dropped, at in log.text_columns) for at, name in enumerate(log.names)]
