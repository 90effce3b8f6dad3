"""Who works on jobs. The samples are the same for every crew."""

import contextvars
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

from revlite.inference.running.job import Job

TURN_SECONDS = 0.2


class Crew(Protocol):
    @property
    def width(self) -> int:
        """How many jobs keep it busy."""

    def turns(self, jobs: Sequence[Job], until: int) -> Generator[None]:
        """Give each job a turn. Several times a second, yield while no job is changing."""


@dataclass
class Threads:
    width: int

    def turns(self, jobs: Sequence[Job], until: int) -> Generator[None]:
        for job in jobs:
            if job.is_asleep:
                job.wake()  # on this thread, since it reads the model that the jobs share
                yield
        workers = min(self.width, len(jobs))

        def work(job: Job) -> None:
            job.turn(until, TURN_SECONDS * workers / len(jobs), self.width // workers)

        if workers == 1:
            for job in jobs:
                work(job)
        else:
            with ThreadPoolExecutor(workers) as pool:
                turns = [pool.submit(contextvars.copy_context().run, work, job) for job in jobs]
            for turn in turns:
                turn.result()
        yield
