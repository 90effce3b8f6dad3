"""Pairs a birth-death prior's rates with the ages at which they change."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Probabilities, Probability, RealPos, RealPositives
from revlite.graph.call import Call, value_of
from revlite.graph.node import AnyNode, Node
from revlite.graph.vectors import leaves
from revlite.jit import Matrix, Vector, kernel
from revlite.phylo.priors.epochs import COLUMNS, tabulate
from revlite.sink import Sink

Rates: TypeAlias = Node[RealPos] | Node[RealPositives]
Chances: TypeAlias = Node[Probability] | Node[Probabilities]
Times: TypeAlias = Node[RealPos] | Node[RealPositives] | None
NONE = np.zeros(0)


class Schedule(NamedTuple):
    """Operands for values and their times, the youngest first."""

    values: Any
    times: Any = NONE
    source: AnyNode | None = None  # the timeline as it was given


NEVER, NO_EVENTS = Schedule(0.0), Schedule(NONE)


def piecewise(label: str, values: Any, own: AnyNode | None = None, shared: AnyNode | None = None) -> Schedule:
    """One value holds throughout; several change at the ages of their `own` timeline, or else the `shared` one."""
    if not (count := _size(values)):
        raise RevError(f"'{label}' has no values.")
    return _paired(label, values, own or (shared if count != 1 else None), count - 1)


def episodes(label: str, values: AnyNode, times: AnyNode | None, sink: Sink) -> Schedule:
    """As `piecewise`, but older scripts miscount: each age ends the value in its place, and the last value follows."""
    count, ages = _size(values), _size(times) if times else 0
    if not times or not 0 < ages <= count or count == ages + 1 or np.any(np.diff(np.atleast_1d(times.value)) < 0):
        return piecewise(label, values, times)
    sink.note(
        f"Warning: '{label}' has {count} values for {ages + 1} intervals. The intervals take them in order, "
        "and the oldest takes the last."
    )
    return Schedule(Call(_first_and_last, values, np.zeros(ages + 1)), times, times)


def events(label: str, values: AnyNode | None, times: AnyNode | None) -> Schedule:
    return _paired(label, values, times, _size(values)) if values else NO_EVENTS


def _paired(label: str, values: Any, times: AnyNode | None, needed: int) -> Schedule:
    """A timeline that descends lists the oldest value first."""
    if needed != (given := _size(times) if times else 0):
        raise RevError(f"'{label}' has {_size(values)} values, so its timeline needs {needed} ages, not {given}.")
    if not times:
        return Schedule(values)
    steps = np.diff(np.atleast_1d(times.value))
    if np.all(steps >= 0) or any(leaf.is_stochastic for leaf in leaves(times)):
        return Schedule(values, times, times)
    if np.all(steps < 0):
        return Schedule(_reversed(values), _reversed(times), times)
    if not times.random:
        raise RevError(f"The ages in the timeline of '{label}' are not in order.")
    return Schedule(values, times, times)


def epoch_table(
    birth: Schedule,
    death: Schedule,
    sampling: Schedule = NEVER,
    removal: Schedule = NEVER,
    kill: Schedule = NO_EVENTS,
    catch: Schedule = NEVER,
    catch_removal: Schedule = NO_EVENTS,
) -> Call[Matrix]:
    schedules = (birth, death, sampling, removal, kill, catch)
    rows = 1 + sum(_size(source) for source in {schedule.source for schedule in schedules} if source)
    *others, catch_times = (operand for schedule in schedules for operand in schedule[:2])
    return Call(tabulate, *others, catch_removal.values, catch_times, np.zeros((rows, COLUMNS)))


def _size(operand: Any) -> int:
    return int(np.size(value_of(operand)))


def _reversed(vector: AnyNode) -> Call[Vector]:
    return Call(_reverse, vector, np.zeros(_size(vector)))


@kernel
def _first_and_last(vector: Vector, chosen: Vector) -> Vector:
    for place in range(len(chosen) - 1):
        chosen[place] = vector[place]
    chosen[-1] = vector[-1]
    return chosen


@kernel
def _reverse(vector: Vector, backwards: Vector) -> Vector:
    for place in range(len(vector)):
        backwards[place] = vector[len(vector) - 1 - place]
    return backwards
