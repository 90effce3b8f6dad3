"""Data frames: tables whose columns and rows have names."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from revlite.errors import RevError, nearest
from revlite.graph.annotations import Bool, Natural, String
from revlite.graph.call import element_at
from revlite.graph.types import Type, items
from revlite.language.declare import method, procedure
from revlite.language.values import printed
from revlite.language.workspace import Workspace
from revlite.library.general.tables import SAVED, File, Header, Separator, note_stray_word, read_with_notes
from revlite.library.printing import write
from revlite.sink import Tabular
from revlite.tables import Table
from revlite.tables.layout import MISSING

SHOWN_ROWS, SHOWN_NAMES = 10, 12
FRAME = SAVED + 'd = readDataFrame("doses.csv"); '


@dataclass(frozen=True, eq=False)
class DataFrame:
    """Named columns, each of numbers or of strings."""

    columns: dict[str, Any]
    row_names: list[str]

    def row(self, index: int) -> Any:
        return [element_at(column, index) for column in self.columns.values()]

    def __str__(self) -> str:
        shown = [["", *self.row_names[:SHOWN_ROWS]]]
        shown += [[name, *map(printed, items(column[:SHOWN_ROWS]))] for name, column in self.columns.items()]
        hidden = len(self.row_names) - SHOWN_ROWS
        footnote = f"... and {hidden} more rows" if hidden > 0 else ""
        return Tabular(list(zip(*shown, strict=True)), ">" * len(shown), footnote=footnote)


DATA_FRAME = Type("DataFrame", holds=DataFrame)


@procedure("readDataFrame", example=FRAME + 'd; d["response"]; d[2]')
def read_frame(
    workspace: Workspace,
    file: File,
    header: Header | None = None,
    separator: Separator = "",
    rownames: Bool | None = None,
) -> DataFrame:
    """A table with named columns: `d["name"]` is a column and `d[i]` a row. Missing numbers become NaN.

    Whatever is not given is detected. The first column holds row names if the header has no name for it.
    """
    table = read_with_notes(workspace, file, separator, header, ragged=False)
    if not table.rows:
        raise RevError(f"'{table.name}' has a header but no rows.")
    first = int(table.has_row_names if rownames is None else rownames)
    columns: dict[str, Any] = {}
    for column in range(first, len(table.rows[0])):
        name = (table.header[column] if table.header else "") or f"V{column + 1 - first}"
        if name in columns:
            raise RevError(f"'{table.name}' has two columns named '{name}'.")
        columns[name] = _numbers_or_text(workspace, table, table.column(column))
    return DataFrame(columns, table.column(0) if first else _numbered(len(table.rows)))


def _numbers_or_text(workspace: Workspace, table: Table, cells: list[str]) -> Any:
    values = table.values(["nan" if cell in MISSING else cell for cell in cells])
    if isinstance(values, np.ndarray):
        return values
    note_stray_word(workspace, table, list(map(table.value, cells)))
    return cells


def _numbered(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


@procedure("write", "print", example=FRAME + 'write(d, filename="doses.tsv")')
def write_frame(
    workspace: Workspace, frame: DataFrame, filename: String, append: Bool = False, separator: String = "\t"
) -> None:
    """Saves a data frame whole, with its names and every digit, so that `readDataFrame` reads it back."""
    if len(separator) != 1 or separator in '"\r\n':
        raise RevError('The separator of a data frame must be one character, such as TAB or ",".')
    columns = [[name, *("NA" if x != x else x for x in items(values))] for name, values in frame.columns.items()]
    if frame.row_names != _numbered(len(frame.row_names)):
        columns.insert(0, ["", *frame.row_names])
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(
        zip(*columns, strict=True)
    )
    write(workspace, text.getvalue(), filename=filename, append=append)


@method("[]", example=FRAME + 'd["dose"]')
def named_part(frame: DataFrame, name: String) -> Any:
    """The column of this name, or else the row."""
    if name not in frame.columns and name in frame.row_names:
        return frame.row(frame.row_names.index(name) + 1)
    return _named_column(frame, name, also_meant=frame.row_names)


def _named_column(frame: DataFrame, name: str, also_meant: Sequence[str] = ()) -> Any:
    if name not in frame.columns:
        hint = nearest(name, [*frame.columns, *also_meant]) or f" It has {', '.join([*frame.columns][:SHOWN_NAMES])}."
        raise RevError(f"The table has no column '{name}'.{hint}")
    return frame.columns[name]


@method("[]", example=FRAME + "d[2]")
def row(frame: DataFrame, index: Natural) -> Any:
    """One row, as a vector."""
    return frame.row(index)


@method("column", example=FRAME + "d.column(2)")
def column(frame: DataFrame, index: Natural | String) -> Any:
    """One column, by its number or name."""
    return _named_column(frame, index) if isinstance(index, str) else element_at(list(frame.columns.values()), index)


@method("nrows", "size", example=FRAME + "d.nrows()")
def row_count(frame: DataFrame) -> Natural:
    """The number of rows."""
    return len(frame.row_names)


@method("ncolumns", example=FRAME + "d.ncolumns()")
def column_count(frame: DataFrame) -> Natural:
    """The number of columns, without the row names."""
    return len(frame.columns)


@method("names", example=FRAME + "d.names()")
def column_names(frame: DataFrame) -> list[String]:
    """The names of the columns."""
    return list(frame.columns)


@method("rowNames", example=FRAME + "d.rowNames()")
def row_names(frame: DataFrame) -> list[String]:
    """The names of the rows; their numbers if they have none."""
    return frame.row_names
