"""For each move, the instructions that it may affect, in order and with like ones run as one loop."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from revlite.engine.instructions import VALUE, Instruction
from revlite.engine.slots import Slot

STAGE, LAST = 1 << 24, 1 << 60  # depths
HUB_ROWS = 64


@dataclass(eq=False, slots=True)
class Batch:
    """Instructions for one kernel that don't depend on each other."""

    instructions: tuple[Instruction, ...]
    successors: list[int] = field(default_factory=list)  # the positions of the batches that read its results


class Plan:
    """Batches in order. Positions count back from the end, so that many plans can end in one shared `tail`."""

    def __init__(self, instructions: Iterable[Instruction], tail: "Plan | None" = None) -> None:
        own = _batches(instructions)
        self.batches: list[Batch] = own + (tail.batches if tail else [])
        readers: dict[Slot, set[int]] = {}
        for at, batch in enumerate(own, start=-len(self.batches)):
            for instruction in batch.instructions:
                for slot in instruction.reads:
                    readers.setdefault(slot, set()).add(at)
        self._readers: list[dict[Slot, set[int]]] = [readers, *(tail._readers if tail else [])]
        for batch in own:
            batch.successors = self.reading({each.out for each in batch.instructions})

    def reading(self, slots: Iterable[Slot]) -> list[int]:
        """The positions of the batches that read any of these."""
        return sorted({at for slot in slots for readers in self._readers for at in readers.get(slot, ())})


class Planner:
    """All that follows from a hub, a slot that many rows read, is planned once for all the moves that reach it.

    Otherwise a vector of n sampled elements that n nodes read would take n squared to plan.
    """

    def __init__(self, active: set[Instruction]) -> None:
        self.active = active
        self._tails: dict[frozenset[Slot], tuple[set[Instruction], Plan]] = {}

    def plan(self, first: list[Instruction], changed: list[Slot]) -> Plan:
        near, hubs = self._affected(changed, HUB_ROWS)
        if not hubs:
            return Plan([*first, *near])
        if hubs not in self._tails:
            far = self._affected(hubs)[0]
            self._tails[hubs] = far, Plan(far)
        far, tail = self._tails[hubs]
        head = [*first, *(near - far)]
        must_wait = any(each.is_heavy or each.may_fail for each in head)  # for the densities in the tail
        return Plan([*head, *far]) if must_wait else Plan(head, tail)

    def _affected(self, slots: Iterable[Slot], most: float = math.inf) -> tuple[set[Instruction], frozenset[Slot]]:
        """What follows from these slots, short of those that more than `most` rows read, which are listed too."""
        seen, affected, hubs = set(slots), set[Instruction](), set[Slot]()
        pending = list(seen)
        while pending:
            slot = pending.pop()
            if len(slot.readers) > most or sum(len(reader.rows) for reader in slot.readers) > most:
                hubs.add(slot)
                continue
            for reader in self.active.intersection(slot.readers):
                affected.add(reader)
                if reader.out not in seen:
                    seen.add(reader.out)
                    pending.append(reader.out)
        return affected, frozenset(hubs)


def connect(instructions: list[Instruction]) -> None:
    """Link slots to their readers and writers, and rank the instructions so that writers come first.

    A stochastic index can close a cycle. Ranking cuts it somewhere, and the driver goes round until nothing changes.
    """
    for instruction in instructions:
        instruction.out.writers.append(instruction)
        for slot in dict.fromkeys(instruction.reads):
            slot.readers.append(instruction)
    seen, ranks = set[Slot | Instruction](), itertools.count()
    path: list[tuple[object, Iterator[Slot | Instruction]]] = [(None, iter(instructions))]
    while path:
        for source in path[-1][1]:
            if source not in seen:
                seen.add(source)
                path.append((source, iter(source.writers if isinstance(source, Slot) else source.reads)))
                break
        else:
            if isinstance(done := path.pop()[0], Instruction):
                done.rank = next(ranks)


def needed_for(slots: Iterable[Slot]) -> set[Instruction]:
    """All that goes into these slots."""
    pending = list(slots)
    seen, needed = set(pending), set[Instruction]()
    while pending:
        for writer in pending.pop().writers:
            needed.add(writer)
            fresh = [slot for slot in writer.reads if slot not in seen]
            seen.update(fresh)
            pending += fresh
    return needed


def _batches(instructions: Iterable[Instruction]) -> list[Batch]:
    """Densities come as early as they can, since the first zero ends the evaluation; heavy ones come last.

    What may fail waits for all that does not depend on it, so it never sees a value that its prior rules out.
    """
    ordered = sorted(instructions, key=lambda instruction: instruction.rank)
    last_writer = {instruction.out: instruction.rank for instruction in ordered}
    has_cycle = any(last_writer.get(slot, -1) >= each.rank for each in ordered for slot in each.reads)
    depths: dict[Slot, int] = {}
    groups: dict[tuple[int, ...], list[Instruction]] = {}
    for each in ordered:
        depth = 1 + max((depths.get(slot, 0) for slot in each.reads), default=0)
        if each.may_fail:
            depth = (depth // STAGE + 1) * STAGE
        if each.role != VALUE and not each.out.readers:
            is_early = not each.is_heavy and not (has_cycle and any(slot in last_writer for slot in each.reads))
            depth = depth if is_early else LAST + each.is_heavy
        depths[each.out] = max(depth, depths.get(each.out, 0))
        alone = each.rank if each.is_heavy or each.commit or each.rollback else -1
        groups.setdefault((depth, each.role == VALUE, each.role, alone, each.entry), []).append(each)
    return [Batch(tuple(groups[key])) for key in sorted(groups, key=lambda key: key[:-1])]
