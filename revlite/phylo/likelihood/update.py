"""Evaluates the likelihood. What has changed is found by comparing the inputs with copies of them."""

from math import inf, nan
from typing import NamedTuple

from revlite.jit import Cube, IntMatrix, Ints, Matrix, Task, Vector, invoke, kernel
from revlite.phylo.likelihood import pruning, transitions
from revlite.phylo.likelihood.bases import differ
from revlite.phylo.likelihood.hanging import CENTRE, hang, turn_lengths
from revlite.phylo.likelihood.ledger import (
    BASIS,
    EVERYTHING,
    FOCUS,
    MATRIX,
    N_CHANGED,
    PARENT,
    SCALED,
    UNKNOWN,
    mark_stale,
)
from revlite.phylo.substitution.mixture import MixtureArrays
from revlite.phylo.tree import TreeArrays

LARGEST = 1e100  # for a length or rate, so that their products stay finite


class Branches(NamedTuple):
    """`lengths`, `rates` and `edge_rates` are in the ledger: the present matrices were made from them."""

    lengths: Vector
    rates: Vector
    edge_rates: Vector
    new_lengths: Vector


class Matrices(NamedTuple):
    """The inputs of the bases. `basis` is the argument of `prepare`."""

    q: Cube
    stationary: Matrix
    spectral: Ints
    basis: Vector
    prepare: Task


class Root(NamedTuple):
    known: Vector  # the mixture's `weight`, `invariable` and `root`, from which the next two were made
    weights: Cube  # [group][state][lane]
    invariable: Vector
    constant_sets: Matrix
    control: Ints


class Nodes(NamedTuple):
    head: Ints
    now: IntMatrix
    kept: IntMatrix
    scratch: IntMatrix
    is_movable: bool  # whether the tree may hang from another node than its root
    recompute: Task


class Memory(NamedTuple):
    branches: Branches
    matrices: Matrices
    root: Root
    nodes: Nodes


@kernel
def evaluate(
    tree: TreeArrays, branch_rates: Vector, mixture: MixtureArrays, edge_rates: Vector, focus: int, memory: Memory
) -> float:
    """The log likelihood. It may be called any number of times before a commit or a rollback.

    Changes next to the node `focus` are the cheapest. It has no other effect, but for rounding.
    """
    branches, matrices, root, nodes = memory
    head, now, _, scratch, is_movable, recompute = nodes
    lengths, rates, known_edge_rates, new_lengths = branches
    q, stationary, frequencies, class_rates, weights, invariable = mixture
    parent = tree.parent
    possible = _follow_rates(class_rates, rates, lengths, head)
    possible &= _follow_rates(edge_rates, known_edge_rates, lengths, head)
    possible &= _follow_matrices(q, stationary, len(weights), matrices, nodes, lengths)
    if not (possible & _follow_root(weights, invariable, frequencies, root)):
        return -inf
    if not (is_movable & (matrices.spectral[now[BASIS, 0]] != 0) & _are_close(frequencies, stationary)):
        focus = len(parent) - 1
    elif not (0 <= focus < len(parent) and tree.first_child[focus] >= 0):
        focus = CENTRE
    if (head[FOCUS] != focus) | differ(parent, 0, now, PARENT * now.shape[1], len(parent)):
        head[FOCUS], head[N_CHANGED], now[PARENT, 0] = focus, EVERYTHING, -1
        if not hang(tree, now, head, scratch):
            return nan
    if not _find_lengths(tree.length, branch_rates, new_lengths):
        return -inf
    turn_lengths(parent, head, new_lengths)
    result = invoke(recompute)
    if result == -inf and not head[SCALED]:
        head[SCALED] = True
        _forget(lengths, head)
        return invoke(recompute)
    return result


@kernel
def _forget(lengths: Vector, head: Ints) -> None:
    head[N_CHANGED] = EVERYTHING
    for node in range(len(lengths)):
        lengths[node] = UNKNOWN


@kernel
def _follow_rates(rates: Vector, known: Vector, lengths: Vector, head: Ints) -> bool:
    if differ(rates, 0, known, 0, len(rates)):
        _forget(lengths, head)
        for at in range(len(rates)):
            if not 0 <= rates[at] < LARGEST:
                return False
            known[at] = rates[at]
    return True


