"""Runs as pandas and ArviZ objects, and trees and alignments to and from DendroPy's. Each loads on first use."""

import importlib
import io
import re
from typing import Any

import numpy as np

from revlite.errors import RevError, lacks_extra
from revlite.inference.analyses.mcmc import Mcmc
from revlite.inference.monitors import DENSITIES, column_names
from revlite.inference.running.job import NOT_BEGUN, Job
from revlite.jit import Matrix
from revlite.phylo.alignment import Alignment
from revlite.phylo.formats.alignments import nexus_text
from revlite.phylo.formats.nexus import read_nexus_alignments
from revlite.phylo.formats.trees import read_trees
from revlite.phylo.newick import write_newick
from revlite.phylo.tree import Tree
from revlite.tables import read_log


def to_pandas(run: Mcmc, burnin: float = 0.0) -> Any:
    """A DataFrame of the samples, indexed by run and generation, without the first `burnin` share of each run.

    They are those of the log file that follows the most variables. A run with no log keeps an evenly thinned sample.
    """
    pandas = _imported("pandas")
    _require(run, Mcmc, 'an analysis from mcmc or mcmcmc, such as rev["chain"]')
    if not 0 <= burnin < 1:
        raise ValueError(f"burnin is a share of the samples, from 0 to below 1, not {burnin}.")
    tables = {}
    for number, replicate in enumerate(run.jobs, start=1):
        names, rows = _samples(run, replicate)
        rows = rows[int(burnin * len(rows)) :]
        tables[number] = pandas.DataFrame(rows[:, 1:], index=rows[:, 0].astype(np.int64), columns=names)
    return pandas.concat(tables, names=["run", "generation"])


def to_arviz(run: Mcmc, burnin: float = 0.0) -> Any:
    """The variables of `to_pandas` as an xarray Dataset, which every version of ArviZ takes as a posterior.

    Runs are chains, and x[1], x[2] and so on form x.
    """
    xarray = _imported("xarray")
    table = to_pandas(run, burnin).drop(columns=list(DENSITIES), errors="ignore")
    runs = [rows.to_numpy() for _, rows in table.groupby("run")]
    draws = np.array([rows[: min(map(len, runs))] for rows in runs])
    columns: dict[str, dict[tuple[int, ...], int]] = {}
    for at, label in enumerate(table.columns):
        name, indices = label, ""
        if element := re.fullmatch(r"(\w+)((\[\d+\])+)", label):
            name, indices = element[1], element[2]
        columns.setdefault(name, {})[tuple(int(index) - 1 for index in re.findall(r"\d+", indices))] = at
    variables = {}
    for name, places in columns.items():
        shape = [max(indices) + 1 for indices in zip(*places, strict=True)]
        values = np.full((*draws.shape[:2], *shape), np.nan)
        for place, at in places.items():
            values.T[place[::-1]] = draws[:, :, at].T
        coordinates = {"chain": range(len(draws)), "draw": range(draws.shape[1])}
        coordinates |= {f"{name}_dim_{axis}": range(1, size + 1) for axis, size in enumerate(shape)}
        variables[name] = xarray.DataArray(values, coordinates, list(coordinates))
    return xarray.Dataset(variables)


def _samples(run: Mcmc, replicate: Job) -> tuple[list[str], Matrix]:
    """The names of the numeric columns, and rows that start with the generation."""
    if replicate.generation == NOT_BEGUN:
        raise RevError("This analysis has no samples yet. Call its run() first.")
    logs = [
        (len(column_names(writer.nodes)), at)
        for at, writer in enumerate(replicate.writers)
        if writer.filename and writer.separator and any(node.type.is_numeric for node in writer.nodes)
    ]
    if not logs:
        return replicate.digest.names, replicate.digest.rows
    writer = replicate.writers[max(logs)[1]]
    log = read_log(run.output.path(replicate.place.of(writer.filename)), writer.separator or "")
    numeric = [column for column in range(len(log.names)) if column not in log.text_columns]
    start = max(np.flatnonzero(log.values[:, 0] == 0), default=0)  # what comes before was appended to
    return [log.names[column] for column in numeric[1:]], log.values[start:, numeric]


def to_dendropy(value: Tree | Alignment) -> Any:
    """A DendroPy Tree or CharacterMatrix, with names exactly as they are."""
    dendropy = _imported("dendropy")
    _require(value, Tree | Alignment, "one tree or alignment")
    exact = {"preserve_underscores": True, "case_sensitive_taxon_labels": True}
    exact["taxon_namespace"] = dendropy.TaxonNamespace(is_case_sensitive=True)
    if isinstance(value, Tree):
        rooting = "force-rooted" if value.rooted else "force-unrooted"
        return dendropy.Tree.get(data=write_newick(value, indices=False), schema="newick", rooting=rooting, **exact)
    return dendropy.DataSet.get(data=nexus_text(value), schema="nexus", **exact).char_matrices[0]


def from_dendropy(value: Any, clock: bool = False) -> Tree | Alignment:
    """The Rev value for a DendroPy Tree or CharacterMatrix. With `clock`, a tree becomes a time tree."""
    dendropy = _imported("dendropy")
    _require(value, dendropy.Tree | dendropy.CharacterMatrix, "a DendroPy Tree or CharacterMatrix")
    if isinstance(value, dendropy.Tree):
        text = value.as_string("newick", preserve_spaces=True, suppress_rooting=True, suppress_annotations=False)
        return read_trees("", io.StringIO(text), clock, keep_root=value.is_rooted is not False)[0]
    if clock:
        raise ValueError("Only a tree can have a clock.")
    text = value.as_string("nexus", preserve_spaces=True)
    return read_nexus_alignments("the DendroPy matrix", text.splitlines(keepends=True))[0]


def _imported(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError:
        message = lacks_extra("This conversion", "convert", "dendropy pandas xarray")
        raise ModuleNotFoundError(message, name=package) from None


def _require(value: object, kind: Any, wanted: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"Expected {wanted}, not a {type(value).__name__}.")
