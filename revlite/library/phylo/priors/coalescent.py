"""Coalescent priors on time trees, and the population sizes that they take."""

from collections.abc import Callable, Sized
from dataclasses import dataclass
from math import inf
from typing import Any, Literal

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Naturals, RealPos, RealPositives
from revlite.graph.call import Call, Copy, Stack, value_of
from revlite.graph.law import Law
from revlite.graph.node import AnyNode, Node, constant
from revlite.graph.types import Type
from revlite.jit import Matrix, Rng, Vector
from revlite.language.declare import distribution, function, method, procedure
from revlite.language.signature import Stochastic
from revlite.language.workspace import Workspace
from revlite.library.phylo.examples import FOSSIL_TAXA, TAXA
from revlite.library.phylo.priors.laws import TimeTreeLaw, with_tree_d_and_r
from revlite.library.phylo.priors.timelines import NONE
from revlite.library.phylo.types import TimeTree
from revlite.phylo.priors.coalescent import (
    COLUMNS,
    CONSTANT,
    EXPONENTIAL,
    LINEAR,
    SHAPE,
    coalescent_history,
    demography,
    interval_ends,
    ln_coalescent,
    skyline,
)
from revlite.phylo.priors.constraints import Constraints
from revlite.phylo.priors.history import History
from revlite.phylo.priors.tips import TipAges, draw_tip_ages
from revlite.phylo.taxa import Clade, Taxon
from revlite.phylo.tree import Tree


@dataclass(kw_only=True, eq=False)
class Coalescent(TimeTreeLaw):
    """The size changes at the ages `changes`, or else after numbers of `mergers`."""

    pieces: Callable[[Any], Call[Matrix]]  # from an operand for the ages of change
    changes: Any = None
    mergers: AnyNode | None = None

    def change_ages(self, x: Any) -> Any:
        if not self.mergers:
            return self.changes
        inner = np.arange(len(self.taxa), 2 * len(self.taxa) - 1)
        return Call(interval_ends, x, self.mergers, inner, np.zeros(len(self.mergers.value) - 1))

    def ln_density(self, x: Any, tips: TipAges) -> Call[float]:
        return Call(ln_coalescent, x, tips, self.pieces(self.change_ages(x)), np.argsort(value_of(x).arrays.age))

    def histories(self, rng: Rng, start: float) -> Callable[[], History]:
        tips, mergers = draw_tip_ages(rng, self.taxa, inf), self.mergers.value if self.mergers else []
        pieces = self.pieces(np.zeros(len(mergers) - 1) if self.mergers else self.changes).value
        return lambda: coalescent_history(rng, tips, pieces, mergers)

    def simulates_exactly(self, tree: Tree) -> bool:
        """A size that slopes towards the age of a later merger is drawn as if it were constant."""
        is_sloping = self.mergers and self.pieces(np.arange(1.0, len(self.mergers.value))).value[0, SHAPE] == LINEAR
        return super().simulates_exactly(tree) and not is_sloping


def _count(label: str, pieces: Sized) -> int:
    if not len(pieces):
        raise RevError(f"'{label}' is empty.")
    return len(pieces)


def _table(rows: int) -> Matrix:
    return np.zeros((rows, COLUMNS))


def _check_changes(label: str, changes: AnyNode | None, pieces: int) -> None:
    ages = changes.value if changes else NONE
    if len(ages) != pieces - 1:
        raise RevError(f"There are {pieces} pieces, so '{label}' needs {pieces - 1} ages, not {len(ages)}.")
    if changes and not changes.random and np.any(np.diff(ages) < 0):
        raise RevError(f"The ages in '{label}' must ascend.")


def _constant_coalescent(theta: Any, taxa: list[Taxon], constraints: list[Clade] | None) -> Coalescent:
    return Coalescent(
        taxa=taxa,
        constraints=Constraints(tuple(constraints or ())),
        pieces=lambda changes: Call(skyline, theta, changes, False, _table(1)),
        changes=NONE,
    )


@with_tree_d_and_r("Coalescent", "theta=1")
@distribution("dnCoalescent", example=TAXA + "tree ~ dnCoalescent(theta=100, taxa=taxa); tree")
def coalescent(theta: Node[RealPos], taxa: list[Taxon], constraints: list[Clade] | None = None) -> Law[Tree]:
    """Back in time, each pair of lineages merges at rate 1 / `theta`. Tips join at their taxa's ages."""
    return _constant_coalescent(theta, taxa, constraints)


