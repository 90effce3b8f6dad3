"""Delimited tables, as R, spreadsheets, samplers and people save them."""

from revlite.tables.logs import Log, read_log
from revlite.tables.table import Table, read_table

__all__ = ["Log", "Table", "read_log", "read_table"]
