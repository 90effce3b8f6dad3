"""Lowers a move: its operands become slots, arrays and tasks."""

from typing import Any

import numpy as np

from revlite.engine.instructions import Instruction
from revlite.engine.lowering import Lowering
from revlite.engine.proposal import POSTERIOR, Changed, Part, Posterior, Proposal, State, Step
from revlite.engine.slots import Slot
from revlite.errors import RevError
from revlite.jit import Ints, Task, Vector, invoke, kernel
from revlite.jit.arrays import address


@kernel
def _relay(task: Ints) -> float:
    """Moves are lowered before the tables exist, so they reach `driver.evaluate` through this."""
    return invoke(Task(task[0], task[1]))


class LoweredMove:
    def __init__(self, proposal: Proposal, lowering: Lowering, step: Vector, evaluator: Ints) -> None:
        """`step` holds the step size, and `evaluator` will hold the task that evaluates a state."""
        self.targets: list[Slot] = []  # what the proposal changes in place
        self.changed: list[Slot] = []  # of the nodes
        self.splits: list[Instruction] = []  # copy a target that joins several nodes back to them
        self._lowering, assembler = lowering, lowering.assembler
        lowering.take(start := len(assembler.emitted))
        operands = list[Any]()
        for operand in proposal.call.operands:
            match operand:
                case Changed():
                    operand = self._target(operand)
                case Step():
                    operand = Slot(step, address(step), 0.0, [np.zeros(())])
                case State():
                    operand = operand.array
                case Part(call):
                    earlier = dict(zip(map(id, proposal.call.operands), operands, strict=False))
                    inner = [lowering.operand(earlier.get(id(each), each)) for each in call.operands]
                    operand = assembler.task(call.kernel, inner)
                case _ if operand is POSTERIOR:
                    operand = Posterior(assembler.task(_relay, [evaluator]))
                case _ if not lowering.has_form(operand):
                    raise RevError(f"{proposal.name} cannot follow an argument whose size changes during the run.")
            operands.append(lowering.operand(operand))
        assembler.call(proposal.call.kernel, operands, assembler.heap.slot(0.0), None)
        self.own = lowering.take(start)  # the instructions that prepare its operands, then the proposal

    def _target(self, changed: Changed) -> Slot:
        assembler, parts = self._lowering.assembler, [self._lowering.operand(node) for node in changed.nodes]
        target: Slot = parts[0]
        if len(parts) > 1:
            target = assembler.heap.slot(np.zeros(sum(part.size for part in parts)))
            assembler.join(parts, target)
            self.splits += assembler.splitting(target, parts)
        self.targets.append(target)
        self.changed += parts
        return target
