"""Telling a table's title, header and body apart."""

from collections.abc import Sequence

from revlite.errors import RevError
from revlite.tables.cells import Row, looks_numeric, usual_width

MISSING = frozenset({"", "NA", "na", "N/A", "n/a", "?", "-"})


def without_margins(rows: Sequence[Row]) -> list[Row]:
    """The rows without the empty columns that spreadsheets and trailing separators leave on either side."""
    width = usual_width(rows)
    full = [row.cells for row in rows if len(row.cells) == width]
    used = [column for column in range(width) if any(cells[column] for cells in full)]
    left, right = used[0], used[-1] + 1
    if len(full) == len(rows) and (left, right) == (0, width):
        return list(rows)

    def trimmed(cells: list[str]) -> list[str]:
        return cells[0 if any(cells[:left]) else left : None if any(cells[right:]) else right]

    return [Row(row.line, trimmed(row.cells)) for row in rows]


def find_header(rows: Sequence[Row], expected: bool | None, name: str) -> tuple[Row | None, Sequence[Row]]:
    """The header, if one is `expected` or (given None) seems to be there, and the rows of data. A title is dropped."""
    width = usual_width(rows)
    first = next((index for index, row in enumerate(rows) if _spans(row, width)), 0)
    above, body = rows[:first], rows[first:]
    if expected is False:
        return None, body if _is_title(above, body) else rows
    if _names_columns(body):
        return body[0], body[1:]
    if above and _is_short_header(above[-1], body, name):
        return above[-1], body
    if _is_text(body[0]):
        if expected is None and _names_columns(body[1:]):
            raise RevError(
                f"{name}:{body[0].line}: this line and line {body[1].line} both look like the header. "
                "Put # before the one that is not."
            )
        return body[0], body[1:]
    if expected is None:
        return None, body if _is_title(above, body) else rows
    return rows[0], rows[1:]


def _spans(row: Row, width: int) -> bool:
    """Whether the row is as wide as the table, rather than a title padded with empty cells."""
    return len(row.cells) == width and (width == 1 or any(row.cells[1:]))


def _is_text(row: Row) -> bool:
    return not any(map(looks_numeric, row.cells))


def _names_columns(rows: Sequence[Row]) -> bool:
    """Whether the first row is all words, and has one above a number."""
    if len(rows) < 2 or not _is_text(rows[0]):
        return False
    return any(
        top not in MISSING and looks_numeric(cell) for top, cell in zip(rows[0].cells, rows[1].cells, strict=False)
    )


def _is_title(above: Sequence[Row], body: Sequence[Row]) -> bool:
    """Whether lines of words stand above a rectangle of numbers."""
    numeric = (len(row.cells) == len(body[0].cells) and all(map(looks_numeric, row.cells[1:])) for row in body)
    return bool(above) and not any(looks_numeric(row.cells[0]) for row in above) and all(numeric)


def _is_short_header(row: Row, body: Sequence[Row], name: str) -> bool:
    """Whether the row is a header as R writes it: with no name above the row names."""
    if len(row.cells) != len(body[0].cells) - 1:
        return False
    if len(row.cells) > 1 or not _is_text(body[0]):
        return True
    if " " in row.cells[0] or body[0].line > row.line + 1:
        return False
    raise RevError(
        f"{name}:{row.line}: '{row.cells[0]}' may be a title or the header. "
        "Put # before a title, or give the header a name for every column."
    )
