"""Moves on the fossils of a time tree."""

from math import inf
from typing import Any

import numpy as np

from revlite.engine.proposal import Step
from revlite.graph.annotations import RealPos, String
from revlite.graph.call import RNG, Call
from revlite.graph.node import AnyNode, Node
from revlite.language.signature import Stochastic
from revlite.library.moves.declare import move
from revlite.library.phylo.examples import WITH_FOSSILS
from revlite.library.phylo.moves.targets import binary_tree
from revlite.library.phylo.types import TimeTree
from revlite.phylo.editing import fossils_of
from revlite.phylo.priors.tips import tip_ages
from revlite.phylo.proposals.fossils import Fossils, collapse_or_expand, slide_fossil
from revlite.phylo.taxa import Taxon

Age = Node[RealPos] | None


@move("mvCollapseExpandFossilBranch", example=WITH_FOSSILS + "moves = [mvCollapseExpandFossilBranch(tree, 5)]")
def collapse_expand_fossil_branch(tree: Stochastic[TimeTree], origin: Age = None) -> Call[float]:
    """Turns a fossil tip into a sampled ancestor, or back. `origin` is by default that of the tree's distribution."""
    tips = np.array(fossils_of(tree.value), np.int64)
    return Call(collapse_or_expand, RNG, binary_tree(tree), tips, _origin(tree, origin))


@move(
    "mvFossilTimeSlideUniform",
    "mvFossilTipTimeSlideUniform",
    "mvTipTimeSlideUniform",
    example=WITH_FOSSILS + "moves = [mvFossilTimeSlideUniform(tree, delta=0.5)]",
)
def fossil_time_slide_uniform(
    tree: Stochastic[TimeTree],
    origin: Age = None,
    max_: Age = None,
    min_: Age = None,
    tip: String | Taxon | None = None,
    delta: RealPos = 1.0,
) -> Call[float]:
    """Slides the age of the fossil `tip`, or of any, within a window of width `delta`.

    The step is reflected at the fossil's range, at `min` and `max`, and at its neighbours in the tree.
    """
    return _slide(tree, origin, max_, min_, tip, Step(delta))


@move("mvFossilTipTimeUniform", example=WITH_FOSSILS + 'moves = [mvFossilTipTimeUniform(tree, tip="D")]')
def fossil_tip_time_uniform(
    tree: Stochastic[TimeTree],
    origin: Age = None,
    max_: Age = None,
    min_: Age = None,
    tip: String | Taxon | None = None,
) -> Call[float]:
    """Draws the age of the fossil `tip`, or of any, uniformly within its range, `min`, `max` and its neighbours."""
    return _slide(tree, origin, max_, min_, tip, inf)


def _origin(tree: AnyNode, given: Age) -> Any:
    return given or getattr(tree.law, "origin", None) or 0.0


def _slide(tree: AnyNode, origin: Age, most: Age, least: Age, tip: str | Taxon | None, width: Any) -> Call[float]:
    youngest, oldest = tip_ages(tree.value.taxa)
    wanted = range(tree.value.n_tips) if tip is None else [tree.value.tip(str(tip))]
    tips = np.array([each for each in fossils_of(tree.value) if each in wanted and youngest[each] < oldest[each]], int)
    fossils = Fossils(tips, youngest[tips], oldest[tips])
    return Call(slide_fossil, RNG, binary_tree(tree), fossils, least or 0.0, most or inf, _origin(tree, origin), width)
