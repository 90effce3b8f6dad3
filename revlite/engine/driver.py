"""The one compiled loop. It walks integer tables and calls kernels by address, so it suits every model."""

from math import inf, isfinite
from typing import NamedTuple

from revlite.engine.gauges import Gauges, measure
from revlite.engine.instructions import LIKELIHOOD, PRIOR, VALUE
from revlite.engine.proposal import ACCEPT_AS_EVALUATED
from revlite.jit import IntMatrix, Ints, Matrix, Rng, Vector, kernel
from revlite.jit.memory import CHANGED, UNCHANGED, WORD, call, load_float, load_int, store

# A step is one call of an entry point. Steps are reached by address, and these are their fields' offsets. A step's
# results are listed from SAVES, and the steps that read them from SUCCESSORS. GAIN is the change in its log densities.
ENTRY, ROWS, COUNT, ROLE, SAVES, SAVES_END, SUCCESSORS, SUCCESSORS_END = range(0, 8 * WORD, WORD)
COMMIT, COMMIT_ROW, ROLLBACK, ROLLBACK_ROW, IS_DIRTY, HAS_RUN, GAIN, STEP = range(8 * WORD, 16 * WORD, WORD)
# A result: the addresses of its value and of the committed copy, and its size in words.
NOW, KEPT, SIZE, SAVE = range(0, 4 * WORD, WORD)
# A move's steps: those that prepare its operands from FIRST, the proposal itself at OWN, then those it affects.
FIRST, OWN, END, TRIED, ACCEPTED = range(5)
# The last two moves propose nothing: one computes what only monitors read, and the other everything.
FOR_MONITORS, FOR_START = -2, -1
# The counters. A fault is an entry point's status, or CYCLE, and stops the driver at FAULTY_STEP.
GENERATION, PROPOSAL, MOVE, RECORDED, FAULT, FAULTY_STEP, COUNTERS = range(7)
NO_FAULT, CYCLE, MOST_ROUNDS = UNCHANGED, -1, 1_000_000
RECORD_HEADER = 3  # the generation, then the log prior and likelihood, at the index of their role


class Tables(NamedTuple):
    moves: IntMatrix
    heats: Vector  # by role
    counters: Ints


class Schedule(NamedTuple):
    """A fixed `order` of moves, or else Walker's alias table for drawing one by weight."""

    order: Ints
    keep: Vector
    alias: Ints
    length: Ints  # proposals in a generation


class Recorder(NamedTuple):
    periods: Ints
    densities: IntMatrix  # address and role
    watched: IntMatrix  # address and size
    records: Matrix


@kernel(inline=True)
def _run(step: int, counters: Ints) -> int:
    status = call(load_int(step + ENTRY), load_int(step + ROWS), load_int(step + COUNT))
    if status != UNCHANGED and status != CHANGED:
        counters[FAULT], counters[FAULTY_STEP] = status, step
    return status


@kernel(inline=True)
def _mark_successors(step: int, following: int) -> int:
    """Returns the step to go on at: `following`, unless a cycle leads further back."""
    at, end = load_int(step + SUCCESSORS), load_int(step + SUCCESSORS_END)
    while at < end:
        store(load_int(at) + IS_DIRTY, 1)
        following = min(following, load_int(at))
        at += WORD
    return following


@kernel(inline=True)
def _gain(step: int) -> float:
    save, end, gain = load_int(step + SAVES), load_int(step + SAVES_END), 0.0
    while save < end:
        gain += load_float(load_int(save + NOW)) - load_float(load_int(save + KEPT))
        save += SAVE
    return gain


@kernel(inline=True)
def _evaluate(own: int, end: int, heats: Vector, counters: Ints) -> float:
    step, rounds = _mark_successors(own, own + STEP), 0
    while step < end:
        following = step + STEP
        if load_int(step + IS_DIRTY):
            store(step + IS_DIRTY, 0)
            store(step + HAS_RUN, 1)
            status = _run(step, counters)
            if status == CHANGED:
                following = _mark_successors(step, following)
            elif status != UNCHANGED:
                return -inf
            if load_int(step + ROLE) != VALUE:
                gain = _gain(step)
                store(step + GAIN, gain)
                if not isfinite(gain):
                    store(step + IS_DIRTY, 1)
                    return -inf
            if following <= step:
                rounds += 1
                if rounds > MOST_ROUNDS:
                    counters[FAULT], counters[FAULTY_STEP] = CYCLE, step
                    return -inf
        step = following
    step, ratio = own + STEP, 0.0
    while step < end:
        if load_int(step + ROLE) != VALUE and load_int(step + HAS_RUN):
            ratio += heats[load_int(step + ROLE)] * load_float(step + GAIN)
        step += STEP
    return ratio


@kernel
def evaluate(tables: Tables) -> float:
    """The heated log posterior ratio of the present move. Only steps whose inputs have changed run."""
    move = tables.counters[MOVE]
    return _evaluate(tables.moves[move, OWN], tables.moves[move, END], tables.heats, tables.counters)


