"""A move of a parameter together with the effects that it draws."""

import numpy as np

from revlite.engine.proposal import Changed, Step
from revlite.graph.annotations import Real, RealPos, Reals
from revlite.graph.call import RNG, Call
from revlite.graph.node import Node
from revlite.language.signature import Stochastic
from revlite.library.moves.declare import move
from revlite.library.moves.scalar import log_spread
from revlite.library.moves.targets import carried, is_positive, real_numbers
from revlite.maths.proposals import vector


@move(
    "mvWithEffects",
    example="sd ~ dnExponential(1); for (i in 1:5) x[i] ~ dnNormal(0, sd); moves = [mvWithEffects(sd, x, stretch=1)]",
)
def with_effects(
    x: Stochastic[Real], effects: Node[Reals], shift: Real = 0.0, stretch: Real = 0.0, sigma: RealPos = 0.1
) -> Call[float]:
    """Steps a parameter by u, about `sigma` either way, and takes the `effects` that are drawn by it along.

    They are shifted by `shift` u, and stretched about their mean by exp(`stretch` u). Positive variables move as
    logarithms. So the mean of a normal or lognormal distribution has `shift=1`, and its spread `stretch=1`.
    """
    real_numbers(x, effects)
    step = log_spread(sigma, "sigma") if is_positive(x) or is_positive(effects) else Step(sigma, "sigma")
    on_logs = np.array([is_positive(x), is_positive(effects)], int)
    return Call(vector.carry, RNG, Changed(x), carried(effects), step, on_logs, shift, stretch)
