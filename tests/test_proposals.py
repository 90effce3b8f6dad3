"""A proposal with the right Hastings ratio leaves exact draws from a distribution so distributed."""

import numpy as np
import pytest
from scipy import stats

from revlite.jit import compiled
from revlite.maths.proposals import fields, scalar, simplex, vector

DRAWS, STEPS = 1500, 4
SHAPES = np.array([2.0, 1.5, 0.7, 3.0])
UPS = np.array([1.0, 1.0, -1.0, 1.0])


def dirichlet():
    marginals = [stats.beta(shape, SHAPES.sum() - shape) for shape in SHAPES]
    return lambda rng: rng.dirichlet(SHAPES), lambda x: (SHAPES - 1) @ np.log(x), marginals


def gammas(size):
    def ln_density(x):
        return (SHAPES[:size] - 1) @ np.log(x) - x.sum() if x.min() > 0 else -np.inf

    return lambda rng: rng.gamma(SHAPES[:size]), ln_density, [stats.gamma(shape) for shape in SHAPES[:size]]


def normals(size):
    return lambda rng: rng.normal(1, 1, size), lambda x: -((x - 1) @ (x - 1)) / 2, [stats.norm(1)] * size


def beta():
    return lambda rng: rng.beta(2, 4, 1), lambda x: np.log(x[0]) + 3 * np.log1p(-x[0]), [stats.beta(2, 4)]


@pytest.mark.parametrize(
    ("target", "proposal", "arguments"),
    [
        (beta(), scalar.slide, (2.5, 0.0, 1.0)),
        (beta(), scalar.slide_bactrian, (0.8, 0.0, 1.0)),
        (beta(), scalar.beta_probability, (3.0, 0.5)),
        (beta(), scalar.scale_odds, (1.5,)),
        (gammas(1), scalar.scale, (3.0,)),
        (gammas(1), scalar.scale_bactrian, (1.0,)),
        (gammas(1), scalar.dive, (1.0, False)),
        (normals(1), scalar.dive, (1.0, True)),
        (dirichlet(), simplex.beta_simplex, (2.0,)),
        *((dirichlet(), simplex.dirichlet_simplex, (6.0, count, 0.1, 0.2, np.zeros(4))) for count in (1, 2, 3, 4)),
        (dirichlet(), vector.swap_two, (False,)),
        (gammas(4), vector.scale_together, (2.0, UPS)),
        (gammas(2), vector.scale_one, (3.0,)),
        (normals(4), vector.slide_together, (1.0, UPS, True)),
        (normals(3), vector.shrink_expand, (2.0, 3)),
        (gammas(4), vector.shrink_expand, (2.0, 3)),
        (gammas(4), fields.swap_intervals, ()),
        (gammas(1), fields.redraw_scales, (np.array([0.3, -1.0]), 0.5, 1, 0.0)),
        (gammas(3), fields.redraw_scales, (np.array([0.3, -1.0]), 0.5, 2, 0.3)),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_target_is_left_as_it_is(target, proposal, arguments):
    draw, ln_density, marginals = target
    rng, propose = np.random.default_rng(1), compiled(proposal)
    states, accepted = [draw(rng) for _ in range(DRAWS)], 0
    for x in states * STEPS:
        new = x.copy()
        ln_hastings = propose(rng, new, *arguments)
        if ln_hastings > -np.inf and np.log(rng.random()) < ln_density(new) - ln_density(x) + ln_hastings:
            x[:], accepted = new, accepted + 1
    assert accepted > 0.1 * DRAWS * STEPS
    for column, marginal in zip(np.transpose(states), marginals, strict=True):
        assert stats.kstest(column, marginal.cdf).pvalue > 1e-3
