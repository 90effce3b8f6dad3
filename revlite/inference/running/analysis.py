"""What all analyses do alike: give their jobs turns, write their logs, answer signals, and go on from a checkpoint."""

import contextlib
import functools
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from signal import SIGTERM

from revlite.errors import RevError
from revlite.inference.running.crews import Crew
from revlite.inference.running.interrupts import deferred_signals
from revlite.inference.running.job import Job, Leg, Place, Setup
from revlite.inference.storage.checkpoints import Saved, read_checkpoint, understood, whole, write_checkpoint
from revlite.inference.storage.fingerprint import Fingerprint, fingerprint, require_same
from revlite.inference.storage.journal import LONG_SECONDS, Journal
from revlite.inference.storage.logs import Logs, reclaim
from revlite.inference.storage.output import Output, WriteError, reserved
from revlite.sink import Sink

FOR_EVER = 1 << 61
SAVING_SHARE = 0.05  # of the time, at most, for checkpoints that are not due yet
Rounds = Iterator[tuple[Sequence[Job], int]]  # the jobs that take a turn, and the generation that they stop at


@dataclass(frozen=True)
class Site:
    """Where an analysis runs."""

    output: Output
    crew: Crew
    journal: Journal | None = None
    rehearse: Callable[["Analysis", "Stage"], None] | None = None  # takes the place of each stage, in a check


@dataclass(frozen=True)
class Saving:
    """A script's `checkpointFile` and `checkpointInterval`."""

    filename: str = ""
    interval: int = 0

    def __post_init__(self) -> None:
        if self.interval and not self.filename:
            raise RevError("A checkpointInterval needs a checkpointFile.")


NO_FILE = Saving()


@dataclass(frozen=True)
class Stage:
    """One call of `burnin` or `run`. Its `name` tells it from other calls; without a `label` it shows no progress."""

    name: str
    label: str
    legs: Callable[[Job], Sequence[Leg]]
    saving: Saving = NO_FILE
    rounds: Callable[[], Rounds] | None = None
    begin: Callable[[], None] = lambda: None  # unless it goes on from a checkpoint
    end: Callable[[], None] = lambda: None


