"""Swaps of heats between coupled chains. They are compiled, since a small model takes a microsecond between two."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from revlite.engine import driver
from revlite.engine.instructions import PRIOR
from revlite.engine.slots import Field
from revlite.inference.chain import Chain
from revlite.jit import Bound, IntMatrix, Ints, Matrix, Rng, Task, Vector, invoke, kernel
from revlite.jit.arrays import address
from revlite.jit.memory import WORD, load_float, load_int, store

# The columns for a chain: its driver and its log posterior, each as a task of two words, and its counters' address.
DRIVE, DENSITY, COUNTERS = 0, 2, 4
NEVER = 1 << 62


class Swapping(NamedTuple):
    """An interval of 0 means no swaps of that kind."""

    neighbour_interval: int = 0
    random_interval: int = 0
    swaps_all: bool = False  # as many swaps at a time as there are pairs of the kind


class Rungs(NamedTuple):
    chains: IntMatrix
    blocks: IntMatrix  # for each chain, the addresses of what stays with a heat
    block_words: Ints
    ranking: Ints  # the chain at each heat
    heats: Vector
    counts: IntMatrix  # tries and acceptances, for each pair of heats
    owners: Ints  # of each record, the chain that was cold then


class Coupling:
    """Changes `ranking` and `counts` in place. It holds until a chain gets another sampler, or other periods."""

    def __init__(
        self, chains: Sequence[Chain], swapping: Swapping, ranking: Ints, heats: Vector, counts: Field, rng: Rng
    ) -> None:
        self._chains, self._order, self._span = chains, np.array([driver.SAMPLE, 0, NEVER]), np.zeros(2, np.int64)
        self._tasks = [(chain.sampler.driven_by(self._order), _density_of(chain)) for chain in chains]
        table = [
            [*drive.arrays, *density.arrays, address(chain.sampler.tables.counters)]
            for chain, (drive, density) in zip(chains, self._tasks, strict=True)
        ]
        blocks = np.array([_blocks(chain.tuning) for chain in chains])
        recorder = chains[0].sampler.recorder
        self._owners = np.zeros(len(recorder.records), np.int64)
        rungs = Rungs(
            np.array(table), blocks[..., 0], blocks[0, :, 1], ranking, heats, counts.reshape(-1, 2), self._owners
        )
        self._couple = Bound(_couple, rungs, swapping, self._order, self._span, rng)
        records_a_generation = max((1 / recorder.periods).sum(), 1e-9)
        self.longest_run = int((len(recorder.records) - 1 - len(recorder.periods)) / records_a_generation)

    def swap(self, generation: int) -> None:
        """Try the swaps that are due now that all chains have reached this generation."""
        self._span[:] = generation - 1, generation
        self._couple()

    def run(self, last: int) -> Matrix:
        """From one generation for all, through the swaps up to `last`, with no tuning. Gives the cold records."""
        self._span[:] = (first := self._chains[0].sampler.generation), last
        self._couple()
        records = np.array([chain.catch_up(first).records for chain in self._chains])
        return records[self._owners[: records.shape[1]], np.arange(records.shape[1])]


def _density_of(chain: Chain) -> Bound:
    recipe = chain.recipe
    return Bound(_ln_posterior, chain.sampler.recorder.densities, recipe.prior_heat, recipe.likelihood_heat)


def _blocks(arrays: Sequence[Field]) -> IntMatrix:
    """The address and the words of each array; or of each row, if it is some columns of a table."""
    blocks = []
    for array in arrays:
        rows = array.reshape(1, -1) if array.flags.c_contiguous else array.reshape(len(array), -1)
        starts = address(array) + rows.strides[0] * np.arange(len(rows))
        blocks.append(np.column_stack([starts, np.full(len(rows), rows.view(np.int64).shape[1])]))
    return np.concatenate(blocks)


@kernel
def _ln_posterior(densities: IntMatrix, prior_heat: float, likelihood_heat: float) -> float:
    total = 0.0
    for at in range(len(densities)):
        total += load_float(densities[at, 0]) * (prior_heat if densities[at, 1] == PRIOR else likelihood_heat)
    return total


@kernel(inline=True)
def _ask(rungs: Rungs, chain: int, task: int) -> float:
    return invoke(Task(rungs.chains[chain, task], rungs.chains[chain, task + 1]))


@kernel(inline=True)
def _counter(rungs: Rungs, chain: int, counter: int) -> int:
    return load_int(rungs.chains[chain, COUNTERS] + counter * WORD)


@kernel
def _try_swap(rungs: Rungs, colder: int, hotter: int, rng: Rng) -> None:
    one, other, pair = rungs.ranking[colder], rungs.ranking[hotter], colder * len(rungs.heats) + hotter
    gain = _ask(rungs, other, DENSITY) - _ask(rungs, one, DENSITY)
    rungs.counts[pair, 0] += 1
    if (rungs.heats[colder] - rungs.heats[hotter]) * gain > -rng.standard_exponential():
        rungs.counts[pair, 1] += 1
        rungs.ranking[colder], rungs.ranking[hotter] = other, one
        for block in range(len(rungs.block_words)):
            ours, theirs = rungs.blocks[one, block], rungs.blocks[other, block]
            for word in range(rungs.block_words[block]):
                kept = load_int(ours + word * WORD)
                store(ours + word * WORD, load_int(theirs + word * WORD))
                store(theirs + word * WORD, kept)


@kernel(inline=True)
def _next_due(generation: int, interval: int) -> int:
    return (generation // interval + 1) * interval if interval else NEVER


@kernel
def _couple(rungs: Rungs, swapping: Swapping, order: Ints, span: Ints, rng: Rng) -> None:
    """For each swap after the first generation of the `span` and up to its last: drive the chains there, and swap."""
    count, generation, recorded = len(rungs.heats), span[0], 0
    while True:
        neighbours_at = _next_due(generation, swapping.neighbour_interval)
        pairs_at = _next_due(generation, swapping.random_interval)
        generation = order[1] = min(neighbours_at, pairs_at)
        if generation > span[1]:
            return
        for chain in range(count):
            _ask(rungs, chain, DRIVE)
            if _counter(rungs, chain, driver.FAULT) != driver.NO_FAULT:
                return
        while recorded < _counter(rungs, 0, driver.RECORDED):
            rungs.owners[recorded] = rungs.ranking[0]
            recorded += 1
        if generation == neighbours_at:
            for _ in range(count - 1 if swapping.swaps_all else 1):
                colder = int(rng.random() * (count - 1))
                _try_swap(rungs, colder, colder + 1, rng)
        if generation == pairs_at:
            for _ in range(count * (count - 1) // 2 if swapping.swaps_all else 1):
                one = int(rng.random() * count)
                other = (one + 1 + int(rng.random() * (count - 1))) % count
                _try_swap(rungs, min(one, other), max(one, other), rng)
