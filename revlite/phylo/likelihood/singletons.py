"""The chance of a pattern that has one common state, and other states once each. These are too many to list."""

from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray

from revlite.jit import Cube, Dims, Matrix, Vector, kernel
from revlite.phylo.likelihood import pruning
from revlite.phylo.likelihood.pruning import Plan

Tallies: TypeAlias = Annotated[NDArray[np.float64], Dims(5)]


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
