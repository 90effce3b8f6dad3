"""Guided and learned tree moves, against the prior and against a posterior found by enumerating all topologies."""

import functools
import itertools

import numpy as np
import pytest

from revlite.errors import RevError
from revlite.jit import Bound, compiled
from revlite.library.phylo.moves.guided import parsimony_spr
from revlite.maths.diagnostics import standard_error
from revlite.phylo.parsimony import changes, join, new_sets
from revlite.phylo.proposals.guided import regraft_by_parsimony
from revlite.phylo.tree import TreeArrays

# Made up, so that several topologies are likely and their branches differ in length.
ROWS = {"a": "AAAAAACCGTAAAAAA", "b": "AACCAACCGAAAAAAA", "c": "CCAAAACGGCAATAAA", "d": "CCCAGAAGTGAAAAAA"}
ROWS |= {"e": "CACCGTAGTTGAAAAA", "f": "AAACCTACTTGAAAAA", "g": "CAAAGTCCGTGAAAAC"}
PAIRS = ["ab", "cd", "de", "ac", "bc"]
RATE = 4.0
OWN = f"""topology ~ dnUniformTopologyBranchLength(taxa, OUT branchLengthDistribution=dnExponential({RATE}))
tree := topology"""
ASSEMBLED = f"""topology ~ dnUniformTopology(OUT taxa); for (i in 1:n) x[i] ~ dnExponential({RATE})
tree := treeAssembly(topology, x)"""
SHARES = f"""topology ~ dnUniformTopology(OUT taxa); x ~ dnDirichlet(rep(1, n)); total ~ dnGamma(n, {RATE})
tree := treeAssembly(topology, total * x)"""
DATED = "tree ~ dnCoalescent(0.2, taxa)"
TREES = {  # three ways to one prior, with the arguments that name the tree and those that name its lengths
    "own": (OWN, "topology", "topology"),
    "assembled": (ASSEMBLED, "topology, x", "x"),
    "shares": (SHARES, "topology, x, total", "x, total"),
}


def declare(rev, kind, count, outgroup=""):
    (rev.folder / "rows.fasta").write_text("".join(f">{name}\n{ROWS[name]}\n" for name in list(ROWS)[:count]))
    rev(f'data <- readDiscreteCharacterData("rows.fasta"); taxa <- data.taxa(); n <- {2 * count - 3}')
    rev(DATED if kind == "dated" else TREES[kind][0].replace("OUT", outgroup))
    rev("seq ~ dnPhyloCTMC(tree, fnJC(4)); seq.clamp(data)")
    splits = ", ".join(f'ifelse(tree.containsClade(clade("{a}", "{b}")), 1.0, 0.0)' for a, b in PAIRS)
    rev(f'figures := [{splits}, tree.treeLength(), ln(tree.branchLength(tree.tipIndex("b")))]; whole = model(seq)')


