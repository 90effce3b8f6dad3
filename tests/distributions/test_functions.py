"""The d, p, q and r functions, distribution objects and their refusals, as a script meets them."""

import math

import numpy as np
import pytest
from scipy import stats

from revlite.errors import RevError


def value(rev, expression):
    rev(f"result = {expression}")
    return rev.workspace.variables["result"].value


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("dnorm([0, 1], [1, 3], [1, 2])", stats.norm([1, 3], [1, 2]).logpdf([0, 1])),
        ("dnorm(1, 0, 2, FALSE)", stats.norm(0, 2).pdf(1)),
        ("dnorm(1, min=0)", stats.halfnorm.logpdf(1)),
        ("dgamma(1, shape=[1, 2], scale=[3, 4], log=FALSE)", stats.gamma([1, 2], scale=[3, 4]).pdf(1)),
        ("dexp(1, scale=4)", stats.expon(scale=4).logpdf(1)),
        ("pexp(q=1, rate=4)", stats.expon(scale=0.25).cdf(1)),
        ("pnorm(30, lowerTail=FALSE)", stats.norm.sf(30)),
        ("pnorm([-Inf, Inf])", [0, 1]),
        ("ppois([-Inf, 2.5, Inf], 3)", [0, stats.poisson(3).cdf(2), 1]),
        ("qlnorm(1e-100, meanlog=1, sdlog=2, lowerTail=FALSE)", stats.lognorm(2, scale=math.e).isf(1e-100)),
        ("dbinom(0:3, 3, 0.5, log=FALSE)", [1 / 8, 3 / 8, 3 / 8, 1 / 8]),
        ("dt(1, 1e15)", stats.norm.logpdf(1)),
        ("dt(1, 2e5)", stats.t(2e5).logpdf(1)),
        ("dnNbinomial(0.25, 4).mean()", 4 / 3),
        ("dnNbinomial(0.25, 0.5).mean()", 0.25),
        ("dbinom(1, 1, 0.3)", math.log(0.3)),
        ("qbinom(pbinom(0:9, 9, 0.3), 9, 0.3)", np.arange(10)),
        ("qgeom(pgeom(0:9, 0.3), 0.3)", np.arange(10)),
        ("qunifInt(punifInt(1:49, 1, 49), 1, 49)", np.arange(1, 50)),
        ("qpois([0, 1], 3)", [0, math.inf]),
        ("runif(2, [1, 5], [1, 5])", [1, 5]),
        ("dnPoisson(3).quantile([0.1, 0.9])", stats.poisson(3).ppf([0.1, 0.9])),
        ("dnGamma(2, scale=3).cdf(90, lowerTail=FALSE)", stats.gamma(2, scale=3).sf(90)),
        ('fitPrior("beta", 0.1, 0.3, 0.8).quantile([0.1, 0.9])', [0.1, 0.3]),
        ('fitPrior("lognormal", 1, 100).quantile(0.5)', 10),
        ("fnDiscretizeDistribution(dnNormal(1, 2), 3)", stats.norm(1, 2).ppf([1 / 6, 1 / 2, 5 / 6])),
        ("fnNormalizedQuantile(dnUniform(0, 8), 2)", [0.5, 1.5]),
    ],
)
def test_values(rev, expression, expected):
    assert value(rev, expression) == pytest.approx(expected, rel=1e-9, abs=0)


def test_a_long_vector_gives_what_its_elements_do(rev):
    rev("x <- rgamma(5000, 2, 1)")
    assert value(rev, "dgamma(x, 3, 2)") == pytest.approx(stats.gamma(3, scale=0.5).logpdf(value(rev, "x")))


def test_one_draw_and_many_come_from_the_same_stream(rev):
    singly = "[rgamma(1, 2, 3)[1], rgamma(1, 2, scale=1/3)[1], rgamma(rate=3, shape=2)[1]]"
    rev(f"seed(5); singly <- {singly}; seed(5); together <- rgamma(3, 2, 3)")
    assert value(rev, "singly") == pytest.approx(value(rev, "together"))


@pytest.mark.parametrize(
    ("law", "kind"),
    [
        ("dnUniform(0, 1)", "Probability"),
        ("dnUniform(0, 20)", "RealPos"),
        ("dnUniform(-1, 1)", "Real"),
        ("dnUniform(0, top)", "RealPos"),
        ("dnExponential(1, offset=-1)", "Real"),
        ("dnNormal(0, 1, 0, 9)", "RealPos"),
        ("dnBeta(1, 1) * 0.5", "Probability"),
        ("dnBeta(1, 1) * top + 1", "RealPos"),
        ("dnBeta(1, 1) / 0.5", "RealPos"),
        ("1 - dnBeta(1, 1)", "Real"),
        ("dnPoisson(2) + 1", "Natural"),
        ("tnExp(dnIID(2, dnNormal()))", "RealPos[]"),
    ],
)
def test_types_follow_the_bounds(rev, law, kind):
    assert rev(f"top ~ dnExponential(1000); x ~ {law}; type(x)").strip() == kind


