"""The Rev types of substitution models, and what their bindings share."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from revlite.errors import RevError
from revlite.graph.call import Call, value_of
from revlite.graph.types import Type
from revlite.jit.kinds import Kernel
from revlite.phylo.substitution.matrix import RateMatrix, blank
from revlite.phylo.substitution.mixture import SiteMixture

SITE_MIXTURE = Type("SiteMixtureModel", holds=SiteMixture)
RATE_GENERATOR = Type("RateGenerator", SITE_MIXTURE)
RATE_MATRIX = Type("RateMatrix", RATE_GENERATOR, holds=RateMatrix)

SiteModel: TypeAlias = Annotated[SiteMixture | RateMatrix, SITE_MIXTURE]


def matrix_call(kernel: Kernel, n_states: int, *operands: Any, scratch: bool = False) -> Call[RateMatrix]:
    """A call of a kernel whose last parameters are the matrix to fill and, if wanted, a scratch matrix."""
    out = blank(n_states)
    return Call(kernel, *operands, out, *[np.zeros_like(out.q)] * scratch, like=RateMatrix(out))


def check_size(vector: Any, label: str, size: int) -> None:
    given = np.size(value_of(vector))
    if given != size:
        raise RevError(f"'{label}' needs {size} elements, not {given}.")


def check_states(matrix: Any, label: str, n_states: int) -> None:
    given = value_of(matrix).n_states
    if given != n_states:
        raise RevError(f"'{label}' needs {n_states} states, not {given}.")
