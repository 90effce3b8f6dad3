"""Gives a command's workspace its journal, for `--resume`, and its cluster."""

import contextlib
import functools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from revlite.errors import Quit, RevError
from revlite.inference.running.cluster import Cluster
from revlite.inference.storage.journal import Journal
from revlite.library.analyses import parcels
from revlite.library.analyses.sites import Runs
from revlite.shell.session import Session


@dataclass
class Outcome:
    has_ended: bool = False


@contextlib.contextmanager
def equipped(session: Session, command: Sequence[str], resume: bool, address: str | None) -> Iterator[Outcome]:
    """`command` is the script's name, expressions and arguments. Without one there is no journal."""
    outcome, journal = Outcome(), None
    with contextlib.ExitStack() as stack:
        if command:
            journal = Journal(session.sink, [command[0] and os.path.relpath(command[0]), *command[1:]], resume)
            stack.callback(lambda: journal.close(outcome.has_ended))
            if journal.seed is not None and session.seed not in (None, journal.seed):
                raise RevError(f"The run to resume had the seed {journal.seed}, not {session.seed}.")
            session.seed = session.seed if journal.seed is None else journal.seed
            journal.seed = session.load().seed
            journal.rewind_appended()
        runs = session.load().service(Runs)
        runs.journal = journal
        if address:
            cluster = Cluster(address, session.sink, functools.partial(parcels.pack, session.load()), parcels.unpack)
            runs.cluster = stack.enter_context(contextlib.closing(cluster))
        try:
            yield outcome
        except Quit:
            outcome.has_ended = True
            raise
