"""A workspace that leaves no trace: it writes to a scratch folder, and times analyses in place of running them."""

import contextlib
import functools
import inspect
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from revlite.errors import RevError, Source
from revlite.files import read_script
from revlite.graph.model import Model
from revlite.inference.analyses.mcmc import MCMC, Mcmc
from revlite.inference.chain import Recipe
from revlite.inference.running.analysis import Analysis
from revlite.inference.running.job import NOT_BEGUN
from revlite.inference.running.stages import Stage
from revlite.inference.start import find_start
from revlite.jit.cache import on_compile
from revlite.language.declare import Builtin
from revlite.language.workspace import Workspace
from revlite.library import registry
from revlite.library.analyses import marginal, mcmc, optimize, predictive
from revlite.library.analyses.sites import Runs, prepared
from revlite.library.workspace import descending, source
from revlite.shell.checking.trial import estimate
from revlite.sink import Sink

TRIAL_SECONDS, FULL_TRIALS = 0.3, 6  # further trials get ever shorter, as a loop may hold hundreds
COMPILE_SECONDS = 5.0
ANALYSES = (mcmc.mcmc, mcmc.mcmcmc, marginal.power_posterior)
WRITE_AFTER_A_RUN = (mcmc.initialize, marginal.join_stones, predictive.simulate, predictive.summarize)
NEED_A_REAL_RUN = (*WRITE_AFTER_A_RUN, optimize.optimize)
NEED_SAMPLES = ("summary", "plot", "plotSkyline")  # when they are given a run
NOT_TIMED = "Not timed: this machine has more to compile first. Add --precompile to do that now, for the run too."


class Unknowable(RevError):
    """Only a real run could give what is asked for."""


class _OutOfTime(Exception):
    """A kernel is missing, and compiling has had its time."""


class _Unbuilt:
    """Stands for an analysis whose kernels are missing, so that the arguments of its methods are still checked."""

    def __getattr__(self, name: str) -> NoReturn:
        raise Unknowable("This analysis is not compiled.")


class _NotesOnly(Sink):
    def __init__(self, sink: Sink) -> None:
        self.sink = sink

    def note(self, text: str) -> None:
        self.sink.note(text)


