"""Analyses made of replicate runs of one chain, on the real data or on many simulated data sets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from revlite.graph.model import Model
from revlite.graph.types import Type
from revlite.inference.running.analysis import Analysis, Site
from revlite.inference.running.job import Job, Leg, Place, Setup
from revlite.inference.running.stages import Saving, Stage
from revlite.inference.storage.logs import combined
from revlite.jit import Rng


@dataclass(frozen=True)
class DataSet:
    """Where its logs go, and what gives a model its data."""

    place: Place
    edit: Callable[[Model, Rng], None] | None = None


class Replicated(Analysis):
    """`groups` holds the runs of each data set. Only the first of each starts from the model's values."""

    def __init__(
        self, setup: Setup, site: Site, seed: int, runs: int, combine: str, data_sets: Sequence[DataSet]
    ) -> None:
        self.combine = combine
        self.groups = [
            [
                Job(
                    setup,
                    [seed, at, run],
                    replace(data.place, tag=f"_run_{run}" * (runs > 1)),
                    from_prior=run > 1,
                    has_screen=run == 1 and not data.edit,
                    edit=data.edit,
                )
                for run in range(1, runs + 1)
            ]
            for at, data in enumerate(data_sets)
        ]
        super().__init__(setup, site, [job for group in self.groups for job in group])

    def burn_in(self, generations: int, tuning_interval: int, under_prior: bool = False, verbose: bool = True) -> None:
        """Log nothing, and leave the count of generations as it was."""
        leg = Leg(0, generations, tuning_interval, under_prior=under_prior)
        self.perform(Stage(f"burnin({generations})", "Burn-in" * verbose, lambda _: [leg]))

    def run_all(self, generations: int, tuning_interval: int, saving: Saving) -> None:
        def legs(_: Job) -> list[Leg]:
            return [Leg(self.history.first, self.history.first + generations, tuning_interval, is_logged=True)]

        self.perform(Stage(f"run({generations})", "Sampling", legs, saving, end=self.combine_logs))

    def combine_logs(self) -> None:
        if self.combine == "none" or len(self.groups[0]) == 1:
            return
        for filename in self.filenames:
            if filename not in self.tables:
                self.output.sink.note(f"The runs of {filename} are not combined, since it is not a table.")
                continue
            for group in self.groups:
                parts = [self.output.path(job.place.of(filename)) for job in group]
                target = self.output.path(replace(group[0].place, tag="").of(filename))
                self.output.write_whole(target, combined(parts, self.tables[filename], self.combine == "mixed"))


REPLICATED = Type("MonteCarloAnalysis", holds=Replicated)
