"""Plans the least work that brings the messages up to date, in such a way that it can be undone.

New messages, indices and matrices go to places that the ledger did not name at its last commit. When too many slots
are held back for that, messages are overwritten, and a rollback recomputes them.
"""

from math import isnan, nan
from typing import NamedTuple

from revlite.jit import IntMatrix, Ints, Task, invoke, kernel
from revlite.phylo.likelihood import pruning
from revlite.phylo.likelihood.ledger import (
    EVERYTHING,
    INDEX,
    LEFT,
    LOST,
    MATRIX,
    N_CHANGED,
    N_FREE,
    N_HELD,
    RIGHT,
    SCALED,
    SLOT,
    STALE,
    Entries,
    Ledger,
)

KEY, MOST_ROWS = range(2)


class Places(NamedTuple):
    """A node whose message cannot have more than `few_rows` uses its own two small slots. Others share large ones.

    `clades` says for each index which tips it is for. Its KEY is the exclusive or of a random number for each tip.
    """

    clades: IntMatrix
    few_rows: int
    n_tips: int
    first_large: int


@kernel
def send(ledger: Ledger, places: Places, stack: Ints, control: Ints, jobs: IntMatrix, run: Task) -> float:
    """Turn the stale nodes into jobs, children first, and `run` them for the log likelihood."""
    _, head, result, nodes, _, _ = ledger.now
    count = _list_stale(ledger.now, stack, ledger.changed)
    may_be_rehung = head[N_CHANGED] != 0
    head[N_CHANGED] = EVERYTHING if may_be_rehung else count
    if control[pruning.NEW_ROOT]:
        control[pruning.NEW_ROOT], result[0], ledger.kept.result[0] = False, nan, nan
    if not (head[N_CHANGED] or isnan(result[0])):
        return float(result[0])
    for job in range(count):
        node = ledger.changed[count - 1 - job]
        nodes[STALE, node] = False
        _name_children(jobs, job, nodes[LEFT, node], nodes[RIGHT, node], nodes)
        if node < places.n_tips:  # the slot after the ones has the table of codes; the tips' codes follow their index
            jobs[job, pruning.LEFT] += 1
            jobs[job, pruning.LEFT_INDEX] += 1 + node
        is_small, jobs[job, pruning.REINDEX] = nodes[SLOT, node] < places.first_large, False
        if not is_small:
            _give_up_slot(ledger, node)
        if may_be_rehung:
            is_small = _choose_index(jobs, job, node, ledger, places) <= places.few_rows or node < places.n_tips
        _take_slot(ledger, node, is_small)
        _name_node(jobs, job, node, nodes)
    _name_children(jobs, count, head[0], head[1], nodes)
    _name_node(jobs, count, head[2], nodes)
    control[pruning.N_JOBS], control[pruning.SCALED] = count, head[SCALED]
    result[0] = invoke(run)
    return float(result[0])


@kernel
def _list_stale(now: Entries, stack: Ints, listed: Ints) -> int:
    """Parents first. Returns their number."""
    nodes, waiting, count = now.nodes, 0, 0
    for child in range(3):
        stack[waiting] = now.head[child]
        waiting += nodes[STALE, now.head[child]]
    while waiting:
        waiting -= 1
        node = listed[count] = stack[waiting]
        count += 1
        for side in range(LEFT, RIGHT + 1):
            stack[waiting] = nodes[side, node]
            waiting += nodes[STALE, nodes[side, node]]
    return count


@kernel(inline=True)
def _choose_index(jobs: IntMatrix, job: int, node: int, ledger: Ledger, places: Places) -> int:
    """The committed one if it is for the same tips; else the other, made anew unless it is. Returns its MOST_ROWS."""
    clades, left, right = places.clades, jobs[job, pruning.LEFT_INDEX], jobs[job, pruning.RIGHT_INDEX]
    key, kept = clades[left, KEY] ^ clades[right, KEY], ledger.kept.nodes[INDEX, node]
    index = ledger.now.nodes[INDEX, node] = kept ^ (clades[kept, KEY] != key)
    jobs[job, pruning.REINDEX] = clades[index, KEY] != key
    clades[index, KEY] = key
    clades[index, MOST_ROWS] = min(clades[left, MOST_ROWS] * clades[right, MOST_ROWS], places.few_rows + 1)
    return int(clades[index, MOST_ROWS])


@kernel(inline=True)
def _give_up_slot(ledger: Ledger, node: int) -> None:
    head, slot, kept = ledger.now.head, ledger.now.nodes[SLOT, node], ledger.kept.nodes
    if slot == kept[SLOT, node] and not kept[STALE, node]:
        if head[N_HELD] < len(ledger.held):
            ledger.held[head[N_HELD]] = slot
            head[N_HELD] += 1
            return
        kept[STALE, node], head[LOST], head[N_CHANGED] = True, True, EVERYTHING
    ledger.now.free[head[N_FREE]] = slot
    head[N_FREE] += 1


@kernel(inline=True)
def _take_slot(ledger: Ledger, node: int, is_small: bool) -> None:
    """The large slot that was freed last, so that memory which was never needed stays untouched."""
    now = ledger.now
    if is_small:
        now.nodes[SLOT, node] = 2 * node + (ledger.kept.nodes[SLOT, node] == 2 * node)
    else:
        now.head[N_FREE] -= 1
        now.nodes[SLOT, node] = now.free[now.head[N_FREE]]


@kernel(inline=True)
def _name_node(jobs: IntMatrix, job: int, node: int, nodes: IntMatrix) -> None:
    jobs[job, pruning.SLOT], jobs[job, pruning.INDEX] = nodes[SLOT, node], nodes[INDEX, node]
    jobs[job, pruning.MATRIX] = nodes[MATRIX, node]


@kernel(inline=True)
def _name_children(jobs: IntMatrix, job: int, left: int, right: int, nodes: IntMatrix) -> None:
    jobs[job, pruning.LEFT], jobs[job, pruning.LEFT_INDEX] = nodes[SLOT, left], nodes[INDEX, left]
    jobs[job, pruning.RIGHT], jobs[job, pruning.RIGHT_INDEX] = nodes[SLOT, right], nodes[INDEX, right]
