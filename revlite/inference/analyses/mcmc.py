"""An MCMC analysis: independent runs that keep abreast, so that they can be compared as they go."""

import time
from collections.abc import Sequence

from revlite.graph.types import Type
from revlite.inference.analyses.replicates import REPLICATED, DataSet, Replicated
from revlite.inference.analyses.stopping import Rule, Stopping
from revlite.inference.chain import next_multiple
from revlite.inference.results.agreement import agreement
from revlite.inference.results.digest import closing_table
from revlite.inference.running.analysis import Site
from revlite.inference.running.job import NOT_BEGUN, Job, Leg, Place, Setup
from revlite.inference.running.keeper import Parts
from revlite.inference.running.stages import NO_FILE, Rounds, Saving, Stage

FIRST_STRIDE = 256
FIRST_REPORT_SECONDS, MOST_BETWEEN_REPORTS = 5, 600


class Mcmc(Replicated):
    kind = "mcmc"
    stays_awake = is_open_ended = True

    def __init__(self, setup: Setup, site: Site, seed: int, runs: int = 1, combine: str = "none") -> None:
        super().__init__(setup, site, seed, runs, combine, [DataSet(Place())])

    def __str__(self) -> str:
        return f"MCMC with {len(self.recipe.moves)} moves, at generation {self.generation}"

    @property
    def generation(self) -> int:
        return max(0, min(job.generation for job in self.jobs))

    def run(
        self,
        generations: int | None,
        tuning_interval: int = 0,
        under_prior: bool = False,
        verbose: bool = True,
        rules: Sequence[Rule] = (),
        saving: Saving = NO_FILE,
    ) -> None:
        """With no number of generations, only the rules end it."""
        stopping = Stopping(rules, self.output, [job.place for job in self.jobs], self.tables)

        def legs(_: Job) -> list[Leg]:
            first = self.history.first
            last = stopping.last if generations is None else min(first + generations, stopping.last)
            return [Leg(first, max(last, first), tuning_interval, is_logged=True, under_prior=under_prior)]

        def rounds() -> Rounds:
            return self._abreast(stopping, saving, verbose)

        name = f"run({'' if generations is None else generations})"
        if self.perform(Stage(name, "Sampling" * verbose, legs, saving, rounds, end=self.combine_logs)) and verbose:
            table = closing_table([job.digest for job in self.jobs])
            parts = list(filter(None, [*table, agreement(self.jobs, with_numbers=False)]))
            for part in ["", *parts] if parts else ():
                self.output.sink.out(part)

    def checkpoint_parts(self, filename: str) -> Parts:
        return {self.output.path(job.place.of(filename)): [job] for job in self.jobs}

    def _abreast(self, stopping: Stopping, saving: Saving, verbose: bool) -> Rounds:
        """Rounds that end at one generation for all runs, with checks and checkpoints between them.

        No run goes more than `stride` generations, about two turns' worth, beyond the one that is furthest behind.
        """
        last = end = self.jobs[0].legs[0].last  # `end` comes forward when the time is up
        stride, saves_at, reports_at = FIRST_STRIDE, 0, time.monotonic() + FIRST_REPORT_SECONDS
        while jobs := [job for job in self.jobs if not job.is_done]:
            behind = min(max(0, job.generation) if job.position == NOT_BEGUN else job.position for job in jobs)
            ahead = max(behind, *(job.generation for job in self.jobs))
            if self.history.seconds >= stopping.seconds:
                end = min(end, ahead)
            if all(job.position == ahead for job in jobs) and self._ends_at(ahead, end, stopping):
                break
            if saving.interval and saves_at <= behind:  # passes over those that are under a second or so apart
                saves_at = min(next_multiple(ahead + stride, saving.interval), last - last % saving.interval)
            check = stopping.next_check(behind)
            until = min(end, behind + stride, check, saves_at if saves_at > behind else end)
            yield jobs, until
            reached = min(last if job.is_done else job.position for job in jobs)
            if reached < until:
                stride = 2 * (reached - behind) + 1
            elif until == behind + stride:
                stride *= 4
            if behind < saves_at == reached:
                self.save(saving.filename)
            if verbose and reached < last and time.monotonic() >= reports_at:
                if report := agreement(self.jobs):
                    self.output.sink.note(f"Generation {reached:,}. {report}")
                wait = min(max(self.history.seconds / 2, FIRST_REPORT_SECONDS), MOST_BETWEEN_REPORTS)
                reports_at = time.monotonic() + wait
        if saving.filename and (not saving.interval or self.generation < last):
            self.save(saving.filename)

    def _ends_at(self, generation: int, end: int, stopping: Stopping) -> bool:
        if generation >= end:
            reason = "the time is up"
        elif generation > self.history.first and stopping.has_converged(generation):
            reason = "the convergence rules hold"
        else:
            return False
        self.output.sink.note(f"Stopped at generation {generation:,}: {reason}.")
        return True


MCMC = Type("MCMC", REPLICATED, holds=Mcmc)
MCMCMC = Type("MCMCMC", MCMC, admits=lambda analysis: len(analysis.setup.tempering.heats) > 1)
