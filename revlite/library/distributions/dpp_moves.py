"""Moves on a Dirichlet process: on its partition, its clusters' values and its concentration."""

from math import inf
from typing import Any

import numpy as np

from revlite.engine.proposal import ACCEPT, POSTERIOR, Changed, Posterior, Step, Tally, ln_ratio
from revlite.errors import RevError
from revlite.graph.annotations import Integer, IntegerPos, Numbers, RealPos, RealPositives, Reals, Simplex
from revlite.graph.call import RNG, Call, Stack
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import INTEGER, SIMPLEX
from revlite.jit import Matrix, Rng, Vector, kernel
from revlite.jit.scalar import lgamma, log
from revlite.language.signature import Stochastic
from revlite.library.distributions.checks import check_limit
from revlite.library.distributions.dpp import DirichletProcess
from revlite.library.moves.declare import move
from revlite.maths.clusters import Clusters, cluster_of, clusters_for, find_clusters
from revlite.maths.proposals.scalar import scale, slide
from revlite.maths.proposals.simplex import beta_simplex
from revlite.maths.steps import pick

LONGEST_SWEEP = 100  # elements that one proposal allocates
MOST_AUXILIARY = 100
SLIDE, SCALE, BETA_SIMPLEX = range(3)
EXAMPLE = "rates ~ dnDPP(2, dnExponential(10), 8); "


@kernel(inline=True)
def _copy(source: Vector, taken: int, target: Vector, place: int, width: int) -> None:
    """One element, which is `width` numbers long."""
    for j in range(width):
        target[place * width + j] = source[taken * width + j]


