"""Moves on ages and rates together keep a known prior, and each branch's rate times time."""

import numpy as np
import pytest
from scipy.special import digamma
from test_automatic_moves import assert_means, chosen, sampled

from revlite.errors import RevError
from revlite.tables import read_log

TAXA = 'taxa = [taxon("A"), taxon("B"), taxon("C"), taxon("D")]\n'
RATES = """
for (i in 1:6) { r[i] ~ dnGamma(3, 2); s[i] ~ dnLognormal(0, 0.5) }
moves = [mvVectorSingleElementScale(r, 2, weight=3), mvVectorSingleElementScale(s, 2, weight=3), mvNarrow(tree),
         mvNodeTimeSlideUniform(tree)]
"""
COALESCENT = f"""{TAXA}size ~ dnGamma(8, 4); tree ~ dnCoalescent(size, taxa){RATES}
moves.append([mvScale(size, weight=0.5), mvRootTimeScaleBactrian(tree, weight=0.5)])
is_cherry := ifelse(tree.parent(1) == tree.parent(2), 1.0, 0.0)
is_outmost := ifelse(tree.parent(1) == tree.getRootIndex(), 1.0, 0.0)
figures := [size, tree.rootAge(), tree.treeLength(), is_cherry, is_outmost, ln(r[1]), sum(r), sum(s)]
"""
COALESCENT_MEANS = [2, 3, 4 * (1 + 1 / 2 + 1 / 3), 2 / 9, 1 / 6, digamma(3) - np.log(2), 9, 6 * np.exp(0.125)]
DATA = (
    'write(">A\\nAAGT\\n>B\\nAAGC\\n>C\\nATGC\\n>D\\nCTGC", filename="dna.fasta")\n'
    'data <- readDiscreteCharacterData("dna.fasta")\n'
)


@pytest.mark.parametrize(
    "move",
    [
        "mvCladeScale(tree, r, sigma=0.5",
        "mvCladeScale(tree, [r, s], sigma=0.3",
        "mvRootExchange(tree, r",
        "mvRootExchange(tree, [r, s]",
        "mvLearnedTreeScale(tree, size",
        "mvLearnedTreeScale(tree, size, rates=r",
        "mvLearnedJoint(size, together=r, given=tree",
    ],
)
def test_the_coalescent_and_its_rates_keep_their_prior(rev, move):
    rev(f"{COALESCENT}moves.append({move}, weight=8))")
    assert_means(sampled(rev, "moves", 15000), COALESCENT_MEANS)


def test_the_root_exchange_alone_gives_each_shape_its_share(rev):
    """A third of the ranked trees on four tips are balanced. Only this move changes the shape."""
    rev(f"{TAXA}tree ~ dnUniformTimeTree(1, taxa){RATES}moves[3] = mvRootExchange(tree, r, weight=8)")
    rev("for (i in 1:4) at_root[i] := ifelse(tree.parent(i) == tree.getRootIndex(), 1.0, 0.0)")
    rev("figures := [sum(at_root), tree.treeLength(), sum(r), sum(s)]")
    assert_means(sampled(rev, "moves", 30000), [2 / 3, 3, *COALESCENT_MEANS[-2:]])


@pytest.mark.parametrize("root", ["rootAge=age, ", ""])
def test_a_root_age_of_its_own_keeps_its_prior(rev, root):
    """Given the root, the other two ages are uniform."""
    rev(f"{TAXA}age ~ dnGamma(4, 1); tree ~ dnUniformTimeTree(age, taxa){RATES}")
    rev(f"moves.append([mvScale(age), mvLearnedTreeScale(tree, {root}rates=r, weight=6), mvCladeScale(tree, s)])")
    rev("figures := [age, tree.treeLength() / age, sum(r), sum(s)]")
    assert_means(sampled(rev, "moves", 15000), [4, 3, 9, 6 * np.exp(0.125)])


@pytest.mark.parametrize("move", ["mvCladeScale(tree, r)", "mvRootExchange(tree, r)"])
def test_the_likelihood_stays_as_it_is(rev, move):
    rev(f"{COALESCENT}{DATA}dna ~ dnPhyloCTMC(tree, fnJC(4), branchRates=r); dna.clamp(data); size.setValue(2)")
    rev('tree.setValue(readTrees(text="((A:1,B:1):1,(C:1,D:1):1);")[1])')
    rev(f'mcmc(model(tree), [{move}], [mnFile(r, filename="run.log", printgen=1)]).run(200)')
    log = read_log(rev.folder / "run.log")
    assert np.ptp(log.values[:, log.names.index("Likelihood")]) < 1e-5
    assert np.count_nonzero(np.ptp(log.values[:, -6:], axis=0)) >= 4


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        ("r", ["mvCladeScale(tree=tree, rates=r,", "mvLearnedTreeScale(tree, size, rates=r,"]),
        ("size * s", ["mvRootExchange(tree=tree, rates=s,"]),
        ("exp(level)", ["mvLearnedTreeScale(tree, size, level,"]),
    ],
)
def test_rates_are_found_through_formulas(rev, rates, expected):
    rev(f"{COALESCENT}{DATA}level ~ dnNormal(0, 1); dna ~ dnPhyloCTMC(tree, fnJC(4), branchRates={rates})")
    rev("dna.clamp(data)")
    assert_means(sampled(rev, "VectorMoves()", 3000, ", likelihoodHeat=1e-9"), COALESCENT_MEANS)
    assert all(line in chosen(rev) for line in expected), chosen(rev)
    rev(f"moves = VectorMoves()\n{chosen(rev)}\nmcmc(model(tree), moves).run(1)")


@pytest.mark.parametrize(
    ("move", "complaint"),
    [
        ("mvCladeScale(tree, [r[1], r[2]])", "6 branches, but .* has 2 rates"),
        ("mvRootExchange(tree, 2 * r)", "made with ~"),
        ("mvLearnedTreeScale(tree, rootAge=size)", "not the root age"),
        ("mvLearnedTreeScale(tree, r[1], rates=r)", "twice"),
    ],
)
def test_a_move_that_cannot_work_is_refused(rev, move, complaint):
    with pytest.raises(RevError, match=complaint):
        rev(COALESCENT + move)
