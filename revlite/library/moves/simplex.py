"""Moves on a simplex."""

import numpy as np

from revlite.engine.proposal import Step
from revlite.errors import RevError
from revlite.graph.annotations import Natural, RealPos, Simplex
from revlite.graph.call import RNG, Call
from revlite.language.signature import Stochastic
from revlite.library.moves.declare import move
from revlite.library.moves.targets import several, variables
from revlite.maths.proposals import simplex, vector

EXAMPLE = "pi ~ dnDirichlet([1, 1, 1, 1]); "


def _concentration(alpha: float) -> Step:
    return Step(alpha, "alpha", is_inverse=True, least=1e-2, most=1e8)


@move("mvBetaSimplex", "mvSimplexElementScale", example=EXAMPLE + "moves = [mvBetaSimplex(pi, weight=2)]")
def beta_simplex(x: Stochastic[Simplex], alpha: RealPos = 1.0) -> Call[float]:
    """Redraws one element from a beta distribution and rescales the rest. A larger `alpha` makes shorter steps."""
    return Call(simplex.beta_simplex, RNG, variables(x), _concentration(alpha))


@move("mvDirichletSimplex", "mvSimplex", example=EXAMPLE + "moves = [mvDirichletSimplex(pi, alpha=50, numCats=4)]")
def dirichlet_simplex(
    x: Stochastic[Simplex], alpha: RealPos = 1.0, numCats: Natural = 1, offset: RealPos = 0.0, kappa: RealPos = 0.0
) -> Call[float]:
    """Redraws `numCats` elements and the pooled rest from Dirichlet(`alpha` (x + `offset`) + `kappa`)."""
    size = len(x.value)
    if not 1 <= numCats <= size:
        raise RevError(f"'{x}' has {size} elements, so numCats is from 1 to {size}, not {numCats}.")
    step = _concentration(alpha)
    return Call(simplex.dirichlet_simplex, RNG, variables(x), step, numCats, offset, kappa, np.empty(size))


@move("mvElementSwapSimplex", example=EXAMPLE + "moves = [mvElementSwapSimplex(pi)]")
def swap_elements(x: Stochastic[Simplex]) -> Call[float]:
    """Makes two elements change places."""
    return Call(vector.swap_two, RNG, several(variables(x)), False)
