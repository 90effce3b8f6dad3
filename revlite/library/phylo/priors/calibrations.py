"""Finds a first tree that suits its node calibrations, which draws from the prior alone may never do."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from revlite.errors import RevError
from revlite.graph.node import AnyNode
from revlite.jit import Rng, Vector
from revlite.phylo.priors.history import move_ages
from revlite.phylo.taxa import Clade
from revlite.phylo.tree import Tree

GRID = 150  # ages that are tried for each calibration, on an even and on a logarithmic scale


def suit_calibrations(rng: Rng, x: AnyNode, draw: Callable[[list[Clade]], Tree], limit: float, tied: bool) -> None:
    """A calibration is a fixed number whose density depends on an inner node's age. `tied` keeps the root in place.

    `draw` gives a tree with the calibrated clades. Their nodes then move to ages that have a density.
    """
    calibrations = {age: fixed for age in x.children if _nodes_aged(x, age) and (fixed := _fixed_below(age))}
    if all(map(_are_possible, calibrations.values())):
        return
    with suppress(RevError):  # the clades may conflict, as nothing says that they must be in the tree
        x.put(draw([each.value for age in calibrations for each in age.parents if isinstance(each.value, Clade)]))
    top = limit if limit < np.inf else x.value.arrays.age[-1] * 1000 ** rng.random()
    shares = (np.arange(GRID) + rng.random()) / GRID
    grid = top * np.sort(np.append(shares, 1000**-shares))
    allowed: dict[int, Vector] = {}
    for age, fixed in calibrations.items():
        for node in set(_nodes_aged(x, age)) - ({x.value.root} if tied else set()):
            allowed[node] = _possible_ages(age, fixed, allowed.get(node, grid))
            if not len(allowed[node]):
                return
    if (tree := move_ages(rng, x.value, allowed, limit)) is not None:
        x.put(tree)


def _nodes_aged(x: AnyNode, age: AnyNode) -> list[int]:
    """The inner nodes whose age this child of the tree holds, be it from tmrca, nodeAge or rootAge."""
    if age.type.dtype is not np.float64 or age.is_stochastic:
        return []
    tree = x.value
    return [] if age.value in tree.arrays.age[: tree.n_tips] else np.flatnonzero(tree.arrays.age == age.value).tolist()


def _fixed_below(age: AnyNode) -> list[AnyNode]:
    found = [age]
    for node in found:
        found += [child for child in node.children if child not in found and not node.is_stochastic]
    return [node for node in found if node.is_stochastic and node.type.dtype and (node.clamped or node.pinned)]


def _are_possible(fixed: list[AnyNode]) -> bool:
    try:
        return all(np.isfinite(node.law.density(node).value) for node in fixed)
    except RevError:  # an age may give a distribution parameters that it refuses
        return False


def _possible_ages(age: AnyNode, fixed: list[AnyNode], ages: Vector) -> Vector:
    possible = []
    for trial in ages.tolist():
        age.put(trial)
        if _are_possible(fixed):
            possible.append(trial)
    age.invalidate()
    return np.array(possible)
