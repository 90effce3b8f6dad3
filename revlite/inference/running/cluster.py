"""A crew of dask.distributed workers. A turn depends only on a job's saved state, so a lost one is redone."""

import contextlib
import logging
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

from revlite import __version__
from revlite.errors import RevError, lacks_extra
from revlite.inference.running.crews import TURN_SECONDS
from revlite.inference.running.job import Job
from revlite.inference.storage.checkpoints import Saved
from revlite.inference.storage.logs import Piece
from revlite.sink import Sink

REMOTE_TURN_SECONDS = 5
SETUPS_IN_A_TURN = 20  # a turn lasts at least so many times as long as building its chains took
CONNECT_SECONDS = 10
WIDEST = 200  # jobs at once, each of which keeps its logs open


class Cluster:
    """`pack` turns a job into bytes, and `unpack` turns them back on a worker."""

    def __init__(self, address: str, sink: Sink, pack: Callable[[Any], bytes], unpack: Callable[[bytes], Any]) -> None:
        try:
            import distributed
        except ModuleNotFoundError:
            raise RevError(lacks_extra("--cluster", "cluster", "distributed")) from None
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs tracebacks of what we report
        self.address, self.sink, self.pack, self.unpack = address, sink, pack, unpack
        self._had_workers = True
        with self._connected():
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            self._watch_workers()

    def close(self) -> None:
        self._client.close()

    @property
    def width(self) -> int:
        with self._connected():
            return min(WIDEST, max(1, 2 * sum(self._client.nthreads().values())))

    def turns(self, jobs: Sequence[Job], until: int) -> Generator[None]:
        import distributed

        with self._connected():
            parcels = {job: self.pack((replace(job), job.saved())) for job in jobs}
            waiting = {
                self._client.submit(_turn, __version__, self.unpack, parcel, until, pure=False): job
                for job, parcel in parcels.items()
            }
        while waiting:
            with self._connected():
                with self._client.as_current(), contextlib.suppress(TimeoutError):
                    distributed.wait(list(waiting), TURN_SECONDS, "FIRST_COMPLETED")
                for future in [future for future in waiting if future.done()]:
                    job, (saved, outbox) = waiting.pop(future), future.result()
                    job.restore(saved)
                    job.outbox += outbox
                if waiting:
                    self._watch_workers()
            yield

    def _watch_workers(self) -> None:
        has_workers = bool(self._client.nthreads())
        if self._had_workers and not has_workers:
            self.sink.note(f"The scheduler at {self.address} has no workers. Runs will wait for one.")
        self._had_workers = has_workers

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker:
            raise RevError("Several workers in a row died while they ran this. They may need more memory.") from None
        except (OSError, CancelledError, ValueError) as error:
            reason = "the connection to its scheduler was lost." if isinstance(error, CancelledError) else error
            raise RevError(f"The cluster at {self.address} cannot be used: {reason}") from None


def _turn(version: str, unpack: Callable[[bytes], Any], parcel: bytes, until: int) -> tuple[Saved, list[Piece]]:
    if version != __version__:
        raise RevError(f"A worker has revlite {__version__}, and this is {version}. They must be the same.")
    began = time.monotonic()
    job, saved = unpack(parcel)
    job.restore(saved)
    job.wake()
    job.turn(until, max(REMOTE_TURN_SECONDS, SETUPS_IN_A_TURN * (time.monotonic() - began)))
    return job.saved(), job.outbox
