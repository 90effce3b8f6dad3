"""Evaluate, commit and roll back: finds what has changed, and plans the least work that brings the messages up to date.

All that must be undone after a rejection is in one small array, the *ledger*. It says where each node's message,
index and matrix are, so new ones go to spare places and a rollback only restores the ledger. When the spare slots
run out, messages are overwritten, and a rollback recomputes them.
"""

from math import inf, nan
from typing import NamedTuple

from revlite.jit import Cube, IntMatrix, Ints, Matrix, Task, Vector, invoke, kernel
from revlite.phylo.likelihood import pruning, transitions
from revlite.phylo.likelihood.bases import same_matrix
from revlite.phylo.likelihood.hanging import (
    BASIS,
    CENTRED,
    CLADE,
    EDGE,
    INDEX,
    INDEXED_CLADE,
    JOINED,
    JOINED_EDGE,
    LEFT,
    LOST,
    MATRIX,
    N_ORDERED,
    ORDER,
    PARENT,
    RIGHT,
    SCALED,
    SLOT,
    SPARE,
    SPARES_USED,
    STALE,
    TOP,
    hang,
)
from revlite.phylo.substitution.mixture import MixtureArrays
from revlite.phylo.tree import TreeArrays

LARGEST = 1e100  # for a length or rate, so that their products stay finite
UNKNOWN = -1.0  # the length of a branch whose matrix must be computed


class Ledger(NamedTuple):
    """The others are views of `now`; `kept` is its copy from the last commit."""

    now: Ints
    kept: Ints
    nodes: IntMatrix
    kept_nodes: IntMatrix
    head: Ints


class Pass(NamedTuple):
    """Sends the stale messages. The task gives the log likelihood."""

    ledger: Ledger
    control: Ints
    jobs: IntMatrix
    sizes: Ints  # the numbers of tips and of spare slots
    run: Task


class Model(NamedTuple):
    """The model as it was last evaluated. `lengths`, `rates` and `edge_rates` are in the ledger."""

    lengths: Vector
    rates: Vector
    edge_rates: Vector
    q: Cube
    stationary: Matrix
    spectral: Ints
    basis: Vector  # the argument of `prepare`
    prepare: Task
    requests: transitions.Requests
    from_spectra: Task
    from_series: Task


class Root(NamedTuple):
    weights: Cube  # [group][state][lane]
    constant_sets: Matrix
    invariable: Vector
    movable: Ints  # whether the tree may be hung from its centre


class Work(NamedTuple):
    model: Model
    root: Root
    sending: Pass
    scratch: IntMatrix


@kernel
def evaluate(tree: TreeArrays, branch_rates: Vector, mixture: MixtureArrays, edge_rates: Vector, work: Work) -> float:
    """The log likelihood. It may be called any number of times before `commit` or `rollback`."""
    model, ledger = work.model, work.sending.ledger
    nodes, head = ledger.nodes, ledger.head
    if not (_follow_rates(mixture.rate, model.rates, model.lengths) and _follow_matrices(mixture, model, ledger)):
        return -inf
    if not (_follow_rates(edge_rates, model.edge_rates, model.lengths) and _weigh_root(mixture, work.root)):
        return -inf
    work.sending.control[pruning.INVARIABLE] = _weigh_invariable(mixture.invariable, work.root)
    centred = work.root.movable[0] and model.spectral[nodes[BASIS, 0]] and _starts_stationary(mixture)
    differences = int(head[CENTRED] != centred)
    for node in range(len(tree.parent)):
        differences += tree.parent[node] != nodes[PARENT, node]
    if differences:
        head[CENTRED], nodes[PARENT, 0] = centred, -1
        if not hang(tree, nodes, head, work.scratch):
            return nan
    while True:
        possible = _follow_lengths(tree.length, branch_rates, len(mixture.q) > len(mixture.rate), model, ledger)
        result = _send(work.sending)
        if result != -inf or head[SCALED] or not possible:
            return result if possible else -inf
        head[SCALED] = True
        _forget(model.lengths)


