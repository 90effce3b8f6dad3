"""Methods of rate matrices and site mixtures."""

from math import inf, nan
from typing import Any

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import MatrixReal, Natural, RealPos, Reals, Simplex, String
from revlite.graph.call import Call, element_at
from revlite.graph.node import Node
from revlite.jit import Cube, Matrix, Vector, kernel
from revlite.language.declare import method
from revlite.library.phylo.substitution.mixtures import Classes
from revlite.library.phylo.substitution.types import SiteModel
from revlite.phylo.likelihood.series import CHUNK, TERMS, exponential, fill_powers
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


@kernel
def _exponential(
    matrix: RateArrays, rate: float, start: float, end: float, powers: Cube, scratch: Cube, out: Matrix
) -> Matrix:
    jumps = fill_powers(matrix.q, powers, 0) * rate * (start - end)
    done = exponential(powers, 0, jumps, scratch) if 0 <= jumps < inf else -1
    for i in range(len(out)):
        for j in range(len(out)):
            out[i, j] = scratch[done, i, j] if done >= 0 else nan
    return out


class _Transitions(Call[MatrixReal]):
    """The sampler shares the likelihood's series, which only runs compiled. The interpreter asks SciPy."""

    def apply(self, values: list[Any]) -> MatrixReal:
        from scipy.linalg import expm

        matrix, rate, start, end = values[:4]
        return np.maximum(expm(matrix.arrays.q * (rate * (start - end))), 0.0)


@method("getTransitionProbabilities", example=MATRIX + "Q.getTransitionProbabilities(rate=0.3)")
def transition_probabilities(
    matrix: Node[RateMatrix],
    rate: Node[RealPos] = 1.0,  # type: ignore[assignment]
    startAge: Node[RealPos] = 1.0,  # type: ignore[assignment]
    endAge: Node[RealPos] = 0.0,  # type: ignore[assignment]
) -> Call[MatrixReal]:
    """The chance of each state at `endAge`, in a row for each state at `startAge`."""
    if endAge.value > startAge.value:
        raise RevError(f"The age at the end, {endAge.value:g}, is greater than that at the start, {startAge.value:g}.")
    shape = matrix.value.arrays.q.shape
    powers, scratch = (np.zeros((count + CHUNK, *shape)) for count in (TERMS, 2))  # the series overruns by a chunk
    return _Transitions(_exponential, matrix, rate, startAge, endAge, powers, scratch, np.zeros(shape))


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
