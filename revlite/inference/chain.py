"""One Markov chain over its own copy of a model."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from revlite.engine.sampler import Sampler
from revlite.engine.samples import Samples
from revlite.engine.slots import Field, fields_of, rebuilt
from revlite.errors import RevError
from revlite.graph.model import Model
from revlite.graph.node import AnyNode
from revlite.inference import weights
from revlite.inference.deferred import Move, Start
from revlite.inference.pace import Pace
from revlite.inference.start import find_start, redraw
from revlite.inference.storage.checkpoints import Saved, whole
from revlite.inference.storage.fingerprint import distinct, stochastic_by_name
from revlite.inference.tuning import Tuner, next_adaptation
from revlite.jit import Rng

Watch = Callable[[Model], list[AnyNode]]


@dataclass(frozen=True)
class Recipe:
    """All that chains of one analysis have in common."""

    model: Model
    moves: Sequence[Move]
    schedule: str = "random"
    tries: int = 1000
    prior_heat: float = 1.0
    likelihood_heat: float = 1.0
    starts: Sequence[Start] = ()


class Chain:
    """`watch` gives the nodes of the chain's model that its samples must hold."""

    def __init__(
        self, recipe: Recipe, rng: Rng, watch: Watch, from_prior: bool = False, saved: Saved | None = None
    ) -> None:
        self.recipe, self.rng, self.watch = recipe, rng, watch
        self.model = recipe.model.copy()
        self.is_under_prior = False
        self._heats = recipe.prior_heat, recipe.likelihood_heat
        self._pace = Pace()  # in proposals
        self.changed_moves: set[str] = set()  # those that did not suit the saved state, in it or here
        self.forget_age()
        if saved:
            self._restore(saved)
            return
        if from_prior:
            redraw(self.model, rng)
        self._start(recipe.starts)

    def forget_age(self) -> None:
        """Let automatic moves adapt as quickly as they did at first."""
        self.age = 0  # generations, those of the burn-in too
        self._adapts_at = 1

    def heat(self, posterior: float, likelihood: float = 1.0) -> None:
        """Raise the posterior to one power, and the likelihood in it to another."""
        self._heats = self.recipe.prior_heat * posterior, self.recipe.likelihood_heat * posterior * likelihood
        self.sampler.heat(*self._heats)

    def ignore_data(self, is_ignored: bool) -> None:
        """Go on under the prior, or under the recipe's own model again."""
        self._restore(self.saved() | {"under_prior": is_ignored}, may_redraw=True)

    def advance(self, last: int, tuning_interval: int = 0, deadline: float = math.inf) -> Iterator[Samples]:
        """Run to generation `last`, or until `time.monotonic()` passes the deadline, and yield what is recorded."""
        sampler = self.sampler
        while (before := sampler.generation) < last and (began := time.monotonic()) < deadline:
            stop, budget = min(last, self.next_tuning(tuning_interval)), self._pace.work_before(deadline)
            samples = sampler.sample(int(stop), budget)
            self.age += (reached := sampler.generation) - before
            if reached < stop:
                self._pace.learn(budget, began)
            elif tuning_interval and stop % tuning_interval == 0:
                self.tuner.tune(sampler, adapting=False)
            if self._adapts and self.age >= self._adapts_at:
                self.tuner.tune(sampler, adapting=True)
                self._adapts_at = next_adaptation(self.age)
                if weights.is_due(self.age, self._adapts_at):
                    weights.reweigh(sampler)
            if len(samples):
                yield samples

    def next_tuning(self, tuning_interval: int) -> float:
        """The generation at which the script's moves or the automatic ones are next tuned; it may be infinite."""
        now = self.sampler.generation
        adapts_at = now + self._adapts_at - self.age if self._adapts else math.inf
        return min(adapts_at, next_multiple(now, tuning_interval) if tuning_interval else math.inf)

    def catch_up(self, first: int) -> Samples:
        """After other code has driven the sampler on from generation `first`: what it has recorded."""
        self.age += self.sampler.generation - first
        return self.sampler.sample(first, 0)

    @property
    def per_move(self) -> dict[str, Field]:
        """What the moves have learned and counted, apart from their `State`, as views with a row for each move."""
        sampler = self.sampler
        return {"step": sampler.steps, "boost": sampler.boosts, "counts": sampler.counts, "counted": self.tuner.counted}

    @property
    def tuning(self) -> list[Field]:
        """What stays with a heat when chains swap: arrays of 64-bit words, which are exchanged in place."""
        sampler = self.sampler
        states = (state.array for proposal in sampler.proposals for state in proposal.states)
        return [sampler.tables.heats, sampler.gauges.sums, *sampler.schedule, *self.per_move.values(), *states]

    def saved(self) -> Saved:
        """All that the chain needs to go on exactly as it would have, by the names of its nodes and moves."""
        sampler, per_move = self.sampler, self.per_move
        values = {name: self._fields(node) for name, node in self._unobserved().items()}
        moves = {
            name: {label: column[at].tolist() for label, column in per_move.items()}
            | {"states": [state.array.copy() for state in sampler.proposals[at].states]}
            for at, name in enumerate(self._move_names())
        }
        return {
            "values": {name: fields for name, fields in values.items() if fields},
            "moves": moves,
            "gauges": sampler.gauges.sums.ravel().copy(),
            "generation": sampler.generation,
            "proposal": sampler.proposal,
            "age": [self.age, self._adapts_at],
            "under_prior": self.is_under_prior,
            "rng": self.rng.bit_generator.state,
        }

    def _restore(self, saved: Saved, may_redraw: bool = False) -> None:
        for name, node in self._unobserved().items():
            if name in saved["values"]:
                node.put(rebuilt(node.value, _shaped_like(fields_of(node.value) or [], saved["values"][name], name)))
                node.invalidate()
        self.rng.bit_generator.state = saved.get("rng", self.rng.bit_generator.state)
        self.age, self._adapts_at = map(whole, saved["age"])
        self.is_under_prior = saved["under_prior"]
        self.model.ignored = {self.model.find(node) for node in self.recipe.model.ignored}
        self.model.ignored |= {node for node in self.model.stochastic if node.clamped and self.is_under_prior}
        self._start(may_redraw=may_redraw)
        self.sampler.generation, self.sampler.proposal = saved["generation"], saved["proposal"]
        self._restore_moves(saved["moves"])
        if len(sums := saved.get("gauges", ())) == self.sampler.gauges.sums.size and not self.changed_moves:
            self.sampler.gauges.sums.flat[:] = sums
        self.sampler.reschedule()

    def _restore_moves(self, saved: Saved) -> None:
        """A move that has no match starts afresh. If it is automatic, adaptation is as quick as at first."""
        per_move, names = self.per_move, self._move_names()
        self.changed_moves = saved.keys() - names
        for at, (name, proposal) in enumerate(zip(names, self.sampler.proposals, strict=True)):
            kept, states = saved.get(name), [state.array for state in proposal.states]
            if kept and list(map(np.size, kept["states"])) == list(map(np.size, states)):
                for label in per_move.keys() & kept.keys():
                    per_move[label][at] = kept[label]
                for state, array in zip(states, _shaped_like(states, kept["states"], name), strict=True):
                    state[...] = array
            else:
                self.changed_moves.add(name)
                if proposal.adapts:
                    self.forget_age()

    def _unobserved(self) -> dict[str, AnyNode]:
        nodes = stochastic_by_name(self.model)
        hidden = {f"hidden state of {name}": node.latent for name, node in nodes.items() if node.latent}
        return hidden | {name: node for name, node in nodes.items() if not node.clamped}

    def _fields(self, node: AnyNode) -> list[Field]:
        slot = self.sampler.lowering.slots.get(node)
        return [field.copy() for field in (slot.fields() if slot else fields_of(node.value) or [])]

    def _move_names(self) -> list[str]:
        return distinct(f"{proposal.name}({proposal.subject})" for proposal in self.sampler.proposals)

    def _start(self, starts: Sequence[Start] = (), may_redraw: bool = True) -> None:
        if not self._lower(starts):
            if not may_redraw:
                raise RevError("The checkpoint's values have density 0 in this model, so no run can go on from them.")
            find_start(self.model, self.rng, self.recipe.tries)
            if not self._lower(starts):
                raise RevError("The chain cannot start: the density of its first values is not finite.")
        self.tuner = Tuner(self.sampler.proposals)
        self._adapts = bool(self.tuner.is_adaptive.any())

    def _lower(self, starts: Sequence[Start]) -> bool:
        vars(self).pop("sampler", None)  # two at once may not fit in memory
        for start in starts:
            start.built(self.model)(self.rng)
        proposals = [move.proposal(self.model) for move in self.recipe.moves]
        self.sampler = Sampler(self.model, proposals, self.watch(self.model), self.rng, self.recipe.schedule)
        self.sampler.heat(*self._heats)
        return self.sampler.start()


def next_multiple(after: int, period: int) -> int:
    return (after // period + 1) * period


def _shaped_like(models: list[Field], arrays: list[Any], name: str) -> list[Field]:
    if list(map(np.size, models)) != list(map(np.size, arrays)):
        raise RevError(f"In the checkpoint, '{name}' has another size.")
    return [np.array(array, like.dtype).reshape(like.shape) for like, array in zip(models, arrays, strict=True)]
