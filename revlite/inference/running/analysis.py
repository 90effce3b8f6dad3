"""What all analyses do alike: give their jobs turns, deliver their text, answer signals, and choose when to save."""

import contextlib
import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from signal import SIGTERM

from revlite.errors import RevError
from revlite.inference.running.crews import Crew
from revlite.inference.running.interrupts import deferred_signals
from revlite.inference.running.job import Job, Setup
from revlite.inference.running.keeper import Keeper, Parts
from revlite.inference.running.stages import FOR_EVER, History, Rounds, Saving, Stage
from revlite.inference.storage.journal import LONG_SECONDS, Journal
from revlite.inference.storage.output import Output, WriteError, reserved
from revlite.sink import Sink

SAVING_SHARE = 0.05  # of the time, at most, for checkpoints that are not due yet


@dataclass(frozen=True)
class Site:
    """Where an analysis runs."""

    output: Output
    crew: Crew
    journal: Journal | None = None
    rehearse: Callable[["Analysis", Stage], None] | None = None  # takes the place of each stage, in a check


class Analysis:
    kind = ""
    stays_awake = False  # whether jobs keep their chains between stages
    is_open_ended = False  # whether a run after a stop adds generations, rather than finish the one that was stopped

    def __init__(self, setup: Setup, site: Site, jobs: Sequence[Job]) -> None:
        self.setup, self.site, self.jobs = setup, site, jobs
        self.recipe, self.output = setup.recipe, site.output
        self.preface = ""  # opens the first stage
        self.keeper = Keeper(self.kind, jobs, site.output, site.journal)
        self._saved_at, self._saving_seconds = time.monotonic(), 0.0
        self._done = 0  # generations of all jobs in the present stage
        self.filenames = [writer.filename for writer in jobs[0].writers if writer.filename]
        self.tables = {writer.filename: writer.separator for writer in jobs[0].writers if writer.separator}
        self.require_distinct(self.filenames)

    @property
    def history(self) -> History:
        return self.keeper.history

    def require_distinct(self, filenames: Sequence[str]) -> None:
        paths = [self.output.path(self.jobs[0].place.of(filename)) for filename in filenames]
        if repeated := [path for path in paths if paths.count(path) > 1]:
            raise RevError(f"Two monitors or checkpoints write to '{repeated[0].name}'. Give each its own file.")

    def initialize(self, filename: str) -> None:
        self.keeper.initialize(self.checkpoint_parts(filename), with_stages=not self.is_open_ended)

    def checkpoint_parts(self, filename: str) -> Parts:
        return {self.output.path(filename): self.jobs}

    def perform(self, stage: Stage) -> bool:
        """Says whether there was anything left to do."""
        self.require_distinct([*self.filenames, stage.saving.filename] if stage.saving.filename else [])
        if self.site.rehearse:
            self.site.rehearse(self, stage)
            return False
        if self.preface:
            self.output.sink.note(self.preface if stage.label else self.preface.partition("\n")[0])
            self.preface = ""
        try:
            if has_work := self.keeper.reach(stage):
                self._work_safely(stage)
        except WriteError as error:
            way = "run the script again with --resume" if self.keeper.journal_file else "run again"
            raise RevError(f"{error.message} When that is put right, {way} to go on.") from None
        return has_work

    def save(self, filename: str = "", is_durable: bool = True) -> None:
        """The journal's checkpoint, and the script's own if it has a `filename`."""
        began = time.monotonic()
        self.keeper.save(self.checkpoint_parts(filename) if filename else {}, is_durable)
        self._saved_at = time.monotonic()
        self._saving_seconds = self._saved_at - began

    def _work_safely(self, stage: Stage) -> None:
        for job in self.jobs:
            job.legs = stage.legs(job)
        with deferred_signals() as signals, contextlib.ExitStack() as locks:
            try:
                for path in self.checkpoint_parts(stage.saving.filename) if stage.saving.filename else ():
                    locks.enter_context(reserved(path))
                self._work(stage, signals)
            finally:
                if not (self.history.is_finished or self.is_open_ended):
                    self.history.passed -= 1  # the same call will finish it
                for logs in self.keeper.logs.values():
                    logs.close()

    def _work(self, stage: Stage, signals: list[int]) -> None:
        total = sum(leg.last - leg.first for job in self.jobs for leg in job.legs)
        sink, saving, journal = self.output.sink if stage.label else Sink(), stage.saving, self.site.journal
        self._saved_at = max(self._saved_at, time.monotonic() - LONG_SECONDS / 2)
        self._deliver(self.jobs)
        self._done = sum(job.work_done for job in self.jobs)
        with sink.progress(stage.label, total if total < FOR_EVER // 2 else 0) as show:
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
        self.history.is_finished = True
        if journal and self._is_worth_saving:
            self.save(is_durable=journal.is_long)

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
            self.keeper.logs[job].deliver(job.outbox)
            if job.is_done:
                self.keeper.logs[job].close()

    def _stop(self, saving: Saving, is_terminated: bool) -> None:
        is_valuable = is_terminated or self.history.seconds >= LONG_SECONDS
        self.save(filename := saving.filename or (self._timed_file(saving) if is_valuable else ""))
        if self.keeper.journal_file:
            self.output.sink.note("Stopped with a checkpoint. To go on, run the same command with --resume.")
        elif filename:
            self.output.sink.note(f'Stopped with a checkpoint, for initializeFromCheckpoint("{filename}").')

    def _timed_file(self, saving: Saving) -> str:
        """With no journal and no file of the script's own, checkpoints go beside the first log."""
        has_journal = bool(self.keeper.journal_file)
        if saving.filename:
            return "" if saving.interval and has_journal else saving.filename
        return f"{self.filenames[0]}.ckp" if self.filenames and not has_journal else ""

    @property
    def _is_worth_saving(self) -> bool:
        return self._saving_seconds <= SAVING_SHARE * (time.monotonic() - self._saved_at)
