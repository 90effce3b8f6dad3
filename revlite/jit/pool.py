"""Threads that help compiled code through a list of tasks.

A caller posts its tasks at a *desk* and starts on them itself, so a late or absent helper only costs speed.
Each thread begins with the same tasks every time, whose data are still in its cache. A helper with nothing to do
watches the desks for about 0.2 ms and then sleeps, as it does while callers fill the cores. Helpers that keep
missing posts are short of cores, so they are left asleep for a while.
"""

import ctypes
import functools
import threading
import weakref
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from revlite.jit.atomics import call_c, read, replace, write
from revlite.jit.cache import address_of
from revlite.jit.kernels import kernel
from revlite.jit.kinds import Address, Dims, IntMatrix, Ints
from revlite.jit.memory import call
from revlite.jit.rows import Bound, function_address

LINE = 16  # words; each thing that threads contend for has a cache line of its own
DESK_TASKS = 128
SPINS = 400_000  # looks, after which a waiting thread sleeps
NAP_MICROSECONDS = 50
FOR_EVER = -1  # as a time to wait for a lock
CROWD_MEMORY = 256  # posts, for which callers that were seen together are expected to be so again

MISS_COST, MOST_DEBT = 8, 128  # in tasks; a miss is a post for which the first helper was asleep, or none came
REST = 4000  # tasks, for which the helpers are then left asleep

POSTS, CROWD, HELPERS = range(3)  # lines of the board
N_POSTS, STOPPED = range(2)  # in the line of posts
IDLE, READY, TAKEN = range(3)  # for STATUS
STATUS, ENTRY, ROW = range(3)  # in a task's line
N_TASKS = 1  # in a desk's first line, after its STATUS
ASLEEP, LOCK = range(2)  # in a helper's line
CALLERS, MEMORY, DEBT, RESTING = range(4)  # in the crowd's line


class Crew(NamedTuple):
    board: IntMatrix  # a line for POSTS, one for CROWD, and one for each thread from HELPERS on
    desks: Annotated[NDArray[np.int64], Dims(3)]  # each has a line of its own, and then one for each task
    acquire: Address
    release: Address


class Pool:
    """Helpers for callers that may use `threads` cores between them. Pass it for a `Crew`.

    The helpers start when it is first passed, and end when it is dropped.
    """

    def __init__(self, threads: int) -> None:
        self.threads = threads

    @functools.cached_property
    def arrays(self) -> Crew:
        api = ctypes.pythonapi  # Python's own locks are portable, and need no GIL
        new_lock = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", api))
        board = np.zeros((HELPERS + self.threads, LINE), np.int64)
        for line in board[HELPERS:]:  # thread 0 stands for the callers, whose lock is never released
            line[LOCK] = lock = new_lock()
            api.PyThread_acquire_lock(ctypes.c_void_p(lock), 0)
        functions = api.PyThread_acquire_lock_timed, api.PyThread_release_lock
        acquire, release = map(function_address, functions)
        crew = Crew(board, np.zeros((self.threads, 1 + DESK_TASKS, LINE), np.int64), acquire, release)
        address_of(_help)  # compiles here, where a failure is seen
        helpers = [threading.Thread(target=Bound(_help, crew, at), daemon=True) for at in range(1, self.threads)]
        for helper in helpers:
            helper.start()
        weakref.finalize(self, _stop, crew, helpers)
        return crew


def _stop(crew: Crew, helpers: list[threading.Thread]) -> None:
    crew.board[POSTS, STOPPED] = True
    release = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(crew.release)
    for line, helper in zip(crew.board[HELPERS + 1 :], helpers, strict=True):
        while helper.is_alive():
            if line[ASLEEP]:
                line[ASLEEP] = 0
                release(line[LOCK].item())
            helper.join(0.001)


@kernel
def run_in_turn(tasks: IntMatrix) -> None:
    """Each row of `tasks` is a `Task`."""
    for task in range(len(tasks)):
        call(tasks[task, 0], tasks[task, 1], 1)


