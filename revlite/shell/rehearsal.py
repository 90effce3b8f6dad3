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
from revlite.inference.job import Place
from revlite.inference.mcmc import Mcmc
from revlite.language.declare import Builtin
from revlite.language.workspace import Workspace
from revlite.library import registry
from revlite.library.workspace import descending
from revlite.sink import Sink

TRIAL_SECONDS = 0.25
MEGABYTE = 1e6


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
        self._promised: set[Path] = set()  # the logs of the analyses that were passed over
        self._any_file_may_exist = False
        real = registry()
        stand_ins = [
            *(_with_body(each, self._source) for each in real.functions["source"]),
            *(_with_body(each, self._system) for each in real.functions["system"]),
            *(_with_body(each, self._analyse) for name in ("run", "burnin") for each in real.methods[name]),
            *(_with_body(each, lambda *_: None) for each in real.methods.get("initializeFromCheckpoint", [])),
        ]
        super().__init__(real.overridden(stand_ins), _NotesOnly(report), seed=seed)

    def destination(self, name: str) -> Path:
        return self.scratch.joinpath(*Path(os.path.abspath(super().path(name))).parts[1:])

    def path(self, name: str) -> Path:
        real, shadow = super().path(name), self.destination(name)
        if shadow.is_file() or (shadow.is_dir() and not real.exists()):
            return shadow
        if {shadow, real} & self._promised or (self._any_file_may_exist and not real.exists()):
            raise Unknowable(f"Only a run writes '{name}'.")
        return real

    def _source(self, _: str, arguments: dict[str, Any]) -> None:
        file = arguments["file"]
        with descending(self, file):
            self.run_source(Source(file, read_script(self.path(file))))

    def _system(self, _: str, arguments: dict[str, Any]) -> None:
        self.report.out(f"Not run: {arguments['command']}")
        self._any_file_may_exist = True

    def _analyse(self, method: str, arguments: dict[str, Any]) -> None:
        analysis = next(each for each in arguments.values() if each is not self)
        if not isinstance(analysis, Mcmc):
            self.report.out(f"{method}: {analysis}. Its time is not estimated.")
            self._any_file_may_exist = True
            return
        if analysis.preface:
            self.report.out(analysis.preface.partition(". ")[2])  # without the version and seed
            analysis.preface = ""
        generations = arguments.get("generations")
        seconds, size = _pace(analysis, arguments.get("underPrior", False)), 0.0
        if method == "run":
            log_seconds, size = _logging(analysis)
            seconds += log_seconds
            self._promise(analysis)
        count = generations or 10_000
        memory = psutil.Process().memory_info().rss / MEGABYTE
        duration = timedelta(seconds=max(1, round(min(seconds * count, 1e13))))
        logs = f" and {size * count / MEGABYTE:,.1f} MB of logs" if size else ""
        needs = f"about {duration} on this machine, with {memory:,.0f} MB of memory{logs}"
        self.report.out(f"{method}: {'' if generations else 'every '}{count:,} generations take {needs}.")

    def _promise(self, analysis: Mcmc) -> None:
        places = [job.place for job in analysis.jobs] + [Place()] * (analysis.combine != "none")
        self._promised.update(analysis.output.path(place.of(file)) for file in analysis.filenames for place in places)


def _with_body(builtin: Builtin, body: Callable[[str, dict[str, Any]], None]) -> Builtin:
    """A built-in with the same signature, which hands its name and its arguments by label to `body`."""

    @functools.wraps(builtin.body)
    def stand_in(*positional: Any, **labelled: Any) -> None:
        body(builtin.name, dict(inspect.signature(builtin.body).bind(*positional, **labelled).arguments))

    return replace(builtin, body=stand_in)


def _pace(analysis: Mcmc, under_prior: bool) -> float:
    """Seconds for a generation, from ever longer trials. The first also loads the kernels, so it does not count."""
    analysis.burn_in(1, 0, under_prior, verbose=False)
    generations = 1
    while True:
        start = time.perf_counter()
        analysis.burn_in(generations, 0, under_prior, verbose=False)
        if (seconds := time.perf_counter() - start) >= TRIAL_SECONDS:
            return seconds / generations
        generations = int(generations * min(10, max(2, 1.2 * TRIAL_SECONDS / seconds)))


def _logging(analysis: Mcmc) -> tuple[float, float]:
    """The seconds and bytes that the monitors take for a generation. Runs format their rows in batches."""
    replicate, seconds, size = analysis.replicates[0], 0.0, 0.0
    now = replicate.chain.sampler.now()
    batch = replace(now, records=now.records.repeat(10, axis=0))
    for writer in replicate.writers:
        writer.rows(now)
        start = time.perf_counter()
        text = writer.rows(batch)
        share = len(analysis.replicates) / (len(batch) * writer.printgen)
        seconds += (time.perf_counter() - start) * share
        size += len(text) * share * bool(writer.filename)
    return seconds, size
