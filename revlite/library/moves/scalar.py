"""Moves on one number."""

from revlite.engine.proposal import Step
from revlite.errors import RevError
from revlite.graph.annotations import Integer, Integers, Natural, Probability, Real, RealPos
from revlite.graph.call import RNG, Call
from revlite.graph.types import REAL_POS
from revlite.language.signature import Stochastic
from revlite.library.moves.by_type import count_values
from revlite.library.moves.declare import move
from revlite.library.moves.targets import MOST_LOG_WIDTH, real_numbers, variables
from revlite.maths.proposals import scalar

MOST_VALUES = 10**9


def log_width(size: float) -> Step:
    """Of the window for a logarithm."""
    return Step(size, "lambda", most=MOST_LOG_WIDTH)


def log_spread(size: float, label: str = "lambda") -> Step:
    """Of a Bactrian step of a logarithm."""
    return Step(size, label, most=MOST_LOG_WIDTH / 10)


@move("mvSlide", example="x ~ dnNormal(0, 1); moves = [mvSlide(x, delta=2)]")
def slide(x: Stochastic[Real], delta: RealPos = 1.0) -> Call[float]:
    """Adds a uniform step from a window of width `delta`, reflected at the bounds of the prior."""
    return Call(scalar.slide, RNG, real_numbers(x), Step(delta), *x.law.bounds)


@move("mvSlideBactrian", example="x ~ dnNormal(0, 1); moves = [mvSlideBactrian(x, sigma=2)]")
def slide_bactrian(x: Stochastic[Real], sigma: RealPos = 1.0) -> Call[float]:
    """Adds a step of about `sigma` either way. It wastes no tries on tiny steps, so it mixes better than mvSlide."""
    return Call(scalar.slide_bactrian, RNG, real_numbers(x), Step(sigma, "sigma"), *x.law.bounds)


@move("mvScale", example="x ~ dnExponential(1); moves = [mvScale(x, lambda=2)]")
def scale(x: Stochastic[Real], lambda_: RealPos = 1.0) -> Call[float]:
    """Multiplies by exp(`lambda` u), with u uniform from -1/2 to 1/2."""
    return Call(scalar.scale, RNG, real_numbers(x), log_width(lambda_))


@move("mvScaleBactrian", example="x ~ dnExponential(1); moves = [mvScaleBactrian(x)]")
def scale_bactrian(x: Stochastic[Real], lambda_: RealPos = 1.0) -> Call[float]:
    """Multiplies or divides by about exp(`lambda`). It mixes better than mvScale."""
    return Call(scalar.scale_bactrian, RNG, real_numbers(x), log_spread(lambda_))


@move("mvScaleOdds", example="p ~ dnBeta(0.5, 0.5); moves = [mvScaleOdds(p)]")
def scale_odds(x: Stochastic[Probability], lambda_: RealPos = 1.0) -> Call[float]:
    """Multiplies or divides the odds x / (1 - x) by about exp(`lambda`), so it can come very near both 0 and 1."""
    return Call(scalar.scale_odds, RNG, real_numbers(x), log_spread(lambda_))


@move("mvRandomDive", example="x ~ dnHalfCauchy(0, 1); moves = [mvRandomDive(x)]")
def dive(x: Stochastic[Real], delta: RealPos = 1.0) -> Call[float]:
    """Multiplies or divides by a Beta(`delta`, 1) draw, and may change the sign. Its long jumps suit heavy tails."""
    step = Step(delta, is_inverse=True, least=1e-2, most=1e6)
    return Call(scalar.dive, RNG, real_numbers(x), step, not x.type.is_a(REAL_POS))


@move("mvBetaProbability", "mvProbabilityElementScale", example="p ~ dnBeta(2, 2); moves = [mvBetaProbability(p)]")
def beta_probability(x: Stochastic[Probability], delta: RealPos = 1.0, offset: RealPos = 0.0) -> Call[float]:
    """Draws from Beta(`delta` x + `offset`, `delta` (1 - x) + `offset`). A larger `delta` makes shorter steps."""
    step = Step(delta, is_inverse=True, least=1e-2, most=1e10)
    return Call(scalar.beta_probability, RNG, real_numbers(x), step, offset)


@move("mvRandomIntegerWalk", "mvRandomNaturalWalk", example="k ~ dnPoisson(3); moves = [mvRandomIntegerWalk(k)]")
def integer_walk(x: Stochastic[Integer]) -> Call[float]:
    """Adds or subtracts 1."""
    return Call(scalar.integer_walk, RNG, variables(x))


@move("mvRandomGeometricWalk", example="k ~ dnPoisson(30); moves = [mvRandomGeometricWalk(k, alpha=0.2)]")
def geometric_walk(x: Stochastic[Integer], alpha: Probability = 0.5) -> Call[float]:
    """Adds or subtracts the number of failures before a success of probability `alpha`."""
    return Call(scalar.geometric_walk, RNG, variables(x), geometric_step(alpha))


def geometric_step(alpha: float) -> Step:
    if not 0 < alpha < 1:
        raise RevError("A geometric walk needs an alpha between 0 and 1, or else it never moves.")
    return Step(alpha, "alpha", is_inverse=True, least=1e-9, most=0.9)


@move("mvOtherValue", example="group ~ dnCategorical(simplex(2, 5, 3)); moves = [mvOtherValue(group)]")
def other_value(x: Stochastic[Integer | Integers]) -> Call[float]:
    """Proposes any other whole number between the bounds of the prior; in a vector, for one element at a time."""
    if not 2 <= count_values(x) <= MOST_VALUES:
        raise RevError(f"mvOtherValue needs a prior with fixed bounds and from 2 to {MOST_VALUES:,} values.")
    return Call(scalar.other_value, RNG, variables(x), *x.law.bounds)


@move("mvBinarySwitch", example="on ~ dnBernoulli(0.3); moves = [mvBinarySwitch(on)]")
def binary_switch(x: Stochastic[Natural]) -> Call[float]:
    """Changes 0 to 1 and 1 to 0."""
    return Call(scalar.binary_switch, variables(x))
