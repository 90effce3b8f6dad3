"""Tree distributions as scripts use them: starting trees, timelines, and bad input."""

from math import exp, log

import numpy as np
import pytest
from scipy import stats

from revlite.errors import RevError

SETUP = """
living = [taxon("Ape"), taxon("Bat"), taxon("Cat"), taxon("Dog")]
dated = [taxon("Ape"), taxon("Bat"), taxon("Cat"), taxon("Dog", min=2, max=3)]
level = readTrees(text="(((Ape:1,Bat:1):1,Cat:2):2,Dog:4);")[1]
uneven = readTrees(text="(((Ape:1,Bat:1):1,Cat:2):2,Dog:1.5);")[1]
yule = dnBDP(lambda=1, rootAge=4, taxa=living)
"""
FBD = "lambda=1, mu=0.5, psi=0.2, rho=1, taxa=dated"


def number(rev, expression):
    return float(rev(f'setOption("outputPrecision", "14"); {expression}'))


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ('t ~ dnConstrainedTopology(yule, [clade("Ape", "Bat"), clade("Bat", "Cat")])', "Ape, Bat.*Bat, Cat.*conflict"),
        ('t ~ dnConstrainedTopology(yule, [clade("Ape", "Bat"), clade("Ape", "Bat", negative=TRUE)])', "conflict"),
        ('t ~ dnConstrainedTopology(yule, [clade("Ape", "Cat")], backbone=level)', "of the backbone conflict"),
        ('t ~ dnConstrainedTopology(yule, [clade("Ape", negative=TRUE)])', "broke {Ape}"),
        ('t ~ dnConstrainedTopology(yule, [clade("Ape", "Batt")])', "'Batt' is not in.*Did you mean 'Bat'"),
        ('t ~ dnConstrainedTopology(yule, [clade("Ape", "Cat")], initialTree=level)', "breaks.*Ape, Cat"),
        ('t ~ dnConstrainedTopology(yule, [clade("Ape", "Cat", age=5)])', "Ape, Cat.*age 5"),
        ('t ~ dnUniformTopology(living, outgroup=clade("Ape", "Bat", "Cat"))', "at least two other"),
        (f"t ~ dnFBDP(origin=1.5, {FBD})", "fossil 'Dog'.*origin, 1.5"),
        (f"origin ~ dnUniform(1, 1.5); t ~ dnFBDP(origin=origin, {FBD})", "fossil 'Dog'.*at most 1.5"),
        (f"t ~ dnFBDP(origin=5, initialTree=level, {FBD})", "'Dog' has age 0, outside its range"),
        (f"t ~ dnFBDP(origin=3.5, initialTree=uneven, {FBD})", "initial tree.*older than the origin"),
        (f"t ~ dnFBDP({FBD})", "either 'rootAge' or 'originAge'"),
        ("t ~ dnFBDP(5, [1, 2], 0.5, 0.2, rho=1, taxa=dated)", "'lambda' has 2 values"),
        ("t ~ dnFBDP(5, [1, 2, 3, 4], 0.5, 0.2, [1, 3, 2], rho=1, taxa=dated)", "not in order"),
        ("t ~ dnBDP(lambda=1, rootAge=4, taxa=dated)", "'Dog' has age 2.*living taxa"),
        ("t ~ yule; t.clamp(uneven)", "not ultrametric.*'Dog'"),
        ("t ~ dnCoalescent(1, living); t.setValue(uneven)", "not ultrametric.*'Dog'"),
        ('t ~ yule; t.clamp(readTrees(text="((Ape:1,Bat:1,Cat:1):3,Dog:4);")[1])', "binary"),
        ('t ~ yule; t.clamp(readTrees(text="(((Ape:1,Bat:1):1,Cat:2):2,Dogs:4);")[1])', "'Dogs'.*'Dog'"),
        ("t ~ dnUniformTimeTree(1, [living[1]])", "at least 2 taxa"),
        ("t ~ dnUniformTimeTree(1, [living[1], living[1]])", "'Ape' is given twice"),
        ("t ~ dnUniformTimeTree(0, living)", "cannot grow from the root age, 0"),
        ("t ~ dnCoalescentSkyline([1, 2], events_per_interval=[1, 1], taxa=living)", "cover 3 mergers"),
        ('t ~ dnCoalescentSkyline([1, 2], [1.0, 2.0], method="specified", taxa=living)', "needs 1 ages"),
        ("t ~ dnCoalescentSkyline([], taxa=living)", "'theta' is empty"),
        (f"t ~ dnFBDP(origin=5, timeline=[1], Lambda=[0.5], {FBD})", "Bursts"),
        ("t ~ dnUniformTopology(living); mvBranchLengthScale(t)", "bare topology"),
        ("t ~ yule; for (i in 1:5) r[i] ~ dnExp(1); mvRateAgeBetaShift(t, r)", "6 branches.*5 rates"),
        ("t ~ yule; mvRateAgeBetaShift(t, rep(1.0, 6))", "changes stochastic variables"),
    ],
)
def test_bad_input_is_named(rev, script, message):
    rev(SETUP)
    with pytest.raises(RevError, match=message):
        rev(script)


