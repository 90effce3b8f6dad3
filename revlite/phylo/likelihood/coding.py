"""Corrections for characters that could not have been recorded (Lewis 2001, Syst. Biol. 50:913).

Each likelihood is divided by 1 - P(barred patterns), over the taxa that are scored: the character's *mask*.
Constant patterns are simply pruned with the data. Those with singletons are too many, and are tallied.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from revlite.errors import RevError
from revlite.jit import Cube, Dims, IntMatrix, Ints, Matrix, Vector, kernel
from revlite.phylo.likelihood import pruning
from revlite.phylo.likelihood.logs import Weights, weighted_logs
from revlite.phylo.likelihood.pruning import Plan, unscaled

Flags = NDArray[np.bool_]
Tallies = Annotated[NDArray[np.float64], Dims(5)]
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


@kernel
def tally_singletons(
    plan: Plan,
    lanes: int,
    codes_slot: int,
    scored: Matrix,
    weights: Cube,
    tallies: Tallies,
    scratch: Tallies,
    out: Vector,
) -> float:
    """Pruning in which a message is the chance that a set of states is seen once each, and the common one elsewhere.

    `tallies` is `[slot, class and common state, set, state, mask]`. Bit b of a set is the b-th state but the common.
    """
    jobs, last, states, width = plan.jobs, plan.control[pruning.N_JOBS], len(weights), plan.root.shape[1]
    for mask in range(len(out)):
        out[mask] = 0.0
    for part in range(tallies.shape[1]):
        group, lane, common = part // states // lanes, part // states % lanes, part % states
        x, total = scratch[0, 0], scratch[1, 0]
        for job in range(last + 1):
            if jobs[job, pruning.LEFT] == codes_slot:
                _start_at_tip(scored[jobs[job, pruning.SLOT] // 2], common, x)
            else:
                _join(tallies[jobs[job, pruning.LEFT], part], tallies[jobs[job, pruning.RIGHT], part], x)
            message = tallies[jobs[job, pruning.SLOT], part]
            if job == last:
                _join(x, message, total)
            else:
                matrix = (jobs[job, pruning.MATRIX] * len(plan.root) + group) * states * width + lane
                _cross_branch(plan.matrices[matrix:], width, lanes, x, message)
        for chosen in range(len(total)):
            for state in range(states):
                root = plan.root[group, state * lanes + lane]
                for mask in range(total.shape[2]):
                    out[mask] += root * weights[common, chosen, mask] * total[chosen, state, mask]
    return 0.0


@kernel
def _start_at_tip(scored: Vector, common: int, out: Cube) -> None:
    for chosen in range(len(out)):
        for state in range(out.shape[1]):
            seen = chosen == (0 if state == common else 1 << (state - (state > common)))
            for mask in range(len(scored)):
                out[chosen, state, mask] = scored[mask] * seen + (1 - scored[mask]) * (chosen == 0)


@kernel
def _join(left: Cube, right: Cube, out: Cube) -> None:
    """Sum over the ways to share each set between two subtrees."""
    for chosen in range(len(out)):
        for state in range(out.shape[1]):
            for mask in range(out.shape[2]):
                out[chosen, state, mask] = left[0, state, mask] * right[chosen, state, mask]
            part = chosen
            while part:
                for mask in range(out.shape[2]):
                    out[chosen, state, mask] += left[part, state, mask] * right[chosen ^ part, state, mask]
                part = (part - 1) & chosen


@kernel
def _cross_branch(matrix: Vector, width: int, lanes: int, x: Cube, out: Cube) -> None:
    for chosen in range(len(out)):
        for i in range(out.shape[1]):
            for mask in range(out.shape[2]):
                out[chosen, i, mask] = 0.0
            for j in range(out.shape[1]):
                chance = matrix[j * width + i * lanes]
                for mask in range(out.shape[2]):
                    out[chosen, i, mask] += chance * x[chosen, j, mask]
