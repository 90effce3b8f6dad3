"""Metropolis coupling: chains at several heats, which swap heats now and then (Geyer 1991)."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from revlite.engine.sampler import RECORD_WORDS
from revlite.engine.samples import Samples
from revlite.inference.chain import Chain, Recipe, Watch, next_multiple
from revlite.inference.pace import Pace
from revlite.inference.storage.checkpoints import Saved
from revlite.inference.swaps import Coupling, Swapping
from revlite.inference.tuning import FEWEST_TO_ADAPT, FEWEST_TRIES, next_adaptation, step_factor
from revlite.jit import Matrix

# Seconds between swaps, above which the chains run on threads, and above which Python's share no longer counts.
WORTH_THREADS, WORTH_PYTHON = 5e-4, 5e-3
LEAST_TUNED_HEAT = 0.01


@dataclass(frozen=True)
class Tempering:
    """The default is one cold chain."""

    heats: tuple[float, ...] = (1.0,)
    swapping: Swapping = field(default_factory=Swapping)
    target: float | None = None  # the share of swaps between neighbours that tuned heats aim to have accepted


class Ladder:
    """All samples are read through `home`, whichever chain was cold at the time."""

    def __init__(
        self, recipe: Recipe, tempering: Tempering, seed: Sequence[int], watch: Watch, from_prior: bool, saved: Saved
    ) -> None:
        self.tempering, count = tempering, len(tempering.heats)
        self.rng, *rngs = np.random.default_rng(seed).spawn(1 + count)
        self.rng.bit_generator.state = saved.get("rng", self.rng.bit_generator.state)
        states = saved.get("chains", [None] * count)
        self._chains = [Chain(recipe, rngs[at], watch, from_prior or at > 0, states[at]) for at in range(count)]
        self._ranking = np.arange(count)
        self.home = self._chains[0]
        self.heats = np.array(saved.get("heats", tempering.heats) if tempering.target else tempering.heats)
        self.swaps = np.array(saved.get("swaps", np.zeros((count, count, 2))), np.int64)  # tries and acceptances
        self._counted = np.array(saved.get("counted", np.zeros((count - 1, 2))), np.int64).reshape(-1, 2)
        self._tunes_at: int = saved.get("tunes_at", 1)
        self._power = 1.0
        self._coupling: Coupling | None = None
        self._pace = Pace()  # in generations
        self._heat_all()

    def saved(self) -> Saved:
        return {
            "chains": [chain.saved() for chain in self.chains],
            "heats": self.heats.copy(),
            "swaps": self.swaps.copy(),
            "counted": self._counted.copy(),
            "tunes_at": self._tunes_at,
            "rng": self.rng.bit_generator.state,
        }

    @property
    def chains(self) -> list[Chain]:
        """From cold to hot."""
        return [self._chains[at] for at in self._ranking.tolist()]

    @property
    def generation(self) -> int:
        return min(chain.sampler.generation for chain in self._chains)

    def aim(self, power: float, under_prior: bool) -> None:
        """Choose the distribution to sample: `power` is that of the likelihood."""
        for chain in self._chains:
            if chain.is_under_prior != under_prior:
                self._coupling = None
                chain.ignore_data(under_prior)
        self._power = power
        self._heat_all()

    def record_every(self, periods: Iterable[int]) -> None:
        wanted = sorted(set(periods))
        for chain in self._chains:
            if chain.sampler.recorder.periods.tolist() != wanted:
                self._coupling = None
                chain.sampler.record_every(wanted)

    def now(self) -> Samples:
        return Samples(self.home.sampler, self.chains[0].sampler.now().records)

    def advance(self, last: int, tuning_interval: int, deadline: float, threads: int) -> Iterator[Samples]:
        """As `Chain.advance`, with the records of the cold chain."""
        if len(self._chains) == 1:
            yield from self.home.advance(last, tuning_interval, deadline)
            return
        swapping = self.tempering.swapping
        coupling = self._coupling or Coupling(self._chains, swapping, self._ranking, self.heats, self.swaps, self.rng)
        self._coupling = coupling
        periods = list(filter(None, [swapping.neighbour_interval, swapping.random_interval, tuning_interval]))
        records: list[Matrix] = []
        words = 0
        with ThreadPoolExecutor(max(1, threads - 1)) as pool:
            while (first := self.generation) < last and (began := time.monotonic()) < deadline and words < RECORD_WORDS:
                stop = min(last, *(next_multiple(first, period) for period in periods))
                seconds = min(periods) / self._pace.per_second
                shares, chains = min(threads, len(self._chains)) if seconds > WORTH_THREADS else 1, self.chains
                plan = stop, tuning_interval, deadline
                others = [pool.submit(_advance, chains[at::shares], *plan) for at in range(1, shares)]
                cold = _advance(chains[::shares], *plan)
                for other in others:
                    other.result()
                if self.generation == stop and any(stop % period == 0 for period in periods):  # not at a mere pause
                    coupling.swap(stop)
                    self._tune_heats(stop, tuning_interval)
                    if shares == 1 and seconds < WORTH_PYTHON:
                        most = min(last - stop, coupling.longest_run, self._pace.work_before(deadline))
                        cold.append(coupling.run(int(min(stop + most, self._next_tuning(tuning_interval) - 1))))
                self._pace.learn(self.generation - first, began)
                records += filter(len, cold)
                words += sum(part.size for part in cold)
        if records:
            yield Samples(self.home.sampler, np.concatenate(records))

    def _next_tuning(self, tuning_interval: int) -> float:
        """The first generation at which moves or heats may be tuned."""
        adapts_heats = self.tempering.target and not tuning_interval
        heats_at = self.generation + self._tunes_at - self.chains[0].age if adapts_heats else math.inf
        return min(heats_at, *(chain.next_tuning(tuning_interval) for chain in self._chains))

    def _tune_heats(self, generation: int, tuning_interval: int) -> None:
        """At each tuning if there are any, and otherwise ever more rarely. The gaps are tuned on a log scale."""
        age = self.chains[0].age
        is_due = generation % tuning_interval == 0 if tuning_interval else age >= self._tunes_at
        if not (self.tempering.target and is_due):
            return
        self._tunes_at = next_adaptation(age)
        counts = self.swaps.diagonal(1).T
        tried, accepted = (counts - self._counted).T
        due = tried >= (FEWEST_TRIES if tuning_interval else FEWEST_TO_ADAPT)
        factors = step_factor(accepted / np.maximum(tried, 1), self.tempering.target)
        gaps = -np.diff(np.log(self.heats)) * np.where(due, factors, 1)
        widest = -math.log(min(LEAST_TUNED_HEAT, self.tempering.heats[-1]))
        self.heats[1:] = np.exp(-np.cumsum(gaps * min(1, widest / max(gaps.sum(), 1e-300))))
        self._counted[due] = counts[due]
        self._heat_all()

    def _heat_all(self) -> None:
        for chain, heat in zip(self.chains, self.heats, strict=True):
            chain.heat(heat, self._power)


def _advance(chains: Sequence[Chain], last: int, tuning_interval: int, deadline: float) -> list[Matrix]:
    """Advance them all, and give the records of the first."""
    records = [samples.records for samples in chains[0].advance(last, tuning_interval, deadline)]
    for chain in chains[1:]:
        for _ in chain.advance(last, tuning_interval, deadline):
            pass
    return records
