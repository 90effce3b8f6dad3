"""Monitors that log trees with a value on each node or branch."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from revlite.engine.samples import Samples
from revlite.errors import RevError
from revlite.graph.annotations import Bool, IntegerPos, Numbers, String
from revlite.graph.node import AnyNode, Node
from revlite.inference.monitors import Setting, Table, Writer
from revlite.library.general.tables import Separator
from revlite.library.monitors import checked_filename, chosen_densities, monitor, version_comment
from revlite.library.phylo.examples import TIME_TREE
from revlite.phylo.formats.trees import NEXUS_END, nexus_head, nexus_tree_line
from revlite.phylo.tree import Tree

RATES = TIME_TREE + "for (i in 1:8) rates[i] ~ dnExponential(1)\n"


@dataclass
class _NotedTree:
    """A tree, and vectors whose element i belongs to node i or to its branch."""

    tree: Node[Tree]
    vectors: Sequence[AnyNode]
    on_nodes: bool

    def __post_init__(self) -> None:
        size = self.tree.value.n_nodes
        for vector in self.vectors:
            if len(vector.value) not in (size - 1, size):
                raise RevError(f"'{vector}' has {len(vector.value)} elements, but the tree has {size - 1} branches.")

    def newicks(self, samples: Samples, setting: Setting) -> Iterator[str]:
        names = [re.sub(r"\W+", "_", str(vector)).strip("_") for vector in self.vectors]
        tables = [samples.numbers(vector).tolist() for vector in self.vectors]
        for row, tree in enumerate(samples.values(self.tree)):
            notes: dict[int, dict[str, str]] = {}
            for name, table in zip(names, tables, strict=True):
                for node, value in enumerate(table[row]):
                    notes.setdefault(node, {})[name] = f"{value:.{setting.digits}g}"
            noted = tree.with_notes(node_notes=notes) if self.on_nodes else tree.with_notes(branch_notes=notes)
            yield noted.logged(setting.with_indices)


class _TreeTable(Table):
    noted: _NotedTree

    def titles(self) -> list[str]:
        return ["Tree"]

    def cells(self, samples: Samples) -> tuple[list[list[str]], list[str]]:
        return [[*map(self._cell, self.noted.newicks(samples, self.setting))]], ["%s"]


class _NexusWriter(Writer):
    def __init__(self, noted: _NotedTree, list_taxa: bool, filename: str, printgen: int) -> None:
        self.noted, self.list_taxa, self.filename, self.printgen = noted, list_taxa, filename, printgen
        self.nodes = [noted.tree, *noted.vectors]

    def header(self) -> str:
        return nexus_head(self.noted.tree.value.taxa if self.list_taxa else None)

    def rows(self, samples: Samples) -> str:
        logged = zip(samples.generations.tolist(), self.noted.newicks(samples, self.setting), strict=True)
        rooted = self.noted.tree.value.rooted
        return "".join(nexus_tree_line(f"TREE_{generation}", rooted, newick) for generation, newick in logged)

    def footer(self) -> str:
        return NEXUS_END


@monitor("mnExtNewick", example=RATES + 'monitors = [mnExtNewick(tree, rates, filename="output/rates.trees")]')
def extended_newick_monitor(
    tree: Node[Tree],
    *vectors: Node[Numbers],
    filename: String,
    isNodeParameter: Bool = True,
    posterior: Bool = True,
    likelihood: Bool = True,
    prior: Bool = True,
    append: Bool = False,
    printgen: IntegerPos = 1,
    separator: Separator = "\t",
    version: Bool = False,
) -> Writer:
    """Logs a tree with element i of each vector as a note on node i, or unless `isNodeParameter` on its branch.

    Summary trees give the median and the interval of each such value.
    """
    densities, filename = chosen_densities(posterior, likelihood, prior), checked_filename(filename, separator)
    table = _TreeTable([tree, *vectors], densities, printgen, filename, append, separator, version_comment(version))
    table.noted = _NotedTree(tree, vectors, isNodeParameter)
    return table


@monitor("mnNexus", example=RATES + 'monitors = [mnNexus("output/trees.nex", tree, rates)]')
def nexus_monitor(
    filename: String,
    tree: Node[Tree],
    *vectors: Node[Numbers],
    isNodeParameter: Bool = True,
    writeTaxa: Bool = False,
    printgen: IntegerPos = 1,
) -> Writer:
    """Logs trees as `mnExtNewick` does, but in a NEXUS file, which starts with a TAXA block if `writeTaxa`."""
    return _NexusWriter(_NotedTree(tree, vectors, isNodeParameter), writeTaxa, checked_filename(filename), printgen)
