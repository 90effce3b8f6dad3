"""Starts a tree that has automatic moves from parsimony, instead of from its prior."""

from dataclasses import dataclass
from math import inf

import numpy as np

from revlite.errors import RevError
from revlite.graph.node import AnyNode
from revlite.graph.vectors import leaves
from revlite.jit import Rng
from revlite.library.phylo.moves.targets import characters_on
from revlite.library.phylo.priors.calibrations import suit_calibrations
from revlite.library.phylo.priors.laws import TimeTreeLaw, TreeLaw
from revlite.library.phylo.substitution.ctmc import PhyloCTMC
from revlite.phylo.stepwise import dated, stepwise_tree
from revlite.phylo.tree import Tree


@dataclass(frozen=True)
class ParsimonyStart:
    """The arguments are those of mvParsimonySPR."""

    tree: AnyNode
    lengths: AnyNode | None = None
    total: AnyNode | None = None

    def __call__(self, rng: Rng) -> None:
        """Where a prior forbids the new values, the old ones stay."""
        changed = [leaf for node in (self.tree, self.lengths, self.total) if node for leaf in leaves(node)]
        old, law = [node.value for node in changed], self.tree.law
        assert isinstance(law, TreeLaw)
        built = stepwise_tree(rng, self.tree.value, characters_on(self.tree), law.constraints)
        if isinstance(law, TimeTreeLaw):
            self._date(rng, built, law)
        else:
            self._measure(built)
        if not all(map(_is_possible, _with_dependants(changed))):
            for node, value in zip(changed, old, strict=True):
                node.put(value)

    def _date(self, rng: Rng, built: Tree, law: TimeTreeLaw) -> None:
        self.tree.put(dated(rng, built, self.tree.value))
        start = law.root_age or law.origin
        suit_calibrations(rng, self.tree, lambda _: self.tree.value, start.value if start else inf, bool(law.root_age))

    def _measure(self, built: Tree) -> None:
        drawn, lengths = self.tree.value, built.arrays.length[:-1]
        own_lengths = built.arrays.length if drawn.has_lengths else drawn.arrays.length
        self.tree.put(drawn.with_arrays(built.arrays._replace(length=own_lengths)))
        if self.total:
            self.total.put(float(lengths.sum()))
            lengths = lengths / lengths.sum()
        if self.lengths:
            parts = leaves(self.lengths)
            for part, values in zip(parts, np.split(lengths, len(parts)), strict=True):
                part.put(part.type.cast(values if np.ndim(part.value) else values[0]))


def _with_dependants(nodes: list[AnyNode]) -> list[AnyNode]:
    """These, and the stochastic nodes whose densities they enter, but for alignments, which allow any tree."""
    found, seen = list(nodes), set(nodes)
    for at, node in enumerate(found):
        for child in node.children if at < len(nodes) or not node.is_stochastic else ():
            if child not in seen:
                seen.add(child)
                found.append(child)
    return [node for node in found if node.is_stochastic and not isinstance(node.law, PhyloCTMC)]


def _is_possible(node: AnyNode) -> bool:
    try:
        return bool(np.isfinite(node.law.density(node).value).all())
    except RevError:  # a distribution may refuse its new parameters
        return False
