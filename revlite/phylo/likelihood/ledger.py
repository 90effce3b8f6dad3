"""All that a rejection must undo: how the tree hangs, and where each node's message, index and matrix are."""

from typing import NamedTuple

import numpy as np

from revlite.jit import IntMatrix, Ints, Task, Vector, invoke, kernel
from revlite.jit.arrays import aligned

# The rows of the table of nodes. PARENT is the tree's own link, and UP the link as hung. LENGTH holds floats.
# A change of branch lengths alone touches only the rows from SLOT on.
PARENT, UP, LEFT, RIGHT, STALE, INDEX, BASIS, SLOT, MATRIX, LENGTH, NODE_FIELDS = range(11)
# The entries of the head, after the top's three children. FOCUS is the top that was asked for. JOINED is the node
# whose branch takes in the old root's. LOST says that committed messages were overwritten.
TOP, FOCUS, JOINED, SCALED, LOST, N_FREE, N_HELD, N_CHANGED, RESULT, HEAD_FIELDS = range(3, 13)
EVERYTHING = -1  # for N_CHANGED
UNKNOWN = -1.0  # the length of a branch whose matrix must be computed


class Entries(NamedTuple):
    """The last node has a message of ones, and stands for a missing child."""

    words: Ints  # the others are views of this
    head: Ints
    result: Vector  # RESULT as a float: the log likelihood, or NaN if it is not known
    nodes: IntMatrix
    free: Ints  # a stack of large slots
    rates: Vector  # those of the lanes and then the edge rates, from which the matrices were made


class Ledger(NamedTuple):
    now: Entries
    kept: Entries  # as at the last commit
    held: Ints  # large slots that have committed messages, and are free after the next commit
    changed: Ints  # nodes


def new_ledger(n_nodes: int, n_tips: int, large_slots: range, n_held: int, n_rates: int) -> Ledger:
    """All nodes are stale and unlinked, and have the first of their own places."""
    ends = np.cumsum([HEAD_FIELDS, NODE_FIELDS * (n_nodes + 1), len(large_slots), n_rates])

    def entries() -> Entries:
        words = aligned(ends[-1], np.int64)
        head, table, free, rates = np.split(words, ends[:-1])
        nodes = table.reshape(NODE_FIELDS, -1)
        head[N_FREE], free[:] = len(free), large_slots[::-1]
        nodes[[PARENT, UP, LEFT]] = -1
        nodes[LEFT, :n_tips] = nodes[RIGHT] = n_nodes
        nodes[STALE, :-1] = True
        nodes[[INDEX, BASIS, SLOT, MATRIX]] = 2 * np.arange(n_nodes + 1)
        nodes[LENGTH].view(np.float64)[:] = UNKNOWN
        return Entries(words, head, head[RESULT:].view(np.float64), nodes, free, rates.view(np.float64))

    return Ledger(entries(), entries(), aligned(n_held, np.int64), aligned(n_nodes, np.int64))


@kernel(inline=True)
def mark_stale(nodes: IntMatrix, node: int) -> None:
    """The node's message must be computed again, and so must all above it."""
    nodes[STALE, node] = True
    node = nodes[UP, node]
    while node >= 0 and not nodes[STALE, node]:
        nodes[STALE, node] = True
        node = nodes[UP, node]


@kernel
def commit(ledger: Ledger) -> None:
    now, kept, head = ledger.now, ledger.kept, ledger.now.head
    for at in range(head[N_HELD]):
        now.free[head[N_FREE]] = kept.free[head[N_FREE]] = ledger.held[at]
        head[N_FREE] += 1
    count = head[N_CHANGED]
    head[N_HELD] = head[N_CHANGED] = head[LOST] = 0
    _copy_changes(now, kept, ledger.changed, count)


@kernel
def rollback(ledger: Ledger, send: Task) -> None:
    nodes, lost = ledger.now.nodes, ledger.now.head[LOST]
    _copy_changes(ledger.kept, ledger.now, ledger.changed, ledger.now.head[N_CHANGED])
    if lost:
        for node in range(nodes.shape[1]):
            if nodes[STALE, node]:
                mark_stale(nodes, node)
        ledger.now.head[N_CHANGED] = EVERYTHING
        invoke(send)
        commit(ledger)


@kernel
def _copy_changes(source: Entries, target: Entries, changed: Ints, count: int) -> None:
    for at in range(len(source.words) if count == EVERYTHING else HEAD_FIELDS):
        target.words[at] = source.words[at]
    for at in range(count):
        for row in range(SLOT, NODE_FIELDS):
            target.nodes[row, changed[at]] = source.nodes[row, changed[at]]