@with_tree_d_and_r("CoalescentSkyline", "theta=[1, 2]")
@distribution(
    "dnCoalescentSkyline",
    example=TAXA + 'tree ~ dnCoalescentSkyline([10, 50], times=[4.0], method="specified", taxa=taxa); tree',
)
def coalescent_skyline(
    *,
    theta: Node[RealPositives],
    times: Node[RealPositives] | None = None,
    events_per_interval: Node[Naturals] | None = None,
    method: Literal["events", "specified"] | None = None,
    model: Literal["constant", "linear"] = "constant",
    taxa: list[Taxon],
    constraints: list[Clade] | None = None,
) -> Law[Tree]:
    """A coalescent whose population size is `theta[i]` in interval i, the youngest first.

    The intervals end at the ages `times` (the method "specified"), or after `events_per_interval` mergers each (the
    method "events"; by default the mergers are shared out evenly). Under the model "linear" the sizes are values at 0
    and at the intervals' ends, and the last one holds on.
    """
    count, total, mergers = _count("theta", theta.value), len(taxa) - 1, None
    if method == "specified" or (times and not method):
        if events_per_interval:
            raise RevError("'events_per_interval' goes with method=\"events\", and 'times' with \"specified\".")
        _check_changes("times", times, count)
    else:
        if times:
            raise RevError("'times' goes with method=\"specified\".")
        mergers = events_per_interval or constant(np.bincount(np.arange(total) % count, minlength=count))
        if len(mergers.value) != count or (sum(mergers.value) < total and not mergers.random):
            raise RevError(f"'events_per_interval' needs {count} numbers, one for each size, to cover {total} mergers.")
    return Coalescent(
        taxa=taxa,
        constraints=Constraints(tuple(constraints or ())),
        pieces=lambda changes: Call(skyline, theta, changes, model == "linear", _table(count)),
        changes=times or NONE,
        mergers=mergers,
    )


@method(
    "getIntervalAges",
    example=TAXA + "tree ~ dnCoalescentSkyline([10, 50], taxa=taxa); tree.getIntervalAges()",
)
def interval_ages(tree: Stochastic[TimeTree]) -> Call[RealPositives]:
    """The ages at which the population size of a coalescent tree changes."""
    if not isinstance(law := tree.law, Coalescent):
        raise RevError(f"Only a coalescent tree has interval ages, and '{tree}' is not one.")
    return Copy(law.change_ages(tree))


@dataclass(frozen=True, eq=False)
class Demography:
    """A population size as a function of age, through two sizes at two ages."""

    shape: int
    points: tuple[Any, Any, Any, Any]

    def __str__(self) -> str:
        return f"{('constant', 'linear', 'exponential')[self.shape]} population size"


Type("DemographicFunction", holds=Demography, linked=True)


@function("dfConstant", example="dfConstant(1000)", links=True)
def constant_size(theta: Node[RealPos]) -> Demography:
    """A constant population size, for `dnCoalescentDemography`."""
    return Demography(CONSTANT, (theta, theta, 0.0, 0.0))


@function("dfLinear", example="dfLinear(N0=1000, N1=200, t0=0, t1=50)", links=True)
def linear_size(N0: Node[RealPos], N1: Node[RealPos], t0: Node[RealPos], t1: Node[RealPos]) -> Demography:
    """A population size that changes linearly from `N0` at age `t0` to `N1` at the older age `t1`."""
    return _sloping(LINEAR, N0, N1, t0, t1)


@function("dfExponential", example="dfExponential(N0=1000, N1=200, t0=0, t1=50)", links=True)
def exponential_size(N0: Node[RealPos], N1: Node[RealPos], t0: Node[RealPos], t1: Node[RealPos]) -> Demography:
    """A population size that changes exponentially from `N0` at age `t0` to `N1` at the older age `t1`."""
    return _sloping(EXPONENTIAL, N0, N1, t0, t1)


def _sloping(shape: int, size: AnyNode, older_size: AnyNode, age: AnyNode, older_age: AnyNode) -> Demography:
    if not (age.random or older_age.random or age.value < older_age.value):
        raise RevError(f"The age t1 must be older than t0, but they are {older_age.value:g} and {age.value:g}.")
    return Demography(shape, (size, older_size, age, older_age))


@with_tree_d_and_r("CoalescentDemography", "[dfConstant(1)]")
@distribution(
    "dnCoalescentDemography",
    "dnHeterochronousCoalescentDemography",
    example=TAXA + "tree ~ dnCoalescentDemography([dfLinear(9, 2, 0, 5), dfConstant(2)], [5.0], taxa); tree",
)
def coalescent_demography(
    *,
    df: list[Demography],
    changePoints: Node[RealPositives] | None = None,
    taxa: list[Taxon],
    constraints: list[Clade] | None = None,
) -> Law[Tree]:
    """A coalescent whose population size follows one function after another, the youngest first."""
    _check_changes("changePoints", changePoints, _count("df", df))
    shapes, points = np.array([piece.shape for piece in df]), Stack[Vector](*(p for piece in df for p in piece.points))
    return Coalescent(
        taxa=taxa,
        constraints=Constraints(tuple(constraints or ())),
        pieces=lambda changes: Call(demography, shapes, points, changes, _table(len(df))),
        changes=changePoints or NONE,
    )


@procedure("simStartingTree", example=FOSSIL_TAXA + 'simStartingTree(taxa, [clade("A", "D", age=4)])')
def starting_tree(workspace: Workspace, taxa: list[Taxon], constraints: list[Clade] | None = None) -> TimeTree:
    """A random time tree that keeps the constraints, the ages that they state, and the fossils' ranges."""
    ages = [taxon.min_age for taxon in taxa] + [clade.age or 0.0 for clade in constraints or ()]
    return _constant_coalescent(max(ages, default=0.0) / 10 or 1.0, taxa, constraints).start(workspace.rng)
