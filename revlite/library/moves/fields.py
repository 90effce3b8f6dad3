"""Moves for Gaussian and horseshoe Markov random fields."""

from revlite.engine.proposal import Changed
from revlite.errors import RevError
from revlite.graph.annotations import Natural, Probability, RealPos, RealPositives, Reals
from revlite.graph.call import RNG, Call
from revlite.graph.node import AnyNode, Node
from revlite.language.signature import Stochastic
from revlite.library.moves.declare import move
from revlite.library.moves.targets import real_numbers
from revlite.maths.proposals import fields

GAUSSIAN = "g ~ dnHalfCauchy(0, 1); for (i in 1:4) d[i] ~ dnNormal(0, 0.1 * g); "
HORSESHOE = "g ~ dnHalfCauchy(0, 1); for (i in 1:4) { s[i] ~ dnHalfCauchy(0, 1); d[i] ~ dnNormal(0, 0.1 * g * s[i]) }; "


def _gibbs(scales: Changed, normals: AnyNode, zeta: float, order: int, global_only: float) -> Call[float]:
    if order not in (1, 2):
        raise RevError(f"The order of a random field is 1 or 2, not {order}.")
    return Call(fields.redraw_scales, RNG, scales, normals, zeta, order, global_only)


def _require_pairs(increments: AnyNode, scales: AnyNode) -> None:
    if len(increments.value) != len(scales.value):
        sizes = f"'{increments}' has {len(increments.value)} elements and '{scales}' has {len(scales.value)}"
        raise RevError(f"Each increment needs its own local scale, but {sizes}.")


@move("mvGMRFHyperpriorGibbs", example=GAUSSIAN + "moves = [mvGMRFHyperpriorGibbs(g, d, zeta=0.1)]")
def gaussian_scale(x: Stochastic[RealPos], normals: Node[Reals], zeta: RealPos, order: Natural = 1) -> Call[float]:
    """Draws the half-Cauchy(0, 1) scale `x` of a Gaussian field, whose increments have the sd `zeta` x.

    In a model that differs, the draw is a proposal that may be rejected, so the posterior is still right.
    """
    return _gibbs(real_numbers(x), normals, zeta, order, 1.0)


@move("mvHSRFHyperpriorsGibbs", example=HORSESHOE + "moves = [mvHSRFHyperpriorsGibbs(g, s, d, zeta=0.1)]")
def horseshoe_scales(
    gs: Stochastic[RealPos],
    ls: Node[RealPositives],
    normals: Node[Reals],
    zeta: RealPos,
    propGlobalOnly: Probability = 0.0,
    order: Natural = 1,
) -> Call[float]:
    """Draws the half-Cauchy(0, 1) global and local scales of a horseshoe field, whose increments have the sd
    `zeta` gs ls[i].

    The share `propGlobalOnly` of the tries draws only `gs`. In a model that differs, the draw may be rejected.
    """
    _require_pairs(normals, ls)
    return _gibbs(real_numbers(gs, ls), normals, zeta, order, propGlobalOnly)


@move("mvHSRFIntervalSwap", example=HORSESHOE + "moves = [mvHSRFIntervalSwap(d, s)]")
def swap_intervals(deltas: Node[Reals], sigmas: Node[RealPositives]) -> Call[float]:
    """Swaps every other pair of neighbouring increments, with their scales, so that a jump can shift in time."""
    _require_pairs(deltas, sigmas)
    return Call(fields.swap_intervals, RNG, real_numbers(deltas, sigmas))
