"""Moves that draw from the prior, or go between the components of a mixture."""

from math import inf
from typing import Any

from revlite.engine.proposal import ACCEPT, POSTERIOR, Changed, Posterior, ln_ratio
from revlite.errors import RevError
from revlite.graph.annotations import Natural
from revlite.graph.call import RNG, Call, value_of
from revlite.graph.law import Law
from revlite.graph.node import AnyNode
from revlite.jit import Rng, Vector, kernel
from revlite.jit.scalar import log
from revlite.language.signature import Stochastic
from revlite.library.distributions.jumps import AT_BASE, AT_CONSTANT, Jump, JumpAmongValues
from revlite.library.distributions.mixtures import Mixture, draw_category, ln_category, mixture_of
from revlite.library.moves.declare import move
from revlite.maths.proposals.scalar import either_sign
from revlite.maths.steps import pick

MIXTURE = "rate ~ dnMixture([0.5, 1.5, 3], simplex(2, 1, 1)); "


def _hidden(x: AnyNode) -> AnyNode:
    if x.clamped:
        raise RevError(f"'{x}' is clamped, so it cannot be moved. Remove the move or the clamp.")
    assert x.latent
    return x.latent


def _draw(x: AnyNode, law: Law[Any]) -> Call[Any]:
    draw = law.sampler()
    if draw is None or not law.type.is_numeric:
        raise RevError(f"A move cannot draw '{x}' from {law} during a run. Use moves that change it step by step.")
    return draw


@kernel
def _replace(x: Vector, draw: Vector, ln_old: float, ln_new: float) -> float:
    for i in range(len(x)):
        x[i] = draw[i]
    return ln_old - ln_new


@move("mvIidPrior", example="x ~ dnGamma(3, 2); moves = [mvIidPrior(x)]")
def from_prior(x: Stochastic[Any]) -> Call[float]:
    """Proposes a draw from the prior. It suits a variable that the data say little about."""
    law = x.law
    if isinstance(law, Jump):
        return switch(x)
    if isinstance(law, Mixture):
        old, new = _hidden(x), Call[float](draw_category, RNG, law.weights)
        return Call(
            _replace, Changed(old), new, Call(ln_category, old, law.weights), Call(ln_category, new, law.weights)
        )
    draw = _draw(x, law)
    return Call(_replace, Changed(x), draw, law.density(x), law.density(draw))


@kernel
def _switch(state: Vector, constant: Vector, draw: Vector, ln_old: float, ln_new: float) -> float:
    """`state` is the value followed by its hidden state."""
    leaves = state[len(draw)] == AT_CONSTANT
    for i in range(len(draw)):
        state[i] = draw[i] if leaves else constant[i]
    state[len(draw)] = AT_BASE if leaves else AT_CONSTANT
    return -ln_new if leaves else ln_old


@kernel
def _switch_category(rng: Rng, category: Vector, base: Vector) -> float:
    if category[0] > 1:
        ln_hastings, category[0] = ln_category(category[0] - 1, base), 1
        return ln_hastings
    category[0] = 1 + draw_category(rng, base)
    return -ln_category(category[0] - 1, base)


@move("mvRJSwitch", example="effect ~ dnRJMixture(0.0, dnNormal(0, 1), 0.5); moves = [mvRJSwitch(effect)]")
def switch(x: Stochastic[Any]) -> Call[float]:
    """Jumps from the constant of a dnReversibleJumpMixture to a draw from its base distribution, or back."""
    law = x.law
    if isinstance(law, JumpAmongValues):
        return Call(_switch_category, RNG, Changed(_hidden(x)), law.base.weights)
    if not isinstance(law, Jump):
        raise RevError(f"mvRJSwitch is for a variable drawn from dnReversibleJumpMixture, and '{x}' is {x.formula()}.")
    draw = _draw(x, law.base)
    return Call(_switch, Changed(x, _hidden(x)), law.constant, draw, law.base.density(x), law.base.density(draw))


@kernel
def _allocate(rng: Rng, category: Vector, count: int, delta: int) -> float:
    if delta == 0:
        category[0] = 1 + pick(rng, count)
    else:
        category[0] += either_sign(rng) * (1 + pick(rng, delta))
    return 0.0 if 1 <= category[0] <= count else -inf


@move("mvMixtureAllocation", example=MIXTURE + "moves = [mvMixtureAllocation(rate)]")
def allocate(x: Stochastic[Any], delta: Natural = 0) -> Call[float]:
    """Proposes any of a dnMixture's values alike; or, with `delta`, one at most that many places away."""
    count = len(value_of(mixture_of(x, "mvMixtureAllocation").weights))
    return Call(_allocate, RNG, Changed(_hidden(x)), count, min(delta, count))


@kernel
def _allocate_by_posterior(rng: Rng, posterior: Posterior, category: Vector, count: int) -> float:
    """The category with the largest log posterior plus Gumbel noise is a draw in proportion to the posterior."""
    present = chosen = category[0]
    best = -log(rng.standard_exponential())
    for other in range(1, count + 1):
        if other != present:
            category[0] = other
            score = ln_ratio(posterior) - log(rng.standard_exponential())
            if score > best:
                best, chosen = score, other
    category[0] = chosen
    return ACCEPT


@move("mvGibbsMixtureAllocation", example=MIXTURE + "moves = [mvGibbsMixtureAllocation(rate)]")
def allocate_by_posterior(x: Stochastic[Any]) -> Call[float]:
    """Weighs every one of a dnMixture's values by its posterior, and draws one."""
    count = len(value_of(mixture_of(x, "mvGibbsMixtureAllocation").weights))
    return Call(_allocate_by_posterior, RNG, POSTERIOR, Changed(_hidden(x)), count)