def test_functions_follow_their_arguments_in_a_run(rev):
    """The probability integral transform of a gamma value is uniform, whatever its changing shape."""
    rev(
        """shape ~ dnUniform(1, 5); x ~ dnGamma(shape, scale=shape)
        u := pgamma(x, shape, scale=shape); rates := fnDiscretizeGamma(shape, shape, 4); total := sum(rates)
        chain = mcmc(model(x), [mnFile(u, total, filename="a.log", printgen=5)]); chain.run(20000)"""
    )
    log = np.genfromtxt(rev.folder / "a.log", names=True)
    assert log["total"] == pytest.approx(4)
    assert np.quantile(log["u"], [0.1, 0.5, 0.9]) == pytest.approx([0.1, 0.5, 0.9], abs=0.04)


def test_a_parent_that_draws_an_impossible_value_gives_density_zero(rev):
    rev("a ~ dnExponential(1); a.setValue(0); x ~ dnBeta(a, 1); y ~ dnUniform(1, a); z := dnorm(1, 0, a)")
    assert value(rev, "[x.lnProbability(), y.lnProbability(), z]").tolist() == [-math.inf] * 3


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("dnNormal(0, 0)", "needs sd > 0, but sd is 0"),
        ("dnNormal(0, -1)", "'sd' must be a RealPos"),
        ("dnExponential(-1)", "'lambda' must be a RealPos"),
        ("dnUniform(3, 1)", "lower is 3 and upper is 1"),
        ("dnUniform(0, Inf)", "'upper' must be finite"),
        ("dnGamma(2)", "needs 'rate' or 'scale'"),
        ("rexp(1, rate=2, scale=2)", "but not both"),
        ("pgamma(1, 2, rate=2, scale=2)", "but not both"),
        ("dgamma(1, 2, scale=0)", "scale > 0"),
        ("dnorm(1, 0, [1, 0])", "sd is 0"),
        ("rnorm(1, 0, 0)", "sd is 0"),
        ("dnorm([], 0, 1)", "'x' is an empty vector"),
        ("dnorm(0/0)", "NaN"),
        ("pnorm(1, [0, 0/0])", "'mean' holds NaN"),
        ("dnorm([1, 2], [1, 2, 3])", "2 and 3 elements"),
        ("qnorm(2)", "'p' must be a Probability"),
        ("runif(3, [1, 2], 5)", "one for each of n=3"),
        ("rnorm(1e10)", "too many"),
        ("rpois(1, 1e300)", "this extreme"),
        ("dnbinom(1, size=3, prob=0.5)", "no argument 'prob'"),
        ("x ~ dnNormal(); x.clamp(0/0)", "NaN"),
        ("dnDirichlet([1, 0])", r"alpha\[2\] is 0"),
        ("x ~ dnDirichlet([1, 1, 1]); x.clamp([0.5, 0.5])", "needs 3 elements"),
        ("dmultinomial([1, 2], simplex(1, 1, 1), 3)", "needs 3 elements"),
        ("dnMultivariateNormal([0, 0], [[1, 2], [2, 1]])", "positive definite"),
        ("dnMultivariateNormal([0, 0], [[1e-9, 0], [5e-10, 1e-9]])", "symmetric"),
        ("dnMultivariateNormal([0, 0, 0], [[1, 0], [0, 1]])", "2 by 2"),
        ("dnMultivariateNormal([0, 0])", "either 'covariance' or 'precision'"),
        ("dnNormal() * 0", "multiplied by 0"),
        ("dnRJMixture(0.0, dnNormal(), 0.5) * 2", "mixture cannot be transformed"),
        ("x ~ dnIID(2, dnRJMixture(0.0, dnNormal(), 0.5)); mcmc(model(x)).run(1)", "each element by itself"),
        ("n ~ dnUniformNatural(1, 4); x ~ dnIID(n, dnNormal()); mcmc(model(n)).run(99)", "number of elements of 'x'"),
        ("dnNormal() / 0", "finite"),
        ("tnLog(dnDirichlet([1, 1]))", "simplex"),
        ("tnLog(dnGamma(0.001, 1)).mean()", "not known"),
        ("dnDirichlet([1, 1]).cdf(0.5)", "one number"),
        ('fitPrior("gamma", 0, 3)', "strictly between 0 and"),
        ('fitPrior("normal", 3, 1)', "lower < upper"),
        ('fitPrior("normal", 1, 3, mass=1)', "mass between 0 and 1"),
        ('fitPrior("gamma", 1, 1 + 1e-13)', "so extreme"),
        ("fnDiscretizeGamma(0, 1, 4)", "shape is 0"),
        ("fnDiscretizeGamma(1, 1, 1e9)", "too many"),
    ],
)
def test_refusals(rev, script, message):
    with pytest.raises(RevError, match=message):
        rev(script)
