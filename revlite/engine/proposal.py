"""What a move gives the engine: a `Call` whose kernel changes its targets in place and returns ln Hastings.

The operands below may stand among the call's usual ones. An operand that is itself a `Call`, such as a draw from a
prior, is evaluated afresh before each proposal. Returning -inf rejects.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from revlite.errors import RevError
from revlite.graph.call import Call
from revlite.graph.node import AnyNode
from revlite.graph.vectors import leaves
from revlite.jit import Task, invoke, kernel

# Return this to accept whatever state has a density, as a Gibbs move does.
ACCEPT = math.inf
# Return this to accept the state as `ln_ratio` last saw it, without evaluating it again.
ACCEPT_AS_EVALUATED = 1e308
STATE_WORDS_IN_ROW = 40  # a proposal goes through as many in the time of a density


class Changed:
    """The nodes that a move changes: stochastic ones, vectors of them, or a node's `latent` state.

    One rich value, such as a tree, arrives as its arrays. Numbers and vectors arrive joined in one `Vector`.
    Numbers are only *carried* if they cannot move each on their own, as when all take the same step.
    """

    def __init__(self, *nodes: AnyNode, is_carried: bool = False) -> None:
        self.given, self.is_carried = nodes, is_carried
        self.nodes = [leaf for node in nodes for leaf in leaves(node)]
        if len(set(self.nodes)) < len(self.nodes):
            raise RevError("A move cannot change the same variable twice.")


@dataclass(eq=False)
class Step:
    """A move's step size, which arrives as a float and is tuned towards the move's target acceptance rate."""

    size: float
    label: str = "delta"
    is_inverse: bool = False  # a larger value makes shorter steps
    least: float = 1e-12
    most: float = 1e12


@dataclass(eq=False)
class State:
    """A move's private array, such as a learned covariance. It is part of a checkpoint.

    `tune(array, step, usual)` runs in Python at each tuning. It may change the array, and returns the new step;
    `usual` is the one that the acceptance rate suggests.
    """

    array: np.ndarray[Any, Any]
    tune: Callable[[np.ndarray[Any, Any], float, float], float] | None = None


class Tally(State):
    """Where a move that accepts or rejects several steps itself counts its tries and acceptances, for tuning."""


@dataclass(eq=False)
class Holding:
    """A record of arrays, some of which are the move's `State`."""

    arrays: tuple[Any, ...]
    states: tuple[State, ...]


@dataclass(eq=False)
class Part:
    """Another proposal, on `Changed` operands that come before it. It arrives as a `Task`, so it compiles only once."""

    call: Call[float]


class Posterior(NamedTuple):
    """Pass `POSTERIOR` for this parameter, to evaluate states inside a move with `ln_ratio`."""

    task: Task


POSTERIOR = object()


@kernel(inline=True)
def ln_ratio(posterior: Posterior) -> float:
    """The heated log posterior of the targets' present values, less that before the move; -inf if impossible."""
    return invoke(posterior.task)


@dataclass
class Proposal:
    """A move over the nodes of one chain."""

    name: str
    call: Call[float]
    weight: float = 1.0
    tune: bool = True
    target: float = 0.44
    adapts: bool = False  # it tunes itself throughout, ever more rarely
    is_automatic: bool = False  # the script did not choose its weight, which may therefore adapt too

    @property
    def changed(self) -> list[Changed]:
        return [each for each in self.call.operands if isinstance(each, Changed)]

    @property
    def nodes(self) -> list[AnyNode]:
        return [node for each in self.changed for node in each.nodes]

    @property
    def work(self) -> float:
        """Roughly that of the proposal itself, in rows. NaN unless it changes plain numbers and evaluates nothing."""
        is_plain = all(node.is_stochastic and node.type.is_numeric and not node.latent for node in self.nodes)
        if not is_plain or any(each is POSTERIOR for each in self.call.operands):
            return math.nan
        numbers = sum(np.size(node.value) for node in self.nodes)
        return 2 + numbers + sum(state.array.size for state in self.states) / STATE_WORDS_IN_ROW

    @property
    def subject(self) -> str:
        names = [str(node) for each in self.changed for node in each.given]
        return ", ".join(names[:3]) + ", ..." * (len(names) > 3)

    @property
    def step(self) -> Step | None:
        return next((each for each in self.call.operands if isinstance(each, Step)), None)

    @property
    def states(self) -> list[State]:
        return list(dict.fromkeys(_states_in(self.call.operands)))


def _states_in(operands: tuple[Any, ...]) -> Iterator[State]:
    for each in operands:
        if isinstance(each, State):
            yield each
        elif isinstance(each, Holding | Part):
            yield from _states_in(each.states if isinstance(each, Holding) else each.call.operands)
