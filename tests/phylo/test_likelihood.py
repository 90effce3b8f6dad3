"""The pruning kernels against plain NumPy pruning, enumeration and SciPy's matrix exponential."""

import itertools

import numpy as np
import pytest
from scipy.linalg import expm
from scipy.special import logsumexp

from revlite.jit import Bound
from revlite.jit.pool import Pool
from revlite.phylo.alignment import Alignment
from revlite.phylo.alphabet import standard
from revlite.phylo.likelihood import blocks, ledger, workspace
from revlite.phylo.likelihood.coding import Coding
from revlite.phylo.likelihood.hanging import CENTRE
from revlite.phylo.likelihood.patterns import compress
from revlite.phylo.likelihood.transitions import transition_matrices
from revlite.phylo.substitution.mixture import MixtureArrays
from revlite.phylo.taxa import Taxon
from revlite.phylo.tree import Tree, link

ONE = np.ones(1)


def random_tree(rng, n_tips, widths=(2,), ladder=False):
    parent, free = [-1] * n_tips, list(range(n_tips))
    while len(free) > 1:
        for _ in range(min(rng.choice(widths), len(free))):
            parent[free.pop(-1 if ladder else rng.integers(len(free)))] = len(parent)
        free.append(len(parent))
        parent.append(-1)
    taxa = [Taxon(f"t{tip}") for tip in range(n_tips)]
    return Tree.from_parents(taxa, parent, length=rng.exponential(0.2, len(parent)))


def random_mixture(rng, states, classes, reversible=True, p_inv=0.0, branches=1):
    stationary = rng.dirichlet(np.full(states, 3.0), classes * branches)
    q = rng.exponential(size=(classes * branches, states, states))
    q = (q + q.swapaxes(1, 2) if reversible else q) * stationary[:, None, :] * (1 - np.eye(states))
    q -= q.sum(axis=2)[:, :, None] * np.eye(states)
    if states == 2:
        stationary = np.stack([q[:, 1, 0], q[:, 0, 1]], axis=1) / (q[:, 0, 1] + q[:, 1, 0])[:, None]
    weight, invariable = rng.dirichlet(np.ones(classes)) * (1 - p_inv), rng.dirichlet(np.ones(states)) * p_inv
    return MixtureArrays(q, stationary, stationary[:classes], rng.exponential(size=classes), weight, invariable)


def random_data(rng, tree, states, sites, missing=0.1):
    alphabet = standard(states).with_sets([frozenset({0, 1})])
    codes = np.where(rng.random((tree.n_tips, sites)) < 0.6, rng.integers(states, size=sites), 0)
    codes = np.where(rng.random(codes.shape) < 0.3, rng.integers(states, size=codes.shape), codes)
    unclear = rng.integers(states, len(alphabet.allowed), size=codes.shape)
    return Alignment.from_codes(tree.taxa, alphabet, np.where(rng.random(codes.shape) < missing, unclear, codes))


def exponential(q):
    """Many times quicker than SciPy's for small matrices."""
    values, vectors = np.linalg.eig(q)
    return np.eye(len(q)) + (vectors * np.expm1(values) @ np.linalg.inv(vectors)).real


def expected_sites(tree, mixture, tips, edge_rates=ONE):
    """Log likelihoods for `tips[tip, site, state]`."""
    classes, shares = len(mixture.rate), []
    for at in range(classes):
        partial, scale = dict(enumerate(tips * 1.0)), 0.0
        for node in tree.postorder()[:-1]:
            q = mixture.q[(node * classes + at) % len(mixture.q)] * mixture.rate[at] * tree.arrays.length[node]
            message = partial[node] @ np.mean([exponential(q * rate) for rate in edge_rates], axis=0).T
            scale = scale + np.log(message.max(axis=1))
            up = tree.arrays.parent[node]
            partial[up] = partial.get(up, 1.0) * message / message.max(axis=1, keepdims=True)
        shares.append(np.log(partial[tree.root] @ mixture.root[at] * mixture.weight[at]) + scale)
    with np.errstate(divide="ignore"):
        return logsumexp([*shares, np.log(tips.all(axis=0) @ mixture.invariable)], axis=0)


def expected(tree, mixture, data, edge_rates=ONE):
    return expected_sites(tree, mixture, data.alphabet.allowed[data.cells], edge_rates).sum()


def pruning_for(tree, mixture, data, coding="all", **options):
    states = len(mixture.invariable)
    return workspace.Pruning(
        compress(data, tree.taxa, states, Coding.named(coding, states)), tree.arrays, mixture, **options
    )


def evaluate(work, tree, mixture, edge_rates=ONE, focus=CENTRE):
    return work.evaluate(tree.arrays, ONE, mixture, edge_rates, focus)


def afresh(tree, mixture, data, coding="all", focus=CENTRE, **options):
    return evaluate(pruning_for(tree, mixture, data, coding, **options), tree, mixture, focus=focus)