@kernel
def _follow_matrices(q: Cube, stationary: Matrix, classes: int, known: Matrices, nodes: Nodes, lengths: Vector) -> bool:
    """Prepare a basis for each set of matrices that has changed: the one set, or that of each branch."""
    known_q, known_stationary, _, argument, prepare = known
    states, sets = q.shape[1], len(q) // classes
    size = classes * states * states
    for at in range(sets):
        if not differ(q, at * size, known_q, nodes.now[BASIS, at] * size, size):
            continue
        basis = argument[0] = nodes.now[BASIS, at] = nodes.kept[BASIS, at] ^ 1
        _forget(lengths if sets == 1 else lengths[at : at + 1], nodes.head)
        possible = True
        for member in range(classes):
            source, target = at * classes + member, basis * classes + member
            for i in range(states):
                known_stationary[target, i] = stationary[source, i]
                for j in range(states):
                    rate = known_q[target, i, j] = q[source, i, j]
                    possible &= 0 <= (-rate if i == j else rate) < LARGEST
        if not possible:
            known_q[basis * classes, 0, 0] = nan
            return False
        invoke(prepare)
    return True


@kernel
def _follow_root(weights: Vector, invariable: Vector, frequencies: Matrix, root: Root) -> bool:
    known, weighted, by_set, constant_sets, control = root
    classes, states, lanes = len(weights), len(invariable), weighted.shape[2]
    changed = differ(weights, 0, known, 0, classes) | differ(invariable, 0, known, classes, states)
    if not (changed | differ(frequencies, 0, known, classes + states, classes * states)):
        return True
    possible, total, control[pruning.NEW_ROOT] = True, 0.0, True
    for at in range(classes):
        known[at] = weights[at]
        for state in range(states):
            known[classes + states + at * states + state] = frequencies[at, state]
            weight = weighted[at // lanes, state, at % lanes] = weights[at] * frequencies[at, state]
            possible &= 0 <= weight < LARGEST
    for state in range(states):
        known[classes + state] = invariable[state]
        total += invariable[state]
        for at in range(len(by_set)):
            by_set[at] = (by_set[at] if state else 0.0) + constant_sets[at, state] * invariable[state]
    control[pruning.INVARIABLE] = total != 0
    if not (possible and 0 <= total < LARGEST):
        known[0] = nan
        return False
    return True


@kernel
def _are_close(first: Matrix, second: Matrix) -> bool:
    differences = 0
    for at in range(first.size):
        differences += int(abs(first.flat[at] - second.flat[at]) > 1e-15)
    return differences == 0


@kernel
def _find_lengths(times: Vector, rates: Vector, lengths: Vector) -> bool:
    """In expected changes. False if one is impossible."""
    impossible, are_many = 0, len(rates) > 1
    for edge in range(len(times) - 1):
        length = lengths[edge] = _rounded(times[edge] * (rates[edge] if are_many else rates[0]))
        impossible += not ((length >= 0) & (length < LARGEST))
    return impossible == 0


@kernel(inline=True)
def _rounded(length: float) -> float:
    """To 41 bits (Veltkamp's split), so that nothing is recomputed for a product whose factors changed in step."""
    larger = length * (2**12 + 1)
    return larger - (larger - length)


@kernel
def recompute(
    lengths: Vector,
    new_lengths: Vector,
    nodes: IntMatrix,
    kept: IntMatrix,
    spectral: Ints,
    requests: transitions.Requests,
    from_spectra: Task,
    from_series: Task,
    send: Task,
) -> float:
    """The matrices of the branches whose length has changed, and then the messages."""
    n_requests, places, wanted = requests
    count, needs_series, sets = 0, False, len(spectral) // 2
    for node in range(len(lengths)):
        if new_lengths[node] != lengths[node]:
            mark_stale(nodes, node)
            lengths[node] = wanted[count] = new_lengths[node]
            places[count, transitions.SLOT] = nodes[MATRIX, node] = kept[MATRIX, node] ^ 1
            places[count, transitions.BASIS] = basis = nodes[BASIS, node if node < sets else 0]
            needs_series |= not spectral[basis]
            count += 1
    n_requests[0] = count
    invoke(from_spectra)
    if needs_series:
        invoke(from_series)
    return invoke(send)