def sampled(rev, moves, generations, options=""):
    rev(f'chain = mcmc(whole, [mnFile(figures, filename="run.log", printgen=1)], {moves}{options})')
    rev(f"chain.run({generations})")
    return np.loadtxt(rev.folder / "run.log", skiprows=generations // 10)[:, 4:]


def assert_means(chain, expected, errors=0.0):
    errors = np.hypot(errors, [standard_error(column) for column in chain.T])
    assert np.all(np.abs(chain.mean(axis=0) - expected) <= 4.5 * errors), (chain.mean(axis=0), expected, errors)


@functools.cache
def enumerated(heat, batches=8, draws=3000):
    """The posterior means on five taxa, and their errors. Each topology is two pairs and a tip between them."""
    names, rng, means = "abcde", np.random.default_rng(1), []
    columns, counts = np.unique([list(ROWS[name]) for name in names], axis=1, return_counts=True)
    tips = dict(zip(names, (columns[..., None] == np.array(list("ACGT"))).astype(float), strict=True))

    def along(message, length):
        kept = np.exp(-4 / 3 * length)[:, None, None]
        return kept * message + (1 - kept) * message.mean(axis=-1, keepdims=True)

    for _ in range(batches):
        lengths, sums, total = rng.exponential(1 / RATE, (7, draws)), np.zeros(len(PAIRS) + 2), 0.0
        up = {name: along(tips[name], length) for name, length in zip(names, lengths, strict=False)}
        for first, second in itertools.combinations(map("".join, itertools.combinations(names, 2)), 2):
            if len(middle := set(names) - set(first + second)) == 1:
                sides = along(up[first[0]] * up[first[1]], lengths[5]) * along(
                    up[second[0]] * up[second[1]], lengths[6]
                )
                weights = np.exp(heat * np.log((sides * up[middle.pop()]).mean(axis=-1)) @ counts)
                has = [np.full(draws, pair in (first, second)) for pair in PAIRS]
                sums += np.array([*has, lengths.sum(axis=0), np.log(lengths[1])]) @ weights
                total += weights.sum()
        means.append(sums / total)
    return np.mean(means, axis=0), np.std(means, axis=0, ddof=1) / batches**0.5


@pytest.mark.parametrize("kind", TREES)
@pytest.mark.parametrize(
    "move", ["mvParsimonySPR({}, weight=6)", "mvCladeJump({}, scouting=0.1, weight=8), mvNNI(topology)"]
)
def test_a_move_keeps_the_enumerated_posterior(rev, kind, move):
    declare(rev, kind, 5)
    _, tree, lengths = TREES[kind]
    moves = f"[{move.format(tree)}, mvBranchLengthStep({lengths}, sigma=0.25, weight=4)]"
    assert_means(sampled(rev, moves, 15000), *enumerated(1.0))


@pytest.mark.parametrize(
    ("kind", "outgroup", "heat"),
    [("own", "", 1.0), ("shares", "", 1.0), ("assembled", "", 0.4), ("own", 'outgroup=clade("c"),', 1.0)],
)
def test_automatic_moves_keep_the_enumerated_posterior(rev, kind, outgroup, heat):
    declare(rev, kind, 5, outgroup)
    assert_means(sampled(rev, "VectorMoves()", 15000, f", likelihoodHeat={heat}"), *enumerated(heat))
    assert "mvCladeJump" in rev.notes


def test_coupled_chains_that_swap_what_they_learn_keep_the_enumerated_posterior(rev):
    declare(rev, "assembled", 5)
    rev('chain = mcmcmc(whole, [mnFile(figures, filename="run.log", printgen=1)], nchains=2, deltaHeat=1)')
    rev("chain.run(4000)")
    assert_means(np.loadtxt(rev.folder / "run.log", skiprows=400)[:, 4:], *enumerated(1.0))


@pytest.mark.parametrize("kind", ["assembled", "shares"])
def test_guidance_by_ignored_data_keeps_the_prior(rev, kind):
    """Two of n tips are a pair in 1 of 2n - 5 topologies."""
    declare(rev, kind, 7)
    rev("whole.ignoreAllData()")
    moves = f"[mvParsimonySPR({TREES[kind][1]}, weight=10), mvBranchLengthStep({TREES[kind][2]}, sigma=0.3)]"
    assert_means(sampled(rev, moves, 20000), [*[1 / 9] * len(PAIRS), 11 / RATE, -np.euler_gamma - np.log(RATE)])


@pytest.mark.parametrize(
    "move", ["mvParsimonySPR({}, weight=10)", "mvCladeJump({}, scouting=0.1, weight=10)", "mvRootShift({}, weight=4)"]
)
def test_a_move_keeps_the_prior_of_a_rooted_tree(rev, move):
    """Two of n tips are a pair in 1 of 2n - 3 rooted topologies."""
    declare(rev, "own", 5)
    rev(f"rooted ~ dnUniformTopology(taxa, rooted=TRUE); for (i in 1:8) x[i] ~ dnExponential({RATE})")
    rev("tree := treeAssembly(rooted, x)")
    rev("whole = model(seq); whole.ignoreAllData()")
    moves = f"[{move.format('rooted, x')}, mvNNI(rooted), mvBranchLengthStep(x, sigma=0.3)]"
    assert_means(sampled(rev, moves, 10000), [*[1 / 7] * len(PAIRS), 8 / RATE, -np.euler_gamma - np.log(RATE)])


@pytest.mark.parametrize("lengths", ["x", "x, total"])
def test_a_root_lies_on_a_branch_as_often_as_that_is_long(rev, lengths):
    """The lengths have a density that is flat for a given sum. The tips 1 to 3 are a to c, at 1, 2 and 3 + 4."""
    rev('topology ~ dnUniformTopology(["a", "b", "c"], rooted=TRUE); total ~ dnGamma(4, 1)')
    rev('topology.setValue(readTrees(text="(c:1,(b:1,a:1):1);", treetype="non-clock", unroot=FALSE)[1])')
    rev("total.setValue(10)")
    if lengths == "x":
        rev("x ~ dnIID(4, dnExponential(1)); x.setValue([1, 2, 3, 4]); tree := treeAssembly(topology, x)")
    else:
        rev("x ~ dnDirichlet(rep(1, 4)); x.setValue(simplex(1, 2, 3, 4)); tree := treeAssembly(topology, total * x)")
    rev("for (i in 1:3) figures[i] := ifelse(tree.parent(i) == 5, 1.0, 0.0); figures[4] := tree.branchLength(3)")
    rev("whole = model(figures)")
    assert_means(sampled(rev, f"[mvRootShift(topology, {lengths})]", 4000), [0.1, 0.2, 0.7, 0.3 * 7 + 0.7 * 3.5])


def test_regrafts_are_as_likely_as_their_reverses(rev):
    """From draws of the prior, P(r > 1) = E(r; r < 1) for the acceptance ratio r, if the Hastings ratio is right."""
    declare(rev, "own", 7)
    node, rng = rev.workspace.variables["topology"], np.random.default_rng(1)
    tree = TreeArrays(*map(np.copy, node.value.arrays))
    regraft = Bound(regraft_by_parsimony, rng, tree, np.zeros(0), np.zeros(0), parsimony_spr(node).operands[-1])
    balance = np.zeros((1000, 20))
    for row in balance:
        parents = node.law.draw(rng).arrays.parent
        for at, lengths in enumerate(rng.exponential(1 / RATE, (len(row), 11))):
            tree.parent[:], tree.length[:-1] = parents, lengths
            ratio = np.exp(regraft() - RATE * (tree.length.sum() - lengths.sum()))
            row[at] = 0 if abs(ratio - 1) < 1e-9 else 1 if ratio > 1 else -ratio
    assert np.abs(balance).mean() > 0.2
    assert abs(balance.mean()) < 4 * balance.mean(axis=1).std() / len(balance) ** 0.5


@pytest.mark.slow
def test_jumps_over_many_clades_agree_with_the_classic_moves(rev):
    declare(rev, "own", 7)
    steps = "mvBranchLengthScale(topology, delta=3, weight=5), mvNNI(topology)"
    classic = sampled(rev, f"[{steps}, mvNNI(topology, weight=4), mvSPR(topology, weight=4)]", 200000)
    jumping = sampled(rev, f"[{steps}, mvCladeJump(topology, scouting=0.1, weight=10)]", 100000)
    assert_means(jumping, classic.mean(axis=0), [standard_error(column) for column in classic.T])


@pytest.mark.parametrize("kind", ["assembled", "dated"])
def test_a_resumed_chain_has_learned_the_same(rev, kind):
    declare(rev, kind, 7)
    start = 'chain = mcmc(whole, [mnFile(tree, filename="{}", printgen=1)])\n'
    rev("seed(3)\n" + start.format("whole.trees") + "chain.run(600)")
    rev("seed(3)\n" + start.format("parts.trees") + 'chain.run(350, checkpointFile="c.state", checkpointInterval=350)')
    rev(start.format("parts.trees") + 'chain.initializeFromCheckpoint("c.state"); chain.run(250)')
    assert (rev.folder / "parts.trees").read_text() == (rev.folder / "whole.trees").read_text()


def test_rates_and_ages_keep_their_prior_under_automatic_moves(rev):
    declare(rev, "own", 5)
    rev("time ~ dnCoalescent(1, taxa); m ~ dnGamma(5, 1); for (i in 1:8) r[i] ~ dnExponential(m)")
    rev("dated ~ dnPhyloCTMC(time, fnJC(4), branchRates=r); dated.clamp(data)")
    rev("figures := [time.rootAge(), m, r[1], r[7]]; whole = model(time)")
    assert_means(sampled(rev, "VectorMoves()", 8000, ", likelihoodHeat=0"), [1.6, 5, 0.25, 0.25])
    assert "mvLearnedTreeScale(time, m" in rev.notes and "mvParsimonySPR(tree=time, rates=r" in rev.notes


def test_changes_are_counted_over_partitions_and_blocks(rev):
    rng = np.random.default_rng(1)
    parts = [rng.choice(list(letters), (3, 200)) for letters in ("ACGT", "01")]
    patterns = []
    rev('t <- readTrees(text="(t0:1,t1:1,t2:1);", treetype="non-clock")[1]')
    for at, rows in enumerate(parts):
        (rev.folder / f"{at}.fasta").write_text("".join(f">t{tip}\n{''.join(row)}\n" for tip, row in enumerate(rows)))
        rev(f'd <- readDiscreteCharacterData("{at}.fasta")')
        rev(f"s ~ dnPhyloCTMC(t, fnJC({4 - 2 * at})); s.clamp(d)")
        node = rev.workspace.variables["s"]
        patterns.append(node.law.patterns(node.value))
    sets = new_sets(patterns[:1], 4), new_sets([*patterns, patterns[0]], 4)
    distinct = sum(len(set(column)) - 1 for column in parts[0].T)
    compiled(join)(sets[0], 0, 1, 3)
    assert compiled(changes)(sets[0], 0, 1) + compiled(changes)(sets[0], 3, 2) == distinct
    scaled = compiled(changes)(new_sets(patterns[1:], 4), 0, 1)
    assert compiled(changes)(sets[1], 0, 1) == scaled + 2 * compiled(changes)(sets[0], 0, 1)


@pytest.mark.parametrize(
    ("move", "complaint"),
    [
        ("mvParsimonySPR(topology)", "bare topology"),
        ("mvCladeJump(topology, x)", "'total'"),
        ("mvCladeJump(topology, [total])", "7 branches"),
        ("mvRootShift(topology, x, total)", "no root"),
        ("mvBranchLengthStep(tree)", "stochastic"),
        ("rooted ~ dnUniformTopology(taxa, rooted=TRUE); mvParsimonySPR(rooted, x, total)", "8 branches"),
        ("time ~ dnCoalescent(1, taxa); mvParsimonySPR(time, [total])", "8 branches"),
        ("time ~ dnCoalescent(1, taxa); r ~ dnDirichlet(rep(1, 8)); mvRateAgeBetaShift(time, r)", "sum of 1"),
        ("time ~ dnCoalescent(1, taxa); mvCladeJump(time, rep(1.0, 8))", "stochastic"),
    ],
)
def test_a_move_without_the_right_lengths_is_refused(rev, move, complaint):
    declare(rev, "shares", 5)
    with pytest.raises(RevError, match=complaint):
        rev(move)