@pytest.mark.parametrize(("states", "classes"), [(2, 1), (2, 7), (4, 1), (4, 2), (4, 4), (20, 3)])
@pytest.mark.parametrize("reversible", [True, False])
def test_agrees_with_plain_pruning(states, classes, reversible):
    rng = np.random.default_rng(states + classes)
    for tips, widths in (2, [2]), (3, [3]), (9, [2]), (14, [1, 2, 3, 5]):
        tree, mixture = random_tree(rng, tips, widths), random_mixture(rng, states, classes, reversible, 0.2)
        data = random_data(rng, tree, states, 37)
        assert afresh(tree, mixture, data) == pytest.approx(expected(tree, mixture, data), rel=1e-12)


@pytest.mark.parametrize("reversible", [True, False])
def test_any_focus_gives_the_same_likelihood(reversible):
    rng = np.random.default_rng(8)
    for widths in [2], [1, 2, 3, 5]:
        tree, mixture = random_tree(rng, 12, widths), random_mixture(rng, 4, 4, reversible)
        data = random_data(rng, tree, 4, 37)
        work = pruning_for(tree, mixture, data)
        found = [evaluate(work, tree, mixture, focus=focus) for focus in rng.permutation(tree.n_nodes + 5) - 3]
        np.testing.assert_allclose(found, expected(tree, mixture, data), rtol=1e-12)


@pytest.mark.parametrize("reversible", [True, False])
def test_a_matrix_for_each_branch_and_rates_among_edges(reversible):
    rng = np.random.default_rng(1)
    tree = random_tree(rng, 8, [2, 4])
    mixture, data = random_mixture(rng, 4, 3, reversible, branches=tree.n_nodes - 1), random_data(rng, tree, 4, 20)
    rates = np.array([0.1, 1.0, 4.0])
    found = evaluate(pruning_for(tree, mixture, data, n_edge_rates=3), tree, mixture, rates)
    assert found == pytest.approx(expected(tree, mixture, data, rates), rel=1e-12)


@pytest.mark.parametrize(("states", "reversible"), [(2, True), (4, True), (4, False), (20, True), (20, False)])
def test_transition_matrices(states, reversible):
    mixture = random_mixture(np.random.default_rng(2), states, 3, reversible)
    lengths = np.array([0, 1e-12, 0.01, 1, 30, 1e4])
    found = transition_matrices(mixture, lengths)
    exact = [[expm(q * rate * t) for q, rate in zip(mixture.q, mixture.rate, strict=True)] for t in lengths]
    np.testing.assert_allclose(found, exact, rtol=1e-9)


def test_a_class_that_is_far_behind_in_one_subtree_may_still_win():
    rng = np.random.default_rng(3)
    tree = random_tree(rng, 600, ladder=True)
    mixture = random_mixture(rng, 4, 4, p_inv=0.1)._replace(rate=np.array([1e-9, 1e-8, 1e-7, 50.0]))
    codes = np.stack([np.where(np.arange(600) < 300, rng.integers(4, size=600), 0), np.ones(600, int)], axis=1)
    data = Alignment.from_codes(tree.taxa, standard(4), codes)
    assert afresh(tree, mixture, data, keep_root=True) == pytest.approx(expected(tree, mixture, data), rel=1e-9)


def test_a_likelihood_at_the_very_end_of_the_range():
    """Two changes, each on a branch of length t, have the chance t² / 12 under Jukes and Cantor's model."""
    tree = Tree.from_parents([Taxon(name) for name in "abc"], [3, 3, 3, -1], length=[1e-155, 1e-155, 1e-155, 0])
    quarters = np.full((1, 4), 0.25)
    mixture = MixtureArrays((1 - 4 * np.eye(4))[None] / 3, quarters, quarters, ONE, ONE, np.zeros(4))
    data = Alignment.from_codes(tree.taxa, standard(4), np.array([[0], [1], [2]]))
    assert afresh(tree, mixture, data) == pytest.approx(2 * np.log(1e-155) - np.log(12))


def barred_by_definition(coding, column):
    counts = np.bincount(column, minlength=2)
    lone_one, lone_zero = counts[1] == 1, counts[0] == 1
    return {
        "variable": (counts > 0).sum() < 2,
        "informative": (counts > 1).sum() < 2,
        "noabsencesites": counts[1] == 0,
        "nopresencesites": counts[0] == 0,
        "nosingletonpresence": lone_one,
        "nosingletonabsence": lone_zero,
        "nosingletons": lone_one or lone_zero,
    }[coding]


BINARY_CODINGS = ["noabsencesites", "nopresencesites", "nosingletonpresence", "nosingletonabsence", "nosingletons"]


