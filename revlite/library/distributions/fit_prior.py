"""Priors from statements such as "90% sure that it is between 5 and 15"."""

from math import isclose
from typing import Any, Literal

from revlite.errors import RevError
from revlite.graph.annotations import Probability, Real
from revlite.graph.law import Law
from revlite.language.declare import function
from revlite.library.distributions.bells import Normal
from revlite.library.distributions.bounded import Beta
from revlite.library.distributions.declare import family_of
from revlite.library.distributions.family import Member
from revlite.library.distributions.gammas import Gamma
from revlite.library.distributions.skewed import Lognormal
from revlite.maths import fitting

FITS = {
    "gamma": (Gamma, fitting.fit_gamma),
    "lognormal": (Lognormal, fitting.fit_lognormal),
    "normal": (Normal, fitting.fit_normal),
    "beta": (Beta, fitting.fit_beta),
}


@function("fitPrior", example='prior = fitPrior("gamma", lower=5, upper=15, mass=0.9); prior')
def fit_prior(
    family: Literal["gamma", "lognormal", "normal", "beta"], lower: Real, upper: Real, mass: Probability = 0.95
) -> Law[Any]:
    """The distribution of a family that has the probability `mass` between `lower` and `upper`, with equal tails."""
    declaration, fit = FITS[family]
    declared = family_of(declaration)
    defaults = [field.default for field in declared.fields]
    least, most = declared.support(*defaults)
    if not 0 < mass < 1:
        raise RevError("fitPrior needs a mass between 0 and 1, such as 0.9. For certain bounds, use dnUniform.")
    if not lower < upper:
        raise RevError(f"fitPrior needs lower < upper, but lower is {lower:g} and upper is {upper:g}.")
    if not (least < lower and upper < most):
        raise RevError(
            f"fitPrior: for a {family} distribution, both ends must lie strictly between {least:g} and {most:g}."
        )
    tail = (1 - mass) / 2
    law = Member(declared, [*fit(lower, upper, tail), *defaults[2:]])
    if not all(isclose(found.value, tail, rel_tol=1e-6) for found in (law.cdf(lower), law.cdf(upper, False))):
        raise RevError(f"fitPrior cannot fit a {family} distribution to so extreme an interval. Try another family.")
    return law
