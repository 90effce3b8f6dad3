"""Methods of rate matrices and site mixtures."""

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import MatrixReal, Natural, RealPos, Reals, Simplex, String
from revlite.graph.call import Call, element_at
from revlite.graph.node import Node
from revlite.jit import Vector, kernel
from revlite.language.declare import method
from revlite.library.phylo.substitution.mixtures import Classes
from revlite.library.phylo.substitution.types import SiteModel
from revlite.phylo.substitution.matrix import RateArrays, RateMatrix
from revlite.phylo.substitution.mixture import MixtureArrays

MATRIX = "Q <- fnHKY(4, simplex(3, 2, 2, 3)); "
MIXTURE = "M <- fnJC(4) |> fnGammaASRV(0.5); "


@kernel
def _row(matrix: RateArrays, row: int) -> Vector:
    return matrix.q[row]  # type: ignore[no-any-return]


@kernel
def _stationary(matrix: RateArrays) -> Vector:
    return matrix.stationary


@method("[]", example=MATRIX + "Q[1][3]")
def rates_from(matrix: Node[RateMatrix], index: Natural) -> Call[Reals]:
    """The rates from one state."""
    return Call(_row, matrix, element_at(range(matrix.value.n_states), index))


@method("size", "nStates", reads_shape=True, example=MATRIX + "Q.size()")
def n_states(model: SiteModel) -> Natural:
    """The number of states."""
    return model.n_states


@method("getStateDescriptions", example=MATRIX + "Q.getStateDescriptions()")
def state_names(matrix: RateMatrix) -> list[String]:
    """The states' numbers, from 0."""
    return list(map(str, range(matrix.n_states)))


@method("getStationaryFrequencies", example=MATRIX + "Q.getStationaryFrequencies()")
def stationary_frequencies(matrix: Node[RateMatrix]) -> Call[Simplex]:
    """The frequencies that the process settles to."""
    return Call(_stationary, matrix)


@method("getTransitionProbabilities", example=MATRIX + "Q.getTransitionProbabilities(rate=0.3)")
def transition_probabilities(
    matrix: RateMatrix, rate: RealPos = 1.0, startAge: RealPos = 1.0, endAge: RealPos = 0.0
) -> MatrixReal:
    """The chance of each state at `endAge`, in a row for each state at `startAge`."""
    from scipy.linalg import expm

    if endAge > startAge:
        raise RevError(f"The age at the end, {endAge:g}, is greater than that at the start, {startAge:g}.")
    return np.maximum(expm(matrix.arrays.q * (rate * (startAge - endAge))), 0.0)


def _classes(model: SiteModel) -> MixtureArrays:
    return model.arrays if not isinstance(model, RateMatrix) else Classes.of(model).call.value.arrays


@method("nComponents", example=MIXTURE + "M.nComponents()")
def n_components(model: SiteModel) -> Natural:
    """The number of classes. Invariable sites count as one."""
    return len(_classes(model).rate) + bool(_classes(model).invariable.any())


@method("rate", example=MIXTURE + "M.rate()")
def mean_rate(model: SiteModel) -> RealPos:
    """The expected number of changes at a site in a unit of time."""
    classes = _classes(model)
    return float(-np.einsum("c,c,ci,cii", classes.weight, classes.rate, classes.stationary, classes.q))


@method("rootFrequencies", example=MIXTURE + "M.rootFrequencies(1)")
def root_frequencies(model: SiteModel, index: Natural) -> Simplex:
    """The frequencies at the root in one class. Invariable sites come last."""
    classes = _classes(model)
    return np.asarray(element_at([*classes.root, classes.invariable][: n_components(model)], index))
