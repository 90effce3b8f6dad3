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
    """`kept` is the copy of `now` from the last commit. The others are views of these two."""

    now: Ints
    kept: Ints
    nodes: IntMatrix
    kept_nodes: IntMatrix
    head: Ints


class Schedule(NamedTuple):
    ledger: Ledger
    keys: Ints  # a random number for each tip; a clade is known by the exclusive or of its tips'
    n_spares: int
    queue: IntMatrix  # the stale nodes, and a stack to find them with
    control: Ints
    jobs: IntMatrix
    run: Task  # does the jobs, and gives the log likelihood


@kernel(inline=True)
def keep(ledger: Ledger) -> None:
    ledger.head[SPARES_USED] = ledger.head[LOST] = 0
    _copy(ledger.now, ledger.kept)


@kernel(inline=True)
def restore(ledger: Ledger) -> bool:
    """Says whether messages were lost, and are now stale."""
    lost = ledger.head[LOST] != 0
    _copy(ledger.kept, ledger.now)
    for node in range(ledger.nodes.shape[1] if lost else 0):
        if ledger.nodes[STALE, node]:
            mark_stale(ledger.nodes, node)
    return bool(lost)


@kernel(inline=True)
def _copy(source: Ints, target: Ints) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@kernel
def send(schedule: Schedule) -> float:
    """Turn the stale nodes into jobs, children first, and run them."""
    nodes, kept, head, jobs = schedule.ledger.nodes, schedule.ledger.kept_nodes, schedule.ledger.head, schedule.jobs
    count = _list_stale(nodes, head, schedule.queue)
    for job in range(count):
        node = schedule.queue[0, count - 1 - job]
        left, right, is_tip = nodes[LEFT, node], nodes[RIGHT, node], node < len(schedule.keys)
        nodes[STALE, node] = False
        if is_tip:
            nodes[SLOT, node] = kept[SLOT, node] ^ 1
        elif nodes[SLOT, node] == kept[SLOT, node] and not kept[STALE, node]:
            spare = head[SPARES_USED]
            if spare < schedule.n_spares:
                nodes[SLOT, node], nodes[SPARE, spare] = nodes[SPARE, spare], nodes[SLOT, node]
                head[SPARES_USED] += 1
            else:
                kept[STALE, node] = head[LOST] = True
        clade = schedule.keys[node] if is_tip else nodes[CLADE, left] ^ nodes[CLADE, right]
        jobs[job, pruning.REINDEX] = clade != nodes[CLADE, node]
        if clade != nodes[CLADE, node]:
            nodes[INDEX, node], nodes[CLADE, node] = kept[INDEX, node] ^ 1, clade
        _describe(jobs, job, node, left, right, nodes)
        if is_tip:  # the table of codes is in the slot after the ones, and the tips' codes in the indices after theirs
            jobs[job, pruning.LEFT] += 1
            jobs[job, pruning.LEFT_INDEX] += 1 + node
    _describe(jobs, count, head[2], head[0], head[1], nodes)
    schedule.control[pruning.N_JOBS], schedule.control[pruning.SCALED] = count, head[SCALED]
    return invoke(schedule.run)


@kernel
def _list_stale(nodes: IntMatrix, head: Ints, queue: IntMatrix) -> int:
    """Parents first. Returns their number."""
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
