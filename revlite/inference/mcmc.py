"""An MCMC analysis: independent replicates of one chain, each with its own logs."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from revlite.graph.types import Type
from revlite.inference import logs
from revlite.inference.chain import Recipe
from revlite.inference.digest import closing_table
from revlite.inference.interrupts import deferred_interrupt
from revlite.inference.monitors import Monitor
from revlite.inference.replicate import Replicate
from revlite.jit import Rng
from revlite.sink import Sink

TURN_SECONDS = 0.2


class Mcmc:
    def __init__(
        self,
        recipe: Recipe,
        monitors: Sequence[Monitor],
        output: logs.Output,
        rngs: Sequence[Rng],
        combine: str = "none",
        threads: int = 1,
        preface: str = "",
    ) -> None:
        """There is a replicate for each generator. `preface` opens the first burn-in or run."""
        self.recipe, self.output, self.combine, self.threads, self.preface = recipe, output, combine, threads, preface
        self.replicates = [
            Replicate(recipe, monitors, output, rng, f"_run_{at + 1}" * (len(rngs) > 1), is_first=at == 0)
            for at, rng in enumerate(rngs)
        ]

    def __str__(self) -> str:
        return f"MCMC with {len(self.recipe.moves)} moves, at generation {self.generation}"

    @property
    def generation(self) -> int:
        return min(replicate.chain.sampler.generation for replicate in self.replicates)

    def burn_in(self, generations: int, tuning_interval: int, under_prior: bool = False, verbose: bool = True) -> None:
        """Log nothing, and leave the count of generations as it was."""
        self._open(under_prior, verbose)
        samplers = [replicate.chain.sampler for replicate in self.replicates]
        before = [sampler.generation for sampler in samplers]
        try:
            for sampler in samplers:
                sampler.generation = 0
            self._advance("Burn-in" * verbose, generations, tuning_interval, is_logged=False)
        finally:
            for sampler, generation in zip(samplers, before, strict=True):
                sampler.generation = generation

    def run(self, generations: int, tuning_interval: int = 0, under_prior: bool = False, verbose: bool = True) -> None:
        self._open(under_prior, verbose)
        for replicate in self.replicates:
            replicate.begin()
        self._advance("Sampling" * verbose, self.generation + generations, tuning_interval, is_logged=True)
        if self.combine != "none" and len(self.replicates) > 1:
            self._combine_logs()
        if verbose and (table := closing_table([replicate.digest for replicate in self.replicates])):
            self.output.sink.out(f"\n{table}")

    def _open(self, under_prior: bool, verbose: bool) -> None:
        for replicate in self.replicates:
            replicate.chain.ignore_data(under_prior)
        if self.preface:
            self.output.sink.note(self.preface if verbose else self.preface.partition("\n")[0])
            self.preface = ""

    def _advance(self, label: str, last: int, tuning_interval: int, is_logged: bool) -> None:
        """In turns of a fraction of a second, between which Ctrl-C is answered. No label means no progress bar."""
        first, workers = self.generation, min(self.threads, len(self.replicates))
        seconds = TURN_SECONDS * workers / len(self.replicates)

        def turn(replicate: Replicate) -> None:
            replicate.advance(last, tuning_interval, time.monotonic() + seconds, is_logged)

        sink = self.output.sink if label else Sink()
        with (
            deferred_interrupt() as interrupt,
            sink.progress(label, last - first) as show,
            ThreadPoolExecutor(workers) as pool,
        ):
            while self.generation < last and not interrupt.is_set():
                list((pool.map if workers > 1 else map)(turn, self.replicates))
                show(self.generation - first)

    def _combine_logs(self) -> None:
        for writer in self.replicates[0].writers:
            if writer.filename and writer.separator:
                parts = [self.output.path(writer.filename, replicate.tag) for replicate in self.replicates]
                self.output.create(target := self.output.path(writer.filename))
                logs.combine(parts, target, writer.separator, mixed=self.combine == "mixed")

    def operator_summary(self, since_tuning: bool = False) -> str:
        chain = self.replicates[0].chain
        counts = chain.sampler.counts - chain.tuner.counted * since_tuning
        rows = [("Move", "Variable", "Weight", "Tried", "Accepted", "Rate", "Step")]
        for proposal, (tried, accepted), size in zip(chain.sampler.proposals, counts, chain.sampler.steps, strict=True):
            step = f"{proposal.step.label} = {size:.6g}" if proposal.step else ""
            rate = f"{accepted / tried:.4f}" if tried else "-"
            rows.append(
                (proposal.name, proposal.subject, f"{proposal.weight:g}", str(tried), str(accepted), rate, step)
            )
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        cells = (zip(row, "<<>>>><", widths, strict=True) for row in rows)
        return "\n".join("  ".join(f"{text:{side}{width}}" for text, side, width in row).rstrip() for row in cells)


MCMC = Type("MCMC", holds=Mcmc)