def test_rounded_tips_count_as_living(rev):
    rev(SETUP + 'rounded = readTrees(text="(((Ape:1.001,Bat:1):1,Cat:1.999):2,Dog:4);")[1]')
    rev("t ~ dnBDP(lambda=1, rootAge=rounded.rootAge(), taxa=rounded.taxa()); t.clamp(rounded)")
    assert number(rev, "t.getFossils().size()") == 0
    assert number(rev, "t.lnProbability()") == pytest.approx(log(8 / 24) - 11.004)


def test_a_tree_without_living_tips_is_dated_by_its_taxa(rev):
    rev('t ~ dnCoalescent(1, [taxon("a", age=10), taxon("b", age=11)]); t.setValue(readTrees(text="(a:3,b:2);")[1])')
    assert number(rev, "t.rootAge()") == 13


def test_a_fossil_outside_its_range_is_impossible(rev):
    rev(SETUP + f"t ~ dnFBDP(origin=5, {FBD}); t.setValue(level)")
    assert number(rev, "t.lnProbability()") == -float("inf")


def test_a_descending_timeline_lists_the_oldest_rate_first(rev):
    rev(SETUP + "up ~ dnFBDP(4, [1, 2, 3], 0.5, 0.2, [0.5, 3], Mu=[0.1, 0.4], rho=1, taxa=dated); up.clamp(uneven)")
    rev("down ~ dnFBDP(4, [3, 2, 1], 0.5, 0.2, [3, 0.5], Mu=[0.4, 0.1], rho=1, taxa=dated); down.clamp(uneven)")
    assert number(rev, "down.lnProbability()") == number(rev, "up.lnProbability()") > -100


def test_each_missing_species_adds_the_chance_of_a_younger_split(rev):
    rev(SETUP + 'gaps = [clade("Ape", "Bat", missing=3), clade("Cat", missing=1)]; t ~ yule; t.clamp(level)')
    rev("u ~ dnBDP(lambda=1, rootAge=4, taxa=living, incompleteClades=gaps); u.clamp(level)")
    expected = 3 * log(1 - exp(-1)) + log(1 - exp(-2))
    assert number(rev, "u.lnProbability() - t.lnProbability()") == pytest.approx(expected)


def test_an_origin_that_is_drawn_too_young_is_drawn_again(rev):
    rev(
        SETUP
        + f"for (i in 1:20) {{ origin ~ dnUniform(0, 2.2); t ~ dnFBDP(origin=origin, {FBD}); if (origin < 2) break }}"
    )
    assert number(rev, "t.lnProbability()") == -float("inf")
    rev('chain = mcmc(model(t), [mnFile(origin, filename="run.log")]); chain.run(5)')
    assert number(rev, 'min(readTrace("run.log", burnin=0)[5].getValues())') > 2


def test_a_clamped_tree_holds_its_root_age_in_a_run(rev):
    rev(SETUP + "root ~ dnExp(0.1); rate ~ dnExp(1); t ~ dnBDP(rate, rootAge=root, taxa=living); t.clamp(level)")
    rev('chain = mcmc(model(t), [mnFile(root, filename="run.log")]); chain.run(50)')
    assert number(rev, 'mean(readTrace("run.log")[5].getValues())') == 4


def test_a_starting_tree_keeps_its_constraints_and_ages(rev):
    rev(SETUP + 'pair = clade("Ape", "Dog", age=7); t = simStartingTree(dated, [pair])')
    assert rev("t.containsClade(pair)").strip() == "TRUE"
    assert number(rev, "tmrca(t, pair)") == 7
    assert 2 <= number(rev, 'tmrca(t, clade("Dog"))') <= 3


def test_the_last_interval_of_a_skyline_ends_at_the_root(rev):
    rev(SETUP + "t ~ dnCoalescentSkyline([2, 5], events_per_interval=[2, 2], taxa=living); t.clamp(level)")
    assert number(rev, "t.lnProbability()") == pytest.approx(-log(2 * 2 * 5) - (6 + 3) / 2 - 2 / 5)


def test_the_name_of_a_distribution_may_be_used_again(rev):
    rev(SETUP + 'free ~ yule; free.clamp(level); yule = dnConstrainedTopology(yule, [clade("Ape", "Dog")]); t ~ yule')
    assert rev('t.containsClade(clade("Ape", "Dog"))').strip() == "TRUE"
    assert number(rev, "free.lnProbability()") == pytest.approx(log(8 / 24) - 11)


