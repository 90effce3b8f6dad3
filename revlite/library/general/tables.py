"""Reading delimited files as vectors of rows, as matrices and as data frames."""

from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

import numpy as np

from revlite.errors import RevError, nearest
from revlite.graph.annotations import Bool, Natural, String
from revlite.graph.call import element_at
from revlite.graph.types import Type, items
from revlite.language.declare import method, procedure
from revlite.language.signature import Also
from revlite.language.values import printed
from revlite.language.workspace import Workspace
from revlite.sink import Tabular
from revlite.tables import Table, read_table
from revlite.tables.layout import MISSING

File: TypeAlias = Annotated[String, Also("filename")]
Separator: TypeAlias = Annotated[String, Also("delimiter")]
Header: TypeAlias = Annotated[Bool, Also("headers")]
SHOWN_ROWS = 10
SAVED = r'write("dose,response\n1,0.5\n2,1.75\n", filename="doses.csv"); '
FRAME = SAVED + 'd = readDataFrame("doses.csv"); '


def _vector(values: list[Any]) -> Any:
    return values if any(isinstance(value, str) for value in values) else np.array(values)


def _rows(workspace: Workspace, table: Table, rownames: bool) -> Any:
    """A rectangle of numbers is a matrix, unless all are whole."""
    _note_total(workspace, table)
    rows = [_vector([table.value(at, c) for c in range(rownames, len(row))]) for at, row in enumerate(table.rows)]
    if odd := next((at for at, row in enumerate(rows) if len(row) != len(rows[0])), None):
        workspace.sink.note(f"{table.place(odd)}: this row has {len(rows[odd])} cells, and the first {len(rows[0])}.")
    elif all(isinstance(row, np.ndarray) for row in rows) and any(row.dtype.kind == "f" for row in rows):
        return np.array(rows, float)
    elif not all(isinstance(row, np.ndarray) for row in rows):
        for column in range(rownames, len(table.rows[0])):
            _note_stray_word(workspace, table, column, first=table.header is None)
    return rows


@procedure("readDataDelimitedFile", "readDelimitedDataFile", example=SAVED + 'readDataDelimitedFile("doses.csv", TRUE)')
def read_rows(
    workspace: Workspace, file: File, header: Header = False, separator: Separator = "", rownames: Bool = False
) -> Any:
    """The rows of a file, each a vector of numbers or strings. The separator is detected unless given.

    `header` skips the line of column names, and `rownames` the first column.
    """
    return _rows(workspace, read_table(workspace.path(file), separator, header, ragged=True), rownames)


@procedure("readTable", example=SAVED + 'readTable("doses.csv")')
def read_rows_below_header(
    workspace: Workspace, file: File, header: Header | None = None, separator: Separator = "", rownames: Bool = False
) -> Any:
    """Like `readDataDelimitedFile`, but a first line of words is skipped as the header unless `header` says no."""
    return _rows(workspace, read_table(workspace.path(file), separator, header, ragged=True), rownames)


@procedure("readMatrix", example=r'write("1 2\n3 4\n", filename="m.txt"); readMatrix("m.txt")')
def read_matrix(workspace: Workspace, file: File, separator: Separator = "") -> Any:
    """A matrix of numbers. Column names are skipped, and so are row names under an empty name."""
    table = read_table(workspace.path(file), separator, header=None)
    if not table.rows:
        raise RevError(f"'{table.name}' has no rows of numbers.")
    columns = range(_has_row_names(table), len(table.rows[0]))
    return np.array([[table.number(row, column) for column in columns] for row in range(len(table.rows))])


def _has_row_names(table: Table) -> bool:
    return table.header is not None and table.header[0] == ""


@dataclass(frozen=True, eq=False)
class DataFrame:
    """Named columns, each of numbers or of strings."""

    columns: dict[str, Any]
    row_names: list[str]

    def row(self, index: int) -> Any:
        return _vector([element_at(column, index) for column in self.columns.values()])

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
    table = read_table(workspace.path(file), separator, header)
    if not table.rows:
        raise RevError(f"'{table.name}' has a header but no rows.")
    if table.header is None and header is None:
        workspace.sink.note(f"{table.place(0)}: this line is read as data. If it names the columns, say header=TRUE.")
    _note_total(workspace, table)
    first = int(_has_row_names(table) if rownames is None else rownames)
    columns: dict[str, Any] = {}
    for column in range(first, len(table.rows[0])):
        name = (table.header[column] if table.header else "") or f"V{column + 1 - first}"
        if name in columns:
            raise RevError(f"'{table.name}' has two columns named '{name}'.")
        columns[name] = _column(workspace, table, column)
    return DataFrame(columns, [row[0] if first else str(number) for number, row in enumerate(table.rows, start=1)])


def _column(workspace: Workspace, table: Table, column: int) -> Any:
    values = [table.value(row, column) for row in range(len(table.rows))]
    if not any(map(_is_word, values)):
        return np.array([np.nan if isinstance(value, str) else value for value in values])
    _note_stray_word(workspace, table, column)
    return [row[column] for row in table.rows]


def _note_total(workspace: Workspace, table: Table) -> None:
    if (row := table.total_row()) is not None:
        workspace.sink.note(f"{table.place(row)}: the row '{table.rows[row][0]}' is read as data, like the others.")


def _is_word(value: Any) -> bool:
    return isinstance(value, str) and value not in MISSING


def _note_stray_word(workspace: Workspace, table: Table, column: int, first: int = 0) -> None:
    """Text in a column that is mostly numbers, from the row `first` on, is likely a slip."""
    values = {row: table.value(row, column) for row in range(first, len(table.rows))}
    words = [row for row, value in values.items() if _is_word(value)]
    if 0 < len(words) < sum(not isinstance(value, str) for value in values.values()):
        word = values[words[0]]
        workspace.sink.note(f"{table.place(words[0])}: '{word}' stands among numbers but is read as text.")


@method("[]", example=FRAME + 'd["dose"]')
def named_part(frame: DataFrame, name: String) -> Any:
    """The column of this name, or else the row."""
    if name in frame.columns:
        return frame.columns[name]
    if name in frame.row_names:
        return frame.row(frame.row_names.index(name) + 1)
    hint = nearest(name, [*frame.columns, *frame.row_names]) or f" It has {', '.join(list(frame.columns)[:12])}."
    raise RevError(f"The table has no column '{name}'.{hint}")


@method("[]", example=FRAME + "d[2]")
def row(frame: DataFrame, index: Natural) -> Any:
    """One row, as a vector."""
    return frame.row(index)


@method("column", example=FRAME + "d.column(2)")
def column(frame: DataFrame, index: Natural | String) -> Any:
    """One column, by its number or name."""
    return named_part(frame, index) if isinstance(index, str) else element_at(list(frame.columns.values()), index)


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
