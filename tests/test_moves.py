"""Every move samples a known distribution through the compiled engine, and refuses what it cannot move."""

import numpy as np
import pytest
from scipy import stats

from revlite.errors import RevError
from revlite.tables import read_log

GENERATIONS, THINNING = 30_000, 30
GAMMAS = "for (i in 1:3) { x[i] ~ dnGamma(i + 1, 1); moves.append(mvScale(x[i], lambda=2, weight=0.3)) }; "
NORMALS = "for (i in 1:3) { x[i] ~ dnNormal(i, 1); moves.append(mvSlide(x[i], delta=4, weight=0.3)) }; "
GRID = "for (i in 1:2) for (j in 1:2) x[i][j] ~ dnGamma(i + j, 1); "
GAMMA_LAWS = [stats.gamma(shape) for shape in (2, 3, 4)]
NORMAL_LAWS = [stats.norm(mean) for mean in (1, 2, 3)]
GRID_LAWS = [stats.gamma(shape) for shape in (2, 3, 3, 4)]
FIELD = """
    g ~ dnHalfCauchy(0, {0})
    for (i in 1:2) {{
        s[i] ~ dnHalfCauchy(0, 1); z[i] ~ dnNormal(0, 0.5 * g * {1})
        moves.append(mvIidPrior(z[i]))
    }}
    x := v(g, s[1], s[2]); """


def sample(rev, script, move=None, burnin=0):
    """Nearly independent draws of `x`, a column for each element."""
    rev(f"moves = VectorMoves(); {script}; {f'moves.append({move})' if move else ''}")
    rev(f'chain = mcmc(model(x), moves, [mnFile(x, filename="x.log", printgen={THINNING})])')
    rev(f"if ({burnin}) chain.burnin({burnin}, 100); chain.run({GENERATIONS})")
    assert "Not compiled" not in rev.notes
    return read_log(rev.folder / "x.log").values[1:, 4:].T


def assert_shares(draws, values, probabilities):
    counts = [np.sum(np.isclose(draws, value)) for value in values]
    assert stats.chisquare(counts, np.multiply(probabilities, len(draws))).pvalue > 1e-4


@pytest.mark.parametrize(
    ("script", "move", "laws"),
    [
        ("x ~ dnGamma(2, 1)", "mvRandomDive(x)", [stats.gamma(2)]),
        ("x ~ dnNormal(0.5, 1)", "mvRandomDive(x)", [stats.norm(0.5)]),
        ("x ~ dnBeta(2, 5)", 'mvSlice(x, window=0.01, search_method="stepping_out")', [stats.beta(2, 5)]),
        ("x ~ dnLognormal(0, 1)", "mvSlice(x, window=0.1)", [stats.lognorm(1)]),
        (GAMMAS, "mvVectorScale(x, lambda=2)", GAMMA_LAWS),
        (GAMMAS, "mvMultipleElementVectorScale(x, 2, lambda=2)", GAMMA_LAWS),
        (GAMMAS, "mvVectorElementSwap(x)", GAMMA_LAWS),
        (GAMMAS, "mvShrinkExpand(x, lambda=2)", GAMMA_LAWS),
        (NORMALS, "mvVectorSlide(x, elements=[1, 3], delta=3)", NORMAL_LAWS),
        (NORMALS, "mvVectorFixedSingleElementSlide(x, element=2, lambda=3)", NORMAL_LAWS),
        (NORMALS + "m = mvUpDownSlide(lambda=3); m.addVariable(x[1]); m.addVariable(x[2], FALSE)", "m", NORMAL_LAWS),
        (NORMALS + "m = mvUpDownSlideBactrian(); m.addVariable(x, up=FALSE)", "m", NORMAL_LAWS),
        ("x ~ dnIID(2, dnGamma(2, 1))", "mvVectorSingleElementScale(x, 3)", [stats.gamma(2)] * 2),
        ("x ~ dnIID(2, dnNormal(1, 1))", "mvVectorSingleElementSlide(x, 4)", [stats.norm(1)] * 2),
        (GRID, "mvMatrixElementScale(x, 2, weight=4)", GRID_LAWS),
        (GRID, "mvMatrixElementSlide(x, 6, weight=4)", GRID_LAWS),
        (
            "mu ~ dnNormal(0, 1); for (i in 1:2) { z[i] ~ dnNormal(mu, 1); moves.append(mvSlide(z[i], 4)) }; "
            "x := v(mu, z[2])",
            "mvVectorSlideRecenter(z, mu, delta=4)",
            [stats.norm(), stats.norm(0, 2**0.5)],
        ),
        (
            "x ~ dnIID(2, dnNormal(1, 2)); y ~ dnNormal(x[1], 2); y.clamp(3)",
            "mvEllipticalSliceSamplingSimple(x, window=3)",
            [stats.norm(2, 2**0.5), stats.norm(1, 2)],
        ),
        (
            "x ~ dnDirichlet([2, 1]); k ~ dnBinomial(x[1], 3); k.clamp(1)",
            "mvIidPrior(x)",
            [stats.beta(3, 3), stats.beta(3, 3)],
        ),
        (FIELD.format(1, 1), "mvGMRFHyperpriorGibbs(g, z, 0.5)", [stats.halfcauchy()]),
        (FIELD.format(2, 1), "mvGMRFHyperpriorGibbs(g, z, 0.4, order=2, weight=3)", [stats.halfcauchy(0, 2)]),
        (
            FIELD.format(1, "s[i]") + "moves.append(mvHSRFIntervalSwap(z, s))",
            "mvHSRFHyperpriorsGibbs(g, s, z, 0.5, propGlobalOnly=0.3, weight=3)",
            [stats.halfcauchy()] * 3,
        ),
    ],
    ids=lambda value: value.partition("(")[0] if isinstance(value, str) else "",
)
def test_a_move_samples_its_target(rev, script, move, laws):
    for draws, law in zip(sample(rev, script, move), laws, strict=False):
        assert stats.kstest(draws, law.cdf).pvalue > 1e-4