def test_an_autocorrelated_clock_keeps_its_prior_while_the_tree_changes(rev):
    """Log rates drift as Brownian motion, so that of a tip has the root's age as its variance on any tree."""
    rev(SETUP + "t ~ dnUniformTimeTree(2, living); drift[7] <- 0.0; moves = [mvNarrow(t), mvNodeTimeSlideUniform(t)]")
    rev("for (i in 6:1) drift[i] ~ dnNormal(drift[t.parent(i)], sqrt(t.branchLength(i)))")
    rev("for (i in 1:6) moves.append(mvSlide(drift[i], 3))")
    rev('square := drift[1] * drift[1]; mcmc(model(t), moves, [mnFile(square, filename="run.log")]).run(40000)')
    assert "Not compiled" not in rev.notes
    assert number(rev, 'mean(readTrace("run.log")[5].getValues())') == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize(
    "law",
    [
        "dnBDP(1, rootAge=root, taxa=taxa)",
        "dnFBDP(lambda=1, mu=0, psi=0, rho=1, origin=root, taxa=taxa)",
        "dnCoalescent(1, taxa)",
    ],
)
def test_a_chain_starts_under_calibrations_that_the_prior_would_never_meet(rev, law):
    rev(f'for (i in 1:30) taxa[i] = taxon("t" + i); root ~ dnUniform(20, 150); t ~ {law}')
    rev("""for (i in 1:8) {
        members[i] = taxa[i]; members[i + 1] = taxa[i + 1]
        age[i] := tmrca(t, clade(members)); fossil[i] ~ dnUniform(age[i] - 3, age[i]); fossil[i].clamp(10 * i)
    }""")
    rev('mcmc(model(t), [mnFile(age[8], filename="run.log")]).run(5)')
    assert 80 <= number(rev, 'mean(readTrace("run.log")[5].getValues())') <= 83


def test_d_and_r_functions(rev):
    rev(SETUP + 'rounded = readTrees(text="(((Ape:1,Bat:0.999):1,Cat:2):2,Dog:4);")[1]')
    assert number(rev, "dBDP(rounded, lambda=1, rootAge=4, taxa=living)") == pytest.approx(log(8 / 24) - 11)
    assert number(rev, "rBDP(3, lambda=1, rootAge=4, taxa=living)[3].rootAge()") == 4
    assert number(rev, 'dUniformTopology(level, names=["Ape", "Bat", "Cat", "Dog"], log=FALSE)') == pytest.approx(1 / 3)


def drawn(rev, statistic, draws=80):
    rev(f"for (i in 1:{draws}) {{ t.redraw(); drawn[i] <- {statistic} }}")
    return rev.workspace.variables["drawn"].value


def test_a_fossil_s_age_is_drawn_from_the_prior_within_its_range(rev):
    """Without births the fossil is an ancestor, and its age has a density in proportion to the rate of sampling."""
    rev('pair = [taxon("a"), taxon("b", min=0.01, max=3)]')
    rev("t ~ dnFBDP(originAge=3, lambda=1e-9, mu=0, psi=[4, 1], timeline=1, rho=1, taxa=pair)")
    ages = drawn(rev, 'tmrca(t, clade("b"))')
    assert stats.kstest(ages, lambda age: np.interp(age, [0.01, 1, 3], [0, 3.96 / 5.96, 1])).pvalue > 1e-3


def test_a_draw_keeps_an_improbable_clade_at_its_true_age(rev):
    """All 15 nodes of the clade lie below its crown, so that is the largest of 15 uniform ages."""
    rev('for (i in 1:17) all[i] = taxon("t" + i); for (i in 1:16) most[i] = all[i]; all[18] = taxon("t18")')
    rev('t ~ dnConstrainedTopology(dnUniformTimeTree(1, all), [clade(most), clade("t17", "t18")])')
    assert stats.kstest(drawn(rev, "tmrca(t, clade(most))", 40), stats.beta(15, 1).cdf).pvalue > 1e-3


def test_missing_species_make_a_drawn_clade_older(rev):
    """A Yule node has the distribution function F of its age, and with 5 more splits below it F ** 6."""
    rev(SETUP + 'three = [living[1], living[2], living[3]]; gaps = [clade("Ape", "Bat", missing=5)]')
    rev("t ~ dnConstrainedTopology(dnBDP(lambda=1, rootAge=4, taxa=three, incompleteClades=gaps), gaps)")
    ages = drawn(rev, "tmrca(t, gaps[1])", 40)
    assert stats.kstest(ages, lambda age: (np.expm1(-age) / np.expm1(-4)) ** 6).pvalue > 1e-3


def test_an_initial_tree_is_a_start_and_no_draw(rev):
    rev(SETUP + "t ~ dnEBDP(lambdaRates=1, muRates=0, rootAge=4, taxa=living, initialTree=level)")
    assert number(rev, "t.treeLength()") == 11
    assert len(set(drawn(rev, "t.treeLength()", 3))) == 3
