"""Evaluate, commit and roll back. What has changed is found by comparing the inputs with copies of them."""

from math import inf, nan
from typing import NamedTuple

from revlite.jit import Cube, IntMatrix, Ints, Matrix, Task, Vector, invoke, kernel
from revlite.phylo.likelihood import pruning, transitions
from revlite.phylo.likelihood.bases import differ
from revlite.phylo.likelihood.hanging import BASIS, CENTRED, MATRIX, PARENT, SCALED, hang, mark_stale, turn_lengths
from revlite.phylo.likelihood.schedule import Ledger, Schedule, keep, restore, send
from revlite.phylo.substitution.mixture import MixtureArrays
from revlite.phylo.tree import TreeArrays

LARGEST = 1e100  # for a length or rate, so that their products stay finite
UNKNOWN = -1.0  # the length of a branch whose matrix must be computed


class Model(NamedTuple):
    """The model as it was last evaluated. `lengths`, `rates` and `edge_rates` are in the ledger."""

    lengths: Vector
    rates: Vector
    edge_rates: Vector
    new_lengths: Vector
    q: Cube
    stationary: Matrix
    spectral: Ints
    basis: Vector  # the argument of `prepare`
    prepare: Task
    requests: transitions.Requests
    from_spectra: Task
    from_series: Task


class Root(NamedTuple):
    known: Vector  # the mixture's `weight`, `root` and `invariable`, from which the next two were made
    weights: Cube  # [group][state][lane]
    invariable: Vector
    constant_sets: Matrix
    is_movable: bool  # whether the tree may be hung from its centre


class Work(NamedTuple):
    model: Model
    root: Root
    schedule: Schedule
    scratch: IntMatrix


@kernel
def evaluate(tree: TreeArrays, branch_rates: Vector, mixture: MixtureArrays, edge_rates: Vector, work: Work) -> float:
    """The log likelihood. It may be called any number of times before `commit` or `rollback`."""
    model, root, schedule, scratch = work
    ledger = schedule.ledger
    nodes, head = ledger.nodes, ledger.head
    if not (
        _follow_rates(mixture.rate, model.rates, model.lengths)
        and _follow_rates(edge_rates, model.edge_rates, model.lengths)
        and _follow_matrices(mixture, model, ledger)
        and _follow_root(mixture, root, schedule.control)
    ):
        return -inf
    centred = root.is_movable and model.spectral[nodes[BASIS, 0]] != 0 and _starts_stationary(mixture)
    if head[CENTRED] != centred or differ(tree.parent, 0, nodes, PARENT * nodes.shape[1], len(tree.parent)):
        head[CENTRED], nodes[PARENT, 0] = centred, -1
        if not hang(tree, nodes, head, scratch):
            return nan
    while True:
        possible = _find_lengths(tree, branch_rates, head, model.new_lengths)
        _follow_lengths(len(mixture.q) // len(mixture.rate), model, ledger)
        result = send(schedule)
        if result != -inf or head[SCALED] or not possible:
            return result if possible else -inf
        head[SCALED] = True
        _forget(model.lengths)


@kernel
def commit(work: Work) -> None:
    keep(work.schedule.ledger)


@kernel
def rollback(work: Work) -> None:
    if restore(work.schedule.ledger):
        send(work.schedule)
        keep(work.schedule.ledger)


@kernel
def _forget(lengths: Vector) -> None:
    for node in range(len(lengths)):
        lengths[node] = UNKNOWN


@kernel
def _follow_rates(rates: Vector, known: Vector, lengths: Vector) -> bool:
    if differ(rates, 0, known, 0, len(rates)):
        _forget(lengths)
        for at in range(len(rates)):
            if not 0 <= rates[at] < LARGEST:
                return False
            known[at] = rates[at]
    return True


@kernel
def _follow_matrices(mixture: MixtureArrays, model: Model, ledger: Ledger) -> bool:
    """Prepare a basis for each set of matrices that has changed: the one set, or that of each branch."""
    classes, states = len(mixture.rate), len(mixture.invariable)
    sets, size = len(mixture.q) // classes, classes * states * states
    for at in range(sets):
        if not differ(mixture.q, at * size, model.q, ledger.nodes[BASIS, at] * size, size):
            continue
        basis = ledger.nodes[BASIS, at] = ledger.kept_nodes[BASIS, at] ^ 1
        _forget(model.lengths if sets == 1 else model.lengths[at : at + 1])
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
def _follow_root(mixture: MixtureArrays, root: Root, control: Ints) -> bool:
    classes, states, lanes = len(mixture.weight), len(mixture.invariable), root.weights.shape[2]
    if not (
        differ(mixture.weight, 0, root.known, 0, classes)
        or differ(mixture.invariable, 0, root.known, classes, states)
        or differ(mixture.root, 0, root.known, classes + states, classes * states)
    ):
        return True
    possible, invariable = True, 0.0
    for at in range(classes):
        root.known[at] = mixture.weight[at]
        for state in range(states):
            root.known[classes + states + at * states + state] = mixture.root[at, state]
            weight = root.weights[at // lanes, state, at % lanes] = mixture.weight[at] * mixture.root[at, state]
            possible &= 0 <= weight < LARGEST
    for state in range(states):
        root.known[classes + state] = mixture.invariable[state]
        invariable += mixture.invariable[state]
        for at in range(len(root.invariable)):
            before = root.invariable[at] if state else 0.0
            root.invariable[at] = before + root.constant_sets[at, state] * mixture.invariable[state]
    control[pruning.INVARIABLE] = invariable != 0
    if not (possible and 0 <= invariable < LARGEST):
        root.known[0] = nan
        return False
    return True


@kernel
def _starts_stationary(mixture: MixtureArrays) -> bool:
    differences = 0
    for at in range(mixture.root.size):
        differences += abs(mixture.root.flat[at] - mixture.stationary.flat[at]) > 1e-15
    return differences == 0


@kernel
def _find_lengths(tree: TreeArrays, rates: Vector, head: Ints, lengths: Vector) -> bool:
    """Of the branches as hung, in expected changes. False if one is impossible."""
    impossible, are_many = 0, len(rates) > 1
    for edge in range(len(tree.length) - 1):
        length = tree.length[edge] * (rates[edge] if are_many else rates[0])
        is_possible = (length >= 0) & (length < LARGEST)
        lengths[edge] = length if is_possible else 0.0
        impossible += not is_possible
    turn_lengths(tree, head, lengths)
    return impossible == 0


@kernel
def _follow_lengths(sets: int, model: Model, ledger: Ledger) -> None:
    """Compute the matrices of the branches whose length has changed."""
    nodes, places = ledger.nodes, model.requests.places
    count, needs_series = 0, False
    for node in range(len(model.lengths)):
        if model.new_lengths[node] != model.lengths[node]:
            mark_stale(nodes, node)
            model.lengths[node] = model.requests.lengths[count] = model.new_lengths[node]
            places[count, transitions.SLOT] = nodes[MATRIX, node] = ledger.kept_nodes[MATRIX, node] ^ 1
            places[count, transitions.BASIS] = basis = nodes[BASIS, node if node < sets else 0]
            needs_series |= not model.spectral[basis]
            count += 1
    model.requests.count[0] = count
    invoke(model.from_spectra)
    if needs_series:
        invoke(model.from_series)
