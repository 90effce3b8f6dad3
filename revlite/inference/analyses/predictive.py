"""Posterior prediction: a data set simulated from each posterior sample, and an analysis of each."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from revlite.errors import RevError, nearest
from revlite.files import read_text
from revlite.graph import law
from revlite.graph.model import Model
from revlite.graph.node import AnyNode
from revlite.graph.types import Type
from revlite.inference.analyses.mcmc import Mcmc
from revlite.inference.analyses.replicates import REPLICATED, DataSet, Replicated
from revlite.inference.running.analysis import Site
from revlite.inference.running.job import Place
from revlite.inference.storage.fingerprint import stochastic_by_name
from revlite.inference.storage.output import Output
from revlite.inference.variables import ModelTrace, as_text, from_text
from revlite.jit import Rng
from revlite.phylo.alignment import Alignment
from revlite.phylo.formats.alignments import nexus_text, read_alignments
from revlite.phylo.tree import Tree

PREFIX = "posterior_predictive_sim_"


@dataclass
class Simulation:
    model: Model
    output: Output
    directory: str
    traces: Mapping[str, ModelTrace]

    def __post_init__(self) -> None:
        if not observed(self.model):
            raise RevError("The model has no clamped variable, so there is nothing to simulate.")
        for node in self.model.free:
            if node.name not in self.traces and not node.pinned:
                raise RevError(
                    f"The trace has no column '{node}'.{nearest(node.name, self.traces)} "
                    "Log the run with mnStochasticVariable, which writes all that is needed."
                )

    def __str__(self) -> str:
        return f"Posterior predictive simulation into '{self.directory}'"

    def run(self, thinning: int, rng: Rng) -> None:
        model, folder = self.model.copy(), self.output.path(self.directory)
        rows = range(0, min((len(trace.cells) for trace in self.traces.values()), default=0), thinning)
        with self.output.sink.progress("Simulating", len(rows)) as show:
            for number, row in enumerate(rows, start=1):
                for node in model.free:
                    if node.name in self.traces:
                        law.set_value(node, from_text(self.traces[node.name].cells[row], node), rng)
                for name, node in observed(model).items():
                    law.redraw(node, rng)
                    text = nexus_text(node.value) if isinstance(node.value, Alignment) else f"{as_text(node.value)}\n"
                    self.output.write_whole(_file(folder / f"{PREFIX}{number}", name, node), [text])
                show(number)
        if (stale := len(_folders(folder)) - len(rows)) > 0:
            self.output.sink.note(
                f"'{self.directory}' also holds {stale} data sets from an earlier, longer simulation."
            )


class PredictiveAnalysis(Replicated):
    kind = "posteriorPredictiveAnalysis"

    def __init__(self, template: Mcmc, site: Site, seed: int, directory: Path) -> None:
        folders, nodes = _folders(directory), observed(template.recipe.model)
        if not folders:
            raise RevError(f"'{directory}' has no folders {PREFIX}1, ... Run posteriorPredictiveSimulation first.")
        data_sets = []
        for folder in folders:
            data = {name: _read(_file(folder, name, node), node) for name, node in nodes.items()}
            data_sets.append(DataSet(Place(subfolder=folder.name), functools.partial(_clamp, data)))
        setup = replace(template.setup, digest_rows=0, compares_trees=False)
        super().__init__(setup, site, seed, len(template.jobs), template.combine, data_sets)

    def __str__(self) -> str:
        return f"Posterior predictive analysis of {len(self.groups)} data sets"


def observed(model: Model) -> dict[str, AnyNode]:
    return {name: node for name, node in stochastic_by_name(model).items() if node.clamped}


def _folders(directory: Path) -> Sequence[Path]:
    found = (folder for folder in directory.glob(f"{PREFIX}*") if folder.name.removeprefix(PREFIX).isdecimal())
    return sorted(found, key=lambda folder: int(folder.name.removeprefix(PREFIX)))


def _file(folder: Path, name: str, node: AnyNode) -> Path:
    suffix = ".nex" if isinstance(node.value, Alignment) else ".tre" if isinstance(node.value, Tree) else ".txt"
    return folder / f"{name}{suffix}"


def _read(path: Path, node: AnyNode) -> Any:
    return read_alignments(path)[0] if isinstance(node.value, Alignment) else from_text(read_text(path).strip(), node)


def _clamp(data: Mapping[str, Any], model: Model, rng: Rng) -> None:
    for name, node in observed(model).items():
        law.set_value(node, data[name], rng)


SIMULATION = Type("PosteriorPredictiveSimulation", holds=Simulation)
PREDICTIVE_ANALYSIS = Type("PosteriorPredictiveAnalysis", REPLICATED, holds=PredictiveAnalysis)