@kernel
def run_shared(tasks: IntMatrix, crew: Crew) -> None:
    """As `run_in_turn`, for tasks that may run in any order and at the same time."""
    threads, place = len(crew.desks), 0
    while place < threads and not replace(crew.desks[place, 0], STATUS, IDLE, TAKEN):
        place += 1
    callers = _count_callers(crew.board[CROWD], place + 1)
    if callers >= threads or _is_resting(crew.board[CROWD], len(tasks)):
        run_in_turn(tasks)
    else:
        for start in range(0, len(tasks), DESK_TASKS):
            _post(tasks[start : start + DESK_TASKS], crew.desks[place], threads - callers, crew)
    if place < threads:
        write(crew.desks[place, 0], STATUS, IDLE)


@kernel
def _count_callers(crowd: Ints, seen: int) -> int:
    """The most callers that were lately seen at once. A race here only changes who does the work."""
    if seen >= crowd[CALLERS] or crowd[MEMORY] <= 0:
        if seen != crowd[CALLERS]:
            write(crowd, CALLERS, seen)
        write(crowd, MEMORY, CROWD_MEMORY)
    else:
        write(crowd, MEMORY, crowd[MEMORY] - 1)
    return max(seen, read(crowd, CALLERS))


@kernel
def _is_resting(crowd: Ints, n_tasks: int) -> bool:
    if crowd[DEBT] > MOST_DEBT:
        crowd[DEBT], crowd[RESTING] = 0, REST
    crowd[DEBT], crowd[RESTING] = max(crowd[DEBT] - n_tasks, 0), max(crowd[RESTING] - n_tasks, 0)
    return bool(crowd[RESTING] > 0)


@kernel
def _post(tasks: IntMatrix, desk: IntMatrix, helpers: int, crew: Crew) -> None:
    write(desk[0], N_TASKS, len(tasks))
    for task in range(len(tasks)):
        desk[1 + task, ENTRY], desk[1 + task, ROW] = tasks[task, 0], tasks[task, 1]
        write(desk[1 + task], STATUS, READY)
    write(crew.board[POSTS], N_POSTS, read(crew.board[POSTS], N_POSTS) + 1)
    for thread in range(1, 1 + min(helpers, (len(tasks) - 1) * (len(crew.desks) - helpers))):
        line = crew.board[HELPERS + thread]
        if read(line, ASLEEP) and replace(line, ASLEEP, 1, 0):
            call_c(crew.release, line[LOCK])
            crew.board[CROWD, DEBT] += MISS_COST * (thread == 1)
    if _work(desk, 0, len(crew.desks)) == len(tasks):
        crew.board[CROWD, DEBT] += MISS_COST
    spins = 0
    for task in range(len(tasks)):
        while read(desk[1 + task], STATUS) != IDLE:
            spins += 1
            if spins > SPINS:  # the helper may be waiting for this very core
                call_c(crew.acquire, crew.board[HELPERS, LOCK], NAP_MICROSECONDS, 0)


@kernel
def _work(desk: IntMatrix, thread: int, threads: int) -> int:
    """Do the thread's own tasks, and then, from the far end, any that are left. Returns their number."""
    count, worked = read(desk[0], N_TASKS), 0
    own = (count - thread + threads - 1) // threads
    for step in range(own + count):
        line = desk[1 + (thread + step * threads if step < own else own + count - 1 - step)]
        if read(line, STATUS) == READY and replace(line, STATUS, READY, TAKEN):
            call(line[ENTRY], line[ROW], 1)
            write(line, STATUS, IDLE)
            worked += 1
    return worked


@kernel
def _help(crew: Crew, thread: int) -> None:
    posts, line, threads = crew.board[POSTS], crew.board[HELPERS + thread], len(crew.desks)
    seen = spins = 0
    while not read(posts, STOPPED):
        spins += 1
        if read(posts, N_POSTS) != seen:
            seen = read(posts, N_POSTS)
            callers = read(crew.board[CROWD], CALLERS)
            for place in range(callers if thread + callers <= threads else 0):
                if _work(crew.desks[place], thread, threads):
                    spins = 0
        elif spins > SPINS:
            write(line, ASLEEP, 1)
            call_c(crew.acquire, line[LOCK], FOR_EVER, 0)
            spins = 0
