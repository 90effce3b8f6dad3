"""Reads a table of taxa and their ages."""

import math
from dataclasses import replace
from pathlib import Path

from revlite.errors import RevError, nearest
from revlite.phylo.taxa import Taxon, repeated
from revlite.tables import Table, read_table

COLUMNS = ("taxon", "species", "age", "min_age", "max_age", "status", "count")
_SYNONYMS = {"min": "min_age", "max": "max_age", "minage": "min_age", "maxage": "max_age"}


def read_taxa(path: Path, separator: str = "") -> list[Taxon]:
    """The taxa, sorted by name. Further rows of one taxon widen its range of ages."""
    table = read_table(path, separator)
    columns = _columns(table)
    if (last := table.total_row(columns["taxon"])) is not None:
        raise RevError(f"{table.place(last)}: '{table.rows[last][columns['taxon']]}' is not a taxon. Remove this row.")
    taxa: dict[str, Taxon] = {}
    for row in range(len(table.rows)):
        new = _taxon(table, row, columns)
        old = taxa.get(new.name, new)
        if old.species != new.species or ("status" in columns and old.extinct != new.extinct):
            raise RevError(f"{table.place(row)}: '{new.name}' has another species or status in an earlier row.")
        youngest, oldest = min(old.min_age, new.min_age), max(old.max_age, new.max_age)
        taxa[new.name] = replace(new, min_age=youngest, max_age=oldest, extinct=old.extinct and new.extinct)
    if not taxa:
        raise RevError(f"'{path}' has a header but no taxa.")
    return [taxa[name] for name in sorted(taxa)]


def _columns(table: Table) -> dict[str, int]:
    header = table.header or []
    names = ["_".join(name.lower().replace(".", " ").replace("-", " ").split()) for name in header]
    names = [_SYNONYMS.get(name, name) for name in names]
    if names[:1] == [""] and "taxon" not in names:  # R's row names
        names[0] = "taxon"
    for name, written in zip(names, header, strict=True):
        if name not in COLUMNS and (name or names.index(name) > 0):
            hint = nearest(name, COLUMNS) or f" The header may name: {', '.join(COLUMNS)}."
            raise RevError(f"'{table.name}' has the unknown column '{written}'.{hint}")
    if (twice := repeated(names)) is not None:
        raise RevError(f"'{table.name}' has two columns for '{twice}'.")
    if "taxon" not in names:
        raise RevError(f"'{table.name}' needs a column named 'taxon'.")
    if ("min_age" in names) != ("max_age" in names) or {"age", "min_age"} <= set(names):
        raise RevError(f"'{table.name}' needs either the column 'age' or both of 'min_age' and 'max_age'.")
    return {name: column for column, name in enumerate(names)}


def _taxon(table: Table, row: int, columns: dict[str, int]) -> Taxon:
    cells = {name: table.rows[row][column] for name, column in columns.items()}
    name = cells["taxon"]
    if not name:
        raise RevError(f"{table.place(row)}: the row has no taxon name.")
    ages = [table.number(row, columns[label]) for label in ("age", "min_age", "max_age") if label in columns] or [0.0]
    if not all(0 <= age < math.inf for age in ages):
        raise RevError(f"{table.place(row)}: an age of '{name}' is negative or not finite.")
    if ages[0] > ages[-1]:
        raise RevError(f"{table.place(row)}: '{name}' has a minimum age of {ages[0]:g} above its maximum, {ages[1]:g}.")
    status = cells.get("status", "extinct" if ages[0] > 0 else "extant").lower()
    if status not in ("extinct", "extant"):
        raise RevError(f"{table.place(row)}: the status of '{name}' is '{status}', not 'extinct' or 'extant'.")
    return Taxon(name, ages[0], ages[-1], cells.get("species", ""), status == "extinct")