@kernel
def _allocate(
    rng: Rng,
    x: Matrix,
    ln_base: Vector,
    fresh: Matrix,
    ln_fresh: Vector,
    auxiliaries: int,
    posterior: Posterior,
    clusters: Clusters,
    best: Vector,
) -> float:
    """Give each element in turn the value of another cluster, or one of some `fresh` draws from the base.

    The posterior weighs the first kind as it stands. Dividing it by the base density weighs the second, since the
    draw has already favoured those values once. An element on its own offers its present value as the first draw.
    """
    values, draws, width, count = x.ravel(), fresh.ravel(), len(best), len(ln_base)
    start = pick(rng, count)
    for turn in range(len(ln_fresh) // auxiliaries):
        i = (start + turn) % count
        known = find_clusters(values, clusters, i)
        is_alone = cluster_of(values, i, values, width, clusters, known) == known
        _copy(values, i, best, 0, width)
        best_score = -inf
        for choice in range(auxiliaries + known):
            draw = turn * auxiliaries + choice
            if choice >= auxiliaries:
                _copy(values, clusters.first[choice - auxiliaries], values, i, width)
                ln_offered = 0.0
            elif choice == 0 and is_alone:
                ln_offered = ln_base[i] + log(auxiliaries)
            elif cluster_of(draws, draw, values, width, clusters, known) == known:
                _copy(draws, draw, values, i, width)
                ln_offered = ln_fresh[draw] + log(auxiliaries)
            else:
                continue  # a discrete base has drawn another cluster's value, which is offered as such
            score = ln_ratio(posterior) - ln_offered - log(rng.standard_exponential())  # the largest is a weighted draw
            if score > best_score:
                best_score = score
                _copy(values, i, best, 0, width)
        _copy(best, 0, values, i, width)
    return ACCEPT


@kernel
def _assign(value: Vector, cluster: int, values: Vector, clusters: Clusters) -> None:
    for i in range(len(clusters.label)):
        if clusters.label[i] == cluster:
            _copy(value, 0, values, i, len(value))


@kernel
def _move_values(
    rng: Rng,
    x: Matrix,
    kind: int,
    step: float,
    low: float,
    high: float,
    posterior: Posterior,
    tally: Vector,
    clusters: Clusters,
    scratch: Matrix,
) -> float:
    """One Metropolis-Hastings step for each cluster's value."""
    values, old, new, ln_present = x.ravel(), scratch[0], scratch[1], 0.0
    for cluster in range(find_clusters(values, clusters, -1)):
        _copy(values, clusters.first[cluster], old, 0, len(old))
        _copy(old, 0, new, 0, len(old))
        if kind == BETA_SIMPLEX:
            ln_hastings = beta_simplex(rng, new, step)
        else:
            ln_hastings = slide(rng, new, step, low, high) if kind == SLIDE else scale(rng, new, step)
        _assign(new, cluster, values, clusters)
        ln_proposed = ln_ratio(posterior)
        tally[0] += 1
        if ln_proposed - ln_present + ln_hastings > -rng.standard_exponential():
            ln_present = ln_proposed
            tally[1] += 1
        else:
            _assign(old, cluster, values, clusters)
    return ACCEPT


@kernel
def _ln_conditional(concentration: float, clusters: float, shape: float, rate: float, count: float) -> float:
    ln_ewens = clusters * log(concentration) + lgamma(concentration) - lgamma(concentration + count)
    return ln_ewens + (shape - 1) * log(concentration) - rate * concentration


@kernel
def _draw_concentration(rng: Rng, x: Vector, clusters: float, shape: float, rate: float, count: float) -> float:
    """Escobar and West (1995). The step is reversible for the conditional that the arguments describe, so its Hastings
    ratio cancels that one: the move is always accepted if they match the model, and still right if they do not."""
    old, opening = x[0], rng.standard_gamma(x[0] + 1)
    new_rate = rate - log(opening / (opening + rng.standard_gamma(count)))
    fewer = shape + clusters - 1
    x[0] = rng.standard_gamma(fewer + (rng.random() * (fewer + count * new_rate) < fewer)) / new_rate
    return _ln_conditional(old, clusters, shape, rate, count) - _ln_conditional(x[0], clusters, shape, rate, count)


def _process(x: AnyNode) -> DirichletProcess:
    if not isinstance(x.law, DirichletProcess):
        raise RevError(f"This move needs a variable drawn from dnDPP, and '{x}' is not one.")
    return x.law


@move("mvDPPAllocateAuxGibbs", example=EXAMPLE + "moves = [mvDPPAllocateAuxGibbs(rates)]")
def allocate(x: Stochastic[Numbers] | Stochastic[list[Simplex]], numAux: IntegerPos = 4) -> Call[float]:
    """Redraws each element's cluster in turn, with `numAux` candidates for a new one (Neal 2000, algorithm 8).

    Of a longer vector, one proposal covers 100 elements in a row.
    """
    law = _process(x)
    check_limit("mvDPPAllocateAuxGibbs", "candidates", numAux, MOST_AUXILIARY)
    count, one = min(law.size, LONGEST_SWEEP) * numAux, law.base.sampler()
    if one is None:
        raise RevError(f"mvDPPAllocateAuxGibbs cannot draw from the base distribution of '{x}' during a run.")
    fresh: Call[Any] = (
        Stack(*(law.base.sampler() for _ in range(count))) if law.base.type is SIMPLEX else one.times(count)
    )
    ln_base, ln_fresh = law.base_densities(x, law.size), law.base_densities(fresh, count)
    scratch = clusters_for(law.size), np.zeros(np.size(x.value[0]))
    return Call(_allocate, RNG, Changed(x), ln_base, fresh, ln_fresh, numAux, POSTERIOR, *scratch)


def _value_move(x: AnyNode, kind: int, step: Step) -> Call[float]:
    law = _process(x)
    if law.base.type.is_a(INTEGER):
        raise RevError(f"'{x}' holds whole numbers, which mvDPPAllocateAuxGibbs alone can change.")
    scratch = clusters_for(law.size), np.zeros((2, np.size(x.value[0])))
    return Call(_move_values, RNG, Changed(x), kind, step, *law.bounds, POSTERIOR, Tally(np.zeros(2)), *scratch)


@move("mvDPPValueSliding", example=EXAMPLE + "moves = [mvDPPValueSliding(rates)]")
def slide_values(x: Stochastic[Reals], delta: RealPos = 1.0) -> Call[float]:
    """Slides each cluster's value in turn, within a window of width `delta`."""
    return _value_move(x, SLIDE, Step(delta))


@move("mvDPPValueScaling", example=EXAMPLE + "moves = [mvDPPValueScaling(rates)]")
def scale_values(x: Stochastic[RealPositives], lambda_: RealPos = 1.0) -> Call[float]:
    """Multiplies each cluster's value in turn by exp(`lambda` u), with u uniform from -1/2 to 1/2."""
    return _value_move(x, SCALE, Step(lambda_, "lambda", most=1e3))


@move("mvDPPValueBetaSimplex", example="pi ~ dnDPP(1, dnDirichlet([1, 1, 1]), 5); moves = [mvDPPValueBetaSimplex(pi)]")
def redraw_simplexes(x: Stochastic[list[Simplex]], alpha: RealPos = 10.0) -> Call[float]:
    """Changes one share of each cluster's simplex in turn, as `mvBetaSimplex` does."""
    return _value_move(x, BETA_SIMPLEX, Step(alpha, "alpha", is_inverse=True))


@move(
    "mvDPPGibbsConcentration",
    example="""alpha ~ dnGamma(2, 1)
rates ~ dnDPP(alpha, dnExponential(10), 8)
clusters := fnNumUniqueInVector(rates)
moves = [mvDPPGibbsConcentration(alpha, clusters, 2, 1, 8)]""",
)
def redraw_concentration(
    concentration: Stochastic[RealPos],
    numDPPCats: Node[Integer],
    gammaShape: Node[RealPos],
    gammaRate: Node[RealPos],
    numElements: RealPos,
) -> Call[float]:
    """Draws a concentration that has a gamma prior, given the number of clusters (Escobar and West 1995)."""
    if not all(0 < value < inf for value in (numDPPCats.value, gammaShape.value, gammaRate.value, numElements)):
        raise RevError("mvDPPGibbsConcentration needs finite arguments above 0.")
    return Call(_draw_concentration, RNG, Changed(concentration), numDPPCats, gammaShape, gammaRate, numElements)