def test_the_horseshoe_draw_is_always_accepted_in_its_own_model(rev):
    rev("moves = VectorMoves();" + FIELD.format(1, "s[i]") + "z[1].clamp(0.3); z[2].clamp(-1)")
    rev('chain = mcmc(model(g), [mvHSRFHyperpriorsGibbs(g, s, z, 0.5)], [mnFile(g, filename="g.log")]); chain.run(500)')
    assert np.diff(read_log(rev.folder / "g.log").values[:, 4]).all()


def test_avmvn_learns_a_ridge_whose_scales_differ_a_thousandfold(rev):
    script = """a ~ dnNormal(0, 1); b ~ dnNormal(a / 1000, 0.0001); x := v(a, b)
        m = mvAVMVN(waitBeforeLearning=500, waitBeforeUsing=1000, epsilon=0.01); m.addVariable(a); m.addVariable(b)"""
    a, _ = sample(rev, script, "m", burnin=10_000)
    assert stats.kstest(a, stats.norm.cdf).pvalue > 1e-4
    assert abs(np.corrcoef(a[1:], a[:-1])[0, 1]) < 0.15


def test_counts_walk_among_categories(rev):
    first, _, _ = sample(rev, "x ~ dnMultinomial(simplex(1, 1, 2), 3)", "mvRandomCategoryWalk(x, weight=3)")
    assert_shares(first, range(4), stats.binom(3, 0.25).pmf(range(4)))


@pytest.mark.parametrize("move", ["mvMixtureAllocation(x)", "mvGibbsMixtureAllocation(x)", "mvIidPrior(x)", None])
def test_a_mixture_of_vectors_is_weighed_by_its_data(rev, move):
    script = "x ~ dnMixture([simplex(1, 1), simplex(1, 3)], simplex(1, 2)); k ~ dnBinomial(x[1], 1); k.clamp(1)"
    assert_shares(sample(rev, script, move)[0], [0.5, 0.25], [0.5, 0.5])


def test_a_mixture_of_trees_whose_tips_are_numbered_differently(rev):
    script = """trees <- readTrees(text="((A:1,B:1):1,C:2);((A:1,C:1):2,B:3);"); tree ~ dnMixture(trees, simplex(1, 3))
        tree.setValue(trees[2]); x := tmrca(tree, clade("A", "B"))"""
    assert_shares(sample(rev, script, "mvMixtureAllocation(tree)")[0], [1, 3], [0.25, 0.75])


