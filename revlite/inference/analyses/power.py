"""Power posteriors: samples with the likelihood raised to powers from 1 down to 0, one "stone" for each power."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from revlite.engine.samples import Samples
from revlite.errors import RevError
from revlite.files import read_text
from revlite.graph.types import Type
from revlite.inference.monitors import Writer
from revlite.inference.running.analysis import Analysis, Site
from revlite.inference.running.job import Job, Leg, Place, Setup
from revlite.inference.running.stages import Saving, Stage

MOST_BLOCKS = 16
HEADER = "state\tpower\tlikelihood\n"


@dataclass
class _StoneTable(Writer):
    power: float
    burnin: int
    filename: str = ""
    printgen: int = 1

    def header(self) -> str:
        return HEADER

    def rows(self, samples: Samples) -> str:
        rows = zip(samples.generations.tolist(), samples.likelihood.tolist(), strict=True)
        return "".join([f"{state}\t{self.power!r}\t{value:.12g}\n" for state, value in rows if state > self.burnin])


@dataclass(frozen=True)
class StonePlan:
    """How each stone is sampled: `tuning` generations that are not logged, then `generations`."""

    generations: int
    burnin_fraction: float
    tuning: int
    tuning_interval: int

    @property
    def burnin(self) -> int:
        return int(self.burnin_fraction * self.generations)


class PowerPosterior(Analysis):
    """One job burns in. Each of the others starts where that ended, and takes a fixed block of stones in turn."""

    kind = "powerPosterior"

    def __init__(
        self, setup: Setup, site: Site, seed: int, filename: str, powers: Sequence[float], sample_every: int
    ) -> None:
        self.seed, self.filename, self.powers, self.sample_every = seed, filename, powers, sample_every
        self.pilot = Job(setup, [seed, 0, 0])
        blocks = np.array_split(np.arange(len(powers)), min(MOST_BLOCKS, max(1, len(powers) // 2)))
        self.blocks = {Job(setup, []): block.tolist() for block in blocks}
        super().__init__(setup, site, [self.pilot, *self.blocks])
        self.require_distinct([*self.filenames, filename])

    def __str__(self) -> str:
        return f"Power posterior with {len(self.powers)} stones"

    def burn_in(self, generations: int, tuning_interval: int) -> None:
        legs = [Leg(0, generations, tuning_interval)]
        self.perform(Stage(f"burnin({generations})", "Burn-in", lambda job: legs * (job is self.pilot)))

    def run(self, plan: StonePlan, saving: Saving, only: int | None = None) -> None:
        """All stones, or `only` one, counted from 0."""
        if plan.generations // self.sample_every == plan.burnin // self.sample_every:
            raise RevError(
                f"No sample would be kept from {plan.generations} generations with sampleFreq={self.sample_every}. "
                "Run for longer, or sample more often."
            )
        stones = {job: [stone for stone in block if only in (None, stone)] for job, block in self.blocks.items()}

        def begin() -> None:
            start = self.pilot.saved()
            for job, own in stones.items():
                if own:
                    job.branch_from(start, [self.seed, len(self.history.stages), 1 + own[0]])
                    self.keeper.logs[job].restore({})

        def legs(job: Job) -> list[Leg]:
            return [leg for stone in stones.get(job, []) for leg in self._legs(stone, plan)]

        name = f"run({plan.generations})" if only is None else f"runOneStone({only + 1}, {plan.generations})"
        self.perform(Stage(name, "Stones", legs, saving, begin=begin, end=self.join if only is None else lambda: None))

    def join(self) -> None:
        """Write the stones' files as one."""
        parts = [self.output.path(Place(_tag(stone)).of(self.filename)) for stone in range(len(self.powers))]
        if missing := [number for number, part in enumerate(parts, start=1) if not part.is_file()]:
            raise RevError(f"Stone {missing[0]} has not been run: there is no '{parts[missing[0] - 1]}'.")

        def lines() -> Iterator[str]:
            yield HEADER
            yield from (read_text(part).partition("\n")[2] for part in parts)

        self.output.write_whole(self.output.path(self.filename), lines())

    def _legs(self, stone: int, plan: StonePlan) -> list[Leg]:
        power = self.powers[stone]
        table = _StoneTable(power, plan.burnin, self.filename, self.sample_every)
        return [
            Leg(0, plan.tuning, plan.tuning_interval, power=power, readapts=True),
            Leg(0, plan.generations, is_logged=True, power=power, tag=_tag(stone), writers=(table,)),
        ]


def _tag(stone: int) -> str:
    return f"_stone_{stone + 1}"


POWER_POSTERIOR = Type("PowerPosterior", holds=PowerPosterior)
