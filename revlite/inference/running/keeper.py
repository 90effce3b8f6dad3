"""Keeps an analysis: its logs, its checkpoints, and its place in a script that is resumed."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

from revlite.errors import RevError
from revlite.inference.running.job import Job
from revlite.inference.running.stages import History, Stage
from revlite.inference.storage.checkpoints import Saved, read_checkpoint, understood, write_checkpoint
from revlite.inference.storage.fingerprint import Fingerprint, fingerprint, require_same
from revlite.inference.storage.journal import Journal
from revlite.inference.storage.logs import Ending, Logs, reclaim
from revlite.inference.storage.output import Output

Parts = Mapping[Path, Sequence[Job]]  # the files of a script's own checkpoint, and the jobs in each
MOST_EARLIER_STATES = 10
MOST_NAMED = 4


class Keeper:
    """The journal's checkpoint is taken up as the script comes to each stage, so that what it reads between two
    stages is what it read the first time."""

    def __init__(self, kind: str, jobs: Sequence[Job], output: Output, journal: Journal | None) -> None:
        self.kind, self.jobs, self.output = kind, jobs, output
        self.history = History()
        self.logs = {job: Logs(output, self._before_append) for job in jobs}
        self.journal_file = journal.next_checkpoint() if journal else None
        self._journal = journal
        self._may_resume = bool(journal and journal.is_resumed)
        self._latest: Saved = {}  # the journal's checkpoint, until the script comes to its last stage
        self._has_rewound = False

    def reach(self, stage: Stage) -> bool:
        """Come to a stage, new or known. Says whether it has work left."""
        self._resume()
        history = self.history
        if stage.name not in (ahead := history.ahead):
            if self._latest:
                raise RevError(f"The script cannot be resumed: it now calls {stage.name}, where it called {ahead[0]}.")
            self._begin(stage)
            return True
        history.passed += ahead.index(stage.name) + 1
        if self._latest:
            self._replay(stage)
        has_work = not (history.ahead or history.is_finished)
        self.output.sink.note(
            f"Going on with {stage.name} from where it stopped."
            if has_work
            else f"Passed over {stage.name}, which had finished."
        )
        return has_work

    def initialize(self, parts: Parts, with_stages: bool) -> None:
        """Take up a checkpoint of the script's own, unless `--resume` has a later one."""
        self._resume()
        if self._latest:
            return
        checked = {path: self._read(path, jobs) for path, jobs in parts.items()}
        for path, saved in checked.items():
            self._restore_jobs(path, parts[path], saved)
            self.output.written.add(path)
            with understood(path):
                self.history = History.restored(saved) if with_stages else self.history
                parts[path][0].wake()
        self._mention_changed_moves()

    def save(self, parts: Parts, is_durable: bool) -> None:
        """Write the journal's checkpoint, and then any that the script names."""
        if not (self.journal_file or parts):
            return
        for logs in self.logs.values() if is_durable else ():
            logs.sync()
        saved = self._saved()
        if self.journal_file:
            write_checkpoint(self.journal_file, saved, is_durable)
        states = dict(zip(self.jobs, saved["jobs"], strict=True))
        for path, jobs in parts.items():
            self.output.set_aside(path)
            write_checkpoint(path, saved | {"jobs": [states[job] for job in jobs]})

    def _saved(self) -> Saved:
        jobs = [job.saved() | self.logs[job].saved() for job in self.jobs]
        return {"kind": self.kind, **self._fingerprint._asdict(), **self.history.saved(), "jobs": jobs}

    @functools.cached_property
    def _fingerprint(self) -> Fingerprint:
        return fingerprint(self.jobs[0].setup.recipe.model)

    @property
    def _endings(self) -> dict[str, Ending]:
        return {name: ending for logs in self.logs.values() for name, ending in logs.endings().items()}

    def _begin(self, stage: Stage) -> None:
        if self.journal_file and 0 < (count := len(self.history.stages)) <= MOST_EARLIER_STATES:
            write_checkpoint(_state_after(count, self.journal_file), self._saved(), is_durable=False)
        self.history.add(stage.name, max(0, *(job.generation for job in self.jobs)), self._endings)
        stage.begin()
        for job in self.jobs:
            job.rewind()

    def _before_append(self, path: Path) -> None:
        if self._journal and self.journal_file:
            self._journal.before_append(self.journal_file.name, path)

    def _resume(self) -> None:
        """Read the journal's checkpoint, and keep it if the logs that go with it are there."""
        path, self._may_resume = self.journal_file if self._may_resume else None, False
        if not (self._journal and path and path.is_file()):
            return
        saved = self._read(path, self.jobs)
        with understood(path):
            marks = [(name, mark) for job in saved["jobs"] for name, mark in Logs.marks_in(job).items()]
            history = History.restored(saved)
        for name, mark in marks:
            log = self.output.path(name)
            if not (mark.fits(self._journal.rewinder.whole(log)) or reclaim(self.output, log, mark)):
                self.output.sink.note(f"{name} has changed since its checkpoint, so its analysis starts again.")
                return
        self.history, self._latest = history, saved

    def _replay(self, stage: Stage) -> None:
        """Make the jobs and the logs what they were when the stage ended, or was stopped."""
        assert self.journal_file
        history, path = self.history, self.journal_file
        if history.ahead:
            try:
                earlier = read_checkpoint(_state_after(history.passed, path))
            except RevError:  # it was not kept, and only printed tables and plots depend on it
                earlier = self._latest
            self._restore_jobs(path, self.jobs, earlier)
            self._rewind(stage, history.endings[history.passed - 1])
            return
        saved, self._latest = self._latest, {}
        self._restore_jobs(path, self.jobs, saved)
        with understood(path):
            self.jobs[0].wake()
        self._mention_changed_moves()
        if history.is_finished:
            self._rewind(stage, self._endings)

    def _rewind(self, stage: Stage, endings: Mapping[str, Ending]) -> None:
        assert self._journal
        rewinder, files = self._journal.rewinder, {self.output.path(name): each for name, each in endings.items()}
        if lost := [path for path, ending in files.items() if not ending.fits(rewinder.whole(path))]:
            self.output.sink.note(f"{lost[0].name} was written anew after {stage.name}, and is read as it is now.")
            return
        for path, ending in files.items():
            self._has_rewound |= rewinder.rewind(path, ending.size, ending.footer)
        if self._has_rewound:
            stage.end()

    def _read(self, path: Path, jobs: Sequence[Job]) -> Saved:
        saved = read_checkpoint(path)
        with understood(path):
            require_same(saved, self._fingerprint, path)
            chains = len(jobs[0].setup.tempering.heats)
            theirs = max((len(job["ladder"]["chains"]) for job in saved["jobs"] if job["ladder"]), default=chains)
            if (saved["kind"], len(saved["jobs"]), theirs) != (self.kind, len(jobs), chains):
                shape = f"{saved['kind']}, with {len(saved['jobs'])} run(s) of {theirs} chain(s)"
                raise RevError(f"The checkpoint '{path}' is of another analysis: {shape}.")
        return saved

    def _restore_jobs(self, path: Path, jobs: Sequence[Job], saved: Saved) -> None:
        with understood(path):
            for job, state in zip(jobs, saved["jobs"], strict=True):
                job.restore(state)
                job.outbox.clear()
                if self._journal and not self._latest:
                    for name in Logs.marks_in(state):
                        self._journal.rewinder.put_back(self.output.path(name))
                self.logs[job].restore(state)

    def _mention_changed_moves(self) -> None:
        if changed := sorted(self.jobs[0].chain.changed_moves):
            named = ", ".join(changed[:MOST_NAMED]) + ", ..." * (len(changed) > MOST_NAMED)
            self.output.sink.note(
                f"The moves differ from the checkpoint's: {named}. "
                "Sampling goes on from its values, and a move that it lacks is tuned afresh."
            )


def _state_after(stages: int, journal_file: Path) -> Path:
    return journal_file.with_stem(f"{journal_file.stem}-{stages}")
