"""The one compiled loop. It walks integer tables and calls kernels by address, so it suits every model."""

from math import inf, isfinite
from typing import NamedTuple

from revlite.engine.instructions import LIKELIHOOD, PRIOR, VALUE
from revlite.engine.proposal import ACCEPT_AS_EVALUATED
from revlite.jit import IntMatrix, Ints, Matrix, Rng, Vector, kernel
from revlite.jit.memory import CHANGED, UNCHANGED, WORD, call, load_float, load_int, store

# A step is one call of an entry point. Its results are listed in `saves`, and its readers in `successors`.
ENTRY, ROWS, COUNT, ROLE, SAVES, SAVES_END, SUCCESSORS, SUCCESSORS_END = range(8)
COMMIT, COMMIT_ROW, ROLLBACK, ROLLBACK_ROW, IS_DIRTY, HAS_RUN, STEP_COLUMNS = range(8, 15)
# A result: its address and size, and how many bytes further on the committed copy is.
AT, SIZE, OFFSET = range(3)
# A move's steps: those that prepare its operands from FIRST, the proposal itself at OWN, then those it affects.
FIRST, OWN, END, TRIED, ACCEPTED, MOVE_COLUMNS = range(6)
# The last two moves propose nothing: one computes what only monitors read, and the other everything.
FOR_MONITORS, FOR_START = -2, -1
# The counters. A fault is an entry point's status, or CYCLE, and stops the driver at FAULTY_STEP.
GENERATION, PROPOSAL, MOVE, RECORDED, FAULT, FAULTY_STEP, COUNTERS = range(7)
NO_FAULT, CYCLE, MOST_ROUNDS = UNCHANGED, -1, 1_000_000
RECORD_HEADER = 3  # the generation, then the log prior and likelihood, at the index of their role


class Tables(NamedTuple):
    steps: IntMatrix
    saves: IntMatrix
    successors: Ints
    moves: IntMatrix
    gains: Vector  # by step: the change in its log densities since the last commit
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
def _run_step(tables: Tables, step: int) -> int:
    steps = tables.steps
    status = call(steps[step, ENTRY], steps[step, ROWS], steps[step, COUNT])
    if status != UNCHANGED and status != CHANGED:
        tables.counters[FAULT], tables.counters[FAULTY_STEP] = status, step
    return status


@kernel(inline=True)
def _mark_successors(tables: Tables, step: int) -> int:
    """Returns the first of them."""
    first = 1 << 62
    for at in range(tables.steps[step, SUCCESSORS], tables.steps[step, SUCCESSORS_END]):
        successor = tables.successors[at]
        tables.steps[successor, IS_DIRTY] = 1
        first = min(first, successor)
    return first


@kernel(inline=True)
def _gain(tables: Tables, step: int) -> float:
    saves, gain = tables.saves, 0.0
    for at in range(tables.steps[step, SAVES], tables.steps[step, SAVES_END]):
        gain += load_float(saves[at, AT]) - load_float(saves[at, AT] + saves[at, OFFSET])
    return gain


@kernel
def evaluate(tables: Tables) -> float:
    """The heated log posterior ratio of the present move. Only steps whose inputs have changed run."""
    steps, move = tables.steps, tables.counters[MOVE]
    own, end = tables.moves[move, OWN], tables.moves[move, END]
    _mark_successors(tables, own)
    step, rounds = own + 1, 0
    while step < end:
        following = step + 1
        if steps[step, IS_DIRTY]:
            steps[step, IS_DIRTY], steps[step, HAS_RUN] = 0, 1
            status = _run_step(tables, step)
            if status == CHANGED:
                following = min(following, _mark_successors(tables, step))
            elif status != UNCHANGED:
                return -inf
            if steps[step, ROLE] != VALUE:
                tables.gains[step] = _gain(tables, step)
                if not isfinite(tables.gains[step]):
                    steps[step, IS_DIRTY] = 1
                    return -inf
            rounds += following <= step
            if rounds > MOST_ROUNDS:
                tables.counters[FAULT], tables.counters[FAULTY_STEP] = CYCLE, step
                return -inf
        step = following
    ratio = 0.0
    for step in range(own + 1, end):
        if steps[step, HAS_RUN] and steps[step, ROLE] != VALUE:
            ratio += tables.heats[steps[step, ROLE]] * tables.gains[step]
    return ratio


@kernel
def settle(tables: Tables, is_accepted: bool) -> None:
    """Commit or roll back what the present move has touched."""
    steps, saves, move = tables.steps, tables.saves, tables.counters[MOVE]
    hook = COMMIT if is_accepted else ROLLBACK
    steps[tables.moves[move, OWN], HAS_RUN] = 1
    for step in range(tables.moves[move, OWN], tables.moves[move, END]):
        steps[step, IS_DIRTY] = 0
        if steps[step, HAS_RUN]:
            steps[step, HAS_RUN] = 0
            if steps[step, hook]:
                call(steps[step, hook], steps[step, hook + 1], 1)
            for at in range(steps[step, SAVES], steps[step, SAVES_END]):
                now, kept = saves[at, AT], saves[at, AT] + saves[at, OFFSET]
                _copy(now if is_accepted else kept, kept if is_accepted else now, saves[at, SIZE])


@kernel(inline=True)
def _copy(source: int, target: int, size: int) -> None:
    if size == 1:
        store(target, load_int(source))
    else:
        for word in range(size):
            store(target + word * WORD, load_int(source + word * WORD))


@kernel(inline=True)
def _try_move(tables: Tables, move: int, rng: Rng) -> None:
    tables.counters[MOVE] = move
    own = tables.moves[move, OWN]
    for step in range(tables.moves[move, FIRST], own + 1):
        _run_step(tables, step)
    ln_hastings = load_float(load_int(tables.steps[own, ROWS]))
    is_accepted = ln_hastings == ACCEPT_AS_EVALUATED
    if not is_accepted and ln_hastings > -inf:
        ratio = evaluate(tables) + ln_hastings
        is_accepted = ratio >= 0 or ratio > -rng.standard_exponential()
    settle(tables, is_accepted)
    tables.moves[move, TRIED] += 1
    tables.moves[move, ACCEPTED] += is_accepted


@kernel(inline=True)
def _next_move(schedule: Schedule, proposal: int, rng: Rng) -> int:
    if len(schedule.order):
        return int(schedule.order[proposal])
    draw = rng.random() * len(schedule.keep)
    move = int(draw)
    return move if draw - move < schedule.keep[move] else int(schedule.alias[move])


@kernel
def _record(tables: Tables, recorder: Recorder) -> None:
    tables.counters[MOVE] = len(tables.moves) + FOR_MONITORS
    evaluate(tables)
    settle(tables, True)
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
def drive(tables: Tables, schedule: Schedule, recorder: Recorder, rng: Rng, order: Ints) -> bool:
    """Obey an `order`: START computes everything and says whether the density is positive; RECORD records now; and
    SAMPLE, followed by a last generation and a number of proposals, runs until either is reached or records are full.
    """
    counters = tables.counters
    if order[0] == START:
        counters[MOVE] = len(tables.moves) + FOR_START
        is_possible = evaluate(tables) > -inf
        settle(tables, is_possible)
        return is_possible
    if order[0] == RECORD:
        _record(tables, recorder)
        return True
    budget, due = order[2], _next_due(recorder.periods, counters[GENERATION])
    while counters[GENERATION] < order[1] and budget > 0 and counters[FAULT] == NO_FAULT:
        budget -= 1
        if counters[PROPOSAL] < schedule.length[0]:
            _try_move(tables, _next_move(schedule, counters[PROPOSAL], rng), rng)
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
