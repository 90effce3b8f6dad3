"""Constraints on any tree prior."""

from dataclasses import replace
from typing import Any

from revlite.errors import RevError
from revlite.graph.annotations import Bool, Natural
from revlite.graph.law import Law
from revlite.language.declare import distribution
from revlite.library.phylo.examples import TAXA
from revlite.library.phylo.priors.laws import TimeTreeLaw, TreeLaw
from revlite.phylo.priors.constraints import Constraints
from revlite.phylo.taxa import Clade
from revlite.phylo.tree import Tree


@distribution(
    "dnConstrainedTopology",
    example=TAXA + 'tree ~ dnConstrainedTopology(dnBDP(lambda=1, rootAge=3, taxa=taxa), [clade("A", "B")]); tree',
)
def constrained_topology(
    treeDistribution: Law[Tree],
    constraints: Clade | list[Clade] | None = None,
    initialTree: Tree | None = None,
    ageCheckPrecision: Natural | None = None,
    backbone: Tree | list[Tree] | None = None,
    inverse: Bool = False,
) -> Law[Tree]:
    """Keeps only the trees that have the clades in `constraints`, at their old density.

    A `backbone` is a tree on some of the taxa. Its clades must hold among those, while the other taxa may go anywhere.
    A fossil in `initialTree` must be within its range to `ageCheckPrecision` decimals.
    """
    law = treeDistribution
    if not isinstance(law, TreeLaw):
        raise RevError("dnConstrainedTopology takes a uniform, birth-death or coalescent distribution of trees.")
    if inverse:
        raise RevError("inverse=TRUE is not supported. Forbid clades with clade(..., negative=TRUE).")
    added = Constraints(_as_tuple(constraints), _as_tuple(backbone))
    law = replace(law, constraints=law.constraints + added, initial=initialTree or law.initial)
    if ageCheckPrecision is not None and isinstance(law, TimeTreeLaw):
        law.age_digits = ageCheckPrecision
    return law


def _as_tuple(given: Any) -> tuple[Any, ...]:
    return () if given is None else tuple(given) if isinstance(given, list) else (given,)
