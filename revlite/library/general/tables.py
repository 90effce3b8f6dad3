"""Reading delimited files as vectors of rows and as matrices."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Annotated, Any, TypeAlias

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Bool, Real, String
from revlite.graph.types import ANY, STRING, type_of
from revlite.language.declare import function, procedure
from revlite.language.signature import Also
from revlite.language.values import Value
from revlite.language.workspace import Workspace
from revlite.tables import Table, read_table
from revlite.tables.layout import MISSING

File: TypeAlias = Annotated[String, Also("filename")]
Separator: TypeAlias = Annotated[String, Also("delimiter")]
Header: TypeAlias = Annotated[Bool, Also("headers")]
SAVED = r'write("dose,response\n1,0.5\n2,1.75\n", filename="doses.csv"); '


def read_with_notes(workspace: Workspace, file: str, separator: str, header: bool | None, ragged: bool) -> Table:
    """The user is told of rows that are read as data but may not be meant so."""
    table = read_table(workspace.path(file), separator, header, ragged)
    if table.header is None and header is None:
        workspace.sink.note(f"{table.place(0)}: this line is read as data. If it names the columns, say header=TRUE.")
    if (row := table.total_row()) is not None:
        workspace.sink.note(f"{table.place(row)}: the row '{table.rows[row][0]}' is read as data, like the others.")
    return table


def note_stray_word(workspace: Workspace, table: Table, column: Sequence[Any], first: int = 0) -> None:
    """Text among a column's values that are mostly numbers, from the row `first` on, is likely a slip."""
    texts = [row for row in range(first, len(column)) if isinstance(column[row], str)]
    words = [row for row in texts if column[row] not in MISSING]
    if 0 < len(words) < len(column) - first - len(texts):
        workspace.sink.note(f"{table.place(words[0])}: '{column[words[0]]}' stands among numbers but is read as text.")


@procedure("readDataDelimitedFile", "readDelimitedDataFile", example=SAVED + 'readDataDelimitedFile("doses.csv", TRUE)')
def read_rows(
    workspace: Workspace, file: File, header: Header = False, separator: Separator = "", rownames: Bool = False
) -> Any:
    """The rows of a file, each a vector of numbers or strings. The separator is detected unless given.

    `header` skips the line of column names, and `rownames` the first column.
    """
    return read_rows_below_header(workspace, file, header, separator, rownames)


@procedure("readTable", example=SAVED + 'readTable("doses.csv")')
def read_rows_below_header(
    workspace: Workspace, file: File, header: Header | None = None, separator: Separator = "", rownames: Bool = False
) -> Any:
    """Like `readDataDelimitedFile`, but a first line of words is skipped as the header unless `header` says no."""
    table = read_with_notes(workspace, file, separator, header, ragged=True)
    widths = [len(cells) - rownames for cells in table.rows]
    values = table.values([cell for cells in table.rows for cell in cells[rownames:]])
    odd = next((row for row, width in enumerate(widths) if width != widths[0]), None)
    if odd:
        workspace.sink.note(f"{table.place(odd)}: this row has {widths[odd]} cells, and the first {widths[0]}.")
    elif isinstance(values, list):
        for column in range(widths[0]):
            note_stray_word(workspace, table, values[column :: widths[0]], first=table.header is None)
    elif values.size:
        rectangle = values.reshape(len(widths), -1)
        return rectangle if values.dtype.kind == "f" else Value(rectangle, type_of(values).vector)
    rows = [values[start:end] for start, end in pairwise(accumulate(widths, initial=0))]
    if isinstance(values, np.ndarray):
        return Value(rows, type_of(values).vector)
    return Value(rows, (STRING if all(isinstance(value, str) for value in values) else ANY).vector.vector)


@procedure("readMatrix", example=r'write("1 2\n3 4\n", filename="m.txt"); readMatrix("m.txt")')
def read_matrix(workspace: Workspace, file: File, separator: Separator = "") -> Any:
    """A matrix of numbers. Column names are skipped, and so are row names under an empty name."""
    table = read_table(workspace.path(file), separator, header=None)
    if not table.rows:
        raise RevError(f"'{table.name}' has no rows of numbers.")
    columns = range(table.has_row_names, len(table.rows[0]))
    return np.column_stack([table.numbers(column) for column in columns])


@function("isNA", elementwise=True, example=SAVED + 'd = readDataFrame("doses.csv"); isNA(d["dose"][2])')
def is_nan(x: Real) -> Bool:
    """Whether a number is NaN, as the missing ones of a data frame are."""
    return x != x


@function("isNA", example='isNA("NA")')
def is_missing(x: String) -> Bool:
    """Whether a table's cell is empty or marks a missing value, as NA, n/a, ? and - do."""
    return x in MISSING
