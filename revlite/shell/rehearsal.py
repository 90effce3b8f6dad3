"""A workspace that leaves no trace: it writes to a scratch folder, and times analyses in place of running them."""

import functools
import inspect
import os
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import psutil

from revlite.errors import RevError, Source
from revlite.files import read_script
from revlite.inference.analyses.mcmc import Mcmc
from revlite.inference.running.analysis import FOR_EVER, Analysis, Stage
from revlite.inference.running.job import NOT_BEGUN, Job, Place
from revlite.language.declare import Builtin
from revlite.language.workspace import Workspace
from revlite.library import registry
from revlite.library.analyses import marginal, mcmc, predictive
from revlite.library.analyses.sites import Runs
from revlite.library.workspace import descending
from revlite.sink import Sink

TRIAL_SECONDS = 0.3
MEGABYTE = 1e6
NEED_A_REAL_RUN = (mcmc.initialize, marginal.join_stones, predictive.simulate, predictive.summarize)


class Unknowable(RevError):
    """Only a real run could give what is asked for."""


class _NotesOnly(Sink):
    def __init__(self, sink: Sink) -> None:
        self.sink = sink

    def note(self, text: str) -> None:
        self.sink.note(text)


class Rehearsal(Workspace):
    """Estimates go to `report`, and what the script prints goes nowhere. `run_source` runs a sourced file."""

    def __init__(self, report: Sink, scratch: Path, seed: int | None, run_source: Callable[[Source], None]) -> None:
        self.report, self.scratch, self.run_source = report, scratch, run_source
        self._promised: set[Path] = set()  # the logs of the runs that were only timed
        self._any_file_may_exist = False
        real = registry()
        builtins = [
            *(_with_body(each, self._source) for each in real.functions["source"]),
            *(_with_body(each, self._system) for each in real.functions["system"]),
            *(
                _with_body(each, self._pass_over) if each.body in NEED_A_REAL_RUN else each
                for each in real.builtins
                if each.is_method
            ),
        ]
        super().__init__(real.overridden(builtins), _NotesOnly(report), seed=seed)
        self.service(Runs).rehearse = self._rehearse

    def destination(self, name: str) -> Path:
        return self.scratch.joinpath(*Path(os.path.abspath(super().path(name))).parts[1:])

    def path(self, name: str) -> Path:
        real, shadow = super().path(name), self.destination(name)
        if shadow.is_file() or (shadow.is_dir() and not real.exists()):
            return shadow
        if {shadow, real} & self._promised or (self._any_file_may_exist and not real.exists()):
            raise Unknowable(f"Only a run writes '{name}'.")
        return real

    def _source(self, file: str, **_: Any) -> None:
        with descending(self, file):
            self.run_source(Source(file, read_script(self.path(file))))

    def _system(self, command: str, **_: Any) -> None:
        self.report.out(f"Not run: {command}")
        self._any_file_may_exist = True

    def _pass_over(self, **_: Any) -> None:
        self._any_file_may_exist = True
        raise Unknowable("This needs a real run.")

    def _rehearse(self, analysis: Analysis, stage: Stage) -> None:
        if analysis.preface:
            self.report.out(analysis.preface.partition(". ")[2])  # without the version and seed
            analysis.preface = ""
        for job in analysis.jobs:
            job.legs, job.generation = stage.legs(job), NOT_BEGUN
            job.rewind()
        if busy := [job for job in analysis.jobs if job.legs]:
            self.report.out(f"{stage.name}: {self._estimate(analysis, busy)}")
        if isinstance(analysis, Mcmc):
            places = [job.place for job in analysis.jobs] + [Place()] * (analysis.combine != "none")
            self._promised |= {analysis.output.path(at.of(file)) for file in analysis.filenames for at in places}
        else:
            self._any_file_may_exist = True

    def _estimate(self, analysis: Analysis, jobs: list[Job]) -> str:
        cores = self.options.cores
        for job in jobs if isinstance(analysis, Mcmc) else jobs[:cores]:  # those that are in memory together
            job.wake()
        seconds, size = _trial(jobs[0])
        work, span = sum(leg.last - leg.first for job in jobs for leg in job.legs), ""
        if work >= FOR_EVER // 2:
            work, span = 100_000 * len(jobs), " for every 100,000 generations"
        lanes = min(cores, len(jobs) * len(analysis.setup.tempering.heats))
        duration = timedelta(seconds=max(1, round(min(seconds * work / lanes, 1e13))))
        logs = f" and {size * work / MEGABYTE:,.1f} MB of logs" if size else ""
        memory = psutil.Process().memory_info().rss / MEGABYTE
        return f"about {duration}{logs}{span}, on {lanes} core{'s' * (lanes > 1)} with {memory:,.0f} MB of memory."


def _with_body(builtin: Builtin, body: Callable[..., None]) -> Builtin:
    """A built-in with the same signature, which hands its arguments to `body` by name."""

    @functools.wraps(builtin.body)
    def stand_in(*positional: Any, **labelled: Any) -> None:
        body(**inspect.signature(builtin.body).bind(*positional, **labelled).arguments)

    return replace(builtin, body=stand_in)


def _trial(job: Job) -> tuple[float, float]:
    """The processor seconds and bytes of log for one generation. The first turn also loads kernels, and is left out."""
    job.turn(FOR_EVER, TRIAL_SECONDS / 3)
    job.outbox.clear()
    done, start = job.work_done, time.thread_time()
    while not job.is_done and job.work_done < done + 2:
        job.turn(FOR_EVER, TRIAL_SECONDS)
    generations = max(1, job.work_done - done)
    size = sum(len(piece.text) for piece in job.outbox if piece.filename)
    job.outbox.clear()
    return (time.thread_time() - start) / generations, size / generations
