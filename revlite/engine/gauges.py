"""Measures how far moves carry the numbers that they change."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from revlite.engine.proposal import Proposal
from revlite.engine.slots import Slot
from revlite.graph.node import AnyNode
from revlite.graph.types import REAL_POS
from revlite.jit import IntMatrix, Ints, Matrix, kernel
from revlite.jit.memory import WORD, load_float
from revlite.jit.scalar import log

# A number: the addresses of its value and of the committed copy, whether its logarithm is measured, and
# whether the move only carries it along.
NOW, KEPT, ON_LOGS, IS_CARRIED = range(4)
# Its sums over a move's tries: of its distances from the first value seen, of their squares, and of squared jumps.
TRIES, FIRST, DISTANCES, SQUARES, JUMPS, SUMS = range(6)


class Gauges(NamedTuple):
    """A row for each number of each move that is measured. Those of move i go from `starts[i]` to `starts[i + 1]`."""

    starts: Ints
    numbers: IntMatrix
    sums: Matrix


def new_gauges(proposals: Sequence[Proposal], are_measured: Iterable[bool], slots: dict[AnyNode, Slot]) -> Gauges:
    starts, numbers = [0], []
    for proposal, is_measured in zip(proposals, are_measured, strict=True):
        for changed in proposal.changed if is_measured else ():
            for node in changed.nodes:
                now, size = slots[node].address, slots[node].size * WORD
                marks = node.type.innermost.is_a(REAL_POS), changed.is_carried
                numbers += [(word, word + size, *marks) for word in range(now, now + size, WORD)]
        starts.append(len(numbers))
    return Gauges(np.array(starts), np.array(numbers, np.int64).reshape(-1, 4), np.zeros((len(numbers), SUMS)))


@kernel(inline=True)
def measure(gauges: Gauges, move: int, is_accepted: bool) -> None:
    """Before the move is committed or rolled back."""
    starts, numbers, sums = gauges
    for at in range(starts[move], starts[move + 1]):
        old = _read(numbers[at, KEPT], numbers[at, ON_LOGS])
        if not sums[at, TRIES]:
            sums[at, FIRST] = old
        sums[at, TRIES] += 1
        sums[at, DISTANCES] += old - sums[at, FIRST]
        sums[at, SQUARES] += (old - sums[at, FIRST]) ** 2
        if is_accepted:
            sums[at, JUMPS] += (_read(numbers[at, NOW], numbers[at, ON_LOGS]) - old) ** 2


@kernel(inline=True)
def _read(address: int, on_logs: int) -> float:
    return log(load_float(address)) if on_logs else load_float(address)
