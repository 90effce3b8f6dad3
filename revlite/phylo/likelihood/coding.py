"""Corrections for characters that could not have been recorded (Lewis 2001, Syst. Biol. 50:913).

Each likelihood is divided by 1 - P(barred patterns), over the taxa that are scored: the character's *mask*.
Constant patterns are simply pruned with the data. Those with singletons are too many, and are summed in `singletons`.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from revlite.errors import RevError
from revlite.jit import Cube, IntMatrix, Ints, Vector, kernel
from revlite.phylo.likelihood.logs import Weights, weighted_logs
from revlite.phylo.likelihood.pruning import unscaled

Flags: TypeAlias = NDArray[np.bool_]
MAX_INFORMATIVE_STATES = 8
RAREST = 1e-13  # a smaller chance of being recorded is lost in rounding


@dataclass(frozen=True)
class Coding:
    """Bars patterns that are all in a state of `constant`, or in one of `common` but for states seen once each."""

    name: str = "all"
    constant: tuple[int, ...] = ()
    common: tuple[int, ...] = ()

    @classmethod
    def named(cls, name: str, n_states: int) -> "Coding":
        states = tuple(range(n_states))
        if name == "informative" and n_states > MAX_INFORMATIVE_STATES:
            raise RevError(f'coding="informative" allows at most {MAX_INFORMATIVE_STATES} states, not {n_states}.')
        general = {"all": ((), ()), "variable": (states, ()), "informative": (states, states)}
        binary = {"noabsencesites": ((0,), ()), "nopresencesites": ((1,), ()), "nosingletons": ((), (0, 1))}
        binary |= {"nosingletonpresence": ((), (0,)), "nosingletonabsence": ((), (1,))}
        if name in binary and n_states != 2:
            raise RevError(f'coding="{name}" is for characters with 2 states, not {n_states}.')
        return cls(name, *(general | binary)[name])

    def bars(self, codes: NDArray[np.integer], allowed: Flags, scored: Flags) -> Flags:
        """Which columns of `codes` are barred, or may be, for all that their ambiguous cells say."""
        barred = np.zeros(codes.shape[1], np.bool_)
        if not (self.constant or self.common):
            return barred
        counts = np.stack([(codes == code).sum(axis=0) for code in range(len(allowed))], axis=1) * scored
        against = counts @ ~allowed  # the cells that rule out each state
        barred |= (against[:, self.constant] == 0).any(axis=1)
        if self.name == "informative":
            twice, disjoint = counts >= 2, ~(allowed @ allowed.T)
            barred |= ~((twice @ disjoint) & twice).any(axis=1)
        else:
            barred |= (against[:, self.common] == 1).any(axis=1)
        return barred

    def singleton_weights(self, n_scored: Ints, n_states: int) -> Cube:
        """`[common state, set of singletons, mask]`: 1 for a barred pattern, or a share if it is met several times."""
        n_singletons = np.bitwise_count(np.arange(2 ** (n_states - 1)))[:, None].astype(int)
        n_common = n_scored - n_singletons
        weights = (n_singletons > 0) * 1.0 * np.ones_like(n_common)
        if len(self.common) == n_states:
            weights = weights * np.select([n_common > 1, n_common == 1], [1.0, 1 / np.maximum(n_scored, 1)], 0.0)
        return np.stack([weights * (state in self.common) for state in range(n_states)])


class Masks(NamedTuple):
    constants: IntMatrix  # [mask]: the barred constant patterns
    counts: Weights  # of characters
    singletons: Vector  # the chance of a barred pattern that is not constant
    recorded: Vector  # the chance of not being barred
    zeros: Vector


@kernel
def correction(masks: Masks, value: Vector, shift: Vector) -> float:
    """What to add to the log likelihood, given the likelihoods of all patterns."""
    possible = True
    for mask in range(len(masks.constants)):
        recorded = 1 - masks.singletons[mask]
        for at in range(masks.constants.shape[1]):
            recorded -= unscaled(value, shift, masks.constants[mask, at])
        masks.recorded[mask] = recorded if recorded > RAREST else np.inf  # which makes the likelihood 0
        possible &= recorded > RAREST
    return -weighted_logs(masks.recorded, masks.zeros, masks.counts) if possible else -np.inf
