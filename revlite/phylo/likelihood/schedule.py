"""Plans the least work that brings the messages up to date, in such a way that it can be undone.

All that must be undone after a rejection is in one small array, the *ledger*. It says where each node's message,
index and matrix are, so new ones go to spare places and a rollback only restores the ledger. When the spare slots
run out, messages are overwritten, and a rollback recomputes them.
"""

from typing import NamedTuple

from revlite.jit import IntMatrix, Ints, Task, invoke, kernel
from revlite.phylo.likelihood import pruning
from revlite.phylo.likelihood.hanging import (
    CLADE,
    INDEX,
    LEFT,
    LOST,
    MATRIX,
    RIGHT,
    SCALED,
    SLOT,
    SPARE,
    SPARES_USED,
    STALE,
    mark_stale,
)


class Ledger(NamedTuple):
    """`kept` is the copy of `now` from the last commit. `head` and `nodes` are views of `now`."""

    now: Ints
    kept: Ints
    head: Ints
    nodes: IntMatrix
    send: Task


@kernel
def commit(ledger: Ledger) -> None:
    ledger.head[SPARES_USED] = ledger.head[LOST] = 0
    _copy(ledger.now, ledger.kept)


@kernel
def rollback(ledger: Ledger) -> None:
    now, kept, head, nodes, send = ledger
    lost = head[LOST]
    _copy(kept, now)
    if lost:
        for node in range(nodes.shape[1]):
            if nodes[STALE, node]:
                mark_stale(nodes, node)
        invoke(send)
        commit(ledger)


@kernel(inline=True)
def _copy(source: Ints, target: Ints) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@kernel
def send(
    head: Ints,
    nodes: IntMatrix,
    kept: IntMatrix,
    keys: Ints,
    n_spares: int,
    queue: IntMatrix,
    control: Ints,
    jobs: IntMatrix,
    run: Task,
) -> float:
    """Turn the stale nodes into jobs, children first, and `run` them for the log likelihood.

    `keys` has a random number for each tip, and a clade is known by the exclusive or of its tips'.
    """
    count = _list_stale(nodes, head, queue)
    for job in range(count):
        node = queue[0, count - 1 - job]
        left, right, is_tip = nodes[LEFT, node], nodes[RIGHT, node], node < len(keys)
        nodes[STALE, node] = False
        if is_tip:
            nodes[SLOT, node] = kept[SLOT, node] ^ 1
        elif nodes[SLOT, node] == kept[SLOT, node] and not kept[STALE, node]:
            spare = head[SPARES_USED]
            if spare < n_spares:
                nodes[SLOT, node], nodes[SPARE, spare] = nodes[SPARE, spare], nodes[SLOT, node]
                head[SPARES_USED] += 1
            else:
                kept[STALE, node] = head[LOST] = True
        clade = keys[node] if is_tip else nodes[CLADE, left] ^ nodes[CLADE, right]
        jobs[job, pruning.REINDEX] = clade != nodes[CLADE, node]
        if clade != nodes[CLADE, node]:
            nodes[INDEX, node], nodes[CLADE, node] = kept[INDEX, node] ^ 1, clade
        _describe(jobs, job, node, left, right, nodes)
        if is_tip:  # the table of codes is in the slot after the ones, and the tips' codes in the indices after theirs
            jobs[job, pruning.LEFT] += 1
            jobs[job, pruning.LEFT_INDEX] += 1 + node
    _describe(jobs, count, head[2], head[0], head[1], nodes)
    control[pruning.N_JOBS], control[pruning.SCALED] = count, head[SCALED]
    return invoke(run)


@kernel
def _list_stale(nodes: IntMatrix, head: Ints, queue: IntMatrix) -> int:
    """Into the first row of `queue`, parents first; the second is a stack. Returns their number."""
    waiting = count = 0
    for child in range(3):
        queue[1, waiting] = head[child]
        waiting += nodes[STALE, head[child]]
    while waiting:
        waiting -= 1
        node = queue[0, count] = queue[1, waiting]
        count += 1
        for side in range(LEFT, RIGHT + 1):
            queue[1, waiting] = nodes[side, node]
            waiting += nodes[STALE, nodes[side, node]]
    return count


@kernel(inline=True)
def _describe(jobs: IntMatrix, job: int, node: int, left: int, right: int, nodes: IntMatrix) -> None:
    jobs[job, pruning.SLOT], jobs[job, pruning.INDEX] = nodes[SLOT, node], nodes[INDEX, node]
    jobs[job, pruning.LEFT], jobs[job, pruning.LEFT_INDEX] = nodes[SLOT, left], nodes[INDEX, left]
    jobs[job, pruning.RIGHT], jobs[job, pruning.RIGHT_INDEX] = nodes[SLOT, right], nodes[INDEX, right]
    jobs[job, pruning.MATRIX] = nodes[MATRIX, node]