@kernel
def commit(work: Work) -> None:
    _keep(work.sending.ledger)


@kernel
def rollback(work: Work) -> None:
    ledger = work.sending.ledger
    lost = ledger.head[LOST]
    _copy(ledger.kept, ledger.now)
    if lost:
        _send(work.sending)
        _keep(ledger)


@kernel(inline=True)
def _keep(ledger: Ledger) -> None:
    ledger.head[SPARES_USED] = ledger.head[LOST] = 0
    _copy(ledger.now, ledger.kept)


@kernel(inline=True)
def _copy(source: Ints, target: Ints) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@kernel
def _forget(lengths: Vector) -> None:
    for node in range(len(lengths)):
        lengths[node] = UNKNOWN


@kernel
def _follow_rates(rates: Vector, known: Vector, lengths: Vector) -> bool:
    for at in range(len(rates)):
        if rates[at] != known[at]:
            if not 0 <= rates[at] < LARGEST:
                return False
            _forget(lengths)
            for later in range(at, len(rates)):
                known[later] = rates[later] if 0 <= rates[later] < LARGEST else 0.0
    return True


@kernel
def _follow_matrices(mixture: MixtureArrays, model: Model, ledger: Ledger) -> bool:
    """Prepare a basis for each set of matrices that has changed: the one set, or that of each branch."""
    classes, states = len(mixture.rate), len(mixture.invariable)
    sets = len(mixture.q) // classes
    for at in range(sets):
        same = True
        for member in range(classes):
            known = ledger.nodes[BASIS, at] * classes + member
            same = same and same_matrix(mixture.q, at * classes + member, model.q, known)
        if same:
            continue
        basis = ledger.nodes[BASIS, at] = ledger.kept_nodes[BASIS, at] ^ 1
        if sets == 1:
            _forget(model.lengths)
        model.lengths[at] = UNKNOWN
        possible = True
        for member in range(classes):
            given, known = at * classes + member, basis * classes + member
            for i in range(states):
                model.stationary[known, i] = mixture.stationary[given, i]
                for j in range(states):
                    rate = model.q[known, i, j] = mixture.q[given, i, j]
                    possible &= 0 <= (-rate if i == j else rate) < LARGEST
        if not possible:
            model.q[basis * classes, 0, 0] = nan
            return False
        model.basis[0] = basis
        invoke(model.prepare)
    return True


@kernel
def _weigh_root(mixture: MixtureArrays, root: Root) -> bool:
    lanes, total = root.weights.shape[2], 0.0
    group = lane = 0
    for at in range(len(mixture.rate)):
        for state in range(len(mixture.invariable)):
            root.weights[group, state, lane] = mixture.weight[at] * mixture.root[at, state]
        total += root.weights[group, 0, lane]
        group, lane = (group, lane + 1) if lane + 1 < lanes else (group + 1, 0)
    return 0 <= total < LARGEST


@kernel
def _weigh_invariable(chances: Vector, root: Root) -> bool:
    total = 0.0
    for state in range(len(chances)):
        total += chances[state]
    for at in range(len(root.invariable) if total else 0):
        root.invariable[at] = 0.0
        for state in range(len(chances)):
            root.invariable[at] += root.constant_sets[at, state] * chances[state]
    return total != 0


@kernel
def _starts_stationary(mixture: MixtureArrays) -> bool:
    differences = 0
    for at in range(len(mixture.root)):
        for state in range(len(mixture.invariable)):
            differences += abs(mixture.root[at, state] - mixture.stationary[at, state]) > 1e-15
    return differences == 0


