"""Says how to mend an alignment whose taxa are not those of its tree."""

from collections.abc import Iterator
from typing import Any

from revlite.errors import RevError
from revlite.graph.node import Node
from revlite.graph.vectors import leaves
from revlite.language.workspace import Workspace
from revlite.phylo.alignment import Alignment
from revlite.phylo.taxa import match_taxa
from revlite.phylo.tree import Tree


def require_same_taxa(workspace: Workspace, tree: Node[Tree], data: Alignment) -> None:
    """The error ends with a line of Rev, in the script's own names."""
    try:
        match_taxa(tree.value.taxa, "the tree", data.included_taxa, "the alignment")
    except RevError as error:
        wanted, rows = set(tree.value.names), {taxon.name for taxon in data.included_taxa}
        own = next((name for name, value in _named_values(workspace) if value is data), "data")
        taxa = f"{tree.name or 'tree'}.taxa()"
        steps = {
            f"{own}.addMissingTaxa({taxa})": wanted.difference(data.names),
            f"{own}.excludeTaxa({own}.taxa())": rows - wanted,
            f"{own}.includeTaxa({taxa})": rows - wanted or wanted & data.excluded_taxa,
        }
        effects = {
            f"leave out the {len(rows - wanted)} that the tree lacks": rows - wanted,
            f"add the {len(wanted - rows)} that the alignment lacks": wanted - rows,
        }
        raise RevError(
            f"{error.message}\n  If the names are right, {' and '.join(filter(effects.get, effects))}, "
            f"with this line before the clamp:\n    {'; '.join(filter(steps.get, steps))}"
        ) from None


def _named_values(workspace: Workspace) -> Iterator[tuple[str, Any]]:
    """Each variable that is up to date, and each element of a vector of objects."""
    for node in workspace.variables.values():
        for part in (part for part in leaves(node) if not part.stale):
            yield part.name, part.value
            if isinstance(part.value, list):
                yield from ((f"{part.name}[{index}]", each) for index, each in enumerate(part.value, start=1))
