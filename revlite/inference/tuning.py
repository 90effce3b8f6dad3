"""Step sizes that follow acceptance rates."""

from collections.abc import Sequence

import numpy as np

from revlite.engine.proposal import Proposal, Step, Tally
from revlite.engine.sampler import Sampler
from revlite.jit import Vector

FEWEST_TRIES = 3
FEWEST_TO_ADAPT = 12


def next_adaptation(generations: int) -> int:
    """Automatic moves adapt ever more rarely, which keeps the chain valid (Chimisov, Latuszynski and Roberts 2018)."""
    return generations + 1 + generations // 8


def step_factor(rate: Vector, target: Vector | float) -> Vector:
    """What to multiply steps by, from 1/2 if none was accepted to 2 if all were."""
    return np.where(rate > target, 1 + (rate - target) / (1 - target), 1 / (2 - np.minimum(rate / target, 1)))


class Tuner:
    def __init__(self, proposals: Sequence[Proposal]) -> None:
        steps = [proposal.step or Step(np.nan) for proposal in proposals]
        self.targets = np.array([proposal.target for proposal in proposals])
        self.signs = np.array([-1 if step.is_inverse else 1 for step in steps])
        self.limits = np.array([step.least for step in steps]), np.array([step.most for step in steps])
        self.is_adaptive = np.array([proposal.adapts and proposal.tune for proposal in proposals], bool)
        self.is_tuned = np.array([proposal.tune and not proposal.adapts for proposal in proposals], bool)
        self.hooks = [(at, state) for at, each in enumerate(proposals) for state in each.states if state.tune]
        self.tallies = [(at, s.array) for at, each in enumerate(proposals) for s in each.states if isinstance(s, Tally)]
        self.counted = np.zeros((len(proposals), 2), np.int64)  # tries and acceptances at the last tuning

    def tune(self, sampler: Sampler, adapting: bool) -> None:
        """Tune the script's moves, or the automatic ones."""
        tried, accepted = (sampler.counts - self.counted).T
        due = self.is_adaptive & (tried >= FEWEST_TO_ADAPT) if adapting else self.is_tuned & (tried >= FEWEST_TRIES)
        rate, target = accepted / np.maximum(tried, 1), self.targets
        for at, tally in self.tallies:
            if due[at]:
                rate[at], tally[:] = tally[1] / max(tally[0], 1), 0
        factor = step_factor(rate, target)
        if adapting:
            factor **= np.where((rate < 0.05) | (rate > 0.95), 3, 1)
        steps = sampler.steps * factor**self.signs
        for at, state in self.hooks:
            if due[at] and state.tune:
                steps[at] = state.tune(state.array, sampler.steps[at], steps[at])
        sampler.steps[due] = np.clip(steps, *self.limits)[due]
        self.counted[due] = sampler.counts[due]
