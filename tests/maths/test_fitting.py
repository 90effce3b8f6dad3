"""A fitted prior leaves the tails that were asked for, by SciPy's reckoning."""

import math

import pytest
from scipy import stats

from revlite.maths import fitting

FAMILIES = {
    fitting.fit_normal: stats.norm,
    fitting.fit_lognormal: lambda mean, sd: stats.lognorm(sd, scale=math.exp(mean)),
    fitting.fit_gamma: lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    fitting.fit_beta: stats.beta,
}


@pytest.mark.parametrize("fit", FAMILIES)
@pytest.mark.parametrize("tail", [0.4, 0.05, 1e-6])
@pytest.mark.parametrize(("lower", "upper"), [(0.1, 0.3), (1e-9, 0.999), (0.5, 0.51), (1e-7, 2e-7), (0.99, 0.9999)])
def test_both_tails_fit(fit, tail, lower, upper):
    law = FAMILIES[fit](*fit(lower, upper, tail))
    assert (law.cdf(lower), law.sf(upper)) == pytest.approx((tail, tail), rel=1e-6)
