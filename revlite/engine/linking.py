"""Lays plans out in the driver's tables."""

from collections.abc import Iterable, Sequence

import numpy as np

from revlite.engine import driver
from revlite.engine.instructions import VALUE, Assembler, Instruction
from revlite.engine.plans import Batch, Plan
from revlite.engine.slots import Slot
from revlite.graph.node import AnyNode
from revlite.jit import Vector
from revlite.jit.arrays import address, aligned
from revlite.jit.memory import WORD

STEP_ROWS = 2  # that take as long as the call of a step


class Linker:
    def __init__(self, assembler: Assembler) -> None:
        self.assembler = assembler
        self.steps: list[list[int]] = []
        self.sources: list[Sequence[Instruction]] = []  # by step
        self.saves: list[tuple[int, int, int]] = []
        self.successors: list[int] = []
        self.moves: list[list[int]] = []
        self._laid_out: dict[tuple[Instruction, ...], list[int]] = {}

    def add_move(self, before: Plan, own: Instruction | None, targets: list[Slot], plan: Plan) -> None:
        """A move without its `own` instruction runs every step of its plan."""
        first = len(self.steps)
        for batch in before.batches:
            self._add_step(batch.instructions, self._work(batch.instructions, []), [])
        start = len(self.steps)
        end = start + 1 + len(plan.batches)
        roots = plan.reading(targets) if own else range(-len(plan.batches), 0)
        saves = [(slot.address, slot.address + slot.size * WORD, slot.size) for slot in targets]
        proposal = [own] if own else []
        self._add_step(proposal, self._work(proposal, saves), (end + at for at in roots))
        for batch in plan.batches:
            self._add_step(batch.instructions, self._shared_work(batch), [end + at for at in batch.successors])
        self.moves.append([first, start, end, 0, 0])

    def _shared_work(self, batch: Batch) -> list[int]:
        """The rows of like batches are laid out once, for all the plans that have them."""
        if batch.instructions not in self._laid_out:
            rows = ((row, each.out.size * WORD) for each in batch.instructions for row in each.rows)
            saves = [(row[0], row[0] + distance, row[1]) for row, distance in rows]
            self._laid_out[batch.instructions] = self._work(batch.instructions, saves)
        return self._laid_out[batch.instructions]

    def _work(self, batch: Sequence[Instruction], saves: list[tuple[int, int, int]]) -> list[int]:
        """A step's fields up to the end of its saves, which are the same in every plan."""
        call = [0, 0, 0, VALUE]
        if batch:
            rows = [row for instruction in batch for row in instruction.rows]
            call = [batch[0].entry, self.assembler.table(rows), len(rows), batch[0].role]
        self.saves += saves
        return [*call, len(self.saves) - len(saves), len(self.saves)]

    def _add_step(self, batch: Sequence[Instruction], work: list[int], successors: Iterable[int]) -> None:
        hooks = [*(batch[0].commit or (0, 0)), *(batch[0].rollback or (0, 0))] if batch else [0] * 4
        start = len(self.successors)
        self.successors += successors
        self.steps.append([*work, start, len(self.successors), *hooks, 0, 0, 0])
        self.sources.append(batch)

    def tables(self) -> driver.Tables:
        """Positions become addresses."""
        self._steps = steps = np.array(self.steps)
        saves, first = self.assembler.table(self.saves), address(steps)
        successors = self.assembler.table(first + driver.STEP * np.array(self.successors, np.int64))
        for field, start, width in ((driver.SAVES, saves, driver.SAVE), (driver.SUCCESSORS, successors, WORD)):
            ends = steps[:, field // WORD : field // WORD + 2]
            ends[...] = start + width * ends
        moves = np.array(self.moves)
        moves[:, : driver.TRIED] = first + driver.STEP * moves[:, : driver.TRIED]
        counters = aligned(driver.COUNTERS, np.int64)
        counters[driver.FAULT] = driver.NO_FAULT
        return driver.Tables(moves, np.ones(3), counters)

    def work(self) -> Vector:
        """The most rows that each move's plan takes. NaN with a heavy step, whose work depends on its cache."""
        is_heavy = np.array([bool(batch) and batch[0].is_heavy for batch in self.sources])
        rows, heavy = np.cumsum([[0, *(STEP_ROWS + self._steps[:, driver.COUNT // WORD])], [0, *is_heavy]], axis=1)
        first, end = np.array(self.moves)[:, [driver.FIRST, driver.END]].T
        return np.where(heavy[end] > heavy[first], np.nan, rows[end] - rows[first])

    def owner_of(self, step: int) -> AnyNode | None:
        """The node that the step at an address computes, or the first of them."""
        return self.sources[(step - address(self._steps)) // driver.STEP][0].owner