@kernel
def _settle(step: int, end: int, is_accepted: bool) -> None:
    """Commit or roll back what a move has touched, from its own step on."""
    hook, source, target = (COMMIT, NOW, KEPT) if is_accepted else (ROLLBACK, KEPT, NOW)
    store(step + HAS_RUN, 1)
    while step < end:
        store(step + IS_DIRTY, 0)
        if load_int(step + HAS_RUN):
            store(step + HAS_RUN, 0)
            if load_int(step + hook):
                call(load_int(step + hook), load_int(step + hook + WORD), 1)
            save, last = load_int(step + SAVES), load_int(step + SAVES_END)
            while save < last:
                _copy(load_int(save + source), load_int(save + target), load_int(save + SIZE))
                save += SAVE
        step += STEP


@kernel(inline=True)
def _copy(source: int, target: int, size: int) -> None:
    if size == 1:
        store(target, load_int(source))
    else:
        for word in range(size):
            store(target + word * WORD, load_int(source + word * WORD))


@kernel(inline=True)
def _try_move(tables: Tables, gauges: Gauges, move: int, rng: Rng) -> None:
    tables.counters[MOVE] = move
    step, own, end = tables.moves[move, FIRST], tables.moves[move, OWN], tables.moves[move, END]
    while step <= own:
        _run(step, tables.counters)
        step += STEP
    ln_hastings = load_float(load_int(load_int(own + ROWS)))
    is_accepted = ln_hastings == ACCEPT_AS_EVALUATED
    if not is_accepted and ln_hastings > -inf:
        ratio = _evaluate(own, end, tables.heats, tables.counters) + ln_hastings
        is_accepted = ratio >= 0 or ratio > -rng.standard_exponential()
    measure(gauges, move, is_accepted)
    _settle(own, end, is_accepted)
    tables.moves[move, TRIED] += 1
    tables.moves[move, ACCEPTED] += is_accepted


@kernel(inline=True)
def _next_move(schedule: Schedule, proposal: int, rng: Rng) -> int:
    if len(schedule.order):
        return int(schedule.order[proposal])
    if len(schedule.keep) == 1:
        return 0
    draw = rng.random() * len(schedule.keep)
    move = int(draw)
    return move if draw - move < schedule.keep[move] else int(schedule.alias[move])


@kernel
def _compute(tables: Tables, move: int) -> bool:
    """Run one of the moves that propose nothing."""
    tables.counters[MOVE] = move
    is_possible = evaluate(tables) > -inf
    _settle(tables.moves[move, OWN], tables.moves[move, END], is_possible)
    return is_possible


@kernel
def _record(tables: Tables, recorder: Recorder) -> None:
    _compute(tables, FOR_MONITORS)
    record = recorder.records[tables.counters[RECORDED]]
    tables.counters[RECORDED] += 1
    record[0], record[PRIOR], record[LIKELIHOOD] = tables.counters[GENERATION], 0.0, 0.0
    for at in range(len(recorder.densities)):
        record[recorder.densities[at, 1]] += load_float(recorder.densities[at, 0])
    column = RECORD_HEADER
    for at in range(len(recorder.watched)):
        for word in range(recorder.watched[at, 1]):
            record[column] = load_float(recorder.watched[at, 0] + word * WORD)
            column += 1


@kernel(inline=True)
def _next_due(periods: Ints, generation: int) -> int:
    due = 1 << 62
    for period in periods:
        due = min(due, (generation // period + 1) * period)
    return due


START, RECORD, SAMPLE = range(3)


@kernel
def drive(tables: Tables, schedule: Schedule, gauges: Gauges, recorder: Recorder, rng: Rng, order: Ints) -> bool:
    """Obey an `order`: START computes everything and says whether the density is positive; RECORD records now; and
    SAMPLE, followed by a last generation and a number of proposals, runs until either is reached or records are full.
    """
    counters = tables.counters
    if order[0] == START:
        return _compute(tables, FOR_START)
    if order[0] == RECORD:
        _record(tables, recorder)
        return True
    budget, due = order[2], _next_due(recorder.periods, counters[GENERATION])
    while counters[GENERATION] < order[1] and budget > 0 and counters[FAULT] == NO_FAULT:
        budget -= 1
        if counters[PROPOSAL] < schedule.length[0]:
            _try_move(tables, gauges, _next_move(schedule, counters[PROPOSAL], rng), rng)
            counters[PROPOSAL] += 1
        if counters[PROPOSAL] >= schedule.length[0]:
            counters[PROPOSAL] = 0
            counters[GENERATION] += 1
            if counters[GENERATION] == due:
                _record(tables, recorder)
                due = _next_due(recorder.periods, due)
                if counters[RECORDED] == len(recorder.records):
                    break
    return True