class Analysis:
    """A checkpoint lists the stages that were begun, so that a script can pass over them and finish the last."""

    kind = ""
    stays_awake = False  # whether jobs keep their chains between stages

    def __init__(self, setup: Setup, site: Site, jobs: Sequence[Job]) -> None:
        self.setup, self.site, self.jobs = setup, site, jobs
        self.recipe, self.output = setup.recipe, site.output
        self.preface = ""  # opens the first stage
        self.first = 0  # the generation at which the last stage began
        self.logs = {job: Logs(site.output, self._before_append) for job in jobs}
        self._stages: list[str] = []
        self._passed, self._is_finished = 0, True
        self._journal_file = site.journal.next_checkpoint() if site.journal else None
        self._may_resume = bool(site.journal and site.journal.is_resumed)
        self._is_replaying = False
        self._began = self._saved_at = time.monotonic()
        self._saving_seconds = 0.0
        self._done = 0  # generations of all jobs in the present stage
        self.filenames = [writer.filename for writer in jobs[0].writers if writer.filename]
        self.tables = {writer.filename: writer.separator for writer in jobs[0].writers if writer.separator}
        self.require_distinct(self.filenames)

    @property
    def seconds(self) -> float:
        """Spent in the present stage, before a checkpoint too."""
        return time.monotonic() - self._began

    def require_distinct(self, filenames: Sequence[str]) -> None:
        paths = [self.output.path(self.jobs[0].place.of(filename)) for filename in filenames]
        if repeated := [path for path in paths if paths.count(path) > 1]:
            raise RevError(f"Two monitors or checkpoints write to '{repeated[0].name}'. Give each its own file.")

    def initialize(self, filename: str) -> None:
        """Take up a checkpoint of the script's own, unless `--resume` has a later one."""
        self._resume()
        if self._is_replaying and self._passed < len(self._stages):
            return
        parts = [(self.output.path(place.of(filename)), jobs) for place, jobs in self._checkpoint_parts()]
        for path, jobs, saved in [(path, jobs, self._read(path, jobs)) for path, jobs in parts]:
            self._restore(path, jobs, saved)
            self.output.written.add(path)
        self._is_replaying = False

    def perform(self, stage: Stage) -> bool:
        """Says whether there was anything left to do."""
        self.require_distinct([*self.filenames, stage.saving.filename] if stage.saving.filename else [])
        if self.site.rehearse:
            self.site.rehearse(self, stage)
            return False
        self._resume()
        if self.preface:
            self.output.sink.note(self.preface if stage.label else self.preface.partition("\n")[0])
            self.preface = ""
        if not self._reach(stage):
            self.output.sink.note(f"Passed over {stage.name}, which had finished.")
            return False
        for job in self.jobs:
            job.legs = stage.legs(job)
        with deferred_signals() as signals, contextlib.ExitStack() as locks:
            try:
                for place, _ in self._checkpoint_parts() if stage.saving.filename else ():
                    locks.enter_context(reserved(self.output.path(place.of(stage.saving.filename))))
                self._work(stage, signals)
            except WriteError as error:
                way = "run the script again with --resume" if self._journal_file else "run again"
                raise RevError(f"{error.message} When that is put right, {way} to go on.") from None
            finally:
                if not self._is_finished:
                    self._leave_unfinished()
                for logs in self.logs.values():
                    logs.close()
        return True

    def save(self, filename: str = "", is_durable: bool = True) -> None:
        """Write the journal's checkpoint, and then any that the script names."""
        began = self._saved_at = time.monotonic()
        if not (self._journal_file or filename):
            return
        for logs in self.logs.values() if is_durable else ():
            logs.sync()
        jobs = {job: job.saved() | {"logs": self.logs[job].saved()} for job in self.jobs}
        saved = {"kind": self.kind, "model": self._fingerprint, "stages": self._stages, "finished": self._is_finished}
        saved |= {"first": self.first, "seconds": self.seconds}
        if self._journal_file:
            write_checkpoint(self._journal_file, saved | {"jobs": list(jobs.values())}, is_durable)
        for place, part in self._checkpoint_parts() if filename else ():
            self.output.set_aside(path := self.output.path(place.of(filename)))
            write_checkpoint(path, saved | {"jobs": [jobs[job] for job in part]})
        self._saved_at = time.monotonic()
        self._saving_seconds = self._saved_at - began

    def _checkpoint_parts(self) -> list[tuple[Place, Sequence[Job]]]:
        return [(Place(), self.jobs)]

    def _leave_unfinished(self) -> None:
        """The same call will finish it."""
        self._passed = len(self._stages) - 1

    def _reach(self, stage: Stage) -> bool:
        ahead = self._stages[self._passed :]
        if stage.name in ahead:
            self._passed += ahead.index(stage.name) + 1
            if self._passed < len(self._stages) or self._is_finished:
                return False
            self.output.sink.note(f"Going on with {stage.name} from where it stopped.")
            return True
        if ahead and self._is_replaying:
            raise RevError(f"The script cannot be resumed: it now calls {stage.name}, where it called {ahead[0]}.")
        self._stages.append(stage.name)
        self._passed, self._is_finished, self._is_replaying = len(self._stages), False, False
        self.first, self._began = max(0, *(job.generation for job in self.jobs)), time.monotonic()
        stage.begin()
        for job in self.jobs:
            job.rewind()
        return True

    def _work(self, stage: Stage, signals: list[int]) -> None:
        total = sum(leg.last - leg.first for job in self.jobs for leg in job.legs)
        sink, saving = self.output.sink if stage.label else Sink(), stage.saving
        self._saved_at = max(self._saved_at, time.monotonic() - LONG_SECONDS / 2)
        self._deliver(self.jobs)
        self._done = sum(job.work_done for job in self.jobs)
        with sink.progress(stage.label, total * (total < FOR_EVER // 2)) as show:
            for jobs, until in stage.rounds() if stage.rounds else self._batches(saving):
                elsewhere = self._done - sum(job.work_done for job in jobs)
                with contextlib.closing(self.site.crew.turns(jobs, until)) as turns:
                    for _ in turns:
                        self._deliver(jobs)
                        show(elsewhere + sum(job.work_done for job in jobs))
                        if signals:
                            return self._stop(saving, is_terminated=SIGTERM in signals)
                        if time.monotonic() - self._saved_at >= LONG_SECONDS:
                            self.save(self._timed_file(saving))
                self._done = elsewhere + sum(job.work_done for job in jobs)
        stage.end()
        self._is_finished = True
        if self._journal_file and self._is_worth_saving:
            self.save(is_durable=self.seconds >= LONG_SECONDS)

    def _batches(self, saving: Saving) -> Rounds:
        """A few jobs at a time, so that only those hold memory."""
        waiting, jobs, due = (job for job in self.jobs if not job.is_done), list[Job](), 0
        while jobs := [*jobs, *itertools.islice(waiting, max(0, self.site.crew.width - len(jobs)))]:
            yield jobs, FOR_EVER
            for job in jobs:
                if job.is_done and not self.stays_awake:
                    job.sleep()
            jobs = [job for job in jobs if not job.is_done]
            if saving.interval and self._done >= due and self._is_worth_saving:
                self.save(saving.filename)
                due = self._done + saving.interval
        if saving.filename:
            self.save(saving.filename)

    def _deliver(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            self.logs[job].deliver(job.outbox)
            if job.is_done:
                self.logs[job].close()

    def _stop(self, saving: Saving, is_terminated: bool) -> None:
        filename = saving.filename or self._timed_file(saving) * (is_terminated or self.seconds >= LONG_SECONDS)
        self.save(filename)
        if self._journal_file:
            self.output.sink.note("Stopped with a checkpoint. To go on, run the same command with --resume.")
        elif filename:
            self.output.sink.note(f'Stopped with a checkpoint, for initializeFromCheckpoint("{filename}").')

    def _timed_file(self, saving: Saving) -> str:
        """With no journal and no file of the script's own, checkpoints go beside the first log."""
        if saving.filename:
            return "" if saving.interval and self._journal_file else saving.filename
        return f"{self.filenames[0]}.ckp" if self.filenames and not self._journal_file else ""

    @property
    def _is_worth_saving(self) -> bool:
        return self._saving_seconds <= SAVING_SHARE * (time.monotonic() - self._saved_at)

    @functools.cached_property
    def _fingerprint(self) -> Fingerprint:
        return fingerprint(self.recipe.model)

    def _before_append(self, path: Path) -> None:
        if self.site.journal and self._journal_file:
            self.site.journal.before_append(self._journal_file.name, path)

    def _resume(self) -> None:
        """Take up the journal's checkpoint, if the logs that go with it are there."""
        path, self._may_resume = self._journal_file if self._may_resume else None, False
        if not (path and path.is_file()):
            return
        saved = self._read(path, self.jobs)
        with understood(path):
            marks = [(name, mark) for job in saved["jobs"] for name, mark in Logs.marks_in(job["logs"]).items()]
        if lost := next((name for name, mark in marks if not reclaim(self.output, self.output.path(name), mark)), ""):
            self.output.sink.note(f"{lost} has changed since its checkpoint, so its analysis starts again.")
        else:
            self._restore(path, self.jobs, saved)
            self._is_replaying = True

    def _read(self, path: Path, jobs: Sequence[Job]) -> Saved:
        saved = read_checkpoint(path)
        with understood(path):
            require_same(saved["model"], self._fingerprint, path)
            chains = len(self.setup.tempering.heats)
            theirs = max((len(job["ladder"]["chains"]) for job in saved["jobs"] if job["ladder"]), default=chains)
            if (saved["kind"], len(saved["jobs"]), theirs) != (self.kind, len(jobs), chains):
                shape = f"{saved['kind']}, with {len(saved['jobs'])} run(s) of {theirs} chain(s)"
                raise RevError(f"The checkpoint '{path}' is of another analysis: {shape}.")
        return saved

    def _restore(self, path: Path, jobs: Sequence[Job], saved: Saved) -> None:
        with understood(path):
            for job, state in zip(jobs, saved["jobs"], strict=True):
                job.restore(state)
                job.outbox.clear()
                self.logs[job].restore(state["logs"])
            self._stages, self._passed, self._is_finished = list(saved["stages"]), 0, saved["finished"]
            self.first, self._began = whole(saved["first"]), time.monotonic() - saved["seconds"]
            jobs[0].wake()
