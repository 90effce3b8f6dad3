"""Finds how a parameter acts on the effects that are drawn by it."""

import math

import numpy as np

from revlite.errors import RevError
from revlite.graph.node import AnyNode
from revlite.graph.types import REAL, SIMPLEX
from revlite.graph.vectors import leaves
from revlite.library.automatic.plan import Plan, sources
from revlite.library.distributions.laws import Univariate
from revlite.library.moves.targets import is_positive

FEWEST_EFFECTS = 3
NUDGE = 1e-3
QUARTILES = np.array([0.25, 0.5, 0.75])


def influences(plan: Plan, effects: AnyNode) -> list[tuple[AnyNode, float, float]]:
    """The parameters that all elements of a vector share, with the `shift` and `stretch` of mvWithEffects."""
    if not (effects.type.is_a(REAL.vector) and not effects.type.is_a(SIMPLEX) and plan.varies(effects)):
        return []
    if len(effects.value) < FEWEST_EFFECTS:
        return []
    parts = leaves(effects)
    last = sources(parts[-1].parents)
    shared = [x for x in sources(parts[0].parents) if x in last and x not in parts and x.type.is_a(REAL)]
    found = [(x, *_response(x, parts[0], is_positive(effects))) for x in shared if plan.varies(x)]
    return [(x, shift, stretch) for x, shift, stretch in found if shift or stretch]


def _response(x: AnyNode, effect: AnyNode, on_logs: bool) -> tuple[float, float]:
    """The slopes of the effect's median and log spread, where they are near a simple number."""
    start = x.value
    try:
        before = _centre_and_spread(effect, on_logs)
        x.put(start * math.exp(NUDGE) if is_positive(x) else start + NUDGE)
        shift, stretch = (_centre_and_spread(effect, on_logs) - before) / NUDGE
    except RevError:
        return 0.0, 0.0
    finally:
        x.put(start)
    if 0.25 < abs(stretch) < 2.25:
        return 0.0, round(2 * stretch) / 2
    return (math.copysign(1, shift) if abs(abs(shift) - 1) < NUDGE else 0.0), 0.0


def _centre_and_spread(effect: AnyNode, on_logs: bool) -> np.ndarray:
    law = effect.law if effect.type.is_a(REAL) else getattr(effect.law, "base", None)
    if not isinstance(law, Univariate):
        return np.zeros(2)
    with np.errstate(all="ignore"):
        quartiles = np.asarray(law.quantile(QUARTILES).value)
        low, middle, high = np.log(quartiles) if on_logs else quartiles
        return np.nan_to_num([middle, np.log(high - low)], posinf=0, neginf=0)
