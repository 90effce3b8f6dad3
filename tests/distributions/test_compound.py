"""Transformed distributions and distributions of vectors, against SciPy."""

import math

import numpy as np
import pytest
from scipy import stats

from revlite.graph.call import value_of

MASSES = np.array([1e-9, 0.1, 0.5, 0.95])
COVARIANCE = np.array([[2, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 0.5]])
MEAN = [1, -1, 0]


def law_of(rev, text):
    rev(f"law = {text}")
    return rev.workspace.variables["law"].value


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("tnExp(dnNormal(1, 2))", stats.lognorm(2, scale=math.e)),
        ("dnLog(dnUniform(0, 2))", stats.loguniform(1, math.exp(2))),
        ("tnLog(dnGamma(3, 1))", stats.loggamma(3)),
        ("tnLogit(dnBeta(1, 1))", stats.logistic()),
        ("tnInvlogit(dnNormal(0, 0.5))", stats.johnsonsb(0, 2)),
        ("3 * dnBeta(2, 5) + 10", stats.beta(2, 5, 10, 3)),
        ("dnGamma(2, 1) / 4 - 1", stats.gamma(2, -1, 0.25)),
        ("5 - dnExponential(2)", stats.weibull_max(1, 5, 0.5)),
        ("-tnLog(dnExponential(1))", stats.gumbel_r()),
    ],
)
def test_transforms(rev, text, reference):
    law, x = law_of(rev, text), reference.ppf(MASSES)
    outside = np.array([*x, -20, 50])
    assert law.density(outside).value == pytest.approx(reference.logpdf(outside), rel=1e-6)
    assert law.cdf(outside).value == pytest.approx(reference.cdf(outside), rel=1e-6)
    assert law.quantile(MASSES).value == pytest.approx(x)
    assert law.quantile(MASSES, False).value == pytest.approx(reference.isf(MASSES))
    assert [value_of(end) for end in law.bounds] == pytest.approx(reference.support())
    assert law.moments() == pytest.approx((reference.mean(), reference.var()), abs=1e-7)
    rng = np.random.default_rng(1)
    assert stats.kstest(law.draws(rng, 1500), reference.cdf).pvalue > 1e-4
    assert stats.kstest(law.sampler().times(1500).evaluate(rng), reference.cdf).pvalue > 1e-4


def test_a_transform_without_a_mean_says_so(rev):
    assert law_of(rev, "tnExp(dnCauchy(0, 1))").moments() == (math.inf, math.inf)


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("dnDirichlet([0.5, 3, 1])", stats.dirichlet([0.5, 3, 1])),
        ("dnMultinomial(simplex(2, 0, 3, 5), 12)", stats.multinomial(12, [0.2, 0, 0.3, 0.5])),
        (
            f"dnMultivariateNormal({MEAN}, {COVARIANCE.tolist()}, scale=3)",
            stats.multivariate_normal(MEAN, 3 * COVARIANCE),
        ),
        (
            f"dnMultivariateNormal({MEAN}, precision={COVARIANCE.tolist()}, scale=3)",
            stats.multivariate_normal(MEAN, 3 * np.linalg.inv(COVARIANCE)),
        ),
        ("dnIID(2, dnNormal(1, 2))", stats.multivariate_normal([1, 1], 4)),
    ],
)
def test_vectors(rev, text, reference):
    law, rng = law_of(rev, text), np.random.default_rng(1)
    mean, covariance = (each() if callable(each) else each for each in (reference.mean, reference.cov))
    assert np.array(law.moments()) == pytest.approx(np.array([mean, np.diag(covariance)]))
    for draws in (np.array([law.draw(rng) for _ in range(2000)]), law.draws(rng, 2000)):
        errors = np.sqrt(np.diag(covariance) / len(draws))
        assert np.all(np.abs(draws.mean(axis=0) - mean) <= 4.5 * errors)
        assert np.cov(draws.T) == pytest.approx(covariance, abs=0.15 * covariance.max())
    ln_density = reference.logpmf if hasattr(reference, "logpmf") else reference.logpdf
    assert [law.density(x).value for x in draws[:5]] == pytest.approx([float(ln_density(x)) for x in draws[:5]])


def test_a_sampled_covariance_must_be_symmetric(rev):
    rev("r ~ dnBeta(1, 1); r.setValue(0.5); x ~ dnMultivariateNormal([0, 0], matrix([[1, r], [0.5, 1]]))")
    expected = stats.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]]).logpdf([1, 2])
    assert float(rev("x.clamp([1, 2]); x.lnProbability()")) == pytest.approx(expected)
    assert float(rev("r.setValue(0.2); x.lnProbability()")) == -math.inf


def test_a_transformed_vector_counts_every_jacobian(rev):
    x = np.array([0.5, 2, 7])
    assert law_of(rev, "tnExp(dnIID(3, dnNormal()))").density(x).value == pytest.approx(
        stats.lognorm(1).logpdf(x).sum()
    )


def test_a_sparse_dirichlet_draws_values_that_it_allows(rev):
    law, rng = law_of(rev, "dnDirichlet(rep(1e-4, 5))"), np.random.default_rng(1)
    for x in [*(law.draw(rng) for _ in range(50)), *law.draws(rng, 50)]:
        assert x.sum() == pytest.approx(1) and math.isfinite(law.density(x).value)


def test_a_run_samples_transforms_and_vectors_with_changing_parameters(rev):
    rev(
        """top ~ dnUniform(2, 4); x ~ top - dnExponential(2); v ~ dnIID(2, dnBeta(2, 2) * top)
        chain = mcmc(model(top), [mnFile(top, x, v, filename="a.log", printgen=5)]); chain.run(20000)"""
    )
    log = np.genfromtxt(rev.folder / "a.log", names=True)
    assert [log[name].mean() for name in ("top", "x", "v1")] == pytest.approx([3, 2.5, 1.5], abs=0.1)
