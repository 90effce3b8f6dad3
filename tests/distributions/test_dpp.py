"""The Dirichlet process and its moves, against enumeration and the prior's known moments."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from revlite.errors import RevError

ONE_TO_FOUR = np.array([6 * 1.5, 11 * 1.5**2, 6 * 1.5**3, 1.5**4]) / (1.5 * 2.5 * 3.5 * 4.5)  # clusters, by Antoniak


def sample(rev, model, moves, generations=6000, run=""):
    rev(
        f"""{model}; clusters := fnNumUniqueInVector(x)
        chain = mcmc(model(x), [mnModel("a.log")], [{moves}]); {run}chain.run({generations})"""
    )
    return np.genfromtxt(rev.folder / "a.log", names=True)[100:]


def shares(values, first, last):
    return [np.mean(values == each) for each in range(first, last + 1)]


def test_draws_have_antoniaks_cluster_counts(rev):
    rev("draws <- rDPP(4000, 1.5, dnNormal(), 4)")
    counts = np.array([len(set(draw)) for draw in rev.workspace.variables["draws"].value])
    assert shares(counts, 1, 4) == pytest.approx(ONE_TO_FOUR, abs=0.03)


def test_the_density_over_a_discrete_base_sums_to_one(rev):
    rev("law = dnDPP(0.7, dnCategorical(simplex(1, 2, 5)), 4)")
    law = rev.workspace.variables["law"].value
    total = sum(math.exp(law.density(np.array(x)).value) for x in itertools.product([1, 2, 3], repeat=4))
    assert total == pytest.approx(1)


def test_the_density_is_that_of_the_urn(rev):
    urn = 2 / 2 * 2 / 3 * 1 / 4 * 2 / 5 * stats.norm.pdf(0.5) * stats.norm.pdf(2)
    assert float(rev("dDPP([0.5, 2, 0.5, 0.5], 2, dnNormal(), 4)")) == pytest.approx(math.log(urn))


@pytest.mark.parametrize("auxiliaries", [1, 3])
def test_allocation_alone_samples_the_prior(rev, auxiliaries):
    log = sample(rev, "x ~ dnDPP(1.5, dnGamma(2, 4), 4)", f"mvDPPAllocateAuxGibbs(x, numAux={auxiliaries})")
    assert shares(log["clusters"], 1, 4) == pytest.approx(ONE_TO_FOUR, abs=0.03)
    assert log["x3"].mean() == pytest.approx(0.5, abs=0.03)


def test_allocation_over_a_discrete_base(rev):
    """Two elements agree if they share a cluster, or if their clusters drew the same value."""
    log = sample(rev, "x ~ dnDPP(3, dnBernoulli(0.3), 3)", "mvDPPAllocateAuxGibbs(x, numAux=2)")
    assert log["x1"].mean() == pytest.approx(0.3, abs=0.035)
    assert np.mean(log["x1"] == log["x2"]) == pytest.approx(1 / 4 + 3 / 4 * 0.58, abs=0.03)


@pytest.mark.parametrize("move", ["mvDPPValueSliding(x, delta=2)", "mvDPPValueScaling(x, lambda=3)"])
def test_value_moves_keep_the_partition_and_count_each_cluster_once(rev, move):
    log = sample(rev, "x ~ dnDPP(1, dnGamma(2, 4), 4); x.setValue([1, 2, 1, 1])", move)
    assert np.all(log["x1"] == log["x4"]) and np.all(log["clusters"] == 2)
    for name in ("x1", "x2"):
        assert (log[name].mean(), log[name].std()) == pytest.approx((0.5, math.sqrt(2) / 4), abs=0.05)


def test_value_moves_are_tuned_by_their_own_acceptances(rev):
    model = "x ~ dnDPP(1, dnNormal(0, 0.001), 2); x.setValue([0.0, 0.001])"
    log = sample(rev, model, "mvDPPValueSliding(x, tuneTarget=0.3)", 2000, run="chain.burnin(6000, 100); ")
    assert np.mean(np.diff(log["x1"]) != 0) == pytest.approx(0.3, abs=0.08)


def test_simplexes_get_automatic_moves(rev):
    log = sample(rev, "x ~ dnDPP(1.5, dnDirichlet([1, 2, 5]), 4); share := x[2][3]", "", 4000)
    assert "mvDPPValueBetaSimplex" in rev.notes
    assert shares(log["clusters"], 1, 4) == pytest.approx(ONE_TO_FOUR, abs=0.04)
    assert log["share"].mean() == pytest.approx(5 / 8, abs=0.02)


def test_the_simplex_move_alone_samples_the_base(rev):
    model = "x ~ dnDPP(1, dnDirichlet([1, 2, 5]), 2); x.setValue(rep(simplex(1, 1, 1), 2)); share := x[2][3]"
    log = sample(rev, model, "mvDPPValueBetaSimplex(x, alpha=2, weight=3)")
    assert (log["share"].mean(), log["share"].std()) == pytest.approx((5 / 8, stats.beta(5, 3).std()), abs=0.02)


@pytest.mark.parametrize("told", ["3, 2", "2, 1"])
def test_the_concentration_keeps_its_prior_even_if_the_move_is_told_another(rev, told):
    moves = f"mvDPPAllocateAuxGibbs(x), mvDPPGibbsConcentration(alpha, clusters, {told}, 5)"
    log = sample(rev, "alpha ~ dnGamma(3, 2); x ~ dnDPP(alpha, dnNormal(), 5)", moves, 10_000)
    assert (log["alpha"].mean(), log["alpha"].std()) == pytest.approx((1.5, math.sqrt(3) / 2), abs=0.08)


def test_cluster_counts_under_a_vague_prior_on_the_concentration(rev):
    """The mean number of clusters is the prior's average of a sum that has a closed form."""
    rev("p <- fnDppNumCatsProbs(dnLoguniform(0.001, 1e4), 1000)")
    i = np.arange(1000)
    expected = np.log((1e4 + i) / (0.001 + i)).sum() / math.log(1e7)
    assert rev.workspace.variables["p"].value @ (i + 1) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("dnDPP(0, dnNormal(), 3)", "concentration > 0"),
        ("x ~ dnDPP(1, dnNormal(), 3); x.clamp([1, 2])", "needs 3 elements"),
        ("x ~ dnIID(3, dnNormal()); mvDPPValueSliding(x)", "drawn from dnDPP"),
        ("x ~ dnDPP(1, dnPoisson(2), 3); mvDPPValueScaling(x)", "whole numbers"),
        ("x ~ dnDPP(1, dnExp(), 3); mvVectorSingleElementScale(x)", "break up the clusters"),
        ("fnDppConcFromMean(10, 10)", "cannot be 10"),
        ("fnDppNumCatsProbs(1, 1e6)", "the limit is 10,000"),
        ('fnStirling("first", 200, 3)', "lnFirst"),
        ('fnStirling("second", 1e6, 3)', "the limit is 2,000"),
    ],
)
def test_refusals(rev, script, message):
    with pytest.raises(RevError, match=message):
        rev(script)