def test_a_mixture_follows_values_that_are_sampled(rev):
    script = "for (i in 1:2) mu[i] ~ dnNormal(10 * i, 1); x ~ dnMixture(mu, simplex(1, 3))"
    (x,) = sample(rev, script, "mvMixtureAllocation(x)")
    assert stats.kstest(x, lambda at: stats.norm(10).cdf(at) / 4 + stats.norm(20).cdf(at) * 3 / 4).pvalue > 1e-4


@pytest.mark.parametrize("move", ["mvRJSwitch(pi)", None])
def test_a_jump_between_simplexes_gives_the_posterior_odds(rev, move):
    script = """pi ~ dnRJMixture(simplex(1, 1), dnDirichlet([1, 1]), 0.5); k ~ dnBinomial(pi[1], 4); k.clamp(4)
        x := pi.index()"""
    assert_shares(sample(rev, script, move)[0], [0, 1], np.array([1 / 16, 1 / 5]) / (1 / 16 + 1 / 5))


def test_a_jump_to_a_base_that_may_draw_the_constant(rev):
    (x,) = sample(rev, "x ~ dnRJMixture(0, dnBinomial(0.5, 2), 0.2)")
    assert_shares(x, range(3), [0.2 + 0.8 / 4, 0.8 / 2, 0.8 / 4])


def test_a_jump_follows_a_constant_that_is_sampled(rev):
    script = "a ~ dnNormal(5, 1); b ~ dnRJMixture(a, dnNormal(0, 1), 0.3); x := v(a, ifelse(a == b, 1, 0))"
    a, is_tied = sample(rev, script)
    assert stats.kstest(a, stats.norm(5).cdf).pvalue > 1e-4
    assert_shares(is_tied, [1, 0], [0.3, 0.7])


@pytest.mark.parametrize("move", ["mvRJSwitch(Q)", "mvMixtureAllocation(Q)"])
def test_a_jump_among_rate_matrices(rev, move):
    script = """others = dnMixture([fnK80(2.0), fnK80(6.0)], simplex(1, 3)); Q ~ dnRJMixture(fnJC(4), others, 0.2)
        x := Q[1][3]"""
    assert_shares(sample(rev, script, move)[0], [1 / 3, 2 / 4, 6 / 8], [0.2, 0.2, 0.6])


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("k ~ dnPoisson(2); mvSlide(k)", "'k' is a Natural.*mvRandomGeometricWalk"),
        ("pi ~ dnDirichlet([1, 1]); mvVectorScale(pi)", "must keep its sum"),
        ("pi ~ dnDirichlet([1, 1]); mvDirichletSimplex(pi, numCats=3)", "numCats is from 1 to 2"),
        ("x[1] ~ dnNormal(); x[2] := 2 * x[1]; mvVectorSlide(x)", r"'x\[2\]' is not one"),
        ("x ~ dnMixture([1.5, 2.5], simplex(1, 1)); mvScale(x)", "mvMixtureAllocation"),
        ("x ~ dnMixture([1.5, 2.5], simplex(1, 1)); x.clamp(2)", "none of them"),
        ("x ~ dnMixture([1.5, 2.5], simplex(1, 1, 1))", "2 values but 3 probabilities"),
        ("x ~ dnMixture([[1.5], [1.5, 2]], simplex(1, 1))", "of one size"),
        ("x ~ dnNormal(); mvRJSwitch(x)", "dnReversibleJumpMixture"),
        ("x ~ dnNormal(); m = mvSlide(x); m.addVariable(x)", "takes no further variables"),
        ("x[1] ~ dnGamma(1, 1); mvEllipticalSliceSamplingSimple(x)", "needs normal priors"),
        ("x[1] ~ dnNormal(); x[2] ~ dnNormal(x[1], 1); mvEllipticalSliceSamplingSimple(x)", "independent priors"),
    ],
)
def test_what_a_move_would_spoil_is_refused(rev, script, message):
    with pytest.raises(RevError, match=message):
        rev(script)
