"""Metropolis coupling: chains at several heats, which swap heats now and then (Geyer 1991)."""

import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from revlite.engine.sampler import RECORD_WORDS
from revlite.engine.samples import Samples
from revlite.inference.chain import Chain, Recipe, Watch, next_multiple
from revlite.inference.storage.checkpoints import Saved
from revlite.inference.tuning import FEWEST_TO_ADAPT, FEWEST_TRIES, next_adaptation, step_factor
from revlite.jit import Matrix

WORTH_THREADS = 5e-4  # seconds between swaps
LEAST_TUNED_HEAT = 0.01


@dataclass(frozen=True)
class Tempering:
    """The default is one cold chain. An interval of 0 means no swaps of that kind."""

    heats: tuple[float, ...] = (1.0,)
    neighbour_interval: int = 0
    random_interval: int = 0
    swaps_all: bool = False  # as many swaps at a time as there are pairs of the kind
    target: float | None = None  # the share of swaps between neighbours that tuned heats aim to have accepted


class Ladder:
    """`chains` go from cold to hot. All samples are read through `home`, whichever chain was cold at the time."""

    def __init__(
        self, recipe: Recipe, tempering: Tempering, seed: Sequence[int], watch: Watch, from_prior: bool, saved: Saved
    ) -> None:
        self.tempering, count = tempering, len(tempering.heats)
        self.rng, *rngs = np.random.default_rng(seed).spawn(1 + count)
        self.rng.bit_generator.state = saved.get("rng", self.rng.bit_generator.state)
        states = saved.get("chains", [None] * count)
        self.chains = [Chain(recipe, rngs[at], watch, from_prior or at > 0, states[at]) for at in range(count)]
        self.home = self.chains[0]
        self.heats = np.array(saved.get("heats", tempering.heats) if tempering.target else tempering.heats)
        self.swaps = np.array(saved.get("swaps", np.zeros((count, count, 2))), np.int64)  # tries and acceptances
        self._counted = np.array(saved.get("counted", np.zeros((count - 1, 2))), np.int64).reshape(-1, 2)
        self._tunes_at: int = saved.get("tunes_at", 1)
        self._power = 1.0
        self._is_slow = False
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
    def generation(self) -> int:
        return min(chain.sampler.generation for chain in self.chains)

    def aim(self, power: float, under_prior: bool) -> None:
        """Choose the distribution to sample: `power` is that of the likelihood."""
        for chain in self.chains:
            chain.ignore_data(under_prior)
        self._power = power
        self._heat_all()

    def now(self) -> Samples:
        return Samples(self.home.sampler, self.chains[0].sampler.now().records)

    def advance(self, last: int, tuning_interval: int, deadline: float, threads: int) -> Iterator[Samples]:
        """As `Chain.advance`, with the records of the cold chain."""
        if len(self.chains) == 1:
            yield from self.home.advance(last, tuning_interval, deadline)
            return
        periods = [self.tempering.neighbour_interval, self.tempering.random_interval, tuning_interval]
        records: list[Matrix] = []
        reached, words = self.generation, 0
        with ThreadPoolExecutor(max(1, threads - 1)) as pool:
            while reached < last and (began := time.monotonic()) < deadline and words < RECORD_WORDS:
                stop = min(last, *(next_multiple(reached, period) for period in periods if period))
                shares = min(threads, len(self.chains)) if self._is_slow else 1
                plan = stop, tuning_interval, deadline
                others = [pool.submit(_advance, self.chains[at::shares], *plan) for at in range(1, shares)]
                records += (cold := _advance(self.chains[::shares], *plan))
                words += sum(part.size for part in cold)
                for other in others:
                    other.result()
                self._is_slow = time.monotonic() - began > WORTH_THREADS
                if (reached := self.generation) == stop:
                    self._swap(stop)
                    self._tune_heats(stop, tuning_interval)
        if records:
            yield Samples(self.home.sampler, np.concatenate(records))

    def _swap(self, generation: int) -> None:
        tempering, count = self.tempering, len(self.chains)
        if tempering.neighbour_interval and generation % tempering.neighbour_interval == 0:
            for _ in range(count - 1 if tempering.swaps_all else 1):
                self._try_swap(colder := int(self.rng.random() * (count - 1)), colder + 1)
        if tempering.random_interval and generation % tempering.random_interval == 0:
            for _ in range(math.comb(count, 2) if tempering.swaps_all else 1):
                self._try_swap(*sorted(self.rng.permutation(count)[:2]))

    def _try_swap(self, colder: int, hotter: int) -> None:
        one, other = self.chains[colder], self.chains[hotter]
        ln_ratio = (self.heats[colder] - self.heats[hotter]) * (_ln_posterior(other) - _ln_posterior(one))
        self.swaps[colder, hotter, 0] += 1
        if ln_ratio > -self.rng.standard_exponential():
            self.swaps[colder, hotter, 1] += 1
            self.chains[colder], self.chains[hotter] = other, one
            one.swap_tuning(other)
            one.heat(self.heats[hotter], self._power)
            other.heat(self.heats[colder], self._power)

    def _tune_heats(self, generation: int, tuning_interval: int) -> None:
        """At each tuning if there are any, and otherwise ever more rarely. The gaps are tuned on a log scale."""
        is_due = generation % tuning_interval == 0 if tuning_interval else self.home.age >= self._tunes_at
        if not (self.tempering.target and is_due):
            return
        self._tunes_at = next_adaptation(self.home.age)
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


def _ln_posterior(chain: Chain) -> float:
    now = chain.sampler.now()
    return float(chain.recipe.prior_heat * now.prior[0] + chain.recipe.likelihood_heat * now.likelihood[0])