@pytest.mark.parametrize(
    ("coding", "states"),
    [*itertools.product(["variable", "informative"], [2, 4]), *((coding, 2) for coding in BINARY_CODINGS)],
)
def test_codings_against_enumeration(coding, states):
    rng = np.random.default_rng(4)
    tree, mixture = random_tree(rng, 5, [2, 3]), random_mixture(rng, states, 3, p_inv=0.2)
    codes = np.where(rng.random((5, 40)) < 0.25, states, rng.integers(2, size=(5, 40)))
    data, total = Alignment.from_codes(tree.taxa, standard(states), codes), 0.0
    for column in codes.T:
        scored = column < states
        if not barred_by_definition(coding, column[scored]):
            every = np.tile(column, (states ** scored.sum(), 1))
            every[:, scored] = list(itertools.product(range(states), repeat=scored.sum()))
            every = every[[not barred_by_definition(coding, each[scored]) for each in every]]
            own, *others = expected_sites(tree, mixture, data.alphabet.allowed[np.vstack([column, every]).T])
            total += own - logsumexp(others)
    assert afresh(tree, mixture, data, coding) == pytest.approx(total, rel=1e-10)


def propose(rng, tree, mixture):
    """Change a length, the topology, a part of the mixture, or nothing; at times to something impossible or extreme."""
    parent, length = tree.arrays.parent.copy(), tree.arrays.length.copy()
    kinds = {"length": 5, "swap": 5, "rates": 1, "weights": 3, "matrices": 2, "tiny": 1, "impossible": 1, "nothing": 3}
    kind = rng.choice(np.repeat(list(kinds), list(kinds.values())))
    a, b = rng.integers(tree.root, size=2)
    if kind == "length":
        length[a] = rng.exponential(0.2)
    elif kind == "swap" and a not in tree.postorder(b) and b not in tree.postorder(a):
        parent[[a, b]] = parent[[b, a]]
    elif kind == "rates":
        mixture = mixture._replace(rate=rng.exponential(size=len(mixture.rate)))
    elif kind == "weights":  # so that a rejected value soon comes again
        mixture = mixture._replace(invariable=np.full_like(mixture.invariable, rng.choice([0.0, 0.01])))
    elif kind == "matrices":
        branches = len(mixture.q) // len(mixture.rate)
        mixture = random_mixture(rng, len(mixture.invariable), len(mixture.rate), rng.random() < 0.7, 0.1, branches)
    elif kind == "tiny":
        length = np.where(length > 1e-20, 1e-60, 0.1)
    elif kind == "impossible":
        length[a], mixture = (-1, mixture) if b % 2 else (length[a], mixture._replace(q=mixture.q * np.nan))
    return tree.with_arrays(link(parent, length, order=rng.permutation(len(parent)))), mixture


@pytest.mark.parametrize(
    ("states", "classes", "widths", "coding", "per_branch", "spares"),
    [
        (4, 4, [2], "all", False, 100),
        (4, 4, [2], "all", False, 2),
        (4, 1, [2, 3], "all", True, 0),
        (2, 5, [1, 2, 4], "informative", False, 3),
        (20, 2, [2], "variable", False, 100),
    ],
)
def test_any_history_gives_the_same_bits_as_a_fresh_start(
    monkeypatch, states, classes, widths, coding, per_branch, spares
):
    monkeypatch.setattr(blocks, "SPARE_BYTES", 0)
    monkeypatch.setattr(blocks, "LEAST_SPARES", spares)
    monkeypatch.setattr(blocks, "SMALL_SLOT_SHARE", 1)
    rng = np.random.default_rng(5)
    tree = random_tree(rng, 16, widths)
    kept = state = tree, random_mixture(rng, states, classes, branches=tree.root if per_branch else 1)
    data = random_data(rng, tree, states, 30)
    work = pruning_for(*state, data, coding)
    for _ in range(160):
        state, focus = propose(rng, *state), rng.integers(tree.n_nodes) if rng.random() < 0.2 else CENTRE
        found = evaluate(work, *state, focus=focus)
        assert found == afresh(*state, data, coding, focus)
        decision = rng.random()
        if decision < 0.4 and found > -np.inf:
            kept = state
            Bound(ledger.commit, work.ledger)()
        elif decision < 0.8:
            state = kept
            Bound(ledger.rollback, work.ledger, work.send)()


def test_fixed_matrices_are_prepared_in_python_to_the_same_bits():
    rng = np.random.default_rng(7)
    tree, mixture = random_tree(rng, 6), random_mixture(rng, 4, 4)
    data = random_data(rng, tree, 4, 30)
    work = pruning_for(tree, mixture, data, is_fixed=True)
    for model in mixture, random_mixture(rng, 4, 4):
        assert evaluate(work, tree, model) == afresh(tree, model, data)


def test_threads_do_not_change_a_bit():
    rng = np.random.default_rng(6)
    tree, mixture = random_tree(rng, 20), random_mixture(rng, 4, 4)
    data = random_data(rng, tree, 4, 9000)
    alone, helped = pruning_for(tree, mixture, data), pruning_for(tree, mixture, data, pool=Pool(3))
    assert len(helped.blocks.each) > 2
    assert evaluate(helped, tree, mixture) == pytest.approx(expected(tree, mixture, data), rel=1e-12)
    for _ in range(50):
        state = propose(rng, tree, mixture)
        assert evaluate(helped, *state) == evaluate(alone, *state)
