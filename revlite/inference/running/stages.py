"""The calls of `burnin` and `run` that a script makes, and how far an analysis has come through them."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from revlite.errors import RevError
from revlite.inference.running.job import Job, Leg
from revlite.inference.storage.checkpoints import Saved, whole
from revlite.inference.storage.logs import Ending

FOR_EVER = 1 << 61
Rounds = Iterator[tuple[Sequence[Job], int]]  # the jobs that take a turn, and the generation that they stop at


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
    end: Callable[[], None] = lambda: None  # writes the files that are made from the logs


@dataclass
class History:
    """The stages that were begun, so that a script can pass over them and finish the last."""

    stages: list[str] = field(default_factory=list)
    endings: list[dict[str, Ending]] = field(default_factory=list)  # by file, for each stage but the last
    passed: int = 0  # how many the script has come to
    is_finished: bool = True  # the last stage, which the rest describes
    first: int = 0  # its first generation
    began: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        """Spent in the last stage, before a checkpoint too."""
        return time.monotonic() - self.began

    @property
    def ahead(self) -> list[str]:
        return self.stages[self.passed :]

    def add(self, name: str, first: int, endings: dict[str, Ending]) -> None:
        """`endings` are those that the stage before has left."""
        if self.stages:
            self.endings.append(endings)
        self.stages.append(name)
        self.passed, self.is_finished, self.first, self.began = len(self.stages), False, first, time.monotonic()

    def saved(self) -> Saved:
        last = {"finished": self.is_finished, "first": self.first, "seconds": self.seconds}
        return {"stages": self.stages, "endings": self.endings} | last

    @classmethod
    def restored(cls, saved: Saved) -> "History":
        stages, began = list(saved["stages"]), time.monotonic() - saved["seconds"]
        listed = saved.get("endings", [{}] * (len(stages) - 1))
        endings = [{name: Ending(*each) for name, each in files.items()} for files in listed]
        return cls(stages, endings, 0, saved["finished"], whole(saved["first"]), began)