@kernel
def _follow_lengths(lengths: Vector, rates: Vector, own_basis: bool, model: Model, ledger: Ledger) -> bool:
    """Compute the matrices of the branches whose length has changed. False if a length is impossible."""
    nodes, head, requests = ledger.nodes, ledger.head, model.requests
    step, count, possible, series = int(len(rates) > 1), 0, True, False
    for at in range(head[N_ORDERED]):
        node = nodes[ORDER, at]
        edge = nodes[EDGE, node]
        length = lengths[edge] * rates[edge * step] if edge >= 0 else 0.0
        if node == head[JOINED]:
            length += lengths[head[JOINED_EDGE]] * rates[head[JOINED_EDGE] * step]
        if not 0 <= length < LARGEST:
            length, possible = 0.0, False
        if length != model.lengths[node]:
            basis = nodes[BASIS, edge if own_basis and edge >= 0 else 0]
            nodes[STALE, node], nodes[MATRIX, node] = True, ledger.kept_nodes[MATRIX, node] ^ 1
            model.lengths[node] = requests.lengths[count] = length
            requests.places[count, transitions.SLOT], requests.places[count, transitions.BASIS] = (
                nodes[MATRIX, node],
                basis,
            )
            series |= not model.spectral[basis]
            count += 1
    requests.count[0] = count
    invoke(model.from_spectra)
    if series:
        invoke(model.from_series)
    return possible


@kernel
def _send(sending: Pass) -> float:
    """Turn the stale nodes and all above them into jobs, and run these."""
    nodes, kept, head, jobs = sending.ledger.nodes, sending.ledger.kept_nodes, sending.ledger.head, sending.jobs
    tips, spares, nothing = sending.sizes[0], sending.sizes[1], nodes.shape[1] - 1
    count = 0
    for at in range(head[N_ORDERED] - 1, -1, -1):
        node = nodes[ORDER, at]
        left, right = nodes[LEFT, node], nodes[RIGHT, node]
        nodes[STALE, node] |= nodes[STALE, left] | nodes[STALE, right]
        if not nodes[STALE, node]:
            continue
        if node < tips:
            nodes[SLOT, node] = kept[SLOT, node] ^ 1
        elif nodes[SLOT, node] == kept[SLOT, node] and not kept[STALE, node]:
            if head[SPARES_USED] < spares:
                spare = head[SPARES_USED]
                nodes[SLOT, node], nodes[SPARE, spare] = nodes[SPARE, spare], nodes[SLOT, node]
                head[SPARES_USED] += 1
            else:
                kept[STALE, node] = head[LOST] = True
        jobs[count, pruning.REINDEX] = nodes[CLADE, node] != nodes[INDEXED_CLADE, node]
        if jobs[count, pruning.REINDEX]:
            nodes[INDEX, node], nodes[INDEXED_CLADE, node] = kept[INDEX, node] ^ 1, nodes[CLADE, node]
        _describe(jobs, count, node, left, right, nodes)
        if (
            node < tips
        ):  # the slot after that of `nothing` has the table of codes; the indices after its, the tips' codes
            jobs[count, pruning.LEFT] += 1
            jobs[count, pruning.LEFT_INDEX] += 1 + node
        count += 1
    for node in range(nothing):
        nodes[STALE, node] = False
    _describe(jobs, count, head[TOP + 2], head[TOP], head[TOP + 1], nodes)
    sending.control[pruning.N_JOBS], sending.control[pruning.SCALED] = count, head[SCALED]
    return invoke(sending.run)


@kernel(inline=True)
def _describe(jobs: IntMatrix, job: int, node: int, left: int, right: int, nodes: IntMatrix) -> None:
    jobs[job, pruning.SLOT], jobs[job, pruning.INDEX] = nodes[SLOT, node], nodes[INDEX, node]
    jobs[job, pruning.LEFT], jobs[job, pruning.LEFT_INDEX] = nodes[SLOT, left], nodes[INDEX, left]
    jobs[job, pruning.RIGHT], jobs[job, pruning.RIGHT_INDEX] = nodes[SLOT, right], nodes[INDEX, right]
    jobs[job, pruning.MATRIX] = nodes[MATRIX, node]