class Rehearsal(Workspace):
    """Estimates go to `report`, and what the script prints goes nowhere. `run_source` runs a sourced file.

    Unless it `compiles_all`, it does without a trial where compiling for one takes more than a few seconds.
    """

    def __init__(
        self, report: Sink, scratch: Path, seed: int | None, run_source: Callable[[Source], None], compiles_all: bool
    ) -> None:
        self.report, self.scratch, self.run_source, self.compiles_all = report, scratch, run_source, compiles_all
        self._promised: set[Path] = set()  # what a real run would have written
        self._any_file_may_exist = False
        self._compiling_since: float | None = None
        self._trials = 0
        real = registry()
        super().__init__(real.overridden(list(map(self._rehearsed, real.builtins))), _NotesOnly(report), seed=seed)
        self.service(Runs).rehearse = self._try_stage

    def destination(self, name: str) -> Path:
        return self.scratch.joinpath(*Path(os.path.abspath(super().path(name))).parts[1:])

    def path(self, name: str) -> Path:
        real, shadow = super().path(name), self.destination(name)
        is_written = shadow.is_file() or (shadow.is_dir() and not real.exists())
        may_come = self._any_file_may_exist and not is_written and not real.exists()
        if may_come or {shadow, real} & self._promised:
            raise Unknowable(f"Only a run writes '{name}'.")
        return shadow if is_written else real

    def promise(self, name: str) -> None:
        """A statement that did not run might have written this file, unless it is one of the script's inputs."""
        if self.destination(name).is_file() or not super().path(name).exists():
            self._promised.add(self.destination(name))

    def _rehearsed(self, builtin: Builtin) -> Builtin:
        if builtin.body is source:
            return _with_body(builtin, self._source)
        if builtin.name == "system":
            return _with_body(builtin, self._system)
        if builtin.body in ANALYSES:
            return _with_body(builtin, functools.partial(self._analysis, builtin.body))
        if builtin.body in NEED_A_REAL_RUN or (builtin.name in NEED_SAMPLES and MCMC in builtin.parameters[0].types):
            return _with_body(builtin, functools.partial(self._pass_over, builtin.body in WRITE_AFTER_A_RUN))
        return builtin

    def _source(self, file: str, **_: Any) -> None:
        with descending(self, file):
            self.run_source(Source(file, read_script(self.path(file))))

    def _system(self, command: str, **_: Any) -> None:
        self.report.out(f"Not run: {command}")
        self._any_file_may_exist = True

    def _pass_over(self, writes: bool, /, **_: Any) -> None:
        self._any_file_may_exist |= writes
        raise Unknowable("This needs a real run.")

    def _analysis(self, build: Callable[..., Analysis], /, **arguments: Any) -> Analysis | _Unbuilt:
        with self._compiling_briefly():
            return build(**arguments)
        setup, remarks = prepared(self, arguments["model"], arguments.get("monitors"), arguments.get("moves"))
        self.report.out("\n".join([f"{setup.recipe.model}.", *remarks]))
        with self._compiling_briefly():
            self._find_start(setup.recipe.model, arguments.get("ntries", Recipe.tries))
        self.report.out(NOT_TIMED)
        self._any_file_may_exist = True
        return _Unbuilt()

    def _find_start(self, model: Model, tries: int) -> None:
        """As a chain would, but without the densities that only run compiled."""
        uncompiled = []
        for node in model.stochastic:
            try:
                _ = node.law.density(node).value
            except _OutOfTime:
                uncompiled.append(node)
        if uncompiled:
            self.report.out(f"The density at the start is not checked for {', '.join(map(str, uncompiled[:5]))}.")
        model.ignored |= set(uncompiled)
        find_start(model, self.rng, tries)

    @contextlib.contextmanager
    def _compiling_briefly(self) -> Iterator[None]:
        """Leaves the block at a missing kernel, if some seconds have passed since the first one."""
        announce = on_compile.get()

        def allow() -> None:
            self._compiling_since = self._compiling_since or time.process_time()
            if not self.compiles_all and time.process_time() - self._compiling_since >= COMPILE_SECONDS:
                raise _OutOfTime
            announce()

        earlier = on_compile.set(allow)
        try:
            with contextlib.suppress(_OutOfTime):
                yield
        finally:
            on_compile.reset(earlier)

    def _try_stage(self, analysis: Analysis, stage: Stage) -> None:
        if analysis.preface:
            self.report.out(analysis.preface.partition(". ")[2])  # without the version and seed
            analysis.preface = ""
        for job in analysis.jobs:
            job.legs, job.generation = stage.legs(job), NOT_BEGUN
            job.rewind()
        if any(job.legs for job in analysis.jobs):
            self.report.out(f"{stage.name}: {self._estimate(analysis)}")
        if isinstance(analysis, Mcmc):
            names = [*analysis.filenames, *(job.place.of(name) for job in analysis.jobs for name in analysis.filenames)]
            self._promised.update(map(analysis.output.path, names))
        else:
            self._any_file_may_exist = True

    def _estimate(self, analysis: Analysis) -> str:
        jobs, cores = [job for job in analysis.jobs if job.legs], self.options.cores
        self._trials += 1
        with self._compiling_briefly():
            for job in jobs if analysis.stays_awake else jobs[:cores]:
                job.wake()
            return estimate(jobs, cores, TRIAL_SECONDS / max(1, self._trials - FULL_TRIALS))
        return NOT_TIMED


def _with_body(builtin: Builtin, body: Callable[..., Any]) -> Builtin:
    """A built-in with the same signature, which hands its arguments to `body` by name."""

    @functools.wraps(builtin.body)
    def stand_in(*positional: Any, **labelled: Any) -> Any:
        return body(**inspect.signature(builtin.body).bind(*positional, **labelled).arguments)

    return replace(builtin, body=stand_in)
