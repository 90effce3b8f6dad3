"""One Markov chain over its own copy of a model."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from revlite.engine.sampler import Sampler, Samples
from revlite.errors import RevError
from revlite.graph import law
from revlite.graph.model import Model
from revlite.graph.node import AnyNode
from revlite.graph.vectors import leaves
from revlite.inference.deferred import Move
from revlite.inference.tuning import Tuner, next_adaptation
from revlite.jit import Rng

PAUSE_SECONDS = 0.1  # between returns from the driver


@dataclass(frozen=True)
class Recipe:
    """All that chains of one analysis have in common."""

    model: Model
    moves: Sequence[Move]
    schedule: str = "random"
    tries: int = 1000
    prior_heat: float = 1.0
    likelihood_heat: float = 1.0


class Chain:
    """`watch` gives the nodes of the chain's model that its samples must hold."""

    def __init__(
        self, recipe: Recipe, rng: Rng, from_prior: bool = False, watch: Callable[[Model], list[AnyNode]] = lambda _: []
    ) -> None:
        self.recipe, self.rng, self.watch = recipe, rng, watch
        self.model = recipe.model.copy()
        self.age = 0  # generations, those of the burn-in too
        self._adapts_at = 1
        self._budget = 16
        if from_prior:
            self._redraw()
        if not self._lower():
            self._find_start()
            self._lower()
        self.tuner = Tuner(self.sampler.proposals)

    def advance(self, last: int, tuning_interval: int = 0, deadline: float = math.inf) -> Iterator[Samples]:
        """Run to generation `last`, or until `time.monotonic()` passes the deadline, and yield what is recorded."""
        sampler, adapts = self.sampler, self.tuner.is_adaptive.any()
        while (before := sampler.generation) < last and (began := time.monotonic()) < deadline:
            stop = min(last, before + self._adapts_at - self.age) if adapts else last
            if tuning_interval:
                stop = min(stop, (before // tuning_interval + 1) * tuning_interval)
            samples = sampler.sample(stop, self._budget)
            self.age += sampler.generation - before
            if sampler.generation < stop:
                pace = PAUSE_SECONDS / max(time.monotonic() - began, 1e-9)
                self._budget = max(1, min(int(self._budget * min(pace, 8)), 10_000_000))
            elif tuning_interval and stop % tuning_interval == 0:
                self.tuner.tune(sampler, adapting=False)
            if adapts and self.age >= self._adapts_at:
                self.tuner.tune(sampler, adapting=True)
                self._adapts_at = next_adaptation(self.age)
            if len(samples):
                yield samples

    def ignore_data(self, is_ignored: bool) -> None:
        """Go on under the prior, or under the recipe's own model again."""
        wanted = {self.model.find(node) for node in self.recipe.model.ignored}
        wanted |= {node for node in self.model.stochastic if node.clamped and is_ignored}
        if wanted != self.model.ignored:
            self.sampler.update_model()
            self.model.ignored = wanted
            self.restart()

    def restart(self) -> None:
        """Go on from the model's present values, with the same tuning, counts and generation."""
        old = self.sampler
        if not self._lower():
            self._find_start()
            self._lower()
        new = self.sampler
        new.steps[:], new.counts[:], new.generation = old.steps, old.counts, old.generation
        new.tables.heats[:] = old.tables.heats
        for proposal, former in zip(new.proposals, old.proposals, strict=True):
            for state, kept in zip(proposal.states, former.states, strict=True):
                state.array[...] = kept.array
        counted, self.tuner = self.tuner.counted, Tuner(new.proposals)
        self.tuner.counted = counted

    def _lower(self) -> bool:
        proposals = [move.proposal(self.model) for move in self.recipe.moves]
        self.sampler = Sampler(self.model, proposals, self.watch(self.model), self.rng, self.recipe.schedule)
        self.sampler.heat(self.recipe.prior_heat, self.recipe.likelihood_heat)
        return self.sampler.start()

    def _redraw(self) -> None:
        for node in self.model.free:
            if not node.pinned:
                law.redraw(node, self.rng)

    def _find_start(self) -> None:
        """Redraw while the density is 0. Priors are checked first, as they are the cheaper."""
        nodes = sorted((n for n in self.model.stochastic if n not in self.model.ignored), key=lambda node: node.clamped)
        tries = self.recipe.tries if any(not node.pinned for node in self.model.free) else 1
        for attempt in range(max(tries, 1), 0, -1):
            impossible = next((node for node in nodes if not np.isfinite(node.law.density(node).value).all()), None)
            if impossible is None:
                return
            if attempt > 1:
                self._redraw()
        assert impossible
        raise RevError(_why_impossible(impossible, tries))


def _why_impossible(node: AnyNode, tries: int) -> str:
    parameters = [leaf for parent in node.parents[0].parents for leaf in leaves(parent) if leaf.rule or leaf.name]
    lines = [f"The chain cannot start: '{node}' has density 0{f' after {tries} tries' * (tries > 1)}."]
    lines.append(f"  {node} ~ {node.formula()}{f', at {node.span}' if node.span else ''}")
    lines += [f"  {each} = {each.shown()}" for each in [node, *parameters[:12]] if not each.type.linked]
    advice = "Check that the data are possible under the priors, or choose a start with setValue."
    return "\n".join([*lines, advice])
