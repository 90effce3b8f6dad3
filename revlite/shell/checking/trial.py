"""Estimates the time, memory and logs of a stage of an analysis, from a short trial."""

import time
from collections.abc import Sequence
from datetime import timedelta

import psutil

from revlite.inference.running.job import Job
from revlite.inference.running.stages import FOR_EVER

MEGABYTE = 1e6
MOST_TURNS = 5  # for a trial that has not yet come through two generations
LONGEST = 1e13  # seconds, which a timedelta can still hold


def estimate(jobs: Sequence[Job], cores: int, seconds: float) -> str:
    """The first job is tried for about so many seconds. All that will be in memory together must be awake."""
    pace, size = _seconds_per_generation(jobs[0], seconds), _bytes_per_generation(jobs[0])
    work, span = sum(leg.last - leg.first for job in jobs for leg in job.legs), ""
    if work >= FOR_EVER // 2:
        work, span = 100_000 * len(jobs), " for every 100,000 generations"
    lanes = min(cores, len(jobs) * len(jobs[0].wake().chains))
    duration = timedelta(seconds=max(1, round(min(pace * work / lanes, LONGEST))))
    logs = f" and {size * work / MEGABYTE:,.1f} MB of logs" if size else ""
    memory = psutil.Process().memory_info().rss / MEGABYTE
    return f"about {duration}{logs}{span}, on {lanes} core{'s' * (lanes > 1)} with {memory:,.0f} MB of memory."


def _seconds_per_generation(job: Job, seconds: float) -> float:
    """In processor time. The first turn also loads kernels, and is left out."""
    job.turn(FOR_EVER, seconds / 3)
    done, start = _generations(job), time.thread_time()
    for _ in range(MOST_TURNS):
        job.outbox.clear()
        job.turn(FOR_EVER, seconds)
        if job.is_done or _generations(job) >= done + 2:
            break
    job.outbox.clear()
    return (time.thread_time() - start) / ((_generations(job) - done) or 1)


def _generations(job: Job) -> float:
    """Counted by proposals, since one generation of a large model takes longer than a trial."""
    samplers = [chain.sampler for chain in job.wake().chains]
    proposals = sum(int(sampler.counts[:, 0].sum()) for sampler in samplers)
    return proposals / (len(samplers) * int(samplers[0].schedule.length[0]) or 1)


def _bytes_per_generation(job: Job) -> float:
    """From the rows that the present state would give."""
    leg, now = job.legs[-1], job.wake().now()
    writers = [*job.writers, *leg.writers] if leg.is_logged else []
    return sum(len(writer.rows(now)) / writer.printgen for writer in writers if writer.filename)
