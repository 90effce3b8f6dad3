"""Moves on one number."""

from revlite.engine.proposal import Changed, Step
from revlite.graph.annotations import Real, RealPos
from revlite.graph.call import RNG, Call
from revlite.language.signature import Stochastic
from revlite.library.moves.declare import move
from revlite.maths.proposals import scalar


@move("mvSlide", example="x ~ dnNormal(0, 1); moves = [mvSlide(x, delta=2)]")
def slide(x: Stochastic[Real], delta: RealPos = 1.0) -> Call[float]:
    """Adds a uniform step from a window of width `delta`, reflected at the bounds of the prior."""
    return Call(scalar.slide, RNG, Changed(x), Step(delta), *x.law.bounds)


@move("mvScale", example="x ~ dnExponential(1); moves = [mvScale(x, lambda=2)]")
def scale(x: Stochastic[Real], lambda_: RealPos = 1.0) -> Call[float]:
    """Multiplies by exp(`lambda` u), with u uniform from -1/2 to 1/2."""
    return Call(scalar.scale, RNG, Changed(x), Step(lambda_, "lambda", most=1e3))
